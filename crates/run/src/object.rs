//! Images, samplers, pipes and queues as arguments, and the handles that a running kernel has for them.

use spirvkit_core::spec::Op;

use crate::launch::Launch;
use crate::machine::{Bytes, Mapped};
use crate::prepared::Prepared;
use crate::region::RegionId;
use crate::{Argument, ImageLayout, ImageType, ParameterKind, Pipe, Sampler};

/// An argument that a kernel knows only by a handle: one more than its parameter's number.
#[derive(Clone, Debug, Default)]
pub(crate) enum Object {
    #[default]
    None,
    Image(BoundImage),
    Sampler(Sampler),
    Pipe(Pipe),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BoundImage {
    pub layout: ImageLayout,
    /// Where its texels are.
    pub region: RegionId,
    /// For a shader's combined image and sampler.
    pub sampler: Sampler,
}

/// The objects of a dispatch before its arguments are bound.
pub(crate) fn unbound(kernel: &Prepared) -> Vec<Object> {
    let pipes = kernel.pipes.iter().map(|(_, pipe)| Object::Pipe(pipe.clone()));
    kernel.parameters.iter().map(|_| Object::None).chain(pipes).collect()
}

/// The object that a handle stands for.
pub(crate) fn find(objects: &[Object], handle: u64) -> &Object {
    usize::try_from(handle.wrapping_sub(1)).ok().and_then(|at| objects.get(at)).unwrap_or(&Object::None)
}

impl<'a> Launch<'a> {
    /// Binds the argument of an object parameter, and gives the region of its texels, if it has any.
    pub fn bind_object(
        &mut self,
        index: usize,
        region: RegionId,
        argument: &'a mut Argument<'_>,
    ) -> Result<RegionId, String> {
        let (kernel, given) = (self.kernel, argument.describe());
        let parameter = &kernel.parameters[index];
        let ParameterKind::Object { op, declaration } = parameter.kind else {
            return Ok(RegionId::NULL);
        };
        let image_type = ImageType::of(&kernel.module, declaration);
        let mut image = |layout: ImageLayout, bytes: Bytes<'a>, sampler| {
            layout
                .check_length(bytes.len())
                .map_err(|error| format!("{}: {error}", parameter.describe(index)))?;
            self.memory[region.index()] =
                Mapped { size: bytes.len() as u64, bytes, ..self.memory[region.index()] };
            Ok::<_, String>(Object::Image(BoundImage { layout, region, sampler }))
        };
        let object = match argument {
            Argument::Image(layout, texels) => image(*layout, Bytes::writable(texels), Sampler::default())?,
            Argument::InputImage(layout, texels) => {
                image(*layout, Bytes::read_only(texels), Sampler::default())?
            }
            Argument::SampledImage(layout, texels, sampler) if kernel.is_shader => {
                image(*layout, Bytes::read_only(texels), *sampler)?
            }
            Argument::Sampler(sampler) => Object::Sampler(*sampler),
            Argument::Pipe(pipe) => Object::Pipe(pipe.clone()),
            Argument::SameAs(other) => self.objects[..index].get(*other).cloned().unwrap_or_default(),
            Argument::Queue if op == Op::TypeQueue => return Ok(RegionId::NULL),
            Argument::Null if parameter.is_optional => return Ok(RegionId::NULL),
            _ => Object::None,
        };
        let region = match (&object, image_type, op) {
            (Object::Image(image), Some(ty), _) => {
                ty.check(&image.layout).map_err(|error| format!("{}: {error}", parameter.describe(index)))?;
                image.region
            }
            (Object::Sampler(_), _, Op::TypeSampler) | (Object::Pipe(_), _, Op::TypePipe) => RegionId::NULL,
            _ => {
                return Err(parameter.refusal(index, &given));
            }
        };
        self.objects[index] = object;
        Ok(region)
    }
}
