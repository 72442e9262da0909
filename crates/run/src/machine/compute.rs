//! Scalar operations on whole registers.

use std::ops::Range;

use spirvkit_eval::{Function, General, Number, Operation, Visitor};

use super::Machine;
use super::affine::{Bounds, Rule};
use super::raw::{Line, Simd};
use super::register::{CHUNK, Shape};
use crate::code::Reg;

/// An operation, ready to be applied to registers.
pub(crate) struct Compute {
    lanewise: Box<dyn Lanewise>,
    operation: Operation,
    /// Spare places repeat the last operand.
    inputs: [Reg; Operation::MAX_OPERANDS],
    output: Reg,
    rule: Rule,
    /// For each set of uniform operands, as bits, those that the loop takes as single values.
    /// `None` if there is no loop.
    singles: Option<[u8; 8]>,
}

impl Compute {
    pub fn new(operation: Operation, inputs: &[Reg], output: Reg) -> Self {
        let lanewise = operation.visit(Compile).unwrap_or_else(|| unreachable!("lowering checks operations"));
        let singles = lanewise.loops().filter(|_| Simd::detect().is_some()).map(|loops| {
            let missing = 7 << inputs.len() & 7;
            let best = |uniform| {
                loops.iter().copied().filter(|&set| set & uniform == set).max_by_key(|set| set.count_ones())
            };
            std::array::from_fn(|uniform| best(uniform as u8 | missing).unwrap_or(loops[0]))
        });
        let inputs = std::array::from_fn(|at| inputs[at.min(inputs.len() - 1)]);
        Self { lanewise, operation, inputs, output, rule: Rule::of(&operation), singles }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn compute(&mut self, step: &Compute) {
        let [a, b, c, d] = step.inputs.map(|input| &self.registers[input as usize]);
        let shapes = a.shape as u8 | b.shape as u8 | c.shape as u8 | d.shape as u8;
        let singles = [a.value.base, b.value.base, c.value.base, d.value.base];
        if shapes == Shape::Uniform as u8 {
            let bits = step.lanewise.one(&step.operation, singles);
            return self.registers[step.output as usize].set_uniform(bits);
        }
        if shapes == Shape::Affine as u8 {
            let bounds = || Bounds::of(&self.mask, &self.tile);
            let one = |bits| step.lanewise.one(&step.operation, bits);
            if let Some(value) = step.rule.apply([a.value, b.value, c.value], &step.operation, bounds, one) {
                return self.registers[step.output as usize].set_affine(value);
            }
        }
        if step.rule == Rule::Select && a.shape == Shape::Uniform {
            return self.copy(step.output, step.inputs[if singles[0] != 0 { 1 } else { 2 }]);
        }
        let uniform = [a, b, c].map(|input| usize::from(input.shape == Shape::Uniform));
        let (Some(table), Some(simd), 2..) = (&step.singles, self.simd, self.mask.count) else {
            return self.compute_each(step);
        };
        let set = table[uniform[0] | uniform[1] << 1 | uniform[2] << 2];
        for at in (0..3).filter(|at| set >> at & 1 == 0) {
            self.registers[step.inputs[at] as usize].fill(&self.tile);
        }
        let mut output = self.registers[step.output as usize].take(&self.tile);
        let inputs = [0, 1, 2].map(|at| self.registers[step.inputs[at] as usize].lanes());
        let job = Job {
            simd,
            inputs,
            singles,
            set,
            lanes: self.mask.chunks(),
            flags: self.mask.flags(),
            operation: &step.operation,
        };
        step.lanewise.many(&job, &mut output);
        self.registers[step.output as usize].restore(output);
    }

    #[inline(never)]
    fn compute_each(&mut self, step: &Compute) {
        let one = |machine: &Self, lane| {
            let operands =
                step.inputs.map(|input| machine.registers[input as usize].get(lane, &machine.tile));
            step.lanewise.one(&step.operation, operands)
        };
        self.set_each(step.output, one);
    }
}

struct Job<'j> {
    simd: Simd,
    inputs: [&'j [Line]; 3],
    singles: [u64; 4],
    /// The operands to take from `singles`, as bits.
    set: u8,
    lanes: Range<usize>,
    flags: &'j [u8],
    operation: &'j Operation,
}

trait Lanewise: Send + Sync {
    fn one(&self, operation: &Operation, operands: [u64; 4]) -> u64;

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
    let (start, count) = (job.lanes.start, job.lanes.len() & !(CHUNK - 1));
    #[inline(always)]
    fn input<'j, T: Number>(job: &Job<'j>, at: usize, set: u8) -> (&'j [T::Raw], T) {
        let lanes =
            if set >> at & 1 == 0 { &bytemuck::cast_slice(job.inputs[at])[job.lanes.clone()] } else { &[] };
        (lanes, T::from_low_bits(job.singles[at]))
    }
    let output = &mut bytemuck::cast_slice_mut::<_, R::Raw>(output)[start..][..count];
    job.simd.run(
        output,
        #[inline(always)]
        |output| {
            let (a, b, c) = (input::<A>(job, 0, SET), input::<B>(job, 1, SET), input::<B>(job, 2, SET));
            let count = output.len() & !(CHUNK - 1);
            let length = |at: u8| if SET >> at & 1 == 0 { count } else { 0 };
            let (first, second, third) = (&a.0[..length(0)], &b.0[..length(1)], &c.0[..length(2)]);
            for lane in 0..count {
                let a = if SET & 1 == 0 { A::from_raw(first[lane]) } else { a.1 };
                let b = if SET & 2 == 0 { B::from_raw(second[lane]) } else { b.1 };
                let c = if SET & 4 == 0 { B::from_raw(third[lane]) } else { c.1 };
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
    fn one(&self, _: &Operation, [a, b, c, _]: [u64; 4]) -> u64 {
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
    fn one(&self, operation: &Operation, operands: [u64; 4]) -> u64 {
        let result = (self.quick)(f32::from_low_bits(operands[0]), f32::from_low_bits(operands[1]));
        if result.is_nan() { (self.exact)(operation, operands) } else { result.to_bits().into() }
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
        &mut output[job.lanes.clone()],
        #[inline(always)]
        |output| output.iter().fold(0, |found, lane| found | u32::from(lane.is_nan())) != 0,
    );
    for lane in job.lanes.clone().take_while(|_| has_gaps) {
        if output[lane].is_nan() && job.flags[lane] != 0 {
            let [a, b, _] = job
                .inputs
                .map(|input| bytemuck::cast_slice::<_, u32>(input).get(lane).map_or(0, |&bits| bits.into()));
            output[lane] = f32::from_low_bits(exact(job.operation, [a, b, 0, 0]));
        }
    }
}

impl Lanewise for General {
    fn one(&self, operation: &Operation, operands: [u64; 4]) -> u64 {
        self(operation, operands)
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

/// The operation as a function on raw bits, if there is one for its types.
pub(crate) fn scalar_function(operation: Operation) -> Option<impl Fn(u64, u64) -> u64 + Send + Sync> {
    let lanewise = operation.visit(Compile)?;
    Some(move |a, b| lanewise.one(&operation, [a, b, 0, 0]) & operation.result.mask())
}
