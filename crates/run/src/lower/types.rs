//! Types as lists of scalars, and their places in memory.

use smallvec::SmallVec;
use spirvkit_core::analysis::{Decorations, LayoutError, LayoutRules, Layouts};
use spirvkit_core::limits::{MAX_RUN_NESTING, MAX_VALUE_SCALARS};
use spirvkit_core::spec::{Decoration, Op, StorageClass};
use spirvkit_core::{Id, IdMap, Instruction, Module, Section};
use spirvkit_eval::{Constants, Scalar};

use crate::family::matrix::Holders;
use crate::region::RegionId;
use crate::{Error, Result};

/// The room for each scalar in a structure that has no layout, because it holds images or cooperative matrices.
const OPAQUE_SLOT_BYTES: u64 = 16;

pub(crate) type Sizes = SmallVec<[u8; 16]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Void,
    Scalar(Scalar),
    /// A vector, matrix or array, as the opcode says. A runtime array has no elements.
    Sequence {
        op: Op,
        element: Id,
        count: u64,
    },
    /// A structure, with its place in the list of members.
    Struct {
        first: usize,
        count: usize,
    },
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    /// An image, event or other object, as a number of the size of an address.
    Handle(Op),
}

#[derive(Clone, Copy)]
struct Info {
    form: Form,
    scalars: u64,
    depth: u32,
}

/// The distances between the columns of a matrix and between their components, where decorations set them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Strides {
    column: Option<u64>,
    component: Option<u64>,
}

/// Scalars that are next to each other in memory.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub offset: u64,
    pub size: u8,
    pub count: u8,
    pub is_pointer: bool,
}

/// A part of a type in memory.
pub(crate) struct Part {
    pub ty: Id,
    /// A member's offset, or the distance between elements.
    pub distance: u64,
    pub strides: Strides,
}

pub(crate) struct Types<'m> {
    module: &'m Module<'m>,
    infos: IdMap<Option<Info>>,
    /// Each structure's members: the type, and how many scalars come before it.
    members: Vec<(Id, u64)>,
    layouts: Layouts,
    address: Scalar,
    holders: Holders,
    pub has_packed_structures: bool,
}

impl<'m> Types<'m> {
    pub fn new(
        module: &'m Module<'m>,
        decorations: &Decorations<'_>,
        constants: &Constants,
        address: Scalar,
        is_shader: bool,
        holders: Holders,
    ) -> Self {
        let rules = if is_shader { LayoutRules::Std430 } else { LayoutRules::OpenCl };
        let layouts = Layouts::explicit(module, decorations, rules, |id| constants.bits(id));
        let mut types = Self {
            module,
            infos: module.id_map(None),
            members: Vec::new(),
            layouts,
            address,
            holders,
            has_packed_structures: false,
        };
        for declaration in module.section(Section::Globals) {
            if declaration.op().is_type() || declaration.op() == Op::TypeForwardPointer {
                types.infos[declaration.id(1)] = types.declare(declaration, constants);
                types.has_packed_structures |= decorations.has(declaration.id(1), Decoration::CPacked);
            }
        }
        types
    }

    fn declare(&mut self, declaration: Instruction<'_>, constants: &Constants) -> Option<Info> {
        let leaf = |form, scalars| Some(Info { form, scalars, depth: 0 });
        let (op, element) = (declaration.op(), declaration.id(2));
        let count = match op {
            Op::TypeVoid => return leaf(Form::Void, 0),
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                return leaf(Form::Scalar(Scalar::of(declaration)?), 1);
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer => {
                return leaf(
                    Form::Pointer { class: declaration.word(2).into(), pointee: declaration.id(3) },
                    2,
                );
            }
            Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipe
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier => return leaf(Form::Handle(op), 1),
            Op::TypeStruct => return self.declare_structure(declaration),
            Op::TypeVector | Op::TypeMatrix => declaration.word(3).into(),
            Op::TypeArray | Op::TypeVectorIdEXT => constants.bits(declaration.id(3))?,
            Op::TypeRuntimeArray => 0,
            Op::TypeCooperativeMatrixKHR => self.holders.share(declaration, constants)?,
            _ => return None,
        };
        let (inner, op) = (self.infos[element]?, if op == Op::TypeVectorIdEXT { Op::TypeVector } else { op });
        Some(Info {
            form: Form::Sequence { op, element, count },
            scalars: inner.scalars.saturating_mul(count),
            depth: inner.depth + 1,
        })
    }

