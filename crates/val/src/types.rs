//! What rules ask about a type, worked out once at its declaration.

use std::fmt;

use spirvkit_core::analysis::{AppliedDecoration, Decorations};

use crate::spec::{Decoration, FPEncoding, Op, StorageClass};
use crate::{Id, Instruction};

/// Bits for what a type's components are.
pub mod kind {
    pub const BOOL: u8 = 1;
    pub const UNSIGNED: u8 = 2;
    pub const SIGNED: u8 = 4;
    pub const INT: u8 = UNSIGNED | SIGNED;
    pub const FLOAT: u8 = 8;
    pub const POINTER: u8 = 16;
}

/// Bits for how a type's components are arranged.
pub mod form {
    pub const SCALAR: u8 = 1;
    /// `OpTypeVector` and `OpTypeVectorIdEXT`.
    pub const VECTOR: u8 = 2;
    pub const MATRIX: u8 = 4;
    /// The KHR and the NV type.
    pub const COOPERATIVE_MATRIX: u8 = 8;
}

/// Bits for what a type is or holds, through composites but not through pointers.
pub mod holds {
    pub const BOOL: u32 = 1;
    pub const INT8: u32 = 1 << 1;
    pub const INT16: u32 = 1 << 2;
    pub const FLOAT16: u32 = 1 << 3;
    pub const POINTER: u32 = 1 << 4;
    /// A pointer to other storage than `PhysicalStorageBuffer`.
    pub const LOGICAL_POINTER: u32 = 1 << 5;
    pub const RUNTIME_ARRAY: u32 = 1 << 6;
    pub const COOPERATIVE_MATRIX: u32 = 1 << 7;
    pub const VECTOR_ID: u32 = 1 << 8;
    /// An image, a sampler or a sampled image.
    pub const IMAGE_OR_SAMPLER: u32 = 1 << 9;
    /// Any type that is not a number, a Boolean, a pointer or a composite of those.
    pub const OPAQUE: u32 = 1 << 10;
    pub const MATRIX: u32 = 1 << 11;
    /// A float with an `FPEncoding`.
    pub const ENCODED_FLOAT: u32 = 1 << 12;
    /// A vector of more than four components.
    pub const LONG_VECTOR: u32 = 1 << 14;
    /// A type that `OpConstantNull` cannot make.
    pub const NOT_NULLABLE: u32 = 1 << 13;
    /// A structure that is decorated `Block` or `BufferBlock`.
    pub const BLOCK: u32 = 1 << 24;
    /// A structure or an array with a decoration that lays it out, `Block` included.
    pub const LAYOUT: u32 = 1 << 25;
    /// A type that a descriptor heap holds.
    pub const DESCRIPTOR: u32 = 1 << 26;
    /// A pointer to `PhysicalStorageBuffer` storage.
    pub const DEVICE_POINTER: u32 = 1 << 27;
    /// A vector whose size is a specialisation constant.
    pub const OPEN_VECTOR: u32 = 1 << 28;
    /// A structure with a `BuiltIn` member.
    pub const BUILT_IN: u32 = 1 << 29;
    /// A structure with an `Invariant` member.
    pub const INVARIANT: u32 = 1 << 30;
}

/// A type, or [`Type::NONE`] where an id has or is none. Types are equal if their ids are.
#[derive(Clone, Debug)]
pub struct Type {
    pub id: Id,
    pub op: Op,
    /// One bit of [`kind`], for a type that has a [`form`].
    pub kind: u8,
    /// One bit of [`form`], or zero. A pointer is a scalar.
    pub form: u8,
    /// Bits of [`holds`].
    pub holds: u32,
    /// The bits in a numeric component; 1 for a Boolean one.
    pub width: u32,
    /// 1 for a scalar; components, columns, array length or members. Zero if not known.
    pub count: u32,
    /// The component, column, element, pointee, sampled, image or return type.
    pub element: Id,
    /// The scalar type of a type that has a [`form`].
    pub component: Id,
    pub storage: Option<StorageClass>,
    /// Of a float component.
    pub encoding: Option<FPEncoding>,
    /// The bytes in its widest number or pointer.
    pub largest_scalar: u32,
    /// How deeply types nest in it, not counting pointees.
    pub depth: u32,
    /// How deeply structures nest directly in it.
    pub struct_depth: u32,
}

impl Type {
    pub const NONE: Self = Self {
        id: Id::NONE,
        op: Op::Nop,
        kind: 0,
        form: 0,
        holds: 0,
        width: 0,
        count: 0,
        element: Id::NONE,
        component: Id::NONE,
        storage: None,
        encoding: None,
        largest_scalar: 0,
        depth: 0,
        struct_depth: 0,
    };

