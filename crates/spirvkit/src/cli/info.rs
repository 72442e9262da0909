//! `spirvkit info`.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Environment;
use crate::reflect::{ReflectError, Reflection, Specialization};

use crate::cli::failure::{Failure, Outcome};
use crate::cli::files;
use crate::cli::format::Format;
use crate::cli::input::Input;

#[derive(clap::Args)]
#[command(version, args_override_self = true)]
pub struct Arguments {
    /// The module, or - for standard input
    file: PathBuf,
    /// Give the specialisation constant with this SpecId a value
    #[arg(long = "spec", value_name = "ID=VALUE")]
    values: Vec<Specialization>,
    /// How to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The environment to assemble text for
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let module = input.module(self.target_env)?;
        let reflection = Reflection::specialized(&module, &self.values).map_err(|error| match error {
            ReflectError::Specialization(error) => Failure::Usage(format!("--spec: {error}")),
            error => Failure::invalid(&self.file, error),
        })?;
        files::write_with(Path::new("-"), |output| {
            let mut output = BufWriter::with_capacity(1 << 16, output);
            match self.format {
                Format::Text => write!(output, "{reflection}")?,
                Format::Json => writeln!(output, "{:#}", reflection.to_json())?,
            }
            output.flush()
        })
    }
}
