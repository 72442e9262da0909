//! What a host needs to know to call a module: entry points, kernel arguments, bindings, layouts
//! and specialisation constants.
//!
//! ```
//! # use spirvkit_core::Module;
//! # use spirvkit_reflect::{ReflectError, Reflection};
//! fn list_bindings(module: &Module<'_>) -> Result<(), ReflectError> {
//!     let reflection = Reflection::new(module)?;
//!     for binding in &reflection.bindings {
//!         println!("{}.{}: {} {}", binding.set, binding.binding, binding.kind, binding.name);
//!         for member in reflection.type_of(binding.type_id).members() {
//!             println!("    {}: {} at {:?}", member.name, member.member_type, member.offset());
//!         }
//!     }
//!     Ok(())
//! }
//! ```

mod access;
mod arguments;
mod bindings;
mod dot;
mod entry_points;
mod error;
mod facts;
#[cfg(feature = "json")]
mod json;
mod linkage;
mod report;
mod sizes;
mod spec_constants;
mod table;
mod types;
mod usage;
mod variables;

use spirvkit_core::analysis::AppliedDecoration;
use spirvkit_core::spec::{Capability, StorageClass};
use spirvkit_core::{Id, LiteralString, Module, Section};
pub use spirvkit_eval::{SpecValue, Specialization, SpecializationError};

pub use access::Access;
pub use arguments::Argument;
pub use bindings::{Binding, BindingKind, HeapUse, PushConstants};
pub use dot::{control_flow_dot, functions_named};
pub use entry_points::{BindingUse, EntryPoint, Mode, WorkGroupSize};
pub use error::ReflectError;
use facts::Facts;
pub use linkage::Symbol;
pub use sizes::Sizes;
pub use spec_constants::{SpecConstant, Value};
pub use types::{Image, Length, Member, Type, TypeKind};
pub use variables::Variable;

/// A module's interface to its host.
///
/// Names that the module does not give are empty. The module need not be valid, and unknown
/// capabilities, decorations and instructions do no harm. `Display` gives the tables of
/// `spirvkit info`.
pub struct Reflection<'m> {
    /// The declared capabilities, without those that they imply.
    pub capabilities: Vec<Capability>,
    /// The declared extensions.
    pub extensions: Vec<LiteralString<'m>>,
    /// The entry points, in the module's order.
    pub entry_points: Vec<EntryPoint<'m>>,
    /// Every variable with a `Binding` decoration, used or not, by set and binding.
    pub bindings: Vec<Binding<'m>>,
    /// The push constant blocks.
    pub push_constants: Vec<PushConstants<'m>>,
    /// The constants that have a `SpecId`, by that number.
    pub spec_constants: Vec<SpecConstant<'m>>,
    /// Every variable outside functions, in the module's order.
    pub variables: Vec<Variable<'m>>,
    /// What the module needs from others.
    pub imports: Vec<Symbol<'m>>,
    /// What the module offers to others.
    pub exports: Vec<Symbol<'m>>,
    facts: Facts<'m>,
}

impl<'m> Reflection<'m> {
    /// Reflects a module with the default values of its specialisation constants.
    pub fn new(module: &'m Module<'m>) -> Result<Self, ReflectError> {
        Self::specialized(module, &[])
    }

    /// Reflects a module with these values for its specialisation constants.
    pub fn specialized(module: &'m Module<'m>, values: &[Specialization]) -> Result<Self, ReflectError> {
        let last_word = |words: &[u32]| words.last().copied().map(Capability);
        let capabilities: Vec<_> = module
            .section(Section::Capabilities)
            .filter_map(|found| last_word(found.words_from(1)))
            .collect();
        let facts = Facts::new(module, &capabilities, values)?;
        let globals = variables::Globals::new(&facts)?;
        let mut bindings = bindings::bindings(&facts, &globals.variables)?;
        let push_constants = (globals.variables.iter())
            .filter(|variable| variable.storage_class == StorageClass::PushConstant)
            .map(|variable| PushConstants::new(&facts, variable))
            .collect::<Vec<_>>();
        let entry_points = entry_points::entry_points(&facts, &globals, &mut bindings)?;
        let (imports, exports) = linkage::symbols(&facts, &globals.variables);
        let extensions = module.section(Section::Extensions);
        Ok(Self {
            capabilities,
            extensions: extensions
                .map(|found| found.string(1 + found.op().shape().leading_ids as usize))
                .collect(),
            entry_points,
            bindings,
            push_constants,
            spec_constants: globals.spec_constants,
            variables: globals.variables,
            imports,
            exports,
            facts,
        })
    }

    /// The module that it describes.
    pub fn module(&self) -> &'m Module<'m> {
        self.facts.module
    }

    /// The first entry point with this name.
    pub fn entry_point(&self, name: &str) -> Option<&EntryPoint<'m>> {
        self.entry_points.iter().find(|entry_point| entry_point.name == name)
    }

    /// The type that a `type_id` field names.
    pub fn type_of(&self, type_id: Id) -> Type<'_> {
        self.facts.type_of(type_id)
    }

    /// The `OpName` of any id.
    pub fn name(&self, id: Id) -> LiteralString<'m> {
        self.facts.names.of(id)
    }

    /// The bits of a scalar constant, with specialisation constants worked out.
    pub fn constant(&self, id: Id) -> Option<u64> {
        self.facts.constants().bits(id)
    }

    /// The decorations of any id, such as `Flat` or `UserSemantic` on an input.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = AppliedDecoration<'m>> + Clone {
        self.facts.decorations.of(id)
    }

    /// Where the module's bytes go. This takes a pass over the module.
    pub fn sizes(&self) -> Sizes {
        Sizes::new(self.facts.module)
    }
}
