//! Variables, addresses, loads and stores.
//!
//! A type that is not [regular](Emitter::is_regular) is kept in memory as plain integers of its size,
//! and reached by byte offsets.

use spirvkit_bitcode::{BinaryOp, Predicate};
use spirvkit_core::limits::{MAX_INSTRUCTION_WORDS, MAX_LOWERED_MEMBERS, UNIVERSAL_STRUCT_MEMBERS};
use spirvkit_core::spec::{MemoryAccess, Op, StorageClass};

use super::cast::BitString;
use super::{Emitter, Kind, Repr, Ty, Val, Words, ids};

/// The most members that one composite constant can list.
const MAX_LISTED: usize = MAX_INSTRUCTION_WORDS - 3;

#[derive(Clone, Copy, Default)]
pub struct MemoryUse {
    pub align: Option<u32>,
    pub volatile: bool,
    pub nontemporal: bool,
}

impl MemoryUse {
    /// The use of what lies `offset` bytes further.
    fn at(self, offset: u64) -> Self {
        Self { align: Some(1 << (offset | u64::from(self.align.unwrap_or(1))).trailing_zeros()), ..self }
    }
}

impl Emitter {
    /// Calls `emit` with `operands` and the memory operands of `how`.
    #[inline]
    fn with_access<T>(&self, operands: &[u32], how: MemoryUse, emit: impl FnOnce(&[u32]) -> T) -> T {
        let bit = |present: bool, access: MemoryAccess| if present { access.0 } else { 0 };
        let mask = bit(how.volatile, MemoryAccess::Volatile)
            | bit(how.align.is_some(), MemoryAccess::Aligned)
            | bit(how.nontemporal, MemoryAccess::Nontemporal);
        let mut words = [0; 5];
        words[..operands.len()].copy_from_slice(operands);
        words[operands.len()..][..2].copy_from_slice(&[mask, how.align.unwrap_or(0)]);
        emit(&words[..operands.len() + usize::from(mask != 0) + usize::from(how.align.is_some())])
    }

    /// The type that memory holding a `ty` is declared with.
    #[inline]
    pub fn storage(&self, ty: Ty) -> Ty {
        if self.is_regular(ty) {
            return ty;
        }
        let unit = match self.kind(ty) {
            Kind::Vector(element, _)
                if self.is_regular(element) && self.size_of(element).is_power_of_two() =>
            {
                element
            }
            _ => self.int_type(8 * self.align_of(ty).min(8)),
        };
        match self.size_of(ty) / self.size_of(unit) {
            0 | 1 => unit,
            count => self.ty(Kind::Array(unit, count)),
        }
    }

    pub fn variable(&self, class: StorageClass, pointee: Ty, initializer: Option<Val>) -> Val {
        let ty = self.ty(Kind::Pointer(class, pointee));
        let (result_type, operands) = (self.id(ty), [class.0, initializer.map_or(0, |value| value.id.0)]);
        Val {
            id: self.builder().emit(
                Op::Variable,
                Some(result_type),
                &operands[..1 + usize::from(initializer.is_some())],
            ),
            ty,
        }
    }

    pub fn local_variable(&self, ty: Ty, initializer: Option<Val>) -> Val {
        self.variable(StorageClass::Function, self.storage(ty), initializer)
    }

    /// The address of element `index` of an array of `element` at `base`.
    pub fn element_address(&self, base: Val, element: Ty, index: Val) -> Val {
        let base = self.pointing_to(base, element);
        self.op(Op::PtrAccessChain, base.ty, &ids(&[base, index]))
    }

    fn offset_by(&self, base: Val, offset: u64) -> Val {
        if offset == 0 { base } else { self.element_address(base, Ty::I8, self.number(self.size, offset)) }
    }

