//! The logical layout of a module (section 2.4).

use crate::spec::Op;

/// A section of a module. They come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    /// `OpCapability`.
    Capabilities,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpSamplerImageAddressingModeNV`.
    SamplerImageAddressing,
    /// `OpEntryPoint`.
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    ExecutionModes,
    /// `OpString` and the `OpSource` instructions.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processes,
    /// Decorations and their groups.
    Annotations,
    /// Types, constants, global variables and whatever else comes before the first function.
    Globals,
    /// Functions, and all that is between and after them.
    Functions,
}

impl Section {
    /// Every section, in order.
    pub const ALL: [Self; 13] = [
        Self::Capabilities,
        Self::Extensions,
        Self::Imports,
        Self::MemoryModel,
        Self::SamplerImageAddressing,
        Self::EntryPoints,
        Self::ExecutionModes,
        Self::Sources,
        Self::Names,
        Self::Processes,
        Self::Annotations,
        Self::Globals,
        Self::Functions,
    ];

    /// The section of an instruction that comes before the first function.
    #[inline]
    pub fn of(op: Op) -> Self {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Self::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel => Self::MemoryModel,
            Op::SamplerImageAddressingModeNV => Self::SamplerImageAddressing,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::Processes,
            Op::Function => Self::Functions,
            Op::Decorate
            | Op::MemberDecorate
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorateString
            | Op::MemberDecorateIdEXT => Self::Annotations,
            _ => Self::Globals,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Class;

    #[test]
    fn the_annotations_are_those_of_the_grammar() {
        for op in Op::all() {
            assert_eq!(
                Section::of(op) == Section::Annotations,
                op.class() == Some(Class::Annotation),
                "{op}"
            );
        }
    }
}
