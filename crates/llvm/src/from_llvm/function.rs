//! Functions, their blocks and the edges between those.

use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spirvkit_bitcode::{
    self as ir, Attribute, AttributeKind, BlockId, Body, FunctionId, GlobalId, InstId, Slot, Value,
};
use spirvkit_core::Id;
use spirvkit_core::analysis::{Cfg, Dominators};
use spirvkit_core::limits::{UNIVERSAL_PARAMETERS, UNIVERSAL_SWITCH_CASES};
use spirvkit_core::spec::{Decoration, FunctionControl, FunctionParameterAttribute, Op};

use super::emit::{MemoryUse, Repr, Ty, Val};
use super::loops::{Flow, HintedLoops, PhiInput};
use super::{Signature, Translator};

/// The state of the function being translated.
pub(super) struct Frame<'a> {
    pub id: FunctionId,
    pub body: &'a Body,
    pub arguments: Vec<Val>,
    /// Private copies of globals.
    pub copies: FxHashMap<GlobalId, Val>,
    /// The variables that stand for phis of images and samplers.
    phi_variables: FxHashMap<InstId, Val>,
    /// Each instruction's result so far, with its block.
    results: Vec<Option<(Val, u32)>>,
    /// The block being translated.
    block: u32,
    dominators: Option<Dominators>,
    labels: Vec<Id>,
    /// For each block, the phis that it leads to, what it gives them, and their blocks.
    outgoing: Vec<Vec<(InstId, Value, Id)>>,
    /// The inputs of phis so far.
    incoming: Vec<PhiInput>,
    loops: HintedLoops,
}

impl Default for Frame<'_> {
    fn default() -> Self {
        static EMPTY: LazyLock<Body> = LazyLock::new(Body::default);
        Self {
            id: FunctionId::new(0),
            body: &EMPTY,
            arguments: Vec::new(),
            copies: FxHashMap::default(),
            phi_variables: FxHashMap::default(),
            results: Vec::new(),
            block: 0,
            dominators: None,
            labels: Vec::new(),
            outgoing: Vec::new(),
            incoming: Vec::new(),
            loops: HintedLoops::default(),
        }
    }
}

impl Frame<'_> {
    /// The result of `inst`, if it is available in the present block.
    #[inline]
    pub fn result(&self, inst: InstId) -> Option<Val> {
        let (value, block) = (*self.results.get(inst.index())?)?;
        let is_available = block == self.block || self.dominators.as_ref()?.dominates(block, self.block);
        is_available.then_some(value)
    }

    /// The label that the present block branches to, to get to `target`.
    fn way_to(&self, target: BlockId) -> Id {
        self.loops.way(self.labels[self.block as usize], self.labels[target.index()])
    }
}

impl<'a> Translator<'a> {
    pub(super) fn signature(&mut self, id: FunctionId) -> Rc<Signature> {
        if let Some(signature) = &self.functions[id.index()].signature {
            return signature.clone();
        }
        let module = self.module;
        let Self { pointees, types, .. } = self;
        let (result, parameters) = module.types.signature(module[id].ty).unwrap_or((module[id].ty, &[]));
        let nodes = (0..parameters.len() as u32).map(|position| pointees.node(id, Value::Argument(position)));
        let nodes: Vec<_> = nodes.chain([pointees.result_node(id)]).collect();
        let typed = |(node, &ty): (_, &ir::TypeId)| {
            pointees.type_of(node, &module[ty], types).unwrap_or(types.get(ty))
        };
        let mut parameters: Vec<_> =
            nodes.into_iter().zip(parameters.iter().chain([&result])).map(typed).collect();
        let signature = Signature {
            id: self.e.builder().reserve_id(),
            result: parameters.pop().unwrap_or(Ty::VOID),
            parameters,
        };
        self.functions[id.index()].signature.insert(Rc::new(signature)).clone()
    }

