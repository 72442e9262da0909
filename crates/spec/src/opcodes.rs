//! Facts about opcodes that hot loops ask for.

use crate::generated::instructions::ENTRIES;
use crate::{Class, Entry, Op, OperandInfo, OperandKind, Quantifier};

/// A summary of an opcode's operands, which spares most instructions the full operand walk.
///
/// An instruction is its result type, its result, `leading_ids` more ids, and then a tail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(4))]
pub struct Shape {
    /// How many ids always follow the result.
    pub leading_ids: u8,
    /// The least word count, the opcode's word included. Zero for an unknown opcode.
    pub min_words: u8,
    flags: u8,
}

/// Counts the result type and the result. No instruction has only the type.
const RESULT_WORDS: u8 = 3;
const TAIL_OF_IDS: u8 = 4;
const DECLARES_TYPE: u8 = 8;
const DECLARES_CONSTANT: u8 = 16;
const LANDMARK: u8 = 32;

impl Shape {
    const UNKNOWN: Self = Self { leading_ids: 0, min_words: 0, flags: 0 };

    /// Whether word 1 is a result type.
    #[inline]
    pub const fn has_result_type(self) -> bool {
        self.flags & RESULT_WORDS == 2
    }

    /// Whether the instruction defines an id.
    #[inline]
    pub const fn has_result(self) -> bool {
        self.flags & RESULT_WORDS != 0
    }

    /// The index of the first word after the result type and result.
    #[inline]
    pub const fn first_argument(self) -> usize {
        1 + (self.flags & RESULT_WORDS) as usize
    }

    /// Whether the tail is any number of ids and nothing else.
    #[inline]
    pub const fn has_tail_of_ids(self) -> bool {
        self.flags & TAIL_OF_IDS != 0
    }

    /// Whether it starts or ends a function, starts a block, or has operands whose kinds depend on
    /// another instruction: all that an index of a function's body has to note.
    #[inline]
    pub const fn is_landmark(self) -> bool {
        self.flags & LANDMARK != 0
    }

    const fn of(entry: &Entry) -> Self {
        let mut shape = Self { min_words: 1, ..Self::UNKNOWN };
        let (mut rest, mut leading) = (entry.operands, true);
        while let [OperandInfo { kind, quantifier, .. }, others @ ..] = rest {
            shape.min_words += matches!(quantifier, Quantifier::One) as u8;
            match (kind, quantifier) {
                (OperandKind::IdResultType | OperandKind::IdResult, _) => shape.flags += 1,
                (_, Quantifier::One) if leading && kind.is_id_use() => shape.leading_ids += 1,
                (OperandKind::IdRef, Quantifier::Many) if leading => shape.flags |= TAIL_OF_IDS,
                _ => leading = false,
            }
            rest = others;
        }
        let op = Op(entry.value);
        if op.is_ext_inst() || matches!(op, Op::Function | Op::FunctionEnd | Op::Label | Op::Switch) {
            shape.flags |= LANDMARK;
        }
        // The grammar files several vendor types and constants under other classes.
        match entry.name.as_bytes() {
            [b'O', b'p', b'T', b'y', b'p', b'e', ..] if shape.has_result() => shape.flags |= DECLARES_TYPE,
            [b'O', b'p', b'C', b'o', b'n', b's', b't', b'a', b'n', b't', ..]
            | [b'O', b'p', b'S', b'p', b'e', b'c', b'C', b'o', b'n', b's', b't', ..]
                if shape.has_result() =>
            {
                shape.flags |= DECLARES_CONSTANT
            }
            _ => {}
        }
        shape
    }
}

pub(crate) const OPCODE_LIMIT: usize = ENTRIES[ENTRIES.len() - 1].value as usize + 1;

static SHAPES: [Shape; OPCODE_LIMIT] = {
    let mut shapes = [Shape::UNKNOWN; OPCODE_LIMIT];
    let mut rest = ENTRIES;
    while let [entry, others @ ..] = rest {
        shapes[entry.value as usize] = Shape::of(entry);
        rest = others;
    }
    shapes
};

impl Op {
    /// A summary of the operands. An unknown opcode has no result and no leading ids.
    #[inline]
    pub fn shape(self) -> Shape {
        SHAPES.get(self.0 as usize).copied().unwrap_or(Shape::UNKNOWN)
    }

    /// The specification's chapter for this opcode.
    pub fn class(self) -> Option<Class> {
        self.entry()?.class
    }

    /// Whether the result is a type.
    #[inline]
    pub fn is_type(self) -> bool {
        self.shape().flags & DECLARES_TYPE != 0
    }

    /// Whether the result is a constant or a specialisation constant.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.shape().flags & DECLARES_CONSTANT != 0
    }

    /// Whether the result is a specialisation constant.
    pub fn is_spec_constant(self) -> bool {
        self.is_constant() && self.name().is_some_and(|name| name.starts_with("OpSpec"))
    }

    /// Whether `OpSpecConstantOp` can do it, given the right version and capabilities.
    pub const fn is_spec_constant_operation(self) -> bool {
        const fn within(op: Op, first: Op, last: Op) -> bool {
            first.0 <= op.0 && op.0 <= last.0
        }
        within(self, Op::AccessChain, Op::PtrAccessChain)
            || within(self, Op::ConvertFToU, Op::ConvertPtrToU)
            || within(self, Op::ConvertUToPtr, Op::GenericCastToPtr)
            || within(self, Op::SNegate, Op::FMod)
            || within(self, Op::LogicalEqual, Op::SLessThanEqual)
            || within(self, Op::ShiftRightLogical, Op::Not)
            || matches!(
                self,
                Op::InBoundsPtrAccessChain
                    | Op::VectorShuffle
                    | Op::CompositeExtract
                    | Op::CompositeInsert
                    | Op::Bitcast
                    | Op::UntypedAccessChainKHR
                    | Op::UntypedInBoundsAccessChainKHR
                    | Op::UntypedPtrAccessChainKHR
                    | Op::UntypedInBoundsPtrAccessChainKHR
                    | Op::CooperativeMatrixLengthKHR
                    | Op::CooperativeMatrixLengthNV
            )
    }

    /// Whether it ends a block by going to another.
    #[inline]
    pub const fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    /// Whether it ends a block (section 2.2.5).
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_branch()
            || matches!(
                self,
                Op::Return
                    | Op::ReturnValue
                    | Op::Kill
                    | Op::Unreachable
                    | Op::TerminateInvocation
                    | Op::AbortKHR
                    | Op::IgnoreIntersectionKHR
                    | Op::TerminateRayKHR
                    | Op::EmitMeshTasksEXT
            )
    }

    /// Whether it invokes an instruction of an extended set.
    #[inline]
    pub const fn is_ext_inst(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }
}
