//! The crate's only `unsafe` code: memory that threads share, and vector instructions.
//!
//! **Invariant.** A [`Bytes`] points to `len` bytes that are borrowed for its lifetime, exclusively if
//! it is writable, and every access is checked against both facts. No reference to those bytes is ever
//! made. A kernel that has a data race makes threads race on them as it would on a device: the bytes
//! then read are arbitrary, and each is read once and checked like any other value.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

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
