//! Types as LLVM sees them, with their layout and with the SPIR-V types that hold their values.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirvkit_core::Id;
use spirvkit_core::limits::{MAX_LOWERED_INTEGER_BITS, UNIVERSAL_STRUCT_MEMBERS};
use spirvkit_core::spec::{Decoration, Op, StorageClass};

use super::{Emitter, Words};
use crate::builtins::{Handle, Image, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

impl Ty {
    pub const VOID: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I32: Self = Self(3);
    pub const I64: Self = Self(4);
    pub const HALF: Self = Self(5);
    pub const FLOAT: Self = Self(6);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Bool,
    /// An integer of two bits or more.
    Int(u32),
    Float(u32),
    Vector(Ty, u32),
    Array(Ty, u64),
    /// An array whose length is a specialisation constant.
    SpecArray(Ty, Id),
    /// An index into [`Types::structures`].
    Struct(u32),
    Pointer(StorageClass, Ty),
    /// An index into [`Types::handles`].
    Handle(u32),
    /// A cooperative matrix. The index is that of its scope, rows, columns and use in [`Types::shapes`].
    Matrix(Ty, u32),
    /// A structure without a body. The index is that of its name in [`Types::texts`].
    Opaque(u32),
    /// What SPIR-V cannot hold. The index is that of its description in [`Types::texts`].
    Unsupported(u32),
}

/// How the values of a type are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repr {
    /// In the same type.
    Native,
    /// `i1`, or a vector of them: as Booleans.
    Bool,
    /// An integer of odd width up to 64, or a vector of them: zero-extended to 32 or 64 bits.
    Narrow,
    /// An integer of more than 64 bits: as an array of 64-bit limbs, low first and zero-extended.
    Wide,
    /// A vector of a length or element that SPIR-V lacks: as an array.
    Spread,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Structure {
    pub name: Option<Box<str>>,
    pub fields: Vec<Ty>,
    pub offsets: Vec<u64>,
    pub packed: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    repr: Repr,
    /// Whether the type that holds its values is also laid out in memory as LLVM lays it out.
    regular: bool,
    align: u32,
    size: u64,
    id: Id,
}

/// Numbers distinct items, so that [`Kind`] stays small.
struct Numbered<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Numbered<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

#[derive(Default)]
pub struct Types {
    entries: Vec<Entry>,
    by_kind: FxHashMap<Kind, Ty>,
    structures: Numbered<Rc<Structure>>,
    handles: Numbered<Handle>,
    shapes: Numbered<[u32; 4]>,
    texts: Numbered<Rc<str>>,
    pointer_bytes: u32,
    /// The alignment of integers wider than 64 bits.
    wide_align: u32,
}

impl Types {
    pub fn new(pointer_bits: u32) -> Self {
        Self { pointer_bytes: pointer_bits / 8, wide_align: 8, ..Self::default() }
    }

    /// Adds the types that [`Ty`] has constants for.
    pub fn add_basic_types(&mut self) {
        use Kind::*;
        for kind in [Void, Bool, Int(8), Int(32), Int(64), Float(16), Float(32)] {
            self.intern(kind);
        }
    }

    #[inline]
    fn get(&self, ty: Ty) -> &Entry {
        &self.entries[ty.0 as usize]
    }

    #[inline]
    fn intern(&mut self, kind: Kind) -> Ty {
        self.by_kind.get(&kind).copied().unwrap_or_else(|| {
            let ty = Ty(self.entries.len() as u32);
            self.entries.push(self.describe(kind));
            self.by_kind.insert(kind, ty);
            ty
        })
    }

    /// The layout is that of the data layout strings of all SPIR targets.
    fn describe(&self, kind: Kind) -> Entry {
        let entry =
            |repr, regular, size: u64, align| Entry { kind, repr, regular, size, align, id: Id::NONE };
        let aligned_to_size = |repr, regular, bits: u64| {
            let size = bits.div_ceil(8).next_power_of_two();
            entry(repr, regular, size, size.min(1 << 31) as u32)
        };
        match kind {
            Kind::Bool => aligned_to_size(Repr::Bool, false, 1),
            Kind::Int(bits @ (8 | 16 | 32 | 64)) | Kind::Float(bits) => {
                aligned_to_size(Repr::Native, true, bits.into())
            }
            Kind::Int(bits @ ..64) => aligned_to_size(Repr::Narrow, false, bits.into()),
            Kind::Int(bits) => {
                let size = u64::from(bits.div_ceil(8).next_multiple_of(self.wide_align));
                entry(Repr::Wide, size * 8 == u64::from(bits) && self.wide_align == 8, size, self.wide_align)
            }
            Kind::Vector(element, length) => {
                let element = self.get(element);
                let (repr, bits) = match element.kind {
                    Kind::Bool => (Repr::Bool, 1),
                    Kind::Int(bits) | Kind::Float(bits) => (element.repr, u64::from(bits)),
                    _ => (Repr::Spread, element.size * 8),
                };
                let repr = if matches!(length, 2 | 3 | 4 | 8 | 16) && repr != Repr::Wide {
                    repr
                } else {
                    Repr::Spread
                };
                aligned_to_size(repr, repr == Repr::Native, bits * u64::from(length))
            }
            Kind::Array(element, length) => {
                let element = self.get(element);
                entry(
                    Repr::Native,
                    element.regular && length > 0,
                    element.size.saturating_mul(length),
                    element.align,
                )
            }
            Kind::Struct(index) => {
                let structure = &self.structures.items[index as usize];
                let fields = || structure.fields.iter().map(|&field| self.get(field));
                let align =
                    fields().map(|field| field.align).max().filter(|_| !structure.packed).unwrap_or(1);
                let last = fields().zip(&structure.offsets).next_back();
                let end = last.map_or(0, |(field, offset)| offset.saturating_add(field.size));
                entry(Repr::Native, fields().all(|field| field.regular), round_up(end, align), align)
            }
            Kind::Void | Kind::Opaque(_) | Kind::SpecArray(..) => entry(Repr::Native, true, 0, 1),
            _ => entry(Repr::Native, true, self.pointer_bytes.into(), self.pointer_bytes),
        }
    }
}

fn round_up(offset: u64, align: u32) -> u64 {
    offset.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX)
}

