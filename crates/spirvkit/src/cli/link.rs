//! `spirvkit link`.

use std::path::PathBuf;

use crate::opt::{self, LinkInput, LinkOptions};
use crate::{Environment, Module, val};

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
        let modules: Vec<_> = inputs.iter().map(|input| self.module(input)).collect::<Outcome<_>>()?;
        let names: Vec<_> = self.inputs.iter().map(|path| shown(path)).collect();
        let named: Vec<_> =
            names.iter().zip(&modules).map(|(name, module)| LinkInput { name, module }).collect();
        let options = LinkOptions {
            create_library: self.create_library,
            allow_partial_linkage: self.allow_partial_linkage,
        };
        let linked = opt::link(&named, options)
            .map_err(|error| Failure::Invalid(error.to_string().replace('\n', "\nerror: ")))?;
        self.check_raised(&modules, &linked)?;
        files::write(&self.output, linked.bytes())
    }

    fn module<'i>(&self, input: &'i Input) -> Outcome<Module<'i>> {
        let (module, environment) = (input.module(self.target_env)?, self.target_env.unwrap_or_default());
        match module.header().version {
            version if version > environment.spirv_version() => {
                Err(Failure::invalid(&input.path, format!("{environment} does not take SPIR-V {version}")))
            }
            _ => Ok(module),
        }
    }

    /// An environment can forbid in a later version what it allowed in an earlier one.
    fn check_raised(&self, modules: &[Module<'_>], linked: &Module<'_>) -> Outcome {
        let version = linked.header().version;
        let Some(environment) =
            self.target_env.filter(|_| modules.iter().any(|module| module.header().version < version))
        else {
            return Ok(());
        };
        let rules = val::Options { compat: true, ..val::Options::new(environment) };
        match val::validate(linked, &rules) {
            Err(report) if modules.iter().all(|module| val::validate(module, &rules).is_ok()) => {
                tell_report(&self.output, &report);
                Err(Failure::Invalid(format!(
                    "the inputs cannot be raised to SPIR-V {version} for {environment}"
                )))
            }
            _ => Ok(()),
        }
    }
}
