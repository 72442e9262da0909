//! Python objects as a kernel's arguments.

use std::ffi::CString;
use std::slice;

use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyMemoryView, PyTuple};
use spirvkit::checked;
use spirvkit::run::{
    Argument, HostMemory, ImageLayout, ImageType, Parameter, ParameterKind, Sampler, Scalar,
};
use spirvkit::spec::Op;

use crate::failure::{Failure, Outcome};
use crate::pipe::Pipe;
use crate::source::Number;

/// Work-group memory of this many bytes.
#[pyclass(frozen, module = "spirvkit")]
pub struct Local(usize);

#[pymethods]
impl Local {
    #[new]
    fn new(size: usize) -> Self {
        Self(size)
    }
}

/// An argument, with the buffer that keeps its memory in place.
pub enum Held {
    Owned(Argument<'static>),
    Buffer(PyUntypedBuffer, Option<(ImageLayout, Option<Sampler>)>),
}

impl Held {
    /// An error says what was given instead of what the parameter takes.
    pub fn new(
        parameter: &Parameter,
        image: Option<&ImageType>,
        given: &Bound<'_, PyAny>,
    ) -> Result<Self, String> {
        if given.is_none() {
            return Ok(Self::Owned(Argument::Null));
        }
        if let Ok(local) = given.cast::<Local>() {
            return Ok(Self::Owned(Argument::Local(local.get().0)));
        }
        if let Ok(pipe) = given.cast::<Pipe>() {
            return Ok(Self::Owned(Argument::Pipe(pipe.get().0.clone())));
        }
        match (parameter.kind, image) {
            (_, Some(ty)) => Self::image(ty, given),
            _ if parameter.is_push_constant => value(parameter, None, given).map(Self::Owned),
            (ParameterKind::Value { vector, .. }, _) => value(parameter, vector, given).map(Self::Owned),
            (ParameterKind::Object { op: Op::TypeSampler, .. }, _) => {
                Ok(Self::Owned(Argument::Sampler(sampler(given)?)))
            }
            (ParameterKind::Object { op: Op::TypeQueue, .. }, _) if given.eq("queue").unwrap_or(false) => {
                Ok(Self::Owned(Argument::Queue))
            }
            _ => {
                let buffer = contiguous(given)?;
                check_elements(parameter, given, buffer.format().to_bytes())
                    .map(|()| Self::Buffer(buffer, None))
            }
        }
    }

    /// An array, or a pair of an array and a sampler's settings.
    fn image(ty: &ImageType, given: &Bound<'_, PyAny>) -> Result<Self, String> {
        let (array, sampler) = match given.extract::<(Bound<'_, PyAny>, Bound<'_, PyAny>)>() {
            Ok((array, settings)) => (array, Some(sampler(&settings)?)),
            Err(_) => (given.clone(), None),
        };
        let buffer = contiguous(&array)?;
        let element = match *buffer.format().to_bytes() {
            [code] => scalar(b'@', code),
            [b'=' | b'<', code] => scalar(b'=', code),
            _ => None,
        };
        let element = element.filter(|element| element.bytes() <= 4).ok_or_else(|| describe(&array))?;
        let is_signed =
            matches!(ElementType::from_format(buffer.format()), ElementType::SignedInteger { .. });
        let layout = ImageLayout::of_array(element, is_signed, buffer.shape(), ty)
            .map_err(|why| format!("this: {why}"))?;
        Ok(Self::Buffer(buffer, Some((layout, sampler))))
    }

    /// The arguments of one dispatch, which borrow the buffers.
    pub fn arguments(all: &mut [Self]) -> Outcome<Vec<Argument<'_>>> {
        let memory = |held: &Self| {
            let Self::Buffer(buffer, image) = held else { return None };
            let mut memory = HostMemory::new(buffer.buf_ptr().addr(), buffer.len_bytes(), !buffer.readonly());
            memory.is_image = image.is_some();
            Some(memory)
        };
        let mut memory: Vec<_> = all.iter().map(memory).collect();
        HostMemory::share(&mut memory).map_err(|error| Failure::from(checked::Error::from(error)))?;
        let arguments = all.iter_mut().zip(memory).map(|pair| match pair {
            (Self::Owned(argument), _) => std::mem::replace(argument, Argument::Null),
            (_, Some(HostMemory { same_as: Some(first), .. })) => Argument::SameAs(first),
            (Self::Buffer(buffer, _), _) if buffer.len_bytes() == 0 => Argument::Buffer(&mut []),
            (Self::Buffer(buffer, image), memory) => {
                let (start, size) = (buffer.buf_ptr().cast(), buffer.len_bytes());
                // SAFETY: the buffer is contiguous and stays in place while it is held, and `share` has left
                // no overlap with writable memory. As with NumPy's own functions, other threads must keep off.
                let argument = if memory.is_some_and(|memory| memory.is_writable) {
                    Argument::Buffer(unsafe { slice::from_raw_parts_mut(start, size) })
                } else {
                    Argument::Input(unsafe { slice::from_raw_parts(start, size) })
                };
                image.iter().fold(argument, |texels, &(layout, sampler)| texels.into_image(layout, sampler))
            }
        });
        Ok(arguments.collect())
    }
}

