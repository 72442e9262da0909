//! From the faults that rules find to diagnostics that a person can act on.

use std::fmt;

use rustc_hash::FxHashSet;
use spirvkit_core::limits::MAX_DIAGNOSTICS;
use spirvkit_text::{Printer, SourceMap};

use crate::context::Context;
use crate::spec::{ExtInstSet, Op, ShaderDebugInfo};
use crate::{Id, Instruction, Rule, rules, scan};

/// The errors in a module.
#[derive(Clone, Debug)]
pub struct Report {
    /// At least one, in module order.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether there were more errors than the limit on diagnostics.
    pub is_truncated: bool,
}

/// One broken rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The rule's [`Rule::id`].
    pub rule: &'static str,
    /// Vulkan's name for the rule, where it has one and the environment is Vulkan.
    pub vuid: Option<String>,
    /// What was expected, and what was found.
    pub message: String,
    /// The index of the instruction at fault, unless it is the module as a whole.
    pub index: Option<u32>,
    /// How many words come before that instruction.
    pub word_offset: Option<usize>,
    /// That instruction as assembly text.
    pub instruction: Option<String>,
    /// Its line, counted from 1, if the module came from assembly text.
    pub line: Option<usize>,
    /// Where the module's debug info says that it came from.
    pub source: Option<SourceLocation>,
}

/// A place in the program that a module was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
}

/// A broken rule, with ids still numbers: names cost too much to work out for a valid module.
pub struct Fault {
    index: u32,
    rule: Rule,
    message: String,
}

impl Fault {
    pub const WHOLE_MODULE: u32 = u32::MAX;
    /// Enough to leave a full report once the consequences of other faults are dropped.
    const MOST_KEPT: usize = MAX_DIAGNOSTICS * 20;

    pub fn record(faults: &mut Vec<Self>, index: u32, rule: Rule, message: fmt::Arguments<'_>) {
        if faults.len() < Self::MOST_KEPT {
            faults.push(Self { index, rule, message: message.to_string() });
        }
    }

    /// Puts it down to another rule. Its VUID stays.
    pub fn blame(&mut self, rule: Rule) {
        self.rule = Rule { vuid: self.rule.vuid, ..rule };
    }

    /// The message in pieces: text, and then the id that follows it. Quoted text holds no ids.
    fn pieces(&self) -> impl Iterator<Item = (&str, Option<Id>)> {
        let mut rest = self.message.as_str();
        std::iter::from_fn(move || {
            let (mut is_quoted, mut is_escaped) = (false, false);
            let start = rest.find(|c| {
                is_quoted ^= c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                c == '%' && !is_quoted
            });
            let (text, id) = rest.split_at(start.unwrap_or(rest.len()));
            let digits = id.get(1..).unwrap_or_default();
            rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            let id = digits[..digits.len() - rest.len()].parse().ok().map(Id);
            (start.is_some() || !text.is_empty()).then_some((text, id))
        })
    }
}

/// Whether the fault is about an id whose definition is faulty: it names that id or, naming no
/// operand at all, that id's type.
fn follows_from(
    cx: &Context<'_>,
    fault: &Fault,
    at: Option<Instruction<'_>>,
    faulty: &FxHashSet<Id>,
) -> bool {
    let result = at.and_then(Instruction::result);
    let named: Vec<_> = fault.pieces().filter_map(|(_, id)| id).filter(|&id| Some(id) != result).collect();
    let (mut names_operand, mut names_faulty_type) = (false, false);
    if let Some(at) = at {
        at.for_each_use(|_, id| {
            let ty = cx.type_of(id);
            names_operand |= ty.exists() && named.contains(&id);
            names_faulty_type |= faulty.contains(&id) && named.contains(&ty.id);
        });
    }
    named.iter().any(|id| faulty.contains(id)) || names_faulty_type && !names_operand
}

