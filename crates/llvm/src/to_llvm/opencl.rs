//! Core instructions as calls of OpenCL C's functions: the table of built-ins, read backwards.

use spirvkit_bitcode::{BinaryOp, Predicate, Type, TypeId};
use spirvkit_core::Instruction;
use spirvkit_core::spec::{self, AccessQualifier, MemorySemantics, Op, OperandKind, Scope};

use super::call::{Argument, Given, Sort};
use super::emit::Val;
use super::spirv_calls::has_unsigned_operands;
use super::types::{GENERIC, GLOBAL, LOCAL};
use super::{BuiltinStyle, Result, Stop, Translator};
use crate::builtins::{self, Builtin, FENCES, Form, Handle, Memory, ORDERS, Operand, Order, SCOPES, Target};

/// The bits of memory semantics that hold the order.
const ORDER_BITS: u32 = 0x1E;

/// How an operand becomes an argument.
#[derive(Clone, Copy)]
enum Passing {
    Plain,
    Boolean,
    Signs,
    /// Each element on its own.
    Scattered,
    Scope,
    Order,
    Fences,
}

/// For each argument: its position, and how it is made from which operand.
type Plan = Vec<(u8, Passing, Argument)>;

/// Whether the function is one of OpenCL C 1.2's, which has no choice of scope or order.
fn is_legacy(row: &Builtin) -> bool {
    let has = |test: fn(&Operand) -> bool| row.operands.iter().any(test);
    has(|operand| matches!(operand, Operand::Semantics(..)))
        && !has(|operand| matches!(operand, Operand::Scope(..)))
}

