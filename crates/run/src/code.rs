//! A program as the machine runs it.

use spirvkit_core::spec::BuiltIn;

use crate::ir::{Access, Custom, Site};
use crate::machine::Compute;
use crate::region::RegionId;

/// The number of a register. No function calls itself, so each has registers of its own.
pub(crate) type Reg = u32;

#[derive(Default)]
pub(crate) struct Code {
    pub functions: Vec<Function>,
    /// The size of each register's scalars, and the bits that it starts with.
    pub registers: Vec<(u8, u64)>,
}

impl Code {
    pub fn add_register(&mut self, size: u8, bits: u64) -> Reg {
        self.registers.push((size, bits));
        self.registers.len() as Reg - 1
    }
}

pub(crate) struct Function {
    pub blocks: Vec<Block>,
    pub parameters: Vec<Reg>,
    pub results: Vec<Reg>,
    /// Whether work-items that are past a block may still need its parameters when others get there.
    pub is_tangled: bool,
}

pub(crate) struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub edges: Vec<Edge>,
    pub site: Site,
    /// Whether it may run while lanes wait at earlier blocks, so that those that spin there do not starve it.
    pub takes_turns: bool,
}

pub(crate) enum Exit {
    Unreachable,
    Jump,
    Branch(Reg),
    Switch(Reg, Vec<(u64, u32)>),
}

/// The edge that a switch takes for `selector`.
pub(crate) fn case_edge(cases: &[(u64, u32)], selector: u64) -> usize {
    cases.binary_search_by_key(&selector, |&(value, _)| value).map_or(0, |at| cases[at].1 as usize)
}

pub(crate) struct Edge {
    pub target: u32,
    pub moves: Vec<Move>,
}

impl Edge {
    /// The target that leaves the function.
    pub const RETURN: u32 = u32::MAX;
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub to: Reg,
    pub from: Reg,
    pub kind: MoveKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MoveKind {
    /// Only the work-items that wait at the target have something in the register.
    Pass,
    /// The same, and nothing needs the source any more.
    Give,
    /// Any work-item may have something in the register.
    Keep,
}

#[repr(u8)]
pub(crate) enum Step {
    Compute(Compute),
    Copy { to: Reg, from: Reg },
    Keep { to: Reg, from: Reg },
    Load(Box<Transfer>),
    Store(Box<Transfer>),
    Locate { to: Reg, from: Reg },
    Declare(RegionId),
    BuiltIn(BuiltIn, u8, Reg),
    Call(u32, Box<Operands>),
    Custom(Custom, Box<Operands>),
}

pub(crate) struct Operands {
    pub inputs: Vec<Reg>,
    pub outputs: Vec<Reg>,
    pub site: Site,
}

/// Where an access goes.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub region: Reg,
    pub base: Reg,
    pub index: Reg,
    pub access: Access,
    pub site: Site,
}

pub(crate) struct Transfer {
    pub place: Place,
    pub values: smallvec::SmallVec<[Reg; 4]>,
}
