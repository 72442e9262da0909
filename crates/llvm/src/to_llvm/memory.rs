//! Variables, addresses, loads, stores and copies.

use smallvec::SmallVec;
use spirvkit_bitcode::{
    self as ir, Access, Align, Attribute, AttributeKind, BinaryOp, CastOp, Slot, Type, TypeId, Value,
};
use spirvkit_core::limits::MAX_POINTER_STEPS;
use spirvkit_core::spec::{Decoration, MemoryAccess, Op, OperandKind};
use spirvkit_core::{Id, Instruction};

use super::call::Argument;
use super::emit::{Val, mistyped};
use super::{Meaning, Result, Translator, refused};

impl<'m> Translator<'m> {
    pub(super) fn local_variable(&mut self, variable: Instruction<'_>) -> Result {
        let (ty, align) = (self.sized(self.held_type(variable)?)?, self.alignment(variable.id(2)));
        let pointer = match self.frame.body.block_ends.is_empty() {
            true => self.allocate(ty, align)?,
            false => self.at_entry(|this| this.allocate(ty, align))?,
        };
        if let Some(initializer) = self.initializer(variable, ty)? {
            self.store(pointer, initializer)?;
        }
        Ok(pointer)
    }

    /// `pointer`, and then what it is derived from by the instructions that `follows` picks.
    fn origins(&self, pointer: Id, follows: fn(Op) -> bool) -> impl Iterator<Item = Instruction<'m>> {
        let step =
            move |own: &Instruction<'m>| self.source.definition(own.id(3)).filter(|_| follows(own.op()));
        std::iter::successors(self.source.definition(pointer), step).take(MAX_POINTER_STEPS)
    }

    /// The access through `pointer` that the memory operands from word `at` on describe.
    #[inline]
    fn access(&self, instruction: Instruction<'_>, at: usize, pointer: Id) -> Access {
        let has = |bit: MemoryAccess| instruction.word(at) & bit.0 != 0;
        // LLVM would take the alignment of the type, which a member of a packed structure may lack.
        let bytes =
            if has(MemoryAccess::Aligned) { instruction.word(at + 1) } else { self.has_packed.into() };
        let volatile = has(MemoryAccess::Volatile) || self.has_volatile && self.is_volatile(pointer);
        Access::plain(Align::from_bytes(bytes), volatile)
    }

    fn is_volatile(&self, pointer: Id) -> bool {
        let derives = |op| {
            is_alias(op)
                || matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::PtrCastToGeneric)
                || matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
        };
        self.origins(pointer, derives).any(|own| self.decorations.has(own.id(2), Decoration::Volatile))
    }

    #[inline]
    fn note_nontemporal(&mut self, mask: u32) {
        if mask & MemoryAccess::Nontemporal.0 != 0 {
            let node = self.int_tuple(&[1]);
            self.annotate("nontemporal", node);
        }
    }

    #[inline]
    pub(super) fn load_instruction(&mut self, instruction: Instruction<'_>) -> Result {
        let (ty, id) = (self.sized(instruction.id(1))?, instruction.id(3));
        if matches!(self.meanings[id], Meaning::Unknown) && self.built_in(id).is_some() {
            // Most uses want one component, which is one call.
            return Ok(self.nothing());
        }
        let (pointer, access) = (self.value(id)?.value, self.access(instruction, 4, id));
        self.emit(ir::Op::Load { pointer, access }, ty)
            .inspect(|_| self.note_nontemporal(instruction.word(4)))
    }

    #[inline]
    pub(super) fn store_instruction(&mut self, instruction: Instruction<'_>) -> Result {
        let (pointer, value) = (self.value(instruction.id(1))?.value, self.value(instruction.id(2))?.value);
        let access = self.access(instruction, 3, instruction.id(1));
        self.effect(ir::Op::Store { pointer, value, access })
            .inspect(|_| self.note_nontemporal(instruction.word(3)))
    }

    pub(super) fn access_chain(&mut self, instruction: Instruction<'_>) -> Result {
        let (is_untyped, has_element, inbounds) = match instruction.op() {
            Op::AccessChain => (false, false, false),
            Op::InBoundsAccessChain => (false, false, true),
            Op::PtrAccessChain => (false, true, false),
            Op::InBoundsPtrAccessChain => (false, true, true),
            Op::UntypedAccessChainKHR => (true, false, false),
            Op::UntypedInBoundsAccessChainKHR => (true, false, true),
            Op::UntypedPtrAccessChainKHR => (true, true, false),
            _ => (true, true, true),
        };
        let at = 3 + usize::from(is_untyped);
        let source = if is_untyped { instruction.get(3) } else { self.pointee(instruction.id(3)) };
        let (source, base) = (self.sized(source.ok_or_else(mistyped)?)?, self.value(instruction.id(at))?);
        let mut indices = SmallVec::<[Value; 8]>::new();
        if !has_element {
            indices.push(self.int(0).value);
        }
        let (mut ty, ids) = (source, instruction.ids_from(at + 1));
        for (position, &id) in ids.iter().enumerate() {
            let mut index = self.value(id)?;
            if self.is_matrix(ty) && !indices.is_empty() && position + 1 == ids.len() {
                let matrix = self.address(source, base, &indices, inbounds)?;
                let arguments = [Argument::new(matrix).pointing_to(ty), Argument::new(index)];
                return self.pure_call("__spirv_AccessChain", &arguments, base.ty);
            } else if !indices.is_empty() {
                // LLVM names a member of a structure by a 32-bit constant.
                let member = self.known(index).filter(|_| matches!(self.out[ty], Type::Struct { .. }));
                ty = self.out[ty].member(member.unwrap_or(0)).ok_or_else(mistyped)?;
                index =
                    member.filter(|_| index.ty != self.common.int).map_or(index, |own| self.int(own as u32));
            }
            indices.push(Some(index.value).filter(|_| self.length(index.ty).is_none()).ok_or_else(mistyped)?);
        }
        self.address(source, base, &indices, inbounds)
    }

    #[inline]
    fn address(&mut self, source: TypeId, base: Val, indices: &[Value], inbounds: bool) -> Result {
        let indices = self.out.lists.values.add(indices.iter().copied());
        self.emit(ir::Op::GetElementPtr { source, base: base.value, indices, inbounds }, base.ty)
    }

    pub(super) fn pointer_difference(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let [left, right] = self.operands(instruction)?;
        let stride = self.pointee(instruction.id(3)).map_or(Ok(1), |pointee| self.size_of(pointee))?;
        let addresses = self.shaped(self.common.size, left.ty);
        let (left, right) =
            (self.cast(CastOp::PtrToInt, left, addresses)?, self.cast(CastOp::PtrToInt, right, addresses)?);
        let bytes = self.binary(BinaryOp::Sub, left, right)?;
        let elements = self.with_number(BinaryOp::SDiv, bytes, stride)?;
        self.resize(elements, ty, true)
    }

    pub(super) fn copy_memory(&mut self, instruction: Instruction<'_>) -> Result {
        let ids = [instruction.id(1), instruction.id(2)];
        let (target, source) = (self.value(ids[0])?, self.value(ids[1])?);
        // One set of memory operands is for both pointers.
        let masks = instruction.operands().filter(|operand| operand.kind == OperandKind::MemoryAccess);
        let masks: Vec<_> = masks.map(|operand| operand.at).collect();
        let at = [masks.first(), masks.last()].map(|at| at.map_or(instruction.words().len(), |&at| at));
        let [writing, reading] = [0, 1].map(|side| self.access(instruction, at[side], ids[side]));
        let size = if instruction.op() == Op::CopyMemorySized {
            self.value(instruction.id(3)).and_then(|size| self.resize(size, self.common.size, false))?
        } else {
            let copied = ids.into_iter().find_map(|id| self.pointee(id)).ok_or_else(mistyped)?;
            let Ok(size) = self.size_of(copied) else {
                let value = self
                    .emit(ir::Op::Load { pointer: source.value, access: reading }, self.sized(copied)?)?
                    .value;
                return self.effect(ir::Op::Store { pointer: target.value, value, access: writing });
            };
            self.number(self.common.size, size)
        };
        if !self.is_pointer(target.ty) || !self.is_pointer(source.ty) {
            return Err(mistyped());
        }
        let [to, from] = [target, source].map(|pointer| self.out.types.address_space(pointer.ty));
        let name = format!("llvm.memcpy.p{to}.p{from}.i{}", self.width(size.ty));
        let volatile = self.number(self.common.bool, (writing.volatile || reading.volatile).into());
        let done = self.intrinsic(&name, &[target, source, size, volatile], self.common.void)?;
        let alignments = (0..).zip([writing, reading]).map(|(position, access)| {
            let alignment =
                access.align.bytes().map(|bytes| Attribute::Int(AttributeKind::ALIGN, bytes.into()));
            (Slot::Parameter(position), Vec::from_iter(alignment))
        });
        let alignments = self.attribute_list(alignments);
        if let Some(ir::Inst { op: ir::Op::Call(call), .. }) = self.frame.body.instructions.last_mut() {
            call.attributes = Some(alignments);
        }
        Ok(done)
    }

    /// LLVM has lifetimes only for whole variables. Keeping some of a function's and not others could
    /// leave a variable dead while it is used.
    pub(super) fn lifetime(&mut self, instruction: Instruction<'_>) -> Result {
        let variable = |this: &Self, marker: Instruction<'_>| {
            let origin = this.origins(marker.id(1), is_alias).last()?;
            let is_local = this.source.function_containing(origin.index()).is_some();
            (origin.op() == Op::Variable && is_local).then(|| origin.id(2))
        };
        let are_whole = self.frame.has_whole_lifetimes.unwrap_or_else(|| {
            let code = self
                .source
                .function_containing(instruction.index())
                .into_iter()
                .flat_map(|own| own.instructions());
            code.filter(|own| matches!(own.op(), Op::LifetimeStart | Op::LifetimeStop))
                .all(|own| variable(self, own).is_some())
        });
        self.frame.has_whole_lifetimes = Some(are_whole);
        let Some(id) = variable(self, instruction).filter(|_| are_whole) else { return Ok(self.nothing()) };
        let long = self.out.types.intern(Type::Int(64));
        let arguments = [self.number(long, u64::MAX), self.value(id)?];
        if arguments[1].ty != self.common.private_pointer {
            return Err(refused(format_args!("{id} is not a variable of this function")));
        }
        let name = if instruction.op() == Op::LifetimeStart {
            "llvm.lifetime.start.p0"
        } else {
            "llvm.lifetime.end.p0"
        };
        self.intrinsic(name, &arguments, self.common.void)
    }
}

/// Whether the instruction gives the address that it is given.
fn is_alias(op: Op) -> bool {
    matches!(op, Op::Bitcast | Op::CopyObject)
}
