//! The table itself, a family of functions at a time.

use std::sync::LazyLock;

use Class::{Any, Float, Integer, Signed, Unsigned};
use Operand::{Argument, Boolean, Constant, Gathered, Literal, Rest, Signs, Size};
use spirvkit_core::spec::{BuiltIn, GroupOperation, MemorySemantics, Op, OpenClStd, Scope, StorageClass};

use super::{Builtin, Class, Extent, Form, Memory, Operand, Order, Target};

pub(super) static TABLE: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
    let mut table = Table(Vec::with_capacity(640));
    table.extended();
    table.work_items();
    table.relations();
    table.integer_dots();
    table.barriers();
    table.legacy_atomics();
    table.atomics();
    table.groups();
    table.non_uniform_groups();
    table.non_uniform_arithmetic();
    table.images();
    table.pipes();
    table.enqueue();
    table.others();
    table.0
});

const ALL: &[Operand] = &[Rest(0)];
const WORK_GROUP: Operand = Constant(Scope::Workgroup.0);
const SUB_GROUP: Operand = Constant(Scope::Subgroup.0);
const GROUPS: [(&str, Operand); 2] = [("work_group", WORK_GROUP), ("sub_group", SUB_GROUP)];

struct Table(Vec<Builtin>);

impl Table {
    fn add(
        &mut self,
        name: impl Into<String>,
        class: Class,
        target: Target,
        operands: &[Operand],
        form: Form,
    ) {
        self.0.push(Builtin { name: name.into(), class, target, operands: operands.to_vec(), form });
    }

    fn core(&mut self, name: impl Into<String>, class: Class, op: Op, operands: &[Operand]) {
        self.add(name, class, Target::Core(op), operands, Form::Plain);
    }

    fn formed(&mut self, name: impl Into<String>, op: Op, operands: &[Operand], form: Form) {
        self.add(name, Any, Target::Core(op), operands, form);
    }

    /// All of `OpenCL.std`, whose names are nearly those of OpenCL C.
    fn extended(&mut self) {
        for entry in OpenClStd::table().entries() {
            let (name, class) = match entry.name {
                "fclamp" => ("clamp", Float),
                "fmax_common" => ("max", Float),
                "fmin_common" => ("min", Float),
                "vloadn" | "vload_halfn" | "vloada_halfn" | "vstoren" | "vstore_halfn" | "vstorea_halfn" => {
                    (entry.name.trim_end_matches('n'), Any)
                }
                "vstore_half_r" | "vstore_halfn_r" => ("vstore_half", Any),
                "vstorea_halfn_r" => ("vstorea_half", Any),
                name => match name.split_at_checked(2) {
                    Some(("s_", rest)) => (rest, Signed),
                    Some(("u_", rest)) => (rest, Unsigned),
                    _ => (name, Any),
                },
            };
            let form = match name {
                "clamp" | "max" | "min" | "fmax" | "fmin" | "ldexp" | "mix" | "step" | "smoothstep" => {
                    Form::Splat
                }
                _ if name.starts_with("vload") => Form::VectorLoad,
                _ if name.starts_with("vstore") => Form::VectorStore,
                _ => Form::Plain,
            };
            self.add(name, class, Target::Extended(OpenClStd(entry.value)), ALL, form);
        }
    }