    fn declare_structure(&mut self, declaration: Instruction<'_>) -> Option<Info> {
        let (first, mut scalars, mut depth) = (self.members.len(), 0u64, 0);
        for member in self.module.member_types(declaration) {
            let inner = self.infos[member]?;
            self.members.push((member, scalars));
            (scalars, depth) = (scalars.saturating_add(inner.scalars), depth.max(inner.depth));
        }
        Some(Info {
            form: Form::Struct { first, count: self.members.len() - first },
            scalars,
            depth: depth + 1,
        })
    }

    fn info(&self, ty: Id) -> Result<Info> {
        match self.infos[ty] {
            Some(info) if info.depth <= MAX_RUN_NESTING => Ok(info),
            Some(_) => Err(Error::Unsupported(format!("a type that nests more than {MAX_RUN_NESTING} deep"))),
            None => Err(self.unknown(ty)),
        }
    }

    /// Names the innermost type that is the reason why `ty` is not known.
    fn unknown(&self, mut ty: Id) -> Error {
        while let Some(declaration) = self.module.definition(ty).filter(|found| found.op().is_type()) {
            let is_cause = |id: &&Id| {
                let is_earlier_type =
                    |inner: Instruction<'_>| inner.op().is_type() && inner.index() < declaration.index();
                self.infos[**id].is_none() && self.module.definition(**id).is_some_and(is_earlier_type)
            };
            let inner = match declaration.op() {
                Op::TypeStruct => declaration.ids_from(2),
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector => &declaration.ids_from(2)[..1],
                _ => &[],
            };
            match inner.iter().find(is_cause) {
                Some(&cause) => ty = cause,
                None => return Error::Unsupported(format!("the type `{declaration:?}`")),
            }
        }
        Error::Invalid(format!("{ty} is not a type"))
    }

    pub fn form(&self, ty: Id) -> Result<Form> {
        Ok(self.info(ty)?.form)
    }

    /// How many scalars a value of the type has.
    pub fn count(&self, ty: Id) -> Result<usize> {
        match self.info(ty)?.scalars {
            scalars @ ..=MAX_VALUE_SCALARS => Ok(scalars as usize),
            _ => Err(Error::Unsupported(format!(
                "a value of more than {MAX_VALUE_SCALARS} scalars (type {ty})"
            ))),
        }
    }

    pub fn is_empty(&self, ty: Id) -> Result<bool> {
        Ok(self.info(ty)?.scalars == 0)
    }

    /// The size of each of those scalars.
    pub fn sizes(&self, ty: Id) -> Result<Sizes> {
        self.count(ty)?;
        Ok(match self.form(ty)? {
            Form::Void => Sizes::new(),
            Form::Scalar(scalar) => Sizes::from_slice(&[scalar.bytes() as u8]),
            Form::Pointer { .. } => Sizes::from_slice(&[self.address.bytes() as u8, RegionId::SIZE]),
            Form::Handle(_) => Sizes::from_slice(&[self.address.bytes() as u8]),
            Form::Sequence { element, .. } => {
                self.sizes(element)?.into_iter().cycle().take(self.count(ty)?).collect()
            }
            Form::Struct { first, count } => {
                let mut sizes = Sizes::new();
                for &(member, _) in &self.members[first..first + count] {
                    if !self.is_empty(member)? {
                        sizes.extend(self.sizes(member)?);
                    }
                }
                sizes
            }
        })
    }

    /// The type of the components of a scalar, vector or matrix.
    pub fn component(&self, ty: Id) -> Result<Scalar> {
        match self.form(ty)? {
            Form::Scalar(scalar) => Ok(scalar),
            Form::Sequence { element, .. } => self.component(element),
            _ => Err(Error::Invalid(format!("{ty} is not a scalar or vector type"))),
        }
    }

    /// A pointer type's storage class and pointee, which is [`Id::NONE`] if it is untyped.
    pub fn pointer(&self, ty: Id) -> Result<(StorageClass, Id)> {
        let Form::Pointer { class, pointee } = self.form(ty)? else {
            return Err(Error::Invalid(format!("{ty} is not a pointer type")));
        };
        Ok((class, pointee))
    }

    /// How many elements or members the type has.
    pub fn length(&self, ty: Id) -> Result<u64> {
        Ok(match self.form(ty)? {
            Form::Sequence { count, .. } => count,
            Form::Struct { count, .. } => count as u64,
            _ => 0,
        })
    }

    /// The type of an element or member, and how many scalars come before it.
    pub fn element(&self, ty: Id, index: u64) -> Result<(Id, u64)> {
        match self.form(ty)? {
            Form::Sequence { element, count, .. } if index < count => {
                Ok((element, index.saturating_mul(self.info(element)?.scalars)))
            }
            Form::Struct { first, count } if index < count as u64 => Ok(self.members[first + index as usize]),
            _ => Err(Error::Invalid(format!("the type {ty} has no part {index}"))),
        }
    }