    /// Begins a function with the id `label` and with the type and attributes of `id`. Gives its parameters.
    pub(super) fn begin_function(&mut self, id: FunctionId, label: Id) -> Vec<Val> {
        let (e, module, signature) = (self.e, self.module, self.signature(id));
        let attributes = |slot| module[id].attributes.map_or(&[][..], |list| module[list].of(slot));
        e.check_limit(signature.parameters.len(), UNIVERSAL_PARAMETERS, "parameters");
        let types: Vec<_> = signature.parameters.iter().map(|&ty| e.id(ty)).collect();
        let (result, control) = (e.id(signature.result), function_control(attributes(Slot::Function)));
        let ids = e.builder().define(label).declare_function(result, control, &types).1;
        e.name(label, &module[id].name);
        self.parameter_attributes(Val { id: label, ty: signature.result }, attributes(Slot::Result));
        let parameters: Vec<_> =
            ids.into_iter().zip(&signature.parameters).map(|(id, &ty)| Val { id, ty }).collect();
        for (position, &parameter) in (0..).zip(&parameters) {
            self.parameter_attributes(parameter, attributes(Slot::Parameter(position)));
            self.parameter_hints(parameter, attributes(Slot::Parameter(position)));
        }
        self.describe_arguments(&module[id], &parameters);
        parameters
    }

    /// Those that are part of how a function is called.
    fn parameter_attributes(&self, parameter: Val, attributes: &[Attribute]) {
        let is_whole = self.e.length(parameter.ty).is_none()
            && self.e.is_int(parameter.ty)
            && self.e.repr(parameter.ty) == Repr::Native;
        for attribute in attributes {
            let own = match *attribute {
                Attribute::Flag(AttributeKind::ZERO_EXT) if is_whole => FunctionParameterAttribute::Zext,
                Attribute::Flag(AttributeKind::SIGN_EXT) if is_whole => FunctionParameterAttribute::Sext,
                Attribute::Type(AttributeKind::BY_VAL, _) => FunctionParameterAttribute::ByVal,
                Attribute::Type(AttributeKind::STRUCT_RET, _) => FunctionParameterAttribute::Sret,
                _ => continue,
            };
            self.e.decorate(parameter.id, Decoration::FuncParamAttr, &[own.0]);
        }
    }

    fn parameter_hints(&self, parameter: Val, attributes: &[Attribute]) {
        for attribute in attributes.iter().filter(|_| self.e.pointer(parameter.ty).is_some()) {
            let own = match *attribute {
                Attribute::Flag(AttributeKind::NO_ALIAS) => FunctionParameterAttribute::NoAlias,
                Attribute::Flag(AttributeKind::NO_CAPTURE) | Attribute::Int(AttributeKind::CAPTURES, 0) => {
                    FunctionParameterAttribute::NoCapture
                }
                Attribute::Flag(AttributeKind::READ_ONLY | AttributeKind::READ_NONE) => {
                    FunctionParameterAttribute::NoWrite
                }
                Attribute::Int(AttributeKind::ALIGN, align)
                    if u32::try_from(align).is_ok_and(u32::is_power_of_two) =>
                {
                    self.e.decorate(parameter.id, Decoration::Alignment, &[align as u32]);
                    continue;
                }
                _ => continue,
            };
            self.e.decorate(parameter.id, Decoration::FuncParamAttr, &[own.0]);
        }
    }

    pub(super) fn declare_function(&mut self, id: FunctionId) {
        let label = self.signature(id).id;
        self.begin_function(id, label);
        self.link(label, &self.module[id].name, self.module[id].linkage, false);
    }

    pub(super) fn define_function(&mut self, id: FunctionId, body: &'a Body) {
        let (e, module, label) = (self.e, self.module, self.signature(id).id);
        self.frame.arguments = self.begin_function(id, label);
        if module[id].convention != ir::CallingConvention::SPIR_KERNEL {
            self.link(label, &module[id].name, module[id].linkage, true);
        }
        let successors = |block| body.terminator(BlockId::new(block as usize)).op.successors(&module.lists);
        let cfg = Cfg::from_successors(body.block_ends.len(), |block| {
            successors(block).map(|target| target.index() as u32)
        });
        self.begin_frame(id, body, &cfg);
        for &block in cfg.reverse_post_order() {
            self.block(BlockId::new(block as usize));
            if e.has_failed() {
                return;
            }
        }
        self.frame.loops.finish(e);
        for PhiInput { phi, value, parent } in std::mem::take(&mut self.frame.incoming) {
            let phi = self.frame.results[phi.index()].map_or(Id::NONE, |(phi, _)| phi.id);
            e.builder().add_incoming(phi, value.id, parent);
        }
        self.name_locals(&cfg);
    }

