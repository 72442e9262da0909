//! Where each instruction belongs.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use rustc_hash::FxBuildHasher;

use super::blocks::Part;
use super::{BuildError, Builder, Definition, NextResult};
use crate::limits::MAX_INSTRUCTION_WORDS;
use crate::spec::{self, ExtInstSet, Op, StorageClass};
use crate::{Context, Id, Instruction, Section};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// At the end of the current block.
    Body,
    /// At the start or the very end of the current block.
    Block(Part),
    Section(Section),
    /// In a section, unless an equal instruction is there already.
    Shared(Section),
    /// It begins or ends a function, a block or a graph, or goes with a function's parameters.
    Structure,
    /// Its operands decide, or what is current.
    Varies,
    /// The grammar does not have it: in the current block, or else among the globals.
    Unknown,
}

impl Place {
    /// The place of each opcode.
    pub(super) fn table() -> &'static [Self] {
        static TABLE: LazyLock<Vec<Place>> = LazyLock::new(|| {
            let mut table = vec![Place::Unknown; Op::all().map(|op| op.0 as usize + 1).max().unwrap_or(0)];
            Op::all().for_each(|op| table[op.0 as usize] = Place::of(op));
            table
        });
        &TABLE
    }

    fn of(op: Op) -> Self {
        match op {
            Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label => Self::Structure,
            Op::GraphARM | Op::GraphEndARM => Self::Structure,
            Op::Variable | Op::UntypedVariableKHR | Op::Line | Op::NoLine => Self::Varies,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => Self::Varies,
            Op::Phi => Self::Block(Part::Head),
            Op::SelectionMerge | Op::LoopMerge | Op::LoopControlINTEL => Self::Block(Part::Merge),
            Op::GraphEntryPointARM => Self::Section(Section::Functions),
            Op::Undef | Op::PoisonKHR | Op::TypeForwardPointer | Op::AsmTargetINTEL => {
                Self::Shared(Section::Globals)
            }
            Op::AsmINTEL
            | Op::GraphConstantARM
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL
            | Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => Self::Section(Section::Globals),
            _ if op.is_terminator() => Self::Block(Part::Terminator),
            _ if op.is_spec_constant() => Self::Section(Section::Globals),
            _ if op.is_type() || op.is_constant() => Self::Shared(Section::Globals),
            Op::String => Self::Shared(Section::Sources),
            Op::DecorationGroup => Self::Section(Section::Annotations),
            _ => match Section::of(op) {
                Section::Globals => Self::Body,
                section @ (Section::Sources | Section::Names | Section::Processes) => Self::Section(section),
                section => Self::Shared(section),
            },
        }
    }
}

/// Whether an instruction of a debug-info set describes code, and not a type, a scope or a source.
fn is_debug_code(set: ExtInstSet, number: u32) -> bool {
    const NAMES: [&str; 7] = [
        "DebugScope",
        "DebugNoScope",
        "DebugDeclare",
        "DebugValue",
        "DebugLine",
        "DebugNoLine",
        "DebugFunctionDefinition",
    ];
    set.instructions().get(number).is_some_and(|entry| NAMES.contains(&entry.name))
}

/// The opcode that a decoration or execution mode needs if its parameters are ids.
fn form_with_ids(instruction: Instruction<'_>) -> Option<Op> {
    let (op, entry) = match instruction.op() {
        Op::Decorate => (Op::DecorateId, spec::Decoration(instruction.word(2)).entry()),
        Op::MemberDecorate => (Op::MemberDecorateIdEXT, spec::Decoration(instruction.word(3)).entry()),
        Op::ExecutionMode => (Op::ExecutionModeId, spec::ExecutionMode(instruction.word(2)).entry()),
        _ => return None,
    };
    entry?.operands.first()?.kind.is_id_use().then_some(op)
}

