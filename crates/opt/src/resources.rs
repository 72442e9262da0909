//! Flattening arrays of arrays of resources, which HLSL has and Vulkan does not.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{At, Id, Place, Section};

use crate::work::Work;

/// A resource variable with more than one dimension.
struct Table {
    /// The lengths of all dimensions but the outermost.
    inner: Vec<u32>,
    /// How many resources there are in all, unless that is open.
    count: Option<u32>,
    element: Id,
}

/// A pointer into a [`Table`], with the indexes that lead to it.
struct Path {
    variable: Id,
    indexes: Vec<Id>,
}

/// Gives each such variable one dimension, in row-major order, if it is only ever indexed.
pub fn flatten_arrays(work: &mut Work<'_>) {
    let variables = work.section(Section::Globals).filter(|found| found.op() == Op::Variable);
    let mut tables: Vec<_> =
        variables.filter_map(|found| Some((found.id(2), table(work, found.id(2))?))).collect();
    let (chains, used_whole) = find_chains(work, &tables);
    tables.retain(|(variable, _)| !used_whole.contains(variable));
    for (variable, table) in &tables {
        retype(work, *variable, table);
    }
    let tables: FxHashMap<_, _> = tables.into_iter().collect();
    for (place, path) in chains {
        match tables.get(&path.variable) {
            Some(table) if path.indexes.len() > table.inner.len() => reindex(work, place, &path, table),
            Some(_) => work.remove(place),
            None => {}
        }
    }
}

fn table(work: &Work<'_>, variable: Id) -> Option<Table> {
    work.decoration(variable, Decoration::Binding)?;
    let outer = work.definition(work.pointee(variable)?.1)?;
    let (mut inner, mut element) = (Vec::new(), outer.id(2));
    let mut count = match outer.op() {
        Op::TypeArray => Some(work.part_count(outer.id(1))?),
        Op::TypeRuntimeArray => None,
        _ => return None,
    };
    while let Some(array) = work.defined_by(element, Op::TypeArray) {
        let length = work.part_count(element)?;
        count = count.map_or(Some(None), |count| count.checked_mul(length).map(Some))?;
        inner.push(length);
        element = array.id(2);
    }
    (!inner.is_empty()).then_some(Table { inner, count, element })
}

/// The access chains that start at a table or at one of its rows, and the tables of which such an
/// array has another use.
fn find_chains(work: &Work<'_>, tables: &[(Id, Table)]) -> (Vec<(Place, Path)>, FxHashSet<Id>) {
    let row = |&(variable, ref table): &(Id, Table)| (variable, (variable, Vec::new(), table.inner.len()));
    let mut rows: FxHashMap<_, _> = tables.iter().map(row).collect();
    let (mut chains, mut used_whole) = (Vec::new(), FxHashSet::default());
    for found in work.section(Section::Functions).filter(|_| !tables.is_empty()) {
        if !matches!(found.op(), Op::AccessChain | Op::InBoundsAccessChain) {
            found.for_each_use(|_, id| used_whole.extend(rows.get(&id).map(|row| row.0)));
        } else if let Some(&(variable, ref before, depth)) = rows.get(&found.id(3)) {
            let indexes = [before, found.ids_from(4)].concat();
            if indexes.len() <= depth {
                rows.insert(found.id(2), (variable, indexes.clone(), depth));
            }
            chains.push((found.place(), Path { variable, indexes }));
        }
    }
    (chains, used_whole)
}

fn retype(work: &mut Work<'_>, variable: Id, table: &Table) -> Option<()> {
    let (class, _) = work.pointee(variable)?;
    // What is declared here may be new, or stand later than the variable.
    let array = match table.count {
        Some(count) => {
            let length = work.unsigned(count);
            for id in [length, work.type_of(length)?] {
                let place = work.place_of(id)?;
                work.move_to(place, At::Start(Section::Globals));
            }
            work.declare(Op::TypeArray, &[table.element.0, length.0])
        }
        None => work.declare(Op::TypeRuntimeArray, &[table.element.0]),
    };
    let pointer = work.pointer_type(class, array);
    for (id, after) in [(array, table.element), (pointer, array)] {
        let (place, after) = (work.place_of(id)?, work.place_of(after)?);
        work.move_to(place, At::After(after));
    }
    let place = work.place_of(variable)?;
    work.set_id(place, 1, pointer);
    Some(())
}

fn reindex(work: &mut Work<'_>, chain: Place, path: &Path, table: &Table) {
    let (at, unsigned) = (At::Before(chain), work.declare(Op::TypeInt, &[32, 0]));
    let mut flat = work.unsigned(0);
    for (&index, &length) in path.indexes.iter().zip([1].iter().chain(&table.inner)) {
        let width =
            work.type_of(index).and_then(|type_id| work.definition(type_id)).map(|found| found.word(2));
        let index = if width == Some(32) { index } else { work.emit(at, Op::SConvert, unsigned, &[index.0]) };
        let length = work.unsigned(length);
        let start = work.emit(at, Op::IMul, unsigned, &[flat.0, length.0]);
        flat = work.emit(at, Op::IAdd, unsigned, &[start.0, index.0]);
    }
    let (op, mut operands) = (work.op(chain), work.get(chain).words()[1..3].to_vec());
    operands
        .extend([path.variable, flat].iter().chain(&path.indexes[1 + table.inner.len()..]).map(|id| id.0));
    work.replace(chain, op, &operands);
}
