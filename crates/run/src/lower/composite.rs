//! Instructions that only rearrange scalars.

use std::ops::Range;

use spirvkit_core::spec::Op;
use spirvkit_core::{Id, Instruction};

use super::{Form, Lowering};
use crate::Result;
use crate::ir::{Parts, Value};

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    Ok(Some(match inst.op() {
        Op::Undef | Op::PoisonKHR => cx.undefined(&cx.types.sizes(inst.id(1))?),
        Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::FreezeKHR | Op::ArithmeticFenceEXT => {
            cx.frame.strides.extend(cx.frame.strides.get(&inst.id(3)).map(|&strides| (inst.id(2), strides)));
            cx.parts(inst.id(3))?
        }
        Op::CompositeConstruct => cx.all_parts(inst.ids_from(3))?,
        Op::CompositeConstructReplicateEXT => {
            cx.parts(inst.id(3))?.into_iter().cycle().take(cx.types.count(inst.id(1))?).collect()
        }
        Op::ConstantDataKHR | Op::SpecConstantDataKHR => {
            let scalar = cx.types.component(inst.id(1))?;
            let elements = bytemuck::cast_slice(inst.words_from(3))
                .chunks(scalar.bytes())
                .take(cx.types.count(inst.id(1))?);
            elements.map(|bytes| cx.constant(scalar, crate::region::number(bytes))).collect()
        }
        Op::CompositeExtract => {
            let (whole, range) = cx.find_part(inst.id(3), inst.words_from(4))?;
            whole[range].into()
        }
        Op::CompositeInsert => {
            let (mut whole, range) = cx.find_part(inst.id(4), inst.words_from(5))?;
            whole.drain(range.clone());
            whole.insert_from_slice(range.start, &cx.parts(inst.id(3))?);
            whole
        }
        Op::VectorShuffle => {
            let (both, size) =
                (cx.all_parts(&[inst.id(3), inst.id(4)])?, cx.types.component(inst.id(1))?.bytes() as u8);
            let pick =
                |&index: &u32| both.get(index as usize).copied().unwrap_or_else(|| cx.undefined(&[size])[0]);
            inst.words_from(5).iter().map(pick).collect()
        }
        Op::VectorExtractDynamic => {
            let (vector, index) = (cx.parts(inst.id(3))?, cx.scalar(inst.id(4))?);
            // Past the end the result is undefined. Zero is what `get_global_id` and its like must give there.
            let (is_inside, zero) = (
                cx.test_with(Op::ULessThan, index, vector.len() as u64),
                cx.constant(cx.types.component(inst.id(1))?, 0),
            );
            cx.pick(&vector, index).into_iter().map(|picked| cx.select(is_inside, picked, zero)).collect()
        }
        Op::VectorInsertDynamic => {
            let (vector, new, index) =
                (cx.parts(inst.id(3))?, cx.scalar(inst.id(4))?, cx.scalar(inst.id(5))?);
            let replace = |(at, old)| {
                let is_here = cx.test_with(Op::IEqual, index, at);
                cx.select(is_here, new, old)
            };
            (0..).zip(vector).map(replace).collect()
        }
        Op::Select => {
            let [conditions, yes, no] = [cx.parts(inst.id(3))?, cx.parts(inst.id(4))?, cx.parts(inst.id(5))?];
            conditions
                .into_iter()
                .cycle()
                .zip(yes.into_iter().zip(no))
                .map(|(condition, (yes, no))| cx.select(condition, yes, no))
                .collect()
        }
        _ => return Ok(None),
    }))
}

impl Lowering<'_> {
    /// A composite's scalars, and which of them are the part at `path`.
    fn find_part(&mut self, composite: Id, path: &[u32]) -> Result<(Parts, Range<usize>)> {
        let (whole, mut ty, mut start) = (self.parts(composite)?, self.type_of(composite)?, 0);
        for &index in path {
            let (inner, skipped) = self.types.element(ty, index.into())?;
            (ty, start) = (inner, start + skipped as usize);
        }
        let range = start..start + self.types.count(ty)?;
        if range.end <= whole.len() {
            Ok((whole, range))
        } else {
            Err(self.invalid("its composite has no such part"))
        }
    }

    /// The one of `values` that `index` names, or else the first.
    pub(super) fn pick(&mut self, values: &[Value], index: Value) -> Option<Value> {
        (0..)
            .zip(values.iter().copied())
            .reduce(|(_, others), (at, value)| {
                let is_here = self.test_with(Op::IEqual, index, at);
                (at, self.select(is_here, value, others))
            })
            .map(|(_, value)| value)
    }

    /// A matrix's columns. A vector is one column.
    pub(super) fn columns(&mut self, id: Id) -> Result<Vec<Parts>> {
        let (ty, parts) = (self.type_of(id)?, self.parts(id)?);
        let rows = match self.types.form(ty)? {
            Form::Sequence { op: Op::TypeMatrix, element, .. } => self.types.count(element)?,
            _ => parts.len(),
        };
        Ok(parts.chunks(rows.max(1)).map(Parts::from).collect())
    }
}
