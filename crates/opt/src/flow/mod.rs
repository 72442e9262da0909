//! Changes to control flow. Each leaves its [`Body`] up to date and structured flow structured.

mod exits;
mod join;
mod once;
mod prune;
mod returns;
mod select;
mod unroll;

pub use join::join_blocks;
pub use prune::{fold_branch, prune, prune_unreachable};
pub use returns::merge_returns;
pub use select::convert_ifs;
pub use unroll::unroll_loops;

use spirvkit_core::analysis::{Construct, Merge};
use spirvkit_core::spec::Op;

use crate::body::{Body, Nest};
use crate::work::Work;

/// Each round can undo one level of nesting. A fixed number keeps the cost linear.
const TIDYING_ROUNDS: usize = 8;

/// Takes out blocks and constructs that serve nothing, and with `selects` small `if`s too.
/// Returns whether values may simplify further as a result.
pub fn tidy(work: &mut Work<'_>, body: &mut Body, selects: bool) -> bool {
    let mut simplifies = false;
    for _ in 0..TIDYING_ROUNDS {
        if body.blocks.len() == 1 {
            break;
        }
        let mut changed = once::dissolve_constructs(work, body);
        changed |= join_blocks(work, body);
        if selects && convert_ifs(work, body) {
            (changed, simplifies) = (true, true);
        }
        changed |= join::skip_empty_blocks(work, body);
        if !changed {
            break;
        }
    }
    simplifies
}

/// What headers name a block as.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Role {
    is_merge: bool,
    /// The header of the loop that it is the continue target of.
    continues: Option<u32>,
    /// Whether a branch to it is a `break` or a `continue`.
    is_exit: bool,
}

impl Role {
    fn is_plain(self) -> bool {
        self == Self::default()
    }
}

fn roles(work: &Work<'_>, body: &Body) -> Vec<Role> {
    let mut roles = vec![Role::default(); body.blocks.len()];
    for (header, _) in body.numbered() {
        let (merge, is_exit) = match body.merge(work, header) {
            None => continue,
            Some(Merge::Selection(merge)) => (merge, false),
            Some(Merge::Switch(merge)) => (merge, true),
            Some(Merge::Loop { merge, continue_target }) => {
                roles[continue_target as usize].continues = Some(header);
                roles[continue_target as usize].is_exit |= continue_target != header;
                (merge, true)
            }
        };
        roles[merge as usize].is_merge = true;
        roles[merge as usize].is_exit |= is_exit;
    }
    roles
}

/// Whether a loop's continue target could be an ordinary block: only the end of the loop's body
/// goes there, and no `continue`.
fn is_reached_straight(body: &Body, nest: &Nest, loop_construct: u32) -> bool {
    let Construct { header, merge, continue_target, .. } = nest.constructs.all()[loop_construct as usize];
    continue_target.is_some_and(|target| match *body.cfg.predecessors(target) {
        _ if target == header => true,
        [source] => {
            nest.constructs.innermost(source) == Some(loop_construct)
                && body.cfg.successors(source).iter().all(|next| [target, merge].contains(next))
        }
        _ => false,
    })
}

/// Whether a block that `header` names is the target of a conditional branch inside its construct,
/// which would be unstructured without the header.
fn is_left_early(work: &Work<'_>, body: &Body, header: u32, named: u32) -> bool {
    let is_conditional = |&source: &u32| source != header && work.op(body.block(source).end) != Op::Branch;
    work.facts.structured && body.cfg.predecessors(named).iter().any(is_conditional)
}
