//! OpenCL C's built-in functions and their SPIR-V instructions, for both directions of translation.
//!
//! A [`Builtin`] is one row of the table: a name, the class of operand that it is for, an
//! instruction, and where each of the instruction's operands comes from.
//!
//! ```
//! use spirvkit_core::spec::OpenClStd;
//! use spirvkit_llvm::builtins::{self, Class, Target};
//!
//! let signature = builtins::demangle("_Z3maxDv4_jS_");
//! let class = Class::of(signature.parameters[0].scalar().unwrap());
//! let row = builtins::named(signature.name).find(|row| row.class.admits(class)).unwrap();
//! assert_eq!(row.target, Target::Extended(OpenClStd::u_max));
//! ```

mod handle;
mod mangle;
mod table;

pub use handle::{ADDRESS_SPACES, Handle, Image};
pub use mangle::{Parameter, Scalar, Signature, demangle, mangle};
use spirvkit_core::spec::{BuiltIn, FPRoundingMode, MemorySemantics, Op, OpenClStd, Scope};

/// One built-in function, for one class of operand.
#[derive(Clone, Debug)]
pub struct Builtin {
    /// The name in OpenCL C, without a vector length or a [`Suffixes`] part. Names that start with
    /// two underscores are those that clang calls without mangling.
    pub name: String,
    /// What the first argument must be, or point to. For [`Form::Texel`], the texel.
    pub class: Class,
    /// What it becomes.
    pub target: Target,
    /// The target's operands, after its result.
    pub operands: Vec<Operand>,
    /// What else differs between the call and the instruction.
    pub form: Form,
}

/// The rows of the table. Of several with one target, the first that fits is the usual spelling.
pub fn all() -> &'static [Builtin] {
    &table::TABLE
}

/// The rows for the function `name`.
pub fn named(name: &str) -> impl Iterator<Item = &'static Builtin> {
    all().iter().filter(move |row| row.name == name)
}

/// The rows that become `target`.
pub fn targeting(target: Target) -> impl Iterator<Item = &'static Builtin> {
    all().iter().filter(move |row| row.target == target)
}

/// A class of scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Any type.
    Any,
    /// Signed and unsigned integers.
    Integer,
    /// Signed integers.
    Signed,
    /// Unsigned integers.
    Unsigned,
    /// Floating-point numbers.
    Float,
}

impl Class {
    /// The narrowest class of `scalar`.
    pub fn of(scalar: Scalar) -> Self {
        match scalar {
            _ if scalar.is_float() => Self::Float,
            _ if scalar.is_signed() => Self::Signed,
            _ => Self::Unsigned,
        }
    }

    /// Whether every type of `other` is in this class.
    pub fn admits(self, other: Self) -> bool {
        self == other
            || self == Self::Any
            || self == Self::Integer && matches!(other, Self::Signed | Self::Unsigned)
    }
}

/// What a built-in function is in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A core instruction.
    Core(Op),
    /// An instruction of `OpenCL.std`.
    Extended(OpenClStd),
    /// A load of a built-in variable. An argument, if there is one, picks the component.
    Variable(BuiltIn),
}

/// Where an operand of an instruction comes from. Numbers are positions of the call's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// An argument as it is.
    Argument(u8),
    /// All arguments from this one on.
    Rest(u8),
    /// An `int` argument, as a Boolean.
    Boolean(u8),
    /// The signs of the elements of an argument, as Booleans.
    Signs(u8),
    /// A floating-point argument with its sign changed.
    Negated(u8),
    /// The arguments from this one on: a scalar if there is one, or else a vector of them.
    Gathered(u8),
    /// A literal word, such as a `GroupOperation`.
    Literal(u32),
    /// A 32-bit constant, such as a `Scope`.
    Constant(u32),
    /// A constant of type `size_t`.
    Size(u32),
    /// A `memory_scope` argument, as a `Scope`; the given scope if the call has no such argument.
    Scope(u8, Scope),
    /// Memory semantics, made of an order and of the kinds of memory.
    Semantics(Order, Memory),
}

/// The order in [`Operand::Semantics`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Always this one.
    Fixed(MemorySemantics),
    /// A `memory_order` argument; sequentially consistent if the call has no such argument.
    Argument(u8),
}

