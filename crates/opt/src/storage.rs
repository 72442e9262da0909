//! Moving variables to another storage class.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{ExtInstSet, GlslStd450, Op, StorageClass};
use spirvkit_core::{At, Id, Instruction, Place, Section};

use crate::effects::is_chain;
use crate::interfaces;
use crate::work::Work;

/// Whether the result points into what word 3 points to.
fn derives_pointer(op: Op) -> bool {
    is_chain(op) || op == Op::CopyObject
}

/// Gives a variable another class. Pointers into it need [`fix_pointer_classes`] afterwards.
pub fn change_class(work: &mut Work<'_>, variable: Place, class: StorageClass) {
    let mut operands = work.get(variable).words_from(1).to_vec();
    let Some((_, pointee)) = work.pointee(Id(operands[1])) else { return };
    let pointer = work.pointer_type(class, pointee);
    // The type may be new, or stand later than the variable.
    if let Some(declaration) = work.place_of(pointer) {
        let first = work.place_of(pointee).map_or(At::Before(variable), At::After);
        work.move_to(declaration, first);
    }
    (operands[0], operands[2]) = (pointer.0, class.0);
    work.replace(variable, Op::Variable, &operands);
}

/// Gives each access chain and copy the storage class of its base.
pub fn fix_pointer_classes(work: &mut Work<'_>) {
    let derived = work.section(Section::Functions).filter(|found| derives_pointer(found.op()));
    for place in derived.map(Instruction::place).collect::<Vec<_>>() {
        let pointer = work.get(place);
        if let (Some((class, _)), Some((old, pointee))) =
            (work.pointee(pointer.id(3)), work.pointee(pointer.id(2)))
            && class != old
        {
            let type_id = work.pointer_type(class, pointee);
            work.set_id(place, 1, type_id);
        }
    }
}

/// HLSL compilers interpolate a loaded value, where SPIR-V takes the pointer.
pub fn fix_interpolants(work: &mut Work<'_>) {
    let kinds =
        [GlslStd450::InterpolateAtCentroid, GlslStd450::InterpolateAtSample, GlslStd450::InterpolateAtOffset];
    let wrong = work.section(Section::Functions).filter_map(|found| {
        found
            .extended()
            .filter(|&(set, number)| set == ExtInstSet::GlslStd450 && kinds.contains(&GlslStd450(number)))?;
        Some((found.place(), work.defined_by(found.id(5), Op::Load)?.id(3)))
    });
    wrong.collect::<Vec<_>>().into_iter().for_each(|(place, pointer)| work.set_id(place, 5, pointer));
}

/// Who uses a `Private` variable.
#[derive(Clone, Copy, PartialEq)]
enum User {
    Nobody,
    Only(Id),
    Others,
}

/// Makes a `Private` variable local to the one function that loads and stores it, if that runs
/// once: an entry point. Returns whether it moved any.
pub fn localize_privates(work: &mut Work<'_>) -> bool {
    let is_private = |found: &Instruction<'_>| {
        found.op() == Op::Variable
            && found.word(3) == StorageClass::Private.0
            && work.linkage(found.id(2)).is_none()
    };
    let variables: Vec<_> =
        work.section(Section::Globals).filter(is_private).map(|found| found.id(2)).collect();
    if variables.is_empty() {
        return false;
    }
    let users = find_users(work, &variables);
    let mut moved = work.id_map(false);
    for variable in variables {
        let (User::Only(function), Some(place)) = (users[&variable], work.place_of(variable)) else {
            continue;
        };
        let blocks = work
            .place_of(function)
            .and_then(|function| work.function(function).find(|found| found.op() == Op::Label));
        if let Some(entry) = blocks.map(Instruction::place) {
            change_class(work, place, StorageClass::Function);
            work.move_to(place, At::After(entry));
            moved[variable] = true;
        }
    }
    interfaces::retain(work, |id| !moved[id]);
    fix_pointer_classes(work);
    users.keys().any(|&variable| moved[variable])
}

fn find_users(work: &Work<'_>, variables: &[Id]) -> FxHashMap<Id, User> {
    let mut users: FxHashMap<_, _> = variables.iter().map(|&id| (id, User::Nobody)).collect();
    let (mut origins, mut runs_once) = (work.id_map(Id::NONE), work.id_map(false));
    variables.iter().for_each(|&id| origins[id] = id);
    work.section(Section::EntryPoints)
        .for_each(|entry| runs_once[entry.id(2)] = !work.is_exported(entry.id(2)));
    let mut function = Id::NONE;
    for found in work.section(Section::Globals).chain(work.section(Section::Functions)) {
        match found.op() {
            Op::Function => function = found.id(2),
            Op::FunctionCall => runs_once[found.id(3)] = false,
            op if derives_pointer(op) => origins[found.id(2)] = origins[found.id(3)],
            _ => {}
        }
        found.for_each_use(|at, id| {
            let Some(user) = users.get_mut(&origins[id]) else { return };
            let is_plain =
                matches!((found.op(), at), (Op::Load, _) | (Op::Store, 1)) || derives_pointer(found.op());
            let is_alone = *user == User::Nobody || *user == User::Only(function);
            *user = if is_plain && is_alone { User::Only(function) } else { User::Others };
        });
    }
    for user in
        users.values_mut().filter(|user| matches!(**user, User::Only(function) if !runs_once[function]))
    {
        *user = User::Others;
    }
    users
}
