//! Hints about unrolling, which LLVM has on a loop's branch back and SPIR-V on its header.
//!
//! A loop with a hint gets a continue target and a merge block of its own, which only pass control on.
//! So it has one back edge and shares no block with another loop, whatever shape it had.

use rustc_hash::FxHashMap;
use spirvkit_bitcode::{BlockId, Body, InstId, MetadataId, Module};
use spirvkit_core::Id;
use spirvkit_core::analysis::{Cfg, Dominators, Loops};
use spirvkit_core::spec::{LoopControl, Op};

use super::emit::{Emitter, Val};

/// What a phi gets from one block.
#[derive(Clone, Copy)]
pub(super) struct PhiInput {
    pub phi: InstId,
    pub value: Val,
    pub parent: Id,
}

/// A new block that some edges to `target` go through.
struct Funnel {
    label: Id,
    target: Id,
    /// How many of the blocks that lead to it are still to come.
    awaited: usize,
    inputs: Vec<PhiInput>,
}

/// The loops of one function that have hints. Blocks are known by their labels.
#[derive(Default)]
pub(super) struct HintedLoops {
    /// For each header, the operands of its `OpLoopMerge`.
    merges: FxHashMap<Id, [u32; 3]>,
    funnels: Vec<Funnel>,
    /// The funnel that the edge from one block to another goes through.
    detours: FxHashMap<(Id, Id), usize>,
    /// The merge blocks of loops without a way out.
    unreached: Vec<Id>,
}

/// A count is not kept: it needs SPIR-V 1.4, and a hint must not cost a module its older consumers.
fn control(module: &Module, properties: MetadataId) -> Option<LoopControl> {
    let hint = |&property: &Option<MetadataId>| {
        let (&name, arguments) = module.metadata_operands(property).split_first()?;
        let count = arguments.first().and_then(|&count| module.metadata_bits(count));
        match (module.metadata_string(name)?.strip_prefix("llvm.loop.unroll.")?, count) {
            ("disable", _) | ("count", Some(1)) => Some(LoopControl::DontUnroll),
            ("enable" | "full", _) | ("count", Some(2..)) => Some(LoopControl::Unroll),
            _ => None,
        }
    };
    // Forbidding has the higher value, and wins as it does in LLVM.
    module.metadata_operands(Some(properties)).iter().filter_map(hint).max_by_key(|control| control.0)
}

/// A function's blocks.
pub(super) struct Flow<'f> {
    pub cfg: &'f Cfg,
    pub dominators: &'f Dominators,
    pub labels: &'f [Id],
}

/// For a header and a block outside its loop, the blocks of that very loop that branch there.
type Exits = FxHashMap<(u32, u32), Vec<u32>>;

impl Flow<'_> {
    /// A branch back to an outer header does not count: it goes through that loop's continue target.
    fn exits(&self) -> Exits {
        let (loops, mut exits) = (Loops::new(self.cfg, self.dominators), Exits::default());
        for &source in self.cfg.reverse_post_order() {
            let Some(header) = loops.innermost(source) else { continue };
            for &target in self.cfg.successors(source) {
                if !loops.contains(header, target) && !self.dominators.dominates(target, source) {
                    exits.entry((header, target)).or_default().push(source);
                }
            }
        }
        exits
    }

    fn latches(&self, header: u32) -> impl Iterator<Item = u32> {
        let sources = self.cfg.predecessors(header).iter().copied();
        sources.filter(move |&source| self.dominators.dominates(header, source))
    }
}

impl HintedLoops {
    /// `kind` is the number of the metadata `llvm.loop`.
    pub fn find(e: &Emitter, module: &Module, body: &Body, kind: u32, flow: &Flow<'_>) -> Self {
        let hint = |latch: u32| {
            let branch = InstId::new(body.block(BlockId::new(latch as usize)).end - 1);
            control(module, body.attachment(branch, kind)?)
        };
        let hinted = |&header: &u32| Some((header, flow.latches(header).find_map(hint)?));
        let (mut found, mut exits) = (Self::default(), None);
        for (header, control) in flow.cfg.reverse_post_order().iter().filter_map(hinted) {
            let exits = exits.get_or_insert_with(|| flow.exits());
            let merge = found.merge_block(e, header, flow, exits);
            let continued = found.funnel(e, flow.latches(header), header, flow);
            found.merges.insert(flow.labels[header as usize], [merge.0, continued.0, control.0]);
        }
        found
    }

