//! Reading a large file without a copy, which would cost more than validating or printing it.

use std::fs::File;

use memmap2::{Mmap, MmapOptions};

/// Below this, reading is quicker.
const LEAST_BYTES: u64 = 128 << 10;

/// The bytes of `file` where the system keeps them, if that is worth it and possible.
///
/// Only for commands that are done in a moment: another process must not change the file in place
/// while they run. On Windows a mapped file could not be replaced by the command's own output.
#[allow(unsafe_code)]
pub fn map(file: &File, length: u64) -> Option<Mmap> {
    // SAFETY: we write over a file only after the last use of its bytes, and ask the same of others.
    (cfg!(unix) && length >= LEAST_BYTES)
        .then(|| unsafe { MmapOptions::new().len(length.try_into().ok()?).populate().map(file) }.ok())?
}
