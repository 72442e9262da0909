//! What the scan learns about a module, and the cursor that rules are written against.

use std::cell::{OnceCell, RefCell};
use std::fmt;
use std::ops::Deref;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{CallGraph, Decorations};
use spirvkit_core::{Environment, Function, IdMap, LiteralString, Module};

use crate::features::Features;
use crate::report::Fault;
use crate::rule::{Check, EntryLimit, Failed, Rule};
use crate::spec::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass,
    Version,
};
use crate::types::{Type, holds};
use crate::{Id, Instruction, Options};

/// Rules can rely on this: every instruction's words are exactly its operands, sections, functions
/// and blocks are in order, and types nest no deeper than the limit, with cycles only through
/// pointers. An id may be undefined or of the wrong sort: every query then answers "none".
pub struct Context<'m> {
    pub module: &'m Module<'m>,
    pub options: &'m Options,
    pub env: Environment,
    pub version: Version,
    pub bound: u32,
    /// The index of the first `OpFunction`, or past the end.
    pub first_function: u32,
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    pub features: Features<'m>,
    pub decorations: Decorations<'m>,
    pub calls: CallGraph,
    pub entry_points: Vec<EntryPoint<'m>>,
    /// The index of each module-scope variable.
    pub global_variables: Vec<u32>,
    pub ids: IdMap<IdInfo>,
    /// The first is [`Type::NONE`].
    pub types: Vec<Type>,
    /// In module order.
    pub watched_uses: Vec<Use>,
    pub uses_by_id: OnceCell<Vec<Use>>,
    /// Uses, in module order, of values from another block than the user's and the entry block.
    pub distant_uses: Vec<Use>,
    /// For each access chain and copy, the pointer that it started from.
    pub origins: OnceCell<FxHashMap<Id, Id>>,
    pub limited: RefCell<Vec<(u32, &'static EntryLimit)>>,
    pub faults: RefCell<Vec<Fault>>,
}

#[derive(Clone, Copy, Default)]
pub struct IdInfo {
    /// The place in `types` of the id's type, or of the id itself if it is a type.
    pub type_slot: u32,
    /// The defining block, counted through the module from 1. Zero outside functions.
    pub block: u32,
    pub op: u16,
    pub flags: u16,
}

impl IdInfo {
    pub const TYPE: u16 = 1;
    /// It has a result type.
    pub const VALUE: u16 = 2;
    /// Its uses are recorded: see `scan::ids::is_watched`.
    pub const WATCHED: u16 = 4;
    pub const NON_SEMANTIC: u16 = 8;
    /// It is a logical pointer, whose uses are restricted, or the type of one.
    pub const LOGICAL_POINTER: u16 = 16;
    /// It is a complete type that values can have.
    pub const RESULT_TYPE: u16 = 32;
    /// It is a module-scope variable, or a module-scope value that names such an id. These are watched.
    pub const LEADS_TO_VARIABLE: u16 = 64;
}

/// Word `at` of the instruction with index `user` is `id`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub id: Id,
    pub user: u32,
    pub at: u32,
}

pub struct EntryPoint<'m> {
    pub instruction: Instruction<'m>,
    pub model: ExecutionModel,
    pub id: Id,
    pub name: LiteralString<'m>,
    pub interface: &'m [Id],
    pub function: Option<Function<'m>>,
    /// The first `OpExecutionMode` or `OpExecutionModeId` of its function for each mode.
    pub modes: Vec<Instruction<'m>>,
    /// The module-scope variables that it uses, through calls and other module-scope values too, sorted.
    pub variables: Vec<Id>,
}

impl<'m> EntryPoint<'m> {
    pub fn mode(&self, mode: ExecutionMode) -> Option<Instruction<'m>> {
        self.modes.iter().copied().find(|declared| declared.word(2) == mode.0)
    }

    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.mode(mode).is_some()
    }
}

