use super::{Stream, Writer};
use crate::codes::{block, metadata};
use crate::ir::*;

/// The number in the file of each piece of metadata. Strings come first.
pub(super) fn numbers(module: &Module) -> Vec<u64> {
    let is_string = |own: &Metadata| matches!(own, Metadata::String(_));
    let mut next = [module.metadata.iter().filter(|own| is_string(own)).count() as u64, 0];
    let take = |own| {
        let next = &mut next[usize::from(is_string(own))];
        std::mem::replace(next, *next + 1)
    };
    module.metadata.iter().map(take).collect()
}

impl Writer<'_> {
    pub(super) fn metadata(&mut self) {
        let module = self.module;
        self.out.enter(block::METADATA_KINDS);
        for (kind, name) in &module.metadata_kinds {
            self.out.text(metadata::KIND, &[(*kind).into()], name);
        }
        self.out.leave();
        self.out.enter(block::METADATA);
        self.strings();
        module.metadata.iter().for_each(|own| self.node(own));
        for (name, operands) in &module.named_metadata {
            self.out.text(metadata::NAME, &[], name);
            self.fields.extend(operands.iter().map(|id| self.metadata_numbers[id.index()]));
            self.flush(metadata::NAMED_NODE);
        }
        let globals = module.globals.iter().map(|global| &global.attachments[..]);
        let declared =
            module.functions.iter().map(|f| if f.body.is_none() { &f.attachments[..] } else { &[] });
        for (number, attachments) in (0..).zip(globals.chain(declared)).filter(|(_, all)| !all.is_empty()) {
            self.fields.push(number);
            self.attachments(metadata::GLOBAL_ATTACHMENT, attachments);
        }
        self.out.leave();
    }

    /// Ends the present record with `attachments`.
    pub(super) fn attachments<'a>(
        &mut self,
        code: u64,
        attachments: impl IntoIterator<Item = &'a Attachment>,
    ) {
        for attachment in attachments {
            self.fields.extend([attachment.kind.into(), self.metadata_numbers[attachment.node.index()]]);
        }
        self.flush(code);
    }

    pub(super) fn nullable(&self, id: Option<MetadataId>) -> u64 {
        id.map_or(0, |id| self.metadata_numbers[id.index()] + 1)
    }

    fn strings(&mut self) {
        let (mut lengths, mut characters, mut count) = (Stream::default(), Vec::new(), 0);
        for own in &self.module.metadata {
            if let Metadata::String(text) = own {
                lengths.variable(text.len() as u64, 6);
                characters.extend(text.bytes());
                count += 1;
            }
        }
        if count > 0 {
            let lengths = lengths.finish();
            self.out.blob(metadata::STRINGS, &[count, lengths.len() as u64], &[lengths, characters].concat());
        }
    }

    fn node(&mut self, own: &Metadata) {
        let (code, fields) = match own {
            Metadata::Value(value) => (metadata::VALUE, self.typed_constant(*value).to_vec()),
            Metadata::Node { distinct, operands } => (
                if *distinct { metadata::DISTINCT_NODE } else { metadata::NODE },
                operands.iter().map(|&operand| self.nullable(operand)).collect(),
            ),
            &Metadata::Location(Location { line, column, scope, inlined_at }) => {
                let scope = self.metadata_numbers[scope.index()];
                (metadata::LOCATION, vec![0, line.into(), column.into(), scope, self.nullable(inlined_at), 0])
            }
            Metadata::Debug(node) => (node.kind as u64, self.debug_fields(node)),
            _ => return,
        };
        self.out.record(code, &fields);
    }

    fn debug_fields(&self, node: &DebugNode) -> Vec<u64> {
        // The first field has bits that tell the record from its older forms.
        let (form, least_fields) = match node.kind {
            DebugKind::Subprogram => (6, 18),
            DebugKind::SubroutineType => (2, 0),
            _ => (0, 0),
        };
        let mut fields = vec![form | u64::from(node.distinct)];
        for (field, &value) in node.kind.fields().iter().zip(&node.values) {
            let reference = value.checked_sub(1).map(|index| MetadataId::new(index as usize));
            fields.push(if field.is_reference() { self.nullable(reference) } else { value });
        }
        fields.resize(fields.len().max(least_fields), 0);
        fields
    }
}
