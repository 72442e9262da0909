//! The interpreter. One machine belongs to one thread, and runs a batch of work-items at a time.

mod affine;
mod atomic;
mod built_in;
mod call;
mod compute;
mod flow;
mod lanes;
mod loops;
mod mask;
mod memory;
mod plan;
mod private;
mod raw;
mod register;
mod tile;
mod transfer;

pub(crate) use built_in::{depends_on_group_size, is_provided, needs_whole_groups, varies_by_group};
pub(crate) use call::{Call, Pointer, Scope};
pub(crate) use compute::Compute;
pub(crate) use lanes::{CHUNK, largest, update, vectorized};
pub(crate) use loops::{Signature, has_chain, scalar_function, signature};
use mask::Mask;
pub(crate) use memory::{Mapped, Request, Usage};
pub(crate) use raw::Bytes;
use raw::Simd;
use register::Register;
use tile::Tile;

use crate::check::{Races, Shadows};
use crate::code::{Operands, Reg, Step};
use crate::family::image::ImageRoom;
use crate::finding::{Detail, Log, Rule};
use crate::grid::Batch;
use crate::ir::Site;
use crate::launch::Launch;
use crate::region::Space;

pub(crate) struct Machine<'a> {
    pub launch: &'a Launch<'a>,
    pub log: Log,
    pub races: Option<Races>,
    pub shadows: Option<Shadows>,
    pub image_room: Option<Box<ImageRoom>>,
    simd: Option<Simd>,
    batch: Batch,
    tile: Tile,
    registers: Vec<Register>,
    /// For a value on its way to memory.
    spare: Register,
    /// The lanes that are running.
    mask: Mask,
    /// How many lanes have not yet left the entry point.
    live: usize,
    flow: flow::State,
    /// The dispatch's memory, with this machine's own local variables.
    memory: Vec<Mapped<'a>>,
    private: Vec<private::Variable>,
    /// Where each lane accesses a region, and room for a row of vectors.
    offsets: Vec<u32>,
    staging: Vec<raw::Line>,
    /// Operands and a result, each widened to 64 bits for loops that serve all types.
    wide: [Vec<u64>; 5],
    faults: u64,
    /// Set when the batch cannot go on.
    is_halted: bool,
}

impl<'a> Machine<'a> {
    /// `local` is the room for the local regions, one after the other.
    pub fn new(launch: &'a Launch<'a>, mut local: &'a mut [u8]) -> Self {
        let (kernel, tile) = (launch.kernel, Tile::new(launch.grid.batch_lanes()));
        let mut memory = launch.memory.clone();
        for mapped in memory.iter_mut().filter(|mapped| mapped.space == Space::Local) {
            mapped.bytes = Bytes::writable(local.split_off_mut(..mapped.size as usize).unwrap_or_default());
        }
        Self {
            launch,
            log: Log::new(memory.len()),
            races: kernel.checks.races.then(|| Races::new(launch)),
            shadows: kernel.checks.uninit.then(|| Shadows::new(memory.len(), tile.capacity)),
            image_room: None,
            simd: Simd::detect(),
            batch: Batch::default(),
            registers: kernel.code.registers.iter().map(|&(size, bits)| Register::new(size, bits)).collect(),
            spare: Register::new(4, 0),
            mask: Mask::empty(tile.capacity),
            live: 0,
            flow: flow::State::default(),
            private: vec![private::Variable::default(); memory.len()],
            offsets: vec![0; tile.capacity],
            staging: vec![bytemuck::Zeroable::zeroed(); tile.capacity / 4],
            wide: std::array::from_fn(|_| vec![0; tile.capacity]),
            faults: 0,
            is_halted: false,
            memory,
            tile,
        }
    }

    pub fn run_batch(&mut self, batch: Batch) {
        let launch = self.launch;
        self.tile.reshape(batch.size[0] as usize, (batch.size[1] * batch.size[2]) as usize);
        (self.batch, self.live, self.faults, self.is_halted) = (batch, self.tile.lanes(), 0, false);
        self.mask.reset(self.live);
        for &region in &launch.local_regions {
            self.memory[region.index()].clear();
            if let Some(shadows) = &mut self.shadows {
                let is_initialised = launch.kernel.regions[region.index()].contents.is_some();
                shadows.reset_local(region, self.memory[region.index()].size, is_initialised);
            }
        }
        if let Some(races) = &mut self.races {
            races.begin_batch();
        }
        let function = &launch.kernel.code.functions[launch.function];
        for (&parameter, &bits) in function.parameters.iter().zip(&launch.values) {
            self.registers[parameter as usize].set_uniform(bits);
        }
        self.run_function(function, true);
    }

    #[inline(never)]
    fn run_steps(&mut self, steps: &'a [Step]) {
        for step in steps {
            // A test is predicted better than a jump through a table.
            if let Step::Compute(compute) = step {
                self.compute(compute);
            } else {
                self.run_step(step);
            }
        }
    }

