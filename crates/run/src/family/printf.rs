//! `printf` of `OpenCL.std`, and `DebugPrintf`.

use spirvkit_core::spec::{ExtInstSet, OpenClStd};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::{Code, Scalar};

use super::format::{Item, format};
use crate::Result;
use crate::finding::Rule;
use crate::ir::{Effect, Parts};
use crate::lower::{Form, Lowering};
use crate::machine::{Call, Pointer};

pub(crate) fn is_debug_printf(inst: Instruction<'_>) -> bool {
    inst.extended().is_some_and(|(set, _)| set == ExtInstSet::DebugPrintf)
}

/// The type of an argument: a pointer, or so many numbers.
type Shape = Option<(Scalar, usize)>;

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let (text, mut operands, sizes) = if Code::of(inst) == OpenClStd::printf.into() {
        (None, Parts::from_slice(&cx.pointer(inst.id(5))?), &[4][..])
    } else if is_debug_printf(inst) {
        let string = cx.module.definition(inst.id(5)).ok_or_else(|| cx.invalid("it has no format"))?;
        (Some(string.string(2).0.to_vec()), Parts::new(), &[][..])
    } else {
        return Ok(None);
    };
    let shapes: Vec<_> = inst.ids_from(6).iter().map(|&id| shape(cx, id)).collect::<Result<_>>()?;
    let first = operands.len();
    operands.extend(cx.all_parts(inst.ids_from(6))?);
    Ok(Some(cx.custom(Effect::Output, &operands, sizes, move |call| {
        call.for_each_lane(|call, lane| {
            let template =
                text.clone().or_else(|| read_string(call, lane, call.pointer(0, lane), usize::MAX));
            let is_printed =
                template.is_some_and(|template| print(call, lane, &template, &shapes, first, text.is_some()));
            if text.is_none() {
                call.set(0, lane, if is_printed { 0 } else { u64::MAX });
            }
        });
    })))
}

fn shape(cx: &Lowering<'_>, id: Id) -> Result<Shape> {
    let ty = cx.type_of(id)?;
    Ok(match cx.types.form(ty)? {
        Form::Pointer { .. } => None,
        _ => Some((cx.types.component(ty)?, cx.types.count(ty)?)),
    })
}

fn read_string(call: &mut Call<'_, '_>, lane: usize, pointer: Pointer, most: usize) -> Option<Vec<u8>> {
    let (mut text, mut byte) = (Vec::new(), [0]);
    while text.len() < most {
        call.read(lane, pointer.offset(text.len() as u64), &mut byte).then_some(())?;
        if byte == [0] {
            break;
        }
        text.extend(byte);
    }
    Some(text)
}

/// Each `DebugPrintf` is a message of its own, so `is_line` makes it end a line.
fn print(
    call: &mut Call<'_, '_>,
    lane: usize,
    template: &[u8],
    shapes: &[Shape],
    mut next: usize,
    is_line: bool,
) -> bool {
    let mut shapes = shapes.iter();
    let printed = format(template, |string_length| {
        let shape = *shapes.next()?;
        let operands = next..next + shape.map_or(2, |(_, count)| count);
        next = operands.end;
        Some(match (shape, string_length) {
            (Some((scalar, _)), _) => {
                Item::Numbers(scalar, operands.map(|operand| call.get(operand, lane)).collect())
            }
            (None, Some(most)) => {
                Item::Text(read_string(call, lane, call.pointer(operands.start, lane), most)?)
            }
            (None, None) => Item::Numbers(Scalar::I64, vec![call.get(operands.start, lane)]),
        })
    });
    match printed {
        Ok(mut text) => {
            text.extend((is_line && !text.ends_with(b"\n")).then_some(b'\n'));
            call.print(lane, text)
        }
        Err(why) => {
            call.report(Rule::Printf, lane, || format!("printf cannot follow its format: {why}"));
            false
        }
    }
}