    /// It takes the way out that the loop's own test has, at its top or its bottom.
    fn merge_block(&mut self, e: &Emitter, header: u32, flow: &Flow<'_>, exits: &Exits) -> Id {
        let tests = std::iter::once(header).chain(flow.latches(header));
        let mut targets = tests.flat_map(|source| flow.cfg.successors(source));
        let Some((exit, sources)) = targets.find_map(|&target| Some((target, exits.get(&(header, target))?)))
        else {
            let merge = e.new_block();
            self.unreached.push(merge);
            return merge;
        };
        self.funnel(e, sources.iter().copied(), exit, flow)
    }

    fn funnel(
        &mut self,
        e: &Emitter,
        sources: impl Iterator<Item = u32>,
        target: u32,
        flow: &Flow<'_>,
    ) -> Id {
        let (label, target, before) = (e.new_block(), flow.labels[target as usize], self.detours.len());
        let index = self.funnels.len();
        self.detours.extend(sources.map(|source| ((flow.labels[source as usize], target), index)));
        self.funnels.push(Funnel { label, target, awaited: self.detours.len() - before, inputs: Vec::new() });
        label
    }

    pub fn is_empty(&self) -> bool {
        self.merges.is_empty()
    }

    /// If `block` is the header of a loop, ends it here, after its phis. The rest goes in a new block.
    pub fn end_header(&self, e: &Emitter, block: Id) {
        if let Some(operands) = self.merges.get(&block) {
            let rest = e.new_block();
            e.effect(Op::LoopMerge, operands);
            e.effect(Op::Branch, &[rest.0]);
            e.builder().switch_to(rest);
        }
    }

    /// The block that `source` branches to, to get to `target`.
    pub fn way(&self, source: Id, target: Id) -> Id {
        self.detours.get(&(source, target)).map_or(target, |&funnel| self.funnels[funnel].label)
    }

    /// Keeps `input`, for a phi in `target`, if its edge goes through a funnel.
    pub fn intercept(&mut self, source: Id, target: Id, input: PhiInput) -> bool {
        let funnel = self.detours.get(&(source, target));
        funnel.map(|&funnel| self.funnels[funnel].inputs.push(input)).is_some()
    }

    /// Notes that the branch from `source` to `target` is written. After a funnel's last branch comes
    /// the funnel, and what it gives to phis is added to `inputs`.
    pub fn leave(&mut self, e: &Emitter, source: Id, target: Id, inputs: &mut Vec<PhiInput>) {
        let Some(funnel) = self.detours.remove(&(source, target)) else { return };
        let funnel = &mut self.funnels[funnel];
        funnel.awaited -= 1;
        if funnel.awaited > 0 {
            return;
        }
        e.builder().switch_to(funnel.label);
        funnel.inputs.sort_by_key(|input| input.phi);
        for group in funnel.inputs.chunk_by(|a, b| a.phi == b.phi) {
            let PhiInput { phi, mut value, .. } = group[0];
            if group.iter().any(|input| input.value != value) {
                let pairs: Vec<_> =
                    group.iter().flat_map(|input| [input.value.id.0, input.parent.0]).collect();
                value = e.op(Op::Phi, value.ty, &pairs);
            }
            inputs.push(PhiInput { phi, value, parent: funnel.label });
        }
        e.effect(Op::Branch, &[funnel.target.0]);
    }

    /// Adds the merge blocks that nothing branches to.
    pub fn finish(&self, e: &Emitter) {
        for &block in &self.unreached {
            e.builder().switch_to(block);
            e.effect(Op::Unreachable, &[]);
        }
    }
}
