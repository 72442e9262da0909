//! Each kind of finding comes from a faulty kernel, and not from the corrected one.

use std::time::Duration;

use spirvkit_run::{Argument, Checks, Dispatch, Finding, Kernel, Options, Rule};

use super::{kernel, run};

const TILE: &str = "%four = OpTypeArray %u32 %c4  %to_tile = OpTypePointer Workgroup %four  %tile = OpVariable %to_tile Workgroup";

fn tile() -> String {
    TILE.replace("  ", "\n")
}

/// The only finding of `body` with `faulty` in place of `$`. With `correct` there it has none.
fn finding(declarations: &str, body: &str, faulty: &str, correct: &str) -> Finding {
    let dispatch = Dispatch::new([8]).local([4]).timeout(Duration::from_millis(if faulty == "%spin" {
        50
    } else {
        60_000
    }));
    let findings = |part| run(declarations, &body.replace('$', part), &dispatch, 8, &[1; 8]).1.findings;
    assert_eq!(
        run(declarations, &body.replace('$', correct), &Dispatch::new([8]).local([4]), 8, &[1; 8]).1.findings,
        []
    );
    let [finding] = findings(faulty).try_into().unwrap();
    finding
}

#[test]
fn out_of_bounds() {
    let found = finding("", "%p = OpPtrAccessChain %global %own_out $  OpStore %p %x", "%c2", "%c0");
    assert_eq!((found.rule, found.work_item, found.count), (Rule::OutOfBounds, [6, 0, 0], 2));
    assert_eq!(found.memory, Some(("argument 0 (`out`)".into(), 32)));
}

#[test]
fn no_index_reaches_another_buffer() {
    let body = "%a = OpConvertPtrToU %u64 %out  %b = OpConvertPtrToU %u64 %in  %bytes = OpISub %u64 %b %a
        %index = OpShiftRightArithmetic %u64 %bytes %c2  %p = OpPtrAccessChain %global %out %index  OpStore %p %c7";
    let (mut out, mut other) = ([0u32], [0u32]);
    let arguments = &mut [Argument::buffer(&mut out), Argument::buffer(&mut other)];
    let report = kernel("", body, Checks::default()).dispatch(&Dispatch::new([1]), arguments).unwrap();
    assert_eq!((report.findings[0].rule, other), (Rule::OutOfBounds, [0]));
}

#[test]
fn private_arrays_have_bounds() {
    let array = "%four = OpTypeArray %u32 %c4  %to_four = OpTypePointer Function %four\n%array = OpVariable %to_four Function";
    let found = finding(array, "%p = OpAccessChain %private %array $  OpStore %p %x", "%x", "%l");
    assert_eq!((found.rule, found.work_item, found.count), (Rule::OutOfBounds, [4, 0, 0], 4));
    assert_eq!(finding(array, "%p = OpAccessChain %private %array $  OpStore %p %x", "%c4", "%c3").count, 8);
}

#[test]
fn null_misaligned_and_read_only() {
    assert_eq!(
        finding("%null = OpConstantNull %global", "%v = OpLoad %u32 $", "%null", "%in").rule,
        Rule::NullPointer
    );
    let misaligned = finding("", "%v = OpLoad %u32 %own_in Aligned $", "8", "4");
    assert_eq!((misaligned.rule, misaligned.work_item), (Rule::Misaligned, [1, 0, 0]));
    assert_eq!(finding("", "OpStore $ %x", "%own_in", "%own_out").rule, Rule::ReadOnly);
}

#[test]
fn divergent_barrier_and_unreachable() {
    let when = |action| {
        format!(
            "%is = OpULessThan %bool %x $  OpBranchConditional %is %then %end  %then = OpLabel  {action}  %end = OpLabel"
        )
    };
    let found = finding("", &when("OpControlBarrier %c2 %c2 %local_fence  OpBranch %end"), "%c6", "%c4");
    assert_eq!((found.rule, found.work_item), (Rule::DivergentBarrier, [4, 0, 0]));
    assert_eq!(finding("", &when("OpUnreachable"), "%c1", "%c0").rule, Rule::Unreachable);
}

