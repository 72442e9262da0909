//! `spirvkit as`.

use std::path::PathBuf;

use crate::Environment;
use crate::text::{self, AssembleOptions};

use crate::cli::failure::{Failure, Outcome};
use crate::cli::input::bad_text;
use crate::cli::{files, heap};

#[derive(clap::Args)]
#[command(version, args_override_self = true)]
pub struct Arguments {
    /// The assembly text, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the module, or - for standard output
    #[arg(short, default_value = "out.spv")]
    output: PathBuf,
    /// Keep numeric ids as they are written; named ids fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
    /// The environment whose SPIR-V version to write [default: the text's "; Version:", or else spv1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let options =
            AssembleOptions { environment: self.target_env, preserve_numeric_ids: self.preserve_numeric_ids };
        heap::prepare_for_file(&self.file, 4 << 20);
        let words = text::assemble_from(files::open(&self.file)?, &options)
            .map_err(|error| Failure::io("read", &self.file, error))?
            .map_err(|errors| bad_text(&self.file, &errors))?;
        files::write(&self.output, bytemuck::cast_slice(&words))
    }
}
