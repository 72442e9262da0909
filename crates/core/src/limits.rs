//! Every limit on size and nesting. `docs/limits.md` says what happens past each, and a test keeps it true.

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

/// The most work-items in a work-group that is run.
pub const MAX_WORK_GROUP_ITEMS: u64 = 4096;

/// The most work-items in a dispatch. The check for data races numbers them in 32 bits.
pub const MAX_WORK_ITEMS: u64 = 1 << 48;

/// The most work-group memory in a dispatch, in bytes.
pub const MAX_LOCAL_BYTES: u64 = 64 << 20;

/// The most private memory of one work-item, in bytes.
pub const MAX_PRIVATE_BYTES: u64 = 8 << 20;

/// The most registers and private memory of the work-items that one thread runs together, in bytes.
pub const MAX_BATCH_BYTES: u64 = 4 << 30;

/// The most bytes in a buffer that the command line makes or reads.
pub const MAX_BUFFER_BYTES: u64 = 16 << 30;

/// The most axes of an array in a `.npy` file, as in NumPy.
pub const MAX_ARRAY_AXES: usize = 64;

/// The most bytes in the program-scope variables of a kernel that is run.
pub const MAX_PROGRAM_VARIABLE_BYTES: u64 = 1 << 30;

/// The most scalars in a value that is run. Larger objects can only be in memory.
pub const MAX_VALUE_SCALARS: u64 = 1 << 16;

/// The most scalar operations that a kernel is turned into.
pub const MAX_SCALAR_OPERATIONS: usize = 1 << 22;

/// The most scalars that the instructions of a kernel that is run take as operands.
pub const MAX_SCALAR_OPERANDS: usize = 1 << 24;

/// How deep calls, types and constants may nest in a kernel that is run.
pub const MAX_RUN_NESTING: u32 = 256;

/// The most elements in an array of bindings that is run, and how many one without a length has.
pub const MAX_BINDING_ELEMENTS: u64 = 1024;

/// After this many faulty accesses, a batch of work-items is stopped.
pub const MAX_FAULTS_IN_A_BATCH: u64 = 1 << 22;

/// The most bytes that one dispatch prints.
pub const MAX_PRINTED_BYTES: usize = 256 << 20;

/// The words that inlining and unrolling may add to any module. Past their budget they leave calls
/// and loops as they are.
pub const MIN_GROWTH_BUDGET_WORDS: usize = 1 << 18;

/// The words that inlining and unrolling may add for each word of a larger module.
pub const GROWTH_BUDGET_PER_WORD: usize = 2;

/// The most iterations of a loop that is unrolled.
pub const MAX_UNROLLED_ITERATIONS: usize = 1024;

/// The deepest nesting of structured control flow that every consumer takes (section 2.17).
pub const UNIVERSAL_CONTROL_FLOW_DEPTH: u32 = 1023;

/// The most rounds of comparing types that refer to themselves. Past it they count as different.
pub const MAX_TYPE_COMPARISON_ROUNDS: usize = 64;

/// The most parts of constants that folding `OpSpecConstantOp`s writes. Past it they stay unfolded.
pub const MAX_FOLDED_PARTS: usize = 1 << 21;

/// The most members that a constant or a logical copy may have in LLVM IR, where none are shared.
pub const MAX_EXPANDED_MEMBERS: u64 = 1 << 24;

/// The most casts and access chains that are looked through to find what a pointer is derived from.
pub const MAX_POINTER_STEPS: usize = 64;

/// The most members of a structure that every consumer takes (section 2.17).
pub const UNIVERSAL_STRUCT_MEMBERS: u32 = 16_383;

/// The most cases of an `OpSwitch` that every consumer takes (section 2.17).
pub const UNIVERSAL_SWITCH_CASES: u32 = 16_383;

/// The most parameters of a function that every consumer takes (section 2.17).
pub const UNIVERSAL_PARAMETERS: u32 = 255;

/// The most texels along one axis of an image that is run, and the most layers or samples.
pub const MAX_IMAGE_EXTENT: u32 = 1 << 28;

/// The most bytes in the first level of an image that is run.
pub const MAX_IMAGE_BYTES: u64 = 8 << 30;

/// The most bytes in a pipe.
pub const MAX_PIPE_BYTES: u64 = 1 << 30;

/// The most commands that kernels have enqueued and that are not complete.
pub const MAX_QUEUED_COMMANDS: usize = 1 << 20;

/// The most events that kernels hold besides those of such commands, and the longest wait list.
pub const MAX_DEVICE_EVENTS: usize = 1 << 20;

/// The most bytes that an enqueued block captures.
pub const MAX_BLOCK_BYTES: u64 = 1 << 16;

/// The most bytes in one local argument of an enqueued block.
pub const MAX_ENQUEUED_LOCAL_BYTES: u64 = 1 << 20;

/// The deepest nesting of structures that every consumer takes (section 2.17).
pub const UNIVERSAL_STRUCT_DEPTH: u32 = 255;

/// The most variables in a function that every consumer takes (section 2.17).
pub const UNIVERSAL_LOCAL_VARIABLES: u32 = 524_287;

/// The most module-scope variables that every consumer takes (section 2.17).
pub const UNIVERSAL_GLOBAL_VARIABLES: u32 = 65_535;

/// The most indexes of an access chain, an extraction or an insertion that every consumer takes (section 2.17).
pub const UNIVERSAL_INDEXES: u32 = 255;

/// The largest width or precision of a `printf` conversion, which keeps one from taking all memory.
pub const MAX_PRINTED_WIDTH: usize = 1 << 15;

/// The largest bitcode file, in bytes. It keeps every table index within 32 bits.
pub const MAX_BITCODE_BYTES: usize = 512 << 20;

/// How deep LLVM's types may nest, and how deep its constants may.
pub const MAX_BITCODE_NESTING: u32 = 256;

/// The widest integer type of LLVM, in bits. This is LLVM's own limit.
pub const MAX_BITCODE_INTEGER_BITS: u64 = 1 << 23;

/// The most elements of a vector type of LLVM.
pub const MAX_BITCODE_VECTOR_LENGTH: u64 = 1 << 16;

/// The most operands of an abbreviation in a bitstream.
pub const MAX_ABBREVIATION_OPERANDS: u64 = 64;

/// The most abbreviations that `BLOCKINFO` may define for one kind of block.
pub const MAX_SHARED_ABBREVIATIONS: usize = 1 << 8;

/// How many bytes may be made by repeating what a bitcode file holds once, such as a name or the element
/// of a splat, beyond the size of the file itself.
pub const MAX_REPEATED_BYTES: usize = 1 << 26;

/// The most decorations that decoration groups give their targets in all.
pub const MAX_GROUPED_DECORATIONS: u64 = 1 << 22;

/// The most that entry points have in all, beyond one for each word of the module: variables that they
/// reach, and in reflection modes and arguments too. Many entry points can share much of each.
pub const MAX_ENTRY_POINT_ITEMS: usize = 1 << 20;
