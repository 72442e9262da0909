//! Types. Pointers are opaque, and OpenCL's handles are target extension types, as clang has them.

use spirvkit_bitcode::{Type, TypeId, Types};
use spirvkit_core::analysis::{LayoutRules, Layouts};
use spirvkit_core::limits;
use spirvkit_core::spec::{Decoration, FPEncoding, Op, StorageClass};
use spirvkit_core::{Id, Instruction};

use super::{Meaning, Result, Translator, refused};
use crate::builtins::{ADDRESS_SPACES, Handle, Scalar};

pub(super) const GLOBAL: u32 = 1;
pub(super) const LOCAL: u32 = 3;
pub(super) const GENERIC: u32 = 4;
const MATRIX: &str = "spirv.CooperativeMatrixKHR";

/// The types that any module may need.
#[derive(Clone, Copy)]
pub(super) struct Common {
    pub void: TypeId,
    pub bool: TypeId,
    pub int: TypeId,
    pub size: TypeId,
    pub private_pointer: TypeId,
}

impl Common {
    pub fn new(types: &mut Types, pointer_bits: u32) -> Self {
        let private_pointer = Type::Pointer { address_space: 0, pointee: None };
        let [void, bool, int, size, private_pointer] =
            [Type::Void, Type::Int(1), Type::Int(32), Type::Int(pointer_bits), private_pointer]
                .map(|ty| types.intern(ty));
        Self { void, bool, int, size, private_pointer }
    }
}

impl<'m> Translator<'m> {
    #[inline]
    pub(super) fn ty(&self, id: Id) -> Result<TypeId> {
        match self.meanings[id] {
            Meaning::Type(ty) => Ok(ty),
            _ => Err(refused(format_args!("{id} is not a type that is defined before its use"))),
        }
    }

    pub(super) fn declare_type(&mut self, declaration: Instruction<'m>) -> Result<()> {
        let (ty, parts) = self.shape(declaration)?;
        let depth =
            parts.iter().filter_map(|part| self.type_depths.get(part)).max().map_or(1, |depth| depth + 1);
        if depth >= limits::MAX_BITCODE_NESTING {
            return Err(refused(format_args!(
                "types nest deeper than {} levels",
                limits::MAX_BITCODE_NESTING - 1
            )));
        }
        let is_distinct = matches!(ty, Type::Struct { .. } | Type::Opaque(_));
        let ty = if is_distinct { self.out.types.push(ty) } else { self.out.types.intern(ty) };
        self.type_depths.insert(ty, depth);
        self.meanings[declaration.id(1)] = Meaning::Type(ty);
        Ok(())
    }

    /// The type, and those that it is made of.
    fn shape(&mut self, declaration: Instruction<'m>) -> Result<(Type, Vec<TypeId>)> {
        let (id, first, second) = (declaration.id(1), declaration.id(2), declaration.id(3));
        let ty = match declaration.op() {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Int(1),
            Op::TypeInt if (1..=limits::MAX_BITCODE_INTEGER_BITS).contains(&first.0.into()) => {
                Type::Int(first.0)
            }
            Op::TypeInt => {
                return Err(refused(format_args!("integers of {} bits are not supported", first.0)));
            }
            Op::TypeFloat => float(first.0, declaration.get(3))?,
            Op::TypeVector => self.vector_type(self.ty(first)?, second.0.into())?,
            Op::TypeVectorIdEXT => self.vector_type(self.ty(first)?, self.constant_number(second)?)?,
            Op::TypeArray => {
                Type::Array { element: self.sized(first)?, length: self.constant_number(second)? }
            }
            Op::TypeRuntimeArray => Type::Array { element: self.sized(first)?, length: 0 },
            Op::TypeStruct => Type::Struct {
                name: Some(self.names.of(id).text().into()),
                fields: self
                    .source
                    .member_types(declaration)
                    .map(|id| self.sized(id))
                    .collect::<Result<_>>()?,
                packed: self.decorations.has(id, Decoration::CPacked),
            },
            Op::TypeOpaque => Type::Opaque(declaration.string(2).text().into()),
            Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer => {
                Type::Pointer { address_space: address_space(StorageClass(first.0))?, pointee: None }
            }
            Op::TypePipeStorage => Type::Pointer { address_space: GLOBAL, pointee: None },
            Op::TypeFunction => Type::Function {
                result: self
                    .ty(first)
                    .ok()
                    .filter(|&ty| self.is_void(ty))
                    .map_or_else(|| self.sized(first), Ok)?,
                parameters: declaration
                    .ids_from(3)
                    .iter()
                    .map(|&id| self.sized(id))
                    .collect::<Result<_>>()?,
                variadic: false,
            },
            _ => self.handle_type(declaration)?,
        };
        let parts = match &ty {
            Type::Array { element, .. } => vec![*element],
            Type::Struct { fields: parts, .. } | Type::Target { types: parts, .. } => parts.to_vec(),
            Type::Function { result, parameters, .. } => [&[*result], &parameters[..]].concat(),
            _ => Vec::new(),
        };
        Ok((ty, parts))
    }

