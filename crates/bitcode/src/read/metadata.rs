use super::bitstream::Bits;
use super::{Fields, Reader, Record, in_range, signed, text};
use crate::codes::metadata;
use crate::error::{Error, Result};
use crate::ir::*;

/// Maps the file's metadata numbers, which each function reuses, to ids.
#[derive(Default)]
pub(super) struct Numbering {
    /// How many numbers the module's own metadata takes, once the first function has begun.
    shared: Option<usize>,
    /// How many ids the functions before the present one took.
    skipped: usize,
    /// The metadata that wraps values, with the numbers of the values, which may not be read yet.
    pub(super) wrapped: Vec<(MetadataId, u64)>,
    /// One more than the highest index that the present block has named.
    named: usize,
}

impl Numbering {
    pub(super) fn begin_function(&mut self, count: usize) {
        self.skipped = count - *self.shared.get_or_insert(count);
    }

    #[inline]
    fn index(&self, number: u64) -> usize {
        let number = number.min(u32::MAX.into()) as usize;
        if self.shared.is_some_and(|shared| number >= shared) {
            number.saturating_add(self.skipped)
        } else {
            number
        }
    }

    /// The id of `number`, which may come later in the present block.
    fn forward(&mut self, number: u64) -> MetadataId {
        let index = self.index(number);
        self.named = self.named.max(index.saturating_add(1));
        MetadataId::new(index)
    }

    fn nullable(&mut self, field: u64) -> Option<MetadataId> {
        field.checked_sub(1).map(|number| self.forward(number))
    }
}

impl Reader<'_> {
    /// The id of metadata that has been read.
    #[inline]
    pub(super) fn metadata_id(&self, number: u64) -> Result<MetadataId> {
        in_range(self.metadata.index(number) as u64, self.module.metadata.len(), "metadata")
            .map(MetadataId::new)
    }

    pub(super) fn attachments(&self, pairs: &[u64]) -> impl Iterator<Item = Result<Attachment>> {
        let pairs = pairs.as_chunks().0.iter();
        pairs.map(|&[kind, node]| Ok(Attachment { kind: kind as u32, node: self.metadata_id(node)? }))
    }

    pub(super) fn metadata_block(&mut self, id: u64) -> Result<()> {
        let mut name = String::new();
        self.each_record(id, |reader, record| reader.metadata_record(record, &mut name))?;
        match std::mem::take(&mut self.metadata.named).checked_sub(1) {
            Some(highest) => in_range(highest as u64, self.module.metadata.len(), "metadata").map(drop),
            None => Ok(()),
        }
    }

    fn metadata_record(&mut self, record: &Record<'_>, name: &mut String) -> Result<()> {
        let fields = &mut Fields(record.fields());
        match record.code() {
            metadata::INDEX | metadata::INDEX_OFFSET => {}
            metadata::STRINGS => self.strings(fields, record.blob)?,
            metadata::KIND => self.module.metadata_kinds.push((fields.next()? as u32, text(fields.0))),
            metadata::NAME => *name = text(fields.0),
            metadata::NAMED_NODE => {
                let operands = fields.0.iter().map(|&number| self.metadata.forward(number)).collect();
                self.module.named_metadata.push((std::mem::take(name), operands));
            }
            metadata::GLOBAL_ATTACHMENT => {
                let owner = self.value(fields.next()?)?;
                let attachments = self.attachments(fields.0).collect::<Result<_>>()?;
                match owner {
                    Value::Global(id) => self.module.globals[id.index()].attachments = attachments,
                    Value::Function(id) => self.module.functions[id.index()].attachments = attachments,
                    _ => {}
                }
            }
            code => {
                let node = self.node(code, fields)?;
                self.module.metadata.push(node);
            }
        }
        Ok(())
    }

    fn strings(&mut self, fields: &mut Fields<'_>, blob: &[u8]) -> Result<()> {
        let malformed = || Error::damaged("the metadata strings are malformed");
        let (count, offset) = (fields.next()?, fields.next()?);
        let (lengths, mut characters) = blob.split_at_checked(offset as usize).ok_or_else(malformed)?;
        if count > offset * 2 {
            return Err(malformed());
        }
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            let bytes = characters.split_off(..lengths.vbr(6) as usize).ok_or_else(malformed)?;
            self.module.metadata.push(Metadata::String(String::from_utf8_lossy(bytes).into()));
        }
        Ok(())
    }

    fn node(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Metadata> {
        let numbering = &mut self.metadata;
        Ok(match code {
            metadata::VALUE => {
                fields.next()?;
                let number = fields.next()?;
                match self.values.get(number as usize) {
                    Some(&value) => Metadata::Value(value),
                    None if numbering.shared.is_some() => {
                        numbering.wrapped.push((MetadataId::new(self.module.metadata.len()), number));
                        Metadata::Other(code as u32)
                    }
                    None => Metadata::Value(self.value(number)?),
                }
            }
            metadata::NODE | metadata::DISTINCT_NODE => Metadata::Node {
                distinct: code == metadata::DISTINCT_NODE,
                operands: fields.0.iter().map(|&field| numbering.nullable(field)).collect(),
            },
            metadata::LOCATION => {
                fields.next()?;
                Metadata::Location(Location {
                    line: fields.next()? as u32,
                    column: fields.next()? as u32,
                    scope: numbering.forward(fields.next()?),
                    inlined_at: numbering.nullable(fields.next()?),
                })
            }
            metadata::EXPRESSION => {
                fields.next()?;
                Metadata::Expression(fields.0.into())
            }
            metadata::ARGUMENT_LIST => {
                Metadata::ArgumentList(fields.0.iter().map(|&number| numbering.forward(number)).collect())
            }
            _ => match DebugKind::from_code(code) {
                Some(kind) => Metadata::Debug(self.debug_node(kind, fields)?),
                None => Metadata::Other(code as u32),
            },
        })
    }

    fn debug_node(&mut self, kind: DebugKind, fields: &mut Fields<'_>) -> Result<DebugNode> {
        let flags = fields.next()?;
        // From LLVM 21 on, a flag says that sizes and offsets are metadata.
        let sizes_are_metadata = flags & if kind == DebugKind::CompositeType { 4 } else { 2 } != 0;
        let values = kind.fields().iter().map(|&field| {
            let raw = fields.optional();
            match field {
                Field::Size | Field::Offset if sizes_are_metadata => {
                    let wrapper = raw.checked_sub(1).and_then(|number| self.metadata_id(number).ok());
                    self.module.metadata_bits(wrapper).unwrap_or(0)
                }
                Field::Number => signed(raw),
                _ if field.is_reference() => {
                    self.metadata.nullable(raw).map_or(0, |id| id.index() as u64 + 1)
                }
                _ => raw,
            }
        });
        Ok(DebugNode { kind, distinct: flags & 1 != 0, values: values.collect() })
    }
}
