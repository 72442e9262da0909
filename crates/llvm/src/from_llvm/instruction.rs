//! Instructions that do not end a block, and constant expressions.

use spirvkit_bitcode::{self as ir, Access, BinaryOp, Flags, InstId, Ordering, RmwOp, TypeId, Value};
use spirvkit_core::Id;
use spirvkit_core::spec::{Decoration, FPFastMathMode, MemorySemantics, Op, Scope};

use super::Translator;
use super::emit::{Atomic, Kind, MemoryUse, Repr, Ty, Val};

/// What an operation without a result gives.
pub(super) const NOTHING: Val = Val { id: Id::NONE, ty: Ty::VOID };

impl Translator<'_> {
    /// `inst` is `None` for a constant expression.
    #[inline]
    pub(super) fn operation(&mut self, op: &ir::Op, llvm_type: TypeId, inst: Option<InstId>) -> Val {
        let e = self.e;
        match *op {
            ir::Op::Load { pointer, access } => {
                let ty = self.result_type(inst, llvm_type);
                match self.built_in_at(pointer) {
                    Some(variable) => self.built_in(variable, ty),
                    None if access.ordering != Ordering::NotAtomic => {
                        e.atomic_load(self.atomic_at(pointer, access), ty)
                    }
                    None => e.load(self.value(pointer), ty, self.memory_use(access, inst)),
                }
            }
            ir::Op::Store { pointer, value, access } => self.store(pointer, value, access, inst),
            ir::Op::Binary { op, left, right, flags } => {
                let result = e.binary(op, self.value(left), self.value(right));
                if op.is_float() {
                    self.float_flags(op, result, flags);
                }
                result
            }
            ir::Op::GetElementPtr { source, base, indices, inbounds } => {
                let (source, base, indices) =
                    (self.types.get(source), self.value(base), self.values(&self.module[indices]));
                let ty = self.types.get(llvm_type);
                if e.length(ty).is_none() {
                    return e.address(base, self.pointer_source(base, source), &indices, inbounds);
                }
                e.per_lane(ty, &[&[base], &indices[..]].concat(), &|_, lane| {
                    e.address(lane[0], source, &lane[1..], inbounds)
                })
            }
            ir::Op::Cast { op, value } => e.cast(op, self.value(value), self.result_type(inst, llvm_type)),
            ir::Op::Compare { predicate, left, right, .. } => {
                e.compare(predicate, self.value(left), self.value(right))
            }
            ir::Op::Alloca { allocated, count, align } => self.alloca(inst, allocated, count, align),
            ir::Op::Phi(_) => {
                let ty = self.result_type(inst, llvm_type);
                match inst.and_then(|phi| self.phi_variable(phi, ty)) {
                    Some(variable) => e.load(variable, ty, MemoryUse::default()),
                    None => e.op(Op::Phi, ty, &[]),
                }
            }
            ir::Op::Call(call) => {
                let ty = self.result_type(inst, llvm_type);
                self.call(&call, ty)
            }
            _ => {
                let ty = self.result_type(inst, llvm_type);
                self.rarer_operation(op, ty)
            }
        }
    }

    fn rarer_operation(&mut self, op: &ir::Op, ty: Ty) -> Val {
        let (e, module) = (self.e, self.module);
        match *op {
            ir::Op::FNeg { value, .. } => e.elementwise(Op::FNegate, ty, &[self.value(value)]),
            ir::Op::Select { condition, then, otherwise } => {
                e.select(self.value(condition), self.value_as(then, ty), self.value_as(otherwise, ty))
            }
            ir::Op::Freeze(value) => self.frozen(value),
            ir::Op::ExtractElement { vector, index } => {
                e.extract_element(self.value(vector), self.value(index))
            }
            ir::Op::InsertElement { vector, element, index } => {
                e.insert_element(self.value(vector), self.value(element), self.value(index))
            }
            ir::Op::ShuffleVector { first, second, mask } => {
                e.shuffle(ty, self.value(first), self.value(second), self.value(mask))
            }
            ir::Op::ExtractValue { aggregate, indices } => {
                module[indices].iter().fold(self.value(aggregate), |outer, &index| e.extract(outer, index))
            }
            ir::Op::InsertValue { aggregate, member, indices } => {
                e.insert(self.value(aggregate), self.value(member), &module[indices])
            }
            ir::Op::Fence { ordering, scope } => {
                let memory = MemorySemantics::WorkgroupMemory | MemorySemantics::CrossWorkgroupMemory;
                e.effect(Op::MemoryBarrier, &[self.scope(scope), e.word((order(ordering) | memory).0)]);
                NOTHING
            }
            ir::Op::CmpXchg { pointer, expected, new, access, failure, .. } => {
                let at = self
                    .atomic_at(pointer, Access { ordering: at_least(access.ordering, failure), ..access });
                let unequal = e.word((order(failure) | e.memory_of(at.pointer)).0);
                let (old, equal) = e.compare_exchange(at, unequal, self.value(new), self.value(expected));
                e.build(ty, |index, _| if index == 0 { old } else { equal })
            }
            ir::Op::AtomicRmw { op, pointer, value, access } => {
                let (at, value) = (self.atomic_at(pointer, access), self.value(value));
                self.read_modify_write(op, at, value)
            }
            _ => NOTHING,
        }
    }

    /// All pointers have one size, so a step over pointers can keep the type that `base` points to.
    #[inline]
    fn pointer_source(&self, base: Val, source: Ty) -> Ty {
        let e = self.e;
        let own = e.pointer(source).and(e.pointer(base.ty)).map(|(_, pointee)| pointee);
        own.filter(|&own| matches!(e.kind(own), Kind::Pointer(..) | Kind::Handle(_))).unwrap_or(source)
    }

    #[inline]
    fn store(&mut self, pointer: Value, value: Value, access: Access, inst: Option<InstId>) -> Val {
        let (e, mut value) = (self.e, self.value(value));
        if access.ordering != Ordering::NotAtomic {
            e.atomic_store(self.atomic_at(pointer, access), value);
            return NOTHING;
        }
        let pointer = self.value(pointer);
        // Casting the value, and not the address, keeps a variable simple for optimisers.
        if let Some((class, _)) = e.pointer(value.ty)
            && let Some((_, held)) = e.pointer(pointer.ty)
            && e.pointer(held).map_or(e.handle(held).is_some(), |(own, _)| own == class)
        {
            value = e.coerce(value, held);
        }
        e.store(pointer, value, self.memory_use(access, inst));
        NOTHING
    }

    #[inline]
    fn memory_use(&self, access: Access, inst: Option<InstId>) -> MemoryUse {
        let hint =
            self.nontemporal_kind.zip(inst).and_then(|(kind, inst)| self.frame.body.attachment(inst, kind));
        MemoryUse { align: access.align.bytes(), volatile: access.volatile, nontemporal: hint.is_some() }
    }

    /// Every variable is made once, at the start of its function.
    fn alloca(&mut self, inst: Option<InstId>, allocated: TypeId, count: Value, align: ir::Align) -> Val {
        let (e, count) = (self.e, self.value(count));
        let node = inst.and_then(|inst| self.pointees.node(self.frame.id, Value::Inst(inst)));
        let element = self
            .pointees
            .content_of(node, &self.module[allocated], &self.types)
            .unwrap_or(self.types.get(allocated));
        let ty = match e.known(count) {
            Some(0 | 1) => element,
            Some(count) => e.ty(Kind::Array(element, count)),
            None if e.global_op(count).is_some_and(Op::is_spec_constant) => {
                e.ty(Kind::SpecArray(e.storage(element), count.id))
            }
            None => return e.fail(element, "an `alloca` of a size that is not constant is not supported"),
        };
        let variable = e.local_variable(ty, None);
        self.align(variable, align.bytes().unwrap_or(1).max(e.align_of(element)));
        variable
    }

    /// An undefined value may differ at each use, and a frozen one must not.
    fn frozen(&mut self, value: Value) -> Val {
        let (e, value) = (self.e, self.value(value));
        let settle =
            |value: Val| if e.global_op(value) == Some(Op::Undef) { e.null(value.ty) } else { value };
        match e.global_op(value) {
            Some(Op::ConstantComposite) => e.build(value.ty, |index, _| settle(e.extract(value, index))),
            _ => settle(value),
        }
    }

    pub(super) fn float_flags(&mut self, op: BinaryOp, result: Val, flags: Flags) {
        if !flags.contains(Flags::ALLOW_CONTRACT)
            && matches!(op, BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul)
        {
            self.functions[self.frame.id.index()].forbids_contraction = true;
        }
        let modes = [
            (Flags::NO_NANS, FPFastMathMode::NotNaN),
            (Flags::NO_INFINITIES, FPFastMathMode::NotInf),
            (Flags::NO_SIGNED_ZEROS, FPFastMathMode::NSZ),
            (Flags::ALLOW_RECIPROCAL, FPFastMathMode::AllowRecip),
            (Flags::FAST, FPFastMathMode::Fast),
        ];
        let mode =
            modes.iter().filter(|(flag, _)| flags.contains(*flag)).fold(0, |all, (_, mode)| all | mode.0);
        if mode != 0 && self.e.repr(result.ty) == Repr::Native {
            self.e.decorate(result.id, Decoration::FPFastMathMode, &[mode]);
        }
    }

    fn scope(&self, number: u8) -> u32 {
        let name = self.module.sync_scopes.get(usize::from(number)).map_or("", String::as_str);
        let scope = match name {
            "singlethread" | "work_item" => Scope::Invocation,
            "subgroup" | "sub_group" => Scope::Subgroup,
            "workgroup" | "work_group" => Scope::Workgroup,
            "device" => Scope::Device,
            // The widest scope serves for any other.
            _ => Scope::CrossDevice,
        };
        self.e.word(scope.0)
    }

    fn atomic_at(&mut self, pointer: Value, access: Access) -> Atomic {
        let pointer = self.value(pointer);
        let semantics = self.e.word((order(access.ordering) | self.e.memory_of(pointer)).0);
        Atomic { pointer, scope: self.scope(access.scope), semantics }
    }

    /// Floats have instructions of their own only in extensions, which are used if they are asked for.
    pub(super) fn read_modify_write(&self, op: RmwOp, at: Atomic, value: Val) -> Val {
        let e = self.e;
        let add = if e.bits(value.ty) == 16 {
            "SPV_EXT_shader_atomic_float16_add"
        } else {
            "SPV_EXT_shader_atomic_float_add"
        };
        let asked = |extension| e.length(value.ty).is_none() && self.options.asks_for(extension);
        match op {
            RmwOp::FAdd if asked(add) => e.atomic(Op::AtomicFAddEXT, at, value),
            RmwOp::FSub if asked(add) => {
                e.atomic(Op::AtomicFAddEXT, at, e.elementwise(Op::FNegate, value.ty, &[value]))
            }
            RmwOp::FMin | RmwOp::FMax if asked("SPV_EXT_shader_atomic_float_min_max") => {
                e.atomic(if op == RmwOp::FMin { Op::AtomicFMinEXT } else { Op::AtomicFMaxEXT }, at, value)
            }
            _ => e.read_modify_write(op, at, value),
        }
    }
}

fn order(ordering: Ordering) -> MemorySemantics {
    match ordering {
        Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => MemorySemantics::Relaxed,
        Ordering::Acquire => MemorySemantics::Acquire,
        Ordering::Release => MemorySemantics::Release,
        Ordering::AcquireRelease => MemorySemantics::AcquireRelease,
        Ordering::SequentiallyConsistent => MemorySemantics::SequentiallyConsistent,
    }
}

/// SPIR-V, unlike LLVM, does not let the ordering on failure be the stronger.
fn at_least(success: Ordering, failure: Ordering) -> Ordering {
    match (success, failure) {
        (_, Ordering::SequentiallyConsistent) | (Ordering::Monotonic, Ordering::Acquire) => failure,
        (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
        _ => success,
    }
}
