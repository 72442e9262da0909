//! Where the parts of a type lie in memory.

use std::fmt;
use std::ops::Range;

use super::Decorations;
use crate::spec::{AddressingModel, Decoration, Op, StorageClass};
use crate::{Id, IdMap, Instruction, Module, Section};

/// A set of rules that gives types their sizes and alignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LayoutRules {
    /// Vulkan's extended alignment, for uniform buffers. A Boolean takes four bytes, as in the next two.
    Std140,
    /// Vulkan's base alignment, for storage buffers.
    Std430,
    /// Vulkan's scalar alignment.
    Scalar,
    /// OpenCL C's: three components take the room of four, `CPacked` structures have no padding, a
    /// Boolean takes one byte, and an event, image or other handle takes the room of a pointer.
    OpenCl,
}

/// The room that a type takes, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The size. A runtime array counts as empty. A structure whose members are placed by `Offset`
    /// ends with its furthest member; any other is padded to its alignment.
    pub size: u64,
    /// What its offset is a multiple of: a power of two.
    pub alignment: u64,
    /// The distance between an array's elements, a vector's components, or a matrix's columns (rows
    /// if it is row-major). Zero for other types.
    pub stride: u64,
}

/// The place of one member of a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberLayout {
    /// From the start of the structure.
    pub offset: u64,
    /// The layout of its type, with the member's matrix decorations applied.
    pub layout: Layout,
    /// If it is a matrix or an array of them, the distance between columns or rows. Otherwise zero.
    pub matrix_stride: u64,
    /// Whether it is decorated `RowMajor`.
    pub row_major: bool,
}

/// Why a type has no layout. The id may be that of a type inside the one that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LayoutError {
    /// The id is not a type, or is used before it is defined.
    NotAType(Id),
    /// The type, declared with this opcode, has no bytes that a program can see.
    Opaque(Id, Op),
    /// The constant gives a length, a stride or an offset, and its value is not known.
    UnknownConstant(Id),
    /// The type's size does not fit in 64 bits.
    TooLarge(Id),
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAType(id) => write!(f, "{id} is not a type that is defined before its use"),
            Self::Opaque(id, op) => write!(f, "{id}, an {op}, has no size"),
            Self::UnknownConstant(id) => write!(f, "a size depends on {id}, whose value is not known"),
            Self::TooLarge(id) => write!(f, "the size of {id} does not fit in 64 bits"),
        }
    }
}

impl std::error::Error for LayoutError {}

/// The layouts of all of a module's types, worked out in one pass.
#[derive(Clone, Debug)]
pub struct Layouts {
    /// Each type's place in `types`.
    places: IdMap<u32>,
    types: Vec<Result<TypeLayout, LayoutError>>,
    members: Vec<MemberLayout>,
}

#[derive(Clone, Debug, Default)]
struct TypeLayout {
    layout: Layout,
    members: Range<u32>,
    matrices: Option<Matrices>,
}

/// A matrix or nested arrays of one, whose layout the member that holds them completes.
#[derive(Clone, Copy, Debug)]
struct Matrices {
    columns: u64,
    rows: u64,
    component: Layout,
    /// For arrays: how many matrices are in one element of the outermost.
    per_element: u64,
    /// For arrays: the length of the outermost.
    length: Option<u64>,
    /// For arrays: the stride of the outermost, if decorations fix it.
    stride: Option<u64>,
}

impl Layouts {
    /// Lays types out by `rules` alone, as a compiler does before it decorates them. Of the
    /// decorations, only `RowMajor` and `CPacked` count.
    ///
    /// `value_of` gives the values of integer constants, for lengths: [`Module::constant_bits`] will do
    /// where none is a specialisation constant.
    pub fn new(
        module: &Module<'_>,
        decorations: &Decorations<'_>,
        rules: LayoutRules,
        value_of: impl Fn(Id) -> Option<u64>,
    ) -> Self {
        Pass::run(module, decorations, rules, false, &value_of)
    }

    /// Lays types out as their `Offset`, `ArrayStride` and `MatrixStride` decorations say. `rules`
    /// give the alignments, and decide what is not decorated.
    pub fn explicit(
        module: &Module<'_>,
        decorations: &Decorations<'_>,
        rules: LayoutRules,
        value_of: impl Fn(Id) -> Option<u64>,
    ) -> Self {
        Pass::run(module, decorations, rules, true, &value_of)
    }

    /// The layout of a type. A matrix outside a structure is column-major.
    #[inline]
    pub fn of(&self, type_id: Id) -> Result<Layout, LayoutError> {
        Ok(self.get(type_id)?.layout)
    }

    /// The members of a structure. Other types have none.
    #[inline]
    pub fn members(&self, type_id: Id) -> Result<&[MemberLayout], LayoutError> {
        let members = &self.get(type_id)?.members;
        Ok(&self.members[members.start as usize..members.end as usize])
    }

