//! Loads each module named, changes its first `Binding` or `Alignment` decoration and writes it,
//! with spirvkit and with rspirv.

use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv;
use spirvkit::spec::{Decoration, Op};
use spirvkit::{Editor, Module, Section};
use spirvkit_bench::best_time;

const NEW_VALUE: u32 = 64;

fn ours(bytes: &[u8]) -> Option<Vec<u32>> {
    let mut editor = Editor::new(Module::from_bytes(bytes).ok()?);
    let found = editor.section(Section::Annotations).find(|found| {
        found.op() == Op::Decorate
            && matches!(Decoration(found.word(2)), Decoration::Binding | Decoration::Alignment)
    })?;
    editor.replace(found.place(), Op::Decorate, &[found.word(1), found.word(2), NEW_VALUE]);
    editor.to_words().ok()
}

fn theirs(bytes: &[u8]) -> Option<Vec<u32>> {
    let mut module = rspirv::dr::load_bytes(bytes).ok()?;
    let found = module.annotations.iter_mut().find(|found| {
        use spirv::Decoration::{Alignment, Binding};
        matches!(found.operands[..], [_, Operand::Decoration(Binding | Alignment), _])
    })?;
    found.operands[2] = Operand::LiteralBit32(NEW_VALUE);
    Some(module.assemble())
}

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path)?;
        let (Some(our_words), Some(their_words)) = (ours(&bytes), theirs(&bytes)) else {
            println!("{path}: one of the two cannot read it, or it has no such decoration");
            continue;
        };
        let note = if our_words[5..] == their_words[5..] { "" } else { " (the outputs differ)" };
        let (ours, theirs) = (best_time(20, || ours(&bytes)), best_time(20, || theirs(&bytes)));
        println!(
            "{path}: spirvkit {ours:.1?}, rspirv {theirs:.1?}, {:.1}x{note}",
            theirs.div_duration_f64(ours)
        );
    }
    Ok(())
}
