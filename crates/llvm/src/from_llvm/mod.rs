//! From LLVM IR to SPIR-V.

mod callee;
mod calls;
mod debug;
mod emit;
mod enqueue;
mod function;
mod globals;
mod images;
mod instruction;
mod intrinsics;
mod kernels;
mod loops;
mod opencl;
mod options;
mod pointees;
mod spirv_calls;
mod types;
mod validity;
mod values;
mod variables;

use std::fmt;
use std::rc::Rc;

use emit::{Emitter, Ty, Val};
pub use options::{ExtensionChoices, FromLlvmOptions};
use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_bitcode::{self as ir, FunctionId};
use spirvkit_core::Id;
use spirvkit_core::spec::{AddressingModel, BuiltIn, Capability, MemoryModel, Op};

/// What [`from_llvm`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The words of the module, for [`Module::from_words`](spirvkit_core::Module::from_words).
    pub words: Vec<u32>,
    /// What the module does otherwise than the bitcode, such as a vendor's decoration that was left out.
    pub warnings: Vec<String>,
}

impl Translation {
    /// What a `.spv` file holds.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }
}

/// Why bitcode could not be translated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FromLlvmError {
    /// The input is text, presumably LLVM's, and not bitcode.
    Text,
    /// The bitcode could not be read.
    Bitcode(ir::Error),
    /// Something has no form in SPIR-V, or none within the options.
    Untranslatable {
        /// The function or global variable that holds it, as words for a message.
        place: Option<String>,
        /// What it is.
        reason: String,
    },
}

impl fmt::Display for FromLlvmError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text => f.write_str("this is text, not bitcode: compile source with `clang --target=spir64 -emit-llvm -c`, or run llvm-as on a .ll file"),
            Self::Bitcode(error) => error.fmt(f),
            Self::Untranslatable { place: Some(place), reason } => write!(f, "in {place}: {reason}"),
            Self::Untranslatable { place: None, reason } => f.write_str(reason),
        }
    }
}

impl std::error::Error for FromLlvmError {}

type Result<T> = std::result::Result<T, FromLlvmError>;

fn untranslatable(reason: impl fmt::Display) -> FromLlvmError {
    FromLlvmError::Untranslatable { place: None, reason: reason.to_string() }
}

fn place(sort: &str, name: &str) -> String {
    format!("{sort} `{}`", name.escape_debug())
}

/// Translates the bitcode of LLVM 15 to 22 for a SPIR or SPIR-V target. The module is valid.
///
/// # Errors
///
/// If the bitcode is damaged, or holds something that SPIR-V within `options` cannot express.
pub fn from_llvm(bitcode: &[u8], options: &FromLlvmOptions) -> Result<Translation> {
    let module = ir::read(bitcode).map_err(|error| match error.kind() {
        ir::ErrorKind::NotBitcode if is_text(bitcode) => FromLlvmError::Text,
        _ => FromLlvmError::Bitcode(error),
    })?;
    let (emitter, warnings) = emit_module(&module, options)?;
    // Its memory is reused for the finished module.
    drop(module);
    finish(emitter, warnings, options)
}

/// As [`from_llvm`], for a module that [`bitcode::read`](ir::read) gave.
///
/// # Errors
///
/// If the module holds something that SPIR-V within `options` cannot express.
pub fn from_llvm_module(module: &ir::Module, options: &FromLlvmOptions) -> Result<Translation> {
    let (emitter, warnings) = emit_module(module, options)?;
    finish(emitter, warnings, options)
}

fn is_text(bytes: &[u8]) -> bool {
    let is_utf16 = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    is_utf16
        || !bytes.is_empty()
            && bytes.iter().take(256).all(|byte| byte.is_ascii_whitespace() || !byte.is_ascii_control())
}

fn emit_module(module: &ir::Module, options: &FromLlvmOptions) -> Result<(Emitter, Vec<String>)> {
    let architecture = module.triple.split('-').next().unwrap_or_default();
    // A SPIR-V architecture may end in a version, as `spirv64v1.2` does.
    let pointer_bits = match architecture.split("v1.").next() {
        Some("spir" | "spirv32") => 32,
        Some("spir64" | "spirv64") => 64,
        Some("" | "spirv") if module.data_layout.split('-').any(|part| part.starts_with("p:32:")) => 32,
        Some("" | "spirv") => 64,
        _ => {
            return Err(untranslatable(format_args!(
                "the target is {:?}, not spir, spir64, spirv32 or spirv64",
                module.triple
            )));
        }
    };
    if !module.assembly.trim().is_empty() {
        return Err(untranslatable("module-level inline assembly is not supported"));
    }
    let emitter = Emitter::new(pointer_bits);
    reserve_room(module, &emitter);
    if module.data_layout.split('-').any(|part| part == "i128:128") {
        emitter.align_wide_integers();
    }
    let addressing =
        if pointer_bits == 64 { AddressingModel::Physical64 } else { AddressingModel::Physical32 };
    emitter.effect(Op::Capability, &[Capability::Kernel.0]);
    emitter.effect(Op::MemoryModel, &[addressing.0, MemoryModel::OpenCL.0]);
    let warnings = Translator::new(module, options, &emitter).run()?;
    Ok((emitter, warnings))
}

