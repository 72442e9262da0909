//! `spirvkit from-llvm`

use std::path::PathBuf;

use crate::checked;
use crate::llvm::{ExtensionChoices, FromLlvmOptions, from_llvm};
use crate::spec::Version;

use crate::cli::failure::{Failure, Outcome, shown, tell};
use crate::cli::{files, heap};

#[derive(clap::Args)]
pub struct Arguments {
    /// Bitcode of LLVM 15 to 22 for spir, spir64, spirv32 or spirv64, or `-`
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the module [default: the input with the ending .spv]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The newest version of SPIR-V that will do
    #[arg(long, value_name = "VERSION", default_value_t = Version::LATEST, value_parser = version)]
    spirv_max_version: Version,
    /// Extensions to use or to avoid, as in `+SPV_KHR_linkonce_odr` or `-all`
    #[arg(long, value_name = "+NAME,...", allow_hyphen_values = true)]
    spirv_ext: Vec<ExtensionChoices>,
}

fn version(text: &str) -> Result<Version, checked::Error> {
    checked::known_version(text.parse().ok())
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let mut options = FromLlvmOptions::default();
        options.max_version = self.spirv_max_version;
        options.extensions = self.spirv_ext.into_iter().collect();
        // Bitcode is dense: it takes some twenty times its size to translate.
        heap::prepare_for_file(&self.input, 384 << 10);
        let translation = from_llvm(&files::read_briefly(&self.input)?, &options)
            .map_err(|error| Failure::invalid(&self.input, error))?;
        for warning in &translation.warnings {
            tell(format_args!("warning: {}: {warning}", shown(&self.input)));
        }
        let beside_input = || {
            if files::is_standard_stream(&self.input) {
                self.input.clone()
            } else {
                self.input.with_extension("spv")
            }
        };
        files::write(&self.output.clone().unwrap_or_else(beside_input), translation.bytes())
    }
}
