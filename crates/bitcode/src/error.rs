use std::fmt;

/// Why bitcode could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is something else, such as `.ll` text.
    NotBitcode,
    /// The input breaks the rules of the format or of LLVM IR.
    Damaged,
    /// The input is sound, but uses something that this crate does not read.
    Unsupported,
}

/// A failure to read bitcode, with the place where it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    function: Option<String>,
    byte: Option<usize>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), function: None, byte: None }))
    }

    #[cold]
    pub(crate) fn damaged(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    #[cold]
    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn in_function(mut self, name: &str) -> Self {
        self.0.function = Some(name.to_owned());
        self
    }

    pub(crate) fn at_byte(mut self, byte: usize) -> Self {
        self.0.byte = Some(byte);
        self
    }

    /// Names the producer where it is likely to be the cause.
    pub(crate) fn written_by(mut self, producer: &str) -> Self {
        self.0.message += &format!("; it was written by {producer}, and LLVM 15 to 22 are supported");
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The function that was being read, if any.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, message, function, byte } = &*self.0;
        f.write_str(match kind {
            ErrorKind::NotBitcode => "not LLVM bitcode",
            ErrorKind::Damaged => "damaged bitcode",
            ErrorKind::Unsupported => "unsupported bitcode",
        })?;
        if let Some(function) = function {
            write!(f, " in function `{}`", function.escape_debug())?;
        }
        if let Some(byte) = byte {
            write!(f, " near byte {byte}")?;
        }
        write!(f, ": {message}")
    }
}

impl std::error::Error for Error {}