/// The kinds of memory in [`Operand::Semantics`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Those that the first argument may point into.
    Pointee,
    /// A `cl_mem_fence_flags` argument.
    Flags(u8),
}

/// What a call needs beyond its list of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Nothing.
    Plain,
    /// The instruction gives Booleans. The function gives 1 for true, or -1 in each element of a vector.
    Test,
    /// A scalar argument stands for a vector of the result's length, as in `max(float4, float)`.
    Splat,
    /// `dot`, which for scalars is a multiplication. For integers, the signs of both arguments pick the
    /// instruction, and the signed one comes first.
    Dot,
    /// The function takes a pointer to the expected value, updates it, and gives whether they were equal.
    CompareExchange,
    /// The function gives `cl_mem_fence_flags` for the instruction's memory semantics.
    Fence,
    /// The name ends in a vector length, which is the last operand.
    VectorLoad,
    /// The name may end in a vector length, and in a rounding mode that is the last operand.
    VectorStore,
    /// Reads or writes a texel, with an optional sampler, level of detail, gradients or sample.
    Texel,
    /// Gives one component of an image's size.
    Extent(Extent),
    /// Gives the instruction's result plus this number, as the `CLK_` constants are.
    Offset(u32),
    /// Builds an `ndrange_t` of this many dimensions in its first argument.
    Range(u32),
    /// Takes a block, as a kernel and a pointer to its literal, from this argument on.
    Block(u8),
}

/// A part of an image's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The width (0), height (1) or depth (2).
    Axis(u32),
    /// The number of layers.
    Layers,
    /// All axes, as an `int2` or an `int4`.
    Axes,
}

/// The `Scope` for each value of OpenCL C's `memory_scope`.
pub const SCOPES: [Scope; 5] =
    [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];

/// The semantics for each value of OpenCL C's `memory_order`. The value 1 is C's `consume`.
pub const ORDERS: [MemorySemantics; 6] = [
    MemorySemantics::Relaxed,
    MemorySemantics::Acquire,
    MemorySemantics::Acquire,
    MemorySemantics::Release,
    MemorySemantics::AcquireRelease,
    MemorySemantics::SequentiallyConsistent,
];

/// The semantics for each bit of `cl_mem_fence_flags`, lowest first.
pub const FENCES: [MemorySemantics; 3] =
    [MemorySemantics::WorkgroupMemory, MemorySemantics::CrossWorkgroupMemory, MemorySemantics::ImageMemory];

/// The suffix of a function's name for each `FPRoundingMode`.
pub const ROUNDING_SUFFIXES: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

/// The `_sat` and rounding parts at the end of a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suffixes {
    /// Whether the result saturates.
    pub saturated: bool,
    /// How the result is rounded.
    pub rounding: Option<FPRoundingMode>,
}

impl Suffixes {
    /// Splits a name such as `convert_int4_sat_rte` into `convert_int4` and the rest.
    pub fn split(name: &str) -> (&str, Self) {
        let rounded =
            (0..).zip(ROUNDING_SUFFIXES).find_map(|(mode, suffix)| Some((name.strip_suffix(suffix)?, mode)));
        let name = rounded.map_or(name, |(name, _)| name);
        let stem = name.strip_suffix("_sat");
        (
            stem.unwrap_or(name),
            Self { saturated: stem.is_some(), rounding: rounded.map(|(_, mode)| FPRoundingMode(mode)) },
        )
    }
}

/// The instruction of `convert_T` for the classes of its argument and its result. The first that
/// fits is meant, but one between signed and unsigned integers only with `_sat`.
pub const CONVERSIONS: [(Class, Class, Op); 9] = [
    (Class::Float, Class::Float, Op::FConvert),
    (Class::Float, Class::Signed, Op::ConvertFToS),
    (Class::Float, Class::Unsigned, Op::ConvertFToU),
    (Class::Signed, Class::Float, Op::ConvertSToF),
    (Class::Unsigned, Class::Float, Op::ConvertUToF),
    (Class::Signed, Class::Signed, Op::SConvert),
    (Class::Unsigned, Class::Unsigned, Op::UConvert),
    (Class::Signed, Class::Unsigned, Op::SatConvertSToU),
    (Class::Unsigned, Class::Signed, Op::SatConvertUToS),
];
