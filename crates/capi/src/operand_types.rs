//! The numbers that `libspirv.h` gives to the grammar's operand kinds and extended sets.

use spirvkit::Context;
use spirvkit::spec::{ExtInstSet as Set, OperandKind as K};

/// `spv_operand_type_t`. The kinds that it lacks are not those of any parsed operand.
pub fn operand_type(kind: K) -> u32 {
    match kind {
        K::IdRef => 1,
        K::IdResultType => 2,
        K::IdResult => 3,
        K::IdMemorySemantics => 4,
        K::IdScope => 5,
        K::LiteralInteger => 6,
        K::LiteralExtInstInteger => 7,
        K::LiteralSpecConstantOpInteger => 8,
        K::LiteralContextDependentNumber => 9,
        K::LiteralFloat => 10,
        K::LiteralString => 11,
        K::SourceLanguage => 12,
        K::ExecutionModel => 13,
        K::AddressingModel => 14,
        K::MemoryModel => 15,
        K::ExecutionMode => 16,
        K::StorageClass => 17,
        K::Dim => 18,
        K::SamplerAddressingMode => 19,
        K::SamplerFilterMode => 20,
        K::ImageFormat => 21,
        K::ImageChannelOrder => 22,
        K::ImageChannelDataType => 23,
        K::FPRoundingMode => 24,
        K::LinkageType => 25,
        K::AccessQualifier => 26,
        K::FunctionParameterAttribute => 27,
        K::Decoration => 28,
        K::BuiltIn => 29,
        K::GroupOperation => 30,
        K::KernelEnqueueFlags => 31,
        K::KernelProfilingInfo => 32,
        K::Capability => 33,
        K::FPEncoding => 34,
        K::ImageOperands => 35,
        K::FPFastMathMode => 36,
        K::SelectionControl => 37,
        K::LoopControl => 38,
        K::FunctionControl => 39,
        K::MemoryAccess => 40,
        K::FragmentShadingRate => 41,
        K::DebugInfoFlags => 56,
        K::DebugBaseTypeAttributeEncoding => 57,
        K::DebugCompositeType => 58,
        K::DebugTypeQualifier => 59,
        K::DebugOperation => 60,
        K::OpenClDebugInfoFlags => 61,
        K::OpenClDebugBaseTypeAttributeEncoding => 62,
        K::OpenClDebugCompositeType => 63,
        K::OpenClDebugTypeQualifier => 64,
        K::OpenClDebugOperation => 65,
        K::OpenClDebugImportedEntity => 66,
        K::FPDenormMode => 67,
        K::FPOperationMode => 68,
        K::QuantizationModes => 69,
        K::OverflowModes => 70,
        K::RayFlags => 71,
        K::RayQueryIntersection => 72,
        K::RayQueryCommittedIntersectionType => 73,
        K::RayQueryCandidateIntersectionType => 74,
        K::PackedVectorFormat => 75,
        K::CooperativeMatrixOperands => 77,
        K::CooperativeMatrixLayout => 79,
        K::CooperativeMatrixUse => 80,
        K::InitializationModeQualifier => 81,
        K::HostAccessQualifier => 82,
        K::LoadCacheControl => 83,
        K::StoreCacheControl => 84,
        K::NamedMaximumNumberOfRegisters => 85,
        K::RawAccessChainOperands => 86,
        K::TensorClampMode => 88,
        K::CooperativeMatrixReduce => 89,
        K::TensorAddressingOperands => 90,
        K::MatrixMultiplyAccumulateOperands => 91,
        K::CooperativeVectorMatrixLayout => 93,
        K::ComponentType => 94,
        K::KernelPropertyFlags => 95,
        K::Shader100BuildIdentifierFlags | K::ShaderBuildIdentifierFlags => 96,
        K::Shader100DebugBaseTypeAttributeEncoding | K::ShaderDebugBaseTypeAttributeEncoding => 97,
        K::Shader100DebugCompositeType | K::ShaderDebugCompositeType => 98,
        K::Shader100DebugImportedEntity | K::ShaderDebugImportedEntity => 99,
        K::Shader100DebugInfoFlags | K::ShaderDebugInfoFlags => 100,
        K::Shader100DebugOperation | K::ShaderDebugOperation => 101,
        K::Shader100DebugTypeQualifier | K::ShaderDebugTypeQualifier => 102,
        K::TensorOperands => 103,
        K::GatherModes => 107,
        _ => 0,
    }
}

/// Whether a parsed operand can have this type: it is none of the optional or variable ones.
#[unsafe(no_mangle)]
extern "C" fn spvOperandIsConcrete(operand_type: u32) -> bool {
    matches!(operand_type, 1..=41 | 56..=75 | 77 | 79..=86 | 88..=91 | 93..=103 | 107)
}

/// The ABI counts `RayFlags` and the flags of the non-semantic sets as plain values.
#[unsafe(no_mangle)]
extern "C" fn spvOperandIsConcreteMask(operand_type: u32) -> bool {
    matches!(operand_type, 35..=41 | 56 | 61 | 77 | 86 | 89..=91 | 103)
}

/// `spv_ext_inst_type_t`
pub fn extended_set(context: Context) -> u32 {
    match context {
        Context::Set(Set::GlslStd450) => 1,
        Context::Set(Set::OpenClStd) => 2,
        Context::Set(Set::AmdExplicitVertexParameter) => 3,
        Context::Set(Set::AmdTrinaryMinMax) => 4,
        Context::Set(Set::AmdGcnShader) => 5,
        Context::Set(Set::AmdShaderBallot) => 6,
        Context::Set(Set::DebugInfo) => 7,
        Context::Set(Set::OpenClDebugInfo) => 8,
        Context::Set(Set::ClspvReflection) => 9,
        Context::Set(Set::GraphDebugInfo) => 10,
        Context::Set(Set::ShaderDebugInfo100 | Set::ShaderDebugInfo) => 11,
        Context::Set(Set::VkspReflection) => 12,
        Context::Set(Set::Tosa) => 13,
        Context::Set(Set::ArmMotionEngine) => 14,
        Context::Set(Set::ArmMlOperations) => 15,
        Context::Set(Set::DebugPrintf) => 16,
        Context::Set(_) | Context::NonSemanticSet => 17,
        _ => 0,
    }
}
