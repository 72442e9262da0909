//! A kernel that is ready to run, and what messages say of its parts.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::Names;
use spirvkit_core::limits::MAX_PRIVATE_BYTES;
use spirvkit_core::spec::{ExtInstSet, Op};
use spirvkit_core::{Id, Instruction, Module, printable};
use spirvkit_eval::Scalar;

use crate::allocation::Footprint;
use crate::code::{Block, Code};
use crate::ir::{self, Kind, Site};
use crate::lower::{self, EntryPoint, Grouping, Slot};
use crate::machine::CHUNK;
use crate::region::{Region, RegionId, Space};
use crate::{Checks, Error, Location, Options, Parameter, Pipe, Result, check};

/// Enough lanes to hide the time between instructions, and few enough that registers stay in the cache.
const BATCH_LANES: u64 = 1024;

/// Batches of kernels with many registers or much private memory get fewer lanes, to stay within this many bytes.
const BATCH_BYTES: u64 = 64 << 20;

pub(crate) struct Prepared {
    pub module: Module<'static>,
    pub name: String,
    pub is_shader: bool,
    pub code: Code,
    pub footprint: Footprint,
    pub regions: Vec<Region>,
    pub parameters: Vec<Parameter>,
    pub slots: Vec<Slot>,
    pub pipes: Vec<(Id, Pipe)>,
    pub checks: Checks,
    pub address: Scalar,
    pub grouping: Grouping,
    /// Whether it has local memory, but neither a barrier nor a way to tell the members of a group apart.
    pub is_for_single_items: bool,
    pub local_size: Option<[u64; 3]>,
    pub subgroup_size: u32,
    /// The lanes in a batch that need not be a work-group.
    pub lanes: u64,
    /// How many of those are best in one row.
    pub row_length: u64,
    names: OnceLock<FxHashMap<Id, String>>,
    /// The indexes of the instructions after which another source line holds, or none.
    line_changes: OnceLock<Vec<u32>>,
}

impl Prepared {
    pub fn new(module: &Module<'_>, options: &Options) -> Result<Self> {
        let entry = EntryPoint::find(module, options.entry.as_deref())?;
        let lowered = lower::lower(module, &entry, options)?;
        let mut program = lowered.program;
        program.optimize();
        if options.checks.uninit {
            check::instrument(&mut program);
        }
        let private_bytes = private_bytes(&program)?;
        let code = ir::emit(&mut program);
        let footprint = Footprint::new(&code.registers, private_bytes, options.checks);
        Ok(Self {
            module: module.clone().into_owned(),
            name: entry.name,
            is_shader: entry.is_shader,
            row_length: row_length(&code, &lowered.slots),
            code,
            footprint,
            regions: program.regions,
            parameters: lowered.parameters,
            slots: lowered.slots,
            pipes: lowered.pipes,
            checks: options.checks,
            address: lowered.address,
            grouping: lowered.grouping,
            is_for_single_items: lowered.grouping == Grouping::ForMemory && !lowered.sees_groups,
            local_size: lowered.local_size,
            subgroup_size: lowered.subgroup_size,
            lanes: (BATCH_BYTES / footprint.lane_bytes.max(1)).clamp(CHUNK as u64, BATCH_LANES),
            names: OnceLock::new(),
            line_changes: OnceLock::new(),
        })
    }

    /// A buffer or variable for a message.
    pub fn describe(&self, region: RegionId) -> String {
        let region = &self.regions[region.index()];
        if let Some(index) = region.parameter {
            return self.parameters[index].describe(index);
        }
        let kind = match region.space {
            Space::Private => "private",
            Space::Local => "local",
            Space::Global if region.is_read_only => "constant",
            Space::Global => "global",
        };
        let Some(name) = self.names.get_or_init(|| self.variable_names()).get(&region.source) else {
            return format!("the {kind} variable {}", region.source);
        };
        // Clang puts the kernel's name before those of its local variables.
        let name = name.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
        format!("the {kind} variable `{}`", printable(name))
    }

    fn variable_names(&self) -> FxHashMap<Id, String> {
        let names = Names::new(&self.module);
        let mut found: FxHashMap<_, _> =
            self.regions.iter().map(|region| (region.source, names.of(region.source).to_string())).collect();
        for declare in self.module.instructions().filter(|&inst| debug_name(inst) == Some("DebugDeclare")) {
            if let Some(name) =
                self.module.definition(declare.id(5)).and_then(|variable| self.string(variable.id(5)))
            {
                found.insert(declare.id(6), name);
            }
        }
        found.retain(|_, name| !name.is_empty());
        found
    }

    fn string(&self, id: Id) -> Option<String> {
        self.module
            .definition(id)
            .filter(|found| found.op() == Op::String)
            .map(|found| found.string(2).to_string())
    }

    /// An instruction, with the source line that is in force at it.
    pub fn location(&self, site: Site) -> Location {
        let changes = self.line_changes.get_or_init(|| {
            self.module.instructions().filter(|&inst| changes_line(inst)).map(Instruction::index).collect()
        });
        let before = &changes[..changes.partition_point(|&index| index < site)];
        let marker = before.last().map(|&index| self.module.instruction(index));
        let number = |id| self.module.constant_bits(id).map(|bits| bits as u32);
        let (file, line, column) = match marker {
            Some(line) if line.op() == Op::Line => (self.string(line.id(1)), line.get(2), line.get(3)),
            Some(line) if debug_name(line) == Some("DebugLine") => {
                let file = self.module.definition(line.id(5)).and_then(|source| self.string(source.id(5)));
                (file, number(line.id(6)), number(line.id(8)))
            }
            _ => (None, None, None),
        };
        let [line, column] = [line, column].map(|number| number.filter(|&number| number > 0));
        Location { instruction: site, op: self.module.instruction(site).op(), file, line, column }
    }
}

fn changes_line(inst: Instruction<'_>) -> bool {
    inst.op().is_terminator()
        || matches!(inst.op(), Op::FunctionEnd | Op::Line | Op::NoLine)
        || matches!(debug_name(inst), Some("DebugLine" | "DebugNoLine"))
}

/// The name of an instruction of any of the debug-information sets.
fn debug_name(inst: Instruction<'_>) -> Option<&'static str> {
    let (set, number): (ExtInstSet, _) = inst.extended().filter(|(set, _)| set.is_debug_info())?;
    Some(set.instructions().get(number)?.name)
}

/// Neighbours in a squarer batch leave a loop sooner after each other, and fewer batches touch the grid's
/// edges, where clamped indexes stop being linear. Images are read fastest in long rows.
fn row_length(code: &Code, slots: &[Slot]) -> u64 {
    let goes_back = |(index, block): (u32, &Block)| block.edges.iter().any(|edge| edge.target <= index);
    match () {
        () if code.functions.iter().any(|function| (0..).zip(&function.blocks).any(goes_back)) => 128,
        () if slots.iter().any(|slot| matches!(slot, Slot::Object(_))) => BATCH_LANES,
        () => 256,
    }
}

/// The size of the private variables that are still in memory.
fn private_bytes(program: &ir::Program) -> Result<u64> {
    let insts = program.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.insts);
    let size = |inst: &ir::Inst| {
        if let Kind::Declare(region) = inst.kind { program.regions[region.index()].size } else { 0 }
    };
    match insts.map(size).sum() {
        bytes @ ..=MAX_PRIVATE_BYTES => Ok(bytes),
        _ => Err(Error::Unsupported(format!("more than {MAX_PRIVATE_BYTES} bytes of private memory"))),
    }
}
