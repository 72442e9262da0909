//! Splitting an instruction's words into operands.

use std::fmt;

use crate::spec::{Category, Op, OperandInfo, OperandKind, OperandWalk, PlainOperands, Quantifier};
use crate::{Context, Id, Instruction, LiteralString};

/// One operand of an instruction. Each half of a pair is an operand of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Operand<'a> {
    /// What the words mean.
    pub kind: OperandKind,
    /// The number of its first word in the instruction.
    pub at: usize,
    /// Its words: at least one.
    pub words: &'a [u32],
}

impl<'a> Operand<'a> {
    /// The first word: all there is of an id, an enum, a mask or a 32-bit number.
    #[inline]
    pub fn word(self) -> u32 {
        self.words.first().copied().unwrap_or(0)
    }

    /// The operand as an id.
    #[inline]
    pub fn id(self) -> Id {
        Id(self.word())
    }

    /// The low 64 bits of a number.
    #[inline]
    pub fn bits(self) -> u64 {
        bits(self.words)
    }

    /// The operand as a string.
    #[inline]
    pub fn string(self) -> LiteralString<'a> {
        LiteralString::read(self.words)
    }
}

#[inline]
pub(crate) fn bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &low| high << 32 | u64::from(low))
}

impl fmt::Debug for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.kind.enumerants().get(self.word())) {
            (_, Some(entry)) => f.write_str(entry.name),
            (OperandKind::LiteralString, _) => write!(f, "{:?}", self.string()),
            (kind, _) if kind.category() == Category::Id => write!(f, "{}", self.id()),
            _ if self.words.len() == 1 => write!(f, "{}", self.word()),
            _ => write!(f, "{:?}", self.words),
        }
    }
}

/// Why an instruction's words could not all be read as operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandError {
    /// The grammar has no such opcode.
    UnknownOpcode(Op),
    /// The grammar has no such enumerant, extended instruction or operation.
    UnknownValue {
        /// The operand's kind.
        kind: OperandKind,
        /// The operand's word.
        value: u32,
    },
    /// An extended instruction belongs to a set that the grammar does not have.
    UnknownSet(Id),
    /// The words end before or inside the operand with this name.
    Missing(&'static str),
    /// A string has no closing zero.
    UnterminatedString,
    /// This many words follow the last operand.
    ExtraWords(usize),
}

impl OperandError {
    /// Whether a newer grammar might explain the instruction. Otherwise it is damaged.
    pub fn is_unknown(self) -> bool {
        matches!(self, Self::UnknownOpcode(_) | Self::UnknownValue { .. } | Self::UnknownSet(_))
    }
}

impl fmt::Display for OperandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnknownOpcode(op) => write!(f, "opcode {} is unknown", op.0),
            Self::UnknownValue { kind: OperandKind::LiteralExtInstInteger, value } => {
                write!(f, "the extended set has no instruction {value}")
            }
            Self::UnknownValue { kind: OperandKind::LiteralSpecConstantOpInteger, value } => {
                write!(f, "operation {value} is unknown")
            }
            Self::UnknownValue { kind, value } => write!(f, "{} {value} is unknown", kind.name()),
            Self::UnknownSet(set) => write!(f, "{set} is not a known extended instruction set"),
            Self::Missing(name) => write!(f, "the words end before the operand {name}"),
            Self::UnterminatedString => f.write_str("a string has no closing zero"),
            Self::ExtraWords(1) => f.write_str("1 word follows the last operand"),
            Self::ExtraWords(count) => write!(f, "{count} words follow the last operand"),
        }
    }
}

impl std::error::Error for OperandError {}

/// The operands of an instruction.
///
/// As an iterator it yields every word: those that the grammar cannot explain come last, as one
/// [`OperandKind::Unparsed`] operand. [`Self::try_next`] gives the reason instead.
#[derive(Clone, Debug)]
pub struct Operands<'a> {
    instruction: Instruction<'a>,
    at: usize,
    plain: &'static PlainOperands,
    /// Made when it is first needed: most instructions have only plain operands.
    tail: Option<Tail>,
}

impl<'a> Operands<'a> {
    #[inline(always)]
    pub(crate) fn new(instruction: Instruction<'a>) -> Self {
        Self { instruction, at: 1, plain: PlainOperands::of(instruction.words()), tail: None }
    }

