//! Pointers, loads, stores and copies.

use spirvkit_core::spec::{Decoration, MemoryAccess, MemorySemantics, Op, OperandKind, StorageClass};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::Scalar;

use super::types::{Run, Strides};
use super::{Form, Lowering};
use crate::Result;
use crate::ir::{Access, Effect, Kind, Parts, Value};
use crate::region::{RegionId, Space};

/// A copy of up to this many pieces becomes loads and stores, which lets its variables be promoted.
const MAX_COPIED_PIECES: u64 = 1024;

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    Ok(Some(match inst.op() {
        Op::Variable | Op::UntypedVariableKHR => cx.initialised_private(cx.variable(inst)?)?,
        Op::Load => {
            let pointer = cx.pointer(inst.id(3))?;
            cx.load(pointer, inst.id(1), cx.strides(inst.id(3)), alignments(inst, 4)[0])?
        }
        Op::Store => {
            let (pointer, parts) = (cx.pointer(inst.id(1))?, cx.parts(inst.id(2))?);
            cx.store(
                pointer,
                cx.type_of(inst.id(2))?,
                cx.strides(inst.id(1)),
                alignments(inst, 3)[0],
                &parts,
            )?;
            Parts::new()
        }
        Op::CopyMemory | Op::CopyMemorySized => {
            cx.copy_memory(inst)?;
            Parts::new()
        }
        Op::AccessChain | Op::InBoundsAccessChain => cx.access_chain(inst, 3, false)?,
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => cx.access_chain(inst, 3, true)?,
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => cx.access_chain(inst, 4, false)?,
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            cx.access_chain(inst, 4, true)?
        }
        Op::PtrCastToGeneric | Op::GenericCastToPtr => cx.parts(inst.id(3))?,
        Op::GenericCastToPtrExplicit => cx.cast_explicitly(inst)?,
        Op::Bitcast => cx.bitcast(inst)?,
        Op::ConvertUToPtr => {
            let number = cx.scalar(inst.id(3))?;
            let address = cx.resize(number, cx.out.address, false);
            cx.pointer_from(address)[..].into()
        }
        _ => return Ok(number_from_pointers(cx, inst)?.map(|value| Parts::from_elem(value, 1))),
    }))
}

