//! Functions, blocks and calls.

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::Cfg;
use spirvkit_core::spec::{Decoration, FunctionParameterAttribute, Op};
use spirvkit_core::{Block, Function, Id, Instruction, printable};

use super::Lowering;
use crate::finding::Rule;
use crate::ir::{self, Edge, Effect, Exit, Kind, Parts, Value};
use crate::{Error, Options, Result};

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    Ok(Some(match inst.op() {
        Op::FunctionCall => cx.call(inst)?,
        Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => Parts::new(),
        Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => Parts::new(),
        _ => return Ok(None),
    }))
}

/// The blocks of one copy of a function.
#[derive(Default)]
struct Body {
    blocks: FxHashMap<Id, u32>,
    /// What the phis of a block take, by predecessor and block.
    incoming: FxHashMap<(Id, Id), Vec<Id>>,
    /// Where returns go.
    end: u32,
    /// Where it matters who is active: for the merge block of each loop, its header.
    headers: FxHashMap<Id, Id>,
}

impl Lowering<'_> {
    /// Lowers the entry point, and each function that is called but not inlined.
    pub(super) fn functions(&mut self, options: &Options) -> Result<()> {
        while let Some(&index) = self.plan.separate.get(self.out.program.functions.len()) {
            let function = self.module.function_at(index);
            self.site = function.definition().index();
            // The first block stays open for what is set up on first use.
            let [prologue, start] = [(); 2].map(|()| self.function.add_block(Vec::new(), self.site));
            self.function.blocks[prologue as usize].jump(Edge { target: start, arguments: Vec::new() });
            self.block = start;
            self.built_ins.clear();
            let arguments = match self.out.program.functions.is_empty() {
                true => self.interface(function, options)?,
                false => function
                    .parameters()
                    .map(|parameter| self.parameter(parameter.id(1)))
                    .collect::<Result<_>>()?,
            };
            let results = self.inline(function, arguments)?;
            self.end_block(Exit::Return, results, Vec::new());
            self.out.program.functions.push(std::mem::take(&mut self.function));
        }
        Ok(())
    }

    fn parameter(&mut self, ty: Id) -> Result<Parts> {
        self.check_size()?;
        Ok(self.parameters(&self.types.sizes(ty)?))
    }

    /// Gives the current function more parameters.
    pub(super) fn parameters(&mut self, sizes: &[u8]) -> Parts {
        let parameters = self.fresh(sizes);
        self.function.blocks[0].parameters.extend_from_slice(&parameters);
        parameters
    }

    fn call(&mut self, inst: Instruction<'_>) -> Result<Parts> {
        let function =
            self.module.function(inst.id(3)).ok_or_else(|| self.invalid("it names no function"))?;
        if function.is_declaration() {
            let built_in = crate::family::atomic::lower_call(self, inst, &self.link_name(function.id()))?;
            return built_in.ok_or_else(|| self.unresolved(function.id()));
        }
        let arguments: Vec<_> = inst.ids_from(4).iter().map(|&id| self.parts(id)).collect::<Result<_>>()?;
        let sizes: Vec<_> = function
            .parameters()
            .map(|parameter| self.types.sizes(parameter.id(1)))
            .collect::<Result<_>>()?;
        let is_right = arguments.len() == sizes.len()
            && arguments.iter().zip(&sizes).all(|(parts, sizes)| self.has_sizes(parts, sizes));
        if !is_right {
            return Err(self.invalid("its arguments are not those of the function"));
        }
        if self.plan.inlines(function) {
            return self.inline(function, arguments);
        }
        let (number, sizes) = (self.plan.number(function), self.types.sizes(function.definition().id(1))?);
        Ok(self.add(Kind::Call(number), &arguments.concat(), &sizes))
    }

    fn link_name(&self, id: Id) -> String {
        let linkage = self.decorations.find(id, Decoration::LinkageAttributes);
        linkage.map_or_else(
            || id.to_string(),
            |found| spirvkit_core::LiteralString::read(found.parameters).to_string(),
        )
    }

    /// The error that a function or variable has no definition.
    pub(super) fn unresolved(&self, id: Id) -> Error {
        Error::Invalid(format!(
            "the entry point needs `{}`, which is imported; link in a module that exports it",
            printable(&self.link_name(id))
        ))
    }

    pub(super) fn is_by_value(&self, parameter: Id) -> bool {
        let by_value = FunctionParameterAttribute::ByVal.0;
        self.decorations
            .of(parameter)
            .any(|found| found.kind == Decoration::FuncParamAttr && found.value() == by_value)
    }

    /// Lowers a copy of `function` from the current block on, and gives what it returns.
    fn inline(&mut self, function: Function<'_>, arguments: Vec<Parts>) -> Result<Parts> {
        if function.is_declaration() {
            return Err(self.unresolved(function.id()));
        }
        let (caller, site) = (std::mem::take(&mut self.frame), self.site);
        for (parameter, mut parts) in function.parameters().zip(arguments) {
            if self.is_by_value(parameter.id(2)) && parts.len() == 2 {
                parts = self.copy_argument(parameter, [parts[0], parts[1]])?;
            }
            self.frame.values.insert(parameter.id(2), parts);
        }
        let results = self.fresh(&self.types.sizes(function.definition().id(1))?);
        let mut body = Body { end: self.function.add_block(results.to_vec(), site), ..Body::default() };
        let cfg = Cfg::new(function);
        let blocks = || cfg.reverse_post_order().iter().map(|&index| function.block_at(index));
        blocks().try_for_each(|block| self.declare_block(block, &mut body))?;
        let start = self.edge(Id::NONE, function.block_at(0).id(), &body)?;
        self.end_block(Exit::Jump, Parts::new(), vec![start]);
        blocks().try_for_each(|block| self.fill_block(block, &body))?;
        (self.frame, self.site, self.block) = (caller, site, body.end);
        Ok(results)
    }

    fn declare_block(&mut self, block: Block<'_>, body: &mut Body) -> Result<()> {
        let mut parameters = Vec::new();
        for phi in block.instructions().filter(|inst| inst.op() == Op::Phi) {
            let parts = self.fresh(&self.types.sizes(phi.id(1))?);
            self.check_size()?;
            parameters.extend_from_slice(&parts);
            self.frame.values.insert(phi.id(2), parts);
            let mut sources: Vec<_> =
                phi.ids_from(3).as_chunks().0.iter().map(|&[value, source]| (source, value)).collect();
            sources.sort_by_key(|&(source, _)| source);
            sources.dedup_by_key(|&mut (source, _)| source);
            sources.into_iter().for_each(|(source, value)| {
                body.incoming.entry((source, block.id())).or_default().push(value)
            });
        }
        let merge = block.merge().filter(|merge| merge.op() == Op::LoopMerge && self.entry.has_active_sets);
        body.headers.extend(merge.map(|merge| (merge.id(1), block.id())));
        body.blocks.insert(block.id(), self.function.add_block(parameters, block.label().index()));
        Ok(())
    }

    fn fill_block(&mut self, block: Block<'_>, body: &Body) -> Result<()> {
        self.block = body.blocks[&block.id()];
        for inst in block.instructions().filter(|inst| !matches!(inst.op(), Op::Label | Op::Phi)) {
            self.site = inst.index();
            if inst.op().is_terminator() {
                return self.terminator(inst, block.id(), body);
            }
            let is_debug_info = inst.extended().is_some_and(|(set, _)| set.is_debug_info());
            if is_debug_info || (inst.is_non_semantic() && !crate::family::printf::is_debug_printf(inst)) {
                continue;
            }
            let parts = self.instruction(inst)?;
            self.frame.values.extend(inst.result().map(|id| (id, parts)));
        }
        Err(self.invalid("its block has no terminator"))
    }

    fn checked_edge(&self, target: u32, arguments: Vec<Value>) -> Result<Edge> {
        let sizes: Vec<_> =
            self.function.blocks[target as usize].parameters.iter().map(|&value| self.size(value)).collect();
        match self.has_sizes(&arguments, &sizes) {
            true => Ok(Edge { target, arguments }),
            false => Err(self.invalid("what it passes on is not what its target takes")),
        }
    }

    fn edge(&mut self, source: Id, target: Id, body: &Body) -> Result<Edge> {
        let arguments = self.all_parts(body.incoming.get(&(source, target)).map_or(&[], Vec::as_slice))?;
        let target = body.blocks.get(&target).ok_or_else(|| self.invalid("its target is not a block"))?;
        self.checked_edge(*target, arguments.into_vec())
    }

    fn end_block(&mut self, exit: Exit, operands: Parts, edges: Vec<Edge>) {
        let block = &mut self.function.blocks[self.block as usize];
        (block.exit, block.operands, block.edges, block.site) = (exit, operands, edges, self.site);
    }

    /// Ends a block that breaks out of a loop. Invocations that break in different turns are not active
    /// together in it, so an edge back to the header, which is never taken, keeps it within the loop.
    fn leave_loop(&mut self, edge: Edge, header: u32) {
        let always = self.custom(Effect::None, &[], &[1], |call| call.set_uniform(0, 1));
        let back =
            Edge { target: header, arguments: self.function.blocks[header as usize].parameters.clone() };
        self.end_block(Exit::Branch, always, vec![edge, back]);
    }

    fn terminator(&mut self, inst: Instruction<'_>, label: Id, body: &Body) -> Result<()> {
        let mut targets: Vec<_> = inst.branch_targets().collect();
        let (exit, operands) = match inst.op() {
            Op::Branch if let Some(header) = body.headers.get(&inst.id(1)) => {
                let edge = self.edge(label, inst.id(1), body)?;
                self.leave_loop(edge, body.blocks[header]);
                return Ok(());
            }
            Op::Branch if targets.len() == 1 => (Exit::Jump, Parts::new()),
            Op::BranchConditional if targets.len() == 2 && self.component_of(inst.id(1))?.width() == 1 => {
                (Exit::Branch, self.exactly::<1>(inst.id(1))?[..].into())
            }
            Op::Switch if !targets.is_empty() => {
                let selector = self.scalar(inst.id(1))?;
                (
                    Exit::Switch(cases(inst, ir::integer(self.size(selector)).mask(), &mut targets)),
                    [selector][..].into(),
                )
            }
            Op::Return | Op::ReturnValue => {
                let results = self.all_parts(inst.ids_from(1))?;
                let edge = self.checked_edge(body.end, results.into_vec())?;
                self.end_block(Exit::Jump, Parts::new(), vec![edge]);
                return Ok(());
            }
            Op::AbortKHR => {
                self.custom(Effect::Other, &[], &[], |call| {
                    call.for_each_lane(|call, lane| {
                        call.report(Rule::Abort, lane, || "aborted the dispatch".into())
                    });
                    call.halt();
                });
                (Exit::Unreachable, Parts::new())
            }
            Op::Unreachable => (Exit::Unreachable, Parts::new()),
            _ => return Err(self.unsupported(inst)),
        };
        let edges =
            targets.into_iter().map(|target| self.edge(label, target, body)).collect::<Result<_>>()?;
        self.end_block(exit, operands, edges);
        Ok(())
    }
}

/// The sorted cases of a switch. Leaves each of the `targets` once, the default first.
fn cases(switch: Instruction<'_>, mask: u64, targets: &mut Vec<Id>) -> Vec<(u64, u32)> {
    targets.truncate(1);
    let mut numbers = FxHashMap::from_iter([(targets[0], 0)]);
    let mut number = |target| {
        *numbers.entry(target).or_insert_with(|| {
            targets.push(target);
            targets.len() as u32 - 1
        })
    };
    let mut cases: Vec<_> =
        switch.switch_cases().map(|(value, target)| (value & mask, number(target))).collect();
    cases.sort_unstable();
    cases
}
