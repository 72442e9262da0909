//! Runs the rows of every group on the instructions that they name.

use std::sync::LazyLock;

use spirvkit_core::analysis::{Lists, Reachable};
use spirvkit_core::limits::MAX_DIAGNOSTICS;

use crate::context::{Context, Site};
use crate::rule::{Action, Check, EntryLimit};
use crate::rules::GROUPS;

type Checker = fn(Site<'_>) -> Check;

struct Table {
    /// For each opcode, what its rows do.
    actions: Lists<Option<&'static Action>>,
    /// For each core opcode with rows, one function that does it all.
    core: [Option<Checker>; 512],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let rows = GROUPS.iter().flat_map(|group| group.rows);
    let pairs = rows.flat_map(|row| row.ops.iter().map(|op| (op.0, Some(&row.action))));
    let opcodes = pairs.clone().map(|(op, _)| op as usize + 1).max().unwrap_or(0);
    let actions = Lists::from_pairs(opcodes, pairs);
    let core = std::array::from_fn(|op| match actions[op as u32] {
        [] => None,
        [Some(&Action::Check(only))] => Some(only),
        _ => Some(check_instruction as Checker),
    });
    Table { actions, core }
});

pub fn check_instructions(cx: &Context<'_>) {
    let core = &TABLE.core;
    for instruction in cx.module.instructions() {
        if let Some(check) = core.get(instruction.op().0 as usize).copied().unwrap_or(Some(check_instruction))
        {
            let _ = check(cx.site(instruction));
        }
    }
}

/// Runs the rows for one instruction, which need not be in the module as such.
pub fn check_instruction(at: Site<'_>) -> Check {
    let actions = &TABLE.actions;
    if at.op().0 as usize >= actions.len() {
        return Ok(());
    }
    for action in actions[at.op().0].iter().flatten() {
        match action {
            Action::Signature(rule, wants) => at.signature(*rule, wants)?,
            Action::Check(check) => check(at)?,
            Action::Limit(limit) => at.limit(limit),
        }
    }
    Ok(())
}

/// Holds each entry point against the limits of the instructions that it reaches.
pub fn check_entry_limits(cx: &Context<'_>) {
    let limited = cx.limited.take();
    if limited.is_empty() {
        return;
    }
    let mut limits: Vec<&EntryLimit> = Vec::new();
    let mut number = |limit: &'static EntryLimit| {
        limits.iter().position(|&known| std::ptr::eq(known, limit)).unwrap_or_else(|| {
            limits.push(limit);
            limits.len() - 1
        })
    };
    let locate =
        |&(index, limit)| Some((cx.module.function_containing(index)?.index(), number(limit), index));
    let mut sites: Vec<_> = limited.iter().filter_map(locate).collect();
    sites.sort_unstable();
    let by_function = sites.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|run| (run[0].0, run[0].1));
    let reachable = Reachable::new(&cx.calls, Lists::from_pairs(cx.calls.function_count(), by_function));

    let mut reported = 0;
    for (entry, function) in cx.entry_points.iter().filter_map(|entry| Some((entry, entry.function?.index())))
    {
        for number in reachable.from(function) {
            let limit = limits[number];
            if reported > MAX_DIAGNOSTICS || !cx.options.applies(limit.rule) || (limit.allows)(cx, entry) {
                continue;
            }
            // The entry point is one mistake, however many instructions it is wrong for.
            let reached = cx.calls.reached_from([function]);
            if let Some(&(.., index)) = sites.iter().find(|site| site.1 == number && reached[site.0 as usize])
            {
                let (needs, model, name) = (limit.needs, entry.model, entry.name);
                let message = format_args!(
                    "this instruction needs {needs}, but the {model} entry point {name:?} reaches it"
                );
                reported += cx.site_at(index).fail(limit.rule, message).is_err() as usize;
            }
        }
    }
}
