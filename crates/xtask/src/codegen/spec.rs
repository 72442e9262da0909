//! Generates the enums and tables of the `spec` crate.

use std::collections::BTreeSet;

use heck::{ToShoutySnakeCase, ToUpperCamelCase};

use super::Output;
use super::grammar::{Category, Entry, Grammar, Operand, Quantifier, constant_name};

const TABLE_IMPORTS: &str = "use crate::{Capability as C, Entry, OperandInfo as O, OperandKind as K, Table};";

pub fn generate(grammar: &Grammar) -> Vec<Output> {
    let modules = ["enums", "extended", "generators", "instructions", "kinds"];
    vec![
        ("spec/src/generated/mod.rs", modules.map(|name| format!("pub mod {name};\n")).concat()),
        ("spec/src/generated/enums.rs", enums(grammar)),
        ("spec/src/generated/extended.rs", extended(grammar)),
        ("spec/src/generated/generators.rs", generators(grammar)),
        ("spec/src/generated/instructions.rs", instructions(grammar)),
        ("spec/src/generated/kinds.rs", kinds(grammar)),
    ]
}

fn enums(grammar: &Grammar) -> String {
    let mut out = format!("{TABLE_IMPORTS}\nuse crate::Version as V;\n");
    for kind in grammar.kinds().filter(|kind| !kind.enumerants.is_empty()) {
        let (declare, noun) = if kind.is_mask() { ("mask_enum", "mask") } else { ("value_enum", "enum") };
        newtype(&mut out, declare, &format!("The `{}` {noun}.", kind.name), &kind.name, &kind.enumerants);
    }
    out
}

fn instructions(grammar: &Grammar) -> String {
    let core = &grammar.core;
    let mut out = format!("{TABLE_IMPORTS}\nuse crate::Version as V;\n\n");
    emit!(out, "pub const GRAMMAR_VERSION: V = V::new({}, {});", core.major_version, core.minor_version);
    emit!(out, "pub const ENTRIES: &[Entry] = OP_ENTRIES;\n");
    let classes: BTreeSet<_> = core.instructions.iter().filter_map(|entry| entry.class.as_deref()).collect();
    let variants = classes.iter().map(|class| (class_name(class), format!("`{class}`")));
    closed_enum(&mut out, "The chapter of the specification that an instruction is in.", "Class", variants);
    let doc = "An opcode. Its constants lack the `Op` that starts their names: `Op::IAdd` is `OpIAdd`.";
    newtype(&mut out, "value_enum", doc, "Op", &core.instructions);
    out
}

fn extended(grammar: &Grammar) -> String {
    let mut out = format!("{TABLE_IMPORTS}\n\n");
    let sets = &grammar.sets;
    let variants = sets.iter().map(|set| (set.rust_name.to_owned(), format!("`{}`", set.import_name)));
    closed_enum(&mut out, "An extended instruction set that the grammar describes.", "ExtInstSet", variants);
    let imports = sets.iter().map(|set| format!("({:?}, {:?})", set.import_name, set.import_prefix));
    array(&mut out, "pub(crate) static IMPORTS", "(&str, Option<&str>)", imports);
    let tables = sets.iter().map(|set| format!("&{}", set.rust_name.to_shouty_snake_case()));
    array(&mut out, "pub(crate) static TABLES", "&Table", tables);
    for set in sets {
        let doc = format!("An instruction of `{}`.", set.import_name);
        newtype(&mut out, "value_enum", &doc, set.rust_name, &set.file.instructions);
    }
    out
}

fn kinds(grammar: &Grammar) -> String {
    let mut rows = vec![("Unparsed", "Words that the grammar does not explain.".to_owned(), "Literal", None)];
    rows.extend(grammar.kinds().map(|kind| {
        let category = match kind.category {
            Category::Id => "Id",
            Category::Literal => "Literal",
            Category::ValueEnum => "Value",
            Category::BitEnum => "Mask",
            Category::Composite => "Pair",
        };
        let table = (!kind.enumerants.is_empty()).then(|| kind.name.to_shouty_snake_case());
        (kind.name.as_str(), format!("`{}`", kind.name), category, table)
    }));
    let mut out = "use super::enums;\nuse crate::{Category, Table, table::EMPTY};\n\n".to_owned();
    let variants = rows.iter().map(|row| (row.0.to_owned(), row.1.clone()));
    closed_enum(&mut out, "What the words of an operand mean.", "OperandKind", variants);
    array(&mut out, "pub static NAMES", "&str", rows.iter().map(|row| format!("{:?}", row.0)));
    array(
        &mut out,
        "pub static CATEGORIES",
        "Category",
        rows.iter().map(|row| format!("Category::{}", row.2)),
    );
    let tables =
        rows.iter().map(|row| row.3.as_ref().map_or("&EMPTY".into(), |name| format!("&enums::{name}")));
    array(&mut out, "pub static TABLES", "&Table", tables);
    out
}

