//! Operations on values of any LLVM type, as standard SPIR-V.
//!
//! Every value is one id. What SPIR-V has no type for is held in one that it has: see [`Repr`].
//! Methods take `&self`, so that formulas nest. None fails: the first fault is kept for the caller.

mod arithmetic;
mod atomic;
mod bits;
mod cast;
mod composite;
mod constant;
mod float;
mod memory;
mod types;
mod wide;

use std::cell::{Cell, RefCell, RefMut};
use std::fmt::Display;

pub(super) use atomic::Atomic;
pub(super) use memory::MemoryUse;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvkit_core::build::Builder;
use spirvkit_core::limits::UNIVERSAL_ID_BOUND;
use spirvkit_core::spec::{Decoration, ExtInstSet, Op, OpenClStd};
use spirvkit_core::{Id, LiteralString};
pub(super) use types::{Kind, Repr, Ty};

/// A value with the type that LLVM gives it, except that a pointer knows what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Val {
    pub id: Id,
    pub ty: Ty,
}

pub(super) type Words = SmallVec<[u32; 12]>;

pub(super) struct Emitter {
    builder: RefCell<Builder>,
    types: RefCell<types::Types>,
    numbers: RefCell<FxHashMap<(Ty, u64), Id>>,
    fault: RefCell<Option<String>>,
    /// Whether operations are those of a global's initialiser, and so specialisation constants.
    pub in_initializer: Cell<bool>,
    /// `size_t`
    pub size: Ty,
}

impl Emitter {
    pub fn new(pointer_bits: u32) -> Self {
        let mut emitter = Self {
            builder: RefCell::default(),
            types: RefCell::new(types::Types::new(pointer_bits)),
            numbers: RefCell::default(),
            fault: RefCell::default(),
            in_initializer: Cell::new(false),
            size: if pointer_bits == 64 { Ty::I64 } else { Ty::I32 },
        };
        emitter.types.get_mut().add_basic_types();
        emitter
    }

    #[inline]
    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn into_builder(self) -> Builder {
        self.builder.into_inner()
    }

    /// Keeps the first fault, and gives a stand-in to go on with.
    #[cold]
    pub fn fail(&self, ty: Ty, message: impl Display) -> Val {
        self.fault.borrow_mut().get_or_insert_with(|| message.to_string());
        Val { id: Id::NONE, ty }
    }

    /// Fails if `count` of `what` is past a limit that every consumer may rely on.
    pub fn check_limit(&self, count: usize, limit: u32, what: &str) {
        if count > limit as usize {
            self.fail(Ty::VOID, format_args!("there are {count} {what}, and SPIR-V's limit is {limit}"));
        }
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        self.fault.borrow().is_some()
    }

    pub fn take_fault(&self) -> Option<String> {
        self.fault.take()
    }

    /// An instruction with a result.
    #[inline]
    pub fn op(&self, op: Op, ty: Ty, operands: &[u32]) -> Val {
        if self.in_initializer.get() && !op.is_constant() {
            return self.constant_op(op, ty, operands);
        }
        let result_type = Some(self.id(ty));
        let id = self.builder().emit(op, result_type, operands);
        // Lowering can make thousands of instructions of one, so it must stop here and not only at the end.
        if id.0 >= UNIVERSAL_ID_BOUND {
            self.fail(
                ty,
                format_args!("the module needs more than SPIR-V's limit of {UNIVERSAL_ID_BOUND} ids"),
            );
        }
        Val { id, ty }
    }

    #[cold]
    fn constant_op(&self, op: Op, ty: Ty, operands: &[u32]) -> Val {
        if !op.is_spec_constant_operation() {
            return self.fail(ty, format_args!("an initialiser needs {op}, which a constant cannot do"));
        }
        self.op(Op::SpecConstantOp, ty, &[&[op.0], operands].concat())
    }

    /// An instruction without a result type.
    #[inline]
    pub fn effect(&self, op: Op, operands: &[u32]) -> Id {
        self.builder().emit(op, None, operands)
    }

    /// An instruction whose operands are `before`, a string and `after`.
    pub fn with_string(&self, op: Op, before: &[u32], text: &str, after: &[u32]) -> Id {
        self.effect(op, &[before, &string_words(text), after].concat())
    }

    pub fn decorate(&self, id: Id, decoration: Decoration, parameters: &[u32]) {
        let mut words = Words::from_slice(&[id.0, decoration.0]);
        words.extend_from_slice(parameters);
        self.effect(Op::Decorate, &words);
    }

    pub fn name(&self, id: Id, name: &str) {
        if !name.is_empty() {
            self.with_string(Op::Name, &[id.0], name, &[]);
        }
    }

    /// An instruction that works on each element of its operands.
    #[inline]
    pub fn elementwise(&self, op: Op, ty: Ty, operands: &[Val]) -> Val {
        if self.any_spread(ty, operands) {
            return self.per_lane(ty, operands, &|ty, lanes| self.elementwise(op, ty, lanes));
        }
        self.op(op, ty, &ids(operands))
    }

    /// An instruction of `OpenCL.std` that works on each element, and gives the type of its first operand.
    pub fn math(&self, function: OpenClStd, operands: &[Val]) -> Val {
        let ty = operands[0].ty;
        if self.any_spread(ty, operands) {
            return self.per_lane(ty, operands, &|_, lanes| self.math(function, lanes));
        }
        self.extended(function, ty, &ids(operands))
    }

    pub fn extended(&self, function: OpenClStd, ty: Ty, operands: &[u32]) -> Val {
        let result_type = self.id(ty);
        Val { id: self.builder().emit_extended(ExtInstSet::OpenClStd, function.0, result_type, operands), ty }
    }

    pub fn new_block(&self) -> Id {
        self.builder().new_block()
    }

    pub fn current_block(&self) -> Id {
        self.builder().current_block().unwrap_or_default()
    }

    /// A loop that runs at least once. `body` gives the next state and whether to go on.
    pub fn repeat<const N: usize>(
        &self,
        initial: [Val; N],
        body: impl FnOnce([Val; N]) -> ([Val; N], Val),
    ) -> [Val; N] {
        let (before, head, after) = (self.current_block(), self.new_block(), self.new_block());
        self.effect(Op::Branch, &[head.0]);
        self.builder().switch_to(head);
        let state = initial.map(|value| self.op(Op::Phi, value.ty, &[value.id.0, before.0]));
        let (next, again) = body(state);
        let last = self.current_block();
        state.iter().zip(next).for_each(|(phi, value)| self.builder().add_incoming(phi.id, value.id, last));
        self.effect(Op::BranchConditional, &[again.id.0, head.0, after.0]);
        self.builder().switch_to(after);
        next
    }

    /// Runs `then` only if `condition` holds. Gives the block in which it ended.
    pub fn when(&self, condition: Val, then: impl FnOnce()) -> Id {
        let (taken, after) = (self.new_block(), self.new_block());
        self.effect(Op::BranchConditional, &[condition.id.0, taken.0, after.0]);
        self.builder().switch_to(taken);
        then();
        let last = self.current_block();
        self.effect(Op::Branch, &[after.0]);
        self.builder().switch_to(after);
        last
    }
}

#[inline]
pub(super) fn ids(values: &[Val]) -> Words {
    let mut words = Words::new();
    values.iter().for_each(|value| words.push(value.id.0));
    words
}

/// The words of `text` as an operand. A zero byte, which would end it early, is spelled `\0`.
pub(super) fn string_words(text: &str) -> Vec<u32> {
    let mut words = Vec::new();
    LiteralString::from(text.replace('\0', "\\0").as_str()).write(&mut words);
    words
}