    fn work_items(&mut self) {
        for (name, variable) in [
            ("get_work_dim", BuiltIn::WorkDim),
            ("get_global_size", BuiltIn::GlobalSize),
            ("get_global_id", BuiltIn::GlobalInvocationId),
            ("get_global_offset", BuiltIn::GlobalOffset),
            ("get_local_size", BuiltIn::WorkgroupSize),
            ("get_enqueued_local_size", BuiltIn::EnqueuedWorkgroupSize),
            ("get_local_id", BuiltIn::LocalInvocationId),
            ("get_num_groups", BuiltIn::NumWorkgroups),
            ("get_group_id", BuiltIn::WorkgroupId),
            ("get_global_linear_id", BuiltIn::GlobalLinearId),
            ("get_local_linear_id", BuiltIn::LocalInvocationIndex),
            ("get_sub_group_size", BuiltIn::SubgroupSize),
            ("get_max_sub_group_size", BuiltIn::SubgroupMaxSize),
            ("get_num_sub_groups", BuiltIn::NumSubgroups),
            ("get_enqueued_num_sub_groups", BuiltIn::NumEnqueuedSubgroups),
            ("get_sub_group_id", BuiltIn::SubgroupId),
            ("get_sub_group_local_id", BuiltIn::SubgroupLocalInvocationId),
            ("get_sub_group_eq_mask", BuiltIn::SubgroupEqMask),
            ("get_sub_group_ge_mask", BuiltIn::SubgroupGeMask),
            ("get_sub_group_gt_mask", BuiltIn::SubgroupGtMask),
            ("get_sub_group_le_mask", BuiltIn::SubgroupLeMask),
            ("get_sub_group_lt_mask", BuiltIn::SubgroupLtMask),
        ] {
            self.add(name, Any, Target::Variable(variable), ALL, Form::Plain);
        }
    }

    fn relations(&mut self) {
        for (name, op) in [
            ("isequal", Op::FOrdEqual),
            ("isnotequal", Op::FUnordNotEqual),
            ("isgreater", Op::FOrdGreaterThan),
            ("isgreaterequal", Op::FOrdGreaterThanEqual),
            ("isless", Op::FOrdLessThan),
            ("islessequal", Op::FOrdLessThanEqual),
            // The first means the same as the second, and is in every version.
            ("islessgreater", Op::FOrdNotEqual),
            ("islessgreater", Op::LessOrGreater),
            ("isordered", Op::Ordered),
            ("isunordered", Op::Unordered),
            ("isfinite", Op::IsFinite),
            ("isinf", Op::IsInf),
            ("isnan", Op::IsNan),
            ("isnormal", Op::IsNormal),
            ("signbit", Op::SignBitSet),
        ] {
            self.formed(name, op, ALL, Form::Test);
        }
        self.formed("any", Op::Any, &[Signs(0)], Form::Test);
        self.formed("all", Op::All, &[Signs(0)], Form::Test);
        self.add("dot", Float, Target::Core(Op::Dot), ALL, Form::Dot);
    }

    fn integer_dots(&mut self) {
        let kinds = [
            ("dot", [Op::UDot, Op::SDot, Op::SUDot]),
            ("dot_acc_sat", [Op::UDotAccSat, Op::SDotAccSat, Op::SUDotAccSat]),
        ];
        for (name, [unsigned, signed, mixed]) in kinds {
            for (signs, class, op, [first, second]) in [
                ("uu_uint", Unsigned, unsigned, [0, 1]),
                ("ss_int", Signed, signed, [0, 1]),
                ("su_int", Signed, mixed, [0, 1]),
                ("us_int", Unsigned, mixed, [1, 0]),
            ] {
                self.add(
                    name,
                    class,
                    Target::Core(op),
                    &[Argument(first), Argument(second), Rest(2)],
                    Form::Dot,
                );
                self.core(
                    format!("{name}_4x8packed_{signs}"),
                    Any,
                    op,
                    &[Argument(first), Argument(second), Rest(2), Literal(0)],
                );
            }
        }
    }

    fn barriers(&mut self) {
        let fence = |order| Operand::Semantics(Order::Fixed(order), Memory::Flags(0));
        let full = fence(MemorySemantics::SequentiallyConsistent);
        self.core("barrier", Any, Op::ControlBarrier, &[WORK_GROUP, WORK_GROUP, full]);
        for (name, scope) in
            [("work_group_barrier", Scope::Workgroup), ("sub_group_barrier", Scope::Subgroup)]
        {
            self.core(name, Any, Op::ControlBarrier, &[Constant(scope.0), Operand::Scope(1, scope), full]);
        }
        for (name, order) in [
            ("mem_fence", MemorySemantics::AcquireRelease),
            ("read_mem_fence", MemorySemantics::Acquire),
            ("write_mem_fence", MemorySemantics::Release),
        ] {
            self.core(name, Any, Op::MemoryBarrier, &[WORK_GROUP, fence(order)]);
        }
        let operands =
            [Operand::Scope(2, Scope::Device), Operand::Semantics(Order::Argument(1), Memory::Flags(0))];
        self.core("atomic_work_item_fence", Any, Op::MemoryBarrier, &operands);
    }

