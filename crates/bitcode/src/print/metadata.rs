use std::fmt::{self, Display, Formatter, from_fn};

use super::names::bare;
use super::{Printer, list, quoted, when};
use crate::ir::*;

impl Printer<'_> {
    pub(super) fn all_metadata(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f)?;
        for (name, operands) in &self.module.named_metadata {
            writeln!(
                f,
                "!{} = !{{{}}}",
                bare(name),
                list(operands.iter().map(|&id| self.metadata(Some(id))))
            )?;
        }
        for (index, metadata) in self.module.metadata.iter().enumerate() {
            match metadata {
                Metadata::Node { distinct, operands } => {
                    let operands = list(operands.iter().map(|&id| self.metadata(id)));
                    writeln!(f, "!{index} = {}!{{{operands}}}", when(*distinct, "distinct "))?;
                }
                Metadata::Location(location) => writeln!(f, "!{index} = {}", self.location(location))?,
                Metadata::Debug(node) => {
                    let fields = node.kind.fields().iter().filter_map(|&field| self.field(node, field));
                    let (distinct, kind) = (when(node.distinct, "distinct "), node.kind.keyword());
                    writeln!(f, "!{index} = {distinct}!{kind}({})", list(fields))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn metadata(&self, id: Option<MetadataId>) -> impl Display {
        from_fn(move |f| self.write_metadata(id, f))
    }

    /// Strings and values are written in place, and nodes by their numbers.
    pub(super) fn write_metadata(&self, id: Option<MetadataId>, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(id) = id else { return f.write_str("null") };
        match &self.module[id] {
            Metadata::String(text) => write!(f, "!{}", quoted(text.bytes())),
            Metadata::Value(value) => self.typed_constant(*value).fmt(f),
            _ => write!(f, "!{}", id.index()),
        }
    }

    /// Each attachment, after `separator`.
    pub(super) fn attachments(&self, separator: &str, attachments: &[Attachment]) -> impl Display {
        from_fn(move |f| {
            attachments.iter().try_for_each(|attachment| {
                let kinds = &self.module.metadata_kinds;
                let (_, name) = kinds.iter().find(|(kind, _)| *kind == attachment.kind).ok_or(fmt::Error)?;
                write!(f, "{separator} !{} {}", bare(name), self.metadata(Some(attachment.node)))
            })
        })
    }

    pub(super) fn location(&self, location: &Location) -> impl Display {
        let &Location { line, column, scope, inlined_at } = location;
        from_fn(move |f| {
            write!(f, "!DILocation(line: {line}, column: {column}, scope: !{}", scope.index())?;
            inlined_at.map_or(Ok(()), |outer| write!(f, ", inlinedAt: !{}", outer.index()))?;
            f.write_str(")")
        })
    }

    /// A field of a node of a line table, unless it is absent.
    fn field(&self, node: &DebugNode, field: Field) -> Option<String> {
        let name = match field {
            Field::OtherNumber if node.kind == DebugKind::LexicalBlockFile => "discriminator",
            Field::Column => "column",
            Field::Declaration => "declaration",
            Field::Directory => "directory",
            Field::EmissionKind => "emissionKind",
            Field::File => "file",
            Field::Filename => "filename",
            Field::Flags => "flags",
            Field::IsOptimized => return Some(format!("isOptimized: {}", node.number(field) != 0)),
            Field::Language => "language",
            Field::Line => "line",
            Field::LinkageName => "linkageName",
            Field::Name => "name",
            Field::Producer => "producer",
            Field::Scope => "scope",
            Field::ScopeLine => "scopeLine",
            Field::SubprogramFlags => "spFlags",
            Field::Type => "type",
            Field::Types => "types",
            Field::Unit => "unit",
            _ => return None,
        };
        if !field.is_reference() {
            return Some(format!("{name}: {}", node.number(field)));
        }
        let reference = node.reference(field);
        let required = matches!(field, Field::Filename | Field::Directory).then_some("");
        Some(match self.module.metadata_string(reference).or(required) {
            Some(text) => format!("{name}: {}", quoted(text.bytes())),
            None => format!("{name}: !{}", reference?.index()),
        })
    }
}
