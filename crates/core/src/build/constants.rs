//! The instructions that depend on a type: for the width of their literals, or to point to it.

use super::blocks::LaterSwitch;
use super::encode::Encode;
use super::{BuildError, Builder, Definition};
use crate::Id;
use crate::spec::{Op, StorageClass};

macro_rules! scalar_constants {
    ($($name:ident($value:ident: $type:ty) = $declare:ident($($argument:expr),*), $bits:expr, $what:literal;)*) => {$(
        #[doc = concat!("A constant of the ", $what, " type.")]
        pub fn $name(&mut self, $value: $type) -> Id {
            let ty = self.aside(|b| b.$declare($($argument),*));
            self.constant(ty, $bits)
        }
    )*};
}

/// Constants, variables and switches.
impl Builder {
    /// Adds an `OpConstant` of an integer or floating-point type, given its bits. A negative
    /// integer may come sign-extended, as `-1_i64 as u64` is.
    pub fn constant(&mut self, result_type: Id, bits: u64) -> Id {
        self.number(Op::Constant, result_type, bits)
    }

    /// Adds an `OpSpecConstant`, given the bits of its default as for [`Self::constant`].
    pub fn spec_constant(&mut self, result_type: Id, bits: u64) -> Id {
        self.number(Op::SpecConstant, result_type, bits)
    }

    /// Adds an `OpSpecConstantOp`. The `literals` are the indexes of a shuffle, extract or insert.
    pub fn spec_constant_op(
        &mut self,
        result_type: Id,
        operation: Op,
        operands: &[Id],
        literals: &[u32],
    ) -> Id {
        let words = [&[operation.0], bytemuck::cast_slice(operands), literals].concat();
        self.emit(Op::SpecConstantOp, Some(result_type), &words)
    }

    /// `true` or `false`.
    pub fn constant_bool(&mut self, value: bool) -> Id {
        let ty = self.aside(Self::type_bool);
        if value { self.constant_true(ty) } else { self.constant_false(ty) }
    }

    scalar_constants! {
        constant_u32(value: u32) = type_int(32, 0), value.into(), "32-bit unsigned integer";
        constant_u64(value: u64) = type_int(64, 0), value, "64-bit unsigned integer";
        constant_i32(value: i32) = type_int(32, 1), i64::from(value) as u64, "32-bit signed integer";
        constant_i64(value: i64) = type_int(64, 1), value as u64, "64-bit signed integer";
        constant_f32(value: f32) = type_float(32, None), value.to_bits().into(), "32-bit floating-point";
        constant_f64(value: f64) = type_float(64, None), value.to_bits(), "64-bit floating-point";
    }

    /// The constant for a scope or for memory semantics, which instructions take by id.
    pub fn constant_enum(&mut self, value: impl Into<u32>) -> Id {
        self.constant_u32(value.into())
    }

    /// Adds an `OpVariable` that holds a `pointee`, along with its pointer type.
    pub fn variable_of(&mut self, pointee: Id, storage_class: StorageClass) -> Id {
        let pointer = self.aside(|b| b.type_pointer(storage_class, pointee));
        self.variable(pointer, storage_class, None)
    }

    /// Adds an `OpSwitch`, with the bits of each case as for [`Self::constant`].
    pub fn switch(&mut self, selector: Id, default: Id, cases: &[(u64, Id)]) {
        if self.ids.get(selector.0 as usize) == Some(&Definition::Reserved)
            && let Some(block) = self.bodies.block
        {
            // The width of the literals is not known yet, so this ends the block for now.
            self.bodies.later_switches.push(LaterSwitch { block, selector, default, cases: cases.to_vec() });
            return self.unreachable();
        }
        let start = self.start();
        (selector, default).encode(self);
        let Some(ty) = self.type_of(selector) else {
            self.refuse(start, BuildError::Expected { id: selector, sort: "a value" });
            return;
        };
        for &(bits, target) in cases {
            self.literal(ty, bits);
            target.encode(self);
        }
        self.commit(Op::Switch, start);
    }

    fn number(&mut self, op: Op, result_type: Id, bits: u64) -> Id {
        let start = self.start();
        (result_type, Id::NONE).encode(self);
        self.literal(result_type, bits);
        self.commit(op, start)
    }

    /// Appends `bits`, extended to whole words as section 2.2.1 asks.
    fn literal(&mut self, ty: Id, bits: u64) {
        let (width, is_signed) = match self.global(ty).map(|found| (found.op(), found.word(2), found.word(3)))
        {
            Some((Op::TypeInt, width @ 1..=0xffff, signedness)) => (width, signedness != 0),
            Some((Op::TypeFloat, width @ 1..=0xffff, _)) => (width, false),
            _ => {
                return self.fail(BuildError::Expected { id: ty, sort: "an integer or floating-point type" });
            }
        };
        let unused = 64_u32.saturating_sub(width);
        let (unsigned, signed) = (bits << unused >> unused, (bits << unused) as i64 >> unused);
        if bits != unsigned && bits != signed as u64 {
            self.fail(BuildError::LiteralTooWide { bits, ty });
        }
        let value = if is_signed { i128::from(signed) } else { i128::from(unsigned) };
        self.code.extend((0..width.div_ceil(32)).map(|word| (value >> (word * 32).min(96)) as u32));
    }
}
