//! The locations and components of inputs and outputs (Vulkan's "Location and Component Assignment").

use spirvkit_core::limits::MAX_CHECKED_LOCATIONS;

use super::decorations::Subject;
use super::interfaces::is_built_in_block;
use super::prelude::*;
use crate::spec::{Decoration as D, ExecutionModel as Model, StorageClass as Storage};

rules! {
    MISSING = "location-missing": "In Vulkan, an input or output has a Location, or each member of its block has.";
    MEMBER = "location-member": "In Vulkan, members have no Location where what holds them has one.";
    TYPE = "location-type": "In Vulkan, what has a location is made of numbers.";
    OVERLAP = "location-overlap": "In Vulkan, no two inputs or outputs share a component of a location.";
    INDEX = "location-index": "In Vulkan, only the outputs of a fragment shader have an Index.";
    INNER = "location-inner-array" extra: "In Vulkan, the later elements of an array in an array overlap nothing.";
}

pub static GROUP: Group = Group { rules: RULES, rows: &[], module: None };

/// What an entry point's variables have taken so far.
#[derive(Default)]
pub struct Locations {
    /// For each location, four bits of components for each [`Space`].
    /// The second has only those that spirv-val knows of.
    taken: Vec<[u64; 2]>,
    /// How many locations each structure takes, by type slot; empty until one is met.
    counts: Vec<Option<Option<u32>>>,
}

/// Which of the separate ranges of locations a variable is in.
#[derive(Clone, Copy, Default)]
struct Space {
    is_output: bool,
    is_patch: bool,
    is_second_source: bool,
    stream: u32,
}

impl Space {
    /// Where its bits are in an entry of `taken`. There is room for more streams than any device has.
    fn shift(self) -> Option<u32> {
        let number = match self {
            Self { is_patch: true, is_output, .. } => 2 + u32::from(is_output),
            Self { is_output: false, .. } => 0,
            Self { is_second_source: true, .. } => 1,
            Self { stream, .. } => stream.saturating_add(4),
        };
        (number < u64::BITS / 4).then(|| number * 4)
    }
}

impl Locations {
    pub fn clear(&mut self) {
        self.taken.clear();
    }

    /// Gives an input or output of an entry point its locations.
    pub fn assign(&mut self, at: Site<'_>, model: Model) -> Check {
        if model > Model::Fragment {
            return Ok(());
        }
        let (cx, id, is_output) = (at.cx, at.id(2), at.word(3) == Storage::Output.0);
        let mut space = Space { is_output, ..Space::default() };
        let (mut location, mut component, mut is_per_vertex) = (None, 0, false);
        for decoration in cx.decorations.of(id) {
            match decoration.kind {
                D::BuiltIn => return Ok(()),
                D::Location => location = Some(decoration.value()),
                D::Component => component = decoration.value(),
                D::Stream if model == Model::Geometry => space.stream = decoration.value(),
                D::Patch => space.is_patch = true,
                D::PerVertexKHR => is_per_vertex = true,
                D::Index => {
                    let fits = is_output && model == Model::Fragment;
                    require!(
                        at,
                        fits,
                        INDEX,
                        "Index is for fragment outputs, but {id} is in a {model} shader"
                    );
                    space.is_second_source = decoration.value() == 1;
                }
                _ => {}
            }
        }
        let is_arrayed = match model {
            Model::TessellationControl => !space.is_patch,
            Model::TessellationEvaluation => !is_output && !space.is_patch,
            Model::Geometry => !is_output,
            _ => is_per_vertex && !is_output,
        };
        let data = at.variable_type();
        let data = if is_arrayed && data.is_array() { cx.element(data) } else { data };
        match location {
            _ if is_built_in_block(data) => Ok(()),
            Some(location) => self.take(at, Subject(id, None), data, space, [location, component]),
            None if cx.decorations.has(data.id, D::Block) => self.assign_members(at, data, space),
            None => {
                let is_structure = data.op == Op::TypeStruct;
                let vuid = if is_structure {
                    "StandaloneSpirv-Location-04917"
                } else {
                    "StandaloneSpirv-Location-04916"
                };
                at.fail(
                    MISSING.vuid(vuid),
                    format_args!("{id} has neither a Location nor a BuiltIn decoration"),
                )
            }
        }
    }

