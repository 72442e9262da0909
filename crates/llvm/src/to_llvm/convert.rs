//! Conversions and casts.

use spirvkit_bitcode::{CastOp, Type, TypeId};
use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{Id, Instruction};

use super::call::Argument;
use super::emit::{Val, mistyped};
use super::{Result, Stop, Translator};
use crate::builtins::{CONVERSIONS, Class, ROUNDING_SUFFIXES};

/// Whether the operand and the result of a conversion are unsigned.
pub(super) fn conversion_signs(op: Op) -> Option<[bool; 2]> {
    let &(from, to, _) = CONVERSIONS.iter().find(|row| row.2 == op)?;
    Some([from, to].map(|class| class == Class::Unsigned))
}

impl Translator<'_> {
    /// The `_sat` and the rounding mode that the decorations of `id` add to a function's name.
    pub(super) fn suffixes(&self, id: Id) -> [&'static str; 2] {
        let rounding = self.decorations.value(id, Decoration::FPRoundingMode);
        [
            if self.decorations.has(id, Decoration::SaturatedConversion) { "_sat" } else { "" },
            rounding.and_then(|mode| ROUNDING_SUFFIXES.get(mode as usize)).map_or("", |suffix| suffix),
        ]
    }

    pub(super) fn conversion(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let (op, [val]) = (instruction.op(), self.operands(instruction)?);
        let [saturation, rounding] = self.suffixes(instruction.id(2));
        let saturation =
            if matches!(op, Op::SatConvertSToU | Op::SatConvertUToS) { "_sat" } else { saturation };
        if saturation.is_empty() && rounding.is_empty() {
            return self.plain_conversion(op, val, ty);
        }
        let [from_unsigned, to_unsigned] = conversion_signs(op).unwrap_or_default();
        let convert = |this: &mut Self| {
            let target = this.number_type_name(ty, to_unsigned).ok_or(Stop::NoFunction)?;
            let name = format!("convert_{target}{saturation}{rounding}");
            this.pure_call(&name, &[Argument::new(val).unsigned(from_unsigned)], ty)
        };
        self.either_style(convert, |this| this.spirv_call(instruction))
    }

    fn plain_conversion(&mut self, op: Op, val: Val, ty: TypeId) -> Result {
        let cast = match op {
            Op::ConvertFToU => CastOp::FpToUi,
            Op::ConvertFToS => CastOp::FpToSi,
            Op::ConvertUToF => CastOp::UiToFp,
            Op::ConvertSToF => CastOp::SiToFp,
            Op::FConvert if self.width(val.ty) < self.width(ty) => CastOp::FpExt,
            Op::FConvert if self.width(val.ty) > self.width(ty) || val.ty == ty => CastOp::FpTrunc,
            // The two kinds of 16-bit float meet in `float`, which holds both exactly.
            Op::FConvert => {
                let float = self.out.types.intern(Type::Float);
                let floats = self.shaped(float, ty);
                return self
                    .cast(CastOp::FpExt, val, floats)
                    .and_then(|val| self.cast(CastOp::FpTrunc, val, ty));
            }
            _ => return self.resize(val, ty, op == Op::SConvert),
        };
        self.cast(cast, val, ty)
    }

    /// The same bits, or the same address, as a value of type `ty`.
    #[inline]
    pub(super) fn reinterpret(&mut self, val: Val, ty: TypeId) -> Result {
        if val.ty == ty {
            return Ok(val);
        }
        let has_pointers = [val.ty, ty].map(|ty| self.is_pointer(self.element(ty)));
        let is_lanewise = |other| self.length(val.ty) == self.length(ty) && !self.is_float(other);
        match has_pointers {
            _ if self.handle(val.ty).is_some() || self.handle(ty).is_some() => {
                self.reinterpret_handle(val, ty)
            }
            [true, true] => self.cast(CastOp::AddrSpaceCast, val, ty),
            [true, false] if is_lanewise(ty) => self.cast(CastOp::PtrToInt, val, ty),
            [false, true] if is_lanewise(val.ty) => self.cast(CastOp::IntToPtr, val, ty),
            [true, false] => {
                let addresses = self.shaped(self.common.size, val.ty);
                self.cast(CastOp::PtrToInt, val, addresses)
                    .and_then(|val| self.cast(CastOp::Bitcast, val, ty))
            }
            [false, true] => {
                let addresses = self.shaped(self.common.size, ty);
                self.cast(CastOp::Bitcast, val, addresses)
                    .and_then(|val| self.cast(CastOp::IntToPtr, val, ty))
            }
            [false, false] => self.cast(CastOp::Bitcast, val, ty),
        }
    }

    /// A handle has the size of a pointer, but no cast.
    fn reinterpret_handle(&mut self, val: Val, ty: TypeId) -> Result {
        if ![val.ty, ty]
            .iter()
            .all(|&ty| self.handle(ty).is_some() || self.is_pointer(ty) || ty == self.common.size)
        {
            return Err(mistyped());
        }
        self.spill(val).and_then(|pointer| self.load(pointer, ty))
    }
}
