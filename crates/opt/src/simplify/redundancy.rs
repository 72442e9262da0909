//! Finding an earlier instruction that gives the same value.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirvkit_core::spec::Op;
use spirvkit_core::{Id, Instruction, Place};

use crate::work::Work;

/// For the hash of an expression, the latest instruction that computes it, and its block.
pub struct Expressions(FxHashMap<u64, (Place, u32)>);

#[inline]
pub(super) fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::IMul
            | Op::FAdd
            | Op::FMul
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
    )
}

/// All of an instruction but its result, with commuting operands in one order.
#[inline]
fn expression(instruction: Instruction<'_>) -> ([u64; 2], &[u32]) {
    let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let (left, right) = (instruction.word(3), instruction.word(4));
    let operands =
        if is_commutative(instruction.op()) && left > right { pair(right, left) } else { pair(left, right) };
    ([pair(instruction.word(0), instruction.word(1)), operands], instruction.words_from(5))
}

impl Expressions {
    pub fn new(instructions: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(instructions / 4, FxBuildHasher))
    }

    /// Replaces an instruction by an equal one in a block that `is_usable`, or else remembers it.
    /// Returns whether it was replaced.
    #[inline]
    pub fn reuse(
        &mut self,
        work: &mut Work<'_>,
        place: Place,
        block: u32,
        is_usable: impl Fn(u32) -> bool,
    ) -> bool {
        let instruction = work.get(place);
        let (wanted, result) = (expression(instruction), instruction.id(2));
        let entry = self.0.entry(FxBuildHasher.hash_one(wanted)).or_insert((place, block));
        let earlier = work.get(entry.0);
        if entry.0 == place
            || !is_usable(entry.1)
            || expression(earlier) != wanted
            || !is_decorated_alike(work, result, earlier.id(2))
        {
            *entry = (place, block);
            return false;
        }
        let earlier = earlier.id(2);
        work.alias(result, earlier);
        work.remove(place);
        true
    }
}

#[inline]
pub(super) fn is_decorated_alike(work: &Work<'_>, one: Id, other: Id) -> bool {
    let covers = |one, other| {
        work.decorations(other)
            .all(|wanted| work.decorations(one).any(|found| found.words_from(2) == wanted.words_from(2)))
    };
    !work.has_attachments(one) && !work.has_attachments(other) || covers(one, other) && covers(other, one)
}
