//! Which bytes of private and local memory are uninitialised, and where such values come from.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::finding::{Detail, Rule};
use crate::ir::{Access, Site};
use crate::machine::Call;
use crate::region::{RegionId, Space};

/// The shadow of a value: zero if it is initialised, else the number of its origin. The larger of two wins.
pub(super) type Shadow = u32;

/// An `OpUndef`, or bytes of which only some are initialised. Compilers store such values as padding.
pub(super) const PADDING: Shadow = 1;

/// In memory: bytes that nothing has written. Loading them makes an origin.
const UNWRITTEN: Shadow = Shadow::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub region: RegionId,
    pub offset: u64,
    pub size: u64,
    pub site: Site,
    /// Whether `site` read the bytes. Otherwise it declares their variable.
    pub is_read: bool,
}

pub(crate) struct Shadows {
    /// For each byte of a region; of a private one, lane after lane.
    regions: Vec<Vec<Shadow>>,
    lanes: usize,
    origins: Vec<Origin>,
    numbers: FxHashMap<Origin, Shadow>,
}

impl Shadows {
    pub fn new(regions: usize, lanes: usize) -> Self {
        Self { regions: vec![Vec::new(); regions], lanes, origins: Vec::new(), numbers: FxHashMap::default() }
    }

    pub fn reset_local(&mut self, region: RegionId, size: u64, is_initialised: bool) {
        let shadows = &mut self.regions[region.index()];
        shadows.clear();
        shadows.resize(size as usize, if is_initialised { 0 } else { UNWRITTEN });
    }

    pub fn reset_private(&mut self, region: RegionId, size: u64, lanes: impl Iterator<Item = usize>) {
        let (shadows, size) = (&mut self.regions[region.index()], size as usize);
        shadows.resize(size * self.lanes, UNWRITTEN);
        lanes.for_each(|lane| shadows[lane * size..][..size].fill(UNWRITTEN));
    }

    pub(super) fn number(&mut self, origin: Origin) -> Shadow {
        *self.numbers.entry(origin).or_insert_with(|| {
            self.origins.push(origin);
            PADDING + self.origins.len() as Shadow
        })
    }
}

/// The shadows of some bytes of a region, as one lane sees them. Global memory has none.
fn shadows<'s>(
    call: &'s mut Call<'_, '_>,
    lane: usize,
    region: RegionId,
    bytes: Range<usize>,
) -> &'s mut [Shadow] {
    let mapped = &call.machine.launch.memory[region.index()];
    let start = if mapped.space == Space::Private { lane * mapped.size as usize } else { 0 };
    let all = call.machine.shadows.as_mut().map(|shadows| &mut shadows.regions[region.index()]);
    all.and_then(|all| all.get_mut(start + bytes.start..start + bytes.end)).unwrap_or_default()
}

/// The shadow of the value that these bytes make up.
fn read(call: &mut Call<'_, '_>, lane: usize, region: RegionId, bytes: Range<usize>) -> Shadow {
    let found = shadows(call, lane, region, bytes.clone());
    match (found.iter().copied().min(), found.iter().copied().max().unwrap_or(0)) {
        (_, 0) => 0,
        (Some(0), _) => PADDING,
        (_, UNWRITTEN) => {
            let origin = Origin {
                region,
                offset: bytes.start as u64,
                size: bytes.len() as u64,
                site: call.site(),
                is_read: true,
            };
            call.machine.shadows.as_mut().map_or(0, |shadows| shadows.number(origin))
        }
        (_, shadow) => shadow,
    }
}

fn is_global(call: &Call<'_, '_>) -> bool {
    call.uniform(1)
        .is_some_and(|region| call.space(RegionId(region as u32)).is_none_or(|space| space == Space::Global))
}

/// Gives the shadows of what is loaded from the pointer in the operands.
pub(super) fn load(call: &mut Call<'_, '_>, access: Access) {
    let (size, results) = (usize::from(access.size), 0..call.result_count());
    if is_global(call) {
        return results.for_each(|result| call.set_uniform(result, 0));
    }
    call.for_each_lane(|call, lane| {
        let pointer = call.pointer(0, lane);
        let start = call.offset_of(pointer, access.bytes());
        for result in results.clone() {
            let shadow = start.map_or(0, |start| {
                read(call, lane, pointer.region, start + result * size..start + (result + 1) * size)
            });
            call.set(result, lane, shadow.into());
        }
    });
    results.for_each(|result| call.compact(result));
}

