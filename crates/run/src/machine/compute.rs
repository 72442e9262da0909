//! Scalar operations on whole registers.

use std::ops::Range;

use spirvkit_core::spec::Op;
use spirvkit_eval::{Chain, Function, General, Number, Operation, Visitor};

use super::Machine;
use super::affine::{Bounds, Rule};
use super::mask::Mask;
use super::raw::{Line, Simd};
use super::register::{CHUNK, Register, Shape};
use crate::code::Reg;

/// An operation, ready to be applied to registers.
pub(crate) struct Compute {
    lanewise: Box<dyn Lanewise>,
    /// Spare places repeat the last operand.
    inputs: [Reg; Operation::MAX_OPERANDS],
    output: Reg,
    /// For each set of uniform operands, as bits, those that the loop takes as single values.
    /// `None` if there is no loop.
    singles: Option<[u8; 8]>,
    arity: u8,
    rule: Rule,
    operation: Operation,
}

impl Compute {
    pub fn new(operation: Operation, inputs: &[Reg], output: Reg) -> Self {
        Self::with(operation.visit(Compile), operation, inputs, output)
    }

    pub fn chain(chain: &Chain, inputs: &[Reg], output: Reg) -> Self {
        Self::with(chain.visit(Compile), Operation::new(Op::Nop, chain.scalar, &[]), inputs, output)
    }

    fn with(lanewise: Option<Box<dyn Lanewise>>, operation: Operation, inputs: &[Reg], output: Reg) -> Self {
        let lanewise = lanewise.unwrap_or_else(|| unreachable!("operations are checked when they are made"));
        let singles = lanewise.loops().filter(|_| Simd::detect().is_some()).map(|loops| {
            let missing = 7 << inputs.len() & 7;
            let best = |uniform| {
                loops.iter().copied().filter(|&set| set & uniform == set).max_by_key(|set| set.count_ones())
            };
            std::array::from_fn(|uniform| best(uniform as u8 | missing).unwrap_or(loops[0]))
        });
        let (arity, rule) = (inputs.len() as u8, Rule::of(&operation));
        let inputs = std::array::from_fn(|at| inputs[at.min(inputs.len() - 1)]);
        Self { lanewise, inputs, output, singles, arity, rule, operation }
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
        if shapes == Shape::Uniform as u8 && step.arity < 4 {
            let bits = step.lanewise.one(&step.operation, a.value.base, b.value.base, c.value.base, 0);
            self.registers[step.output as usize].set_uniform(bits);
        } else if step.rule == Rule::Select && a.shape == Shape::Uniform {
            self.copy(step.output, step.inputs[if a.value.base != 0 { 1 } else { 2 }]);
        } else if shapes != Shape::Affine as u8 || !self.compute_affine(step) {
            self.compute_lanes(step);
        }
    }

