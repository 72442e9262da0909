//! What the fuzz targets share. See docs/fuzzing.md.

pub mod findings;
pub mod mutate;
mod splice;

use spirvkit::spec::{Category, ExtInstSet, Op, OperandKind};
use spirvkit::text::{AssembleOptions, DisassembleOptions, Disassembler, assemble};
use spirvkit::{Instruction, Module, Operand, val};

/// Panics with `what` and the first rule that `module` breaks, if it breaks any.
pub fn assert_valid(module: &Module<'_>, options: &val::Options, what: &str) {
    if let Err(report) = val::validate(module, options) {
        panic!("{what} breaks {}\n{report}", report.diagnostics[0].rule);
    }
}

/// Asserts that the text of an undamaged module assembles to the same instructions.
pub fn assert_round_trip(module: &Module<'_>) {
    let options = DisassembleOptions { raw_ids: true, ..DisassembleOptions::default() };
    let (disassembler, mut text) = (Disassembler::new(module, &options), Vec::new());
    disassembler.write_to(&mut text).unwrap();
    if !disassembler.damage().is_empty() || module.instructions().any(|own| has_no_text(module, own)) {
        return;
    }
    let options = AssembleOptions { preserve_numeric_ids: true, ..AssembleOptions::default() };
    let again = assemble(&text, &options).unwrap_or_else(|errors| panic!("the text is refused: {errors}"));
    let is_same = |(old, new): (Instruction<'_>, Instruction<'_>)| {
        old.words() == new.words() || differs_in_padding(old, new)
    };
    let is_whole = again.instruction_count() == module.instruction_count();
    assert!(is_whole && module.instructions().zip(again.instructions()).all(is_same), "the words differ");
}

/// Whether it is invalid in a way that the disassembler shows and the assembler does not take back: an id
/// that no bound is above, bits above the width of a number, a float whose encoding has another width, or
/// an extended instruction that comes before its import or is from a later version of the debug set.
fn has_no_text(module: &Module<'_>, own: Instruction<'_>) -> bool {
    let has_stray_bits = |number: &[u32]| {
        let ty = module.definition(own.result_type().or(module.type_of(own.id(1)))?)?;
        let (spare, last) = (ty.word(2).wrapping_neg() % 32, *number.last()?);
        let is_signed = ty.op() == Op::TypeInt && ty.word(3) != 0;
        Some(
            last != if is_signed { ((last << spare) as i32 >> spare) as u32 } else { last << spare >> spare },
        )
    };
    own.operands().any(|operand| match operand.kind {
        OperandKind::LiteralExtInstInteger => {
            let is_later = |(set, number): (ExtInstSet, u32)| {
                set == ExtInstSet::ShaderDebugInfo100 && set.instructions().get(number).is_none()
            };
            module.definition_index(own.id(3)) > Some(own.index()) || own.extended().is_some_and(is_later)
        }
        OperandKind::FPEncoding => {
            assemble(format!("%1 = OpTypeFloat {} !{}", own.word(2), operand.word()), &Default::default())
                .is_err()
        }
        OperandKind::LiteralContextDependentNumber => has_stray_bits(operand.words) == Some(true),
        kind => kind.category() == Category::Id && operand.word() == u32::MAX,
    })
}

/// Text does not carry the bytes after the end of a string.
fn differs_in_padding(old: Instruction<'_>, new: Instruction<'_>) -> bool {
    let is_same = |(old, new): (Operand<'_>, Operand<'_>)| {
        old == new || old.kind == OperandKind::LiteralString && old.string() == new.string()
    };
    old.word(0) == new.word(0) && old.operands().zip(new.operands()).all(is_same)
}
