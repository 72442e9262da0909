//! Calls, each sent on by what its callee is.

use spirvkit_bitcode::{self as ir, FunctionId, Value};
use spirvkit_core::spec::Op;

use super::Translator;
use super::callee::{Callee, Role};
use super::emit::{Ty, Val, Words};
use super::opencl::conversion;
use crate::builtins::{Class, Parameter, Target};

/// A call of a built-in function.
pub(super) struct Site<'s> {
    pub callee: &'s Callee<'s>,
    pub call: &'s ir::Call,
    pub arguments: &'s [Val],
    /// The type that LLVM gives the result.
    pub ty: Ty,
}

impl Site<'_> {
    /// The class of the argument at `position`, as the mangled name has it.
    pub fn class(&self, position: usize) -> Option<Class> {
        self.callee.signature.parameters.get(position).and_then(Parameter::scalar).map(Class::of)
    }
}

impl Translator<'_> {
    pub(super) fn call(&mut self, call: &ir::Call, ty: Ty) -> Val {
        let (e, module) = (self.e, self.module);
        let id = match self.origin(call.callee) {
            Value::Function(id) => id,
            Value::Constant(id) if let ir::ConstantKind::Other(what) = module[id].kind => {
                return e.fail(ty, format_args!("{what} is not supported"));
            }
            _ => return e.fail(ty, "a call through a function pointer is not supported"),
        };
        let callees = self.callees.clone();
        let (callee, name) = (&callees[id.index()], &module[id].name);
        let result = match callee.role {
            Role::Function if self.is_miscalled(id, call) => {
                return e.fail(
                    ty,
                    format_args!(
                        "{name:?} is called as {}, which is not its type",
                        module.types.display(call.signature)
                    ),
                );
            }
            Role::Function => return self.call_function(id, &module[call.arguments], ty),
            Role::Intrinsic(intrinsic) => self.intrinsic(intrinsic, call, ty),
            _ => {
                let arguments = self.built_in_arguments(callee, &module[call.arguments]);
                self.built_in_call(&Site { callee, call, arguments: &arguments, ty })
            }
        };
        result.unwrap_or_else(|| {
            // A type that is not supported is the better explanation.
            module.types.signature(call.signature).inspect(|(_, types)| {
                types
                    .iter()
                    .filter(|&&ty| module[ty] != ir::Type::Metadata)
                    .for_each(|&ty| _ = e.id(self.types.get(ty)));
            });
            match callee.role {
                Role::Intrinsic(_) => e.fail(ty, format_args!("the intrinsic {name:?} is not supported")),
                _ => e.fail(
                    ty,
                    format_args!("the arguments or the result do not fit the built-in function {name:?}"),
                ),
            }
        })
    }

    /// Typed pointers may differ in what they point to, where a call goes through a cast.
    fn is_miscalled(&self, id: FunctionId, call: &ir::Call) -> bool {
        let types = &self.module.types;
        let differ = |(a, b): (&ir::TypeId, &ir::TypeId)| {
            a != b && [a, b].iter().any(|&&ty| !matches!(types[ty], ir::Type::Pointer { .. }))
        };
        let signatures = types.signature(call.signature).zip(types.signature(self.module[id].ty));
        call.signature != self.module[id].ty
            && signatures
                .is_none_or(|(used, own)| differ((&used.0, &own.0)) || used.1.iter().zip(own.1).any(differ))
    }

    fn call_function(&mut self, id: FunctionId, arguments: &[Value], ty: Ty) -> Val {
        let (e, signature) = (self.e, self.signature(id));
        if arguments.len() != signature.parameters.len() {
            let (name, wanted) = (&self.module[id].name, signature.parameters.len());
            return e.fail(
                ty,
                format_args!(
                    "{name:?} is called with {} arguments for its {wanted} parameters",
                    arguments.len()
                ),
            );
        }
        let callers = &mut self.functions[id.index()].callers;
        if callers.last() != Some(&self.frame.id) {
            callers.push(self.frame.id);
        }
        let mut words = Words::from_slice(&[signature.id.0]);
        words.extend(
            arguments
                .iter()
                .zip(&signature.parameters)
                .map(|(&argument, &ty)| self.value_as(argument, ty).id.0),
        );
        let result = e.op(Op::FunctionCall, signature.result, &words);
        if ty == Ty::VOID || e.pointer(ty).is_some() && e.pointer(result.ty).is_some() {
            result
        } else {
            e.coerce(result, ty)
        }
    }

    /// The arguments, with null pointers as the handles that they stand for, and functions as their ids.
    fn built_in_arguments(&mut self, callee: &Callee<'_>, arguments: &[Value]) -> Vec<Val> {
        let e = self.e;
        let argument = |(position, &argument)| {
            if let Value::Function(id) = self.origin(argument) {
                return Val { id: self.signature(id).id, ty: Ty::VOID };
            }
            let value = self.value(argument);
            let mangled: Option<&Parameter> =
                e.pointer(value.ty).and(callee.signature.parameters.get(position));
            let handle = mangled
                .and_then(|parameter| self.types.described(parameter))
                .filter(|&ty| e.handle(ty).is_some());
            let handle = handle.or_else(|| {
                e.pointer(value.ty).and(callee.parameter_handle(position)).map(|handle| e.handle_type(handle))
            });
            handle.map_or(value, |ty| e.coerce(value, ty))
        };
        arguments.iter().enumerate().map(argument).collect()
    }

    fn built_in_call(&mut self, site: &Site<'_>) -> Option<Val> {
        match site.callee.role {
            Role::Builtin(row) => self.table_call(row, site),
            Role::Conversion(class) => conversion(self.e, class, site),
            Role::Direct(Target::Core(op)) => self.direct_call(op, site),
            Role::Direct(Target::Extended(function)) => self.extended_call(function, site, site.arguments),
            Role::Direct(Target::Variable(variable)) => {
                self.variable_call(variable, site.arguments.first().copied(), site.ty)
            }
            Role::Component(variable, axis) => {
                self.variable_call(variable, Some(self.e.count(axis.into())), site.ty)
            }
            Role::SamplerInitializer => self.sampler(site, 0),
            Role::Function | Role::Intrinsic(_) => None,
        }
    }
}