impl Builder {
    fn written(&self, start: usize) -> Instruction<'_> {
        Instruction::new(&self.code[start..], 0, Context::None)
    }

    /// [`Self::commit`] for all but the commonest case.
    pub(super) fn commit_elsewhere(&mut self, op: Op, place: Place, start: usize) -> Id {
        let words = self.code.len() - start;
        if words > MAX_INSTRUCTION_WORDS {
            return self.refuse(start, BuildError::TooLong { op, words });
        }
        match place {
            Place::Unknown if op.0 > u32::from(u16::MAX) => self
                .refuse(start, BuildError::Malformed { op, error: crate::OperandError::UnknownOpcode(op) }),
            Place::Body | Place::Unknown if self.bodies.in_graph => {
                self.move_to(Section::Functions, op, start)
            }
            Place::Unknown if !self.bodies.is_open => self.move_to(Section::Globals, op, start),
            Place::Body | Place::Unknown => self.add_to_block(op, Part::Body, start),
            Place::Block(part) => self.add_to_block(op, part, start),
            Place::Section(section) => self.move_to(section, op, start),
            Place::Shared(section) => self.share(section, op, start),
            Place::Structure => self.add_structure(op, start),
            Place::Varies => self.commit_elsewhere(op, self.place_of(self.written(start)), start),
        }
    }

    /// Drops the instruction begun at `start`. The caller still gets an id to go on with.
    pub(super) fn refuse(&mut self, start: usize, error: BuildError) -> Id {
        self.fail(error);
        self.code.truncate(start);
        self.result_id(Definition::Local(Id::NONE))
    }

    fn place_of(&self, instruction: Instruction<'_>) -> Place {
        let global = Place::Section(Section::Globals);
        let in_code = self.bodies.is_open || self.bodies.in_graph;
        match instruction.op() {
            Op::Variable | Op::UntypedVariableKHR if instruction.get(3) == Some(StorageClass::Function) => {
                Place::Block(Part::Variables)
            }
            // Phis and variables may still follow, and go ahead of the body.
            Op::Line | Op::NoLine
                if self.bodies.is_before_body(self.code.len() - instruction.words().len()) =>
            {
                Place::Block(Part::Head)
            }
            Op::Line | Op::NoLine if in_code => Place::Body,
            Op::Line | Op::NoLine => Place::Structure,
            op if op.is_ext_inst() => match self.context_of_set(instruction.id(3)) {
                Context::Set(set) if set.is_debug_info() && !is_debug_code(set, instruction.word(4)) => {
                    global
                }
                Context::Set(set) if set.is_debug_info() && self.bodies.is_before_blocks() => {
                    Place::Structure
                }
                // These name functions and graphs, and may not refer ahead.
                Context::Set(
                    ExtInstSet::ClspvReflection | ExtInstSet::VkspReflection | ExtInstSet::GraphDebugInfo,
                ) => Place::Section(Section::Functions),
                Context::NonSemanticSet if !in_code && self.bodies.functions.is_empty() => global,
                Context::NonSemanticSet if !in_code => Place::Section(Section::Functions),
                _ => Place::Body,
            },
            _ => global,
        }
    }

    pub(super) fn move_to(&mut self, section: Section, op: Op, start: usize) -> Id {
        if section == Section::Globals {
            self.has_late_globals |= matches!(self.next, NextResult::Given(_));
            self.sections[section as usize].append(&mut self.line);
        }
        let id = self.define_local(op, start);
        if section == Section::Globals && id != Id::NONE {
            self.ids[id.0 as usize] = Definition::Global(self.sections[section as usize].len() as u32);
        } else if op == Op::ExtInstImport {
            self.imports.push((id, Context::of_import(self.written(start).string(2))));
        }
        self.sections[section as usize].extend_from_slice(&self.code[start..]);
        self.code.truncate(start);
        id
    }

    fn share(&mut self, section: Section, op: Op, start: usize) -> Id {
        if let Some(op) = form_with_ids(self.written(start)) {
            self.code[start] = Instruction::first_word(op, self.code.len() - start);
        }
        let next = if op.shape().has_result() { self.next } else { NextResult::Any };
        let (words, equal) = (self.code.len() - start, self.find_equal(section, &self.code[start..]));
        if let (Ok(id), NextResult::Any) = (equal, next) {
            self.code.truncate(start);
            return id;
        }
        let id = self.move_to(section, op, start);
        if let (Err(hash), false) = (equal, next == NextResult::Distinct) {
            self.shared[section as usize]
                .insert(hash, (self.sections[section as usize].len() - words) as u32);
        }
        id
    }

    /// The result of the shared instruction that equals `words`, or else a free hash for them.
    fn find_equal(&self, section: Section, words: &[u32]) -> Result<Id, u32> {
        let shape = Op(words[0] & 0xffff).shape();
        let operands = shape.first_argument();
        let result = operands - usize::from(shape.has_result());
        let mut hash = FxBuildHasher.hash_one(words) as u32;
        while let Some(&offset) = self.shared[section as usize].get(&hash) {
            let found = self.sections[section as usize].get(offset as usize..offset as usize + words.len());
            if let Some(found) = found
                && found[..result] == words[..result]
                && found[operands..] == words[operands..]
            {
                return Ok(Id(found[result..operands].first().copied().unwrap_or(0)));
            }
            hash = hash.wrapping_add(1);
        }
        Err(hash)
    }
}
