use super::{InstId, Module, Value};

id! {
    /// Names a piece of [`Metadata`].
    MetadataId: Module.metadata -> Metadata
}

/// A piece of metadata. Nodes may form cycles.
#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    /// A string.
    String(Box<str>),
    /// A constant or an address; or, as the operand of a debug intrinsic or record, a local value.
    Value(Value),
    /// A tuple, `!{...}`.
    Node {
        /// Whether it differs from a tuple with the same operands.
        distinct: bool,
        /// The operands; `None` is `null`.
        operands: Box<[Option<MetadataId>]>,
    },
    /// A `DILocation`.
    Location(Location),
    /// A `DIExpression`: DWARF operations with their arguments.
    Expression(Box<[u64]>),
    /// A `DIArgList`.
    ArgumentList(Box<[MetadataId]>),
    /// Any other debug node that has a [`DebugKind`].
    Debug(DebugNode),
    /// A node that is known only by its record code, such as a `DIMacro`.
    Other(u32),
}

/// Metadata attached to a global, a function or an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// The kind, as numbered in [`Module::metadata_kinds`].
    pub kind: u32,
    /// The metadata.
    pub node: MetadataId,
}

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The line, from 1; 0 if unknown.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
    /// The subprogram or lexical block.
    pub scope: MetadataId,
    /// The [`Metadata::Location`] of the call that this was inlined at.
    pub inlined_at: Option<MetadataId>,
}

/// Says where a source variable is, from just before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    /// The instruction that it precedes.
    pub before: InstId,
    /// Whether `value` is the variable's address (`#dbg_declare`) rather than its value (`#dbg_value`).
    pub is_address: bool,
    /// A value, or [`Value::Metadata`] that wraps or lists values.
    pub value: Value,
    /// The `DILocalVariable`.
    pub variable: MetadataId,
    /// The [`Metadata::Expression`] that is applied to `value`.
    pub expression: MetadataId,
    /// A [`Metadata::Location`].
    pub location: MetadataId,
}

coded! {
    /// The kind of a [`DebugNode`].
    DebugKind {
        Subrange = 13 "DISubrange", Enumerator = 14 "DIEnumerator", BasicType = 15 "DIBasicType",
        File = 16 "DIFile", DerivedType = 17 "DIDerivedType", CompositeType = 18 "DICompositeType",
        SubroutineType = 19 "DISubroutineType", CompileUnit = 20 "DICompileUnit", Subprogram = 21 "DISubprogram",
        LexicalBlock = 22 "DILexicalBlock", LexicalBlockFile = 23 "DILexicalBlockFile",
        Namespace = 24 "DINamespace", TemplateType = 25 "DITemplateTypeParameter",
        TemplateValue = 26 "DITemplateValueParameter", GlobalVariable = 27 "DIGlobalVariable",
        LocalVariable = 28 "DILocalVariable", GlobalVariableExpression = 37 "DIGlobalVariableExpression",
    }
}

/// A field of a [`DebugNode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are those of LLVM's language reference")]
#[rustfmt::skip]
pub enum Field {
    // Numbers.
    Tag, Line, Column, Size, Align, Offset, Encoding, Flags, AddressSpace, Language, IsOptimized, EmissionKind,
    ScopeLine, SubprogramFlags, IsLocal, IsDefinition, Argument, BitWidth, Number,
    /// Holds the place of a number that has no name here.
    OtherNumber,
    // References to other metadata.
    Name, LinkageName, Filename, Directory, File, Scope, Type, BaseType, Elements, Types, Producer, Unit,
    Declaration, Count, LowerBound, UpperBound, Enums, RetainedTypes, Globals, TemplateParameters, RetainedNodes,
    Identifier, Value, Variable, Expression,
    /// Holds the place of a reference that has no name here.
    OtherReference,
}

impl Field {
    /// Whether the field names other metadata, rather than holding a number.
    pub fn is_reference(self) -> bool {
        self as u8 >= Self::Name as u8
    }
}

