//! Every instruction of `must-cover.txt` and of OpenCL.std, built by its method and read by its view.
#![cfg(all(feature = "build", feature = "typed"))]

use std::collections::BTreeSet;

use spirvkit::build::{Builder, ImageOperands};
use spirvkit::spec::{
    AddressingModel, FPRoundingMode, FunctionControl, GroupOperation, MemoryModel, Op, OpenClStd,
    StorageClass,
};
use spirvkit::typed::{Family, View, op, opencl};
use spirvkit::{Id, Instruction, Module};

const TYPE: Id = Id(1);
/// Twelve different constants.
const ID: [Id; 12] = [Id(2), Id(3), Id(4), Id(5), Id(6), Id(7), Id(8), Id(9), Id(10), Id(11), Id(12), Id(13)];
const OPERANDS: ImageOperands = ImageOperands::NONE.const_offset(ID[8]).nontemporal().grad((ID[6], ID[7]));

fn build<T>(add: impl FnOnce(&mut Builder) -> T) -> (Module<'static>, T) {
    let mut b = Builder::new();
    b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    assert_eq!(ID.map(|id| b.constant_u32(id.0)), ID);
    b.begin_function(TYPE, FunctionControl::None, []);
    let result = add(&mut b);
    b.unreachable();
    (b.finish().unwrap(), result)
}

/// The one instruction before the end of the block.
fn added<'m>(module: &'m Module<'m>) -> Instruction<'m> {
    module.instructions().nth_back(2).unwrap()
}

/// Passes the operands to the method in order, and asks the view for them by name.
macro_rules! round_trip {
    (effect $method:ident $view:ident { $($name:ident: $value:expr),* }) => {{
        let (module, ()) = build(|b| b.$method($($value),*));
        let View::$view(view) = added(&module).view() else { panic!("{module:?}") };
        $(assert_eq!(view.$name(), $value, "{view:?}");)*
        module
    }};
    (value $method:ident $view:ident { $($name:ident: $value:expr),* }) => {{
        let (module, result) = build(|b| b.$method(TYPE, $($value),*));
        let View::$view(view) = added(&module).view() else { panic!("{module:?}") };
        assert_eq!([view.result_type(), view.result()], [TYPE, result]);
        $(assert_eq!(view.$name(), $value, "{view:?}");)*
        module
    }};
    (opencl $method:ident $view:ident { $($name:ident: $value:expr),* }) => {{
        let (module, result) = build(|b| b.opencl().$method(TYPE, $($value),*));
        let View::OpenClStd(opencl::View::$view(view)) = added(&module).view() else { panic!("{module:?}") };
        assert_eq!([view.result_type(), view.result()], [TYPE, result]);
        $(assert_eq!(view.$name(), $value, "{view:?}");)*
        module
    }};
}

