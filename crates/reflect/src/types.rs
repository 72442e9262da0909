//! Cursors on types and on their members.

use std::fmt;

use spirvkit_core::analysis::{AppliedDecoration, Layout, LayoutError, MemberLayout};
use spirvkit_core::limits::MAX_REFLECTED_NESTING;
use spirvkit_core::spec::{
    AccessQualifier, BuiltIn, Decoration, Dim, FPEncoding, ImageFormat, Op, StorageClass,
};
use spirvkit_core::{Id, Instruction, LiteralString};

use crate::Facts;

/// A type. Its parts are looked up on request, so one that refers to itself is no trouble.
///
/// It shows as `u32`, `f32x4`, `mat4x3<f32>` (columns first), `[f32; 8]`, `[f32]`, `*Node` and so on.
/// A kernel's integers have no sign, and show as `i32`.
#[derive(Clone, Copy)]
pub struct Type<'r> {
    pub(crate) facts: &'r Facts<'r>,
    pub(crate) id: Id,
}

/// What a [`Type`] is made of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields of the variants are the operands of their instructions")]
pub enum TypeKind<'r> {
    /// `OpTypeBool`.
    Bool,
    /// `OpTypeInt`.
    Int { width: u32, signed: bool },
    /// `OpTypeFloat`. IEEE 754 types have no encoding.
    Float { width: u32, encoding: Option<FPEncoding> },
    /// `OpTypeVector` or `OpTypeVectorIdEXT`.
    Vector { component: Type<'r>, count: Length },
    /// `OpTypeMatrix`.
    Matrix { component: Type<'r>, columns: u32, rows: u32 },
    /// `OpTypeArray` or `OpTypeRuntimeArray`.
    Array { element: Type<'r>, length: Length },
    /// `OpTypeStruct`: see [`Type::members`].
    Struct,
    /// `OpTypePointer`, or without a pointee `OpTypeUntypedPointerKHR`.
    Pointer { storage_class: StorageClass, pointee: Option<Type<'r>> },
    /// `OpTypeImage`.
    Image(Image<'r>),
    /// `OpTypeSampledImage`.
    SampledImage(Image<'r>),
    /// `OpTypePipe`.
    Pipe(AccessQualifier),
    /// Any other type, such as a sampler, with the opcode that declares it.
    Other(Op),
    /// No instruction that the grammar knows declares it.
    Unknown,
}

/// How many elements or descriptors there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// This many, with specialisation constants worked out.
    Fixed(u64),
    /// As many as the host provides.
    Runtime,
    /// It depends on this constant, which is negative or cannot be worked out.
    Unknown(Id),
}

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Image<'r> {
    /// The type of a texel's components.
    pub sampled_type: Type<'r>,
    /// Its dimensionality.
    pub dim: Dim,
    /// Whether it holds depths, if the module says.
    pub depth: Option<bool>,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples for each texel.
    pub multisampled: bool,
    /// Whether it is used with a sampler, if the module says.
    pub sampled: Option<bool>,
    /// The format of its texels.
    pub format: ImageFormat,
    /// A kernel's access qualifier.
    pub access: Option<AccessQualifier>,
}

/// One member of a structure.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Member<'r> {
    /// Its `OpMemberName`.
    pub name: LiteralString<'r>,
    /// Its type.
    pub member_type: Type<'r>,
    /// Its offset, size and strides, if the structure has a layout.
    pub layout: Option<MemberLayout>,
    owner: Id,
    index: u32,
}

impl<'r> Type<'r> {
    /// The id that declares it.
    pub fn id(self) -> Id {
        self.id
    }

    /// Its `OpName`.
    pub fn name(self) -> LiteralString<'r> {
        self.facts.names.of(self.id)
    }

    /// What it is made of.
    pub fn kind(self) -> TypeKind<'r> {
        let Some(declaration) = self.declaration() else { return TypeKind::Unknown };
        let (word, part) = (|at| declaration.word(at), |at| self.facts.type_of(declaration.id(at)));
        let length = || self.facts.count(Id(word(3))).map_or(Length::Unknown(Id(word(3))), Length::Fixed);
        match declaration.op() {
            Op::TypeBool => TypeKind::Bool,
            Op::TypeInt => TypeKind::Int { width: word(2), signed: word(3) != 0 },
            Op::TypeFloat => TypeKind::Float { width: word(2), encoding: declaration.get(3) },
            Op::TypeVector => TypeKind::Vector { component: part(2), count: Length::Fixed(word(3).into()) },
            Op::TypeVectorIdEXT => TypeKind::Vector { component: part(2), count: length() },
            Op::TypeMatrix => part(2).declaration().map_or(TypeKind::Unknown, |column| TypeKind::Matrix {
                component: self.facts.type_of(column.id(2)),
                columns: word(3),
                rows: column.word(3),
            }),
            Op::TypeArray => TypeKind::Array { element: part(2), length: length() },
            Op::TypeRuntimeArray => TypeKind::Array { element: part(2), length: Length::Runtime },
            Op::TypeStruct => TypeKind::Struct,
            Op::TypePointer | Op::TypeUntypedPointerKHR => TypeKind::Pointer {
                storage_class: word(2).into(),
                pointee: declaration.get(3).map(|id| self.facts.type_of(id)),
            },
            Op::TypeImage => self.image().map_or(TypeKind::Unknown, TypeKind::Image),
            Op::TypeSampledImage => part(2).image().map_or(TypeKind::Unknown, TypeKind::SampledImage),
            Op::TypePipe => TypeKind::Pipe(word(2).into()),
            op => TypeKind::Other(op),
        }
    }

    /// Its size, alignment and stride: as decorated, and otherwise by OpenCL's rules in a kernel
    /// module and by std430 in a shader.
    pub fn layout(self) -> Result<Layout, LayoutError> {
        self.facts.layouts().of(self.id)
    }

    /// The size in bytes, if it has one.
    pub fn size(self) -> Option<u64> {
        Some(self.layout().ok()?.size)
    }

    /// The members of a structure. Other types have none.
    pub fn members(self) -> impl Iterator<Item = Member<'r>> + Clone {
        let Self { facts, id: owner } = self;

        let structure = self.declaration().filter(|found| found.op() == Op::TypeStruct);
        let layouts = structure.and_then(|_| facts.layouts().members(owner).ok()).unwrap_or_default();
        let types = structure.into_iter().flat_map(|structure| facts.module.member_types(structure));
        (0..).zip(types).map(move |(index, id)| Member {
            name: facts.names.of_member(owner, index),
            member_type: facts.type_of(id),
            layout: layouts.get(index as usize).copied(),
            owner,
            index,
        })
    }

    /// The structure that it is, or that it holds or points to through any arrays and pointers.
    pub fn structure(self) -> Option<Self> {
        let inner = |outer: &Self| match outer.kind() {
            TypeKind::Array { element, .. } => Some(element),
            TypeKind::Pointer { pointee, .. } => pointee,
            _ => None,
        };
        let innermost = std::iter::successors(Some(self), inner).take(MAX_REFLECTED_NESTING + 1).last();
        innermost.filter(|innermost| matches!(innermost.kind(), TypeKind::Struct))
    }

    /// Its own decorations, such as `Block` or `ArrayStride`.
    pub fn decorations(self) -> impl Iterator<Item = AppliedDecoration<'r>> + Clone {
        self.facts.decorations.of(self.id)
    }

    fn declaration(self) -> Option<Instruction<'r>> {
        self.facts.module.definition(self.id).filter(|found| found.op().is_type())
    }

    fn image(self) -> Option<Image<'r>> {
        let image = self.declaration().filter(|found| found.op() == Op::TypeImage)?;
        Some(Image {
            sampled_type: self.facts.type_of(image.id(2)),
            dim: image.word(3).into(),
            depth: (image.word(4) < 2).then_some(image.word(4) == 1),
            arrayed: image.word(5) != 0,
            multisampled: image.word(6) != 0,
            sampled: (image.word(7) != 0).then_some(image.word(7) == 1),
            format: image.word(8).into(),
            access: image.get(9),
        })
    }

    fn show(self, f: &mut fmt::Formatter<'_>, levels: usize) -> fmt::Result {
        let Some(levels) = levels.checked_sub(1) else { return write!(f, "{}", self.id) };
        let part = |part: Self| fmt::from_fn(move |f| part.show(f, levels));
        match self.kind() {
            TypeKind::Bool => f.write_str("bool"),
            TypeKind::Int { width, signed } => {
                write!(f, "{}{width}", if signed || self.facts.is_kernel { 'i' } else { 'u' })
            }
            TypeKind::Float { width, encoding: None } => write!(f, "f{width}"),
            TypeKind::Float { encoding: Some(encoding), .. } => write!(f, "{encoding}"),
            TypeKind::Vector { component, count } => write!(f, "{}x{count}", part(component)),
            TypeKind::Matrix { component, columns, rows } => {
                write!(f, "mat{columns}x{rows}<{}>", part(component))
            }
            TypeKind::Array { element, length: Length::Runtime } => write!(f, "[{}]", part(element)),
            TypeKind::Array { element, length } => write!(f, "[{}; {length}]", part(element)),
            TypeKind::Struct if !self.name().0.is_empty() => write!(f, "{}", self.name()),
            TypeKind::Struct => write!(f, "struct {}", self.id),
            TypeKind::Pointer { pointee: Some(pointee), .. } => write!(f, "*{}", part(pointee)),
            TypeKind::Pointer { pointee: None, .. } => f.write_str("*untyped"),
            TypeKind::Image(image) => write!(f, "Image<{}, {}>", image.shape(), part(image.sampled_type)),
            TypeKind::SampledImage(image) => {
                write!(f, "SampledImage<{}, {}>", image.shape(), part(image.sampled_type))
            }
            TypeKind::Pipe(_) => f.write_str("Pipe"),
            TypeKind::Other(Op::TypeVoid) => f.write_str("void"),
            TypeKind::Other(op) => f.write_str(op.name().unwrap_or_default().trim_start_matches("OpType")),
            TypeKind::Unknown => write!(f, "{}", self.id),
        }
    }
}