    /// Summarises a declaration, given the earlier types and the values of integer constants.
    pub fn declared<'t>(
        declaration: Instruction<'_>,
        earlier: impl Fn(Id) -> &'t Type,
        constant: impl Fn(Id) -> Option<u64>,
    ) -> Self {
        let (id, op) = (declaration.id(1), declaration.op());
        let plain = Self { id, op, ..Self::NONE };
        let scalar = |kind, width, holds| Self {
            kind,
            form: form::SCALAR,
            width,
            count: 1,
            component: id,
            largest_scalar: if kind == kind::POINTER { 8 } else { width / 8 },
            holds,
            ..plain
        };
        let (word2, word3) = (declaration.word(2), declaration.word(3));
        let counted = || constant(Id(word3)).map_or(0, |count| count.try_into().unwrap_or(u32::MAX));
        let around = |count, holds| {
            let inner = earlier(Id(word2));
            Self {
                element: Id(word2),
                count,
                holds: inner.holds | holds,
                largest_scalar: inner.largest_scalar,
                depth: inner.depth + 1,
                ..plain
            }
        };
        let shaped = |form, count, holds| {
            let &Type { kind, width, component, encoding, storage, .. } = earlier(Id(word2));
            Self { form, kind, width, component, encoding, storage, ..around(count, holds) }
        };
        let opaque = |holds| Self { holds: holds::OPAQUE | holds, ..plain };
        match op {
            Op::TypeBool => scalar(kind::BOOL, 1, holds::BOOL),
            Op::TypeInt => {
                let small = only(word2 == 8, holds::INT8) | only(word2 == 16, holds::INT16);
                scalar(if word3 == 0 { kind::UNSIGNED } else { kind::SIGNED }, word2, small)
            }
            Op::TypeFloat => {
                let encoding = declaration.get(3);
                let holds = only(word2 == 16 && encoding.is_none(), holds::FLOAT16)
                    | only(encoding.is_some(), holds::ENCODED_FLOAT);
                Self { encoding, ..scalar(kind::FLOAT, word2, holds) }
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer => {
                let storage = StorageClass(word2);
                let is_device_pointer = storage == StorageClass::PhysicalStorageBuffer;
                let holds = if is_device_pointer {
                    holds::NOT_NULLABLE | holds::DEVICE_POINTER
                } else {
                    holds::LOGICAL_POINTER
                };
                Self {
                    element: Id(word3),
                    storage: Some(storage),
                    ..scalar(kind::POINTER, 0, holds::POINTER | holds)
                }
            }
            Op::TypeVector => shaped(form::VECTOR, word3, only(word3 > 4, holds::LONG_VECTOR)),
            Op::TypeVectorIdEXT => {
                let size = only(counted() == 0, holds::OPEN_VECTOR) | only(counted() > 4, holds::LONG_VECTOR);
                shaped(form::VECTOR, counted(), holds::VECTOR_ID | size)
            }
            Op::TypeMatrix => shaped(form::MATRIX, word3, holds::MATRIX),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                shaped(form::COOPERATIVE_MATRIX, 0, holds::COOPERATIVE_MATRIX)
            }
            Op::TypeArray => around(counted(), 0),
            Op::TypeRuntimeArray => around(0, holds::RUNTIME_ARRAY | holds::NOT_NULLABLE),
            Op::TypeNodePayloadArrayAMDX => around(0, holds::NOT_NULLABLE),
            Op::TypeTensorARM => {
                let is_shaped = declaration.words().len() > 4;
                Self { holds: holds::OPAQUE | only(!is_shaped, holds::NOT_NULLABLE), ..around(0, 0) }
            }
            Op::TypeStruct => {
                let members = declaration.ids_from(2);
                let start = Self { count: members.len() as u32, depth: 1, struct_depth: 1, ..plain };
                members.iter().map(|&member| earlier(member)).fold(start, |all, member| Self {
                    holds: all.holds | member.holds,
                    largest_scalar: all.largest_scalar.max(member.largest_scalar),
                    depth: all.depth.max(member.depth + 1),
                    struct_depth: all.struct_depth.max(member.struct_depth + 1),
                    ..all
                })
            }
            Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler => {
                Self { element: Id(word2), ..opaque(holds::IMAGE_OR_SAMPLER | holds::NOT_NULLABLE) }
            }
            Op::TypeVoid | Op::TypeFunction => {
                Self { element: Id(word2), holds: holds::NOT_NULLABLE, ..plain }
            }
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => opaque(0),
            _ => opaque(holds::NOT_NULLABLE),
        }
    }

    /// The bits of [`holds`] that follow from its decorations, or from its being a descriptor.
    pub fn traits(&self, decorations: &Decorations<'_>) -> u32 {
        let of_decoration = |decoration: AppliedDecoration<'_>| match decoration.kind {
            Decoration::Block | Decoration::BufferBlock => holds::BLOCK | holds::LAYOUT,
            Decoration::Offset | Decoration::OffsetIdEXT => holds::LAYOUT,
            Decoration::ArrayStride | Decoration::ArrayStrideIdEXT => holds::LAYOUT,
            Decoration::MatrixStride | Decoration::RowMajor | Decoration::ColMajor => holds::LAYOUT,
            Decoration::BuiltIn => holds::BUILT_IN,
            Decoration::Invariant => holds::INVARIANT,
            _ => 0,
        };
        if self.op == Op::TypeStruct || self.is_array() {
            decorations.with_members(self.id).fold(0, |all, decoration| all | of_decoration(decoration))
        } else {
            only(self.is_descriptor(), holds::DESCRIPTOR)
        }
    }

    /// Whether a descriptor heap can hold it.
    pub fn is_descriptor(&self) -> bool {
        matches!(
            self.op,
            Op::TypeSampler
                | Op::TypeImage
                | Op::TypeBufferEXT
                | Op::TypeAccelerationStructureKHR
                | Op::TypeTensorARM
        )
    }

    /// Whether its kind is one of `kinds` and its form one of `forms`.
    #[inline]
    pub fn is(&self, kinds: u8, forms: u8) -> bool {
        self.kind & kinds != 0 && self.form & forms != 0
    }

    #[inline]
    pub fn exists(&self) -> bool {
        self.id != Id::NONE
    }

    #[inline]
    pub fn holds(&self, any: u32) -> bool {
        self.holds & any != 0
    }

    #[inline]
    pub fn is_int_scalar(&self) -> bool {
        self.op == Op::TypeInt
    }

    #[inline]
    pub fn is_vector(&self) -> bool {
        self.form == form::VECTOR
    }

    #[inline]
    pub fn is_cooperative_matrix(&self) -> bool {
        self.form == form::COOPERATIVE_MATRIX
    }

    /// Typed or untyped.
    #[inline]
    pub fn is_pointer(&self) -> bool {
        self.is(kind::POINTER, form::SCALAR)
    }

    /// With or without a length.
    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.op, Op::TypeArray | Op::TypeRuntimeArray)
    }

    /// Whether it is a pointer to one of these storage classes.
    #[inline]
    pub fn points_into(&self, classes: &[StorageClass]) -> bool {
        self.storage.is_some_and(|storage| classes.contains(&storage))
    }

    /// Whether the counts are equal, as far as they are known.
    #[inline]
    pub fn has_count(&self, count: u32) -> bool {
        self.count == count || self.op == Op::TypeVectorIdEXT && self.count == 0
    }

    fn describe_component(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.storage, self.encoding) {
            (_, Some(storage), _) if self.element == Id::NONE => write!(f, "untyped {storage} pointer"),
            (_, Some(storage), _) if self.is_pointer() => write!(f, "{storage} pointer to {}", self.element),
            (.., Some(encoding)) => write!(f, "{encoding} float"),
            (kind::BOOL, ..) => f.write_str("Boolean"),
            (kind::UNSIGNED, ..) => write!(f, "{}-bit unsigned integer", self.width),
            (kind::SIGNED, ..) => write!(f, "{}-bit signed integer", self.width),
            (kind::FLOAT, ..) => write!(f, "{}-bit float", self.width),
            _ => write!(f, "{}", self.component),
        }
    }
}

fn only(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// The id, and in brackets what it is.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.exists() {
            return f.write_str("no type");
        }
        write!(f, "{} (", self.id)?;
        match (self.form, self.op) {
            (0, Op::TypeArray) if self.count > 0 => write!(f, "array of {} {}", self.count, self.element)?,
            (0, Op::TypeArray | Op::TypeRuntimeArray) => write!(f, "{} of {}", self.op, self.element)?,
            (0, _) => write!(f, "{}", self.op)?,
            (form::VECTOR, _) if self.count == 0 => f.write_str("vector of ")?,
            (form::VECTOR, _) => write!(f, "{}-component vector of ", self.count)?,
            (form::MATRIX, _) => write!(f, "{}-column matrix of ", self.count)?,
            (form::COOPERATIVE_MATRIX, _) => f.write_str("cooperative matrix of ")?,
            _ => {}
        }
        if self.form != 0 {
            self.describe_component(f)?;
        }
        f.write_str(")")
    }
}