    fn legacy_atomics(&mut self) {
        let scope = Constant(Scope::Device.0);
        let relaxed = Operand::Semantics(Order::Fixed(MemorySemantics::Relaxed), Memory::Pointee);
        let others = [
            ("xchg", Any, Op::AtomicExchange),
            ("inc", Any, Op::AtomicIIncrement),
            ("dec", Any, Op::AtomicIDecrement),
        ];
        for prefix in ["atomic", "atom"] {
            for (name, class, op) in FETCHES.into_iter().chain(others) {
                self.core(format!("{prefix}_{name}"), class, op, &[Argument(0), scope, relaxed, Rest(1)]);
            }
            let operands = [Argument(0), scope, relaxed, relaxed, Argument(2), Argument(1)];
            self.core(format!("{prefix}_cmpxchg"), Any, Op::AtomicCompareExchange, &operands);
        }
    }

    fn atomics(&mut self) {
        let scope = |position| Operand::Scope(position, Scope::Device);
        let order = |position| Operand::Semantics(Order::Argument(position), Memory::Pointee);
        let (unary, binary) =
            ([Argument(0), scope(2), order(1)], [Argument(0), scope(3), order(2), Argument(1)]);
        let exchange = [Argument(0), scope(5), order(3), order(4), Argument(2), Argument(1)];
        for suffix in ["_explicit", ""] {
            for (name, class, op) in FETCHES {
                self.core(format!("atomic_fetch_{name}{suffix}"), class, op, &binary);
            }
            let negated = [Argument(0), scope(3), order(2), Operand::Negated(1)];
            self.core(format!("atomic_fetch_sub{suffix}"), Float, Op::AtomicFAddEXT, &negated);
            for (name, op, operands, form) in [
                ("load", Op::AtomicLoad, &unary[..], Form::Plain),
                ("store", Op::AtomicStore, &binary, Form::Plain),
                ("exchange", Op::AtomicExchange, &binary, Form::Plain),
                ("flag_test_and_set", Op::AtomicFlagTestAndSet, &unary, Form::Test),
                ("flag_clear", Op::AtomicFlagClear, &unary, Form::Plain),
                ("compare_exchange_strong", Op::AtomicCompareExchange, &exchange, Form::CompareExchange),
                // The first means the same as the second, and is in every version.
                ("compare_exchange_weak", Op::AtomicCompareExchange, &exchange, Form::CompareExchange),
                ("compare_exchange_weak", Op::AtomicCompareExchangeWeak, &exchange, Form::CompareExchange),
            ] {
                self.formed(format!("atomic_{name}{suffix}"), op, operands, form);
            }
        }
        self.core("atomic_init", Any, Op::Store, ALL);
    }

    fn groups(&mut self) {
        for (group, scope) in GROUPS {
            self.formed(format!("{group}_all"), Op::GroupAll, &[scope, Boolean(0)], Form::Test);
            self.formed(format!("{group}_any"), Op::GroupAny, &[scope, Boolean(0)], Form::Test);
            self.core(
                format!("{group}_broadcast"),
                Any,
                Op::GroupBroadcast,
                &[scope, Argument(0), Gathered(1)],
            );
            let operators = [
                ("add", Integer, Op::GroupIAdd),
                ("add", Float, Op::GroupFAdd),
                ("min", Signed, Op::GroupSMin),
                ("min", Unsigned, Op::GroupUMin),
                ("min", Float, Op::GroupFMin),
                ("max", Signed, Op::GroupSMax),
                ("max", Unsigned, Op::GroupUMax),
                ("max", Float, Op::GroupFMax),
                ("mul", Integer, Op::GroupIMulKHR),
                ("mul", Float, Op::GroupFMulKHR),
                ("and", Any, Op::GroupBitwiseAndKHR),
                ("or", Any, Op::GroupBitwiseOrKHR),
                ("xor", Any, Op::GroupBitwiseXorKHR),
                ("logical_and", Any, Op::GroupLogicalAndKHR),
                ("logical_or", Any, Op::GroupLogicalOrKHR),
                ("logical_xor", Any, Op::GroupLogicalXorKHR),
            ];
            for (kind, operation) in SCANS {
                self.reductions(&format!("{group}_{kind}"), scope, operation, &operators);
            }
        }
        let copy = |stride, event| [WORK_GROUP, Argument(0), Argument(1), Argument(2), stride, event];
        self.core("async_work_group_copy", Any, Op::GroupAsyncCopy, &copy(Size(1), Argument(3)));
        self.core("async_work_group_strided_copy", Any, Op::GroupAsyncCopy, &copy(Argument(3), Argument(4)));
        self.core("wait_group_events", Any, Op::GroupWaitEvents, &[WORK_GROUP, Rest(0)]);
    }

