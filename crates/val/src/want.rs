//! Constraints on a type, compact enough to state instructions' signatures as tables.
//!
//! `[INTS, INTS.count_of(0).width_of(0), INTS.count_of(0)]` is a shift: numbers are places in the
//! signature, where the result type, if there is one, is place 0.

use std::fmt;

use crate::context::{Context, Site};
use crate::rule::{Check, Rule};
use crate::spec::{Op, StorageClass};
use crate::types::{Type, form, kind};

#[derive(Clone, Copy)]
pub struct Want {
    kinds: u8,
    forms: u8,
    /// A sum of some of 8, 16, 32 and 64.
    widths: u8,
    /// Bit `n` allows a count of `n`.
    counts: u32,
    op: Option<Op>,
    storage: &'static [StorageClass],
    /// What a pointer points to, or an array or a matrix holds.
    element: Option<&'static Want>,
    relations: [Option<(Relation, u8)>; 2],
    constant: bool,
}

#[derive(Clone, Copy)]
enum Relation {
    Type,
    Count,
    Width,
    Component,
    Element,
    ElementOf,
}

/// Anything, a literal too.
pub const ANY: Want = Want {
    kinds: 0,
    forms: 0,
    widths: 0,
    counts: 0,
    op: None,
    storage: &[],
    element: None,
    relations: [None; 2],
    constant: false,
};

// A singular is a scalar, and a plural a scalar or a vector.
pub const BOOL: Want = of(kind::BOOL);
pub const INT: Want = of(kind::INT);
pub const UINT: Want = of(kind::UNSIGNED);
pub const FLOAT: Want = of(kind::FLOAT);
pub const NUMBER: Want = of(kind::INT | kind::FLOAT);
pub const POINTER: Want = of(kind::POINTER);
pub const TYPED_POINTER: Want = POINTER.typed();
pub const BOOLS: Want = BOOL.or_vector();
pub const INTS: Want = INT.or_vector();
pub const UINTS: Want = UINT.or_vector();
pub const FLOATS: Want = FLOAT.or_vector();
pub const NUMBERS: Want = NUMBER.or_vector();
pub const INT32: Want = INT.bits(32);
pub const UINT32: Want = UINT.bits(32);
pub const FLOAT32: Want = FLOAT.bits(32);
/// The type in place 0.
pub const RESULT: Want = same_as(0);

/// A scalar of one of these [`kind`]s.
pub const fn of(kinds: u8) -> Want {
    Want { kinds, forms: form::SCALAR, ..ANY }
}

/// A type with this opcode.
pub const fn declared(op: Op) -> Want {
    Want { op: Some(op), ..ANY }
}

pub const fn same_as(place: u8) -> Want {
    ANY.related(Relation::Type, place)
}

impl Want {
    pub const fn forms(self, forms: u8) -> Self {
        Self { forms, ..self }
    }

    pub const fn vector(self) -> Self {
        self.forms(form::VECTOR)
    }

    pub const fn vector_of(self, count: u32) -> Self {
        self.vector().counts(&[count])
    }

    pub const fn or_vector(self) -> Self {
        self.forms(self.forms | form::VECTOR)
    }

    /// `widths` is a width, or several joined by `|`.
    pub const fn bits(self, widths: u8) -> Self {
        Self { widths, ..self }
    }

    /// One of these numbers, each below 32, of components, columns or elements.
    pub const fn counts(mut self, mut counts: &[u32]) -> Self {
        while let [count, rest @ ..] = counts {
            self.counts |= 1 << *count;
            counts = rest;
        }
        self
    }

    /// A pointer to one of these storage classes.
    pub const fn in_storage(self, storage: &'static [StorageClass]) -> Self {
        Self { storage, ..self }
    }

    /// A pointer that is not untyped.
    pub const fn typed(self) -> Self {
        Self { kinds: 0, forms: 0, op: Some(Op::TypePointer), ..self }
    }

    /// With such a pointee, element or column. An untyped pointer has any pointee.
    pub const fn holding(self, element: &'static Want) -> Self {
        Self { element: Some(element), ..self }
    }

    /// The operand is a constant or a specialisation constant.
    pub const fn constant(self) -> Self {
        Self { constant: true, ..self }
    }

    pub const fn count_of(self, place: u8) -> Self {
        self.related(Relation::Count, place)
    }

    pub const fn width_of(self, place: u8) -> Self {
        self.related(Relation::Width, place)
    }

