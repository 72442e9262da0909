//! Cooperative matrices.
//!
//! Whatever its use, a matrix is dealt out row by row: work-item `i` of `n` holds the elements `i`,
//! `i + n` and so on. To all other instructions it is then an array of what one work-item holds.

use std::ops::Range;

use spirvkit_core::spec::{self, CooperativeMatrixLayout as Layout, CooperativeMatrixOperands as Flags, Op};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::{Constants, Scalar};

use crate::finding::Rule;
use crate::ir::{Effect, Parts};
use crate::lower::Lowering;
use crate::machine::{Call, Scope};
use crate::region::number;
use crate::{Error, Result};

/// How many work-items hold a matrix of each scope.
#[derive(Clone, Copy)]
pub(crate) struct Holders {
    workgroup: Option<u64>,
    subgroup: u64,
}

impl Holders {
    pub fn new(local_size: Option<[u64; 3]>, subgroup_size: u32) -> Self {
        let workgroup = local_size.map(|sizes| sizes.into_iter().fold(1, u64::saturating_mul).max(1));
        Self { workgroup, subgroup: workgroup.unwrap_or(u64::MAX).min(subgroup_size.into()) }
    }

    /// How many elements of a matrix of this type each work-item holds.
    pub fn share(self, declaration: Instruction<'_>, constants: &Constants) -> Option<u64> {
        let [scope, rows, columns] = [3, 4, 5].map(|at| constants.bits(declaration.id(at)));
        let holders = match spec::Scope(scope? as u32) {
            spec::Scope::Subgroup => self.subgroup,
            spec::Scope::Workgroup => self.workgroup?,
            _ => return None,
        };
        Some(rows?.checked_mul(columns?)?.div_ceil(holders))
    }
}

#[derive(Clone, Copy)]
struct Matrix {
    component: Scalar,
    scope: Scope,
    rows: usize,
    columns: usize,
    /// How many elements each work-item holds.
    share: usize,
}

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let is_matrix = |ty| cx.module.definition(ty).is_some_and(|ty| ty.op() == Op::TypeCooperativeMatrixKHR);
    Ok(Some(match inst.op() {
        Op::CompositeConstruct if is_matrix(inst.id(1)) => {
            Parts::from_elem(cx.scalar(inst.id(3))?, cx.types.count(inst.id(1))?)
        }
        Op::CooperativeMatrixLengthKHR => {
            Parts::from_elem(cx.constant(Scalar::I32, cx.types.length(inst.id(3))?), 1)
        }
        Op::CooperativeMatrixLoadKHR => transfer(cx, inst, inst.id(3), None, 4)?,
        Op::CooperativeMatrixStoreKHR => transfer(cx, inst, inst.id(1), Some(inst.id(2)), 3)?,
        Op::CooperativeMatrixMulAddKHR => multiply(cx, inst)?,
        _ => return Ok(None),
    }))
}

impl Matrix {
    fn of(cx: &mut Lowering<'_>, ty: Id) -> Result<Self> {
        let declaration = cx.module.definition(ty).filter(|ty| ty.op() == Op::TypeCooperativeMatrixKHR);
        let declaration =
            declaration.ok_or_else(|| cx.invalid(&format!("{ty} is not a cooperative matrix type")))?;
        Ok(Self {
            share: cx.types.count(ty)?,
            component: cx.types.component(ty)?,
            scope: cx.scope(declaration.id(3))?,
            rows: cx.known(declaration.id(4))? as usize,
            columns: cx.known(declaration.id(5))? as usize,
        })
    }

    /// The groups that are all here and have room for the matrix. Their results start as zeros.
    fn groups(&self, call: &mut Call<'_, '_>) -> Vec<Range<usize>> {
        call.require_whole_groups(self.scope, "a cooperative matrix instruction");
        call.for_each_lane(|call, lane| (0..call.result_count()).for_each(|at| call.set(at, lane, 0)));
        let mut groups = call.groups(self.scope).into_vec();
        groups.retain(|group| group.clone().all(|lane| call.is_active(lane)));
        for partial in groups.extract_if(.., |group| group.len() * self.share < self.rows * self.columns) {
            let why = || {
                format!("a sub-group of only {} work-items cannot hold a cooperative matrix", partial.len())
            };
            call.report(Rule::DivergentBarrier, partial.start, why);
        }
        groups
    }

    /// The lane that holds each element, and which of its elements that is.
    fn places(&self, group: &Range<usize>) -> impl Iterator<Item = (usize, usize)> + use<> {
        let group = group.clone();
        (0..).flat_map(move |part| group.clone().map(move |lane| (lane, part))).take(self.rows * self.columns)
    }
}