    #[inline(always)]
    pub(super) fn chain(&mut self, [both, first, second]: &[Compute; 3]) {
        let (a, b, _) = self.operands(both);
        if a.shape == Shape::Varying || b.shape == Shape::Varying {
            self.compute_lanes(both);
        } else {
            [first, second].into_iter().for_each(|step| self.compute(step));
        }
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
        let (Some(table), Some(simd), 2..) = (&step.singles, self.simd, self.mask.count) else {
            return self.compute_each(step);
        };
        let (a, b, c) = self.operands(step);
        let bits =
            |test: fn(&Register) -> bool| u8::from(test(a)) | u8::from(test(b)) << 1 | u8::from(test(c)) << 2;
        let set = table[usize::from(bits(|input| input.shape == Shape::Uniform))];
        if bits(|input| input.is_filled) | set != 7 {
            self.fill_operands(step, set);
        }
        let mut output = self.registers[step.output as usize].take(&self.tile);
        let (a, b, c) = self.operands(step);
        let job = Job { simd, inputs: [a, b, c], set, mask: &self.mask, operation: &step.operation };
        step.lanewise.many(&job, &mut output);
        self.registers[step.output as usize].restore(output);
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

struct Job<'j> {
    simd: Simd,
    inputs: [&'j Register; 3],
    /// The operands to take as single values, as bits.
    set: u8,
    mask: &'j Mask,
    operation: &'j Operation,
}

trait Lanewise: Send + Sync {
    fn one(&self, operation: &Operation, a: u64, b: u64, c: u64, d: u64) -> u64;

    fn signature(&self) -> Signature {
        Signature::Any
    }

    /// For each of its loops, the operands that it takes as single values. Missing operands count as such.
    fn loops(&self) -> Option<&'static [u8]> {
        None
    }

    fn many(&self, _job: &Job<'_>, _output: &mut [Line]) {}
}

/// Applies `function` to lanes. The operands in `SET` are the same for all.
#[inline(always)]
fn sweep<const SET: u8, A: Number, B: Number, R: Number>(
    job: &Job<'_>,
    output: &mut [Line],
    function: impl Fn(A, B, B) -> R,
) {
    #[inline(always)]
    fn input<T: Number>(register: &Register, is_single: bool, start: usize, count: usize) -> (&[T::Raw], T) {
        (
            if is_single { &[] } else { &register.lanes()[start..][..count] },
            T::from_low_bits(register.value.base),
        )
    }
    job.simd.run(
        output,
        #[inline(always)]
        |output| {
            let Range { start, end } = job.mask.chunks();
            let count = end.wrapping_sub(start) & !(CHUNK - 1);
            let output = &mut bytemuck::cast_slice_mut::<_, R::Raw>(output)[start..][..count];
            let a = input::<A>(job.inputs[0], SET & 1 != 0, start, count);
            let b = input::<B>(job.inputs[1], SET & 2 != 0, start, count);
            let c = input::<B>(job.inputs[2], SET & 4 != 0, start, count);
            // With an index the compiler sees that no bound needs checking, and leaves no scalar remainder.
            #[allow(clippy::needless_range_loop)]
            for lane in 0..count {
                let a = if SET & 1 == 0 { A::from_raw(a.0[lane]) } else { a.1 };
                let b = if SET & 2 == 0 { B::from_raw(b.0[lane]) } else { b.1 };
                let c = if SET & 4 == 0 { B::from_raw(c.0[lane]) } else { c.1 };
                output[lane] = function(a, b, c).to_raw();
            }
        },
    );
}

/// A function of `ARITY` operands, in the form of one of three.
struct Typed<F, A, B, R, const ARITY: usize>(F, std::marker::PhantomData<fn(A, B) -> R>);

impl<F, A: Number, B: Number, R: Number, const ARITY: usize> Typed<F, A, B, R, ARITY> {
    /// Only the common sizes get all loops, to keep the program small.
    const LOOPS: &'static [u8] = match (ARITY, size_of::<B>()) {
        _ if !(A::IS_NATIVE && R::IS_NATIVE) => &[],
        (1, _) => &[6],
        (2, 4) => &[4, 5, 6],
        (2, 8) => &[4, 6],
        (2, _) => &[4],
        (_, 4) => &[0, 1, 2, 4, 6],
        _ => &[0],
    };

    const fn has_loop(set: u8) -> bool {
        let mut rest = Self::LOOPS;
        while let [first, others @ ..] = rest {
            if *first == set {
                return true;
            }
            rest = others;
        }
        false
    }
}

impl<F: Function + Fn(A, B, B) -> R, A: Number, B: Number, R: Number, const ARITY: usize> Lanewise
    for Typed<F, A, B, R, ARITY>
{
    fn one(&self, _: &Operation, a: u64, b: u64, c: u64, _: u64) -> u64 {
        self.0(A::from_low_bits(a), B::from_low_bits(b), B::from_low_bits(c)).to_raw().into()
    }

    fn signature(&self) -> Signature {
        Signature::Sizes {
            first: size_of::<A>() as u8,
            others: size_of::<B>() as u8,
            result: size_of::<R>() as u8,
        }
    }

    fn loops(&self) -> Option<&'static [u8]> {
        Some(Self::LOOPS).filter(|loops| !loops.is_empty())
    }

    fn many(&self, job: &Job<'_>, output: &mut [Line]) {
        macro_rules! choose {
            ($($set:literal)*) => {$(
                if const { Self::has_loop($set) } && job.set == $set {
                    return sweep::<$set, A, B, R>(job, output, self.0);
                }
            )*};
        }
        choose!(4 6 0 5 1 2);
    }
}

