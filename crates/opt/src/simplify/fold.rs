//! Operations on constants, computed by `eval`.

use smallvec::SmallVec;
use spirvkit_core::spec::{Decoration, FPRoundingMode, Op};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::{Code, Operation, Scalar};

use crate::effects::is_chain;
use crate::pool::Lanes;
use crate::work::Work;

fn operands_of<'a>(instruction: Instruction<'a>) -> &'a [Id] {
    instruction.ids_from(if instruction.op() == Op::ExtInst { 5 } else { 3 })
}

/// The scalar operation that an instruction applies to each component, and its operands.
pub fn operation_of<'a>(work: &Work<'_>, instruction: Instruction<'a>) -> Option<(Operation, &'a [Id])> {
    let operands =
        Some(operands_of(instruction)).filter(|ids| (1..=Operation::MAX_OPERANDS).contains(&ids.len()))?;
    let result = work.shape(instruction.result_type()?)?.0;
    let types: SmallVec<[Scalar; 4]> =
        operands.iter().map(|&id| Some(work.shape(work.type_of(id)?)?.0)).collect::<Option<_>>()?;
    if work.facts.unusual_floats && (result.is_float() || types.iter().any(|scalar| scalar.is_float())) {
        return None;
    }
    let code =
        if instruction.op() == Op::VectorTimesScalar { Op::FMul.into() } else { Code::of(instruction) };
    let decoration = |decoration| work.decoration(instruction.id(2), decoration);
    let operation = Operation {
        rounding: decoration(Decoration::FPRoundingMode)
            .and_then(|mode| Some(FPRoundingMode(*mode.first()?))),
        saturated: decoration(Decoration::SaturatedConversion).is_some(),
        ..Operation::new(code, result, &types)
    };
    Some((operation, operands))
}

/// The constant that an instruction gives, if all its operands are constants.
#[inline]
pub fn fold(work: &mut Work<'_>, instruction: Instruction<'_>) -> Option<Id> {
    if is_chain(instruction.op()) || !operands_of(instruction).iter().all(|&id| work.is_constant(id)) {
        return None;
    }
    let (operation, operands) = operation_of(work, instruction)?;
    let operands: SmallVec<[Lanes; 4]> = operands.iter().map(|&id| work.lanes(id)).collect::<Option<_>>()?;
    let (result, count) = work.shape(instruction.id(1))?;
    let lanes = match instruction.op() {
        Op::Any => Lanes::from_elem(operands[0].contains(&1).into(), 1),
        Op::All => Lanes::from_elem((!operands[0].contains(&0)).into(), 1),
        Op::Bitcast if operands[0].len() == count => operands[0].clone(),
        // What takes vectors to a scalar does not work on each component alone.
        _ if operands.iter().any(|lanes| lanes.len() != count && lanes.len() != 1) => return None,
        _ => {
            let lane = |at: usize| {
                let bits: Lanes = operands.iter().map(|lanes| lanes[at % lanes.len()]).collect();
                // Which NaN comes out is up to the device.
                operation.fold(&bits).filter(|&bits| !result.is_float() || !result.float(bits).is_nan())
            };
            (0..count).map(lane).collect::<Option<_>>()?
        }
    };
    work.constant(instruction.id(1), &lanes)
}
