//! Atomic accesses by the lanes of a batch.

use super::lanes::{Lane, sized};
use super::memory::Usage;
use super::register::writable;
use super::{Bytes, Call};
use crate::code::Place;
use crate::ir::Access;
use crate::region::{Space, number};

impl Call<'_, '_> {
    /// Atomically replaces the scalar of `size` bytes at the pointer in operand 0, lane by lane.
    /// `update` gets the old value and the two operands after the pointer. The result, if any, is the old value.
    #[inline(always)]
    pub fn modify(&mut self, size: u8, usage: Usage, update: impl Fn(u64, u64, u64) -> u64) {
        let (base, region) = (self.operands.inputs[0], self.operands.inputs[1]);
        let place = Place {
            region,
            base,
            index: region,
            access: Access::new(size, 1, size.into()),
            site: self.site(),
        };
        let (launch, has_result, last) =
            (self.machine.launch, self.result_count() > 0, self.operand_count() - 1);
        let plan = self.machine.plan(&place, usage).filter(|&(region, pattern)| {
            self.space(region) != Some(Space::Private) && self.machine.list_offsets(pattern, region)
        });
        // One lock for the whole batch costs less than an atomic instruction for each lane.
        let is_shared = plan.is_none_or(|(region, _)| self.space(region) == Some(Space::Global));
        let lock = || is_shared.then(|| launch.atomics.lock());
        let has_size = |&operand: &u32| self.machine.registers[operand as usize].size == size;
        if let Some((region, _)) = plan.filter(|_| self.operands.inputs[2..].iter().all(has_size)) {
            let bytes = self.machine.memory[region.index()].bytes;
            self.fill_operands(2..=last);
            let _guard = lock();
            return sized!(size, T => self.modify_listed::<T>(bytes, usage.writes(), &update));
        }
        let _guard = lock();
        self.for_each_lane(|call, lane| {
            let (request, mut old) = (call.machine.request(&place, lane, usage), [0; 8]);
            if let Some(offset) = call.machine.admit(&request) {
                call.machine.read_bytes(lane, request.pointer.region, offset, &mut old[..size.into()]);
                if usage.writes() {
                    let new = update(number(&old), call.get(2, lane), call.get(last, lane)).to_le_bytes();
                    call.machine.write_bytes(lane, request.pointer.region, offset, &new[..size.into()]);
                }
            }
            if has_result {
                call.set(0, lane, number(&old));
            }
        });
    }

    /// The same where the machine has listed the offsets, all of which are allowed.
    #[inline(always)]
    fn modify_listed<T: Lane>(
        &mut self,
        bytes: Bytes<'_>,
        writes: bool,
        update: impl Fn(u64, u64, u64) -> u64,
    ) {
        let (lanes, machine) = (self.lanes(), &mut *self.machine);
        let result = self.operands.outputs.first().map(|&result| result as usize);
        let mut taken = result.map(|result| machine.registers[result].take(&machine.tile));
        let olds: &mut [T] =
            taken.as_mut().map_or_else(|| bytemuck::cast_slice_mut(&mut machine.staging), writable);
        let operand =
            |at: usize| &machine.registers[self.operands.inputs[at] as usize].lanes::<T>()[lanes.clone()];
        let operands = operand(2).iter().zip(operand(self.operands.inputs.len() - 1));
        let places = machine.offsets[lanes.clone()].iter().zip(&machine.mask.flags()[lanes.clone()]);
        for ((old, (&value, &other)), (&offset, &flag)) in
            olds[lanes.clone()].iter_mut().zip(operands).zip(places)
        {
            if flag != 0 {
                *old = bytes.get(offset as usize);
                if writes {
                    bytes.put(offset as usize, T::cut(update((*old).into(), value.into(), other.into())));
                }
            }
        }
        result.zip(taken).into_iter().for_each(|(result, lines)| machine.registers[result].restore(lines));
    }
}
