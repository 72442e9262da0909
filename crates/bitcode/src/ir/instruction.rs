use super::{AttributesId, BlockId, CallingConvention, Edge, List, Lists, LocationId, TypeId, Value};

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result; `void` if it has none.
    pub ty: TypeId,
    /// Where in the source it comes from.
    pub location: Option<LocationId>,
}

/// An operation with its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names are those of LLVM's language reference")]
pub enum Op {
    Return(Option<Value>),
    Branch(BlockId),
    BranchIf {
        condition: Value,
        then: BlockId,
        otherwise: BlockId,
    },
    Switch {
        selector: Value,
        default: BlockId,
        cases: List<Edge>,
    },
    Unreachable,
    FNeg {
        value: Value,
        flags: Flags,
    },
    Binary {
        op: BinaryOp,
        left: Value,
        right: Value,
        flags: Flags,
    },
    Compare {
        predicate: Predicate,
        left: Value,
        right: Value,
        flags: Flags,
    },
    Cast {
        op: CastOp,
        value: Value,
    },
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    Freeze(Value),
    Phi(List<Edge>),
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        element: Value,
        index: Value,
    },
    ShuffleVector {
        first: Value,
        second: Value,
        mask: Value,
    },
    ExtractValue {
        aggregate: Value,
        indices: List<u32>,
    },
    InsertValue {
        aggregate: Value,
        member: Value,
        indices: List<u32>,
    },
    Alloca {
        allocated: TypeId,
        count: Value,
        align: Align,
    },
    Load {
        pointer: Value,
        access: Access,
    },
    Store {
        pointer: Value,
        value: Value,
        access: Access,
    },
    GetElementPtr {
        source: TypeId,
        base: Value,
        indices: List<Value>,
        inbounds: bool,
    },
    Fence {
        ordering: Ordering,
        scope: u8,
    },
    /// `access` has the ordering on success.
    CmpXchg {
        pointer: Value,
        expected: Value,
        new: Value,
        access: Access,
        failure: Ordering,
        weak: bool,
    },
    AtomicRmw {
        op: RmwOp,
        pointer: Value,
        value: Value,
        access: Access,
    },
    Call(Call),
}

/// A `call`. Operand bundles are not kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    /// What is called.
    pub callee: Value,
    /// The function type that it is called with.
    pub signature: TypeId,
    /// The arguments.
    pub arguments: List<Value>,
    /// The attributes at this call.
    pub attributes: Option<AttributesId>,
    /// The calling convention.
    pub convention: CallingConvention,
    /// Fast-math flags.
    pub flags: Flags,
    /// Whether it is marked `tail`.
    pub tail: bool,
}

/// Calls `$visit` on each operand of `$op`; `$get` is how the lists are borrowed.
macro_rules! walk_operands {
    ($op:expr, $lists:expr, $visit:expr, $get:ident, $($borrow:tt)+) => {
        match $op {
            Op::Return(None) | Op::Branch(_) | Op::Unreachable | Op::Fence { .. } => {}
            Op::Return(Some(a))
            | Op::BranchIf { condition: a, .. }
            | Op::Switch { selector: a, .. }
            | Op::FNeg { value: a, .. }
            | Op::Cast { value: a, .. }
            | Op::Freeze(a)
            | Op::ExtractValue { aggregate: a, .. }
            | Op::Alloca { count: a, .. }
            | Op::Load { pointer: a, .. } => $visit(a),
            Op::Binary { left: a, right: b, .. }
            | Op::Compare { left: a, right: b, .. }
            | Op::ExtractElement { vector: a, index: b }
            | Op::InsertValue { aggregate: a, member: b, .. }
            | Op::Store { pointer: a, value: b, .. }
            | Op::AtomicRmw { pointer: a, value: b, .. } => [a, b].into_iter().for_each($visit),
            Op::Select { condition: a, then: b, otherwise: c }
            | Op::InsertElement { vector: a, element: b, index: c }
            | Op::ShuffleVector { first: a, second: b, mask: c }
            | Op::CmpXchg { pointer: a, expected: b, new: c, .. } => [a, b, c].into_iter().for_each($visit),
            Op::Phi(edges) => {
                for edge in $lists.edges.$get(*edges) {
                    $visit($($borrow)+ edge.value);
                }
            }
            Op::GetElementPtr { base: first, indices: rest, .. }
            | Op::Call(Call { callee: first, arguments: rest, .. }) => {
                std::iter::once(first).chain($lists.values.$get(*rest)).for_each($visit)
            }
        }
    };
}