#[test]
fn endless_loop() {
    let body = "OpBranch %spin  %spin = OpLabel  OpBranch $  %end = OpLabel";
    assert_eq!(finding("", body, "%spin", "%end").rule, Rule::Timeout);
}

#[test]
fn races() {
    let body = "%own = OpAccessChain %local %tile %l  OpStore %own %x  $
        %mirror = OpISub %u32 %c3 %l  %other = OpAccessChain %local %tile %mirror  %v = OpLoad %u32 %other  OpStore %own_out %v";
    let barrier = "OpControlBarrier %c2 %c2 %local_fence";
    let found = finding(&tile(), body, "", barrier);
    assert_eq!(
        (found.rule, found.work_item, found.related.unwrap().work_item),
        (Rule::DataRace, [0; 3], Some([3, 0, 0]))
    );
    assert_eq!(
        finding(&tile(), body, "OpControlBarrier %c2 %c2 %global_fence", barrier).rule,
        Rule::DataRace
    );
    let across_groups =
        "%p = OpPtrAccessChain %global %out $  OpStore %p %x  OpControlBarrier %c2 %c2 %global_fence";
    assert_eq!(finding("", across_groups, "%l", "%x").work_item, [4, 0, 0]);
    assert_eq!(
        finding("", "$", "OpStore %out %x", "%v = OpAtomicIAdd %u32 %out %c1 %c0 %x").rule,
        Rule::DataRace
    );
}

#[test]
fn a_lock_is_taken_in_turn_and_orders_accesses() {
    let body = "OpBranch %spin  %spin = OpLabel  %was = OpAtomicExchange %u32 %out %c1 %global_fence %c1
        OpSwitch %was %spin 0 %locked  %locked = OpLabel
        %count = OpPtrAccessChain %global %out %c1  %old = OpLoad %u32 %count  %new = OpIAdd %u32 %old %c1  OpStore %count %new
        OpAtomicStore %out %c1 %global_fence %c0  OpControlBarrier %c2 %c2 %local_fence";
    let (out, report) =
        run("", body, &Dispatch::new([80]).local([40]).timeout(Duration::from_secs(60)), 2, &[]);
    assert_eq!((out, report.findings), (vec![0, 80], vec![]));
}

#[test]
fn neighbouring_bytes_do_not_race() {
    let body = "%bytes = OpBitcast %to_byte %out  %p = OpPtrAccessChain %to_byte %bytes $  %v = OpUConvert %u8 %x  OpStore %p %v";
    assert_eq!(finding("%to_byte = OpTypePointer CrossWorkgroup %u8", body, "%l", "%x").rule, Rule::DataRace);
}

#[test]
fn uninitialised_values_name_their_origin() {
    let body = "%is = OpULessThan %bool %l $  OpBranchConditional %is %then %next
        %then = OpLabel  %own = OpAccessChain %local %tile %l  OpStore %own %l  OpBranch %next
        %next = OpLabel  OpControlBarrier %c2 %c2 %local_fence
        %mirror = OpISub %u32 %c3 %l  %other = OpAccessChain %local %tile %mirror  %seen = OpLoad %u32 %other
        %score = OpIMul %u32 %seen %c3  %is_high = OpUGreaterThan %bool %score %c2  OpBranchConditional %is_high %high %end
        %high = OpLabel  OpStore %own_out %c1  OpBranch %end  %end = OpLabel";
    let found = finding(&tile(), body, "%c3", "%c4");
    assert_eq!((found.rule, found.work_item, found.memory.unwrap().1), (Rule::Uninitialised, [0; 3], 12));
    assert!(
        found.message.contains("the branch") && found.message.contains("bytes 12 to 15"),
        "{}",
        found.message
    );
}

