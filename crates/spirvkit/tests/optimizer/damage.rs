//! Modules that are broken, or from a newer grammar.

use spirvkit::opt::{self, Error, LinkInput, LinkOptions, Optimizer, Options, Step};
use spirvkit::spec::Op;
use spirvkit::{At, Editor, Header, Module, Section};

use crate::differential::STEPS;
use crate::programs::{Flavor, Random, program};
use crate::{assemble, count};

fn run(module: &Module<'_>, step: Step) -> Result<Module<'static>, Error> {
    Optimizer::new(Options::default()).then(step).run(module.clone())
}

#[test]
fn damaged_modules_are_optimised_or_refused() {
    let rounds = std::env::var("SPIRVKIT_PROGRAMS").map_or(15, |count| count.parse().unwrap());
    let (mut taken, mut refused) = (0, 0);
    for seed in 0..rounds {
        let mut random = Random(seed);
        let whole = assemble(&program(seed, random.pick(&[Flavor::Kernel, Flavor::Shader])));
        for _ in 0..30 {
            let mut words = whole.words().to_vec();
            let at = Header::WORDS + random.below(words.len() - Header::WORDS);
            let near = at.saturating_sub(random.below(40));
            words[at] = random.pick(&[words[near], words[at] ^ 1, words[at].wrapping_sub(2), 0, u32::MAX]);
            let Ok(module) = Module::from_words(words) else { continue };
            let step = random.pick(&STEPS);
            let inputs = [LinkInput { name: "damaged", module: &module }];
            for result in
                [run(&module, Step::Speed), run(&module, step), opt::link(&inputs, LinkOptions::default())]
            {
                *(if result.is_ok() { &mut taken } else { &mut refused }) += 1;
            }
        }
    }
    assert!(taken > rounds && refused > rounds, "{taken} taken, {refused} refused");
}

#[test]
fn an_unknown_instruction_stops_only_the_steps_that_must_know_it() {
    let mut editor = Editor::new(assemble(&program(1, Flavor::Shader)));
    editor.insert(At::End(Section::Globals), Op(0xfff0), &[1, 2]);
    let module = editor.finish().unwrap();
    for step in STEPS {
        let error = run(&module, step).unwrap_err();
        assert!(matches!(error, Error::Unknown { op: Op(0xfff0), .. }), "{error}");
    }
    let stripped = run(&module, Step::StripDebug).unwrap();
    assert_eq!((count(&stripped, Op(0xfff0)), count(&stripped, Op::Line)), (1, 0));
}

#[test]
fn groups_that_multiply_are_refused() {
    let lines = |line: fn(usize) -> String| (0..2100).map(line).collect::<String>();
    let module = assemble(&format!(
        "{}%group = OpDecorationGroup\n{}{}",
        lines(|at| format!("OpDecorate %group Location {at}\n")),
        lines(|at| format!("OpGroupDecorate %group %t{at}\n")),
        lines(|at| format!("%t{at} = OpTypeStruct\n")),
    ));
    let linked = opt::link(&[LinkInput { name: "a", module: &module }], LinkOptions::default());
    for result in [run(&module, Step::FlattenDecorations), run(&module, Step::Speed), linked] {
        assert!(result.unwrap_err().to_string().contains("limit of 4194304 decorations"));
    }
}
