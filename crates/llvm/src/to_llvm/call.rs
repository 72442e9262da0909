//! Calls, and the declarations of the built-in functions that they need.

use spirvkit_bitcode::{
    Attribute, AttributeKind, Call, CallingConvention, Flags, FunctionId, Linkage, Op, Slot, Type, TypeId,
    Value,
};
use spirvkit_core::spec::{self, Category, OperandKind};
use spirvkit_core::{Id, Instruction};

use super::emit::{Val, mistyped};
use super::enqueue::{RANGE, invoked, range_word};
use super::symbols::{CONVERGENT, NO_MEMORY, NO_UNWIND};
use super::types::GLOBAL;
use super::{Meaning, Result, Stop, Translator, refused};
use crate::builtins::{Parameter, Scalar, mangle};

/// An argument of a built-in function, with what its mangled name says beyond LLVM's type.
#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub val: Val,
    pub pointee: Option<TypeId>,
    pub unsigned: bool,
    pub constant: bool,
    pub volatile: bool,
    pub atomic: bool,
    /// The name of an enumeration, or of what a handle that is a pointer points to.
    pub named: Option<&'static str>,
    /// An attribute that says how a structure is passed by its address.
    pub passing: Option<AttributeKind>,
}

impl Argument {
    pub fn new(val: Val) -> Self {
        let (unsigned, constant, volatile, atomic) = Default::default();
        Self { val, pointee: None, unsigned, constant, volatile, atomic, named: None, passing: None }
    }

    pub fn unsigned(self, unsigned: bool) -> Self {
        Self { unsigned, ..self }
    }

    pub fn pointing_to(self, pointee: TypeId) -> Self {
        Self { pointee: Some(pointee), ..self }
    }
}

/// An operand of an instruction, as an argument. A literal is a 32-bit constant.
#[derive(Clone, Copy)]
pub(super) struct Given {
    pub argument: Argument,
    pub kind: OperandKind,
}

impl Given {
    pub fn is_literal(&self) -> bool {
        self.kind.category() != Category::Id
    }
}

/// How a built-in function is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    /// Its result depends only on its arguments.
    Pure,
    Effectful,
    /// It takes any arguments after the first.
    Variadic,
    Intrinsic,
}

