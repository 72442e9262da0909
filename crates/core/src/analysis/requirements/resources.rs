//! What images, arrays of resources, built-ins and logical pointers need.

use std::iter::successors;

use super::needs::{Need, Needs};
use crate::limits::MAX_REQUIREMENT_STEPS;
use crate::spec::{
    AccessQualifier, AddressingModel, BuiltIn, Capability as C, Decoration, Dim, ExecutionModel, ImageFormat,
    ImageOperands, Op, StorageClass, Version,
};
use crate::{Id, Instruction, Operand};

/// The `Sampled` operand of an image type that is used without a sampler.
const STORAGE: u32 = 2;

impl<'m> Needs<'m> {
    #[inline]
    pub(super) fn resources(&mut self, instruction: Instruction<'m>) {
        match instruction.op() {
            Op::TypeImage => self.image_type(instruction),
            Op::TypeSampler if self.is_kernel => self.capability("", &[C::ImageBasic]),
            Op::TypeSampledImage
                if self.defined(instruction.id(2), Op::TypeImage).and_then(|image| image.get(3))
                    == Some(Dim::Buffer) =>
            {
                self.rule(Need {
                    subject: "a buffer image",
                    last_version: Some(Version::V1_5),
                    ..Need::NOTHING
                });
            }
            _ if self.is_kernel => {}
            Op::Decorate => match Decoration(instruction.word(2)) {
                block @ (Decoration::Block | Decoration::BufferBlock) => {
                    _ = self.blocks.insert(instruction.id(1), block)
                }
                Decoration::NonUniform => _ = self.non_uniform.insert(instruction.id(1)),
                _ => {}
            },
            Op::Variable => self.variable(instruction, self.pointee(instruction.id(2))),
            Op::UntypedVariableKHR => self.variable(instruction, self.module.definition(instruction.id(4))),
            Op::TypeStruct => {
                instruction.ids_from(2).iter().for_each(|&member| self.variable_pointer(member))
            }
            Op::TypeArray => self.variable_pointer(instruction.id(2)),
            Op::TypePointer => self.variable_pointer(instruction.id(3)),
            Op::Select | Op::Phi => self.chosen_pointer(instruction),
            Op::ImageRead | Op::ImageSparseRead => {
                self.image_access(instruction.id(3), &[C::StorageImageReadWithoutFormat])
            }
            Op::ImageWrite => self.image_access(instruction.id(1), &[C::StorageImageWriteWithoutFormat]),
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.resource_index(instruction);
                self.built_in_member(instruction);
            }
            Op::FunctionCall | Op::PtrAccessChain | Op::Load | Op::ConstantNull => {
                self.variable_pointer(instruction.id(1));
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.variable_pointer(self.module.type_of(instruction.id(3)).unwrap_or_default());
            }
            // A memory object in the Workgroup class can be passed without variable pointers.
            Op::FunctionParameter
                if self.class_of(instruction.id(1)) == Some(StorageClass::StorageBuffer) =>
            {
                self.variable_pointer(instruction.id(1));
            }
            _ => {}
        }
    }

    fn defined(&self, id: Id, op: Op) -> Option<Instruction<'m>> {
        self.module.definition(id).filter(|found| found.op() == op)
    }

    pub(super) fn class_of(&self, pointer_type: Id) -> Option<StorageClass> {
        let ty = self.module.definition(pointer_type)?;
        ty.get(2).filter(|_| matches!(ty.op(), Op::TypePointer | Op::TypeUntypedPointerKHR))
    }

    fn pointee(&self, pointer: Id) -> Option<Instruction<'m>> {
        self.module.definition(self.defined(self.module.type_of(pointer)?, Op::TypePointer)?.id(3))
    }

    /// The element of an array of resources or of an array of such arrays; or else `ty` itself.
    pub(super) fn without_arrays(&self, ty: Id) -> Id {
        let element = |&ty: &Id| match self.type_and_width(ty) {
            (Op::TypeArray | Op::TypeRuntimeArray, element) => Some(Id(element)),
            _ => None,
        };
        successors(Some(ty), element).take(MAX_REQUIREMENT_STEPS).last().unwrap_or(ty)
    }

    fn image_type(&mut self, image: Instruction<'m>) {
        if self.is_kernel {
            self.capability("", &[C::ImageBasic]);
            if image.get(9) == Some(AccessQualifier::ReadWrite) {
                self.capability("ReadWrite", &[C::ImageReadWrite]);
            }
            return;
        }
        let (dim, is_arrayed, is_storage) =
            (Dim(image.word(3)), image.word(5) == 1, image.word(7) == STORAGE);
        let is_multisampled =
            is_storage && image.word(6) == 1 && !matches!(dim, Dim::SubpassData | Dim::TileImageDataEXT);
        let rules: [(bool, &[C]); 9] = [
            (is_storage && dim == Dim::Dim1D, &[C::Image1D]),
            (is_storage && dim == Dim::Rect, &[C::ImageRect]),
            (is_storage && dim == Dim::Buffer, &[C::ImageBuffer]),
            (is_storage && is_arrayed && dim == Dim::Cube, &[C::ImageCubeArray]),
            (!is_storage && is_arrayed && dim == Dim::Cube, &[C::SampledCubeArray]),
            (is_multisampled, &[C::StorageImageMultisample]),
            (is_multisampled && is_arrayed, &[C::ImageMSArray]),
            (self.type_and_width(image.id(2)) == (Op::TypeInt, 64), &[C::Int64ImageEXT]),
            (self.type_and_width(image.id(2)) == (Op::TypeFloat, 16), &[C::Float16ImageAMD]),
        ];
        for (_, capabilities) in rules.into_iter().filter(|rule| rule.0) {
            self.capability("this sort of image", capabilities);
        }
    }

    fn image_access(&mut self, image: Id, without_format: &'static [C]) {
        let Some(ty) = self.module.type_of(image).and_then(|ty| self.defined(ty, Op::TypeImage)) else {
            return;
        };
        if ty.get(8) == Some(ImageFormat::Unknown) && ty.get(3) != Some(Dim::SubpassData) {
            self.capability("an image of unknown format", without_format);
        }
    }

    pub(super) fn image_operands(&mut self, instruction: Instruction<'m>, operand: Operand<'m>) {
        let mask = ImageOperands(operand.word());
        mask.iter().for_each(|bit| self.entry(bit.entry()));
        let is_gather = matches!(instruction.op(), Op::ImageGather | Op::ImageSparseGather);
        if is_gather && mask.intersects(ImageOperands::Bias | ImageOperands::Lod) {
            self.capability("a bias or a level of detail", &[C::ImageGatherBiasLodAMD]);
        }
        if !mask.contains(ImageOperands::Lod) {
            return;
        }
        let lod = instruction.id(operand.at + 1 + usize::from(mask.contains(ImageOperands::Bias)));
        if self.is_kernel && self.module.constant_bits(lod) != Some(0) {
            self.capability("a level of detail", &[C::ImageMipmap]);
        } else if !self.is_kernel
            && matches!(instruction.op(), Op::ImageRead | Op::ImageWrite | Op::ImageSparseRead)
        {
            self.capability("a level of detail", &[C::ImageReadWriteLodAMD]);
        }
    }

    fn variable(&mut self, variable: Instruction<'m>, pointee: Option<Instruction<'m>>) {
        let Some(pointee) = pointee else { return };
        match StorageClass(variable.word(3)) {
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
                if pointee.op() == Op::TypeRuntimeArray =>
            {
                self.capability("a runtime array of resources", &[C::RuntimeDescriptorArray]);
            }
            StorageClass::Workgroup if self.blocks.contains_key(&pointee.id(1)) => {
                self.capability("a block of work-group memory", &[C::WorkgroupMemoryExplicitLayoutKHR]);
            }
            _ => {}
        }
    }

    fn variable_pointer(&mut self, ty: Id) {
        let capabilities: &[C] = match self.class_of(ty) {
            _ if matches!(self.addressing, AddressingModel::Physical32 | AddressingModel::Physical64) => {
                return;
            }
            Some(StorageClass::StorageBuffer) => &[C::VariablePointersStorageBuffer],
            Some(StorageClass::Workgroup) => &[C::VariablePointers],
            _ => return,
        };
        self.capability("a variable pointer", capabilities);
    }

    /// Choosing between pointers into different buffers takes more than choosing within one.
    fn chosen_pointer(&mut self, choice: Instruction<'m>) {
        self.variable_pointer(choice.id(1));
        if self.class_of(choice.id(1)) != Some(StorageClass::StorageBuffer) {
            return;
        }
        let module = self.module;
        let base = |pointer: &Instruction<'m>| match pointer.op() {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => {
                module.definition(pointer.id(3))
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => module.definition(pointer.id(4)),
            _ => None,
        };
        let roots = choice
            .ids_from(3)
            .iter()
            .filter_map(|&id| successors(module.definition(id), base).take(MAX_REQUIREMENT_STEPS).last());
        // A parameter, a load or a call may yield any buffer, unless the module says otherwise.
        let is_promised = self.declared.contains(&C::VariablePointersStorageBuffer);
        let mut buffers = roots.filter(|root| match root.op() {
            Op::Variable | Op::UntypedVariableKHR => true,
            op => !is_promised && matches!(op, Op::FunctionParameter | Op::Load | Op::FunctionCall),
        });
        if buffers.next().is_some_and(|first| buffers.any(|other| other.index() != first.index())) {
            self.capability("pointers into different buffers", &[C::VariablePointers]);
        }
    }

    /// An index into an array of resources that is not a constant.
    fn resource_index(&mut self, chain: Instruction<'m>) -> Option<()> {
        let (variable, index) = (self.defined(chain.id(3), Op::Variable)?, chain.get(4)?);
        let array =
            self.pointee(chain.id(3)).filter(|ty| matches!(ty.op(), Op::TypeArray | Op::TypeRuntimeArray))?;
        self.module.definition(index).filter(|index| !index.op().is_constant())?;
        let mut element = self.module.definition(self.without_arrays(array.id(2)))?;
        if element.op() == Op::TypeSampledImage {
            element = self.module.definition(element.id(2))?;
        }
        let block = self.blocks.get(&element.id(1)).copied();
        let image = (element.op() == Op::TypeImage).then(|| (Dim(element.word(3)), element.word(7)));
        let both: &[C; 2] = match (StorageClass(variable.word(3)), block, image) {
            (StorageClass::Uniform, Some(Decoration::Block), _) => {
                &[C::UniformBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing]
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, Some(_), _) => {
                &[C::StorageBufferArrayDynamicIndexing, C::StorageBufferArrayNonUniformIndexing]
            }
            (.., Some((Dim::SubpassData, _))) => {
                &[C::InputAttachmentArrayDynamicIndexing, C::InputAttachmentArrayNonUniformIndexing]
            }
            (.., Some((Dim::Buffer, STORAGE))) => {
                &[C::StorageTexelBufferArrayDynamicIndexing, C::StorageTexelBufferArrayNonUniformIndexing]
            }
            (.., Some((Dim::Buffer, _))) => {
                &[C::UniformTexelBufferArrayDynamicIndexing, C::UniformTexelBufferArrayNonUniformIndexing]
            }
            (.., Some((_, STORAGE))) => {
                &[C::StorageImageArrayDynamicIndexing, C::StorageImageArrayNonUniformIndexing]
            }
            _ if matches!(element.op(), Op::TypeImage | Op::TypeSampler) => {
                &[C::SampledImageArrayDynamicIndexing, C::SampledImageArrayNonUniformIndexing]
            }
            _ => return None,
        };
        let is_non_uniform = [chain.id(2), index].iter().any(|id| self.non_uniform.contains(id));
        self.capability("this index", std::slice::from_ref(&both[usize::from(is_non_uniform)]));
        Some(())
    }

    pub(super) fn built_in(&mut self, decoration: Instruction<'m>, built_in: BuiltIn) {
        // Front ends declare all of `gl_PerVertex`, whether or not the shader uses these.
        let is_lazy = matches!(built_in, BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance);
        if is_lazy && decoration.op() == Op::MemberDecorate {
            self.lazy_members.insert((decoration.id(1), decoration.word(2)), built_in);
        } else {
            self.used_built_in(built_in);
        }
    }

    fn used_built_in(&mut self, built_in: BuiltIn) {
        use ExecutionModel as M;
        let has = |wanted: &[M]| wanted.iter().any(|model| self.models.contains(model));
        let is_before_geometry =
            has(&[M::Vertex, M::TessellationEvaluation]) && !has(&[M::Geometry, M::MeshEXT, M::MeshNV]);
        let capabilities: &[C] = match built_in {
            BuiltIn::Layer if is_before_geometry => &[C::ShaderViewportIndexLayerEXT, C::ShaderLayer],
            BuiltIn::ViewportIndex if is_before_geometry => {
                &[C::ShaderViewportIndexLayerEXT, C::ShaderViewportIndex]
            }
            BuiltIn::PointSize if self.models == [M::Geometry] => &[C::GeometryPointSize],
            BuiltIn::PointSize
                if has(&[M::TessellationControl, M::TessellationEvaluation]) && !has(&[M::Vertex]) =>
            {
                &[C::TessellationPointSize]
            }
            _ => return self.entry(built_in.entry()),
        };
        self.capability(built_in.name().unwrap_or_default(), capabilities);
    }

    fn built_in_member(&mut self, chain: Instruction<'m>) -> Option<()> {
        let pointee = self.pointee(chain.id(3)).filter(|_| !self.lazy_members.is_empty())?;
        let is_per_vertex = pointee.op() != Op::TypeStruct;
        let block = if is_per_vertex { pointee.id(2) } else { pointee.id(1) };
        let member = self.module.constant_bits(chain.get(4 + usize::from(is_per_vertex))?)?;
        self.used_built_in(*self.lazy_members.get(&(block, member as u32))?);
        Some(())
    }
}
