//! Arguments as the command line writes them.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::path::Path;

use spirvkit_core::limits::MAX_BUFFER_BYTES;

use crate::printable;
use crate::run::{Argument, Kernel, ParameterKind, Sampler, Scalar};

use super::objects::{ImageData, PipeData, has_ending};
use super::targets::Target;
use crate::cli::failure::{Failure, Outcome, shown};
use crate::cli::files;

/// A type of number: `u8` to `f64`.
#[derive(Clone, Copy)]
pub struct Element {
    pub scalar: Scalar,
    pub is_signed: bool,
}

pub struct Buffer {
    pub element: Element,
    pub bytes: Vec<u8>,
    /// The axes that it had in a `.npy` file.
    pub shape: Vec<usize>,
}

pub enum Data {
    Value(Vec<u8>),
    Buffer(Buffer),
    Local(usize),
    Image(ImageData),
    Sampler(Sampler),
    Pipe(PipeData),
    Queue,
    SameAs(usize),
    Null,
}

impl Element {
    /// A type such as `u8` or `f32x4`, with its number of components.
    pub fn parse(text: &str) -> Option<(Self, usize)> {
        let (name, count) = text
            .split_once('x')
            .map_or(Some((text, 1)), |(name, count)| Some((name, count.parse().ok()?)))?;
        let scalar = match name.split_at_checked(1)? {
            ("f", "16") => Scalar::F16,
            ("f", "32") => Scalar::F32,
            ("f", "64") => Scalar::F64,
            ("i" | "u", width) => Scalar::integer(width.parse().ok()?)?,
            _ => return None,
        };
        (1..=16).contains(&count).then_some((Self { scalar, is_signed: name.starts_with('i') }, count))
    }

    /// The bytes of a list of numbers, in vectors of `count`. Three components take the room of four.
    pub fn bytes_of(self, list: &str, count: usize) -> Result<Vec<u8>, String> {
        let (mut bytes, size) = (Vec::new(), self.scalar.bytes());
        for (at, text) in (1usize..).zip(list.split(',').map(str::trim)) {
            let bits = self
                .scalar
                .parse(text)
                .ok_or_else(|| format!("`{}` is not a value of type {self}", printable(text)))?;
            bytes.extend(&bits.to_le_bytes()[..size]);
            bytes.resize(bytes.len() + if count == 3 && at.is_multiple_of(3) { size } else { 0 }, 0);
        }
        Ok(bytes)
    }

    pub fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low));
        match self.scalar {
            Scalar::F64 => format!("{:?}", self.scalar.float(bits)),
            Scalar::F16 | Scalar::F32 => format!("{:?}", self.scalar.float(bits) as f32),
            _ if self.is_signed => self.scalar.signed(bits).to_string(),
            _ => bits.to_string(),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.scalar.is_float() {
            'f'
        } else if self.is_signed {
            'i'
        } else {
            'u'
        };
        write!(f, "{letter}{}", 8 * self.scalar.bytes())
    }
}

impl Data {
    /// Reads the SPEC for the parameter with this index.
    pub fn parse(spec: &str, kernel: &Kernel, index: usize) -> Outcome<Self> {
        let parameter = &kernel.parameters()[index];
        if let Some(path) = spec.strip_prefix('@') {
            return Self::from_file(path.as_ref(), parameter.kind);
        }
        if let Some(Argument::Value(bytes)) = parameter.numbers(&Vec::from_iter(spec.split(','))) {
            return Ok(Self::Value(bytes));
        }
        let (head, rest) = spec.split_once(':').unwrap_or((spec, ""));
        let parsed = match head {
            "null" => Ok(Self::Null),
            "queue" => Ok(Self::Queue),
            "image" => ImageData::parse(rest, kernel.image_type(index))
                .map(Self::Image)
                .map_err(|why| why.to_string()),
            "sampler" => rest.parse::<Sampler>().map(Self::Sampler).map_err(|why| why.to_string()),
            "pipe" => PipeData::parse(rest).map(Self::Pipe).map_err(|why| why.to_string()),
            "local" => rest.parse().map(Self::Local).map_err(|_| "`local:` takes a number of bytes".into()),
            "same" => Ok(Self::SameAs(Target(rest.into()).find(kernel)?)),
            _ if head.contains('[') => buffer(head, rest).map(Self::Buffer),
            _ => values(spec, kernel, parameter.kind).map(Self::Value),
        };
        let wrong = |why| {
            format!(
                "{}: cannot use `{}`: {why}\n{}",
                parameter.describe(index),
                printable(spec),
                kernel.signature()
            )
        };
        parsed.map_err(|why: String| Failure::Usage(wrong(why)))
    }

