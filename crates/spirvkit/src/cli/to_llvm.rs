//! `spirvkit to-llvm`

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use crate::checked::validate_for_llvm;
use crate::llvm::{BuiltinStyle, Specialization, ToLlvmError, ToLlvmOptions, bitcode, to_llvm};

use crate::cli::failure::{Failure, Outcome, shown};
use crate::cli::files;
use crate::cli::input::Input;
use crate::cli::spec_const;
use crate::cli::validate::tell_report;

/// From this many words on, validating on another thread saves more than starting it costs.
const PARALLEL_WORDS: usize = 1 << 15;

#[derive(clap::Args)]
pub struct Arguments {
    /// A Kernel module, as a binary or as text, or `-`
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write: text if the name ends in .ll, else bitcode [default: the input with the ending .bc]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write text, whatever the name of the output
    #[arg(short = 'S', long)]
    text: bool,
    /// The built-in functions to call: CL1.2, CL2.0 or SPV-IR
    #[arg(long, value_name = "ENV", default_value_t)]
    spirv_target_env: BuiltinStyle,
    /// Give a specialisation constant a value
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Specialization>,
    /// The same, as llvm-spirv takes it
    #[arg(long, value_name = "ID:TYPE:VALUE ...")]
    spec_const: Option<String>,
    /// Only list the specialisation constants, as llvm-spirv does
    #[arg(long)]
    spec_const_info: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let output = self.output.unwrap_or_else(|| match files::is_standard_stream(&self.input) {
            true => self.input.clone(),
            false => self.input.with_extension(if self.text { "ll" } else { "bc" }),
        });
        let is_text = self.text || output.extension().is_some_and(|ending| ending == "ll");
        let mut options = ToLlvmOptions::default();
        (options.builtins, options.specializations) = (self.spirv_target_env, self.spec);
        let input = Input::read(&self.input)?;
        let module = input.module(None)?;
        if self.spec_const_info {
            return files::write("-".as_ref(), spec_const::info(&module).as_bytes());
        }
        if let Some(list) = &self.spec_const {
            options.specializations.extend(spec_const::values(&module, list)?);
        }
        let translate = || {
            let translated = to_llvm(&module, &options).map_err(|error| untranslatable(&input, &error))?;
            let bytes = (!is_text).then(|| bitcode::write(&translated)).transpose();
            Ok((bytes.map_err(|error| Failure::invalid(&input.path, error))?, translated))
        };
        let validate = || validate_for_llvm(&module, || input.source_map());
        let (translation, verdict): (Outcome<_>, _) = if module.words().len() < PARALLEL_WORDS {
            (translate(), validate())
        } else {
            rayon::join(translate, validate)
        };
        if let Err(report) = verdict {
            tell_report(&input.path, &report);
            return Err(Failure::Reported);
        }
        let (bytes, translated) = translation?;
        // The process is about to end, which frees the module faster than dropping it would.
        let translated = std::mem::ManuallyDrop::new(translated);
        if let Some(bytes) = bytes {
            return files::write(&output, &bytes);
        }
        let text = bitcode::print(&translated).map_err(|error| Failure::invalid(&input.path, error))?;
        files::write_with(&output, |file| {
            let mut file = BufWriter::with_capacity(1 << 16, file);
            write!(file, "{text}").and_then(|()| file.flush())
        })
    }
}

fn untranslatable(input: &Input, error: &ToLlvmError) -> Failure {
    match error.instruction.and_then(|index| input.source_map()?.line(index)) {
        Some(line) => Failure::Invalid(format!("{}:{line}: {error}", shown(&input.path))),
        None => Failure::invalid(&input.path, error),
    }
}
