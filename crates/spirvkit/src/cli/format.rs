//! The `--format` option.

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a person to read
    #[default]
    Text,
    /// For a program to read
    Json,
}