    fn reductions(
        &mut self,
        prefix: &str,
        scope: Operand,
        operation: GroupOperation,
        operators: &[(&str, Class, Op)],
    ) {
        for &(name, class, op) in operators {
            let (value, form) = if name.starts_with("logical") {
                (Boolean(0), Form::Test)
            } else {
                (Argument(0), Form::Plain)
            };
            self.add(
                [prefix, name].join("_"),
                class,
                Target::Core(op),
                &[scope, Literal(operation.0), value, Rest(1)],
                form,
            );
        }
    }

    fn non_uniform_groups(&mut self) {
        let (plain, boolean) = (&[SUB_GROUP, Rest(0)][..], &[SUB_GROUP, Boolean(0)][..]);
        let count = |operation: GroupOperation| [SUB_GROUP, Literal(operation.0), Argument(0)];
        for (name, op, operands, form) in [
            ("elect", Op::GroupNonUniformElect, plain, Form::Test),
            ("non_uniform_all", Op::GroupNonUniformAll, boolean, Form::Test),
            ("non_uniform_any", Op::GroupNonUniformAny, boolean, Form::Test),
            ("non_uniform_all_equal", Op::GroupNonUniformAllEqual, plain, Form::Test),
            ("non_uniform_broadcast", Op::GroupNonUniformBroadcast, plain, Form::Plain),
            ("broadcast_first", Op::GroupNonUniformBroadcastFirst, plain, Form::Plain),
            ("ballot", Op::GroupNonUniformBallot, boolean, Form::Plain),
            ("inverse_ballot", Op::GroupNonUniformInverseBallot, plain, Form::Test),
            ("ballot_bit_extract", Op::GroupNonUniformBallotBitExtract, plain, Form::Test),
            (
                "ballot_bit_count",
                Op::GroupNonUniformBallotBitCount,
                &count(GroupOperation::Reduce),
                Form::Plain,
            ),
            (
                "ballot_inclusive_scan",
                Op::GroupNonUniformBallotBitCount,
                &count(GroupOperation::InclusiveScan),
                Form::Plain,
            ),
            (
                "ballot_exclusive_scan",
                Op::GroupNonUniformBallotBitCount,
                &count(GroupOperation::ExclusiveScan),
                Form::Plain,
            ),
            ("ballot_find_lsb", Op::GroupNonUniformBallotFindLSB, plain, Form::Plain),
            ("ballot_find_msb", Op::GroupNonUniformBallotFindMSB, plain, Form::Plain),
            ("shuffle", Op::GroupNonUniformShuffle, plain, Form::Plain),
            ("shuffle_xor", Op::GroupNonUniformShuffleXor, plain, Form::Plain),
            ("shuffle_up", Op::GroupNonUniformShuffleUp, plain, Form::Plain),
            ("shuffle_down", Op::GroupNonUniformShuffleDown, plain, Form::Plain),
            ("rotate", Op::GroupNonUniformRotateKHR, &[SUB_GROUP, Argument(0), Argument(1)], Form::Plain),
            ("clustered_rotate", Op::GroupNonUniformRotateKHR, plain, Form::Plain),
        ] {
            self.formed(format!("sub_group_{name}"), op, operands, form);
        }
    }

