//! The optimiser and the linker, through the library.
#![cfg(feature = "opt")]

mod differential;
mod programs;

use spirvkit::opt::{Optimizer, Options, Step};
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

fn apply(module: &Module<'_>, steps: &[Step]) -> Module<'static> {
    steps
        .iter()
        .cloned()
        .fold(Optimizer::new(Options::default()), Optimizer::then)
        .run(module.clone())
        .unwrap()
}
