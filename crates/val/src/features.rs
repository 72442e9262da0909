//! The capabilities and extensions that a module declares.

use rustc_hash::FxHashSet;
use spirvkit_core::{Module, Section};

use crate::spec::{Capability, Op};

/// Above every capability that the grammar knows.
const CAPABILITY_LIMIT: usize = 8192;

pub struct Features<'m> {
    capabilities: [u64; CAPABILITY_LIMIT / 64],
    extensions: FxHashSet<&'m [u8]>,
}

impl<'m> Features<'m> {
    pub fn declared_by(module: &'m Module<'m>) -> Self {
        let mut features = Self { capabilities: [0; _], extensions: FxHashSet::default() };
        for declaration in module.section(Section::Capabilities).chain(module.section(Section::Extensions)) {
            match declaration.op() {
                Op::Capability => features.declare(Capability(declaration.word(1))),
                Op::ConditionalCapabilityINTEL => features.declare(Capability(declaration.word(2))),
                Op::Extension => _ = features.extensions.insert(declaration.string(1).0),
                _ => _ = features.extensions.insert(declaration.string(2).0),
            }
        }
        features
    }

    fn declare(&mut self, capability: Capability) {
        if let Some(entry) = capability.entry().filter(|_| !self.has(capability)) {
            self.capabilities[capability.0 as usize / 64] |= 1 << (capability.0 % 64);
            entry.capabilities.iter().for_each(|&implied| self.declare(implied));
        }
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities
            .get(capability.0 as usize / 64)
            .is_some_and(|bits| bits >> (capability.0 % 64) & 1 != 0)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name.as_bytes())
    }

    /// Whether a capability allows 16-bit types in some storage.
    pub fn has_16_bit_storage(&self) -> bool {
        [
            Capability::StorageBuffer16BitAccess,
            Capability::StoragePushConstant16,
            Capability::StorageInputOutput16,
        ]
        .into_iter()
        .any(|capability| self.has(capability))
    }

    /// Whether `VariablePointersStorageBuffer` is declared, as `VariablePointers` implies.
    #[inline]
    pub fn has_variable_pointers(&self) -> bool {
        self.has(Capability::VariablePointersStorageBuffer)
    }
}

#[test]
fn every_capability_has_a_bit() {
    assert!(Capability::all().all(|capability| (capability.0 as usize) < CAPABILITY_LIMIT));
}
