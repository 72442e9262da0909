//! The executor's own form of a program: scalars in SSA form, with blocks that take parameters.
//!
//! Vectors and aggregates are split into scalars. A pointer is two of them: its address, and the region
//! of memory that it was derived from. Every access is checked against that region.

mod addresses;
mod allocate;
mod chains;
mod emit;
mod promote;
mod schedule;
mod selects;
mod simplify;
mod spinning;
mod tidy;
mod unroll;
mod values;

use std::sync::Arc;

pub(crate) use emit::emit;
use smallvec::SmallVec;
use spirvkit_core::analysis::Cfg;
use spirvkit_core::spec::BuiltIn;
use spirvkit_eval::{Chain, Operation};
pub(crate) use values::{Value, Values, integer};

use crate::Checks;
use crate::machine::Call;
use crate::region::{Region, RegionId};

/// The scalars of a value, in the order of its type.
pub(crate) type Parts = SmallVec<[Value; 4]>;

/// The index of the module's instruction that something comes from.
pub(crate) type Site = u32;

/// A load or store of `count` neighbouring scalars, at `base + index * scale + displacement`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub size: u8,
    pub count: u8,
    pub alignment: u32,
    /// A pointer's region follows its address among the values, until promotion is over.
    pub is_pointer: bool,
    pub is_index_signed: bool,
    pub scale: i64,
    pub displacement: i64,
}

impl Access {
    /// How many operands say where the access goes: the region, the base and the index.
    pub const PLACE: usize = 3;

    pub fn new(size: u8, count: u8, alignment: u32) -> Self {
        Self { size, count, alignment, is_pointer: false, is_index_signed: true, scale: 0, displacement: 0 }
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.size) * u64::from(self.count)
    }
}

/// What a [`Custom`] instruction does besides giving its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Nothing: it may be dropped, and an uninitialised operand makes its results uninitialised.
    None,
    /// Its operands leave the work-item, so an uninitialised one is a finding.
    Output,
    /// The same, and it accesses `size` bytes at the pointer that its operands start with.
    Atomic { size: u8, overwrites: bool },
    /// It only keeps the books of a check.
    Bookkeeping,
    /// It must run, but may ignore operands, as a broadcast does those of most work-items.
    Other,
}

/// An instruction that is carried out by a function of its own.
#[derive(Clone)]
pub(crate) struct Custom {
    pub run: Arc<dyn Fn(&mut Call<'_, '_>) + Send + Sync>,
    pub effect: Effect,
}

impl Custom {
    pub fn new(effect: Effect, run: impl Fn(&mut Call<'_, '_>) + Send + Sync + 'static) -> Self {
        Self { run: Arc::new(run), effect }
    }
}

#[derive(Clone)]
pub(crate) enum Kind {
    Compute(Operation),
    /// Two operations. The second result is what passes between them.
    Chain(Chain),
    Copy,
    /// A copy that leaves the other work-items' values as they are.
    Keep,
    Load(Access),
    Store(Access),
    /// An address and its region to the address alone. The region can then be found from any number.
    Expose,
    /// An address to the region that it is in, or nearest to.
    Locate,
    /// A private variable's life begins.
    Declare(RegionId),
    /// Zero, standing for the bytes of a variable that nothing has written, or for an `OpUndef`.
    Undefined(RegionId, u64),
    BuiltIn(BuiltIn, u8),
    Call(u32),
    Custom(Custom),
}

#[derive(Clone)]
pub(crate) struct Inst {
    pub kind: Kind,
    pub operands: Parts,
    pub results: Parts,
    pub site: Site,
}

impl Inst {
    pub fn new(kind: Kind, operands: &[Value], results: &[Value], site: Site) -> Self {
        Self { kind, operands: operands.into(), results: results.into(), site }
    }

