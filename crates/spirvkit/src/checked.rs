//! Each tool with the validation that it needs first, as the program and the bindings call it.
//!
//! Where a function takes a [`SourceMap`], diagnostics give the lines and names of that assembly text.

use std::fmt;

use crate::Module;
use crate::spec::Version;
use crate::text::SourceMap;
use crate::val::{self, Report};

/// Why a tool gave no result.
#[derive(Clone, Debug)]
pub enum Error {
    /// The options or arguments do not fit the module.
    Usage(String),
    /// The tool cannot work with the module.
    Invalid(String),
    /// The module is not valid.
    Rules(Report),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) | Self::Invalid(message) => f.write_str(message),
            Self::Rules(report) => report.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        Self::Rules(report)
    }
}

/// `version`, if there is one and the grammar has it.
pub fn known_version(version: Option<Version>) -> Result<Version, Error> {
    let is_known = |own: &Version| *own == Version::new(1, own.minor()) && *own <= Version::LATEST;
    let refusal = || Error::Usage(format!("the versions are {} to {}", Version::V1_0, Version::LATEST));
    version.filter(is_known).ok_or_else(refusal)
}

/// Validates, and asks for the source map only if there is something to report.
pub fn validate<'t>(
    module: &Module<'_>,
    text: impl FnOnce() -> Option<&'t SourceMap>,
    options: &val::Options,
) -> Result<(), Report> {
    val::validate(module, options).or_else(|report| match text() {
        None => Err(report),
        text => val::validate_assembled(module, text, options),
    })
}

