//! What can be wrong with the calls made to a builder.

use std::fmt;

use crate::analysis::Unmet;
use crate::limits::MAX_INSTRUCTION_WORDS;
use crate::spec::Op;
use crate::{Id, OperandError, ReadError};

/// The first misuse of a [`Builder`](super::Builder).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum BuildError {
    /// An instruction refers to an id that nothing defines.
    Undefined { id: Id, user: Op },
    /// [`define`](super::Builder::define) got an id that is defined already, or was never reserved.
    NotReserved(Id),
    /// A block has no branch or return at its end.
    Unterminated { block: Id, function: Id },
    /// An instruction was added to a block that had ended.
    AfterTerminator { op: Op, block: Id },
    /// An instruction that belongs in a block was added with none current.
    NoBlock(Op),
    /// An instruction that belongs in a function was added with none current.
    NoFunction(Op),
    /// A branch or merge names something that is no block of its own function.
    ForeignBlock { target: Id, block: Id },
    /// An id is not the sort of thing, such as "a block", that the call needs.
    Expected { id: Id, sort: &'static str },
    /// A number has more bits than its type.
    LiteralTooWide { bits: u64, ty: Id },
    /// An instruction's words do not match the grammar.
    Malformed { op: Op, error: OperandError },
    /// An optional operand was given although one before it was not.
    SkippedOperand(Op),
    /// An instruction has more words than [`MAX_INSTRUCTION_WORDS`].
    TooLong { op: Op, words: usize },
    /// This string has a zero byte in it, which would end it early.
    ZeroInString(String),
    /// This type or constant contains itself, and not through a pointer that has an `OpTypeForwardPointer`.
    Cycle(Id),
    /// The module has no memory model, or several that differ.
    MemoryModels(usize),
    /// The module needs more than its target offers.
    Unmet(Unmet),
    /// The module is too large to read back.
    Read(ReadError),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined { id, user } => write!(f, "{user} uses {id}, which is never defined"),
            Self::NotReserved(id) => write!(f, "{id} is defined already, or was never reserved"),
            Self::Unterminated { block, function } => {
                write!(f, "block {block} of function {function} does not end in a branch or return")
            }
            Self::AfterTerminator { op, block } => write!(f, "{op} was added after the end of block {block}"),
            Self::NoBlock(op) => write!(f, "{op} belongs in a block, but none is current"),
            Self::NoFunction(op) => write!(f, "{op} belongs in a function, but none is current"),
            Self::ForeignBlock { target, block } => {
                write!(f, "block {block} leads to {target}, which is no block of the same function")
            }
            Self::Expected { id, sort } => write!(f, "{id} is not {sort}"),
            Self::LiteralTooWide { bits, ty } => write!(f, "{bits:#x} does not fit the type {ty}"),
            Self::Malformed { op, error } => write!(f, "{op}: {error}"),
            Self::SkippedOperand(op) => write!(f, "{op} has an optional operand after one that is left out"),
            Self::TooLong { op, words } => {
                write!(f, "{op} has {words} words, past the limit of {MAX_INSTRUCTION_WORDS}")
            }
            Self::ZeroInString(text) => write!(f, "the string {text:?} has a zero byte in it"),
            Self::Cycle(id) => write!(f, "{id} is defined in terms of itself, with no OpTypeForwardPointer"),
            Self::MemoryModels(count) => write!(f, "a module needs one memory model, but has {count}"),
            Self::Unmet(error) => error.fmt(f),
            Self::Read(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for BuildError {}
