//! `spvBinaryParse`.

use std::ffi::c_void;

use spirvkit::spec::{FPEncoding, MAGIC, Op, OperandKind};
use spirvkit::text::{Damage, DisassembleOptions, Disassembler};
use spirvkit::{Instruction, Module, Operand, checked};

use crate::boundary::{self, Failure, Out, Outcome, Status, respond};
use crate::context::{Context, environment_of};
use crate::operand_types::{extended_set, operand_type};
use crate::results::Diagnostic;

/// The fields of `spv_parsed_operand_t` that describe a literal number.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Number {
    kind: u32,
    width: u32,
    encoding: u32,
}

impl Number {
    const UNSIGNED: u32 = 1;
    const SIGNED: u32 = 2;
    const FLOAT: u32 = 3;

    fn of(module: &Module<'_>, instruction: Instruction<'_>, operand: Operand<'_>) -> Self {
        match operand.kind {
            OperandKind::LiteralInteger => Self { kind: Self::UNSIGNED, width: 32, encoding: 0 },
            OperandKind::LiteralFloat => Self { kind: Self::FLOAT, width: 32, encoding: 0 },
            OperandKind::LiteralContextDependentNumber => {
                let ty = instruction.result_type().or_else(|| module.type_of(instruction.id(1)));
                ty.and_then(|ty| module.definition(ty)).map(Self::declared_by).unwrap_or_default()
            }
            _ => Self::default(),
        }
    }

    fn declared_by(ty: Instruction<'_>) -> Self {
        let width = ty.word(2);
        if ty.op() == Op::TypeInt {
            return Self {
                kind: if ty.word(3) == 0 { Self::UNSIGNED } else { Self::SIGNED },
                width,
                encoding: 0,
            };
        }
        let encoding = match ty.get(3) {
            Some(FPEncoding::BFloat16KHR) => 4,
            Some(FPEncoding::Float8E4M3EXT) => 5,
            Some(FPEncoding::Float8E5M2EXT) => 6,
            Some(FPEncoding::Float6E2M3EXT) => 7,
            Some(FPEncoding::Float6E3M2EXT) => 8,
            Some(FPEncoding::Float4E2M1EXT) => 9,
            Some(FPEncoding::Float8UnsignedE8M0EXT) => 10,
            Some(FPEncoding::MXInt8EXT) => 11,
            _ => 0,
        };
        Self { kind: Self::FLOAT, width, encoding }
    }
}

/// `spv_parsed_operand_t`
#[repr(C)]
struct ParsedOperand {
    offset: u16,
    word_count: u16,
    ty: u32,
    number: Number,
}

/// `spv_parsed_instruction_t`
#[repr(C)]
pub struct ParsedInstruction {
    words: *const u32,
    word_count: u16,
    opcode: u16,
    extended_set: u32,
    type_id: u32,
    result_id: u32,
    operands: *const ParsedOperand,
    operand_count: u16,
}

type OnHeader = unsafe extern "C" fn(*mut c_void, u32, u32, u32, u32, u32, u32) -> Status;
type OnInstruction = unsafe extern "C" fn(*mut c_void, &ParsedInstruction) -> Status;

/// # Safety
/// `words` is null or points to `count` words, and the callbacks take `user`.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvBinaryParse(
    context: Option<&Context>,
    user: *mut c_void,
    words: *const u32,
    count: usize,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        environment_of(context)?;
        let words = unsafe { boundary::words(words, count) }?;
        let (module, framing) = Module::salvage(words.into())?;
        check_version(&module)?;
        let ([magic, version, generator, bound, schema], is_big) =
            (module.header().words(), words[0] != MAGIC);
        obey(
            on_header
                .map(|call| unsafe { call(user, is_big.into(), magic, version, generator, bound, schema) }),
        )?;
        read(&module, |parsed| obey(on_instruction.map(|call| unsafe { call(user, parsed) })))?;
        framing.map_or(Ok(()), |error| {
            Err(Failure::from(error).at_instruction(Some(module.instruction_count())))
        })
    })
}

fn obey(answer: Option<Status>) -> Outcome {
    match answer {
        None | Some(Status::SUCCESS) => Ok(()),
        Some(status) => Err(Failure { message: None, ..Failure::new(status, "") }),
    }
}

fn check_version(module: &Module<'_>) -> Outcome {
    let version = module.header().version;
    if checked::known_version(Some(version)).is_ok() {
        return Ok(());
    }
    Err(Failure::new(Status::INVALID_BINARY, format!("{:#010x} is not a known version", version.0)))
}

/// [`instructions`] of a module that has not been looked over yet.
pub fn read(module: &Module<'_>, visit: impl FnMut(&ParsedInstruction) -> Outcome) -> Outcome {
    let survey = Disassembler::new(module, &DisassembleOptions { raw_ids: true, ..Default::default() });
    instructions(module, survey.damage(), visit)
}

/// Visits the instructions, up to the first that is damaged or is not in the grammar.
pub fn instructions(
    module: &Module<'_>,
    damage: &[Damage],
    mut visit: impl FnMut(&ParsedInstruction) -> Outcome,
) -> Outcome {
    check_version(module)?;
    let mut operands = Vec::new();
    for instruction in module.instructions() {
        let offset = module.word_offset(instruction.index());
        match damage.first().filter(|first| first.word_offset <= offset) {
            Some(first) if first.is_bad_id => Err(Failure::new(Status::INVALID_ID, first)),
            Some(first) => Err(Failure::new(Status::INVALID_BINARY, first)),
            None => split(module, instruction, &mut operands)
                .map_err(|why| Failure::new(Status::INVALID_BINARY, format!("word {offset}: {why}"))),
        }
        .map_err(|failure| failure.at_instruction(Some(instruction.index())))?;
        visit(&ParsedInstruction {
            words: instruction.words().as_ptr(),
            word_count: instruction.words().len() as u16,
            opcode: instruction.op().0 as u16,
            extended_set: extended_set(instruction.context()),
            type_id: instruction.result_type().map_or(0, |id| id.0),
            result_id: instruction.result().map_or(0, |id| id.0),
            operands: operands.as_ptr(),
            operand_count: operands.len() as u16,
        })?;
    }
    Ok(())
}

fn split(
    module: &Module<'_>,
    instruction: Instruction<'_>,
    parsed: &mut Vec<ParsedOperand>,
) -> Result<(), String> {
    parsed.clear();
    let mut operands = instruction.operands();
    while let Some(operand) = operands.try_next().map_err(|error| error.to_string())? {
        parsed.push(ParsedOperand {
            offset: operand.at as u16,
            word_count: operand.words.len() as u16,
            ty: operand_type(operand.kind),
            number: Number::of(module, instruction, operand),
        });
    }
    match instruction.op() {
        Op::ExtInstImport
            if spirvkit::Context::of_import(instruction.string(2)) == spirvkit::Context::None =>
        {
            Err(format!("the extended instruction set {:?} is unknown", instruction.string(2)))
        }
        Op::SpecConstantOp if !Op(instruction.word(3)).is_spec_constant_operation() => {
            Err(format!("OpSpecConstantOp cannot do {}", Op(instruction.word(3))))
        }
        _ => Ok(()),
    }
}
