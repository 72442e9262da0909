//! Reads LLVM bitcode, and translates it to a module, which must be valid.
#![no_main]

use spirvkit::llvm::{FromLlvmOptions, bitcode, from_llvm_module};
use spirvkit::{Module, val};
use spirvkit_fuzz::assert_valid;
use spirvkit_fuzz::findings::check;

// Fields are a few bits wide and not aligned, so edits of bytes hardly ever keep the framing.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    if size == 0 || size > most || seed.is_multiple_of(16) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let first = rng.usize(..size * 8);
    for bit in (first..size * 8).take(rng.usize(1..5)).filter(|&bit| bit == first || rng.bool()) {
        data[bit / 8] ^= 1 << (bit % 8);
    }
    size
});
libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

fn target(input: &[u8]) {
    let Ok(source) = bitcode::read(input) else { return };
    let mut options = FromLlvmOptions::default();
    options.extensions.set("all", input.iter().fold(0, |sum, byte| sum ^ byte) & 1 == 1);
    if let Ok(translation) = from_llvm_module(&source, &options) {
        assert_valid(&Module::from_words(translation.words).unwrap(), &val::Options::default(), "from-llvm");
    }
}
