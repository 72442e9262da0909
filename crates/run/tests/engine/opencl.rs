//! Every instruction of `OpenCL.std` runs and gives a known result.

use spirvkit_core::spec::OpenClStd;
use spirvkit_run::Dispatch;

/// Each line is an instruction, its operands, and after `=` its result. After a `;` comes what it
/// writes through its pointer. Numbers with a point are floats, and brackets make a vector of four.
const CASES: &str = "
    acos 0.5 = 1.0471976 | acosh 2. = 1.316958 | acospi 0.5 = 0.33333334 | asin 0.5 = 0.5235988 | asinh 1. = 0.8813736
    asinpi 0.5 = 0.16666667 | atan 1. = 0.7853982 | atan2 1. -1. = 2.3561945 | atanh 0.5 = 0.54930615 | atanpi 1. = 0.25
    atan2pi 1. -1. = 0.75 | cbrt -27. = -3. | ceil 1.2 = 2. | copysign 2. -1. = -2. | cos 1. = 0.5403023 | cosh 1. = 1.5430807
    cospi 0.25 = 0.70710677 | erfc 1. = 0.15729921 | erf 1. = 0.8427008 | exp 1. = 2.7182817 | exp2 3.5 = 11.313708
    exp10 2. = 100. | expm1 0.001 = 0.0010005002 | fabs -2. = 2. | fdim 5. 3. = 2. | floor -1.2 = -2. | fma 2. 3. 4. = 10.
    fmax 1. 2. = 2. | fmin 1. 2. = 1. | fmod 7. 4. = 3. | fract -1.25 = 0.75 ; -2. | frexp 12. = 0.75 ; 4 | hypot 3. 4. = 5.
    ilogb 12. = 3 | ldexp 3. 2 = 12. | lgamma 5. = 3.1780539 | lgamma_r -0.5 = 1.2655121 ; -1 | log 2. = 0.6931472
    log2 8. = 3. | log10 1000. = 3. | log1p 0.001 = 0.0009995004 | logb 12. = 3. | mad 2. 3. 4. = 10. | maxmag -3. 2. = -3.
    minmag -3. 2. = 2. | modf -1.25 = -0.25 ; -1. | nan 1 = NaN. | nextafter 0. 1. = 1.4e-45 | pow -2. 3. = -8. | pown 2. -2 = 0.25
    powr 4. 1.5 = 8. | remainder 7. 4. = -1. | remquo 7. 4. = -1. ; 2 | rint 2.5 = 2. | rootn -32. 5 = -2. | round 2.5 = 3.
    rsqrt 4. = 0.5 | sin 1. = 0.84147096 | sincos 1. = 0.84147096 ; 0.5403023 | sinh 1. = 1.1752012 | sinpi 0.25 = 0.70710677
    sqrt 9. = 3. | tan 1. = 1.5574077 | tanh 1. = 0.7615942 | tanpi 0.25 = 1. | tgamma 5. = 24. | trunc -1.7 = -1.
    half_cos 1. = 0.5403023 | half_divide 1. 4. = 0.25 | half_exp 1. = 2.7182817 | half_exp2 3. = 8. | half_exp10 2. = 100.
    half_log 2. = 0.6931472 | half_log2 8. = 3. | half_log10 100. = 2. | half_powr 4. 1.5 = 8. | half_recip 4. = 0.25
    half_rsqrt 4. = 0.5 | half_sin 1. = 0.84147096 | half_sqrt 9. = 3. | half_tan 1. = 1.5574077
    native_cos 1. = 0.5403023 | native_divide 1. 4. = 0.25 | native_exp 1. = 2.7182817 | native_exp2 3. = 8. | native_exp10 2. = 100.
    native_log 2. = 0.6931472 | native_log2 8. = 3. | native_log10 100. = 2. | native_powr 4. 1.5 = 8. | native_recip 4. = 0.25
    native_rsqrt 4. = 0.5 | native_sin 1. = 0.84147096 | native_sqrt 9. = 3. | native_tan 1. = 1.5574077
    fclamp 5. 1. 3. = 3. | degrees 1. = 57.29578 | fmax_common 1. 2. = 2. | fmin_common 1. 2. = 1. | mix 2. 6. 0.25 = 3.
    radians 180. = 3.1415927 | step 1. 0.5 = 0. | smoothstep 0. 4. 1. = 0.15625 | sign -3. = -1.
    cross [1.,2.,3.,9.] [4.,5.,6.,9.] = [-3.,6.,-3.,0.] | distance [1.,1.,1.,1.] [2.,2.,2.,2.] = 2. | length [3.e30,4.e30,0.,0.] = 5.e30
    normalize [3.e-30,0.,-4.e-30,0.] = [0.6,0.,-0.8,0.] | fast_distance 1. 4. = 3. | fast_length [3.,4.,0.,0.] = 5.
    fast_normalize [3.,0.,4.,0.] = [0.6,0.,0.8,0.] | s_abs -5 = 5 | s_abs_diff -5 3 = 8 | s_add_sat 2147483647 1 = 2147483647
    u_add_sat -1 1 = -1 | s_hadd -3 0 = -2 | u_hadd -1 -1 = -1 | s_rhadd -3 0 = -1 | u_rhadd 1 2 = 2 | s_clamp -5 -2 3 = -2
    u_clamp -5 2 3 = 3 | clz 1 = 31 | ctz 0 = 32 | s_mad_hi -1 5 3 = 2 | u_mad_sat 65536 65536 0 = -1 | s_mad_sat -65536 65536 0 = -2147483648
    s_max -1 1 = 1 | u_max -1 1 = -1 | s_min -1 1 = -1 | u_min -1 1 = 1 | s_mul_hi -1 5 = -1 | rotate -2147483647 33 = 3
    s_sub_sat -2147483648 1 = -2147483648 | u_sub_sat 1 2 = 0 | popcount 7 = 3 | s_mad24 -2 3 1 = -5 | u_mad24 2 3 1 = 7
    s_mul24 -2 3 = -6 | u_mul24 2 3 = 6 | shuffle [1,2,3,4] [3,2,5,0] = [4,3,2,1] | shuffle2 [1,2,3,4] [5,6,7,8] [7,0,12,2] = [8,1,5,3]
    bitselect 12 10 6 = 10 | select [1,2,3,4] [5,6,7,8] [0,1,-1,-8] = [1,2,7,8] | select 1 2 1 = 2 | u_abs -5 = -5 | u_abs_diff 3 5 = 2
    u_mul_hi -1 5 = 4 | u_mad_hi -1 5 3 = 7";

