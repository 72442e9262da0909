//! Arguments from languages that say less about their memory than Rust does.

use std::ops::Range;

use spirvkit_eval::Scalar;

use crate::{Argument, Error, ImageLayout, Parameter, ParameterKind, Result, Sampler};

/// The memory of a buffer argument, which other arguments may overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostMemory {
    /// Where it is.
    pub addresses: Range<usize>,
    /// Whether the kernel may write it.
    pub is_writable: bool,
    /// Whether it holds an image, whose layout no other argument can be given.
    pub is_image: bool,
    /// The earlier argument to pass it as, with [`Argument::SameAs`].
    pub same_as: Option<usize>,
}

impl HostMemory {
    /// `size` bytes at `address`.
    pub fn new(address: usize, size: usize, is_writable: bool) -> Self {
        Self { addresses: address..address.saturating_add(size), is_writable, is_image: false, same_as: None }
    }

    /// Arranges a dispatch's buffers so that no writable one overlaps another, as Rust's slices demand.
    ///
    /// Buffers that are the very same memory become one, which is writable if any of them is.
    pub fn share(arguments: &mut [Option<Self>]) -> Result<()> {
        for index in 0..arguments.len() {
            let Some(own) = arguments[index].clone().filter(|own| own.is_writable && own.same_as.is_none())
            else {
                continue;
            };
            let mut first = None;
            for (at, other) in arguments.iter_mut().enumerate() {
                let Some(other) = other.as_mut().filter(|other| other.overlaps(&own)) else { continue };
                if other.addresses != own.addresses || at != index && (own.is_image || other.is_image) {
                    let (low, high) = (index.min(at), index.max(at));
                    return Err(Error::Usage(format!(
                        "arguments {low} and {high} overlap: copy one, or make both read-only"
                    )));
                }
                (other.is_writable, other.same_as) = (true, first);
                first = first.or(Some(at));
            }
        }
        Ok(())
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start.max(other.addresses.start) < self.addresses.end.min(other.addresses.end)
    }
}

impl Argument<'_> {
    /// A buffer as the texels of an image, with a sampler if a shader takes the two combined.
    #[must_use]
    pub fn into_image(self, layout: ImageLayout, sampler: Option<Sampler>) -> Self {
        match (self, sampler) {
            (Self::Buffer(texels), None) => Self::Image(layout, texels),
            (Self::Input(texels), None) => Self::InputImage(layout, texels),
            (Self::Buffer(texels), Some(sampler)) => Self::SampledImage(layout, texels, sampler),
            (Self::Input(texels), Some(sampler)) => Self::SampledImage(layout, texels, sampler),
            (other, _) => other,
        }
    }
}

impl Parameter {
    /// Whether it takes memory whose numbers are all of type `given`, or with `None`, of several types.
    ///
    /// Modules do not say whether integers are signed, and a pointer to bytes stands for any pointer.
    pub fn takes_elements(&self, given: Option<Scalar>) -> bool {
        match self.kind {
            ParameterKind::Buffer { element: Some(Scalar::I8) } => true,
            ParameterKind::Buffer { element: Some(own) }
            | ParameterKind::Value { vector: Some((own, _)), .. } => given == Some(own),
            _ => true,
        }
    }

    /// The scalar or vector with these components, if they are what it takes and are in range.
    pub fn numbers(&self, components: &[impl AsRef<str>]) -> Option<Argument<'static>> {
        let ParameterKind::Value { vector: Some((scalar, count)), .. } = self.kind else { return None };
        let mut bytes = Vec::new();
        for component in components {
            bytes.extend(&scalar.parse(component.as_ref())?.to_le_bytes()[..scalar.bytes()]);
        }
        (components.len() == count).then_some(Argument::Value(bytes))
    }

    /// The message for an argument that does not fit the parameter with this index.
    pub fn refusal(&self, index: usize, given: &str) -> String {
        format!("{} must be {}, not {given}", self.describe(index), self.kind.describe())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(given: &[(usize, usize, bool)]) -> Result<Vec<(bool, Option<usize>)>> {
        let mut memory: Vec<_> = given
            .iter()
            .map(|&(address, size, writable)| Some(HostMemory::new(address, size, writable)))
            .collect();
        HostMemory::share(&mut memory)?;
        Ok(memory.into_iter().flatten().map(|own| (own.is_writable, own.same_as)).collect())
    }

    #[test]
    fn the_same_memory_becomes_one_buffer() {
        let found = shared(&[(8, 8, false), (16, 8, true), (8, 8, true), (8, 8, false)]);
        assert_eq!(found.unwrap(), [(true, None), (true, None), (true, Some(0)), (true, Some(0))]);
    }

    #[test]
    fn only_read_only_or_empty_memory_may_overlap_in_part() {
        assert!(shared(&[(8, 8, false), (12, 8, false), (10, 0, true)]).is_ok());
        assert!(shared(&[(8, 8, false), (12, 8, true)]).is_err());
    }
}
