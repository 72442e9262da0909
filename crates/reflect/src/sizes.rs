//! Where a module's bytes go.

use spirvkit_core::spec::Op;
use spirvkit_core::{Header, Id, Instruction, Module, Section};

/// A module's bytes by what they are for. Each byte is in one of the six numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// The header, capabilities, extensions, entry points and execution modes.
    pub preamble: u64,
    /// Names, strings, sources, line numbers, and the debug-info and non-semantic instructions.
    pub debug: u64,
    /// Decorations.
    pub decorations: u64,
    /// Types.
    pub types: u64,
    /// Constants and global variables.
    pub data: u64,
    /// Functions, without their debug information.
    pub code: u64,
    /// Each function's part of [`Self::code`], largest first.
    pub functions: Vec<(Id, u64)>,
}

impl Sizes {
    pub(crate) fn new(module: &Module<'_>) -> Self {
        let mut sizes = Self { preamble: 4 * Header::WORDS as u64, ..Self::default() };
        let first_function = module.functions().next().map_or(u32::MAX, |function| function.indexes().start);
        for instruction in module.instructions() {
            let op = instruction.op();
            *match Section::of(op) {
                _ if is_debug(instruction) => &mut sizes.debug,
                _ if instruction.index() >= first_function => &mut sizes.code,
                Section::Sources | Section::Names | Section::Processes => &mut sizes.debug,
                Section::Annotations => &mut sizes.decorations,
                Section::Globals if op.is_type() || op == Op::TypeForwardPointer => &mut sizes.types,
                Section::Globals => &mut sizes.data,
                _ => &mut sizes.preamble,
            } += bytes(instruction);
        }
        sizes.functions.extend(module.functions().map(|function| {
            (function.id(), function.instructions().filter(|&found| !is_debug(found)).map(bytes).sum::<u64>())
        }));
        sizes.functions.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        sizes
    }

    /// The six numbers with the names of their fields.
    pub fn parts(&self) -> [(&'static str, u64); 6] {
        [
            ("preamble", self.preamble),
            ("debug", self.debug),
            ("decorations", self.decorations),
            ("types", self.types),
            ("data", self.data),
            ("code", self.code),
        ]
    }

    /// The size of the module.
    pub fn total(&self) -> u64 {
        self.parts().iter().map(|(_, bytes)| bytes).sum()
    }
}

fn bytes(instruction: Instruction<'_>) -> u64 {
    size_of_val(instruction.words()) as u64
}

fn is_debug(instruction: Instruction<'_>) -> bool {
    matches!(instruction.op(), Op::Line | Op::NoLine)
        || instruction.is_non_semantic()
        || instruction.extended().is_some_and(|(set, _)| set.is_debug_info())
}
