//! The numbers of the bitcode format.

pub(crate) const MAGIC: [u8; 4] = *b"BC\xC0\xDE";
pub(crate) const WRAPPER_MAGIC: [u8; 4] = 0x0B17_C0DE_u32.to_le_bytes();

/// Block ids.
pub(crate) mod block {
    pub(crate) const BLOCKINFO: u64 = 0;
    pub(crate) const MODULE: u64 = 8;
    pub(crate) const ATTRIBUTES: u64 = 9;
    pub(crate) const ATTRIBUTE_GROUPS: u64 = 10;
    pub(crate) const CONSTANTS: u64 = 11;
    pub(crate) const FUNCTION: u64 = 12;
    pub(crate) const IDENTIFICATION: u64 = 13;
    pub(crate) const VALUE_NAMES: u64 = 14;
    pub(crate) const METADATA: u64 = 15;
    pub(crate) const METADATA_ATTACHMENTS: u64 = 16;
    pub(crate) const TYPES: u64 = 17;
    pub(crate) const METADATA_KINDS: u64 = 22;
    pub(crate) const STRING_TABLE: u64 = 23;
    pub(crate) const SYNC_SCOPES: u64 = 26;
}

/// The abbreviation ids that every block has.
pub(crate) mod abbreviation {
    pub(crate) const END_BLOCK: u64 = 0;
    pub(crate) const ENTER_BLOCK: u64 = 1;
    pub(crate) const DEFINE: u64 = 2;
    pub(crate) const UNABBREVIATED: u64 = 3;
    pub(crate) const FIRST_DEFINED: u64 = 4;
}

/// Records of the identification block.
pub(crate) mod identification {
    pub(crate) const STRING: u64 = 1;
    pub(crate) const EPOCH: u64 = 2;
}

/// Records of the module block.
pub(crate) mod module {
    pub(crate) const VERSION: u64 = 1;
    pub(crate) const TRIPLE: u64 = 2;
    pub(crate) const DATA_LAYOUT: u64 = 3;
    pub(crate) const ASM: u64 = 4;
    pub(crate) const SECTION_NAME: u64 = 5;
    pub(crate) const GLOBAL_VARIABLE: u64 = 7;
    pub(crate) const FUNCTION: u64 = 8;
    pub(crate) const ALIAS: u64 = 14;
    pub(crate) const IFUNC: u64 = 15;
    pub(crate) const SOURCE_FILENAME: u64 = 16;
}

/// The forms of an attribute within a group record.
pub(crate) mod attribute {
    pub(crate) const FLAG: u64 = 0;
    pub(crate) const INT: u64 = 1;
    pub(crate) const KEY: u64 = 3;
    pub(crate) const KEY_VALUE: u64 = 4;
    pub(crate) const NO_TYPE: u64 = 5;
    pub(crate) const TYPE: u64 = 6;
    pub(crate) const RANGE: u64 = 7;
    pub(crate) const RANGE_LIST: u64 = 8;
}

/// Records of the type block.
pub(crate) mod ty {
    pub(crate) const COUNT: u64 = 1;
    pub(crate) const VOID: u64 = 2;
    pub(crate) const FLOAT: u64 = 3;
    pub(crate) const DOUBLE: u64 = 4;
    pub(crate) const LABEL: u64 = 5;
    pub(crate) const OPAQUE: u64 = 6;
    pub(crate) const INTEGER: u64 = 7;
    pub(crate) const TYPED_POINTER: u64 = 8;
    pub(crate) const HALF: u64 = 10;
    pub(crate) const ARRAY: u64 = 11;
    pub(crate) const VECTOR: u64 = 12;
    pub(crate) const X86_FP80: u64 = 13;
    pub(crate) const FP128: u64 = 14;
    pub(crate) const PPC_FP128: u64 = 15;
    pub(crate) const METADATA: u64 = 16;
    pub(crate) const X86_MMX: u64 = 17;
    pub(crate) const LITERAL_STRUCT: u64 = 18;
    pub(crate) const NAME: u64 = 19;
    pub(crate) const NAMED_STRUCT: u64 = 20;
    pub(crate) const FUNCTION: u64 = 21;
    pub(crate) const TOKEN: u64 = 22;
    pub(crate) const BFLOAT: u64 = 23;
    pub(crate) const X86_AMX: u64 = 24;
    pub(crate) const POINTER: u64 = 25;
    pub(crate) const TARGET: u64 = 26;
}