    #[inline(always)]
    fn next_plain(&mut self) -> Option<Operand<'a>> {
        let at = self.at;
        let (word, kind) = (self.instruction.words().get(at)?, self.plain.kind_at(at)?);
        self.at += 1;
        Some(Operand { kind, at, words: std::slice::from_ref(word) })
    }

    /// The next operand, or why there is none although there should be.
    #[inline(always)]
    pub fn try_next(&mut self) -> Result<Option<Operand<'a>>, OperandError> {
        if let Some(operand) = self.next_plain() {
            return Ok(Some(operand));
        }
        let (at, rest) = (self.at, self.instruction.words_from(self.at));
        let tail = self.tail.get_or_insert_with(|| Tail::new(self.instruction.op(), at));
        let Some((kind, count)) = tail.next(self.instruction, rest)? else { return Ok(None) };
        self.at += count;
        Ok(Some(Operand { kind, at, words: &rest[..count] }))
    }

    #[inline(always)]
    fn unparsed(&mut self, error: OperandError) -> Operand<'a> {
        let (at, words) = (self.at, self.instruction.words_from(self.at));
        self.at += words.len();
        self.tail = Some(Tail { walk: OperandWalk::new(&[]), stop: Some(error) });
        Operand { kind: OperandKind::Unparsed, at, words }
    }
}

/// The operands after the plain ones.
#[derive(Clone, Debug)]
struct Tail {
    walk: OperandWalk,
    /// Set by an unknown value, which is still yielded; nothing after it can be read.
    stop: Option<OperandError>,
}

impl Tail {
    /// Starts at word number `at`, after the plain operands.
    #[inline(always)]
    fn new(op: Op, at: usize) -> Self {
        let Some(entry) = op.entry() else {
            return Self { walk: OperandWalk::new(&[]), stop: Some(OperandError::UnknownOpcode(op)) };
        };
        Self { walk: OperandWalk::new(entry.operands.get(at - 1..).unwrap_or_default()), stop: None }
    }

    /// The kind and word count of the operand that starts `rest`.
    #[inline(always)]
    fn next(
        &mut self,
        instruction: Instruction<'_>,
        rest: &[u32],
    ) -> Result<Option<(OperandKind, usize)>, OperandError> {
        if let Some(error) = self.stop {
            return Err(error);
        }
        let (expected, value) = match (self.walk.next(), rest.first()) {
            (Some(expected), Some(&value)) => (expected, value),
            (Some(expected), None) if expected.quantifier == Quantifier::One => {
                return Err(OperandError::Missing(expected.name));
            }
            (_, None) => return Ok(None),
            (None, Some(_)) => return Err(OperandError::ExtraWords(rest.len())),
        };
        let is_simple =
            expected.kind == OperandKind::LiteralInteger || expected.kind.category() == Category::Id;
        let count = if is_simple { 1 } else { self.measure(instruction, expected, value, rest)? };
        Ok(Some((expected.kind, count)))
    }

    /// The word count of an operand that is not an id, after noting what it says about later ones.
    #[inline(always)]
    fn measure(
        &mut self,
        instruction: Instruction<'_>,
        expected: OperandInfo,
        value: u32,
        rest: &[u32],
    ) -> Result<usize, OperandError> {
        let kind = expected.kind;
        let known = match kind {
            OperandKind::LiteralString => {
                let count = LiteralString::read(rest).word_count();
                return if count <= rest.len() { Ok(count) } else { Err(OperandError::UnterminatedString) };
            }
            OperandKind::LiteralContextDependentNumber if instruction.op() == Op::Switch => {
                let count = instruction.switch_literal_words();
                return if count <= rest.len() {
                    Ok(count)
                } else {
                    Err(OperandError::Missing(expected.name))
                };
            }
            OperandKind::LiteralContextDependentNumber => return Ok(rest.len()),
            OperandKind::LiteralExtInstInteger => match instruction.context() {
                Context::Set(set) => {
                    let is_known =
                        self.continue_with(set.instructions().get(value).map(|entry| entry.operands));
                    if set.is_non_semantic() {
                        self.walk.allow_more_ids();
                    }
                    is_known || set.is_non_semantic()
                }
                Context::NonSemanticSet => true,
                _ => {
                    self.stop = Some(OperandError::UnknownSet(instruction.id(3)));
                    true
                }
            },
            OperandKind::LiteralSpecConstantOpInteger => {
                self.continue_with(Op(value).entry().map(|entry| entry.operands))
            }
            _ => kind.category() == Category::Literal || self.walk.select(kind, value),
        };
        if !known {
            self.stop = Some(OperandError::UnknownValue { kind, value });
        }
        Ok(1)
    }

    #[inline(always)]
    fn continue_with(&mut self, operands: Option<&'static [OperandInfo]>) -> bool {
        operands.map(|operands| self.walk.continue_with(operands)).is_some()
    }
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Operand<'a>> {
        if self.at >= self.instruction.words().len() {
            return None;
        }
        self.try_next().unwrap_or_else(|error| Some(self.unparsed(error)))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Operand<'a>) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        while let Some(operand) = self.next_plain() {
            folded = visit(folded, operand);
        }
        if self.at < self.instruction.words().len() {
            for operand in self {
                folded = visit(folded, operand);
            }
        }
        folded
    }
}
