//! Which parts of a function's variables are reached, and how.

use std::ops::Index;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::Lists;
use spirvkit_core::spec::{Decoration, Op, ShaderDebugInfo100 as Info};
use spirvkit_core::{Id, Instruction, Place};

use crate::body::Body;
use crate::debug;
use crate::effects::{is_chain, is_plain_access, is_stepping_chain};
use crate::work::{Table, Words, Work};

/// Parts deeper than this stay in memory, which bounds the recursion over parts.
const DEEPEST_PART: u8 = 16;

/// A variable, or what constant indexes select in one.
#[derive(Clone, Copy)]
pub struct Part {
    pub type_id: Id,
    pub root: u32,
    parent: u32,
    index: u32,
    pub depth: u8,
    /// Whether it is reached in a way that needs memory.
    is_pinned: bool,
    /// Whether it is loaded or stored as a whole.
    is_accessed: bool,
    has_children: bool,
    /// How many children it has when it is split and accessed as a whole.
    width: u32,
    pub role: Role,
    /// The slot or the memory that it lies in; itself if it is split.
    pub leaf: u32,
    /// For a variable, its first `DebugDeclare`.
    pub declare: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its children take its place.
    Split,
    Slot,
    Memory,
    /// It lies within a slot or memory.
    Inside,
}

/// A load, a store, or a variable with an initial value.
#[derive(Clone, Copy)]
pub struct Access {
    pub place: Place,
    pub part: u32,
}

/// An instruction that makes or only mentions a pointer to `to`, and goes if that goes.
pub struct Pointer {
    pub place: Place,
    pub from: u32,
    pub to: u32,
}

pub struct Parts {
    /// Each after its parent.
    pub all: Vec<Part>,
    children: FxHashMap<(u32, u32), u32>,
    /// The part that each pointer points to.
    targets: Table,
    /// For each block, in order.
    pub accesses: Lists<Access>,
    pub pointers: Vec<Pointer>,
}

impl Index<u32> for Parts {
    type Output = Part;

    #[inline]
    fn index(&self, number: u32) -> &Part {
        &self.all[number as usize]
    }
}

impl Parts {
    /// `None` if the function has no variables.
    pub fn find(work: &mut Work<'_>, body: &Body) -> Option<Self> {
        work.variables(body.block(0).start).find(|found| found.op() == Op::Variable)?;
        let (targets, accesses) = (work.table(), Lists::with_capacity(body.blocks.len(), body.length / 2));
        let mut parts =
            Self { all: Vec::new(), children: FxHashMap::default(), targets, accesses, pointers: Vec::new() };
        let (mut accesses, mut phis) = (Vec::new(), Vec::new());
        for block in &body.blocks {
            for found in block.instructions(work) {
                match found.op() {
                    // Their operands may come later.
                    Op::Phi => phis.push(found),
                    _ => accesses
                        .extend(parts.note(work, found).map(|part| Access { place: found.place(), part })),
                }
            }
            parts.accesses.push(accesses.drain(..));
        }
        phis.into_iter().for_each(|phi| parts.escape_operands(work, phi));
        Some(parts)
    }

    pub fn finish(self, work: &mut Work<'_>) {
        work.recycle(self.targets);
    }

    /// Notes what an instruction does with pointers, and gives the part that it accesses.
    #[inline]
    fn note(&mut self, work: &Work<'_>, found: Instruction<'_>) -> Option<u32> {
        match found.op() {
            Op::Variable => return self.add_variable(work, found),
            Op::Load if is_plain_access(found) => return self.access(work, found.id(3), found.id(1)),
            Op::Store if is_plain_access(found) => {
                self.escape(work, found.id(2));
                self.targets.get(found.id(1))?;
                return self.access(work, found.id(1), work.type_of(found.id(2))?);
            }
            op if is_chain(op) => self.follow_chain(work, found, self.targets.get(found.id(3))?),
            Op::CopyObject => {
                self.derive(found, self.targets.get(found.id(3))?, self.targets.get(found.id(3))?)
            }
            Op::Bitcast | Op::PtrCastToGeneric if work.facts.physical => {
                let part = self.targets.get(found.id(3))?;
                match work.op_of(found.id(1)) {
                    Op::TypePointer => self.derive(found, part, part),
                    _ => self.pin(work, part),
                }
            }
            Op::LifetimeStart | Op::LifetimeStop => self.mention(found, self.targets.get(found.id(1))?),
            Op::ExtInst if let Some(at) = debug::subject_word(found) => {
                let part = self.targets.get(found.id(at))?;
                if debug::kind(found) == Some(Info::DebugDeclare) {
                    self.all[part as usize].declare.get_or_insert(found.place());
                }
                self.mention(found, part);
            }
            _ => self.escape_operands(work, found),
        }
        None
    }