impl Image<'_> {
    fn shape(self) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            write!(f, "{}", self.dim)?;
            let traits = [
                (self.arrayed, "array"),
                (self.multisampled, "multisampled"),
                (self.depth == Some(true), "depth"),
            ];
            traits.iter().filter(|(holds, _)| *holds).try_for_each(|(_, word)| write!(f, " {word}"))?;
            if self.format == ImageFormat::Unknown { Ok(()) } else { write!(f, " {}", self.format) }
        })
    }
}

impl<'r> Member<'r> {
    /// From the start of the structure, in bytes.
    pub fn offset(&self) -> Option<u64> {
        self.layout.map(|layout| layout.offset).or_else(|| self.decoration(Decoration::Offset).map(u64::from))
    }

    /// In bytes. A runtime array counts as empty.
    pub fn size(&self) -> Option<u64> {
        Some(self.layout?.layout.size)
    }

    /// The distance between its elements, if it is an array or a pointer with an `ArrayStride`.
    pub fn array_stride(&self) -> Option<u64> {
        let Type { facts, id } = self.member_type;
        match (self.member_type.kind(), self.layout) {
            (TypeKind::Array { .. }, Some(member)) => Some(member.layout.stride),
            _ => facts.decorations.value(id, Decoration::ArrayStride).map(u64::from),
        }
    }

    /// The distance between columns, or rows if it is row-major, if it is a matrix or an array of them.
    pub fn matrix_stride(&self) -> Option<u64> {
        Some(self.layout?.matrix_stride).filter(|&stride| stride != 0)
    }

    /// The built-in that it is, in a block of inputs or outputs.
    pub fn built_in(&self) -> Option<BuiltIn> {
        self.decoration(Decoration::BuiltIn).map(BuiltIn)
    }

    /// Its own `Location`, in a block of inputs or outputs.
    pub fn location(&self) -> Option<u32> {
        self.decoration(Decoration::Location)
    }

    /// All its decorations.
    pub fn decorations(&self) -> impl Iterator<Item = AppliedDecoration<'r>> + Clone + use<'r> {
        self.member_type.facts.decorations.of_member(self.owner, self.index)
    }

    fn decoration(&self, kind: Decoration) -> Option<u32> {
        self.member_type.facts.decorations.member_value(self.owner, self.index, kind)
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(f, MAX_REFLECTED_NESTING)
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(length) => length.fmt(f),
            Self::Runtime => f.write_str("runtime"),
            Self::Unknown(id) => id.fmt(f),
        }
    }
}
