//! The state that passes share while they change one module.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvkit_core::spec::{AddressingModel, Capability, Decoration, ExecutionMode, Op};
use spirvkit_core::{At, Editor, Id, IdMap, Instruction, Place, Section};

use crate::pool::Pool;
use crate::{Options, capabilities};

/// The operands of an instruction that is being made.
pub type Words = SmallVec<[u32; 12]>;

/// An editor, and what is known about its module.
///
/// Passes keep no lists of uses. They replace a value by giving it an alias, and apply aliases to
/// operands as they walk a function.
pub struct Work<'e> {
    editor: &'e mut Editor,
    pub options: &'e Options,
    pub facts: Facts,
    pub pool: Pool,
    pub scalar_replacement_limit: u32,
    /// Zero for an id that stands for itself. Plain numbers take no memory until they are set.
    aliases: IdMap<u32>,
    /// For each label, its number in the function's latest [`Body`](crate::body::Body).
    pub block_numbers: IdMap<u32>,
    spare_tables: Vec<Table>,
}

/// What holds for the whole module.
pub struct Facts {
    capabilities: FxHashSet<Capability>,
    /// Whether the rules of structured control flow apply.
    pub structured: bool,
    /// Whether pointers are addresses that can be cast and stepped.
    pub physical: bool,
    /// Whether an execution mode rounds or flushes floats otherwise than IEEE 754's default.
    pub unusual_floats: bool,
    /// Whether anything has the `Volatile` decoration.
    pub has_volatile: bool,
    /// The structures with the `Block` decoration.
    pub uniform_blocks: FxHashSet<Id>,
    /// Whether functions can have lines or scopes, which name strings.
    pub has_locations: bool,
}

impl Facts {
    fn new(editor: &Editor) -> Self {
        let capabilities = capabilities::implied(capabilities::declared(editor));
        let model = editor.section(Section::MemoryModel).next().map(|model| AddressingModel(model.word(1)));
        Self {
            structured: capabilities.contains(&Capability::Shader),
            capabilities,
            physical: matches!(model, Some(AddressingModel::Physical32 | AddressingModel::Physical64)),
            unusual_floats: editor.section(Section::ExecutionModes).any(|mode| {
                matches!(
                    ExecutionMode(mode.word(2)),
                    ExecutionMode::DenormFlushToZero
                        | ExecutionMode::RoundingModeRTZ
                        | ExecutionMode::RoundingModeRTPINTEL
                        | ExecutionMode::RoundingModeRTNINTEL
                        | ExecutionMode::FloatingPointModeALTINTEL
                )
            }),
            uniform_blocks: editor
                .section(Section::Annotations)
                .filter(|found| found.op() == Op::Decorate && found.word(2) == Decoration::Block.0)
                .map(|found| found.id(1))
                .collect(),
            has_locations: editor.section(Section::Sources).any(|source| source.op() == Op::String),
            has_volatile: editor.section(Section::Annotations).any(|annotation| match annotation.op() {
                Op::Decorate => annotation.word(2) == Decoration::Volatile.0,
                Op::MemberDecorate => annotation.word(3) == Decoration::Volatile.0,
                _ => false,
            }),
        }
    }

    /// Whether the module declares a capability, itself or through another.
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }
}

impl<'e> Work<'e> {
    pub fn new(editor: &'e mut Editor, options: &'e Options) -> Self {
        Self {
            facts: Facts::new(editor),
            pool: Pool::default(),
            scalar_replacement_limit: options.scalar_replacement_limit,
            aliases: editor.id_map(0),
            block_numbers: editor.id_map(0),
            spare_tables: Vec::new(),
            editor,
            options,
        }
    }

    /// What stands for `id` now.
    #[inline]
    pub fn resolve(&self, id: Id) -> Id {
        resolve(&self.aliases, id)
    }

    /// Makes `new` stand for `old`, whose definition the caller removes.
    #[inline]
    pub fn alias(&mut self, old: Id, new: Id) {
        let new = self.resolve(new);
        if new != old {
            self.aliases.grow(self.editor.dense_ids());
            self.aliases[old] = new.0;
        }
    }

    /// Applies aliases to an instruction's operands.
    #[inline]
    pub fn resolve_uses(&mut self, place: Place) {
        let aliases = &mut self.aliases;
        self.editor.map_uses(place, |id| {
            let next = Id(aliases[id]);
            if next == Id::NONE {
                return id;
            }
            let (last, mut step) = (resolve(aliases, next), id);
            while step != last {
                step = Id(std::mem::replace(&mut aliases[step], last.0));
            }
            last
        });
    }

    /// Applies aliases to all of a function.
    pub fn resolve_function(&mut self, function: Place) {
        let mut next = Some(function);
        while let Some(place) = next.filter(|&place| self.op(place) != Op::FunctionEnd) {
            self.resolve_uses(place);
            next = self.next(place);
        }
    }

