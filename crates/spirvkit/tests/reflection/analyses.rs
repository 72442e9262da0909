use std::fmt::Write;

use spirvkit::analysis::{
    Cfg, ConstructKind, Constructs, Decorations, LayoutError, LayoutRules, Layouts, Use, Uses,
};
use spirvkit::spec::Op;
use spirvkit::{Id, Module};

use crate::{SHADERS, assemble};

/// `struct %1 { float; vec3; float; float[3]; row_major mat2x3[2]; struct { vec2 }; float }`
const TYPES: &str = "
    OpMemoryModel Logical GLSL450
    OpMemberDecorate %1 4 RowMajor
    %u32 = OpTypeInt 32 0
    %two = OpConstant %u32 2
    %three = OpConstant %u32 3
    %f32 = OpTypeFloat 32
    %vec2 = OpTypeVector %f32 2
    %vec3 = OpTypeVector %f32 3
    %floats = OpTypeArray %f32 %three
    %matrix = OpTypeMatrix %vec3 2
    %matrices = OpTypeArray %matrix %two
    %inner = OpTypeStruct %vec2
    %1 = OpTypeStruct %f32 %vec3 %f32 %floats %matrices %inner %f32
";

fn by_rules(module: &Module<'_>, rules: LayoutRules) -> Layouts {
    Layouts::new(module, &Decorations::new(module), rules, |id| module.constant_bits(id))
}

fn offsets_and_size(layouts: &Layouts) -> (Vec<u64>, u64) {
    (
        layouts.members(Id(1)).unwrap().iter().map(|member| member.offset).collect(),
        layouts.of(Id(1)).unwrap().size,
    )
}

#[test]
fn each_set_of_rules_places_members() {
    let module = assemble(TYPES);
    let place = |rules| offsets_and_size(&by_rules(&module, rules));
    assert_eq!(place(LayoutRules::Std140), (vec![0, 16, 28, 32, 80, 176, 192], 208));
    assert_eq!(place(LayoutRules::Std430), (vec![0, 16, 28, 32, 48, 96, 104], 112));
    assert_eq!(place(LayoutRules::Scalar), (vec![0, 4, 16, 20, 32, 80, 88], 92));
    assert_eq!(place(LayoutRules::OpenCl), (vec![0, 16, 32, 36, 48, 96, 104], 112));
}

#[test]
fn decorations_count_only_in_an_explicit_layout() {
    let decorations = "OpDecorate %floats ArrayStride 8\nOpMemberDecorate %1 3 Offset 100\nOpMemberDecorate %1 4 MatrixStride 32";
    let module = assemble(&TYPES.replace("%u32 =", &format!("{decorations}\n%u32 =")));
    let explicit = Layouts::explicit(&module, &Decorations::new(&module), LayoutRules::Scalar, |id| {
        module.constant_bits(id)
    });
    assert_eq!(offsets_and_size(&explicit), (vec![0, 4, 16, 100, 124, 316, 324], 328));
    assert_eq!(offsets_and_size(&by_rules(&module, LayoutRules::Scalar)).1, 92);
}

#[test]
fn a_type_without_a_layout_says_why() {
    let module = assemble(
        "%u64 = OpTypeInt 64 0
         %huge = OpConstant %u64 0x4000000000000000
         %1 = OpTypeArray %u64 %huge
         %2 = OpTypeStruct %2
         %3 = OpSpecConstant %u64 1
         %4 = OpTypeArray %u64 %3
         %5 = OpTypeSampler
         %6 = OpTypeStruct %u64 %5",
    );
    let layouts = by_rules(&module, LayoutRules::Std430);
    let expected = [
        LayoutError::TooLarge(Id(1)),
        LayoutError::NotAType(Id(2)),
        LayoutError::UnknownConstant(Id(3)),
        LayoutError::Opaque(Id(5), Op::TypeSampler),
    ];
    assert_eq!([1, 2, 4, 6].map(|id| layouts.of(Id(id)).unwrap_err()), expected);
}

#[test]
fn deep_types_need_no_stack() {
    let mut source = String::from("%1 = OpTypeFloat 32\n");
    (1..30_000).for_each(|id| writeln!(source, "%{} = OpTypeStruct %{id} %1", id + 1).unwrap());
    assert_eq!(by_rules(&assemble(&source), LayoutRules::Std430).of(Id(30_000)).unwrap().size, 120_000);
}

#[test]
fn uses_are_operands_and_not_literals() {
    let module = assemble(
        "OpName %1 \"x\"\n%1 = OpTypeFloat 32\n%2 = OpTypeVector %1 2\n%3 = OpTypeStruct %1 %1\nOpNop\n!0x0002ea64 !2",
    );
    let uses = Uses::new(&module);
    let expected = [(0, 1), (2, 2), (3, 2), (3, 3)].map(|(instruction, word)| Use { instruction, word });
    assert_eq!(uses.of(Id(1)), expected);
    assert_eq!((uses.users(Id(1)).count(), uses.of(Id(2)), uses.of(Id(9))), (3, &[][..], &[][..]));
    assert_eq!(uses.first_unreadable().unwrap().index(), 5);
}

#[test]
fn a_function_gives_its_graphs_and_constructs() {
    let module = assemble(SHADERS);
    let scan = module.function_at(1);
    assert_eq!(Cfg::new(scan).successors(1), [6, 2]);
    assert_eq!(Cfg::structural(scan).reverse_post_order(), [0, 1, 2, 3, 4, 5, 6]);
    let constructs = Constructs::new(scan);
    let kinds = constructs.all().iter().map(|construct| (construct.kind, construct.entry));
    let expected = [
        (ConstructKind::Loop, 1),
        (ConstructKind::Switch, 2),
        (ConstructKind::Case, 3),
        (ConstructKind::Continue, 5),
    ];
    assert_eq!(Vec::from_iter(kinds), expected);
}