fn contiguous(given: &Bound<'_, PyAny>) -> Result<PyUntypedBuffer, String> {
    let buffer = PyUntypedBuffer::get(given).map_err(|_| describe(given))?;
    if !buffer.is_c_contiguous() {
        return Err("an array that is not C-contiguous (see numpy.ascontiguousarray)".into());
    }
    Ok(buffer)
}

fn sampler(given: &Bound<'_, PyAny>) -> Result<Sampler, String> {
    given.extract::<&str>().map_err(|_| describe(given))?.parse().map_err(|why| format!("this: {why}"))
}

fn value(
    parameter: &Parameter,
    vector: Option<(Scalar, usize)>,
    given: &Bound<'_, PyAny>,
) -> Result<Argument<'static>, String> {
    let numbers = if given.is_instance_of::<PyTuple>() || given.is_instance_of::<PyList>() {
        given.extract::<Vec<Number>>()
    } else if matches!(vector, Some((_, 1))) && !is_untyped(given) {
        given.extract().map(|number| vec![number])
    } else {
        let read = || -> PyResult<(String, Vec<u8>)> {
            let view = PyMemoryView::from(given)?;
            Ok((view.getattr("format")?.extract()?, view.call_method0("tobytes")?.extract()?))
        };
        let (format, bytes) = read().map_err(|_| describe(given))?;
        return check_elements(parameter, given, format.as_bytes()).map(|()| Argument::Value(bytes));
    };
    numbers.ok().and_then(|numbers| parameter.numbers(&numbers)).ok_or_else(|| describe(given))
}

fn is_untyped(given: &Bound<'_, PyAny>) -> bool {
    given.is_instance_of::<PyBytes>() || given.is_instance_of::<PyByteArray>()
}

/// Compares the numbers in a format of the buffer protocol, such as `f` or `T{i:count:(3)f:at:}`.
fn check_elements(parameter: &Parameter, given: &Bound<'_, PyAny>, format: &[u8]) -> Result<(), String> {
    let (mut sizes, mut first, mut is_mixed) = (b'@', None, false);
    for &code in format.split(|&byte| byte == b':').step_by(2).flatten() {
        match code {
            b'>' | b'!' => return Err("a big-endian array".into()),
            b'@' | b'^' => sizes = b'@',
            b'=' | b'<' => sizes = b'=',
            b'T' | b'Z' | b'x' | b'{' | b'}' | b'(' | b')' | b',' | b'0'..=b'9' => {}
            _ => {
                let scalar = scalar(sizes, code).ok_or_else(|| describe(given))?;
                is_mixed |= *first.get_or_insert(scalar) != scalar;
            }
        }
    }
    let fits = is_untyped(given) || parameter.takes_elements(first.filter(|_| !is_mixed));
    if fits { Ok(()) } else { Err(describe(given)) }
}

fn scalar(sizes: u8, code: u8) -> Option<Scalar> {
    match ElementType::from_format(&CString::new([sizes, code]).ok()?) {
        ElementType::SignedInteger { bytes } | ElementType::UnsignedInteger { bytes } => {
            Scalar::integer(bytes as u32 * 8)
        }
        ElementType::Bool => Some(Scalar::I8),
        ElementType::Float { bytes } => {
            [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().find(|float| float.bytes() == bytes)
        }
        _ => None,
    }
}

fn describe(given: &Bound<'_, PyAny>) -> String {
    match given.getattr("dtype") {
        Ok(dtype) if given.len().is_ok() => format!("an array of {dtype}"),
        _ => {
            let short =
                given.py().import("reprlib").and_then(|reprlib| reprlib.call_method1("repr", (given,)));
            short.map_or_else(|_| given.get_type().to_string(), |short| short.to_string())
        }
    }
}
