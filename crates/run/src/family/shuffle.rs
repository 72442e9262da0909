//! Instructions that read a value of another work-item.

use spirvkit_core::spec::{BuiltIn, ExecutionMode, Op, OpenClStd as Cl};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::Scalar::{self, I32};

use super::group::Collective;
use crate::Result;
use crate::ir::{Access, Effect, Parts, Value};
use crate::lower::Lowering;
use crate::machine::Scope;

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let op = inst.op();
    Ok(Some(match op {
        Op::GroupNonUniformElect => {
            let scope = cx.scope(inst.id(3))?;
            let own = cx.own_number(scope);
            let first = cx.read_first(scope, &[own])[0];
            Parts::from_elem(cx.test(Op::IEqual, I32, &[own, first]), 1)
        }
        Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
            let (scope, at) = cx.scope_and_value(inst)?;
            let value = cx.parts(inst.id(at))?;
            cx.read_first(scope, &value)
        }
        Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => all_equal(cx, inst)?,
        Op::GroupBroadcast
        | Op::GroupNonUniformBroadcast
        | Op::SubgroupReadInvocationKHR
        | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown
        | Op::GroupNonUniformRotateKHR
        | Op::SubgroupShuffleINTEL
        | Op::SubgroupShuffleXorINTEL => {
            let (scope, at) = cx.scope_and_value(inst)?;
            if op == Op::GroupBroadcast {
                cx.custom(Effect::Other, &[], &[], move |call| {
                    call.require_whole_groups(scope, "this broadcast")
                });
            }
            let (value, source) = (cx.parts(inst.id(at))?, source(cx, inst, scope, inst.id(at + 1))?);
            cx.read_from(scope, &value, source)
        }
        Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => shuffle_pair(cx, inst)?,
        Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL => block_access(cx, inst)?,
        _ if (Op::DPdx.0..=Op::FwidthCoarse.0).contains(&op.0) => derivative(cx, inst)?,
        _ => return Ok(None),
    }))
}