    fn add_variable(&mut self, work: &Work<'_>, variable: Instruction<'_>) -> Option<u32> {
        let (id, root) = (variable.id(2), self.all.len() as u32);
        self.all.push(Part {
            type_id: work.pointee(id)?.1,
            root,
            parent: root,
            index: 0,
            depth: 0,
            is_pinned: work.facts.has_volatile && work.decoration(id, Decoration::Volatile).is_some(),
            is_accessed: variable.words().len() > 4,
            has_children: false,
            width: 0,
            role: Role::Memory,
            leaf: root,
            declare: None,
        });
        self.derive(variable, root, root);
        self[root].is_accessed.then_some(root)
    }

    #[inline]
    fn derive(&mut self, pointer: Instruction<'_>, from: u32, to: u32) {
        self.targets.set(pointer.id(2), to);
        self.pointers.push(Pointer { place: pointer.place(), from, to });
    }

    fn mention(&mut self, found: Instruction<'_>, part: u32) {
        self.pointers.push(Pointer { place: found.place(), from: part, to: part });
    }

    #[inline]
    fn escape(&mut self, work: &Work<'_>, id: Id) {
        if let Some(part) = self.targets.get(id) {
            self.pin(work, part);
        }
    }

    #[inline]
    fn escape_operands(&mut self, work: &Work<'_>, found: Instruction<'_>) {
        found.for_each_use(|_, id| self.escape(work, id));
    }

    /// Keeps a part in memory, with the arrays and vectors around it. An address can be stepped to
    /// any other part, so that keeps the whole variable.
    pub fn pin(&mut self, work: &Work<'_>, mut part: u32) {
        while self[part].depth > 0
            && (work.facts.physical || work.op_of(self[self[part].parent].type_id) != Op::TypeStruct)
        {
            part = self[part].parent;
        }
        self.all[part as usize].is_pinned = true;
    }

    #[inline]
    fn access(&mut self, work: &Work<'_>, pointer: Id, type_id: Id) -> Option<u32> {
        let part = self.targets.get(pointer).filter(|&part| !self[self[part].root].is_pinned)?;
        let part = self.view(work, part, type_id)?;
        self.all[part as usize].is_accessed = true;
        Some(part)
    }

    /// The part of this type that starts where `part` does: what a cast pointer means. If there is
    /// none, `part` is pinned.
    #[inline]
    fn view(&mut self, work: &Work<'_>, part: u32, type_id: Id) -> Option<u32> {
        let mut outer = part;
        while self[outer].type_id != type_id && self[outer].depth > 0 && self[outer].index == 0 {
            outer = self[outer].parent;
        }
        let mut found = Some(if self[outer].type_id == type_id { outer } else { part });
        while let Some(inner) = found.filter(|&inner| self[inner].type_id != type_id) {
            found = self.child(work, inner, 0);
        }
        if found.is_none() {
            self.pin(work, part);
        }
        found
    }

    fn follow_chain(&mut self, work: &Work<'_>, chain: Instruction<'_>, from: u32) {
        if self[self[from].root].is_pinned {
            return;
        }
        let pointee = work.pointee(chain.id(3)).map_or(Id::NONE, |found| found.1);
        let Some(mut part) = self.view(work, from, pointee) else { return };
        let mut indexes = chain.ids_from(4);
        if is_stepping_chain(chain.op()) {
            let step = indexes.split_off_first().and_then(|&step| self.step(work, part, step));
            match step.filter(|_| work.facts.physical) {
                Some(sibling) => part = sibling,
                None => return self.pin(work, self[from].root),
            }
        }
        for &index in indexes {
            let child = work.bits(index).and_then(|index| self.child(work, part, index.try_into().ok()?));
            let Some(child) = child else {
                self.pin(work, part);
                return self.pointers.push(Pointer { place: chain.place(), from, to: part });
            };
            part = child;
        }
        self.derive(chain, from, part);
    }