struct Partial<F> {
    quick: F,
    exact: General,
}

impl<F: Function + Fn(f32, f32) -> f32> Lanewise for Partial<F> {
    fn one(&self, operation: &Operation, a: u64, b: u64, c: u64, d: u64) -> u64 {
        let result = (self.quick)(f32::from_low_bits(a), f32::from_low_bits(b));
        if result.is_nan() { (self.exact)(operation, [a, b, c, d]) } else { result.to_bits().into() }
    }

    fn signature(&self) -> Signature {
        Signature::Sizes { first: 4, others: 4, result: 4 }
    }

    fn loops(&self) -> Option<&'static [u8]> {
        Some(&[4])
    }

    fn many(&self, job: &Job<'_>, output: &mut [Line]) {
        sweep::<4, f32, f32, f32>(
            job,
            output,
            #[inline(always)]
            |a, b, _| (self.quick)(a, b),
        );
        complete(job, bytemuck::cast_slice_mut(output), self.exact);
    }
}

/// Computes the active lanes that a quick function left as NaN.
fn complete(job: &Job<'_>, output: &mut [f32], exact: General) {
    let has_gaps = job.simd.run(
        &mut output[job.mask.chunks()],
        #[inline(always)]
        |output| output.iter().fold(0, |found, lane| found | u32::from(lane.is_nan())) != 0,
    );
    for lane in job.mask.iter().take_while(|_| has_gaps) {
        if output[lane].is_nan() {
            let operand = |at: usize| job.inputs[at].lanes::<u32>().get(lane).map_or(0, |&bits| bits.into());
            output[lane] = f32::from_low_bits(exact(job.operation, [operand(0), operand(1), 0, 0]));
        }
    }
}

impl Lanewise for General {
    fn one(&self, operation: &Operation, a: u64, b: u64, c: u64, d: u64) -> u64 {
        self(operation, [a, b, c, d])
    }
}

struct Compile;

fn typed<const ARITY: usize, A: Number, B: Number, R: Number>(
    function: impl Function + Fn(A, B, B) -> R,
) -> Box<dyn Lanewise> {
    Box::new(Typed::<_, A, B, R, ARITY>(function, std::marker::PhantomData))
}

impl Visitor for Compile {
    type Output = Box<dyn Lanewise>;

    fn unary<A: Number, R: Number>(self, function: impl Function + Fn(A) -> R) -> Self::Output {
        typed::<1, A, A, R>(
            #[inline(always)]
            move |a, _, _| function(a),
        )
    }

    fn binary<A: Number, R: Number>(self, function: impl Function + Fn(A, A) -> R) -> Self::Output {
        typed::<2, A, A, R>(
            #[inline(always)]
            move |a, b, _| function(a, b),
        )
    }

    fn ternary<A: Number, R: Number>(self, function: impl Function + Fn(A, R, R) -> R) -> Self::Output {
        typed::<3, A, R, R>(function)
    }

    fn partial(self, quick: impl Function + Fn(f32, f32) -> f32, exact: General) -> Self::Output {
        Box::new(Partial { quick, exact })
    }

    fn general(self, function: General) -> Self::Output {
        Box::new(function)
    }
}

/// The scalars that an operation's loops work on.
#[derive(Clone, Copy)]
pub(crate) enum Signature {
    Any,
    Sizes { first: u8, others: u8, result: u8 },
}

/// `None` if there is no such operation.
pub(crate) fn signature(operation: &Operation) -> Option<Signature> {
    Some(operation.visit(Compile)?.signature())
}

pub(crate) fn has_chain(chain: &Chain) -> bool {
    chain.visit(Compile).is_some()
}

/// The operation as a function on raw bits, if there is one for its types.
pub(crate) fn scalar_function(operation: Operation) -> Option<impl Fn(u64, u64) -> u64 + Send + Sync> {
    let lanewise = operation.visit(Compile)?;
    Some(move |a, b| lanewise.one(&operation, a, b, 0, 0) & operation.result.mask())
}
