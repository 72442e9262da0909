//! `spirvkit cfg`.

use std::path::PathBuf;

use crate::reflect::{control_flow_dot, functions_named};
use crate::text::Printer;
use crate::{Environment, Function};

use crate::cli::failure::{Failure, Outcome, shown};
use crate::cli::files;
use crate::cli::input::Input;

#[derive(clap::Args)]
#[command(version, args_override_self = true)]
pub struct Arguments {
    /// The module, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Draw only this function: an entry point, an export, a debug name, or an id such as %12
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Where to write the DOT text, or - for standard output
    #[arg(short, default_value = "-")]
    output: PathBuf,
    /// The environment to assemble text for
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let module = input.module(self.target_env)?;
        let printer = input
            .source_map()
            .map_or_else(|| Printer::new(&module), |map| Printer::with_source(&module, map));
        let mut functions = Vec::from_iter(module.functions().filter(|function| !function.is_declaration()));
        if let Some(name) = &self.function {
            let is_its_id = |function: &Function<'_>| {
                let id = format!("%{}", name.trim_start_matches('%'));
                printer.name(function.id()) == id || !input.is_text() && function.id().to_string() == id
            };
            let named = functions_named(&module, name);
            functions =
                if named.is_empty() { functions.into_iter().filter(is_its_id).collect() } else { named };
            if functions.is_empty() {
                let file = shown(&self.file);
                return Err(Failure::Usage(format!("{file} defines no function named {name:?}")));
            }
        }
        let dot = control_flow_dot(&functions, |id| printer.name(id)).to_string();
        files::write(&self.output, dot.as_bytes())
    }
}