impl DebugKind {
    /// The fields that are kept, in the order of the bitcode record, after its leading flags.
    #[rustfmt::skip]
    pub fn fields(self) -> &'static [Field] {
        use Field::*;
        match self {
            Self::Subrange => &[Count, LowerBound, UpperBound, OtherReference],
            Self::Enumerator => &[BitWidth, Name, Number],
            Self::BasicType => &[Tag, Name, Size, Align, Encoding, Flags],
            Self::File => &[Filename, Directory],
            Self::DerivedType => &[
                Tag, Name, File, Line, Scope, BaseType, Size, Align, Offset, Flags, Value, AddressSpace,
            ],
            Self::CompositeType => &[
                Tag, Name, File, Line, Scope, BaseType, Size, Align, Offset, Flags, Elements, Language,
                OtherReference, TemplateParameters, Identifier,
            ],
            Self::SubroutineType => &[Flags, Types],
            Self::CompileUnit => &[
                Language, File, Producer, IsOptimized, OtherReference, OtherNumber, OtherReference, EmissionKind,
                Enums, RetainedTypes, OtherNumber, Globals, OtherReference,
            ],
            Self::Subprogram => &[
                Scope, Name, LinkageName, File, Line, Type, ScopeLine, OtherReference, SubprogramFlags,
                OtherNumber, Flags, Unit, TemplateParameters, Declaration, RetainedNodes,
            ],
            Self::LexicalBlock => &[Scope, File, Line, Column],
            Self::LexicalBlockFile => &[Scope, File, OtherNumber],
            Self::Namespace => &[Scope, Name],
            Self::TemplateType => &[Name, Type],
            Self::TemplateValue => &[Tag, Name, Type, OtherNumber, Value],
            Self::GlobalVariable => &[
                Scope, Name, LinkageName, File, Line, Type, IsLocal, IsDefinition, Declaration,
            ],
            Self::LocalVariable => &[Scope, Name, File, Line, Type, Argument, Flags, Align],
            Self::GlobalVariableExpression => &[Variable, Expression],
        }
    }
}

/// A node of debug information.
#[derive(Clone, Debug, PartialEq)]
pub struct DebugNode {
    /// What it describes.
    pub kind: DebugKind,
    /// Whether it differs from a node with the same fields.
    pub distinct: bool,
    /// One value for each of [`DebugKind::fields`]. A reference is 0 for `null`, or else an index plus 1.
    /// [`Field::AddressSpace`] is likewise 0 for none, and [`Field::Number`] is in two's complement.
    pub values: Box<[u64]>,
}

impl DebugNode {
    /// The number in `field`; 0 if this kind of node has no such field.
    pub fn number(&self, field: Field) -> u64 {
        self.kind.fields().iter().position(|&own| own == field).map_or(0, |position| self.values[position])
    }

    /// The metadata that `field` names.
    pub fn reference(&self, field: Field) -> Option<MetadataId> {
        self.number(field).checked_sub(1).map(|index| MetadataId::new(index as usize))
    }
}

impl Module {
    /// The text of `id` if it is a string.
    pub fn metadata_string(&self, id: Option<MetadataId>) -> Option<&str> {
        match &self[id?] {
            Metadata::String(text) => Some(text),
            _ => None,
        }
    }

    /// The bits of `id` if it is a scalar constant.
    pub fn metadata_bits(&self, id: Option<MetadataId>) -> Option<u64> {
        match self[id?] {
            Metadata::Value(value) => self.bits_of(value),
            _ => None,
        }
    }

    /// The operands of `id` if it is a tuple; otherwise none.
    pub fn metadata_operands(&self, id: Option<MetadataId>) -> &[Option<MetadataId>] {
        match id.map(|id| &self[id]) {
            Some(Metadata::Node { operands, .. }) => operands,
            _ => &[],
        }
    }

    /// The debug node `id`, if it is one.
    pub fn debug_node(&self, id: Option<MetadataId>) -> Option<&DebugNode> {
        match &self[id?] {
            Metadata::Debug(node) => Some(node),
            _ => None,
        }
    }
}
