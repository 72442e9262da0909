//! Random programs give the same results before and after. `SPIRVKIT_PROGRAMS=N` makes a longer run.

use spirvkit::opt::Step;

use crate::programs::{Flavor, Random, program};
use crate::{apply, assemble, assert_valid, execute};

pub const STEPS: [Step; 14] = [
    Step::Speed,
    Step::Size,
    Step::LegalizeHlsl,
    Step::Inline,
    Step::MergeReturns,
    Step::Promote,
    Step::PrivateToLocal,
    Step::Simplify,
    Step::TidyFlow,
    Step::ConvertIfs,
    Step::Unroll,
    Step::RemoveDead,
    Step::RemoveDuplicates,
    Step::CompactIds,
];

/// Each has 8 words of the buffer to itself.
const INVOCATIONS: u64 = 8;

fn compare(flavor: Flavor) {
    let count = std::env::var("SPIRVKIT_PROGRAMS").map_or(15, |count| count.parse().unwrap());
    for seed in 0..count {
        let (module, mut random) = (assemble(&program(seed, flavor)), Random(seed));
        assert_valid(&module, &format!("seed {seed}"));
        let input: Vec<_> = (0..INVOCATIONS * 8)
            .map(|_| {
                let bits = 1 + random.below(31);
                random.below(1 << bits) as u32
            })
            .collect();
        let expected = execute(&module, INVOCATIONS, &input);
        let mixed: Vec<_> = (0..1 + random.below(6)).map(|_| random.pick(&STEPS[3..])).collect();
        for steps in [&STEPS[..1], &[random.pick(&STEPS[1..3])], &mixed] {
            let (optimized, what) = (apply(&module, steps), format!("seed {seed} after {steps:?}"));
            assert_valid(&optimized, &what);
            assert_eq!(execute(&optimized, INVOCATIONS, &input), expected, "{what}");
        }
    }
}

#[test]
fn kernels_keep_their_results() {
    compare(Flavor::Kernel);
}

#[test]
fn shaders_keep_their_results() {
    compare(Flavor::Shader);
}
