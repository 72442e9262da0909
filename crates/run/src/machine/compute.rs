//! Scalar operations on whole registers.

use spirvkit_core::spec::Op;
use spirvkit_eval::{Chain, Operation};

use super::Machine;
use super::affine::{Bounds, Rule};
use super::loops::{Compile, Job, Lanewise};
use super::register::{Register, Shape, writable};
use crate::code::Reg;

/// An operation, ready to be applied to registers.
pub(crate) struct Compute {
    lanewise: Box<dyn Lanewise>,
    /// Spare places repeat the last operand.
    inputs: [Reg; Operation::MAX_OPERANDS],
    output: Reg,
    /// For each set of uniform operands, as bits, those that the loop takes as single values.
    singles: [u8; 8],
    has_loops: bool,
    arity: u8,
    rule: Rule,
    operation: Operation,
    /// If it is two operations in one: each alone.
    parts: Option<Box<[Compute; 2]>>,
}

impl Compute {
    pub fn new(operation: Operation, inputs: &[Reg], output: Reg) -> Self {
        Self::with(operation.visit(Compile), operation, inputs, output)
    }

    pub fn chain(chain: &Chain, inputs: &[Reg], output: Reg, parts: [Self; 2]) -> Self {
        let both =
            Self::with(chain.visit(Compile), Operation::new(Op::Nop, chain.scalar, &[]), inputs, output);
        Self { parts: Some(parts.into()), ..both }
    }

    fn with(lanewise: Option<Box<dyn Lanewise>>, operation: Operation, inputs: &[Reg], output: Reg) -> Self {
        let lanewise = lanewise.unwrap_or_else(|| unreachable!("operations are checked when they are made"));
        let (loops, missing) = (lanewise.loops(), 7 << inputs.len() & 7);
        let best = |uniform| {
            loops.iter().copied().filter(|&set| set & uniform == set).max_by_key(|set| set.count_ones())
        };
        let singles = std::array::from_fn(|uniform| best(uniform as u8 | missing).unwrap_or(0));
        let (arity, rule) = (inputs.len() as u8, Rule::of(&operation));
        let inputs = std::array::from_fn(|at| inputs[at.min(inputs.len() - 1)]);
        Self {
            lanewise,
            inputs,
            output,
            singles,
            has_loops: !loops.is_empty(),
            arity,
            rule,
            operation,
            parts: None,
        }
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn operands(&self, step: &Compute) -> (&Register, &Register, &Register) {
        let [a, b, c, _] = step.inputs;
        (&self.registers[a as usize], &self.registers[b as usize], &self.registers[c as usize])
    }

    #[inline(always)]
    pub(super) fn compute(&mut self, step: &Compute) {
        let (a, b, c) = self.operands(step);
        let shapes = a.shape as u8 | b.shape as u8 | c.shape as u8;
        if a.shape == Shape::Varying {
            self.compute_lanes(step);
        } else if shapes == Shape::Uniform as u8 && step.arity < 4 {
            let bits = step.lanewise.one(&step.operation, a.value.base, b.value.base, c.value.base, 0);
            self.registers[step.output as usize].set_uniform(bits);
        } else if step.rule == Rule::Select && a.shape == Shape::Uniform {
            self.copy(step.output, step.inputs[if a.value.base != 0 { 1 } else { 2 }]);
        } else if let Some(parts) = step.parts.as_deref().filter(|_| b.shape != Shape::Varying) {
            parts.iter().for_each(|part| self.compute_apart(part));
        } else if shapes != Shape::Affine as u8 || !self.compute_affine(step) {
            self.compute_lanes(step);
        }
    }

    #[inline(never)]
    pub(super) fn compute_apart(&mut self, step: &Compute) {
        self.compute(step);
    }

    /// Says whether the result is affine.
    #[inline(never)]
    fn compute_affine(&mut self, step: &Compute) -> bool {
        let (a, b, c) = self.operands(step);
        let one = |[a, b, c]: [u64; 3]| step.lanewise.one(&step.operation, a, b, c, 0);
        let value = step.rule.apply(
            [&a.value, &b.value, &c.value],
            &step.operation,
            || Bounds::of(&self.mask, &self.tile),
            one,
        );
        let Some(value) = value else { return false };
        self.registers[step.output as usize].set_affine(value);
        true
    }

    #[inline(always)]
    fn compute_lanes(&mut self, step: &Compute) {
        let (true, Some(simd), 2..) = (step.has_loops, self.simd, self.mask.count) else {
            return self.compute_each(step);
        };
        let (a, b, c) = self.operands(step);
        let bits =
            |test: fn(&Register) -> bool| u8::from(test(a)) | u8::from(test(b)) << 1 | u8::from(test(c)) << 2;
        let set = step.singles[usize::from(bits(|input| input.shape == Shape::Uniform))];
        if bits(|input| input.is_filled) | set != 7 {
            self.fill_operands(step, set);
        }
        let registers = &mut self.registers[..];
        let mut output = registers[step.output as usize].take(&self.tile);
        let [a, b, c, _] = step.inputs;
        let inputs = [&registers[a as usize], &registers[b as usize], &registers[c as usize]];
        let job = Job { simd, inputs, set, mask: &self.mask, operation: &step.operation };
        step.lanewise.many(&job, writable(&mut output));
        registers[step.output as usize].restore(output);
    }

    #[inline(never)]
    fn fill_operands(&mut self, step: &Compute, set: u8) {
        for at in (0..3).filter(|at| set >> at & 1 == 0) {
            self.registers[step.inputs[at] as usize].fill(&self.tile);
        }
    }

    #[inline(never)]
    fn compute_each(&mut self, step: &Compute) {
        if self.mask.count == 1 {
            let get = |at: usize| self.get(step.inputs[at], self.mask.lanes.start);
            let bits = step.lanewise.one(&step.operation, get(0), get(1), get(2), get(3));
            return self.registers[step.output as usize].set_uniform(bits);
        }
        self.widened(
            &step.inputs[..step.arity.into()],
            Some(step.output),
            |machine, [a, b, c, d], output| {
                for lane in machine.mask.iter() {
                    output[lane] = step.lanewise.one(&step.operation, a[lane], b[lane], c[lane], d[lane]);
                }
            },
        );
    }
}
