//! Functions and blocks: which is current, and which words are whose.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{BuildError, Builder, Definition};
use crate::spec::{FunctionControl, Op};
use crate::{Id, Section};

/// The parts of a block, in order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// Phis.
    Head,
    /// Variables, which go to the function's first block.
    Variables,
    Body,
    Merge,
    Terminator,
}

/// Words of [`Builder::code`] that belong to one block, and the next such run of the same part.
#[derive(Clone)]
pub(super) struct Run {
    pub words: Range<u32>,
    pub next: Option<u32>,
}

/// The first and last of a linked list of runs.
pub(super) type Runs = Option<(u32, u32)>;

#[derive(Clone)]
pub(super) struct BlockState {
    pub label: Id,
    pub function: u32,
    pub is_begun: bool,
    /// The phis and variables, the body and the merge instruction.
    pub parts: [Runs; 3],
    pub terminator: Option<Range<u32>>,
}

#[derive(Clone)]
pub(super) struct FunctionState {
    pub id: Id,
    /// The `OpFunction` and its parameters.
    pub head: Vec<u32>,
    /// In the order in which they were begun.
    pub blocks: Vec<u32>,
}

/// A switch that waits for its selector's type.
#[derive(Clone)]
pub(super) struct LaterSwitch {
    pub block: u32,
    pub selector: Id,
    pub default: Id,
    pub cases: Vec<(u64, Id)>,
}

#[derive(Clone, Default)]
pub(super) struct Bodies {
    pub functions: Vec<FunctionState>,
    pub blocks: Vec<BlockState>,
    pub runs: Vec<Run>,
    pub later_incoming: FxHashMap<Id, Vec<(Id, Id)>>,
    pub later_switches: Vec<LaterSwitch>,
    function: Option<u32>,
    pub block: Option<u32>,
    /// Whether the current block takes more instructions.
    pub is_open: bool,
    pub in_graph: bool,
    /// The words of [`Builder::code`] from here on are the current block's body, and in no run yet.
    loose: usize,
}

impl Bodies {
    fn add_run(&mut self, block: u32, part: usize, words: Range<usize>) {
        let run = self.runs.len() as u32;
        self.runs.push(Run { words: words.start as u32..words.end as u32, next: None });
        match &mut self.blocks[block as usize].parts[part] {
            Some((_, last)) => self.runs[std::mem::replace(last, run) as usize].next = Some(run),
            empty => *empty = Some((run, run)),
        }
    }

    /// Gives the loose words before `end` to the current block.
    pub fn settle(&mut self, end: usize) {
        let loose = std::mem::replace(&mut self.loose, end)..end;
        if let Some(block) = self.block.filter(|_| !loose.is_empty()) {
            self.add_run(block, 1, loose);
        }
    }

    /// Whether the current block is open and its body empty, given where the written words end.
    pub fn is_before_body(&self, end: usize) -> bool {
        self.is_open
            && self.loose == end
            && self.block.is_some_and(|block| self.blocks[block as usize].parts[1].is_none())
    }

    pub fn is_before_blocks(&self) -> bool {
        self.function.is_some_and(|function| self.functions[function as usize].blocks.is_empty())
    }

    pub fn runs_of(&self, runs: Runs) -> impl Iterator<Item = Range<usize>> {
        let run = |index: u32| &self.runs[index as usize];
        std::iter::successors(runs.map(|(first, _)| run(first)), move |before| before.next.map(run))
            .map(|run| run.words.start as usize..run.words.end as usize)
    }
}

/// Functions and blocks.
impl Builder {
    /// Adds a function with its type, its parameters and its first block, which becomes current.
    /// Returns the function and the parameters. Other functions stay open, and none needs ending.
    pub fn begin_function<const N: usize>(
        &mut self,
        return_type: Id,
        control: FunctionControl,
        parameter_types: [Id; N],
    ) -> (Id, [Id; N]) {
        let (function, parameters) = self.declare_function(return_type, control, &parameter_types);
        self.label();
        (function, std::array::from_fn(|index| parameters[index]))
    }

    /// Adds a function with its type and its parameters, and makes it current. It is a declaration
    /// unless [`Self::label`] or [`Self::switch_to`] gives it a block.
    pub fn declare_function(
        &mut self,
        return_type: Id,
        control: FunctionControl,
        parameter_types: &[Id],
    ) -> (Id, Vec<Id>) {
        let ty = self.aside(|b| b.type_function(return_type, parameter_types));
        let function = self.function(return_type, control, ty);
        (function, parameter_types.iter().map(|&ty| self.function_parameter(ty)).collect())
    }

    /// A block of the current function to branch to now and to [`switch_to`](Self::switch_to) later.
    pub fn new_block(&mut self) -> Id {
        let Some(function) = self.bodies.function else {
            return self.refuse(self.code.len(), BuildError::NoFunction(Op::Label));
        };
        let label = self.result_id(Definition::Block(self.bodies.blocks.len() as u32));
        self.bodies.blocks.push(BlockState {
            label,
            function,
            is_begun: false,
            parts: [None; 3],
            terminator: None,
        });
        label
    }

