//! Seeing through the instructions that build composites and take them apart.

use smallvec::SmallVec;
use spirvkit_core::spec::Op;
use spirvkit_core::{At, Id, Instruction};

use super::Simpler;
use crate::work::{Words, Work};

/// How many instructions back a part is traced.
const LONGEST_TRACE: usize = 48;

/// The most parts of a matrix, array or structure whose insertions are gathered into one construction.
const WIDEST_GATHERING: u32 = 16;

pub(super) fn simplify(work: &mut Work<'_>, instruction: Instruction<'_>) -> Option<Simpler> {
    let type_id = instruction.id(1);
    match (instruction.op(), work.op_of(type_id)) {
        (Op::CompositeExtract, _) => extract(work, instruction),
        (_, Op::TypeVector) => Vector::traced(work, instruction)?.cheapest(work),
        (Op::CompositeConstruct, _) => construct(work, instruction),
        _ => gather(work, instruction),
    }
}

/// Follows `path` into a composite as far back as it can: gives a value, and the path that is left.
fn trace(work: &Work<'_>, mut value: Id, mut path: Words) -> (Id, Words) {
    for _ in 0..LONGEST_TRACE {
        let (Some(source), Some(&index)) = (work.definition(value), path.first()) else { break };
        let count = || work.part_count(source.id(1));
        match source.op() {
            Op::CompositeInsert => {
                let inserted = source.words_from(5);
                if path.starts_with(inserted) {
                    (value, path) = (source.id(3), Words::from_slice(&path[inserted.len()..]));
                } else if inserted.starts_with(&path) {
                    break;
                } else {
                    value = source.id(4);
                }
            }
            Op::CompositeConstruct | Op::ConstantComposite
                if count() == Some(source.ids_from(3).len() as u32) =>
            {
                let Some(part) = source.get(3 + index as usize) else { break };
                (value, path) = (part, Words::from_slice(&path[1..]));
            }
            Op::CompositeConstruct | Op::VectorShuffle if work.op_of(source.id(1)) == Op::TypeVector => {
                let Some(found) = component(work, source, index) else { break };
                (value, path) = found;
            }
            _ => break,
        }
    }
    (value, path)
}

/// Where a shuffle, or a construction from vectors, takes a component from.
fn component(work: &Work<'_>, source: Instruction<'_>, index: u32) -> Option<(Id, Words)> {
    let (operands, mut index) = match source.op() {
        Op::VectorShuffle => (source.ids_from(3).get(..2)?, source.get(5 + index as usize)?),
        _ => (source.ids_from(3), index),
    };
    for &operand in operands {
        let type_id = work.type_of(operand).filter(|&found| work.op_of(found) != Op::TypeVectorIdEXT)?;
        let count = work.part_count(type_id);
        if index < count.unwrap_or(1) {
            return Some((operand, count.map(|_| index).into_iter().collect()));
        }
        index -= count.unwrap_or(1);
    }
    None
}

fn extract(work: &mut Work<'_>, instruction: Instruction<'_>) -> Option<Simpler> {
    let (mut value, mut path) = trace(work, instruction.id(3), Words::from_slice(instruction.words_from(4)));
    let type_id = instruction.id(1);
    match work.op_of(value) {
        _ if path.is_empty() => return Some(Simpler::Value(value)),
        Op::Undef => return Some(Simpler::Value(work.undefined(type_id))),
        Op::ConstantNull => return Some(Simpler::Value(work.declare(Op::ConstantNull, &[type_id.0]))),
        // A logical copy changes only the types of arrays and structures.
        Op::CopyLogical if !matches!(work.op_of(type_id), Op::TypeArray | Op::TypeStruct) => {
            value = work.definition(value)?.id(3);
        }
        _ => {}
    }
    path.insert(0, value.0);
    Some(Simpler::Form(Op::CompositeExtract, path))
}

/// A matrix, an array or a structure from all its parts.
fn construct(work: &mut Work<'_>, instruction: Instruction<'_>) -> Option<Simpler> {
    let (type_id, parts) = (instruction.id(1), instruction.ids_from(3));
    work.part_count(type_id).filter(|&count| count as usize == parts.len() && count > 0)?;
    if parts.iter().all(|&part| work.is_constant(part)) {
        let operands = [&[type_id.0], instruction.words_from(3)].concat();
        return Some(Simpler::Value(work.declare(Op::ConstantComposite, &operands)));
    }
    match common_source(work, parts) {
        Some([whole]) if work.type_of(Id(*whole)) == Some(type_id) => Some(Simpler::Value(Id(*whole))),
        _ => transposed(work, instruction),
    }
}

