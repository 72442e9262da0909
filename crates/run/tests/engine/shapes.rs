//! Accesses land where they should in batches of any shape.

use spirvkit_run::{Argument, Checks, Dispatch};

#[test]
fn a_matrix_is_transposed() {
    for [width, height] in [[5, 3], [300, 9], [64, 64]] {
        let declarations = format!("%width = OpConstant %u32 {width}\n%height = OpConstant %u32 {height}");
        let body = "%row = OpIMul %u32 %y %width  %from = OpIAdd %u32 %row %x
            %column = OpIMul %u32 %x %height  %to = OpIAdd %u32 %column %y
            %source = OpPtrAccessChain %global %in %from  %target = OpPtrAccessChain %global %out %to
            %value = OpLoad %u32 %source  OpStore %target %value";
        let (input, mut out): (Vec<u32>, _) =
            ((0..width * height).collect(), vec![0u32; (width * height) as usize]);
        let arguments = &mut [Argument::buffer(&mut out), Argument::input(&input)];
        let dispatch = Dispatch::new([width, height].map(u64::from));
        let report = super::kernel(&declarations, body, Checks::default()).dispatch(&dispatch, arguments);
        assert_eq!(report.unwrap().findings, []);
        assert!(
            (0..).zip(out).all(|(at, value)| value == at % height * width + at / height),
            "{width}x{height}"
        );
    }
}