    fn handle_type(&self, declaration: Instruction<'_>) -> Result<Type> {
        let (op, first) = (declaration.op(), declaration.id(2));
        let (types, ints) = match op {
            Op::TypeImage => (vec![self.ty(first)?], (3..10).map(|at| declaration.word(at)).collect()),
            Op::TypeSampledImage => match &self.out[self.ty(first)?] {
                Type::Target { types, ints, .. } => (types.to_vec(), ints.to_vec()),
                _ => return Err(refused(format_args!("{first} is not an image type"))),
            },
            Op::TypePipe => (Vec::new(), vec![first.0]),
            Op::TypeCooperativeMatrixKHR => {
                let ints = (3..7).map(|at| self.constant_number(declaration.id(at)).map(|int| int as u32));
                (vec![self.sized(first)?], ints.collect::<Result<_>>()?)
            }
            _ if declaration.words().len() == 2 && op.entry().is_some() => Default::default(),
            _ => return Err(refused("this type is not supported")),
        };
        let kind = op.name().unwrap_or_default().trim_start_matches("OpType");
        Ok(Type::Target { name: format!("spirv.{kind}").into(), types: types.into(), ints: ints.into() })
    }

    fn vector_type(&self, element: TypeId, length: u64) -> Result<Type> {
        let is_scalar = self.out[element].bits().is_some() || self.is_pointer(element);
        if !is_scalar || !(1..=limits::MAX_BITCODE_VECTOR_LENGTH).contains(&length) {
            let element = self.out.types.display(element);
            return Err(refused(format_args!("a vector of {length} elements of {element} is not supported")));
        }
        Ok(Type::Vector { element, length: length as u32 })
    }

    /// A type that memory can hold.
    #[inline]
    pub(super) fn sized(&self, id: Id) -> Result<TypeId> {
        let ty = self.ty(id)?;
        match self.out[ty] {
            Type::Void | Type::Opaque(_) | Type::Function { .. } => {
                Err(refused(format_args!("the type {id} has no size")))
            }
            _ => Ok(ty),
        }
    }

    /// The type that the pointer `value` points to, if it is typed.
    #[inline]
    pub(super) fn pointee(&self, value: Id) -> Option<Id> {
        let pointer = self.source.definition(self.source.type_of(value)?)?;
        (pointer.op() == Op::TypePointer).then(|| pointer.id(3))
    }

    pub(super) fn size_of(&self, ty: Id) -> Result<u64> {
        let layouts = self.layouts.get_or_init(|| {
            Layouts::new(self.source, &self.decorations, LayoutRules::OpenCl, |id| {
                self.constant_number(id).ok()
            })
        });
        layouts.of(ty).map(|layout| layout.size).map_err(refused)
    }

    pub(super) fn pointer_type(&mut self, address_space: u32) -> TypeId {
        self.out.types.intern(Type::Pointer { address_space, pointee: None })
    }