/// The composite and the path in it whose parts these are, in order.
fn common_source<'w>(work: &'w Work<'_>, parts: &[Id]) -> Option<&'w [u32]> {
    let source = |index: usize| {
        let (&last, rest) =
            work.defined_by(parts[index], Op::CompositeExtract)?.words_from(3).split_last()?;
        (last as usize == index).then_some(rest)
    };
    source(0).filter(|&first| (1..parts.len()).all(|index| source(index) == Some(first)))
}

/// A square matrix whose columns are put together from the same component of other vectors.
fn transposed(work: &mut Work<'_>, instruction: Instruction<'_>) -> Option<Simpler> {
    let (type_id, columns) = (instruction.id(1), instruction.ids_from(3));
    let column_type = work.defined_by(type_id, Op::TypeMatrix)?.id(2);
    let mut rows = Words::new();
    for (index, &column) in (0..).zip(columns) {
        let is_assembled =
            |found: &Instruction<'_>| matches!(found.op(), Op::CompositeConstruct | Op::VectorShuffle);
        let vector = Vector::traced(work, work.definition(column).filter(is_assembled)?)?;
        let row = |lane: &Lane| {
            (lane.index == index && work.type_of(lane.vector)? == column_type).then_some(lane.vector.0)
        };
        let found: Words = vector.lanes.iter().map(row).collect::<Option<_>>()?;
        if found.len() != columns.len() || index > 0 && found != rows {
            return None;
        }
        rows = found;
    }
    let ids: SmallVec<[Id; 4]> = rows.iter().copied().map(Id).collect();
    let matrix = match common_source(work, &ids) {
        Some(&[whole]) if work.type_of(Id(whole)) == Some(type_id) => Id(whole),
        _ => work.emit(At::Before(instruction.place()), Op::CompositeConstruct, type_id, &rows),
    };
    Simpler::form(Op::Transpose, [matrix])
}

/// Insertions that leave nothing of the original.
fn gather(work: &Work<'_>, insertion: Instruction<'_>) -> Option<Simpler> {
    let count = work.part_count(insertion.id(1)).filter(|&count| count <= WIDEST_GATHERING)?;
    let part = |index| {
        let (value, rest) = trace(work, insertion.id(2), Words::from_slice(&[index]));
        rest.is_empty().then_some(value.0)
    };
    Some(Simpler::Form(Op::CompositeConstruct, (0..count).map(part).collect::<Option<_>>()?))
}

/// A component, known as a scalar, as part of another vector, as both, or as neither if undefined.
#[derive(Clone, Copy, Default)]
struct Lane {
    scalar: Id,
    vector: Id,
    index: u32,
}

impl Lane {
    fn is_undefined(self) -> bool {
        self.scalar == Id::NONE && self.vector == Id::NONE
    }

    fn is(self, vector: Id, index: u32) -> bool {
        self.is_undefined() || (self.vector, self.index) == (vector, index)
    }
}

struct Vector {
    type_id: Id,
    lanes: SmallVec<[Lane; 4]>,
}

/// The words of an `OpCompositeExtract` that a scalar operand may keep alive.
const EXTRACTION_WORDS: usize = 5;

impl Vector {
    fn traced(work: &Work<'_>, instruction: Instruction<'_>) -> Option<Self> {
        let (type_id, result) = (instruction.id(1), instruction.id(2));
        let (_, count) = work.shape(type_id).filter(|shape| work.computes_with(shape.0))?;
        let lane = |index| {
            let (value, path) = trace(work, result, Words::from_slice(&[index]));
            let source = work.definition(value)?;
            Some(match (source.op(), &path[..]) {
                (Op::Undef, _) => Lane::default(),
                _ if value == result => (source.word(5 + index as usize) == u32::MAX).then(Lane::default)?,
                (_, &[index]) => Lane { scalar: Id::NONE, vector: value, index },
                (Op::CompositeExtract, _) if work.op_of(work.type_of(source.id(3))?) == Op::TypeVector => {
                    Lane { scalar: value, vector: source.id(3), index: source.word(4) }
                }
                _ => Lane { scalar: value, ..Lane::default() },
            })
        };
        Some(Self { type_id, lanes: (0..count as u32).map(lane).collect::<Option<_>>()? })
    }

