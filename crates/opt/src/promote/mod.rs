//! Scalar replacement and promotion of a function's variables to SSA values, in one step.
//!
//! [`parts`] finds which parts of each variable are reached and how. Those that are only loaded
//! and stored become *slots*, whose values [`ssa`] tracks; the others stay in memory.

mod parts;
mod ssa;

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{Op, StorageClass};
use spirvkit_core::{At, Id, Place};

use crate::body::Body;
use crate::debug;
use crate::work::{Words, Work};
use parts::{Access, Parts, Role};
use ssa::{Placement, Values};

/// What promotion did.
#[derive(Clone, Copy, Default)]
pub struct Promoted {
    pub any: bool,
    /// Whether variables are left.
    pub leftovers: bool,
}

/// Promotes what it can. Aliases are left to apply, and the body's blocks stay as they are.
pub fn promote(work: &mut Work<'_>, body: &Body) -> Promoted {
    let Some(mut parts) = Parts::find(work, body) else { return Promoted::default() };
    let placement = loop {
        parts.assign_roles(work);
        if !parts.roots().any(|root| parts.is_dissolved(root)) {
            parts.finish(work);
            return Promoted { any: false, leftovers: true };
        }
        match Placement::new(work, body, &parts) {
            Ok(placement) => break placement,
            Err(unjoinable) => unjoinable.into_iter().for_each(|part| parts.pin(work, part)),
        }
    };
    let leftovers = parts.all.iter().any(|part| part.role == Role::Memory);
    let variables = declare_variables(work, body, &parts);
    let position = work.after_variables(body.block(0).start);
    let opening = work.insert(position, Op::Nop, &[]);
    let mut rewriter =
        Rewriter { parts: &parts, variables, opening, values: Values::new(&parts, &placement) };
    for &block in &placement.order {
        rewriter.values.enter(&placement, block);
        parts.accesses[block].iter().for_each(|&access| rewriter.rewrite(work, access));
        rewriter.values.leave(body, &placement, block);
    }
    let (mut phis, mut positions) = (rewriter.values.make_phis(work, body, &placement), FxHashMap::default());
    phis.retain(|&(_, slot, _)| parts[parts[slot].root].declare.is_some());
    for (phi, slot, block) in phis {
        let position = *positions.entry(block).or_insert_with(|| work.after_phis(body.block(block).start));
        let value = work.get(phi).id(2);
        rewriter.describe(work, position, slot, value);
    }
    rewriter.drop_pointers(work);
    work.remove(opening);
    parts.finish(work);
    Promoted { any: true, leftovers }
}

/// For each part that stays in memory when the rest of its variable goes, a variable of its own.
fn declare_variables(work: &mut Work<'_>, body: &Body, parts: &Parts) -> Vec<Id> {
    let declare = |part: &parts::Part| {
        if part.role != Role::Memory || part.depth == 0 {
            return Id::NONE;
        }
        let pointer = work.pointer_type(StorageClass::Function, part.type_id);
        work.emit(At::After(body.block(0).start), Op::Variable, pointer, &[StorageClass::Function.0])
    };
    parts.all.iter().map(declare).collect()
}

struct Rewriter<'p> {
    parts: &'p Parts,
    variables: Vec<Id>,
    values: Values,
    /// A stand-in after the variables, before which initial values are stored.
    opening: Place,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, work: &mut Work<'_>, Access { place, part }: Access) {
        let (access, leaf) = (work.get(place), self.parts[part].leaf);
        if self.parts[leaf].role == Role::Memory {
            return;
        }
        match access.op() {
            Op::Load => {
                let value = self.load(work, At::Before(place), part);
                work.replace_value(place, value);
            }
            Op::Store => {
                let value = work.resolve(access.id(2));
                self.store(work, At::Before(place), part, value);
                work.remove(place);
            }
            _ => {
                let initial = access.id(4);
                self.store(work, At::Before(self.opening), part, initial);
            }
        }
    }

    fn load(&mut self, work: &mut Work<'_>, at: At, number: u32) -> Id {
        let part = self.parts[number];
        match part.role {
            Role::Slot => self.values.read(work, number, part.type_id),
            Role::Memory => work.emit(at, Op::Load, part.type_id, &[self.variables[number as usize].0]),
            Role::Split => {
                let values: Words =
                    self.parts.children(number).map(|child| self.load(work, at, child).0).collect();
                work.emit(at, Op::CompositeConstruct, part.type_id, &values)
            }
            Role::Inside => {
                let mut operands = self.parts.path(part.leaf, number);
                operands.insert(0, self.load(work, at, part.leaf).0);
                work.emit(at, Op::CompositeExtract, part.type_id, &operands)
            }
        }
    }

    fn store(&mut self, work: &mut Work<'_>, at: At, number: u32, value: Id) {
        let part = self.parts[number];
        match part.role {
            Role::Slot => {
                self.values.write(number, value);
                self.describe(work, at, number, value);
            }
            Role::Memory => drop(work.insert(at, Op::Store, &[self.variables[number as usize].0, value.0])),
            Role::Split => {
                for (index, child) in (0..).zip(self.parts.children(number)) {
                    let piece =
                        work.emit(at, Op::CompositeExtract, self.parts[child].type_id, &[value.0, index]);
                    self.store(work, at, child, piece);
                }
            }
            Role::Inside => {
                let mut operands = self.parts.path(part.leaf, number);
                operands.insert_from_slice(0, &[value.0, self.load(work, at, part.leaf).0]);
                let whole = work.emit(at, Op::CompositeInsert, self.parts[part.leaf].type_id, &operands);
                self.store(work, at, part.leaf, whole);
            }
        }
    }

    fn describe(&self, work: &mut Work<'_>, at: At, part: u32, value: Id) {
        let root = self.parts[part].root;
        // An `OpSampledImage` may only be an operand of image instructions.
        if let Some(declare) = self.parts[root].declare.filter(|_| work.op_of(value) != Op::SampledImage) {
            debug::describe_value(work, at, declare, &self.parts.path(root, part), value);
        }
    }

    /// Removes the variables that have gone and the pointers into them, and points what leads into
    /// a part that stayed at that part's own variable.
    fn drop_pointers(&self, work: &mut Work<'_>) {
        for pointer in self.parts.pointers.iter().filter(|found| self.parts.is_dissolved(found.to)) {
            let (place, leaf) = (pointer.place, self.parts[pointer.to].leaf);
            let variable = self.variables[leaf as usize];
            if variable == Id::NONE
                || work.get(place).result_type().is_none_or(|found| !work.is_pointer_type(found))
            {
                work.remove(place);
            } else if self.parts[pointer.from].leaf != leaf {
                let passed = usize::from(self.parts[leaf].depth - self.parts[pointer.from].depth);
                self.rebase(work, place, variable, passed);
            }
        }
    }

    fn rebase(&self, work: &mut Work<'_>, place: Place, variable: Id, passed: usize) {
        let chain = work.get(place);
        let (op, indexes) = (chain.op(), chain.words_from(4 + passed));
        if indexes.is_empty() {
            return work.replace_value(place, variable);
        }
        let operands = [&[chain.word(1), chain.word(2), variable.0], indexes].concat();
        work.replace(place, op, &operands);
    }
}
