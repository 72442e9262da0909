use std::fmt;

use rustc_hash::FxHashMap;

id! {
    /// Names a [`Type`].
    TypeId: Types.list -> Type
}

/// An LLVM type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are those of LLVM's language reference")]
pub enum Type {
    Void,
    Label,
    Metadata,
    Half,
    BFloat,
    Float,
    Double,
    /// An integer of this many bits.
    Int(u32),
    /// `pointee` is present only in bitcode with typed pointers.
    Pointer {
        address_space: u32,
        pointee: Option<TypeId>,
    },
    Vector {
        element: TypeId,
        length: u32,
    },
    Array {
        element: TypeId,
        length: u64,
    },
    /// `name` is `None` for a literal structure, and empty for an identified one without a name.
    Struct {
        name: Option<Box<str>>,
        fields: Box<[TypeId]>,
        packed: bool,
    },
    /// A named structure without a body.
    Opaque(Box<str>),
    Function {
        result: TypeId,
        parameters: Box<[TypeId]>,
        variadic: bool,
    },
    /// A target extension type, such as `target("spirv.Sampler")`.
    Target {
        name: Box<str>,
        types: Box<[TypeId]>,
        ints: Box<[u32]>,
    },
    /// A type that is known only by its keyword, such as `x86_fp80` or `token`.
    Other(&'static str),
}

impl Type {
    /// Whether this is a scalar floating-point type.
    pub fn is_float(&self) -> bool {
        matches!(self, Self::Half | Self::BFloat | Self::Float | Self::Double)
            || matches!(self, Self::Other("x86_fp80" | "fp128" | "ppc_fp128"))
    }

    /// The width of a scalar integer or of a floating-point type of up to 64 bits.
    pub fn bits(&self) -> Option<u32> {
        match *self {
            Self::Int(bits) => Some(bits),
            Self::Half | Self::BFloat => Some(16),
            Self::Float => Some(32),
            Self::Double => Some(64),
            _ => None,
        }
    }

    /// The type of member `index` of a vector, array or structure. Only a structure checks the range.
    pub fn member(&self, index: u64) -> Option<TypeId> {
        match self {
            Self::Vector { element, .. } | Self::Array { element, .. } => Some(*element),
            Self::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// How many members a vector, array or structure has.
    pub fn member_count(&self) -> Option<u64> {
        match self {
            Self::Vector { length, .. } => Some((*length).into()),
            Self::Array { length, .. } => Some(*length),
            Self::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }
}

/// The types of a module. Equal types have equal ids, and only a typed pointer may name a later type.
#[derive(Clone, Debug, Default)]
pub struct Types {
    list: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
}

impl Types {
    /// The id of `ty`, which is added if it is new.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        self.find(&ty).unwrap_or_else(|| self.push(ty))
    }

    /// Adds `ty` even if an equal type is there, as unnamed identified structures need.
    pub fn push(&mut self, ty: Type) -> TypeId {
        let id = TypeId::new(self.list.len());
        self.ids.entry(ty.clone()).or_insert(id);
        self.list.push(ty);
        id
    }

    /// The id of `ty`, if the module has it.
    pub fn find(&self, ty: &Type) -> Option<TypeId> {
        self.ids.get(ty).copied()
    }

    /// All types, in the order of their ids.
    pub fn as_slice(&self) -> &[Type] {
        &self.list
    }

    /// The element type of a vector; any other type itself.
    #[inline]
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The length of `ty` if it is a vector.
    #[inline]
    pub fn vector_length(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Vector { length, .. } => Some(length),
            _ => None,
        }
    }

    /// The address space of `ty` if it is a pointer, or else 0.
    #[inline]
    pub fn address_space(&self, ty: TypeId) -> u32 {
        if let Type::Pointer { address_space, .. } = self[ty] { address_space } else { 0 }
    }

    /// The result and parameter types of `ty` if it is a function type.
    #[inline]
    pub fn signature(&self, ty: TypeId) -> Option<(TypeId, &[TypeId])> {
        match &self[ty] {
            Type::Function { result, parameters, .. } => Some((*result, parameters)),
            _ => None,
        }
    }

    /// A short form of `ty` for messages. It is LLVM's text, but leaves out what is deeply nested.
    pub fn display(&self, ty: TypeId) -> impl fmt::Display + '_ {
        fmt::from_fn(move |f| self.describe(ty, 3, f))
    }

    fn describe(&self, ty: TypeId, depth: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(depth) = depth.checked_sub(1) else { return f.write_str("...") };
        let inner = |ty: TypeId| fmt::from_fn(move |f| self.describe(ty, depth, f));
        let list =
            |types: &[TypeId]| types.iter().map(|&ty| inner(ty).to_string()).collect::<Vec<_>>().join(", ");
        match &self[ty] {
            Type::Void => f.write_str("void"),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Half => f.write_str("half"),
            Type::BFloat => f.write_str("bfloat"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Pointer { address_space: 0, .. } => f.write_str("ptr"),
            Type::Pointer { address_space, .. } => write!(f, "ptr addrspace({address_space})"),
            Type::Vector { element, length } => write!(f, "<{length} x {}>", inner(*element)),
            Type::Array { element, length } => write!(f, "[{length} x {}]", inner(*element)),
            Type::Struct { name: Some(name), .. } | Type::Opaque(name) => {
                write!(f, "%{}", name.escape_debug())
            }
            Type::Struct { fields, .. } => write!(f, "{{ {} }}", list(fields)),
            Type::Function { result, parameters, .. } => {
                write!(f, "{} ({})", inner(*result), list(parameters))
            }
            Type::Target { name, .. } => write!(f, "target({name:?})"),
            Type::Other(keyword) => f.write_str(keyword),
        }
    }
}
