//! The work-items of a dispatch, and how they are cut into batches.

use spirvkit_core::limits::{MAX_BATCH_BYTES, MAX_WORK_GROUP_ITEMS, MAX_WORK_ITEMS};

use crate::lower::Grouping;
use crate::prepared::Prepared;
use crate::{Dispatch, Error, Result};

/// The work-group size for a kernel that states none.
const DEFAULT_GROUP_ITEMS: u64 = 256;

/// A batch of fewer lanes spends most of its time between instructions.
const MIN_USEFUL_LANES: u64 = 64;

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub dimensions: usize,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
    /// Whether each batch is a work-group.
    pub is_grouped: bool,
    batch: [u64; 3],
}

/// A box of work-items that run together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Batch {
    pub number: u64,
    origin: [u64; 3],
    pub size: [u64; 3],
}

impl Batch {
    #[inline]
    pub fn position(&self, column: u64, row: u64) -> [u64; 3] {
        let (y, z) = if self.size[2] == 1 { (row, 0) } else { (row % self.size[1], row / self.size[1]) };
        [self.origin[0] + column, self.origin[1] + y, self.origin[2] + z]
    }
}

fn three(sizes: &[u64], missing: u64) -> [u64; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(missing))
}

fn volume(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

fn shown(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(",")
}

impl Grid {
    /// `required` is the work-group size that the function asks for.
    pub fn new(kernel: &Prepared, dispatch: &Dispatch<'_>, required: Option<[u64; 3]>) -> Result<Self> {
        let Dispatch { global, local, offset, .. } = dispatch;
        if global.is_empty() || global.len().max(local.len()).max(offset.len()) > 3 {
            return Err(Error::Usage("a size or offset has one, two or three numbers".into()));
        }
        let dimensions = global.len();
        let (global, offset) = (three(global, 1), three(offset, 0));
        let local = match (required, three(local, 1)) {
            (Some(required), given) if !local.is_empty() && given != required => {
                return Err(Error::Usage(format!(
                    "the work-group size must be {}, not {}",
                    shown(&required),
                    shown(local)
                )));
            }
            (Some(required), _) => required,
            // The size is the runtime's choice, and this one is where such a kernel is right. The check for
            // races is there to show what another runtime's choice would do.
            (None, _) if local.is_empty() && kernel.is_for_single_items && !kernel.checks.races => [1; 3],
            (None, _) if local.is_empty() => default_group(global),
            (None, given) => given,
        };
        let is_grouped = kernel.grouping >= Grouping::ForMemory
            || (kernel.grouping == Grouping::Preferred && volume(local) >= MIN_USEFUL_LANES);
        let batch = if is_grouped {
            local
        } else {
            free_batch(global, kernel.lanes.min(lanes_for_threads(volume(global))), kernel.row_length)
        };
        let grid = Self { dimensions, global, local, offset, is_grouped, batch };
        grid.check(kernel).map(|()| grid)
    }

    fn check(&self, kernel: &Prepared) -> Result<()> {
        let most = if kernel.checks.races { u32::MAX.into() } else { MAX_WORK_ITEMS };
        let largest_id = if kernel.is_shader { u32::MAX.into() } else { kernel.address.mask() };
        let has_room = |axis: usize| {
            self.offset[axis].checked_add(self.global[axis]).is_some_and(|end| end <= largest_id)
        };
        Err(Error::Usage(if !(1..=MAX_WORK_GROUP_ITEMS).contains(&volume(self.local)) {
            format!("a work-group has 1 to {MAX_WORK_GROUP_ITEMS} work-items, not {}", shown(&self.local))
        } else if kernel.footprint.of_batch(self.batch_lanes()) > MAX_BATCH_BYTES {
            format!(
                "a work-group of {} needs more than {MAX_BATCH_BYTES} bytes for its private memory and values",
                shown(&self.local)
            )
        } else if self.items() > most {
            format!("a dispatch has at most {most} work-items")
        } else if !(0..3).all(has_room) {
            format!("the global size and offset must not add up to more than {largest_id}")
        } else if kernel.is_shader && !self.has_equal_groups() {
            format!(
                "the global size {} is not a multiple of the shader's work-group size {}",
                shown(&self.global),
                shown(&self.local)
            )
        } else {
            return Ok(());
        }))
    }

    pub fn items(&self) -> u64 {
        volume(self.global)
    }

    pub fn has_equal_groups(&self) -> bool {
        (0..3).all(|axis| self.global[axis].is_multiple_of(self.local[axis]))
    }

    pub fn batch_lanes(&self) -> usize {
        volume(self.batch) as usize
    }

    fn batch_counts(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.global[axis].div_ceil(self.batch[axis]))
    }

    pub fn batch_count(&self) -> u64 {
        volume(self.batch_counts())
    }

    /// The batches with these numbers.
    pub fn batches(&self, numbers: std::ops::Range<u64>) -> impl Iterator<Item = Batch> {
        let place = place(numbers.start, self.batch_counts());
        let mut next = [0, 1, 2].map(|axis| place[axis] * self.batch[axis]);
        numbers.map(move |number| {
            let origin = next;
            for (axis, start) in next.iter_mut().enumerate() {
                *start += self.batch[axis];
                if *start < self.global[axis] {
                    break;
                }
                *start = 0;
            }
            Batch {
                number,
                origin,
                size: [0, 1, 2].map(|axis| self.batch[axis].min(self.global[axis] - origin[axis])),
            }
        })
    }

    #[inline]
    pub fn number(&self, position: [u64; 3]) -> u64 {
        linear(position, self.global)
    }

    pub fn position(&self, number: u64) -> [u64; 3] {
        place(number, self.global)
    }

    /// The size of the work-group at `position`. The last in each direction may be smaller.
    pub fn group_size(&self, position: [u64; 3]) -> [u64; 3] {
        [0, 1, 2].map(|axis| {
            self.local[axis].min(self.global[axis] - position[axis] / self.local[axis] * self.local[axis])
        })
    }

    pub fn local_number(&self, position: [u64; 3]) -> u64 {
        linear([0, 1, 2].map(|axis| position[axis] % self.local[axis]), self.group_size(position))
    }

    pub fn global_id(&self, number: u64) -> [u64; 3] {
        let position = self.position(number);
        [0, 1, 2].map(|axis| position[axis] + self.offset[axis])
    }

    /// A work-item for a message.
    pub fn describe(&self, number: u64) -> String {
        let id = shown(&self.global_id(number)[..self.dimensions]);
        if self.dimensions == 1 { format!("work-item {id}") } else { format!("work-item ({id})") }
    }
}

