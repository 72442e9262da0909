//! Damaged modules get an answer or an error, never a panic.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spirvkit::analysis::{Cfg, Constructs, Dominators, Loops, Uses};
use spirvkit::reflect::{Reflection, control_flow_dot};
use spirvkit::{Header, Module};

use crate::{DEVICE_POINTERS, KERNEL, SHADERS, assemble};

fn damaged_modules() -> impl Strategy<Value = Vec<u32>> {
    let originals = [DEVICE_POINTERS, KERNEL, SHADERS].map(|source| assemble(source).into_words());
    let word = prop_oneof![6 => 0u32..100, 1 => any::<u32>(), 1 => Just(u32::MAX)];
    let edits = prop::collection::vec((any::<Index>(), word), 1..12);
    (prop::sample::select(originals.to_vec()), edits).prop_map(|(mut words, edits)| {
        let body = &mut words[Header::WORDS..];
        for (place, word) in edits {
            let old = &mut body[place.index(body.len())];
            // Most large words start an instruction: its word count stays, and its opcode changes.
            *old = if *old > 0xffff { *old & !0xffff | word & 0x1ff } else { word };
        }
        words
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damage_is_survived(words in damaged_modules()) {
        let (module, _) = Module::salvage(words.into()).unwrap();
        if let Ok(reflection) = Reflection::new(&module) {
            prop_assert!(reflection.to_string().starts_with("SPIR-V"));
            prop_assert_eq!(&reflection.to_json()["bytes"]["total"], module.bytes().len());
        }
        Uses::new(&module);
        for function in module.functions() {
            let cfg = Cfg::new(function);
            let loops = Loops::new(&cfg, &Dominators::new(&cfg));
            prop_assert!(loops.headers().iter().all(|&header| cfg.is_reachable(header)));
            Dominators::post(&cfg).frontiers(&cfg);
            Constructs::new(function);
            let dot = control_flow_dot(&[function], |id| id.to_string()).to_string();
            prop_assert!(dot.starts_with("digraph"));
        }
    }
}
