//! Developer tasks: `cargo xtask codegen GRAMMAR_DIR [--check]`.

mod codegen;

use std::path::Path;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["codegen", grammar] => codegen::write(Path::new(grammar)),
        ["codegen", grammar, "--check"] => codegen::check(Path::new(grammar)),
        _ => bail!("usage: cargo xtask codegen GRAMMAR_DIR [--check]"),
    }
}
