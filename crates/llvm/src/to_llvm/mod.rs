//! From SPIR-V to LLVM IR.

mod arithmetic;
mod call;
mod composite;
mod constants;
mod convert;
mod emit;
mod enqueue;
mod extended;
mod function;
mod images;
mod instruction;
mod kernels;
mod lines;
mod memory;
mod metadata;
mod opencl;
mod options;
mod spirv_calls;
mod symbols;
mod types;

use std::cell::OnceCell;
use std::fmt;

use emit::Val;
pub use options::{BuiltinStyle, ToLlvmOptions};
use rustc_hash::FxHashMap;
use spirvkit_bitcode::{self as ir, Type, TypeId};
use spirvkit_core::analysis::{Decorations, Layouts, Names};
use spirvkit_core::spec::{AddressingModel, Capability, Decoration, ExtInstSet, MemoryModel, Op};
use spirvkit_core::{Id, IdMap, Instruction, Module, Section};
use spirvkit_eval::Constants;

/// Why a module could not be translated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToLlvmError {
    /// The index of the instruction at fault, if there is one.
    pub instruction: Option<u32>,
    /// That instruction and its function, as words for a message.
    pub place: Option<String>,
    /// What is wrong.
    pub reason: String,
}

impl fmt::Display for ToLlvmError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.as_ref().map_or(Ok(()), |place| write!(f, "{place}: "))?;
        f.write_str(&self.reason)
    }
}

impl std::error::Error for ToLlvmError {}

/// Translates a Kernel module. [`bitcode::write`](ir::write) and [`bitcode::print`](ir::print) take
/// the result.
///
/// Any module is safe to pass, and the types of operands are checked. The other rules of SPIR-V are
/// not: an invalid module may give IR that LLVM refuses.
///
/// # Errors
///
/// If the module is not for OpenCL, or holds something that has no form in LLVM IR.
pub fn to_llvm(module: &Module<'_>, options: &ToLlvmOptions) -> std::result::Result<ir::Module, ToLlvmError> {
    let whole_module = |reason| ToLlvmError { instruction: None, place: None, reason };
    let pointer_bits = pointer_bits(module).map_err(whole_module)?;
    let mut translator = Translator::new(module, options.builtins, pointer_bits);
    translator.decorations.check_groups().map_err(|error| whole_module(error.to_string()))?;
    if !options.specializations.is_empty() {
        let values = Constants::new(module, &options.specializations);
        translator.values = values.map_err(|error| whole_module(error.to_string()))?.into();
    }
    match translator.translate() {
        Ok(()) => Ok(translator.out),
        Err(stop) => Err(translator.explain(stop)),
    }
}

fn pointer_bits(module: &Module<'_>) -> std::result::Result<u32, String> {
    let declares = |op| {
        module.instructions().take_while(|own| own.op() != Op::Function).filter(move |own| own.op() == op)
    };
    let model = declares(Op::MemoryModel).next().ok_or("the module has no OpMemoryModel")?;
    let (addressing, memory) = (AddressingModel(model.word(1)), MemoryModel(model.word(2)));
    let is_kernel = || declares(Op::Capability).any(|own| own.word(1) == Capability::Kernel.0);
    match addressing {
        _ if memory != MemoryModel::OpenCL && !is_kernel() => {
            Err(format!("only Kernel modules can be translated, and this one has the {memory} memory model"))
        }
        AddressingModel::Physical32 => Ok(32),
        AddressingModel::Physical64 | AddressingModel::Logical => Ok(64),
        _ => Err(format!("the addressing model {addressing} is not supported")),
    }
}

/// Why an instruction was not translated.
#[derive(Clone, Debug)]
enum Stop {
    /// OpenCL C has no function for it, or that function's symbol is taken.
    NoFunction,
    Refused(Box<str>),
}

type Result<T = Val> = std::result::Result<T, Stop>;

#[cold]
fn refused(reason: impl fmt::Display) -> Stop {
    Stop::Refused(reason.to_string().into())
}

/// What an id has become.
#[derive(Clone, Copy)]
enum Meaning {
    Unknown,
    Type(TypeId),
    Value(Val),
    Block(ir::BlockId),
}

