//! The graph analyses against their definitions, on random graphs and on large ones.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spirvkit_core::analysis::{Cfg, ConstructKind, Constructs, Dominators, Loops, Merge};

/// The blocks that paths from `starts` reach without entering `avoided`.
fn reached<'g>(starts: &[u32], avoided: Option<u32>, next: impl Fn(u32) -> &'g [u32]) -> Vec<u32> {
    let (mut found, mut pending) = (Vec::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !found.contains(&block) {
            found.push(block);
            pending.extend(next(block));
        }
    }
    found
}

fn graphs() -> impl Strategy<Value = Cfg> {
    (1u32..14).prop_flat_map(|count| {
        prop::collection::vec((0..count, 0..count), 0..3 * count as usize)
            .prop_map(move |edges| Cfg::from_edges(count as usize, &edges))
    })
}

fn blocks(cfg: &Cfg) -> std::ops::Range<u32> {
    0..cfg.block_count() as u32
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_dominator_is_on_every_path(cfg in graphs()) {
        let dominators = Dominators::new(&cfg);
        let frontiers = dominators.frontiers(&cfg);
        for a in blocks(&cfg) {
            let without = reached(&[0], Some(a), |block| cfg.successors(block));
            for b in blocks(&cfg) {
                prop_assert_eq!(dominators.dominates(a, b), cfg.is_reachable(b) && !without.contains(&b));
                prop_assert_eq!(dominators.children(a).contains(&b), dominators.immediate(b) == Some(a));
                let leads_to_b = cfg.predecessors(b).iter().any(|&source| dominators.dominates(a, source));
                prop_assert_eq!(frontiers[a].contains(&b), leads_to_b && !dominators.strictly_dominates(a, b));
            }
            let above = blocks(&cfg).filter(|&other| dominators.strictly_dominates(other, a));
            prop_assert_eq!(dominators.depth(a) as usize, above.count());
        }
    }

    #[test]
    fn a_post_dominator_is_on_every_way_out(cfg in graphs()) {
        let exits: Vec<_> = blocks(&cfg).filter(|&block| cfg.successors(block).is_empty()).collect();
        let all_end = reached(&exits, None, |block| cfg.predecessors(block)).len() == cfg.block_count();
        let post = Dominators::post(&cfg);
        for a in blocks(&cfg) {
            prop_assert!(post.dominates(a, a));
            let without = reached(&exits, Some(a), |block| cfg.predecessors(block));
            for b in blocks(&cfg).filter(|_| all_end) {
                prop_assert_eq!(post.dominates(a, b), !without.contains(&b));
            }
        }
    }

    #[test]
    fn a_loop_is_what_reaches_its_back_edges(cfg in graphs()) {
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        for header in blocks(&cfg) {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&source| dominators.dominates(header, source));
            let body = reached(&latches, Some(header), |block| cfg.predecessors(block));
            for block in blocks(&cfg).filter(|&block| cfg.is_reachable(block)) {
                let inside = body.contains(&block) || (block == header && !latches.is_empty());
                prop_assert_eq!(loops.contains(header, block), inside);
            }
            let around = loops.headers().iter().filter(|&&outer| loops.contains(outer, header));
            prop_assert_eq!(loops.depth(header) as usize, around.count());
        }
    }
}

#[test]
fn a_cycle_with_two_ways_in_is_irreducible() {
    let is_reducible = |edges| {
        let cfg = Cfg::from_edges(3, edges);
        Loops::new(&cfg, &Dominators::new(&cfg)).is_reducible()
    };
    assert!(is_reducible(&[(0, 1), (1, 2), (2, 1)]));
    assert!(!is_reducible(&[(0, 1), (0, 2), (1, 2), (2, 1)]));
}

#[test]
fn repeated_and_stray_edges_are_dropped() {
    let cfg = Cfg::from_edges(4, &[(0, 2), (0, 1), (0, 2), (0, 9), (9, 0), (3, 1)]);
    assert_eq!((cfg.successors(0), cfg.predecessors(1)), (&[2, 1][..], &[0, 3][..]));
    assert_eq!(cfg.reverse_post_order(), [0, 2, 1]);
    assert!(!Dominators::post(&Cfg::from_edges(0, &[])).dominates(0, 0));
}

#[test]
fn deeply_nested_loops_need_no_stack() {
    let count = 100_000;
    let edges = (1..count).map(|block| (block - 1, block)).chain((0..count / 2).map(|n| (count - 1 - n, n)));
    let cfg = Cfg::from_edges(count as usize, &Vec::from_iter(edges));
    let dominators = Dominators::new(&cfg);
    assert_eq!(dominators.depth(count - 1), count - 1);
    assert_eq!(Loops::new(&cfg, &dominators).depth(count / 2), count / 2);
    assert!(Dominators::post(&cfg).dominates(count - 1, 0));
}

#[test]
fn constructs_nest() {
    // A loop (1, continuing at 7, merging at 8) around a switch (2, merging at 6), whose first case
    // is an `if` (3, merging at 4) that may break out of the loop.
    let successors: [&[u32]; 10] = [&[1], &[2, 7, 8], &[3, 5, 6], &[8, 4], &[5], &[6], &[7], &[1], &[], &[6]];
    let cfg = Cfg::from_successors(10, |block| successors[block as usize].iter().copied());
    let constructs = Constructs::from_graph(&cfg, &Dominators::new(&cfg), |block| match block {
        1 => Some(Merge::Loop { merge: 8, continue_target: 7 }),
        2 => Some(Merge::Switch(6)),
        3 => Some(Merge::Selection(4)),
        _ => None,
    });
    let describe = |block| {
        let construct = constructs.innermost(block)?;
        let found = constructs.all()[construct as usize];
        Some((found.kind, found.entry, constructs.depth(construct)))
    };
    let expected = [
        None,
        Some((ConstructKind::Loop, 1, 0)),
        Some((ConstructKind::Switch, 2, 1)),
        Some((ConstructKind::Selection, 3, 3)),
        Some((ConstructKind::Case, 3, 2)),
        Some((ConstructKind::Case, 5, 2)),
        Some((ConstructKind::Loop, 1, 0)),
        Some((ConstructKind::Continue, 7, 1)),
        None,
        None,
    ];
    assert_eq!(Vec::from_iter((0..10).map(describe)), expected);
    assert_eq!(Vec::from_iter((0..10).filter(|&block| constructs.contains(1, block))), [2, 3, 4, 5]);
}
