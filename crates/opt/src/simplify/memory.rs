//! What pointers are known to hold, along a path without joins.
//!
//! Facts carry the time at which they were learnt, and writes the time at which they happened, so
//! forgetting costs nothing.

use spirvkit_core::spec::{Capability, Op, StorageClass};
use spirvkit_core::{Id, Place};

use crate::effects::is_plain_access;
use crate::work::{Table, Work};

/// What a pointer can overlap.
#[derive(Clone, Copy)]
enum Region {
    /// This variable, which is the invocation's own or an output.
    Variable(Id),
    /// Any such variable.
    AnyVariable,
    /// Any other memory.
    Shared,
    Anything,
}

#[derive(Clone, Copy)]
struct Fact {
    value: Id,
    time: u32,
    block: u32,
    /// The store that it comes from.
    store: Option<Place>,
}

pub struct Memory {
    facts: Vec<Fact>,
    /// For each pointer its latest fact.
    latest: Table,
    now: u32,
    forgotten: u32,
    last_read: u32,
    /// When each variable was written by name.
    written: Table,
    some_variable_written: u32,
    unknown_variable_written: u32,
    shared_written: u32,
}

impl Memory {
    pub fn new(work: &mut Work<'_>) -> Self {
        Self {
            facts: Vec::new(),
            latest: work.table(),
            now: 1,
            forgotten: 0,
            last_read: 0,
            written: work.table(),
            some_variable_written: 0,
            unknown_variable_written: 0,
            shared_written: 0,
        }
    }

    pub fn finish(self, work: &mut Work<'_>) {
        work.recycle(self.latest);
        work.recycle(self.written);
    }

    #[inline]
    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    #[inline]
    pub fn forget(&mut self) {
        self.forgotten = self.tick();
    }

    #[inline]
    pub fn read_anything(&mut self) {
        self.last_read = self.tick();
    }

    #[inline]
    pub fn load(&mut self, work: &mut Work<'_>, place: Place, block: u32, is_usable: impl Fn(u32) -> bool) {
        let load = work.get(place);
        let (type_id, result, pointer) = (load.id(1), load.id(2), load.id(3));
        let known = self.fact(pointer).filter(|fact| {
            is_usable(fact.block)
                && fact.time >= self.last_write(region(work, pointer))
                && work.type_of(fact.value) == Some(type_id)
                && (fact.store.is_some() || super::redundancy::is_decorated_alike(work, result, fact.value))
        });
        match known {
            Some(fact) => work.replace_value(place, fact.value),
            None => {
                self.read_anything();
                self.learn(pointer, Fact { value: result, time: self.now, block, store: None });
            }
        }
    }

    #[inline]
    pub fn store(&mut self, work: &mut Work<'_>, place: Place, block: u32) {
        let store = work.get(place);
        let (pointer, value) = (store.id(1), store.id(2));
        if work.facts.has_volatile || !is_plain_access(store) {
            return self.forget();
        }
        if work.op_of(value) == Op::Undef {
            return work.remove(place);
        }
        if let Some(Fact { value: old, time, block: home, store: Some(unread) }) = self.fact(pointer)
            && home == block
            && time > self.last_read
            && work.type_of(old) == work.type_of(value)
        {
            work.remove(unread);
        }
        let time = self.tick();
        match region(work, pointer) {
            Region::Variable(variable) => {
                self.written.set(variable, time);
                self.some_variable_written = time;
            }
            Region::AnyVariable => self.unknown_variable_written = time,
            Region::Shared => self.shared_written = time,
            Region::Anything => (self.unknown_variable_written, self.shared_written) = (time, time),
        }
        self.learn(pointer, Fact { value, time, block, store: Some(place) });
    }

    #[inline]
    fn fact(&self, pointer: Id) -> Option<Fact> {
        Some(self.facts[self.latest.get(pointer)? as usize]).filter(|fact| fact.time > self.forgotten)
    }

    #[inline]
    fn learn(&mut self, pointer: Id, fact: Fact) {
        self.latest.set(pointer, self.facts.len() as u32);
        self.facts.push(fact);
    }

    fn last_write(&self, region: Region) -> u32 {
        let any_variable = self.some_variable_written.max(self.unknown_variable_written);
        match region {
            Region::Variable(variable) => {
                self.written.get(variable).unwrap_or(0).max(self.unknown_variable_written)
            }
            Region::AnyVariable => any_variable,
            Region::Shared => self.shared_written,
            Region::Anything => any_variable.max(self.shared_written),
        }
    }
}

#[inline]
fn region(work: &Work<'_>, pointer: Id) -> Region {
    match work.pointee(pointer) {
        Some((StorageClass::Function | StorageClass::Private | StorageClass::Output, _)) => {
            let base = work.base_of(pointer);
            if work.op_of(base) == Op::Variable { Region::Variable(base) } else { Region::AnyVariable }
        }
        Some((StorageClass::Generic, _)) | None => Region::Anything,
        Some(_) => Region::Shared,
    }
}

impl Work<'_> {
    /// Whether what a pointer points to stays the same for as long as an invocation runs.
    #[inline]
    pub(super) fn is_read_only(&self, pointer: Id) -> bool {
        match self.pointee(pointer).map(|found| found.0) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant) => true,
            Some(StorageClass::Input) => !self.has_changing_inputs(),
            Some(StorageClass::Uniform) => self.is_uniform_block(self.base_of(pointer)),
            _ => false,
        }
    }

    /// Some built-ins change when a ray is traced or reported, or the invocation is demoted.
    fn has_changing_inputs(&self) -> bool {
        let causes =
            [Capability::RayTracingKHR, Capability::RayTracingNV, Capability::DemoteToHelperInvocation];
        self.facts.structured && causes.into_iter().any(|cause| self.facts.has(cause))
    }

    fn is_uniform_block(&self, variable: Id) -> bool {
        let Some((_, mut block)) = self.pointee(variable).filter(|_| self.op_of(variable) == Op::Variable)
        else {
            return false;
        };
        if let Some(array) = self.definition(block).filter(|found| found.op() != Op::TypeStruct) {
            block = array.id(2);
        }
        self.facts.uniform_blocks.contains(&block)
    }
}