struct Translator<'m> {
    source: &'m Module<'m>,
    style: BuiltinStyle,
    decorations: Decorations<'m>,
    names: Names<'m>,
    /// The values of specialisation constants, which most modules do not have.
    values: OnceCell<Constants>,
    layouts: OnceCell<Layouts>,
    /// Whether any structure is packed, and whether anything is decorated as volatile.
    has_packed: bool,
    has_volatile: bool,
    /// The instruction that is being translated.
    present: Option<Instruction<'m>>,
    meanings: IdMap<Meaning>,
    out: ir::Module,
    common: types::Common,
    numbers: FxHashMap<(TypeId, u64), ir::Value>,
    type_depths: FxHashMap<TypeId, u32>,
    constant_sizes: FxHashMap<ir::Value, constants::Size>,
    /// Why each of these constants is none in LLVM IR.
    unfolded: FxHashMap<Id, Stop>,
    symbols: symbols::Symbols,
    frame: function::Frame<'m>,
    lines: lines::Lines,
}

impl<'m> Translator<'m> {
    fn new(source: &'m Module<'m>, style: BuiltinStyle, pointer_bits: u32) -> Self {
        const VECTORS: &str =
            "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
        let (architecture, pointers) = if pointer_bits == 32 { ("spir", "p:32:32-") } else { ("spir64", "") };
        let mut out = ir::Module {
            triple: format!("{architecture}-unknown-unknown"),
            data_layout: format!("e-{pointers}{VECTORS}-G1"),
            ..ir::Module::default()
        };
        let common = types::Common::new(&mut out.types, pointer_bits);
        let has = |kind: Decoration| {
            source.section(Section::Annotations).any(|own| own.op() == Op::Decorate && own.word(2) == kind.0)
        };
        Self {
            source,
            style,
            decorations: Decorations::new(source),
            names: Names::new(source),
            values: OnceCell::new(),
            layouts: OnceCell::new(),
            has_packed: has(Decoration::CPacked),
            has_volatile: has(Decoration::Volatile),
            present: None,
            meanings: source.id_map(Meaning::Unknown),
            frame: function::Frame::default(),
            out,
            common,
            numbers: FxHashMap::default(),
            type_depths: FxHashMap::default(),
            constant_sizes: FxHashMap::default(),
            unfolded: FxHashMap::default(),
            symbols: symbols::Symbols::default(),
            lines: lines::Lines::default(),
        }
    }

    fn translate(&mut self) -> Result<()> {
        for instruction in self.source.section(Section::Globals) {
            self.present = Some(instruction);
            self.global(instruction)?;
        }
        let kernels = self.declare_functions()?;
        for function in self.source.functions() {
            self.function(function)?;
        }
        self.describe(&kernels)?;
        self.name_internal_symbols();
        Ok(())
    }

    fn global(&mut self, instruction: Instruction<'m>) -> Result<()> {
        match instruction.op() {
            Op::Variable | Op::UntypedVariableKHR => self.global_variable(instruction),
            op if op.is_constant() || op == Op::Undef => self.global_constant(instruction),
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(instruction),
            op if op.is_ext_inst() && self.is_debug_info(instruction) => {
                self.note_debug_function(instruction);
                Ok(())
            }
            // These give names to sets of pointers, for hints that are not kept.
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => Ok(()),
            Op::Line | Op::NoLine | Op::Nop => Ok(()),
            _ => Err(refused("this instruction is not supported outside a function")),
        }
    }

    /// Whether an extended instruction only describes the module.
    fn is_debug_info(&self, instruction: Instruction<'_>) -> bool {
        match instruction.extended() {
            Some((ExtInstSet::OpenClDebugInfo | ExtInstSet::DebugInfo, _)) => true,
            _ => instruction.is_non_semantic() || self.set_name(instruction) == "SPIRV.debug",
        }
    }

    fn set_name(&self, instruction: Instruction<'_>) -> spirvkit_core::LiteralString<'m> {
        self.source.definition(instruction.id(3)).map(|import| import.string(2)).unwrap_or_default()
    }

    fn definition(&self, id: Id) -> Result<Instruction<'m>> {
        self.source.definition(id).ok_or_else(|| refused(format_args!("{id} is not defined")))
    }

    fn is_void(&self, ty: TypeId) -> bool {
        self.out[ty] == Type::Void
    }

    fn explain(&self, stop: Stop) -> ToLlvmError {
        let place = self.present.map(|instruction| {
            let result = instruction.result().map(|id| format!("{id} = ")).unwrap_or_default();
            let function = self.source.function_containing(instruction.index()).map(|function| {
                let name = self.function_name(function.id());
                if name.0.is_empty() {
                    format!("in function {}, ", function.id())
                } else {
                    format!("in function {name:?}, ")
                }
            });
            format!("{}{result}{}", function.unwrap_or_default(), instruction.op())
        });
        let reason = match stop {
            Stop::Refused(reason) => reason.into(),
            Stop::NoFunction => "the module has another use for the name of its built-in function".to_owned(),
        };
        ToLlvmError { instruction: self.present.map(Instruction::index), place, reason }
    }
}