impl<'m> Context<'m> {
    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.features.has(capability)
    }

    #[inline]
    pub fn has_any(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|&capability| self.has(capability))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.features.has_extension(name)
    }

    #[inline]
    pub fn is_vulkan(&self) -> bool {
        self.env.is_vulkan()
    }

    /// The opcode that defines `id`, or `OpNop`.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        Op(self.ids[id].op.into())
    }

    #[inline]
    pub fn leads_to_variable(&self, id: Id) -> bool {
        self.ids[id].flags & IdInfo::LEADS_TO_VARIABLE != 0
    }

    /// The type that `id` is.
    #[inline]
    pub fn ty(&self, id: Id) -> &Type {
        self.type_if(id, IdInfo::TYPE)
    }

    /// The type that the value `id` has.
    #[inline]
    pub fn type_of(&self, id: Id) -> &Type {
        self.type_if(id, IdInfo::VALUE)
    }

    #[inline]
    fn type_if(&self, id: Id, flag: u16) -> &Type {
        let info = &self.ids[id];
        if info.flags & flag != 0 { &self.types[info.type_slot as usize] } else { &Type::NONE }
    }

    /// The pointee, element, column or component type.
    #[inline]
    pub fn element(&self, ty: &Type) -> &Type {
        self.ty(ty.element)
    }

    /// What is left of a type without the arrays around it.
    pub fn without_arrays<'c>(&'c self, mut ty: &'c Type) -> &'c Type {
        while ty.is_array() {
            ty = self.element(ty);
        }
        ty
    }

    /// The members of a structure. Other types have none.
    #[inline]
    pub fn members(&self, ty: &Type) -> &'m [Id] {
        let declaration = (ty.op == Op::TypeStruct).then(|| self.module.definition(ty.id)).flatten();
        declaration.map_or(&[], |declaration| declaration.ids_from(2))
    }

    /// Whether it is a structure that is decorated `Block` or `BufferBlock`.
    pub fn is_block(&self, ty: &Type) -> bool {
        let has = |kind| self.decorations.has(ty.id, kind);
        ty.holds(holds::BLOCK) && (has(Decoration::Block) || has(Decoration::BufferBlock))
    }

    /// The module-scope variables.
    pub fn variables(&self) -> impl Iterator<Item = Site<'_>> {
        self.global_variables.iter().map(|&index| self.site_at(index))
    }

    /// The bits of an integer `OpConstant` or `OpConstantNull`, without sign extension past 32.
    #[inline]
    pub fn int_constant(&self, id: Id) -> Option<u64> {
        self.type_of(id).is_int_scalar().then(|| self.module.constant_bits(id)).flatten()
    }

    /// The definition of `id`, or an `OpNop` that stands for the whole module.
    #[inline]
    pub fn def(&self, id: Id) -> Site<'_> {
        self.module.definition(id).map_or_else(|| self.whole(), |instruction| self.site(instruction))
    }

    #[inline]
    pub fn site<'c>(&'c self, instruction: Instruction<'c>) -> Site<'c> {
        Site { cx: self, instruction }
    }

    #[inline]
    pub fn site_at(&self, index: u32) -> Site<'_> {
        self.site(self.module.instruction(index))
    }

    /// Limits each instruction that uses one of these constants, or a constant that is made of one.
    pub fn limit_users(&self, constants: &[Id], limit: &'static EntryLimit) {
        if constants.is_empty() {
            return;
        }
        let mut is_derived = self.module.id_map(false);
        constants.iter().for_each(|&id| is_derived[id] = true);
        for instruction in self.module.instructions() {
            let mut is_user = false;
            instruction.for_each_use(|_, id| is_user |= is_derived[id]);
            match instruction.result() {
                Some(id) if is_user && self.ids[id].block == 0 => is_derived[id] = true,
                _ if is_user => self.site(instruction).limit(limit),
                _ => {}
            }
        }
    }

    /// Runs `check` unless `rule` is off, and reports all that it finds under that rule.
    pub fn under(&self, rule: Rule, check: impl FnOnce() -> Check) -> Check {
        if !self.options.applies(rule) {
            return Ok(());
        }
        let earlier = self.faults.borrow().len();
        let outcome = check();
        self.faults.borrow_mut()[earlier..].iter_mut().for_each(|fault| fault.blame(rule));
        outcome
    }

    /// Where to report what is wrong with the module as a whole.
    pub fn whole(&self) -> Site<'_> {
        self.site(Instruction::new(&[], Fault::WHOLE_MODULE, spirvkit_core::Context::None))
    }

    /// Each user of a watched id, with the number of the word that holds the id, in module order.
    pub fn uses(&self, id: Id) -> impl Iterator<Item = (Site<'_>, usize)> + Clone {
        debug_assert!(self.ids[id].flags & IdInfo::WATCHED != 0, "the uses of {id} are not recorded");
        let sorted = self.uses_by_id.get_or_init(|| {
            let mut uses = self.watched_uses.clone();
            uses.sort_unstable_by_key(|found| u64::from(found.id.0) << 32 | u64::from(found.user));
            uses
        });
        let start = sorted.partition_point(|found| found.id < id);
        let uses = sorted[start..].iter().take_while(move |found| found.id == id);
        uses.map(|found| (self.site_at(found.user), found.at as usize))
    }
}

