//! Adds LLVM's instructions one at a time, and checks their types.

use spirvkit_bitcode::{
    Access, Align, BinaryOp, CastOp, ConstantKind, Flags, Inst, InstId, Op, Predicate, Type, TypeId, Value,
};

use super::{Result, Stop, Translator, refused};

/// A value with its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Val {
    pub value: Value,
    pub ty: TypeId,
}

#[cold]
pub(super) fn mistyped() -> Stop {
    refused("its operands or its result have types that do not fit it")
}

impl Translator<'_> {
    /// Adds an instruction, or outside a function makes a constant expression.
    #[inline]
    pub(super) fn emit(&mut self, op: Op, ty: TypeId) -> Result {
        let frame = &mut self.frame;
        if !self.out.is_well_typed(&op, ty, &frame.body, frame.returned.unwrap_or(ty)) {
            return Err(mistyped());
        }
        if frame.returned.is_none() {
            return self.expression(op, ty);
        }
        frame.body.instructions.push(Inst { op, ty, location: frame.location });
        Ok(Val { value: Value::Inst(InstId::new(frame.body.instructions.len() - 1)), ty })
    }

    #[inline]
    pub(super) fn effect(&mut self, op: Op) -> Result {
        self.emit(op, self.common.void)
    }

    /// What an instruction without a result gives.
    pub(super) fn nothing(&self) -> Val {
        Val { value: Value::Argument(u32::MAX), ty: self.common.void }
    }

    pub(super) fn constant(&mut self, ty: TypeId, kind: ConstantKind) -> Val {
        Val { value: self.out.add_constant(ty, kind), ty }
    }

    /// The low bits of `bits` as a number of type `ty`, or in each element of a vector.
    pub(super) fn number(&mut self, ty: TypeId, bits: u64) -> Val {
        let bits = bits & !u64::MAX.unbounded_shl(self.width(ty));
        if let Some(&value) = self.numbers.get(&(ty, bits)) {
            return Val { value, ty };
        }
        let kind = match self.out[ty] {
            _ if bits == 0 => ConstantKind::Null,
            Type::Vector { element, length } => {
                let element = self.number(element, bits).value;
                ConstantKind::Aggregate(self.out.lists.values.add((0..length).map(|_| element)))
            }
            _ => ConstantKind::Bits(bits),
        };
        let number = self.constant(ty, kind);
        self.numbers.insert((ty, bits), number.value);
        number
    }

    pub(super) fn int(&mut self, value: u32) -> Val {
        self.number(self.common.int, value.into())
    }

    pub(super) fn null(&mut self, ty: TypeId) -> Val {
        self.number(ty, 0)
    }

    pub(super) fn undefined(&mut self, ty: TypeId) -> Val {
        self.constant(ty, ConstantKind::Undef)
    }

    /// The bits of a scalar constant.
    #[inline]
    pub(super) fn known(&self, val: Val) -> Option<u64> {
        self.out.bits_of(val.value)
    }

    pub(super) fn is_null(&self, val: Val) -> bool {
        matches!(val.value, Value::Constant(id) if self.out[id].kind == ConstantKind::Null)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Val, right: Val) -> Result {
        self.emit(Op::Binary { op, left: left.value, right: right.value, flags: Flags::default() }, left.ty)
    }

    pub(super) fn with_number(&mut self, op: BinaryOp, left: Val, right: u64) -> Result {
        let right = self.number(left.ty, right);
        self.binary(op, left, right)
    }

    pub(super) fn compare(&mut self, predicate: Predicate, left: Val, right: Val) -> Result {
        let ty = self.shaped(self.common.bool, left.ty);
        self.emit(
            Op::Compare { predicate, left: left.value, right: right.value, flags: Flags::default() },
            ty,
        )
    }

    pub(super) fn compare_to(&mut self, predicate: Predicate, left: Val, right: u64) -> Result {
        let right = self.number(left.ty, right);
        self.compare(predicate, left, right)
    }

    pub(super) fn select(&mut self, condition: Val, then: Val, otherwise: Val) -> Result {
        self.emit(
            Op::Select { condition: condition.value, then: then.value, otherwise: otherwise.value },
            then.ty,
        )
    }

    pub(super) fn cast(&mut self, op: CastOp, val: Val, ty: TypeId) -> Result {
        if val.ty == ty { Ok(val) } else { self.emit(Op::Cast { op, value: val.value }, ty) }
    }

    /// Integers in another width.
    pub(super) fn resize(&mut self, val: Val, ty: TypeId, signed: bool) -> Result {
        let widen = if signed { CastOp::SExt } else { CastOp::ZExt };
        match self.known(val) {
            Some(bits)
                if !signed && matches!((&self.out[val.ty], &self.out[ty]), (Type::Int(_), Type::Int(_))) =>
            {
                Ok(self.number(ty, bits))
            }
            _ => self.cast(if self.width(val.ty) > self.width(ty) { CastOp::Trunc } else { widen }, val, ty),
        }
    }

    pub(super) fn in_address_space(&mut self, pointer: Val, address_space: u32) -> Result {
        let ty = self.pointer_type(address_space);
        self.cast(CastOp::AddrSpaceCast, pointer, ty)
    }

    pub(super) fn load(&mut self, pointer: Val, ty: TypeId) -> Result {
        self.emit(Op::Load { pointer: pointer.value, access: Access::plain(Align::default(), false) }, ty)
    }

    pub(super) fn store(&mut self, pointer: Val, val: Val) -> Result {
        let access = Access::plain(Align::default(), false);
        self.effect(Op::Store { pointer: pointer.value, value: val.value, access })
    }

    pub(super) fn allocate(&mut self, allocated: TypeId, align: Align) -> Result {
        let count = self.int(1).value;
        self.emit(Op::Alloca { allocated, count, align }, self.common.private_pointer)
    }

    /// Private memory for the whole of the function.
    pub(super) fn temporary(&mut self, ty: TypeId) -> Result {
        self.at_entry(|this| this.allocate(ty, Align::default()))
    }

    /// A temporary that holds `val`.
    pub(super) fn spill(&mut self, val: Val) -> Result {
        let pointer = self.temporary(val.ty)?;
        self.store(pointer, val).map(|_| pointer)
    }

    /// The address of element `index` of an array of type `source`.
    pub(super) fn element_address(&mut self, source: TypeId, array: Val, index: u32) -> Result {
        let indices = [self.int(0).value, self.int(index).value];
        let indices = self.out.lists.values.add(indices);
        self.emit(Op::GetElementPtr { source, base: array.value, indices, inbounds: true }, array.ty)
    }
}
