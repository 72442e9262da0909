//! Type declarations (section 3.3.6), but for images, cooperative types and tensors.

use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::scan::availability::need_capability;

rules! {
    DUPLICATE = "type-duplicate": "Only aggregates and pointers are declared twice with the same operands.";
    SCALAR = "type-scalar": "An integer or a float has a width, signedness and encoding that exist.";
    SIGNEDNESS = "type-signedness" extra: "Integers of every width have a signedness of 0 or 1, and in kernels 0.";
    VECTOR = "type-vector": "A vector has scalar components, and a number of them that is allowed.";
    MATRIX = "type-matrix": "A matrix has 2 to 4 columns, which are float vectors.";
    ARRAY = "type-array": "An array has elements of a type with values, and a constant length of at least 1.";
    STRUCT = "type-struct": "A structure's members are types that a structure may hold.";
    RUNTIME_ARRAY = "runtime-array": "In Vulkan, a runtime array ends a block or is a descriptor array.";
    POINTER_TYPE = "type-pointer": "A pointer points to a type, in a storage class that the environment has.";
    FORWARD_POINTER = "type-forward-pointer": "A forward pointer matches its declaration, and points to a structure.";
    FUNCTION = "type-function": "A function type is made of types, and takes no void.";
    STRUCT_LIMIT = "limit-struct": "Structures are within the limits on members and nesting.";
    PARAMETER_LIMIT = "limit-function-args": "Function types are within the limit on parameters.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::TypeInt], integer),
        check(&[Op::TypeFloat], float),
        check(&[Op::TypeVector, Op::TypeVectorIdEXT], vector),
        check(&[Op::TypeMatrix], matrix),
        check(&[Op::TypeArray, Op::TypeRuntimeArray], array),
        check(&[Op::TypeStruct], structure),
        check(&[Op::TypePointer, Op::TypeUntypedPointerKHR], pointer),
        check(&[Op::TypeForwardPointer], forward_pointer),
        check(&[Op::TypeFunction], function),
    ],
    module: Some(duplicates),
};

pub const VUID_RUNTIME_ARRAY: Rule = RUNTIME_ARRAY.vuid("StandaloneSpirv-OpTypeRuntimeArray-04680");

fn duplicates(cx: &Context<'_>) {
    if cx.has_extension("SPV_VALIDATOR_ignore_type_decl_unique") {
        return;
    }
    let may_repeat = |op| {
        matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX | Op::TypeStruct)
            || matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer)
    };
    let mut seen = FxHashSet::with_capacity_and_hasher(cx.types.len(), Default::default());
    for ty in cx.types[1..].iter().filter(|ty| !may_repeat(ty.op)) {
        let at = cx.def(ty.id);
        if !seen.insert((ty.op, at.instruction.words_from(2))) {
            let _ = at.fail(DUPLICATE, format_args!("this type is already declared under another id"));
        }
    }
}

/// The type in word `word`, which must be one that values can have.
fn operand_type<'c>(at: Site<'c>, word: usize, rule: Rule, role: &str) -> Check<&'c Type> {
    let (id, ty) = (at.id(word), at.cx.ty(at.id(word)));
    require!(at, ty.exists(), rule, "{role} must be a type, but {id} is an {}", at.cx.op_of(id));
    require!(at, ty.op != Op::TypeVoid, rule, "{role} cannot be void, as {id} is");
    Ok(ty)
}

fn integer(at: Site<'_>) -> Check {
    use Capability as C;
    let (cx, width, signedness) = (at.cx, at.word(2), at.word(3));
    let needed: &[Capability] = match width {
        32 => &[],
        8 => &[
            C::Int8,
            C::StorageBuffer8BitAccess,
            C::StoragePushConstant8,
            C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ],
        16 if cx.features.has_16_bit_storage() || cx.has_extension("SPV_AMD_gpu_shader_int16") => &[],
        16 => &[C::Int16, C::WorkgroupMemoryExplicitLayout16BitAccessKHR],
        64 => &[C::Int64],
        4 => &[C::Int4TypeINTEL, C::ArbitraryPrecisionIntegersALTERA],
        _ => {
            let is_allowed = width != 0 && cx.has(C::ArbitraryPrecisionIntegersALTERA);
            require!(at, is_allowed, SCALAR, "the width must be 8, 16, 32 or 64, but is {width}");
            &[]
        }
    };
    need_capability(at, format_args!("an integer of {width} bits"), needed)?;
    let rule = if width == 32 { SCALAR } else { SIGNEDNESS };
    require!(at, signedness <= 1, rule, "the signedness must be 0 or 1, but is {signedness}");
    require!(
        at,
        signedness == 0 || !cx.has(C::Kernel),
        rule,
        "in a kernel the signedness must be 0, but is 1"
    );
    Ok(())
}

