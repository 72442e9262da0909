//! Device-side enqueue and its events.

use std::sync::{MutexGuard, PoisonError};

use spirvkit_core::analysis::CallGraph;
use spirvkit_core::limits::{
    MAX_BLOCK_BYTES, MAX_DEVICE_EVENTS, MAX_ENQUEUED_LOCAL_BYTES, MAX_WORK_GROUP_ITEMS,
};
use spirvkit_core::spec::Op;
use spirvkit_core::{Id, Instruction, Module};
use spirvkit_eval::Scalar;

use crate::children::{Child, Invoke};
use crate::finding::Rule;
use crate::grid::Grid;
use crate::ir::{Effect, Parts, Value};
use crate::lower::{Form, Lowering};
use crate::machine::{Call, Pointer};
use crate::queue::{Event, Queue, Refusal};
use crate::region::{Region, Space, number};
use crate::{Dispatch, Result};

/// The scalars of an ND-range: the number of dimensions, then three offsets, global sizes and local sizes.
const RANGE_SCALARS: usize = 10;

/// Where the operands of a kernel's enqueue start, after the queue, the wait list and the event's place.
const KERNEL_OPERANDS: usize = 6;

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let subgroup = u64::from(cx.out.subgroup_size);
    let value = match inst.op() {
        Op::BuildNDRange => return build_range(cx, inst).map(Some),
        Op::EnqueueKernel | Op::EnqueueMarker => enqueue(cx, inst)?,
        // There is one queue, which every handle but the null one stands for.
        Op::GetDefaultQueue => cx.constant(cx.out.address, 1),
        Op::GetKernelWorkGroupSize => cx.constant(Scalar::I32, MAX_WORK_GROUP_ITEMS),
        Op::GetKernelPreferredWorkGroupSizeMultiple | Op::GetKernelNDrangeMaxSubGroupSize => {
            cx.constant(Scalar::I32, subgroup)
        }
        Op::GetKernelMaxNumSubgroups => cx.constant(Scalar::I32, MAX_WORK_GROUP_ITEMS / subgroup),
        Op::GetKernelLocalSizeForSubgroupCount => {
            let count = cx.scalar(inst.id(3))?;
            let (size, zero) = (cx.op_with(Op::IMul, count, subgroup), cx.constant(Scalar::I32, 0));
            let fits = cx.test_with(Op::ULessThanEqual, count, MAX_WORK_GROUP_ITEMS / subgroup);
            cx.select(fits, size, zero)
        }
        Op::GetKernelNDrangeSubGroupCount => {
            let range = range(cx, inst.id(3))?;
            let count = move |grid: Grid| grid.local.iter().product::<u64>().div_ceil(subgroup);
            cx.custom(Effect::None, &range, &[4], move |call| {
                call.set_each(0, |call, lane| grid(call, lane, 0).map_or(0, count))
            })[0]
        }
        _ => return on_event(cx, inst),
    };
    Ok(Some(Parts::from_elem(value, 1)))
}

/// The entry point `root`, and every function that it or they can enqueue.
pub(crate) fn launched_functions(module: &Module<'_>, calls: &CallGraph, root: u32) -> Vec<u32> {
    let (mut launched, mut pending, mut is_seen) =
        (vec![root], vec![root], vec![false; module.functions().len()]);
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut is_seen[function as usize], true) {
            let enqueues =
                module.function_at(function).instructions().filter(|inst| inst.op() == Op::EnqueueKernel);
            let known = launched.len();
            launched.extend(enqueues.filter_map(|inst| Some(module.function(inst.id(9))?.index())));
            pending.extend(launched[known..].iter().chain(calls.callees(function)));
        }
    }
    launched
}

fn build_range(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let [global, local, offset] = [cx.parts(inst.id(3))?, cx.parts(inst.id(4))?, cx.parts(inst.id(5))?];
    let (mut parts, zero) =
        (Parts::from_elem(cx.constant(Scalar::I32, global.len() as u64), 1), cx.constant(cx.out.address, 0));
    parts.extend(
        [offset, global, local].into_iter().flat_map(|sizes| sizes.into_iter().chain([zero; 3]).take(3)),
    );
    Ok(parts)
}

