//! Control flow as a Graphviz drawing.

use std::fmt::{self, Display, Formatter};

use spirvkit_core::analysis::{Cfg, Decorations, Names};
use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{Block, Function, Id, Instruction, LiteralString, Module, Section, printable};

use crate::{TypeKind, Value};

/// An edge of a switch is labelled with at most this many of its case values.
const MOST_CASES_SHOWN: usize = 8;

/// The functions with a body that `name` names. That is the name of an entry point or an export, or
/// an `OpName`, with or without the signature that glslang appends in `shade(vf3;`.
pub fn functions_named<'m>(module: &'m Module<'m>, name: &str) -> Vec<Function<'m>> {
    let mut is_named = module.id_map(false);
    for entry_point in module.section(Section::EntryPoints).filter(|found| found.string(3) == name) {
        is_named[entry_point.id(2)] = true;
    }
    let decorations = Decorations::new(module);
    let names = Names::new(module);
    let matches = |function: &Function<'_>| {
        let (id, own) = (function.id(), names.of(function.id()).text());
        let exported = decorations.find(id, Decoration::LinkageAttributes);
        is_named[id]
            || exported.is_some_and(|found| LiteralString::read(found.parameters) == name)
            || !own.is_empty() && (own == name || own.split('(').next() == Some(name))
    };
    module.functions().filter(|function| !function.is_declaration()).filter(matches).collect()
}

/// The control flow of `functions` in the DOT language, with `name` giving the text for ids.
///
/// Branches are solid, edges to merge blocks dashed and blue, and edges to continue targets dotted
/// and green. Unreachable blocks are grey.
pub fn control_flow_dot(functions: &[Function<'_>], name: impl Fn(Id) -> String) -> impl Display {
    fmt::from_fn(move |f| {
        writeln!(f, "digraph cfg {{")?;
        writeln!(f, "  graph [fontname=monospace]")?;
        writeln!(f, "  node [fontname=monospace, shape=box]")?;
        writeln!(f, "  edge [fontname=monospace, fontsize=10]")?;
        functions.iter().try_for_each(|&function| draw_function(f, function, &name))?;
        writeln!(f, "}}")
    })
}

fn draw_function(f: &mut Formatter<'_>, function: Function<'_>, name: impl Fn(Id) -> String) -> fmt::Result {
    writeln!(f, "  subgraph cluster_{} {{", function.id().0)?;
    writeln!(f, "    label=\"{}\"", escaped(&name(function.id())))?;
    let cfg = Cfg::new(function);
    for block in function.blocks() {
        let exit = block.terminator().map(Instruction::op).filter(|op| !op.is_branch());
        let exit = exit.map(|op| format!("\\n{op}")).unwrap_or_default();
        let style = match block.index() {
            0 => ", style=bold",
            index if cfg.is_reachable(index) => "",
            _ => ", color=gray, fontcolor=gray",
        };
        writeln!(f, "    b{} [label=\"{}{exit}\"{style}]", block.id().0, escaped(&name(block.id())))?;
    }
    function.blocks().try_for_each(|block| draw_edges(f, block))?;
    writeln!(f, "  }}")
}

fn draw_edges(f: &mut Formatter<'_>, block: Block<'_>) -> fmt::Result {
    let mut edge = |target: Id, label: &str, style: &str| {
        writeln!(f, "    b{} -> b{} [label=\"{label}\"{style}]", block.id().0, target.0)
    };
    let mut branches = labelled_targets(block);
    branches.sort_by_key(|&(target, _)| target);
    for run in branches.chunk_by(|one, next| one.0 == next.0) {
        let mut labels = Vec::from_iter(run.iter().take(MOST_CASES_SHOWN).map(|(_, label)| label.clone()));
        labels.extend((run.len() > labels.len()).then(|| format!("{} more", run.len() - MOST_CASES_SHOWN)));
        edge(run[0].0, &labels.join(", "), "")?;
    }
    let Some(merge) = block.merge() else { return Ok(()) };
    edge(merge.id(1), "merge", ", style=dashed, color=blue, fontcolor=blue")?;
    if merge.op() == Op::LoopMerge {
        edge(merge.id(2), "continue", ", style=dotted, color=darkgreen, fontcolor=darkgreen")?;
    }
    Ok(())
}

fn labelled_targets(block: Block<'_>) -> Vec<(Id, String)> {
    let Some(terminator) = block.terminator() else { return Vec::new() };
    let fixed: &[&str] = match terminator.op() {
        Op::BranchConditional => &["true", "false"],
        Op::Switch => &["default"],
        _ => &[""],
    };
    let module = block.function().module();
    let selector = module.type_of(terminator.id(1)).and_then(|id| module.definition(id));
    let kind = selector.map_or(TypeKind::Unknown, |found| TypeKind::Int {
        width: found.word(2),
        signed: found.word(3) != 0,
    });
    let cases = terminator.switch_cases().map(|(bits, _)| Value::new(kind, bits).to_string());
    terminator.branch_targets().zip(fixed.iter().map(|&label| label.to_owned()).chain(cases)).collect()
}

/// Graphviz reads backslash escapes and HTML entities in a quoted label.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
