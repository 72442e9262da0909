//! The bodies of functions: blocks, branches and phis.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirvkit_bitcode::{
    self as ir, BlockId, Body, Edge, FunctionId, InstId, LocationId, Metadata, MetadataId, Type, TypeId,
    Value,
};
use spirvkit_core::analysis::Cfg;
use spirvkit_core::spec::{LoopControl, Op};
use spirvkit_core::{Block, Function, Id, Instruction};

use super::emit::{Val, mistyped};
use super::{Meaning, Result, Translator, refused};

/// The state of the function that is being translated.
#[derive(Default)]
pub(super) struct Frame<'m> {
    pub body: Body,
    /// The type that it returns; `None` outside a function.
    pub returned: Option<TypeId>,
    pub name: String,
    pub location: Option<LocationId>,
    /// How many values are waiting for another that needs code.
    pub deferred_depth: u32,
    /// Whether every `OpLifetimeStart` and `OpLifetimeStop` names a whole variable, once that is known.
    pub has_whole_lifetimes: Option<bool>,
    /// The ids whose meaning ends with the function.
    locals: Vec<Id>,
    /// Instructions that belong at the start of the function, though they were needed later.
    early: Vec<Range<usize>>,
    phis: Vec<(InstId, BlockId, Instruction<'m>)>,
    /// The hints of each loop, by its header.
    loops: FxHashMap<BlockId, MetadataId>,
}

/// The blocks that can be reached, each after those that dominate it: in the module's order if that will do.
fn block_order(function: Function<'_>) -> Vec<u32> {
    if function.blocks().len() == 1 {
        return vec![0];
    }
    let cfg = Cfg::new(function);
    let reached: Vec<_> = (0..cfg.block_count() as u32).filter(|&block| cfg.is_reachable(block)).collect();
    let follows_one =
        |&block: &u32| cfg.predecessors(block).iter().any(|&from| from < block && cfg.is_reachable(from));
    if reached.iter().skip(1).all(follows_one) { reached } else { cfg.reverse_post_order().to_vec() }
}

impl<'m> Translator<'m> {
    #[inline]
    pub(super) fn define(&mut self, id: Id, val: Val) {
        self.meanings[id] = Meaning::Value(val);
        self.frame.locals.push(id);
    }

    /// What `make` adds goes to the start of the function, so it may use only constants and what is there too.
    pub(super) fn at_entry(&mut self, make: impl FnOnce(&mut Self) -> Result) -> Result {
        let (start, location) = (self.frame.body.instructions.len(), self.frame.location.take());
        let val = make(self);
        self.frame.location = location;
        self.frame.early.push(start..self.frame.body.instructions.len());
        val
    }

    pub(super) fn function(&mut self, function: Function<'m>) -> Result<()> {
        // A declaration has no code, and neither has an entry point that was merged with what it calls.
        let Some(id) = self.callee(function.id()).ok().filter(|_| !function.is_declaration()) else {
            return Ok(());
        };
        self.present = Some(function.definition());
        let arguments = self.begin_body(id)?;
        self.begin_lines(function.id());
        for (parameter, argument) in function.parameters().zip(arguments) {
            self.define(parameter.id(2), argument);
            self.name_value(parameter.id(2), argument);
        }
        let order = block_order(function);
        for (position, &index) in order.iter().enumerate() {
            let (label, block) = (function.block_at(index).id(), BlockId::new(position));
            self.meanings[label] = Meaning::Block(block);
            self.frame.locals.push(label);
            let name = self.names.of(label);
            self.frame
                .body
                .block_names
                .extend((!name.0.is_empty()).then(|| (block, name.text().into_owned())));
        }
        // A line just before the function is still in force in its first block.
        let head = function.indexes().start.saturating_sub(1)..function.block_at(0).indexes().start;
        self.source.range(head).for_each(|instruction| self.follow_line(instruction));
        order.into_iter().try_for_each(|index| self.block(function.block_at(index)))?;
        self.resolve_phis()?;
        self.finish_lines(id);
        self.finish_body(id);
        Ok(())
    }

    /// Gives `kernel` a body that calls `callee` with its own arguments.
    pub(super) fn forwarding_body(&mut self, kernel: FunctionId, callee: FunctionId) -> Result<()> {
        let arguments = self.begin_body(kernel)?;
        self.call(callee, &arguments)?;
        self.end_block(ir::Op::Return(None))?;
        self.finish_body(kernel);
        Ok(())
    }

    fn begin_body(&mut self, id: FunctionId) -> Result<Vec<Val>> {
        let (result, parameters) = self.out.types.signature(self.out[id].ty).ok_or_else(mistyped)?;
        self.frame.returned = Some(result);
        self.frame.name.clone_from(&self.out[id].name);
        self.frame.body.arguments = parameters.to_vec();
        Ok((0..)
            .zip(parameters)
            .map(|(position, &ty)| Val { value: Value::Argument(position), ty })
            .collect())
    }