    fn assign_members(&mut self, at: Site<'_>, block: &Type, space: Space) -> Check {
        let cx = at.cx;
        for (member, &ty) in (0..).zip(cx.members(block)) {
            let (subject, value) =
                (Subject(block.id, Some(member)), |kind| cx.decorations.member_value(block.id, member, kind));
            match value(D::Location) {
                Some(location) => {
                    self.take(at, subject, cx.ty(ty), space, [location, value(D::Component).unwrap_or(0)])?;
                }
                None => {
                    let rule = MISSING.vuid("StandaloneSpirv-Location-04919");
                    at.fail(rule, format_args!("{} has no Location, so {subject} needs one", at.id(2)))?;
                }
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        at: Site<'_>,
        subject: Subject,
        ty: &Type,
        space: Space,
        [first, component]: [u32; 2],
    ) -> Check {
        let (count, single) = (self.count(at, ty)?, at.cx.without_arrays(ty));
        let components = match single.form {
            form::SCALAR | form::VECTOR => single.count.min(4) << u32::from(single.width == 64),
            _ => 4,
        };
        let Some(shift) = space.shift() else { return Ok(()) };
        // Two locations' worth: the wider vectors of 64 bits go on into a second.
        let mask = ((1u64 << components) - 1) << component.min(3);
        let span = 1 + u32::from(components > 4);
        // Of each inner array of scalars or vectors, spirv-val sees only the first element.
        let skips = ty.is_array() && single.form & (form::SCALAR | form::VECTOR) != 0;
        let period = if skips { self.count(at, at.cx.element(ty))? } else { span };
        let locations = first..first.saturating_add(count).min(MAX_CHECKED_LOCATIONS);
        for location in locations {
            let (is_second, is_seen) = ((location - first) % span == 1, (location - first) % period < span);
            let wanted = (if is_second { mask >> 4 } else { mask } & 0xf) << shift;
            if self.taken.len() <= location as usize {
                self.taken.resize(location as usize + 16, [0; 2]);
            }
            let ([taken, seen], own_seen) =
                (&mut self.taken[location as usize], if is_seen { wanted } else { 0 });
            let (rule, shared) =
                if *seen & own_seen != 0 { (OVERLAP, *seen & own_seen) } else { (INNER, *taken & wanted) };
            (*taken, *seen) = (*taken | wanted, *seen | own_seen);
            if shared != 0 {
                let vuid = if space.is_output {
                    "StandaloneSpirv-OpEntryPoint-08722"
                } else {
                    "StandaloneSpirv-OpEntryPoint-08721"
                };
                let component = shared.trailing_zeros() - shift;
                let message = format_args!(
                    "{subject} needs component {component} of location {location}, which is taken"
                );
                at.fail(rule.vuid(vuid), message)?;
            }
        }
        Ok(())
    }

    /// How many locations a type takes. An array of unknown length counts as one element.
    fn count(&mut self, at: Site<'_>, ty: &Type) -> Check<u32> {
        let cx = at.cx;
        match ty.op {
            Op::TypeArray | Op::TypeMatrix => {
                Ok(self.count(at, cx.element(ty))?.saturating_mul(ty.count.max(1)))
            }
            Op::TypeStruct => {
                let slot = cx.ids[ty.id].type_slot as usize;
                self.counts.resize(cx.types.len(), None);
                if self.counts[slot].is_none() {
                    self.counts[slot] = Some(self.count_members(at, ty).ok());
                }
                self.counts[slot].flatten().ok_or(Failed)
            }
            _ => {
                let fits = ty.is(!kind::BOOL, form::SCALAR | form::VECTOR)
                    || ty.kind == kind::BOOL && ty.is_vector();
                require!(at, fits, TYPE, "{} must be made of numbers, but holds {ty}", at.id(2));
                Ok(if ty.width == 64 && ty.count > 2 { 2 } else { 1 })
            }
        }
    }

    fn count_members(&mut self, at: Site<'_>, ty: &Type) -> Check<u32> {
        let cx = at.cx;
        if let Some(placed) = cx.decorations.all(ty.id, D::Location).next() {
            let (rule, subject) =
                (MEMBER.vuid("StandaloneSpirv-Location-04918"), Subject(ty.id, placed.member));
            at.fail(
                rule,
                format_args!("{subject} is placed with what holds it, so it can have no Location"),
            )?;
        }
        cx.members(ty)
            .iter()
            .try_fold(0u32, |all, &member| Ok(all.saturating_add(self.count(at, cx.ty(member))?)))
    }
}