/// A value, or what it points to: llvm-spirv passes ranges and local sizes by address.
fn by_value(cx: &mut Lowering<'_>, id: Id) -> Result<Parts> {
    let Form::Pointer { pointee, .. } = cx.types.form(cx.type_of(id)?)? else { return cx.parts(id) };
    let pointer = cx.pointer(id)?;
    cx.load(pointer, pointee, Default::default(), None)
}

fn range(cx: &mut Lowering<'_>, id: Id) -> Result<Parts> {
    Some(by_value(cx, id)?)
        .filter(|parts| parts.len() == RANGE_SCALARS)
        .ok_or_else(|| cx.invalid(&format!("{id} is not an ND-range")))
}

/// The work-items of the ND-range at `operand`. A local size of zero leaves the choice to us.
fn grid(call: &Call<'_, '_>, lane: usize, operand: usize) -> Option<Grid> {
    let dimensions = Some(call.get(operand, lane) as usize).filter(|count| (1..=3).contains(count))?;
    let [offset, global, mut local] = [1, 4, 7]
        .map(|first| (0..dimensions).map(|axis| call.get(operand + first + axis, lane)).collect::<Vec<_>>());
    if local.iter().all(|&size| size == 0) {
        local.clear();
    }
    Grid::new(call.machine.launch.kernel, &Dispatch::new(global).local(local).offset(offset), None).ok()
}

fn enqueue(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Value> {
    let events = if inst.op() == Op::EnqueueKernel { 6 } else { 4 };
    let mut operands = Parts::from_slice(&[cx.scalar(inst.id(3))?, cx.scalar(inst.id(events))?]);
    operands.extend([cx.pointer(inst.id(events + 1))?, cx.pointer(inst.id(events + 2))?].concat());
    let invoke = (inst.op() == Op::EnqueueKernel).then(|| invoke(cx, inst, &mut operands)).transpose()?;
    Ok(cx.custom(Effect::Output, &operands, &[4], move |call| {
        call.for_each_lane(|call, lane| {
            let code = submit(call, lane, invoke.as_ref()).map_or_else(|refusal| refusal as u64, |()| 0);
            call.set(0, lane, code);
        });
    })[0])
}

/// Sets memory aside for the function's parameters, and adds the range, the block and the local sizes.
fn invoke(cx: &mut Lowering<'_>, inst: Instruction<'_>, operands: &mut Parts) -> Result<Invoke> {
    let (sizes, block_size) = (inst.ids_from(13), cx.scalar(inst.id(11))?);
    let function =
        cx.module.function(inst.id(9)).filter(|function| function.parameters().count() == 1 + sizes.len());
    let function = function
        .ok_or_else(|| cx.invalid("its function does not take one pointer, and one for each local size"))?;
    operands.extend(range(cx, inst.id(5))?);
    operands.extend(cx.pointer(inst.id(10))?.into_iter().chain([block_size]));
    let mut locals = Vec::new();
    for (&size, parameter) in sizes.iter().zip(function.parameters().skip(1)) {
        let &[size] = &by_value(cx, size)?[..] else {
            return Err(cx.invalid("a local size is not one integer"));
        };
        operands.push(size);
        cx.require_groups();
        // Its addresses are set aside now, and it gets its size when it is used.
        let region = Region {
            space: Space::Local,
            size: MAX_ENQUEUED_LOCAL_BYTES,
            source: parameter.id(2),
            ..Region::default()
        };
        let (region, _) = cx.add_region(region);
        cx.out.program.regions[region.index()].size = 0;
        locals.push(region);
    }
    let size = cx.bits(block_size).map_or(MAX_BLOCK_BYTES, |size| size.min(MAX_BLOCK_BYTES));
    let (block, _) = cx.add_region(Region {
        size,
        contents: Some(vec![0; size as usize]),
        source: inst.id(10),
        ..Region::default()
    });
    Ok(Invoke {
        function: cx.separate_function(function) as usize,
        site: inst.index(),
        block,
        locals: locals.into(),
    })
}

fn lock<'a>(call: &Call<'_, 'a>) -> MutexGuard<'a, Queue<Child>> {
    call.machine.launch.queue.lock().unwrap_or_else(PoisonError::into_inner)
}

fn submit(call: &mut Call<'_, '_>, lane: usize, invoke: Option<&Invoke>) -> Result<(), Refusal> {
    if call.get(0, lane) == 0 {
        return Err(Refusal::InvalidQueue);
    }
    let (wait, place) = (wait_list(call, lane).ok_or(Refusal::InvalidEventWaitList)?, call.pointer(4, lane));
    let child = invoke.map(|invoke| child(call, lane, invoke)).transpose()?;
    let wants_event = place.address != 0;
    if child.is_some() || wants_event {
        let event = u64::from(lock(call).enqueue(child, &wait, wants_event)?);
        if wants_event {
            call.write(lane, place, &event.to_le_bytes()[..call.machine.launch.kernel.address.bytes()]);
        }
    }
    Ok(())
}

fn wait_list(call: &mut Call<'_, '_>, lane: usize) -> Option<Vec<Event>> {
    let (count, list, size) =
        (call.get(1, lane) as usize, call.pointer(2, lane), call.machine.launch.kernel.address.bytes());
    ((count == 0) == (list.address == 0) && count <= MAX_DEVICE_EVENTS).then_some(())?;
    read(call, lane, list, count * size)?.chunks(size).map(|event| number(event).try_into().ok()).collect()
}

fn read(call: &mut Call<'_, '_>, lane: usize, pointer: Pointer, size: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; size];
    (size == 0 || call.read(lane, pointer, &mut bytes)).then_some(bytes)
}