    /// The bytes that the type takes in memory.
    pub fn size(&self, ty: Id) -> Result<u64> {
        match (self.layouts.of(ty), self.form(ty)?) {
            (Ok(layout), _) => Ok(layout.size),
            (_, Form::Pointer { .. } | Form::Handle(_)) => Ok(self.address.bytes() as u64),
            (_, Form::Sequence { element, count, .. }) => Ok(self.size(element)?.saturating_mul(count)),
            (Err(LayoutError::Opaque(..)), Form::Struct { .. }) => {
                Ok(self.count(ty)? as u64 * OPAQUE_SLOT_BYTES)
            }
            (Err(error), _) => Err(Error::Unsupported(format!("memory of type {ty}: {error}"))),
        }
    }

    /// Where a member is, or how far apart the elements are. `index` only counts for a structure.
    pub fn part(&self, ty: Id, index: u64, strides: Strides) -> Result<Part> {
        if let Form::Sequence { op, element, .. } = self.form(ty)? {
            let stated = [(Op::TypeMatrix, strides.column), (Op::TypeVector, strides.component)];
            let stated = stated.into_iter().find_map(|(kind, stride)| stride.filter(|_| kind == op));
            let distance = stated
                .or(self.layouts.of(ty).ok().map(|layout| layout.stride))
                .map_or_else(|| self.size(element), Ok)?;
            return Ok(Part { ty: element, distance, strides });
        }
        let (member, before) = self.element(ty, index)?;
        self.size(ty)?;
        let Some(layout) = self.layouts.members(ty).unwrap_or_default().get(index as usize) else {
            if self.size(member)? > self.count(member)? as u64 * OPAQUE_SLOT_BYTES {
                return Err(Error::Unsupported(format!(
                    "the structure {ty}, which mixes objects and padded members"
                )));
            }
            return Ok(Part {
                ty: member,
                distance: before * OPAQUE_SLOT_BYTES,
                strides: Strides::default(),
            });
        };
        let strides = match (layout.matrix_stride, layout.row_major) {
            (0, _) => Strides::default(),
            (stride, false) => Strides { column: Some(stride), component: None },
            (stride, true) => {
                Strides { column: Some(self.component(member)?.bytes() as u64), component: Some(stride) }
            }
        };
        Ok(Part { ty: member, distance: layout.offset, strides })
    }

    /// The type and offset of element or member `index`.
    pub fn place(&self, ty: Id, index: u64, strides: Strides) -> Result<Part> {
        let part = self.part(ty, index, strides)?;
        let is_struct = matches!(self.form(ty)?, Form::Struct { .. });
        Ok(Part {
            distance: if is_struct { part.distance } else { part.distance.wrapping_mul(index) },
            ..part
        })
    }

    /// Lists where the scalars of a value at `offset` are.
    pub fn runs(&self, ty: Id, offset: u64, strides: Strides, runs: &mut Vec<Run>) -> Result<()> {
        let single = |size: usize, is_pointer| Run { offset, size: size as u8, count: 1, is_pointer };
        match self.form(ty)? {
            _ if self.count(ty)? == 0 => {}
            Form::Scalar(scalar) => runs.push(single(scalar.bytes(), false)),
            Form::Pointer { .. } => runs.push(single(self.address.bytes(), true)),
            Form::Handle(_) => runs.push(single(self.address.bytes(), false)),
            Form::Sequence { op: Op::TypeVector, element, count: count @ ..=16 }
                if let Form::Scalar(scalar) = self.form(element)?
                    && self.part(ty, 0, strides)?.distance == scalar.bytes() as u64 =>
            {
                runs.push(Run { count: count as u8, ..single(scalar.bytes(), false) });
            }
            _ => {
                for index in 0..self.length(ty)? {
                    let part = self.place(ty, index, strides)?;
                    self.runs(part.ty, offset.wrapping_add(part.distance), part.strides, runs)?;
                }
            }
        }
        Ok(())
    }

    /// The scalar type that memory of this type holds throughout, if there is one.
    pub fn uniform_component(&self, ty: Id) -> Option<Scalar> {
        match self.form(ty).ok()? {
            Form::Scalar(scalar) => Some(scalar),
            Form::Sequence { element, .. } => self.uniform_component(element),
            Form::Struct { first, count } => {
                let mut members: Vec<_> =
                    self.members[first..first + count].iter().map(|&(member, _)| member).collect();
                members.dedup();
                let (first, rest) = members.split_first()?;
                let scalar = self.uniform_component(*first)?;
                rest.iter()
                    .all(|&member| self.component(member).is_ok_and(|other| other == scalar))
                    .then_some(scalar)
            }
            _ => None,
        }
    }
}