/// Stores the shadows that follow the pointer in the operands.
pub(super) fn store(call: &mut Call<'_, '_>, access: Access) {
    let (size, operands) = (usize::from(access.size), 2..call.operand_count());
    if is_global(call)
        && operands
            .clone()
            .all(|operand| call.uniform(operand).is_some_and(|shadow| shadow <= PADDING.into()))
    {
        return;
    }
    call.for_each_lane(|call, lane| {
        let pointer = call.pointer(0, lane);
        let Some(start) = call.offset_of(pointer, access.bytes()) else { return };
        for (operand, start) in operands.clone().zip((start..).step_by(size)) {
            let shadow = call.get(operand, lane) as Shadow;
            shadows(call, lane, pointer.region, start..start + size).fill(shadow);
            if shadow > PADDING && call.space(pointer.region) == Some(Space::Global) {
                let name = call.machine.launch.kernel.describe(pointer.region);
                report(call, lane, shadow, &format!("what is written at offset {start} of {name}"));
            }
        }
    });
}

/// Copies shadows along with bytes. Padding may be among them, so copying to global memory is no finding.
pub(crate) fn copy_shadow(
    call: &mut Call<'_, '_>,
    lane: usize,
    to: (RegionId, usize),
    from: (RegionId, usize),
    size: usize,
) {
    let mut copied =
        smallvec::SmallVec::<[Shadow; 32]>::from_slice(shadows(call, lane, from.0, from.1..from.1 + size));
    copied.resize(size, 0);
    let is_unwritten = copied.iter().all(|&shadow| shadow > PADDING) && size > 0;
    if is_unwritten && call.space(to.0) == Some(Space::Global) {
        let (shadow, name) =
            (read(call, lane, from.0, from.1..from.1 + size), call.machine.launch.kernel.describe(to.0));
        report(call, lane, shadow, &format!("what is copied to offset {} of {name}", to.1));
    }
    shadows(call, lane, to.0, to.1..to.1 + size)
        .iter_mut()
        .zip(copied)
        .for_each(|(shadow, copied)| *shadow = copied);
}

/// Reports each lane whose shadow, the only operand, is at least `least`.
pub(super) fn require(call: &mut Call<'_, '_>, least: Shadow, what: &str) {
    if call.uniform(0).is_none_or(|shadow| shadow >= least.into()) {
        call.for_each_lane(|call, lane| {
            let shadow = call.get(0, lane) as Shadow;
            if shadow >= least {
                report(call, lane, shadow, what);
            }
        });
    }
}

fn report(call: &mut Call<'_, '_>, lane: usize, shadow: Shadow, what: &str) {
    call.machine.report(Rule::Uninitialised, call.site(), lane, |machine| {
        let start = format!("{what} depends on an uninitialised value");
        let origins = machine.shadows.as_ref().map_or(&[][..], |shadows| &shadows.origins);
        let Some(origin) =
            (shadow as usize).checked_sub(PADDING as usize + 1).and_then(|index| origins.get(index))
        else {
            return Detail::new(format!("{start}, which is undefined or only partly written"));
        };
        let (kernel, last) = (machine.launch.kernel, origin.offset + origin.size - 1);
        let bytes = if origin.size == 1 {
            format!("byte {last}")
        } else {
            format!("bytes {} to {last}", origin.offset)
        };
        let line = kernel
            .location(origin.site)
            .line
            .filter(|_| origin.is_read)
            .map(|line| format!(" on line {line}"));
        let message = format!(
            "{start}, which was loaded{} from {bytes} of {}",
            line.unwrap_or_default(),
            kernel.describe(origin.region)
        );
        let note = if origin.is_read { "the load" } else { "the variable" };
        Detail::new(message).at(origin.region, origin.offset as i64).related(note.into(), origin.site, None)
    });
}
