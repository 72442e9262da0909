//! `spirvkit completions` and `spirvkit man`.

use std::path::Path;

use clap::Command;
use clap_complete::Shell;

use crate::cli::failure::{Failure, Outcome};
use crate::cli::files;

pub fn completions(shell: Shell, mut program: Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "spirvkit", &mut script);
    files::write("-".as_ref(), &script)
}

pub fn man_pages(folder: &Path, program: Command) -> Outcome {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(program, folder))
        .map_err(|error| Failure::io("write", folder, error))
}
