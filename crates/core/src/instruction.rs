//! A view of one instruction's words.

use std::fmt;

use crate::spec::{ExtInstSet, MemoryAccess, Op, OperandKind, Shape};
use crate::{Id, LiteralString, OperandError, Operands};

/// What must be known from elsewhere in the module to tell an instruction's operands apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Context {
    /// Nothing; or, for an extended instruction, that its set is unknown.
    #[default]
    None,
    /// The literals of this `OpSwitch` take this many words each, more than one.
    WideLiterals(u8),
    /// The set of this extended instruction.
    Set(ExtInstSet),
    /// This extended instruction's set is unknown but non-semantic, so all its operands are ids.
    NonSemanticSet,
}

impl Context {
    /// The context of the instructions of the set with this import name.
    pub fn of_import(name: LiteralString<'_>) -> Self {
        match ExtInstSet::from_import_name(&name.text()) {
            Some(set) => Self::Set(set),
            None if name.0.starts_with(b"NonSemantic.") => Self::NonSemanticSet,
            None => Self::None,
        }
    }

    /// The context of an `OpSwitch` whose selector has this type.
    pub(crate) fn of_switch(selector_type: Option<Instruction<'_>>) -> Self {
        let words = selector_type.filter(|ty| ty.op() == Op::TypeInt).map_or(1, |ty| ty.word(2).div_ceil(32));
        u8::try_from(words).ok().filter(|&words| words > 1).map_or(Self::None, Self::WideLiterals)
    }

    /// The context of `instruction`, given a way to find the definitions of ids.
    pub fn of<'a>(instruction: Instruction<'_>, definition: impl Fn(Id) -> Option<Instruction<'a>>) -> Self {
        let defined_by = |id, op| definition(id).filter(|found| found.op() == op);
        let resolve = || match instruction.op() {
            Op::Switch => {
                let selector = definition(instruction.id(1))?.result_type()?;
                Some(Self::of_switch(definition(selector)))
            }
            op if op.is_ext_inst() => {
                Some(Self::of_import(defined_by(instruction.id(3), Op::ExtInstImport)?.string(2)))
            }
            _ => None,
        };
        resolve().unwrap_or_default()
    }
}

/// One instruction: a `Copy` view of its words.
///
/// Words are numbered as in the specification: word 0 holds the opcode. Reading past the end gives
/// zero or nothing, so a malformed instruction causes no panic; [`Self::check`] finds those.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    words: &'a [u32],
    index: u32,
    op: u16,
    context: Context,
}

impl<'a> Instruction<'a> {
    /// Views `words`, the opcode's word first. `index` is its place in whatever holds it.
    #[inline]
    pub fn new(words: &'a [u32], index: u32, context: Context) -> Self {
        Self { words, index, op: words.first().map_or(0, |&first| first as u16), context }
    }

    /// The first word of an instruction of `word_count` words.
    #[inline]
    pub const fn first_word(op: Op, word_count: usize) -> u32 {
        (word_count as u32) << 16 | op.0
    }

    /// The opcode.
    #[inline]
    pub fn op(self) -> Op {
        Op(self.op.into())
    }

    /// Its place among its module's instructions.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    /// What decides the kinds of its operands besides its own words.
    #[inline]
    pub fn context(self) -> Context {
        self.context
    }

