//! Regions: the buffers and variables that pointers point into.

use spirvkit_core::Id;

use crate::ir::Access;

/// The number of a region. Zero is the empty one of the null pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RegionId(pub u32);

impl RegionId {
    pub const NULL: Self = Self(0);
    /// The size of a value that holds one.
    pub const SIZE: u8 = 4;
    /// With 64-bit addresses, region `n` starts at `n << SPACING_BITS`.
    pub const SPACING_BITS: u32 = 40;

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Who shares a region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Space {
    #[default]
    Global,
    Local,
    Private,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Region {
    pub space: Space,
    /// The address of its first byte. An argument's 32-bit address is only known in a dispatch.
    pub base: u64,
    /// Zero for an argument.
    pub size: u64,
    pub is_read_only: bool,
    /// Whether any function can name it.
    pub is_module_scope: bool,
    /// What a global variable starts with. For a local one, that it starts as zeros.
    pub contents: Option<Vec<u8>>,
    /// The variable or parameter.
    pub source: Id,
    /// The parameter whose argument it holds.
    pub parameter: Option<usize>,
}

impl Region {
    /// Where in the region an access to `address` goes, if it is sure to be allowed.
    pub fn offset_of(&self, address: u64, access: Access) -> Option<u64> {
        let offset = address.checked_sub(self.base)?;
        let is_inside = offset.checked_add(access.bytes())? <= self.size;
        (is_inside && offset.is_multiple_of(access.alignment.into())).then_some(offset)
    }
}

/// The next free 32-bit address after `size` bytes at `base`. The gap keeps a pointer just past one
/// region from being taken for the next.
pub(crate) fn address_after(base: u64, size: u64) -> u64 {
    (base + size + 256).next_multiple_of(256)
}

/// The little-endian number in up to eight bytes.
pub(crate) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low))
}
