//! Instructions that work on each component alone, and the integer ones that are built from those.

use spirvkit_core::spec::{Decoration, FPRoundingMode, Op, OpenClStd as Cl};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::{Code, Operation, Scalar};

use super::Lowering;
use crate::ir::{Effect, Parts, Value};
use crate::{Result, machine};

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let (ty, operands) = (inst.id(1), inst.ids_from(3));
    Ok(Some(match inst.op() {
        Op::VectorTimesScalar | Op::MatrixTimesScalar => {
            let op = if cx.types.component(ty)?.is_float() { Op::FMul } else { Op::IMul };
            cx.componentwise(op, ty, operands)?
        }
        Op::Any | Op::All => {
            let op = if inst.op() == Op::Any { Op::LogicalOr } else { Op::LogicalAnd };
            cx.parts(inst.id(3))?
                .into_iter()
                .reduce(|a, b| cx.op(op, Scalar::Bool, &[a, b]))
                .into_iter()
                .collect()
        }
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => extended(cx, inst)?,
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
            integer_dot(cx, inst)?
        }
        Op::ReadClockKHR if !crate::clock::EXISTS => return Err(cx.unsupported(inst)),
        Op::ReadClockKHR => {
            static START: std::sync::LazyLock<std::time::Instant> =
                std::sync::LazyLock::new(std::time::Instant::now);
            let time = cx.custom(Effect::Other, &[], &[8], |call| {
                call.set_uniform(0, START.elapsed().as_nanos() as u64)
            });
            cx.regroup(&time, cx.types.component(ty)?.bytes() as u8)
        }
        _ => {
            let code = Code::of(inst);
            let operands = if inst.op().is_ext_inst() { inst.ids_from(5) } else { operands };
            let Some(operation) = cx
                .operation(code, ty, operands)
                .ok()
                .filter(|operation| machine::signature(operation).is_some())
            else {
                // An unknown type is the likelier reason.
                inst.result_type().map(|ty| cx.types.form(ty)).transpose()?;
                return Ok(None);
            };
            let rounding = cx.decorations.value(inst.id(2), Decoration::FPRoundingMode).map(FPRoundingMode);
            let is_conversion = (Op::ConvertFToU.0..=Op::FConvert.0).contains(&inst.op().0);
            let saturated = is_conversion && cx.decorations.has(inst.id(2), Decoration::SaturatedConversion);
            cx.apply(Operation { rounding, saturated, ..operation }, cx.types.count(ty)?, operands)?
        }
    }))
}

impl Lowering<'_> {
    pub(super) fn operation(&self, code: impl Into<Code>, result: Id, operands: &[Id]) -> Result<Operation> {
        let types: smallvec::SmallVec<[Scalar; 4]> =
            operands.iter().map(|&id| self.component_of(id)).collect::<Result<_>>()?;
        Ok(Operation::new(code, self.types.component(result)?, &types))
    }

    pub(super) fn componentwise(
        &mut self,
        code: impl Into<Code>,
        result: Id,
        operands: &[Id],
    ) -> Result<Parts> {
        self.apply(self.operation(code, result, operands)?, self.types.count(result)?, operands)
    }

    /// Gives `count` results. A scalar operand serves them all.
    pub(super) fn apply(&mut self, mut operation: Operation, count: usize, operands: &[Id]) -> Result<Parts> {
        let mut operands: smallvec::SmallVec<[Parts; 4]> =
            operands.iter().map(|&id| self.parts(id)).collect::<Result<_>>()?;
        if operands.iter().any(|parts| parts.len() != 1 && parts.len() != count) {
            return Err(self.invalid("its operands have other numbers of components than its result"));
        }
        if let (
            Code::Core(Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic),
            [_, amounts],
        ) = (operation.code, &mut operands[..])
        {
            operation.operands[1] = operation.result;
            amounts.iter_mut().for_each(|amount| *amount = self.resize(*amount, operation.result, false));
        }
        if let Some(round) = separate_rounding(&operation) {
            operation.rounding = None;
            operands
                .iter_mut()
                .flatten()
                .for_each(|part| *part = self.op(round, operation.operands[0], &[*part]));
        }
        let component = |at: usize| {
            let values: Parts = operands.iter().map(|parts| parts[at % parts.len()]).collect();
            self.operate(operation, &values)
        };
        Ok((0..count).map(component).collect())
    }
}

/// A conversion to an integer is quickest as a rounding and then a plain conversion.
fn separate_rounding(operation: &Operation) -> Option<Cl> {
    match operation
        .rounding
        .filter(|_| matches!(operation.code, Code::Core(Op::ConvertFToS | Op::ConvertFToU)))?
    {
        FPRoundingMode::RTE => Some(Cl::rint),
        FPRoundingMode::RTP => Some(Cl::ceil),
        FPRoundingMode::RTN => Some(Cl::floor),
        _ => None,
    }
}

/// The instructions whose result is a low and a high half.
fn extended(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let scalar = cx.component_of(inst.id(3))?;
    let pairs = cx.parts(inst.id(3))?.into_iter().zip(cx.parts(inst.id(4))?);
    let halves = |(a, b): (Value, Value)| match inst.op() {
        Op::UMulExtended => (cx.op(Op::IMul, scalar, &[a, b]), cx.op(Cl::u_mul_hi, scalar, &[a, b])),
        Op::SMulExtended => (cx.op(Op::IMul, scalar, &[a, b]), cx.op(Cl::s_mul_hi, scalar, &[a, b])),
        op => {
            let low = cx.op(if op == Op::IAddCarry { Op::IAdd } else { Op::ISub }, scalar, &[a, b]);
            let wrapped =
                cx.test(Op::ULessThan, scalar, &if op == Op::IAddCarry { [low, a] } else { [a, b] });
            (low, cx.resize(wrapped, scalar, false))
        }
    };
    let (mut low, high): (Parts, Parts) = pairs.map(halves).unzip();
    low.extend(high);
    Ok(low)
}

fn integer_dot(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Parts> {
    let (op, scalar) = (inst.op(), cx.types.component(inst.id(1))?);
    let signs = [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)];
    let mut vectors = [cx.parts(inst.id(3))?, cx.parts(inst.id(4))?];
    for (vector, is_signed) in vectors.iter_mut().zip(signs) {
        let components = if vector.len() == 1 { cx.regroup(vector, 1) } else { vector.clone() };
        *vector = components.into_iter().map(|component| cx.resize(component, scalar, is_signed)).collect();
    }
    let mut sum = cx.dot(scalar, &vectors[0], &vectors[1]);
    if matches!(op, Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) {
        let accumulator = cx.scalar(inst.id(5))?;
        sum = cx.op(if signs[0] { Cl::s_add_sat } else { Cl::u_add_sat }, scalar, &[sum, accumulator]);
    }
    Ok(Parts::from_elem(sum, 1))
}
