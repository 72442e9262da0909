//! The part of LLVM IR that is written: what every release from 17 on reads in the same way.

use crate::error::{Error, Result};
use crate::ir::*;

/// The highest number of an attribute in LLVM 17.
const LAST_ATTRIBUTE: u32 = 87;

/// Whether LLVM 17 has the attribute. Those that came later are hints, and are left out.
pub(crate) fn has_attribute(attribute: &Attribute) -> bool {
    match *attribute {
        // Later releases tell more kinds of memory apart.
        Attribute::Int(AttributeKind::MEMORY, effects) => effects < 1 << 6,
        Attribute::Flag(kind) | Attribute::Int(kind, _) | Attribute::Type(kind, _) => {
            kind.0 <= LAST_ATTRIBUTE
        }
        Attribute::String(..) => true,
    }
}

/// Refuses a module that holds what cannot be written.
pub(crate) fn check(module: &Module) -> Result<()> {
    let refuse = |what: &str| Error::unsupported(format_args!("{what} cannot be written"));
    let has_records = |function: &&Function| function.body.iter().any(|body| !body.debug_records.is_empty());
    if let Some(function) = module.functions.iter().find(has_records) {
        return Err(refuse("a debug record").in_function(&function.name));
    }
    let unwritable_type = |ty: &Type| match *ty {
        Type::Other(keyword) => Some(keyword),
        Type::Pointer { pointee: Some(_), .. } => Some("a typed pointer"),
        _ => None,
    };
    let found = (!module.assembly.is_empty())
        .then_some("module-level assembly")
        .or((!module.aliases.is_empty()).then_some("an alias"))
        .or_else(|| module.types.as_slice().iter().find_map(unwritable_type))
        .or_else(|| module.constants.iter().find_map(|constant| unwritable_constant(module, constant)))
        .or_else(|| module.metadata.iter().find_map(unwritable_metadata));
    found.map_or(Ok(()), |what| Err(refuse(what)))
}

impl Op {
    /// Whether this is a constant expression in every release from LLVM 17 on.
    pub fn is_constant_expression(&self) -> bool {
        use CastOp::{AddrSpaceCast, Bitcast, IntToPtr, PtrToInt, Trunc};
        matches!(
            self,
            Self::GetElementPtr { .. }
                | Self::Cast { op: Trunc | PtrToInt | IntToPtr | Bitcast | AddrSpaceCast, .. }
                | Self::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor, .. }
        )
    }
}

fn unwritable_constant(module: &Module, constant: &Constant) -> Option<&'static str> {
    match &constant.kind {
        ConstantKind::Other(what) => Some(what),
        ConstantKind::Expression(op) if !op.is_constant_expression() => {
            Some("a constant expression that later releases of LLVM lack")
        }
        ConstantKind::Data(_) => {
            let bits = module[constant.ty].member(0).and_then(|element| module[element].bits());
            (!matches!(bits, Some(8 | 16 | 32 | 64))).then_some("packed data of an odd width")
        }
        _ => None,
    }
}

/// Of debug information, only line tables are written.
fn unwritable_metadata(metadata: &Metadata) -> Option<&'static str> {
    use DebugKind::{CompileUnit, File, LexicalBlock, LexicalBlockFile, Subprogram, SubroutineType};
    match metadata {
        Metadata::Value(Value::Inst(_) | Value::Argument(_)) => Some("metadata for a local value"),
        Metadata::Expression(_) => Some("DIExpression"),
        Metadata::ArgumentList(_) => Some("DIArgList"),
        Metadata::Other(_) => Some("metadata of an unknown kind"),
        Metadata::Debug(node) => match node.kind {
            CompileUnit | File | LexicalBlock | LexicalBlockFile | Subprogram | SubroutineType => None,
            kind => Some(kind.keyword()),
        },
        _ => None,
    }
}
