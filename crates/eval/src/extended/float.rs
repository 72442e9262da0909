//! The floating-point instructions of `OpenCL.std` that are worth a loop of their own.

use spirvkit_core::spec::OpenClStd as Cl;

use super::{exact, quick};
use crate::number::Float;
use crate::{Operation, Scalar, Visitor};

pub(super) fn visit<V: Visitor>(operation: &Operation, code: Cl, v: V) -> Option<V::Output> {
    let scalar = operation.operands[0];
    match exact::function(code) {
        Some(exact) => Some(quick::visit(code, scalar, exact, v)),
        None => simple(code, scalar, v),
    }
}

/// The larger number; a NaN loses. Unlike `f32::max`, it says which zero wins.
#[inline(always)]
fn larger<F: Float>(a: F, b: F) -> F {
    let larger = if a < b { b } else { a };
    if a.is_unordered() { b } else { larger }
}

#[inline(always)]
fn smaller<F: Float>(a: F, b: F) -> F {
    let smaller = if b < a { b } else { a };
    if a.is_unordered() { b } else { smaller }
}

fn simple<V: Visitor>(code: Cl, scalar: Scalar, v: V) -> Option<V::Output> {
    Some(floats!(scalar, F => match code {
        Cl::fabs => v.unary(|a: F| F::narrow(a.wide().abs())),
        Cl::floor => v.unary(|a: F| F::narrow(a.wide().floor())),
        Cl::ceil => v.unary(|a: F| F::narrow(a.wide().ceil())),
        Cl::trunc => v.unary(|a: F| F::narrow(a.wide().trunc())),
        Cl::round => v.unary(|a: F| F::narrow(a.wide().round())),
        Cl::rint => v.unary(|a: F| F::narrow(a.wide().round_ties_even())),
        Cl::sqrt => v.unary(|a: F| F::narrow(a.wide().sqrt())),
        Cl::rsqrt => v.unary(|a: F| F::narrow(a.wide().sqrt().recip())),
        Cl::native_recip => v.unary(|a: F| F::narrow(a.wide().recip())),
        Cl::degrees => v.unary(|a: F| F::narrow(a.wide().to_degrees())),
        Cl::radians => v.unary(|a: F| F::narrow(a.wide().to_radians())),
        Cl::sign => v.unary(|a: F| {
            let x = a.wide();
            F::narrow(if x.is_nan() { 0.0 } else if x == 0.0 { x } else { x.signum() })
        }),
        Cl::modf => v.unary(|a: F| {
            let x = a.wide();
            F::narrow(if x.is_infinite() { 0.0 } else { x - x.trunc() }.copysign(x))
        }),
        Cl::native_divide => v.binary(|a: F, b| F::narrow(a.wide() / b.wide())),
        Cl::copysign => v.binary(F::copysign),
        Cl::fmin => v.binary(smaller::<F>),
        Cl::fmax => v.binary(larger::<F>),
        Cl::step => v.binary(|edge: F, x| F::narrow(if x < edge { 0.0 } else { 1.0 })),
        Cl::fclamp => v.ternary(|x: F, low: F, high: F| smaller(larger(x, low), high)),
        Cl::fma => v.ternary(F::fused),
        Cl::mix => v.ternary(|x: F, y: F, a: F| F::narrow((y.wide() - x.wide()).mul_add(a.wide(), x.wide()))),
        Cl::smoothstep => v.ternary(|low: F, high: F, x: F| {
            let t = smaller(larger((x.wide() - low.wide()) / (high.wide() - low.wide()), 0.0), 1.0);
            F::narrow(t * t * (3.0 - 2.0 * t))
        }),
        _ => return None,
    }))
}