    /// With the same scalar type as the type in `place`.
    pub const fn component_of(self, place: u8) -> Self {
        self.related(Relation::Component, place)
    }

    /// With the same pointee, column or element type as the type in `place`.
    pub const fn element_of(self, place: u8) -> Self {
        self.related(Relation::Element, place)
    }

    /// The very pointee, column or element type of the type in `place`.
    pub const fn held_by(self, place: u8) -> Self {
        self.related(Relation::ElementOf, place)
    }

    const fn related(mut self, relation: Relation, place: u8) -> Self {
        assert!(self.relations[1].is_none());
        self.relations[self.relations[0].is_some() as usize] = Some((relation, place));
        self
    }

    /// Whether `ty` fits, where `place` gives the types that it is compared with.
    #[inline(always)]
    fn fits<'c>(&self, cx: &'c Context<'c>, ty: &Type, place: &impl Fn(u8) -> &'c Type) -> bool {
        let related = |&(relation, other): &(Relation, u8)| {
            let other = place(other);
            match relation {
                Relation::Type => ty == other,
                Relation::Count => ty.has_count(other.count) || other.has_count(ty.count),
                Relation::Width => ty.width == other.width,
                Relation::Component => ty.component == other.component,
                Relation::Element => ty.element == other.element,
                Relation::ElementOf => ty.id == other.element,
            }
        };
        (self.forms == 0 || ty.is(self.kinds, self.forms))
            && (self.widths == 0 || ty.width.is_power_of_two() && ty.width & u32::from(self.widths) != 0)
            && (self.counts == 0 || self.counts.checked_shr(ty.count).is_some_and(|rest| rest & 1 != 0))
            && self.op.is_none_or(|op| op == ty.op)
            && (self.storage.is_empty() || ty.points_into(self.storage))
            && self.relations[0]
                .as_ref()
                .is_none_or(|first| related(first) && self.relations[1].as_ref().is_none_or(related))
            && self.element.is_none_or(|element| element.fits_within(cx, ty, place))
    }

    #[inline(never)]
    fn fits_within<'c>(&self, cx: &'c Context<'c>, outer: &Type, place: &impl Fn(u8) -> &'c Type) -> bool {
        outer.op == Op::TypeUntypedPointerKHR || self.fits(cx, cx.ty(outer.element), place)
    }

    /// Whether `ty` fits. Only for a constraint that refers to no place.
    pub fn admits(&self, cx: &Context<'_>, ty: &Type) -> bool {
        self.fits(cx, ty, &|_| &Type::NONE)
    }

    fn describe<'c>(&self, f: &mut fmt::Formatter<'_>, place: &impl Fn(u8) -> &'c Type) -> fmt::Result {
        let mut words = Vec::new();
        let set_bits = |mask: u32| (0..32).filter(move |bit| mask >> bit & 1 != 0);
        if self.widths != 0 {
            words.push(format!("{}-bit", one_of(set_bits(self.widths.into()).map(|bit| 1 << bit))));
        }
        let kinds = [(kind::BOOL, "Boolean"), (kind::FLOAT, "float"), (kind::POINTER, "pointer")];
        let integer = match self.kinds & kind::INT {
            0 => None,
            kind::UNSIGNED => Some("unsigned integer"),
            kind::SIGNED => Some("signed integer"),
            _ => Some("integer"),
        };
        let chosen = |mask: u8| move |(bit, name)| (mask & bit != 0u8).then_some(name);
        words.push(one_of(integer.into_iter().chain(kinds.into_iter().filter_map(chosen(self.kinds)))));
        if self.kinds != kind::POINTER || self.forms != form::SCALAR {
            let forms = [
                (form::SCALAR, "scalar"),
                (form::VECTOR, "vector"),
                (form::MATRIX, "matrix"),
                (form::COOPERATIVE_MATRIX, "cooperative matrix"),
            ];
            words.push(one_of(forms.into_iter().filter_map(chosen(self.forms))));
        }
        words.extend(self.op.map(|op| op.to_string()));
        if self.counts != 0 {
            words.push(format!("of size {}", one_of(set_bits(self.counts))));
        }
        if !self.storage.is_empty() {
            words.push(format!("into {} storage", one_of(self.storage)));
        }
        for (at, &(relation, other)) in self.relations.iter().flatten().enumerate() {
            let (other, with) = (place(other), if at == 0 { "with" } else { "and" });
            words.push(match relation {
                Relation::Type => other.to_string(),
                Relation::Count => format!("{with} the size of {other}"),
                Relation::Width => format!("{with} the width of {}", other.id),
                Relation::Component => format!("{with} the component type {}", other.component),
                Relation::Element => format!("holding {}", other.element),
                Relation::ElementOf => other.element.to_string(),
            });
        }
        words.retain(|word| !word.is_empty());
        let text = words.join(" ");
        let article = match text.as_bytes().first() {
            None => "anything",
            Some(b'%') => "",
            Some(b'w' | b'h') => "a type ",
            Some(b'i' | b'u' | b'O' | b'8') => "an ",
            Some(_) => "a ",
        };
        write!(f, "{article}{text}")?;
        self.element.map_or(Ok(()), |element| {
            f.write_str(if self.kinds == kind::POINTER || self.op == TYPED_POINTER.op {
                ", pointing to "
            } else {
                ", holding "
            })?;
            element.describe(f, place)
        })
    }
}

