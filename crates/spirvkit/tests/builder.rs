//! Where the builder puts things, and what it refuses.
#![cfg(all(feature = "build", feature = "typed", feature = "val"))]

use spirvkit::build::{BuildError, Builder, Decoration, ExecutionMode, MemoryAccess, Target};
use spirvkit::spec::{self, AddressingModel, FunctionControl, LinkageType, MemoryModel, Op, StorageClass};
use spirvkit::typed::op;
use spirvkit::{Id, Module, OperandError};

fn kernel() -> (Builder, Id) {
    let mut b = Builder::new();
    b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let uint = b.type_int(32, 0);
    (b, uint)
}

fn valid(b: Builder) -> Module<'static> {
    let module = b.finish_for(&Target::default()).unwrap();
    if let Err(report) = spirvkit::val::validate(&module, &Default::default()) {
        panic!("{report:?}\n{module:#?}");
    }
    module
}

fn ops<'m>(instructions: impl Iterator<Item = spirvkit::Instruction<'m>>) -> Vec<Op> {
    instructions.map(|instruction| instruction.op()).collect()
}

#[test]
fn equal_types_and_constants_are_one_unless_distinct() {
    let (mut b, uint) = kernel();
    assert_eq!(b.type_int(32, 0), uint);
    assert_eq!(b.constant(uint, 7), b.constant_u32(7));
    assert_ne!(b.constant_f32(0.0), b.constant_f32(-0.0));
    assert_ne!(b.spec_constant(uint, 7), b.spec_constant(uint, 7));
    let own = b.distinct().type_struct(&[uint]);
    let shared = b.type_struct(&[uint]);
    assert_ne!(own, shared);
    assert_ne!(b.distinct().type_struct(&[uint]), shared);
    assert_eq!(b.type_struct(&[uint]), shared);
}

#[test]
fn literals_are_as_wide_as_their_types() {
    let mut b = kernel().0;
    for (width, signedness, bits, words) in [
        (8, 1, -1_i64 as u64, &[u32::MAX][..]),
        (8, 1, 0x80, &[0xffff_ff80]),
        (16, 0, -1_i64 as u64, &[0xffff]),
        (64, 0, 1 << 32 | 2, &[2, 1]),
        (128, 1, -2_i64 as u64, &[u32::MAX - 1, u32::MAX, u32::MAX, u32::MAX]),
    ] {
        let ty = b.type_int(width, signedness);
        let constant = b.constant(ty, bits);
        assert_eq!(b.global(constant).unwrap().words_from(3), words);
    }
}

#[test]
fn functions_and_blocks_can_be_filled_in_any_order() {
    let (mut b, uint) = kernel();
    let (callee, sum, wide) = (b.reserve_id(), b.reserve_id(), b.reserve_id());
    let (caller, [x]) = b.begin_function(uint, FunctionControl::None, [uint]);
    let (entry, last, middle) = (b.current_block().unwrap(), b.new_block(), b.new_block());
    b.switch_to(last);
    b.ret_value(sum);
    b.define(callee).declare_function(uint, FunctionControl::None, &[]);
    b.decorate(callee, Decoration::LinkageAttributes("f".into(), LinkageType::Import));
    b.switch_to(middle);
    let called = b.function_call(uint, callee, &[]);
    b.switch(wide, last, &[(1 << 40, last)]);
    let phi = b.phi(uint, &[]);
    b.variable_of(uint, StorageClass::Function);
    b.switch_to(entry);
    let long = b.type_int(64, 0);
    b.define(wide).u_convert(long, x);
    b.branch(middle);
    b.add_incoming(phi, x, entry);
    b.append_to(middle, |b| {
        b.append_to(last, Builder::nop);
        b.define(sum).i_add(uint, phi, called)
    });

    let module = valid(b);
    assert_eq!(module.functions().map(|function| function.id()).collect::<Vec<_>>(), [callee, caller]);
    let blocks: Vec<_> = module.function_at(1).blocks().collect();
    assert_eq!(blocks.iter().map(|block| block.id()).collect::<Vec<_>>(), [entry, middle, last]);
    assert_eq!(ops(blocks[0].instructions()), [Op::Label, Op::Variable, Op::UConvert, Op::Branch]);
    assert_eq!(ops(blocks[1].instructions()), [Op::Label, Op::Phi, Op::FunctionCall, Op::IAdd, Op::Switch]);
    assert!(module.instructions().find_map(op::Switch::new).unwrap().cases().eq([(1 << 40, last)]));
    assert!(module.instructions().find_map(op::Phi::new).unwrap().incoming().eq([(x, entry)]));
}

#[test]
fn globals_follow_what_they_use() {
    let (mut b, uint) = kernel();
    let (length, next) = (b.reserve_id(), b.reserve_id());
    let array = b.type_array(uint, length);
    let node = b.type_struct(&[array, next]);
    b.define(length).constant_u32(4);
    b.define(next).type_pointer(StorageClass::CrossWorkgroup, node);
    assert_eq!(b.clone().finish().unwrap_err(), BuildError::Cycle(node));
    b.type_forward_pointer(next, StorageClass::CrossWorkgroup);
    assert_eq!(
        ops(valid(b).section(spirvkit::Section::Globals)),
        [Op::TypeInt, Op::Constant, Op::TypeArray, Op::TypeForwardPointer, Op::TypeStruct, Op::TypePointer]
    );
}