    fn non_uniform_arithmetic(&mut self) {
        let operators = [
            ("add", Integer, Op::GroupNonUniformIAdd),
            ("add", Float, Op::GroupNonUniformFAdd),
            ("mul", Integer, Op::GroupNonUniformIMul),
            ("mul", Float, Op::GroupNonUniformFMul),
            ("min", Signed, Op::GroupNonUniformSMin),
            ("min", Unsigned, Op::GroupNonUniformUMin),
            ("min", Float, Op::GroupNonUniformFMin),
            ("max", Signed, Op::GroupNonUniformSMax),
            ("max", Unsigned, Op::GroupNonUniformUMax),
            ("max", Float, Op::GroupNonUniformFMax),
            ("and", Any, Op::GroupNonUniformBitwiseAnd),
            ("or", Any, Op::GroupNonUniformBitwiseOr),
            ("xor", Any, Op::GroupNonUniformBitwiseXor),
            ("logical_and", Any, Op::GroupNonUniformLogicalAnd),
            ("logical_or", Any, Op::GroupNonUniformLogicalOr),
            ("logical_xor", Any, Op::GroupNonUniformLogicalXor),
        ];
        for (kind, operation) in SCANS {
            self.reductions(&format!("sub_group_non_uniform_{kind}"), SUB_GROUP, operation, &operators);
        }
        self.reductions("sub_group_clustered_reduce", SUB_GROUP, GroupOperation::ClusteredReduce, &operators);
    }

    fn images(&mut self) {
        for (suffix, class) in [("f", Float), ("h", Float), ("i", Signed), ("ui", Unsigned)] {
            for (verb, op) in
                [("read", Op::ImageRead), ("read", Op::ImageSampleExplicitLod), ("write", Op::ImageWrite)]
            {
                self.add(format!("{verb}_image{suffix}"), class, Target::Core(op), ALL, Form::Texel);
            }
        }
        for op in [Op::ImageQuerySizeLod, Op::ImageQuerySize] {
            for (name, extent) in [
                ("get_image_width", Extent::Axis(0)),
                ("get_image_height", Extent::Axis(1)),
                ("get_image_depth", Extent::Axis(2)),
                ("get_image_array_size", Extent::Layers),
                ("get_image_dim", Extent::Axes),
            ] {
                self.formed(name, op, ALL, Form::Extent(extent));
            }
        }
        self.formed("get_image_channel_order", Op::ImageQueryOrder, ALL, Form::Offset(0x10B0));
        self.formed("get_image_channel_data_type", Op::ImageQueryFormat, ALL, Form::Offset(0x10D0));
        self.core("get_image_num_mip_levels", Any, Op::ImageQueryLevels, ALL);
        self.core("get_image_num_samples", Any, Op::ImageQuerySamples, ALL);
    }

    fn pipes(&mut self) {
        for (name, op) in [
            ("__read_pipe_2", Op::ReadPipe),
            ("__write_pipe_2", Op::WritePipe),
            ("__read_pipe_4", Op::ReservedReadPipe),
            ("__write_pipe_4", Op::ReservedWritePipe),
            ("__get_pipe_num_packets_ro", Op::GetNumPipePackets),
            ("__get_pipe_num_packets_wo", Op::GetNumPipePackets),
            ("__get_pipe_max_packets_ro", Op::GetMaxPipePackets),
            ("__get_pipe_max_packets_wo", Op::GetMaxPipePackets),
        ] {
            self.core(name, Any, op, ALL);
        }
        for (name, alone, together) in [
            ("reserve_read_pipe", Op::ReserveReadPipePackets, Op::GroupReserveReadPipePackets),
            ("reserve_write_pipe", Op::ReserveWritePipePackets, Op::GroupReserveWritePipePackets),
            ("commit_read_pipe", Op::CommitReadPipe, Op::GroupCommitReadPipe),
            ("commit_write_pipe", Op::CommitWritePipe, Op::GroupCommitWritePipe),
        ] {
            self.core(format!("__{name}"), Any, alone, ALL);
            for (group, scope) in GROUPS {
                self.core(format!("__{group}_{name}"), Any, together, &[scope, Rest(0)]);
            }
        }
        self.formed("is_valid_reserve_id", Op::IsValidReserveId, ALL, Form::Test);
    }

