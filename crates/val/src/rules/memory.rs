//! Loads, stores and copies, and their memory operands (section 3.3.8).

use StorageClass as S;

use super::composites::match_logically;
use super::logical_pointers::{origin, require_logical};
use super::prelude::*;
use super::scopes::memory_scope;
use super::variables::is_handle;

rules! {
    TYPES = "memory-types": "A load, store or copy moves a value of the type that its pointers point to.";
    READ_ONLY = "memory-read-only": "Nothing is stored to storage or objects that are read-only.";
    MESH_OUTPUT = "mesh-output-read": "In Vulkan, a mesh shader does not read its outputs.";
    SIZE = "memory-copy-size": "A sized copy moves a positive number of bytes that its storage can address.";
    OPERANDS = "memory-operands": "Memory operands suit the access and its storage class.";
    ALIGNMENT = "memory-alignment": "Alignments are powers of two, and device pointers state one that is enough.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::Load], load),
        check(&[Op::Store], store),
        check(&[Op::CopyMemory, Op::CopyMemorySized], copy),
    ],
    module: None,
};

static NOT_IN_MESH: EntryLimit = EntryLimit {
    rule: MESH_OUTPUT.vuid("StandaloneSpirv-MeshEXT-07107"),
    needs: "a stage that may read its outputs",
    allows: |_, entry| entry.model != ExecutionModel::MeshEXT,
};

static HIT_ATTRIBUTE_WRITER: EntryLimit = EntryLimit {
    rule: READ_ONLY.vuid("StandaloneSpirv-HitAttributeKHR-04703"),
    needs: "a stage that may write hit attributes",
    allows: |_, entry| !matches!(entry.model, ExecutionModel::AnyHitKHR | ExecutionModel::ClosestHitKHR),
};

/// The type of the pointer in `word`, through which memory is accessed.
#[inline(always)]
pub fn accessed<'c>(at: Site<'c>, word: usize) -> Check<&'c Type> {
    let (id, pointer) = (at.id(word), at.cx.type_of(at.id(word)));
    require!(
        at,
        pointer.is_pointer(),
        TYPES,
        "{} must be a pointer, but {id} has type {pointer}",
        at.operand_name(word)
    );
    if at.cx.addressing == AddressingModel::Logical {
        require_logical(at, id)?;
    }
    Ok(pointer)
}

fn load(at: Site<'_>) -> Check {
    let (cx, result, pointer) = (at.cx, at.result_ty(), accessed(at, 3)?);
    let fits = pointer.element == result.id || pointer.op == Op::TypeUntypedPointerKHR;
    require!(
        at,
        fits,
        TYPES,
        "the result must be {}, which {} points to, but is {result}",
        cx.element(pointer),
        at.id(3)
    );
    let is_sized = !result.holds(holds::RUNTIME_ARRAY) || cx.options.before_hlsl_legalization;
    require!(at, is_sized, TYPES, "{result} holds a runtime array, and cannot be loaded");
    if pointer.storage == Some(S::Output) {
        at.limit(&NOT_IN_MESH);
    }
    check_access(at, 4, Access::read(pointer), result)
}

fn store(at: Site<'_>) -> Check {
    let (cx, pointer, object) = (at.cx, accessed(at, 1)?, at.type_at(2));
    if pointer.storage != Some(S::Function) {
        writable(at, pointer)?;
    }
    let fits = pointer.element == object.id
        || pointer.op == Op::TypeUntypedPointerKHR
        || cx.options.relax_struct_store && have_same_layout(cx, cx.element(pointer), object);
    let (target, value) = (at.id(1), at.id(2));
    require!(at, fits, TYPES, "{target} points to {}, but {value} has type {object}", cx.element(pointer));
    require!(at, object.op != Op::TypeVoid, TYPES, "{value} is void, and cannot be stored");
    if object.holds(holds::OPAQUE) && cx.is_vulkan() && !cx.options.before_hlsl_legalization {
        let rule = READ_ONLY.vuid("StandaloneSpirv-OpTypeImage-06924");
        let is_allowed = !is_handle(cx.without_arrays(object)) || cx.has(Capability::BindlessTextureNV);
        require!(at, is_allowed, rule, "{value} has the handle type {object}, and cannot be stored");
    }
    check_access(at, 3, Access::write(pointer), object)
}