#[test]
fn structured_helpers_nest_and_may_return_early() {
    let mut b = Builder::new();
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (uint, boolean) = (b.type_int(32, 0), b.type_bool());
    let (zero, one) = (b.constant_u32(0), b.constant_u32(1));
    let (_, [n]) = b.begin_function(uint, FunctionControl::None, [uint]);
    let [total] = b.for_range(zero, n, [zero], |b, index, [total]| {
        let is_large = b.u_greater_than(boolean, total, n);
        b.if_then(is_large, |b| b.ret_value(total));
        b.if_else(
            is_large,
            |_| [index],
            |b| {
                b.while_loop([total], |b, [x]| b.u_less_than(boolean, x, n), |b, [x]| [b.i_add(uint, x, one)])
            },
        )
    });
    let [total] = b.for_range(zero, n, [total], |b, index, values| {
        b.ret_value(index);
        values
    });
    b.ret_value(total);
    assert_eq!(valid(b).instructions().filter_map(op::LoopMerge::new).count(), 3);
}

#[test]
fn parameters_that_are_ids_choose_the_opcode() {
    let (mut b, uint) = kernel();
    let four = b.constant_u32(4);
    b.decorate(uint, Decoration::AlignmentId(four));
    b.decorate(uint, Decoration::AlignmentId(four));
    b.execution_mode(uint, ExecutionMode::LocalSizeId(four, four, four));
    assert_eq!(
        ops(b.finish().unwrap().instructions())[1..4],
        [Op::ExecutionModeId, Op::DecorateId, Op::TypeInt]
    );
}

#[test]
fn misuse_is_named() {
    use BuildError as E;
    const UINT: Id = Id(1);
    const FUNCTION: Id = Id(3);
    const BLOCK: Id = Id(4);
    const NEXT: Id = Id(5);
    let in_block = |calls: fn(&mut Builder)| {
        let mut b = kernel().0;
        assert_eq!(b.begin_function(UINT, FunctionControl::None, []).0, FUNCTION);
        calls(&mut b);
        if b.is_block_open() {
            b.unreachable();
        }
        b.finish().unwrap_err()
    };
    let cases: [(fn(&mut Builder), _); _] = [
        (|b| b.function_end(), E::Unterminated { block: BLOCK, function: FUNCTION }),
        (|b| b.ret_value(Id(99)), E::Undefined { id: Id(99), user: Op::ReturnValue }),
        (|b| b.name(Id::NONE, ""), E::Undefined { id: Id::NONE, user: Op::Name }),
        (|b| _ = (b.reserve_id(), b.not(UINT, NEXT)), E::Undefined { id: NEXT, user: Op::Not }),
        (|b| _ = (b.reserve_id(), b.switch(NEXT, BLOCK, &[])), E::Undefined { id: NEXT, user: Op::Switch }),
        (|b| _ = (b.new_block(), b.name(NEXT, "")), E::Undefined { id: NEXT, user: Op::Name }),
        (|b| _ = (b.new_block(), b.branch(NEXT)), E::Unterminated { block: NEXT, function: FUNCTION }),
        (|b| b.branch(UINT), E::ForeignBlock { target: UINT, block: BLOCK }),
        (|b| _ = (b.ret(), b.nop()), E::AfterTerminator { op: Op::Nop, block: BLOCK }),
        (|b| _ = (b.ret(), b.ret()), E::AfterTerminator { op: Op::Return, block: BLOCK }),
        (|b| _ = (b.function_end(), b.nop()), E::NoBlock(Op::Nop)),
        (|b| _ = (b.function_end(), b.label()), E::NoFunction(Op::Label)),
        (|b| _ = b.define(UINT), E::NotReserved(UINT)),
        (|b| b.add_incoming(UINT, UINT, BLOCK), E::Expected { id: UINT, sort: "a phi" }),
        (|b| _ = b.constant(UINT, 1 << 32), E::LiteralTooWide { bits: 1 << 32, ty: UINT }),
        (|b| b.name(UINT, "a\0b"), E::ZeroInString("a\0b".into())),
        (|b| _ = b.type_struct(&[UINT; 65534]), E::TooLong { op: Op::TypeStruct, words: 65536 }),
        (|b| b.copy_memory(UINT, UINT, None, MemoryAccess::NONE), E::SkippedOperand(Op::CopyMemory)),
        (|b| b.memory_model(AddressingModel::Logical, MemoryModel::Simple), E::MemoryModels(2)),
        (
            |b| _ = b.emit(Op::Not, Some(UINT), &[1, 1]),
            E::Malformed { op: Op::Not, error: OperandError::ExtraWords(1) },
        ),
        (
            |b| b.store(UINT, UINT, MemoryAccess::from(spec::MemoryAccess::Aligned)),
            E::Malformed { op: Op::Store, error: OperandError::Missing("LiteralInteger") },
        ),
    ];
    for (calls, expected) in cases {
        assert_eq!(in_block(calls), expected);
    }
}

#[test]
fn a_line_stays_with_what_follows_it() {
    let (mut b, uint) = kernel();
    let file = b.string("a.cl");
    b.line(file, 1, 0);
    b.begin_function(uint, FunctionControl::None, []);
    b.line(file, 2, 0);
    let variable = b.variable_of(uint, StorageClass::Function);
    b.line(file, 3, 0);
    let value = b.load(uint, variable, None);
    b.ret_value(value);
    let module = valid(b);
    let lines = module.instructions().filter(|line| line.op() == Op::Line);
    assert_eq!(
        ops(lines.map(|line| module.instruction(line.index() + 1))),
        [Op::Function, Op::Variable, Op::Load]
    );
}
