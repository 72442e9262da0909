//! Setting, freezing and folding specialisation constants.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_core::analysis::Decorations;
use spirvkit_core::limits::{MAX_FOLDED_PARTS, MAX_INSTRUCTION_WORDS, MAX_TYPE_DEPTH};
use spirvkit_core::spec::{Decoration, Op};
use spirvkit_core::{At, Editor, Id, Instruction, Module, Place, Section};
use spirvkit_eval::{Constant, Constants, Scalar, Specialization, SpecializationError};

use crate::duplicates::{self, Structures};
use crate::work::{Words, Work};
use crate::{Error, pool};

/// The `SpecId` of each of a module's specialisation constants.
pub fn spec_ids(module: &Module<'_>) -> Vec<u32> {
    let decorations = Decorations::new(module);
    module
        .section(Section::Globals)
        .filter_map(|found| decorations.value(found.result()?, Decoration::SpecId))
        .collect()
}

/// The scalar specialisation constants, each with its `SpecId` if it has one.
fn scalars(editor: &Editor) -> Vec<(Place, Option<u32>)> {
    let is_scalar = |found: &Instruction<'_>| {
        matches!(found.op(), Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
    };
    let spec_id = |id| editor.decoration(id, Decoration::SpecId)?.first().copied();
    editor
        .section(Section::Globals)
        .filter(is_scalar)
        .map(|found| (found.place(), spec_id(found.id(2))))
        .collect()
}

pub fn set_defaults(editor: &mut Editor, values: &[Specialization]) -> Result<(), SpecializationError> {
    let values: FxHashMap<_, _> = values.iter().map(|value| (Some(value.id), value)).collect();
    for (place, value) in
        scalars(editor).into_iter().filter_map(|(place, id)| Some((place, values.get(&id)?)))
    {
        let (type_id, result) = (editor.get(place).id(1), editor.get(place).id(2));
        let declaration = editor.definition(type_id).and_then(|found| Some((found, Scalar::of(found)?)));
        let (declaration, scalar) = declaration.ok_or(SpecializationError::UnsupportedType(value.id))?;
        let (op, literal) = pool::literal(declaration, scalar, value.bits(scalar)?);
        editor.replace(place, counterpart(op), &[&[type_id.0, result.0], &literal[..]].concat());
    }
    Ok(())
}

/// The specialisation constant's opcode for a plain constant's, and the other way round.
fn counterpart(op: Op) -> Op {
    const PAIRS: [[Op; 2]; 6] = [
        [Op::Constant, Op::SpecConstant],
        [Op::ConstantTrue, Op::SpecConstantTrue],
        [Op::ConstantFalse, Op::SpecConstantFalse],
        [Op::ConstantComposite, Op::SpecConstantComposite],
        [Op::ConstantCompositeReplicateEXT, Op::SpecConstantCompositeReplicateEXT],
        [Op::ConstantDataKHR, Op::SpecConstantDataKHR],
    ];
    PAIRS.iter().find(|pair| pair.contains(&op)).map_or(op, |pair| pair[usize::from(pair[0] == op)])
}

fn make_plain(editor: &mut Editor, place: Place) {
    let (op, operands) = (editor.op(place), editor.get(place).words_from(1).to_vec());
    editor.replace(place, counterpart(op), &operands);
}

pub fn freeze(editor: &mut Editor, only: Option<&[u32]>) -> Result<(), SpecializationError> {
    let mut constants = scalars(editor);
    if let Some(only) = only {
        let (wanted, present): (FxHashSet<_>, FxHashSet<_>) =
            (only.iter().copied().map(Some).collect(), constants.iter().map(|found| found.1).collect());
        if let Some(&missing) = only.iter().find(|&&id| !present.contains(&Some(id))) {
            return Err(SpecializationError::UnknownId(missing));
        }
        constants.retain(|found| wanted.contains(&found.1));
    }
    for (place, _) in constants {
        editor.remove_decoration(editor.get(place).id(2), Decoration::SpecId);
        make_plain(editor, place);
    }
    Ok(())
}

pub fn fold(work: &mut Work<'_>) -> Result<(), Error> {
    let is_derived = |found: &Instruction<'_>| {
        matches!(
            found.op(),
            Op::SpecConstantOp | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT
        )
    };
    let derived: Vec<_> = work.section(Section::Globals).filter(is_derived).map(Instruction::place).collect();
    if derived.is_empty() {
        return Ok(());
    }
    let mut folder =
        Folder { values: &Constants::with_defaults(&work.to_module()?), parts_left: MAX_FOLDED_PARTS };
    for place in derived {
        work.resolve_uses(place);
        let mut is_fixed = !duplicates::is_continued(work, work.get(place));
        work.get(place).for_each_use(|at, id| {
            let op = work.op_of(id);
            is_fixed &= at == 1 || op == Op::Undef || op.is_constant() && !op.is_spec_constant();
        });
        match work.op(place) {
            Op::SpecConstantOp if is_fixed => _ = folder.compute(work, place),
            _ if is_fixed => make_plain(work, place),
            _ => {}
        }
    }
    duplicates::merge_declarations(work, Structures::Keep);
    duplicates::resolve_module(work);
    Ok(())
}

struct Folder<'c> {
    values: &'c Constants,
    parts_left: usize,
}

impl Folder<'_> {
    fn compute(&mut self, work: &mut Work<'_>, place: Place) -> Option<()> {
        let (type_id, result) = (work.get(place).id(1), work.get(place).id(2));
        let (op, operands) = self.spell(work, place, type_id, self.values.get(result)?, 0)?;
        work.retain_attachments(result, |found| {
            found.op() == Op::Name
                || matches!(Decoration(found.word(2)), Decoration::BuiltIn | Decoration::RelaxedPrecision)
        });
        work.replace(place, op, &[&[type_id.0, result.0], &operands[..]].concat());
        Some(())
    }

    /// The opcode and operands of a constant with this value. Its parts are declared before `place`.
    fn spell(
        &mut self,
        work: &mut Work<'_>,
        place: Place,
        type_id: Id,
        value: Constant<'_>,
        depth: u32,
    ) -> Option<(Op, Words)> {
        self.parts_left = self.parts_left.checked_sub(1).filter(|_| depth < MAX_TYPE_DEPTH)?;
        if let Some(id) = value.symbolic() {
            let same = work
                .definition(work.resolve(id))
                .filter(|found| found.op() != Op::SpecConstantOp && found.op().is_constant())?;
            return Some((same.op(), Words::from_slice(same.words_from(3))));
        }
        // Where the result is undefined, any value will do.
        let is_zero = value.is_null() || value.is_undefined();
        if let Some(literal) =
            value.bits().or(is_zero.then_some(0)).and_then(|bits| work.literal(type_id, bits))
        {
            return Some(literal);
        }
        if is_zero {
            return Some((Op::ConstantNull, Words::new()));
        }
        let count = work.part_count(type_id).filter(|&count| count as usize + 3 <= MAX_INSTRUCTION_WORDS)?;
        let part = |index| {
            let part_type = work.part_type(type_id, index)?;
            let (op, operands) = self.spell(work, place, part_type, value.element(index)?, depth + 1)?;
            Some(work.emit(At::Before(place), op, part_type, &operands).0)
        };
        Some((Op::ConstantComposite, (0..count).map(part).collect::<Option<_>>()?))
    }
}