fn writable(at: Site<'_>, pointer: &Type) -> Check {
    let (cx, id) = (at.cx, at.id(1));
    match pointer.storage {
        Some(storage @ (S::UniformConstant | S::Input | S::PushConstant | S::ShaderRecordBufferKHR)) => {
            at.fail(READ_ONLY, format_args!("{id} points into {storage} storage, which is read-only"))?;
        }
        Some(S::HitAttributeKHR) => at.limit(&HIT_ATTRIBUTE_WRITER),
        Some(S::Uniform) if cx.is_vulkan() => {
            let variable = origin(cx, id);
            let is_block = variable.op() == Op::Variable
                && cx.decorations.has(cx.without_arrays(variable.variable_type()).id, Decoration::Block);
            let rule = READ_ONLY.vuid("StandaloneSpirv-Uniform-06925");
            require!(
                at,
                !is_block,
                rule,
                "{id} points into the uniform block {}, which is read-only",
                variable.id(2)
            );
        }
        _ => {}
    }
    Ok(())
}

/// Whether two structures have like members, and no offsets that differ.
fn have_same_layout(cx: &Context<'_>, left: &Type, right: &Type) -> bool {
    match_logically(cx, left, right, |left, right| {
        let offset = |id, member| cx.decorations.member_value(id, member, Decoration::Offset);
        let differs = |member| offset(left, member).zip(offset(right, member)).is_some_and(|(a, b)| a != b);
        cx.op_of(left) == Op::TypeStruct && !(0..cx.ty(left).count).any(differs)
    })
}

fn copy(at: Site<'_>) -> Check {
    let (cx, target, source) = (at.cx, at.type_at(1), at.type_at(2));
    at.signature(TYPES, &[POINTER, POINTER])?;
    let (to, from) = (cx.element(target), cx.element(source));
    let first = if at.op() == Op::CopyMemory {
        require!(
            at,
            to.exists() || from.exists(),
            TYPES,
            "one of the pointers must have a type, to give the size"
        );
        require!(
            at,
            to.op != Op::TypeVoid && from.op != Op::TypeVoid,
            TYPES,
            "a void pointer has nothing to copy"
        );
        let fits = to == from || !to.exists() || !from.exists();
        require!(at, fits, TYPES, "{} points to {to}, but {} to {from}", at.id(1), at.id(2));
        3
    } else {
        copy_size(at, [target, source])?;
        4
    };
    let second = after_access(at, first);
    if second >= at.words().len() {
        return check_access(
            at,
            first,
            Access { read: source.storage, written: target.storage },
            &Type::NONE,
        );
    }
    require!(
        at,
        cx.version >= Version::V1_4,
        OPERANDS,
        "two memory operands need SPIR-V 1.4, but this is {}",
        cx.version
    );
    check_access(at, first, Access::write(target), &Type::NONE)?;
    check_access(at, second, Access::read(source), &Type::NONE)
}

fn copy_size(at: Site<'_>, pointers: [&Type; 2]) -> Check {
    use Capability as C;
    at.expect(3, SIZE, &INT)?;
    let (cx, Some(size), ty) = (at.cx, at.constant_at(3), at.type_at(3)) else { return Ok(()) };
    let is_negative = ty.kind == kind::SIGNED
        && size.checked_shr(ty.width.wrapping_sub(1)).is_some_and(|sign| sign & 1 != 0);
    require!(at, size != 0 && !is_negative, SIZE, "the size must be above 0, but {} is not", at.id(3));
    let smallest_unit = |pointer: &Type| {
        let [bytes, pairs]: [&[C]; 2] = match pointer.storage {
            Some(S::StorageBuffer) => [&[C::StorageBuffer8BitAccess], &[C::StorageBuffer16BitAccess]],
            Some(S::Uniform) => {
                [&[C::UniformAndStorageBuffer8BitAccess], &[C::UniformAndStorageBuffer16BitAccess]]
            }
            Some(S::PushConstant) => [&[C::StoragePushConstant8], &[C::StoragePushConstant16]],
            Some(S::Workgroup) => [
                &[C::WorkgroupMemoryExplicitLayout8BitAccessKHR],
                &[C::WorkgroupMemoryExplicitLayout16BitAccessKHR],
            ],
            Some(S::Input | S::Output) => [&[], &[C::StorageInputOutput16]],
            _ => [&[C::Int8], &[C::Int16]],
        };
        if cx.has_any(bytes) {
            1
        } else if cx.has_any(pairs) {
            2
        } else {
            4
        }
    };
    let unit = if cx.has(C::Shader) { smallest_unit(pointers[0]).max(smallest_unit(pointers[1])) } else { 1 };
    let rule = SIZE.vuid("RuntimeSpirv-Size-11165");
    require!(
        at,
        size % unit == 0,
        rule,
        "with these storage capabilities the size must be a multiple of {unit}, but is {size}"
    );
    Ok(())
}