    /// All of its words.
    #[inline]
    pub fn words(self) -> &'a [u32] {
        self.words
    }

    /// Word number `at`, or zero past the end.
    #[inline]
    pub fn word(self, at: usize) -> u32 {
        self.words.get(at).copied().unwrap_or(0)
    }

    /// Word number `at` as an id, an enum or a mask, if there is one.
    #[inline]
    pub fn get<T: From<u32>>(self, at: usize) -> Option<T> {
        self.words.get(at).map(|&word| word.into())
    }

    /// Word number `at` as an id, or [`Id::NONE`] past the end.
    #[inline]
    pub fn id(self, at: usize) -> Id {
        Id(self.word(at))
    }

    /// The words from number `at` on.
    #[inline]
    pub fn words_from(self, at: usize) -> &'a [u32] {
        self.words.get(at..).unwrap_or_default()
    }

    /// The words from number `at` on, as ids.
    #[inline]
    pub fn ids_from(self, at: usize) -> &'a [Id] {
        bytemuck::cast_slice(self.words_from(at))
    }

    /// The string that starts at word number `at`.
    #[inline]
    pub fn string(self, at: usize) -> LiteralString<'a> {
        LiteralString::read(self.words_from(at))
    }

    /// The id that it defines.
    #[inline]
    pub fn result(self) -> Option<Id> {
        let shape = self.op().shape();
        if shape.has_result() { self.get(shape.first_argument() - 1) } else { None }
    }

    /// The type of its result.
    #[inline]
    pub fn result_type(self) -> Option<Id> {
        if self.op().shape().has_result_type() { self.get(1) } else { None }
    }

    /// The set and number of an extended instruction whose set is known.
    #[inline]
    pub fn extended(self) -> Option<(ExtInstSet, u32)> {
        match self.context {
            Context::Set(set) => Some((set, self.word(4))),
            _ => None,
        }
    }

    /// Whether it is an instruction of a `NonSemantic.` set.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        self.context == Context::NonSemanticSet
            || self.extended().is_some_and(|(set, _)| set.is_non_semantic())
    }

    /// Its operands by kind, result type and result included.
    #[inline]
    pub fn operands(self) -> Operands<'a> {
        Operands::new(self)
    }

    /// Checks that the grammar knows the instruction, and that its words are exactly its operands.
    #[inline]
    pub fn check(self) -> Result<(), OperandError> {
        self.try_for_each_use(|_, _| {})
    }

    /// Calls `visit` with the word number and value of each id that it refers to, its result type
    /// included. Ids after an operand that cannot be read are missed: the error says why.
    #[inline]
    pub fn try_for_each_use(self, mut visit: impl FnMut(usize, Id)) -> Result<(), OperandError> {
        let shape = self.op().shape();
        let Some(end) = self.end_of_plain_ids(shape) else { return self.walk_uses(&mut visit) };
        if shape.has_result_type() {
            visit(1, self.id(1));
        }
        (shape.first_argument()..end).for_each(|at| visit(at, self.id(at)));
        Ok(())
    }

    /// Where the ids end, if the instruction is well formed and only plain numbers follow them.
    #[inline(always)]
    fn end_of_plain_ids(self, shape: Shape) -> Option<usize> {
        let (count, ids_end) = (self.words.len(), shape.first_argument() + shape.leading_ids as usize);
        if count == ids_end || shape.has_tail_of_ids() && count > ids_end {
            return (ids_end == shape.min_words as usize).then_some(count);
        }
        let is_plain = match self.op() {
            Op::Load | Op::Store => count == ids_end + 2 && self.word(ids_end) == MemoryAccess::Aligned.0,
            Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle | Op::Constant => count > ids_end,
            Op::Line => count == ids_end + 2,
            Op::Phi => return (count > ids_end && count % 2 == 1).then_some(count),
            _ => false,
        };
        is_plain.then_some(ids_end)
    }

    fn walk_uses(self, visit: &mut dyn FnMut(usize, Id)) -> Result<(), OperandError> {
        let mut operands = self.operands();
        while let Some(operand) = operands.try_next()? {
            if operand.kind.is_id_use() {
                visit(operand.at, operand.id());
            }
        }
        Ok(())
    }

    /// Like [`Self::try_for_each_use`], for an instruction that is known to be well formed.
    #[inline]
    pub fn for_each_use(self, visit: impl FnMut(usize, Id)) {
        let _ = self.try_for_each_use(visit);
    }

    /// The literals and targets of an `OpSwitch`, without the default. Other instructions have none.
    pub fn switch_cases(self) -> impl DoubleEndedIterator<Item = (u64, Id)> + ExactSizeIterator + Clone + 'a {
        let width = self.switch_literal_words();
        let cases = if self.op() == Op::Switch { self.words_from(3) } else { &[] };
        cases.chunks_exact(width + 1).map(move |case| (crate::operand::bits(&case[..width]), Id(case[width])))
    }

    /// The labels that it can branch to, in operand order, repeats included.
    pub fn branch_targets(self) -> impl DoubleEndedIterator<Item = Id> + Clone + 'a {
        let fixed = match self.op() {
            Op::Branch => 1..2,
            Op::BranchConditional => 2..4,
            Op::Switch => 2..3,
            _ => 0..0,
        };
        fixed.filter_map(move |at| self.get(at)).chain(self.switch_cases().map(|(_, target)| target))
    }

    /// The id whose definition gives an `OpSwitch` or an extended instruction its context.
    #[inline]
    pub(crate) fn context_id(self) -> Id {
        self.id(if self.op() == Op::Switch { 1 } else { 3 })
    }

    #[inline]
    pub(crate) fn switch_literal_words(self) -> usize {
        match self.context {
            Context::WideLiterals(words) => words.into(),
            _ => 1,
        }
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(result) = self.result() {
            write!(f, "{result} = ")?;
        }
        write!(f, "{}", self.op())?;
        let mut operands = self.operands().filter(|operand| operand.kind != OperandKind::IdResult);
        operands.try_for_each(|operand| write!(f, " {operand:?}"))
    }
}