impl Translator<'_> {
    pub(super) fn opencl_call(&mut self, instruction: Instruction<'_>) -> Result {
        let op = match instruction.op() {
            // It may not fail without cause, as OpenCL C's weak exchange may.
            Op::AtomicCompareExchangeWeak => Op::AtomicCompareExchange,
            op => op,
        };
        let row = builtins::targeting(Target::Core(op)).next().ok_or(Stop::NoFunction)?;
        let ty = self.result_type(instruction)?;
        match row.form {
            Form::Texel => self.texel(instruction, ty),
            Form::Extent(_) => self.extent(instruction, ty),
            Form::Range(_) => self.range(instruction, ty),
            Form::Block(_) => self.block_call(instruction, ty),
            _ => self.given(instruction).and_then(|given| self.table_call(op, given, ty)),
        }
    }

    fn table_call(&mut self, op: Op, mut given: Vec<Given>, ty: TypeId) -> Result {
        let rows = builtins::targeting(Target::Core(op)).filter(|row| self.suits(row, op, &given, ty));
        let Some((row, mut plan)) = rows.filter_map(|row| Some((row, self.plan(row, op, &given)?))).next()
        else {
            let stepping = match op {
                Op::AtomicIIncrement => Op::AtomicIAdd,
                Op::AtomicIDecrement => Op::AtomicISub,
                _ => return Err(Stop::NoFunction),
            };
            given.push(Given { argument: Argument::new(self.number(ty, 1)), kind: OperandKind::IdRef });
            return self.table_call(stepping, given, ty);
        };
        plan.sort_by_key(|&(position, ..)| position);
        let mut arguments = Vec::with_capacity(plan.len());
        for (_, passing, argument) in plan {
            self.pass(passing, argument.unsigned(has_unsigned_operands(op)), &mut arguments)?;
        }
        for (position, argument) in arguments.iter_mut().enumerate() {
            self.declare_as_opencl_does(row, op, position, argument)?;
        }
        if op.class() == Some(spec::Class::Atomic) {
            self.atomic_pointer(row, &mut arguments, ty)?;
        }
        self.formed_call(row, op, &mut arguments, ty)
    }

    /// Tells apart the rows that differ in more than their operands.
    fn suits(&self, row: &Builtin, op: Op, given: &[Given], ty: TypeId) -> bool {
        let first = given.first().map_or(ty, |own| own.argument.val.ty);
        let has = |part: &str| row.name.contains(part);
        match op {
            _ if op.class() == Some(spec::Class::Atomic) && matches!(self.out[ty], Type::Int(2..32)) => false,
            _ if is_legacy(row) && self.style != BuiltinStyle::OpenCl12 => false,
            _ if is_legacy(row) && op.class() == Some(spec::Class::Atomic) => {
                let is_named_right = has(if self.width(ty) == 64 { "atom_" } else { "atomic_" });
                let is_supported = !self.is_float(ty) || op == Op::AtomicExchange && self.width(ty) == 32;
                is_named_right
                    && is_supported
                    && matches!(self.out.types.address_space(first), GLOBAL | LOCAL)
            }
            Op::GetNumPipePackets | Op::GetMaxPipePackets => {
                has("_wo") == (self.handle(first) == Some(Handle::Pipe(AccessQualifier::WriteOnly)))
            }
            Op::ReadClockKHR => has("hilo") == self.length(ty).is_some(),
            Op::Dot => true,
            _ if has("dot") => ty == self.common.int && (has("packed") || self.width(first) == 8),
            _ => true,
        }
    }

    /// How the function of `row` is called, if it can do what the operands ask.
    fn plan(&self, row: &Builtin, op: Op, given: &[Given]) -> Option<Plan> {
        let (mut plan, mut given) = (Plan::new(), given.iter().peekable());
        for &operand in &row.operands {
            if let Operand::Rest(first) = operand {
                let rest = std::iter::from_fn(|| given.next_if(|own| !own.is_literal()));
                plan.extend(rest.map(|own| (first, Passing::Plain, own.argument)));
                continue;
            }
            let own = given.next()?;
            let known = self.known(own.argument.val);
            let mut add = |position, passing| plan.push((position, passing, own.argument));
            match operand {
                Operand::Argument(position) => add(position, Passing::Plain),
                Operand::Boolean(position) => add(position, Passing::Boolean),
                Operand::Signs(position) => add(position, Passing::Signs),
                Operand::Gathered(position) => add(position, Passing::Scattered),
                // The device's scope includes the narrower ones.
                Operand::Constant(_) if op.class() == Some(spec::Class::Atomic) => {
                    known.filter(|&scope| scope != Scope::CrossDevice.0.into())?;
                }
                Operand::Literal(value) | Operand::Constant(value) | Operand::Size(value) => {
                    known.filter(|&own| own == value.into())?;
                }
                Operand::Scope(position, _) => add(position, Passing::Scope),
                Operand::Semantics(order, memory) => {
                    match order {
                        Order::Argument(position) => add(position, Passing::Order),
                        Order::Fixed(order) => provides(order, known).then_some(())?,
                    }
                    if let Memory::Flags(position) = memory {
                        add(position, Passing::Fences);
                    }
                }
                Operand::Rest(_) | Operand::Negated(_) => return None,
            }
        }
        given.next().is_none().then_some(plan)
    }

    fn pass(&mut self, passing: Passing, argument: Argument, arguments: &mut Vec<Argument>) -> Result<()> {
        let val = argument.val;
        let of_enumeration = |val, name| Argument { named: Some(name), ..Argument::new(val) };
        arguments.push(match passing {
            Passing::Plain if self.width(val.ty) == 1 => return Err(Stop::NoFunction),
            Passing::Plain => argument,
            // Clang's back end gives `all` and `any` the integers themselves.
            Passing::Signs if self.width(val.ty) > 1 => argument,
            Passing::Boolean | Passing::Signs => {
                let (ty, is_signs) = (self.integers(32, val.ty), matches!(passing, Passing::Signs));
                Argument::new(self.resize(val, ty, is_signs)?)
            }
            Passing::Scattered => {
                return self.scatter(val).map(|all| arguments.extend(all.into_iter().map(Argument::new)));
            }
            Passing::Scope => {
                let cases = (0..).zip(SCOPES).map(|(value, scope)| (scope.0, value));
                of_enumeration(self.look_up(val, u32::MAX, cases)?, "memory_scope")
            }
            Passing::Order => {
                // `consume` is not an order of OpenCL C.
                let cases =
                    (0..).zip(ORDERS).filter(|&(value, _)| value != 1).map(|(value, order)| (order.0, value));
                of_enumeration(self.look_up(val, ORDER_BITS, cases)?, "memory_order")
            }
            Passing::Fences => {
                let semantics =
                    |flags: u32| (0..).zip(FENCES).map(|(bit, own)| (flags >> bit & 1) * own.0).sum();
                Argument::new(self.look_up(
                    val,
                    semantics(7),
                    (0..8).map(|flags| (semantics(flags), flags)),
                )?)
                .unsigned(true)
            }
        });
        Ok(())
    }

    /// The value of the case that the `mask` bits of `key` are; the last one's if they are none.
    fn look_up(&mut self, key: Val, mask: u32, cases: impl Iterator<Item = (u32, u32)>) -> Result {
        let mut cases: Vec<_> = cases.collect();
        if let Some(key) = self.known(key) {
            let case = cases.iter().find(|&&(own, _)| own == key as u32 & mask);
            return case.map(|&(_, value)| self.int(value)).ok_or(Stop::NoFunction);
        }
        let key = self.with_number(BinaryOp::And, key, mask.into())?;
        let last = self.int(cases.pop().map_or(0, |(_, value)| value));
        cases.into_iter().try_fold(last, |rest, (own, value)| {
            let (is_it, value) = (self.compare_to(Predicate::Eq, key, own.into())?, self.int(value));
            self.select(is_it, value, rest)
        })
    }

    /// Gives an argument the sign, width and qualifiers that OpenCL C declares its parameter with.
    fn declare_as_opencl_does(
        &mut self,
        row: &Builtin,
        op: Op,
        position: usize,
        argument: &mut Argument,
    ) -> Result<()> {
        let (int, size) = (self.common.int, self.common.size);
        let count_type = match (op, position) {
            (Op::GroupAsyncCopy, 2..) if self.handle(argument.val.ty).is_none() => Some(size),
            (Op::GroupBroadcast, 1..) => Some(if row.name.starts_with("work_group") { size } else { int }),
            (Op::GroupNonUniformRotateKHR, 1) => None,
            (_, 1..) if op.class() == Some(spec::Class::NonUniform) || op == Op::GroupNonUniformRotateKHR => {
                Some(int)
            }
            (Op::GroupNonUniformBallot, _) => None,
            _ if row.name.contains("ballot") || row.name.contains("packed") && position < 2 => Some(int),
            (Op::EnqueueMarker, 1)
            | (Op::BitFieldInsert, 2..)
            | (Op::BitFieldSExtract | Op::BitFieldUExtract, 1..) => Some(int),
            _ => None,
        };
        if let Some(ty) = count_type {
            *argument = self.count(argument.val, ty)?;
        }
        match (op, position) {
            (Op::GroupAsyncCopy, 1) | (Op::EnqueueMarker, 2) => argument.constant = true,
            (Op::SUDot | Op::SUDotAccSat, 1) => argument.unsigned = true,
            (Op::CaptureEventProfilingInfo, 2) | (Op::GenericPtrMemSemantics, 0) => {
                argument.pointee = Some(self.common.void)
            }
            _ => {}
        }
        if let (Op::GroupWaitEvents, 1) | (Op::EnqueueMarker, 2..) = (op, position) {
            let name = if op == Op::EnqueueMarker { "spirv.DeviceEvent" } else { "spirv.Event" }.into();
            argument.pointee =
                Some(self.out.types.intern(Type::Target { name, types: [].into(), ints: [].into() }));
            argument.val = self.in_address_space(argument.val, GENERIC)?;
        }
        Ok(())
    }

    fn atomic_pointer(&mut self, row: &Builtin, arguments: &mut [Argument], ty: TypeId) -> Result<()> {
        let [pointer, rest @ ..] = arguments else { return Err(Stop::NoFunction) };
        let value = rest.first().filter(|value| value.named.is_none()).map(|value| value.val.ty);
        pointer.pointee = Some(value.unwrap_or(if self.width(ty) > 1 { ty } else { self.common.int }));
        (pointer.volatile, pointer.atomic) = (true, !is_legacy(row));
        if pointer.atomic {
            pointer.val = self.in_address_space(pointer.val, GENERIC)?;
        }
        Ok(())
    }

    /// Calls the function, and makes the instruction's result of what it gives.
    fn formed_call(&mut self, row: &Builtin, op: Op, arguments: &mut [Argument], ty: TypeId) -> Result {
        use spec::Class::{Arithmetic, Bit, Conversion, RelationalAndLogical};
        let is_pure = matches!(op.class(), Some(Arithmetic | Bit | Conversion | RelationalAndLogical));
        let sort = if is_pure { Sort::Pure } else { Sort::Effectful };
        let (bool, int) = (self.common.bool, self.common.int);
        match (row.form, &mut *arguments) {
            (Form::CompareExchange, [_, expected, ..]) => {
                let place = self.spill(expected.val)?;
                *expected = Argument::new(self.in_address_space(place, GENERIC)?).pointing_to(ty);
                self.call_built_in(&row.name, arguments, bool, sort)?;
                self.load(place, ty)
            }
            (Form::Test, _)
                if !matches!(op, Op::IsValidEvent | Op::IsValidReserveId | Op::AtomicFlagTestAndSet) =>
            {
                let lanes = arguments.first().filter(|_| self.length(ty).is_some());
                let returned = lanes.map_or(int, |first| self.integers(self.width(first.val.ty).max(8), ty));
                let val = self.call_built_in(&row.name, arguments, returned, sort)?;
                self.compare_to(Predicate::Ne, val, 0)
            }
            (Form::Fence, _) => {
                let flags = self.call_built_in(&row.name, arguments, int, sort)?;
                self.with_number(BinaryOp::Shl, flags, FENCES[0].0.trailing_zeros().into())
            }
            (Form::Offset(offset), _) => {
                let val = self.call_built_in(&row.name, arguments, int, sort)?;
                let val = self.with_number(BinaryOp::Sub, val, offset.into())?;
                self.resize(val, ty, false)
            }
            _ => self.call_built_in(&row.name, arguments, ty, sort),
        }
    }
}

/// Whether a function that always has the order `own` will do for the given semantics.
fn provides(own: MemorySemantics, semantics: Option<u64>) -> bool {
    let wanted = semantics.map(|semantics| semantics as u32 & ORDER_BITS);
    own == MemorySemantics::SequentiallyConsistent || wanted == Some(own.0) || wanted == Some(0)
}
