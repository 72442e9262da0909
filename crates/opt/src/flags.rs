//! Selecting passes by spirv-opt's flags.

use crate::{Options, Specialization, Step};

/// A pass, the flags of spirv-opt that it covers, and what it does.
const PASSES: &[(Step, &[&str], &str)] = &[
    (Step::Speed, &["-O"], "Optimise for speed"),
    (Step::Size, &["-Os"], "Optimise for size"),
    (Step::LegalizeHlsl, &["--legalize-hlsl"], "Make an HLSL compiler's output valid for Vulkan"),
    (Step::Inline, &["--inline-entry-points-exhaustive"], "Inline all calls, within the growth budget"),
    (Step::MergeReturns, &["--merge-return"], "Give each function one return"),
    (
        Step::Promote,
        &[
            "--ssa-rewrite",
            "--scalar-replacement",
            "--convert-local-access-chains",
            "--eliminate-local-single-block",
            "--eliminate-local-single-store",
            "--eliminate-local-multi-store",
        ],
        "Split local variables and turn them into SSA values",
    ),
    (
        Step::PrivateToLocal,
        &["--private-to-local"],
        "Move Private variables into the entry point that uses them",
    ),
    (
        Step::Simplify,
        &[
            "--simplify-instructions",
            "--ccp",
            "--eliminate-dead-branches",
            "--eliminate-insert-extract",
            "--redundancy-elimination",
            "--local-redundancy-elimination",
        ],
        "Fold constants and branches, apply algebra and reuse values",
    ),
    (
        Step::TidyFlow,
        &["--merge-blocks", "--cfg-cleanup"],
        "Join blocks, and remove empty and unreachable ones",
    ),
    (Step::ConvertIfs, &["--if-conversion"], "Turn small ifs into selects"),
    (Step::Unroll, &["--loop-unroll"], "Unroll loops marked Unroll that have a constant count"),
    (Step::RemoveDead, &["--eliminate-dead-code-aggressive"], "Remove unused code and declarations"),
    (Step::RemoveDeadFunctions, &["--eliminate-dead-functions"], "Remove unused functions"),
    (Step::RemoveDeadVariables, &["--eliminate-dead-variables"], "Remove unused module-scope variables"),
    (Step::RemoveDeadConstants, &["--eliminate-dead-const"], "Remove unused constants"),
    (
        Step::RemoveDuplicates,
        &["--remove-duplicates"],
        "Merge equal types, constants, decorations and declarations",
    ),
    (Step::UnifyConstants, &["--unify-const"], "Merge equal constants"),
    (
        Step::FlattenDecorations,
        &["--flatten-decorations"],
        "Replace decoration groups with plain decorations",
    ),
    (
        Step::RemoveUnusedInterface,
        &["--remove-unused-interface-variables"],
        "List only what entry points use",
    ),
    (
        Step::TrimCapabilities,
        &["--trim-capabilities"],
        "Remove capabilities and extensions that are not needed",
    ),
    (Step::StripDebug, &["--strip-debug"], "Remove names, lines, sources and debug information"),
    (
        Step::StripNonSemantic,
        &["--strip-nonsemantic", "--strip-reflect"],
        "Remove non-semantic instructions and HLSL reflection",
    ),
    (Step::CompactIds, &["--compact-ids"], "Number ids without gaps"),
    (
        Step::FreezeSpecConstants(None),
        &["--freeze-spec-const"],
        "Fix all specialisation constants at their defaults",
    ),
    (
        Step::FoldSpecConstants,
        &["--fold-spec-const-op-composite"],
        "Compute what depends only on fixed constants",
    ),
];

const WITH_VALUES: &[(&str, &str)] = &[
    ("--freeze-spec-const=ID,...", "Fix only these specialisation constants"),
    ("--set-spec-const-default-value \"ID:VALUE ...\"", "Change default values"),
    ("--spec ID=VALUE", "Fix a specialisation constant at a value, and fold what depends on it"),
    (
        "--scalar-replacement=N",
        "As without N, but split copied aggregates of up to N parts (0: any; default 100)",
    ),
];

/// The passes that some flags select, in their order.
#[derive(Clone, Debug, Default)]
pub struct PassFlags {
    /// What to run.
    pub steps: Vec<Step>,
    scalar_replacement_limit: Option<u32>,
}

impl PassFlags {
    /// Every flag, with those that mean the same, and what it does.
    pub fn all() -> impl Iterator<Item = (String, &'static str)> {
        let plain = PASSES.iter().map(|(_, flags, effect)| (flags.join(", "), *effect));
        plain.chain(WITH_VALUES.iter().map(|&(flag, effect)| (flag.to_owned(), effect)))
    }

    /// `options`, with what the flags have set.
    pub fn options(&self, options: Options) -> Options {
        let limit = self.scalar_replacement_limit.unwrap_or(options.scalar_replacement_limit);
        Options { scalar_replacement_limit: limit, ..options }
    }

    /// Takes flags that must all select passes.
    pub fn extend(&mut self, flags: impl IntoIterator<Item = String>) -> Result<(), String> {
        let mut flags = flags.into_iter();
        while let Some(flag) = flags.next() {
            if !self.take(&flag, || flags.next())? {
                return Err(format!(
                    "{flag} is not supported: `spirvkit opt --help` lists the passes that are"
                ));
            }
        }
        Ok(())
    }

    /// Takes `flag` if it selects a pass. `next` gives the following argument, for a value.
    pub fn take(&mut self, flag: &str, next: impl FnOnce() -> Option<String>) -> Result<bool, String> {
        let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let value = || attached.map(str::to_owned).or_else(next).ok_or(format!("{name} needs a value"));
        let number =
            |text: &str| text.trim().parse().map_err(|_| format!("{name}: {text:?} is not a number"));
        let step = match (name, attached) {
            ("--spec", _) => {
                let value = value()?.parse().map_err(|error| format!("{name}: {error}"))?;
                if let Some(Step::Specialize(values)) = self.steps.last_mut() {
                    values.push(value);
                    return Ok(true);
                }
                Step::Specialize(vec![value])
            }
            ("--set-spec-const-default-value", _) => {
                let pair = |text: &str| match text.split_once(':') {
                    Some((id, value)) if !value.is_empty() => Ok(Specialization::new(number(id)?, value)),
                    _ => Err(format!("{name}: {text:?} is not of the form ID:VALUE")),
                };
                Step::SetSpecDefaults(value()?.split_whitespace().map(pair).collect::<Result<_, _>>()?)
            }
            ("--freeze-spec-const", Some(ids)) => {
                Step::FreezeSpecConstants(Some(ids.split(',').map(number).collect::<Result<_, _>>()?))
            }
            ("--scalar-replacement", Some(limit)) => {
                self.scalar_replacement_limit =
                    Some(number(limit)?).map(|limit| if limit == 0 { u32::MAX } else { limit });
                Step::Promote
            }
            _ => match PASSES.iter().find(|pass| pass.1.contains(&name)) {
                Some(_) if attached.is_some() => return Err(format!("{name} takes no value")),
                Some(pass) => pass.0.clone(),
                None => return Ok(false),
            },
        };
        self.steps.push(step);
        Ok(true)
    }
}
