//! Atomic instructions. All are sequentially consistent, whatever they ask for.

use spirvkit_core::spec::{MemorySemantics, Op, OpenClStd as Cl};
use spirvkit_core::{Context, Id, Instruction};
use spirvkit_eval::{Code, Operation, Scalar};

use crate::Result;
use crate::ir::{Effect, Parts};
use crate::lower::Lowering;
use crate::machine::{Call, Usage, scalar_function};

/// What an instruction leaves in memory.
enum Update {
    Nothing,
    Replace,
    ReplaceIfEqual,
    Add,
    Combine(Code),
}

pub(crate) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    let combine = |code: Code| (Update::Combine(code), None);
    let (update, constant) = match inst.op() {
        Op::AtomicLoad => (Update::Nothing, Some(0)),
        Op::AtomicStore | Op::AtomicExchange => (Update::Replace, None),
        Op::AtomicFlagTestAndSet => (Update::Replace, Some(1)),
        Op::AtomicFlagClear => (Update::Replace, Some(0)),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (Update::ReplaceIfEqual, None),
        Op::AtomicIIncrement => (Update::Add, Some(1)),
        Op::AtomicIDecrement => (Update::Add, Some(u64::MAX)),
        Op::AtomicIAdd => (Update::Add, None),
        Op::AtomicISub => combine(Op::ISub.into()),
        Op::AtomicSMin => combine(Cl::s_min.into()),
        Op::AtomicUMin => combine(Cl::u_min.into()),
        Op::AtomicSMax => combine(Cl::s_max.into()),
        Op::AtomicUMax => combine(Cl::u_max.into()),
        Op::AtomicAnd => combine(Op::BitwiseAnd.into()),
        Op::AtomicOr => combine(Op::BitwiseOr.into()),
        Op::AtomicXor => combine(Op::BitwiseXor.into()),
        Op::AtomicFAddEXT => combine(Op::FAdd.into()),
        Op::AtomicFMinEXT => combine(Cl::fmin.into()),
        Op::AtomicFMaxEXT => combine(Cl::fmax.into()),
        _ => return Ok(None),
    };
    let first = inst.op().shape().first_argument();
    let values = inst.ids_from(first + if let Update::ReplaceIfEqual = update { 4 } else { 3 });
    let ty = values.first().map_or(Ok(inst.id(1)), |&value| cx.type_of(value))?;
    let is_flag = matches!(inst.op(), Op::AtomicFlagTestAndSet | Op::AtomicFlagClear);
    let scalar = if is_flag { Scalar::I32 } else { cx.types.component(ty)? };
    if !is_flag && cx.types.count(ty)? != 1 {
        return Err(cx.unsupported(inst));
    }
    let mut operands = Parts::from_slice(&cx.pointer(inst.id(first))?);
    operands.extend(cx.all_parts(values)?);
    operands.extend(constant.map(|bits| cx.constant(scalar, bits)));
    let semantics = match inst.id(first + 2) {
        Id::NONE => cx.constant(Scalar::I32, 0),
        id => cx.scalar(id)?,
    };
    let is_ordering = cx.bits(semantics).is_none_or(|bits| orders(MemorySemantics(bits as u32)));
    let (size, has_result) = (scalar.bytes() as u8, inst.result().is_some());
    let effect = Effect::Atomic { size, overwrites: matches!(update, Update::Replace) };
    let run = function(update, scalar).ok_or_else(|| cx.invalid("its value is of the wrong type"))?;
    let old = cx.custom(effect, &operands, &[size][..has_result.into()], move |call| {
        call.machine.races.iter_mut().for_each(|races| races.atomic(is_ordering));
        run(call);
        call.machine.races.iter_mut().for_each(|races| races.tick());
    });
    Ok(Some(
        old.into_iter().map(|old| if is_flag { cx.test_with(Op::INotEqual, old, 0) } else { old }).collect(),
    ))
}

/// The instruction for one of OpenCL C 1.x's atomic functions, given its whole mangled name.
fn built_in_function(mangled: &str) -> Option<Op> {
    let (head, parameters) = mangled.strip_prefix("_Z")?.split_once("PU3AS")?;
    let name = head.trim_start_matches(|c: char| c.is_ascii_digit());
    let operation = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?;
    // A pointer to global or local memory, perhaps volatile, then values of the type that it points to.
    let types = parameters.strip_prefix(['1', '3'])?.trim_start_matches('V');
    Some(match (operation, types) {
        _ if head != format!("{}{name}", name.len()) => return None,
        ("inc", "i" | "j" | "l" | "m") => Op::AtomicIIncrement,
        ("dec", "i" | "j" | "l" | "m") => Op::AtomicIDecrement,
        ("xchg", "ii" | "jj" | "ll" | "mm" | "ff") => Op::AtomicExchange,
        ("min", "ii" | "ll") => Op::AtomicSMin,
        ("min", "jj" | "mm") => Op::AtomicUMin,
        ("max", "ii" | "ll") => Op::AtomicSMax,
        ("max", "jj" | "mm") => Op::AtomicUMax,
        _ => return None,
    })
}

/// A call of one of the atomic functions that clang's own back end leaves as imports, for the runtime to supply.
pub(crate) fn lower_call(cx: &mut Lowering<'_>, call: Instruction<'_>, name: &str) -> Result<Option<Parts>> {
    let takes_value = |op| !matches!(op, Op::AtomicIIncrement | Op::AtomicIDecrement);
    let op = built_in_function(name).filter(|&op| call.ids_from(5).len() == usize::from(takes_value(op)));
    let Some(op) = op else { return Ok(None) };
    let head =
        [Instruction::first_word(op, call.words().len() + 1), call.word(1), call.word(2), call.word(4)];
    let words = [&head, &[Id::NONE.0; 2][..], call.words_from(5)].concat();
    lower(cx, Instruction::new(&words, call.index(), Context::None))
}

fn orders(semantics: MemorySemantics) -> bool {
    use MemorySemantics as M;
    semantics.intersects(M::Acquire | M::Release | M::AcquireRelease | M::SequentiallyConsistent)
}

type Function = Box<dyn Fn(&mut Call<'_, '_>) + Send + Sync>;

fn function(update: Update, scalar: Scalar) -> Option<Function> {
    let size = scalar.bytes() as u8;
    Some(match update {
        Update::Nothing => Box::new(move |call| call.modify(size, Usage::AtomicRead, |old, _, _| old)),
        Update::Replace => Box::new(move |call| call.modify(size, Usage::AtomicWrite, |_, value, _| value)),
        Update::ReplaceIfEqual => Box::new(move |call| {
            call.modify(
                size,
                Usage::AtomicWrite,
                |old, value, expected| if old == expected { value } else { old },
            );
        }),
        Update::Add => Box::new(move |call| {
            call.modify(size, Usage::AtomicWrite, |old, value, _| old.wrapping_add(value))
        }),
        Update::Combine(code) => {
            let combine = scalar_function(Operation::new(code, scalar, &[]))?;
            Box::new(move |call| call.modify(size, Usage::AtomicWrite, |old, value, _| combine(old, value)))
        }
    })
}