    /// Whether it must run although its results are unused. A load may be out of bounds.
    fn has_effect(&self) -> bool {
        match &self.kind {
            Kind::Load(_) | Kind::Store(_) | Kind::Declare(_) | Kind::Call(_) => true,
            Kind::Custom(custom) => custom.effect != Effect::None,
            _ => false,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Edge {
    pub target: u32,
    pub arguments: Vec<Value>,
}

/// How a block ends.
#[derive(Clone, Default)]
pub(crate) enum Exit {
    #[default]
    Unreachable,
    Jump,
    /// The first edge if the operand is true, else the second.
    Branch,
    /// Sorted values of the operand, each with its edge. Edge 0 is the default.
    Switch(Vec<(u64, u32)>),
    /// Gives the operands as the function's results. A function has at most one.
    Return,
}

#[derive(Clone, Default)]
pub(crate) struct Block {
    pub parameters: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub operands: Parts,
    pub edges: Vec<Edge>,
    pub site: Site,
}

impl Block {
    pub fn jump(&mut self, edge: Edge) {
        (self.exit, self.operands, self.edges) = (Exit::Jump, Parts::new(), vec![edge]);
    }

    /// The values that its exit uses.
    fn exit_uses(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.arguments))
    }

    fn uses(&mut self) -> impl Iterator<Item = &mut Value> {
        let exit = self.operands.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.arguments));
        self.insts.iter_mut().flat_map(|inst| &mut inst.operands).chain(exit)
    }

    fn definitions(&self) -> impl Iterator<Item = Value> {
        self.parameters.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }
}

/// Block 0 is the entry, and its parameters are the function's.
#[derive(Clone, Default)]
pub(crate) struct Function {
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn add_block(&mut self, parameters: Vec<Value>, site: Site) -> u32 {
        self.blocks.push(Block { parameters, site, ..Block::default() });
        self.blocks.len() as u32 - 1
    }

    fn cfg(&self) -> Cfg {
        let targets = |block: u32| self.blocks[block as usize].edges.iter().map(|edge| edge.target);
        Cfg::from_successors(self.blocks.len(), targets)
    }

    /// Keeps only the blocks of `order`, in that order.
    fn reorder(&mut self, order: &[u32]) {
        let mut places = vec![0; self.blocks.len()];
        (0..).zip(order).for_each(|(place, &block)| places[block as usize] = place);
        self.blocks = order.iter().map(|&block| std::mem::take(&mut self.blocks[block as usize])).collect();
        let edges = self.blocks.iter_mut().flat_map(|block| &mut block.edges);
        edges.for_each(|edge| edge.target = places[edge.target as usize]);
    }
}

/// Function 0 is the entry point.
pub(crate) struct Program {
    pub functions: Vec<Function>,
    pub values: Values,
    pub regions: Vec<Region>,
    pub checks: Checks,
}

/// Each round can free the variables that the last round's variables pointed to, or unroll one more level of loops.
const ROUNDS: usize = 16;

impl Program {
    /// Folds, moves variables into values, and drops what is dead.
    pub fn optimize(&mut self) {
        let (is_alone, mut budget) = (self.functions.len() == 1, unroll::BUDGET);
        for index in 0..self.functions.len() {
            let mut function = std::mem::take(&mut self.functions[index]);
            for round in 0..=ROUNDS {
                tidy::blocks(&mut function, &mut self.values);
                let has_folded_flow = simplify::run(&mut function, &mut self.values, &self.regions);
                tidy::blocks(&mut function, &mut self.values);
                tidy::dead_code(&mut function, &mut self.values);
                let may_go_on = round < ROUNDS
                    && (promote::run(&mut function, self, is_alone)
                        || has_folded_flow
// The check for uninitialised values must see each branch.
|| !self.checks.uninit && selects::run(&mut function, &mut self.values)
                        || unroll::run(&mut function, &mut self.values, &mut budget));
                if !may_go_on {
                    break;
                }
            }
            addresses::drop_stored_regions(&mut function);
            self.functions[index] = function;
        }
    }
}