/// The instructions that the tests after the first one run.
const OTHERS: &str = "u_upsample s_upsample vloadn vstoren vload_half vload_halfn vloada_halfn vstore_half vstore_half_r \
    vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r printf prefetch";

fn cases() -> impl Iterator<Item = &'static str> {
    CASES.split(['\n', '|']).map(str::trim).filter(|case| !case.is_empty())
}

pub fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.trim().trim_matches(['[', ']']).split(',')
}

pub fn type_of(text: &str) -> String {
    let count = numbers(text).count();
    format!(
        "%{}32{}",
        if text.contains('.') { 'f' } else { 'u' },
        if count > 1 { format!("x{count}") } else { String::new() }
    )
}

pub fn bits(number: &str) -> u32 {
    if number.contains('.') {
        number.trim_end_matches('.').parse::<f32>().unwrap().to_bits()
    } else {
        number.parse::<i64>().unwrap() as u32
    }
}

pub fn assert_matches(case: &str, wanted: &str, got: &[u32]) {
    for (number, &got) in numbers(wanted).zip(got) {
        let is_near = number.contains('.') && got.abs_diff(bits(number)) <= 3 && bits(number) > 3;
        assert!(got == bits(number) || is_near, "{case}: got {got} or {}", f32::from_bits(got));
    }
}

#[test]
fn results_are_known() {
    for case in cases() {
        let (call, results) = case.split_once(" = ").unwrap();
        let ((name, operands), (wanted, second)) =
            (call.split_once(' ').unwrap(), results.split_once(" ; ").unwrap_or((results, "")));
        let (mut body, mut ids, mut input) = (String::new(), String::new(), Vec::new());
        let types = ["u32", "f32", "u32x4", "f32x4"]
            .map(|name| format!("%to_{name} = OpTypePointer CrossWorkgroup %{name}\n"))
            .concat();
        let pointer = |id: &str, buffer: &str, word: usize, text: &str| {
            format!(
                "%{id}_word = OpPtrAccessChain %global {buffer} %c{word}  %{id} = OpBitcast %to_{} %{id}_word\n",
                &type_of(text)[1..]
            )
        };
        for (at, operand) in operands.split(' ').enumerate() {
            body += &(pointer(&format!("p{at}"), "%in", input.len(), operand)
                + &format!("%a{at} = OpLoad {} %p{at}\n", type_of(operand)));
            ids += &format!(" %a{at}");
            input.extend(numbers(operand).map(bits));
        }
        body += &(pointer("first", "%out", 0, wanted) + &pointer("second", "%out", 4, second));
        body += &format!(
            "%r = OpExtInst {} %cl {name}{ids} {}  OpStore %first %r",
            type_of(wanted),
            if second.is_empty() { "" } else { "%second" }
        );
        let (out, report) = super::run(&types, &body, &Dispatch::new([1]), 5, &input);
        assert_eq!(report.findings, [], "{case}");
        assert_matches(case, wanted, &out);
        second.split_whitespace().for_each(|second| assert_matches(case, second, &out[4..]));
    }
}

