//! `spirvkit link`.

use std::path::PathBuf;

use crate::opt::{LinkInput, LinkOptions};
use crate::spec::Version;
use crate::{Environment, checked};

use crate::cli::failure::{Failure, Outcome, shown};
use crate::cli::files;
use crate::cli::input::Input;
use crate::cli::validate::tell_report;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// Binaries or assembly text
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Where to write the result; - is standard output
    #[arg(short, value_name = "FILE", default_value = "out.spv")]
    output: PathBuf,
    /// Keep exports, so that the result can be linked again
    #[arg(long)]
    create_library: bool,
    /// Leave imports that no input exports
    #[arg(long)]
    allow_partial_linkage: bool,
    /// The environment that the modules are for, such as opencl2.2
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
    /// Cast pointer arguments whose pointee types differ (always done)
    #[arg(long)]
    allow_pointer_mismatch: bool,
    /// Give the result the highest version among the inputs (always done)
    #[arg(long)]
    use_highest_version: bool,
    /// Check that no id is defined twice (always done)
    #[arg(long)]
    verify_ids: bool,
    #[arg(long, hide = true, aliases = ["fnvar-architectures", "fnvar-capabilities"], num_args = 0..=1)]
    fnvar_targets: Option<Option<PathBuf>>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        if self.fnvar_targets.is_some() {
            let flags = "--fnvar-targets, --fnvar-architectures and --fnvar-capabilities";
            return Err(Failure::Usage(format!("function variants ({flags}) are not supported")));
        }
        let inputs: Vec<_> = self.inputs.iter().map(|path| Input::read(path)).collect::<Outcome<_>>()?;
        let modules: Vec<_> =
            inputs.iter().map(|input| input.module(self.target_env)).collect::<Outcome<_>>()?;
        let names: Vec<_> = self.inputs.iter().map(|path| shown(path)).collect();
        let named: Vec<_> =
            names.iter().zip(&modules).map(|(name, module)| LinkInput { name, module }).collect();
        let options = LinkOptions {
            create_library: self.create_library,
            allow_partial_linkage: self.allow_partial_linkage,
        };
        match checked::link(&named, options, self.target_env) {
            Ok(linked) => files::write(&self.output, linked.bytes()),
            Err(checked::Error::Rules(report)) => {
                tell_report(&self.output, &report);
                let versions = modules.iter().map(|module| module.header().version);
                let (version, environment) =
                    (versions.fold(Version::V1_0, Ord::max), self.target_env.unwrap_or_default());
                Err(Failure::Invalid(format!(
                    "the inputs cannot be raised to SPIR-V {version} for {environment}"
                )))
            }
            Err(error) => Err(Failure::Invalid(error.to_string().replace('\n', "\nerror: "))),
        }
    }
}