    fn begin_frame(&mut self, id: FunctionId, body: &'a Body, cfg: &Cfg) {
        let (e, frame) = (self.e, &mut self.frame);
        (frame.id, frame.body) = (id, body);
        frame.copies.clear();
        frame.phi_variables.clear();
        frame.results.clear();
        frame.results.resize(body.instructions.len(), None);
        frame.dominators = (cfg.block_count() > 1).then(|| Dominators::new(cfg));
        frame.labels.clear();
        frame.labels.extend(
            (0..cfg.block_count() as u32)
                .map(|block| if cfg.is_reachable(block) { e.new_block() } else { Id::NONE }),
        );
        frame.loops = match (self.loop_kind, &frame.dominators) {
            (Some(kind), Some(dominators)) if !body.attachments.is_empty() => HintedLoops::find(
                e,
                self.module,
                body,
                kind,
                &Flow { cfg, dominators, labels: &frame.labels },
            ),
            _ => HintedLoops::default(),
        };
        frame.outgoing.clear();
        frame.outgoing.resize(cfg.block_count(), Vec::new());
        for &block in cfg.reverse_post_order() {
            for index in body.block(BlockId::new(block as usize)) {
                let (phi, ir::Op::Phi(edges)) = (InstId::new(index), body.instructions[index].op) else {
                    break;
                };
                // A block that branches here twice is listed twice in LLVM, and once in SPIR-V.
                let mut sources = 0;
                for edge in &self.module[edges] {
                    let outgoing = &mut frame.outgoing[edge.block.index()];
                    if outgoing.last().is_none_or(|&(last, ..)| last != phi) {
                        outgoing.push((phi, edge.value, frame.labels[block as usize]));
                        sources += 1;
                    }
                }
                let has_input =
                    |&from: &u32| frame.outgoing[from as usize].last().is_some_and(|&(last, ..)| last == phi);
                if sources != cfg.predecessors(block).len() || !cfg.predecessors(block).iter().all(has_input)
                {
                    e.fail(Ty::VOID, "the inputs of a phi do not match the blocks that lead to it");
                }
            }
        }
    }

    fn block(&mut self, block: BlockId) {
        let (e, body) = (self.e, self.frame.body);
        self.frame.block = block.index() as u32;
        let label = self.frame.labels[block.index()];
        e.builder().switch_to(label);
        let is_phi = |&index: &usize| matches!(body.instructions[index].op, ir::Op::Phi(_));
        let is_earlier = |record: &ir::DebugRecord| record.before.index() < body.block(block).start;
        let mut records = &body.debug_records[body.debug_records.partition_point(is_earlier)..];
        let after_phis = body.block(block).find(|index| !is_phi(index));
        for index in body.block(block) {
            let (id, inst) = (InstId::new(index), &body.instructions[index]);
            if Some(index) == after_phis {
                self.frame.loops.end_header(e, label);
            }
            if self.debug.is_some() {
                self.debug_before(id, inst, &mut records);
            }
            if inst.op.is_terminator() {
                return self.terminator(&inst.op);
            }
            let result = self.operation(&inst.op, inst.ty, Some(id));
            self.frame.results[index] = Some((result, self.frame.block));
            if let Some(list) = self.decorations_kind.and_then(|kind| body.attachment(id, kind)) {
                self.decorations(result.id, Some(list).filter(|_| result.id != Id::NONE));
            }
            if e.has_failed() {
                return;
            }
        }
    }

    /// The type for the result of `inst`, whose type in LLVM is `ty`.
    #[inline]
    pub(super) fn result_type(&mut self, inst: Option<InstId>, ty: ir::TypeId) -> Ty {
        if !matches!(self.module[ty], ir::Type::Pointer { .. }) {
            return self.types.get(ty);
        }
        let node = inst.and_then(|inst| self.pointees.node(self.frame.id, Value::Inst(inst)));
        self.pointees.type_of(node, &self.module[ty], &self.types).unwrap_or(self.types.get(ty))
    }

    /// The variable that the blocks before `phi` leave its value in, if it cannot be an `OpPhi`.
    pub(super) fn phi_variable(&mut self, phi: InstId, ty: Ty) -> Option<Val> {
        let e = self.e;
        e.bars_phi(ty)
            .then(|| *self.frame.phi_variables.entry(phi).or_insert_with(|| e.local_variable(ty, None)))
    }