fn float(at: Site<'_>) -> Check {
    use {Capability as C, FPEncoding as E};
    let (cx, width) = (at.cx, at.word(2));
    if let Some(encoding) = at.get::<FPEncoding>(3) {
        let own_width = match encoding {
            E::BFloat16KHR => 16,
            E::Float6E2M3EXT | E::Float6E3M2EXT => 6,
            E::Float4E2M1EXT => 4,
            _ => 8,
        };
        require!(at, width == own_width, SCALAR, "{encoding} is {own_width} bits wide, not {width}");
        return Ok(());
    }
    require!(
        at,
        matches!(width, 16 | 32 | 64),
        SCALAR,
        "without an encoding the width must be 16, 32 or 64, not {width}"
    );
    let by_amd = || {
        ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"]
            .map(|name| cx.has_extension(name))
    };
    let needed: &[Capability] = match width {
        16 if cx.features.has_16_bit_storage() || by_amd().contains(&true) => &[],
        16 => &[C::Float16, C::Float16Buffer, C::WorkgroupMemoryExplicitLayout16BitAccessKHR],
        64 => &[C::Float64],
        _ => &[],
    };
    need_capability(at, format_args!("a float of {width} bits"), needed)
}

fn vector(at: Site<'_>) -> Check {
    let (cx, component, count) = (at.cx, operand_type(at, 2, VECTOR, "the component")?, at.word(3));
    let is_scalar = component.form == form::SCALAR
        && (!component.is_pointer() || cx.has(Capability::MaskedGatherScatterINTEL));
    require!(at, is_scalar, VECTOR, "the component must be a number or a Boolean, but is {component}");
    if at.op() == Op::TypeVectorIdEXT {
        let is_allowed = component.kind != kind::BOOL || cx.has(Capability::LongVectorEXT);
        require!(at, is_allowed, VECTOR, "the component must be a number, but is {component}");
        at.expect(3, VECTOR, &INT32.constant())?;
        require!(
            at,
            at.constant_at(3) != Some(0),
            VECTOR,
            "a vector needs at least 1 component, but {} is 0",
            at.id(3)
        );
        return Ok(());
    }
    if (2..=4).contains(&count) || count > 0 && cx.has(Capability::LongVectorEXT) {
        return Ok(());
    }
    let rule = VECTOR.vuid("StandaloneSpirv-None-12295");
    require!(
        at,
        matches!(count, 8 | 16),
        rule,
        "a vector must have 2, 3, 4, 8 or 16 components, not {count}"
    );
    need_capability(
        at,
        format_args!("a vector of {count} components"),
        &[Capability::Vector16, Capability::LongVectorEXT],
    )
}

fn matrix(at: Site<'_>) -> Check {
    let (column, count) = (operand_type(at, 2, MATRIX, "the column")?, at.word(3));
    let is_column = column.op == Op::TypeVector && column.kind == kind::FLOAT;
    require!(at, is_column, MATRIX, "the column must be a float vector, but is {column}");
    require!(at, (2..=4).contains(&count), MATRIX, "a matrix must have 2, 3 or 4 columns, not {count}");
    Ok(())
}

fn array(at: Site<'_>) -> Check {
    let (cx, element) = (at.cx, operand_type(at, 2, ARRAY, "the element")?);
    let is_nested = cx.is_vulkan() && element.op == Op::TypeRuntimeArray;
    require!(at, !is_nested, VUID_RUNTIME_ARRAY, "the runtime array {} cannot be an element", element.id);
    if at.op() == Op::TypeRuntimeArray {
        return Ok(());
    }
    at.expect(3, ARRAY, &INT.constant())?;
    // A specialisation constant's default must do too.
    let (length, ty) = (at.def_at(3), at.type_at(3));
    if matches!(length.op(), Op::Constant | Op::SpecConstant | Op::ConstantNull) {
        let words = length.words_from(3);
        let is_negative = ty.kind == kind::SIGNED && words.last().is_some_and(|&high| (high as i32) < 0);
        let is_positive = !is_negative && words.iter().any(|&word| word != 0);
        require!(at, is_positive, ARRAY, "the length must be at least 1, but {} is less", at.id(3));
    }
    Ok(())
}

fn structure(at: Site<'_>) -> Check {
    let (cx, ty, limits) = (at.cx, at.cx.ty(at.id(1)), at.cx.options.limits);
    let (members, depth) = (limits.struct_members, limits.struct_depth);
    require!(
        at,
        ty.count <= members,
        STRUCT_LIMIT,
        "it has {} members, past the limit of {members}",
        ty.count
    );
    require!(
        at,
        ty.struct_depth <= depth,
        STRUCT_LIMIT,
        "structures nest {} deep, past the limit of {depth}",
        ty.struct_depth
    );
    for word in 2..at.words().len() {
        let member = operand_type(at, word, STRUCT, "a member")?;
        if member.op == Op::TypeRuntimeArray && cx.is_vulkan() {
            let (id, is_last) = (member.id, word + 1 == at.words().len());
            require!(at, is_last, VUID_RUNTIME_ARRAY, "the runtime array {id} must be the last member");
            require!(
                at,
                cx.is_block(ty),
                VUID_RUNTIME_ARRAY,
                "only a Block or a BufferBlock may hold the runtime array {id}"
            );
        }
    }
    if cx.is_vulkan() && ty.holds(holds::OPAQUE) && !cx.options.before_hlsl_legalization {
        let rule = STRUCT.vuid("StandaloneSpirv-None-04667");
        let opaque = cx
            .members(ty)
            .iter()
            .map(|&member| cx.without_arrays(cx.ty(member)))
            .find(|ty| is_opaque(cx, ty));
        require!(
            at,
            opaque.is_none(),
            rule,
            "a structure cannot hold the opaque type {}",
            opaque.unwrap_or(ty)
        );
    }
    Ok(())
}

