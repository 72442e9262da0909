//! Structured selections and loops (section 2.11), and the phis that go with them.

use super::{BuildError, Builder, Definition, LoopControl, NextResult};
use crate::Id;
use crate::spec::SelectionControl;

/// Structured control flow. Each helper leaves its merge block current. A closure may end its last
/// block itself, with a return for one.
impl Builder {
    /// Runs what `then` adds if `condition` holds.
    pub fn if_then(&mut self, condition: Id, then: impl FnOnce(&mut Self)) {
        let (taken, merge) = (self.new_block(), self.new_block());
        self.selection_merge(merge, SelectionControl::None);
        self.branch_conditional(condition, taken, merge, &[]);
        self.arm(taken, merge, |b| {
            then(b);
            []
        });
        self.switch_to(merge);
    }

    /// Runs what `then` or `otherwise` adds, and returns a phi for each value that they yield.
    pub fn if_else<const N: usize>(
        &mut self,
        condition: Id,
        then: impl FnOnce(&mut Self) -> [Id; N],
        otherwise: impl FnOnce(&mut Self) -> [Id; N],
    ) -> [Id; N] {
        let [first, second, merge] = [(); 3].map(|()| self.new_block());
        self.selection_merge(merge, SelectionControl::None);
        self.branch_conditional(condition, first, second, &[]);
        let arms = [self.arm(first, merge, then), self.arm(second, merge, otherwise)];
        self.switch_to(merge);
        std::array::from_fn(|index| {
            let incoming: Vec<_> =
                arms.iter().filter_map(|&(values, end)| Some((values[index], end?))).collect();
            match incoming.first() {
                Some(&(value, _)) => self.phi_like(value, &incoming),
                None => self.type_of(arms[0].0[index]).map_or(Id::NONE, |ty| self.undef(ty)),
            }
        })
    }

    /// Repeats what `body` adds while `condition` yields true.
    ///
    /// The loop carries values, `initial` at first: both closures get them, `body` yields the next
    /// ones, and the last ones are returned.
    pub fn while_loop<const N: usize>(
        &mut self,
        initial: [Id; N],
        condition: impl FnOnce(&mut Self, [Id; N]) -> Id,
        body: impl FnOnce(&mut Self, [Id; N]) -> [Id; N],
    ) -> [Id; N] {
        self.repeat(initial, condition, body).0
    }

    /// Repeats what `body` adds for each unsigned integer from `start` up to but not including
    /// `end`. It carries values as [`Self::while_loop`] does.
    pub fn for_range<const N: usize>(
        &mut self,
        start: Id,
        end: Id,
        initial: [Id; N],
        body: impl FnOnce(&mut Self, Id, [Id; N]) -> [Id; N],
    ) -> [Id; N] {
        let before = self.current_block().unwrap_or_default();
        let (ty, boolean) = (self.value_type(start), self.type_bool());
        // The body may ask for the index's type before its phi is added.
        let (one, index) = (self.constant(ty, 1), self.new_id(Definition::Local(ty)));
        let mut next = index;
        let (values, header, back) = self.repeat(
            initial,
            |b, _| b.u_less_than(boolean, index, end),
            |b, values| {
                let values = body(b, index, values);
                if b.is_block_open() {
                    next = b.i_add(ty, index, one);
                }
                values
            },
        );
        self.next = NextResult::Given(index);
        self.append_to(header, |b| b.phi(ty, &[(start, before), (next, back)]));
        values
    }

    /// [`Self::while_loop`], also giving the loop's header and the block that branches back to it.
    fn repeat<const N: usize>(
        &mut self,
        initial: [Id; N],
        condition: impl FnOnce(&mut Self, [Id; N]) -> Id,
        body: impl FnOnce(&mut Self, [Id; N]) -> [Id; N],
    ) -> ([Id; N], Id, Id) {
        let before = self.current_block().unwrap_or_default();
        let [header, test, repeated, back, merge] = [(); 5].map(|()| self.new_block());
        self.branch(header);
        self.switch_to(header);
        let values = initial.map(|value| self.phi_like(value, &[(value, before)]));
        self.loop_merge(merge, back, LoopControl::NONE);
        self.branch(test);
        self.switch_to(test);
        let goes_on = condition(self, values);
        self.branch_conditional(goes_on, repeated, merge, &[]);
        let (next, end) = self.arm(repeated, back, |b| body(b, values));
        self.switch_to(back);
        self.branch(header);
        for (phi, next) in values.into_iter().zip(if end.is_some() { next } else { values }) {
            self.add_incoming(phi, next, back);
        }
        self.switch_to(merge);
        (values, header, back)
    }

    /// Fills a block and leads it to `then`. Gives the block that does so, unless `calls` ended it.
    fn arm<const N: usize>(
        &mut self,
        block: Id,
        then: Id,
        calls: impl FnOnce(&mut Self) -> [Id; N],
    ) -> ([Id; N], Option<Id>) {
        self.switch_to(block);
        let values = calls(self);
        let end = self.current_block().filter(|_| self.is_block_open());
        if end.is_some() {
            self.branch(then);
        }
        (values, end)
    }

    fn phi_like(&mut self, value: Id, incoming: &[(Id, Id)]) -> Id {
        let ty = self.value_type(value);
        self.phi(ty, incoming)
    }

    fn value_type(&mut self, value: Id) -> Id {
        self.type_of(value).unwrap_or_else(|| {
            self.fail(BuildError::Expected { id: value, sort: "a value that has been defined" });
            Id::NONE
        })
    }
}
