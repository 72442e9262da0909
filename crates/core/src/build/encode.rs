//! Operands as words.

use super::{BuildError, Builder};
use crate::{Id, LiteralString};

/// An operand that can be appended to the instruction being written.
pub(crate) trait Encode {
    fn encode(self, builder: &mut Builder);
}

impl Encode for u32 {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        builder.code.push(self);
    }
}

impl Encode for Id {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        self.0.encode(builder);
    }
}

impl Encode for f32 {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        self.to_bits().encode(builder);
    }
}

impl Encode for LiteralString<'_> {
    fn encode(self, builder: &mut Builder) {
        if self.0.contains(&0) {
            builder.fail(BuildError::ZeroInString(self.text().into_owned()));
        }
        self.write(&mut builder.code);
    }
}

impl Encode for &str {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        LiteralString::from(self).encode(builder);
    }
}

impl<T: Encode> Encode for Option<T> {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        if let Some(operand) = self {
            operand.encode(builder);
        }
    }
}

impl<T: Encode + Copy> Encode for &[T] {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        self.iter().for_each(|operand| operand.encode(builder));
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        self.0.encode(builder);
        self.1.encode(builder);
    }
}

impl<T: crate::parameters::Enumerant> Encode for T {
    #[inline]
    fn encode(self, builder: &mut Builder) {
        self.into().encode(builder);
    }
}
