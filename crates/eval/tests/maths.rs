//! Maths functions stay within the bounds of the OpenCL environment specification.
//!
//! The reference is the standard library's double-precision function, which is 29 bits finer than a float.
//! For a double it is itself within an ulp, and only the functions that the system library has are tried.

use std::f64::consts::PI;

use spirvkit_core::spec::{Op, OpenClStd as Cl};
use spirvkit_eval::Scalar::{self, F16, F32, F64, I32};
use spirvkit_eval::{Code, Operation};

type Reference = fn(f64, f64) -> f64;

const FUNCTIONS: &[(Cl, f64, Reference)] = &[
    (Cl::acos, 4.0, |x, _| x.acos()),
    (Cl::acospi, 5.0, |x, _| x.acos() / PI),
    (Cl::asin, 4.0, |x, _| x.asin()),
    (Cl::asinpi, 5.0, |x, _| x.asin() / PI),
    (Cl::atan, 5.0, |x, _| x.atan()),
    (Cl::atanpi, 5.0, |x, _| x.atan() / PI),
    (Cl::atan2, 6.0, f64::atan2),
    (Cl::atan2pi, 6.0, |y, x| y.atan2(x) / PI),
    (Cl::acosh, 4.0, |x, _| if x < 1.0 { f64::NAN } else { x.acosh() }),
    (Cl::asinh, 4.0, |x, _| x.asinh()),
    (Cl::atanh, 5.0, |x, _| x.atanh()),
    (Cl::cbrt, 2.0, |x, _| x.cbrt()),
    (Cl::cos, 4.0, |x, _| x.cos()),
    (Cl::cosh, 4.0, |x, _| x.cosh()),
    (Cl::erf, 16.0, |x, _| libm::erf(x)),
    (Cl::exp, 3.0, |x, _| x.exp()),
    (Cl::exp2, 3.0, |x, _| x.exp2()),
    (Cl::exp10, 3.0, |x, _| 10f64.powf(x)),
    (Cl::expm1, 3.0, |x, _| x.exp_m1()),
    (Cl::fmod, 0.0, |x, y| x % y),
    (Cl::hypot, 4.0, f64::hypot),
    (Cl::log, 3.0, |x, _| x.ln()),
    (Cl::log2, 3.0, |x, _| x.log2()),
    (Cl::log10, 3.0, |x, _| x.log10()),
    (Cl::log1p, 2.0, |x, _| x.ln_1p()),
    (Cl::pow, 16.0, f64::powf),
    (Cl::rsqrt, 2.0, |x, _| x.sqrt().recip()),
    (Cl::sin, 4.0, |x, _| x.sin()),
    (Cl::sinh, 4.0, |x, _| x.sinh()),
    (Cl::sqrt, 0.5, |x, _| x.sqrt()),
    (Cl::tan, 5.0, |x, _| x.tan()),
    (Cl::tanh, 5.0, |x, _| x.tanh()),
];

/// Special values, then in turn any bit pattern, a moderate number, and a multiple of a right angle.
fn arguments(scalar: Scalar, seed: u64) -> impl Iterator<Item = u64> {
    let special = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let special = (0..49).map(move |at| special[if seed == 1 { at % 7 } else { at / 7 }]);
    let random = (0..12_000u64).scan(seed, move |state, turn| {
        *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let unit = (*state as i64) as f64 / 2f64.powi(63);
        Some(match turn % 4 {
            0 => scalar.float(state.rotate_right(20) & scalar.mask()),
            1 => unit * 3.0,
            2 => unit * 110.0,
            _ => (unit * 70_000.0).round() * PI / 2.0,
        })
    });
    special.chain(random).map(move |value| scalar.from_float(value))
}

fn error_in_ulps(scalar: Scalar, got: u64, wanted: f64) -> f64 {
    let nearest = scalar.from_float(wanted);
    if wanted.is_nan() || wanted == 0.0 || scalar.float(nearest).is_infinite() {
        let agrees = got == nearest || (wanted.is_nan() && scalar.float(got).is_nan());
        return if agrees { 0.0 } else { f64::INFINITY };
    }
    let below = scalar.round(wanted.abs(), spirvkit_core::spec::FPRoundingMode::RTZ);
    let below = below.min(scalar.from_float(f64::INFINITY) - 2);
    (scalar.float(got) - wanted).abs() / (scalar.float(below + 1) - scalar.float(below))
}

#[test]
fn functions_are_within_their_bounds() {
    for scalar in [F16, F32, F64] {
        let has_reference = |code| scalar != F64 || ![Cl::acosh, Cl::asinh, Cl::atanh].contains(&code);
        for &(code, bound, reference) in FUNCTIONS.iter().filter(|function| has_reference(function.0)) {
            let operation = Operation::new(code, scalar, &[]);
            for (x, y) in arguments(scalar, 1).zip(arguments(scalar, 2)) {
                let (got, [x, y]) =
                    (operation.compute(&[x, y]).unwrap(), [x, y].map(|bits| scalar.float(bits)));
                let error = error_in_ulps(scalar, got, reference(x, y));
                assert!(error <= bound, "{code}({x:e}, {y:e}) as {scalar} is {error} ulp off");
            }
        }
    }
}

#[test]
fn floats_agree_with_doubles_where_the_standard_library_has_no_function() {
    let codes =
        [Cl::sinpi, Cl::cospi, Cl::fract, Cl::modf, Cl::sign, Cl::degrees, Cl::radians].map(Code::from);
    for code in codes.into_iter().chain([Op::FRem, Op::FMod].map(Code::from)) {
        for (x, y) in arguments(F32, 1).zip(arguments(F32, 2)) {
            let got = Operation::new(code, F32, &[]).compute(&[x, y]).unwrap();
            let wide = [x, y].map(|bits| F32.float(bits).to_bits());
            let wanted = F64.float(Operation::new(code, F64, &[]).compute(&wide).unwrap());
            let error = error_in_ulps(F32, got, wanted);
            assert!(error <= 2.0, "{code:?} of {x:#x} and {y:#x} is {error} ulp off");
        }
    }
}

#[test]
fn edge_cases_follow_the_specification() {
    let call = |code, x: f64| Operation::new(code, F64, &[]).compute(&[x.to_bits()]).unwrap();
    assert_eq!(call(Cl::sinpi, -3.0), (-0f64).to_bits());
    assert_eq!(call(Cl::cospi, 1.5), 0);
    assert_eq!(call(Cl::tanpi, 1.0), (-0f64).to_bits());
    assert_eq!(call(Cl::tanpi, 1.5), f64::NEG_INFINITY.to_bits());
    assert_eq!(call(Cl::fract, -1e-300), 1f64.to_bits() - 1);
    assert_eq!(call(Cl::logb, 0.0), f64::NEG_INFINITY.to_bits());
    let root =
        Operation::new(Cl::rootn, F64, &[F64, I32]).compute(&[(-(2f64.powi(999))).to_bits(), 3]).unwrap();
    assert!(root.abs_diff((-(2f64.powi(333))).to_bits()) <= 2);
}