    fn from_file(path: &Path, kind: ParameterKind) -> Outcome<Self> {
        let bytes = read_file(path)?;
        if has_ending(path, "npy") {
            let buffer = Buffer::from_npy(&bytes, kind)
                .map_err(|why| Failure::Usage(format!("{}: {why}", shown(path))))?;
            return Ok(if let ParameterKind::Value { .. } = kind {
                Self::Value(buffer.bytes)
            } else {
                Self::Buffer(buffer)
            });
        }
        let scalar = match kind {
            ParameterKind::Value { .. } => return Ok(Self::Value(bytes)),
            ParameterKind::Buffer { element: Some(scalar) } if bytes.len().is_multiple_of(scalar.bytes()) => {
                scalar
            }
            _ => Scalar::I8,
        };
        Ok(Self::Buffer(Buffer { element: Element { scalar, is_signed: false }, bytes, shape: Vec::new() }))
    }

    /// The numbers that it holds after a run.
    pub fn contents(&self) -> Option<&Buffer> {
        match self {
            Self::Buffer(buffer)
            | Self::Image(ImageData { texels: buffer, .. })
            | Self::Pipe(PipeData { packets: buffer, .. }) => Some(buffer),
            _ => None,
        }
    }

    /// Takes what a run has left in a pipe out of it.
    pub fn settle(&mut self) {
        if let Self::Pipe(PipeData { pipe, packets }) = self {
            packets.bytes = pipe.drain();
        }
    }

    /// What a file of this name holds of it.
    pub fn to_file(&self, path: &Path) -> Outcome<Cow<'_, [u8]>> {
        let file = match self {
            Self::Image(image) => image.to_file(path),
            _ => self.contents().map_or(Ok(Cow::default()), |buffer| buffer.to_file(path)),
        };
        file.map_err(|why| Failure::Usage(format!("cannot write {}: {why}", shown(path))))
    }

    pub fn argument(&mut self) -> Argument<'_> {
        match self {
            Self::Value(bytes) => Argument::Value(bytes.clone()),
            Self::Buffer(buffer) => Argument::Buffer(&mut buffer.bytes),
            Self::Local(size) => Argument::Local(*size),
            Self::SameAs(other) => Argument::SameAs(*other),
            Self::Image(image) => image.argument(),
            Self::Sampler(sampler) => Argument::Sampler(*sampler),
            Self::Pipe(data) => Argument::Pipe(data.pipe.clone()),
            Self::Queue => Argument::Queue,
            Self::Null => Argument::Null,
        }
    }
}

const NO_SUCH_FORM: &str = "it is none of the forms that --help lists";

fn check_size(bytes: u64) -> Result<(), String> {
    if bytes > MAX_BUFFER_BYTES {
        Err(format!("the limit for a buffer is {MAX_BUFFER_BYTES} bytes"))
    } else {
        Ok(())
    }
}

/// A copy of a file, which a kernel may write to.
pub fn read_file(path: &Path) -> Outcome<Vec<u8>> {
    let check = |bytes| check_size(bytes).map_err(|why| Failure::Usage(format!("{}: {why}", shown(path))));
    let (mut bytes, size) = (Vec::new(), path.metadata().map_or(0, |found| found.len()));
    check(size)?;
    let failure = |error| Failure::io("read", path, error);
    bytes.try_reserve_exact(size as usize).map_err(|error| failure(error.into()))?;
    files::open(path)?.take(MAX_BUFFER_BYTES + 1).read_to_end(&mut bytes).map_err(failure)?;
    check(bytes.len() as u64).map(|()| bytes)
}