/// An instruction under check. It derefs to the [`Instruction`].
#[derive(Clone, Copy)]
pub struct Site<'c> {
    pub cx: &'c Context<'c>,
    pub instruction: Instruction<'c>,
}

impl<'c> Deref for Site<'c> {
    type Target = Instruction<'c>;

    #[inline]
    fn deref(&self) -> &Instruction<'c> {
        &self.instruction
    }
}

impl<'c> Site<'c> {
    /// The type in word 1.
    #[inline]
    pub fn result_ty(self) -> &'c Type {
        self.cx.ty(self.id(1))
    }

    /// The type of the value in word `at`, or the result type if that word is it.
    #[inline(always)]
    pub fn type_at(self, at: usize) -> &'c Type {
        if at == 1 && self.op().shape().has_result_type() {
            self.result_ty()
        } else {
            self.cx.type_of(self.id(at))
        }
    }

    /// The definition of the id in word `at`.
    #[inline]
    pub fn def_at(self, at: usize) -> Site<'c> {
        self.cx.def(self.id(at))
    }

    /// The value of the integer constant in word `at`.
    #[inline]
    pub fn constant_at(self, at: usize) -> Option<u64> {
        self.cx.int_constant(self.id(at))
    }

    /// The storage class, if this is a variable.
    #[inline]
    pub fn variable_storage(self) -> Option<StorageClass> {
        matches!(self.op(), Op::Variable | Op::UntypedVariableKHR).then(|| StorageClass(self.word(3)))
    }

    /// The type of what this variable holds.
    #[inline]
    pub fn variable_type(self) -> &'c Type {
        self.cx.ty(if self.op() == Op::UntypedVariableKHR { self.id(4) } else { self.result_ty().element })
    }

    pub fn function(self) -> Option<Function<'c>> {
        self.cx.module.function_containing(self.index())
    }

    /// The specification's name for the operand in word `at`.
    pub fn operand_name(self, at: usize) -> &'static str {
        let (entry, first) = match self.extended() {
            Some((set, number)) if at > 4 => (set.instructions().get(number), 5),
            _ => (self.op().entry(), 1),
        };
        let operands = entry.map_or(&[][..], |entry| entry.operands);
        operands.get(at - first).map_or("an operand", |operand| operand.name)
    }

    /// Lets only some entry points reach this instruction.
    #[inline]
    pub fn limit(self, limit: &'static EntryLimit) {
        self.cx.limited.borrow_mut().push((self.index(), limit));
    }

    /// Reports a fault here, unless the rule is off. [`require!`] is the usual way.
    #[cold]
    #[inline(never)]
    pub fn fail(self, rule: Rule, message: fmt::Arguments<'_>) -> Check {
        if !self.cx.options.applies(rule) {
            return Ok(());
        }
        Fault::record(&mut self.cx.faults.borrow_mut(), self.index(), rule, message);
        Err(Failed)
    }
}