impl Emitter {
    /// Follows a data layout that aligns `i128` to 16 bytes.
    pub fn align_wide_integers(&self) {
        self.types.borrow_mut().wide_align = 16;
    }

    #[inline]
    pub fn ty(&self, kind: Kind) -> Ty {
        self.types.borrow_mut().intern(kind)
    }

    #[inline]
    pub fn kind(&self, ty: Ty) -> Kind {
        self.types.borrow().get(ty).kind
    }

    #[inline]
    pub fn repr(&self, ty: Ty) -> Repr {
        self.types.borrow().get(ty).repr
    }

    #[inline]
    pub fn is_regular(&self, ty: Ty) -> bool {
        self.types.borrow().get(ty).regular
    }

    /// The bytes that one element of an array of `ty` takes.
    pub fn size_of(&self, ty: Ty) -> u64 {
        self.types.borrow().get(ty).size
    }

    #[inline]
    pub fn align_of(&self, ty: Ty) -> u32 {
        self.types.borrow().get(ty).align
    }

    pub fn int_type(&self, bits: u32) -> Ty {
        match bits {
            1 => Ty::BOOL,
            _ if bits > MAX_LOWERED_INTEGER_BITS => {
                self.unsupported_type(&format!("i{bits}, past the limit of {MAX_LOWERED_INTEGER_BITS} bits,"))
            }
            _ => self.ty(Kind::Int(bits)),
        }
    }

    pub fn scalar_type(&self, scalar: Scalar) -> Ty {
        match scalar {
            Scalar::Void => Ty::VOID,
            Scalar::BFloat => self.unsupported_type("bfloat"),
            _ if scalar.is_float() => self.ty(Kind::Float(scalar.bits())),
            _ => self.int_type(scalar.bits()),
        }
    }