    #[inline]
    fn get(&self, id: Id) -> Result<&TypeLayout, LayoutError> {
        let found = self.types.get(self.places[id] as usize).ok_or(LayoutError::NotAType(id))?;
        found.as_ref().map_err(|&error| error)
    }
}

struct Pass<'a> {
    module: &'a Module<'a>,
    decorations: &'a Decorations<'a>,
    rules: LayoutRules,
    explicit: bool,
    value_of: &'a dyn Fn(Id) -> Option<u64>,
    addressing: AddressingModel,
    done: Layouts,
}

impl<'a> Pass<'a> {
    fn run(
        module: &'a Module<'a>,
        decorations: &'a Decorations<'a>,
        rules: LayoutRules,
        explicit: bool,
        value_of: &'a dyn Fn(Id) -> Option<u64>,
    ) -> Layouts {
        let addressing =
            module.section(Section::MemoryModel).find_map(|model| model.get(1)).unwrap_or_default();
        let done = Layouts {
            places: module.id_map(u32::MAX),
            types: Vec::with_capacity(32),
            members: Vec::with_capacity(16),
        };
        let mut pass = Self { module, decorations, rules, explicit, value_of, addressing, done };
        for declaration in module.section(Section::Globals) {
            if declaration.op().is_type() || declaration.op() == Op::TypeForwardPointer {
                let layout = pass.lay_out(declaration);
                pass.done.places[declaration.id(1)] = pass.done.types.len() as u32;
                pass.done.types.push(layout);
            }
        }
        pass.done
    }

    fn lay_out(&mut self, declaration: Instruction<'_>) -> Result<TypeLayout, LayoutError> {
        let (id, is_opencl) = (declaration.id(1), self.rules == LayoutRules::OpenCl);
        let pointer = scalar(if self.addressing == AddressingModel::Physical32 { 32 } else { 64 });
        let layout = match declaration.op() {
            Op::TypeBool => scalar(if is_opencl { 8 } else { 32 }),
            Op::TypeInt | Op::TypeFloat => scalar(declaration.word(2)),
            Op::TypeVector => self.vector_type(declaration, declaration.word(3).into())?,
            Op::TypeVectorIdEXT => self.vector_type(declaration, self.constant(declaration.id(3))?)?,
            Op::TypeMatrix => return self.matrix_type(declaration),
            Op::TypeArray => return self.array_type(declaration, self.constant(declaration.id(3))?),
            Op::TypeRuntimeArray => return self.array_type(declaration, 0),
            Op::TypeStruct => return self.structure(declaration),
            Op::TypePointer | Op::TypeForwardPointer | Op::TypeUntypedPointerKHR
                if self.has_address(StorageClass(declaration.word(2))) =>
            {
                pointer
            }
            op if is_opencl && !matches!(op, Op::TypeVoid | Op::TypeOpaque | Op::TypeFunction) => pointer,
            op => return Err(LayoutError::Opaque(id, op)),
        };
        Ok(TypeLayout { layout, ..TypeLayout::default() })
    }

    fn has_address(&self, class: StorageClass) -> bool {
        class == StorageClass::PhysicalStorageBuffer
            || matches!(self.addressing, AddressingModel::Physical32 | AddressingModel::Physical64)
    }

    fn constant(&self, id: Id) -> Result<u64, LayoutError> {
        (self.value_of)(id).ok_or(LayoutError::UnknownConstant(id))
    }

    fn vector_type(&self, declaration: Instruction<'_>, count: u64) -> Result<Layout, LayoutError> {
        self.vector(self.done.of(declaration.id(2))?, count).ok_or(LayoutError::TooLarge(declaration.id(1)))
    }

    fn vector(&self, component: Layout, count: u64) -> Option<Layout> {
        let size = component.size.checked_mul(count)?;
        let (size, alignment) = match self.rules {
            LayoutRules::Scalar => (size, component.alignment),
            LayoutRules::OpenCl => size.checked_next_power_of_two().map(|size| (size, size))?,
            _ => (size, component.alignment.checked_mul(count.min(4).next_power_of_two())?),
        };
        Some(Layout { size, alignment, stride: component.size })
    }

    /// The alignment of an array, matrix or structure whose parts need `alignment`.
    fn aggregate_alignment(&self, alignment: u64) -> u64 {
        if self.rules == LayoutRules::Std140 { alignment.max(16) } else { alignment }
    }

    fn array(&self, element: Layout, length: u64, stride: Option<u64>) -> Option<Layout> {
        let alignment = self.aggregate_alignment(element.alignment);
        let stride = stride.or_else(|| element.size.checked_next_multiple_of(alignment))?;
        Some(Layout { size: stride.checked_mul(length)?, alignment, stride })
    }

