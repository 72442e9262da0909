//! Vulkan's rules for explicit layout ("Offset and Stride Assignment"), and for where there is none.

use std::cell::Cell;

use spirvkit_core::analysis::AppliedDecoration;

use super::heaps;
use super::prelude::*;
use crate::DescriptorLayout;
use crate::spec::{Decoration as D, StorageClass as Storage};

rules! {
    MISSING = "block-layout-missing": "Memory that the host sees has all its offsets, strides and matrix orders.";
    ALIGNMENT = "block-layout-alignment": "Offsets and strides are multiples of the alignment.";
    OVERLAP = "block-layout-overlap": "Members and elements do not overlap, and a runtime array comes last.";
    STRADDLE = "block-layout-straddle": "No vector crosses a 16-byte boundary that it need not cross.";
    FORBIDDEN = "block-layout-forbidden": "Memory that only the shader sees has no layout decorations.";
    OPEN_VECTOR = "block-layout-open-vector": "No vector in a block has a specialisation constant as its size.";
    LARGE = "block-layout-large" extra: "Layouts hold where offsets and sizes reach 4 GiB too.";
}

pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[check(&[Op::Variable, Op::UntypedVariableKHR], unlaid)],
    module: Some(module),
};

#[derive(Clone, Copy, PartialEq)]
enum Alignment {
    Scalar,
    Base,
    Extended,
}

/// The room that a type takes.
#[derive(Clone, Copy)]
struct Extent {
    /// Without padding at the end. Zero if it is not known.
    size: u64,
    alignment: u64,
    /// Bit `n`: at an offset of `n` modulo 16, a vector in it straddles improperly.
    straddles: u16,
}

/// How the matrices in a member lie.
#[derive(Clone, Copy, Default)]
struct Matrices {
    stride: u64,
    is_row_major: bool,
}

#[derive(Clone, Copy)]
struct Placed<'c> {
    offset: u64,
    member: u32,
    ty: &'c Type,
    extent: Extent,
}

struct Checker<'c> {
    cx: &'c Context<'c>,
    rules: Alignment,
    storage: Storage,
    /// For each type's slot, its extent by each of the rules. Filled in for structures only.
    known: Vec<[Option<Option<Extent>>; 3]>,
    /// The members of the structures under way, innermost last.
    placed: Vec<Placed<'c>>,
    /// Whether bytes are counted in 64 bits. spirv-val counts in 32, and so misses the faults of larger members.
    is_exact: bool,
    /// Whether a count was too large for 32 bits.
    has_overflowed: Cell<bool>,
}

fn is_laid_out(variable: Site<'_>) -> bool {
    match Storage(variable.word(3)) {
        Storage::Uniform | Storage::StorageBuffer | Storage::PushConstant => true,
        Storage::Workgroup => variable.cx.decorations.has(variable.variable_type().id, D::Block),
        Storage::UniformConstant => heaps::is_heap(variable),
        _ => false,
    }
}

fn unlaid(at: Site<'_>) -> Check {
    let (cx, storage) = (at.cx, Storage(at.word(3)));
    if !cx.is_vulkan() {
        return Ok(());
    }
    let data = at.variable_type();
    if data.holds(holds::OPEN_VECTOR) && is_laid_out(at) {
        let rule = OPEN_VECTOR.vuid("StandaloneSpirv-Function-12294");
        at.fail(rule, format_args!("{storage} memory needs fixed sizes, but a vector in {data} has none"))?;
    }
    let is_forbidden = data.holds(holds::LAYOUT)
        && match storage {
            Storage::Function | Storage::Private => cx.version > Version::V1_4,
            Storage::Workgroup | Storage::UniformConstant => !is_laid_out(at),
            _ => false,
        };
    let rule = FORBIDDEN.vuid("StandaloneSpirv-None-10684");
    require!(
        at,
        !is_forbidden,
        rule,
        "{storage} memory has no explicit layout, but {data} is decorated with one"
    );
    Ok(())
}

fn module(cx: &Context<'_>) {
    if !cx.is_vulkan() || cx.options.skip_block_layout {
        return;
    }
    let earlier = cx.faults.borrow().len();
    if check_memory(cx, false) && cx.faults.borrow().len() == earlier {
        let _ = cx.under(LARGE, || {
            check_memory(cx, true);
            Ok(())
        });
    }
}

