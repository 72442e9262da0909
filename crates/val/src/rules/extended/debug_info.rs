//! `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`, which number their instructions alike.

use std::fmt;

use ShaderDebugInfo as D;

use super::*;

/// What an operand must be.
#[derive(Clone, Copy)]
enum Is {
    Any,
    Text,
    /// A literal in the OpenCL set, and a constant in the shader set.
    Number,
    /// A number that may be specialised.
    OpenNumber,
    Constant,
    Core(&'static [Op]),
    Debug(&'static [D]),
    /// That, or `DebugInfoNone`.
    Optional(&'static Is),
    Type,
    /// A type, or a template's parameter.
    OpenType,
    /// That, or `OpTypeVoid`.
    Return,
    Length,
    Index,
    Integer,
}

use Is::{Any, Constant, Core, Number, OpenNumber, OpenType, Optional, Text};

const SOURCE: Is = Is::Debug(&[D::DebugSource]);
const BASIC: Is = Is::Debug(&[D::DebugTypeBasic]);
const COMPOSITE: Is = Is::Debug(&[D::DebugTypeComposite]);
const SIGNATURE: Is = Is::Debug(&[D::DebugTypeFunction]);
const DECLARATION: Is = Is::Debug(&[D::DebugFunctionDeclaration]);
const INLINED: Is = Is::Debug(&[D::DebugInlinedAt]);
const LOCAL: Is = Is::Debug(&[D::DebugLocalVariable]);
const EXPRESSION: Is = Is::Debug(&[D::DebugExpression]);
const SCOPE: Is =
    Is::Debug(&[D::DebugCompilationUnit, D::DebugFunction, D::DebugLexicalBlock, D::DebugTypeComposite]);
const MEMBER: Is = Is::Debug(&[D::DebugTypeMember, D::DebugFunction, D::DebugTypeInheritance]);
const PARAMETERS: &[D] = &[D::DebugTypeTemplateParameter, D::DebugTypeTemplateTemplateParameter];
const FUNCTION: Is = Core(&[Op::Function]);
const GLOBAL: Is = Optional(&Core(&[
    Op::Variable,
    Op::ConstantTrue,
    Op::ConstantFalse,
    Op::Constant,
    Op::ConstantComposite,
    Op::ConstantSampler,
    Op::ConstantNull,
    Op::SpecConstantTrue,
    Op::SpecConstantFalse,
    Op::SpecConstant,
    Op::SpecConstantComposite,
    Op::SpecConstantOp,
]));

/// An instruction's operands, and then those that repeat.
#[rustfmt::skip]
fn operands(instruction: D, is_shader: bool) -> (&'static [Is], &'static [Is]) {
    match instruction {
        D::DebugCompilationUnit => (&[Number, Number, SOURCE, Number], &[]),
        D::DebugSource => (&[Text, Text], &[]),
        D::DebugTypeBasic => (&[Text, Constant, Number, Number, Number], &[]),
        D::DebugTypePointer => (&[Is::Type, Number, Number], &[]),
        D::DebugTypeQualifier => (&[Is::Type, Number], &[]),
        D::DebugTypeVector => (&[BASIC, Number], &[]),
        D::DebugTypeArray => (&[Is::Type], &[Is::Length]),
        D::DebugTypedef => (&[Text, BASIC, SOURCE, Number, Number, SCOPE], &[]),
        D::DebugTypeFunction => (&[Number, Is::Return], &[OpenType]),
        D::DebugTypeEnum => {
            (&[Text, Is::Type, SOURCE, Number, Number, SCOPE, Constant, Number], &[Constant, Text])
        }
        D::DebugTypeComposite => {
            (&[Text, Any, SOURCE, Number, Number, SCOPE, Text, Optional(&Constant), Number], &[MEMBER])
        }
        D::DebugTypeMember if is_shader => {
            (&[Text, OpenType, SOURCE, Number, Number, Constant, Constant, Number, Constant], &[])
        }
        D::DebugTypeMember => {
            (&[Text, OpenType, SOURCE, Number, Number, COMPOSITE, Constant, Constant, Number, Constant], &[])
        }
        D::DebugTypeInheritance if is_shader => (&[COMPOSITE, Constant, Constant, Number], &[]),
        D::DebugTypeInheritance => (&[COMPOSITE, COMPOSITE, Constant, Constant], &[]),
        D::DebugTypeTemplate => (&[Is::Debug(&[D::DebugTypeComposite, D::DebugFunction])], &[Is::Debug(PARAMETERS)]),
        D::DebugTypeTemplateParameter => {
            (&[Text, Is::Type, Optional(&Constant), SOURCE, Number, Number], &[])
        }
        D::DebugFunction if is_shader => {
            (&[Text, SIGNATURE, SOURCE, Number, Number, SCOPE, Text, Number, Number, DECLARATION], &[])
        }
        D::DebugFunction => {
            (&[Text, SIGNATURE, SOURCE, Any, Any, SCOPE, Text, Any, Any, Optional(&FUNCTION), DECLARATION], &[])
        }
        D::DebugFunctionDeclaration => (&[Text, SIGNATURE, SOURCE, Number, Number, SCOPE, Text, Number], &[]),
        D::DebugLexicalBlock => (&[SOURCE, Number, Number, SCOPE, Text], &[]),
        D::DebugScope => (&[SCOPE, INLINED], &[]),
        D::DebugInlinedAt => (&[Number, SCOPE, INLINED], &[]),
        D::DebugLocalVariable => (&[Text, OpenType, SOURCE, Number, Number, SCOPE, Number, Number], &[]),
        D::DebugGlobalVariable => (
            &[Text, Is::Type, SOURCE, Number, Number, SCOPE, Text, GLOBAL, Any, Is::Debug(&[D::DebugTypeMember])],
            &[],
        ),
        D::DebugDeclare => (&[LOCAL, Core(&[Op::Variable, Op::FunctionParameter]), EXPRESSION], &[Is::Integer]),
        D::DebugValue => (&[LOCAL, Any, EXPRESSION], &[Is::Index]),
        D::DebugExpression => (&[], &[Is::Debug(&[D::DebugOperation])]),
        D::DebugOperation => (&[], &[Number]),
        D::DebugFunctionDefinition => (&[Is::Debug(&[D::DebugFunction]), FUNCTION], &[]),
        D::DebugLine => (&[SOURCE, Number, Number, Number, Number], &[]),
        D::DebugSourceContinued | D::DebugStoragePath => (&[Text], &[]),
        D::DebugBuildIdentifier => (&[Text, Number], &[]),
        D::DebugEntryPoint => (&[Is::Debug(&[D::DebugFunction]), Is::Debug(&[D::DebugCompilationUnit]), Text, Text], &[]),
        D::DebugTypeMatrix => (&[Is::Debug(&[D::DebugTypeVector]), Number], &[]),
        D::DebugTypeVectorIdEXT => (&[BASIC, OpenNumber], &[]),
        D::DebugTypeCooperativeMatrixKHR => (&[BASIC, OpenNumber, OpenNumber, OpenNumber, OpenNumber], &[]),
        _ => (&[], &[]),
    }
}

pub fn check(at: Site<'_>, set: ExtInstSet) -> Check {
    let (instruction, is_shader) = (ShaderDebugInfo(at.word(4)), set != ExtInstSet::OpenClDebugInfo);
    if at.result_ty().op != Op::TypeVoid {
        at.expect(1, DEBUG, &VOID)?;
    }
    let (fixed, repeated) = operands(instruction, is_shader);
    for (word, &is) in (FIRST..at.words().len()).zip(fixed.iter().chain(repeated.iter().cycle())) {
        if !is.admits(at.cx, at.id(word), is_shader) {
            let rule =
                if instruction == D::DebugTypeBasic { DEBUG } else { rule_for_operand(at, word, DEBUG) };
            wrong_sort(at, word, rule, is)?;
        }
    }

    match instruction {
        D::DebugTypeVector | D::DebugTypeMatrix => {
            let count = number(at, FIRST + 1);
            require!(at, (1..=4).contains(&count), DEBUG, "the count must be from 1 to 4, but is {count}");
        }
        D::DebugTypeEnum => {
            let is_positive = at.constant_at(FIRST + 6).is_some_and(|size| size != 0);
            require!(at, is_positive, DEBUG, "Size must be a positive integer, but is {}", at.id(FIRST + 6));
        }
        D::DebugTypeInheritance if !is_shader => {
            for class in [at.def_at(FIRST), at.def_at(FIRST + 1)] {
                require!(
                    at,
                    class.word(FIRST + 1) < 2,
                    DEBUG,
                    "only classes inherit, but {} is a union",
                    class.id(2)
                );
            }
        }
        D::DebugTypeVectorIdEXT | D::DebugTypeCooperativeMatrixKHR => {
            let is_new = set == ExtInstSet::ShaderDebugInfo;
            require!(at, is_new, IMPORT, "{instruction} needs version 101 of its set, but has 100");
        }
        D::DebugFunctionDefinition => definition(at)?,
        D::DebugLine => source_text::check_span(at)?,
        D::DebugSource => source_text::check_positions(at),
        _ => {}
    }
    Ok(())
}

fn definition(at: Site<'_>) -> Check {
    let Some(function) = at.function() else { return Ok(()) };
    let (named, actual) = (at.id(FIRST + 1), function.id());
    require!(at, named == actual, DEFINITION, "Definition must be {actual}, which holds it, but is {named}");
    let is_first = function.block_containing(at.index()).is_none_or(|block| block.index() == 0);
    require!(at, is_first, DEFINITION, "this must be in the first block of {actual}, but is in a later one");
    Ok(())
}

/// The number in word `word`. Zero, which stands for "unknown", if it is not a constant.
#[inline]
pub fn number(at: Site<'_>, word: usize) -> u64 {
    u64::from(match at.extended() {
        Some((ExtInstSet::OpenClDebugInfo | ExtInstSet::DebugInfo, _)) => at.word(word),
        _ if is_number_constant(at.cx, at.id(word)) => at.def_at(word).word(3),
        _ => 0,
    })
}

/// The instruction that defines `id`, if it is debug info.
#[inline]
fn debug_instruction(cx: &Context<'_>, id: Id) -> Option<D> {
    let (set, number) = cx.module.definition(id)?.extended()?;
    set.is_debug_info().then_some(ShaderDebugInfo(number))
}

impl Is {
    #[inline(always)]
    fn admits(self, cx: &Context<'_>, id: Id, is_shader: bool) -> bool {
        let debug = || debug_instruction(cx, id);
        match self {
            Any => true,
            Number => !is_shader || is_number_constant(cx, id),
            Text => cx.op_of(id) == Op::String,
            Constant => cx.op_of(id) == Op::Constant,
            Core(ops) => ops.contains(&cx.op_of(id)),
            Is::Debug(allowed) => debug().is_some_and(|found| allowed.contains(&found)),
            _ => self.admits_rare(cx, id, is_shader),
        }
    }

    fn admits_rare(self, cx: &Context<'_>, id: Id, is_shader: bool) -> bool {
        let (op, ty, debug) = (cx.op_of(id), cx.type_of(id), debug_instruction(cx, id));
        let is_type = debug.is_some_and(|found| {
            (D::DebugTypeBasic..=D::DebugTypeTemplate).contains(&found)
                || found == D::DebugInfoNone
                || (D::DebugTypeMatrix..=D::DebugTypeCooperativeMatrixKHR).contains(&found)
        });
        let is_stated = op.is_constant() && op != Op::ConstantNull;
        let is_open_type = is_type || debug.is_some_and(|found| PARAMETERS.contains(&found));
        let variable_type = || {
            let is_variable = matches!(debug, Some(D::DebugLocalVariable | D::DebugGlobalVariable));
            is_variable.then(|| basic_type(cx.def(id).def_at(FIRST + 1))).flatten()
        };
        match self {
            Optional(is) => debug == Some(D::DebugInfoNone) || is.admits(cx, id, is_shader),
            OpenNumber => is_stated && UINT32.admits(cx, ty),
            OpenType => is_open_type,
            Is::Return => is_open_type || op == Op::TypeVoid,
            Is::Length if is_shader && is_stated => INT.bits(32 | 64).admits(cx, ty),
            Is::Length if op == Op::Constant => {
                INT.bits(32 | 64).admits(cx, ty) && cx.int_constant(id) != Some(0)
            }
            Is::Length => matches!(variable_type(), Some((UNSIGNED, 32 | 64))),
            Is::Integer => ty.is_int_scalar(),
            Is::Index => {
                op == Op::Constant && ty.is_int_scalar()
                    || matches!(variable_type(), Some((SIGNED | UNSIGNED, _)))
            }
            _ => is_type,
        }
    }
}

const SIGNED: u64 = 4;
const UNSIGNED: u64 = 6;

/// The encoding and the size of a `DebugTypeBasic`.
fn basic_type(ty: Site<'_>) -> Option<(u64, u64)> {
    let is_basic = debug_instruction(ty.cx, ty.id(2)) == Some(D::DebugTypeBasic);
    is_basic.then(|| (number(ty, FIRST + 2), ty.constant_at(FIRST + 1).unwrap_or(0)))
}

impl fmt::Display for Is {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Core(ops) => return write!(f, "an {}", one_of(ops)),
            Is::Debug(instructions) => return write!(f, "a {}", one_of(instructions)),
            Optional(is) => return write!(f, "{is}, or DebugInfoNone"),
            Any => "anything",
            Text => "an OpString",
            Number => NUMBER_CONSTANT,
            OpenNumber => "a 32-bit unsigned constant or specialisation constant",
            Constant => "an OpConstant",
            Is::Type => "a debug type",
            OpenType => "a debug type or a template's parameter",
            Is::Return => "a debug type, a template's parameter or OpTypeVoid",
            Is::Length => "an integer constant, or a debug variable of an unsigned type",
            Is::Index => "an integer constant, or a debug variable of an integer type",
            Is::Integer => "an integer scalar",
        })
    }
}