/// The storage classes that one memory operand is about.
#[derive(Clone, Copy)]
pub struct Access {
    read: Option<S>,
    written: Option<S>,
}

impl Access {
    pub fn read(pointer: &Type) -> Self {
        Self { read: pointer.storage, written: None }
    }

    pub fn write(pointer: &Type) -> Self {
        Self { read: None, written: pointer.storage }
    }
}

fn parameter_count(mask: MemoryAccess) -> usize {
    mask.iter().filter_map(MemoryAccess::entry).map(|entry| entry.operands.len()).sum()
}

/// Checks the memory operand in `word`, if there is one, for a `value` of that type.
#[inline(always)]
pub fn check_access(at: Site<'_>, word: usize, access: Access, value: &Type) -> Check {
    let (mask, device) = (MemoryAccess(at.word(word)), Some(S::PhysicalStorageBuffer));
    let is_aligned = mask.contains(MemoryAccess::Aligned);
    let alignment = at.word(word + 1);
    require!(
        at,
        !is_aligned || alignment.is_power_of_two(),
        ALIGNMENT,
        "the alignment must be a power of two, but is {alignment}"
    );
    if access.read == device || access.written == device {
        let rule = ALIGNMENT.vuid("StandaloneSpirv-PhysicalStorageBuffer64-04708");
        require!(at, is_aligned, rule, "an access to PhysicalStorageBuffer needs the Aligned operand");
        let rule = ALIGNMENT.vuid("StandaloneSpirv-PhysicalStorageBuffer64-06314");
        let largest = value.largest_scalar;
        require!(
            at,
            !at.cx.is_vulkan() || alignment >= largest,
            rule,
            "{value} needs an alignment of {largest}, but this is {alignment}"
        );
    }
    let for_memory_model = MemoryAccess::MakePointerAvailable
        | MemoryAccess::MakePointerVisible
        | MemoryAccess::NonPrivatePointer;
    if mask.intersects(for_memory_model) {
        availability(at, word + 1 + usize::from(is_aligned), mask, access)
    } else {
        Ok(())
    }
}

/// The word after the memory operand in `word` and its parameters.
pub fn after_access(at: Site<'_>, word: usize) -> usize {
    word + 1 + parameter_count(MemoryAccess(at.word(word)))
}

fn availability(at: Site<'_>, mut scope: usize, mask: MemoryAccess, access: Access) -> Check {
    let operations = [
        (MemoryAccess::MakePointerAvailable, access.written, "writes"),
        (MemoryAccess::MakePointerVisible, access.read, "reads"),
    ];
    for (bit, storage, verb) in operations.into_iter().filter(|&(bit, ..)| mask.contains(bit)) {
        require!(at, storage.is_some(), OPERANDS, "{bit} is only for an access that {verb}");
        require!(
            at,
            mask.contains(MemoryAccess::NonPrivatePointer),
            OPERANDS,
            "{bit} needs NonPrivatePointer too"
        );
        memory_scope(at, scope)?;
        scope += 1;
    }
    for storage in [access.read, access.written].into_iter().flatten() {
        #[rustfmt::skip]
        let is_shared = matches!(storage,
            S::Uniform | S::Workgroup | S::CrossWorkgroup | S::Generic | S::Image | S::StorageBuffer | S::PhysicalStorageBuffer);
        require!(at, is_shared, OPERANDS, "NonPrivatePointer is for shared storage, which {storage} is not");
    }
    Ok(())
}
