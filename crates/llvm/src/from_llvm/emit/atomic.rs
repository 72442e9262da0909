//! Atomic operations.

use spirvkit_bitcode::{BinaryOp, CastOp, Predicate, RmwOp};
use spirvkit_core::spec::{MemorySemantics, Op, OpenClStd, StorageClass};

use super::{Emitter, Kind, Repr, Ty, Val};

/// Where an atomic operation works, and the ids of its scope and its memory semantics.
#[derive(Clone, Copy)]
pub struct Atomic {
    pub pointer: Val,
    pub scope: u32,
    pub semantics: u32,
}

impl Emitter {
    /// The kinds of memory that `pointer` may point into.
    pub fn memory_of(&self, pointer: Val) -> MemorySemantics {
        match self.pointer(pointer.ty) {
            Some((StorageClass::Workgroup, _)) => MemorySemantics::WorkgroupMemory,
            Some((StorageClass::Generic, _)) => {
                MemorySemantics::WorkgroupMemory | MemorySemantics::CrossWorkgroupMemory
            }
            _ => MemorySemantics::CrossWorkgroupMemory,
        }
    }

    /// The integer of the size of `ty`, which atomic instructions work on.
    fn atomic_integer(&self, ty: Ty) -> Ty {
        let integer = self.int_type((self.size_of(ty).clamp(1, 16) * 8) as u32);
        if self.repr(integer) != Repr::Native {
            self.fail(ty, format_args!("an atomic operation on {} bytes is not supported", self.size_of(ty)));
        }
        integer
    }

    fn to_integer(&self, value: Val) -> Val {
        match self.kind(value.ty) {
            Kind::Pointer(..) => self.address_of(value),
            _ => self.reinterpret(value, self.atomic_integer(value.ty)),
        }
    }

    fn integer_as(&self, integer: Val, ty: Ty) -> Val {
        self.cast(if self.pointer(ty).is_some() { CastOp::IntToPtr } else { CastOp::Bitcast }, integer, ty)
    }

    fn atomic_words(&self, at: Atomic, pointee: Ty, rest: &[u32]) -> Vec<u32> {
        [&[self.pointing_to(at.pointer, pointee).id.0, at.scope, at.semantics], rest].concat()
    }

    pub fn atomic_load(&self, at: Atomic, ty: Ty) -> Val {
        let integer = self.atomic_integer(ty);
        self.integer_as(self.op(Op::AtomicLoad, integer, &self.atomic_words(at, integer, &[])), ty)
    }

    pub fn atomic_store(&self, at: Atomic, value: Val) {
        let value = self.to_integer(value);
        self.effect(Op::AtomicStore, &self.atomic_words(at, value.ty, &[value.id.0]));
    }

    /// The old value, and whether its bits were those of `expected`.
    pub fn compare_exchange(&self, at: Atomic, unequal: u32, new: Val, expected: Val) -> (Val, Val) {
        let (ty, new, expected) = (new.ty, self.to_integer(new), self.to_integer(expected));
        let words = self.atomic_words(at, new.ty, &[unequal, new.id.0, expected.id.0]);
        let old = self.op(Op::AtomicCompareExchange, new.ty, &words);
        (self.integer_as(old, ty), self.compare(Predicate::Eq, old, expected))
    }

    /// An atomic instruction with one value.
    pub fn atomic(&self, op: Op, at: Atomic, value: Val) -> Val {
        self.op(op, value.ty, &self.atomic_words(at, value.ty, &[value.id.0]))
    }

    /// What core SPIR-V has no instruction for becomes a loop of compare and exchange.
    pub fn read_modify_write(&self, op: RmwOp, at: Atomic, value: Val) -> Val {
        let direct = match op {
            RmwOp::Xchg => Op::AtomicExchange,
            RmwOp::Add => Op::AtomicIAdd,
            RmwOp::Sub => Op::AtomicISub,
            RmwOp::And => Op::AtomicAnd,
            RmwOp::Or => Op::AtomicOr,
            RmwOp::Xor => Op::AtomicXor,
            RmwOp::Max => Op::AtomicSMax,
            RmwOp::Min => Op::AtomicSMin,
            RmwOp::UMax => Op::AtomicUMax,
            RmwOp::UMin => Op::AtomicUMin,
            _ => {
                let relaxed = self.word(MemorySemantics::Relaxed.0);
                let first = self.atomic_load(Atomic { semantics: relaxed, ..at }, value.ty);
                return self.repeat([first], |[seen]| {
                    let (old, done) = self.compare_exchange(at, relaxed, self.updated(op, seen, value), seen);
                    ([old], self.not(done))
                })[0];
            }
        };
        self.integer_as(self.atomic(direct, at, self.to_integer(value)), value.ty)
    }

    fn updated(&self, op: RmwOp, old: Val, value: Val) -> Val {
        let step = |op| self.binary(op, old, self.number(old.ty, 1));
        match op {
            RmwOp::FAdd => self.binary(BinaryOp::FAdd, old, value),
            RmwOp::FSub => self.binary(BinaryOp::FSub, old, value),
            RmwOp::FMax => self.math(OpenClStd::fmax, &[old, value]),
            RmwOp::FMin => self.math(OpenClStd::fmin, &[old, value]),
            RmwOp::FMaximum | RmwOp::FMinimum => {
                self.ordered_extreme(op == RmwOp::FMaximum, true, old, value)
            }
            RmwOp::UIncWrap => {
                self.select(self.compare(Predicate::Uge, old, value), self.null(old.ty), step(BinaryOp::Add))
            }
            RmwOp::UDecWrap => {
                let wraps = self.or(self.is_zero(old), self.compare(Predicate::Ugt, old, value));
                self.select(wraps, value, step(BinaryOp::Sub))
            }
            RmwOp::USubCond => {
                self.select(self.compare(Predicate::Uge, old, value), self.sub(old, value), old)
            }
            RmwOp::USubSat => self.saturating(BinaryOp::Sub, false, old, value),
            _ => self.not(self.and(old, value)),
        }
    }
}