/// Records of a constants block.
pub(crate) mod constant {
    pub(crate) const SET_TYPE: u64 = 1;
    pub(crate) const NULL: u64 = 2;
    pub(crate) const UNDEF: u64 = 3;
    pub(crate) const INTEGER: u64 = 4;
    pub(crate) const WIDE_INTEGER: u64 = 5;
    pub(crate) const FLOAT: u64 = 6;
    pub(crate) const AGGREGATE: u64 = 7;
    pub(crate) const STRING: u64 = 8;
    pub(crate) const C_STRING: u64 = 9;
    pub(crate) const BINARY: u64 = 10;
    pub(crate) const CAST: u64 = 11;
    pub(crate) const PLAIN_GEP: u64 = 12;
    pub(crate) const SELECT: u64 = 13;
    pub(crate) const EXTRACT_ELEMENT: u64 = 14;
    pub(crate) const INSERT_ELEMENT: u64 = 15;
    pub(crate) const SHUFFLE: u64 = 16;
    pub(crate) const COMPARE: u64 = 17;
    pub(crate) const RESIZING_SHUFFLE: u64 = 19;
    pub(crate) const INBOUNDS_GEP: u64 = 20;
    pub(crate) const BLOCK_ADDRESS: u64 = 21;
    pub(crate) const DATA: u64 = 22;
    pub(crate) const FLAGGED_GEP: u64 = 24;
    pub(crate) const UNARY: u64 = 25;
    pub(crate) const POISON: u64 = 26;
    pub(crate) const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub(crate) const NO_CFI: u64 = 29;
    pub(crate) const INLINE_ASM: u64 = 30;
    pub(crate) const RANGED_GEP: u64 = 31;
    pub(crate) const GEP: u64 = 32;
}

/// Records of a function block.
pub(crate) mod function {
    pub(crate) const DECLARE_BLOCKS: u64 = 1;
    pub(crate) const BINARY: u64 = 2;
    pub(crate) const CAST: u64 = 3;
    pub(crate) const EXTRACT_ELEMENT: u64 = 6;
    pub(crate) const INSERT_ELEMENT: u64 = 7;
    pub(crate) const SHUFFLE: u64 = 8;
    pub(crate) const RETURN: u64 = 10;
    pub(crate) const BRANCH: u64 = 11;
    pub(crate) const SWITCH: u64 = 12;
    pub(crate) const INVOKE: u64 = 13;
    pub(crate) const UNREACHABLE: u64 = 15;
    pub(crate) const PHI: u64 = 16;
    pub(crate) const ALLOCA: u64 = 19;
    pub(crate) const LOAD: u64 = 20;
    pub(crate) const VA_ARG: u64 = 23;
    pub(crate) const EXTRACT_VALUE: u64 = 26;
    pub(crate) const INSERT_VALUE: u64 = 27;
    pub(crate) const COMPARE: u64 = 28;
    pub(crate) const SELECT: u64 = 29;
    pub(crate) const INDIRECT_BRANCH: u64 = 31;
    pub(crate) const LOCATION_AGAIN: u64 = 33;
    pub(crate) const CALL: u64 = 34;
    pub(crate) const LOCATION: u64 = 35;
    pub(crate) const FENCE: u64 = 36;
    pub(crate) const RESUME: u64 = 39;
    pub(crate) const LANDING_PAD: u64 = 40;
    pub(crate) const ATOMIC_LOAD: u64 = 41;
    pub(crate) const GEP: u64 = 43;
    pub(crate) const STORE: u64 = 44;
    pub(crate) const ATOMIC_STORE: u64 = 45;
    pub(crate) const COMPARE_EXCHANGE: u64 = 46;
    pub(crate) const OPERAND_BUNDLE: u64 = 55;
    pub(crate) const UNARY: u64 = 56;
    pub(crate) const CALL_BRANCH: u64 = 57;
    pub(crate) const FREEZE: u64 = 58;
    pub(crate) const ATOMIC_RMW: u64 = 59;
    pub(crate) const BLOCK_ADDRESS_USERS: u64 = 60;
    pub(crate) const DEBUG_VALUE: u64 = 61;
    pub(crate) const DEBUG_DECLARE: u64 = 62;
    pub(crate) const DEBUG_ASSIGN: u64 = 63;
    pub(crate) const DEBUG_SIMPLE_VALUE: u64 = 64;
    pub(crate) const DEBUG_LABEL: u64 = 65;
    pub(crate) const DEBUG_DECLARE_VALUE: u64 = 66;
}

/// Bits of a call record's calling-convention field.
pub(crate) mod call {
    pub(crate) const TAIL: u64 = 1;
    pub(crate) const EXPLICIT_TYPE: u64 = 1 << 15;
    pub(crate) const HAS_FAST_MATH: u64 = 1 << 17;
}

/// Records of a value symbol table.
pub(crate) mod name {
    pub(crate) const VALUE: u64 = 1;
    pub(crate) const BLOCK: u64 = 2;
}

/// Records of a metadata block. Those of debug nodes are the values of `DebugKind`.
pub(crate) mod metadata {
    pub(crate) const VALUE: u64 = 2;
    pub(crate) const NODE: u64 = 3;
    pub(crate) const NAME: u64 = 4;
    pub(crate) const DISTINCT_NODE: u64 = 5;
    pub(crate) const KIND: u64 = 6;
    pub(crate) const LOCATION: u64 = 7;
    pub(crate) const NAMED_NODE: u64 = 10;
    pub(crate) const STRINGS: u64 = 35;
    pub(crate) const GLOBAL_ATTACHMENT: u64 = 36;
    pub(crate) const INDEX_OFFSET: u64 = 38;
    pub(crate) const INDEX: u64 = 39;
    pub(crate) const EXPRESSION: u64 = 29;
    pub(crate) const ARGUMENT_LIST: u64 = 46;
}
