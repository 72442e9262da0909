//! Bitcode that LLVM wrote, read and written again.

use spirvkit::llvm::{bitcode, from_llvm};

use crate::written;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../llvm/tests/fixtures/{name}.bc", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_rewritten_module_translates_as_the_original_does() {
    for name in ["memory", "odd-types", "spirv-calls", "groups.opaque", "pipes.opaque", "odd-widths.opaque"] {
        let original = fixture(name);
        let rewritten = written(&bitcode::read(&original).unwrap());
        let [before, after] =
            [original, rewritten].map(|bytes| from_llvm(&bytes, &Default::default()).unwrap().words);
        assert!(before == after, "{name}");
    }
}

#[test]
fn what_cannot_be_written_is_named() {
    for (name, what) in [
        ("pipes.typed", "a typed pointer"),
        ("pipes.debug", "a debug record"),
        ("refused-assembly", "inline assembly"),
    ] {
        let error = bitcode::write(&bitcode::read(&fixture(name)).unwrap()).unwrap_err().to_string();
        assert!(error.ends_with(&format!("{what} cannot be written")), "{error}");
    }
}
