//! Blocks, and the decorations that variables need for their storage class.

use super::heaps::is_heap;
use super::prelude::*;
use crate::spec::{Decoration as D, StorageClass as Storage};

rules! {
    BLOCK = "block-missing": "In Vulkan, buffers, push constants and untyped work-group memory are blocks.";
    NESTED = "block-nested": "No block holds another, and an array of blocks has no stride.";
    BINDING = "binding-missing": "In Vulkan, each resource has a DescriptorSet and a Binding, or a Location.";
    OUTERMOST = "block-outermost" extra: "In Vulkan, the outermost structure of a buffer is the block.";
}

pub static GROUP: Group = Group { rules: RULES, rows: &[], module: Some(module) };

fn module(cx: &Context<'_>) {
    for ty in cx.types.iter().filter(|ty| ty.holds(holds::BLOCK)) {
        let _ = check_nesting(cx, ty);
    }
    for variable in cx.variables().filter(|_| cx.is_vulkan()) {
        let _ = check_variable(variable);
    }
}

fn check_nesting(cx: &Context<'_>, ty: &Type) -> Check {
    let (at, id) = (cx.def(ty.id), ty.id);
    if ty.is_array() {
        let has_stride =
            cx.decorations.of(id).any(|it| matches!(it.kind, D::ArrayStride | D::ArrayStrideIdEXT));
        let is_allowed = !(has_stride && cx.has(Capability::Shader) && cx.is_block(cx.element(ty)));
        require!(at, is_allowed, NESTED, "{id} is an array of separate blocks, so it can have no stride");
    } else if let Some(inner) = cx.members(ty).iter().find(|&&member| cx.ty(member).holds(holds::BLOCK)) {
        require!(at, !cx.is_block(ty), NESTED, "the block {id} holds another block, in {inner}");
    }
    Ok(())
}

fn check_variable(at: Site<'_>) -> Check {
    let (cx, id, storage, data) = (at.cx, at.id(2), Storage(at.word(3)), at.variable_type());

    let single = if data.is_array() { cx.element(data) } else { data };
    let block = if single.holds(holds::BLOCK) && !cx.is_block(single) { OUTERMOST } else { BLOCK };
    match storage {
        Storage::Uniform if single.op == Op::TypeStruct => {
            let rule = block.vuid("StandaloneSpirv-Uniform-06676");
            require!(at, cx.is_block(single), rule, "{} must be decorated Block or BufferBlock", single.id);
        }
        Storage::StorageBuffer | Storage::PushConstant if single.op == Op::TypeStruct => {
            let rule = block.vuid("StandaloneSpirv-PushConstant-06675");
            let is_block = cx.decorations.has(single.id, D::Block);
            require!(at, is_block, rule, "in {storage} storage, {} must be decorated Block", single.id);
        }
        Storage::Workgroup if at.op() == Op::UntypedVariableKHR => {
            let (rule, is_block) =
                (BLOCK.vuid("StandaloneSpirv-None-10684"), cx.decorations.has(data.id, D::Block));
            require!(at, is_block, rule, "untyped Workgroup memory must be a Block, but {id} holds {data}");
        }
        Storage::TileImageEXT => {
            let rule = BINDING.vuid("StandaloneSpirv-TileImageEXT-08723");
            require!(
                at,
                cx.decorations.has(id, D::Location),
                rule,
                "the tile image {id} has no Location decoration"
            );
        }
        _ => {}
    }
    let is_resource = matches!(storage, Storage::Uniform | Storage::StorageBuffer | Storage::UniformConstant);
    if is_resource && !cx.options.before_hlsl_legalization && !is_heap(at) {
        let rule = BINDING.vuid("StandaloneSpirv-UniformConstant-06677");
        for kind in [D::DescriptorSet, D::Binding] {
            require!(at, cx.decorations.has(id, kind), rule, "the resource {id} has no {kind} decoration");
        }
    }
    Ok(())
}
