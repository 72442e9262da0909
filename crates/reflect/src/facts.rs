//! The analyses that every part of reflection draws on.

use std::sync::OnceLock;

use spirvkit_core::analysis::{Decorations, LayoutRules, Layouts, Names};
use spirvkit_core::spec::{Capability, Op};
use spirvkit_core::{Id, Module};
use spirvkit_eval::Constants;

use crate::{ReflectError, Specialization, Type};

pub(crate) struct Facts<'m> {
    pub module: &'m Module<'m>,
    pub decorations: Decorations<'m>,
    pub names: Names<'m>,
    constants: OnceLock<Constants>,
    layouts: OnceLock<Layouts>,
    /// Whether types follow OpenCL's rules, and not those of shaders.
    pub is_kernel: bool,
}

impl<'m> Facts<'m> {
    pub fn new(
        module: &'m Module<'m>,
        capabilities: &[Capability],
        values: &[Specialization],
    ) -> Result<Self, ReflectError> {
        let is_kernel = capabilities.iter().any(|&capability| implies_kernel(capability));
        // Values are checked at once. Without any, most modules need no evaluation.
        let constants =
            if values.is_empty() { OnceLock::new() } else { Constants::new(module, values)?.into() };
        let (decorations, names) = (Decorations::new(module), Names::new(module));
        decorations.check_groups().map_err(ReflectError::Decorations)?;
        Ok(Self { module, decorations, names, constants, layouts: OnceLock::new(), is_kernel })
    }

    pub fn constants(&self) -> &Constants {
        self.constants.get_or_init(|| Constants::with_defaults(self.module))
    }

    pub fn layouts(&self) -> &Layouts {
        let rules = if self.is_kernel { LayoutRules::OpenCl } else { LayoutRules::Std430 };
        self.layouts
            .get_or_init(|| Layouts::explicit(self.module, &self.decorations, rules, |id| self.count(id)))
    }

    pub fn type_of(&self, id: Id) -> Type<'_> {
        Type { facts: self, id }
    }

    /// The value of an integer constant, unless that is unknown or negative.
    pub fn count(&self, id: Id) -> Option<u64> {
        let module = self.module;
        let integer = module.definition(module.type_of(id)?).filter(|found| found.op() == Op::TypeInt)?;
        let bits = module.constant_bits(id).or_else(|| self.constants().bits(id))?;
        let sign = bits.checked_shr(integer.word(2).wrapping_sub(1)).unwrap_or(0);
        (integer.word(3) == 0 || sign == 0).then_some(bits)
    }
}

fn implies_kernel(capability: Capability) -> bool {
    let implied = || capability.entry().map_or(&[][..], |entry| entry.capabilities);
    capability == Capability::Kernel || implied().iter().any(|&implied| implies_kernel(implied))
}
