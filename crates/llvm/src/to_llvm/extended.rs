//! `OpenCL.std` and built-in variables.

use spirvkit_bitcode::{Type, TypeId};
use spirvkit_core::spec::{BuiltIn, Op, OpenClStd, OperandKind};
use spirvkit_core::{Id, Instruction};

use super::call::{Argument, Given, Sort};
use super::emit::{Val, mistyped};
use super::{Meaning, Result, Stop, Translator, refused};
use crate::builtins::{self, Builtin, Class, Form, ROUNDING_SUFFIXES, Target};

impl Translator<'_> {
    pub(super) fn opencl_std(&mut self, function: OpenClStd, instruction: Instruction<'_>) -> Result {
        self.float_flags(instruction.id(2))?;
        let (given, ty) = (self.given(instruction)?, self.result_type(instruction)?);
        self.extended_call(function, given, ty)
    }

    /// A function whose result is of the type of its first argument.
    pub(super) fn call_opencl_std(&mut self, function: OpenClStd, arguments: &[Val]) -> Result {
        let given =
            arguments.iter().map(|&val| Given { argument: Argument::new(val), kind: OperandKind::IdRef });
        self.extended_call(function, given.collect(), arguments[0].ty)
    }

    fn extended_call(&mut self, function: OpenClStd, mut given: Vec<Given>, ty: TypeId) -> Result {
        let row = builtins::targeting(Target::Extended(function)).next();
        let row = row
            .ok_or_else(|| refused(format_args!("instruction {} of OpenCL.std is not known", function.0)))?;
        let first = given.first().ok_or_else(mistyped)?.argument.val.ty;
        let mut is_pure = true;
        for own in &mut given {
            own.argument.unsigned = row.class == Class::Unsigned;
            if self.is_pointer(own.argument.val.ty) {
                own.argument.pointee =
                    own.argument.pointee.or_else(|| Some(self.implied_pointee(function, first, ty)));
                is_pure = false;
            }
        }
        let spirv = |this: &mut Self| {
            let result = this.number_type_name(ty, false).filter(|_| row.form == Form::VectorLoad);
            let postfix = result.map(|name| format!("_R{name}")).unwrap_or_default();
            let name = format!("__spirv_ocl_{}{postfix}", function.name().unwrap_or_default());
            this.overloaded_call(name, &Vec::from_iter(given.iter().map(|own| own.argument)), ty, is_pure)
        };
        self.either_style(|this| this.opencl_function(function, row, &given, ty, is_pure), spirv)
    }

    /// What an untyped pointer among the operands of `function` points to.
    fn implied_pointee(&mut self, function: OpenClStd, first: TypeId, result: TypeId) -> TypeId {
        use OpenClStd as S;
        match function {
            S::vloadn => self.element(result),
            S::vstoren => self.element(first),
            S::fract | S::modf | S::sincos => result,
            S::frexp | S::lgamma_r | S::remquo => self.integers(32, result),
            S::prefetch | S::printf => self.out.types.intern(Type::Int(8)),
            _ => self.out.types.intern(Type::Half),
        }
    }

    fn opencl_function(
        &mut self,
        function: OpenClStd,
        row: &Builtin,
        given: &[Given],
        ty: TypeId,
        is_pure: bool,
    ) -> Result {
        use OpenClStd as S;
        let mut arguments: Vec<_> =
            given.iter().filter(|own| !own.is_literal()).map(|own| own.argument).collect();
        let mut name = row.name.clone();
        if matches!(row.form, Form::VectorLoad | Form::VectorStore) {
            let data = if row.form == Form::VectorLoad { ty } else { given[0].argument.val.ty };
            name.extend(self.length(data).map(|length| length.to_string()));
            if let Some(mode) = given.iter().find(|own| own.kind == OperandKind::FPRoundingMode) {
                let suffix =
                    self.known(mode.argument.val).and_then(|mode| ROUNDING_SUFFIXES.get(mode as usize));
                name += suffix.ok_or_else(mistyped)?;
            }
        }
        match (function, row.form, &mut arguments[..]) {
            (_, Form::VectorLoad, [offset, pointer]) | (S::prefetch, _, [pointer, offset]) => {
                (*offset, pointer.constant) = (self.count(offset.val, self.common.size)?, true);
            }
            (_, Form::VectorStore, [_, offset, _]) => *offset = self.count(offset.val, self.common.size)?,
            (S::nan | S::shuffle | S::shuffle2 | S::s_upsample, _, [.., last]) => last.unsigned = true,
            (S::printf, ..) => return self.call_built_in(&name, &arguments, ty, Sort::Variadic),
            _ => {}
        }
        self.call_built_in(&name, &arguments, ty, if is_pure { Sort::Pure } else { Sort::Effectful })
    }

    /// An integer as an unsigned argument whose elements are of type `ty`.
    pub(super) fn count(&mut self, val: Val, ty: TypeId) -> Result<Argument> {
        let ty = self.shaped(ty, val.ty);
        Ok(Argument::new(self.resize(val, ty, false)?).unsigned(true))
    }

    /// The value of a built-in variable. Those with a component for each dimension take a call for each.
    pub(super) fn read_built_in(&mut self, variable: Id, ty: TypeId) -> Result {
        let variable = self.built_in(variable).ok_or_else(mistyped)?;
        let Some(length @ ..=3) = self.length(ty) else { return self.built_in_part(variable, None, ty) };
        let parts = (0..length).map(|axis| {
            let axis = self.int(axis);
            self.built_in_part(variable, Some(axis), self.element(ty))
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        self.gather(&parts, ty)
    }

    /// The built-in variable that `id` is a load of, if that has a component for each dimension.
    #[inline]
    pub(super) fn loaded_built_in(&self, id: Id) -> Option<BuiltIn> {
        if let Meaning::Value(_) = self.meanings[id] {
            return None;
        }
        let load = self.source.definition(id).filter(|own| own.op() == Op::Load)?;
        self.built_in(load.id(3))
            .filter(|_| self.ty(load.id(1)).is_ok_and(|ty| matches!(self.length(ty), Some(..=3))))
    }

    pub(super) fn built_in_part(&mut self, variable: BuiltIn, axis: Option<Val>, ty: TypeId) -> Result {
        let name =
            variable.name().ok_or_else(|| refused(format_args!("the built-in {variable} is not known")))?;
        let axis = axis.map(|axis| self.resize(axis, self.common.int, false)).transpose()?.map(Argument::new);
        let opencl = |this: &mut Self| {
            let row = builtins::targeting(Target::Variable(variable)).next().ok_or(Stop::NoFunction)?;
            let is_size =
                axis.is_some() || matches!(variable, BuiltIn::GlobalLinearId | BuiltIn::LocalInvocationIndex);
            let returned = this.shaped(if is_size { this.common.size } else { this.common.int }, ty);
            let val = this.pure_call(&row.name, axis.map(|axis| axis.unsigned(true)).as_slice(), returned)?;
            this.resize(val, ty, false)
        };
        self.either_style(opencl, |this| {
            this.overloaded_call(format!("__spirv_BuiltIn{name}"), axis.as_slice(), ty, true)
        })
    }
}