    fn finish_body(&mut self, id: FunctionId) {
        self.move_early_code();
        let frame = &mut self.frame;
        frame.locals.drain(..).for_each(|id| self.meanings[id] = Meaning::Unknown);
        (frame.returned, frame.has_whole_lifetimes) = (None, None);
        frame.loops.clear();
        // The space is kept for the next function, and each gets a copy of just the right size.
        let mut space = std::mem::take(&mut frame.body.instructions);
        let body = Body { instructions: space.clone(), ..std::mem::take(&mut frame.body) };
        space.clear();
        frame.body.instructions = space;
        self.out.functions[id.index()].body = Some(body);
    }

    fn move_early_code(&mut self) {
        let Frame { body, early, .. } = &mut self.frame;
        if early.is_empty() {
            return;
        }
        let mut is_late = vec![true; body.instructions.len()];
        early.drain(..).for_each(|range| is_late[range].fill(false));
        let mut order: Vec<_> = (0..is_late.len()).collect();
        order.sort_by_key(|&index| is_late[index]);
        let mut places = vec![InstId::new(0); order.len()];
        order.iter().enumerate().for_each(|(place, &index)| places[index] = InstId::new(place));
        let follow = |value: &mut Value| {
            if let Value::Inst(id) = value {
                *id = places[id.index()];
            }
        };
        body.instructions = order.iter().map(|&index| body.instructions[index]).collect();
        body.instructions
            .iter_mut()
            .for_each(|inst| inst.op.for_each_operand_mut(&mut self.out.lists, follow));
        body.value_names.iter_mut().for_each(|(value, _)| follow(value));
        body.attachments.iter_mut().for_each(|(id, _)| *id = places[id.index()]);
        body.block_ends.iter_mut().for_each(|end| *end = places[*end as usize - 1].index() as u32 + 1);
    }

    #[inline]
    fn name_value(&mut self, id: Id, val: Val) {
        let name = self.names.of(id);
        if !name.0.is_empty() {
            self.frame.body.value_names.push((val.value, name.text().into_owned()));
        }
    }

    fn block(&mut self, block: Block<'m>) -> Result<()> {
        for instruction in block.instructions().skip(1) {
            self.present = Some(instruction);
            let first_new = self.frame.body.instructions.len();
            let val = match instruction.op() {
                Op::Phi => self.phi(instruction)?,
                op if op.is_terminator() => return self.terminator(instruction),
                _ => self.instruction(instruction)?,
            };
            if val.ty != self.common.void {
                let id = instruction.id(2);
                let val = self.conform(val, self.ty(instruction.id(1))?)?;
                self.define(id, val);
                if matches!(val.value, Value::Inst(own) if own.index() >= first_new) {
                    self.name_value(id, val);
                }
            }
        }
        Err(refused("its block has no terminator"))
    }

    /// `val`, which must be of type `ty`.
    #[inline]
    pub(super) fn conform(&mut self, val: Val, ty: TypeId) -> Result {
        // A copy of a built-in variable is private, whichever storage class it was declared in.
        if val.ty == ty
            || val.ty == self.common.private_pointer && self.is_pointer(ty) && self.frame.returned.is_some()
        {
            Ok(val)
        } else {
            Err(mistyped())
        }
    }

    fn present_block(&self) -> BlockId {
        BlockId::new(self.frame.body.block_ends.len())
    }

    fn target(&self, label: Id) -> Result<BlockId> {
        match self.meanings[label] {
            Meaning::Block(block) => Ok(block),
            _ => Err(refused(format_args!("{label} is not a block of this function"))),
        }
    }

    fn terminator(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op = match instruction.op() {
            Op::Return => ir::Op::Return(None),
            Op::ReturnValue => ir::Op::Return(Some(self.value(instruction.id(1))?.value)),
            Op::Branch => ir::Op::Branch(self.target(instruction.id(1))?),
            Op::BranchConditional => ir::Op::BranchIf {
                condition: self.value(instruction.id(1))?.value,
                then: self.target(instruction.id(2))?,
                otherwise: self.target(instruction.id(3))?,
            },
            Op::Switch => self.switch(instruction)?,
            Op::Unreachable => ir::Op::Unreachable,
            Op::AbortKHR => {
                let message = self.argument(instruction.id(2))?;
                self.overloaded_call("__spirv_AbortKHR".to_owned(), &[message], self.common.void, false)?;
                ir::Op::Unreachable
            }
            _ => return Err(refused("this instruction is not supported")),
        };
        let repeated =
            op.successors(&self.out.lists).find_map(|target| self.frame.loops.get(&target)).copied();
        self.end_block(op)?;
        repeated.inspect(|&hints| self.annotate("llvm.loop", hints));
        if let (Op::BranchConditional, &[then, otherwise]) = (instruction.op(), instruction.words_from(4)) {
            let weights = [
                self.string_metadata("branch_weights"),
                self.int_metadata(then),
                self.int_metadata(otherwise),
            ];
            let weights = self.tuple(&weights);
            self.annotate("prof", weights);
        }
        Ok(())
    }

