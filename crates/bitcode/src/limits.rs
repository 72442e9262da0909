//! Limits on size and nesting. Bitcode past one of them is refused.

/// How deep types may nest, and how deep constants may.
pub const NESTING: u32 = 256;

/// The widest integer type, in bits. This is LLVM's own limit.
pub const INTEGER_BITS: u64 = 1 << 23;

/// The most elements of a vector type.
pub const VECTOR_LENGTH: u64 = 1 << 16;

/// The most operands of a bitstream abbreviation.
pub const ABBREVIATION_OPERANDS: u64 = 64;

/// The most abbreviations that `BLOCKINFO` may define for one kind of block.
pub const SHARED_ABBREVIATIONS: usize = 1 << 8;

/// How many bytes may be made by repeating what a file holds once, such as a name or the element of a
/// splat, beyond the size of the file itself.
pub const REPEATED_BYTES: usize = 1 << 26;

/// The largest bitcode file, in bytes. It keeps every table index within 32 bits.
pub const FILE_BYTES: usize = 1 << 29;
