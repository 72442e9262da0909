//! Executes instructions and checks their results, then shows that no instruction was left out.

mod case;
mod matrices;

use std::collections::BTreeSet;

use libtest_mimic::{Arguments, Trial};
use spirvkit::spec::{Capability, Op};

const FILES: [(&str, &str); 8] = [
    ("scalars", include_str!("scalars.cases")),
    ("kernels", include_str!("kernels.cases")),
    ("groups", include_str!("groups.cases")),
    ("shaders", include_str!("shaders.cases")),
    ("kernel-images", include_str!("kernel-images.cases")),
    ("shader-images", include_str!("shader-images.cases")),
    ("pipes", include_str!("pipes.cases")),
    ("enqueue", include_str!("enqueue.cases")),
];

/// Instructions that only other stages may use.
const OTHER_STAGES: [Op; 12] = [
    Op::Kill,
    Op::TerminateInvocation,
    Op::DemoteToHelperInvocation,
    Op::EmitVertex,
    Op::EndPrimitive,
    Op::EmitStreamVertex,
    Op::EndStreamPrimitive,
    Op::TraceRayKHR,
    Op::ExecuteCallableKHR,
    Op::IgnoreIntersectionKHR,
    Op::TerminateRayKHR,
    Op::ReportIntersectionKHR,
];

/// The instructions that no version of SPIR-V allows: their opcodes are only reserved.
const RESERVED: [Op; 4] = [
    Op::ImageSparseSampleProjImplicitLod,
    Op::ImageSparseSampleProjExplicitLod,
    Op::ImageSparseSampleProjDrefImplicitLod,
    Op::ImageSparseSampleProjDrefExplicitLod,
];

/// Ray queries, which docs/run-objects.md lists as the exception.
fn is_exception(op: Op) -> bool {
    let needs = op.entry().unwrap().capabilities;
    needs.contains(&Capability::RayQueryKHR) || needs.contains(&Capability::RayQueryPositionFetchKHR)
}

fn executed() -> BTreeSet<Op> {
    let cases = FILES.iter().flat_map(|(_, file)| case::parse(file)).filter(|case| case.refusal.is_none());
    cases
        .flat_map(|mut case| case.module().instructions().map(|inst| inst.op()).collect::<Vec<_>>())
        .collect()
}

fn nothing_is_left_out() {
    let executed = executed();
    let names = include_str!("../must-cover.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace);
    let required: Vec<_> = names.map(|name| Op::from_name(name).unwrap()).collect();
    assert_eq!(required.len(), 149);
    let is_core_or_khr = |op: &Op| {
        let entry = op.entry().unwrap();
        entry.first_version.is_some()
            || entry.aliases.iter().chain([&entry.name]).any(|name| name.ends_with("KHR"))
    };
    let legal =
        Op::all().filter(is_core_or_khr).filter(|op| !OTHER_STAGES.contains(op) && !RESERVED.contains(op));
    let missing: Vec<_> =
        legal.filter(|&op| !is_exception(op)).chain(required).filter(|op| !executed.contains(op)).collect();
    assert_eq!(missing, []);
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn main() {
    let mut trials = vec![trial("nothing is left out".into(), nothing_is_left_out)];
    let files = FILES
        .into_iter()
        .map(|(name, file)| (name, case::parse(file)))
        .chain([("matrices", matrices::cases())]);
    for (file, cases) in files {
        trials.extend(
            cases.into_iter().map(|mut case| trial(format!("{file}: {}", case.name), move || case.run())),
        );
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
