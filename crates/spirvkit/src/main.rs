//! The `spirvkit` program.

fn main() -> std::process::ExitCode {
    spirvkit::cli::main(std::env::args_os()).into()
}