    /// The layout of the matrices, and the stride within each.
    fn matrices(&self, matrices: Matrices, row_major: bool, stride: Option<u64>) -> Option<(Layout, u64)> {
        let Matrices { columns, rows, component, .. } = matrices;
        let (vectors, components) = if row_major { (rows, columns) } else { (columns, rows) };
        let matrix = self.array(self.vector(component, components)?, vectors, stride)?;
        let Some(length) = matrices.length else { return Some((matrix, matrix.stride)) };
        let element = self.array(matrix, matrices.per_element, None)?;
        Some((self.array(element, length, matrices.stride)?, matrix.stride))
    }

    fn matrix_type(&self, declaration: Instruction<'_>) -> Result<TypeLayout, LayoutError> {
        let column = self.module.definition(declaration.id(2)).filter(|column| column.op() == Op::TypeVector);
        let column = column.ok_or(LayoutError::NotAType(declaration.id(2)))?;
        let matrices = Matrices {
            columns: declaration.word(3).into(),
            rows: column.word(3).into(),
            component: self.done.of(column.id(2))?,
            per_element: 1,
            length: None,
            stride: None,
        };
        let (layout, _) =
            self.matrices(matrices, false, None).ok_or(LayoutError::TooLarge(declaration.id(1)))?;
        Ok(TypeLayout { layout, members: 0..0, matrices: Some(matrices) })
    }

    fn array_type(&self, declaration: Instruction<'_>, length: u64) -> Result<TypeLayout, LayoutError> {
        let (id, element) = (declaration.id(1), self.done.get(declaration.id(2))?);
        let mut stride = None;
        for decoration in self.decorations.of(id).take_while(|_| self.explicit) {
            match decoration.kind {
                Decoration::ArrayStride => stride = Some(decoration.value().into()),
                Decoration::ArrayStrideIdEXT => stride = Some(self.constant(Id(decoration.value()))?),
                _ => {}
            }
        }
        let layout = self.array(element.layout, length, stride).ok_or(LayoutError::TooLarge(id))?;
        let matrices = element.matrices.map(|inner| Matrices {
            per_element: inner.per_element.saturating_mul(inner.length.unwrap_or(1)),
            length: Some(length),
            stride: stride.or(inner.stride.map(|_| layout.stride)),
            ..inner
        });
        Ok(TypeLayout { layout, members: 0..0, matrices })
    }

    fn structure(&mut self, declaration: Instruction<'_>) -> Result<TypeLayout, LayoutError> {
        let (id, first) = (declaration.id(1), self.done.members.len() as u32);
        let too_large = LayoutError::TooLarge(id);
        let packed = self.decorations.has(id, Decoration::CPacked);
        let (mut end, mut alignment, mut has_offsets) = (0u64, 1, false);
        for (index, type_id) in (0..).zip(self.module.member_types(declaration)) {
            let (mut member, stated_offset) = self.member(id, index, type_id)?;
            let own_alignment = if packed { 1 } else { member.layout.alignment };
            member.offset =
                stated_offset.or_else(|| end.checked_next_multiple_of(own_alignment)).ok_or(too_large)?;
            end = end.max(member.offset.checked_add(member.layout.size).ok_or(too_large)?);
            alignment = alignment.max(own_alignment);
            has_offsets |= stated_offset.is_some();
            self.done.members.push(member);
        }
        let alignment = self.aggregate_alignment(alignment);
        let size =
            if has_offsets { end } else { end.checked_next_multiple_of(alignment).ok_or(too_large)? };
        let members = first..self.done.members.len() as u32;
        Ok(TypeLayout { layout: Layout { size, alignment, stride: 0 }, members, matrices: None })
    }

    /// A member that is not yet placed, and the offset that it is decorated with.
    fn member(&self, owner: Id, index: u32, type_id: Id) -> Result<(MemberLayout, Option<u64>), LayoutError> {
        let (mut offset, mut stride, mut row_major) = (None, None, false);
        for decoration in self.decorations.of_member(owner, index) {
            match decoration.kind {
                Decoration::RowMajor => row_major = true,
                _ if !self.explicit => {}
                Decoration::Offset => offset = Some(decoration.value().into()),
                Decoration::OffsetIdEXT => offset = Some(self.constant(Id(decoration.value()))?),
                Decoration::MatrixStride => stride = Some(decoration.value().into()),
                _ => {}
            }
        }
        let found = self.done.get(type_id)?;
        let (layout, matrix_stride) = match found.matrices {
            Some(matrices) => {
                self.matrices(matrices, row_major, stride).ok_or(LayoutError::TooLarge(owner))?
            }
            None => (found.layout, 0),
        };
        Ok((MemberLayout { offset: 0, layout, matrix_stride, row_major }, offset))
    }
}

/// A number of any width, padded as LLVM pads it for SPIR targets.
fn scalar(bits: u32) -> Layout {
    let bytes = u64::from(bits.div_ceil(8).max(1));
    let alignment = bytes.next_power_of_two().min(8);
    Layout { size: bytes.next_multiple_of(alignment), alignment, stride: 0 }
}
