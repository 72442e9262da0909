//! Imports and exports.

use spirvkit_core::spec::{Decoration, LinkageType};
use spirvkit_core::{Id, LiteralString};

use crate::{Facts, Variable};

/// A function or variable that is imported or exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'m> {
    /// The name that a linker knows it by.
    pub name: LiteralString<'m>,
    /// Its result id.
    pub id: Id,
    /// Whether it is a function, and not a variable.
    pub is_function: bool,
    /// How it is linked.
    pub linkage: LinkageType,
}

/// The imports and the exports. Built-in variables are neither, although kernels mark them as imports.
pub(crate) fn symbols<'m>(
    facts: &Facts<'m>,
    variables: &[Variable<'m>],
) -> (Vec<Symbol<'m>>, Vec<Symbol<'m>>) {
    let variables = variables.iter().filter(|variable| variable.built_in.is_none());
    let functions = facts.module.functions().map(|function| (function.id(), true));
    let symbol = |(id, is_function)| {
        let parameters = facts.decorations.find(id, Decoration::LinkageAttributes)?.parameters;
        let name = LiteralString::read(parameters);
        Some(Symbol { name, id, is_function, linkage: LinkageType(*parameters.get(name.word_count())?) })
    };
    (variables.map(|variable| (variable.id, false)).chain(functions))
        .filter_map(symbol)
        .partition(|symbol| symbol.linkage == LinkageType::Import)
}
