//! What the widths and shapes of types need.

use super::needs::Needs;
use crate::spec::{
    Capability as C, Class, CooperativeMatrixLayout, Decoration, ExtInstSet, FPEncoding, Op, OpenClStd,
    StorageClass,
};
use crate::{Id, Instruction};

/// A set of [`Narrow::KINDS`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Narrow(u8);

impl Narrow {
    pub const NONE: Self = Self(0);
    /// Each type that may be limited to storage, and the capability that lifts the limits.
    const KINDS: [(&str, &[C]); 3] = [
        ("an 8-bit integer", &[C::Int8]),
        ("a 16-bit integer", &[C::Int16]),
        ("a 16-bit float", &[C::Float16]),
    ];
    const INT8: usize = 0;
    const INT16: usize = 1;
    const FLOAT16: usize = 2;

    fn kinds(self) -> impl Iterator<Item = usize> {
        (0..Self::KINDS.len()).filter(move |kind| self.0 >> kind & 1 != 0)
    }
}

impl<'m> Needs<'m> {
    #[inline]
    pub(super) fn types(&mut self, instruction: Instruction<'m>) {
        let op = instruction.op();
        if op.is_type() {
            return self.type_declaration(instruction);
        }
        if self.narrow_types.iter().any(Option::is_some) {
            self.narrow_value(instruction);
        }
        match op {
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot_product(instruction.id(3));
            }
            Op::Dot if self.encoding(instruction.id(1)) == Some(FPEncoding::BFloat16KHR) => {
                self.capability("bfloat16", &[C::BFloat16DotProductKHR]);
            }
            Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE => {
                let vector = self.module.type_of(instruction.id(3)).unwrap_or_default();
                let capabilities: &[C] = match self.encoding(Id(self.type_and_width(vector).1)) {
                    Some(_) => &[C::DotProductBFloat16AccVALVE],
                    None if op == Op::FDot2MixAcc32VALVE => &[C::DotProductFloat16AccFloat32VALVE],
                    None => &[C::DotProductFloat16AccFloat16VALVE],
                };
                self.capability("this input type", capabilities);
            }
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
                let layout = self.module.constant_bits(instruction.id(op.shape().min_words as usize - 1));
                let is_plain =
                    layout.is_none_or(|layout| layout <= CooperativeMatrixLayout::ColumnMajorKHR.0.into());
                if !is_plain {
                    self.capability("this layout", &[C::CooperativeMatrixLayoutsARM]);
                }
            }
            Op::Decorate if instruction.get(2) == Some(Decoration::FPRoundingMode) => {
                self.rounded(instruction.id(1))
            }
            Op::AtomicStore => self.atomic(op, self.module.type_of(instruction.id(4)).unwrap_or_default()),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => self.atomic(op, instruction.id(1)),
            _ if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => self.atomic(op, instruction.id(1)),
            _ => {}
        }
    }

    /// The opcode that defines `id` and the word after its result: a width, for a scalar type.
    pub(super) fn type_and_width(&self, id: Id) -> (Op, u32) {
        self.module.definition(id).map_or((Op::Nop, 0), |ty| (ty.op(), ty.word(2)))
    }

    fn encoding(&self, id: Id) -> Option<FPEncoding> {
        self.module.definition(id).filter(|ty| ty.op() == Op::TypeFloat)?.get(3)
    }

    fn type_declaration(&mut self, ty: Instruction<'m>) {
        if ty.op() == Op::TypeVector && self.class_of(ty.id(2)).is_some() {
            self.capability("pointers as components", &[C::MaskedGatherScatterINTEL]);
        }
        match (ty.op(), ty.word(2), ty.word(3)) {
            (Op::TypeInt, 32, _) | (Op::TypeFloat, 32, _) => {}
            (Op::TypeInt, 8, _) => self.narrow_type(ty, Narrow::INT8),
            (Op::TypeInt, 16, _) => self.narrow_type(ty, Narrow::INT16),
            (Op::TypeInt, 64, _) => self.capability("a 64-bit integer", &[C::Int64]),
            (Op::TypeInt, 4, _) => {
                self.capability("a 4-bit integer", &[C::Int4TypeINTEL, C::ArbitraryPrecisionIntegersALTERA]);
            }
            (Op::TypeInt, ..) => self.capability("this width", &[C::ArbitraryPrecisionIntegersALTERA]),
            (Op::TypeFloat, 16, _) if ty.words().len() == 3 => self.narrow_type(ty, Narrow::FLOAT16),
            (Op::TypeFloat, 64, _) => self.capability("a 64-bit float", &[C::Float64]),
            (Op::TypeVector, _, 8 | 16) => {
                self.capability("8 or 16 components", &[C::Vector16, C::LongVectorEXT, C::VectorAnyINTEL]);
            }
            (Op::TypeVector, _, 0 | 1 | 5..) => {
                self.capability("this number of components", &[C::VectorAnyINTEL, C::LongVectorEXT]);
            }
            (Op::TypePointer, class, pointee) => {
                return self.narrow_pointee(StorageClass(class), Id(pointee));
            }
            (Op::TypeCooperativeMatrixKHR, component, _) => match self.encoding(Id(component)) {
                Some(FPEncoding::BFloat16KHR) => {
                    self.capability("bfloat16", &[C::BFloat16CooperativeMatrixKHR])
                }
                Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => {
                    self.capability("an 8-bit float", &[C::Float8CooperativeMatrixEXT]);
                }
                _ => {}
            },
            _ => {}
        }
        let mut inside = self.narrow[ty.id(1)];
        ty.for_each_use(|_, id| inside.0 |= self.narrow[id].0);
        match ty.op() {
            Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix => self.narrow[ty.id(1)] = inside,
            Op::TypeArray | Op::TypeRuntimeArray => self.narrow[ty.id(1)] = self.narrow[ty.id(2)],
            Op::TypeStruct => self.narrow[ty.id(1)] = inside,
            _ => self.compute_with(inside),
        }
    }

    fn narrow_type(&mut self, ty: Instruction<'m>, kind: usize) {
        if self.is_kernel && kind != Narrow::FLOAT16 {
            return self.compute_with(Narrow(1 << kind));
        }
        self.narrow[ty.id(1)] = Narrow(1 << kind);
        self.narrow_types[kind].get_or_insert((self.at, false));
    }

    fn compute_with(&mut self, narrow: Narrow) {
        for kind in narrow.kinds() {
            self.capability(Narrow::KINDS[kind].0, Narrow::KINDS[kind].1);
            // Nothing more can be needed for its values, so they go unwatched.
            self.narrow_types[kind] = None;
        }
    }

    /// A kernel may only point to halves, and a shader only load, store and convert narrow values.
    fn narrow_value(&mut self, instruction: Instruction<'m>) {
        let (op, ty) = (instruction.op(), instruction.result_type().unwrap_or_default());
        let mut narrow = self.narrow[ty];
        if !self.is_kernel {
            if narrow != Narrow::NONE {
                self.narrow[instruction.id(2)] = narrow;
            }
            let is_aggregate = || matches!(self.type_and_width(ty).0, Op::TypeStruct | Op::TypeArray);
            let is_storage = match op {
                Op::Load | Op::CopyObject => narrow == Narrow::NONE || !is_aggregate(),
                Op::Store | Op::UConvert | Op::SConvert | Op::FConvert => true,
                Op::UntypedVariableKHR | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                    true
                }
                _ => {
                    instruction.is_non_semantic()
                        || matches!(op.class(), Some(Class::Debug | Class::Annotation))
                }
            };
            if op == Op::UntypedVariableKHR {
                self.narrow_pointee(StorageClass(instruction.word(3)), instruction.id(4));
            }
            if is_storage {
                return;
            }
            instruction.for_each_use(|_, id| narrow.0 |= self.narrow[id].0);
        }
        self.compute_with(narrow);
    }

    fn narrow_pointee(&mut self, class: StorageClass, pointee: Id) {
        use StorageClass as S;
        let block = self.blocks.get(&self.without_arrays(pointee)).copied();
        for kind in self.narrow[pointee].kinds() {
            let by_width: [&'static [C]; 2] = match (class, block) {
                _ if self.is_kernel => [&[], &[C::Float16Buffer, C::Float16]],
                (S::StorageBuffer | S::PhysicalStorageBuffer, _) => {
                    [&[C::StorageBuffer8BitAccess], &[C::StorageBuffer16BitAccess]]
                }
                (S::Uniform, Some(Decoration::BufferBlock)) => {
                    [&[C::UniformAndStorageBuffer8BitAccess], &[C::StorageBuffer16BitAccess]]
                }
                (S::Uniform, Some(_)) => {
                    [&[C::UniformAndStorageBuffer8BitAccess], &[C::UniformAndStorageBuffer16BitAccess]]
                }
                // A pointer into a block needs nothing that the pointer to the block does not.
                (S::Uniform, None) => continue,
                (S::PushConstant, _) => [&[C::StoragePushConstant8], &[C::StoragePushConstant16]],
                (S::Input | S::Output, _) => [&[], &[C::StorageInputOutput16]],
                (S::Workgroup, Some(_)) => [
                    &[C::WorkgroupMemoryExplicitLayout8BitAccessKHR],
                    &[C::WorkgroupMemoryExplicitLayout16BitAccessKHR],
                ],
                _ => [&[], &[]],
            };
            match by_width[usize::from(kind != Narrow::INT8)] {
                [] => self.compute_with(Narrow(1 << kind)),
                capabilities => {
                    self.capability("a narrow type in this storage class", capabilities);
                    self.narrow_types[kind].iter_mut().for_each(|(_, is_stored)| *is_stored = true);
                }
            }
        }
    }

    /// A narrow type that nothing stores or computes with still needs a capability to be declared.
    pub(super) fn unstored_narrow_types(&mut self) {
        for (kind, declaration) in self.narrow_types.into_iter().enumerate() {
            let Some((at, false)) = declaration else { continue };
            self.at = at;
            if self.is_kernel {
                self.capability(Narrow::KINDS[kind].0, &[C::Float16Buffer, C::Float16]);
            } else {
                self.compute_with(Narrow(1 << kind));
            }
        }
    }

    fn rounded(&mut self, id: Id) {
        let square_root = Some((ExtInstSet::OpenClStd, OpenClStd::sqrt.0));
        if self
            .module
            .definition(id)
            .is_some_and(|found| found.op() == Op::FDiv || found.extended() == square_root)
        {
            self.capability("a rounded quotient or root", &[C::RoundedDivideSqrtINTEL]);
        }
    }

    fn integer_dot_product(&mut self, input: Id) {
        let Some(ty) = self.module.type_of(input).and_then(|ty| self.module.definition(ty)) else { return };
        let capabilities: &[C] = match (ty.op(), self.type_and_width(ty.id(2)).1, ty.word(3)) {
            (Op::TypeInt, ..) => &[C::DotProductInput4x8BitPacked],
            (_, 8, 4) => &[C::DotProductInput4x8Bit, C::DotProductInputAll],
            _ => &[C::DotProductInputAll],
        };
        self.capability("this input type", capabilities);
    }

    fn atomic(&mut self, op: Op, ty: Id) {
        let capabilities: &[C] = match (op, self.type_and_width(ty)) {
            (_, (Op::TypeInt, 64)) => &[C::Int64Atomics],
            (_, (Op::TypeVector, _)) => &[C::AtomicFloat16VectorNV],
            (Op::AtomicFAddEXT, (_, 16)) => &[C::AtomicFloat16AddEXT],
            (Op::AtomicFAddEXT, (_, 32)) => &[C::AtomicFloat32AddEXT],
            (Op::AtomicFAddEXT, (_, 64)) => &[C::AtomicFloat64AddEXT],
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, (_, 16)) => &[C::AtomicFloat16MinMaxEXT],
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, (_, 32)) => &[C::AtomicFloat32MinMaxEXT],
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, (_, 64)) => &[C::AtomicFloat64MinMaxEXT],
            _ => return,
        };
        self.capability("this type", capabilities);
    }
}
