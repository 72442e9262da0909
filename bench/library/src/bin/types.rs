//! Builds more and more distinct types, with spirvkit and with rspirv.

use spirvkit::build::Builder;
use spirvkit::spec::{AddressingModel, MemoryModel};
use spirvkit_bench::best_time;

/// rspirv's time grows with the square of the count, so it gets no more than this.
const MOST_FOR_RSPIRV: u32 = 10_000;

fn ours(count: u32) -> Vec<u32> {
    let mut b = Builder::new();
    b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let uint = b.type_int(32, 0);
    (1..count).fold(uint, |inner, _| b.type_struct(&[uint, inner]));
    b.finish().unwrap().into_words()
}

fn theirs(count: u32) -> Vec<u32> {
    let mut b = rspirv::dr::Builder::new();
    let uint = b.type_int(32, 0);
    (1..count).fold(uint, |inner, _| b.type_struct([uint, inner]));
    rspirv::binary::Assemble::assemble(&b.module())
}

fn main() {
    for count in [1000, 10_000, 100_000, 1_000_000] {
        print!("{count} types: spirvkit {:.1?}", best_time(5, || ours(count)));
        if count <= MOST_FOR_RSPIRV {
            print!(", rspirv {:.1?}", best_time(3, || theirs(count)));
        }
        println!();
    }
}
