//! Every rule has a small module that breaks it, in `tests/rules/`.
//!
//! Each file is a valid module with edits in its comments:
//!
//! ```text
//! ; env vulkan1.3
//! %sum = OpIAdd %u32 %one %one
//! ;! arithmetic-types: %sum = OpIAdd %u32 %one %half
//! ;+ layout-block#2: OpReturn ;; OpNop
//! ```
//!
//! `;!` replaces the instruction above and `;+` adds after it; `;;` parts instructions. Edits with
//! the same key are made together, and the first error must then be the key's rule. The key `valid`
//! expects none. `; limits 2` lowers all limits but the id bound's.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use spirvkit_text::{AssembleOptions, assemble};
use spirvkit_val::{Limits, Options, Report, Rule, validate};

fn edit(line: &str) -> Option<(bool, &str, &str)> {
    let (key, text) = line.strip_prefix(";!").or(line.strip_prefix(";+"))?.split_once(':')?;
    Some((line.starts_with(";!"), key.trim(), text))
}

fn edited(file: &str, wanted: &str) -> String {
    let mut lines = Vec::new();
    for line in file.lines() {
        match edit(line) {
            Some((replaces, key, text)) if key == wanted => {
                lines.truncate(lines.len() - usize::from(replaces));
                lines.push(text.replace(";;", "\n"));
            }
            None if !line.starts_with(';') => lines.push(line.to_owned()),
            _ => {}
        }
    }
    lines.join("\n")
}

fn options(file: &str) -> Options {
    let setting = |name| file.lines().find_map(|line| line.strip_prefix(name));
    let mut options = Options::new(setting("; env ").map(|name| name.parse().unwrap()).unwrap_or_default());
    if let Some(most) = setting("; limits ").map(|most| most.parse().unwrap()) {
        options.limits = Limits {
            struct_members: most,
            struct_depth: most,
            local_variables: most,
            global_variables: most,
            switch_branches: most,
            function_args: most,
            control_flow_nesting_depth: most,
            access_chain_indexes: most,
            ..Limits::default()
        };
    }
    options
}

fn verdict(text: &str, options: &Options) -> Result<Result<(), Report>, String> {
    let assembly = AssembleOptions { environment: Some(options.environment), ..Default::default() };
    Ok(validate(&assemble(text, &assembly).map_err(|errors| errors.to_string())?, options))
}

/// The rules that no assembly text of a few lines can break. `tests/binary.rs` breaks them.
const BROKEN_IN_BINARY: [&str; 5] = ["limit-expansion", "version", "id-bound", "schema", "type-depth"];

#[test]
fn each_rule_has_a_module_that_breaks_it() {
    let mut untested: BTreeSet<_> = Rule::all().map(|rule| rule.id).collect();
    untested.retain(|id| !BROKEN_IN_BINARY.contains(id));
    let mut problems = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules")).unwrap() {
        let path = entry.unwrap().path();
        let file = fs::read_to_string(&path).unwrap();
        let keys: BTreeSet<_> =
            file.lines().filter_map(edit).map(|(_, key, _)| key).chain(["valid#as-written"]).collect();
        for key in keys {
            let (rule, text, options) = (key.split('#').next().unwrap(), edited(&file, key), options(&file));
            let options =
                Options { compat: Rule::named(rule).is_some_and(|rule| rule.compat_only), ..options };
            untested.remove(rule);
            let problem = match verdict(&text, &options) {
                Err(errors) => Some(errors),
                Ok(Ok(())) => (rule != "valid").then(|| "accepted".to_owned()),
                Ok(Err(report)) if report.diagnostics[0].rule != rule => Some(report.to_string()),
                Ok(Err(_)) => {
                    let dropped = Options { allowed: Rule::named(rule).into_iter().collect(), ..options };
                    let report = verdict(&text, &dropped).unwrap().err();
                    let stays = report
                        .is_some_and(|report| report.diagnostics.iter().any(|found| found.rule == rule));
                    stays.then(|| "reported although allowed".to_owned())
                }
            };
            problems.extend(
                problem.map(|problem| format!("{}: {key}: {problem}", path.file_name().unwrap().display())),
            );
        }
    }
    assert!(
        problems.is_empty() && untested.is_empty(),
        "{}\nno module breaks: {untested:?}",
        problems.join("\n")
    );
}

#[test]
fn rule_ids_are_distinct() {
    let mut seen = HashSet::new();
    Rule::all().for_each(|rule| assert!(seen.insert(rule.id), "two rules are named {}", rule.id));
}
