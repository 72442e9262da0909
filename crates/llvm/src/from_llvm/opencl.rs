//! OpenCL C's built-in functions, by way of their table.

use spirvkit_bitcode::{self as ir, BinaryOp, RmwOp};
use spirvkit_core::spec::{Decoration, MemorySemantics, Op, OpenClStd};

use super::Translator;
use super::calls::Site;
use super::emit::{Atomic, Emitter, Kind, MemoryUse, Repr, Ty, Val, ids};
use super::instruction::NOTHING;
use crate::builtins::{self, Builtin, Class, Form, Memory, Operand, Order, Target};

impl Translator<'_> {
    pub(super) fn table_call(&mut self, row: &Builtin, site: &Site<'_>) -> Option<Val> {
        let (e, ty) = (self.e, site.ty);
        let op = match row.target {
            Target::Variable(variable) => {
                return self.variable_call(variable, site.arguments.first().copied(), ty);
            }
            Target::Extended(function) => return self.opencl_extended(function, row.form, site),
            Target::Core(op) => op,
        };
        match row.form {
            Form::Texel => return self.texel(op, site),
            Form::Extent(extent) => return self.extent(extent, site),
            Form::Range(dimensions) => return self.range(dimensions, site),
            Form::Block(position) => return self.block_call(op, position.into(), site),
            Form::Dot => return dot(e, site),
            _ => {}
        }
        let mut operands = Vec::new();
        for &operand in &row.operands {
            table_operand(e, operand, site.arguments, &mut operands)?;
        }
        Some(match (row.form, &operands[..]) {
            (Form::CompareExchange, &[pointer, scope, equal, unequal, new, expected]) => {
                let at = Atomic { pointer, scope: scope.id.0, semantics: equal.id.0 };
                let (old, done) =
                    e.compare_exchange(at, unequal.id.0, new, e.load(expected, new.ty, MemoryUse::default()));
                e.when(e.not(done), || e.store(expected, old, MemoryUse::default()));
                e.resize(done, ty, false)
            }
            (Form::Test, &[signs]) if matches!(op, Op::Any | Op::All) && signs.ty == Ty::BOOL => {
                e.resize(signs, ty, false)
            }
            (Form::Fence, _) => {
                e.shift(BinaryOp::LShr, e.and(self.core(op, site, &operands)?, e.number(ty, 0x300)), 8)
            }
            (Form::Offset(offset), _) => e.add(self.core(op, site, &operands)?, e.number(ty, offset.into())),
            _ => self.core(op, site, &operands)?,
        })
    }

    /// Picks among the vector loads and stores, and spreads scalars over vectors.
    fn opencl_extended(&mut self, function: OpenClStd, form: Form, site: &Site<'_>) -> Option<Val> {
        use OpenClStd as S;
        let e = self.e;
        let mut arguments = site.arguments.to_vec();
        let rounding = site.callee.suffixes.rounding;
        let is_vector =
            e.length(if form == Form::VectorLoad { site.ty } else { arguments.first()?.ty }).is_some();
        let function = match (function, is_vector, rounding.is_some()) {
            (S::vload_half, true, _) => S::vload_halfn,
            (S::vloada_halfn, false, _) => S::vload_half,
            (S::vstore_half | S::vstorea_halfn, false, false) => S::vstore_half,
            (S::vstore_half | S::vstorea_halfn, false, true) => S::vstore_half_r,
            (S::vstore_half, true, false) => S::vstore_halfn,
            (S::vstore_half, true, true) => S::vstore_halfn_r,
            (S::vstorea_halfn, true, true) => S::vstorea_halfn_r,
            _ => function,
        };
        if form == Form::Splat {
            arguments.iter_mut().for_each(|argument| *argument = e.splat(*argument, site.ty));
        }
        self.extended_call(function, site, &arguments)
    }

    /// An atomic instruction, which may need a cast or a loop. `operands` start with its pointer.
    pub(super) fn atomic_call(&mut self, op: Op, site: &Site<'_>, operands: &[Val]) -> Option<Val> {
        let e = self.e;
        let &[pointer, scope, semantics, ref rest @ ..] = operands else { return None };
        let at = Atomic { pointer, scope: scope.id.0, semantics: semantics.id.0 };
        let float_op = match op {
            Op::AtomicFAddEXT => RmwOp::FAdd,
            Op::AtomicFMinEXT => RmwOp::FMin,
            _ => RmwOp::FMax,
        };
        match (op, rest) {
            (Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT, &[value]) => {
                Some(self.read_modify_write(float_op, at, value))
            }
            (Op::AtomicCompareExchange, &[unequal, new, expected]) => {
                Some(e.compare_exchange(at, unequal.id.0, new, expected).0)
            }
            (Op::AtomicLoad, []) if e.pointer(site.ty).is_some() => Some(e.atomic_load(at, site.ty)),
            (Op::AtomicStore, &[value]) if e.pointer(value.ty).is_some() => {
                e.atomic_store(at, value);
                Some(NOTHING)
            }
            (Op::AtomicExchange, &[value]) if e.pointer(value.ty).is_some() => {
                Some(e.read_modify_write(RmwOp::Xchg, at, value))
            }
            _ => None,
        }
    }
}