#[test]
fn every_instruction_has_a_case() {
    let tested: Vec<_> =
        cases().filter_map(|case| case.split(' ').next()).chain(OTHERS.split_whitespace()).collect();
    let missing: Vec<_> = OpenClStd::all().filter(|code| !tested.contains(&code.name().unwrap())).collect();
    assert_eq!(missing, []);
}

#[test]
fn vectors_and_halves_in_memory() {
    let declarations = "%halves = OpTypePointer CrossWorkgroup %f16  %f32x3 = OpTypeVector %f32 3  %u32x3 = OpTypeVector %u32 3
        %zero = OpConstant %u64 0  %one = OpConstant %u64 1  %third = OpConstant %f32 0.33333334
        %thirds = OpConstantComposite %f32x3 %third %third %third";
    let run = |instructions: &str| {
        let body = format!("%from = OpBitcast %halves %in  %to = OpBitcast %halves %out  {instructions}");
        let (out, report) = super::run(
            declarations,
            &body,
            &Dispatch::new([1]),
            4,
            &[0x4000_3c00, 0x4400_4200, 0x4600_4500, 0x4800_4700, 8, 9],
        );
        assert_eq!(report.findings, []);
        out
    };
    let load = |call: &str| {
        run(&format!(
            "%f = OpExtInst %f32x3 %cl {call}  %v = OpConvertFToU %u32x3 %f  %s = OpExtInst %void %cl vstoren %v %zero %out"
        ))
    };
    assert_eq!(load("vload_halfn %one %from 3"), [4, 5, 6, 0]);
    assert_eq!(load("vloada_halfn %one %from 3"), [5, 6, 7, 0]);
    assert_eq!(
        run("%v = OpExtInst %u32x3 %cl vloadn %one %in 3  %s = OpExtInst %void %cl vstoren %v %zero %out"),
        [0x4800_4700, 8, 9, 0]
    );
    assert_eq!(
        run(
            "%v = OpExtInst %f32 %cl vload_half %one %from  %s = OpExtInst %void %cl vstore_half %v %zero %to"
        )[0],
        0x4000
    );
    let store = |call: &str| run(&format!("%s = OpExtInst %void %cl {call}"));
    assert_eq!(store("vstore_half_r %third %one %to RTP"), [0x3556_0000, 0, 0, 0]);
    assert_eq!(store("vstore_halfn %thirds %one %to"), [0, 0x3555_0000, 0x3555_3555, 0]);
    assert_eq!(store("vstore_halfn_r %thirds %zero %to RTP"), [0x3556_3556, 0x3556, 0, 0]);
    assert_eq!(store("vstorea_halfn %thirds %one %to"), [0, 0, 0x3555_3555, 0x3555]);
    assert_eq!(store("vstorea_halfn_r %thirds %one %to RTP"), [0, 0, 0x3556_3556, 0x3556]);
    assert_eq!(store("prefetch %in %one"), [0; 4]);
    for name in ["u_upsample", "s_upsample"] {
        let halves = "%h = OpUConvert %u16 %c3  %w = OpUConvert %u16 %c5";
        assert_eq!(
            run(&format!("{halves}  %r = OpExtInst %u32 %cl {name} %h %w  OpStore %out %r"))[0],
            0x3_0005
        );
    }
}

#[test]
fn printing_is_in_the_order_of_work_items() {
    let print = |format: &[u8]| {
        let bytes: String = format.iter().map(|byte| format!("%byte{byte} ")).collect();
        let constants: String =
            (0..128).map(|byte| format!("%byte{byte} = OpConstant %u8 {byte}\n")).collect();
        let declarations = format!(
            "{constants}  %text = OpTypeArray %u8 %c{}  %to_text = OpTypePointer UniformConstant %text
            %to_byte = OpTypePointer UniformConstant %u8  %bytes = OpConstantComposite %text {bytes}
            %format = OpVariable %to_text UniformConstant %bytes",
            format.len()
        );
        let body = "%p = OpBitcast %to_byte %format  %a = OpExtInst %u32 %cl printf %p %x %p  %b = OpExtInst %u32 %cl printf %p %c9 %p";
        super::run(&declarations, body, &Dispatch::new([2]), 1, &[]).1
    };
    assert_eq!(print(b"<%02d%.1s\0").output, b"<00<<09<<01<<09<");
    assert_eq!(print(b"%f\0").findings[0].rule, spirvkit_run::Rule::Printf);
}
