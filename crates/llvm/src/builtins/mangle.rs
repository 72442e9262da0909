//! The part of Itanium name mangling that OpenCL's built-in functions use.

use std::fmt::Write;

/// A scalar type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are those of OpenCL C")]
#[rustfmt::skip]
pub enum Scalar {
    Void, Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double, BFloat,
}

/// Each scalar with its mangling, its name and its width. Where one stands twice, the first is written.
const SCALARS: [(Scalar, &str, &str, u32); 18] = [
    (Scalar::Void, "v", "void", 0),
    (Scalar::Bool, "b", "bool", 1),
    (Scalar::Char, "c", "char", 8),
    (Scalar::UChar, "h", "uchar", 8),
    (Scalar::Short, "s", "short", 16),
    (Scalar::UShort, "t", "ushort", 16),
    (Scalar::Int, "i", "int", 32),
    (Scalar::UInt, "j", "uint", 32),
    (Scalar::Long, "l", "long", 64),
    (Scalar::ULong, "m", "ulong", 64),
    (Scalar::Half, "Dh", "half", 16),
    (Scalar::Float, "f", "float", 32),
    (Scalar::Double, "d", "double", 64),
    (Scalar::BFloat, "DF16b", "bfloat16", 16),
    (Scalar::Char, "a", "char", 8),
    (Scalar::Long, "x", "long", 64),
    (Scalar::ULong, "y", "ulong", 64),
    (Scalar::Half, "DF16_", "half", 16),
];

const BLOCK: &str = "U13block_pointerFvvE";
/// The function type within a block, which takes up a substitution.
static BLOCK_FUNCTION: Parameter = Parameter::Named(String::new());

impl Scalar {
    /// The name in OpenCL C.
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].2
    }

    /// The scalar that OpenCL C calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        SCALARS.iter().find(|scalar| scalar.2 == name).map(|scalar| scalar.0)
    }

    /// The width in bits.
    pub fn bits(self) -> u32 {
        SCALARS[self as usize].3
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double | Self::BFloat)
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }
}

/// The type of a parameter, as a mangled name gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A scalar.
    Scalar(Scalar),
    /// A vector of this length.
    Vector(Scalar, u32),
    /// A pointer or a reference. Its address space is a qualifier of what it points to.
    Pointer(Box<Parameter>),
    /// A type with qualifiers.
    Qualified {
        /// The type without them.
        base: Box<Parameter>,
        /// LLVM's address space; 0 is private.
        address_space: u32,
        /// `const`
        constant: bool,
        /// `volatile`
        volatile: bool,
    },
    /// An `_Atomic` type.
    Atomic(Box<Parameter>),
    /// An opaque type, structure or enum, such as `ocl_sampler` or `memory_order`.
    Named(String),
    /// `...`
    Ellipsis,
    /// A block that takes and gives nothing, which stands for the kernel of an enqueue.
    Block,
}

impl Parameter {
    /// A pointer to `self` in `address_space`, with the given qualifiers on `self`.
    pub fn pointer(self, address_space: u32, constant: bool, volatile: bool) -> Self {
        let base = Box::new(self);
        let plain = address_space == 0 && !constant && !volatile;
        Self::Pointer(if plain {
            base
        } else {
            Box::new(Self::Qualified { base, address_space, constant, volatile })
        })
    }

    /// The scalar or vector that OpenCL C calls `name`, such as `uint4`.
    pub fn from_name(name: &str) -> Option<Self> {
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let scalar = Scalar::from_name(element)?;
        Some(
            name[element.len()..].parse().map_or(Self::Scalar(scalar), |length| Self::Vector(scalar, length)),
        )
    }

    /// The scalar at the bottom of any pointers and vectors.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(*scalar),
            Self::Pointer(base) | Self::Qualified { base, .. } | Self::Atomic(base) => base.scalar(),
            Self::Named(_) | Self::Ellipsis | Self::Block => None,
        }
    }
}

