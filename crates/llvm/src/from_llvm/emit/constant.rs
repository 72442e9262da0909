//! Constants.

use spirvkit_core::spec::Op;

use super::{Emitter, Kind, Repr, Ty, Val};

impl Emitter {
    /// The integer, or the float with these bits, in each element of `ty`. Excess bits are dropped.
    #[inline]
    pub fn number(&self, ty: Ty, bits: u64) -> Val {
        let known = self.numbers.borrow().get(&(ty, bits)).copied();
        let id = known.unwrap_or_else(|| {
            let id = self.limbs_constant(ty, &[bits]).id;
            self.numbers.borrow_mut().insert((ty, bits), id);
            id
        });
        Val { id, ty }
    }

    /// The id of a 32-bit constant.
    pub fn word(&self, value: u32) -> u32 {
        self.number(Ty::I32, value.into()).id.0
    }

    /// A length, in 32 bits if it fits.
    pub fn count(&self, value: u64) -> Val {
        self.number(if value >> 31 == 0 { Ty::I32 } else { Ty::I64 }, value)
    }

    /// As [`Self::number`], for any width. The limbs are low first, and missing ones are zero.
    pub fn limbs_constant(&self, ty: Ty, limbs: &[u64]) -> Val {
        let limb = |index: u32, bits: u32| {
            limbs.get(index as usize).copied().unwrap_or(0) & !u64::MAX.unbounded_shl(bits - 64 * index)
        };
        match self.kind(ty) {
            Kind::Vector(element, length) => {
                self.construct(ty, &vec![self.limbs_constant(element, limbs); length as usize])
            }
            Kind::Bool => {
                self.op(if limb(0, 1) == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, &[])
            }
            Kind::Int(bits @ ..=32) | Kind::Float(bits @ ..=32) => {
                self.op(Op::Constant, ty, &[limb(0, bits) as u32])
            }
            Kind::Int(bits @ ..=64) | Kind::Float(bits) => {
                self.op(Op::Constant, ty, &[limb(0, bits) as u32, (limb(0, bits) >> 32) as u32])
            }
            Kind::Int(bits) => {
                let limbs: Vec<_> =
                    (0..bits.div_ceil(64)).map(|index| self.number(Ty::I64, limb(index, bits))).collect();
                self.construct(ty, &limbs)
            }
            _ => {
                self.id(ty);
                self.fail(ty, "a number is wanted where the type is another")
            }
        }
    }

    /// The constant of `ty` whose elements have the bits set that `is_set` holds for.
    pub fn pattern(&self, ty: Ty, is_set: impl Fn(u32) -> bool) -> Val {
        let bits = self.bits(ty);
        let mut limbs = vec![0; bits.div_ceil(64) as usize];
        (0..bits).filter(|&bit| is_set(bit)).for_each(|bit| limbs[bit as usize / 64] |= 1 << (bit % 64));
        self.limbs_constant(ty, &limbs)
    }

    pub fn ones(&self, ty: Ty) -> Val {
        if self.bits(ty) <= 64 { self.number(ty, u64::MAX) } else { self.pattern(ty, |_| true) }
    }

    /// The least signed integer.
    pub fn sign_bit(&self, ty: Ty) -> Val {
        let top = self.bits(ty) - 1;
        self.pattern(ty, |bit| bit == top)
    }

    /// The greatest signed integer.
    pub fn signed_max(&self, ty: Ty) -> Val {
        let top = self.bits(ty) - 1;
        self.pattern(ty, |bit| bit != top)
    }

    pub fn null(&self, ty: Ty) -> Val {
        match self.kind(ty) {
            Kind::Bool | Kind::Int(..=64) | Kind::Float(_) => self.number(ty, 0),
            _ if self.is_nullable(ty) => self.op(Op::ConstantNull, ty, &[]),
            _ => self.any_value(ty),
        }
    }

    fn is_nullable(&self, ty: Ty) -> bool {
        use crate::builtins::Handle::Plain;
        match self.kind(ty) {
            Kind::Array(element, _) => self.is_nullable(element),
            Kind::Handle(_) => {
                matches!(
                    self.handle(ty),
                    Some(Plain(Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeQueue | Op::TypeReserveId))
                )
            }
            _ => true,
        }
    }

    /// An undefined value. Where spare bits must be zero, it is zero.
    pub fn undef(&self, ty: Ty) -> Val {
        if matches!(self.repr(self.element(ty)), Repr::Narrow | Repr::Wide) {
            self.null(ty)
        } else {
            self.any_value(ty)
        }
    }

    fn any_value(&self, ty: Ty) -> Val {
        let result_type = self.id(ty);
        Val { id: self.builder().emit(Op::Undef, Some(result_type), &[]), ty }
    }

    /// The instruction that defines `value`, if it stands outside functions.
    #[inline]
    pub fn global_op(&self, value: Val) -> Option<Op> {
        self.builder.borrow().global(value.id).map(|definition| definition.op())
    }

    /// The bits of `value` if it is a scalar constant of up to 64 bits.
    #[inline]
    pub fn known(&self, value: Val) -> Option<u64> {
        let builder = self.builder.borrow();
        let definition = builder.global(value.id)?;
        match definition.op() {
            Op::Constant => Some(u64::from(definition.word(3)) | u64::from(definition.word(4)) << 32),
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse => Some(0),
            _ => None,
        }
    }
}