fn child(call: &mut Call<'_, '_>, lane: usize, invoke: &Invoke) -> Result<Child, Refusal> {
    let (grid, first) =
        (grid(call, lane, KERNEL_OPERANDS).ok_or(Refusal::InvalidRange)?, KERNEL_OPERANDS + RANGE_SCALARS);
    let local_sizes: Vec<_> =
        (first + 3..call.operand_count()).map(|operand| call.get(operand, lane)).collect();
    let size = call.get(first + 2, lane);
    if size > MAX_BLOCK_BYTES || !local_sizes.iter().all(|size| (1..=MAX_ENQUEUED_LOCAL_BYTES).contains(size))
    {
        return Err(Refusal::InvalidArgumentSize);
    }
    let block =
        read(call, lane, call.pointer(first, lane), size as usize).ok_or(Refusal::InvalidArgumentSize)?;
    let parent = call.machine.launch.grid.global_id(call.machine.item(lane));
    Ok(Child { invoke: invoke.clone(), grid, block, local_sizes, parent })
}

/// The instructions on events.
fn on_event(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    const INVALID: &str = "uses an event that is null or released";
    type Step = fn(&mut Queue<Child>, Event, u64) -> Option<u64>;
    let (step, why): (Step, _) = match inst.op() {
        Op::CreateUserEvent => {
            (|queue, _, _| Some(queue.create_user_event().map_or(u64::MAX, u64::from)), "")
        }
        Op::IsValidEvent => (|queue, event, _| Some(queue.is_valid(event).into()), ""),
        Op::RetainEvent => (|queue, event, _| queue.retain(event).map(|()| 0), INVALID),
        Op::ReleaseEvent => (|queue, event, _| queue.release(event).map(|()| 0), INVALID),
        Op::SetUserEventStatus => (
            |queue, event, status| queue.set_status(event, status as i32).map(|()| 0),
            "sets the status of an event that is not a user event, or has one already",
        ),
        Op::CaptureEventProfilingInfo => (
            |queue, event, place| queue.capture(event, place).map(|()| 0),
            "profiles an event that is not a command's",
        ),
        _ => return Ok(None),
    };
    let is_profile = inst.op() == Op::CaptureEventProfilingInfo;
    let mut operands = cx.all_parts(&if is_profile {
        vec![inst.id(1), inst.id(3)]
    } else {
        inst.ids_from(inst.op().shape().first_argument()).to_vec()
    })?;
    operands.resize(operands.len().max(3), cx.constant(Scalar::I32, 0));
    let sizes = inst.result_type().map(|ty| cx.types.sizes(ty)).transpose()?.unwrap_or_default();
    Ok(Some(cx.custom(Effect::Output, &operands, &sizes, move |call| {
        call.for_each_lane(|call, lane| {
            // Writing zeros now checks the place that the times will go to.
            if is_profile && !call.write(lane, call.pointer(1, lane), &[0; 16]) {
                return;
            }
            let result = step(&mut lock(call), call.get(0, lane).try_into().unwrap_or(0), call.get(1, lane));
            match result {
                Some(bits) => (0..call.result_count()).for_each(|at| call.set(at, lane, bits)),
                None => call.report(Rule::InvalidObject, lane, || why.into()),
            }
        });
    })))
}
