//! Each scalar operation's function, made into loops over lanes.

use std::ops::Range;

use spirvkit_eval::{Chain, Function, General, Number, Operation, Visitor};

use super::lanes::CHUNK;
use super::mask::Mask;
use super::raw::{Line, Simd};
use super::register::Register;

pub(super) struct Job<'j> {
    pub simd: Simd,
    pub inputs: [&'j Register; 3],
    /// The operands to take as single values, as bits.
    pub set: u8,
    pub mask: &'j Mask,
    pub operation: &'j Operation,
}

pub(super) trait Lanewise: Send + Sync {
    fn one(&self, operation: &Operation, a: u64, b: u64, c: u64, d: u64) -> u64;

    fn signature(&self) -> Signature {
        Signature::Any
    }

    /// For each of its loops, the operands that it takes as single values. Missing operands count as such.
    fn loops(&self) -> &'static [u8] {
        &[]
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

    fn loops(&self) -> &'static [u8] {
        Self::LOOPS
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

struct Partial<Q, F> {
    quick: Q,
    exact: General,
    float: std::marker::PhantomData<F>,
}

impl<Q: Function + Fn(F, F) -> F, F: Number> Lanewise for Partial<Q, F> {
    fn one(&self, operation: &Operation, a: u64, b: u64, c: u64, d: u64) -> u64 {
        let result = (self.quick)(F::from_low_bits(a), F::from_low_bits(b));
        if result.is_unordered() { (self.exact)(operation, [a, b, c, d]) } else { result.to_raw().into() }
    }

    fn signature(&self) -> Signature {
        let size = size_of::<F>() as u8;
        Signature::Sizes { first: size, others: size, result: size }
    }

    fn loops(&self) -> &'static [u8] {
        &[4]
    }

    fn many(&self, job: &Job<'_>, output: &mut [Line]) {
        sweep::<4, F, F, F>(
            job,
            output,
            #[inline(always)]
            |a, b, _| (self.quick)(a, b),
        );
        complete::<F>(job, bytemuck::cast_slice_mut(output), self.exact);
    }
}

/// Computes the active lanes that a quick function left as NaN.
#[inline(never)]
fn complete<F: Number>(job: &Job<'_>, output: &mut [F::Raw], exact: General) {
    let is_gap = |lane: &F::Raw| F::from_raw(*lane).is_unordered();
    let has_gaps = job.simd.run(
        &mut output[job.mask.chunks()],
        #[inline(always)]
        |output| output.iter().fold(0, |found, lane| found | u32::from(is_gap(lane))) != 0,
    );
    for lane in job.mask.iter().take_while(|_| has_gaps) {
        if is_gap(&output[lane]) {
            let operand =
                |at: usize| job.inputs[at].lanes::<F::Raw>().get(lane).map_or(0, |&bits| bits.into());
            output[lane] = F::from_low_bits(exact(job.operation, [operand(0), operand(1), 0, 0])).to_raw();
        }
    }
}

impl Lanewise for General {
    fn one(&self, operation: &Operation, a: u64, b: u64, c: u64, d: u64) -> u64 {
        self(operation, [a, b, c, d])
    }
}

pub(super) struct Compile;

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

    fn partial<F: Number>(self, quick: impl Function + Fn(F, F) -> F, exact: General) -> Self::Output {
        Box::new(Partial { quick, exact, float: std::marker::PhantomData })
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
