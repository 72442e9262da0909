//! A file that a command reads a module from: a binary, a hex dump or assembly text.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::text::{self, AssembleOptions, Errors, SourceMap};
use crate::{Environment, Module, words_from_bytes};

use crate::cli::failure::{Failure, Outcome, shown};
use crate::cli::files::{self, Contents};

pub struct Input {
    pub path: PathBuf,
    pub bytes: Contents,
    source_map: OnceLock<Option<SourceMap>>,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Self> {
        Ok(Self::new(path, files::read_briefly(path)?))
    }

    /// Like [`Self::read`], for a command that can take long, during which the file may be rewritten.
    pub fn copy(path: &Path) -> Outcome<Self> {
        Ok(Self::new(path, Contents::Read(files::read(path)?)))
    }

    fn new(path: &Path, bytes: Contents) -> Self {
        Self { path: path.to_owned(), bytes, source_map: OnceLock::new() }
    }

    /// Whether the file is other than a binary, be that whole or not. Only UTF-16 text has zero bytes.
    pub fn is_text(&self) -> bool {
        let is_utf16 = matches!(self.bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        is_utf16 || !(Module::is_binary(&self.bytes) || self.bytes.iter().take(32).any(|&byte| byte == 0))
    }

    /// The words in the file. Text gets the version of `environment`, or without one, of its header.
    pub fn words(&self, environment: Option<Environment>) -> Outcome<Cow<'_, [u32]>> {
        if !self.is_text() {
            return words_from_bytes(&self.bytes).map_err(|error| Failure::invalid(&self.path, error));
        }
        let options = AssembleOptions { environment, ..AssembleOptions::default() };
        text::read_hex_dump(&self.bytes)
            .unwrap_or_else(|| text::assemble(&self.bytes, &options).map(Module::into_words))
            .map(Cow::Owned)
            .map_err(|errors| bad_text(&self.path, &errors))
    }

    /// The module that [`Self::words`] make.
    #[cfg_attr(not(feature = "reflect"), allow(dead_code))]
    pub fn module(&self, environment: impl Into<Option<Environment>>) -> Outcome<Module<'_>> {
        Module::from_words(self.words(environment.into())?)
            .map_err(|error| Failure::invalid(&self.path, error))
    }

    /// Lines and names, if the file is text. The first call assembles it again, so ask only to report.
    #[cfg_attr(not(feature = "reflect"), allow(dead_code))]
    pub fn source_map(&self) -> Option<&SourceMap> {
        let assemble = || text::assemble_with_map(&self.bytes, &AssembleOptions::default()).ok();
        self.source_map.get_or_init(|| Some(self.is_text().then(assemble)??.1)).as_ref()
    }
}

/// What turns a file with this name into a module, if it is the source of another compiler.
fn advice_for_source(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_str()? {
        "cl" | "clcpp" => Some("compile it with `clang --target=spir64 -O2 -g -emit-llvm -c` first"),
        "ll" => Some("run `llvm-as` and `spirvkit from-llvm` on it first"),
        "glsl" | "hlsl" | "slang" | "wgsl" | "vert" | "frag" | "comp" => Some("compile it to SPIR-V first"),
        _ => None,
    }
}

/// Every error, each with its place and its source line marked.
pub fn bad_text(path: &Path, errors: &Errors) -> Failure {
    if let Some(advice) = advice_for_source(path) {
        return Failure::invalid(path, format!("this is not SPIR-V assembly; {advice}"));
    }
    let path = shown(path);
    let describe = |error: &text::Error| format!("{path}:{error}\n{}", error.marked_line());
    Failure::Invalid(errors.0.iter().map(describe).collect::<Vec<_>>().join("\nerror: "))
}