/// Room that stays unused costs little, so this is more than most modules need.
fn reserve_room(module: &ir::Module, emitter: &Emitter) {
    let (mut instructions, mut notes) = (0, 0);
    for body in module.functions.iter().flat_map(|function| &function.body) {
        instructions += body.instructions.len();
        notes += body.locations.len() + body.debug_records.len();
    }
    emitter.builder().reserve(6 * (instructions + notes), instructions + notes + module.metadata.len());
}

fn finish(emitter: Emitter, warnings: Vec<String>, options: &FromLlvmOptions) -> Result<Translation> {
    let module = emitter.into_builder().finish_unchecked_for(&options.target()).map_err(untranslatable)?;
    validity::check(&module)?;
    Ok(Translation { words: module.into_words(), warnings })
}

/// A function's id and types in SPIR-V.
struct Signature {
    id: Id,
    result: Ty,
    parameters: Vec<Ty>,
}

/// What is known about a function.
#[derive(Default)]
struct FunctionFacts {
    signature: Option<Rc<Signature>>,
    callers: Vec<FunctionId>,
    /// Whether it has floating-point operations that must not be fused.
    forbids_contraction: bool,
    /// An instruction of it that no kernel may reach.
    illegal_in_kernel: Option<Op>,
}

struct Translator<'a> {
    e: &'a Emitter,
    module: &'a ir::Module,
    options: &'a FromLlvmOptions,
    types: Rc<types::TypeMap<'a>>,
    callees: Rc<[callee::Callee<'a>]>,
    pointees: pointees::Pointees,
    functions: Vec<FunctionFacts>,
    globals: Vec<Option<Val>>,
    /// Each constant that has been translated, with the block that it is valid in if it is computed.
    constants: Vec<Option<(Val, Option<Id>)>>,
    built_in_variables: FxHashMap<BuiltIn, Val>,
    frame: function::Frame<'a>,
    debug: Option<debug::DebugInfo<'a>>,
    decorations_kind: Option<u32>,
    nontemporal_kind: Option<u32>,
    loop_kind: Option<u32>,
    warnings: Vec<String>,
    warned: FxHashSet<String>,
}

impl<'a> Translator<'a> {
    fn new(module: &'a ir::Module, options: &'a FromLlvmOptions, e: &'a Emitter) -> Self {
        let types = Rc::new(types::TypeMap::new(module, e));
        let callees: Rc<[_]> =
            module.functions.iter().map(|function| callee::Callee::of(function, module, options)).collect();
        Self {
            e,
            module,
            options,
            pointees: pointees::Pointees::infer(module, &types, &callees, e),
            types,
            callees,
            functions: module.functions.iter().map(|_| FunctionFacts::default()).collect(),
            globals: vec![None; module.globals.len()],
            constants: vec![None; module.constants.len()],
            built_in_variables: FxHashMap::default(),
            frame: function::Frame::default(),
            debug: debug::DebugInfo::new(module, e),
            decorations_kind: module.metadata_kind("spirv.Decorations"),
            nontemporal_kind: module.metadata_kind("nontemporal"),
            loop_kind: module.metadata_kind("llvm.loop"),
            warnings: Vec::new(),
            warned: FxHashSet::default(),
        }
    }

    fn run(mut self) -> Result<Vec<String>> {
        self.source_language();
        self.global_variables()?;
        let module = self.module;
        let functions = || {
            module.functions.iter().enumerate().map(|(index, function)| (FunctionId::new(index), function))
        };
        for (id, function) in functions().filter(|(_, function)| function.body.is_some()) {
            let label = self.signature(id).id;
            self.debug.iter_mut().for_each(|debug| debug.note_function(function, label));
        }
        for (id, function) in functions() {
            if let Some(body) = &function.body {
                self.define_function(id, body);
                self.check("function", &function.name)?;
            }
        }
        for (id, function) in functions() {
            if function.body.is_none() && self.functions[id.index()].signature.is_some() {
                self.declare_function(id);
                self.check("function", &function.name)?;
            }
        }
        self.entry_points()?;
        if let Some(debug) = &mut self.debug {
            debug.finish(&self.globals);
        }
        self.e.take_fault().map_or(Ok(self.warnings), |reason| Err(untranslatable(reason)))
    }

    /// Turns a fault into an error that says where it was.
    fn check(&self, sort: &str, name: &str) -> Result<()> {
        self.e.take_fault().map_or(Ok(()), |reason| {
            Err(FromLlvmError::Untranslatable { place: Some(place(sort, name)), reason })
        })
    }
}