impl Op {
    /// Whether this ends a block.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self, Return(_) | Branch(_) | BranchIf { .. } | Switch { .. } | Unreachable)
    }

    /// Calls `visit` on each operand but the constants of a `switch`.
    #[inline]
    pub fn for_each_operand(&self, lists: &Lists, mut visit: impl FnMut(&Value)) {
        walk_operands!(self, lists, visit, get, &)
    }

    /// As [`Op::for_each_operand`], for changing the operands.
    pub fn for_each_operand_mut(&mut self, lists: &mut Lists, mut visit: impl FnMut(&mut Value)) {
        walk_operands!(self, lists, visit, get_mut, &mut)
    }

    /// The blocks that a terminator may go to, with repeats.
    pub fn successors<'a>(&self, lists: &'a Lists) -> impl DoubleEndedIterator<Item = BlockId> + use<'a> {
        let (fixed, cases): (_, &[Edge]) = match *self {
            Op::Branch(target) => ([Some(target), None], &[]),
            Op::BranchIf { then, otherwise, .. } => ([Some(then), Some(otherwise)], &[]),
            Op::Switch { default, cases, .. } => ([Some(default), None], lists.edges.get(cases)),
            _ => ([None, None], &[]),
        };
        fixed.into_iter().flatten().chain(cases.iter().map(|case| case.block))
    }
}

/// The optional flags of an operation, as bitcode has them. Their meaning depends on the operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(pub u8);

impl Flags {
    /// `nuw`, on `add`, `sub`, `mul` and `shl`.
    pub const NO_UNSIGNED_WRAP: Self = Self(1);
    /// `nsw`, on the same.
    pub const NO_SIGNED_WRAP: Self = Self(2);
    /// `nnan`, on floating-point operations.
    pub const NO_NANS: Self = Self(2);
    /// `ninf`
    pub const NO_INFINITIES: Self = Self(4);
    /// `nsz`
    pub const NO_SIGNED_ZEROS: Self = Self(8);
    /// `arcp`
    pub const ALLOW_RECIPROCAL: Self = Self(16);
    /// `contract`
    pub const ALLOW_CONTRACT: Self = Self(32);
    /// `afn`
    pub const APPROXIMATE_FUNCTIONS: Self = Self(64);
    /// `reassoc`
    pub const ALLOW_REASSOCIATION: Self = Self(128);
    /// `fast`: all of the floating-point flags.
    pub const FAST: Self = Self(254);

    /// Whether all of `flags` are set.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

/// An optional alignment, as bitcode has it: 0 for none, or else its binary logarithm plus 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Align(pub u8);

impl Align {
    /// The greatest alignment that `bytes` is a multiple of; none for 0.
    pub fn from_bytes(bytes: u32) -> Self {
        Self(if bytes == 0 { 0 } else { bytes.trailing_zeros() as u8 + 1 })
    }

    /// The alignment in bytes, up to 2^31.
    #[inline]
    pub fn bytes(self) -> Option<u32> {
        self.0.checked_sub(1).map(|log| 1 << log.min(31))
    }
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// Whether the access is `volatile`.
    pub volatile: bool,
    /// The atomic ordering.
    pub ordering: Ordering,
    /// The synchronisation scope: an index into [`Module::sync_scopes`](super::Module::sync_scopes).
    pub scope: u8,
}

impl Access {
    /// The scope of all threads in the system.
    pub const SYSTEM_SCOPE: u8 = 1;

