//! The caller's memory as a kernel's arguments.

use std::ffi::c_char;
use std::slice;

use spirvkit::run::{Argument, HostMemory, ImageLayout, Pipe};

use crate::boundary::{self, Failure, Outcome, Status};

/// `spirvkit_image`
#[repr(C)]
struct Image {
    texels: *mut u8,
    format: *const c_char,
    size: [u32; 3],
    layers: u32,
    levels: u32,
    samples: u32,
    sampler: *const c_char,
    is_writable: bool,
}

impl Image {
    /// # Safety
    /// The strings are null or end with a zero.
    unsafe fn argument<'c>(&self, texels: Argument<'c>) -> Outcome<Argument<'c>> {
        let format = unsafe { boundary::parsed(self.format) }?.ok_or_else(|| Failure::null("format"))?;
        let mut layout = ImageLayout::new(format, self.size.map(|extent| extent.max(1)));
        [layout.layers, layout.levels, layout.samples] =
            [self.layers, self.levels, self.samples].map(|n| n.max(1));
        Ok(texels.into_image(layout, unsafe { boundary::parsed(self.sampler) }?))
    }
}

/// `spirvkit_argument`
#[repr(C)]
pub struct Given {
    kind: u32,
    data: *mut u8,
    size: usize,
}

impl Given {
    const NULL: u32 = 0;
    const VALUE: u32 = 1;
    const BUFFER: u32 = 2;
    const INPUT: u32 = 3;
    const LOCAL: u32 = 4;
    const IMAGE: u32 = 5;
    const SAMPLER: u32 = 6;
    const QUEUE: u32 = 7;
    const PIPE: u32 = 8;

    /// # Safety
    /// The data is null or is what the kind says.
    unsafe fn image(&self) -> Option<&Image> {
        if self.kind == Self::IMAGE { unsafe { self.data.cast::<Image>().as_ref() } } else { None }
    }

    /// # Safety
    /// The data is null or is what the kind says.
    pub unsafe fn memory(&self) -> Option<HostMemory> {
        let Some(image) = (unsafe { self.image() }) else {
            let memory = HostMemory::new(self.data.addr(), self.size, self.kind == Self::BUFFER);
            return matches!(self.kind, Self::BUFFER | Self::INPUT).then_some(memory);
        };
        let mut memory = HostMemory::new(image.texels.addr(), self.size, image.is_writable);
        memory.is_image = true;
        Some(memory)
    }

    /// # Safety
    /// The data is null or is what the kind says, and `memory` is what [`HostMemory::share`] made of it.
    pub unsafe fn argument<'c>(&self, memory: Option<HostMemory>) -> Outcome<Argument<'c>> {
        let image = unsafe { self.image() };
        let start = image.map_or(self.data, |image| image.texels);
        let bytes = || unsafe { boundary::array(start, self.size, "data") };
        let argument = match (self.kind, memory) {
            (_, Some(HostMemory { same_as: Some(first), .. })) => Argument::SameAs(first),
            (_, Some(memory)) if memory.is_writable && !start.is_null() => {
                Argument::Buffer(unsafe { slice::from_raw_parts_mut(start, self.size) })
            }
            (_, Some(_)) => Argument::Input(bytes()?),
            (Self::NULL | Self::IMAGE, _) => Argument::Null,
            (Self::VALUE, _) => Argument::Value(bytes()?.to_vec()),
            (Self::LOCAL, _) => Argument::Local(self.size),
            (Self::SAMPLER, _) => {
                Argument::Sampler(unsafe { boundary::parsed(self.data.cast()) }?.unwrap_or_default())
            }
            (Self::QUEUE, _) => Argument::Queue,
            (Self::PIPE, _) => {
                unsafe { self.data.cast::<Pipe>().as_ref() }.cloned().map_or(Argument::Null, Argument::Pipe)
            }
            (kind, _) => {
                return Err(Failure::new(Status::INVALID_VALUE, format!("{kind} is not a kind of argument")));
            }
        };
        match image {
            Some(image) => unsafe { image.argument(argument) },
            None => Ok(argument),
        }
    }
}
