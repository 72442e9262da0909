//! What would take too much memory is refused before any is taken.

use spirvkit_run::{Argument, Checks, Dispatch, Kernel};

const ARRAY: &str = "%length = OpConstant %u32 $\n%array = OpTypeArray %u32 %length\n";

#[test]
fn a_group_has_a_limit_on_its_private_memory() {
    let declarations = ARRAY.replace('$', "2000000")
        + "%to_array = OpTypePointer Function %array\n%all = OpVariable %to_array Function";
    let body = "%p = OpAccessChain %private %all %x  OpStore %p %x  OpControlBarrier %c2 %c2 %local_fence";
    let dispatch = Dispatch::new([4096]).local([4096]);
    let outcome = super::kernel(&declarations, body, Checks::default())
        .dispatch(&dispatch, &mut [Argument::Null, Argument::Null]);
    assert!(outcome.unwrap_err().to_string().starts_with("a work-group of 4096,1,1 needs more than"));
}

#[test]
fn copies_of_a_large_value_are_counted() {
    let declarations = ARRAY.replace('$', "65536") + "%zeros = OpConstantNull %array";
    let body: String = (0..300).map(|at| format!("%copy{at} = OpCopyObject %array %zeros\n")).collect();
    let outcome = Kernel::new(&super::module(&super::source(&declarations, &body)), &Default::default());
    assert!(outcome.unwrap_err().to_string().ends_with("scalar operands"));
}