/// A load; or with `object`, a store. The memory layout is at word `at`.
fn transfer(
    cx: &mut Lowering<'_>,
    inst: Instruction<'_>,
    pointer: Id,
    object: Option<Id>,
    at: usize,
) -> Result<Parts> {
    let matrix = Matrix::of(cx, object.map_or(Ok(inst.id(1)), |object| cx.type_of(object))?)?;
    let is_row_major = match Layout(cx.known(inst.id(at))? as u32) {
        Layout::RowMajorKHR => true,
        Layout::ColumnMajorKHR => false,
        other => return Err(Error::Unsupported(format!("the cooperative matrix layout {other}"))),
    };
    let (size, pointee) = (matrix.component.bytes(), cx.types.pointer(cx.type_of(pointer)?)?.1);
    let unit = if pointee == Id::NONE { size as u64 } else { cx.types.size(pointee)? };
    let stride = cx.scalar(inst.id(at + 1))?;
    let mut operands = Parts::from_slice(&cx.pointer(pointer)?);
    operands.push(cx.resize(stride, Scalar::I64, false));
    operands.extend(cx.all_parts(object.as_slice())?);
    let results = vec![size as u8; if object.is_some() { 0 } else { matrix.share }];
    Ok(cx.custom(Effect::Output, &operands, &results, move |call| {
        for group in matrix.groups(call) {
            let (start, stride) = (call.pointer(0, group.start), call.get(2, group.start).wrapping_mul(unit));
            for (index, (lane, part)) in matrix.places(&group).enumerate() {
                let (row, column) = (index / matrix.columns, index % matrix.columns);
                let (line, place) = if is_row_major { (row, column) } else { (column, row) };
                let (pointer, mut bytes) =
                    (start.offset(stride.wrapping_mul(line as u64)).offset((place * size) as u64), [0; 8]);
                if object.is_some() {
                    call.write(lane, pointer, &call.get(3 + part, lane).to_le_bytes()[..size]);
                } else if call.read(lane, pointer, &mut bytes[..size]) {
                    call.set(part, lane, number(&bytes));
                }
            }
        }
    }))
}

/// `A * B + C`, with the operands of all three one after the other.
struct Product {
    inputs: [Matrix; 3],
    result: Matrix,
    flags: Flags,
}

fn multiply(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let mut operand = |at| Matrix::of(cx, cx.type_of(inst.id(at))?);
    let inputs @ [a, b, c] = [operand(3)?, operand(4)?, operand(5)?];
    let result = Matrix::of(cx, inst.id(1))?;
    if [a.columns, a.rows, b.columns, c.rows, c.columns]
        != [b.rows, c.rows, c.columns, result.rows, result.columns]
    {
        return Err(cx.invalid("the sizes of its matrices do not fit together"));
    }
    if inputs
        .iter()
        .any(|input| input.scope != result.scope || input.component.is_float() != result.component.is_float())
    {
        return Err(Error::Unsupported(
            "a product of cooperative matrices that mixes scopes, or integers and floats".into(),
        ));
    }
    let (product, operands) = (
        Product { inputs, result, flags: Flags(inst.word(6)) },
        cx.all_parts(&[3, 4, 5].map(|at| inst.id(at)))?,
    );
    Ok(cx.custom(Effect::None, &operands, &vec![result.component.bytes() as u8; result.share], move |call| {
        product.run(call)
    }))
}

impl Product {
    fn run(&self, call: &mut Call<'_, '_>) {
        let (scalar, has) = (self.result.component, |flag| self.flags.contains(flag));
        let signs = [
            Flags::MatrixASignedComponentsKHR,
            Flags::MatrixBSignedComponentsKHR,
            Flags::MatrixCSignedComponentsKHR,
        ]
        .map(has);
        let (least, most) =
            match (has(Flags::SaturatingAccumulationKHR), has(Flags::MatrixResultSignedComponentsKHR)) {
                (false, _) => (i128::MIN, i128::MAX),
                (true, false) => (0, scalar.mask().into()),
                (true, true) => (!i128::from(scalar.mask() >> 1), (scalar.mask() >> 1).into()),
            };
        let largest =
            self.inputs.iter().max_by_key(|input| (input.rows * input.columns).div_ceil(input.share.max(1)));
        for group in largest.unwrap_or(&self.result).groups(call) {
            if scalar.is_float() {
                let sums = self.sums(
                    call,
                    &group,
                    |at, bits| self.inputs[at].component.float(bits),
                    |sum, a, b| sum + a * b,
                );
                self.give(call, &group, sums.into_iter().map(|sum| scalar.from_float(sum)));
            } else {
                let extend = |at: usize, bits| {
                    if signs[at] { self.inputs[at].component.signed(bits).into() } else { i128::from(bits) }
                };
                let sums = self.sums(call, &group, extend, |sum, a, b| sum.wrapping_add(a.wrapping_mul(b)));
                self.give(call, &group, sums.into_iter().map(|sum| sum.clamp(least, most) as u64));
            }
        }
    }

    fn sums<T: Copy>(
        &self,
        call: &Call<'_, '_>,
        group: &Range<usize>,
        value: impl Fn(usize, u64) -> T,
        add: impl Fn(T, T, T) -> T,
    ) -> Vec<T> {
        let [a, b, mut sums] = [0, 1, 2].map(|at| {
            let first: usize = self.inputs[..at].iter().map(|input| input.share).sum();
            self.inputs[at]
                .places(group)
                .map(|(lane, part)| value(at, call.get(first + part, lane)))
                .collect::<Vec<_>>()
        });
        let (depth, width) = (self.inputs[0].columns.max(1), self.result.columns.max(1));
        for (row, factors) in sums.chunks_mut(width).zip(a.chunks(depth)) {
            for (&factor, others) in factors.iter().zip(b.chunks(width)) {
                row.iter_mut().zip(others).for_each(|(sum, &other)| *sum = add(*sum, factor, other));
            }
        }
        sums
    }

    fn give(&self, call: &mut Call<'_, '_>, group: &Range<usize>, elements: impl Iterator<Item = u64>) {
        self.result.places(group).zip(elements).for_each(|((lane, part), bits)| call.set(part, lane, bits));
    }
}
