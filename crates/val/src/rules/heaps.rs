//! Descriptor heaps (`SPV_EXT_descriptor_heap`).

use spirvkit_core::IdMap;

use super::prelude::*;
use crate::spec::{Decoration as D, StorageClass as Storage};

rules! {
    TYPES = "heap-types": "The instructions of descriptor heaps have the types that they take.";
    PLACEMENT = "heap-placement": "Only types with descriptors are laid out by 32-bit constants.";
    SOURCE = "heap-source": "A descriptor comes from a bound variable or from the heap of its sort.";
}

const BUFFERS: &[Storage] = &[Storage::Uniform, Storage::StorageBuffer];

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::TypeBufferEXT], buffer_type),
        signature(
            &[Op::BufferPointerEXT],
            TYPES,
            &[POINTER.in_storage(BUFFERS), declared(Op::TypeUntypedPointerKHR)],
        ),
        check(&[Op::ConstantSizeOfEXT], size_of),
        check(&[Op::DecorateId], stride),
        check(&[Op::MemberDecorateIdEXT], offset),
    ],
    module: Some(module),
};

/// Which heap the variable is, if it is one.
fn heap_of(cx: &Context<'_>, variable: Id) -> Option<BuiltIn> {
    let built_in = cx.decorations.value(variable, D::BuiltIn).map(BuiltIn);
    built_in.filter(|&built_in| matches!(built_in, BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT))
}

pub fn is_heap(variable: Site<'_>) -> bool {
    variable.op() == Op::UntypedVariableKHR && heap_of(variable.cx, variable.id(2)).is_some()
}

/// For each pointer, the variable that it is derived from, where that is plain to see.
pub fn origins(cx: &Context<'_>) -> IdMap<Id> {
    let mut origins = cx.module.id_map(Id::NONE);
    for instruction in cx.module.instructions() {
        let base = match instruction.op() {
            Op::Variable | Op::UntypedVariableKHR => {
                origins[instruction.id(2)] = instruction.id(2);
                continue;
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 3,
            Op::CopyObject => 3,
            op if is_untyped_chain(op) => 4,
            _ => continue,
        };
        origins[instruction.id(2)] = origins[instruction.id(base)];
    }
    origins
}

pub fn is_untyped_chain(op: Op) -> bool {
    matches!(
        op,
        Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR
    )
}

fn buffer_type(at: Site<'_>) -> Check {
    let storage = Storage(at.word(2));
    require!(at, BUFFERS.contains(&storage), TYPES, "a buffer is {}, but this is {storage}", one_of(BUFFERS));
    Ok(())
}

fn size_of(at: Site<'_>) -> Check {
    at.expect(1, TYPES, &INT.bits(32 | 64))?;
    let (id, op) = (at.id(3), at.def_at(3).op());
    require!(at, at.cx.ty(id).is_descriptor(), TYPES, "Type must be a descriptor type, but {id} is an {op}");
    Ok(())
}

fn stride(at: Site<'_>) -> Check {
    if at.word(2) != D::ArrayStrideIdEXT.0 {
        return Ok(());
    }
    let (id, array, stride) = (at.id(1), at.cx.ty(at.id(1)), at.id(3));
    let fits = array.is_array() && array.holds(holds::DESCRIPTOR);
    require!(at, fits, PLACEMENT, "ArrayStrideIdEXT is for an array type with descriptors, but {id} is none");
    bytes_in(at, 3)?;
    require!(at, at.constant_at(3) != Some(0), PLACEMENT, "a stride must be above 0, but {stride} is 0");
    Ok(())
}

fn offset(at: Site<'_>) -> Check {
    let (id, fits) = (at.id(1), at.cx.ty(at.id(1)).holds(holds::DESCRIPTOR));
    require!(at, fits, PLACEMENT, "OffsetIdEXT is for a structure with descriptors, but {id} has none");
    bytes_in(at, 4)
}

fn bytes_in(at: Site<'_>, word: usize) -> Check {
    let (id, ty) = (at.id(word), at.type_at(word));
    require!(at, INT32.admits(at.cx, ty), PLACEMENT, "{id} must be {INT32}, but has type {ty}");
    Ok(())
}

fn module(cx: &Context<'_>) {
    if !cx.has(Capability::DescriptorHeapEXT) {
        return;
    }
    let origins = origins(cx);
    for at in cx.module.instructions().map(|instruction| cx.site(instruction)) {
        let _ = check_source(at, &origins);
    }
}

fn check_source(at: Site<'_>, origins: &IdMap<Id>) -> Check {
    let (cx, pointer) = (at.cx, at.id(3));
    let (wanted, rule) = match (at.op(), at.result_ty().op) {
        (Op::BufferPointerEXT, _) => (BuiltIn::ResourceHeapEXT, SOURCE),
        (Op::Load, _) if !cx.is_vulkan() => return Ok(()),
        (Op::Load, Op::TypeSampler) => (BuiltIn::SamplerHeapEXT, SOURCE.vuid("StandaloneSpirv-Result-11336")),
        (Op::Load, Op::TypeImage) => (BuiltIn::ResourceHeapEXT, SOURCE.vuid("StandaloneSpirv-Result-11337")),
        (Op::Load, Op::TypeAccelerationStructureKHR) => {
            (BuiltIn::ResourceHeapEXT, SOURCE.vuid("StandaloneSpirv-Result-11339"))
        }
        _ => return Ok(()),
    };
    let variable = origins[pointer];
    let heap = heap_of(cx, variable);
    let is_free = variable == Id::NONE || at.op() == Op::Load && heap.is_none();
    require!(
        at,
        is_free || heap == Some(wanted),
        rule,
        "{pointer} must point into the {wanted}, but points into {variable}"
    );
    Ok(())
}
