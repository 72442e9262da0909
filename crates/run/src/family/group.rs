//! Reductions and scans over work-groups and sub-groups.

use std::ops::Range;

use spirvkit_core::Instruction;
use spirvkit_core::spec::{GroupOperation, Op, OpenClStd as Cl};
use spirvkit_eval::{Code, Operation, Scalar};

use super::ballot::ballot_of;
use crate::ir::{Effect, Parts, Value};
use crate::lower::Lowering;
use crate::machine::{Call, Scope, scalar_function};
use crate::{Error, Result};

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let op = inst.op();
    let vote = |is_all| if is_all { Op::LogicalAnd } else { Op::LogicalOr };
    let (code, scope, value) = match op {
        Op::GroupAll | Op::GroupNonUniformAll => (vote(true).into(), cx.scope(inst.id(3))?, inst.id(4)),
        Op::GroupAny | Op::GroupNonUniformAny => (vote(false).into(), cx.scope(inst.id(3))?, inst.id(4)),
        Op::SubgroupAllKHR => (vote(true).into(), Scope::Subgroup, inst.id(3)),
        Op::SubgroupAnyKHR => (vote(false).into(), Scope::Subgroup, inst.id(3)),
        _ => match arithmetic(op) {
            Some(code) => (code, cx.scope(inst.id(3))?, inst.id(5)),
            None => return Ok(None),
        },
    };
    let needs_all = op.name().is_some_and(|name| name.starts_with("OpGroup") && !name.contains("NonUniform"));
    let mut collective = Collective { needs_all, ..Collective::reduction(code, scope) };
    let mut partition = Parts::new();
    if arithmetic(op).is_some() {
        (collective.reach, collective.is_partitioned) = match GroupOperation(inst.word(4)) {
            GroupOperation::Reduce | GroupOperation::ClusteredReduce => (Reach::All, false),
            GroupOperation::InclusiveScan => (Reach::UpToOwn, false),
            GroupOperation::ExclusiveScan => (Reach::BelowOwn, false),
            GroupOperation::PartitionedReduceEXT => (Reach::All, true),
            GroupOperation::PartitionedInclusiveScanEXT => (Reach::UpToOwn, true),
            GroupOperation::PartitionedExclusiveScanEXT => (Reach::BelowOwn, true),
            other => return Err(Error::Unsupported(format!("the group operation {other}"))),
        };
        if collective.is_partitioned {
            partition = cx.exactly::<4>(inst.id(6))?.into();
        } else if inst.word(4) == GroupOperation::ClusteredReduce.0 {
            collective.cluster = cx.known(inst.id(6))?.max(1) as usize;
        }
    }
    let scalar = cx.component_of(value)?;
    cx.parts(value)?
        .into_iter()
        .map(|part| collective.add(cx, scalar, part, &partition))
        .collect::<Result<_>>()
        .map(Some)
}

fn arithmetic(op: Op) -> Option<Code> {
    Some(match op {
        Op::GroupIAdd | Op::GroupNonUniformIAdd | Op::GroupIAddNonUniformAMD => Op::IAdd.into(),
        Op::GroupFAdd | Op::GroupNonUniformFAdd | Op::GroupFAddNonUniformAMD => Op::FAdd.into(),
        Op::GroupIMulKHR | Op::GroupNonUniformIMul => Op::IMul.into(),
        Op::GroupFMulKHR | Op::GroupNonUniformFMul => Op::FMul.into(),
        Op::GroupSMin | Op::GroupNonUniformSMin | Op::GroupSMinNonUniformAMD => Cl::s_min.into(),
        Op::GroupUMin | Op::GroupNonUniformUMin | Op::GroupUMinNonUniformAMD => Cl::u_min.into(),
        Op::GroupFMin | Op::GroupNonUniformFMin | Op::GroupFMinNonUniformAMD => Cl::fmin.into(),
        Op::GroupSMax | Op::GroupNonUniformSMax | Op::GroupSMaxNonUniformAMD => Cl::s_max.into(),
        Op::GroupUMax | Op::GroupNonUniformUMax | Op::GroupUMaxNonUniformAMD => Cl::u_max.into(),
        Op::GroupFMax | Op::GroupNonUniformFMax | Op::GroupFMaxNonUniformAMD => Cl::fmax.into(),
        Op::GroupBitwiseAndKHR | Op::GroupNonUniformBitwiseAnd => Op::BitwiseAnd.into(),
        Op::GroupBitwiseOrKHR | Op::GroupNonUniformBitwiseOr => Op::BitwiseOr.into(),
        Op::GroupBitwiseXorKHR | Op::GroupNonUniformBitwiseXor => Op::BitwiseXor.into(),
        Op::GroupLogicalAndKHR | Op::GroupNonUniformLogicalAnd => Op::LogicalAnd.into(),
        Op::GroupLogicalOrKHR | Op::GroupNonUniformLogicalOr => Op::LogicalOr.into(),
        Op::GroupLogicalXorKHR | Op::GroupNonUniformLogicalXor => Op::LogicalNotEqual.into(),
        _ => return None,
    })
}

