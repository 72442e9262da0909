//! How rules are declared, attached to opcodes and broken.

use crate::context::{Context, EntryPoint, Site};
use crate::spec::Op;
use crate::want::Want;

/// One thing that a valid module must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The stable name that diagnostics show and `--allow` takes.
    pub id: &'static str,
    /// What it demands, in a sentence.
    pub summary: &'static str,
    /// Whether the specifications demand it although spirv-val does not. `compat` drops these.
    pub extra: bool,
    /// Whether spirv-val demands it although the specifications do not. Only `compat` applies these.
    pub compat_only: bool,
    pub(crate) vuid: Option<&'static str>,
}

impl Rule {
    /// The rule as Vulkan states it, given the VUID without its `VUID-`. Only Vulkan shows it.
    pub(crate) const fn vuid(self, vuid: &'static str) -> Self {
        Self { vuid: Some(vuid), ..self }
    }
}

/// Declares a file's rules as constants, and `RULES` as their list. `extra` after an id marks a rule
/// that spirv-val lacks, and `compat` one that only it has.
macro_rules! rules {
    (@mode) => { (false, false) };
    (@mode extra) => { (true, false) };
    (@mode compat) => { (false, true) };
    ($($name:ident = $id:literal $($mode:ident)?: $summary:literal;)*) => {
        $(pub const $name: $crate::Rule = {
            let (extra, compat_only) = rules!(@mode $($mode)?);
            $crate::Rule { id: $id, summary: $summary, extra, compat_only, vuid: None }
        };)*
        pub const RULES: &[$crate::Rule] = &[$($name),*];
    };
}

/// Reports `rule` at a [`Site`] and ends the check, unless the condition holds or the rule is off.
///
/// The message says what was expected and what was found. Ids in it, which show as `%7`, get their
/// names later. Put the module's own text in quotes with `{:?}`.
macro_rules! require {
    ($site:expr, $condition:expr, $rule:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $site.fail($rule, format_args!($($message)+))?;
        }
    }};
}

/// A fault was reported, and the check that found it should go no further.
#[derive(Debug)]
pub struct Failed;

pub type Check<T = ()> = Result<T, Failed>;

/// The rules of one file.
pub struct Group {
    pub rules: &'static [Rule],
    /// For each instruction, the rows with its opcode run in order until one fails.
    pub rows: &'static [Row],
    /// Runs once, after all instructions have been through their rows.
    pub module: Option<fn(&Context<'_>)>,
}

pub struct Row {
    pub ops: &'static [Op],
    pub action: Action,
}

pub enum Action {
    Signature(Rule, &'static [Want]),
    Check(fn(Site<'_>) -> Check),
    Limit(&'static EntryLimit),
}

/// A row that wants these types of the result, if there is one, and of the operands after it.
pub const fn signature(ops: &'static [Op], rule: Rule, wants: &'static [Want]) -> Row {
    Row { ops, action: Action::Signature(rule, wants) }
}

/// A row that calls a function.
pub const fn check(ops: &'static [Op], check: fn(Site<'_>) -> Check) -> Row {
    Row { ops, action: Action::Check(check) }
}

/// A row that only some entry points may reach.
pub const fn limit(ops: &'static [Op], limit: &'static EntryLimit) -> Row {
    Row { ops, action: Action::Limit(limit) }
}

/// A demand on every entry point that reaches an instruction. Declare each as a `static`.
pub struct EntryLimit {
    pub rule: Rule,
    /// Completes "this instruction needs ...".
    pub needs: &'static str,
    pub allows: fn(&Context<'_>, &EntryPoint<'_>) -> bool,
}