    /// Makes a block current, along with its function. A reserved id becomes a block of the current
    /// function. A function's id makes that function current, with no block.
    ///
    /// Blocks are laid out in the order in which they first become current, except that one is
    /// held back until a block that leads to it has its place.
    pub fn switch_to(&mut self, target: Id) {
        match self.ids.get(target.0 as usize) {
            Some(&Definition::Block(block)) => self.enter(block),
            Some(&Definition::Function(function)) => self.leave_block(Some(function)),
            Some(Definition::Reserved) => _ = self.aside(|b| b.define(target).label()),
            _ => self.fail(BuildError::Expected { id: target, sort: "a block or a function" }),
        }
    }

    /// The block that instructions go to, or went to until it ended.
    pub fn current_block(&self) -> Option<Id> {
        self.bodies.block.map(|block| self.bodies.blocks[block as usize].label)
    }

    /// Whether there is a current block that has not ended.
    pub fn is_block_open(&self) -> bool {
        self.bodies.is_open
    }

    /// Makes `calls` add to `block`, before its branch if it has one, and then goes back.
    pub fn append_to<T>(&mut self, block: Id, calls: impl FnOnce(&mut Self) -> T) -> T {
        let (function, before) = (self.bodies.function, self.bodies.block);
        let has_ended = before.is_some_and(|block| self.bodies.blocks[block as usize].terminator.is_some());
        let is_nested = has_ended && self.bodies.is_open;
        self.switch_to(block);
        self.bodies.is_open = self.bodies.block.is_some();
        let value = calls(self);
        self.leave_block(function);
        if let Some(block) = before {
            self.enter(block);
            self.bodies.is_open |= is_nested;
        }
        value
    }

    /// Adds to a phi the `value` that it has when control comes from `parent`.
    pub fn add_incoming(&mut self, phi: Id, value: Id, parent: Id) {
        self.bodies.later_incoming.entry(phi).or_default().push((value, parent));
    }

    pub(super) fn enter(&mut self, index: u32) {
        self.bodies.settle(self.code.len());
        let bodies = &mut self.bodies;
        let block = &mut bodies.blocks[index as usize];
        if !std::mem::replace(&mut block.is_begun, true) {
            bodies.functions[block.function as usize].blocks.push(index);
        }
        (bodies.function, bodies.block) = (Some(block.function), Some(index));
        (bodies.is_open, bodies.in_graph) = (block.terminator.is_none(), false);
    }

    fn leave_block(&mut self, function: Option<u32>) {
        self.bodies.settle(self.code.len());
        let bodies = &mut self.bodies;
        (bodies.function, bodies.block, bodies.is_open, bodies.in_graph) = (function, None, false, false);
    }

    pub(super) fn add_structure(&mut self, op: Op, start: usize) -> Id {
        match (op, self.bodies.function) {
            (Op::Label, _) => {
                self.code.truncate(start);
                let label = self.new_block();
                self.switch_to(label);
                label
            }
            (Op::Function, _) => {
                let (id, index) = (self.define_local(op, start), self.bodies.functions.len() as u32);
                self.ids[id.0 as usize] = Definition::Function(index);
                let head = self.line.drain(..).chain(self.code.drain(start..)).collect();
                self.bodies.functions.push(FunctionState { id, head, blocks: Vec::new() });
                self.leave_block(Some(index));
                id
            }
            (Op::Line | Op::NoLine, _) => {
                self.line = self.code.split_off(start);
                Id::NONE
            }
            (Op::FunctionParameter | Op::ExtInst, Some(function)) => {
                let id = self.define_local(op, start);
                self.bodies.functions[function as usize]
                    .head
                    .extend(self.line.drain(..).chain(self.code.drain(start..)));
                id
            }
            (Op::FunctionEnd, Some(_)) => {
                self.code.truncate(start);
                self.leave_block(None);
                Id::NONE
            }
            (Op::GraphARM | Op::GraphEndARM, _) => {
                let id = self.move_to(Section::Functions, op, start);
                self.leave_block(None);
                self.bodies.in_graph = op == Op::GraphARM;
                id
            }
            _ => self.refuse(start, BuildError::NoFunction(op)),
        }
    }

    pub(super) fn add_to_block(&mut self, op: Op, part: Part, start: usize) -> Id {
        let Some(block) = self.bodies.block else { return self.refuse(start, BuildError::NoBlock(op)) };
        let (state, end) = (&self.bodies.blocks[block as usize], self.code.len());
        let has_ended = match part {
            Part::Head | Part::Variables => false,
            Part::Body | Part::Merge => !self.bodies.is_open,
            Part::Terminator => state.terminator.is_some(),
        };
        if has_ended {
            return self.refuse(start, BuildError::AfterTerminator { op, block: state.label });
        }
        let first_block = self.bodies.functions[state.function as usize].blocks[0];
        if part != Part::Body {
            self.bodies.settle(start);
            self.bodies.loose = end;
        }
        match part {
            Part::Head => self.bodies.add_run(block, 0, start..end),
            Part::Variables => self.bodies.add_run(first_block, 0, start..end),
            Part::Body => {}
            Part::Merge => self.bodies.add_run(block, 2, start..end),
            Part::Terminator => {
                self.bodies.blocks[block as usize].terminator = Some(start as u32..end as u32);
                self.bodies.is_open = false;
            }
        }
        self.define_local(op, start)
    }
}
