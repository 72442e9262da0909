//! Reads bitcode into a [`Module`].

mod attributes;
mod bitstream;
mod constants;
mod function;
mod globals;
mod instruction;
mod metadata;
mod types;
mod verify;

use std::cell::Cell;

use bitstream::{Entry, Record, Stream};
use rustc_hash::FxHashMap;

use crate::codes::{self, block, identification};
use crate::error::{Error, ErrorKind, Result};
use crate::ir::*;
use crate::limits;

/// Reads a bitcode file of LLVM 15 to 22, with typed or opaque pointers.
///
/// # Errors
///
/// If `bytes` is not bitcode, is damaged, or holds what [`Module`] cannot: exception handling,
/// indirect branches, `va_arg`, scalable vectors, or records of a later LLVM.
pub fn read(bytes: &[u8]) -> Result<Module> {
    let content = unwrap(bytes)?;
    let mut reader = Reader::new(content);
    reader.file(content).map_err(|error| {
        let error = error.at_byte(codes::MAGIC.len() + reader.stream.byte_position());
        if is_foreign(&reader.module.producer) { error.written_by(&reader.module.producer) } else { error }
    })?;
    Ok(reader.module)
}

/// Whether `producer` is a release of LLVM outside those supported.
fn is_foreign(producer: &str) -> bool {
    let major =
        producer.strip_prefix("LLVM").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    major.is_some_and(|major| !(15..=22).contains(&major))
}

/// The bitstream after its magic number, taken out of its wrapper if it has one.
fn unwrap(mut bytes: &[u8]) -> Result<&[u8]> {
    if bytes.len() > limits::MAX_BITCODE_BYTES {
        return Err(Error::unsupported(format_args!(
            "the file is larger than {} bytes",
            limits::MAX_BITCODE_BYTES
        )));
    }
    if let ([codes::WRAPPER_MAGIC, _, offset, size, ..], _) = bytes.as_chunks::<4>() {
        let [offset, size] = [offset, size].map(|word| u32::from_le_bytes(*word) as usize);
        let content = bytes.get(offset..).and_then(|rest| rest.get(..size));
        bytes = content.ok_or_else(|| Error::damaged("the wrapper points outside the file"))?;
    }
    bytes
        .strip_prefix(&codes::MAGIC)
        .ok_or_else(|| Error::new(ErrorKind::NotBitcode, "the file does not start with the bytes `BC` C0 DE"))
}

struct Reader<'a> {
    stream: Stream<'a>,
    module: Module,
    string_table: &'a [u8],
    /// The values in scope, by their numbers in the file.
    values: Vec<Value>,
    sections: Vec<String>,
    attribute_groups: FxHashMap<u64, AttributeGroup>,
    /// Defined functions whose bodies are still to come, in order.
    pending_bodies: std::collections::VecDeque<FunctionId>,
    /// Initialisers and alias targets, which name values that come later.
    pending_targets: Vec<(Value, u64)>,
    metadata: metadata::Numbering,
    typed_pointers: bool,
    allowance: Allowance,
}

/// How many more bytes may be made by repeating parts of the file.
struct Allowance(Cell<usize>);

impl Allowance {
    fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.0.get().checked_sub(bytes).ok_or_else(|| {
            Error::unsupported(format_args!(
                "its names, splats and parameter lists are past the limit of {} bytes",
                limits::MAX_REPEATED_BYTES
            ))
        })?;
        self.0.set(left);
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn new(content: &'a [u8]) -> Self {
        Self {
            stream: Stream::new(content),
            module: Module::default(),
            string_table: &[],
            values: Vec::new(),
            sections: Vec::new(),
            attribute_groups: FxHashMap::default(),
            pending_bodies: Default::default(),
            pending_targets: Vec::new(),
            metadata: Default::default(),
            typed_pointers: false,
            allowance: Allowance(Cell::new(content.len() + limits::MAX_REPEATED_BYTES)),
        }
    }

    /// Reads the file in two passes, because the names of a module's symbols come after it.
    fn file(&mut self, content: &'a [u8]) -> Result<()> {
        let mut modules = 0;
        while let Some(id) = self.stream.next_outermost() {
            match id {
                block::IDENTIFICATION => self.each_record(id, Self::identification)?,
                block::STRING_TABLE => self.each_record(id, |reader, record| {
                    reader.string_table = record.blob;
                    Ok(())
                })?,
                _ => {
                    modules += u32::from(id == block::MODULE);
                    self.stream.skip()?;
                }
            }
        }
        match modules {
            0 => return Err(Error::damaged("the file holds no module")),
            1 => self.stream = Stream::new(content),
            _ => return Err(Error::unsupported("the file holds more than one module")),
        }
        while self.stream.next_outermost().is_some_and(|id| id != block::MODULE) {
            self.stream.skip()?;
        }
        self.module_block()
    }

    fn identification(&mut self, record: &Record<'a>) -> Result<()> {
        match (record.code(), record.fields()) {
            (identification::STRING, name) => self.module.producer = text(name).escape_debug().to_string(),
            (identification::EPOCH, [epoch @ 1..=u64::MAX]) => {
                return Err(Error::unsupported(format_args!("the bitcode is of epoch {epoch}")));
            }
            _ => {}
        }
        Ok(())
    }

