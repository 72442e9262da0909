//! Reading the caller's pointers, and turning errors and panics into result codes.

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::FromStr;
use std::{ptr, slice};

use spirvkit::{Module, ReadError, checked};

use crate::results::{Diagnostic, Position};

/// `spv_result_t`. Callbacks may return any number.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(i32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const INTERNAL: Self = Self(-1);
    pub const INVALID_POINTER: Self = Self(-3);
    pub const INVALID_BINARY: Self = Self(-4);
    pub const INVALID_TEXT: Self = Self(-5);
    pub const INVALID_VALUE: Self = Self(-7);
    pub const INVALID_DIAGNOSTIC: Self = Self(-8);
    pub const INVALID_ID: Self = Self(-10);
    pub const INVALID_CFG: Self = Self(-11);
    pub const INVALID_LAYOUT: Self = Self(-12);
    pub const INVALID_CAPABILITY: Self = Self(-13);
    pub const INVALID_DATA: Self = Self(-14);
    pub const MISSING_EXTENSION: Self = Self(-15);
    pub const WRONG_VERSION: Self = Self(-16);
}

/// Why a call failed.
pub struct Failure {
    pub status: Status,
    /// `None` when the caller's own callback stopped the call.
    pub message: Option<String>,
    pub position: Position,
    pub is_in_text: bool,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self { status, message: Some(message.to_string()), position: Position::default(), is_in_text: false }
    }

    pub fn null(name: &str) -> Self {
        Self::new(Status::INVALID_POINTER, format!("`{name}` is null"))
    }

    /// Positions in a binary count instructions from 1.
    pub fn at_instruction(mut self, index: Option<u32>) -> Self {
        self.position.index = index.map_or(0, |index| index as usize + 1);
        self
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::new(Status::INVALID_BINARY, error)
    }
}

impl From<checked::Error> for Failure {
    fn from(error: checked::Error) -> Self {
        match error {
            checked::Error::Usage(message) => Self::new(Status::INVALID_VALUE, message),
            checked::Error::Invalid(message) => Self::new(Status::INVALID_BINARY, message),
            checked::Error::Rules(report) => report.into(),
        }
    }
}

/// Runs `call`, and makes a failure of a panic.
pub fn guarded<T>(call: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let why = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure::new(Status::INTERNAL, format!("a fault in spirvkit: {}", why.unwrap_or("unknown"))))
    })
}

/// Where a function puts a result that the caller will destroy.
pub type Out<'c, T> = Option<&'c mut *mut T>;

/// Clears a result that must be asked for, so that a failed call leaves null in it.
pub fn required<'c, T>(out: Out<'c, T>, name: &str) -> Outcome<&'c mut *mut T> {
    optional(out).ok_or_else(|| Failure::null(name))
}

/// Clears a result that the caller may not want.
pub fn optional<T>(mut out: Out<'_, T>) -> Out<'_, T> {
    out.iter_mut().for_each(|out| **out = ptr::null_mut());
    out
}

/// The body of a function that gives a result code and a diagnostic.
pub fn respond(diagnostic: Out<'_, Diagnostic>, call: impl FnOnce() -> Outcome) -> Status {
    let diagnostic = optional(diagnostic);
    let Err(failure) = guarded(call) else { return Status::SUCCESS };
    if let (Some(diagnostic), Some(message)) = (diagnostic, failure.message) {
        *diagnostic = Diagnostic::new(failure.position, message.as_bytes(), failure.is_in_text);
    }
    failure.status
}

/// # Safety
/// `start` is null or points to `count` values.
pub unsafe fn array<'c, T>(start: *const T, count: usize, name: &str) -> Outcome<&'c [T]> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() => Err(Failure::null(name)),
        _ if !start.is_aligned() => {
            Err(Failure::new(Status::INVALID_POINTER, format!("`{name}` is not aligned")))
        }
        _ => Ok(unsafe { slice::from_raw_parts(start, count) }),
    }
}

/// # Safety
/// `words` is null or points to `count` words.
pub unsafe fn words<'c>(words: *const u32, count: usize) -> Outcome<&'c [u32]> {
    unsafe { array(words, count, "words") }
        .map_err(|failure| Failure { status: Status::INVALID_BINARY, ..failure })
}

/// # Safety
/// `start` is null or points to `count` words.
pub unsafe fn module<'c>(start: *const u32, count: usize) -> Outcome<Module<'c>> {
    Ok(Module::from_words(unsafe { words(start, count) }?)?)
}

/// # Safety
/// `text` is null or ends with a zero.
pub unsafe fn string(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// An option that is written as on the command line.
///
/// # Safety
/// `text` is null or ends with a zero.
pub unsafe fn parsed<T: FromStr<Err: Display>>(text: *const c_char) -> Outcome<Option<T>> {
    let parsed = unsafe { string(text) }.map(|text| text.parse()).transpose();
    parsed.map_err(|error| Failure::new(Status::INVALID_VALUE, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let Err(failure) = guarded::<()>(|| panic!("number {}", 1 + 1)) else { panic!("it must fail") };
        assert!(failure.status == Status::INTERNAL);
        assert_eq!(failure.message.unwrap(), "a fault in spirvkit: number 2");
    }
}
