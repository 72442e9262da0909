//! Text to binary and back.

use std::io::{self, Write};

use spirvkit::text::{self, AssembleOptions, DisassembleOptions, Disassembler, Errors};

use crate::boundary::{self, Failure, Out, Status, required, respond};
use crate::context::{Context, environment_of};
use crate::parse;
use crate::results::{Binary, Diagnostic, Position, Text};

/// # Safety
/// `source` is null or points to `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvTextToBinary(
    context: Option<&Context>,
    source: *const u8,
    length: usize,
    binary: Out<'_, Binary>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    unsafe { spvTextToBinaryWithOptions(context, source, length, 0, binary, diagnostic) }
}

/// # Safety
/// `source` is null or points to `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvTextToBinaryWithOptions(
    context: Option<&Context>,
    source: *const u8,
    length: usize,
    bits: u32,
    binary: Out<'_, Binary>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let binary = required(binary, "binary")?;
        if source.is_null() {
            return Err(Failure { status: Status::INVALID_TEXT, ..Failure::null("text") });
        }
        let source = text::decode(unsafe { boundary::array(source, length, "text") }?);
        let source = &source[..memchr::memchr(0, &source).unwrap_or(source.len())];
        // An empty file is a mistake to the assembler, but an empty string is a module of only a header.
        let source = if source.is_empty() { b"\n" } else { source };
        let options = AssembleOptions {
            environment: Some(environment_of(context)?),
            preserve_numeric_ids: bits & 2 != 0,
        };
        // Raw words need not make a module, and only the slower way gives those that do not.
        let words = text::assemble(source, &options)
            .map_or_else(|_| text::assemble_from(source, &options), |module| Ok(Ok(module.into_words())))
            .map_err(|error| Failure::new(Status::INTERNAL, error))?;
        *binary = Binary::give(words.map_err(|errors| first_error(source, &errors))?);
        Ok(())
    })
}

fn first_error(source: &[u8], errors: &Errors) -> Failure {
    let error = &errors.0[0];
    let (line, column) = (error.line - 1, error.column - 1);
    let start: usize = source.split_inclusive(|&byte| byte == b'\n').take(line).map(<[u8]>::len).sum();
    let mut characters = (start..source.len()).filter(|&at| source[at] & 0xc0 != 0x80);
    let position = Position { line, column, index: characters.nth(column).unwrap_or(source.len()) };
    let hint = error.suggestion.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
    Failure {
        position,
        is_in_text: true,
        ..Failure::new(Status::INVALID_TEXT, format!("{}{hint}", error.message))
    }
}

/// # Safety
/// `words` is null or points to `count` words.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvBinaryToText(
    context: Option<&Context>,
    words: *const u32,
    count: usize,
    bits: u32,
    result: Out<'_, Text>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    let has = |bit: u32| bits >> bit & 1 != 0;
    let options = DisassembleOptions {
        color: has(2),
        no_indent: !has(3),
        offsets: has(4),
        no_header: has(5),
        raw_ids: !has(6),
        comments: has(7),
        nested_indent: has(8),
        reorder_blocks: has(9),
        handle_unknown_opcodes: has(10),
    };
    respond(diagnostic, || {
        let result = if has(1) { None } else { Some(required(result, "text")?) };
        environment_of(context)?;
        let module = unsafe { boundary::module(words, count) }?;
        let disassembler = Disassembler::new(&module, &options);
        if !disassembler.damage().is_empty()
            || disassembler.has_raw_words() && !options.handle_unknown_opcodes
        {
            parse::instructions(&module, disassembler.damage(), |_| Ok(()))?;
        }
        let written = if let Some(result) = result {
            let mut text = Vec::new();
            disassembler.write_to(&mut text).map(|()| *result = Text::give(text))
        } else {
            disassembler.write_to(io::stdout()).and_then(|()| io::stdout().flush())
        };
        written.map_err(|error| Failure::new(Status::INTERNAL, error))
    })
}
