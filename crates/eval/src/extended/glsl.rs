//! `GLSL.std.450`, most of which is `OpenCL.std` under other names.

use spirvkit_core::spec::{GlslStd450 as Glsl, OpenClStd as Cl};

use crate::number::Float;
use crate::{Operation, Scalar, Visitor};

pub(crate) fn visit<V: Visitor>(operation: &Operation, code: Glsl, v: V) -> Option<V::Output> {
    fn highest_bit(bits: u64) -> u64 {
        bits.checked_ilog2().map_or(u64::MAX, u64::from)
    }
    let scalar = operation.operands[0];
    Some(match code {
        Glsl::Fract => floats!(scalar, F => v.unary(|x: F| F::narrow(x.wide() - x.wide().floor()))),
        Glsl::FMix => floats!(scalar, F => {
            v.ternary(|x: F, y: F, a: F| F::narrow(x.wide() * (1.0 - a.wide()) + y.wide() * a.wide()))
        }),
        Glsl::FindUMsb if (scalar, operation.result) == (Scalar::I32, Scalar::I32) => {
            v.unary(|x: u32| 31u32.wrapping_sub(x.leading_zeros()))
        }
        Glsl::SSign => v.general(|o, [x, ..]| o.result.signed(x).signum() as u64),
        Glsl::FindILsb => v.general(|_, [x, ..]| highest_bit(x & x.wrapping_neg())),
        Glsl::FindUMsb => v.general(|_, [x, ..]| highest_bit(x)),
        Glsl::FindSMsb => v.general(|o, [x, ..]| {
            let x = o.operands[0].signed(x);
            highest_bit((x ^ x >> 63) as u64)
        }),
        _ => return super::visit_opencl(operation, counterpart(code)?, v),
    })
}

fn counterpart(code: Glsl) -> Option<Cl> {
    Some(match code {
        Glsl::Round | Glsl::RoundEven => Cl::rint,
        Glsl::Trunc => Cl::trunc,
        Glsl::FAbs => Cl::fabs,
        Glsl::SAbs => Cl::s_abs,
        Glsl::FSign => Cl::sign,
        Glsl::Floor => Cl::floor,
        Glsl::Ceil => Cl::ceil,
        Glsl::Radians => Cl::radians,
        Glsl::Degrees => Cl::degrees,
        Glsl::Sin => Cl::sin,
        Glsl::Cos => Cl::cos,
        Glsl::Tan => Cl::tan,
        Glsl::Asin => Cl::asin,
        Glsl::Acos => Cl::acos,
        Glsl::Atan => Cl::atan,
        Glsl::Sinh => Cl::sinh,
        Glsl::Cosh => Cl::cosh,
        Glsl::Tanh => Cl::tanh,
        Glsl::Asinh => Cl::asinh,
        Glsl::Acosh => Cl::acosh,
        Glsl::Atanh => Cl::atanh,
        Glsl::Atan2 => Cl::atan2,
        Glsl::Pow => Cl::pow,
        Glsl::Exp => Cl::exp,
        Glsl::Log => Cl::log,
        Glsl::Exp2 => Cl::exp2,
        Glsl::Log2 => Cl::log2,
        Glsl::Sqrt => Cl::sqrt,
        Glsl::InverseSqrt => Cl::rsqrt,
        Glsl::FMin | Glsl::NMin => Cl::fmin,
        Glsl::UMin => Cl::u_min,
        Glsl::SMin => Cl::s_min,
        Glsl::FMax | Glsl::NMax => Cl::fmax,
        Glsl::UMax => Cl::u_max,
        Glsl::SMax => Cl::s_max,
        Glsl::FClamp | Glsl::NClamp => Cl::fclamp,
        Glsl::UClamp => Cl::u_clamp,
        Glsl::SClamp => Cl::s_clamp,
        Glsl::Step => Cl::step,
        Glsl::SmoothStep => Cl::smoothstep,
        Glsl::Fma => Cl::fma,
        Glsl::Ldexp => Cl::ldexp,
        _ => return None,
    })
}

pub(crate) fn is_undefined(operation: &Operation, code: Glsl, operands: [u64; 4]) -> bool {
    let [x, y, z, _] = operands.map(|bits| operation.operands[0].float(bits));
    match code {
        Glsl::Asin | Glsl::Acos => x.abs() > 1.0,
        Glsl::Acosh => x < 1.0,
        Glsl::Atanh => x.abs() >= 1.0,
        Glsl::Atan2 => x == 0.0 && y == 0.0,
        Glsl::Pow => x < 0.0 || (x == 0.0 && y <= 0.0),
        Glsl::Log | Glsl::Log2 | Glsl::InverseSqrt => x <= 0.0,
        Glsl::Sqrt => x < 0.0,
        Glsl::FMin | Glsl::FMax | Glsl::FClamp if x.is_nan() || y.is_nan() || z.is_nan() => true,
        _ => counterpart(code).is_some_and(|code| super::is_opencl_undefined(operation, code, operands)),
    }
}
