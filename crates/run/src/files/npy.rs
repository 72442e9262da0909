//! NumPy's `.npy` format.

use std::borrow::Cow;

use spirvkit_core::limits::MAX_ARRAY_AXES;
use spirvkit_eval::Scalar;

use super::FileError;

const MAGIC: &[u8] = b"\x93NUMPY";

/// The contents of a `.npy` file: an array of numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The type of the elements.
    pub element: Scalar,
    /// Whether integers have a sign.
    pub is_signed: bool,
    /// The length of each axis, outermost first.
    pub shape: Vec<usize>,
    /// The elements, little-endian, with the last axis varying fastest.
    pub bytes: Vec<u8>,
}

impl Array {
    /// Reads a file of any version, byte order and axis order. A complex number is two floats, on
    /// an axis of their own.
    pub fn from_npy(file: &[u8]) -> Result<Self, FileError> {
        let (header, data) =
            split(file).ok_or_else(|| FileError::new("this is not a .npy file, or it is cut short"))?;
        let field =
            |key| field(&header, key).ok_or_else(|| FileError::new(format!("the .npy header lacks '{key}'")));
        let description = field("descr")?;
        let (element, kind, is_big_endian) = element(description).ok_or_else(|| {
            FileError::new(format!(
                "elements of type {description:?} are not supported: only Booleans, integers and floats of up \
                 to 64 bits; save a structured array with tofile()"
            ))
        })?;
        let lengths = field("shape")?.split(',').map(|length| length.trim().trim_end_matches('L'));
        let mut shape: Vec<usize> = (lengths.filter(|length| !length.is_empty()).map(str::parse))
            .collect::<Result<_, _>>()
            .map_err(|_| FileError::new("the shape in the .npy header is not a list of lengths"))?;
        if shape.len() > MAX_ARRAY_AXES {
            return Err(FileError::new(format!("an array has at most {MAX_ARRAY_AXES} axes")));
        }
        let item = element.bytes() * if kind == 'c' { 2 } else { 1 };
        if shape.iter().try_fold(item, |size, &length| size.checked_mul(length)) != Some(data.len()) {
            let size = data.len();
            return Err(FileError::new(format!(
                "{size} bytes of data do not fit the .npy header's shape {shape:?}"
            )));
        }
        let mut bytes = crate::allocation::zeroed(data.len())
            .ok_or_else(|| FileError::new("there is not enough memory for the array"))?;
        match field("fortran_order")? {
            "True" => transpose(data, &shape, item, &mut bytes),
            "False" => bytes.copy_from_slice(data),
            _ => return Err(FileError::new("'fortran_order' in the .npy header is neither True nor False")),
        }
        if is_big_endian {
            bytes.chunks_mut(element.bytes()).for_each(<[u8]>::reverse);
        }
        shape.extend((kind == 'c').then_some(2));
        Ok(Self { element, is_signed: kind == 'i', shape, bytes })
    }

    /// The bytes of a file that `numpy.load` reads.
    pub fn to_npy(&self) -> Vec<u8> {
        let kind = match self.element {
            Scalar::Bool => 'b',
            element if element.is_float() => 'f',
            _ if self.is_signed => 'i',
            _ => 'u',
        };
        let shape: String = self.shape.iter().map(|length| format!("{length}, ")).collect();
        let header = format!(
            "{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({shape}), }}",
            self.element.bytes()
        );
        // The data starts at a multiple of 64 bytes, after ten that come before the header.
        let length = (header.len() + 11).next_multiple_of(64) - 10;
        let header = format!("{header:0$}\n", length - 1);
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), &self.bytes].concat()
    }
}

fn split(file: &[u8]) -> Option<(Cow<'_, str>, &[u8])> {
    let (length, rest) = match *file.strip_prefix(MAGIC)? {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((String::from_utf8_lossy(header), data))
}

/// The value for `key` in a Python dictionary, without its quotes or brackets.
fn field<'h>(header: &'h str, key: &str) -> Option<&'h str> {
    let value = header.split_once(key)?.1.split_once(':')?.1.trim_start();
    let inside = |end: char| Some(value[1..].split_once(end)?.0);
    match value.chars().next()? {
        quote @ ('\'' | '"') => inside(quote),
        '(' => inside(')'),
        '[' => inside(']'),
        _ => value.split([',', '}', ' ']).next(),
    }
}

/// The scalar, NumPy's letter for its kind, and whether it is big-endian.
fn element(description: &str) -> Option<(Scalar, char, bool)> {
    let mut letters = description.trim_start_matches(['<', '>', '|', '=']).chars();
    let kind = letters.next()?;
    let scalar = match (kind, letters.as_str().parse::<u8>().ok()?) {
        ('b', 1) => Scalar::Bool,
        ('i' | 'u', bytes) => Scalar::integer(u32::from(bytes) * 8)?,
        ('f', 2) => Scalar::F16,
        ('f', 4) | ('c', 8) => Scalar::F32,
        ('f', 8) | ('c', 16) => Scalar::F64,
        _ => return None,
    };
    Some((scalar, kind, description.starts_with('>')))
}

/// Reorders items whose first axis varies fastest.
fn transpose(data: &[u8], shape: &[usize], item: usize, bytes: &mut [u8]) {
    for (index, value) in data.chunks(item).enumerate() {
        let (to, _) =
            shape.iter().fold((0, index), |(to, rest), length| (to * length + rest % length, rest / length));
        bytes[to * item..][..item].copy_from_slice(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(header: &str, data: &[u8]) -> Vec<u8> {
        [MAGIC, &[2, 0], &(header.len() as u32).to_le_bytes(), header.as_bytes(), data].concat()
    }

    #[test]
    fn byte_and_axis_order_are_undone() {
        let header = "{'shape': (2, 3), 'fortran_order': True, 'descr': '>i2'}";
        let array = Array::from_npy(&file(header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6])).unwrap();
        assert_eq!(array.bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
        assert_eq!((array.element, array.is_signed, &array.shape[..]), (Scalar::I16, true, &[2, 3][..]));
        let written = array.to_npy();
        assert_eq!((written.len() - 12) % 64, 0);
        assert_eq!(Array::from_npy(&written).unwrap(), array);
        assert!((0..written.len()).all(|length| Array::from_npy(&written[..length]).is_err()));
    }

    #[test]
    fn what_is_not_numbers_is_named() {
        let header = "{'descr': '|O', 'fortran_order': False, 'shape': ()}";
        assert!(
            Array::from_npy(&file(header, &[])).unwrap_err().to_string().contains("\"|O\" are not supported")
        );
        let header = format!("{{'descr': '|u1', 'fortran_order': True, 'shape': ({})}}", "1,".repeat(65));
        assert!(Array::from_npy(&file(&header, &[0])).unwrap_err().to_string().contains("64 axes"));
        let header = "{'descr': '|u1', 'fortran_order': 1, 'shape': ()}";
        assert!(Array::from_npy(&file(header, &[0])).unwrap_err().to_string().contains("neither True"));
        let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (4294967296, 4294967296)}";
        assert!(Array::from_npy(&file(header, &[])).unwrap_err().to_string().contains("do not fit"));
    }
}
