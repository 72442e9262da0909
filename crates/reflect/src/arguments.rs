//! The arguments of kernels.

use spirvkit_core::spec::{Decoration, FunctionParameterAttribute, Op, StorageClass};
use spirvkit_core::{Function, Id, Instruction, LiteralString};

use crate::{Access, Facts, TypeKind};

/// One argument of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument<'m> {
    /// The parameter's `OpName`.
    pub name: LiteralString<'m>,
    /// The parameter's result id.
    pub parameter: Id,
    /// The type of what the host passes: for a structure that is passed by value, the structure,
    /// although the parameter is a pointer to it.
    pub type_id: Id,
    /// Where a pointer points. Other arguments have none.
    pub address_space: Option<StorageClass>,
    /// What the declaration of a pointer, an image or a pipe allows. Other arguments have none.
    pub access: Option<Access>,
    /// The bytes of the argument itself. A handle counts as a pointer.
    pub size: Option<u64>,
    /// The alignment of the argument itself.
    pub alignment: Option<u64>,
    /// The alignment that a pointer's target must have: as decorated, or else that of its type.
    pub pointee_alignment: Option<u64>,
}

impl<'m> Argument<'m> {
    pub(crate) fn all_of(facts: &Facts<'m>, kernel: Function<'m>) -> Vec<Self> {
        let mut wrapped = wrapped_function(kernel).into_iter().flat_map(Function::parameters);
        let argument =
            |parameter| Self::new(facts, parameter, wrapped.next().map_or(Id::NONE, |inner| inner.id(2)));
        kernel.parameters().map(argument).collect()
    }

    /// `inner` is the parameter that this one is passed on to, which may have the name.
    fn new(facts: &Facts<'m>, parameter: Instruction<'m>, inner: Id) -> Self {
        let (id, mut passed) = (parameter.id(2), facts.type_of(parameter.id(1)));
        let decorations = facts.decorations.of(id);
        let by_value = decorations.clone().any(|found| {
            found.kind == Decoration::FuncParamAttr && found.value() == FunctionParameterAttribute::ByVal.0
        });
        let stated_alignment = decorations.clone().find_map(|found| match found.kind {
            Decoration::Alignment => Some(found.value().into()),
            Decoration::AlignmentId => facts.count(Id(found.value())),
            _ => None,
        });
        let (mut address_space, mut access, mut pointee_alignment) = (None, None, None);
        match passed.kind() {
            TypeKind::Pointer { pointee: Some(pointee), .. } if by_value => passed = pointee,
            TypeKind::Pointer { storage_class, pointee } => {
                let writable = storage_class != StorageClass::UniformConstant;
                address_space = Some(storage_class);
                access = Some(Access::allowed_by(decorations) & Access { read: true, write: writable });
                pointee_alignment = stated_alignment.or_else(|| Some(pointee?.layout().ok()?.alignment));
            }
            TypeKind::Image(image) => access = image.access.map(Access::of_qualifier),
            TypeKind::Pipe(qualifier) => access = Some(Access::of_qualifier(qualifier)),
            _ => {}
        }
        let layout = passed.layout().ok();
        Self {
            name: Some(facts.names.of(id)).filter(|name| !name.0.is_empty()).unwrap_or(facts.names.of(inner)),
            parameter: id,
            type_id: passed.id(),
            address_space,
            access,
            size: layout.map(|layout| layout.size),
            alignment: stated_alignment.filter(|_| by_value).or(layout.map(|layout| layout.alignment)),
            pointee_alignment,
        }
    }
}

/// The function that `kernel` starts by calling with its own parameters, as llvm-spirv's entry points do.
fn wrapped_function(kernel: Function<'_>) -> Option<Function<'_>> {
    let is_code = |found: &Instruction<'_>| !matches!(found.op(), Op::Label | Op::Line | Op::NoLine);
    let call =
        kernel.blocks().next()?.instructions().find(is_code).filter(|call| call.op() == Op::FunctionCall)?;
    let passes_all =
        kernel.parameters().map(|parameter| parameter.id(2)).eq(call.ids_from(4).iter().copied());
    kernel.module().function(call.id(3)).filter(|_| passes_all)
}