fn generators(grammar: &Grammar) -> String {
    let mut out = "use crate::Generator;\n".to_owned();
    let rows = grammar.generators.iter().map(|generator| {
        format!(
            "Generator {{ id: {}, vendor: {:?}, tool: {:?} }}",
            generator.id, generator.vendor, generator.tool
        )
    });
    array(&mut out, "pub static GENERATORS", "Generator", rows);
    out
}

fn class_name(class: &str) -> String {
    if class == "@exclude" { "Excluded".into() } else { class.to_upper_camel_case() }
}

fn array(out: &mut String, declaration: &str, element: &str, rows: impl ExactSizeIterator<Item = String>) {
    emit!(out, "\n{declaration}: [{element}; {}] = [", rows.len());
    rows.for_each(|row| emit!(out, "    {row},"));
    emit!(out, "];");
}

fn closed_enum(out: &mut String, doc: &str, name: &str, variants: impl Iterator<Item = (String, String)>) {
    emit!(out, "/// {doc}\n#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]");
    emit!(out, "#[non_exhaustive]\n#[repr(u8)]\npub enum {name} {{");
    let mut all = Vec::new();
    for (variant, doc) in variants {
        emit!(out, "    /// {doc}\n    {variant},");
        all.push(format!("Self::{variant}"));
    }
    emit!(out, "}}\n\nimpl {name} {{\n    /// Every variant.");
    emit!(out, "    pub const ALL: &[Self] = &[{}];\n}}", all.join(", "));
}

fn newtype(out: &mut String, declare: &str, doc: &str, name: &str, entries: &[Entry]) {
    let table = name.to_shouty_snake_case();
    emit!(out, "\n{declare}! {{\n    /// {doc}\n    {name} in {table} {{");
    for entry in entries {
        for spelling in [&entry.name].into_iter().chain(&entry.aliases) {
            emit!(out, "        {} = {},", constant_name(name, spelling), entry.value);
        }
    }
    emit!(out, "    }}\n}}\n\npub(crate) static {table}: Table = table!({table}_ENTRIES);");
    emit!(out, "const {table}_ENTRIES: &[Entry] = &[");
    entries
        .iter()
        .for_each(|entry| emit!(out, "    Entry {{ {}, ..Entry::PLAIN }},", fields(entry).join(", ")));
    emit!(out, "];");
}

/// The fields in which an entry differs from `Entry::PLAIN`.
fn fields(entry: &Entry) -> Vec<String> {
    let mut fields = vec![format!("value: {}", entry.value), format!("name: {:?}", entry.name)];
    let mut list = |field: &str, items: Vec<String>| {
        if !items.is_empty() {
            fields.push(format!("{field}: &[{}]", items.join(", ")));
        }
    };
    let quoted = |texts: &[String]| texts.iter().map(|text| format!("{text:?}")).collect();
    list("aliases", quoted(&entry.aliases));
    list("operands", entry.operands.iter().map(operand).collect());
    let capabilities = entry.capabilities.iter().chain(&entry.capability);
    list("capabilities", capabilities.map(|name| format!("C::{name}")).collect());
    list("extensions", quoted(&entry.extensions));
    let version = |text: &str| match text {
        "None" => "None".to_owned(),
        _ => format!("Some(V::new({}))", text.replace('.', ", ")),
    };
    let first = entry.version.as_deref().filter(|&first| first != "1.0");
    fields.extend(first.map(|first| format!("first_version: {}", version(first))));
    fields.extend(entry.last_version.as_deref().map(|last| format!("last_version: {}", version(last))));
    fields.extend(entry.provisional.then(|| "provisional: true".to_owned()));
    fields.extend(entry.class.as_deref().map(|class| format!("class: Some(Class::{})", class_name(class))));
    fields
}

fn operand(operand: &Operand) -> String {
    let constructor = match operand.quantifier {
        Quantifier::One => "one",
        Quantifier::Optional => "optional",
        Quantifier::Many => "many",
    };
    format!("O::{constructor}(K::{}, {:?})", operand.kind, operand.label())
}
