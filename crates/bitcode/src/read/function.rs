//! The function block, apart from the records of instructions.

use super::{Entry, Fields, Reader, Record, in_range, text, verify};
use crate::codes::{block, function, name};
use crate::error::{Error, Result};
use crate::ir::*;

/// Marks an instruction id that holds the number of a value not yet read.
pub(super) const FORWARD: usize = 1 << 31;

/// Reads one function's body.
pub(super) struct BodyReader<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
    pub(super) body: Body,
    pub(super) block_count: usize,
    /// Whether a value that comes later was named since the last instruction.
    pub(super) has_forward_reference: bool,
    /// The instructions that may name such values.
    unresolved: Vec<usize>,
    returned: TypeId,
    pub(super) void: TypeId,
    /// Space for the operands of one instruction.
    pub(super) operands: Vec<Value>,
}

impl Reader<'_> {
    /// `scratch` is space for instructions that all functions share, so that each body is allocated once.
    pub(super) fn function_block(&mut self, scratch: &mut Vec<Inst>) -> Result<()> {
        let id =
            self.pending_bodies.pop_front().ok_or_else(|| Error::damaged("a body belongs to no function"))?;
        let global_values = self.values.len();
        self.metadata.begin_function(self.module.metadata.len());
        let void = self.module.types.intern(Type::Void);
        let (result, arguments) = self.module.types.signature(self.module[id].ty).unwrap_or((void, &[]));
        self.values.extend((0..arguments.len() as u32).map(Value::Argument));
        let body =
            Body { arguments: arguments.to_vec(), instructions: std::mem::take(scratch), ..Body::default() };
        self.allowance.spend(size_of_val(arguments))?;
        let mut state = BodyReader {
            reader: self,
            body,
            block_count: 0,
            has_forward_reference: false,
            unresolved: Vec::new(),
            returned: result,
            void,
            operands: Vec::new(),
        };
        let outcome = state.read(id);
        let mut body = state.body;
        outcome.map_err(|error| error.in_function(&self.module[id].name))?;
        *scratch = std::mem::take(&mut body.instructions);
        body.instructions = scratch.clone();
        scratch.clear();
        self.values.truncate(global_values);
        self.module.functions[id.index()].body = Some(body);
        Ok(())
    }
}

impl BodyReader<'_, '_> {
    fn read(&mut self, id: FunctionId) -> Result<()> {
        let (mut block, mut record) = (self.reader.stream.enter(block::FUNCTION)?, Record::default());
        loop {
            match self.reader.stream.next(&mut block, &mut record)? {
                Entry::Record => self.record(record.code(), &mut Fields(record.fields()))?,
                Entry::Block(block::CONSTANTS) => self.reader.constant_block()?,
                Entry::Block(block::METADATA) => self.reader.metadata_block(block::METADATA)?,
                Entry::Block(block::METADATA_ATTACHMENTS) => self.attachment_block(id)?,
                Entry::Block(block::VALUE_NAMES) => self.name_block()?,
                Entry::Block(_) => drop(self.reader.stream.skip()?),
                Entry::End => return self.finish(),
            }
        }
    }