    fn end_block(&mut self, terminator: ir::Op) -> Result<()> {
        self.effect(terminator)?;
        let Frame { body, location, .. } = &mut self.frame;
        body.block_ends.push(body.instructions.len() as u32);
        *location = None;
        Ok(())
    }

    /// Attaches metadata to the last instruction.
    pub(super) fn annotate(&mut self, kind: &str, node: MetadataId) {
        let attachment = self.attachment(kind, node);
        let body = &mut self.frame.body;
        body.attachments.push((InstId::new(body.instructions.len() - 1), attachment));
    }

    fn switch(&mut self, instruction: Instruction<'_>) -> Result<ir::Op> {
        let selector = self.value(instruction.id(1))?;
        if !matches!(self.out[selector.ty], Type::Int(..=64)) {
            return Err(refused("only integers of up to 64 bits are supported as the selector"));
        }
        // Of cases with one value, the first holds.
        let (mut cases, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (bits, label) in instruction.switch_cases() {
            let case = Edge { value: self.number(selector.ty, bits).value, block: self.target(label)? };
            cases.extend(seen.insert(case.value).then_some(case));
        }
        let default = self.target(instruction.id(2))?;
        Ok(ir::Op::Switch { selector: selector.value, default, cases: self.out.lists.edges.add(cases) })
    }

    /// Keeps the hints about unrolling for the branches back to the present block.
    pub(super) fn loop_hints(&mut self, merge: Instruction<'_>) {
        let has = |bit: LoopControl| merge.word(3) & bit.0 != 0;
        // Each control from `DependencyLength` on has a parameter.
        let count_at = 4
            + ((merge.word(3) % LoopControl::PartialCount.0) / LoopControl::DependencyLength.0).count_ones();
        let hint = match () {
            () if has(LoopControl::DontUnroll) => vec![self.string_metadata("llvm.loop.unroll.disable")],
            () if has(LoopControl::PartialCount) => {
                vec![
                    self.string_metadata("llvm.loop.unroll.count"),
                    self.int_metadata(merge.word(count_at as usize)),
                ]
            }
            () if has(LoopControl::Unroll) => vec![self.string_metadata("llvm.loop.unroll.enable")],
            () => return,
        };
        let hint = self.tuple(&hint);
        let itself = MetadataId::new(self.out.metadata.len());
        self.add_metadata(Metadata::Node { distinct: true, operands: [Some(itself), Some(hint)].into() });
        self.frame.loops.insert(self.present_block(), itself);
    }

    fn phi(&mut self, instruction: Instruction<'m>) -> Result {
        let last = self.frame.body.instructions.last();
        if !last.is_some_and(|last| last.op.is_terminator() || matches!(last.op, ir::Op::Phi(_))) {
            return Err(refused("it is not at the start of a block that others branch to"));
        }
        let place = (InstId::new(self.frame.body.instructions.len()), self.present_block(), instruction);
        self.frame.phis.push(place);
        let no_edges = self.out.lists.edges.add([]);
        self.emit(ir::Op::Phi(no_edges), self.sized(instruction.id(1))?)
    }

    /// SPIR-V has one value for each block that branches to a phi, and LLVM has one for each edge.
    fn resolve_phis(&mut self) -> Result<()> {
        if self.frame.phis.is_empty() {
            return Ok(());
        }
        let body = &self.frame.body;
        let mut sources = vec![Vec::new(); body.block_ends.len()];
        for from in (0..sources.len()).map(BlockId::new) {
            body.terminator(from)
                .op
                .successors(&self.out.lists)
                .for_each(|to| sources[to.index()].push(from));
        }
        let mut given = FxHashMap::default();
        for (phi, block, instruction) in std::mem::take(&mut self.frame.phis) {
            self.present = Some(instruction);
            given.clear();
            let pairs = instruction.ids_from(3).as_chunks().0.iter();
            given.extend(pairs.filter_map(|&[value, label]| Some((self.target(label).ok()?, value))));
            let ty = self.frame.body[phi].ty;
            let edge = |&block| {
                let id = given
                    .get(&block)
                    .ok_or_else(|| refused("it has no value for a block that branches to it"))?;
                let val = self.value(*id)?;
                // A sampled image is made where it is used, which cannot be in a phi.
                if val.ty == ty && matches!(self.meanings[*id], Meaning::Value(_)) {
                    Ok(Edge { value: val.value, block })
                } else {
                    Err(mistyped())
                }
            };
            let edges = sources[block.index()].iter().map(edge).collect::<Result<Vec<_>>>()?;
            self.frame.body.instructions[phi.index()].op = ir::Op::Phi(self.out.lists.edges.add(edges));
        }
        Ok(())
    }
}
