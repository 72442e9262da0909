//! Matching imports with exports.

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::AppliedDecoration;
use spirvkit_core::spec::{Capability, Decoration, LinkageType, Op, StorageClass};
use spirvkit_core::{At, Id, Instruction, Place, Section};

use super::{LinkOptions, LinkProblem, Origins};
use crate::work::Work;

/// All that have one linkage name.
struct Symbol {
    name: String,
    members: Vec<(Id, LinkageType)>,
}

pub struct Resolution {
    /// Whether anything took the place of something else.
    pub any: bool,
    /// Whether a call now has arguments or a result that need a cast.
    needs_casts: bool,
}

/// Makes each symbol's definition stand for its other members, which go.
pub(super) fn resolve(
    work: &mut Work<'_>,
    origins: &Origins<'_>,
    options: LinkOptions,
    problems: &mut Vec<LinkProblem>,
) -> Resolution {
    let mut resolution = Resolution { any: false, needs_casts: false };
    for Symbol { name, members } in symbols(work) {
        let of_kind = |kind| members.iter().filter(move |member| member.1 == kind).map(|member| member.0);
        let files = |kind| of_kind(kind).map(|id| origins.file(id)).collect();
        let weak = members.iter().filter(|member| member.1 != LinkageType::Import).map(|member| member.0);
        let defined = of_kind(LinkageType::Export).chain(weak).next();
        let chosen = defined.unwrap_or(members[0].0);
        if of_kind(LinkageType::Export).count() > 1 {
            problems.push(LinkProblem::Duplicate { symbol: name.clone(), files: files(LinkageType::Export) });
        } else if defined.is_none()
            && !options.allow_partial_linkage
            && work.decoration(chosen, Decoration::BuiltIn).is_none()
        {
            problems
                .push(LinkProblem::Unresolved { symbol: name.clone(), files: files(LinkageType::Import) });
        }
        for &(id, _) in members.iter().filter(|member| member.0 != chosen && member.1 != LinkageType::Export)
        {
            match compare(work, id, chosen) {
                Ok(needs_casts) => {
                    (resolution.any, resolution.needs_casts) = (true, resolution.needs_casts || needs_casts);
                    replace(work, id, chosen);
                }
                // What stays imported may stay imported twice.
                Err(_) if defined.is_none() => {}
                Err(reason) => {
                    problems.push(LinkProblem::Mismatch {
                        symbol: name.clone(),
                        file: origins.file(id),
                        other: origins.file(chosen),
                        reason,
                    });
                }
            }
        }
        if defined.is_some() && !options.create_library {
            work.remove_decoration(chosen, Decoration::LinkageAttributes);
        }
    }
    let has_linkage = work.section(Section::Annotations).any(|found| is_linkage(&found));
    if !options.create_library && work.first(Section::EntryPoints).is_some() && !has_linkage {
        work.retain(Section::Capabilities, |found| found.word(1) != Capability::Linkage.0);
    }
    resolution
}

fn is_linkage(annotation: &Instruction<'_>) -> bool {
    AppliedDecoration::stated_by(*annotation).is_some_and(|found| found.kind == Decoration::LinkageAttributes)
}

fn symbols(work: &Work<'_>) -> Vec<Symbol> {
    let (mut symbols, mut numbers, mut is_listed) =
        (Vec::<Symbol>::new(), FxHashMap::default(), work.id_map(false));

    for id in work.section(Section::Annotations).filter(is_linkage).map(|found| found.id(1)) {
        let is_linkable = matches!(work.op_of(id), Op::Function | Op::Variable | Op::UntypedVariableKHR);
        let Some((name, kind)) =
            work.linkage(id).filter(|_| is_linkable && !std::mem::replace(&mut is_listed[id], true))
        else {
            continue;
        };
        let number = *numbers.entry(name).or_insert(symbols.len());
        if number == symbols.len() {
            symbols.push(Symbol { name: name.to_string(), members: Vec::new() });
        }
        symbols[number].members.push((id, kind));
    }
    symbols
}

fn replace(work: &mut Work<'_>, id: Id, definition: Id) {
    match work.place_of(id) {
        Some(place) if work.op(place) == Op::Function => work.remove_function(place),
        Some(place) => work.remove(place),
        None => {}
    }
    work.alias(id, definition);
}

