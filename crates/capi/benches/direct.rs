//! Times, in Rust, the calls that `bench/parts/bindings.py` makes through C and Python.
//!
//! For each call that is named on a line of the input, it prints the seconds that it took. So the script
//! can let the three take turns, and a change in the machine's speed hits them all.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io};

use spirvkit::checked::{self, LlvmFormat};
use spirvkit::opt::{LinkInput, LinkOptions, PassFlags, Step};
use spirvkit::reflect::Reflection;
use spirvkit::run::{Argument, Dispatch, Kernel, Options};
use spirvkit::{Module, llvm, text, val};

const DISPATCHES: u32 = 2000;

fn main() -> Result<(), Box<dyn Error>> {
    let [module, kernels, ..] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        eprintln!("this is run by `bench/run --only bindings`");
        return Ok(());
    };
    let binary = fs::read(module)?;
    let read = || Module::from_bytes(&binary);
    let to_llvm = |module| checked::to_llvm(&module, None, &Default::default(), LlvmFormat::Bitcode);
    let (source, bitcode) = (text::disassemble(&read()?, &Default::default()), to_llvm(read()?)?);
    let rules = val::Options { compat: true, ..Default::default() };
    let mut passes = PassFlags::default();
    passes.steps.push(Step::Speed);
    let library = LinkOptions { create_library: true, allow_partial_linkage: true };

    let kernels = text::assemble(fs::read(kernels)?, &Default::default())?;
    let mut saxpy = Kernel::new(&kernels, &Options { entry: Some("saxpy".into()), ..Options::default() })?;
    let (mut x, mut y, dispatch) = ([0f32], [0f32], Dispatch::new([1]));

    for name in io::stdin().lines() {
        let (start, mut calls) = (Instant::now(), 1);
        match &*name? {
            "assemble" => keep(text::assemble(&source, &Default::default())?),
            "disassemble" => keep(text::disassemble(&read()?, &Default::default())),
            "validate" => val::validate(&read()?, &rules)?,
            "link" => keep(checked::link(&[LinkInput { name: "", module: &read()? }], library, None)?),
            "optimize" => {
                keep(checked::optimize(read()?, None, &passes, Default::default(), Some(rules.clone()))?)
            }
            "reflect" => keep(Reflection::new(&read()?)?.to_json().to_string()),
            "to_llvm" => keep(to_llvm(read()?)?),
            "from_llvm" => keep(llvm::from_llvm(&bitcode, &Default::default())?),
            "dispatch" => {
                calls = DISPATCHES;
                for _ in 0..calls {
                    let (x, y) = (Argument::buffer(&mut x), Argument::buffer(&mut y));
                    keep(saxpy.dispatch(&dispatch, &mut [Argument::value(2f32), x, y])?);
                }
            }
            other => return Err(format!("there is no call named {other}").into()),
        }
        println!("{}", (start.elapsed() / calls).as_secs_f64());
    }
    Ok(())
}

/// Keeps the compiler from leaving out the work for a result.
fn keep(result: impl Sized) {
    black_box(result);
}
