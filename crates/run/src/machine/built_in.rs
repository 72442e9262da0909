//! The values of built-in variables.

use spirvkit_core::spec::BuiltIn;

use super::Machine;
use super::affine::Affine;
use crate::code::Reg;

/// Whether its value depends on how the grid is cut into work-groups, and differs between work-items.
pub(crate) fn varies_by_group(built_in: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(built_in, B::WorkgroupId | B::LocalInvocationId | B::LocalInvocationIndex)
        || needs_whole_groups(built_in)
}

pub(crate) fn depends_on_group_size(built_in: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(
        built_in,
        B::WorkgroupSize | B::EnqueuedWorkgroupSize | B::NumWorkgroups | B::NumEnqueuedSubgroups
    ) || varies_by_group(built_in)
}

/// Whether it tells of sub-groups, which only exist in a batch that is a work-group.
pub(crate) fn needs_whole_groups(built_in: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(built_in, B::SubgroupSize | B::NumSubgroups | B::SubgroupId | B::SubgroupLocalInvocationId)
        || (B::SubgroupEqMask.0..=B::SubgroupLtMask.0).contains(&built_in.0)
}

pub(crate) fn is_provided(built_in: BuiltIn) -> bool {
    use BuiltIn as B;
    varies_by_group(built_in)
        || built_in == B::DeviceIndex
        || (B::NumWorkgroups.0..=B::SubgroupLocalInvocationId.0).contains(&built_in.0)
}

impl Machine<'_> {
    pub(super) fn built_in(&mut self, built_in: BuiltIn, component: usize, to: Reg) {
        match self.affine_built_in(built_in, component) {
            Some(value) => self.registers[to as usize].set_affine(value),
            None => self.set_each(to, |machine, lane| machine.lane_built_in(built_in, component, lane)),
        }
    }

    fn affine_built_in(&self, built_in: BuiltIn, component: usize) -> Option<Affine> {
        let (grid, [width, height, depth]) = (&self.launch.grid, self.batch.size);
        let base = self.lane_built_in(built_in, component, 0);
        let subgroup = u64::from(self.launch.kernel.subgroup_size);
        let is_flat = height == 1 || depth == 1;
        let next_row = if height > 1 { [0, 1, 0] } else { [0, 0, u64::from(depth > 1)] };
        let (dx, dy) = match built_in {
            BuiltIn::GlobalInvocationId | BuiltIn::LocalInvocationId
                if built_in == BuiltIn::GlobalInvocationId || grid.is_grouped =>
            {
                match component {
                    0 => (1, 0),
                    _ => (0, *next_row.get(component).filter(|_| is_flat)?),
                }
            }
            BuiltIn::GlobalLinearId if is_flat => (1, grid.number(next_row)),
            BuiltIn::LocalInvocationIndex if grid.is_grouped => (1, width * u64::from(height * depth > 1)),
            BuiltIn::WorkgroupId | BuiltIn::WorkgroupSize if grid.is_grouped => (0, 0),
            BuiltIn::WorkgroupSize if grid.has_equal_groups() => (0, 0),
            BuiltIn::SubgroupSize if (width * height * depth).is_multiple_of(subgroup) => (0, 0),
            BuiltIn::NumSubgroups => (0, 0),
            BuiltIn::GlobalLinearId | BuiltIn::WorkgroupSize => return None,
            _ if varies_by_group(built_in) => return None,
            _ => (0, 0),
        };
        Some(Affine { base, dx, dy: dy as i64 })
    }

    fn lane_built_in(&self, built_in: BuiltIn, component: usize, lane: usize) -> u64 {
        let (grid, axis, position) = (&self.launch.grid, component.min(2), self.position(lane));
        let (size, lanes, lane) =
            (u64::from(self.launch.kernel.subgroup_size), self.tile.lanes() as u64, lane as u64);
        let below = |count: u64| !u128::MAX.unbounded_shl(count as u32);
        let word = |bits: u128| u64::from((bits & below(size)).unbounded_shr(32 * component as u32) as u32);
        match built_in {
            BuiltIn::GlobalInvocationId => position[axis].wrapping_add(grid.offset[axis]),
            BuiltIn::LocalInvocationId => position[axis] % grid.local[axis],
            BuiltIn::WorkgroupId => position[axis] / grid.local[axis],
            BuiltIn::GlobalLinearId => grid.number(position),
            BuiltIn::LocalInvocationIndex => grid.local_number(position),
            BuiltIn::GlobalSize => grid.global[axis],
            BuiltIn::GlobalOffset => grid.offset[axis],
            BuiltIn::WorkgroupSize => grid.group_size(position)[axis],
            BuiltIn::EnqueuedWorkgroupSize => grid.local[axis],
            BuiltIn::NumWorkgroups => grid.global[axis].div_ceil(grid.local[axis]),
            BuiltIn::WorkDim => grid.dimensions as u64,
            BuiltIn::SubgroupSize if !self.launch.kernel.is_shader => size.min(lanes - lane / size * size),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => size,
            BuiltIn::NumSubgroups => lanes.div_ceil(size),
            BuiltIn::NumEnqueuedSubgroups => grid.local.iter().product::<u64>().div_ceil(size),
            BuiltIn::SubgroupEqMask => word(1 << (lane % size)),
            BuiltIn::SubgroupGeMask => word(!below(lane % size)),
            BuiltIn::SubgroupGtMask => word(!below(lane % size + 1)),
            BuiltIn::SubgroupLeMask => word(below(lane % size + 1)),
            BuiltIn::SubgroupLtMask => word(below(lane % size)),
            _ => 0,
        }
    }
}
