//! Families of instructions that have functions of their own.
//!
//! A family is one `lower` function in [`crate::lower`]'s list. It turns its instructions into scalar
//! operations, or into a closure that gets a [`crate::machine::Call`] each time a batch runs it.

pub(crate) mod atomic;
pub(crate) mod ballot;
pub(crate) mod barrier;
pub(crate) mod enqueue;
mod format;
pub(crate) mod group;
pub(crate) mod image;
pub(crate) mod matrix;
pub(crate) mod pipe;
pub(crate) mod printf;
pub(crate) mod quad;
pub(crate) mod shuffle;

use spirvkit_core::Id;
use spirvkit_core::spec;

use crate::lower::Lowering;
use crate::machine::Scope;
use crate::{Error, Result};

impl Lowering<'_> {
    /// The execution scope that the constant `id` names. Batches become whole work-groups.
    pub fn scope(&mut self, id: Id) -> Result<Scope> {
        self.require_groups();
        match spec::Scope(self.known(id)? as u32) {
            spec::Scope::Workgroup => Ok(Scope::Workgroup),
            spec::Scope::Subgroup => Ok(Scope::Subgroup),
            scope => Err(Error::Unsupported(format!("the execution scope {scope}"))),
        }
    }
}