    /// LLVM's `getelementptr`, for one pointer.
    #[inline]
    pub fn address(&self, base: Val, source: Ty, indices: &[Val], inbounds: bool) -> Val {
        let Some((&first, rest)) = indices.split_first() else { return base };
        if !self.is_regular(source) {
            return self.byte_address(base, source, first, rest);
        }
        let native = |index: Val| match index.ty {
            Ty::I32 => index.id.0,
            _ => self.resize(index, self.size, true).id.0,
        };
        let base = self.pointing_to(base, source);
        let stays_within = !rest.is_empty() && self.known(first) == Some(0);
        let mut words = Words::from_slice(&[base.id.0]);
        if !stays_within {
            words.push(native(first));
        }
        let mut pointee = source;
        for &index in rest {
            words.push(native(index));
            pointee = self.member_type(pointee, self.known(index).unwrap_or(0) as u32);
        }
        let op = match (inbounds, stays_within) {
            (true, true) => Op::InBoundsAccessChain,
            (false, true) => Op::AccessChain,
            (true, false) => Op::InBoundsPtrAccessChain,
            (false, false) => Op::PtrAccessChain,
        };
        let moved = self.pointer(base.ty).filter(|_| pointee != source);
        let ty = moved.map_or(base.ty, |(class, _)| self.ty(Kind::Pointer(class, pointee)));
        self.op(op, ty, &words)
    }

    fn byte_address(&self, base: Val, source: Ty, first: Val, rest: &[Val]) -> Val {
        let scaled = |index, ty| {
            self.mul(self.resize(index, self.size, true), self.number(self.size, self.size_of(ty)))
        };
        let (mut offset, mut ty) = (scaled(first, source), source);
        for &index in rest {
            let field = self.known(index).unwrap_or(0) as u32;
            let member = self.member_type(ty, field);
            let step = match self.kind(ty) {
                Kind::Struct(_) => self.number(self.size, self.offset_of(ty, field)),
                _ => scaled(index, member),
            };
            (offset, ty) = (self.add(offset, step), member);
        }
        self.element_address(base, Ty::I8, offset)
    }

    pub fn offset_of(&self, ty: Ty, index: u32) -> u64 {
        match self.structure(ty) {
            Some(structure) => structure.offsets[index as usize],
            None => self.size_of(self.member_type(ty, index)).saturating_mul(index.into()),
        }
    }

    /// Whether memory holds `ty` as one string of bits, rather than member by member.
    pub fn is_bit_packed(&self, ty: Ty) -> bool {
        self.is_int(ty) && self.repr(self.element(ty)) != Repr::Native
    }

    /// The offsets and types of integers that together cover the bytes that a bit-packed `ty` takes.
    fn chunks(&self, ty: Ty) -> impl Iterator<Item = (u64, Ty)> {
        let total = (u64::from(self.bits(ty)) * u64::from(self.length(ty).unwrap_or(1))).div_ceil(8);
        let mut end = 0;
        std::iter::from_fn(move || {
            let (offset, bytes) = (end, 1 << (total - end).min(8).checked_ilog2()?);
            end += u64::from(bytes);
            Some((offset, self.int_type(8 * bytes))).filter(|_| !self.has_failed())
        })
    }

    fn check_piecemeal(&self, ty: Ty) -> bool {
        let limit = u64::from(MAX_LOWERED_MEMBERS) * 8;
        if self.size_of(ty) > limit {
            self.fail(
                ty,
                format_args!(
                    "a value of {} bytes must be taken apart; the limit is {limit}",
                    self.size_of(ty)
                ),
            );
        }
        self.size_of(ty) > 0 && !self.has_failed()
    }

    #[inline]
    pub fn load(&self, pointer: Val, ty: Ty, how: MemoryUse) -> Val {
        if !self.is_regular(ty) {
            return self.load_piecemeal(pointer, ty, how);
        }
        self.with_access(&[self.pointing_to(pointer, ty).id.0], how, |words| self.op(Op::Load, ty, words))
    }

