//! `to_llvm`, and the writers of bitcode and text behind it.
#![cfg(feature = "llvm")]

mod damage;
mod round_trip;
mod writers;

use spirvkit::Module;
use spirvkit::llvm::{BuiltinStyle, ToLlvmError, ToLlvmOptions, bitcode, to_llvm};

const STYLES: [BuiltinStyle; 3] = [BuiltinStyle::OpenCl12, BuiltinStyle::OpenCl20, BuiltinStyle::Spirv];

fn assemble(text: &str) -> Module<'static> {
    spirvkit::text::assemble(text, &Default::default()).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"))
}

fn translate(module: &Module<'_>, style: BuiltinStyle) -> Result<bitcode::Module, ToLlvmError> {
    let mut options = ToLlvmOptions::default();
    options.builtins = style;
    to_llvm(module, &options)
}

/// The bitcode of `module`, once it is seen to read back as the same text.
fn written(module: &bitcode::Module) -> Vec<u8> {
    let bytes = bitcode::write(module).unwrap();
    let read = bitcode::read(&bytes).unwrap();
    // Writing puts strings first, which changes the numbers of the other metadata.
    let text = |module| {
        let text = bitcode::print(module).unwrap().to_string();
        text.split('!').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect::<String>()
    };
    assert_eq!(text(&read), text(module));
    bytes
}