fn is_opaque(cx: &Context<'_>, ty: &Type) -> bool {
    match ty.op {
        Op::TypeImage | Op::TypeSampler => {
            !cx.has_any(&[Capability::BindlessTextureNV, Capability::DescriptorHeapEXT])
        }
        Op::TypeSampledImage => !cx.has(Capability::BindlessTextureNV),
        Op::TypeOpaque | Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => true,
        op => matches!(op, Op::TypePipe | Op::TypePipeStorage | Op::TypeNamedBarrier),
    }
}

fn pointer(at: Site<'_>) -> Check {
    use StorageClass as S;
    let (cx, storage) = (at.cx, StorageClass(at.word(2)));
    if at.op() == Op::TypePointer {
        let pointee = at.id(3);
        require!(
            at,
            cx.ty(pointee).exists(),
            POINTER_TYPE,
            "the pointee must be a type, but {pointee} is an {}",
            cx.op_of(pointee)
        );
    }
    if !cx.is_vulkan() {
        return Ok(());
    }
    #[rustfmt::skip]
    let is_in_vulkan = matches!(storage,
        S::UniformConstant | S::Uniform | S::StorageBuffer | S::Input | S::Output | S::Image | S::Workgroup
        | S::Private | S::Function | S::PushConstant | S::PhysicalStorageBuffer | S::RayPayloadKHR
        | S::IncomingRayPayloadKHR | S::HitAttributeKHR | S::CallableDataKHR | S::IncomingCallableDataKHR
        | S::ShaderRecordBufferKHR | S::TaskPayloadWorkgroupEXT | S::HitObjectAttributeNV
        | S::HitObjectAttributeEXT | S::TileImageEXT | S::NodePayloadAMDX | S::TileAttachmentQCOM);
    require!(
        at,
        is_in_vulkan,
        POINTER_TYPE.vuid("StandaloneSpirv-None-04643"),
        "Vulkan has no {storage} storage"
    );
    match storage {
        _ if at.op() == Op::TypePointer => Ok(()),
        S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant => Ok(()),
        S::Workgroup => need_capability(
            at,
            "an untyped Workgroup pointer",
            &[Capability::WorkgroupMemoryExplicitLayoutKHR],
        ),
        S::UniformConstant | S::Image if cx.has(Capability::DescriptorHeapEXT) => Ok(()),
        _ => at.fail(
            POINTER_TYPE.vuid("StandaloneSpirv-OpTypeUntypedPointerKHR-11417"),
            format_args!("an untyped pointer needs storage with an explicit layout, which {storage} is not"),
        ),
    }
}

fn forward_pointer(at: Site<'_>) -> Check {
    let (cx, storage, pointer) = (at.cx, StorageClass(at.word(2)), at.cx.ty(at.id(1)));
    require!(
        at,
        pointer.storage == Some(storage),
        FORWARD_POINTER,
        "this says {storage}, but the type is {pointer}"
    );
    let is_to_struct = pointer.op != Op::TypePointer || cx.element(pointer).op == Op::TypeStruct;
    require!(at, is_to_struct, FORWARD_POINTER, "it must point to a structure, but the type is {pointer}");
    let rule = FORWARD_POINTER.vuid("StandaloneSpirv-OpTypeForwardPointer-04711");
    let is_allowed = !cx.is_vulkan() || storage == StorageClass::PhysicalStorageBuffer;
    require!(at, is_allowed, rule, "the storage must be PhysicalStorageBuffer, but is {storage}");
    Ok(())
}

fn function(at: Site<'_>) -> Check {
    let (cx, returned) = (at.cx, at.id(2));
    require!(
        at,
        cx.ty(returned).exists(),
        FUNCTION,
        "it must return a type, but {returned} is an {}",
        cx.op_of(returned)
    );
    (3..at.words().len()).try_for_each(|word| operand_type(at, word, FUNCTION, "a parameter").map(drop))?;
    let (count, limit) = (at.words().len() - 3, cx.options.limits.function_args);
    require!(
        at,
        count <= limit as usize,
        PARAMETER_LIMIT,
        "it has {count} parameters, past the limit of {limit}"
    );
    Ok(())
}
