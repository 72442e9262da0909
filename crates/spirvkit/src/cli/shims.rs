//! `spirvkit shims`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::cli::drop_in::{DROP_INS, TRANSLATOR};
use crate::cli::failure::{Failure, Outcome, shown};

/// Clang looks for the translator with its own version in the name first.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for the links, which is made if it is not there
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Arguments {
    /// `called` is the path that the program was started by.
    pub fn run(self, called: &Path) -> Outcome {
        // Under an interpreter the executable is the interpreter, and the program is its script.
        let program = env::current_exe()
            .ok()
            .filter(|path| is_spirvkit(path))
            .map_or_else(|| called.canonicalize(), Ok);
        let program = program.map_err(|error| Failure::io("find", called, error))?;
        let versioned = CLANG_VERSIONS.map(|version| format!("{TRANSLATOR}-{version}"));
        let names = DROP_INS.iter().map(|drop_in| drop_in.name.to_owned()).chain(versioned);
        let links: Vec<_> = names.map(|name| self.folder.join(name + env::consts::EXE_SUFFIX)).collect();
        let is_ours =
            |link: &Path| fs::read_link(link).is_ok_and(|target| target == program || is_spirvkit(&target));
        let foreign: Vec<_> = links
            .iter()
            .filter(|link| link.symlink_metadata().is_ok() && !is_ours(link))
            .map(|link| shown(link))
            .collect();
        if !foreign.is_empty() {
            return Err(Failure::Usage(format!(
                "no link was made, because spirvkit did not make {}",
                foreign.join(", ")
            )));
        }
        fs::create_dir_all(&self.folder).map_err(|error| Failure::io("make", &self.folder, error))?;
        links
            .iter()
            .try_for_each(|link| relink(&program, link).map_err(|error| Failure::io("make", link, error)))
    }
}

fn is_spirvkit(path: &Path) -> bool {
    path.file_stem().is_some_and(|name| name == "spirvkit")
}

fn relink(program: &Path, link: &Path) -> io::Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    #[cfg(unix)]
    return std::os::unix::fs::symlink(program, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(program, link);
    #[cfg(not(any(unix, windows)))]
    Err(io::ErrorKind::Unsupported.into())
}
