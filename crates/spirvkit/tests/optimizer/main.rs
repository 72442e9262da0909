//! The optimiser and the linker, through the library.
#![cfg(all(feature = "opt", feature = "run"))]

mod damage;
mod differential;
mod link;
mod passes;
mod programs;

use spirvkit::opt::{Optimizer, Options, Step};
use spirvkit::run::{self, Argument, Dispatch, Kernel};
use spirvkit::spec::Op;
use spirvkit::text::{self, AssembleOptions, DisassembleOptions};
use spirvkit::{Module, val};

fn assemble(source: &str) -> Module<'static> {
    text::assemble(source, &AssembleOptions::default()).unwrap_or_else(|errors| panic!("{errors}\n{source}"))
}

fn listing(module: &Module<'_>) -> String {
    text::disassemble(module, &DisassembleOptions::default())
}

#[track_caller]
fn assert_valid(module: &Module<'_>, what: &str) {
    if let Err(report) = val::validate(module, &val::Options::default()) {
        panic!("{what}: {report}\n{}", listing(module));
    }
}

fn count(module: &Module<'_>, op: Op) -> usize {
    module.instructions().filter(|found| found.op() == op).count()
}

/// Runs the only entry point, with `words` as its buffer if it has one.
#[track_caller]
fn execute(module: &Module<'_>, invocations: u64, words: &[u32]) -> Vec<u32> {
    let (mut kernel, mut words) = (Kernel::new(module, &run::Options::default()).unwrap(), words.to_vec());
    let mut arguments = vec![Argument::buffer(&mut words)];
    arguments.truncate(kernel.parameters().len());
    let report = kernel.dispatch(&Dispatch::new([invocations]).threads(1), &mut arguments).unwrap();
    assert_eq!(report.findings, [], "{}", listing(module));
    words
}

fn apply(module: &Module<'_>, steps: &[Step]) -> Module<'static> {
    steps
        .iter()
        .cloned()
        .fold(Optimizer::new(Options::default()), Optimizer::then)
        .run(module.clone())
        .unwrap()
}
