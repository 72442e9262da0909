//! A quick way through the usual line: a result, an opcode, ids, and an ending that was seen before.
//!
//! It knows no rule about literals and reports no mistake. Whatever else it meets is left to the
//! parser, from which it also learns what the endings mean.

use spirvkit_core::limits::MAX_INSTRUCTION_WORDS;
use spirvkit_core::spec::{Category, Entry, Op, Shape};
use spirvkit_core::{Id, Instruction};
use wide::i8x16;

use super::memo::Memo;
use super::{Assembler, is_name_byte};

pub(super) struct UsualLines {
    opcodes: Memo<Option<Opcode>, 256>,
    endings: Memo<Ending, 256>,
    /// The ending at which the quick way stopped, until the parser has shown what it means.
    lesson: Option<Lesson>,
}

impl UsualLines {
    pub fn new() -> Self {
        Self { opcodes: Memo::new(), endings: Memo::new(), lesson: None }
    }
}

#[derive(Clone, Copy)]
struct Opcode {
    op: u16,
    shape: Shape,
    /// Up to this word count every operand is an id.
    most_id_words: u16,
    /// Whether the last ids come in pairs.
    has_pairs: bool,
}

impl Opcode {
    /// Leaves out the opcodes that the parser keeps notes on, or whose literals depend on those notes.
    fn of(entry: &Entry) -> Option<Self> {
        let op = Op(entry.value);
        if op.is_type() || matches!(op, Op::ExtInstImport | Op::Constant | Op::SpecConstant | Op::Switch) {
            return None;
        }
        let ids = entry.operands.iter().take_while(|operand| operand.kind.category() == Category::Id).count();
        let (shape, has_pairs) = (op.shape(), op == Op::Phi);
        let most = if shape.has_tail_of_ids() || has_pairs { MAX_INSTRUCTION_WORDS } else { 1 + ids };
        Some(Self { op: op.0 as u16, shape, most_id_words: most as u16, has_pairs })
    }
}

/// What some text stands for, after the opcode and count of `first_word` and before some more ids.
#[derive(Clone, Copy)]
struct Ending {
    first_word: u32,
    /// The set, if the text names an extended instruction.
    set: u32,
    words: [u32; 4],
    word_count: u8,
    ids: u16,
}

struct Lesson {
    first_word: u32,
    set: u32,
    length: usize,
    /// How many bytes of the whole text are left where the ending starts.
    left: usize,
}

#[inline(always)]
fn is(bytes: i8x16, byte: u8) -> i8x16 {
    bytes.simd_eq(i8x16::splat(byte as i8))
}

/// Bytes that are not ASCII are below every other.
#[inline(always)]
fn is_below(bytes: i8x16, byte: u8) -> i8x16 {
    bytes.simd_lt(i8x16::splat(byte as i8))
}

/// A bit for each of the first 32 bytes that `is_end` marks.
#[inline(always)]
fn ends_in(text: &[u8], is_end: impl Fn(i8x16) -> i8x16) -> Option<u32> {
    let [low, high]: [i8x16; 2] = bytemuck::cast(*text.first_chunk::<32>()?);
    Some(is_end(low).to_bitmask() | is_end(high).to_bitmask() << 16)
}

/// How many bytes come before the first that `is_end` marks. Near the end of the text it gives up.
#[inline(always)]
fn length_until(text: &[u8], is_end: impl Fn(i8x16) -> i8x16 + Copy) -> Option<usize> {
    match ends_in(text, is_end)? {
        0 => long_length_until(text, is_end),
        ends => Some(ends.trailing_zeros() as usize),
    }
}

#[inline(never)]
fn long_length_until(text: &[u8], is_end: impl Fn(i8x16) -> i8x16 + Copy) -> Option<usize> {
    let mut start = 32;
    loop {
        match ends_in(text.get(start..)?, is_end)? {
            0 => start += 32,
            ends => return Some(start + ends.trailing_zeros() as usize),
        }
    }
}

