//! Vectors, arrays and structures.

use spirvkit_bitcode::{Op, Type, TypeId};
use spirvkit_core::{Id, Instruction, spec};

use super::call::Argument;
use super::constants::check_members;
use super::emit::{Val, mistyped};
use super::{Result, Translator};

/// The index in a shuffle of an element that may have any value.
const ANY: u32 = u32::MAX;

impl Translator<'_> {
    /// Splits a path into `whole` where it reaches a vector or a matrix, and gives the type there.
    fn split_path<'p>(&self, whole: TypeId, path: &'p [u32]) -> Result<(&'p [u32], TypeId, Option<u32>)> {
        let mut ty = whole;
        for (depth, &index) in path.iter().enumerate() {
            let is_inside = self.is_matrix(ty) || self.out[ty].member_count() > Some(index.into());
            match self.out[ty] {
                Type::Vector { .. } | Type::Target { .. } if is_inside && depth + 1 == path.len() => {
                    return Ok((&path[..depth], ty, Some(index)));
                }
                ref own => ty = own.member(index.into()).filter(|_| is_inside).ok_or_else(mistyped)?,
            }
        }
        Ok((path, ty, None))
    }

    fn extract_member(&mut self, whole: Val, path: &[u32], ty: TypeId) -> Result {
        if path.is_empty() {
            return Ok(whole);
        }
        let indices = self.out.lists.indices.add(path.iter().copied());
        self.emit(Op::ExtractValue { aggregate: whole.value, indices }, ty)
    }

    pub(super) fn extract(&mut self, whole: Val, path: &[u32]) -> Result {
        let (path, ty, element) = self.split_path(whole.ty, path)?;
        let member = self.extract_member(whole, path, ty)?;
        let Some(index) = element.map(|index| self.int(index)) else { return Ok(member) };
        match &self.out[ty] {
            Type::Target { types, .. } => {
                self.pure_call("__spirv_CompositeExtract", &[member, index].map(Argument::new), types[0])
            }
            _ => self.emit(Op::ExtractElement { vector: member.value, index: index.value }, self.element(ty)),
        }
    }

    pub(super) fn insert(&mut self, whole: Val, mut part: Val, path: &[u32]) -> Result {
        let (path, ty, element) = self.split_path(whole.ty, path)?;
        if let Some(index) = element {
            let (vector, index) = (self.extract_member(whole, path, ty)?.value, self.int(index).value);
            part = self.emit(Op::InsertElement { vector, element: part.value, index }, ty)?;
        }
        if path.is_empty() {
            return Ok(part);
        }
        let indices = self.out.lists.indices.add(path.iter().copied());
        self.emit(Op::InsertValue { aggregate: whole.value, member: part.value, indices }, whole.ty)
    }

    pub(super) fn dynamic_element(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let [vector, second] = self.operands(instruction)?;
        let op = match (instruction.op(), vector.value) {
            _ if self.is_matrix(vector.ty) => return self.spirv_call(instruction),
            (spec::Op::VectorExtractDynamic, vector) => Op::ExtractElement { vector, index: second.value },
            (_, vector) => Op::InsertElement {
                vector,
                element: second.value,
                index: self.value(instruction.id(5))?.value,
            },
        };
        self.emit(op, ty)
    }

    /// A composite of exactly these members.
    pub(super) fn gather(&mut self, members: &[Val], ty: TypeId) -> Result {
        if self.out[ty].member_count() != Some(members.len() as u64) {
            return Err(mistyped());
        }
        (0..)
            .zip(members)
            .try_fold(self.undefined(ty), |whole, (index, &member)| self.insert(whole, member, &[index]))
    }

    /// The elements of a vector, or a scalar itself.
    pub(super) fn scatter(&mut self, val: Val) -> Result<Vec<Val>> {
        match self.length(val.ty) {
            Some(length) => (0..length).map(|index| self.extract(val, &[index])).collect(),
            None => Ok(vec![val]),
        }
    }

    pub(super) fn construct(&mut self, parts: &[Id], ty: TypeId) -> Result {
        if let (&[only], true) = (parts, self.is_matrix(ty)) {
            return self.replicate(only, ty);
        }
        let mut members = Vec::with_capacity(parts.len());
        for &part in parts {
            let part = self.value(part)?;
            match self.length(ty) {
                Some(length) if members.len() >= length as usize => return Err(mistyped()),
                Some(_) => members.extend(self.scatter(part)?),
                None => members.push(part),
            }
        }
        self.gather(&members, ty)
    }

    pub(super) fn replicate(&mut self, member: Id, ty: TypeId) -> Result {
        let member = self.value(member)?;
        if self.is_matrix(ty) {
            return self.overloaded_call(
                "__spirv_CompositeConstruct".to_owned(),
                &[Argument::new(member)],
                ty,
                true,
            );
        } else if let Some(length) = self.length(ty) {
            let empty = self.undefined(ty);
            let first = self.insert(empty, member, &[0])?;
            return self.shuffle(first, empty, &vec![0; length as usize]);
        }
        let count = self.out[ty].member_count().ok_or_else(mistyped)?;
        check_members(count)?;
        self.gather(&vec![member; count as usize], ty)
    }

    /// LLVM wants both vectors of one length.
    pub(super) fn shuffle(&mut self, first: Val, second: Val, picks: &[u32]) -> Result {
        let (first_length, second_length) =
            self.length(first.ty).zip(self.length(second.ty)).ok_or_else(mistyped)?;
        let length = first_length.max(second_length);
        let (first, second) = (self.with_length(first, length)?.value, self.with_length(second, length)?);
        let pick = |&pick: &u32| match pick.checked_sub(first_length) {
            None => Ok(self.int(pick)),
            Some(index) if index < second_length => Ok(self.int(length + index)),
            Some(_) if pick == ANY => Ok(self.int(0)),
            Some(_) => Err(mistyped()),
        };
        let picks = picks.iter().map(pick).collect::<Result<Vec<_>>>()?;
        if picks.is_empty() {
            return Err(mistyped());
        }
        let mask_type = self.vector_of(self.common.int, picks.len() as u32);
        let (mask, ty) =
            (self.aggregate(mask_type, &picks)?.value, self.shaped(self.element(second.ty), mask_type));
        self.emit(Op::ShuffleVector { first, second: second.value, mask }, ty)
    }

    /// A scalar or a vector with its first elements, and any values after them.
    pub(super) fn with_length(&mut self, val: Val, length: u32) -> Result {
        match self.length(val.ty) {
            own if own.unwrap_or(1) == length => Ok(val),
            Some(_) if length == 1 => self.extract(val, &[0]),
            Some(own) => self.shuffle(val, val, &Vec::from_iter((0..length).map(|index| index.min(own - 1)))),
            None => {
                let ty = self.vector_of(val.ty, length);
                let zeros = self.null(ty);
                self.insert(zeros, val, &[0])
            }
        }
    }

    /// Copies member by member, since the types may differ in their layouts.
    pub(super) fn copy_logical(&mut self, val: Val, ty: TypeId) -> Result {
        self.copy_members(val, ty, &mut 0)
    }

    fn copy_members(&mut self, val: Val, ty: TypeId, copied: &mut u64) -> Result {
        if val.ty == ty {
            return Ok(val);
        }
        let count = self.out[ty].member_count().ok_or_else(mistyped)?;
        *copied = copied.saturating_add(count);
        check_members(*copied)?;
        let member = |index: u32| {
            let (member, ty) =
                (self.extract(val, &[index])?, self.out[ty].member(index.into()).ok_or_else(mistyped)?);
            self.copy_members(member, ty, copied)
        };
        let members = (0..count as u32).map(member).collect::<Result<Vec<_>>>()?;
        self.gather(&members, ty)
    }
}
