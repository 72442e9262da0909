//! Gives a dispatch's arguments to the kernel's parameters.

use spirvkit_eval::Scalar;

use crate::launch::Launch;
use crate::lower::Slot;
use crate::machine::{Bytes, Mapped};
use crate::region::{RegionId, Space, address_after, number};
use crate::{Argument, Error, ParameterKind, Result};

impl<'a> Launch<'a> {
    pub fn bind(&mut self, arguments: &'a mut [Argument<'_>]) -> Result<()> {
        let kernel = self.kernel;
        let wrong = |why: String| Error::Usage(format!("{why}\n{}", kernel.signature()));
        let needed =
            kernel.parameters.iter().rposition(|parameter| !parameter.is_optional).map_or(0, |last| last + 1);
        if !(needed..=kernel.parameters.len()).contains(&arguments.len()) {
            let (count, given) = (kernel.parameters.len(), arguments.len());
            return Err(wrong(format!(
                "the kernel takes {count} argument{}, not {given}",
                if count == 1 { "" } else { "s" }
            )));
        }
        let mut free_address =
            kernel.regions.iter().map(|region| address_after(region.base, region.size)).max().unwrap_or(0);
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Slot::Object(region) = kernel.slots[index] {
                let region = self.bind_object(index, region, argument).map_err(wrong)?;
                self.argument_regions.push(region);
                continue;
            }
            let given = argument.describe();
            let region = self
                .bind_one(index, argument)
                .ok_or_else(|| wrong(kernel.parameters[index].refusal(index, &given)))?;
            if let Slot::Pointer(own) = kernel.slots[index] {
                let mapped = &mut self.memory[region.index()];
                if kernel.address == Scalar::I32 && region == own {
                    (mapped.base, free_address) =
                        (free_address, address_after(free_address, mapped.size.min(1 << 32)));
                }
                self.values.extend([mapped.base, region.0.into()]);
            }
            self.argument_regions.push(region);
        }
        if kernel.address == Scalar::I32 {
            if free_address > 1 << 32 {
                return Err(Error::Usage(
                    "the buffers do not fit in the kernel's 32-bit address space".into(),
                ));
            }
            self.by_address = (0..self.memory.len() as u32).map(RegionId).collect();
            self.by_address.sort_by_key(|region| self.memory[region.index()].base);
        }
        Ok(())
    }

    /// Gives the region that the argument is in, or `None` if it does not fit its parameter.
    fn bind_one(&mut self, index: usize, argument: &'a mut Argument<'_>) -> Option<RegionId> {
        let (parameter, slot) = (&self.kernel.parameters[index], &self.kernel.slots[index]);
        let (&(Slot::Pointer(region) | Slot::Region(region)), is_buffer) =
            (slot, matches!(parameter.kind, ParameterKind::Buffer { .. }))
        else {
            match (slot, parameter.kind, argument) {
                (Slot::Scalars(scalars), ParameterKind::Value { size, vector }, Argument::Value(bytes))
                    if bytes.len() == size
                        || vector.is_some_and(|(scalar, count)| bytes.len() == scalar.bytes() * count) =>
                {
                    self.values.extend(
                        scalars.iter().map(|&(offset, size)| number(&bytes[offset..][..size.into()])),
                    );
                }

                _ => return None,
            }
            return Some(RegionId::NULL);
        };
        let is_read_only = self.kernel.regions[region.index()].is_read_only;
        let bytes = match argument {
            Argument::Buffer(bytes) if is_buffer => {
                if is_read_only {
                    Bytes::read_only(bytes)
                } else {
                    Bytes::writable(bytes)
                }
            }
            Argument::Input(bytes) if is_buffer => Bytes::read_only(bytes),
            Argument::Value(bytes) if self.kernel.is_shader && is_read_only => Bytes::read_only(bytes),
            &mut Argument::Local(size) if !is_buffer => {
                self.memory[region.index()].size = size as u64;
                return Some(region);
            }
            &mut Argument::SameAs(other) if is_buffer => {
                let same = self.argument_regions.get(other).filter(|same| {
                    **same != RegionId::NULL && self.memory[same.index()].space == Space::Global
                })?;
                if let Slot::Pointer(_) = slot {
                    return Some(*same);
                }
                self.memory[same.index()].bytes
            }
            Argument::Null if parameter.is_optional || !self.kernel.is_shader => return Some(RegionId::NULL),
            _ => return None,
        };
        self.memory[region.index()] =
            Mapped { size: bytes.len() as u64, bytes, ..self.memory[region.index()] };
        Some(region)
    }
}