    fn cheapest(&self, work: &mut Work<'_>) -> Option<Simpler> {
        if let Some(value) = self.as_constant(work).or_else(|| self.as_existing(work)) {
            return Some(Simpler::Value(value));
        }
        let forms = [
            self.as_construction(work),
            self.as_shuffle(work),
            self.as_insertion(work),
            self.as_extraction(work),
        ];
        let is_extracted =
            |id: &&u32| self.lanes.iter().any(|lane| lane.scalar.0 == **id && lane.vector != Id::NONE);
        let cost = |(op, operands): &(Op, Words)| {
            let scalars = if *op == Op::CompositeConstruct { &operands[..] } else { &operands[..1] };
            operands.len() + EXTRACTION_WORDS * scalars.iter().filter(is_extracted).count()
        };
        let (op, mut operands) = forms.into_iter().flatten().min_by_key(cost)?;
        if op == Op::CompositeConstruct && operands.contains(&0) {
            let component = work.part_type(self.type_id, 0)?;
            let nothing = work.undefined(component);
            operands.iter_mut().filter(|operand| **operand == 0).for_each(|operand| *operand = nothing.0);
        }
        Some(Simpler::Form(op, operands))
    }

    fn as_constant(&self, work: &mut Work<'_>) -> Option<Id> {
        if self.lanes.iter().all(|lane| lane.is_undefined()) {
            return Some(work.undefined(self.type_id));
        }
        let is_zero = |lane: &Lane| lane.is_undefined() || work.op_of(lane.vector) == Op::ConstantNull;
        let bits = |lane: &Lane| if is_zero(lane) { Some(0) } else { work.bits(lane.scalar) };
        let lanes: SmallVec<[u64; 4]> = self.lanes.iter().map(bits).collect::<Option<_>>()?;
        work.constant(self.type_id, &lanes)
    }

    /// The vectors of the result's type that components come from.
    fn like_sources(&self, work: &Work<'_>) -> impl Iterator<Item = Id> {
        self.lanes.iter().map(|lane| lane.vector).filter(|&vector| work.type_of(vector) == Some(self.type_id))
    }

    /// The components that are not the same as in `vector`.
    fn differences(&self, vector: Id) -> impl Iterator<Item = (u32, &Lane)> {
        (0..).zip(&self.lanes).filter(move |(index, lane)| !lane.is(vector, *index))
    }

    fn as_existing(&self, work: &Work<'_>) -> Option<Id> {
        self.like_sources(work).next().filter(|&vector| self.differences(vector).next().is_none())
    }

    /// Undefined components are left as zero words.
    fn as_construction(&self, work: &Work<'_>) -> Option<(Op, Words)> {
        let (mut operands, mut rest) = (Words::new(), &self.lanes[..]);
        while let Some(&lane) = rest.first() {
            let count = work.type_of(lane.vector).and_then(|found| work.part_count(found)).unwrap_or(u32::MAX)
                as usize;
            let whole = rest
                .get(..count)
                .filter(|run| (0..).zip(*run).all(|(index, other)| other.is(lane.vector, index)));
            let (operand, taken) = whole.map_or((lane.scalar, 1), |run| (lane.vector, run.len()));
            (operand != Id::NONE || lane.is_undefined()).then(|| operands.push(operand.0))?;
            rest = &rest[taken..];
        }
        (operands.len() > 1).then_some((Op::CompositeConstruct, operands))
    }

    fn as_shuffle(&self, work: &Work<'_>) -> Option<(Op, Words)> {
        let mut sources = self.lanes.iter().filter(|lane| !lane.is_undefined()).map(|lane| lane.vector);
        let first = sources.next()?;
        let second = sources.find(|&other| other != first).unwrap_or(first);
        let (offset, mut operands) =
            (work.part_count(work.type_of(first)?)?, Words::from_slice(&[first.0, second.0]));
        for lane in &self.lanes {
            operands.push(match lane.vector {
                Id::NONE => lane.is_undefined().then_some(0)?,
                vector if vector == first => lane.index,
                vector => (vector == second).then_some(offset + lane.index)?,
            });
        }
        Some((Op::VectorShuffle, operands))
    }

    fn as_insertion(&self, work: &Work<'_>) -> Option<(Op, Words)> {
        self.like_sources(work).take(2).find_map(|vector| {
            let mut differences = self.differences(vector);
            let (index, lane) = differences.next().filter(|(_, lane)| lane.scalar != Id::NONE)?;
            differences
                .next()
                .is_none()
                .then(|| (Op::CompositeInsert, Words::from_slice(&[lane.scalar.0, vector.0, index])))
        })
    }

    /// All components of a vector inside a larger composite.
    fn as_extraction(&self, work: &Work<'_>) -> Option<(Op, Words)> {
        let scalars: SmallVec<[Id; 4]> = self.lanes.iter().map(|lane| lane.scalar).collect();
        let source = common_source(work, &scalars).filter(|source| source.len() > 1)?;
        let found = source[1..]
            .iter()
            .try_fold(work.type_of(Id(source[0]))?, |outer, &index| work.part_type(outer, index));
        (found == Some(self.type_id)).then(|| (Op::CompositeExtract, Words::from_slice(source)))
    }
}