    fn load_piecemeal(&self, pointer: Val, ty: Ty, how: MemoryUse) -> Val {
        let load = |offset, ty| self.load(self.offset_by(pointer, offset), ty, how.at(offset));
        if !self.check_piecemeal(ty) {
            self.null(ty)
        } else if self.is_bit_packed(ty) {
            self.assemble(
                ty,
                &mut BitString::new(self.chunks(ty).map(|(offset, ty)| load(offset, ty)).collect()),
            )
        } else {
            self.build(ty, |index, member| load(self.offset_of(ty, index), member))
        }
    }

    #[inline]
    pub fn store(&self, pointer: Val, value: Val, how: MemoryUse) {
        if !self.is_regular(value.ty) {
            return self.store_piecemeal(pointer, value, how);
        }
        self.with_access(&[self.pointing_to(pointer, value.ty).id.0, value.id.0], how, |words| {
            self.effect(Op::Store, words)
        });
    }

    fn store_piecemeal(&self, pointer: Val, value: Val, how: MemoryUse) {
        let store = |offset, part| self.store(self.offset_by(pointer, offset), part, how.at(offset));
        if !self.check_piecemeal(value.ty) {
        } else if self.is_bit_packed(value.ty) {
            let mut bits = BitString::new(self.pieces(value));
            self.chunks(value.ty).for_each(|(offset, ty)| store(offset, bits.take(self, ty)));
        } else {
            (0..)
                .zip(self.members(value))
                .for_each(|(index, member)| store(self.offset_of(value.ty, index), member));
        }
    }

    /// A constant with the bytes of a `ty` whose members are the constants `members`, each with the
    /// bytes of its member. Its type is `ty` if it can be.
    pub fn stored_composite(&self, ty: Ty, members: &[Val]) -> Val {
        let typed = || (0..).zip(members).all(|(index, member)| member.ty == self.member_type(ty, index));
        let most = if self.structure(ty).is_some() { UNIVERSAL_STRUCT_MEMBERS as usize } else { MAX_LISTED };
        if self.is_regular(ty) && members.len() <= most && typed() {
            return self.construct(ty, members);
        }
        let (mut parts, mut end) = (Vec::new(), 0);
        let pad = |parts: &mut Vec<Val>, bytes| {
            parts.extend((bytes > 0).then(|| self.null(self.ty(Kind::Array(Ty::I8, bytes)))))
        };
        for (index, &member) in
            (0..).zip(members).filter(|&(index, _)| self.size_of(self.member_type(ty, index)) > 0)
        {
            let offset = self.offset_of(ty, index);
            pad(&mut parts, offset.saturating_sub(end));
            parts.push(member);
            end = offset.saturating_add(self.size_of(member.ty));
        }
        pad(&mut parts, self.size_of(ty).saturating_sub(end));
        // Runs of one type become arrays, which may be much longer than a structure.
        let runs = parts.chunk_by(|a, b| a.ty == b.ty).flat_map(|run| run.chunks(MAX_LISTED));
        let array = |run: &[Val]| self.construct(self.ty(Kind::Array(run[0].ty, run.len() as u64)), run);
        let arrays: Vec<_> = runs.map(array).collect();
        match arrays[..] {
            [only] => only,
            _ => self.construct(
                self.struct_type(None, arrays.iter().map(|array| array.ty).collect(), true),
                &arrays,
            ),
        }
    }

    /// A constant with the bytes of the bit-packed constant `value`.
    pub fn stored_bits(&self, value: Val) -> Val {
        let storage = self.storage(value.ty);
        let mut bytes = vec![0u8; self.size_of(storage) as usize];
        let mut position = 0;
        for piece in self.pieces(value) {
            let known = self.known(piece).or((self.global_op(piece) == Some(Op::Undef)).then_some(0));
            let Some(bits) = known else {
                return self.fail(storage, "an initialiser computes an integer of odd width");
            };
            for bit in 0..self.bits(piece.ty) {
                bytes[position / 8] |= (bits >> bit & 1).unbounded_shl(position as u32 % 8) as u8;
                position += 1;
            }
        }
        let unit = |bytes: &[u8], ty| {
            self.number(ty, bytes.iter().rev().fold(0, |unit, &byte| unit << 8 | u64::from(byte)))
        };
        match self.kind(storage) {
            Kind::Array(ty, _) => self.construct(
                storage,
                &bytes.chunks(self.size_of(ty) as usize).map(|bytes| unit(bytes, ty)).collect::<Vec<_>>(),
            ),
            _ => unit(&bytes, storage),
        }
    }