/// The symbol of the overloaded function `name`, as clang writes it.
pub fn mangle(name: &str, parameters: &[Parameter]) -> String {
    let mut symbol = format!("_Z{}{name}", name.len());
    let mut seen = Vec::new();
    parameters.iter().for_each(|parameter| write_parameter(parameter, &mut symbol, &mut seen));
    if parameters.is_empty() {
        symbol.push('v');
    }
    symbol
}

fn write_parameter<'p>(parameter: &'p Parameter, symbol: &mut String, seen: &mut Vec<&'p Parameter>) {
    if let Some(position) = seen.iter().position(|&earlier| earlier == parameter) {
        let digit = position.checked_sub(1).and_then(|number| char::from_digit(number as u32, 36));
        return symbol
            .extend(['S'].into_iter().chain(digit.map(|digit| digit.to_ascii_uppercase())).chain(['_']));
    }
    let (prefix, base) = match parameter {
        Parameter::Scalar(scalar) => return symbol.push_str(SCALARS[*scalar as usize].1),
        Parameter::Ellipsis => return symbol.push('z'),
        Parameter::Vector(scalar, length) => (format!("Dv{length}_{}", SCALARS[*scalar as usize].1), None),
        Parameter::Named(name) => (format!("{}{name}", name.len()), None),
        Parameter::Block => {
            seen.push(&BLOCK_FUNCTION);
            (BLOCK.to_owned(), None)
        }
        Parameter::Pointer(base) => ("P".to_owned(), Some(base)),
        Parameter::Atomic(base) => ("U7_Atomic".to_owned(), Some(base)),
        Parameter::Qualified { base, address_space, constant, volatile } => {
            let mut prefix = String::new();
            if *address_space != 0 {
                let space = format!("AS{address_space}");
                let _ = write!(prefix, "U{}{space}", space.len());
            }
            prefix.extend(volatile.then_some('V').into_iter().chain(constant.then_some('K')));
            (prefix, Some(base))
        }
    };
    symbol.push_str(&prefix);
    if let Some(base) = base {
        write_parameter(base, symbol, seen);
    }
    seen.push(parameter);
}

/// A symbol taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature<'a> {
    /// The function's name in the source.
    pub name: &'a str,
    /// Whether the symbol is mangled at all.
    pub mangled: bool,
    /// The parameters, up to the first of a kind that no built-in function has.
    pub parameters: Vec<Parameter>,
}

/// Takes `symbol` apart. One that is not a mangled global name is its own name.
pub fn demangle(symbol: &str) -> Signature<'_> {
    let mut parser = Parser { rest: symbol, seen: Vec::new(), arguments: Vec::new(), budget: 256 };
    let Some(name) = parser.eat("_Z").then(|| parser.name()).flatten() else {
        return Signature { name: symbol, mangled: false, parameters: Vec::new() };
    };
    if parser.eat("I") && parser.template_head(name).is_none() {
        parser.rest = "";
    }
    let parameters =
        if parser.rest == "v" { Vec::new() } else { std::iter::from_fn(|| parser.parameter()).collect() };
    Signature { name, mangled: true, parameters }
}