impl Lowering<'_> {
    /// The scope, which the older instructions do not state, and the number of the word after it.
    fn scope_and_value(&mut self, inst: Instruction<'_>) -> Result<(Scope, usize)> {
        self.require_groups();
        let has_scope = inst.op().name().is_some_and(|name| name.starts_with("OpGroup"));
        Ok(if has_scope { (self.scope(inst.id(3))?, 4) } else { (Scope::Subgroup, 3) })
    }

    fn own_number(&mut self, scope: Scope) -> Value {
        let built_in = if scope == Scope::Subgroup {
            BuiltIn::SubgroupLocalInvocationId
        } else {
            BuiltIn::LocalInvocationIndex
        };
        self.built_in(built_in, 0, I32)
    }

    fn number(&mut self, id: Id) -> Result<Value> {
        let number = self.scalar(id)?;
        Ok(self.resize(number, I32, false))
    }

    pub(super) fn has_square_quads(&self) -> bool {
        self.entry.mode(self.module, ExecutionMode::DerivativeGroupQuadsKHR).is_some()
    }

    fn read_first(&mut self, scope: Scope, value: &[Value]) -> Parts {
        let read = |&part: &Value| {
            self.custom(Effect::Other, &[part], &[self.size(part)], move |call| {
                call.for_each_group(call.size_of(scope), |[values, _], flags, output| {
                    output.fill(values[flags.iter().position(|&flag| flag != 0).unwrap_or(0)]);
                });
                call.compact(0);
            })[0]
        };
        value.iter().map(read).collect()
    }

    /// The value of the work-item with the number `source` in the group. If that one is not active,
    /// the result is undefined, and is the work-item's own.
    pub fn read_from(&mut self, scope: Scope, value: &[Value], source: Value) -> Parts {
        self.require_groups();
        let read = |&part: &Value| {
            self.custom(Effect::Other, &[part, source], &[self.size(part)], move |call| {
                let common = call.uniform(1).map(|source| source as usize);
                call.for_each_group(call.size_of(scope), |[values, sources], flags, output| {
                    if let Some(source) = common.filter(|&source| flags.get(source) == Some(&1)) {
                        return output.fill(values[source]);
                    }
                    for ((output, &own), &source) in output.iter_mut().zip(values).zip(sources) {
                        *output = if flags.get(source as usize) == Some(&1) {
                            values[source as usize]
                        } else {
                            own
                        };
                    }
                });
                call.compact(0);
            })[0]
        };
        value.iter().map(read).collect()
    }

    /// The change of `value` along `axis` within the work-item's quad.
    pub fn derivative(&mut self, scalar: Scalar, value: &[Value], axis: u8, is_fine: bool) -> Parts {
        let own = self.own_number(Scope::Workgroup);
        let [(column, right), (row, down)] = [0, 1].map(|axis: u8| {
            let (place, step) = match self.has_square_quads() {
                true => (
                    self.built_in(BuiltIn::LocalInvocationId, axis, I32),
                    self.built_in(BuiltIn::WorkgroupSize, 0, I32),
                ),
                false => (self.op_with(Op::ShiftRightLogical, own, axis.into()), self.constant(I32, 2)),
            };
            let (step, side) = (
                if axis == 0 { self.constant(I32, 1) } else { step },
                self.op_with(Op::BitwiseAnd, place, 1),
            );
            (self.op(Op::IMul, I32, &[side, step]), step)
        });
        let (along, across, step) = if axis == 0 { (column, row, right) } else { (row, column, down) };
        let back = if is_fine { along } else { self.op(Op::IAdd, I32, &[along, across]) };
        let first = self.op(Op::ISub, I32, &[own, back]);
        let [low, high] = [first, self.op(Op::IAdd, I32, &[first, step])]
            .map(|source| self.read_from(Scope::Workgroup, value, source));
        high.into_iter().zip(low).map(|(high, low)| self.op(Op::FSub, scalar, &[high, low])).collect()
    }
}

/// The number of the work-item that a shuffle reads from.
fn source(cx: &mut Lowering<'_>, inst: Instruction<'_>, scope: Scope, operand: Id) -> Result<Value> {
    if inst.op() == Op::GroupBroadcast {
        let mut number = cx.constant(I32, 0);
        for (axis, place) in cx.parts(operand)?.into_iter().enumerate().rev() {
            let (size, place) =
                (cx.built_in(BuiltIn::WorkgroupSize, axis as u8, I32), cx.resize(place, I32, false));
            let before = cx.op(Op::IMul, I32, &[number, size]);
            number = cx.op(Op::IAdd, I32, &[before, place]);
        }
        return Ok(number);
    }
    let (own, operand) = (cx.own_number(scope), cx.number(operand)?);
    Ok(match inst.op() {
        Op::GroupNonUniformRotateKHR => {
            let whole = if scope == Scope::Subgroup {
                cx.constant(I32, cx.out.subgroup_size.into())
            } else {
                group_size(cx)
            };
            let cluster = inst.get(6).map_or(Ok(whole), |id| cx.number(id))?;
            let moved = cx.op(Op::IAdd, I32, &[own, operand]);
            let [from, to] = [own, moved].map(|number| cx.op(Op::UMod, I32, &[number, cluster]));
            let start = cx.op(Op::ISub, I32, &[own, from]);
            cx.op(Op::IAdd, I32, &[start, to])
        }
        Op::GroupNonUniformShuffleXor | Op::SubgroupShuffleXorINTEL => {
            cx.op(Op::BitwiseXor, I32, &[own, operand])
        }
        Op::GroupNonUniformShuffleUp => cx.op(Op::ISub, I32, &[own, operand]),
        Op::GroupNonUniformShuffleDown => cx.op(Op::IAdd, I32, &[own, operand]),
        _ => operand,
    })
}