    /// Makes `value` stand for the result of the instruction at `place`, which goes.
    #[inline]
    pub fn replace_value(&mut self, place: Place, value: Id) {
        let instruction = self.get(place);
        let (result_type, result) = (instruction.id(1), instruction.id(2));
        // That a value differs between invocations is said of its id, and must not get lost.
        if self.decoration(result, Decoration::NonUniform).is_some() && !self.is_constant(value) {
            if instruction.op() == Op::Phi {
                let position = self.after_phis(place);
                self.move_to(place, position);
            }
            return self.replace(place, Op::CopyObject, &[result_type.0, result.0, value.0]);
        }
        self.alias(result, value);
        self.remove(place);
    }

    /// Adds an instruction with a result type, and gives its new result.
    pub fn emit(&mut self, at: At, op: Op, result_type: Id, operands: &[u32]) -> Id {
        let result = self.fresh_id();
        let mut words = Words::from_slice(&[result_type.0, result.0]);
        words.extend_from_slice(operands);
        self.insert(at, op, &words);
        result
    }

    /// Gives the result of each instruction a fresh id in `names`, for a copy.
    pub fn name_copies(&mut self, originals: &[Place], names: &mut Table) {
        for &place in originals {
            if let Some(result) = self.get(place).result() {
                names.set(result, self.editor.fresh_id().0);
            }
        }
    }

    /// Adds a renamed copy of an instruction, with the name and the decorations of its result.
    #[inline]
    pub fn copy(&mut self, at: At, original: Place, rename: impl FnMut(Id) -> Id) -> Place {
        let copy = self.insert_copy(at, original, rename);
        if let (Some(old), Some(new)) = (self.get(original).result(), self.get(copy).result())
            && self.has_attachments(old)
        {
            self.copy_decorations(old, new);
            self.copy_name(old, new);
        }
        copy
    }

    pub fn copy_name(&mut self, from: Id, to: Id) {
        let name = self.attachments(from).find(|found| found.op() == Op::Name).map(Instruction::place);
        if let Some(name) = name {
            self.insert_copy(At::End(Section::Names), name, |_| to);
        }
    }

    /// Starts a new block, and gives its label.
    pub fn emit_label(&mut self, at: At) -> Id {
        let label = self.fresh_id();
        self.insert(at, Op::Label, &[label.0]);
        label
    }

    /// The opcode that defines `id`, or `OpNop`.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.place_of(id).map_or(Op::Nop, |place| self.op(place))
    }

    /// The definition of `id`, if it has this opcode.
    #[inline]
    pub fn defined_by(&self, id: Id, op: Op) -> Option<Instruction<'_>> {
        self.definition(id).filter(|found| found.op() == op)
    }

    /// The place of each `OpFunction`.
    pub fn functions(&self) -> Vec<Place> {
        let all = self.section(Section::Functions);
        all.filter(|found| found.op() == Op::Function).map(Instruction::place).collect()
    }

    /// The instructions of a function, without its `OpFunctionEnd`.
    #[inline]
    pub fn function(&self, function: Place) -> impl Iterator<Item = Instruction<'_>> + Clone {
        self.starting_at(function).take_while(|found| found.op() != Op::FunctionEnd)
    }

    /// An empty table. Giving it back with [`Self::recycle`] makes the next one cost nothing.
    pub fn table(&mut self) -> Table {
        let mut table =
            self.spare_tables.pop().unwrap_or_else(|| Table { values: self.id_map((0, 0)), age: 0 });
        table.values.grow(self.dense_ids());
        table.clear();
        table
    }

    pub fn recycle(&mut self, table: Table) {
        self.spare_tables.push(table);
    }
}

#[inline]
fn resolve(aliases: &IdMap<u32>, mut id: Id) -> Id {
    while aliases[id] != 0 {
        id = Id(aliases[id]);
    }
    id
}

impl Deref for Work<'_> {
    type Target = Editor;

    #[inline]
    fn deref(&self) -> &Editor {
        self.editor
    }
}

impl DerefMut for Work<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Editor {
        self.editor
    }
}

/// A number for some ids, in a table that is emptied in one step.
pub struct Table {
    values: IdMap<(u32, u32)>,
    age: u32,
}

impl Table {
    pub fn clear(&mut self) {
        self.age += 1;
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<u32> {
        let (age, value) = self.values[id];
        (age == self.age).then_some(value)
    }

    #[inline]
    pub fn set(&mut self, id: Id, value: u32) {
        self.values[id] = (self.age, value);
    }

    /// Reads the table as a renaming, in which most ids stay.
    #[inline]
    pub fn rename(&self, id: Id) -> Id {
        self.get(id).map_or(id, Id)
    }
}
