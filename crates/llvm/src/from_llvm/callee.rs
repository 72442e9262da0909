//! What a function's name says that calls of it are.

use spirvkit_bitcode::{Function, Module, Type};
use spirvkit_core::spec::{AccessQualifier, BuiltIn, Op, OpenClStd};

use super::FromLlvmOptions;
use crate::builtins::{self, Builtin, Class, Form, Handle, Parameter, Scalar, Signature, Suffixes, Target};

pub(super) struct Callee<'a> {
    pub signature: Signature<'a>,
    pub suffixes: Suffixes,
    pub role: Role<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// A function of the module, or one that it imports.
    Function,
    /// An intrinsic, by its name without `llvm.` and without its types.
    Intrinsic(&'a str),
    /// A function of OpenCL C.
    Builtin(&'static Builtin),
    /// `convert_T`, with the class of `T`.
    Conversion(Class),
    /// The `__spirv_` form of an instruction or a variable.
    Direct(Target),
    /// One component of a variable, as `__spirv_WorkgroupId_x` is.
    Component(BuiltIn, u32),
    /// What clang calls to make a sampler from a number.
    SamplerInitializer,
}

impl<'a> Callee<'a> {
    pub fn of(function: &'a Function, module: &Module, options: &FromLlvmOptions) -> Self {
        let signature = builtins::demangle(&function.name);
        // The `_sat` of `__spirv_ocl_s_add_sat` is part of the instruction's name.
        let is_whole = signature.name.strip_prefix("__spirv_ocl_").and_then(OpenClStd::from_name).is_some();
        let (name, suffixes) =
            if is_whole { (signature.name, Suffixes::default()) } else { Suffixes::split(signature.name) };
        let role = if function.body.is_some() {
            None
        } else if let Some(name) = function.name.strip_prefix("llvm.") {
            Some(Role::Intrinsic(without_types(name)))
        } else if let Some(name) = name.strip_prefix("__spirv_") {
            direct(name, options)
        } else if name == "__translate_sampler_initializer" {
            Some(Role::SamplerInitializer)
        } else if let Some(target) = name.strip_prefix("convert_").and_then(Parameter::from_name) {
            target.scalar().filter(|_| signature.mangled).map(|scalar| Role::Conversion(Class::of(scalar)))
        } else if signature.mangled || name.starts_with("__") || name == "printf" {
            table_row(&signature, name, suffixes, takes_handles_or_numbers(function, module))
                .map(Role::Builtin)
        } else {
            None
        };
        Self { signature, suffixes, role: role.unwrap_or(Role::Function) }
    }

    /// The instruction that it is, if it is a core one.
    pub fn op(&self) -> Option<Op> {
        match self.role {
            Role::Builtin(&Builtin { target: Target::Core(op), .. }) | Role::Direct(Target::Core(op)) => {
                Some(op)
            }
            _ => None,
        }
    }

    /// The handle that it gives. Opaque pointers of LLVM 15 and 16 do not say.
    pub fn result_handle(&self) -> Option<Handle> {
        if let Role::SamplerInitializer = self.role {
            return Some(Handle::Plain(Op::TypeSampler));
        }
        Some(Handle::Plain(match self.op()? {
            Op::GroupAsyncCopy => Op::TypeEvent,
            Op::CreateUserEvent => Op::TypeDeviceEvent,
            Op::GetDefaultQueue => Op::TypeQueue,
            Op::ReserveReadPipePackets | Op::ReserveWritePipePackets => Op::TypeReserveId,
            Op::GroupReserveReadPipePackets | Op::GroupReserveWritePipePackets => Op::TypeReserveId,
            Op::CreatePipeFromPipeStorage => return Some(self.pipe()),
            _ => return None,
        }))
    }

    /// The handle that it takes at `position`, where its name is not mangled.
    pub fn parameter_handle(&self, position: usize) -> Option<Handle> {
        let name = self.signature.name;
        match (self.role, position) {
            (Role::Builtin(_), 0) if name.starts_with("__enqueue") => Some(Handle::Plain(Op::TypeQueue)),
            (Role::Builtin(_), 0) if name.contains("_pipe") => Some(self.pipe()),
            (Role::Builtin(_), 1) if name.contains("_commit_") || name.ends_with("_pipe_4") => {
                Some(Handle::Plain(Op::TypeReserveId))
            }
            _ => None,
        }
    }

    fn pipe(&self) -> Handle {
        let writes = self.signature.name.contains("write") || self.signature.name.ends_with("_wo");
        Handle::Pipe(if writes { AccessQualifier::WriteOnly } else { AccessQualifier::ReadOnly })
    }
}

/// `memcpy` of `memcpy.p0.p1.i64`.
fn without_types(name: &str) -> &str {
    let is_type = |part: &str| {
        let after_letters =
            ["bf", "nxv", "v", "i", "f", "p", "a"].iter().find_map(|letters| part.strip_prefix(letters));
        after_letters.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            || part.starts_with("sl_")
    };
    let end = name.match_indices('.').map(|(dot, _)| dot).find(|&dot| is_type(&name[dot + 1..]));
    &name[..end.unwrap_or(name.len())]
}

/// No built-in function takes an aggregate by value, so one that does is the user's own overload.
fn takes_handles_or_numbers(function: &Function, module: &Module) -> bool {
    let parameters = module.types.signature(function.ty).map_or(&[][..], |(_, parameters)| parameters);
    !parameters.iter().any(|&ty| matches!(module[ty], Type::Struct { .. } | Type::Array { .. }))
}

fn table_row(
    signature: &Signature<'_>,
    name: &str,
    suffixes: Suffixes,
    plausible: bool,
) -> Option<&'static Builtin> {
    let first = signature.parameters.first();
    let class = first.and_then(Parameter::scalar).map_or(Class::Any, Class::of);
    let is_foreign = |row: &Builtin| {
        let takes_numbers = matches!(row.target, Target::Extended(_)) || row.form == Form::Dot;
        takes_numbers
            && signature.mangled
            && first.is_none_or(|first| first.scalar().is_none_or(|scalar| scalar == Scalar::Void))
    };
    let fits = |row: &&Builtin| {
        plausible && !is_foreign(row) && (row.form == Form::Texel || row.class.admits(class))
    };
    builtins::named(signature.name).find(fits).or_else(|| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let vector_rows =
            builtins::named(stem).filter(|row| matches!(row.form, Form::VectorLoad | Form::VectorStore));
        vector_rows.filter(|_| !suffixes.saturated).find(fits)
    })
}

/// A vendor's instruction that the options do not allow stays a call, for a library to supply.
fn direct(name: &str, options: &FromLlvmOptions) -> Option<Role<'static>> {
    if let Some(name) = name.strip_prefix("ocl_") {
        let name = name.split("_R").next()?.trim_end_matches('_');
        return OpenClStd::from_name(name).map(|function| Role::Direct(Target::Extended(function)));
    }
    let (stem, postfix) = name.split_once('_').unwrap_or((name, ""));
    let (entry, role) = match Op::from_name(&format!("Op{stem}")) {
        Some(op) => (op.entry()?, Role::Direct(Target::Core(op))),
        None => {
            let variable = BuiltIn::from_name(stem.strip_prefix("BuiltIn").unwrap_or(stem))?;
            let axis = (0..).zip(["x", "y", "z"]).find(|(_, axis)| *axis == postfix);
            (
                variable.entry()?,
                axis.map_or(Role::Direct(Target::Variable(variable)), |(axis, _)| {
                    Role::Component(variable, axis)
                }),
            )
        }
    };
    options.missing_vendor_extension(entry).is_none().then_some(role)
}
