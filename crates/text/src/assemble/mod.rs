//! The assembler.

mod error;
mod ids;
mod lexer;
mod memo;
mod operand;
mod source_map;
mod statement;
mod usual;

use std::borrow::Cow;
use std::io::{self, Read};
use std::mem::take;

use error::Cursor;
pub(crate) use error::quoted;
pub use error::{Error, Errors};
use ids::Ids;
pub(crate) use ids::is_name_byte;
use lexer::Lexer;
use memo::Memo;
use rustc_hash::{FxHashMap, FxHashSet};
pub use source_map::SourceMap;
use spirvkit_core::spec::{Entry, Table, Version};
use spirvkit_core::{Context, Environment, Header, Id, IdMap, Module};
use statement::Parser;
use usual::UsualLines;

use crate::directive::Directives;
use crate::number::NumberType;

/// How to assemble.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Sets the module's version. Without it a leading `; Version: 1.3` comment does, or else the
    /// version is the newest.
    pub environment: Option<Environment>,
    /// Whether `%7` is id 7. Otherwise ids are numbered in order of first appearance.
    pub preserve_numeric_ids: bool,
}

/// Assembles text: UTF-8, or UTF-16 with a byte-order mark. Bytes in strings pass through.
pub fn assemble(text: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Module<'static>, Errors> {
    let text = decode(text.as_ref());
    read_module(Assembler::new(&text, text.len(), options).finish(&text, 0)?)
}

/// Like [`assemble`], and also tells where each instruction and id was written.
pub fn assemble_with_map(
    text: impl AsRef<[u8]>,
    options: &AssembleOptions,
) -> Result<(Module<'static>, SourceMap), Errors> {
    let text = decode(text.as_ref());
    let mut assembler =
        Assembler { map: Some(SourceMap::default()), ..Assembler::new(&text, text.len(), options) };
    let module = read_module(assembler.finish(&text, 0)?)?;
    let map = assembler.map.unwrap_or_default().finish(&text, &module);
    Ok((module, map))
}

/// Assembles text as it is read, holding little of it at a time.
///
/// It gives words, not a [`Module`], because immediates can write words that no module has.
pub fn assemble_from(reader: impl Read, options: &AssembleOptions) -> io::Result<Result<Vec<u32>, Errors>> {
    assemble_in_parts(reader, options, PART_BYTES)
}

/// Small enough to stay in the processor's cache.
const PART_BYTES: usize = 128 << 10;

fn assemble_in_parts(
    mut reader: impl Read,
    options: &AssembleOptions,
    part_bytes: usize,
) -> io::Result<Result<Vec<u32>, Errors>> {
    let mut text = Vec::with_capacity(2 * part_bytes);
    // Reading at least as much as is held keeps the cost linear when an instruction spans many parts.
    let mut read_part = |text: &mut Vec<u8>| {
        let wanted = part_bytes.max(text.len());
        reader.by_ref().take(wanted as u64).read_to_end(text).map(|count| count == wanted)
    };
    let whole_lines = |text: &[u8]| memchr::memrchr(b'\n', text).map_or(0, |last| last + 1);
    let mut has_more = read_part(&mut text)?;
    while has_more && !can_start_early(&text[..whole_lines(&text)], options) {
        has_more = read_part(&mut text)?;
    }
    if !has_more {
        let text = decode(&text);
        return Ok(Assembler::new(&text, text.len(), options).finish(&text, 0));
    }
    let (mut assembler, mut start) = (Assembler::new(&text, USUAL_LARGEST_TEXT, options), 0);
    while has_more {
        let part = &text[..whole_lines(&text).max(start)];
        let mut lexer = Lexer::new(part, start);
        lexer.is_partial = true;
        start = Parser::new(&mut assembler, lexer).statements(part);
        let done = whole_lines(&text[..start]);
        assembler.cursor.forget(&text, done);
        text.drain(..done);
        start -= done;
        has_more = read_part(&mut text)?;
    }
    Ok(assembler.finish(&text, start))
}

/// Tables are sized for this when the text's length is unknown. Pages that stay unused cost nothing.
const USUAL_LARGEST_TEXT: usize = 64 << 20;

/// Whether the text's first lines hold all the directives, and nothing needs the whole text at once.
fn can_start_early(lines: &[u8], options: &AssembleOptions) -> bool {
    !options.preserve_numeric_ids
        && encoding_rs::Encoding::for_bom(lines).is_none()
        && !Lexer::new(lines, 0).is_at_end()
        && Directives::read(lines).kept_bound.is_none()
}

