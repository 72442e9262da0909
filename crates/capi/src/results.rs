//! Binaries, text and diagnostics. Each keeps its memory behind the fields that C sees.

use std::ffi::{CStr, c_char};
use std::io::{self, Write};

use crate::boundary::Status;

/// `spv_const_binary_t`
#[repr(C)]
pub struct Words {
    pub code: *const u32,
    pub count: usize,
}

/// `spv_binary_t`
#[repr(C)]
pub struct Binary {
    words: Words,
    _memory: Vec<u32>,
}

impl Binary {
    pub fn give(mut memory: Vec<u32>) -> *mut Self {
        let words = Words { code: memory.as_mut_ptr(), count: memory.len() };
        Box::into_raw(Box::new(Self { words, _memory: memory }))
    }
}

/// `spv_text_t`
#[repr(C)]
pub struct Text {
    start: *const u8,
    length: usize,
    _memory: Vec<u8>,
}

impl Text {
    pub fn give(bytes: impl Into<Vec<u8>>) -> *mut Self {
        let mut memory = bytes.into();
        memory.push(0);
        Box::into_raw(Box::new(Self { start: memory.as_ptr(), length: memory.len() - 1, _memory: memory }))
    }
}

/// `spv_position_t`
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub index: usize,
}

/// `spv_diagnostic_t`
#[repr(C)]
pub struct Diagnostic {
    pub position: Position,
    pub error: *const c_char,
    is_in_text: bool,
}

#[repr(C)]
struct OwnedDiagnostic(Diagnostic, Vec<u8>);

impl Diagnostic {
    pub fn new(position: Position, message: &[u8], is_in_text: bool) -> *mut Self {
        let mut memory = terminated(message);
        let diagnostic = Self { position, error: memory.as_mut_ptr().cast(), is_in_text };
        Box::into_raw(Box::new(OwnedDiagnostic(diagnostic, memory))).cast()
    }
}

/// A message as a C string.
pub fn terminated(message: &[u8]) -> Vec<u8> {
    message.iter().copied().filter(|&byte| byte != 0).chain([0]).collect()
}

#[unsafe(no_mangle)]
extern "C" fn spvBinaryDestroy(_binary: Option<Box<Binary>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvTextDestroy(_text: Option<Box<Text>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvDiagnosticDestroy(_diagnostic: Option<Box<OwnedDiagnostic>>) {}

/// # Safety
/// `message` is null or ends with a zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvDiagnosticCreate(
    position: Option<&Position>,
    message: *const c_char,
) -> *mut Diagnostic {
    let message = if message.is_null() { c"" } else { unsafe { CStr::from_ptr(message) } };
    Diagnostic::new(position.copied().unwrap_or_default(), message.to_bytes(), false)
}

/// # Safety
/// The diagnostic's message is null or ends with a zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvDiagnosticPrint(diagnostic: Option<&Diagnostic>) -> Status {
    let Some(&Diagnostic { position, error, is_in_text }) = diagnostic else {
        return Status::INVALID_DIAGNOSTIC;
    };
    let place = match position {
        Position { line, column, .. } if is_in_text => {
            format!("{}: {}: ", line.saturating_add(1), column.saturating_add(1))
        }
        Position { index: 0, .. } => String::new(),
        Position { index, .. } => format!("{index}: "),
    };
    let message = unsafe { crate::boundary::string(error) }.unwrap_or_default();
    writeln!(io::stderr(), "error: {place}{message}").map_or(Status::INTERNAL, |()| Status::SUCCESS)
}
