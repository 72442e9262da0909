//! Every limit on size and nesting. Input past one gets a quick refusal that names it.

/// The most words in a module (4 GiB), so that offsets fit in 32 bits.
pub const MAX_MODULE_WORDS: usize = 1 << 30;

/// The most words in an instruction: what its 16-bit word count can say.
pub const MAX_INSTRUCTION_WORDS: usize = 0xffff;

/// The most components in a vector that an `OpSpecConstantOp` is evaluated on.
pub const MAX_EVALUATED_COMPONENTS: u32 = 1024;

/// The longest friendly name made from other ids' names. An id whose name would be longer shows as
/// its number, so that deeply nested types cannot make the text grow faster than the module.
pub const MAX_DERIVED_NAME_BYTES: usize = 4096;

/// The most arrays and pointers within each other that reflection follows from one type.
pub const MAX_REFLECTED_NESTING: usize = 255;

/// The highest id bound that every consumer takes (section 2.17). `--max-id-bound` raises it.
pub const UNIVERSAL_ID_BOUND: u32 = 0x3f_ffff;

/// The deepest nesting of types that the validator takes, so that what follows it may recurse.
pub const MAX_TYPE_DEPTH: u32 = 1024;

/// The most errors that the validator reports for one module.
pub const MAX_DIAGNOSTICS: usize = 100;

/// The most arrays of arrays, or access chains of access chains, that are looked through to tell
/// which capability a resource or a pointer needs. Past it, the one that every case needs is taken.
pub const MAX_REQUIREMENT_STEPS: usize = 64;

/// The widest LLVM integer that is lowered to 64-bit limbs.
pub const MAX_LOWERED_INTEGER_BITS: u32 = 4096;

/// The most members of an LLVM vector or aggregate that is lowered member by member.
pub const MAX_LOWERED_MEMBERS: u32 = 4096;

/// The deepest chain of LLVM debug types or scopes that is followed. What lies deeper is described as unknown.
pub const MAX_DEBUG_INFO_DEPTH: u32 = 200;

/// The validator looks for overlaps of inputs and outputs below this location, far past any device's last.
pub const MAX_CHECKED_LOCATIONS: u32 = 4096;

/// The most mistakes in one text that get a suggestion, which takes a search of the grammar.
pub const MAX_SUGGESTIONS: usize = 1000;
