//! Pipes: queues of packets that kernels share.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use spirvkit_core::limits::MAX_PIPE_BYTES;

/// A first-in, first-out queue of packets of one size. A clone is the same pipe.
///
/// A pipe keeps its packets from one dispatch to the next, so one kernel can feed another.
#[derive(Clone, Debug)]
pub struct Pipe(Arc<Mutex<Ring>>);

/// Why there is no pipe of some size.
#[derive(Debug)]
pub struct PipeError(String);

impl fmt::Display for PipeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PipeError {}

/// The end of a pipe that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Read,
    Write,
}

/// The packets, numbered in the order of their writing.
#[derive(Debug)]
pub(crate) struct Ring {
    bytes: Vec<u8>,
    pub packet_size: u32,
    pub capacity: u32,
    /// For each end, the first packet that no one has claimed.
    next: [u64; 2],
    /// For each end, the first packet of each reservation that is not committed.
    open: [BTreeSet<u64>; 2],
    reservations: BTreeMap<u32, (End, Range<u64>)>,
    last_id: u32,
}

impl Pipe {
    /// An empty pipe with room for `capacity` packets of `packet_size` bytes.
    pub fn new(packet_size: u32, capacity: u32) -> Result<Self, PipeError> {
        let size = u64::from(packet_size) * u64::from(capacity);
        if !(1..=MAX_PIPE_BYTES).contains(&size) {
            return Err(PipeError(format!(
                "a pipe holds from 1 to {MAX_PIPE_BYTES} bytes, not {capacity} packets of {packet_size}"
            )));
        }
        Ok(Self(Arc::new(Mutex::new(Ring {
            bytes: vec![0; size as usize],
            packet_size,
            capacity,
            next: [0; 2],
            open: Default::default(),
            reservations: BTreeMap::new(),
            last_id: 0,
        }))))
    }

    /// Adds packets: all of them, or none if they do not fit.
    pub fn write<T: bytemuck::NoUninit>(&self, packets: &[T]) -> Result<(), PipeError> {
        let (mut ring, bytes) = (self.lock(), bytemuck::cast_slice::<T, u8>(packets));
        let size = ring.packet_size as usize;
        let count = u32::try_from(bytes.len() / size).ok().filter(|_| bytes.len().is_multiple_of(size));
        let Some(numbers) = count.and_then(|count| ring.claim(End::Write, count)) else {
            let (given, room) = (bytes.len(), ring.available(End::Write));
            return Err(PipeError(format!(
                "{given} bytes are not up to {room} packets of {size} bytes each"
            )));
        };
        numbers
            .zip(bytes.chunks(size))
            .for_each(|(number, packet)| ring.packet(number).copy_from_slice(packet));
        Ok(())
    }

    /// Takes out every packet that can be read, and gives their bytes.
    pub fn drain(&self) -> Vec<u8> {
        let (mut ring, mut bytes) = (self.lock(), Vec::new());
        let count = ring.available(End::Read);
        for number in ring.claim(End::Read, count).unwrap_or_default() {
            bytes.extend_from_slice(ring.packet(number));
        }
        bytes
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Ring> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ring {
    /// The first packet that an end has not finished with.
    fn finished(&self, end: End) -> u64 {
        self.open[end as usize].first().copied().unwrap_or(self.next[end as usize])
    }

    /// How many packets can be read, or written, now.
    pub fn available(&self, end: End) -> u32 {
        let limit = match end {
            End::Read => self.finished(End::Write),
            End::Write => self.finished(End::Read) + u64::from(self.capacity),
        };
        (limit - self.next[end as usize]) as u32
    }

    /// Takes the next `count` packets of an end, to be copied before the lock is given up.
    pub fn claim(&mut self, end: End, count: u32) -> Option<Range<u64>> {
        let start = self.next[end as usize];
        (count <= self.available(end)).then(|| {
            self.next[end as usize] += u64::from(count);
            start..self.next[end as usize]
        })
    }

    /// Holds `count` packets until they are committed. The id is neither zero nor all ones.
    pub fn reserve(&mut self, end: End, count: u32) -> Option<u32> {
        let packets = self.claim(end, count).filter(|packets| !packets.is_empty())?;
        self.last_id = self.last_id % (u32::MAX - 1) + 1;
        self.open[end as usize].insert(packets.start);
        self.reservations.insert(self.last_id, (end, packets));
        Some(self.last_id)
    }

    /// The packets of a reservation that is open at this end.
    pub fn reserved(&self, end: End, id: u32) -> Option<Range<u64>> {
        self.reservations.get(&id).filter(|found| found.0 == end).map(|found| found.1.clone())
    }

    /// Ends a reservation, if it is open at this end.
    pub fn commit(&mut self, end: End, id: u32) -> Option<()> {
        let packets = self.reserved(end, id)?;
        self.open[end as usize].remove(&packets.start);
        self.reservations.remove(&id).map(drop)
    }

    pub fn packet(&mut self, number: u64) -> &mut [u8] {
        let size = self.packet_size as usize;
        &mut self.bytes[(number % u64::from(self.capacity)) as usize * size..][..size]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_wait_behind_an_open_reservation() {
        let pipe = Pipe::new(1, 4).unwrap();
        let id = pipe.lock().reserve(End::Write, 2).unwrap();
        pipe.write(&[7u8]).unwrap();
        assert!(pipe.drain().is_empty());
        assert!(pipe.write(&[8u8, 9]).is_err());
        assert_eq!(pipe.lock().commit(End::Read, id), None);
        pipe.lock().commit(End::Write, id).unwrap();
        assert_eq!(pipe.drain(), [0, 0, 7]);
        pipe.write(&[1u8, 2, 3, 4]).unwrap();
        let id = pipe.lock().reserve(End::Read, 3).unwrap();
        assert!(pipe.write(&[5u8]).is_err());
        pipe.lock().commit(End::Read, id).unwrap();
        pipe.write(&[5u8]).unwrap();
        assert_eq!(pipe.drain(), [4, 5]);
    }
}
