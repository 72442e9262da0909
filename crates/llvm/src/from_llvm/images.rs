//! Images and samplers.

use spirvkit_bitcode::{self as ir, Predicate, Value};
use spirvkit_core::spec::{Dim, ImageOperands, Op};

use super::Translator;
use super::calls::Site;
use super::emit::{Kind, Ty, Val, ids};
use super::instruction::NOTHING;
use crate::builtins::{Extent, Handle, Image};

/// The numbers of all samplers. The two modes that repeat need normalised coordinates.
fn sampler_numbers() -> Vec<u32> {
    [0x10, 0x20].into_iter().flat_map(|filter| [0, 1, 2, 3, 4, 5, 7, 9].map(|rest| filter | rest)).collect()
}

impl Translator<'_> {
    /// The sampler for the number that is the argument at `position`. SPIR-V has only constant samplers, so
    /// where an optimiser has merged several numbers, the choice among them is made again.
    pub(super) fn sampler(&self, site: &Site<'_>, position: usize) -> Option<Val> {
        let (e, bits) = (self.e, *site.arguments.get(position)?);
        let numbers =
            self.possible_numbers(self.module[site.call.arguments][position]).unwrap_or_else(sampler_numbers);
        let (&first, rest) = numbers.split_first().filter(|_| bits.ty == Ty::I32)?;
        let choice = |&number: &u32| {
            Some((
                e.compare(Predicate::Eq, bits, e.number(bits.ty, number.into())),
                self.constant_sampler(number)?,
            ))
        };
        let (default, choices) =
            (self.constant_sampler(first)?, rest.iter().map(choice).collect::<Option<Vec<_>>>()?);
        Some(if choices.is_empty() { default } else { e.choose(default, choices) })
    }

    /// The constants that `value` is one of, if a few phis and selects are all that leads to it.
    fn possible_numbers(&self, value: Value) -> Option<Vec<u32>> {
        const MOST_STEPS: usize = 64;
        let (mut pending, mut numbers) = (vec![value], Vec::new());
        for _ in 0..MOST_STEPS {
            match pending.pop() {
                None => {
                    numbers.sort_unstable();
                    numbers.dedup();
                    return Some(numbers);
                }
                Some(Value::Inst(id)) => match self.frame.body[id].op {
                    ir::Op::Select { then, otherwise, .. } => pending.extend([then, otherwise]),
                    ir::Op::Phi(edges) => {
                        pending.extend(self.module[edges].iter().take(MOST_STEPS).map(|edge| edge.value))
                    }
                    _ => break,
                },
                Some(constant) => numbers.push(self.module.bits_of(constant)? as u32),
            }
        }
        None
    }

    /// The bits are those of the `CLK_` constants: normalised coordinates, addressing and filter.
    fn constant_sampler(&self, bits: u32) -> Option<Val> {
        let ty = self.e.handle_type(Handle::Plain(Op::TypeSampler));
        let (addressing, normalized, linear) = (bits >> 1 & 7, bits & 1, bits >> 5 & 1);
        (addressing <= 4).then(|| self.e.op(Op::ConstantSampler, ty, &[addressing, normalized, linear]))
    }

    fn image(&self, value: Val) -> Option<Image> {
        if let Handle::Image(image) = self.e.handle(value.ty)? { Some(image) } else { None }
    }

    /// `read_image*` and `write_image*`.
    pub(super) fn texel(&mut self, op: Op, site: &Site<'_>) -> Option<Val> {
        let (e, ty) = (self.e, site.ty);
        let (&handle, rest) = site.arguments.split_first()?;
        let image = self.image(handle)?;
        let is_sampler = |parameter| self.types.described(parameter).is_some_and(|ty| e.handle(ty).is_some());
        let mut rest = rest.to_vec();
        if let Some(sampler) = rest.first_mut().filter(|sampler| e.is_int(sampler.ty))
            && site.callee.signature.parameters.get(1).is_some_and(is_sampler)
        {
            // SPIR 1.2 passes a sampler as its number.
            *sampler = self.sampler(site, 1)?;
        }
        let extra = if image.is_multisampled() { ImageOperands::Sample } else { ImageOperands::Lod };
        let with = |operands: &[Val], mask: ImageOperands, more: &[Val]| {
            let mask = Some(mask.0).filter(|_| !more.is_empty());
            ids(operands).into_iter().chain(mask).chain(ids(more)).collect::<Vec<_>>()
        };
        match rest[..] {
            [coordinate, ref level @ .., texel] if op == Op::ImageWrite && level.len() < 2 => {
                e.effect(op, &with(&[handle, coordinate, texel], extra, level));
                Some(NOTHING)
            }
            _ if op == Op::ImageWrite => None,
            [sampler, coordinate, ref detail @ ..] if e.handle(sampler.ty).is_some() && detail.len() < 3 => {
                let sampled = e.op(
                    Op::SampledImage,
                    e.handle_type(Handle::SampledImage(image)),
                    &ids(&[handle, sampler]),
                );
                // OpenCL C pads the gradients of a 3D image to four components.
                let trimmed = |&value: &Val| match e.length(value.ty) {
                    Some(4) => {
                        e.build(e.ty(Kind::Vector(e.element(value.ty), 3)), |axis, _| e.extract(value, axis))
                    }
                    _ => value,
                };
                let (base_level, detail) =
                    ([e.null(Ty::FLOAT)], detail.iter().map(trimmed).collect::<Vec<_>>());
                let mask = if detail.len() == 2 { ImageOperands::Grad } else { ImageOperands::Lod };
                let operands =
                    with(&[sampled, coordinate], mask, if detail.is_empty() { &base_level } else { &detail });
                // Sampling gives four components, even of a depth image.
                let texel = e.op(Op::ImageSampleExplicitLod, e.ty(Kind::Vector(e.element(ty), 4)), &operands);
                Some(if texel.ty == ty { texel } else { e.extract(texel, 0) })
            }
            [coordinate, ref level @ ..] if level.len() < 2 => {
                Some(e.op(Op::ImageRead, ty, &with(&[handle, coordinate], extra, level)))
            }
            _ => None,
        }
    }

    /// `get_image_width` and its like.
    pub(super) fn extent(&mut self, extent: Extent, site: &Site<'_>) -> Option<Val> {
        let (e, ty) = (self.e, site.ty);
        let &[handle] = site.arguments else { return None };
        let image = self.image(handle).filter(|_| e.is_int(ty))?;
        let axes = image.coordinates();
        let count = axes + u32::from(image.is_arrayed());
        let size_type = if count == 1 { Ty::I32 } else { e.ty(Kind::Vector(Ty::I32, count)) };
        let size = match image.is_multisampled() || image.dim() == Dim::Buffer {
            true => e.op(Op::ImageQuerySize, size_type, &[handle.id.0]),
            false => e.op(Op::ImageQuerySizeLod, size_type, &[handle.id.0, e.word(0)]),
        };
        let component =
            |index, ty| e.resize(if count == 1 { size } else { e.extract(size, index) }, ty, false);
        match (extent, e.length(ty)) {
            (Extent::Axis(axis), None) if axis < axes => Some(component(axis, ty)),
            (Extent::Layers, None) if image.is_arrayed() => Some(component(axes, ty)),
            (Extent::Axes, Some(_)) => {
                Some(e.build(ty, |axis, ty| if axis < axes { component(axis, ty) } else { e.null(ty) }))
            }
            _ => None,
        }
    }
}
