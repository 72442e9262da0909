//! Generates the builder's methods, and the enumerants that carry their parameters.

use super::Output;
use super::grammar::{Entry, Grammar, Operand, Quantifier, constant_name};
use super::names::{fields, has_kind, parameterised, rust_type, set_name, snake};

/// Their literals' widths depend on a type or an operation, so their methods are not generated.
const WRITTEN_OUT: [&str; 4] = ["OpConstant", "OpSpecConstant", "OpSpecConstantOp", "OpSwitch"];

pub fn generate(grammar: &Grammar) -> Vec<Output> {
    vec![
        ("core/src/build/generated/methods.rs", methods(grammar)),
        ("core/src/build/generated/sets.rs", sets(grammar)),
        ("core/src/parameters/generated.rs", parameters(grammar)),
    ]
}

const IMPORTS: &str =
    "use crate::build::{Builder, encode::Encode};\nuse crate::{Id, parameters as p, spec as s};\n";

fn methods(grammar: &Grammar) -> String {
    let mut out = format!("{IMPORTS}\nmethods! {{\n");
    let instructions = grammar.core.instructions.iter();
    for entry in instructions.filter(|entry| !WRITTEN_OUT.contains(&entry.name.as_str())) {
        let name = constant_name("Op", &entry.name);
        let result_type = if has_kind(&entry.operands, "IdResultType") { " <result_type>" } else { "" };
        let result = if has_kind(&entry.operands, "IdResult") { " -> Id" } else { "" };
        emit!(out, "    {name} {}{result_type} {}{result};", snake(&name), arguments(grammar, entry));
    }
    out + "}\n"
}

fn sets(grammar: &Grammar) -> String {
    let mut out = IMPORTS.to_owned();
    for set in &grammar.sets {
        emit!(out, "\nset_methods! {{\n    {} {} {:?};", set.rust_name, set_name(set), set.import_name);
        for entry in &set.file.instructions {
            emit!(out, "    {} {} {};", entry.name, snake(&entry.name), arguments(grammar, entry));
        }
        emit!(out, "}}");
    }
    out
}

/// The required arguments in `()`, the optional ones in `[]` and the repeating ones in `{}`.
fn arguments(grammar: &Grammar, entry: &Entry) -> String {
    let fields = fields(&entry.operands);
    let (required, others) = fields.split_at(
        fields
            .iter()
            .rposition(|field| field.operand.quantifier == Quantifier::One)
            .map_or(0, |last| last + 1),
    );
    let required = required.iter().map(|field| {
        let ty = rust_type(grammar, &field.operand.kind, "'_");
        match (field.operand.quantifier, field.operand.kind.as_str()) {
            (Quantifier::One, "LiteralString") => format!("{}: &str", field.name),
            (Quantifier::One, _) => format!("{}: {ty}", field.name),
            _ => format!("{}: &[{ty}]", field.name),
        }
    });
    let list = |quantifier| {
        let chosen = others.iter().filter(|field| field.operand.quantifier == quantifier);
        let typed = chosen.map(|field| match field.operand.kind.as_str() {
            "LiteralString" => format!("{}: Option<&str> => &str", field.name),
            kind if quantifier == Quantifier::Many => {
                format!("{}: {}", field.name, rust_type(grammar, kind, "'_"))
            }
            kind => format!(
                "{}: impl Into<Option<{ty}>> => {ty}",
                field.name,
                ty = rust_type(grammar, kind, "'_")
            ),
        });
        typed.collect::<Vec<_>>().join(", ")
    };
    let required = required.collect::<Vec<_>>().join(", ");
    format!("({required}) [{}] {{{}}}", list(Quantifier::Optional), list(Quantifier::Many))
}

fn parameters(grammar: &Grammar) -> String {
    let mut out = "use crate::{Id, LiteralString, spec as s};\n".to_owned();
    emit!(out, "\nenumerants! {{\n    Op");
    grammar
        .kinds()
        .filter(|kind| !kind.enumerants.is_empty())
        .for_each(|kind| emit!(out, "    {}", kind.name));
    emit!(out, "}}");
    let type_of = |operand: &Operand| match operand.quantifier {
        Quantifier::One => rust_type(grammar, &operand.kind, "'a"),
        _ => format!("&'a [{}]", rust_type(grammar, &operand.kind, "'a")),
    };
    for kind in parameterised(grammar) {
        let mut entries: Vec<_> = kind.enumerants.iter().collect();
        entries.sort_by_key(|entry| entry.value);
        if kind.is_mask() {
            emit!(out, "\nmask! {{\n    {};", kind.name);
            let (plain, others): (Vec<&Entry>, Vec<_>) =
                entries.iter().partition(|entry| entry.operands.is_empty());
            let plain = plain.iter().filter(|entry| entry.value != 0);
            let flags: Vec<_> = plain.map(|entry| format!("{} {}", entry.name, snake(&entry.name))).collect();
            emit!(out, "    [{}]", flags.join(", "));
            for entry in others {
                let types = entry.operands.iter().map(type_of).collect::<Vec<_>>().join(", ");
                let ty = if entry.operands.len() == 1 { types } else { format!("({types})") };
                emit!(out, "    {} {}: {ty},", entry.name, snake(&entry.name));
            }
        } else {
            emit!(out, "\nchoice! {{\n    {};", kind.name);
            for entry in entries {
                let fields = fields(&entry.operands);
                let typed = fields.iter().map(|field| format!("{}: {}", field.name, type_of(field.operand)));
                let typed = typed.collect::<Vec<_>>().join(", ");
                let list = if typed.is_empty() { typed } else { format!("({typed})") };
                emit!(out, "    {}{list},", constant_name(&kind.name, &entry.name));
            }
        }
        emit!(out, "}}");
    }
    out
}
