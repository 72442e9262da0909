//! Image instructions: what their operands are. The other modules here carry them out.
//!
//! A sampled image's handle has the image's in its low half and the sampler's in its high half.

mod access;
mod batch;
mod query;
mod texels;

use std::ops::Range;

pub(crate) use batch::ImageRoom;
use spirvkit_core::spec::{Dim, ImageOperands, Op};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::Scalar;

use crate::image::format::{Encoding, from_float, to_float};
use crate::ir::{Effect, Parts, Value};
use crate::lower::Lowering;
use crate::region::RegionId;
use crate::{Error, ImageType, Result, Sampler};

/// In a kernel, the handle of an `OpConstantSampler` is this bit and its three literals.
const CONSTANT_SAMPLER: u64 = 1 << 15;

/// What an instruction does with an image.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Sample,
    Gather,
    Fetch,
    Write,
    /// Gives the level that would be sampled, and the level of detail.
    QueryLevel,
    /// Gives a pointer to a texel.
    Point,
}

/// One image instruction. The ranges are of its operands, and empty for what it lacks.
/// Operand 0 is the handle. All but that and the texel are 32 bits wide.
struct Request {
    action: Action,
    image: ImageType,
    is_kernel: bool,
    /// How many bits the image's part of the handle has.
    handle_bits: u32,
    /// The type that channels are read or written as: a 32-bit float or an integer.
    channel: Scalar,
    has_integer_coordinates: bool,
    coordinates: Range<usize>,
    /// An integer without a sampler; with one, a float that is added to what `steps` give.
    level: Range<usize>,
    least_level: Range<usize>,
    /// Three derivatives in x, then three in y.
    steps: Range<usize>,
    /// One offset; or for a gather, perhaps four.
    offsets: Range<usize>,
    sample: Range<usize>,
    reference: Range<usize>,
    component: Range<usize>,
    texel: Range<usize>,
}

/// How the opcode varies its action.
#[derive(Clone, Copy, Default)]
struct Variant {
    is_sparse: bool,
    is_projective: bool,
    has_reference: bool,
    is_implicit: bool,
}

fn classify(op: Op) -> Option<(Action, Variant)> {
    // The sparse instructions repeat the others in order, and the eight that sample count in binary.
    let is_sparse = (Op::ImageSparseSampleImplicitLod.0..=Op::ImageSparseDrefGather.0).contains(&op.0);
    let plain = if is_sparse {
        Op(op.0 - Op::ImageSparseSampleImplicitLod.0 + Op::ImageSampleImplicitLod.0)
    } else {
        op
    };
    let variant = Variant { is_sparse, ..Variant::default() };
    Some(match (plain, plain.0.wrapping_sub(Op::ImageSampleImplicitLod.0)) {
        (_, bits @ 0..8) => {
            let [is_explicit, has_reference, is_projective] = [1, 2, 4].map(|bit| bits & bit != 0);
            (Action::Sample, Variant { is_implicit: !is_explicit, has_reference, is_projective, is_sparse })
        }
        (Op::ImageGather, _) => (Action::Gather, variant),
        (Op::ImageDrefGather, _) => (Action::Gather, Variant { has_reference: true, ..variant }),
        (Op::ImageFetch | Op::ImageRead, _) => (Action::Fetch, variant),
        (Op::ImageSparseRead, _) => (Action::Fetch, Variant { is_sparse: true, ..variant }),
        (Op::ImageWrite, _) => (Action::Write, variant),
        (Op::ImageQueryLod, _) => (Action::QueryLevel, Variant { is_implicit: true, ..variant }),
        _ => return None,
    })
}

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let value = match inst.op() {
        Op::ConstantSampler => constant_sampler(cx, inst)?,
        Op::SampledImage => {
            let [image, sampler] = [cx.scalar(inst.id(3))?, cx.scalar(inst.id(4))?];
            let sampler = cx.op_with(Op::ShiftLeftLogical, sampler, handle_bits(cx).into());
            cx.op(Op::BitwiseOr, cx.out.address, &[image, sampler])
        }
        Op::Image => {
            let both = cx.scalar(inst.id(3))?;
            cx.op_with(Op::BitwiseAnd, both, (1 << handle_bits(cx)) - 1)
        }
        // Every texel is resident.
        Op::ImageSparseTexelsResident => cx.constant(Scalar::Bool, 1),
        Op::ImageTexelPointer => return texel_pointer(cx, inst).map(Some),
        op if let Some((action, variant)) = classify(op) => {
            return access(cx, inst, action, variant).map(Some);
        }
        _ => return query::lower(cx, inst),
    };
    Ok(Some(Parts::from_elem(value, 1)))
}