    /// An access that is not atomic.
    pub fn plain(align: Align, volatile: bool) -> Self {
        Self { align, volatile, ordering: Ordering::NotAtomic, scope: Self::SYSTEM_SCOPE }
    }
}

coded! {
    /// An atomic ordering.
    Ordering {
        NotAtomic = 0 "notatomic", Unordered = 1 "unordered", Monotonic = 2 "monotonic", Acquire = 3 "acquire",
        Release = 4 "release", AcquireRelease = 5 "acq_rel", SequentiallyConsistent = 6 "seq_cst",
    }
}

coded! {
    /// A binary operator. In bitcode a floating-point operator has the number that it has here less 16.
    BinaryOp {
        Add = 0 "add", Sub = 1 "sub", Mul = 2 "mul", UDiv = 3 "udiv", SDiv = 4 "sdiv", URem = 5 "urem",
        SRem = 6 "srem", Shl = 7 "shl", LShr = 8 "lshr", AShr = 9 "ashr", And = 10 "and", Or = 11 "or",
        Xor = 12 "xor", FAdd = 16 "fadd", FSub = 17 "fsub", FMul = 18 "fmul", FDiv = 20 "fdiv", FRem = 22 "frem",
    }
}

impl BinaryOp {
    pub(crate) const FLOAT_BIT: u64 = 16;

    /// Whether the operands are floating-point.
    #[inline]
    pub fn is_float(self) -> bool {
        self as u64 & Self::FLOAT_BIT != 0
    }
}

coded! {
    /// A conversion.
    CastOp {
        Trunc = 0 "trunc", ZExt = 1 "zext", SExt = 2 "sext", FpToUi = 3 "fptoui", FpToSi = 4 "fptosi",
        UiToFp = 5 "uitofp", SiToFp = 6 "sitofp", FpTrunc = 7 "fptrunc", FpExt = 8 "fpext",
        PtrToInt = 9 "ptrtoint", IntToPtr = 10 "inttoptr", Bitcast = 11 "bitcast",
        AddrSpaceCast = 12 "addrspacecast", PtrToAddr = 13 "ptrtoaddr",
    }
}

coded! {
    /// The predicate of `fcmp` or `icmp`.
    Predicate {
        False = 0 "false", FOeq = 1 "oeq", FOgt = 2 "ogt", FOge = 3 "oge", FOlt = 4 "olt", FOle = 5 "ole",
        FOne = 6 "one", FOrd = 7 "ord", FUno = 8 "uno", FUeq = 9 "ueq", FUgt = 10 "ugt", FUge = 11 "uge",
        FUlt = 12 "ult", FUle = 13 "ule", FUne = 14 "une", True = 15 "true",
        Eq = 32 "eq", Ne = 33 "ne", Ugt = 34 "ugt", Uge = 35 "uge", Ult = 36 "ult", Ule = 37 "ule",
        Sgt = 38 "sgt", Sge = 39 "sge", Slt = 40 "slt", Sle = 41 "sle",
    }
}

impl Predicate {
    /// Whether this belongs to `fcmp`.
    #[inline]
    pub fn is_float(self) -> bool {
        self as u8 <= Self::True as u8
    }
}

coded! {
    /// The operation of `atomicrmw`.
    RmwOp {
        Xchg = 0 "xchg", Add = 1 "add", Sub = 2 "sub", And = 3 "and", Nand = 4 "nand", Or = 5 "or", Xor = 6 "xor",
        Max = 7 "max", Min = 8 "min", UMax = 9 "umax", UMin = 10 "umin", FAdd = 11 "fadd", FSub = 12 "fsub",
        FMax = 13 "fmax", FMin = 14 "fmin", UIncWrap = 15 "uinc_wrap", UDecWrap = 16 "udec_wrap",
        USubCond = 17 "usub_cond", USubSat = 18 "usub_sat", FMaximum = 19 "fmaximum", FMinimum = 20 "fminimum",
    }
}