#[test]
fn uninitialised_variables_reach_outputs_and_addresses() {
    let variable = "%variable = OpVariable %private Function";
    let after = |action| {
        finding(variable, &format!("$  %v = OpLoad %u32 %variable  {action}"), "", "OpStore %variable %c1")
            .message
    };
    assert!(after("OpStore %own_out %v").contains("what is written at offset 0"));
    assert!(after("%p = OpPtrAccessChain %global %in %v  %w = OpLoad %u32 %p").contains("the address"));
    let unchosen = "%v = OpLoad %u32 %variable  %is = OpULessThan %bool %x $  %w = OpSelect %u32 %is %x %v  OpStore %own_out %w";
    assert_eq!(finding(variable, unchosen, "%c7", "%c8").work_item, [7, 0, 0]);
}

#[test]
fn atomics_initialise_only_by_overwriting() {
    let body = "%own = OpAccessChain %local %tile %l  $  %v = OpAtomicIAdd %u32 %own %c2 %c0 %c1  OpStore %own_out %v";
    assert_eq!(finding(&tile(), body, "", "OpAtomicStore %own %c2 %c0 %c5").rule, Rule::Uninitialised);
}

#[test]
fn only_atomic_functions_are_supplied() {
    let prepare = |name: &str| {
        let declarations = format!(
            "OpDecorate %import LinkageAttributes \"{name}\" Import
            %binary = OpTypeFunction %u32 %global %u32
            ; functions
            %import = OpFunction %u32 None %binary  %a = OpFunctionParameter %global  %b = OpFunctionParameter %u32  OpFunctionEnd"
        );
        let body = "%v = OpISub %u32 %x %c2  %old = OpFunctionCall %u32 %import %out %v";
        Kernel::new(&super::module(&super::source(&declarations, body)), &Default::default())
    };
    for (name, wanted) in [("_Z10atomic_maxPU3AS1Vii", 1), ("_Z8atom_maxPU3AS1Vjj", u32::MAX)] {
        let mut out = [0u32];
        let report = prepare(name)
            .unwrap()
            .dispatch(&Dispatch::new([4]), &mut [Argument::buffer(&mut out), Argument::Null]);
        assert_eq!((report.unwrap().findings, out), (vec![], [wanted]));
    }
    for name in ["helper", "_Z10atomic_maxPU3AS1Vff", "_Z10atomic_maxP7Counteri", "_Z9atomic_maxPU3AS1Vii"] {
        assert!(prepare(name).unwrap_err().to_string().contains(&format!("`{name}`, which is imported")));
    }
}

#[test]
fn a_race_in_local_memory_is_found_at_the_default_group_size() {
    let cell = "%cell = OpVariable %local Workgroup";
    let text = super::source(cell, "OpStore %cell %x  %v = OpLoad %u32 %cell  OpStore %own_out %v");
    let run = |text: &str, checks| {
        let (options, mut out) = (Options { checks, ..Options::default() }, [0u32; 4]);
        let arguments = &mut [Argument::buffer(&mut out), Argument::Null];
        let report =
            Kernel::new(&super::module(text), &options).unwrap().dispatch(&Dispatch::new([4]), arguments);
        (report.unwrap().findings.first().map(|finding| finding.rule), out)
    };
    // Only a kernel that cannot tell the members of a group apart gets groups of one.
    let blind = text.replace("OpLoad %u64x3 %local_id", "OpLoad %u64x3 %global_id");
    assert_eq!(run(&blind, Checks::default()), (None, [0, 1, 2, 3]));
    assert_eq!(run(&blind, Checks::ALL).0, Some(Rule::DataRace));
    assert_eq!(run(&text.replace("%own_out %v", "%own_out %l"), Checks::default()).1, [0, 1, 2, 3]);
}

#[test]
fn undefined_results_are_no_fault() {
    let body = "%q = OpSDiv %u32 %x %c0  %s = OpShiftLeftLogical %u32 %q %c64  OpStore %own_out %s";
    assert_eq!(run("", body, &Dispatch::new([8]), 8, &[]).1.findings, []);
}