impl Translator<'_> {
    pub(super) fn call(&mut self, callee: FunctionId, arguments: &[Val]) -> Result {
        let function = &self.out[callee];
        let (signature, convention) = (function.ty, function.convention);
        if convention == CallingConvention::SPIR_KERNEL {
            return Err(refused(format_args!("the kernel {:?} cannot be called", function.name)));
        }
        let (result, _) = self.out.types.signature(signature).ok_or_else(mistyped)?;
        let call = Call {
            callee: Value::Function(callee),
            signature,
            arguments: self.out.lists.values.add(arguments.iter().map(|argument| argument.value)),
            attributes: self.symbols.call_attributes.get(&callee).copied(),
            convention,
            flags: Flags::default(),
            tail: false,
        };
        self.emit(Op::Call(call), result)
    }

    pub(super) fn argument(&mut self, id: Id) -> Result<Argument> {
        let ty = self.source.type_of(id).and_then(|ty| self.source.definition(ty));
        let named = ty.filter(|ty| ty.op() == spec::Op::TypePipeStorage).map(|_| "__spirv_PipeStorage");
        let pointee = self.pointee(id).and_then(|ty| self.ty(ty).ok());
        Ok(Argument { pointee, named, ..Argument::new(self.value(id)?) })
    }

    /// The operands of `instruction` after its result, or after its number if it is an extended one.
    pub(super) fn given(&mut self, instruction: Instruction<'_>) -> Result<Vec<Given>> {
        instruction.check().map_err(refused)?;
        let first =
            if instruction.op().is_ext_inst() { 5 } else { instruction.op().shape().first_argument() };
        let given = instruction.operands().filter(|operand| operand.at >= first).map(|operand| {
            let argument = match operand.kind {
                OperandKind::LiteralString => return Err(refused("a string is not supported as an operand")),
                kind if kind.category() != Category::Id => Argument::new(self.int(operand.word())),
                // A type is passed as a value that has it.
                _ if let Meaning::Type(_) = self.meanings[operand.id()] => {
                    Argument::new(self.undefined(self.sized(operand.id())?))
                }
                _ if invoked(instruction) == Some(operand.id()) => {
                    Argument::new(self.kernel_address(operand.id())?)
                }
                _ if range_word(instruction.op()) == Some(operand.at) => {
                    Argument { named: Some(RANGE), ..self.argument(operand.id())? }
                }
                _ => self.argument(operand.id())?,
            };
            Ok(Given { argument, kind: operand.kind })
        });
        given.collect()
    }

    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Val], result: TypeId) -> Result {
        let arguments: Vec<_> = arguments.iter().copied().map(Argument::new).collect();
        self.call_symbol(name.to_owned(), &arguments, result, Sort::Intrinsic)
    }

    pub(super) fn pure_call(&mut self, name: &str, arguments: &[Argument], result: TypeId) -> Result {
        self.call_built_in(name, arguments, result, Sort::Pure)
    }

    /// Calls the function `name` of OpenCL C or of the `__spirv_` set.
    pub(super) fn call_built_in(
        &mut self,
        name: &str,
        arguments: &[Argument],
        result: TypeId,
        sort: Sort,
    ) -> Result {
        let is_spirv = name.starts_with("__spirv_");
        if sort == Sort::Variadic || name.starts_with("__") && !is_spirv {
            return self.call_symbol(name.to_owned(), arguments, result, sort);
        }
        let named = arguments.iter().filter(|argument| argument.passing != Some(AttributeKind::STRUCT_RET));
        let parameters: Option<Vec<_>> = named.map(|argument| self.parameter(argument, is_spirv)).collect();
        self.call_symbol(mangle(name, &parameters.ok_or(Stop::NoFunction)?), arguments, result, sort)
    }

    /// Calls a `__spirv_` function. One that would differ from another only in its result is named for that.
    pub(super) fn overloaded_call(
        &mut self,
        name: String,
        arguments: &[Argument],
        result: TypeId,
        is_pure: bool,
    ) -> Result {
        let sort = if is_pure { Sort::Pure } else { Sort::Effectful };
        match self.call_built_in(&name, arguments, result, sort) {
            Err(Stop::NoFunction) => {
                let postfix =
                    self.number_type_name(result, false).unwrap_or_else(|| format!("type{}", result.index()));
                self.call_built_in(&format!("{name}_R{postfix}"), arguments, result, sort)
            }
            outcome => outcome,
        }
    }

    fn call_symbol(&mut self, symbol: String, arguments: &[Argument], result: TypeId, sort: Sort) -> Result {
        let values: Vec<_> = arguments.iter().map(|argument| argument.val).collect();
        let fixed = values.iter().take(if sort == Sort::Variadic { 1 } else { usize::MAX });
        let parameters = fixed.map(|val| val.ty).collect();
        let ty =
            self.out.types.intern(Type::Function { result, parameters, variadic: sort == Sort::Variadic });
        let callee = match self.symbols.linked.get(&symbol) {
            Some(&Value::Function(id)) if self.out[id].ty == ty && !self.symbols.defined.contains(&id) => id,
            Some(_) => return Err(Stop::NoFunction),
            None => self.declare_built_in(symbol, ty, arguments, sort)?,
        };
        self.call(callee, &values)
    }

    fn declare_built_in(
        &mut self,
        symbol: String,
        ty: TypeId,
        arguments: &[Argument],
        sort: Sort,
    ) -> Result<FunctionId> {
        let (convention, own) = match sort {
            // LLVM knows the attributes of its intrinsics.
            Sort::Intrinsic => (CallingConvention::C, Vec::new()),
            Sort::Pure => (
                CallingConvention::SPIR_FUNCTION,
                vec![NO_UNWIND, Attribute::Flag(AttributeKind::WILL_RETURN), NO_MEMORY],
            ),
            Sort::Effectful | Sort::Variadic => {
                (CallingConvention::SPIR_FUNCTION, vec![CONVERGENT, NO_UNWIND])
            }
        };
        let mut groups = vec![(Slot::Function, own)];
        for (position, argument) in
            (0..).zip(arguments).filter(|_| matches!(sort, Sort::Pure | Sort::Effectful))
        {
            let passing = argument.passing.zip(argument.pointee).map(|(kind, ty)| Attribute::Type(kind, ty));
            let extension = match self.out[argument.val.ty] {
                Type::Int(8 | 16) if !argument.unsigned => Some(AttributeKind::SIGN_EXT),
                Type::Int(1 | 8 | 16) => Some(AttributeKind::ZERO_EXT),
                _ => None,
            };
            groups.push((
                Slot::Parameter(position),
                Vec::from_iter(passing.or(extension.map(Attribute::Flag))),
            ));
        }
        let attributes = self.attribute_list(groups);
        self.add_function((symbol, Linkage::External), ty, convention, attributes)
    }

    fn parameter(&self, argument: &Argument, is_spirv: bool) -> Option<Parameter> {
        let ty = argument.val.ty;
        if let Value::Function(_) = argument.val.value {
            return Some(Parameter::Block);
        }
        if argument.named == Some(RANGE) {
            return Some(Parameter::Named(RANGE.to_owned()));
        }
        if let Some(name) = argument.named.map(|name| Parameter::Named(name.to_owned())) {
            return Some(if self.is_pointer(ty) { name.pointer(GLOBAL, false, false) } else { name });
        }
        let Some(pointee) = argument.pointee.filter(|_| self.is_pointer(ty)) else {
            return self.mangled_type(ty, argument.unsigned, is_spirv);
        };
        let mut base = self.mangled_type(pointee, argument.unsigned, is_spirv)?;
        if argument.atomic {
            base = Parameter::Atomic(Box::new(base));
        }
        Some(base.pointer(self.out.types.address_space(ty), argument.constant, argument.volatile))
    }

    /// `None` for a type that OpenCL C's functions do not take.
    fn mangled_type(&self, ty: TypeId, unsigned: bool, is_spirv: bool) -> Option<Parameter> {
        if let Some(scalar) = self.scalar(self.element(ty), unsigned) {
            return Some(
                self.length(ty).map_or(Parameter::Scalar(scalar), |length| Parameter::Vector(scalar, length)),
            );
        }
        Some(match &self.out[ty] {
            _ if !is_spirv => Parameter::Named(self.handle(ty)?.mangled_name()?),
            &Type::Pointer { address_space, .. } => {
                Parameter::Scalar(Scalar::Char).pointer(address_space, false, false)
            }
            &Type::Array { element, .. } => {
                self.mangled_type(element, unsigned, is_spirv)?.pointer(0, false, false)
            }
            Type::Target { name, types, ints } => {
                let kind = name.trim_start_matches("spirv.");
                let types = types.iter().map(|&ty| self.number_type_name(ty, false).unwrap_or_default());
                let parts: String =
                    types.chain(ints.iter().map(u32::to_string)).map(|part| format!("_{part}")).collect();
                let (name, address_space) = match kind {
                    "Sampler" => (format!("__spirv_{kind}"), 2),
                    _ if parts.is_empty() => (format!("__spirv_{kind}"), 0),
                    _ => (format!("__spirv_{kind}_{parts}"), GLOBAL),
                };
                Parameter::Named(name).pointer(address_space, false, false)
            }
            _ => Parameter::Named(format!("type{}", ty.index())),
        })
    }
}
