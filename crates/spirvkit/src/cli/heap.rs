//! Backing the heap with huge pages. On a large input, taking memory one small page at a time is a
//! third of a command's time.

use std::path::Path;

/// [`prepare_for`] the file at `path`.
pub fn prepare_for_file(path: &Path, least_bytes: u64) {
    prepare_for(path.metadata().map_or(0, |file| file.len()), least_bytes);
}

/// Makes the heap ready for the work on an input of this size, if it has at least `least_bytes`.
///
/// Below that, whole huge pages would cost more memory than their speed is worth.
pub fn prepare_for(input_bytes: u64, least_bytes: u64) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if input_bytes >= least_bytes {
        ONCE.call_once(|| use_huge_pages(input_bytes));
    }
}

/// Where the system declines any of this, the heap works as it did.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn use_huge_pages(input_bytes: u64) {
    const HUGE_PAGE: usize = 2 << 20;
    /// More than commands usually need. Unless they are limited, addresses that stay unused cost nothing.
    const HEAP_FOR_EACH_BYTE: u64 = 32;
    let bytes = input_bytes.saturating_mul(HEAP_FOR_EACH_BYTE).min(1 << 30) as usize;
    let mut addresses = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it only fills in the structure.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut addresses) };
    if addresses.rlim_cur != libc::RLIM_INFINITY {
        return;
    }
    let setting = |name, value: usize| {
        // SAFETY: these settings change only where later allocations are placed.
        unsafe { libc::mallopt(name, value as i32) };
    };
    // With these, the block comes from the heap's end and stays there for later allocations.
    setting(libc::M_MMAP_MAX, 0);
    setting(libc::M_TRIM_THRESHOLD, i32::MAX as usize);
    let mut block = Vec::<u8>::new();
    if block.try_reserve_exact(bytes).is_ok() {
        let gap = block.as_ptr().align_offset(HUGE_PAGE);
        // SAFETY: the range is inside the block, and this advice does not change what it holds.
        unsafe { libc::madvise(block.as_mut_ptr().add(gap).cast(), bytes - gap, libc::MADV_HUGEPAGE) };
        block.shrink_to(gap);
        std::mem::forget(block);
    }
    setting(libc::M_MMAP_MAX, 1 << 16);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn use_huge_pages(_: u64) {}
