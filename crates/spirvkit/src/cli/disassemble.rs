//! `spirvkit dis`.

use std::path::PathBuf;

use spirvkit::text::{self, DisassembleOptions};

use crate::failure::Outcome;
use crate::files;
use crate::input::Input;

#[derive(clap::Args)]
#[command(version, args_override_self = true)]
pub struct Arguments {
    /// The module, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the text, or - for standard output
    #[arg(short, default_value = "-")]
    output: PathBuf,
    /// Do not line up the opcodes
    #[arg(long)]
    no_indent: bool,
    /// Leave out the header's comments
    #[arg(long)]
    no_header: bool,
    /// Show ids as numbers, not as friendly names
    #[arg(long)]
    raw_id: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        let module = input.module(None)?;
        let options =
            DisassembleOptions { raw_ids: self.raw_id, no_header: self.no_header, no_indent: self.no_indent };
        files::write(&self.output, text::disassemble(&module, &options).as_bytes())
    }
}
