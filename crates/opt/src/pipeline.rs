//! The order in which `-O`, `-Os` and `--legalize-hlsl` apply the passes.

use crate::body::Body;
use crate::dead::{self, Sweep};
use crate::duplicates::{self, Structures};
use crate::inline::{Inliner, Policy};
use crate::work::Work;
use crate::{flow, promote, resources, simplify, storage};

/// How often at most the passes run on a function. Most need one or two rounds; each level of
/// unrolled loops needs another.
const MOST_ROUNDS: usize = 12;

pub fn optimize(work: &mut Work<'_>, policy: Policy) {
    duplicates::unify(work, Structures::Keep);
    optimize_functions(work, policy);
    if storage::localize_privates(work) {
        optimize_functions(work, policy);
    }
}

pub fn legalize_hlsl(work: &mut Work<'_>) {
    work.scalar_replacement_limit = u32::MAX;
    optimize(work, Policy::Always);
    storage::fix_pointer_classes(work);
    storage::fix_interpolants(work);
    resources::flatten_arrays(work);
    optimize_functions(work, Policy::Never);
}

fn optimize_functions(work: &mut Work<'_>, policy: Policy) {
    each_function(work, policy, |work, body, budget| {
        let mut nothing = 0;
        optimize_function(work, body, if policy == Policy::Size { &mut nothing } else { budget });
    });
    dead::remove_dead_globals(work, Sweep::Everything);
}

/// Inlines into each function by `policy` and hands it to `change`, with the growth budget.
pub fn each_function(
    work: &mut Work<'_>,
    policy: Policy,
    mut change: impl FnMut(&mut Work<'_>, &mut Body, &mut usize),
) {
    let mut inliner = Inliner::new(work, policy);
    while let Some(mut body) = inliner.next(work) {
        change(work, &mut body, &mut inliner.budget);
    }
}

fn optimize_function(work: &mut Work<'_>, body: &mut Body, budget: &mut usize) {
    let (mut is_unsettled, mut has_variables) = (true, true);
    for _ in 0..MOST_ROUNDS {
        if has_variables {
            let promoted = promote::promote(work, body);
            (is_unsettled, has_variables) = (is_unsettled || promoted.any, promoted.leftovers);
        }
        if !is_unsettled {
            break;
        }
        is_unsettled = simplify::simplify(work, body);
        dead::remove_dead_code(work, body);
        is_unsettled |= flow::tidy(work, body, true);
        is_unsettled |= flow::unroll_loops(work, body, budget);
    }
}
