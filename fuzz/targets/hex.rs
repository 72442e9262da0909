//! Reads a hex dump, whose words must read back the same from a C array.
#![no_main]

use spirvkit::text::read_hex_dump;
use spirvkit_fuzz::findings::check;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

fn target(input: &[u8]) {
    match read_hex_dump(input) {
        Some(Ok(words)) => {
            let array: String = words.iter().map(|word| format!("{word:#x},")).collect();
            assert_eq!(read_hex_dump(format!("int x[] = {{{array}}};")).unwrap().unwrap(), words);
        }
        Some(Err(errors)) => errors.0.iter().for_each(|error| _ = format!("{error}{}", error.marked_line())),
        None => {}
    }
}