    #[inline]
    fn record(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<()> {
        match code {
            function::DECLARE_BLOCKS if self.block_count == 0 => self.block_count = fields.next()? as usize,
            function::OPERAND_BUNDLE | function::BLOCK_ADDRESS_USERS | function::DEBUG_LABEL => {}
            function::LOCATION | function::LOCATION_AGAIN => self.location(code, fields)?,
            function::DEBUG_VALUE
            | function::DEBUG_DECLARE
            | function::DEBUG_ASSIGN
            | function::DEBUG_SIMPLE_VALUE
            | function::DEBUG_DECLARE_VALUE => {
                self.debug_record(code, fields)?;
            }
            _ => {
                let (op, ty) = self.instruction(code, fields)?;
                let count = self.body.instructions.len();
                self.body.instructions.push(Inst { op, ty, location: None });
                if std::mem::take(&mut self.has_forward_reference) {
                    self.unresolved.push(count);
                } else {
                    verify::instruction(&self.reader.module, &self.body, self.returned, count)?;
                }
                if ty != self.void {
                    self.reader.values.push(Value::Inst(InstId::new(count)));
                } else if op.is_terminator() {
                    self.body.block_ends.push(count as u32 + 1);
                }
            }
        }
        Ok(())
    }

    fn last_instruction(&self) -> Result<usize> {
        let last = self.body.instructions.len().checked_sub(1);
        last.ok_or_else(|| Error::damaged("debug information comes before any instruction"))
    }

    fn location(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<()> {
        let last = self.last_instruction()?;
        if code == function::LOCATION {
            let (line, column) = (fields.next()? as u32, fields.next()? as u32);
            let scope = self.reader.metadata_id(fields.next()?.wrapping_sub(1))?;
            let inlined_at =
                fields.next()?.checked_sub(1).map(|number| self.reader.metadata_id(number)).transpose()?;
            self.body.locations.push(Location { line, column, scope, inlined_at });
        }
        self.body.instructions[last].location = self.body.locations.len().checked_sub(1).map(LocationId::new);
        Ok(())
    }

    /// A record follows its instruction in the file, though it takes effect before it.
    fn debug_record(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<()> {
        let before = InstId::new(self.last_instruction()?);
        let mut metadata = || self.reader.metadata_id(fields.next()?);
        let (location, variable, expression) = (metadata()?, metadata()?, metadata()?);
        let value = if code == function::DEBUG_SIMPLE_VALUE {
            self.typed(fields)?.0
        } else {
            Value::Metadata(metadata()?)
        };
        let is_address = code == function::DEBUG_DECLARE;
        self.body.debug_records.push(DebugRecord {
            before,
            is_address,
            value,
            variable,
            expression,
            location,
        });
        Ok(())
    }

    fn attachment_block(&mut self, function: FunctionId) -> Result<()> {
        let body = &mut self.body;
        self.reader.each_record(block::METADATA_ATTACHMENTS, |reader, record| {
            match record.fields() {
                [inst, pairs @ ..] if pairs.len() % 2 == 0 => {
                    let inst = InstId::new(in_range(*inst, body.instructions.len(), "instruction")?);
                    for attachment in reader.attachments(pairs) {
                        body.attachments.push((inst, attachment?));
                    }
                }
                pairs => {
                    reader.module.functions[function.index()].attachments =
                        reader.attachments(pairs).collect::<Result<_>>()?;
                }
            }
            Ok(())
        })
    }

    fn name_block(&mut self) -> Result<()> {
        let (body, block_count) = (&mut self.body, self.block_count);
        self.reader.each_record(block::VALUE_NAMES, |reader, record| {
            match (record.code(), record.fields()) {
                (name::VALUE, [value, name @ ..]) => {
                    body.value_names.push((reader.value(*value)?, text(name)))
                }
                (name::BLOCK, [block, name @ ..]) => {
                    body.block_names
                        .push((BlockId::new(in_range(*block, block_count, "block")?), text(name)));
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn finish(&mut self) -> Result<()> {
        let Self { reader, body, unresolved, returned, .. } = self;
        if body.block_ends.len() != self.block_count
            || body.block_ends.last() != Some(&(body.instructions.len() as u32))
        {
            return Err(Error::damaged("the instructions do not fill the declared blocks"));
        }
        for (wrapper, number) in std::mem::take(&mut reader.metadata.wrapped) {
            reader.module.metadata[wrapper.index()] = Metadata::Value(reader.value(number)?);
        }
        let mut outcome = Ok(());

        let mut resolve = |value: &mut Value| match *value {
            Value::Inst(id) if id.index() >= FORWARD => {
                match in_range((id.index() - FORWARD) as u64, reader.values.len(), "value") {
                    Ok(number) => *value = reader.values[number],
                    Err(error) => outcome = Err(error),
                }
            }
            _ => {}
        };
        for &index in unresolved.iter() {
            body.instructions[index].op.for_each_operand_mut(&mut reader.module.lists, &mut resolve);
        }
        body.debug_records.iter_mut().for_each(|record| resolve(&mut record.value));
        outcome?;
        unresolved.iter().try_for_each(|&index| verify::instruction(&reader.module, body, *returned, index))
    }
}
