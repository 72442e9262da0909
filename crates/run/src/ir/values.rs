//! The table of scalar values, and the algebra on them.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{Op, OpenClStd};
use spirvkit_eval::{Code, Operation, Scalar};

use super::{Inst, Kind, Parts, Site};
use crate::region::RegionId;

/// A scalar of 1, 2, 4 or 8 bytes. Only operations have types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Known {
    Nothing,
    Bits(u64),
    /// Kept apart from other numbers so that the uses of a variable can be found.
    Region(RegionId),
    Result(Op, [Value; 3]),
    Replaced(Value),
}

#[derive(Clone, Copy)]
struct Entry {
    size: u8,
    known: Known,
    /// For the pass that is running, which sets it where it meets the definition.
    mark: u32,
}

#[derive(Default)]
pub(crate) struct Values {
    entries: Vec<Entry>,
    constants: FxHashMap<(u8, Known), Value>,
}

/// The integer type of `size` bytes.
pub(crate) fn integer(size: u8) -> Scalar {
    Scalar::integer(u32::from(size) * 8).unwrap_or(Scalar::I64)
}

impl Values {
    pub fn fresh(&mut self, size: u8) -> Value {
        self.entries.push(Entry { size, known: Known::Nothing, mark: 0 });
        Value(self.entries.len() as u32 - 1)
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    fn intern(&mut self, size: u8, known: Known) -> Value {
        *self.constants.entry((size, known)).or_insert_with(|| {
            self.entries.push(Entry { size, known, mark: 0 });
            Value(self.entries.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, size: u8, bits: u64) -> Value {
        self.intern(size, Known::Bits(bits & integer(size).mask()))
    }

    pub fn region(&mut self, region: RegionId) -> Value {
        self.intern(RegionId::SIZE, Known::Region(region))
    }

    fn entry(&self, value: Value) -> &Entry {
        &self.entries[value.0 as usize]
    }

    pub fn size(&self, value: Value) -> u8 {
        self.entry(value).size
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        integer(self.size(value))
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.entry(value).known {
            Known::Bits(bits) => Some(bits),
            Known::Region(region) => Some(region.0.into()),
            _ => None,
        }
    }

    pub fn as_region(&self, value: Value) -> Option<RegionId> {
        if let Known::Region(region) = self.entry(value).known { Some(region) } else { None }
    }

    /// The core instruction that computes `value`, and its operands.
    pub(super) fn definition(&self, value: Value) -> Option<(Op, [Value; 3])> {
        let Known::Result(op, operands) = self.entry(value).known else { return None };
        Some((op, operands.map(|operand| self.resolve(operand))))
    }

    /// The first operand and the constant second one, if `op` computes `value` from such.
    pub(super) fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let (_, [left, right, _]) = self.definition(value).filter(|(found, _)| *found == op)?;
        Some((left, self.bits(right)?))
    }

    pub(super) fn mark(&self, value: Value) -> u32 {
        self.entry(value).mark
    }

    pub(super) fn set_mark(&mut self, value: Value, mark: u32) {
        self.entries[value.0 as usize].mark = mark;
    }

    /// Makes `new` stand for `old` wherever a use is next resolved.
    pub(super) fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.entries[old.0 as usize].known = Known::Replaced(new);
        }
    }

    pub(super) fn resolve(&self, mut value: Value) -> Value {
        while let Known::Replaced(new) = self.entry(value).known {
            value = new;
        }
        value
    }

    /// The result of `operation`, for which an instruction is added unless it is already known.
    pub fn compute(
        &mut self,
        insts: &mut Vec<Inst>,
        mut operation: Operation,
        operands: &[Value],
        site: Site,
    ) -> Value {
        let mut operands = Parts::from_slice(operands);
        self.simplify(&mut operation, &mut operands).unwrap_or_else(|| {
            let result = self.fresh(operation.result.bytes() as u8);
            self.define(result, &operation, &operands);
            insts.push(Inst::new(Kind::Compute(operation), &operands, &[result], site));
            result
        })
    }

    /// `value` zero-extended or cut to `size` bytes.
    pub fn resize(&mut self, insts: &mut Vec<Inst>, value: Value, size: u8, site: Site) -> Value {
        self.compute(
            insts,
            Operation::new(Op::UConvert, integer(size), &[self.scalar(value)]),
            &[value],
            site,
        )
    }

    /// The `size` bytes of `value` that start at byte `offset`.
    pub fn extract(
        &mut self,
        insts: &mut Vec<Inst>,
        value: Value,
        offset: u64,
        size: u8,
        site: Site,
    ) -> Value {
        let shift = Operation::new(Op::ShiftRightLogical, self.scalar(value), &[]);
        let amount = self.constant(self.size(value), offset * 8);
        let shifted = self.compute(insts, shift, &[value, amount], site);
        self.resize(insts, shifted, size, site)
    }

    /// `low` with `high` put in from byte `offset` on, where `low` has zeros.
    pub fn deposit(
        &mut self,
        insts: &mut Vec<Inst>,
        low: Value,
        high: Value,
        offset: u64,
        site: Site,
    ) -> Value {
        let (size, scalar) = (self.size(low), self.scalar(low));
        let operands = [self.resize(insts, high, size, site), self.constant(size, offset * 8)];
        let shifted = self.compute(insts, Operation::new(Op::ShiftLeftLogical, scalar, &[]), &operands, site);
        self.compute(insts, Operation::new(Op::BitwiseOr, scalar, &[]), &[low, shifted], site)
    }

    pub(super) fn define(&mut self, result: Value, operation: &Operation, operands: &[Value]) {
        self.entries[result.0 as usize].known = match operation.code {
            Code::Core(op) if !operation.saturated => {
                Known::Result(op, std::array::from_fn(|at| operands[at.min(operands.len() - 1)]))
            }
            _ => Known::Nothing,
        };
    }

    /// An existing value that equals the result. Otherwise it may make the operation a cheaper one.
    pub(super) fn simplify(&mut self, operation: &mut Operation, operands: &mut Parts) -> Option<Value> {
        let size = operation.result.bytes() as u8;
        let code = operation.code;
        if code == Op::Select.into() {
            let chosen = self.bits(operands[0]).map(|condition| operands[if condition != 0 { 1 } else { 2 }]);
            return chosen.or((operands[1] == operands[2]).then_some(operands[1]));
        }
        let known: Option<smallvec::SmallVec<[u64; 4]>> =
            operands.iter().map(|&value| self.bits(value)).collect();
        if let Some(bits) = known.and_then(|known| operation.compute(&known)) {
            return Some(self.constant(size, bits));
        }
        let Code::Core(op) = code else { return None };
        match (op, &mut operands[..]) {
            (Op::UConvert | Op::SConvert, &mut [value]) if !operation.saturated => {
                match self.definition(value) {
                    _ if self.size(value) == size => Some(value),
                    Some((Op::UConvert | Op::SConvert, [narrow, ..])) => {
                        (self.size(narrow) == size && size < self.size(value)).then_some(narrow)
                    }
                    _ => None,
                }
            }
            (_, [left, right]) => {
                if is_commutative(op) && self.bits(*left).is_some() {
                    std::mem::swap(left, right);
                }
                match self.bits(*right) {
                    Some(bits) => self.simplify_with_constant(operation, op, [left, right], bits),
                    None => self.find_rotation(operation, op, [left, right]),
                }
            }
            _ => None,
        }
    }

    fn simplify_with_constant(
        &mut self,
        operation: &mut Operation,
        op: Op,
        [left, right]: [&mut Value; 2],
        bits: u64,
    ) -> Option<Value> {
        let size = self.size(*right);
        match (op, bits) {
            (
                Op::IAdd | Op::ISub | Op::BitwiseOr | Op::BitwiseXor | Op::LogicalOr | Op::LogicalNotEqual,
                0,
            )
            | (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0)
            | (Op::IMul | Op::UDiv | Op::SDiv | Op::LogicalAnd, 1) => return Some(*left),
            (Op::IMul | Op::BitwiseAnd | Op::LogicalAnd, 0) | (Op::LogicalOr, 1) => return Some(*right),
            (Op::BitwiseAnd, _) if bits == operation.result.mask() => return Some(*left),
            (Op::INotEqual, 0) => {
                let (_, [condition, yes, no]) = self.definition(*left).filter(|(op, _)| *op == Op::Select)?;
                return (self.bits(yes)? != 0 && self.bits(no)? == 0).then_some(condition);
            }
            (Op::IAdd, _) => {
                let (inner, added) = self.with_constant(*left, Op::IAdd)?;
                (*left, *right) = (inner, self.constant(size, bits.wrapping_add(added)));
            }
            (Op::UDiv, _) if bits.is_power_of_two() => {
                (operation.code, *right) =
                    (Op::ShiftRightLogical.into(), self.constant(size, bits.ilog2().into()));
            }
            (Op::UMod, _) if bits.is_power_of_two() => {
                (operation.code, *right) = (Op::BitwiseAnd.into(), self.constant(size, bits - 1));
            }
            _ => {}
        }
        None
    }

    fn find_rotation(
        &mut self,
        operation: &mut Operation,
        op: Op,
        [left, right]: [&mut Value; 2],
    ) -> Option<Value> {
        let shifts = |up, down| {
            self.with_constant(up, Op::ShiftLeftLogical).zip(self.with_constant(down, Op::ShiftRightLogical))
        };
        let width = u64::from(operation.result.width());
        if op == Op::BitwiseOr
            && let Some(((value, up), (same, down))) = shifts(*left, *right).or_else(|| shifts(*right, *left))
            && value == same
            && (1..width).contains(&up)
            && down == width - up
        {
            (operation.code, *left, *right) =
                (OpenClStd::rotate.into(), value, self.constant(self.size(value), up));
        }
        None
    }
}

fn is_commutative(op: Op) -> bool {
    matches!(op, Op::IAdd | Op::IMul | Op::FAdd | Op::FMul | Op::IEqual | Op::INotEqual)
        || matches!(op, Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::LogicalAnd | Op::LogicalOr)
}
