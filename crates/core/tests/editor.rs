//! Editing modules.

use spirvkit_core::spec::{Decoration, Op, Version};
use spirvkit_core::{At, EditError, Editor, Header, Id, Instruction, Module, Place, Section, Use};

fn words_of(instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let mut words = Header::new(Version::V1_3, 20).words().to_vec();
    for (op, operands) in instructions {
        words.push(Instruction::first_word(*op, operands.len() + 1));
        words.extend(*operands);
    }
    words
}

fn editor_of(instructions: &[(Op, &[u32])]) -> Editor {
    Editor::new(Module::from_words(words_of(instructions)).unwrap())
}

fn listing(editor: &Editor) -> Vec<String> {
    editor.to_module().unwrap().instructions().map(|instruction| format!("{instruction:?}")).collect()
}

const SUM: &[(Op, &[u32])] = &[
    (Op::Name, &[2, 0x61]),
    (Op::Decorate, &[2, Decoration::SpecId.0, 3]),
    (Op::TypeInt, &[1, 32, 0]),
    (Op::SpecConstant, &[1, 2, 2]),
    (Op::Constant, &[1, 3, 2]),
    (Op::SpecConstantOp, &[1, 4, Op::IAdd.0, 2, 2]),
];

#[test]
fn an_untouched_module_comes_out_word_for_word_however_disordered() {
    let mut instructions = SUM.to_vec();
    instructions.extend([(Op::Line, &[9, 1, 1][..]), (Op(0xfffe), &[1, 2]), (Op::Function, &[1, 5, 0, 6])]);
    instructions.extend([(Op::Capability, &[1][..]), (Op::MemoryModel, &[])]);
    for _ in 0..instructions.len() {
        instructions.rotate_left(1);
        assert_eq!(editor_of(&instructions).to_words().unwrap(), words_of(&instructions));
    }
}

#[test]
fn added_instructions_go_to_their_sections() {
    let mut editor = editor_of(SUM);
    let id = editor.fresh_id();
    editor.add(Op::TypeBool, &[id.0]);
    editor.add(Op::Capability, &[1]);
    editor.set_name(Id(2), "b");
    let listing = listing(&editor);
    assert_eq!(listing[..2], ["OpCapability Shader", "OpName %2 \"b\""]);
    assert_eq!((listing[7].as_str(), editor.header().bound), ("%20 = OpTypeBool", 21));
}

#[test]
fn uses_leave_out_literals_and_targets_and_follow_edits() {
    let mut editor = editor_of(SUM);
    let sum = Place(5);
    assert_eq!(editor.uses(Id(2)), [Use { place: sum, at: 4 }, Use { place: sum, at: 5 }]);
    editor.replace_uses(Id(2), Id(3));
    editor.replace_uses(Id(3), Id(2));
    assert_eq!((editor.uses(Id(2)).len(), editor.uses(Id(3)).len()), (2, 0));
    editor.replace(sum, Op::SpecConstantOp, &[1, 4, Op::CompositeExtract.0, 3, 2]);
    assert_eq!((editor.uses(Id(2)), editor.uses(Id(3))), (vec![], vec![Use { place: sum, at: 4 }]));
    editor.remove(sum);
    assert_eq!((editor.uses(Id(3)), editor.place_of(Id(4))), (vec![], None));
}

#[test]
fn names_and_decorations_stay_and_go_with_their_target() {
    let mut editor = editor_of(SUM);
    editor.replace(Place(3), Op::SpecConstant, &[1, 2, 9]);
    editor.set_decoration(Id(2), Decoration::SpecId, &[4]);
    assert_eq!(editor.decoration(Id(2), Decoration::SpecId), Some(&[4][..]));
    assert_eq!(editor.attachments(Id(2)).count(), 2);
    editor.remove(Place(3));
    assert_eq!(editor.section(Section::Names).chain(editor.section(Section::Annotations)).count(), 0);
}

#[test]
fn leaving_a_group_changes_nothing_for_the_others() {
    let mut editor = editor_of(&[
        (Op::Decorate, &[9, Decoration::Restrict.0]),
        (Op::Decorate, &[9, Decoration::Alignment.0, 8]),
        (Op::DecorationGroup, &[9]),
        (Op::GroupDecorate, &[9, 1, 2, 3]),
        (Op::TypeBool, &[1]),
    ]);
    editor.remove(Place(4));
    editor.remove_decoration(Id(3), Decoration::Restrict);
    assert_eq!(listing(&editor)[3..], ["OpGroupDecorate %9 %2", "OpDecorate %3 Alignment 8"]);
    assert_eq!(editor.decorations(Id(2)).count(), 2);
}

#[test]
fn copies_are_renamed() {
    let mut editor = editor_of(SUM);
    let copy =
        editor.insert_copy(At::After(Place(5)), Place(5), |id| if id == Id(1) { id } else { Id(id.0 + 10) });
    assert_eq!(editor.get(copy).words_from(1), [1, 14, Op::IAdd.0, 12, 12]);
    assert_eq!(editor.place_of(Id(14)), Some(copy));
}

#[test]
fn random_edits_agree_with_a_plain_list() {
    let (mut editor, mut list, mut seed) = (Editor::empty(Version::V1_0), Vec::new(), 1u64);
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for step in 0..2000 {
        if list.len() < 3 {
            list.push(editor.add(Op::TypeBool, &[step + 1]));
            continue;
        }
        let (one, other) = (below(list.len()), below(list.len() - 1));
        match below(3) {
            0 => list.insert(one, editor.insert(At::Before(list[one]), Op::TypeVoid, &[step + 1])),
            1 => editor.remove(list.remove(one)),
            _ => {
                let moved = list.remove(one);
                editor.move_to(moved, At::After(list[other]));
                list.insert(other + 1, moved);
            }
        }
        assert!(editor.instructions().map(Instruction::place).eq(list.iter().copied()));
    }
}

#[test]
fn limits_are_errors_at_the_end() {
    let mut editor = editor_of(SUM);
    editor.add(Op::TypeStruct, &vec![7; 70_000]);
    assert_eq!(editor.to_words(), Err(EditError::LongInstruction(Op::TypeStruct)));
    let mut editor = editor_of(SUM);
    editor.header_mut().bound = u32::MAX;
    editor.fresh_id();
    assert_eq!(editor.to_words(), Err(EditError::OutOfIds));
}