/// Drops the faults that are consequences of others. They are in the order of the stages.
fn independent(cx: &Context<'_>, mut faults: Vec<Fault>) -> Vec<Fault> {
    let (mut seen, mut faulty_instructions) = (FxHashSet::default(), FxHashSet::default());
    let mut faulty_ids = FxHashSet::default();
    let once_a_module = [scan::availability::CAPABILITY, scan::availability::VERSION, scan::ids::UNDEFINED];
    faults.retain(|fault| {
        let instruction = (fault.index != Fault::WHOLE_MODULE).then(|| cx.module.instruction(fault.index));
        let result = instruction.and_then(|instruction| instruction.result());
        let is_consequence = follows_from(cx, fault, instruction, &faulty_ids);
        let is_repeat =
            if once_a_module.iter().chain(rules::ONCE_A_MODULE).any(|rule| rule.id == fault.rule.id) {
                // One declaration mends all that need the same thing.
                let remedy =
                    fault.message.split_once(" needs ").map_or(&*fault.message, |(_, remedy)| remedy);
                !seen.insert((Fault::WHOLE_MODULE, remedy.to_owned()))
            } else {
                !seen.insert((fault.index, fault.message.clone()))
            };
        // An entry point or the module can be wrong in several ways; elsewhere the first explains the rest.
        let is_single = instruction.is_some_and(|instruction| instruction.op() != Op::EntryPoint);
        let is_later = is_single && !faulty_instructions.insert(fault.index);
        if fault.rule.id == scan::ids::UNDEFINED.id {
            faulty_ids.extend(fault.pieces().filter_map(|(_, id)| id));
        }
        faulty_ids.extend(result);
        !(is_consequence || is_repeat || is_later)
    });
    faults.sort_by_key(|fault| fault.index.wrapping_add(1));
    faults
}

impl Report {
    pub(crate) fn new(cx: &Context<'_>, faults: Vec<Fault>, text: Option<&SourceMap>) -> Self {
        let was_full = faults.len() == Fault::MOST_KEPT;
        let faults = independent(cx, faults);
        let printer =
            text.map_or_else(|| Printer::new(cx.module), |text| Printer::with_source(cx.module, text));
        let name = |id: Option<Id>| id.map(|id| printer.name(id)).unwrap_or_default();
        let describe = |fault: &Fault| {
            let index = Some(fault.index).filter(|&index| index != Fault::WHOLE_MODULE);
            Diagnostic {
                rule: fault.rule.id,
                vuid: fault.rule.vuid.filter(|_| cx.is_vulkan()).map(|vuid| format!("VUID-{vuid}")),
                message: fault.pieces().map(|(text, id)| format!("{text}{}", name(id))).collect(),
                index,
                word_offset: index.map(|index| cx.module.word_offset(index)),
                instruction: index.map(|index| printer.instruction(cx.module.instruction(index))),
                line: text.zip(index).and_then(|(text, index)| text.line(index)),
                source: index.and_then(|index| source_location(cx, index)),
            }
        };
        let diagnostics = faults.iter().take(MAX_DIAGNOSTICS).map(describe).collect();
        Self { diagnostics, is_truncated: was_full || faults.len() > MAX_DIAGNOSTICS }
    }
}

/// The line instruction in force at `index`: the last one since the start of the block.
fn source_location(cx: &Context<'_>, index: u32) -> Option<SourceLocation> {
    let located = |file: Id, line: u32| {
        let file = cx.module.definition(file).filter(|file| file.op() == Op::String)?;
        Some(SourceLocation { file: file.string(2).to_string(), line })
    };
    for before in cx.module.range(0..index).rev() {
        let debug = match before.extended() {
            Some((ExtInstSet::ShaderDebugInfo | ExtInstSet::ShaderDebugInfo100, number)) => {
                Some(ShaderDebugInfo(number))
            }
            _ => None,
        };
        match (before.op(), debug) {
            (Op::Line, _) => return located(before.id(1), before.word(2)),
            (_, Some(ShaderDebugInfo::DebugLine)) => {
                return located(cx.def(before.id(5)).id(5), cx.module.constant_bits(before.id(6))? as u32);
            }
            (Op::NoLine, _) | (_, Some(ShaderDebugInfo::DebugNoLine)) => return None,
            (op, _) if op.is_terminator() => return None,
            _ => {}
        }
    }
    None
}

/// The rule and message on one line, then the instruction and where it came from.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error[{}]: {}", self.rule, self.message)?;
        if let Some(vuid) = &self.vuid {
            write!(f, " ({vuid})")?;
        }
        if let Some(instruction) = &self.instruction {
            write!(f, "\n  {instruction}")?;
        }
        if let (Some(offset), None) = (self.word_offset, self.line) {
            write!(f, "\n  at word {offset}")?;
        }
        let source = self.source.as_ref();
        source.map_or(Ok(()), |source| write!(f, "\n  from {}:{}", source.file.escape_debug(), source.line))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with_line = |found: &Diagnostic| match found.line {
            Some(line) => format!("line {line}: {found}"),
            None => found.to_string(),
        };
        let mut lines: Vec<_> = self.diagnostics.iter().map(with_line).collect();
        lines.extend(self.is_truncated.then(|| "there are more errors, which are not shown".into()));
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Report {}
