//! Pipes, which Python fills and empties between calls.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView};
use spirvkit::run;

use crate::failure::{Failure, Outcome};

/// A queue with room for `capacity` packets of `packet_size` bytes. It keeps them from call to call.
#[pyclass(frozen, module = "spirvkit")]
pub struct Pipe(pub run::Pipe);

#[pymethods]
impl Pipe {
    #[new]
    fn new(packet_size: u32, capacity: u32) -> Outcome<Self> {
        run::Pipe::new(packet_size, capacity).map(Self).map_err(Failure::usage)
    }

    /// Adds the bytes of an array as packets: all of them, or none if they do not fit.
    fn write(&self, packets: &Bound<'_, PyAny>) -> Outcome<()> {
        let bytes = PyMemoryView::from(packets)?.call_method0("tobytes")?;
        self.0.write(bytes.extract::<&[u8]>().map_err(PyErr::from)?).map_err(Failure::usage)
    }

    /// Takes out every packet that can be read.
    fn drain<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.drain())
    }
}