#[inline(always)]
fn token_length(text: &[u8]) -> Option<usize> {
    length_until(text, |bytes| is_below(bytes, b'!'))
}

/// Goes past blanks and comments.
#[inline(always)]
fn next_token(mut text: &[u8]) -> Option<&[u8]> {
    let is_text = |bytes| !(is(bytes, b' ') | is(bytes, b'\n') | is(bytes, b'\r') | is(bytes, b'\t'));
    loop {
        text = text.get(length_until(text, is_text)?..)?;
        if !text.starts_with(b";") {
            return Some(text);
        }
        text = text.get(length_until(text, |bytes| is(bytes, b'\n') | is(bytes, b'\r'))?..)?;
    }
}

/// Whether no operand follows in the usual way, which is after one space.
#[inline(always)]
fn ends_operands(text: &[u8]) -> bool {
    matches!(text, [b'\n' | b'\r', ..] | [b' ', b' ' | b';' | b'\n' | b'\r', ..])
}

/// The text from a name on, and the name's length.
type NameAt<'t> = (&'t [u8], usize);

/// Parts `%name = Op...` after the `=`.
#[inline(always)]
fn split_result(line: &[u8]) -> Option<(Option<NameAt<'_>>, &[u8])> {
    let (result, rest) = match line {
        [b'%', name @ ..] => {
            // With a comment, a quote or an escape in it, the lexer would part this line elsewhere.
            let length =
                length_until(name, |bytes| is_below(bytes, b'0') | is(bytes, b';') | is(bytes, b'\\'))?;
            (Some((name, length)), name.get(length..)?.strip_prefix(b" = ")?)
        }
        _ => (None, line),
    };
    matches!(rest, [b'O', b'p', b'A'..=b'Z', ..]).then_some((result, rest))
}

impl Assembler {
    /// Assembles the usual lines from `start` on, and tells where the parser has to go on.
    #[inline(never)]
    pub(super) fn usual_lines(&mut self, text: &[u8], start: usize) -> usize {
        self.usual.lesson = None;
        // A line counts only once the next is known to hold no more of its operands.
        let (mut line, mut unsure) = (&text[start..], (&text[start..], self.words.len()));
        while let Some((result, opcode)) = split_result(line) {
            unsure = (line, self.words.len());
            let Some(next) = self.usual_line(result, opcode).and_then(next_token) else { break };
            line = next;
        }
        self.words.truncate(unsure.1);
        text.len() - unsure.0.len()
    }

    /// Gives the text from the end of the last operand on.
    #[inline(always)]
    fn usual_line<'t>(&mut self, result: Option<NameAt<'_>>, text: &'t [u8]) -> Option<&'t [u8]> {
        let length = token_length(text)?;
        let opcode =
            self.usual.opcodes.get(text, length, 0).unwrap_or_else(|| self.learn_opcode(text, length))?;
        (opcode.shape.has_result() == result.is_some()).then_some(())?;
        let (first, mut rest) = (self.words.len(), text.get(length..)?);
        self.words.push(0);
        let (mut result_type, mut id) = (Id::NONE, Id::NONE);
        if opcode.shape.has_result_type() {
            (result_type, rest) = self.usual_id(rest.strip_prefix(b" %")?)?;
        }
        if let Some((name, length)) = result {
            id = self.ids.resolve(name, length).ok()?;
            self.words.push(id.0);
        }
        rest = self.usual_ids(rest)?;
        let (count, least) = (self.words.len() - first, opcode.shape.min_words.into());
        (count <= opcode.most_id_words.into()).then_some(())?;
        let mut first_word = Instruction::first_word(Op(opcode.op.into()), count);
        if ends_operands(rest) {
            (count >= least && !(opcode.has_pairs && (count - least) % 2 != 0)).then_some(())?;
        } else {
            rest = self.usual_ending(first_word, rest)?;
            first_word = Instruction::first_word(Op(opcode.op.into()), self.words.len() - first);
        }
        self.words[first] = first_word;
        if opcode.shape.has_result_type() {
            self.note_value(id, result_type);
        }
        Some(rest)
    }