    pub fn struct_type(&self, name: Option<Box<str>>, fields: Vec<Ty>, packed: bool) -> Ty {
        let mut end = 0;
        let place = |&field: &Ty| {
            let offset = if packed { end } else { round_up(end, self.align_of(field)) };
            end = offset.saturating_add(self.size_of(field));
            offset
        };
        let offsets = fields.iter().map(place).collect();
        let index =
            self.types.borrow_mut().structures.number(Rc::new(Structure { name, fields, offsets, packed }));
        self.ty(Kind::Struct(index))
    }

    pub fn handle_type(&self, handle: Handle) -> Ty {
        let index = self.types.borrow_mut().handles.number(handle);
        self.ty(Kind::Handle(index))
    }

    pub fn matrix_type(&self, element: Ty, shape: [u32; 4]) -> Ty {
        let index = self.types.borrow_mut().shapes.number(shape);
        self.ty(Kind::Matrix(element, index))
    }

    pub fn opaque_type(&self, name: &str) -> Ty {
        let index = self.types.borrow_mut().texts.number(name.into());
        self.ty(Kind::Opaque(index))
    }

    pub fn unsupported_type(&self, description: &str) -> Ty {
        let index = self.types.borrow_mut().texts.number(description.into());
        self.ty(Kind::Unsupported(index))
    }

    pub fn structure(&self, ty: Ty) -> Option<Rc<Structure>> {
        let Kind::Struct(index) = self.kind(ty) else { return None };
        Some(self.types.borrow().structures.items[index as usize].clone())
    }

    pub fn handle(&self, ty: Ty) -> Option<Handle> {
        let Kind::Handle(index) = self.kind(ty) else { return None };
        Some(self.types.borrow().handles.items[index as usize])
    }

    /// The storage class and the pointee of a pointer type.
    #[inline]
    pub fn pointer(&self, ty: Ty) -> Option<(StorageClass, Ty)> {
        match self.kind(ty) {
            Kind::Pointer(class, pointee) => Some((class, pointee)),
            _ => None,
        }
    }