    /// The element of the same array that lies a constant number of elements on.
    fn step(&mut self, work: &Work<'_>, part: u32, step: Id) -> Option<u32> {
        let step = work.shape(work.type_of(step)?)?.0.signed(work.bits(step)?);
        let Part { parent, index, depth, .. } = self[part];
        if step == 0 {
            return Some(part);
        }
        let is_element = depth > 0 && work.op_of(self[parent].type_id) == Op::TypeArray;
        self.child(work, is_element.then_some(parent)?, step.checked_add(index.into())?.try_into().ok()?)
    }

    fn child(&mut self, work: &Work<'_>, parent: u32, index: u32) -> Option<u32> {
        if let Some(&child) = self.children.get(&(parent, index)) {
            return Some(child);
        }
        let Part { type_id, depth, .. } = self[parent];
        let (type_id, child) =
            (work.part_type(type_id, index).filter(|_| depth < DEEPEST_PART)?, self.all.len() as u32);
        self.all[parent as usize].has_children = true;
        let inherited =
            Part { is_pinned: false, is_accessed: false, has_children: false, declare: None, ..self[parent] };
        self.all.push(Part { type_id, parent, index, depth: depth + 1, ..inherited });
        self.children.insert((parent, index), child);
        Some(child)
    }

    pub fn assign_roles(&mut self, work: &Work<'_>) {
        while self.try_roles(work) {}
    }

    /// Returns whether it pinned a part, which changes the roles of those around it.
    fn try_roles(&mut self, work: &Work<'_>) -> bool {
        let (mut number, mut pinned) = (0, false);
        while let Some(&part) = self.all.get(number as usize) {
            let outer = Some(self[part.parent]).filter(|_| part.depth > 0);
            let is_accessed = part.is_accessed || outer.is_some_and(|outer| outer.is_accessed);
            let (role, leaf) = match outer {
                Some(outer) if outer.role != Role::Split => (Role::Inside, outer.leaf),
                _ if part.is_pinned => (Role::Memory, number),
                _ if part.has_children
                    && matches!(work.op_of(part.type_id), Op::TypeStruct | Op::TypeArray) =>
                {
                    (Role::Split, number)
                }
                _ => (Role::Slot, number),
            };
            let width =
                work.part_count(part.type_id).filter(|_| role == Role::Split && is_accessed).unwrap_or(0);
            self.all[number as usize] = Part { role, leaf, is_accessed, width, ..part };
            if width > work.scalar_replacement_limit {
                self.pin(work, number);
                pinned = true;
            } else {
                (0..width).for_each(|index| _ = self.child(work, number, index));
            }
            number += 1;
        }
        pinned
    }

    pub fn roots(&self) -> impl Iterator<Item = u32> {
        (0..self.all.len() as u32).filter(|&number| self[number].depth == 0)
    }

    /// Whether the variable that a part belongs to goes.
    #[inline]
    pub fn is_dissolved(&self, part: u32) -> bool {
        self[self[part].root].role != Role::Memory
    }

    /// All children of a split part that is accessed as a whole.
    pub fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        (0..self[parent].width).filter_map(move |index| self.children.get(&(parent, index)).copied())
    }

    /// Calls `visit` with each slot that an access to `part` touches.
    pub fn for_each_slot(&self, part: u32, visit: &mut impl FnMut(u32)) {
        let leaf = self[part].leaf;
        match self[leaf].role {
            Role::Slot => visit(leaf),
            Role::Split => self.children(part).for_each(|child| self.for_each_slot(child, visit)),
            _ => {}
        }
    }

    /// The indexes that lead from `outer` to `inner`.
    pub fn path(&self, outer: u32, mut inner: u32) -> Words {
        let mut path = Words::new();
        while inner != outer {
            path.insert(0, self[inner].index);
            inner = self[inner].parent;
        }
        path
    }
}
