//! What only a binary or a large module can get wrong, and how errors are reported.

use spirvkit_core::{Environment, Module, limits};
use spirvkit_text::{assemble, assemble_with_map};
use spirvkit_val::{Diagnostic, Options, validate, validate_assembled};

const LIBRARY: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
    %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%u32 = OpTypeInt 32 0\n%f32 = OpTypeFloat 32
    %one = OpConstant %u32 1\n%half = OpConstant %f32 0.5\n";

fn errors(text: &str) -> Vec<Diagnostic> {
    let (module, map) = assemble_with_map(text, &Default::default()).unwrap();
    validate_assembled(&module, Some(&map), &Options::default())
        .err()
        .map_or(Vec::new(), |report| report.diagnostics)
}

fn in_function(code: &str) -> String {
    format!("{LIBRARY}%f = OpFunction %void None %fn\n%entry = OpLabel\n{code}\nOpReturn\nOpFunctionEnd")
}

fn rules(text: &str) -> Vec<&'static str> {
    errors(text).iter().map(|found| found.rule).collect()
}

fn with_header_word(at: usize, value: u32, options: &Options) -> Option<&'static str> {
    let mut words = assemble(LIBRARY, &Default::default()).unwrap().into_words();
    words[at] = value;
    validate(&Module::from_words(words).unwrap(), options).err().map(|report| report.diagnostics[0].rule)
}

#[test]
fn header_rules() {
    let (default, compat) = (Options::default(), Options { compat: true, ..Options::default() });
    assert_eq!(with_header_word(1, 0x1_0700, &default), Some("version"));
    assert_eq!(with_header_word(1, 0x1_0001, &default), Some("version"));
    assert_eq!(
        with_header_word(1, 0x1_0100, &Options::new(Environment::OpenGl { minor: 5 })),
        Some("version")
    );
    assert_eq!(with_header_word(3, 3, &default), Some("id-bound"));
    assert_eq!(with_header_word(3, u32::MAX, &default), Some("id-bound"));
    assert_eq!(with_header_word(4, 1, &default), Some("schema"));
    assert_eq!(with_header_word(4, 1, &compat), None);
}

#[test]
fn types_nest_up_to_the_limit() {
    let nest =
        |depth| (1..=depth).map(|at| format!("%t{at} = OpTypeArray %t{} %one\n", at - 1)).collect::<String>();
    let module = |depth| format!("{LIBRARY}%t0 = OpTypeBool\n{}", nest(depth));
    assert!(rules(&module(limits::MAX_TYPE_DEPTH)).is_empty());
    assert_eq!(rules(&module(limits::MAX_TYPE_DEPTH + 9)), ["type-depth"]);
}

#[test]
fn a_dropped_rule_leaves_the_later_ones_sound() {
    let module = assemble(in_function("%a = OpArrayLength %u32 %one 0"), &Default::default()).unwrap();
    let dropped = validate(&module, &Options::default()).unwrap_err().diagnostics[0].rule;
    let allowed = spirvkit_val::Rule::named(dropped).into_iter().collect();
    assert!(validate(&module, &Options { allowed, ..Options::default() }).is_ok());
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

#[test]
fn what_multiplies_is_refused() {
    let variables = "%private = OpTypePointer Private %u32\n".to_owned()
        + &lines(2100, |at| format!("%v{at} = OpVariable %private Private"));
    let with = |head: String, code: &str| {
        in_function(code)
            .replace("%void = ", &(head + "%void = "))
            .replace("%f = ", &format!("{variables}%f = "))
    };
    let group = lines(2100, |at| format!("OpDecorateString %group UserSemantic \"{at}\""));
    let targets = lines(2100, |at| format!("OpGroupDecorate %group %v{at}"));
    assert_eq!(
        rules(&with(format!("{group}%group = OpDecorationGroup\n{targets}"), "")),
        ["limit-expansion"]
    );
    let entries = lines(600, |at| format!("OpEntryPoint Vertex %f \"{at}\""));
    assert_eq!(rules(&with(entries, &lines(2100, |at| format!("OpStore %v{at} %one")))), ["limit-expansion"]);
}

#[test]
fn independent_errors_come_together_in_module_order() {
    let found = errors(&in_function(
        "%a = OpIAdd %u32 %one %half\n%b = OpIAdd %u32 %a %nothing\n%c = OpFAdd %f32 %half %one",
    ));
    let found: Vec<_> = found.iter().map(|found| (found.rule, found.line.unwrap())).collect();
    assert_eq!(found, [("arithmetic-types", 12), ("id-undefined", 13), ("arithmetic-types", 14)]);
}

#[test]
fn one_mistake_is_one_error() {
    let mistyped = "%a = OpCopyObject %u32 %half\n%b = OpCompositeExtract %u32 %a 0";
    assert_eq!(rules(&in_function(mistyped)), ["copy"]);
    assert_eq!(
        rules(&in_function("%a = OpIAdd %f32 %one %one\n%b = OpIAdd %u32 %a %a")),
        ["arithmetic-types"]
    );
    assert_eq!(rules(&in_function("%a = OpNot %u32 %lost\n%b = OpNot %u32 %lost")), ["id-undefined"]);
    assert_eq!(
        rules(&format!("{LIBRARY}%u64 = OpTypeInt 64 0\n%i64 = OpTypeInt 64 1")),
        ["capability-missing"]
    );
}

#[test]
fn the_count_of_errors_is_capped() {
    let code: String = (0..500).map(|at| format!("%v{at} = OpNot %u32 %half\n")).collect();
    let report = validate(&assemble(in_function(&code), &Default::default()).unwrap(), &Options::default())
        .unwrap_err();
    assert_eq!((report.diagnostics.len(), report.is_truncated), (limits::MAX_DIAGNOSTICS, true));
}

#[test]
fn an_error_names_its_source_line() {
    let text = in_function("OpLine %file 41 0\n%a = OpNot %u32 %half")
        .replace("%void = ", "%file = OpString \"a.cl\"\n%void = ");
    let source = errors(&text).remove(0).source.unwrap();
    assert_eq!((source.file.as_str(), source.line), ("a.cl", 41));
}

/// Edits of the modules that exercise every rule reach far more checks than random words would.
#[test]
fn no_edit_of_a_valid_module_causes_a_panic() {
    let mut state = 0x5eed_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % below
    };
    let mut paths: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let environments: Vec<_> = Environment::all().collect();
    let rounds = std::env::var("EDIT_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let mut refused = 0;
    for path in &paths {
        let original = assemble(std::fs::read(path).unwrap(), &Default::default()).unwrap().into_words();
        for _ in 0..rounds {
            let mut words = original.clone();
            for _ in 0..=random(3) {
                let choices = [
                    random(words[3] as usize) as u32,
                    random(12) as u32,
                    words[5 + random(words.len() - 5)],
                    u32::MAX,
                ];
                let at = 5 + random(words.len() - 5);
                words[at] = choices[random(choices.len())];
            }
            let options = Options::new(environments[random(environments.len())]);
            words[1] = options.environment.spirv_version().0;
            refused +=
                Module::from_words(words).is_ok_and(|module| validate(&module, &options).is_err()) as usize;
        }
    }
    assert!(refused > paths.len() * rounds / 4);
}
