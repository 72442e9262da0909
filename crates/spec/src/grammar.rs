//! What the grammar says about instructions, enumerants and operands.

use crate::generated::{extended, generators, kinds};
use crate::{Capability, Class, ExtInstSet, OperandKind, Table, Version};

/// The grammar's entry for an instruction, an extended instruction or an enumerant.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The opcode, or the enumerant's value.
    pub value: u32,
    /// The name in assembly text.
    pub name: &'static str,
    /// Other names for the same value.
    pub aliases: &'static [&'static str],
    /// An instruction's operands, or the parameters that follow an enumerant.
    pub operands: &'static [OperandInfo],
    /// Any one of these enables it. For a capability: the ones that it implicitly declares.
    pub capabilities: &'static [Capability],
    /// Any one of these provides it before `first_version`.
    pub extensions: &'static [&'static str],
    /// The first version that has it, or `None` if only extensions do.
    pub first_version: Option<Version>,
    /// The last version that has it, if it was removed.
    pub last_version: Option<Version>,
    /// Whether it belongs to a provisional extension.
    pub provisional: bool,
    /// The specification's chapter, for a core instruction.
    pub class: Option<Class>,
}

impl Entry {
    pub(crate) const PLAIN: Self = Self {
        value: 0,
        name: "",
        aliases: &[],
        operands: &[],
        capabilities: &[],
        extensions: &[],
        first_version: Some(Version::V1_0),
        last_version: None,
        provisional: false,
        class: None,
    };
}

/// One operand of an [`Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandInfo {
    /// What its words mean.
    pub kind: OperandKind,
    /// How often it appears.
    pub quantifier: Quantifier,
    /// Its name in the specification, or else its kind's.
    pub name: &'static str,
}

impl OperandInfo {
    pub(crate) const fn one(kind: OperandKind, name: &'static str) -> Self {
        Self { kind, quantifier: Quantifier::One, name }
    }

    pub(crate) const fn optional(kind: OperandKind, name: &'static str) -> Self {
        Self { kind, quantifier: Quantifier::Optional, name }
    }

    #[inline]
    pub(crate) const fn many(kind: OperandKind, name: &'static str) -> Self {
        Self { kind, quantifier: Quantifier::Many, name }
    }
}

/// How often an operand appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// Once or not at all.
    Optional,
    /// Any number of times.
    Many,
}

/// The sort of an [`OperandKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// An id.
    Id,
    /// A number or a string.
    Literal,
    /// One of an enum's values.
    Value,
    /// A set of a mask's bits.
    Mask,
    /// Two operands that repeat together.
    Pair,
}

impl OperandKind {
    /// The name in the grammar. Kinds of the debug-info sets have their set as a prefix.
    pub fn name(self) -> &'static str {
        kinds::NAMES[self as usize]
    }

    /// What sort of operand this is.
    #[inline]
    pub const fn category(self) -> Category {
        kinds::CATEGORIES[self as usize]
    }

    /// The enumerants of an enum or a mask. Other kinds have none.
    #[inline]
    pub fn enumerants(self) -> &'static Table {
        kinds::TABLES[self as usize]
    }

    /// Whether the operand refers to an id: any id but the instruction's own result.
    #[inline]
    pub const fn is_id_use(self) -> bool {
        matches!(self.category(), Category::Id) && !matches!(self, Self::IdResult)
    }
}

impl ExtInstSet {
    /// The set that an `OpExtInstImport` of `name` imports.
    pub fn from_import_name(name: &str) -> Option<Self> {
        let exact = Self::ALL.iter().find(|set| set.import_name() == name);
        let other_version = || {
            Self::ALL.iter().find(|&&set| {
                extended::IMPORTS[set as usize].1.is_some_and(|prefix| name.starts_with(prefix))
            })
        };
        exact.or_else(other_version).copied()
    }

    /// The name to import it by. Of a set whose name ends in a version, the newest.
    pub fn import_name(self) -> &'static str {
        extended::IMPORTS[self as usize].0
    }

    /// The set's instructions. Their operands are those after the instruction number.
    #[inline]
    pub fn instructions(self) -> &'static Table {
        extended::TABLES[self as usize]
    }

    /// Whether its instructions can be removed without changing what the module does.
    pub fn is_non_semantic(self) -> bool {
        self.import_name().starts_with("NonSemantic.")
    }

    /// Whether it is one of the sets that describe source programs for debuggers.
    pub const fn is_debug_info(self) -> bool {
        matches!(
            self,
            Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo100 | Self::ShaderDebugInfo
        )
    }
}

/// A registered producer of modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generator {
    /// The high half of a module's generator word.
    pub id: u16,
    /// Who makes the tool.
    pub vendor: &'static str,
    /// The tool's name, where one is registered.
    pub tool: Option<&'static str>,
}

impl Generator {
    /// The producer that a module's generator word names.
    pub fn from_word(word: u32) -> Option<Self> {
        generators::GENERATORS.iter().find(|generator| u32::from(generator.id) == word >> 16).copied()
    }
}