/// With its article: "a 32-bit float vector of size 4".
impl fmt::Display for Want {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f, &|_| &Type::NONE)
    }
}

/// "a, b or c".
pub fn one_of<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => items.concat(),
    }
}

impl<'c> Site<'c> {
    /// Checks the result type, if there is one, and the operands after the result, as far as
    /// there are any. An extended instruction's operands are those after its number.
    #[inline(always)]
    pub fn signature(self, rule: Rule, wants: &[Want]) -> Check {
        self.first_misfit(wants).map_or(Ok(()), |(at, want)| self.mismatch(at, rule, want))
    }

    fn first_misfit<'w>(&self, wants: &'w [Want]) -> Option<(usize, &'w Want)> {
        let places = Places::of(self);
        for (place, want) in wants.iter().enumerate() {
            let at = places.word(place as u8);
            if at >= self.words().len() {
                break;
            }
            if !self.has(at, places.ty(place as u8), want, places) {
                return Some((at, want));
            }
        }
        None
    }

    /// Checks the type of the value in word `at`, if there is one; word 1 may be the result type.
    #[inline(always)]
    pub fn expect(self, at: usize, rule: Rule, want: &Want) -> Check {
        if self.is_as_wanted(at, want) { Ok(()) } else { self.mismatch(at, rule, want) }
    }

    fn is_as_wanted(&self, at: usize, want: &Want) -> bool {
        at >= self.words().len() || self.has(at, self.type_at(at), want, Places::of(self))
    }

    #[inline(always)]
    fn has(&self, at: usize, ty: &Type, want: &Want, places: Places<'_, 'c>) -> bool {
        want.fits(self.cx, ty, &|place| places.ty(place))
            && (!want.constant || self.cx.op_of(self.id(at)).is_constant())
    }

    #[cold]
    fn mismatch(self, at: usize, rule: Rule, want: &Want) -> Check {
        let (name, id, found) = (self.operand_name(at), self.id(at), self.type_at(at));
        let place = |place| Places::of(&self).ty(place);
        let wanted = fmt::from_fn(|f| want.describe(f, &place));
        if want.fits(self.cx, found, &place) {
            self.fail(rule, format_args!("{name} must be a constant, but {id} is an {}", self.cx.op_of(id)))
        } else if found.id == id {
            self.fail(rule, format_args!("{name} must be {wanted}, but is {found}"))
        } else {
            self.fail(rule, format_args!("{name} must be {wanted}, but {id} has type {found}"))
        }
    }
}

/// Where the places of a signature are in an instruction.
#[derive(Clone, Copy)]
struct Places<'s, 'c> {
    site: &'s Site<'c>,
    has_result_type: bool,
    /// What to add to the place of an operand to get its word.
    offset: usize,
}

impl<'s, 'c> Places<'s, 'c> {
    #[inline(always)]
    fn of(site: &'s Site<'c>) -> Self {
        let shape = site.op().shape();
        let has_result_type = shape.has_result_type();
        let first = if site.op().is_ext_inst() { 5 } else { shape.first_argument() };
        Self { site, has_result_type, offset: first - usize::from(has_result_type) }
    }

    #[inline(always)]
    fn word(self, place: u8) -> usize {
        if place == 0 && self.has_result_type { 1 } else { self.offset + usize::from(place) }
    }

    #[inline(always)]
    fn ty(self, place: u8) -> &'c Type {
        if place == 0 && self.has_result_type {
            self.site.result_ty()
        } else {
            self.site.cx.type_of(self.site.id(self.word(place)))
        }
    }
}