/// Adds what `operand` stands for. A literal is held as a constant until the grammar says that it is one.
fn table_operand(e: &Emitter, operand: Operand, arguments: &[Val], operands: &mut Vec<Val>) -> Option<()> {
    let argument = |position: u8| arguments.get(usize::from(position)).copied();
    let int = |position| argument(position).filter(|value| e.is_int(value.ty));
    let constant = |value: u32| e.number(Ty::I32, value.into());
    operands.push(match operand {
        Operand::Argument(position) => argument(position)?,
        Operand::Rest(position) => return arguments.get(position.into()..).map(|rest| operands.extend(rest)),
        Operand::Boolean(position) => e.is_nonzero(int(position)?),
        Operand::Signs(position) => e.is_negative(int(position)?),
        Operand::Negated(position) => {
            argument(position).map(|value| e.elementwise(Op::FNegate, value.ty, &[value]))?
        }
        Operand::Gathered(position) => match arguments.get(position.into()..)? {
            [] => return None,
            [only] => *only,
            all => e.construct(e.ty(Kind::Vector(all[0].ty, all.len() as u32)), all),
        },
        Operand::Literal(value) | Operand::Constant(value) => constant(value),
        Operand::Size(value) => e.number(e.size, value.into()),
        Operand::Scope(position, default) => int(position)
            .map_or_else(|| constant(default.0), |scope| look_up(e, scope, &builtins::SCOPES.map(u32::from))),
        Operand::Semantics(order, memory) => semantics(e, order, memory, arguments)?,
    });
    Some(())
}

fn semantics(e: &Emitter, order: Order, memory: Memory, arguments: &[Val]) -> Option<Val> {
    let argument = |position: u8| arguments.get(usize::from(position)).copied();
    let constant = |value: MemorySemantics| e.number(Ty::I32, value.0.into());
    let order = match order {
        Order::Argument(position) if let Some(order) = argument(position) => {
            look_up(e, order, &builtins::ORDERS.map(u32::from))
        }
        Order::Argument(_) => constant(MemorySemantics::SequentiallyConsistent),
        Order::Fixed(order) => constant(order),
    };
    let memory = match memory {
        Memory::Pointee => constant(e.memory_of(argument(0)?)),
        Memory::Flags(position) => {
            let of_flags = |flags: usize| {
                (0..3).filter(|bit| flags >> bit & 1 == 1).map(|bit| builtins::FENCES[bit].0).sum()
            };
            look_up(e, argument(position)?, &std::array::from_fn::<_, 8, _>(of_flags))
        }
    };
    Some(match (e.known(order), e.known(memory)) {
        (Some(_), Some(0)) => memory,
        (Some(order), Some(memory)) => e.number(Ty::I32, order | memory),
        _ => e.or(order, memory),
    })
}

/// `table[key]`, or its last entry for a key out of range.
fn look_up(e: &Emitter, key: Val, table: &[u32]) -> Val {
    let entry = |index: usize| e.number(Ty::I32, table[index.min(table.len() - 1)].into());
    let pick = |rest, index: usize| {
        e.select(e.compare(ir::Predicate::Eq, key, e.number(key.ty, index as u64)), entry(index), rest)
    };
    e.known(key).map_or_else(|| (0..table.len() - 1).fold(entry(usize::MAX), pick), |key| entry(key as usize))
}

pub(super) fn conversion(e: &Emitter, to: Class, site: &Site<'_>) -> Option<Val> {
    let (&[value], from, ty) = (site.arguments, site.class(0)?, site.ty) else { return None };
    let fits = |class, ty| {
        e.repr(ty) == Repr::Native && if class == Class::Float { e.is_float(ty) } else { e.is_int(ty) }
    };
    if !fits(from, value.ty) || !fits(to, ty) || e.length(ty) != e.length(value.ty) {
        return None;
    }
    let saturated = site.callee.suffixes.saturated;
    let between_ints = from != Class::Float && to != Class::Float;
    if between_ints && !saturated || value.ty == ty && from == to {
        return Some(e.resize(value, ty, from == Class::Signed));
    }
    let op = builtins::CONVERSIONS.iter().find(|row| (row.0, row.1) == (from, to))?.2;
    let result = e.op(op, ty, &[value.id.0]);
    if saturated && to != Class::Float && (from == Class::Float || from == to) {
        e.decorate(result.id, Decoration::SaturatedConversion, &[]);
    }
    if let Some(mode) = site.callee.suffixes.rounding.filter(|_| !between_ints) {
        e.decorate(result.id, Decoration::FPRoundingMode, &[mode.0]);
    }
    Some(result)
}

/// `dot` and `dot_acc_sat`. For integers, the signs of both vectors pick the instruction.
fn dot(e: &Emitter, site: &Site<'_>) -> Option<Val> {
    let &[mut left, mut right, ref sum @ ..] = site.arguments else { return None };
    let ops = match (site.class(0)?, site.class(1)?) {
        _ if left.ty != right.ty || sum.len() > 1 => return None,
        (Class::Float, _) if e.length(left.ty).is_none() => &[Op::FMul][..],
        (Class::Float, _) => &[Op::Dot],
        (Class::Signed, Class::Signed) => &[Op::SDot, Op::SDotAccSat],
        (Class::Unsigned, Class::Unsigned) => &[Op::UDot, Op::UDotAccSat],
        (first, _) => {
            if first == Class::Unsigned {
                (left, right) = (right, left);
            }
            &[Op::SUDot, Op::SUDotAccSat]
        }
    };
    Some(e.op(*ops.get(sum.len())?, site.ty, &ids(&[&[left, right], sum].concat())))
}