fn number_from_pointers(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Value>> {
    let address = cx.out.address;
    let value = match inst.op() {
        Op::ConvertPtrToU => {
            let pointer = cx.pointer(inst.id(3))?;
            cx.expose(pointer)
        }
        Op::PtrEqual | Op::PtrNotEqual => {
            let op = if inst.op() == Op::PtrEqual { Op::IEqual } else { Op::INotEqual };
            let addresses = [cx.pointer(inst.id(3))?[0], cx.pointer(inst.id(4))?[0]];
            cx.test(op, address, &addresses)
        }
        Op::PtrDiff => {
            let addresses = [cx.pointer(inst.id(3))?[0], cx.pointer(inst.id(4))?[0]];
            let ty = cx.type_of(inst.id(3))?;
            let pointee = cx.types.pointer(ty)?.1;
            let stride = if pointee == Id::NONE { 1 } else { cx.pointer_stride(ty, pointee)? };
            let bytes = cx.op(Op::ISub, address, &addresses);
            cx.op_with(Op::SDiv, bytes, stride)
        }
        Op::SizeOf => cx.constant(Scalar::I64, cx.types.size(cx.types.pointer(cx.type_of(inst.id(3))?)?.1)?),
        Op::ArrayLength => {
            cx.array_length(cx.types.pointer(cx.type_of(inst.id(3))?)?.1, inst.id(3), inst.word(4))?
        }
        Op::UntypedArrayLengthKHR => cx.array_length(inst.id(3), inst.id(4), inst.word(5))?,
        Op::GenericPtrMemSemantics => {
            let pointer = cx.pointer(inst.id(3))?;
            cx.of_space(pointer, Scalar::I32, |space| match space {
                Some(Space::Global) => MemorySemantics::CrossWorkgroupMemory.0.into(),
                Some(Space::Local) => MemorySemantics::WorkgroupMemory.0.into(),
                _ => 0,
            })
        }
        _ => return Ok(None),
    };
    Ok(Some(cx.resize(value, cx.types.component(inst.id(1))?, inst.op() == Op::PtrDiff)))
}

/// What the memory operands from word `at` on say of alignment: for the first pointer, and the second.
fn alignments(inst: Instruction<'_>, at: usize) -> [Option<u32>; 2] {
    let masks = inst
        .operands()
        .take_while(|_| inst.words().len() > at)
        .filter(|operand| operand.kind == OperandKind::MemoryAccess);
    let mut stated = masks.map(|mask| {
        MemoryAccess(mask.word()).contains(MemoryAccess::Aligned).then(|| inst.word(mask.at + 1))
    });
    let first = stated.next().flatten();
    [first, stated.next().unwrap_or(first)]
        .map(|alignment| alignment.filter(|alignment| alignment.is_power_of_two()))
}

impl Lowering<'_> {
    fn strides(&self, pointer: Id) -> Strides {
        self.frame.strides.get(&pointer).copied().unwrap_or_default()
    }

    /// A pointer's address, as a number from which the pointer can be made again.
    pub fn expose(&mut self, pointer: [Value; 2]) -> Value {
        match self.out.program.values.as_region(pointer[1]) {
            Some(region) if self.out.program.regions[region.index()].space != Space::Private => pointer[0],
            _ if self.bits(pointer[1]) == Some(0) => pointer[0],
            _ => self.add(Kind::Expose, &pointer, &[self.address_size()])[0],
        }
    }

    pub fn pointer_from(&mut self, address: Value) -> [Value; 2] {
        [address, self.add(Kind::Locate, &[address], &[RegionId::SIZE])[0]]
    }

    /// `pointer` moved on by `index` times `stride` bytes.
    pub fn advance(&mut self, [address, region]: [Value; 2], index: Value, stride: u64) -> [Value; 2] {
        let index = self.resize(index, self.out.address, true);
        let step = self.op_with(Op::IMul, index, stride);
        [self.op(Op::IAdd, self.out.address, &[address, step]), region]
    }

    fn place(&mut self, [address, region]: [Value; 2], offset: u64) -> Parts {
        Parts::from_slice(&[
            region,
            self.op_with(Op::IAdd, address, offset),
            self.constant(self.out.address, 0),
        ])
    }

    pub fn load_run(&mut self, pointer: [Value; 2], offset: u64, access: Access) -> Parts {
        let mut sizes = super::types::Sizes::from_elem(access.size, access.count.into());
        sizes.extend(access.is_pointer.then_some(RegionId::SIZE));
        let place = self.place(pointer, offset);
        self.add(Kind::Load(access), &place, &sizes)
    }

    pub fn store_run(&mut self, pointer: [Value; 2], offset: u64, access: Access, values: &[Value]) {
        let mut operands = self.place(pointer, offset);
        operands.extend_from_slice(values);
        self.add(Kind::Store(access), &operands, &[]);
    }

    /// Only the first access has the stated alignment. Without one, a scalar must be aligned to its size.
    fn accesses(&self, ty: Id, strides: Strides, alignment: Option<u32>) -> Result<Vec<(u64, Access)>> {
        let mut runs = Vec::new();
        self.types.runs(ty, 0, strides, &mut runs)?;
        let access = |run: Run| {
            let natural = if self.types.has_packed_structures { 1 } else { run.size.into() };
            let alignment = if run.offset == 0 { alignment.unwrap_or(natural) } else { 1 };
            (run.offset, Access { is_pointer: run.is_pointer, ..Access::new(run.size, run.count, alignment) })
        };
        Ok(runs.into_iter().map(access).collect())
    }

    pub fn load(
        &mut self,
        pointer: [Value; 2],
        ty: Id,
        strides: Strides,
        alignment: Option<u32>,
    ) -> Result<Parts> {
        let accesses = self.accesses(ty, strides, alignment)?;
        Ok(accesses.into_iter().flat_map(|(offset, access)| self.load_run(pointer, offset, access)).collect())
    }

    pub fn store(
        &mut self,
        pointer: [Value; 2],
        ty: Id,
        strides: Strides,
        alignment: Option<u32>,
        mut parts: &[Value],
    ) -> Result<()> {
        if !self.has_sizes(parts, &self.types.sizes(ty)?) {
            return Err(self.invalid("it stores a value of another type"));
        }
        for (offset, access) in self.accesses(ty, strides, alignment)? {
            let values = parts.split_off(..usize::from(access.count) + usize::from(access.is_pointer));
            self.store_run(pointer, offset, access, values.unwrap_or_default());
        }
        Ok(())
    }

    fn copy_memory(&mut self, inst: Instruction<'_>) -> Result<()> {
        let pointers = [self.pointer(inst.id(1))?, self.pointer(inst.id(2))?];
        if inst.op() == Op::CopyMemorySized {
            let size = self.scalar(inst.id(3))?;
            self.copy_bytes(pointers, size, alignments(inst, 4).map(|alignment| alignment.unwrap_or(1)));
            return Ok(());
        }
        let pointee = |at| Result::Ok(self.types.pointer(self.type_of(inst.id(at))?)?.1);
        let (ty, [to, from]) =
            (if pointee(1)? == Id::NONE { pointee(2)? } else { pointee(1)? }, alignments(inst, 3));
        let strides = [1, 2].map(|at| self.strides(inst.id(at)));
        if strides != [Strides::default(); 2]
            || self.types.count(ty).is_ok_and(|count| count <= 16) && !self.out.program.checks.uninit
        {
            let parts = self.load(pointers[1], ty, strides[1], from)?;
            return self.store(pointers[0], ty, strides[0], to, &parts);
        }
        let size = self.constant(Scalar::I64, self.types.size(ty)?);
        self.copy_bytes(pointers, size, [to.unwrap_or(1), from.unwrap_or(1)]);
        Ok(())
    }

    fn copy_bytes(&mut self, [to, from]: [[Value; 2]; 2], size: Value, alignments: [u32; 2]) {
        let piece = self.bits(size).map(|size| (size, 1u8 << size.trailing_zeros().min(2)));
        match piece.filter(|&(size, piece)| {
            size / u64::from(piece) <= MAX_COPIED_PIECES && !self.out.program.checks.uninit
        }) {
            Some((size, piece)) => {
                // Four pieces at a time, which is how a batch moves structures fastest.
                let access = |offset: u64, alignment| {
                    Access::new(
                        piece,
                        ((size - offset) / u64::from(piece)).min(4) as u8,
                        if offset == 0 { alignment } else { 1 },
                    )
                };
                let offsets = || (0..size).step_by(4 * usize::from(piece));
                let loaded: Vec<_> = offsets()
                    .map(|offset| self.load_run(from, offset, access(offset, alignments[1])))
                    .collect();
                offsets().zip(loaded).for_each(|(offset, values)| {
                    self.store_run(to, offset, access(offset, alignments[0]), &values)
                });
            }
            None => {
                self.custom(Effect::Output, &[to[0], to[1], from[0], from[1], size], &[], move |call| {
                    call.for_each_lane(|call, lane| {
                        let size = call.get(4, lane);
                        if size != 0 {
                            call.copy(lane, [call.pointer(0, lane), call.pointer(2, lane)], size, alignments);
                        }
                    });
                });
            }
        }
    }

    /// The callee's own copy of what a by-value parameter points to.
    pub(super) fn copy_argument(&mut self, parameter: Instruction<'_>, from: [Value; 2]) -> Result<Parts> {
        let size = self.types.size(self.types.pointer(parameter.id(1))?.1)?;
        let to = self.private_variable(parameter.id(2), size, false)?;
        let size = self.constant(Scalar::I64, size);
        self.copy_bytes([to, from], size, [1, 1]);
        Ok(to[..].into())
    }

    fn pointer_stride(&self, pointer_type: Id, pointee: Id) -> Result<u64> {
        let stated = self.decorations.value(pointer_type, Decoration::ArrayStride);
        stated.map_or_else(|| self.types.size(pointee), |stride| Ok(stride.into()))
    }

    fn access_chain(&mut self, inst: Instruction<'_>, base_at: usize, has_element: bool) -> Result<Parts> {
        let (base, mut indexes) = (inst.id(base_at), inst.ids_from(base_at + 1).iter());
        let (mut pointer, mut strides, base_type) =
            (self.pointer(base)?, self.strides(base), self.type_of(base)?);
        let mut ty = if base_at == 3 { self.types.pointer(base_type)?.1 } else { inst.id(3) };
        if has_element && let Some(&element) = indexes.next() {
            let element = self.scalar(element)?;
            if self.bits(element) != Some(0) {
                pointer = self.advance(pointer, element, self.pointer_stride(base_type, ty)?);
            }
        }
        if let Some(&count) = self.buffer_arrays.get(&base)
            && let Form::Sequence { element, .. } = self.types.form(ty)?
            && let Some(&index) = indexes.next()
        {
            (pointer, ty) = (self.buffer_of_array(pointer, index, count)?, element);
        }
        for &index in indexes {
            let is_member = matches!(self.types.form(ty)?, Form::Struct { .. });
            let part = self.types.part(ty, if is_member { self.known(index)? } else { 0 }, strides)?;
            let index = if is_member { self.constant(Scalar::I32, 1) } else { self.scalar(index)? };
            (pointer, ty, strides) = (self.advance(pointer, index, part.distance), part.ty, part.strides);
        }
        if strides != Strides::default() {
            self.frame.strides.insert(inst.id(2), strides);
        }
        Ok(pointer[..].into())
    }

    /// The buffers of an array of bindings are neighbouring regions. Past its end is the null pointer.
    fn buffer_of_array(&mut self, first: [Value; 2], index: Id, count: u64) -> Result<[Value; 2]> {
        let index = self.scalar(index)?;
        let index = self.resize(index, Scalar::I64, true);
        let (is_inside, number) =
            (self.test_with(Op::ULessThan, index, count), self.resize(index, Scalar::I32, false));
        let pointer = [
            self.advance(first, index, 1 << RegionId::SPACING_BITS)[0],
            self.op(Op::IAdd, Scalar::I32, &[first[1], number]),
        ];
        Ok(pointer.map(|part| {
            let zero = self.constant(crate::ir::integer(self.size(part)), 0);
            self.select(is_inside, part, zero)
        }))
    }

    fn array_length(&mut self, structure: Id, pointer: Id, member: u32) -> Result<Value> {
        let array = self.types.part(structure, member.into(), Strides::default())?;
        let (stride, pointer) =
            (self.types.part(array.ty, 0, array.strides)?.distance.max(1), self.pointer(pointer)?);
        let length = self.custom(Effect::None, &pointer, &[8], move |call| {
            call.set_each(0, |call, lane| {
                call.bytes_from(call.pointer(0, lane)).saturating_sub(array.distance) / stride
            });
        });
        Ok(length[0])
    }

    /// A function of the space that a pointer points into.
    fn of_space(
        &mut self,
        pointer: [Value; 2],
        scalar: Scalar,
        value: impl Fn(Option<Space>) -> u64 + Send + Sync + 'static,
    ) -> Value {
        self.custom(Effect::None, &pointer[1..], &[scalar.bytes() as u8], move |call| {
            call.set_each(0, |call, lane| value(call.space(RegionId(call.get(0, lane) as u32))));
        })[0]
    }

    fn cast_explicitly(&mut self, inst: Instruction<'_>) -> Result<Parts> {
        let wanted = match StorageClass(inst.word(4)) {
            StorageClass::Workgroup => Space::Local,
            StorageClass::Function => Space::Private,
            _ => Space::Global,
        };
        let pointer = self.pointer(inst.id(3))?;
        let is_there = self.of_space(pointer, Scalar::Bool, move |space| u64::from(space == Some(wanted)));
        let null = [self.constant(self.out.address, 0), self.constant(Scalar::I32, 0)];
        Ok((0..2).map(|at| self.select(is_there, pointer[at], null[at])).collect())
    }

    fn bitcast(&mut self, inst: Instruction<'_>) -> Result<Parts> {
        let is_pointer = |ty| Result::Ok(matches!(self.types.form(ty)?, Form::Pointer { .. }));
        let (from_pointer, to_pointer) = (is_pointer(self.type_of(inst.id(3))?)?, is_pointer(inst.id(1))?);
        let mut parts = self.parts(inst.id(3))?;
        if from_pointer && to_pointer {
            return Ok(parts);
        }
        if from_pointer {
            let pointer = self.pointer(inst.id(3))?;
            parts = Parts::from_elem(self.expose(pointer), 1);
        }
        let size = self.types.sizes(inst.id(1))?.first().copied().unwrap_or(1);
        Ok(match self.regroup(&parts, size)[..] {
            [address] if to_pointer => self.pointer_from(address)[..].into(),
            ref parts => parts.into(),
        })
    }
}