    /// Enters the block `id` and calls `visit` on each of its records.
    fn each_record(
        &mut self,
        id: u64,
        mut visit: impl FnMut(&mut Self, &Record<'a>) -> Result<()>,
    ) -> Result<()> {
        let (mut block, mut record) = (self.stream.enter(id)?, Record::default());
        while self.stream.next_record(&mut block, &mut record)? {
            visit(self, &record)?;
        }
        Ok(())
    }

    fn module_block(&mut self) -> Result<()> {
        let (mut block, mut record) = (self.stream.enter(block::MODULE)?, Record::default());
        let mut scratch = Vec::new();
        loop {
            match self.stream.next(&mut block, &mut record)? {
                Entry::Record => self.module_record(&record)?,
                Entry::Block(block::BLOCKINFO) => self.stream.block_info()?,
                Entry::Block(block::TYPES) => self.type_block()?,
                Entry::Block(id @ block::ATTRIBUTE_GROUPS) => self.each_record(id, Self::attribute_group)?,
                Entry::Block(id @ block::ATTRIBUTES) => self.each_record(id, Self::attribute_list)?,
                Entry::Block(block::CONSTANTS) => self.constant_block()?,
                Entry::Block(id @ (block::METADATA | block::METADATA_KINDS)) => self.metadata_block(id)?,
                Entry::Block(id @ block::SYNC_SCOPES) => self.each_record(id, |reader, record| {
                    reader.module.sync_scopes.push(text(record.fields()));
                    Ok(())
                })?,
                Entry::Block(block::FUNCTION) => self.function_block(&mut scratch)?,
                Entry::Block(_) => drop(self.stream.skip()?),
                Entry::End => return self.finish_module(),
            }
        }
    }

    #[inline]
    fn type_id(&self, number: u64) -> Result<TypeId> {
        in_range(number, self.module.types.as_slice().len(), "type").map(TypeId::new)
    }

    fn value(&self, number: u64) -> Result<Value> {
        Ok(self.values[in_range(number, self.values.len(), "value")?])
    }

    fn pointer_to(&mut self, pointee: TypeId, address_space: u64) -> TypeId {
        let pointee = self.typed_pointers.then_some(pointee);
        self.module.types.intern(Type::Pointer { address_space: address_space as u32, pointee })
    }
}

/// `number` as an index into a table of `count` items that are each called `what`.
#[inline]
fn in_range(number: u64, count: usize, what: &str) -> Result<usize> {
    if number < count as u64 {
        Ok(number as usize)
    } else {
        Err(Error::damaged(format_args!("{what} {number} is used but not defined")))
    }
}

fn text(fields: &[u64]) -> String {
    String::from_utf8_lossy(&fields.iter().map(|&field| field as u8).collect::<Vec<_>>()).into_owned()
}

/// Decodes a number that has its sign in the lowest bit.
#[inline]
fn signed(field: u64) -> u64 {
    match field {
        1 => 1 << 63,
        _ if field & 1 == 0 => field >> 1,
        _ => (field >> 1).wrapping_neg(),
    }
}

/// A variant that [`coded!`] defined, or an error that names the unknown number.
#[inline]
fn known<T>(variant: fn(u64) -> Option<T>, code: u64, what: &str) -> Result<T> {
    variant(code).ok_or_else(|| Error::unsupported(format_args!("{what} {code} is not known")))
}

/// The fields of a record that are still to be read.
struct Fields<'r>(&'r [u64]);

impl<'r> Fields<'r> {
    #[inline]
    fn next(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(too_short)
    }

    /// The next field, or 0 if the record leaves it out.
    #[inline]
    fn optional(&mut self) -> u64 {
        self.0.split_off_first().map_or(0, |&field| field)
    }

    fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).ok_or_else(too_short)
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Passes over a range of integers of `bits` bits.
    fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words =
            if bits > 64 { self.next().map(|counts| (counts >> 32) + (counts & 0xFFFF_FFFF))? } else { 2 };
        self.take(words).map(drop)
    }
}

fn too_short() -> Error {
    Error::damaged("a record has too few fields")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codes::{constant, module, ty};
    use crate::write::Stream;

    /// A module with the types `i8` and `<65536 x i8>`, then what `fill` adds, and one long name.
    fn file(fill: impl Fn(&mut Stream)) -> Vec<u8> {
        let mut out = Stream::file(0);
        out.enter(block::MODULE);
        out.enter(block::TYPES);
        out.record(ty::INTEGER, &[8]);
        out.record(ty::VECTOR, &[limits::MAX_BITCODE_VECTOR_LENGTH, 0]);
        out.leave();
        fill(&mut out);
        out.leave();
        out.enter(block::STRING_TABLE);
        out.blob(1, &[], &[b'x'; 1 << 19]);
        out.leave();
        out.finish()
    }

    #[test]
    fn a_small_file_cannot_ask_for_much_memory() {
        let splats: fn(&mut Stream, usize) = |out, count| {
            out.enter(block::CONSTANTS);
            out.record(constant::SET_TYPE, &[1]);
            (0..count).for_each(|_| out.record(constant::INTEGER, &[2]));
            out.leave();
        };
        let names: fn(&mut Stream, usize) = |out, count| {
            (0..count).for_each(|_| out.record(module::GLOBAL_VARIABLE, &[0, 1 << 19, 0, 2, 0, 0, 0, 0]))
        };
        for fill in [splats, names] {
            assert!(read(&file(|out| fill(out, 4))).is_ok());
            let error = read(&file(|out| fill(out, 100_000))).unwrap_err();
            assert!(error.to_string().contains("past the limit of 67108864 bytes"), "{error}");
        }
    }
}
