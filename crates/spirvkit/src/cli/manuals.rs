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
    std::fs::create_dir_all(folder).map_err(|error| Failure::io("make", folder, error))?;
    let mut program = program.disable_help_subcommand(true);
    program.build();
    for command in program.get_subcommands().chain([&program]) {
        let page = clap_mangen::Man::new(command.clone());
        files::write_with(&folder.join(page.get_filename()), |output| page.render(output))?;
    }
    Ok(())
}
