//! The assembler.

mod error;
mod ids;
mod lexer;
mod operand;
mod source_map;
mod statement;

use std::borrow::Cow;

use error::{Cursor, Fault};
pub use error::{Error, Errors};
use ids::Ids;
pub(crate) use ids::is_name_byte;
use lexer::Lexer;
use rustc_hash::{FxHashMap, FxHashSet};
pub use source_map::SourceMap;
use spirvkit_core::spec::Version;
use spirvkit_core::{Context, Environment, Header, Id, IdMap, Module, ReadError};
use statement::Parser;

use crate::directive::Directives;
use crate::number::NumberType;

/// How to assemble.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Sets the module's version. Without it a leading `; Version: 1.3` comment does, or else the
    /// version is the newest.
    pub environment: Option<Environment>,
    /// Whether `%7` is id 7. Otherwise ids are numbered in order of first appearance.
    pub preserve_numeric_ids: bool,
}

/// Assembles text: UTF-8, or UTF-16 with a byte-order mark. Bytes in strings pass through.
pub fn assemble(text: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Module<'static>, Errors> {
    let text = decode(text.as_ref());
    Assembler::run(&text, options, None).into_module(&text).map(|(module, _)| module)
}

/// Like [`assemble`], and also tells where each instruction and id was written.
pub fn assemble_with_map(
    text: impl AsRef<[u8]>,
    options: &AssembleOptions,
) -> Result<(Module<'static>, SourceMap), Errors> {
    let text = decode(text.as_ref());
    let (module, map) = Assembler::run(&text, options, Some(SourceMap::default())).into_module(&text)?;
    let map = map.unwrap_or_default().finish(&text, &module);
    Ok((module, map))
}

/// Text without a byte-order mark stays as it is, because strings need not be UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0) {
        Some(Cow::Borrowed(text)) => text.as_bytes().into(),
        Some(Cow::Owned(text)) => text.into_bytes().into(),
        None => bytes.into(),
    }
}

/// All that is known of the module so far.
struct Assembler {
    words: Vec<u32>,
    ids: Ids,
    /// Every type, with what its literals are if it is a scalar number.
    types: FxHashMap<Id, Option<NumberType>>,
    value_types: IdMap<u32>,
    imports: FxHashMap<Id, Context>,
    /// The results of instructions with mistakes. What depends on them is not reported again.
    broken: FxHashSet<Id>,
    errors: Vec<Error>,
    cursor: Cursor,
    map: Option<SourceMap>,
}

impl Assembler {
    fn run(text: &[u8], options: &AssembleOptions, map: Option<SourceMap>) -> Self {
        let directives = Directives::read(text);
        let version = options.environment.map(Environment::spirv_version).or(directives.version);
        let mut assembler = Self {
            words: Vec::with_capacity(text.len() / 8),
            ids: Ids::new(text.len() / 8),
            types: FxHashMap::default(),
            value_types: IdMap::new(text.len() / 8, 0),
            imports: FxHashMap::default(),
            broken: FxHashSet::default(),
            errors: Vec::new(),
            cursor: Cursor::default(),
            map,
        };
        assembler.words.extend(Header::new(version.unwrap_or(Version::LATEST), 0).words());
        if options.preserve_numeric_ids || directives.kept_bound.is_some() {
            assembler.ids.keep_numbers(text, directives.kept_bound.unwrap_or(0));
        }
        Parser::new(&mut assembler, Lexer::new(text, 0)).statements(text);
        assembler.words[3] = assembler.ids.bound;
        assembler
    }

    fn into_module(self, text: &[u8]) -> Result<(Module<'static>, Option<SourceMap>), Errors> {
        if !self.errors.is_empty() {
            return Err(Errors(self.errors));
        }
        let unreadable = |error: ReadError| {
            let fault = Fault::new(0..0, format_args!("the raw words do not make a module: {error}"));
            Errors(vec![Cursor::default().locate(text, *fault)])
        };
        Ok((Module::from_words(self.words).map_err(unreadable)?, self.map))
    }
}