/// A channel of a texel operand, as a format takes it. OpenCL saturates a signed normalised channel at
/// its least integer, and Vulkan at -1.
#[inline(always)]
fn written(channel: Scalar, is_kernel: bool, encoding: Encoding, bits: u64) -> u64 {
    match encoding {
        Encoding::Signed => channel.signed(bits) as u64,
        Encoding::Snorm if !is_kernel => from_float(to_float(bits).clamp(-1.0, 1.0)),
        _ => bits,
    }
}

fn handle_bits(cx: &Lowering<'_>) -> u32 {
    cx.out.address.width() / 2
}

fn constant_sampler(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Value> {
    let [addressing, normalized, filter] = [3, 4, 5].map(|at| inst.word(at));
    Sampler::constant([addressing, normalized, filter]).ok_or_else(|| cx.unsupported(inst))?;
    let literals = addressing << 2 | normalized.min(1) << 1 | filter;
    Ok(cx.constant(cx.out.address, CONSTANT_SAMPLER | u64::from(literals)))
}

fn image_type(cx: &Lowering<'_>, ty: Id) -> Result<ImageType> {
    let image = ImageType::of(cx.module, ty).ok_or_else(|| cx.invalid("it works on no image"))?;
    match image.dim {
        Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube | Dim::Rect | Dim::Buffer => Ok(image),
        dim => Err(Error::Unsupported(format!("an image of the dimensionality {dim}"))),
    }
}

/// Collects the operands of a request.
struct Operands<'c, 'm> {
    cx: &'c mut Lowering<'m>,
    values: Parts,
}

impl Operands<'_, '_> {
    fn push(&mut self, values: &[Value]) -> Range<usize> {
        self.values.extend_from_slice(values);
        self.values.len() - values.len()..self.values.len()
    }

    /// The scalars of `id` as `to`, which is a float or an integer type.
    fn converted(&mut self, id: Id, to: Scalar) -> Result<Parts> {
        let from = self.cx.component_of(id)?;
        let op = match (from.is_float(), to.is_float()) {
            (true, true) => Op::FConvert,
            (true, false) => Op::ConvertFToS,
            (false, true) => Op::ConvertSToF,
            (false, false) => Op::SConvert,
        };
        Ok(self.cx.parts(id)?.into_iter().map(|part| self.cx.convert(op, to, from, part)).collect())
    }

    fn add(&mut self, id: Id, to: Scalar) -> Result<Range<usize>> {
        let values = self.converted(id, to)?;
        Ok(self.push(&values))
    }

    fn add_steps(&mut self, steps: [Parts; 2]) -> Range<usize> {
        let zero = self.cx.constant(Scalar::F32, 0);
        let padded = steps.iter().flat_map(|step| step.iter().copied().chain([zero; 3]).take(3));
        self.push(&padded.collect::<Parts>())
    }

    /// Takes the Image Operands mask at word `at`, and the ids after it.
    fn add_optional(&mut self, request: &mut Request, inst: Instruction<'_>, at: usize) -> Result<()> {
        let mut ids = inst.ids_from(at + 1).iter().copied();
        let mut next = || ids.next().unwrap_or(Id::NONE);
        let is_sampled = matches!(request.action, Action::Sample | Action::Gather);
        for flag in (0..32).map(|bit| inst.word(at) & 1 << bit).filter(|&flag| flag != 0) {
            match ImageOperands(flag) {
                ImageOperands::Bias | ImageOperands::Lod if request.action != Action::Gather => {
                    request.level = self.add(next(), if is_sampled { Scalar::F32 } else { Scalar::I32 })?;
                }
                ImageOperands::Grad => {
                    let steps = [self.converted(next(), Scalar::F32)?, self.converted(next(), Scalar::F32)?];
                    request.steps = self.add_steps(steps);
                }
                ImageOperands::ConstOffset
                | ImageOperands::Offset
                | ImageOperands::ConstOffsets
                | ImageOperands::Offsets => {
                    request.offsets = self.add(next(), Scalar::I32)?;
                }
                ImageOperands::Sample => request.sample = self.add(next(), Scalar::I32)?,
                ImageOperands::MinLod => request.least_level = self.add(next(), Scalar::F32)?,
                ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => drop(next()),
                ImageOperands::NonPrivateTexel
                | ImageOperands::VolatileTexel
                | ImageOperands::Nontemporal => {}
                // The image's format says how its integers extend.
                ImageOperands::SignExtend | ImageOperands::ZeroExtend => {}
                other => return Err(Error::Unsupported(format!("{} with the operand {other}", inst.op()))),
            }
        }
        Ok(())
    }

    /// Takes the coordinates, and what is derived from them.
    fn add_coordinates(
        &mut self,
        request: &mut Request,
        id: Id,
        reference: Option<Id>,
        variant: Variant,
    ) -> Result<()> {
        let is_sampled = matches!(request.action, Action::Sample | Action::Gather | Action::QueryLevel);
        request.has_integer_coordinates = !is_sampled || !self.cx.component_of(id)?.is_float();
        let mut coordinates =
            self.converted(id, if request.has_integer_coordinates { Scalar::I32 } else { Scalar::F32 })?;
        let mut reference =
            reference.map(|id| self.converted(id, Scalar::F32)).transpose()?.unwrap_or_default();
        let spatial = request.image.axes() + usize::from(request.image.is_cube());
        if let Some(&divisor) = coordinates.get(spatial).filter(|_| variant.is_projective) {
            for value in coordinates[..spatial].iter_mut().chain(&mut reference) {
                *value = self.cx.op(Op::FDiv, Scalar::F32, &[*value, divisor]);
            }
        }
        coordinates.truncate(spatial + usize::from(request.image.is_arrayed));
        (request.coordinates, request.reference) = (self.push(&coordinates), self.push(&reference));
        if variant.is_implicit {
            coordinates.truncate(spatial);
            let steps = [0, 1].map(|axis| self.cx.derivative(Scalar::F32, &coordinates, axis, false));
            request.steps = self.add_steps(steps);
        }
        Ok(())
    }
}

impl Request {
    fn new(cx: &Lowering<'_>, action: Action, image: ImageType, channel: Scalar) -> Self {
        Self {
            action,
            image,
            is_kernel: !cx.entry.is_shader,
            handle_bits: handle_bits(cx),
            channel: if channel.is_float() { Scalar::F32 } else { channel },
            has_integer_coordinates: true,
            coordinates: 0..0,
            level: 0..0,
            least_level: 0..0,
            steps: 0..0,
            offsets: 0..0,
            sample: 0..0,
            reference: 0..0,
            component: 0..0,
            texel: 0..0,
        }
    }
}

fn access(cx: &mut Lowering<'_>, inst: Instruction<'_>, action: Action, variant: Variant) -> Result<Parts> {
    let first = if action == Action::Write { 1 } else { 3 };
    let texel_type = match action {
        Action::Write => cx.type_of(inst.id(3))?,
        _ if variant.is_sparse => cx.types.element(inst.id(1), 1)?.0,
        _ => inst.id(1),
    };
    let (scalar, image) = (cx.types.component(texel_type)?, image_type(cx, cx.type_of(inst.id(first))?)?);
    let mut request = Request::new(cx, action, image, scalar);
    let mut operands = Operands { values: cx.exactly::<1>(inst.id(first))?[..].into(), cx };
    let third = inst.id(first + 2);
    operands.add_coordinates(
        &mut request,
        inst.id(first + 1),
        variant.has_reference.then_some(third),
        variant,
    )?;
    match action {
        Action::Write => request.texel = operands.add(third, request.channel)?,
        Action::Gather if !variant.has_reference => request.component = operands.add(third, Scalar::I32)?,
        _ => {}
    }
    let has_third = variant.has_reference || matches!(action, Action::Write | Action::Gather);
    operands.add_optional(&mut request, inst, first + 2 + usize::from(has_third))?;

    let Operands { cx, values } = operands;
    if action == Action::Write {
        return Ok(cx.custom(Effect::Output, &values, &[], move |call| request.run(call)));
    }
    let (channel, count) = (request.channel, cx.types.count(texel_type)?.min(4));
    let texel =
        cx.custom(Effect::None, &values, &[channel.bytes() as u8; 4][..count], move |call| request.run(call));
    let mut parts = Parts::new();
    if variant.is_sparse {
        parts.push(cx.constant(cx.types.component(cx.types.element(inst.id(1), 0)?.0)?, 0));
    }
    parts.extend(texel.into_iter().map(|part| cx.convert(Op::FConvert, scalar, channel, part)));
    Ok(parts)
}

fn texel_pointer(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (ty, pointer) = (cx.types.pointer(cx.type_of(inst.id(3))?)?.1, cx.pointer(inst.id(3))?);
    let channel = cx.types.component(cx.types.pointer(inst.id(1))?.1)?;
    let mut request = Request { channel, ..Request::new(cx, Action::Point, image_type(cx, ty)?, channel) };
    let mut operands = Operands { values: cx.load(pointer, ty, Default::default(), None)?, cx };
    operands.add_coordinates(&mut request, inst.id(4), None, Variant::default())?;
    request.sample = operands.add(inst.id(5), Scalar::I32)?;
    let Operands { cx, values } = operands;
    Ok(cx.custom(Effect::None, &values, &[cx.address_size(), RegionId::SIZE], move |call| request.run(call)))
}