struct Parser<'a> {
    rest: &'a str,
    /// What a substitution may name.
    seen: Vec<Parameter>,
    /// The arguments of the function's template.
    arguments: Vec<Parameter>,
    /// How many more types may be read, which bounds the depth.
    budget: u32,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        digits.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let (length, name);
        length = self.number()?;
        (name, self.rest) = self.rest.split_at_checked(length as usize)?;
        Some(name)
    }

    fn scalar(&mut self) -> Option<Scalar> {
        SCALARS.iter().find(|scalar| self.eat(scalar.1)).map(|scalar| scalar.0)
    }

    /// Reads the number of a substitution or a template parameter.
    fn position(&mut self) -> Option<usize> {
        let number;
        (number, self.rest) = self.rest.split_once('_')?;
        if number.is_empty() { Some(0) } else { Some(usize::from(u16::from_str_radix(number, 36).ok()?) + 1) }
    }

    /// Reads a function template's arguments, and the result type that follows them.
    fn template_head(&mut self, name: &str) -> Option<()> {
        self.seen.push(Parameter::Named(name.to_owned()));
        while !self.eat("E") {
            let argument = self.parameter()?;
            self.arguments.push(argument);
        }
        self.parameter().map(drop)
    }

    /// Reads a name within namespaces, of which only the last part is kept.
    fn nested_name(&mut self) -> Option<Parameter> {
        let mut last = None;
        while !self.eat("E") {
            last = Some(self.parameter()?);
        }
        last
    }

    fn parameter(&mut self) -> Option<Parameter> {
        self.budget = self.budget.checked_sub(1)?;
        if let Some(scalar) = self.scalar() {
            return Some(Parameter::Scalar(scalar));
        } else if self.eat("z") {
            return Some(Parameter::Ellipsis);
        } else if self.eat("S") {
            return self.position().and_then(|position| self.seen.get(position).cloned());
        }
        let parameter = if self.eat("Dv") {
            let length = self.number()?;
            Parameter::Vector(self.eat("_").then(|| self.scalar())??, length)
        } else if self.eat("P") || self.eat("R") {
            Parameter::Pointer(Box::new(self.parameter()?))
        } else if self.eat("T") {
            self.position().and_then(|position| self.arguments.get(position).cloned())?
        } else if self.eat("N") {
            return self.nested_name();
        } else if self.eat(BLOCK) {
            self.seen.push(BLOCK_FUNCTION.clone());
            Parameter::Block
        } else if self.eat("U7_Atomic") {
            Parameter::Atomic(Box::new(self.parameter()?))
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            let address_space =
                if self.eat("U") { self.name()?.strip_prefix("AS")?.parse().ok()? } else { 0 };
            let [_restrict, volatile, constant] = ["r", "V", "K"].map(|qualifier| self.eat(qualifier));
            Parameter::Qualified { base: Box::new(self.parameter()?), address_space, constant, volatile }
        } else {
            Parameter::Named(self.name()?.to_owned())
        };
        self.seen.push(parameter.clone());
        Some(parameter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clangs_symbols_survive_a_round_trip() {
        for symbol in [
            "_Z12get_work_dimv",
            "_Z5clampDv4_fS_S_",
            "_Z6remquoDv2_dS_PU3AS1Dv2_i",
            "_Z10ndrange_2DPKmS0_",
            "_Z1fU13block_pointerFvvEPlS1_",
            "_Z11read_imagef20ocl_image2d_array_ro11ocl_samplerDv4_f",
            "_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_",
            "_Z39atomic_compare_exchange_strong_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_",
        ] {
            let Signature { name, parameters, .. } = demangle(symbol);
            assert_eq!(mangle(name, &parameters), symbol);
        }
    }

    #[test]
    fn substitutions_give_the_earlier_type() {
        let uint2 = Parameter::Vector(Scalar::UInt, 2);
        assert_eq!(demangle("_Z1fDv2_jPU3AS3KS_").parameters, [uint2.clone(), uint2.pointer(3, true, false)]);
    }

    #[test]
    fn templates_and_namespaces_are_read() {
        let signature = demangle("_Z4copyIDv2_fEvN5__spv5ScopeEPU3AS3T_S0_");
        let float2 = Parameter::Vector(Scalar::Float, 2);
        assert_eq!(
            signature.parameters,
            [Parameter::Named("Scope".into()), float2.clone().pointer(3, false, false), float2]
        );
    }

    #[test]
    fn other_symbols_are_their_own_names() {
        for symbol in ["printf", "_ZN2cl4sizeEv", "_Z99short", "_Z"] {
            assert_eq!(demangle(symbol), Signature { name: symbol, mangled: false, parameters: Vec::new() });
        }
    }
}