/// A function's return type and parameter types.
fn signature(work: &Work<'_>, function: Id) -> Vec<Id> {
    let declaration = work.definition(function).and_then(|found| work.definition(work.resolve(found.id(4))));
    declaration.map_or(&[][..], |found| found.ids_from(2)).iter().map(|&id| work.resolve(id)).collect()
}

/// Whether `definition` can stand for `user`, and if so whether that takes casts.
fn compare(work: &Work<'_>, user: Id, definition: Id) -> Result<bool, String> {
    let differ = |what: &str, types: [Id; 2]| match types.map(|type_id| describe(work, type_id)) {
        [used, defined] if used == defined => {
            format!("{what} is {used} in both, but with other parts or decorations")
        }
        [used, defined] => format!("{what} is {used}, but is defined as {defined}"),
    };
    match [user, definition].map(|id| work.op_of(id) == Op::Function) {
        [true, true] => {}
        [false, false] => {
            let types = [user, definition].map(|id| work.resolve(work.type_of(id).unwrap_or_default()));
            return if types[0] == types[1] { Ok(false) } else { Err(differ("its type", types)) };
        }
        _ => return Err("it is a function in one and a variable in the other".to_owned()),
    }
    let (wanted, given) = (signature(work, user), signature(work, definition));
    if wanted.len() != given.len() {
        let [wanted, given] = [wanted.len(), given.len()].map(|count| count.saturating_sub(1));
        return Err(format!("its parameter count is {wanted}, but is defined as {given}"));
    }
    match (0..wanted.len()).find(|&at| wanted[at] != given[at] && !can_cast(work, wanted[at], given[at])) {
        Some(0) => Err(differ("the return type", [wanted[0], given[0]])),
        Some(at) => Err(differ(&format!("parameter {at}"), [wanted[at], given[at]])),
        None => Ok(wanted != given),
    }
}

/// Whether two types are addresses in the same storage class.
fn can_cast(work: &Work<'_>, one: Id, other: Id) -> bool {
    let class = |id| {
        work.definition(id).filter(|_| work.is_pointer_type(id)).map(|found| StorageClass(found.word(2)))
    };
    class(one).is_some_and(|found| {
        class(other) == Some(found) && (work.facts.physical || found == StorageClass::PhysicalStorageBuffer)
    })
}

/// A type in a few words.
fn describe(work: &Work<'_>, mut type_id: Id) -> String {
    let mut text = String::new();
    for _ in 0..4 {
        let Some(found) = work.definition(work.resolve(type_id)) else { break };
        let (outer, inner) = match found.op() {
            Op::TypePointer => (format!("{} pointer to ", StorageClass(found.word(2))), found.id(3)),
            Op::TypeVector => (format!("vector of {} x ", found.word(3)), found.id(2)),
            Op::TypeArray if let Some(length) = work.definition(work.resolve(found.id(3))) => {
                (format!("array of {} x ", length.word(3)), found.id(2))
            }
            Op::TypeInt => {
                return format!("{text}{}{}", if found.word(3) == 0 { "u" } else { "i" }, found.word(2));
            }
            Op::TypeFloat => return format!("{text}f{}", found.word(2)),
            Op::TypeStruct => return format!("{text}structure of {} members", found.words_from(2).len()),
            op => return format!("{text}{op}"),
        };
        (text, type_id) = (text + &outer, inner);
    }
    text + "..."
}

impl Resolution {
    /// Casts the pointers that calls pass and get back to the types of the functions that they call now.
    pub(super) fn cast_arguments(&self, work: &mut Work<'_>) {
        if self.needs_casts {
            let calls = work.section(Section::Functions).filter(|found| found.op() == Op::FunctionCall);
            calls
                .map(Instruction::place)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|call| cast_call(work, call));
        }
    }
}

fn cast_call(work: &mut Work<'_>, call: Place) {
    let types = signature(work, work.get(call).id(3));
    for (at, &wanted) in (4..work.get(call).words().len()).zip(types.iter().skip(1)) {
        let argument = work.get(call).id(at);
        if work.type_of(argument) != Some(wanted) {
            let cast = work.emit(At::Before(call), Op::Bitcast, wanted, &[argument.0]);
            work.set_id(call, at, cast);
        }
    }
    if let Some(&given) = types.first().filter(|&&given| given != work.get(call).id(1)) {
        let words = work.get(call).words().to_vec();
        let value = work.emit(At::Before(call), Op::FunctionCall, given, &words[3..]);
        work.replace(call, Op::Bitcast, &[words[1], words[2], value.0]);
    }
}