/// Gives whether a count of bytes was too large for 32 bits.
fn check_memory(cx: &Context<'_>, is_exact: bool) -> bool {
    let mut checker = Checker {
        cx,
        rules: Alignment::Base,
        storage: Storage::Uniform,
        known: Vec::new(),
        placed: Vec::new(),
        is_exact,
        has_overflowed: Cell::new(false),
    };
    for variable in cx.variables().filter(|&variable| is_laid_out(variable)) {
        let _ = checker.memory(variable.variable_type(), Storage(variable.word(3)));
    }
    if cx.has_any(&[Capability::PhysicalStorageBufferAddresses, Capability::UntypedPointersKHR]) {
        checker.accesses();
    }
    checker.has_overflowed.get()
}

impl<'c> Checker<'c> {
    /// Checks the types that memory is seen as without a variable of that type.
    fn accesses(&mut self) {
        let cx = self.cx;
        let origins = cx.has(Capability::DescriptorHeapEXT).then(|| heaps::origins(cx));
        let is_in_heap = |id| origins.as_ref().is_some_and(|origins| heaps::is_heap(cx.def(origins[id])));
        for at in cx.module.instructions().map(|instruction| cx.site(instruction)) {
            let result = at.result_type().map_or(&Type::NONE, |id| cx.ty(id));
            if let Some(storage) = result.storage.filter(|_| result.op == Op::TypePointer)
                && (storage == Storage::PhysicalStorageBuffer || at.op() == Op::BufferPointerEXT)
            {
                let _ = self.memory(cx.element(result), storage);
            }
            let (pointer, data) = match at.op() {
                Op::Load => (at.id(3), result),
                Op::Store => (at.id(1), at.type_at(2)),
                op if op == Op::UntypedArrayLengthKHR || heaps::is_untyped_chain(op) => {
                    (at.id(4), cx.ty(at.id(3)))
                }
                _ => continue,
            };
            let ty = cx.type_of(pointer);
            if let Some(storage) =
                ty.storage.filter(|_| ty.op == Op::TypeUntypedPointerKHR || at.id(4) == pointer)
                && (storage != Storage::UniformConstant || is_in_heap(pointer))
            {
                let _ = self.memory(data, storage);
            }
        }
    }

    fn memory(&mut self, mut ty: &'c Type, storage: Storage) -> Check {
        let (cx, options) = (self.cx, self.cx.options);
        let is_bound = matches!(storage, Storage::Uniform | Storage::StorageBuffer);
        if is_bound && ty.is_array() && cx.is_block(cx.element(ty)) {
            ty = cx.element(ty);
        }
        self.storage = storage;
        self.rules = match storage {
            Storage::Workgroup if options.workgroup_scalar_block_layout => Alignment::Scalar,
            Storage::Workgroup => Alignment::Base,
            _ if options.scalar_block_layout => Alignment::Scalar,
            Storage::Uniform if options.uniform_buffer_standard_layout => Alignment::Base,
            Storage::Uniform if !cx.decorations.has(ty.id, D::BufferBlock) => Alignment::Extended,
            _ => Alignment::Base,
        };
        if self.extent(ty, Matrices::default())?.straddles & 1 != 0 {
            let message = format_args!("a vector in {ty} crosses a 16-byte boundary, {}", self.reason());
            cx.def(ty.id).fail(STRADDLE, message)?;
        }
        Ok(())
    }

    fn reason(&self) -> String {
        let rules = match self.rules {
            Alignment::Scalar => "scalar",
            Alignment::Base => "base (std430)",
            Alignment::Extended => "extended (std140)",
        };
        format!("in {} storage with {rules} alignment", self.storage)
    }

    fn is_relaxed(&self) -> bool {
        let is_enabled = self.cx.options.relax_block_layout || self.cx.env.vulkan_minor() != Some(0);
        is_enabled && self.rules != Alignment::Scalar
    }

    fn bytes(&self, count: u64) -> u64 {
        self.has_overflowed.update(|has| has || count >= u64::from(u32::MAX));
        if self.is_exact { count.min(1 << 62) } else { count & u64::from(u32::MAX) }
    }

    fn times(&self, a: u64, b: u64) -> u64 {
        self.bytes(a.saturating_mul(b))
    }

    fn aggregate(&self, alignment: u64) -> u64 {
        if self.rules == Alignment::Extended { alignment.next_multiple_of(16) } else { alignment }
    }

