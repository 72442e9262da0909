//! Last changes to loads and stores, once variables have been promoted.

use spirvkit_core::spec::Op;

use super::{Access, Function, Inst, Kind, Value, Values};

/// Memory holds only the address of a pointer, so the region of one that is loaded is looked up.
pub(super) fn drop_stored_regions(function: &mut Function) {
    for block in &mut function.blocks {
        for mut inst in std::mem::take(&mut block.insts) {
            let mut lookup = None;
            match &mut inst.kind {
                Kind::Load(access) if access.is_pointer => {
                    access.is_pointer = false;
                    lookup = Some(Inst::new(Kind::Locate, &inst.results[..1], &inst.results[1..], inst.site));
                    inst.results.truncate(1);
                }
                Kind::Store(access) if access.is_pointer => {
                    access.is_pointer = false;
                    inst.operands.truncate(Access::PLACE + 1);
                }
                _ => {}
            }
            block.insts.push(inst);
            block.insts.extend(lookup);
        }
    }
}

/// Moves the arithmetic of addresses into the accesses, which can then work on 32-bit indexes.
pub(super) fn fuse(function: &mut Function, values: &mut Values) {
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let (Kind::Load(access) | Kind::Store(access)) = &mut inst.kind else { continue };
        let (mut base, mut index) = (inst.operands[1], None);
        let (scalar, zero) = (values.scalar(base), values.constant(values.size(base), 0));
        let mut displacement = 0u64;
        while let Some((Op::IAdd, [left, right, _])) = values.definition(base) {
            match values.bits(right) {
                Some(bits) => displacement = displacement.wrapping_add(bits),
                None if index.is_none() => index = Some(right),
                None => break,
            }
            base = left;
        }
        if index.is_none() && values.with_constant(base, Op::IMul).is_some() {
            (base, index) = (zero, Some(base));
        }
        access.displacement = scalar.signed(displacement);
        inst.operands[1] = base;
        inst.operands[2] = index.map_or(zero, |index| unscale(index, access, values));
    }
}

fn unscale(scaled: Value, access: &mut Access, values: &Values) -> Value {
    let (index, scale) = values.with_constant(scaled, Op::IMul).unwrap_or((scaled, 1));
    access.scale = values.scalar(scaled).signed(scale);
    match values.definition(index) {
        Some((op @ (Op::SConvert | Op::UConvert), [narrow, ..]))
            if (values.size(narrow), values.size(index)) == (4, 8) =>
        {
            access.is_index_signed = op == Op::SConvert;
            narrow
        }
        _ => index,
    }
}
