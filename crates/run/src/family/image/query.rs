//! Instructions that ask about an image.

use spirvkit_core::Instruction;
use spirvkit_core::spec::Op;
use spirvkit_eval::Scalar;

use super::image_type;
use crate::finding::Rule;
use crate::ir::{Effect, Parts};
use crate::lower::Lowering;
use crate::object::{self, Object};
use crate::{ImageLayout, ImageType, Result};

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let op = inst.op();
    if !(Op::ImageQueryFormat.0..=Op::ImageQuerySamples.0).contains(&op.0) {
        return Ok(None);
    }
    let (image, scalar) = (image_type(cx, cx.type_of(inst.id(3))?)?, cx.types.component(inst.id(1))?);
    let level =
        if op == Op::ImageQuerySizeLod { cx.scalar(inst.id(4))? } else { cx.constant(Scalar::I32, 0) };
    let operands = [cx.scalar(inst.id(3))?, cx.resize(level, Scalar::I32, false)];
    let sizes = &[scalar.bytes() as u8; 4][..cx.types.count(inst.id(1))?.min(4)];
    Ok(Some(cx.custom(Effect::None, &operands, sizes, move |call| {
        let objects = &call.machine.launch.objects;
        let ask = move |handle, level| match object::find(objects, handle) {
            Object::Image(bound) => answer(op, image, &bound.layout, level as u32),
            _ => Err("asks about an image that is null, or was not bound"),
        };
        if let Some(Ok(answers)) =
            call.uniform(0).zip(call.uniform(1)).map(|(handle, level)| ask(handle, level))
        {
            return (0..call.result_count()).for_each(|at| call.set_uniform(at, answers[at].into()));
        }
        call.for_each_lane(|call, lane| {
            let answers = ask(call.get(0, lane), call.get(1, lane));
            let answers = answers
                .inspect_err(|&why| call.report(Rule::InvalidObject, lane, || why.into()))
                .unwrap_or_default();
            (0..call.result_count()).for_each(|at| call.set(at, lane, answers[at].into()));
        });
    })))
}

fn answer(op: Op, image: ImageType, layout: &ImageLayout, level: u32) -> Result<[u32; 4], &'static str> {
    let mut answers = [0; 4];
    answers[0] = match op {
        Op::ImageQueryFormat => {
            layout.format.data_type().ok_or("asks for a channel type that OpenCL has no name for")?.0
        }
        Op::ImageQueryOrder => layout.format.order().0,
        Op::ImageQueryLevels => layout.levels,
        Op::ImageQuerySamples => layout.samples,
        _ => {
            answers[..3].copy_from_slice(&layout.level_size(level));
            answers[image.axes()] = layout.layers / image.least_layers();
            answers[0]
        }
    };
    Ok(answers)
}
