//! What the table and the JSON form have in common.

use rustc_hash::FxHashSet;
use spirvkit_core::analysis::Lists;
use spirvkit_core::spec::{BuiltIn, OperandKind, StorageClass};
use spirvkit_core::{Id, Operand};

use crate::{Access, Mode, Reflection, Type, Variable};

/// How many of the largest functions are listed.
pub(crate) const LARGEST_FUNCTIONS: usize = 5;

/// An operand of an execution mode.
pub(crate) enum ModeOperand {
    Number(u64),
    Name(String),
}

impl<'m> Reflection<'m> {
    /// Every structure that a host can meet, each once: in bindings, push constants, arguments, inputs
    /// and outputs, within those, and behind their pointers.
    pub fn structures(&self) -> Vec<Type<'_>> {
        let arguments = self.entry_points.iter().flat_map(|entry_point| &entry_point.arguments);
        let is_inner = |class| matches!(class, StorageClass::Private | StorageClass::Workgroup);
        let variables = self.variables.iter().filter(|variable| !is_inner(variable.storage_class));
        let roots =
            arguments.map(|argument| argument.type_id).chain(variables.map(|variable| variable.type_id));
        let mut seen = FxHashSet::default();
        let mut new_structure =
            |outer: Id| self.type_of(outer).structure().filter(|found| seen.insert(found.id()));
        let mut structures = Vec::from_iter(roots.filter_map(&mut new_structure));
        let mut done = 0;
        while let Some(&outer) = structures.get(done) {
            structures.extend(outer.members().filter_map(|member| new_structure(member.member_type.id())));
            done += 1;
        }
        structures
    }

    /// For each binding: the entry points that use it, by their places, and what each does.
    pub(crate) fn binding_users(&self) -> Lists<(usize, Access)> {
        let uses = self.entry_points.iter().enumerate().flat_map(|(place, entry_point)| {
            entry_point.bindings.iter().map(move |found| (found.index as u32, (place, found.access)))
        });
        Lists::from_pairs(self.bindings.len(), uses)
    }

    /// The variables that are no binding, push constant, input or output, and not private to an invocation.
    pub(crate) fn other_variables(&self) -> impl Iterator<Item = &Variable<'m>> {
        use StorageClass as Class;
        self.variables.iter().filter(|variable| {
            let class = variable.storage_class;
            variable.binding.is_none()
                && !matches!(class, Class::Input | Class::Output | Class::PushConstant | Class::Private)
        })
    }

    /// The built-in that a variable is, or those that its members are.
    pub(crate) fn built_ins(&self, variable: &Variable<'_>) -> impl Iterator<Item = BuiltIn> {
        let members = self.type_of(variable.type_id).structure().into_iter().flat_map(Type::members);
        variable.built_in.into_iter().chain(members.filter_map(|member| member.built_in()))
    }

    /// The operands of a mode, with the values of constants in place of their ids.
    pub(crate) fn mode_operands(&self, mode: Mode<'m>) -> impl Iterator<Item = ModeOperand> {
        let describe = move |operand: Operand<'_>| match operand.kind {
            OperandKind::LiteralInteger => ModeOperand::Number(operand.bits()),
            OperandKind::LiteralString => ModeOperand::Name(operand.string().to_string()),
            // A type shows as itself, and any other id that is no constant as its number.
            kind if kind.is_id_use() => match self.constant(operand.id()) {
                Some(bits) => ModeOperand::Number(bits),
                None => ModeOperand::Name(self.type_of(operand.id()).to_string()),
            },
            _ => ModeOperand::Name(format!("{operand:?}")),
        };
        mode.instruction.operands().skip(2).map(describe)
    }
}