    #[inline(never)]
    fn run_step(&mut self, step: &'a Step) {
        match step {
            Step::Compute(compute) => self.compute_apart(compute),
            Step::Load(transfer) => self.load(transfer),
            Step::Store(transfer) => self.store(transfer),
            &Step::Copy { to, from } => self.copy(to, from),
            &Step::Keep { to, from } => self.keep(to, from),
            &Step::Locate { to, from } => self.locate(to, from),
            &Step::Declare(region) => self.declare(region),
            &Step::BuiltIn(built_in, component, to) => self.built_in(built_in, component.into(), to),
            Step::Call(function, operands) => self.call(*function, operands),
            Step::Custom(custom, operands) => (custom.run)(&mut Call::new(self, operands)),
        }
    }

    fn call(&mut self, function: u32, operands: &Operands) {
        let function = &self.launch.kernel.code.functions[function as usize];
        function.parameters.iter().zip(&operands.inputs).for_each(|(&to, &from)| self.copy(to, from));
        let callers = self.set_lanes_aside();
        self.run_function(function, false);
        self.resume(callers);
        operands.outputs.iter().zip(&function.results).for_each(|(&to, &from)| self.copy(to, from));
    }

    #[inline]
    fn copy(&mut self, to: Reg, from: Reg) {
        if let Ok([to, from]) = self.registers.get_disjoint_mut([to as usize, from as usize]) {
            to.copy(from, &self.mask, &self.tile);
        }
    }

    fn blend(&mut self, to: Reg, from: Reg) {
        if let Ok([to, from]) = self.registers.get_disjoint_mut([to as usize, from as usize]) {
            to.blend(from, &self.mask, &self.tile);
        }
    }

    fn keep(&mut self, to: Reg, from: Reg) {
        if self.mask.count == self.live { self.copy(to, from) } else { self.blend(to, from) }
    }

    /// Gives each active lane of a register the value that `value` computes for it.
    #[inline(always)]
    fn set_each(&mut self, to: Reg, value: impl Fn(&Self, usize) -> u64) {
        if self.mask.count == 1 {
            let bits = value(self, self.mask.lanes.start);
            return self.registers[to as usize].set_uniform(bits);
        }
        self.registers[to as usize].overwrite(&self.tile);
        self.for_each_lane(|machine, lane| {
            let bits = value(machine, lane);
            machine.registers[to as usize].set(lane, bits);
        });
    }

    /// Lets `compute` write a register's lanes from those of up to four `inputs`, all as 64-bit numbers.
    /// Only the lanes from the first active one to the last are there, at their own indexes.
    #[inline(always)]
    fn widened(
        &mut self,
        inputs: &[Reg],
        to: Option<Reg>,
        compute: impl FnOnce(&Self, &[Vec<u64>; 4], &mut [u64]),
    ) {
        for (&input, wide) in inputs.iter().zip(&mut self.wide) {
            self.registers[input as usize].widen(wide, self.mask.chunks(), &self.tile);
        }
        let mut output = std::mem::take(&mut self.wide[4]);
        let [inputs @ .., _] = &self.wide;
        compute(self, inputs, &mut output);
        if let Some(to) = to {
            self.registers[to as usize].narrow(&output, &self.mask, &self.tile);
        }
        self.wide[4] = output;
    }

    #[inline(always)]
    fn for_each_lane(&mut self, mut visit: impl FnMut(&mut Self, usize)) {
        for lane in self.mask.lanes.clone() {
            if self.mask.has(lane) {
                visit(self, lane);
            }
        }
    }

    #[inline(always)]
    fn get(&self, register: Reg, lane: usize) -> u64 {
        self.registers[register as usize].get(lane, &self.tile)
    }

    /// A lane's place in the grid, without the global offset.
    #[inline]
    pub fn position(&self, lane: usize) -> [u64; 3] {
        let (column, row) = self.tile.position(lane);
        self.batch.position(column.into(), row.into())
    }

    /// A lane's number among all work-items.
    #[inline]
    pub fn item(&self, lane: usize) -> u64 {
        self.launch.grid.number(self.position(lane))
    }

    /// Ends the dispatch, since there is not enough memory for `what`.
    #[cold]
    pub fn stop_for_memory<T>(&mut self, what: &'static str) -> Option<T> {
        self.is_halted = true;
        self.launch.stop_for_memory(what);
        None
    }

    /// Records a finding. `detail` is only asked for if no earlier work-item has the same.
    #[cold]
    pub fn report(&mut self, rule: Rule, site: Site, lane: usize, detail: impl FnOnce(&Self) -> Detail) {
        let item = self.item(lane);
        if self.log.count(rule, site, item) {
            let detail = detail(self);
            self.log.describe(rule, site, item, detail);
        }
    }
}
