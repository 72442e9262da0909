//! The analyses that every part of reflection draws on.

use spirvkit_core::analysis::{Decorations, LayoutRules, Layouts, Names};
use spirvkit_core::spec::{Capability, Op};
use spirvkit_core::{Id, Module};
use spirvkit_eval::Constants;

use crate::{ReflectError, Specialization, Type};

pub(crate) struct Facts<'m> {
    pub module: &'m Module<'m>,
    pub decorations: Decorations<'m>,
    pub names: Names<'m>,
    pub constants: Constants,
    pub layouts: Layouts,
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
        let rules = if is_kernel { LayoutRules::OpenCl } else { LayoutRules::Std430 };
        let decorations = Decorations::new(module);
        let constants = Constants::new(module, values)?;
        let layouts = Layouts::explicit(module, &decorations, rules, |id| count(module, &constants, id));
        Ok(Self { module, decorations, names: Names::new(module), constants, layouts, is_kernel })
    }

    pub fn type_of(&self, id: Id) -> Type<'_> {
        Type { facts: self, id }
    }

    /// The value of a constant that counts something.
    pub fn count(&self, id: Id) -> Option<u64> {
        count(self.module, &self.constants, id)
    }
}

fn implies_kernel(capability: Capability) -> bool {
    let implied = || capability.entry().map_or(&[][..], |entry| entry.capabilities);
    capability == Capability::Kernel || implied().iter().any(|&implied| implies_kernel(implied))
}

/// The value of an integer constant, unless that is unknown or negative.
fn count(module: &Module<'_>, constants: &Constants, id: Id) -> Option<u64> {
    let integer = module.definition(module.type_of(id)?).filter(|found| found.op() == Op::TypeInt)?;
    let bits = constants.bits(id).or_else(|| module.constant_bits(id))?;
    let sign = bits.checked_shr(integer.word(2).wrapping_sub(1)).unwrap_or(0);
    (integer.word(3) == 0 || sign == 0).then_some(bits)
}
