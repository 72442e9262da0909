//! Barriers, and the copies that a group makes together.
//!
//! The work-items of a group run in step, so a barrier only has to check that they are all there.

use spirvkit_core::Instruction;
use spirvkit_core::spec::{MemorySemantics, Op, StorageClass};
use spirvkit_eval::Scalar;

use crate::Result;
use crate::finding::Rule;
use crate::ir::{Effect, Parts};
use crate::lower::Lowering;
use crate::machine::{Call, Scope};

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    Ok(Some(match inst.op() {
        Op::ControlBarrier | Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT => {
            let (scope, semantics) = (cx.scope(inst.id(1))?, cx.scalar(inst.id(3))?);
            // In a shader, a sub-group barrier only joins the invocations that are active.
            let needs_all = scope == Scope::Workgroup || !cx.entry.is_shader;
            cx.custom(Effect::Other, &[semantics], &[], move |call| {
                if needs_all {
                    call.require_whole_groups(scope, "this barrier");
                }
                if call.machine.races.is_some() {
                    order_accesses(call, scope, semantics_of(call));
                }
            })
        }
        Op::MemoryBarrier if cx.out.program.checks.races => {
            let semantics = cx.scalar(inst.id(2))?;
            cx.custom(Effect::Bookkeeping, &[semantics], &[], |call| {
                let semantics = semantics_of(call);
                call.machine.races.iter_mut().for_each(|races| races.fence(semantics));
            })
        }
        Op::MemoryBarrier => Parts::new(),
        // A named barrier's handle is its count of sub-groups.
        Op::NamedBarrierInitialize => {
            let count = cx.scalar(inst.id(3))?;
            Parts::from_elem(cx.resize(count, cx.out.address, false), 1)
        }
        Op::MemoryNamedBarrier => {
            let operands = [cx.scalar(inst.id(3))?, cx.scalar(inst.id(1))?];
            cx.require_groups();
            cx.custom(Effect::Other, &operands, &[], named_barrier)
        }
        Op::GroupWaitEvents => {
            let scope = cx.scope(inst.id(1))?;
            cx.custom(Effect::Other, &[], &[], move |call| {
                call.require_whole_groups(scope, "this wait for events");
                order_accesses(
                    call,
                    scope,
                    MemorySemantics::WorkgroupMemory | MemorySemantics::CrossWorkgroupMemory,
                );
            })
        }
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR => async_copy(cx, inst)?,
        _ => return Ok(None),
    }))
}

fn named_barrier(call: &mut Call<'_, '_>) {
    call.require_whole_groups(Scope::Subgroup, "this named barrier");
    let (present, lane) = (call.groups(Scope::Subgroup).len() as u64, call.first_lane());
    let count = call.get(1, lane);
    if !present.is_multiple_of(count) {
        let why = || {
            format!(
                "this named barrier is for {count} sub-groups, but {present} reach this instruction together"
            )
        };
        call.report(Rule::DivergentBarrier, lane, why);
    }
    order_accesses(call, Scope::Workgroup, semantics_of(call));
}

fn semantics_of(call: &Call<'_, '_>) -> MemorySemantics {
    MemorySemantics(call.get(0, call.first_lane()) as u32)
}

fn order_accesses(call: &mut Call<'_, '_>, scope: Scope, semantics: MemorySemantics) {
    if call.machine.races.is_some() {
        let subgroups: Vec<_> =
            call.groups(Scope::Subgroup).iter().map(|lanes| lanes.start / call.subgroup_size()).collect();
        call.machine.races.iter_mut().for_each(|races| races.barrier(scope, &subgroups, semantics));
    }
}

fn async_copy(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (scope, (class, element)) = (cx.scope(inst.id(3))?, cx.types.pointer(cx.type_of(inst.id(4))?)?);
    let (size, rest) = match inst.op() {
        Op::GroupAsyncCopy => (cx.constant(Scalar::I64, cx.types.size(element)?), 6),
        _ => (cx.scalar(inst.id(6))?, 7),
    };
    let mut operands = [cx.pointer(inst.id(4))?, cx.pointer(inst.id(5))?].concat();
    operands.extend([size, cx.scalar(inst.id(rest))?, cx.scalar(inst.id(rest + 1))?]);
    cx.custom(Effect::Output, &operands, &[], move |call| {
        call.require_whole_groups(scope, "this group copy");
        for group in call.groups(scope) {
            let Some(lane) = call.first_active(group) else { continue };
            let [size, count, stride] = [4, 5, 6].map(|operand| call.get(operand, lane));
            // The stride is that of the side in global memory.
            let steps = if class == StorageClass::Workgroup {
                [size, size.wrapping_mul(stride)]
            } else {
                [size.wrapping_mul(stride), size]
            };
            for index in (0..count).take_while(|_| size > 0) {
                let pointers =
                    [0, 1].map(|side| call.pointer(2 * side, lane).offset(steps[side].wrapping_mul(index)));
                if !call.copy(lane, pointers, size, [1, 1]) {
                    break;
                }
            }
        }
    });
    // The copy is done at once, so any event will do.
    Ok(Parts::from_elem(cx.constant(cx.out.address, 1), 1))
}
