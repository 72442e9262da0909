//! Common pairs of operations as one function, so that an executor makes one pass over its lanes for both.

use spirvkit_core::spec::{Op, OpenClStd};

use crate::{Code, Scalar, Visitor};

/// Two 32-bit operations, of which the second takes the first's result. Each still rounds for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chain {
    /// The type of all operands and results.
    pub scalar: Scalar,
    /// It takes operands 0 and 1.
    pub first: Code,
    /// It takes that result and operand 2.
    pub second: Code,
    /// Whether the first's result is the second's right operand.
    pub is_on_the_right: bool,
}

impl Chain {
    /// Hands the pair's function to `visitor`, if it is one of the common ones.
    pub fn visit<V: Visitor>(&self, v: V) -> Option<V::Output> {
        use Code::Core;
        const ROTATE: Code = Code::OpenCl(OpenClStd::rotate);
        Some(match (self.scalar, self.first, self.second) {
            (Scalar::F32, Core(first), Core(second)) => match (first, second) {
                (Op::FMul, Op::FAdd) => v.ternary(|a: f32, b: f32, c: f32| a * b + c),
                (Op::FMul, Op::FSub) if self.is_on_the_right => v.ternary(|a: f32, b: f32, c: f32| c - a * b),
                (Op::FMul, Op::FSub) => v.ternary(|a: f32, b: f32, c: f32| a * b - c),
                (Op::FMul, Op::FMul) => v.ternary(|a: f32, b: f32, c: f32| a * b * c),
                (Op::FAdd, Op::FAdd) => v.ternary(|a: f32, b: f32, c: f32| a + b + c),
                (Op::FSub, Op::FMul) => v.ternary(|a: f32, b: f32, c: f32| (a - b) * c),
                _ => return None,
            },
            (Scalar::I32, Core(first), ROTATE) if !self.is_on_the_right => match first {
                Op::IAdd => v.ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).rotate_left(c)),
                Op::BitwiseXor => v.ternary(|a: u32, b: u32, c: u32| (a ^ b).rotate_left(c)),
                _ => return None,
            },
            (Scalar::I32, ROTATE, Core(Op::IAdd)) => {
                v.ternary(|a: u32, b: u32, c: u32| a.rotate_left(b).wrapping_add(c))
            }
            (Scalar::I32, ROTATE, Core(Op::BitwiseXor)) => {
                v.ternary(|a: u32, b: u32, c: u32| a.rotate_left(b) ^ c)
            }
            (Scalar::I32, Core(first), Core(second)) => match (first, second) {
                (Op::IAdd, Op::IAdd) => v.ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
                (Op::IMul, Op::IAdd) => v.ternary(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),
                (Op::BitwiseXor, Op::IAdd) => v.ternary(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
                (Op::BitwiseXor, Op::BitwiseXor) => v.ternary(|a: u32, b: u32, c: u32| a ^ b ^ c),
                (Op::BitwiseXor, Op::BitwiseAnd) => v.ternary(|a: u32, b: u32, c: u32| (a ^ b) & c),
                (Op::BitwiseAnd, Op::BitwiseXor) => v.ternary(|a: u32, b: u32, c: u32| a & b ^ c),
                (Op::BitwiseAnd, Op::BitwiseOr) => v.ternary(|a: u32, b: u32, c: u32| a & b | c),
                (Op::BitwiseOr, Op::BitwiseXor) => v.ternary(|a: u32, b: u32, c: u32| (a | b) ^ c),
                (Op::ShiftLeftLogical, Op::BitwiseOr) => {
                    v.ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c)
                }
                (Op::ShiftLeftLogical, Op::BitwiseXor) => {
                    v.ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b) ^ c)
                }
                (Op::ShiftRightLogical, Op::BitwiseXor) => {
                    v.ternary(|a: u32, b: u32, c: u32| a.wrapping_shr(b) ^ c)
                }
                (Op::ShiftRightLogical, Op::BitwiseAnd) => {
                    v.ternary(|a: u32, b: u32, c: u32| a.wrapping_shr(b) & c)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
