//! Sub-group operations, in one work-group of two sub-groups of four. Work-item 6 does not take part.

use spirvkit_run::Dispatch;

const VALUES: [u32; 8] = [3, 1, 4, 1, 5, 9, 2, 6];

/// `%r` in each work-item, where `%v` is its value and `%is_odd` says whether that is odd.
fn results(instructions: &str) -> Vec<u32> {
    let body = format!(
        "%v = OpLoad %u32 %own_in  %low = OpBitwiseAnd %u32 %v %c1  %is_odd = OpIEqual %bool %low %c1
        OpSwitch %x %active 6 %end  %active = OpLabel  {instructions}  OpStore %own_out %r  OpBranch %end  %end = OpLabel"
    );
    let (out, report) = super::run("", &body, &Dispatch::new([8]).local([8]), 8, &VALUES);
    assert_eq!(report.findings, []);
    out
}

#[test]
fn reductions_and_scans() {
    assert_eq!(results("%r = OpGroupNonUniformIAdd %u32 %c3 Reduce %v"), [9, 9, 9, 9, 20, 20, 0, 20]);
    assert_eq!(
        results("%r = OpGroupNonUniformIMul %u32 %c3 InclusiveScan %v"),
        [3, 3, 12, 12, 5, 45, 0, 270]
    );
    assert_eq!(
        results("%r = OpGroupNonUniformUMin %u32 %c3 ExclusiveScan %v"),
        [u32::MAX, 3, 1, 1, u32::MAX, 5, 0, 5]
    );
    assert_eq!(
        results("%r = OpGroupNonUniformUMax %u32 %c3 ClusteredReduce %v %c2"),
        [3, 3, 4, 4, 9, 9, 0, 6]
    );
}

#[test]
fn votes_and_ballots() {
    let number = |test: &str| results(&format!("%b = {test}  %r = OpSelect %u32 %b %c1 %c0"));
    assert_eq!(number("OpGroupNonUniformElect %bool %c3"), [1, 0, 0, 0, 1, 0, 0, 0]);
    assert_eq!(number("OpGroupNonUniformAll %bool %c3 %is_odd"), [0; 8]);
    assert_eq!(number("OpGroupNonUniformAllEqual %bool %c3 %c5"), [1, 1, 1, 1, 1, 1, 0, 1]);
    let of_ballot =
        |result: &str| results(&format!("%b = OpGroupNonUniformBallot %u32x4 %c3 %is_odd  %r = {result}"));
    assert_eq!(of_ballot("OpCompositeExtract %u32 %b 0"), [11, 11, 11, 11, 3, 3, 0, 3]);
    assert_eq!(
        of_ballot("OpGroupNonUniformBallotBitCount %u32 %c3 ExclusiveScan %b"),
        [0, 1, 2, 2, 0, 1, 0, 2]
    );
    assert_eq!(of_ballot("OpGroupNonUniformBallotFindMSB %u32 %c3 %b"), [3, 3, 3, 3, 1, 1, 0, 1]);
}

#[test]
fn shuffles() {
    assert_eq!(results("%r = OpGroupNonUniformBroadcast %u32 %c3 %v %c1"), [1, 1, 1, 1, 9, 9, 0, 9]);
    assert_eq!(results("%r = OpGroupNonUniformShuffleXor %u32 %c3 %v %c1")[..6], [1, 3, 1, 4, 9, 5]);
    assert_eq!(results("%r = OpGroupNonUniformShuffleUp %u32 %c3 %v %c1")[1..4], [3, 1, 4]);
}