#[cfg(feature = "reflect")]
impl From<crate::reflect::ReflectError> for Error {
    fn from(error: crate::reflect::ReflectError) -> Self {
        match error {
            crate::reflect::ReflectError::Specialization(_) => Self::Usage(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

#[cfg(feature = "llvm")]
pub use self::llvm::{LlvmFormat, to_llvm, validate_for_llvm};
#[cfg(feature = "opt")]
pub use self::opt::{link, optimize, rules_for_passes};
#[cfg(feature = "run")]
pub use self::run::{kernel, rules_for_run};

#[cfg(feature = "opt")]
mod opt {
    use super::{Error, Module, SourceMap, val};
    use crate::Environment;
    use crate::opt::{self, LinkInput, LinkOptions, Optimizer, Options, PassFlags, Step};

    impl From<opt::Error> for Error {
        fn from(error: opt::Error) -> Self {
            match error {
                opt::Error::Specialization(_) => Self::Usage(error.to_string()),
                _ => Self::Invalid(error.to_string()),
            }
        }
    }

    /// `rules`, relaxed to what these passes need of their input.
    pub fn rules_for_passes(passes: &PassFlags, mut rules: val::Options) -> val::Options {
        rules.before_hlsl_legalization |= passes.steps.contains(&Step::LegalizeHlsl);
        val::Options { compat: true, ..rules }
    }

    /// Validates by `rules`, if there are any, and runs the passes.
    pub fn optimize(
        module: Module<'_>,
        text: Option<&SourceMap>,
        passes: &PassFlags,
        options: Options,
        rules: Option<val::Options>,
    ) -> Result<Module<'static>, Error> {
        let options = passes.options(Options { is_validated: rules.is_some(), ..options });
        if let Some(rules) = rules {
            val::validate_assembled(&module, text, &rules_for_passes(passes, rules))?;
        }
        Ok(passes.steps.iter().cloned().fold(Optimizer::new(options), Optimizer::then).run(module)?)
    }

    /// Links modules that `environment` takes. [`Error::Rules`] says that they were valid there, and
    /// are not once raised to the highest version among them.
    pub fn link(
        inputs: &[LinkInput<'_>],
        options: LinkOptions,
        environment: Option<Environment>,
    ) -> Result<Module<'static>, Error> {
        let (own, version_of) =
            (environment.unwrap_or_default(), |input: &LinkInput<'_>| input.module.header().version);
        if let Some(input) = inputs.iter().find(|input| version_of(input) > own.spirv_version()) {
            return Err(Error::Invalid(format!(
                "{}: {own} does not take SPIR-V {}",
                input.name,
                version_of(input)
            )));
        }
        let linked = opt::link(inputs, options)?;
        if environment.is_some() && inputs.iter().any(|input| version_of(input) < linked.header().version) {
            let rules = val::Options { compat: true, ..val::Options::new(own) };
            if let Err(report) = val::validate(&linked, &rules)
                && inputs.iter().all(|input| val::validate(input.module, &rules).is_ok())
            {
                return Err(report.into());
            }
        }
        Ok(linked)
    }
}

#[cfg(feature = "run")]
mod run {
    use super::{Error, Module, SourceMap, val};
    use crate::run::{self, Kernel, Options};

    impl From<run::Error> for Error {
        fn from(error: run::Error) -> Self {
            match error {
                run::Error::Usage(message) => Self::Usage(message),
                _ => Self::Invalid(error.to_string()),
            }
        }
    }

    /// What a module must keep to be run.
    pub fn rules_for_run() -> val::Options {
        // Buffers are laid out as the module says, so any layout that a device can allow will do.
        val::Options { compat: true, skip_block_layout: true, ..val::Options::default() }
    }

    /// Validates, and prepares an entry point.
    pub fn kernel(module: &Module<'_>, text: Option<&SourceMap>, options: &Options) -> Result<Kernel, Error> {
        val::validate_assembled(module, text, &rules_for_run())?;
        Ok(Kernel::new(module, options)?)
    }
}

#[cfg(feature = "llvm")]
mod llvm {
    use super::{Error, Module, Report, SourceMap, val};
    use crate::Instruction;
    use crate::llvm::{self, ToLlvmOptions, bitcode};
    use crate::spec::ExtInstSet;

    /// The rules that compilers break, and that the translation either does not rely on or checks itself.
    #[rustfmt::skip]
    const TOLERATED: [&str; 19] = [
        "bitcast", "block-order", "capability-missing", "constant-composite", "conversion-pointer",
        "conversion-types", "decoration-repeated", "decoration-target", "entry-point-missing", "group-types",
        "id-order", "image-operand", "interface-missing", "layout-position", "logical-types",
        "phi", "rounding-mode", "type-vector", "version-or-extension",
    ];

    /// The rules that spirv-val lacks, and the translation relies on.
    const RELIED_ON: [&str; 2] = ["constant-access-chain", "function-parameters"];

    /// The two forms of LLVM IR.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum LlvmFormat {
        /// What a `.bc` file holds.
        Bitcode,
        /// What a `.ll` file holds.
        Text,
    }

    /// Validates, and translates to LLVM IR.
    pub fn to_llvm(
        module: &Module<'_>,
        text: Option<&SourceMap>,
        options: &ToLlvmOptions,
        format: LlvmFormat,
    ) -> Result<Vec<u8>, Error> {
        validate_for_llvm(module, || text)?;
        let translated = llvm::to_llvm(module, options).map_err(|error| Error::Invalid(error.to_string()))?;
        let bytes = match format {
            LlvmFormat::Bitcode => bitcode::write(&translated),
            LlvmFormat::Text => bitcode::print(&translated).map(|text| text.to_string().into_bytes()),
        };
        bytes.map_err(|error| Error::Invalid(error.to_string()))
    }

    /// Validates by the rules that the translation to LLVM IR relies on.
    pub fn validate_for_llvm<'t>(
        module: &Module<'_>,
        text: impl FnOnce() -> Option<&'t SourceMap>,
    ) -> Result<(), Report> {
        let is_dropped =
            |rule: &val::Rule| rule.extra && !RELIED_ON.contains(&rule.id) || TOLERATED.contains(&rule.id);
        let allowed = val::Rule::all().filter(is_dropped).collect();
        let options = val::Options { allowed, ..val::Options::default() };
        match without_debug_info(module) {
            Some(stripped) => val::validate(&stripped, &options),
            None => super::validate(module, text, &options),
        }
    }

    /// The module without its debug instructions, if it has any. Compilers often get those wrong, and
    /// only names and lines are taken from them.
    fn without_debug_info(module: &Module<'_>) -> Option<Module<'static>> {
        let is_debug = |instruction: &Instruction<'_>| {
            instruction.is_non_semantic()
                || matches!(
                    instruction.extended(),
                    Some((ExtInstSet::OpenClDebugInfo | ExtInstSet::DebugInfo, _))
                )
        };
        module.section(crate::Section::Globals).find(is_debug)?;
        let mut words = Vec::with_capacity(module.words().len());
        words.extend(module.header().words());
        module
            .instructions()
            .filter(|own| !is_debug(own))
            .for_each(|own| words.extend_from_slice(own.words()));
        Module::from_words(words).ok()
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn the_tolerated_rules_exist() {
            assert_eq!(
                TOLERATED.into_iter().chain(RELIED_ON).find(|id| val::Rule::named(id).is_none()),
                None
            );
        }
    }
}