fn identity(code: Code, scalar: Scalar) -> u64 {
    match code {
        Code::Core(Op::IMul) => 1,
        Code::Core(Op::FMul) => scalar.from_float(1.0),
        Code::Core(Op::BitwiseAnd | Op::LogicalAnd) | Code::OpenCl(Cl::u_min) => scalar.mask(),
        Code::OpenCl(Cl::s_min) => scalar.mask() >> 1,
        Code::OpenCl(Cl::s_max) => (scalar.mask() >> 1) + 1,
        Code::OpenCl(Cl::fmin) => scalar.from_float(f64::INFINITY),
        Code::OpenCl(Cl::fmax) => scalar.from_float(f64::NEG_INFINITY),
        _ => 0,
    }
}

/// Whose values go into a work-item's result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    UpToOwn,
    BelowOwn,
}

#[derive(Clone, Copy)]
pub(super) struct Collective {
    code: Code,
    scope: Scope,
    reach: Reach,
    cluster: usize,
    is_partitioned: bool,
    needs_all: bool,
}

impl Collective {
    pub fn reduction(code: Code, scope: Scope) -> Self {
        Self { code, scope, reach: Reach::All, cluster: usize::MAX, is_partitioned: false, needs_all: false }
    }

    /// Adds the operation on one scalar. `partition` is a ballot, or empty.
    pub fn add(
        self,
        cx: &mut Lowering<'_>,
        scalar: Scalar,
        value: Value,
        partition: &[Value],
    ) -> Result<Value> {
        let combine = scalar_function(Operation::new(self.code, scalar, &[]))
            .ok_or_else(|| cx.invalid("its value is of the wrong type"))?;
        let identity = identity(self.code, scalar);
        cx.require_groups();
        let result =
            cx.custom(Effect::Other, &[&[value], partition].concat(), &[cx.size(value)], move |call| {
                if self.needs_all {
                    call.require_whole_groups(self.scope, "this group operation");
                }
                let size = call.size_of(self.scope).min(self.cluster);
                if self.is_partitioned {
                    call.groups(self.scope)
                        .into_iter()
                        .for_each(|group| self.partitioned(call, group, identity, &combine));
                } else if self.code == Op::IAdd.into() {
                    call.for_each_group(size, |[values, _], flags, output| {
                        self.scan(values, flags, output, 0, u64::wrapping_add)
                    });
                } else {
                    call.for_each_group(size, |[values, _], flags, output| {
                        self.scan(values, flags, output, identity, &combine)
                    });
                }
                if self.reach == Reach::All {
                    call.compact(0);
                }
            });
        Ok(result[0])
    }

    #[inline(always)]
    fn scan(
        self,
        values: &[u64],
        flags: &[u8],
        output: &mut [u64],
        identity: u64,
        combine: impl Fn(u64, u64) -> u64,
    ) {
        let is_whole = flags.iter().fold(1, |all, flag| all & flag) == 1;
        if let ([head, tail @ ..], [first, others @ ..], true) = (values, &mut *output, is_whole) {
            let mut total = *head;
            *first = if self.reach == Reach::BelowOwn { identity } else { total };
            let pairs = others.iter_mut().zip(tail);
            return match self.reach {
                Reach::All => output.fill(tail.iter().fold(total, |total, &value| combine(total, value))),
                Reach::UpToOwn => pairs.for_each(|(own, &value)| {
                    total = combine(total, value);
                    *own = total;
                }),
                Reach::BelowOwn => {
                    pairs.for_each(|(own, &value)| (*own, total) = (total, combine(total, value)))
                }
            };
        }
        let Some(first) = flags.iter().position(|&flag| flag != 0) else { return };
        // Starting from the first value, not the identity, keeps the sign of a zero.
        let mut total = values[first];
        output[first] = if self.reach == Reach::BelowOwn { identity } else { total };
        for ((output, &value), &flag) in output.iter_mut().zip(values).zip(flags).skip(first + 1) {
            let before = total;
            total = if flag != 0 { combine(total, value) } else { total };
            *output = if self.reach == Reach::BelowOwn { before } else { total };
        }
        if self.reach == Reach::All {
            output.fill(total);
        }
    }

    fn partitioned(
        self,
        call: &mut Call<'_, '_>,
        group: Range<usize>,
        identity: u64,
        combine: &impl Fn(u64, u64) -> u64,
    ) {
        for lane in group.clone() {
            if call.is_active(lane) {
                let (partition, end) =
                    (ballot_of(call, 1, lane), [group.end, lane + 1, lane][self.reach as usize]);
                let is_member = |&other: &usize| {
                    call.is_active(other) && partition.unbounded_shr((other - group.start) as u32) & 1 == 1
                };
                let total =
                    (group.start..end).filter(is_member).map(|other| call.get(0, other)).reduce(combine);
                call.set(0, lane, total.unwrap_or(identity));
            }
        }
    }
}
