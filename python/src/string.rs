//! Writing long text straight into a `str`.

use std::io::{self, Write};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyString;

const LEAST_PIECE: usize = 1 << 20;

/// Adds to a string piece by piece. Holding all the bytes first would touch twice the memory.
#[derive(Default)]
pub struct StringWriter {
    string: Option<Py<PyString>>,
    written: usize,
    pending: Vec<u8>,
}

impl StringWriter {
    pub fn finish(mut self, py: Python<'_>) -> PyResult<Bound<'_, PyString>> {
        self.joined(py, self.pending.len())
    }

    /// The string so far, with this many of the pending bytes after it.
    fn joined<'py>(&mut self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyString>> {
        let bytes = &self.pending[..count];
        let piece = PyString::from_bytes(py, bytes)
            .unwrap_or_else(|_| PyString::new(py, &String::from_utf8_lossy(bytes)));
        self.pending.drain(..count);
        let Some(mut string) = self.string.take().map(Py::into_ptr) else { return Ok(piece) };
        // SAFETY: both are strings. The call takes over our reference, which is the only one, so it can grow
        // the string in place. It leaves a new reference to a string, or null and an exception.
        unsafe {
            ffi::PyUnicode_Append(&mut string, piece.as_ptr());
            Ok(Bound::from_owned_ptr_or_err(py, string)?.cast_into_unchecked())
        }
    }
}

impl Write for StringWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        self.written += bytes.len();
        // Pieces grow, so the cost is linear even if the string moves. They end with a whole character.
        if self.pending.len() >= LEAST_PIECE.max(self.written / 8)
            && let Some(last) = bytes.iter().rposition(u8::is_ascii)
        {
            let count = self.pending.len() - bytes.len() + last + 1;
            self.string = Some(Python::attach(|py| self.joined(py, count).map(Bound::unbind))?);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