    fn terminator(&mut self, op: &ir::Op) {
        let outgoing = std::mem::take(&mut self.frame.outgoing[self.frame.block as usize]);
        let given = |(phi, value, target): (InstId, Value, Id)| {
            let ty = self.result_type(Some(phi), self.frame.body[phi].ty);
            let value = self.value_as(value, ty);
            let stored = self
                .phi_variable(phi, ty)
                .map(|variable| self.e.store(variable, value, MemoryUse::default()));
            stored.is_none().then_some((phi, value, target))
        };
        let values: Vec<_> = outgoing.into_iter().filter_map(given).collect();
        self.branch(op);
        let (e, Frame { labels, block, incoming, loops, .. }) = (self.e, &mut self.frame);
        let (source, parent) = (labels[*block as usize], e.current_block());
        for (phi, value, target) in values {
            let input = PhiInput { phi, value, parent };
            if !loops.intercept(source, target, input) {
                incoming.push(input);
            }
        }
        if !loops.is_empty() {
            op.successors(&self.module.lists)
                .for_each(|target| loops.leave(e, source, labels[target.index()], incoming));
        }
    }

    fn branch(&mut self, op: &ir::Op) {
        let e = self.e;
        let label = |this: &Self, block| this.frame.way_to(block).0;
        match *op {
            ir::Op::Return(None) => e.effect(Op::Return, &[]),
            ir::Op::Return(Some(value)) => {
                let ty = self.signature(self.frame.id).result;
                e.effect(Op::ReturnValue, &[self.value_as(value, ty).id.0])
            }
            ir::Op::BranchIf { condition, then, otherwise } if then != otherwise => e.effect(
                Op::BranchConditional,
                &[self.value(condition).id.0, label(self, then), label(self, otherwise)],
            ),
            ir::Op::Branch(target) | ir::Op::BranchIf { then: target, .. } => {
                e.effect(Op::Branch, &[label(self, target)])
            }
            ir::Op::Switch { selector, default, cases } => {
                self.switch(selector, default, &self.module[cases])
            }
            _ => e.effect(Op::Unreachable, &[]),
        };
    }

    fn switch(&mut self, selector: Value, default: BlockId, cases: &[ir::Edge]) -> Id {
        let (e, mut selector) = (self.e, self.value(selector));
        let mut targets: Vec<_> = cases
            .iter()
            .map(|case| (self.module.bits_of(case.value).unwrap_or(0), self.frame.way_to(case.block)))
            .collect();
        if e.repr(selector.ty) == Repr::Wide {
            // The switch is on the position of the case that matches.
            let wide = std::mem::replace(&mut selector, e.null(Ty::I32));
            for ((position, case), target) in (1..).zip(cases).zip(&mut targets) {
                let matches = e.compare(ir::Predicate::Eq, wide, self.value(case.value));
                (selector, target.0) = (e.select(matches, e.number(Ty::I32, position), selector), position);
            }
        }
        e.check_limit(cases.len(), UNIVERSAL_SWITCH_CASES, "cases in a switch");
        let selector = e.resize(selector, e.container(selector.ty), false);
        e.builder().switch(selector.id, self.frame.way_to(default), &targets);
        Id::NONE
    }

    fn name_locals(&self, cfg: &Cfg) {
        let Frame { body, arguments, results, labels, .. } = &self.frame;
        for (value, name) in &body.value_names {
            let own = match *value {
                Value::Argument(position) => Some(arguments[position as usize]),
                // A cast may have no instruction of its own.
                Value::Inst(id) if !matches!(body[id].op, ir::Op::Cast { .. } | ir::Op::Freeze(_)) => {
                    results[id.index()].map(|(value, _)| value)
                }
                _ => None,
            };
            if let Some(own) = own.filter(|&own| own.id != Id::NONE && self.e.global_op(own).is_none()) {
                self.e.name(own.id, name);
            }
        }
        for (block, name) in
            body.block_names.iter().filter(|(block, _)| cfg.is_reachable(block.index() as u32))
        {
            self.e.name(labels[block.index()], name);
        }
    }
}

fn function_control(attributes: &[Attribute]) -> FunctionControl {
    let control = |attribute: &Attribute| match *attribute {
        Attribute::Flag(AttributeKind::ALWAYS_INLINE) => Some(FunctionControl::Inline),
        Attribute::Flag(AttributeKind::NO_INLINE) => Some(FunctionControl::DontInline),
        _ => None,
    };
    attributes.iter().find_map(control).unwrap_or(FunctionControl::None)
}
