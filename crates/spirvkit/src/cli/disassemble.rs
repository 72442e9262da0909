//! `spirvkit dis`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use crate::text::{DisassembleOptions, Disassembler};
use crate::{Environment, Module, ReadError, words_from_bytes};

use crate::cli::failure::{Failure, Outcome, shown, tell};
use crate::cli::input::Input;
use crate::cli::{files, heap};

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
    /// Indent blocks by their nesting in structured control flow
    #[arg(long)]
    nested_indent: bool,
    /// Show blocks in the order of their structure, not of the module
    #[arg(long)]
    reorder_blocks: bool,
    /// Show each instruction's offset in bytes
    #[arg(long)]
    offsets: bool,
    /// Add section titles, and show decorations beside their targets
    #[arg(long)]
    comment: bool,
    /// Colour standard output even if it is not a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Do not colour, even on a terminal
    #[arg(long)]
    no_color: bool,
    /// Show instructions with unknown values as OpUnknown, without protecting the ids in them
    #[arg(long)]
    handle_unknown_opcodes: bool,
    /// The environment to assemble for, if the input is text
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let file_bytes = self.file.metadata().map_or(0, |file| file.len());
        heap::prepare_for(file_bytes, 512 << 10);
        // A copy of up to a megabyte shares the tables' huge page, and so takes no more memory.
        let is_copied = file_bytes <= 1 << 20 || files::may_wait(&self.output);
        let input = if is_copied { Input::copy } else { Input::read }(&self.file)?;
        let (length, invalid) = (input.bytes.len(), |error| Failure::invalid(&self.file, error));

        let has_stray_bytes = length % 4 != 0 && Module::is_binary(&input.bytes);
        let words = if has_stray_bytes {
            words_from_bytes(&input.bytes[..length - length % 4]).map_err(invalid)?
        } else {
            input.words(self.target_env)?
        };
        let (module, framing) = Module::salvage(words).map_err(invalid)?;
        let disassembler = Disassembler::new(&module, &self.options());
        let mut damage: Vec<_> = disassembler.damage().iter().map(ToString::to_string).collect();
        damage.extend(framing.map(|error| error.to_string()));
        damage.extend(
            has_stray_bytes.then(|| format!("word {}: {}", length / 4, ReadError::PartialWord(length))),
        );
        let write = || files::write_with(&self.output, |output| disassembler.write_to(output));
        if damage.is_empty() {
            return write();
        }
        if files::would_replace(&self.output) {
            damage.push(format!(
                "{} is left as it was; without -o, all that can be read is shown",
                shown(&self.output)
            ));
        } else if let Err(failure @ Failure::Usage(_)) = write() {
            return Err(failure);
        }
        let path = shown(&self.file);
        damage.iter().for_each(|error| tell(format_args!("error: {path}: {error}")));
        Err(Failure::Reported)
    }

    fn options(&self) -> DisassembleOptions {
        let wants_color = self.color || !self.no_color && io::stdout().is_terminal();
        DisassembleOptions {
            raw_ids: self.raw_id,
            no_header: self.no_header,
            no_indent: self.no_indent,
            nested_indent: self.nested_indent,
            reorder_blocks: self.reorder_blocks,
            offsets: self.offsets,
            comments: self.comment,
            color: wants_color && files::is_standard_stream(&self.output),
            handle_unknown_opcodes: self.handle_unknown_opcodes,
        }
    }
}