fn read_module(words: Vec<u32>) -> Result<Module<'static>, Errors> {
    Module::from_words(words).map_err(|error| {
        Errors(vec![Error::at(b"", 0..0, format_args!("the raw words do not make a module: {error}"))])
    })
}

/// A text file's bytes as UTF-8, if they start with a byte-order mark. Text without one stays as it
/// is, because strings need not be UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0) {
        Some(Cow::Borrowed(text)) => text.as_bytes().into(),
        Some(Cow::Owned(text)) => text.into_bytes().into(),
        None => bytes.into(),
    }
}

/// All that is known of the module so far.
struct Assembler {
    words: Vec<u32>,
    ids: Ids,
    /// Recent opcodes and enumerants, each with the table that has it.
    keywords: Memo<(&'static Table, &'static Entry), 128>,
    usual: UsualLines,
    /// The version that the options ask for, which has to have each opcode.
    target: Version,
    /// Every type, with what its literals are if it is a scalar number.
    types: FxHashMap<Id, Option<NumberType>>,
    value_types: IdMap<u32>,
    imports: FxHashMap<Id, Context>,
    /// The results of instructions with mistakes. What depends on them is not reported again.
    broken: FxHashSet<Id>,
    errors: Vec<Error>,
    cursor: Cursor,
    map: Option<SourceMap>,
}

impl Assembler {
    /// `head` is the start of the text; all of it, if numeric ids are kept.
    fn new(head: &[u8], text_bytes: usize, options: &AssembleOptions) -> Self {
        let directives = Directives::read(head);
        let mut assembler = Self {
            words: Vec::with_capacity(text_bytes / 8),
            target: options.environment.unwrap_or_default().spirv_version(),
            ids: Ids::new(text_bytes),
            keywords: Memo::new(),
            usual: UsualLines::new(),
            types: FxHashMap::default(),
            value_types: IdMap::new(0, 0),
            imports: FxHashMap::default(),
            broken: FxHashSet::default(),
            errors: Vec::new(),
            cursor: Cursor::default(),
            map: None,
        };
        let version = options.environment.map(Environment::spirv_version).or(directives.version);
        assembler.words.extend(Header::new(version.unwrap_or(Version::LATEST), 0).words());
        if options.preserve_numeric_ids || directives.kept_bound.is_some() {
            assembler.ids.keep_numbers(head, directives.kept_bound.unwrap_or(0));
        }
        if head.is_empty() {
            assembler.errors.push(Error::at(head, 0..0, "the input is empty"));
        }
        assembler
    }

    /// The entry of `table` that the first `length` bytes of `text` name.
    #[inline(always)]
    fn keyword(&mut self, table: &'static Table, text: &[u8], length: usize) -> Option<&'static Entry> {
        match self.keywords.get(text, length, 0) {
            Some((known, entry)) if std::ptr::eq(known, table) => Some(entry),
            _ => table
                .named(&text[..length])
                .inspect(|&entry| self.keywords.set(text, length, 0, (table, entry))),
        }
    }

    #[inline(always)]
    fn note_value(&mut self, id: Id, result_type: Id) {
        let known = self.value_types.get_mut_growing(id, self.ids.most_dense);
        if *known == 0 {
            *known = result_type.0;
        }
    }

    /// Assembles the last of the text, which starts at `start`.
    fn finish(&mut self, text: &[u8], start: usize) -> Result<Vec<u32>, Errors> {
        Parser::new(self, Lexer::new(text, start)).statements(text);
        self.words[3] = self.ids.bound;
        if self.errors.is_empty() { Ok(take(&mut self.words)) } else { Err(Errors(take(&mut self.errors))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_does_not_matter_where_the_parts_end() {
        let good = "; a\n; Version: 1.1\n%t = OpTypeInt 64 0 %f = OpTypeFunction %t\n  %t\n%c\n=\nOpConstant %u\n!1\n\
            OpName %c \"x\\\ny\n\" ; z\n%d = OpConstant %t 9\nOpUnknown(9,\n2) 5\nOpSwitch %d %l\n1 %l";
        let bad = good.replace("64", "sixty").replace("OpName", "OpNam").replace("1 %l", "1 \"\n\n");
        for text in [good, &bad] {
            let options = AssembleOptions::default();
            let whole = assemble(text, &options).map(Module::into_words);
            assert_eq!(whole.is_ok(), text == good);
            for part_bytes in 1..=text.len() {
                assert_eq!(assemble_in_parts(text.as_bytes(), &options, part_bytes).unwrap(), whole);
            }
        }
    }
}
