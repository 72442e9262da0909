//! How much memory a dispatch needs besides its buffers, and allocations that may fail.

use bytemuck::Zeroable;

use crate::machine::CHUNK;
use crate::{Checks, Error};

/// What a register or a word of a private variable takes besides its lanes.
const WORD_OVERHEAD: u64 = 192;

/// Less than this is taken to be there.
const SMALL_BYTES: u64 = 16 << 20;

/// What a kernel's work-items need to work in.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// The registers and the private variables of one work-item.
    pub lane_bytes: u64,
    fixed_bytes: u64,
}

impl Footprint {
    pub fn new(registers: &[(u8, u64)], private_bytes: u64, checks: Checks) -> Self {
        let register_bytes: u64 = registers.iter().map(|&(size, _)| u64::from(size)).sum();
        Self {
            lane_bytes: register_bytes + with_shadows(private_bytes, checks),
            fixed_bytes: (registers.len() as u64 + private_bytes / 4) * WORD_OVERHEAD,
        }
    }

    /// The most that a batch of so many lanes takes.
    pub fn of_batch(self, lanes: usize) -> u64 {
        self.fixed_bytes + self.lane_bytes * lanes.next_multiple_of(CHUNK) as u64
    }
}

/// The check for uninitialised values keeps four more bytes for each.
pub(crate) fn with_shadows(bytes: u64, checks: Checks) -> u64 {
    if checks.uninit { 5 * bytes } else { bytes }
}

/// Whether the system has so many bytes to give. Asking touches none of them.
pub(crate) fn is_available(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let has_room = bytes <= SMALL_BYTES
        || usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(&probe);
    has_room
}

pub(crate) fn zeroed<T: Zeroable>(count: usize) -> Option<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(count).ok()
}

/// The error that there is no memory for `what`.
pub(crate) fn shortage(what: &str) -> Error {
    Error::Unsupported(format!("the kernel: there is not enough memory for {what}"))
}
