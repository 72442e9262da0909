//! The few rules that passes rely on to end and not to panic. Validation covers them all.

use spirvkit_core::analysis::Decorations;
use spirvkit_core::spec::{Class, Op};
use spirvkit_core::{Id, IdMap, Instruction, Module, Section};

use crate::Error;

/// Checks that every instruction is known, that ids are defined where they can be seen, and that
/// functions are made of whole blocks.
pub fn check(module: &Module<'_>) -> Result<(), Error> {
    groups(module)?;
    let mut checker = Checker { module, declared: module.id_map(false), scope: 0..0, state: State::Header };
    let mut section = Section::Capabilities;
    for found in module.instructions() {
        let (instruction, op) = (found.index(), found.op());
        let mut misuse = None;
        let read = found.try_for_each_use(|at, id| {
            if !checker.is_visible(found, at, id) {
                misuse.get_or_insert(id);
            }
        });
        if let Some(error) = read.err().filter(|error| error.is_unknown()) {
            return Err(Error::Unknown { instruction, op, reason: error.to_string() });
        }
        // Alias scopes may come before the decorations that name them.
        let is_ordered = checker.state == State::Header
            && !(Op::AliasDomainDeclINTEL..=Op::AliasScopeListDeclINTEL).contains(&op);
        let is_early = is_ordered && std::mem::replace(&mut section, Section::of(op)) > section;
        let reason = match (read, misuse) {
            _ if op.class() == Some(Class::Graph) => "graphs are not supported".to_owned(),
            (Err(error), _) => error.to_string(),
            (_, Some(id)) => format!("{id} is not defined where it can be used"),
            _ if is_early => "it comes after its section".to_owned(),
            _ => match checker.pass(found) {
                Ok(()) => continue,
                Err(reason) => reason.to_owned(),
            },
        };
        return Err(Error::Malformed { instruction, op, reason });
    }
    match module
        .instructions()
        .next_back()
        .filter(|_| !matches!(checker.state, State::Header | State::Between))
    {
        Some(last) => Err(Error::Malformed {
            instruction: last.index(),
            op: last.op(),
            reason: "the module ends inside a function".to_owned(),
        }),
        None => Ok(()),
    }
}

/// Checks that decoration groups are within the limit.
pub fn groups(module: &Module<'_>) -> Result<(), Error> {
    let Some(group) = module.section(Section::Annotations).find(|found| found.op() == Op::DecorationGroup)
    else {
        return Ok(());
    };
    Decorations::new(module).check_groups().map_err(|error| Error::Malformed {
        instruction: group.index(),
        op: group.op(),
        reason: error.to_string(),
    })
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Header,
    Parameters,
    InBlock,
    AfterMerge,
    AfterBlock,
    Between,
}

struct Checker<'m> {
    module: &'m Module<'m>,
    /// The ids outside functions that have been defined or declared so far, and all functions.
    declared: IdMap<bool>,
    /// The indexes of the current function.
    scope: std::ops::Range<u32>,
    state: State,
}

impl Checker<'_> {
    #[inline]
    fn is_visible(&self, user: Instruction<'_>, at: usize, id: Id) -> bool {
        let op = user.op();
        let names_label = match op {
            Op::Branch | Op::SelectionMerge => true,
            Op::BranchConditional | Op::Switch => at > 1,
            Op::LoopMerge => at < 3,
            Op::Phi => at > 3 && at.is_multiple_of(2),
            _ => false,
        };
        if self.declared[id] && !names_label {
            return true;
        }
        let Some(definition) = self.module.definition(id) else { return false };
        let (is_local, is_label) = (self.scope.contains(&definition.index()), definition.op() == Op::Label);
        match self.state {
            _ if names_label => is_local && is_label,
            _ if definition.op() == Op::Function => true,
            State::Header => {
                Section::of(op) != Section::Globals || op == Op::TypeForwardPointer || op.is_ext_inst()
            }
            _ => {
                is_local
                    && (!is_label || op.is_ext_inst())
                    && (definition.index() < user.index() || op == Op::Phi && at > 1)
            }
        }
    }

    #[inline]
    fn pass(&mut self, found: Instruction<'_>) -> Result<(), &'static str> {
        if let Some(result) = found.result() {
            if result == Id::NONE || result.0 >= self.module.header().bound {
                return Err("its result is outside the id bound");
            }
            if self.module.definition_index(result) != Some(found.index()) {
                return Err("its result is defined twice");
            }
            if matches!(self.state, State::Header | State::Between) {
                self.declared[result] = true;
            }
        }
        self.state = match (self.state, found.op()) {
            (state, Op::Line | Op::NoLine) => state,
            (State::Header | State::Between, Op::Function) => {
                self.scope = self.module.function(found.id(2)).map_or(0..0, |function| function.indexes());
                State::Parameters
            }
            (State::Parameters, Op::FunctionParameter) => State::Parameters,
            (State::Parameters | State::AfterBlock, Op::Label) => State::InBlock,
            (State::Parameters | State::AfterBlock, Op::FunctionEnd) => State::Between,
            (_, Op::Function | Op::FunctionParameter | Op::Label | Op::FunctionEnd) => {
                return Err("it is out of place");
            }
            (State::Header, Op::TypeForwardPointer) => {
                self.declared[found.id(1)] = true;
                State::Header
            }
            (State::InBlock, Op::SelectionMerge | Op::LoopMerge) => State::AfterMerge,
            (State::AfterMerge, op) if op.is_branch() => State::AfterBlock,
            (State::InBlock, op) if op.is_terminator() => State::AfterBlock,
            (State::InBlock, Op::FunctionCall) if !self.fits_callee(found) => {
                return Err("it does not fit its callee");
            }
            // This is the only place where spirv-val takes it.
            (State::InBlock, Op::ConstantPipeStorage) => State::InBlock,
            (State::InBlock, op) if op.is_type() || op.is_constant() => {
                return Err("it is inside a function");
            }
            (State::InBlock | State::Header, _) => self.state,
            (State::Between | State::Parameters, op) if op.is_ext_inst() => self.state,
            (State::AfterMerge, _) => return Err("it parts a merge instruction from its branch"),

            _ => return Err("it is outside any block"),
        };
        Ok(())
    }

    fn fits_callee(&self, call: Instruction<'_>) -> bool {
        self.module
            .function(call.id(3))
            .is_some_and(|callee| callee.parameters().count() == call.ids_from(4).len())
    }
}
