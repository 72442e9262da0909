//! Times, in Rust, the calls that `bench/parts/bindings.py` makes through C and Python.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use spirvkit::run::{Argument, Dispatch, Kernel, Options};
use spirvkit::{Module, text, val};

const ROUNDS: u32 = 15;

/// Prints the seconds that a call takes in the best round.
fn show<T, E: Error + 'static>(
    name: &str,
    calls: u32,
    mut work: impl FnMut() -> Result<T, E>,
) -> Result<(), Box<dyn Error>> {
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        (0..calls).try_for_each(|_| black_box(work()).map(drop))?;
        best = best.min(start.elapsed().as_secs_f64() / f64::from(calls));
    }
    println!("{name} {best}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [module, kernels, ..] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        eprintln!("this is run by `bench/run --only bindings`");
        return Ok(());
    };
    let binary = fs::read(module)?;
    let disassemble =
        || Module::from_bytes(&binary).map(|module| text::disassemble(&module, &Default::default()));
    let (source, rules) = (disassemble()?, val::Options { compat: true, ..Default::default() });
    show("assemble", 1, || text::assemble(&source, &Default::default()))?;
    show("disassemble", 1, disassemble)?;
    show("validate", 1, || Module::from_bytes(&binary).map(|module| val::validate(&module, &rules)))?;

    let kernels = text::assemble(fs::read(kernels)?, &Default::default())?;
    let mut saxpy = Kernel::new(&kernels, &Options { entry: Some("saxpy".into()), ..Options::default() })?;
    let (mut x, mut y, dispatch) = ([0f32], [0f32], Dispatch::new([1]));
    show("dispatch", 2000, || {
        saxpy.dispatch(
            &dispatch,
            &mut [Argument::value(2f32), Argument::buffer(&mut x), Argument::buffer(&mut y)],
        )
    })
}
