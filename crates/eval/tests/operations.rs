//! Core operations give the values that the specification defines.

use spirvkit_core::spec::FPRoundingMode as Mode;
use spirvkit_core::spec::Op;
use spirvkit_eval::Scalar::{self, *};
use spirvkit_eval::{Code, Operation, Specialization};

fn same(op: Op, scalar: Scalar, operands: &[u64]) -> Option<u64> {
    Operation::new(op, scalar, &[]).fold(operands)
}

#[test]
fn signed_remainders_take_the_sign_of_the_right_operand() {
    assert_eq!(same(Op::SRem, I8, &[0xf9, 3]), Some(0xff));
    assert_eq!(same(Op::SMod, I8, &[0xf9, 3]), Some(2));
    assert_eq!(same(Op::FMod, F32, &[F32.from_float(-7.0), F32.from_float(3.0)]), Some(F32.from_float(2.0)));
}

#[test]
fn undefined_results_do_not_fold() {
    assert_eq!(same(Op::UDiv, I32, &[1, 0]), None);
    assert_eq!(same(Op::SDiv, I16, &[0x8000, 0xffff]), None);
    assert_eq!(Operation::new(Op::ShiftLeftLogical, I8, &[I8, I32]).fold(&[1, 256]), None);
    assert_eq!(Operation::new(Op::ConvertFToU, I8, &[F32]).fold(&[F32.from_float(256.0)]), None);
    assert_eq!(same(Op::BitFieldUExtract, I32, &[0, 30, 3]), None);
    assert_eq!(same(Op::BitFieldSExtract, I32, &[0x70, 4, 3]), Some(0xffff_ffff));
}

#[test]
fn conversions_round_and_saturate() {
    let convert = |op, to, from, mode, saturated, bits| {
        Operation { rounding: Some(mode), saturated, ..Operation::new(op, to, &[from]) }
            .fold(&[bits])
            .unwrap()
    };
    assert_eq!(convert(Op::ConvertUToF, F32, I64, Mode::RTZ, false, u64::MAX), 0x5f7f_ffff);
    assert_eq!(convert(Op::ConvertSToF, F16, I32, Mode::RTP, false, 2049), F16.from_float(2050.0));
    assert_eq!(convert(Op::ConvertSToF, F16, I32, Mode::RTZ, false, 1 << 20), 0x7bff);
    assert_eq!(convert(Op::FConvert, F16, F64, Mode::RTN, false, F64.from_float(-1e-30)), 0x8001);
    assert_eq!(convert(Op::FConvert, F16, F64, Mode::RTE, false, F64.from_float(2049.0000000001)), 0x6801);
    assert_eq!(convert(Op::ConvertFToS, I8, F32, Mode::RTZ, true, F32.from_float(-1e9)), 0x80);
    assert_eq!(convert(Op::ConvertFToU, I32, F32, Mode::RTZ, true, F32.from_float(f64::NAN)), 0);
    assert_eq!(convert(Op::ConvertFToS, I32, F32, Mode::RTE, false, F32.from_float(2.5)), 2);
    assert_eq!(convert(Op::SatConvertSToU, I8, I32, Mode::RTE, false, 0xffff_ffff), 0);
}

#[test]
fn integer_functions_agree_with_wide_arithmetic() {
    use spirvkit_core::spec::OpenClStd as Cl;
    type Wide = fn(i128, i128, u32) -> Option<i128>;
    let functions: [([Code; 2], bool, Wide); 8] = [
        ([Op::UDiv.into(), Op::SDiv.into()], false, |a, b, _| a.checked_div(b)),
        ([Op::UMod.into(), Op::SRem.into()], false, |a, b, _| a.checked_rem(b)),
        ([Op::UMod.into(), Op::SMod.into()], false, |a, b, _| Some((a.checked_rem(b)? + b) % b)),
        ([Cl::u_hadd.into(), Cl::s_hadd.into()], false, |a, b, _| Some((a + b) >> 1)),
        ([Cl::u_rhadd.into(), Cl::s_rhadd.into()], false, |a, b, _| Some((a + b + 1) >> 1)),
        ([Cl::u_abs_diff.into(), Cl::s_abs_diff.into()], false, |a, b, _| Some((a - b).abs())),
        ([Cl::u_mul_hi.into(), Cl::s_mul_hi.into()], false, |a, b, width| Some(a.wrapping_mul(b) >> width)),
        ([Cl::u_sub_sat.into(), Cl::s_sub_sat.into()], true, |a, b, _| Some(a - b)),
    ];
    for (scalar, is_signed) in
        [I8, I16, I32, I64].into_iter().flat_map(|scalar| [(scalar, false), (scalar, true)])
    {
        let (all, half) = (scalar.mask(), scalar.mask() >> 1);
        let values = [0, 1, 2, 7, 100, half / 3, half, half + 1, half + 2, all - 6, all];
        let wide = |bits| if is_signed { scalar.signed(bits).into() } else { i128::from(bits) };
        let [least, most] = if is_signed { [half + 1, half] } else { [0, all] }.map(wide);
        for (codes, saturates, reference) in functions {
            for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
                let code = codes[usize::from(is_signed)];
                let got = Operation::new(code, scalar, &[]).compute(&[a, b]).unwrap();
                let Some(wanted) = reference(wide(a), wide(b), scalar.width()) else { continue };
                let wanted = if saturates { wanted.clamp(least, most) } else { wanted };
                assert_eq!(got, wanted as u64 & all, "{code:?} of {a} and {b} as {scalar}");
            }
        }
    }
}

#[test]
fn specializations_are_read_by_type() {
    let bits =
        |text: &str, scalar| text.parse::<Specialization>().and_then(|chosen| chosen.bits(scalar)).ok();
    assert_eq!(bits("3=-1", I16), Some(0xffff));
    assert_eq!(bits("3=0x10000", I16), None);
    assert_eq!(bits("3=0.5", F32), Some(0x3f00_0000));
    assert_eq!(bits("3=1e39", F32), None);
    assert_eq!(bits("3=true", Bool), Some(1));
    assert_eq!(bits("x=1", I32), None);
}