fn buffer(head: &str, list: &str) -> Result<Buffer, String> {
    let (name, length) = head.strip_suffix(']').and_then(|head| head.split_once('[')).ok_or(NO_SUCH_FORM)?;
    let (element, count) = Element::parse(name).ok_or(NO_SUCH_FORM)?;
    let given = if list.is_empty() { Vec::new() } else { element.bytes_of(list, count)? };
    if length.is_empty() {
        return Ok(Buffer { element, bytes: given, shape: Vec::new() });
    }
    let length: usize = length.parse().map_err(|_| "its length is not a number")?;
    let size = length.saturating_mul(element.scalar.bytes() * if count == 3 { 4 } else { count });
    if given.len() > size {
        return Err("it has more elements than its length says".into());
    }
    check_size(size as u64)?;
    let mut bytes =
        bytemuck::allocation::try_zeroed_vec(size).map_err(|()| "there is not enough memory for it")?;
    if !given.is_empty() {
        bytes.chunks_mut(given.len()).for_each(|chunk| chunk.copy_from_slice(&given[..chunk.len()]));
    }
    Ok(Buffer { element, bytes, shape: Vec::new() })
}

/// Values joined by `+`. Each starts at a multiple of the size of its numbers.
fn values(mut spec: &str, kernel: &Kernel, kind: ParameterKind) -> Result<Vec<u8>, String> {
    let (mut bytes, mut largest) = (Vec::new(), 1);
    while let Some((head, rest)) = spec.split_once(':') {
        // A number may have a `+` too, but no `:` follows that before the next `+`.
        let end = rest.find(':').and_then(|colon| rest[..colon].rfind('+')).unwrap_or(rest.len());
        let (part, alignment) = value(head, &rest[..end], kernel, kind)?;
        bytes.resize(bytes.len().next_multiple_of(alignment), 0);
        bytes.extend(part);
        largest = largest.max(alignment);
        let Some(next) = rest.get(end + 1..) else {
            bytes.resize(bytes.len().next_multiple_of(largest), 0);
            return Ok(bytes);
        };
        spec = next;
    }
    Err(NO_SUCH_FORM.into())
}

fn value(head: &str, text: &str, kernel: &Kernel, kind: ParameterKind) -> Result<(Vec<u8>, usize), String> {
    match head {
        "bytes" => {
            let byte = |at| {
                text.get(at..at + 2)
                    .filter(|pair| !pair.starts_with('+'))
                    .and_then(|pair| u8::from_str_radix(pair, 16).ok())
            };
            let bytes: Option<_> = (0..text.len()).step_by(2).map(byte).collect();
            Ok((bytes.ok_or("`bytes:` takes pairs of hexadecimal digits")?, 1))
        }
        "address" => {
            let address = Target(text.into()).find(kernel).ok().and_then(|index| kernel.address_of(index));
            Ok((
                address
                    .ok_or("`address:` must name a buffer of a module with 64-bit addresses")?
                    .to_le_bytes()
                    .into(),
                8,
            ))
        }
        _ => {
            let (element, count) = Element::parse(head).ok_or(NO_SUCH_FORM)?;
            if let ParameterKind::Value { vector: Some((wanted, _)), .. } = kind
                && wanted.is_float() != element.scalar.is_float()
            {
                return Err(format!("the parameter holds a {wanted}"));
            }
            let mut bytes = element.bytes_of(text, 1)?;
            match bytes.len() / element.scalar.bytes() {
                1 => bytes = bytes.repeat(count),
                given if given != count => {
                    return Err(format!("`{head}` takes {count} of them, not {given} numbers"));
                }
                _ => {}
            }
            Ok((bytes, element.scalar.bytes()))
        }
    }
}