    pub fn copy_memory(&self, target: Val, source: Val, length: Val, how: MemoryUse) {
        if self.known(length) == Some(0) {
            return;
        }
        let [target, source] = [target, source].map(|pointer| self.pointing_to(pointer, Ty::I8));
        let length = self.resize(length, self.size, false);
        self.with_access(&ids(&[target, source, length]), how, |words| {
            self.effect(Op::CopyMemorySized, words)
        });
    }

    /// Calls `body` with each index below `count`, which is a `size_t`.
    fn for_each_index(&self, count: Val, body: impl FnOnce(Val)) {
        self.when(self.is_nonzero(count), || {
            self.repeat([self.null(self.size)], |[index]| {
                body(index);
                let next = self.add(index, self.number(self.size, 1));
                ([next], self.compare(Predicate::Ult, next, count))
            });
        });
    }

    /// The widest integer that `length` bytes, aligned as `how` says, can be covered with; and how many do.
    fn units(&self, length: Val, how: MemoryUse) -> (Ty, Val) {
        let log = (self.known(length).unwrap_or(1) | u64::from(how.align.unwrap_or(1)) | 4).trailing_zeros();
        let count = self.known(length).map(|length| self.number(self.size, length >> log));
        (self.int_type(8 << log), count.unwrap_or_else(|| self.resize(length, self.size, false)))
    }

    /// A copy between ranges that may overlap.
    pub fn move_memory(&self, target: Val, source: Val, length: Val, how: MemoryUse) {
        let (unit, count) = self.units(length, how);
        let how = how.at(self.size_of(unit));
        let [target, source] = [target, source].map(|pointer| self.pointing_to(pointer, unit));
        // Addresses compare only within one address space.
        let class = |pointer: Val| self.pointer(pointer.ty).map(|(class, _)| class);
        let common = |pointer, other| match (class(pointer), class(other)) {
            (Some(StorageClass::UniformConstant), _) => pointer,
            (_, Some(StorageClass::Generic)) => self.in_class(pointer, StorageClass::Generic),
            _ => pointer,
        };
        let backwards = self.compare(Predicate::Ugt, common(target, source), common(source, target));
        self.for_each_index(count, |step| {
            let index = self.select(backwards, self.add(count, self.not(step)), step);
            let value = self.load(self.element_address(source, unit, index), unit, how);
            self.store(self.element_address(target, unit, index), value, how);
        });
    }

    pub fn set_memory(&self, target: Val, byte: Val, length: Val, how: MemoryUse) {
        let (unit, count) = self.units(length, how);
        if let (Some(0), Some(count @ 1..=256)) = (self.known(byte), self.known(count)) {
            let own = self
                .pointer(target.ty)
                .map(|(_, pointee)| pointee)
                .filter(|&ty| Some(self.size_of(ty)) == self.known(length));
            let plain = |&ty: &Ty| matches!(self.kind(ty), Kind::Array(element, _) if self.is_int(element) && self.length(element).is_none());
            return self.store(
                target,
                self.null(own.filter(plain).unwrap_or_else(|| self.ty(Kind::Array(unit, count)))),
                how.at(0),
            );
        }
        let value =
            self.binary(BinaryOp::Mul, self.resize(byte, unit, false), self.number(unit, 0x0101_0101));
        let target = self.pointing_to(target, unit);
        self.for_each_index(count, |index| {
            self.store(self.element_address(target, unit, index), value, how.at(self.size_of(unit)))
        });
    }
}
