//! What an instruction does besides giving its result.

use spirvkit_core::spec::{ExtInstSet, GlslStd450, ImageOperands, MemoryAccess, Op, OpenClStd, OperandKind};
use spirvkit_core::{Id, Instruction};

use crate::work::Work;

/// From the most harmless to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Its result depends only on its operands, and it may run where it did not before.
    Total,
    /// Its result depends only on its operands, but it can fault or be costly.
    Pure,
    /// Its result depends on which invocations are active, or must stay in its block.
    Local,
    /// It reads something that can change. It may go if its result is unused.
    Reads,
    /// It is debug information about the instructions near it.
    Marker,
    /// It may do anything.
    Acts,
}

/// The opcodes of the core specification are below this.
const CORE_OPCODES: usize = 512;

static CORE_EFFECTS: [Effect; CORE_OPCODES] = {
    let (mut effects, mut opcode) = ([Effect::Acts; CORE_OPCODES], 0);
    while opcode < CORE_OPCODES {
        effects[opcode] = core_effect(Op(opcode as u32));
        opcode += 1;
    }
    effects
};

const fn is_between(op: Op, first: Op, last: Op) -> bool {
    first.0 <= op.0 && op.0 <= last.0
}

const fn core_effect(op: Op) -> Effect {
    match op {
        Op::Line | Op::NoLine | Op::Nop => Effect::Marker,
        Op::Undef | Op::CopyLogical => Effect::Total,
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod | Op::ConvertFToS | Op::ConvertFToU => {
            Effect::Pure
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::ArrayLength | Op::SizeOf => Effect::Pure,
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::GenericPtrMemSemantics => Effect::Pure,
        Op::Image | Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => Effect::Pure,
        Op::ImageQuerySamples | Op::ImageQueryFormat | Op::ImageQueryOrder => Effect::Pure,
        Op::Load | Op::Phi | Op::Variable | Op::ImageRead | Op::ImageSparseRead => Effect::Reads,
        Op::ImageTexelPointer => Effect::Local,
        Op::ImageWrite => Effect::Acts,
        _ if is_chain(op) => Effect::Pure,
        // Composites; then conversions, arithmetic, relations and bits.
        _ if is_between(op, Op::VectorShuffle, Op::Transpose) => Effect::Total,
        _ if is_between(op, Op::ConvertFToU, Op::BitCount) => Effect::Total,
        _ if is_between(op, Op::SampledImage, Op::ImageQuerySamples) => Effect::Local,
        _ if is_between(op, Op::ImageSparseSampleImplicitLod, Op::ImageSparseTexelsResident) => Effect::Local,
        _ if is_between(op, Op::DPdx, Op::FwidthCoarse) => Effect::Local,
        _ if is_between(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => Effect::Reads,
        _ => Effect::Acts,
    }
}

/// Whether it is an access chain on a typed pointer.
#[inline]
pub const fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain) || is_stepping_chain(op)
}

/// Whether it is an access chain whose first index steps over elements.
#[inline]
pub const fn is_stepping_chain(op: Op) -> bool {
    matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

/// Whether an `OpLoad` or `OpStore` is neither volatile nor part of the memory model's ordering.
#[inline]
pub fn is_plain_access(access: Instruction<'_>) -> bool {
    let mask = MemoryAccess(access.word(if access.op() == Op::Load { 4 } else { 3 }));
    (mask & !(MemoryAccess::Aligned | MemoryAccess::Nontemporal)).is_empty()
}

impl Work<'_> {
    #[inline]
    pub fn effect(&self, instruction: Instruction<'_>) -> Effect {
        match instruction.op() {
            Op::Load if self.facts.has_volatile || !is_plain_access(instruction) => Effect::Acts,
            Op::ImageRead | Op::ImageSparseRead => {
                let ordered = ImageOperands::VolatileTexel | ImageOperands::MakeTexelVisible;
                let is_ordered =
                    self.facts.has_volatile || ImageOperands(instruction.word(5)).intersects(ordered);
                if is_ordered { Effect::Acts } else { Effect::Reads }
            }
            Op::ExtInst => self.extended_effect(instruction),
            op => CORE_EFFECTS.get(op.0 as usize).copied().unwrap_or_else(|| extension_effect(op)),
        }
    }

    fn extended_effect(&self, instruction: Instruction<'_>) -> Effect {
        let is_pointer =
            |&id: &Id| self.type_of(self.resolve(id)).is_some_and(|found| self.is_pointer_type(found));
        match instruction.extended() {
            Some((set, _)) if set.is_debug_info() => Effect::Marker,
            Some((ExtInstSet::GlslStd450, number)) => match GlslStd450(number) {
                GlslStd450::Modf | GlslStd450::Frexp => Effect::Acts,
                GlslStd450::InterpolateAtCentroid | GlslStd450::InterpolateAtSample => Effect::Local,
                GlslStd450::InterpolateAtOffset => Effect::Local,
                _ => Effect::Total,
            },
            Some((ExtInstSet::OpenClStd, number)) => match OpenClStd(number) {
                OpenClStd::vloadn | OpenClStd::vload_half | OpenClStd::vload_halfn => Effect::Reads,
                OpenClStd::vloada_halfn => Effect::Reads,
                _ if instruction.ids_from(5).iter().any(is_pointer) => Effect::Acts,
                _ => Effect::Total,
            },
            Some((ExtInstSet::AmdTrinaryMinMax, _)) => Effect::Total,
            _ => Effect::Acts,
        }
    }

    /// The variable, parameter or other pointer that `pointer` is derived from by chains and casts.
    #[inline]
    pub fn base_of(&self, mut pointer: Id) -> Id {
        for _ in 0..LONGEST_DERIVATION {
            match self.definition(pointer) {
                Some(step) if is_chain(step.op()) || matches!(step.op(), Op::Bitcast | Op::CopyObject) => {
                    pointer = step.id(3);
                }
                _ => break,
            }
        }
        pointer
    }
}

/// How many steps back a pointer is traced. Past that its origin counts as unknown.
const LONGEST_DERIVATION: usize = 16;

fn extension_effect(op: Op) -> Effect {
    match op {
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => Effect::Total,
        Op::FmaKHR | Op::CompositeConstructReplicateEXT => Effect::Total,
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => Effect::Pure,
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => Effect::Pure,
        Op::CooperativeMatrixLengthKHR | Op::ExpectKHR => Effect::Pure,
        Op::UntypedVariableKHR | Op::IsHelperInvocationEXT => Effect::Reads,
        _ => Effect::Acts,
    }
}

/// Whether an instruction can name a function other than by calling it.
#[inline]
pub fn can_name_function(op: Op) -> bool {
    let takes_ids =
        || op.entry().is_some_and(|entry| entry.operands.iter().any(|o| o.kind == OperandKind::IdRef));
    is_between(op, Op::EnqueueKernel, Op::GetKernelMaxNumSubgroups)
        || op.0 as usize >= CORE_OPCODES && takes_ids()
}
