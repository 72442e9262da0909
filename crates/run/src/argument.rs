//! What a kernel takes, and what a dispatch gives it.

use bytemuck::Pod;
use spirvkit_core::spec::Op;
use spirvkit_core::{Id, printable};
use spirvkit_eval::Scalar;

use crate::finding::bytes;
use crate::prepared::Prepared;
use crate::{ImageLayout, Pipe, Sampler};

/// A value or memory for one [`Parameter`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// The bytes of a value, of push constants or of a uniform buffer.
    Value(Vec<u8>),
    /// A buffer that the kernel may write.
    Buffer(&'a mut [u8]),
    /// A buffer that the kernel must not write.
    Input(&'a [u8]),
    /// This many bytes of work-group memory.
    Local(usize),
    /// An image that the kernel may write.
    Image(ImageLayout, &'a mut [u8]),
    /// An image that the kernel must not write.
    InputImage(ImageLayout, &'a [u8]),
    /// A shader's combined image and sampler.
    SampledImage(ImageLayout, &'a [u8], Sampler),
    /// A sampler.
    Sampler(Sampler),
    /// Either end of a pipe.
    Pipe(Pipe),
    /// The device queue, which is also the default one.
    Queue,
    /// The buffer or object of the earlier argument with this index.
    SameAs(usize),
    /// A null pointer, or nothing for an optional binding.
    Null,
}

impl<'a> Argument<'a> {
    /// A scalar, an array as a vector, or a structure.
    pub fn value(value: impl Pod) -> Self {
        Self::Value(bytemuck::bytes_of(&value).to_vec())
    }

    /// A buffer that the kernel may write.
    pub fn buffer(elements: &'a mut [impl Pod]) -> Self {
        Self::Buffer(bytemuck::cast_slice_mut(elements))
    }

    /// A buffer that the kernel must not write.
    pub fn input(elements: &'a [impl Pod]) -> Self {
        Self::Input(bytemuck::cast_slice(elements))
    }

    /// An image that the kernel may write.
    pub fn image(layout: ImageLayout, texels: &'a mut [impl Pod]) -> Self {
        Self::Image(layout, bytemuck::cast_slice_mut(texels))
    }

    /// An image that the kernel must not write.
    pub fn input_image(layout: ImageLayout, texels: &'a [impl Pod]) -> Self {
        Self::InputImage(layout, bytemuck::cast_slice(texels))
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Value(value) => format!("a value of {}", bytes(value.len() as u64)),
            Self::Buffer(_) | Self::Input(_) => "a buffer".into(),
            Self::Local(_) => "local memory".into(),
            Self::Image(..) | Self::InputImage(..) => "an image".into(),
            Self::SampledImage(..) => "an image with a sampler".into(),
            Self::Sampler(_) => "a sampler".into(),
            Self::Pipe(_) => "a pipe".into(),
            Self::Queue => "a queue".into(),
            Self::SameAs(other) => format!("the same as argument {other}"),
            Self::Null => "null or left out".into(),
        }
    }
}

/// Where a shader's resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in the set.
    pub binding: u32,
    /// Its place, if the binding is an array.
    pub element: Option<u32>,
}

/// What sort of [`Argument`] a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A value.
    Value {
        /// Its size in bytes.
        size: usize,
        /// Its components, if it is a scalar or a vector.
        vector: Option<(Scalar, usize)>,
    },
    /// A buffer, or a shader's push constants.
    Buffer {
        /// The type of its numbers, if they are all of one.
        element: Option<Scalar>,
    },
    /// Work-group memory.
    Local,
    /// An image, a sampler, a pipe or a queue.
    Object {
        /// The opcode of its type.
        op: Op,
        /// Its type.
        declaration: Id,
    },
}

impl ParameterKind {
    pub(crate) fn describe(self) -> String {
        let name =
            |scalar: Scalar| format!("{}{}", if scalar.is_float() { 'f' } else { 'i' }, scalar.bytes() * 8);
        match self {
            Self::Value { vector: Some((scalar, 1)), .. } => format!("an {}", name(scalar)),
            Self::Value { vector: Some((scalar, count)), .. } => format!("an {}x{count}", name(scalar)),
            Self::Value { size, .. } => format!("a value of {}", bytes(size as u64)),
            Self::Buffer { element: Some(scalar) } => format!("a buffer of {}", name(scalar)),
            Self::Buffer { .. } => "a buffer".into(),
            Self::Local => "local memory".into(),
            Self::Object { op: Op::TypeImage, .. } => "an image".into(),
            Self::Object { op: Op::TypeSampledImage, .. } => "an image with a sampler".into(),
            Self::Object { op: Op::TypeSampler, .. } => "a sampler".into(),
            Self::Object { op: Op::TypePipe, .. } => "a pipe".into(),
            Self::Object { op: Op::TypeQueue, .. } => "a queue".into(),
            Self::Object { op, .. } => format!("an object of {op}"),
        }
    }
}

/// A kernel's parameter, or a shader's binding or push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name, if the module has one.
    pub name: Option<String>,
    /// What it takes.
    pub kind: ParameterKind,
    /// Where it is bound, in a shader.
    pub binding: Option<Binding>,
    /// Whether it is a shader's push constants.
    pub is_push_constant: bool,
    /// Whether it may be left out: a binding that the entry point does not use, or a later one of an array.
    pub is_optional: bool,
}

impl Parameter {
    pub(crate) fn new(name: Option<String>, kind: ParameterKind) -> Self {
        Self { name, kind, binding: None, is_push_constant: false, is_optional: false }
    }

    /// The parameter with this index, for a message.
    pub fn describe(&self, index: usize) -> String {
        let place = match self.binding {
            Some(Binding { set, binding, element: Some(element) }) => {
                format!("binding {set}.{binding}.{element}")
            }
            Some(Binding { set, binding, .. }) => format!("binding {set}.{binding}"),
            None if self.is_push_constant => "the push constants".into(),
            None => format!("argument {index}"),
        };
        self.name.as_ref().map_or(place.clone(), |name| format!("{place} (`{}`)", printable(name)))
    }
}

impl Prepared {
    pub fn signature(&self) -> String {
        let is_listed = |parameter: &Parameter| {
            parameter.binding.and_then(|binding| binding.element).is_none_or(|element| element == 0)
        };
        let line = |(index, parameter): (usize, &Parameter)| {
            let unused = if parameter.is_optional { ", unused" } else { "" };
            format!("\n  {}: {}{unused}", parameter.describe(index), parameter.kind.describe())
        };
        let lines: String = self
            .parameters
            .iter()
            .enumerate()
            .filter(|(_, parameter)| is_listed(parameter))
            .map(line)
            .collect();
        format!(
            "`{}` takes{}{lines}",
            printable(&self.name),
            if lines.is_empty() { " no arguments" } else { ":" }
        )
    }
}
