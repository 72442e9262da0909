//! Generates the typed views of instructions.

use heck::ToUpperCamelCase;

use super::Output;
use super::grammar::{Entry, Grammar, Quantifier, constant_name};
use super::names::{fields, has_kind, parameterised, rust_type, set_name};

const IMPORTS: &str = "use crate::typed::prelude::*;\n";

pub fn generate(grammar: &Grammar) -> Vec<Output> {
    vec![
        ("core/src/typed/generated/op.rs", core(grammar)),
        ("core/src/typed/generated/sets.rs", sets(grammar)),
    ]
}

fn core(grammar: &Grammar) -> String {
    let mut out = format!("{IMPORTS}\ncore_views! {{\n");
    let sets: Vec<_> =
        grammar.sets.iter().map(|set| format!("{} {}", set.rust_name, set_name(set))).collect();
    emit!(out, "    [{}]", sets.join(", "));
    for entry in &grammar.core.instructions {
        let results = [("IdResultType", "result_type"), ("IdResult", "result")];
        let results: Vec<_> = results.iter().filter(|(kind, _)| has_kind(&entry.operands, kind)).collect();
        let mut list: Vec<_> =
            results.iter().zip(1..).map(|((_, name), at)| format!("{name}: Id = {at}")).collect();
        list.extend(accessors(grammar, entry, 1 + results.len()));
        emit!(out, "    {} {{ {} }}", constant_name("Op", &entry.name), list.join(", "));
    }
    out + "}\n"
}

fn sets(grammar: &Grammar) -> String {
    let mut out = String::new();
    for set in &grammar.sets {
        emit!(out, "set_views! {{\n    {} {} {:?};", set.rust_name, set_name(set), set.import_name);
        for entry in &set.file.instructions {
            let is_camel = entry.name.starts_with(char::is_uppercase)
                && entry.name.contains(char::is_lowercase)
                && !entry.name.contains('_');
            let name = if is_camel { entry.name.clone() } else { entry.name.to_upper_camel_case() };
            emit!(out, "    {name} {} {{ {} }}", entry.name, accessors(grammar, entry, 5).join(", "));
        }
        emit!(out, "}}\n");
    }
    out
}

/// `name: Type = word` for each operand. After one whose length varies, the word is a list of the
/// types to skip from the last word that is known.
fn accessors(grammar: &Grammar, entry: &Entry, mut at: usize) -> Vec<String> {
    let (mut accessors, mut skipped) = (Vec::new(), Vec::new());
    for field in fields(&entry.operands) {
        let kind = field.operand.kind.as_str();
        let one = rust_type(grammar, kind, "'a");
        let ty = match (kind, field.operand.quantifier) {
            // A switch's literals are as wide as its selector, which their words do not say.
            ("PairLiteralIntegerIdRef", _) => continue,
            ("LiteralContextDependentNumber", _) => "&'a [u32]".into(),
            // What the operands of a set that the grammar lacks are is unknown.
            (_, Quantifier::Many) if has_kind(&entry.operands, "LiteralExtInstInteger") => "&'a [u32]".into(),
            _ if kind.starts_with("Pair") => format!("Pairs<'a, {}>", &one["(Id, ".len()..one.len() - 1]),
            (_, Quantifier::One) => one,
            (_, Quantifier::Optional) => format!("Option<{one}>"),
            (_, Quantifier::Many) => format!("&'a [{one}]"),
        };
        let after = if skipped.is_empty() { String::new() } else { format!(" [{}]", skipped.join(", ")) };
        accessors.push(format!("{}: {ty} = {at}{after}", field.name));
        let varies = kind == "LiteralString" || parameterised(grammar).any(|found| found.name == kind);
        if varies || !skipped.is_empty() {
            skipped.push(ty);
        } else {
            at += 1;
        }
    }
    accessors
}