#[inline]
fn linear([x, y, z]: [u64; 3], sizes: [u64; 3]) -> u64 {
    x + sizes[0] * (y + sizes[1] * z)
}

fn place(number: u64, sizes: [u64; 3]) -> [u64; 3] {
    [number % sizes[0], number / sizes[0] % sizes[1], number / sizes[0] / sizes[1]]
}

/// The largest equal groups within the default size, longest in x.
fn default_group(global: [u64; 3]) -> [u64; 3] {
    let mut room = DEFAULT_GROUP_ITEMS;
    global.map(|size| {
        let divisor = (1..=room.min(size)).rfind(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1);
        room /= divisor;
        divisor
    })
}

/// A small grid gets smaller batches, so that there are enough for many threads.
fn lanes_for_threads(items: u64) -> u64 {
    (items / 16).clamp(2 * MIN_USEFUL_LANES, 1 << 20).next_power_of_two()
}

/// About `lanes` work-items, in rows no longer than `row` if the grid has enough of those.
fn free_batch([width, height, _]: [u64; 3], lanes: u64, row: u64) -> [u64; 3] {
    let row = if height >= 2 * lanes.div_ceil(row) { row.min(lanes) } else { lanes };
    let even = width.div_ceil(width.div_ceil(row).max(1));
    let width = even.next_multiple_of(crate::machine::CHUNK as u64).min(width).min(lanes).max(1);
    [width, (lanes / width).min(height).max(1), 1]
}
