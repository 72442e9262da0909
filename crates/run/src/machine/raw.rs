//! The crate's only `unsafe` code: memory that threads share, and vector instructions.
//!
//! **Invariant.** A [`Bytes`] points to `len` bytes that are borrowed for its lifetime, exclusively if
//! it is writable, and every access is checked against both facts. No reference to those bytes is ever
//! made. A kernel that has a data race makes threads race on them as it would on a device: the bytes
//! then read are arbitrary, and each is read once and checked like any other value.
#![allow(unsafe_code)]

use std::hint::{black_box, select_unpredictable};
use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::lanes::{largest, vectorized};

/// A cache line, which is what registers are made of.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Line([u8; 64]);

// SAFETY: 64 bytes without padding, for which every bit pattern is valid.
unsafe impl Zeroable for Line {}
unsafe impl Pod for Line {}

/// Memory that all threads of a dispatch can read, and perhaps write.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    start: *mut u8,
    len: usize,
    is_writable: bool,
    borrowed: PhantomData<&'a [u8]>,
}

// SAFETY: see the invariant.
unsafe impl Send for Bytes<'_> {}
unsafe impl Sync for Bytes<'_> {}

/// Rows are copied this much at a time. For their lengths that is faster than the C library's way.
type Block = [u8; 64];

/// Lanes that access neighbouring memory are found this many at a time.
const RUN: usize = 16;