fn group_size(cx: &mut Lowering<'_>) -> Value {
    let [x, y, z] = [0, 1, 2].map(|axis| cx.built_in(BuiltIn::WorkgroupSize, axis, I32));
    let area = cx.op(Op::IMul, I32, &[x, y]);
    cx.op(Op::IMul, I32, &[area, z])
}

fn all_equal(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (scope, at) = cx.scope_and_value(inst)?;
    let (scalar, value) = (cx.component_of(inst.id(at))?, cx.parts(inst.id(at))?);
    let (op, scalar) =
        if scalar.is_float() { (Op::FOrdEqual, scalar) } else { (Op::IEqual, scalar.max(Scalar::I8)) };
    let mut is_equal = cx.constant(Scalar::Bool, 1);
    for (first, own) in cx.read_first(scope, &value).into_iter().zip(value) {
        let same = cx.test(op, scalar, &[first, own]);
        is_equal = cx.op(Op::LogicalAnd, Scalar::Bool, &[is_equal, same]);
    }
    Ok(Parts::from_elem(
        Collective::reduction(Op::LogicalAnd.into(), scope).add(cx, Scalar::Bool, is_equal, &[])?,
        1,
    ))
}

/// Reads from two values as if the second followed the first in a sub-group of twice the size.
fn shuffle_pair(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (own, delta, size) =
        (cx.own_number(Scope::Subgroup), cx.number(inst.id(5))?, u64::from(cx.out.subgroup_size));
    let (op, start) = if inst.op() == Op::SubgroupShuffleDownINTEL {
        (Op::IAdd, own)
    } else {
        (Op::ISub, cx.op_with(Op::IAdd, own, size))
    };
    let place = cx.op(op, I32, &[start, delta]);
    let (is_first, source) = (cx.test_with(Op::ULessThan, place, size), cx.op_with(Op::UMod, place, size));
    let [first, second] = [cx.parts(inst.id(3))?, cx.parts(inst.id(4))?]
        .map(|value| cx.read_from(Scope::Subgroup, &value, source));
    Ok(first.into_iter().zip(second).map(|(first, second)| cx.select(is_first, first, second)).collect())
}

/// Component `n` of a work-item is `n` sub-groups on from its own place.
fn block_access(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let is_read = inst.op() == Op::SubgroupBlockReadINTEL;
    let (pointer, ty) =
        if is_read { (inst.id(3), inst.id(1)) } else { (inst.id(1), cx.type_of(inst.id(2))?) };
    let (pointer, own, size) =
        (cx.pointer(pointer)?, cx.own_number(Scope::Subgroup), cx.types.component(ty)?.bytes() as u8);
    let (pointer, access) = (cx.advance(pointer, own, size.into()), Access::new(size, 1, size.into()));
    let offsets = (0..).step_by(usize::from(size) * cx.out.subgroup_size as usize).take(cx.types.count(ty)?);
    if is_read {
        return Ok(offsets.flat_map(|offset| cx.load_run(pointer, offset, access)).collect());
    }
    offsets
        .zip(cx.parts(inst.id(2))?)
        .for_each(|(offset, part)| cx.store_run(pointer, offset, access, &[part]));
    Ok(Parts::new())
}

fn derivative(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (scalar, value, number) =
        (cx.component_of(inst.id(3))?, cx.parts(inst.id(3))?, inst.op().0 - Op::DPdx.0);
    // The opcodes are x, y and width: plain, then fine, then coarse.
    let [x, y] = [0, 1].map(|axis| cx.derivative(scalar, &value, axis, number < 6));
    let mut width = |(x, y)| {
        let sizes = [x, y].map(|change| cx.op(Cl::fabs, scalar, &[change]));
        cx.op(Op::FAdd, scalar, &sizes)
    };
    Ok(match number % 3 {
        0 => x,
        1 => y,
        _ => x.into_iter().zip(y).map(&mut width).collect(),
    })
}