    #[inline(always)]
    fn usual_id<'t>(&mut self, name: &'t [u8]) -> Option<(Id, &'t [u8])> {
        let length = token_length(name)?;
        let id = self.ids.known(name, length).or_else(|| self.unseen_id(name, length))?;
        self.words.push(id.0);
        Some((id, name.get(length..)?))
    }

    /// Ids are numbered in order, so the result of a next instruction must not be taken for an operand.
    #[inline(never)]
    fn unseen_id(&mut self, name: &[u8], length: usize) -> Option<Id> {
        let is_operand = !next_token(name.get(length..)?)?.starts_with(b"=");
        is_operand.then(|| self.ids.resolve(name, length).ok())?
    }

    #[inline(always)]
    fn usual_ids<'t>(&mut self, mut text: &'t [u8]) -> Option<&'t [u8]> {
        while let Some(name) = text.strip_prefix(b" %") {
            text = self.usual_id(name)?.1;
        }
        Some(text)
    }

    /// Names or numbers, and then any ids, after the words that `first_word` counts.
    #[inline(always)]
    fn usual_ending<'t>(&mut self, first_word: u32, text: &'t [u8]) -> Option<&'t [u8]> {
        let stop = length_until(text, |bytes| is_below(bytes, b' ') | is(bytes, b'%') | is(bytes, b';'))?;
        let length = match text.get(stop)? {
            b'%' => stop.checked_sub(1)?,
            b';' => text[..stop].windows(2).position(|pair| pair == b"  ").unwrap_or(stop.saturating_sub(1)),
            _ => stop,
        };
        let set = if Op(first_word & 0xffff).is_ext_inst() { *self.words.last()? } else { 0 };
        let known = self.usual.endings.get(text, length, first_word ^ set);
        if let Some(ending) = known.filter(|ending| (ending.first_word, ending.set) == (first_word, set)) {
            let start = self.words.len() + usize::from(ending.word_count);
            self.words.extend(ending.words);
            self.words.truncate(start);
            let rest = self.usual_ids(text.get(length..)?)?;
            if ends_operands(rest) && self.words.len() - start == ending.ids.into() {
                return Some(rest);
            }
        }
        self.usual.lesson = Some(Lesson { first_word, set, length, left: text.len() });
        None
    }

    #[cold]
    fn learn_opcode(&mut self, text: &[u8], length: usize) -> Option<Opcode> {
        let entry = self.keyword(Op::table(), text, length)?;
        let opcode = Opcode::of(entry).filter(|_| entry.first_version <= Some(self.target));
        self.usual.opcodes.set(text, length, 0, opcode);
        opcode
    }

    /// Remembers the ending at which the quick way stopped, now that the parser has turned its line
    /// into the words from `first` on, and found its last token to end at `end`.
    #[inline(always)]
    pub(super) fn learn_ending(&mut self, text: &[u8], first: usize, end: usize) -> Option<()> {
        let Lesson { first_word, set, length, left } = self.usual.lesson.take()?;
        let start = text.len() - left;
        let (constant, ids) = text.get(start..end)?.split_at_checked(length)?;
        let is_constant = |&byte: &u8| is_name_byte(byte) || b" |".contains(&byte);
        let is_id = |name: &[u8]| {
            name.strip_prefix(b"%").is_some_and(|name| name.iter().all(|&byte| is_name_byte(byte)))
        };
        constant.iter().all(is_constant).then_some(())?;
        let mut names = ids.split(|&byte| byte == b' ');
        names.next()?.is_empty().then_some(())?;
        let ids = names.try_fold(0, |count, name| is_id(name).then_some(count + 1))?;
        let written =
            self.words.get(first + (first_word >> 16) as usize..self.words.len() - usize::from(ids))?;
        let mut ending = Ending { first_word, set, words: [0; _], word_count: written.len() as u8, ids };
        ending.words.get_mut(..written.len())?.copy_from_slice(written);
        self.usual.endings.set(&text[start..], length, first_word ^ set, ending);
        Some(())
    }
}