impl<'a> Bytes<'a> {
    pub fn read_only(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut(), len: bytes.len(), is_writable: false, borrowed: PhantomData }
    }

    pub fn writable(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), len: bytes.len(), is_writable: true, borrowed: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_writable(self) -> bool {
        self.is_writable
    }

    #[inline(always)]
    fn at(self, offset: usize, size: usize) -> *mut u8 {
        assert!(size <= self.len && offset <= self.len - size);
        self.start.wrapping_add(offset)
    }

    /// The bytes from `offset` on.
    #[inline(always)]
    pub fn from(self, offset: usize) -> Self {
        Self { start: self.at(offset, 0), len: self.len - offset, ..self }
    }

    #[inline(always)]
    pub fn get<T: Pod>(self, offset: usize) -> T {
        // SAFETY: in bounds, and any bytes are a `T`.
        unsafe { self.at(offset, size_of::<T>()).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub fn put<T: Pod>(self, offset: usize, value: T) {
        assert!(self.is_writable);
        // SAFETY: in bounds and writable.
        unsafe { self.at(offset, size_of::<T>()).cast::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    pub fn read(self, offset: usize, into: &mut [u8]) {
        // SAFETY: in bounds, and `into` is exclusive, so it is other memory.
        unsafe { into.as_mut_ptr().copy_from_nonoverlapping(self.at(offset, into.len()), into.len()) }
    }

    #[inline(always)]
    pub fn write(self, offset: usize, from: &[u8]) {
        assert!(self.is_writable);
        // SAFETY: in bounds and writable, so borrowed exclusively: `from` is other memory.
        unsafe { self.at(offset, from.len()).copy_from_nonoverlapping(from.as_ptr(), from.len()) }
    }

    /// [`Self::read`] with vector instructions.
    #[inline(always)]
    pub fn read_row<T: Pod>(self, offset: usize, into: &mut [T]) {
        vectorized(
            into,
            #[inline(always)]
            |into| self.read_blocks(offset, into),
        );
    }

    /// [`Self::read_row`] for a caller that has vector instructions already.
    #[inline(always)]
    pub fn read_blocks<T: Pod>(self, offset: usize, into: &mut [T]) {
        let (from, whole) =
            (self.at(offset, size_of_val(into)), size_of_val(into) & !(size_of::<Block>() - 1));
        let (ahead, (blocks, rest)) =
            (size_of_val(into), bytemuck::cast_slice_mut::<_, u8>(into).as_chunks_mut());
        for (at, block) in blocks.iter_mut().enumerate() {
            // SAFETY: within what was checked above.
            *block = unsafe { from.cast::<Block>().add(at).read() };
            prefetch(from.wrapping_add(at * size_of::<Block>() + ahead));
            black_box(());
        }
        if !rest.is_empty() {
            self.read(offset + whole, rest);
        }
    }

    /// [`Self::write`] with vector instructions.
    #[inline(always)]
    pub fn write_row<T: Pod>(self, offset: usize, from: &[T]) {
        vectorized(
            &mut (),
            #[inline(always)]
            |()| self.write_blocks(offset, from),
        );
    }

    /// [`Self::write_row`] for a caller that has vector instructions already.
    #[inline(always)]
    pub fn write_blocks<T: Pod>(self, offset: usize, from: &[T]) {
        assert!(self.is_writable);
        let (to, (blocks, rest)) =
            (self.at(offset, size_of_val(from)), bytemuck::cast_slice::<_, u8>(from).as_chunks());
        for (at, &block) in blocks.iter().enumerate() {
            // SAFETY: within what was checked above.
            unsafe { to.cast::<Block>().add(at).write(block) };
            prefetch(to.wrapping_add(at * size_of::<Block>() + size_of_val(from)));
            black_box(());
        }
        if !rest.is_empty() {
            self.write(offset + size_of_val(blocks), rest);
        }
    }

    /// Reads at `offset` and on from there by `step`, which may be negative.
    #[inline(always)]
    pub fn read_spaced<T: Pod>(self, offset: usize, step: isize, into: &mut [T]) {
        let reach = step.checked_mul(into.len().saturating_sub(1) as isize);
        self.at(
            reach.and_then(|reach| offset.checked_add_signed(reach)).unwrap_or(usize::MAX),
            size_of::<T>(),
        );
        let mut from = self.at(offset, size_of::<T>());
        for lane in into {
            // SAFETY: between the first and the last, which were checked.
            (*lane, from) = (unsafe { from.cast::<T>().read_unaligned() }, from.wrapping_offset(step));
        }
    }

    /// Reads at each offset. Most runs of a clamped or wrapped index are still in one piece.
    #[inline(never)]
    pub fn gather<T: Pod>(self, offsets: &[u32], into: &mut [T]) {
        self.at(largest(offsets) as usize, size_of::<T>());
        let start = self.start;
        vectorized(
            into,
            #[inline(always)]
            move |into| {
                // SAFETY: no offset is past the one that was checked, and a run ends at its last offset.
                let read = |offset: u32| unsafe { start.add(offset as usize).cast::<T>().read_unaligned() };
                let read_run =
                    |offset: u32| unsafe { start.add(offset as usize).cast::<[T; RUN]>().read_unaligned() };
                let ((runs, rest), (offset_runs, other_offsets)) =
                    (into.as_chunks_mut::<RUN>(), offsets.as_chunks::<RUN>());
                for (run, offsets) in runs.iter_mut().zip(offset_runs) {
                    let stray =
                        |at: usize| offsets[at] ^ offsets[0].wrapping_add((at * size_of::<T>()) as u32);
                    if u64::from(offsets[RUN - 1])
                        == u64::from(offsets[0]) + ((RUN - 1) * size_of::<T>()) as u64
                        && (0..RUN).fold(0, |all, at| all | stray(at)) == 0
                    {
                        *run = read_run(offsets[0]);
                    } else {
                        for at in 0..RUN {
                            run[at] = read(offsets[at]);
                        }
                    }
                }
                rest.iter_mut().zip(other_offsets).for_each(|(lane, &offset)| *lane = read(offset));
            },
        );
    }

    /// Writes the values whose flag is set. The others too must have an offset that is inside.
    #[inline(never)]
    pub fn scatter<T: Pod>(self, offsets: &[u32], flags: &[u8], values: &[T]) {
        assert!(self.is_writable);
        self.at(largest(offsets) as usize, size_of::<T>());
        let mut unwanted = T::zeroed();
        let elsewhere = (&raw mut unwanted).cast::<u8>();
        // SAFETY: writable, and no offset is past the one that was checked.
        let write = |to: *mut u8, value| unsafe { to.cast::<T>().write_unaligned(value) };
        let place = |offset: u32| self.start.wrapping_add(offset as usize);
        let write_if =
            |offset, flag: u8, value| write(select_unpredictable(flag != 0, place(offset), elsewhere), value);
        let (offsets, flags, values) =
            (offsets.as_chunks::<4>(), flags.as_chunks::<4>(), values.as_chunks::<4>());
        // Loads come first in each turn, since the processor may hold them back behind such stores.
        for ((&offsets, &flags), &values) in offsets.0.iter().zip(flags.0).zip(values.0) {
            if flags == [1; 4] {
                (0..4).for_each(|at| write(place(offsets[at]), values[at]));
            } else {
                (0..4).for_each(|at| write_if(offsets[at], flags[at], values[at]));
            }
        }
        for ((&offset, &flag), &value) in offsets.1.iter().zip(flags.1).zip(values.1) {
            write_if(offset, flag, value);
        }
    }
}

/// The next batch is likely to want what follows a row, and the processor's own guesses stop at a page's end.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses nothing, and every such processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
}

/// Proof that the processor has the vector instructions that lane loops are compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Simd(());

impl Simd {
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            static HAS_ALL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("fma")
                    && is_x86_feature_detected!("bmi2")
            });
            if !*HAS_ALL {
                return None;
            }
        }
        Some(Self(()))
    }

    /// Runs `body` with vector instructions. As a parameter, `output` is known to overlap no input.
    #[inline(always)]
    pub fn run<T: ?Sized, R>(self, output: &mut T, body: impl FnOnce(&mut T) -> R) -> R {
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi2"))]
        unsafe fn enabled<T: ?Sized, R>(output: &mut T, body: impl FnOnce(&mut T) -> R) -> R {
            body(output)
        }
        // SAFETY: `self` exists only if the processor has these features.
        unsafe { enabled(output, body) }
    }
}
