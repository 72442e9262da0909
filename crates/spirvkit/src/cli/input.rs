//! A file that a command reads a module from.

use std::path::{Path, PathBuf};

use spirvkit::{Environment, Module};

use crate::failure::{Failure, Outcome};
use crate::files;

pub struct Input {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Self> {
        Ok(Self { path: path.to_owned(), bytes: files::read(path)? })
    }

    /// The module in the file.
    pub fn module(&self, _environment: Environment) -> Outcome<Module<'_>> {
        Module::from_bytes(&self.bytes).map_err(|error| Failure::invalid(&self.path, error))
    }
}
