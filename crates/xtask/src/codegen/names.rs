//! The Rust names and types that instructions and operands have in the builder and the views.

use heck::ToSnakeCase;

use super::grammar::{Grammar, Kind, Operand, Quantifier, Set};

/// An operand other than the result and its type.
pub struct Field<'g> {
    pub name: String,
    pub operand: &'g Operand,
}

/// Keywords, and the names that every method or view has already.
const TAKEN: [(&str, &str); 13] = [
    ("macro", "definition"),
    ("type", "ty"),
    ("return", "ret"),
    ("return_value", "ret_value"),
    ("use", "usage"),
    ("in", "input"),
    ("const", "constant"),
    ("virtual", "is_virtual"),
    ("result", "result_operand"),
    ("result_type", "result_type_operand"),
    ("instruction", "number"),
    ("op", "operation"),
    ("new", "new_value"),
];

pub fn snake(name: &str) -> String {
    let name = name.replace("<id>", "").replace("NDrange", "NdRange").to_snake_case();
    TAKEN.iter().find(|(taken, _)| *taken == name).map_or(name, |(_, free)| (*free).into())
}

/// The name of a set's module, and of the builder's method that leads to it.
pub fn set_name(set: &Set) -> String {
    match set.rust_name {
        "GlslStd450" => "glsl".into(),
        "OpenClStd" => "opencl".into(),
        name => name.replace("OpenCl", "Opencl").to_snake_case(),
    }
}

/// "Member 0 type, member 1 type, ..." becomes `member_types`.
fn plural(operand: &Operand) -> String {
    let label = operand.label();
    match operand.kind.as_str() {
        "PairIdRefIdRef" if label.starts_with("Variable") => return "incoming".into(),
        "PairIdRefIdRef" | "PairIdRefLiteralInteger" => return "pairs".into(),
        "PairLiteralIntegerIdRef" => return "cases".into(),
        "IdRef" if operand.name.is_none() => return "ids".into(),
        _ => {}
    }
    let first = label.split([',', '.']).next().unwrap_or_default().replace(char::is_numeric, "");
    match first.to_snake_case() {
        name if name.ends_with('s') || ["interface", "data"].contains(&name.as_str()) => name,
        name if name.ends_with('y') => format!("{}ies", &name[..name.len() - 1]),
        name if name.ends_with('x') => format!("{name}es"),
        name => format!("{name}s"),
    }
}

pub fn fields(operands: &[Operand]) -> Vec<Field<'_>> {
    let mut fields: Vec<Field> = Vec::new();
    for operand in operands.iter().filter(|operand| !operand.kind.starts_with("IdResult")) {
        let stem = match operand.quantifier {
            Quantifier::Many => plural(operand),
            _ => snake(&operand.label()),
        };
        let mut names = [stem.clone()].into_iter().chain((2..).map(|count| format!("{stem}_{count}")));
        let name = names.find(|name| fields.iter().all(|field| field.name != *name)).unwrap_or(stem);
        fields.push(Field { name, operand });
    }
    fields
}

pub fn has_kind(operands: &[Operand], kind: &str) -> bool {
    operands.iter().any(|operand| operand.kind == kind)
}

/// The enums and masks that have enumerants with parameters.
pub fn parameterised(grammar: &Grammar) -> impl Iterator<Item = &Kind> {
    grammar.kinds().filter(|kind| kind.enumerants.iter().any(|entry| !entry.operands.is_empty()))
}

/// The type of one value of a kind, where `s` is the `spec` crate and `p` the `parameters` module.
pub fn rust_type(grammar: &Grammar, kind: &str, lifetime: &str) -> String {
    match kind {
        "LiteralInteger" | "LiteralExtInstInteger" => "u32".into(),
        "LiteralFloat" => "f32".into(),
        "LiteralString" => format!("LiteralString<{lifetime}>"),
        "LiteralSpecConstantOpInteger" => "s::Op".into(),
        "PairIdRefIdRef" => "(Id, Id)".into(),
        "PairIdRefLiteralInteger" => "(Id, u32)".into(),
        _ if kind.starts_with("Id") => "Id".into(),
        _ => match parameterised(grammar).find(|found| found.name == kind) {
            Some(found) if found.is_mask() => format!("p::{kind}"),
            Some(_) => format!("p::{kind}<{lifetime}>"),
            None => format!("s::{kind}"),
        },
    }
}
