//! Assembles text, whole and as a stream. What that gives must survive being disassembled.
#![no_main]

use spirvkit::text::{AssembleOptions, assemble_from, assemble_with_map};
use spirvkit_fuzz::assert_round_trip;
use spirvkit_fuzz::findings::check;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

fn target(input: &[u8]) {
    let options = AssembleOptions { preserve_numeric_ids: input.len().is_multiple_of(2), environment: None };
    let streamed = assemble_from(input, &options).unwrap();
    match assemble_with_map(input, &options) {
        Ok((module, _)) => {
            assert!(streamed.is_ok_and(|words| words == module.words()), "the stream gives other words");
            assert_round_trip(&module);
        }
        Err(errors) => {
            assert!(!errors.0.is_empty());
            errors.0.iter().for_each(|error| _ = format!("{error}{}", error.marked_line()));
        }
    }
}
