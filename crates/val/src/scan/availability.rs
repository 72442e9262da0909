//! The capabilities, extensions and versions that the grammar demands for opcodes and enumerants.

use std::fmt::Display;

use spirvkit_core::Operand;

use crate::context::Site;
use crate::rule::Check;
use crate::spec::{
    Bits, BuiltIn, Capability, Category, Decoration, Entry, GroupOperation, Op, OperandKind, Version,
};
use crate::want::one_of;

rules! {
    CAPABILITY = "capability-missing": "The capabilities that instructions, enumerants and types need are declared.";
    VERSION = "version-or-extension": "The module's version or an extension has each instruction and enumerant.";
    RESERVED = "reserved-opcode": "Opcodes that the specification reserves are not used.";
}

pub fn check_opcode(at: Site<'_>) -> Check {
    let op = at.op();
    let Some(entry) = op.entry() else { return Ok(()) };
    let is_reserved = matches!(
        op,
        Op::ImageSparseSampleProjImplicitLod
            | Op::ImageSparseSampleProjExplicitLod
            | Op::ImageSparseSampleProjDrefImplicitLod
            | Op::ImageSparseSampleProjDrefExplicitLod
    );
    require!(at, !is_reserved, RESERVED, "this opcode is reserved, and no module may use it");
    const AMD_BALLOT: &str = "SPV_AMD_shader_ballot";
    if !(entry.extensions.contains(&AMD_BALLOT) && at.cx.has_extension(AMD_BALLOT)) {
        need_capability(at, "this instruction", entry.capabilities)?;
    }
    // A capability has been through the version check itself, and vouches for its instructions.
    let is_vouched_for = !entry.capabilities.is_empty() && op != Op::TerminateInvocation;
    if is_vouched_for && entry.last_version.is_none() {
        return Ok(());
    }
    need_version(at, "this instruction", entry)
}

pub fn check_operand(at: Site<'_>, operand: Operand<'_>) -> Check {
    if operand.kind.category() == Category::Mask {
        Bits(operand.word()).try_for_each(|bit| check_enumerant(at, operand.kind, bit))
    } else {
        check_enumerant(at, operand.kind, operand.word())
    }
}

fn check_enumerant(at: Site<'_>, kind: OperandKind, value: u32) -> Check {
    let (cx, Some(entry)) = (at.cx, kind.enumerants().get(value)) else { return Ok(()) };
    let mut capabilities = entry.capabilities;
    match kind {
        // Compilers declare these in every block of per-vertex outputs, used or not.
        OperandKind::BuiltIn
            if matches!(
                BuiltIn(value),
                BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance
            ) =>
        {
            return Ok(());
        }
        OperandKind::GroupOperation
            if value <= GroupOperation::ExclusiveScan.0 && cx.has_extension("SPV_AMD_shader_ballot") =>
        {
            return Ok(());
        }
        OperandKind::Decoration if value == Decoration::FPRoundingMode.0 && cx.is_vulkan() => {
            capabilities = &[
                Capability::StorageBuffer16BitAccess,
                Capability::StoragePushConstant16,
                Capability::StorageInputOutput16,
            ];
        }
        OperandKind::Capability => capabilities = &[],
        _ => {}
    }
    let name = std::fmt::from_fn(|f| write!(f, "{} {}", kind.name(), entry.name));
    need_capability(at, &name, capabilities)?;
    if entry.first_version == Some(Version::V1_0) && entry.last_version.is_none() {
        return Ok(());
    }
    if entry.first_version.is_none() && entry.extensions.is_empty() {
        return Ok(());
    }
    need_version(at, &name, entry)
}

/// Demands one of `capabilities`, if there are any, for `what`.
#[inline]
pub fn need_capability(at: Site<'_>, what: impl Display, capabilities: &[Capability]) -> Check {
    let is_enabled = capabilities.is_empty() || at.cx.has_any(capabilities);
    require!(at, is_enabled, CAPABILITY, "{what} needs the capability {}", one_of(capabilities));
    Ok(())
}

fn need_version(at: Site<'_>, what: impl Display, entry: &Entry) -> Check {
    let version = at.cx.version;
    if let Some(last) = entry.last_version {
        require!(
            at,
            version <= last,
            VERSION,
            "{what} exists only up to SPIR-V {last}, but this is {version}"
        );
    }
    let is_core = entry.first_version.is_some_and(|first| first <= version);
    if !is_core && !entry.extensions.iter().any(|extension| at.cx.has_extension(extension)) {
        let first = entry.first_version.map(|first| format!("SPIR-V {first}"));
        let extensions = entry.extensions.iter().map(|extension| format!("the extension {extension}"));
        let ways = one_of(first.into_iter().chain(extensions));
        require!(at, !ways.is_empty(), VERSION, "{what} is in no version and no extension");
        at.fail(VERSION, format_args!("{what} needs {ways}; this is SPIR-V {version}"))?;
    }
    Ok(())
}