    fn extent(&mut self, ty: &'c Type, matrices: Matrices) -> Check<Extent> {
        let plain = |size: u64, alignment: u64| Extent { size, alignment: alignment.max(1), straddles: 0 };
        let component = if ty.kind == kind::POINTER { 8 } else { u64::from(ty.width / 8) };
        Ok(match ty.op {
            Op::TypeStruct => return self.known_structure(ty),
            Op::TypeArray | Op::TypeRuntimeArray => return self.array(ty, matrices),
            Op::TypeMatrix => {
                let (columns, rows) = (u64::from(ty.count), u64::from(self.cx.element(ty).count));
                let (size, across) = match matrices {
                    Matrices { stride, is_row_major: false } => (columns * stride, rows),
                    Matrices { stride, .. } => {
                        (self.times(rows.saturating_sub(1), stride) + columns * component, columns)
                    }
                };
                plain(self.bytes(size), self.aggregate(self.vector_alignment(component, across)))
            }
            _ if ty.is_vector() => {
                let size = self.times(component, ty.count.into());
                let straddles = match size {
                    _ if !self.is_relaxed() || size == 0 => 0,
                    ..=16 => (0xffff_u32 << (17 - size)) as u16,
                    _ => !1,
                };
                Extent { straddles, ..plain(size, self.vector_alignment(component, ty.count.into())) }
            }
            _ => match self.descriptor(ty) {
                Some(descriptor) => plain(descriptor.size.into(), descriptor.alignment.into()),
                None => plain(component, component),
            },
        })
    }

    fn vector_alignment(&self, component: u64, count: u64) -> u64 {
        if self.rules == Alignment::Scalar { component } else { component * count.min(4).next_power_of_two() }
    }

    fn descriptor(&self, ty: &Type) -> Option<DescriptorLayout> {
        let (cx, options) = (self.cx, self.cx.options);
        let stated = match ty.op {
            Op::TypeSampler => options.sampler_descriptor_layout,
            Op::TypeImage | Op::TypeSampledImage => options.image_descriptor_layout,
            Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => options.buffer_descriptor_layout,
            Op::TypeTensorARM => options.tensor_descriptor_layout,
            _ => return None,
        };
        let handles = cx.module.section(spirvkit_core::Section::SamplerImageAddressing).next();
        let size = handles.filter(|_| ty.holds(holds::IMAGE_OR_SAMPLER)).map(|mode| mode.word(1) / 8);
        size.map(|size| DescriptorLayout { size, alignment: size }).or(stated)
    }

    /// The offset or stride that a decoration gives, unless that is left to specialisation.
    fn value(&self, decoration: AppliedDecoration<'_>) -> Option<u64> {
        if matches!(decoration.kind, D::Offset | D::ArrayStride) {
            // To spirv-val, the highest number means none.
            let bytes = self.bytes(decoration.value().into());
            return (self.is_exact || bytes != u64::from(u32::MAX)).then_some(bytes);
        }
        let constant = self.cx.def(Id(decoration.value()));
        match constant.op() {
            Op::ConstantSizeOfEXT => {
                self.descriptor(self.cx.ty(constant.id(3))).map(|layout| layout.size.into())
            }
            _ => self.cx.int_constant(Id(decoration.value())).map(|value| self.bytes(value)),
        }
    }

    fn array(&mut self, ty: &'c Type, matrices: Matrices) -> Check<Extent> {
        let (cx, id) = (self.cx, ty.id);
        let (at, element) = (cx.def(id), self.extent(cx.element(ty), matrices)?);
        let stated = cx.decorations.of(id).find(|it| matches!(it.kind, D::ArrayStride | D::ArrayStrideIdEXT));
        require!(at, stated.is_some(), MISSING, "{id} needs an ArrayStride {}", self.reason());
        let alignment = self.aggregate(element.alignment);
        let Some(stride) = stated.and_then(|stated| self.value(stated)) else {
            return Ok(Extent { size: 0, alignment, ..element });
        };
        require!(
            at,
            stride % alignment == 0,
            ALIGNMENT,
            "the stride of {id} must be a multiple of {alignment}, but is {stride}, {}",
            self.reason()
        );
        let least = element.size.max(1);
        require!(
            at,
            stride >= least,
            OVERLAP,
            "the stride of {id} must be at least {least}, but is {stride}"
        );
        let length = u64::from(ty.count);
        let size =
            length.checked_sub(1).map_or(0, |last| self.bytes(self.times(last, stride) + element.size));
        let at_index = |index| element.straddles.rotate_right((index * (stride % 16)) as u32);
        let straddles = (1..length.min(16)).map(at_index).fold(element.straddles, |all, more| all | more);
        Ok(Extent { size, alignment, straddles })
    }