macro_rules! round_trips {
    ($($sort:ident $operands:tt $($method:ident $view:ident),*;)*) => {
        [$($((|| round_trip!($sort $method $view $operands)) as fn() -> Module<'static>,)*)*].map(|check| check())
    };
}

/// The groups of `must-cover.txt`, each with its heading.
fn must_cover() -> Vec<(&'static str, Op)> {
    let (mut heading, mut all) = ("", Vec::new());
    for line in include_str!("must-cover.txt").lines() {
        match line.strip_prefix("# ") {
            Some(text) => heading = text,
            None => all.extend(line.split_whitespace().map(|name| (heading, Op::from_name(name).unwrap()))),
        }
    }
    all
}

#[test]
fn core_instructions_round_trip_and_have_their_families() {
    let modules = round_trips! {
        value { operand_1: ID[0], operand_2: ID[1] } i_add IAdd, f_add FAdd, i_sub ISub, f_sub FSub,
            i_mul IMul, f_mul FMul, u_div UDiv, s_div SDiv, f_div FDiv, s_rem SRem, f_rem FRem, u_mod UMod,
            logical_and LogicalAnd, logical_or LogicalOr, logical_equal LogicalEqual,
            logical_not_equal LogicalNotEqual, bitwise_and BitwiseAnd, bitwise_or BitwiseOr,
            bitwise_xor BitwiseXor, i_equal IEqual, f_ord_equal FOrdEqual, f_unord_equal FUnordEqual,
            i_not_equal INotEqual, f_ord_not_equal FOrdNotEqual, f_unord_not_equal FUnordNotEqual,
            u_less_than ULessThan, s_less_than SLessThan, f_ord_less_than FOrdLessThan,
            f_unord_less_than FUnordLessThan, u_greater_than UGreaterThan, s_greater_than SGreaterThan,
            f_ord_greater_than FOrdGreaterThan, f_unord_greater_than FUnordGreaterThan,
            u_less_than_equal ULessThanEqual, s_less_than_equal SLessThanEqual,
            f_ord_less_than_equal FOrdLessThanEqual, f_unord_less_than_equal FUnordLessThanEqual,
            u_greater_than_equal UGreaterThanEqual, s_greater_than_equal SGreaterThanEqual,
            f_ord_greater_than_equal FOrdGreaterThanEqual,
            f_unord_greater_than_equal FUnordGreaterThanEqual;
        value { base: ID[0], shift: ID[1] } shift_left_logical ShiftLeftLogical,
            shift_right_logical ShiftRightLogical, shift_right_arithmetic ShiftRightArithmetic;
        value { vector_1: ID[0], vector_2: ID[1] } dot Dot;
        value { x: ID[0], y: ID[1] } less_or_greater LessOrGreater, ordered Ordered, unordered Unordered;
        value { float_value: ID[0] } convert_f_to_u ConvertFToU, convert_f_to_s ConvertFToS,
            f_convert FConvert;
        value { signed_value: ID[0] } convert_s_to_f ConvertSToF, s_convert SConvert,
            sat_convert_s_to_u SatConvertSToU;
        value { unsigned_value: ID[0] } convert_u_to_f ConvertUToF, u_convert UConvert,
            sat_convert_u_to_s SatConvertUToS;
        value { pointer: ID[0] } convert_ptr_to_u ConvertPtrToU, ptr_cast_to_generic PtrCastToGeneric,
            generic_cast_to_ptr GenericCastToPtr, generic_ptr_mem_semantics GenericPtrMemSemantics;
        value { integer_value: ID[0] } convert_u_to_ptr ConvertUToPtr;
        value { operand: ID[0] } bitcast Bitcast, s_negate SNegate, f_negate FNegate, not Not,
            logical_not LogicalNot;
        value { x: ID[0] } is_nan IsNan, is_inf IsInf, is_finite IsFinite, is_normal IsNormal,
            sign_bit_set SignBitSet;
        value { vector: ID[0] } any Any, all All;
        value { queue: ID[0], num_events: ID[1], wait_events: ID[2], ret_event: ID[3] }
            enqueue_marker EnqueueMarker;
        value { queue: ID[0], flags: ID[1], nd_range: ID[2], num_events: ID[3], wait_events: ID[4],
            ret_event: ID[5], invoke: ID[6], param: ID[7], param_size: ID[8], param_align: ID[9],
            local_sizes: &ID[10..] } enqueue_kernel EnqueueKernel;
        value { nd_range: ID[0], invoke: ID[1], param: ID[2], param_size: ID[3], param_align: ID[4] }
            get_kernel_nd_range_sub_group_count GetKernelNDrangeSubGroupCount,
            get_kernel_nd_range_max_sub_group_size GetKernelNDrangeMaxSubGroupSize;
        value { invoke: ID[0], param: ID[1], param_size: ID[2], param_align: ID[3] }
            get_kernel_work_group_size GetKernelWorkGroupSize,
            get_kernel_preferred_work_group_size_multiple GetKernelPreferredWorkGroupSizeMultiple;
        effect { event: ID[0] } retain_event RetainEvent, release_event ReleaseEvent;
        value {} create_user_event CreateUserEvent, get_default_queue GetDefaultQueue;
        value { event: ID[0] } is_valid_event IsValidEvent;
        effect { event: ID[0], status: ID[1] } set_user_event_status SetUserEventStatus;
        effect { event: ID[0], profiling_info: ID[1], value: ID[2] }
            capture_event_profiling_info CaptureEventProfilingInfo;
        value { global_work_size: ID[0], local_work_size: ID[1], global_work_offset: ID[2] }
            build_nd_range BuildNDRange;
        value { pipe: ID[0], pointer: ID[1], packet_size: ID[2], packet_alignment: ID[3] }
            read_pipe ReadPipe, write_pipe WritePipe;
        value { pipe: ID[0], reserve_id: ID[1], index: ID[2], pointer: ID[3], packet_size: ID[4],
            packet_alignment: ID[5] } reserved_read_pipe ReservedReadPipe,
            reserved_write_pipe ReservedWritePipe;
        value { pipe: ID[0], num_packets: ID[1], packet_size: ID[2], packet_alignment: ID[3] }
            reserve_read_pipe_packets ReserveReadPipePackets,
            reserve_write_pipe_packets ReserveWritePipePackets;
        effect { pipe: ID[0], reserve_id: ID[1], packet_size: ID[2], packet_alignment: ID[3] }
            commit_read_pipe CommitReadPipe, commit_write_pipe CommitWritePipe;
        value { reserve_id: ID[0] } is_valid_reserve_id IsValidReserveId;
        value { pipe: ID[0], packet_size: ID[1], packet_alignment: ID[2] }
            get_num_pipe_packets GetNumPipePackets, get_max_pipe_packets GetMaxPipePackets;
        value { pipe_storage: ID[0] } create_pipe_from_pipe_storage CreatePipeFromPipeStorage;
        effect { execution: ID[0], num_events: ID[1], events_list: ID[2] }
            group_wait_events GroupWaitEvents;
        value { execution: ID[0], predicate: ID[1] } group_all GroupAll, group_any GroupAny;
        value { execution: ID[0], value: ID[1], local_id: ID[2] } group_broadcast GroupBroadcast;
        value { execution: ID[0], operation: GroupOperation::InclusiveScan, x: ID[1] }
            group_i_add GroupIAdd, group_f_add GroupFAdd, group_f_min GroupFMin, group_u_min GroupUMin,
            group_s_min GroupSMin, group_f_max GroupFMax, group_u_max GroupUMax, group_s_max GroupSMax;
        value { execution: ID[0], pipe: ID[1], num_packets: ID[2], packet_size: ID[3], packet_alignment:
            ID[4] } group_reserve_read_pipe_packets GroupReserveReadPipePackets,
            group_reserve_write_pipe_packets GroupReserveWritePipePackets;
        effect { execution: ID[0], pipe: ID[1], reserve_id: ID[2], packet_size: ID[3], packet_alignment:
            ID[4] } group_commit_read_pipe GroupCommitReadPipe,
            group_commit_write_pipe GroupCommitWritePipe;
        value { pointer: ID[0], memory: ID[1], semantics: ID[2] }
            atomic_flag_test_and_set AtomicFlagTestAndSet, atomic_load AtomicLoad,
            atomic_i_increment AtomicIIncrement, atomic_i_decrement AtomicIDecrement;
        effect { pointer: ID[0], memory: ID[1], semantics: ID[2] } atomic_flag_clear AtomicFlagClear;
        effect { pointer: ID[0], memory: ID[1], semantics: ID[2], value: ID[3] } atomic_store AtomicStore;
        value { pointer: ID[0], memory: ID[1], semantics: ID[2], value: ID[3] }
            atomic_exchange AtomicExchange, atomic_i_add AtomicIAdd, atomic_i_sub AtomicISub,
            atomic_u_min AtomicUMin, atomic_u_max AtomicUMax, atomic_s_min AtomicSMin,
            atomic_s_max AtomicSMax, atomic_and AtomicAnd, atomic_or AtomicOr, atomic_xor AtomicXor;
        value { pointer: ID[0], memory: ID[1], equal: ID[2], unequal: ID[3], value: ID[4], comparator: ID[5]
            } atomic_compare_exchange AtomicCompareExchange,
            atomic_compare_exchange_weak AtomicCompareExchangeWeak;
        effect { memory: ID[0], semantics: ID[1] } memory_barrier MemoryBarrier;
        value { image: ID[0], sampler: ID[1] } sampled_image SampledImage;
        value { sampled_image: ID[0], coordinate: ID[1], image_operands: Some(OPERANDS) }
            image_sample_implicit_lod ImageSampleImplicitLod;
        value { sampled_image: ID[0], coordinate: ID[1], image_operands: OPERANDS }
            image_sample_explicit_lod ImageSampleExplicitLod;
        value { image: ID[0], coordinate: ID[1], image_operands: Some(OPERANDS) } image_read ImageRead;
        effect { image: ID[0], coordinate: ID[1], texel: ID[2], image_operands: Some(OPERANDS) }
            image_write ImageWrite;
        value { image: ID[0] } image_query_format ImageQueryFormat, image_query_order ImageQueryOrder,
            image_query_size ImageQuerySize, image_query_levels ImageQueryLevels,
            image_query_samples ImageQuerySamples;
        value { image: ID[0], level_of_detail: ID[1] } image_query_size_lod ImageQuerySizeLod;
        value { sampled_image: ID[0], coordinate: ID[1] } image_query_lod ImageQueryLod;
        value { pointer: ID[0], storage: StorageClass::Workgroup }
            generic_cast_to_ptr_explicit GenericCastToPtrExplicit;
    };
    let (module, result) = build(|b| b.spec_constant_op(TYPE, Op::CompositeExtract, &ID[..1], &[7]));
    let view = module.definition(result).and_then(op::SpecConstantOp::new).unwrap();
    assert_eq!((view.opcode(), view.operands()), (Op::CompositeExtract, &[ID[0].0, 7][..]));

    for (heading, op) in must_cover().into_iter().filter(|&(_, op)| op != Op::SpecConstantOp) {
        let instruction =
            modules.iter().map(added).find(|found| found.op() == op).unwrap_or_else(|| panic!("{op}"));
        let (headings, first): (&[&str], _) = match instruction.family() {
            Some(Family::Binary(view)) => (&["binary"], Some(view.left())),
            Some(Family::Compare(view)) => (&["compare"], Some(view.left())),
            Some(Family::Unary(view)) => (&["unary and conversion", "other"], Some(view.operand())),
            Some(Family::Enqueue(_)) => (&["device-side enqueue"], None),
            Some(Family::Pipe(view)) => {
                (&["pipes", "pipe storage", "group"], view.scope().or(view.pipe()).or(view.reserve_id()))
            }
            Some(Family::Group(view)) => (&["group"], Some(view.scope())),
            Some(Family::Atomic(view)) => (&["atomic"], Some(view.pointer())),
            Some(Family::Image(view)) => (&["image"], Some(view.image())),
            _ if op == Op::MemoryBarrier => continue,
            _ => (&["other"], None),
        };
        assert!(headings.contains(&heading), "{op} is under {heading}");
        assert!(first.is_none_or(|first| first == ID[0]), "{op}");
    }
}

#[test]
fn opencl_instructions_round_trip() {
    let modules = round_trips! {
        opencl { x: ID[0] } acos Acos, acosh Acosh, acospi Acospi, asin Asin, asinh Asinh, asinpi Asinpi,
            atan Atan, atanh Atanh, atanpi Atanpi, cbrt Cbrt, ceil Ceil, cos Cos, cosh Cosh, cospi Cospi,
            erfc Erfc, erf Erf, exp Exp, exp2 Exp2, exp10 Exp10, expm1 Expm1, fabs Fabs, floor Floor,
            ilogb Ilogb, lgamma Lgamma, log Log, log2 Log2, log10 Log10, log1p Log1p, logb Logb, rint Rint,
            round Round, rsqrt Rsqrt, sin Sin, sinh Sinh, sinpi Sinpi, sqrt Sqrt, tan Tan, tanh Tanh,
            tanpi Tanpi, tgamma Tgamma, trunc Trunc, half_cos HalfCos, half_exp HalfExp, half_exp2 HalfExp2,
            half_exp10 HalfExp10, half_log HalfLog, half_log2 HalfLog2, half_log10 HalfLog10,
            half_recip HalfRecip, half_rsqrt HalfRsqrt, half_sin HalfSin, half_sqrt HalfSqrt,
            half_tan HalfTan, native_cos NativeCos, native_exp NativeExp, native_exp2 NativeExp2,
            native_exp10 NativeExp10, native_log NativeLog, native_log2 NativeLog2,
            native_log10 NativeLog10, native_recip NativeRecip, native_rsqrt NativeRsqrt,
            native_sin NativeSin, native_sqrt NativeSqrt, native_tan NativeTan, sign Sign, s_abs SAbs,
            clz Clz, ctz Ctz, popcount Popcount, u_abs UAbs;
        opencl { y: ID[0], x: ID[1] } atan2 Atan2, atan2pi Atan2pi;
        opencl { x: ID[0], y: ID[1] } copysign Copysign, fdim Fdim, fmax Fmax, fmin Fmin, fmod Fmod,
            hypot Hypot, maxmag Maxmag, minmag Minmag, nextafter Nextafter, pow Pow, pown Pown, powr Powr,
            remainder Remainder, rootn Rootn, half_divide HalfDivide, half_powr HalfPowr,
            native_divide NativeDivide, native_powr NativePowr, fmax_common FmaxCommon,
            fmin_common FminCommon, s_abs_diff SAbsDiff, s_add_sat SAddSat, u_add_sat UAddSat, s_hadd SHadd,
            u_hadd UHadd, s_rhadd SRhadd, u_rhadd URhadd, s_max SMax, u_max UMax, s_min SMin, u_min UMin,
            s_mul_hi SMulHi, s_sub_sat SSubSat, u_sub_sat USubSat, s_mul24 SMul24, u_mul24 UMul24,
            u_abs_diff UAbsDiff, u_mul_hi UMulHi;
        opencl { a: ID[0], b: ID[1], c: ID[2] } fma Fma, mad Mad, s_mad_hi SMadHi, bitselect Bitselect,
            select Select, u_mad_hi UMadHi;
        opencl { x: ID[0], ptr: ID[1] } fract Fract;
        opencl { x: ID[0], exp: ID[1] } frexp Frexp;
        opencl { x: ID[0], k: ID[1] } ldexp Ldexp;
        opencl { x: ID[0], signp: ID[1] } lgamma_r LgammaR;
        opencl { x: ID[0], iptr: ID[1] } modf Modf;
        opencl { nancode: ID[0] } nan Nan;
        opencl { x: ID[0], y: ID[1], quo: ID[2] } remquo Remquo;
        opencl { x: ID[0], cosval: ID[1] } sincos Sincos;
        opencl { x: ID[0], minval: ID[1], maxval: ID[2] } fclamp Fclamp, s_clamp SClamp, u_clamp UClamp;
        opencl { radians: ID[0] } degrees Degrees;
        opencl { x: ID[0], y: ID[1], a: ID[2] } mix Mix;
        opencl { degrees: ID[0] } radians Radians;
        opencl { edge: ID[0], x: ID[1] } step Step;
        opencl { edge0: ID[0], edge1: ID[1], x: ID[2] } smoothstep Smoothstep;
        opencl { p0: ID[0], p1: ID[1] } cross Cross, distance Distance, fast_distance FastDistance;
        opencl { p: ID[0] } length Length, normalize Normalize, fast_length FastLength,
            fast_normalize FastNormalize;
        opencl { x: ID[0], y: ID[1], z: ID[2] } u_mad_sat UMadSat, s_mad_sat SMadSat, s_mad24 SMad24,
            u_mad24 UMad24;
        opencl { v: ID[0], i: ID[1] } rotate Rotate;
        opencl { hi: ID[0], lo: ID[1] } u_upsample UUpsample, s_upsample SUpsample;
        opencl { offset: ID[0], p: ID[1], n: 4 } vloadn Vloadn, vload_halfn VloadHalfn,
            vloada_halfn VloadaHalfn;
        opencl { data: ID[0], offset: ID[1], p: ID[2] } vstoren Vstoren, vstore_half VstoreHalf,
            vstore_halfn VstoreHalfn, vstorea_halfn VstoreaHalfn;
        opencl { offset: ID[0], p: ID[1] } vload_half VloadHalf;
        opencl { data: ID[0], offset: ID[1], p: ID[2], mode: FPRoundingMode::RTN }
            vstore_half_r VstoreHalfR, vstore_halfn_r VstoreHalfnR, vstorea_halfn_r VstoreaHalfnR;
        opencl { x: ID[0], shuffle_mask: ID[1] } shuffle Shuffle;
        opencl { x: ID[0], y: ID[1], shuffle_mask: ID[2] } shuffle2 Shuffle2;
        opencl { format: ID[0], additional_arguments: &ID[10..] } printf Printf;
        opencl { ptr: ID[0], num_elements: ID[1] } prefetch Prefetch;
    };
    let built: BTreeSet<_> = modules.iter().map(|module| OpenClStd(added(module).word(4))).collect();
    assert_eq!(built, OpenClStd::all().collect());
}