    fn enqueue(&mut self) {
        for (name, op, form) in [
            ("enqueue_marker", Op::EnqueueMarker, Form::Plain),
            ("retain_event", Op::RetainEvent, Form::Plain),
            ("release_event", Op::ReleaseEvent, Form::Plain),
            ("create_user_event", Op::CreateUserEvent, Form::Plain),
            ("is_valid_event", Op::IsValidEvent, Form::Test),
            ("set_user_event_status", Op::SetUserEventStatus, Form::Plain),
            ("capture_event_profiling_info", Op::CaptureEventProfilingInfo, Form::Plain),
            ("get_default_queue", Op::GetDefaultQueue, Form::Plain),
            ("ndrange_1D", Op::BuildNDRange, Form::Range(1)),
            ("ndrange_2D", Op::BuildNDRange, Form::Range(2)),
            ("ndrange_3D", Op::BuildNDRange, Form::Range(3)),
            // The `varargs` forms end in the number of local arguments and a pointer to their sizes.
            ("__enqueue_kernel_basic", Op::EnqueueKernel, Form::Block(3)),
            ("__enqueue_kernel_varargs", Op::EnqueueKernel, Form::Block(3)),
            ("__enqueue_kernel_basic_events", Op::EnqueueKernel, Form::Block(6)),
            ("__enqueue_kernel_events_varargs", Op::EnqueueKernel, Form::Block(6)),
            ("__get_kernel_work_group_size_impl", Op::GetKernelWorkGroupSize, Form::Block(0)),
            (
                "__get_kernel_preferred_work_group_size_multiple_impl",
                Op::GetKernelPreferredWorkGroupSizeMultiple,
                Form::Block(0),
            ),
            (
                "__get_kernel_sub_group_count_for_ndrange_impl",
                Op::GetKernelNDrangeSubGroupCount,
                Form::Block(1),
            ),
            (
                "__get_kernel_max_sub_group_size_for_ndrange_impl",
                Op::GetKernelNDrangeMaxSubGroupSize,
                Form::Block(1),
            ),
        ] {
            self.formed(name, op, ALL, form);
        }
    }

    fn others(&mut self) {
        for (name, class) in [
            ("__to_global", StorageClass::CrossWorkgroup),
            ("__to_local", StorageClass::Workgroup),
            ("__to_private", StorageClass::Function),
        ] {
            self.core(name, Any, Op::GenericCastToPtrExplicit, &[Argument(0), Literal(class.0)]);
        }
        self.formed("get_fence", Op::GenericPtrMemSemantics, ALL, Form::Fence);
        for (name, scope) in
            [("device", Scope::Device), ("work_group", Scope::Workgroup), ("sub_group", Scope::Subgroup)]
        {
            for prefix in ["clock_read_", "clock_read_hilo_"] {
                self.core([prefix, name].concat(), Any, Op::ReadClockKHR, &[Constant(scope.0)]);
            }
        }
        self.core("bit_reverse", Any, Op::BitReverse, ALL);
        self.core("bitfield_insert", Any, Op::BitFieldInsert, ALL);
        self.core("bitfield_extract_signed", Any, Op::BitFieldSExtract, ALL);
        self.core("bitfield_extract_unsigned", Any, Op::BitFieldUExtract, ALL);
    }
}

const FETCHES: [(&str, Class, Op); 12] = [
    ("add", Integer, Op::AtomicIAdd),
    ("sub", Integer, Op::AtomicISub),
    ("min", Signed, Op::AtomicSMin),
    ("min", Unsigned, Op::AtomicUMin),
    ("max", Signed, Op::AtomicSMax),
    ("max", Unsigned, Op::AtomicUMax),
    ("and", Any, Op::AtomicAnd),
    ("or", Any, Op::AtomicOr),
    ("xor", Any, Op::AtomicXor),
    ("add", Float, Op::AtomicFAddEXT),
    ("min", Float, Op::AtomicFMinEXT),
    ("max", Float, Op::AtomicFMaxEXT),
];

const SCANS: [(&str, GroupOperation); 3] = [
    ("reduce", GroupOperation::Reduce),
    ("scan_inclusive", GroupOperation::InclusiveScan),
    ("scan_exclusive", GroupOperation::ExclusiveScan),
];