    pub(super) fn vector_of(&mut self, element: TypeId, length: u32) -> TypeId {
        self.out.types.intern(Type::Vector { element, length })
    }

    /// `element`, or a vector of it if `shape` is a vector.
    pub(super) fn shaped(&mut self, element: TypeId, shape: TypeId) -> TypeId {
        self.length(shape).map_or(element, |length| self.vector_of(element, length))
    }

    /// Integers of `bits` bits in the shape of `shape`.
    pub(super) fn integers(&mut self, bits: u32, shape: TypeId) -> TypeId {
        let element = self.out.types.intern(Type::Int(bits));
        self.shaped(element, shape)
    }

    #[inline]
    pub(super) fn length(&self, ty: TypeId) -> Option<u32> {
        self.out.types.vector_length(ty)
    }

    #[inline]
    pub(super) fn element(&self, ty: TypeId) -> TypeId {
        self.out.types.scalar(ty)
    }

    /// The width of a number, or of the elements of a vector; 0 for other types.
    #[inline]
    pub(super) fn width(&self, ty: TypeId) -> u32 {
        self.out[self.element(ty)].bits().unwrap_or(0)
    }

    pub(super) fn is_float(&self, ty: TypeId) -> bool {
        self.out[self.element(ty)].is_float()
    }

    #[inline]
    pub(super) fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self.out[ty], Type::Pointer { .. })
    }

    #[inline]
    pub(super) fn is_matrix(&self, ty: TypeId) -> bool {
        matches!(&self.out[ty], Type::Target { name, .. } if &**name == MATRIX)
    }

    /// The scalar of OpenCL C for a scalar type.
    pub(super) fn scalar(&self, ty: TypeId, unsigned: bool) -> Option<Scalar> {
        use Scalar::*;
        let integer = |signed, unsigned_twin| if unsigned { unsigned_twin } else { signed };
        Some(match self.out[ty] {
            Type::Void => Void,
            Type::Int(1) => Bool,
            Type::Int(8) => integer(Char, UChar),
            Type::Int(16) => integer(Short, UShort),
            Type::Int(32) => integer(Int, UInt),
            Type::Int(64) => integer(Long, ULong),
            Type::Half => Half,
            Type::BFloat => BFloat,
            Type::Float => Float,
            Type::Double => Double,
            _ => return None,
        })
    }

    /// The name in OpenCL C of a scalar or vector type, such as `uint4`.
    pub(super) fn number_type_name(&self, ty: TypeId, unsigned: bool) -> Option<String> {
        let name = self.scalar(self.element(ty), unsigned)?.name();
        Some(self.length(ty).map_or_else(|| name.to_owned(), |length| format!("{name}{length}")))
    }

    pub(super) fn handle(&self, ty: TypeId) -> Option<Handle> {
        let Type::Target { name, types, ints } = &self.out[ty] else { return None };
        let sampled_type = types.first().and_then(|&ty| self.scalar(ty, false));
        Handle::from_target(name.strip_prefix("spirv.")?, sampled_type, ints)
    }
}

fn float(bits: u32, encoding: Option<FPEncoding>) -> Result<Type> {
    match (bits, encoding) {
        (16, None) => Ok(Type::Half),
        (32, None) => Ok(Type::Float),
        (64, None) => Ok(Type::Double),
        (16, Some(FPEncoding::BFloat16KHR)) => Ok(Type::BFloat),
        (_, Some(encoding)) => Err(refused(format_args!("the encoding {encoding} is not supported"))),
        (_, None) => Err(refused(format_args!("floats of {bits} bits are not supported"))),
    }
}

/// A function that needs the address of a built-in variable gets a private copy of it.
fn address_space(class: StorageClass) -> Result<u32> {
    let class = match class {
        StorageClass::Input | StorageClass::Private => StorageClass::Function,
        other => other,
    };
    let space = (0..).zip(ADDRESS_SPACES).find(|&(_, own)| own == class);
    space
        .map(|(space, _)| space)
        .ok_or_else(|| refused(format_args!("the storage class {class} is not supported")))
}
