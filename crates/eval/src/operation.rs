//! One scalar operation at fixed types.

use spirvkit_core::Instruction;
use spirvkit_core::spec::{ExtInstSet, FPRoundingMode, GlslStd450, Op, OpenClStd};

use crate::{Number, Scalar, extended, instructions};

/// An instruction of the core or of an extended set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// A core instruction.
    Core(Op),
    /// An instruction of `OpenCL.std`.
    OpenCl(OpenClStd),
    /// What an instruction of `OpenCL.std` with two results, such as `frexp`, writes through its pointer.
    OpenClOutput(OpenClStd),
    /// An instruction of `GLSL.std.450`.
    Glsl(GlslStd450),
}

impl Code {
    /// What `instruction` does. For another extended set that is just `OpExtInst`.
    pub fn of(instruction: Instruction<'_>) -> Self {
        match instruction.extended() {
            Some((ExtInstSet::OpenClStd, number)) => Self::OpenCl(number.into()),
            Some((ExtInstSet::GlslStd450, number)) => Self::Glsl(number.into()),
            _ => Self::Core(instruction.op()),
        }
    }
}

impl From<Op> for Code {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<OpenClStd> for Code {
    fn from(instruction: OpenClStd) -> Self {
        Self::OpenCl(instruction)
    }
}

impl From<GlslStd450> for Code {
    fn from(instruction: GlslStd450) -> Self {
        Self::Glsl(instruction)
    }
}

/// An instruction that works on each component alone, at fixed scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// The instruction.
    pub code: Code,
    /// The type of the result's components.
    pub result: Scalar,
    /// The types of the operands' components. Spare places repeat the result's.
    pub operands: [Scalar; Self::MAX_OPERANDS],
    /// The `FPRoundingMode` decoration of a conversion.
    pub rounding: Option<FPRoundingMode>,
    /// Whether a conversion has the `SaturatedConversion` decoration.
    pub saturated: bool,
}

/// An operation that is too rare to have code for each type. Bits above the result's width are junk.
pub type General = fn(&Operation, [u64; Operation::MAX_OPERANDS]) -> u64;

/// What a [`Visitor`] may assume of the functions that it is given.
pub trait Function: Copy + Send + Sync + 'static {}

impl<F: Copy + Send + Sync + 'static> Function for F {}

/// Receives the function that an [`Operation`] computes, in a form that can be inlined into a loop.
///
/// No function panics. Where the specification leaves a result undefined, it gives some value.
/// A shift takes its amount in the type of its base.
pub trait Visitor {
    /// What is made from the function.
    type Output;
    /// The operation has one operand.
    fn unary<A: Number, R: Number>(self, function: impl Function + Fn(A) -> R) -> Self::Output;
    /// The operation has two operands of one type.
    fn binary<A: Number, R: Number>(self, function: impl Function + Fn(A, A) -> R) -> Self::Output;
    /// The operation has three operands, the last two of the result's type.
    fn ternary<A: Number, R: Number>(self, function: impl Function + Fn(A, R, R) -> R) -> Self::Output;
    /// The operation has one or two float operands. Where `quick` gives NaN, `exact` decides.
    fn partial<F: Number>(self, quick: impl Function + Fn(F, F) -> F, exact: General) -> Self::Output;
    /// The operation works on raw bits.
    fn general(self, function: General) -> Self::Output;
}

impl Operation {
    /// The most operands that an operation has.
    pub const MAX_OPERANDS: usize = 4;

    /// The operation without decorations.
    pub fn new(code: impl Into<Code>, result: Scalar, operands: &[Scalar]) -> Self {
        let operands = std::array::from_fn(|at| operands.get(at).copied().unwrap_or(result));
        Self { code: code.into(), result, operands, rounding: None, saturated: false }
    }

    /// Hands the operation's function to `visitor`, if there is one for this code and these types.
    pub fn visit<V: Visitor>(&self, visitor: V) -> Option<V::Output> {
        match self.code {
            Code::Core(op) => instructions::visit(self, op, visitor),
            Code::OpenCl(code) => extended::visit_opencl(self, code, visitor),
            Code::OpenClOutput(code) => extended::visit_output(self, code, visitor),
            Code::Glsl(code) => extended::visit_glsl(self, code, visitor),
        }
    }

    /// The result's bits; some value where the specification leaves it undefined.
    /// `None` if the instruction does not work on components of these types. Of an instruction that
    /// also writes through a pointer, this is only the result.
    pub fn compute(&self, operands: &[u64]) -> Option<u64> {
        Some(self.visit(Once { operation: self, operands: self.padded(operands) })? & self.result.mask())
    }

    /// Like [`Self::compute`], but also `None` if the result is undefined for these operands.
    pub fn fold(&self, operands: &[u64]) -> Option<u64> {
        self.compute(operands).filter(|_| !self.is_undefined(operands))
    }

    /// Whether the specification leaves the result undefined, as for a division by zero.
    pub fn is_undefined(&self, operands: &[u64]) -> bool {
        match self.code {
            Code::Core(op) => instructions::is_undefined(self, op, self.padded(operands)),
            Code::OpenCl(code) => extended::is_opencl_undefined(self, code, self.padded(operands)),
            Code::OpenClOutput(_) => false,
            Code::Glsl(code) => extended::is_glsl_undefined(self, code, self.padded(operands)),
        }
    }

    fn padded(&self, operands: &[u64]) -> [u64; Self::MAX_OPERANDS] {
        std::array::from_fn(|at| operands.get(at).map_or(0, |bits| bits & self.operands[at].mask()))
    }
}

struct Once<'o> {
    operation: &'o Operation,
    operands: [u64; Operation::MAX_OPERANDS],
}

impl Once<'_> {
    fn get<T: Number>(&self, at: usize) -> T {
        T::from_low_bits(self.operands[at])
    }
}

impl Visitor for Once<'_> {
    type Output = u64;

    fn unary<A: Number, R: Number>(self, function: impl Fn(A) -> R) -> u64 {
        function(self.get(0)).to_raw().into()
    }

    fn binary<A: Number, R: Number>(self, function: impl Fn(A, A) -> R) -> u64 {
        function(self.get(0), self.get(1)).to_raw().into()
    }

    fn ternary<A: Number, R: Number>(self, function: impl Fn(A, R, R) -> R) -> u64 {
        function(self.get(0), self.get(1), self.get(2)).to_raw().into()
    }

    fn partial<F: Number>(self, quick: impl Fn(F, F) -> F, exact: General) -> u64 {
        let result = quick(self.get(0), self.get(1));
        if result.is_unordered() { self.general(exact) } else { result.to_raw().into() }
    }

    fn general(self, function: General) -> u64 {
        function(self.operation, self.operands)
    }
}
