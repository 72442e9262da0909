//! Images and samplers, by OpenCL C's functions.

use spirvkit_bitcode::{Type, TypeId};
use spirvkit_core::spec::{ImageOperands, Op};
use spirvkit_core::{Id, Instruction};

use super::call::{Argument, Sort};
use super::emit::{Val, mistyped};
use super::{Result, Stop, Translator};
use crate::builtins::{self, Extent, Form, Handle, Image, Target};

impl Translator<'_> {
    /// The bits are those of the `CLK_` constants: normalised coordinates, addressing and filter.
    pub(super) fn sampler(&mut self, definition: Instruction<'_>, ty: TypeId) -> Result {
        let [addressing @ ..=4, normalized @ ..=1, filter @ ..=1] = [3, 4, 5].map(|at| definition.word(at))
        else {
            return Err(mistyped());
        };
        let bits = self.int(normalized | addressing << 1 | 16 << filter);
        self.pure_call("__translate_sampler_initializer", &[Argument::new(bits)], ty)
    }

    fn image(&mut self, id: Id) -> Result<(Val, Image)> {
        let val = self.value(id)?;
        if let Some(Handle::Image(image)) = self.handle(val.ty) {
            Ok((val, image))
        } else {
            Err(Stop::NoFunction)
        }
    }

    /// `read_image*` and `write_image*`.
    pub(super) fn texel(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let (op, first) = (instruction.op(), instruction.op().shape().first_argument());
        let (mut image, mut sampler) = (instruction.id(first), None);
        if op == Op::ImageSampleExplicitLod {
            let both = Some(self.definition(image)?).filter(|own| own.op() == Op::SampledImage);
            (image, sampler) = both.map(|both| (both.id(3), Some(both.id(4)))).ok_or(Stop::NoFunction)?;
        }
        let (handle, image) = self.image(image)?;
        let mask_at = first + 2 + usize::from(op == Op::ImageWrite);
        let details = self.image_details(instruction, mask_at)?;
        let mut values = vec![handle];
        values.extend(sampler.map(|sampler| self.value(sampler)).transpose()?);
        values.push(self.coordinate(instruction.id(first + 1), &image)?);
        for detail in details {
            values.push(self.with_length(detail, self.length(detail.ty).unwrap_or(1).next_power_of_two())?);
        }
        let mut arguments: Vec<_> = values.into_iter().map(Argument::new).collect();
        let written = (op == Op::ImageWrite).then(|| self.value(instruction.id(3))).transpose()?;
        let element = self.element(written.map_or(ty, |texel| texel.ty));
        let unsigned = instruction.word(mask_at) & ImageOperands::ZeroExtend.0 != 0;
        let suffix = match self.out[element] {
            Type::Float => "f",
            Type::Half => "h",
            Type::Int(32) if unsigned => "ui",
            Type::Int(32) => "i",
            _ => return Err(Stop::NoFunction),
        };
        let channels = if image.is_depth() { 1 } else { 4 };
        if let Some(texel) = written {
            arguments.push(Argument::new(self.with_length(texel, channels)?).unsigned(unsigned));
            return self.call_built_in(&format!("write_image{suffix}"), &arguments, ty, Sort::Effectful);
        }
        let returned = if channels == 1 { element } else { self.vector_of(element, channels) };
        let texel =
            self.call_built_in(&format!("read_image{suffix}"), &arguments, returned, Sort::Effectful)?;
        self.with_length(texel, self.length(ty).unwrap_or(1))
    }

    /// The level of detail, the gradients or the sample. The base level goes without saying.
    fn image_details(&mut self, instruction: Instruction<'_>, mask_at: usize) -> Result<Vec<Val>> {
        use ImageOperands as I;
        let mask = I(instruction.word(mask_at) & !(I::SignExtend.0 | I::ZeroExtend.0 | I::Nontemporal.0));
        let details =
            instruction.ids_from(mask_at + 1).iter().map(|&id| self.value(id)).collect::<Result<Vec<_>>>()?;
        match (mask, &details[..]) {
            (I::Lod, &[level]) if self.is_null(level) => Ok(Vec::new()),
            (I::Lod, _) if instruction.op() == Op::ImageRead => Err(Stop::NoFunction),
            (I::None | I::Lod | I::Grad | I::Sample, _) => Ok(details),
            _ => Err(Stop::NoFunction),
        }
    }

    /// OpenCL C has four components where three would do, and its integers are `int`.
    fn coordinate(&mut self, id: Id, image: &Image) -> Result {
        let length = (image.coordinates() + u32::from(image.is_arrayed())).next_power_of_two();
        let coordinate = self.value(id).and_then(|val| self.with_length(val, length))?;
        let ints = self.integers(32, coordinate.ty);
        if self.is_float(coordinate.ty) { Ok(coordinate) } else { self.resize(coordinate, ints, true) }
    }

    /// The size of an image's base level, from `get_image_width` and its like.
    pub(super) fn extent(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let (op, (handle, image)) = (instruction.op(), self.image(instruction.id(3))?);
        let level = instruction.get(4).map(|level| self.value(level)).transpose()?;
        if level.is_some_and(|level| !self.is_null(level)) {
            return Err(Stop::NoFunction);
        }
        let mut sizes = Vec::new();
        for extent in
            (0..image.coordinates()).map(Extent::Axis).chain(image.is_arrayed().then_some(Extent::Layers))
        {
            let row = builtins::targeting(Target::Core(op)).find(|row| row.form == Form::Extent(extent));
            let returned = if extent == Extent::Layers { self.common.size } else { self.common.int };
            let size =
                self.pure_call(&row.ok_or(Stop::NoFunction)?.name, &[Argument::new(handle)], returned)?;
            sizes.push(self.resize(size, self.element(ty), false)?);
        }
        if let [only] = sizes[..] { Ok(only) } else { self.gather(&sizes, ty) }
    }
}
