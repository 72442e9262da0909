//! Loads a binary, walks it, disassembles it, and assembles that back to the same words.
#![no_main]

use spirvkit::text::{DisassembleOptions, Disassembler};
use spirvkit::{Module, words_from_bytes};
use spirvkit_fuzz::assert_round_trip;
use spirvkit_fuzz::findings::check;

spirvkit_fuzz::module_mutators!(1);
libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

fn target(input: &[u8]) {
    let Ok((module, damage)) = words_from_bytes(input).and_then(Module::salvage) else { return };
    for instruction in module.instructions() {
        let words: usize = instruction.operands().map(|operand| operand.words.len()).sum();
        assert_eq!(words + 1, instruction.words().len());
        instruction.for_each_use(|at, id| assert_eq!(instruction.id(at), id));
    }
    let flag = |bit: u32| module.header().generator >> bit & 1 == 1;
    let options = DisassembleOptions {
        raw_ids: flag(0),
        no_header: flag(1),
        no_indent: flag(2),
        nested_indent: flag(3),
        reorder_blocks: flag(4),
        offsets: flag(5),
        comments: flag(6),
        color: flag(7),
        handle_unknown_opcodes: flag(8),
    };
    Disassembler::new(&module, &options).write_to(std::io::sink()).unwrap();
    if damage.is_none() {
        assert_round_trip(&module);
    }
}
