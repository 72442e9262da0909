//! Takes the code blocks out of the README and `docs/`.
//!
//! Each Rust block becomes a doctest. Lines of the form `<!-- CODE -->` just above it make what it
//! takes for granted. The shell blocks go into a table for `tests/commands.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");
    // `cargo package --workspace` builds this crate where there are no pages.
    let pages = fs::read_dir("../../docs").into_iter().flatten().flatten().map(|entry| entry.path());
    let pages = pages.chain([PathBuf::from("../../README.md")]);
    let pages = pages.filter(|page| page.is_file() && page.extension().is_some_and(|ending| ending == "md"));
    let (mut doctests, mut scripts) = (String::new(), Vec::new());
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        let (text, mut setup) = (fs::read_to_string(&page)?, String::new());
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            if let Some(code) = line.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) {
                setup += code;
                continue;
            }
            if let Some(language) = line.strip_prefix("```") {
                let body: Vec<_> = lines.by_ref().map(|own| own.0).take_while(|&own| own != "```").collect();
                let (name, body) = (format!("{name}_line_{number}"), body.join("\n"));
                match language.split(',').next() {
                    Some("rust") => doctests += &doctest(&name, &setup, &body),
                    Some("sh" | "console") => scripts.push((name, body)),
                    _ => {}
                }
            }
            setup.clear();
        }
    }
    let folder = env::var_os("OUT_DIR").unwrap_or_default();
    fs::write(Path::new(&folder).join("doctests.rs"), doctests)?;
    fs::write(Path::new(&folder).join("scripts.rs"), format!("&{scripts:?}"))
}

fn doctest(name: &str, setup: &str, body: &str) -> String {
    let start = "use spirvkit_docs as inputs; let _folder = inputs::enter_folder();";
    let test = format!("```\n{start}\n{setup}\n{body}\nOk::<(), Box<dyn std::error::Error>>(())\n```");
    format!("#[doc = {test:?}]\nmod {name} {{}}\n")
}