    /// The element of a vector; any other type itself.
    #[inline]
    pub fn element(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Vector(element, _) => element,
            _ => ty,
        }
    }

    #[inline]
    pub fn length(&self, ty: Ty) -> Option<u32> {
        match self.kind(ty) {
            Kind::Vector(_, length) => Some(length),
            _ => None,
        }
    }

    /// `element`, or a vector of it if `shape` is a vector.
    #[inline]
    pub fn shaped(&self, element: Ty, shape: Ty) -> Ty {
        self.length(shape).map_or(element, |length| self.ty(Kind::Vector(element, length)))
    }

    /// The width of the elements of `ty`.
    #[inline]
    pub fn bits(&self, ty: Ty) -> u32 {
        match self.kind(self.element(ty)) {
            Kind::Bool => 1,
            Kind::Int(bits) | Kind::Float(bits) => bits,
            _ => self.types.borrow().pointer_bytes * 8,
        }
    }

    /// Integers of `bits` bits, as many as `shape` has elements.
    pub fn ints_like(&self, shape: Ty, bits: u32) -> Ty {
        self.shaped(self.int_type(bits), shape)
    }

    pub fn is_float(&self, ty: Ty) -> bool {
        matches!(self.kind(self.element(ty)), Kind::Float(_))
    }

    pub fn is_int(&self, ty: Ty) -> bool {
        matches!(self.kind(self.element(ty)), Kind::Int(_) | Kind::Bool)
    }

    /// The native integers that [`Repr::Narrow`] values are held in, and Booleans are worked on in.
    pub fn container(&self, ty: Ty) -> Ty {
        match self.repr(ty) {
            Repr::Narrow | Repr::Bool => self.ints_like(ty, self.bits(ty).next_multiple_of(32)),
            _ => ty,
        }
    }

    /// The SPIR-V type that holds values of `ty`.
    #[inline]
    pub fn id(&self, ty: Ty) -> Id {
        let id = self.types.borrow().get(ty).id;
        if id == Id::NONE { self.declare(ty) } else { id }
    }

    /// Whether the module has the type that holds values of `ty` yet.
    pub fn is_declared(&self, ty: Ty) -> bool {
        self.types.borrow().get(ty).id != Id::NONE
    }

    fn declare(&self, ty: Ty) -> Id {
        let word = |ty| self.id(ty).0;
        let array = |element, length: u64| match length {
            0 => self.effect(Op::TypeStruct, &[]),
            _ => self.effect(Op::TypeArray, &[word(element), self.count(length).id.0]),
        };
        let text = |index: u32| self.types.borrow().texts.items[index as usize].clone();
        let id = match (self.kind(ty), self.repr(ty)) {
            (_, Repr::Narrow) => self.id(self.container(ty)),
            (Kind::Int(bits), Repr::Wide) => array(Ty::I64, bits.div_ceil(64).into()),
            (Kind::Vector(element, length), Repr::Spread) => array(element, length.into()),
            (Kind::Void, _) => self.effect(Op::TypeVoid, &[]),
            (Kind::Bool, _) => self.effect(Op::TypeBool, &[]),
            (Kind::Int(bits), _) => self.effect(Op::TypeInt, &[bits, 0]),
            (Kind::Float(bits), _) => self.effect(Op::TypeFloat, &[bits]),
            (Kind::Vector(element, length), _) => self.effect(Op::TypeVector, &[word(element), length]),
            (Kind::Array(element, length), _) => array(element, length),
            (Kind::SpecArray(element, length), _) => self.effect(Op::TypeArray, &[word(element), length.0]),
            (Kind::Pointer(class, pointee), _) => self.effect(Op::TypePointer, &[class.0, word(pointee)]),
            (Kind::Struct(_), _) => {
                self.structure(ty).map_or(Id::NONE, |structure| self.declare_struct(&structure))
            }
            (Kind::Handle(_), _) => self.handle(ty).map_or(Id::NONE, |handle| self.declare_handle(handle)),
            (Kind::Matrix(element, index), _) => {
                let shape = self.types.borrow().shapes.items[index as usize];
                let [scope, rows, columns, role] = shape.map(|number| self.word(number));
                self.effect(Op::TypeCooperativeMatrixKHR, &[word(element), scope, rows, columns, role])
            }
            (Kind::Opaque(index), _) => self.with_string(Op::TypeOpaque, &[], &text(index), &[]),
            (Kind::Unsupported(index), _) => {
                self.fail(ty, format_args!("the type {} is not supported", text(index))).id
            }
        };
        self.types.borrow_mut().entries[ty.0 as usize].id = id;
        id
    }

    fn declare_struct(&self, structure: &Structure) -> Id {
        self.check_limit(structure.fields.len(), UNIVERSAL_STRUCT_MEMBERS, "members in a structure");
        if self.has_failed() {
            return Id::NONE;
        }
        let fields: Words = structure.fields.iter().map(|&field| self.id(field).0).collect();
        if structure.name.is_none() && !structure.packed {
            return self.effect(Op::TypeStruct, &fields);
        }
        let id = self.builder().distinct().emit(Op::TypeStruct, None, &fields);
        self.name(id, structure.name.as_deref().unwrap_or_default());
        if structure.packed {
            self.decorate(id, Decoration::CPacked, &[]);
        }
        id
    }

    fn declare_handle(&self, handle: Handle) -> Id {
        match handle {
            Handle::Image(Image { sampled_type, operands }) => self.effect(
                Op::TypeImage,
                &[&[self.id(self.scalar_type(sampled_type)).0][..], &operands].concat(),
            ),
            Handle::SampledImage(image) => {
                self.effect(Op::TypeSampledImage, &[self.declare_handle(Handle::Image(image)).0])
            }
            Handle::Pipe(access) => self.effect(Op::TypePipe, &[access.0]),
            Handle::Plain(op) => self.effect(op, &[]),
        }
    }
}
