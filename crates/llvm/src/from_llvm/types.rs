//! LLVM's types as the emitter's.

use spirvkit_bitcode::{Module, Type, TypeId};
use spirvkit_core::spec::StorageClass;

use super::emit::{Emitter, Kind, Ty};
use crate::builtins::{ADDRESS_SPACES, Handle, Parameter, Scalar};

pub(super) struct TypeMap<'a> {
    e: &'a Emitter,
    module: &'a Module,
    /// The type of a value of each LLVM type.
    values: Vec<Ty>,
    /// The type of a member. It differs for a typed pointer to a later type, which points to bytes
    /// here, so that no type contains itself.
    members: Vec<Ty>,
}

/// Intel's address spaces for unified memory are parts of the global one.
pub(super) fn storage_class(address_space: u32) -> Option<StorageClass> {
    ADDRESS_SPACES.get(address_space as usize).map(|&class| match class {
        StorageClass::DeviceOnlyINTEL | StorageClass::HostOnlyINTEL => StorageClass::CrossWorkgroup,
        _ => class,
    })
}

impl<'a> TypeMap<'a> {
    pub fn new(module: &'a Module, e: &'a Emitter) -> Self {
        let mut map = Self { e, module, values: Vec::new(), members: Vec::new() };
        let ids = || (0..module.types.as_slice().len()).map(TypeId::new);
        for id in ids() {
            let member = map.convert(id, &map.members);
            map.members.push(member);
        }
        map.values = map.members.clone();
        for id in ids().filter(|&id| matches!(module[id], Type::Pointer { .. })) {
            map.values[id.index()] = map.convert(id, &map.values);
        }
        map
    }

    #[inline]
    pub fn get(&self, id: TypeId) -> Ty {
        self.values[id.index()]
    }

    /// The type of what `id` is the source element type of, or of what a variable of type `id` holds.
    #[inline]
    pub fn stored(&self, id: TypeId) -> Ty {
        self.e.storage(self.get(id))
    }

    pub fn pointer(&self, address_space: u32, pointee: Ty) -> Ty {
        match storage_class(address_space) {
            Some(class) => self.e.ty(Kind::Pointer(class, pointee)),
            None => self.e.unsupported_type(&format!("ptr addrspace({address_space})")),
        }
    }

    fn convert(&self, id: TypeId, known: &[Ty]) -> Ty {
        let (e, module) = (self.e, self.module);
        let part = |id: &TypeId| known[id.index()];
        let unsupported = || e.unsupported_type(&module.types.display(id).to_string());
        match &module[id] {
            Type::Void => Ty::VOID,
            Type::Int(bits) => e.int_type(*bits),
            ty @ (Type::Half | Type::Float | Type::Double) => e.ty(Kind::Float(ty.bits().unwrap_or(32))),
            Type::Pointer { address_space, pointee } => match pointee
                .map(|pointee| (&module[pointee], known.get(pointee.index())))
            {
                Some((Type::Opaque(name), _)) if let Some(handle) = self.opaque_handle(name) => handle,
                Some((Type::Function { .. }, _) | (_, None)) | None => self.pointer(*address_space, Ty::I8),
                Some((_, Some(&pointee))) => self.pointer(*address_space, e.storage(pointee)),
            },
            Type::Vector { element, .. } if matches!(e.kind(part(element)), Kind::Unsupported(_)) => {
                unsupported()
            }
            Type::Vector { element, length } => e.ty(Kind::Vector(part(element), *length)),
            Type::Array { element, length } => e.ty(Kind::Array(part(element), *length)),
            Type::Struct { name, fields, packed } => {
                e.struct_type(name.clone(), fields.iter().map(part).collect(), *packed)
            }
            Type::Opaque(name) => e.opaque_type(name),
            Type::Target { name, types, ints } => {
                self.target(name, types.first().map(part), ints).unwrap_or_else(unsupported)
            }
            _ => unsupported(),
        }
    }

    /// With typed pointers, a handle is a pointer to an opaque structure with a well-known name.
    fn opaque_handle(&self, name: &str) -> Option<Ty> {
        if let Some(rest) = name.strip_prefix("spirv.CooperativeMatrixKHR._") {
            let (element, shape) = rest.split_once('_')?;
            let shape = shape.split('_').map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?;
            return Some(
                self.e.matrix_type(self.e.scalar_type(Scalar::from_name(element)?), shape.try_into().ok()?),
            );
        }
        // Linking gives a second type of one name a numbered suffix.
        let handle = Handle::from_name(name).or_else(|| Handle::from_name(name.rsplit_once('.')?.0))?;
        name.contains('.').then(|| self.e.handle_type(handle))
    }

    fn target(&self, name: &str, parameter: Option<Ty>, ints: &[u32]) -> Option<Ty> {
        let kind = name.strip_prefix("spirv.")?;
        if kind == "CooperativeMatrixKHR" {
            return Some(self.e.matrix_type(parameter?, ints.try_into().ok()?));
        }
        let scalars = [Scalar::Void, Scalar::Half, Scalar::Float, Scalar::UInt, Scalar::ULong];
        let sampled_type = scalars.into_iter().find(|&scalar| Some(self.e.scalar_type(scalar)) == parameter);
        Some(self.e.handle_type(Handle::from_target(kind, sampled_type, ints)?))
    }

    /// The type that a mangled name describes, unless it is `void` or a structure.
    pub fn described(&self, parameter: &Parameter) -> Option<Ty> {
        Some(match parameter {
            Parameter::Scalar(Scalar::Void | Scalar::BFloat) | Parameter::Ellipsis | Parameter::Block => {
                return None;
            }
            Parameter::Scalar(scalar) => self.e.scalar_type(*scalar),
            Parameter::Vector(scalar, length @ 1..=16) => {
                self.e.ty(Kind::Vector(self.described(&Parameter::Scalar(*scalar))?, *length))
            }
            Parameter::Vector(..) => return None,
            Parameter::Qualified { base, .. } | Parameter::Atomic(base) => self.described(base)?,
            Parameter::Named(name) => self.e.handle_type(Handle::from_name(name)?),
            Parameter::Pointer(pointee) => {
                let (address_space, base) = match &**pointee {
                    Parameter::Qualified { address_space, base, .. } => (*address_space, base),
                    _ => (0, pointee),
                };
                match &**base {
                    // In the `__spirv_` forms, a handle is mangled as a pointer to it.
                    Parameter::Named(name) if name.starts_with("__spirv_") => self.described(base)?,
                    _ => self.pointer(address_space, self.e.storage(self.described(base)?)),
                }
            }
        })
    }
}
