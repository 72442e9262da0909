//! Built-in variables.

use spirvkit_bitcode::{self as ir, Global, Value};
use spirvkit_core::spec::{BuiltIn, Decoration, Op, StorageClass};

use super::Translator;
use super::emit::{Kind, Ty, Val};

impl Translator<'_> {
    pub(super) fn built_in_of(&self, global: &Global) -> Option<BuiltIn> {
        let variable = BuiltIn::from_name(global.name.strip_prefix("__spirv_BuiltIn")?)?;
        self.options.missing_vendor_extension(variable.entry()?).is_none().then_some(variable)
    }

    /// Beyond the third dimension, sizes are 1 and the rest are 0.
    pub(super) fn variable_call(&mut self, variable: BuiltIn, axis: Option<Val>, ty: Ty) -> Option<Val> {
        let Some(axis) = axis else { return Some(self.built_in(variable, ty)) };
        let (e, all) = (self.e, self.load_built_in(variable, ty));
        let length = e
            .length(all.ty)
            .filter(|_| [ty, axis.ty].iter().all(|&ty| matches!(e.kind(ty), Kind::Int(_))))?;
        let is_size = matches!(
            variable,
            BuiltIn::GlobalSize
                | BuiltIn::WorkgroupSize
                | BuiltIn::EnqueuedWorkgroupSize
                | BuiltIn::NumWorkgroups
        );
        let beyond = || e.number(e.element(all.ty), is_size.into());
        let component = match e.known(axis) {
            Some(axis) if axis < length.into() => e.extract(all, axis as u32),
            Some(_) => beyond(),
            None => {
                let within = e.compare(ir::Predicate::Ult, axis, e.number(axis.ty, length.into()));
                e.select(within, e.extract_element(all, e.select(within, axis, e.null(axis.ty))), beyond())
            }
        };
        Some(e.resize(component, ty, false))
    }

    /// The built-in variable that `pointer` is the address of.
    pub(super) fn built_in_at(&self, pointer: Value) -> Option<BuiltIn> {
        let Value::Global(id) = pointer else { return None };
        self.built_in_of(&self.module[id])
    }

    /// The value of a built-in variable, in the type that the OpenCL environment gives it.
    /// `otherwise` is the type for one that the environment does not have.
    pub(super) fn load_built_in(&mut self, variable: BuiltIn, otherwise: Ty) -> Val {
        use BuiltIn as B;
        let e = self.e;
        let ty = match variable {
            B::GlobalSize
            | B::GlobalInvocationId
            | B::GlobalOffset
            | B::WorkgroupSize
            | B::EnqueuedWorkgroupSize
            | B::LocalInvocationId
            | B::NumWorkgroups
            | B::WorkgroupId => e.ty(Kind::Vector(e.size, 3)),
            B::GlobalLinearId | B::LocalInvocationIndex => e.size,
            B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask => e.ty(Kind::Vector(Ty::I32, 4)),
            B::WorkDim
            | B::SubgroupSize
            | B::SubgroupMaxSize
            | B::NumSubgroups
            | B::NumEnqueuedSubgroups
            | B::SubgroupId
            | B::SubgroupLocalInvocationId => Ty::I32,
            _ => otherwise,
        };
        let address = *self.built_in_variables.entry(variable).or_insert_with(|| {
            let address = e.variable(StorageClass::Input, ty, None);
            e.name(address.id, &format!("__spirv_BuiltIn{variable}"));
            e.decorate(address.id, Decoration::BuiltIn, &[variable.0]);
            e.decorate(address.id, Decoration::Constant, &[]);
            address
        });
        e.op(Op::Load, e.pointer(address.ty).map_or(ty, |(_, ty)| ty), &[address.id.0])
    }

    /// The value of a built-in variable as a `ty`. A scalar of a vector is its first element.
    pub(super) fn built_in(&mut self, variable: BuiltIn, ty: Ty) -> Val {
        let (e, value) = (self.e, self.load_built_in(variable, ty));
        let element = |index, ty| match e.length(value.ty) {
            _ if !e.is_int(ty) || e.length(ty).is_some() => {
                e.fail(ty, format_args!("{variable} is declared with a type that it cannot have"))
            }
            Some(length) if index < length => e.resize(e.extract(value, index), ty, false),
            None if index == 0 => e.resize(value, ty, false),
            _ => e.null(ty),
        };
        match e.kind(ty) {
            _ if value.ty == ty => value,
            Kind::Int(_) | Kind::Bool => element(0, ty),
            _ => e.build(ty, element),
        }
    }
}