    fn known_structure(&mut self, ty: &'c Type) -> Check<Extent> {
        let (slot, rules) = (self.cx.ids[ty.id].type_slot as usize, self.rules as usize);
        self.known.resize(self.cx.types.len(), [None; 3]);
        if self.known[slot][rules].is_none() {
            let first = self.placed.len();
            self.known[slot][rules] = Some(self.structure(ty, first).ok());
            self.placed.truncate(first);
        }
        self.known[slot][rules].flatten().ok_or(Failed)
    }

    fn structure(&mut self, ty: &'c Type, first: usize) -> Check<Extent> {
        let (cx, id, mut alignment) = (self.cx, ty.id, 1);
        let at = cx.def(id);
        for (member, &member_type) in (0..).zip(cx.members(ty)) {
            alignment = alignment.max(self.member(at, member, cx.ty(member_type))?);
        }
        self.placed[first..].sort_unstable_by_key(|placed| (placed.offset, placed.member));
        let (mut size, mut free, mut straddles, mut before) = (0, 0, 0, None::<Placed<'_>>);
        for &placed in &self.placed[first..] {
            let Placed { offset, member, ty, extent } = placed;
            if let Some(Placed { member: other, ty: other_type, .. }) = before {
                require!(
                    at,
                    offset >= free,
                    OVERLAP,
                    "member {member} of {id} starts at {offset}, but member {other} reaches to {free}, {}",
                    self.reason()
                );
                require!(
                    at,
                    other_type.op != Op::TypeRuntimeArray,
                    OVERLAP.vuid("StandaloneSpirv-OpTypeRuntimeArray-04680"),
                    "member {other} of {id} is a runtime array, but member {member} lies after it"
                );
            }
            size = self.bytes(offset + extent.size);
            let is_padded =
                self.rules != Alignment::Scalar && matches!(ty.op, Op::TypeArray | Op::TypeStruct);
            free = if is_padded { self.bytes(size.next_multiple_of(extent.alignment)) } else { size };
            straddles |= extent.straddles.rotate_right((offset % 16) as u32);
            before = Some(placed);
        }
        Ok(Extent { size, alignment: self.aggregate(alignment), straddles })
    }

    /// Checks one member by itself, and adds it to `placed` if its offset is known. Gives its alignment.
    fn member(&mut self, at: Site<'c>, member: u32, ty: &'c Type) -> Check<u64> {
        let (cx, id) = (self.cx, at.id(1));
        let (mut offset, mut matrices, mut has_order) = (None, Matrices::default(), false);
        for decoration in cx.decorations.of_member(id, member) {
            match decoration.kind {
                D::Offset | D::OffsetIdEXT => offset = Some(self.value(decoration)),
                D::MatrixStride => matrices.stride = decoration.value().into(),
                D::RowMajor => (matrices.is_row_major, has_order) = (true, true),
                D::ColMajor => has_order = true,
                _ => {}
            }
        }
        require!(at, offset.is_some(), MISSING, "member {member} of {id} needs an Offset {}", self.reason());
        if offset == Some(None) && ty.form == 0 && ty.depth > 0 {
            // Specialisation places it, and its parts are not checked before that.
            return Ok(1);
        }
        let innermost = cx.without_arrays(ty);
        if innermost.op == Op::TypeMatrix {
            let (stride, alignment) = (matrices.stride, self.extent(innermost, matrices)?.alignment);
            require!(at, has_order, MISSING, "member {member} of {id} needs RowMajor or ColMajor");
            require!(at, stride != 0, MISSING, "member {member} of {id} needs a MatrixStride above 0");
            require!(
                at,
                stride % alignment == 0,
                ALIGNMENT,
                "the MatrixStride of member {member} of {id} must be a multiple of {alignment}, but is {stride}, {}",
                self.reason()
            );
        }
        let extent = self.extent(ty, matrices)?;
        let is_relaxed = ty.is_vector() && self.is_relaxed();
        let alignment = if is_relaxed { u64::from(ty.width / 8).max(1) } else { extent.alignment };
        if let Some(offset) = offset.flatten() {
            require!(
                at,
                offset % alignment == 0,
                ALIGNMENT,
                "the offset of member {member} of {id} must be a multiple of {alignment}, but is {offset}, {}",
                self.reason()
            );
            self.placed.push(Placed { offset, member, ty, extent });
        }
        Ok(alignment)
    }
}
