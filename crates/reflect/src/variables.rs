//! The variables and constants outside functions.

use spirvkit_core::spec::{BuiltIn, Decoration, Op, StorageClass};
use spirvkit_core::{Id, Instruction, LiteralString, Section};

use crate::{Facts, ReflectError, SpecConstant};

/// A variable outside functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable<'m> {
    /// Its result id.
    pub id: Id,
    /// Its `OpName`.
    pub name: LiteralString<'m>,
    /// Where it lives.
    pub storage_class: StorageClass,
    /// The type of what it holds, or [`Id::NONE`] for an untyped variable that gives none.
    pub type_id: Id,
    /// Its `Location`. The members of a block may have their own instead.
    pub location: Option<u32>,
    /// Its `Component`.
    pub component: Option<u32>,
    /// The built-in that it is. The members of a block may be built-ins instead.
    pub built_in: Option<BuiltIn>,
    pub(crate) binding: Option<u32>,
    /// The index of its instruction.
    pub(crate) index: u32,
}

/// What one pass over the global section finds.
pub(crate) struct Globals<'m> {
    pub variables: Vec<Variable<'m>>,
    pub spec_constants: Vec<SpecConstant<'m>>,
    /// The constant that is decorated as the built-in `WorkgroupSize`.
    pub work_group_size: Option<Instruction<'m>>,
    /// The constants that may be made of the addresses of variables.
    pub address_constants: Vec<Instruction<'m>>,
}

impl<'m> Globals<'m> {
    pub fn new(facts: &Facts<'m>) -> Result<Self, ReflectError> {
        let (mut variables, mut spec_constants) = (Vec::with_capacity(12), Vec::new());
        let (mut work_group_size, mut address_constants) = (None, Vec::new());
        for global in facts.module.section(Section::Globals) {
            match global.op() {
                Op::Variable | Op::UntypedVariableKHR => variables.push(Variable::new(facts, global)?),
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                    spec_constants.extend(SpecConstant::new(facts, global));
                }
                Op::ConstantComposite
                | Op::SpecConstantComposite
                | Op::ConstantCompositeReplicateEXT
                | Op::SpecConstantCompositeReplicateEXT
                | Op::SpecConstantOp => {
                    if facts.decorations.value(global.id(2), Decoration::BuiltIn)
                        == Some(BuiltIn::WorkgroupSize.0)
                    {
                        work_group_size = Some(global);
                    }
                    if facts.is_kernel {
                        address_constants.push(global);
                    }
                }
                _ => {}
            }
        }
        spec_constants.sort_by_key(|constant| constant.id);
        Ok(Self { variables, spec_constants, work_group_size, address_constants })
    }
}

impl<'m> Variable<'m> {
    pub(crate) fn is_heap(&self) -> bool {
        matches!(self.built_in, Some(BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT))
    }

    fn new(facts: &Facts<'m>, declaration: Instruction<'m>) -> Result<Self, ReflectError> {
        let id = declaration.id(2);
        let pointer = facts.module.definition(declaration.id(1));
        let type_id = match (declaration.op(), pointer) {
            (Op::UntypedVariableKHR, _) => declaration.id(4),
            (_, Some(pointer)) if pointer.op() == Op::TypePointer => pointer.id(3),
            _ => return Err(ReflectError::NotAPointer(id)),
        };
        let mut variable = Self {
            id,
            name: facts.names.of(id),
            storage_class: declaration.word(3).into(),
            type_id,
            location: None,
            component: None,
            built_in: None,
            binding: None,
            index: declaration.index(),
        };
        for decoration in facts.decorations.of(id) {
            let value = Some(decoration.value());
            match decoration.kind {
                Decoration::Location => variable.location = value,
                Decoration::Component => variable.component = value,
                Decoration::BuiltIn => variable.built_in = value.map(BuiltIn),
                Decoration::Binding => variable.binding = value,
                _ => {}
            }
        }
        Ok(variable)
    }
}
