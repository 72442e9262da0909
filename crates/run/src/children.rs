//! The kernels that a dispatch enqueues. They run one after the other once it has ended.

use std::sync::{Arc, PoisonError};

use crate::grid::Grid;
use crate::ir::Site;
use crate::launch::Launch;
use crate::queue::Queue;
use crate::region::{RegionId, Space};
use crate::{Dispatch, Finding, Report, Rule};

/// What one `OpEnqueueKernel` runs, and the regions that its parameters point to.
#[derive(Clone)]
pub(crate) struct Invoke {
    pub function: usize,
    pub site: Site,
    pub block: RegionId,
    pub locals: Arc<[RegionId]>,
}

pub(crate) struct Child {
    pub invoke: Invoke,
    pub grid: Grid,
    /// A copy of the values that the block has captured.
    pub block: Vec<u8>,
    pub local_sizes: Vec<u64>,
    /// The global id of the work-item that enqueued it.
    pub parent: [u64; 3],
}

impl Launch<'_> {
    fn own_queue(&mut self) -> &mut Queue<Child> {
        self.queue.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs all that was enqueued, and adds what comes of it to `report`.
    pub fn run_children(&mut self, dispatch: &Dispatch<'_>, report: &mut Report) {
        loop {
            self.own_queue().end_running();
            let next = self.own_queue().start_next();
            self.write_profiles();
            let Some(child) = next else { break };
            if self.is_out_of_time() {
                let is_known = report.findings.iter().any(|finding| finding.rule == Rule::Timeout);
                let finding = self.about(
                    &child,
                    Rule::Timeout,
                    "time ran out before the kernel that it enqueued began",
                );
                return report.findings.extend((!is_known).then_some(finding));
            }
            self.restart(&child);
            let log = self.run(dispatch);
            absorb(report, self.report(log));
        }
        let stuck = self.own_queue().take_waiting();
        let why = "the kernel that it enqueued never ran: it waits for an event that nothing completes";
        let findings = stuck.iter().map(|child| self.about(child, Rule::InvalidObject, why));
        findings.for_each(|finding| fold(&mut report.findings, finding));
    }

    fn restart(&mut self, child: &Child) {
        let Invoke { function, block, locals, .. } = &child.invoke;
        self.memory[block.index()].bytes.write(0, &child.block);
        locals
            .iter()
            .zip(&child.local_sizes)
            .for_each(|(region, &size)| self.memory[region.index()].size = size);
        let pointer = |region: &RegionId| [self.memory[region.index()].base, region.0.into()];
        self.values = [*block].iter().chain(&**locals).flat_map(pointer).collect();
        // With the check for uninitialised values, each parameter has a shadow too.
        self.values.resize(self.kernel.code.functions[*function].parameters.len(), 0);
        (self.function, self.grid) = (*function, child.grid.clone());
        *self.next_batch.get_mut() = 0;
    }

    fn write_profiles(&mut self) {
        for (address, times) in self.own_queue().take_profiles() {
            let (mapped, times) =
                (self.memory[self.locate(address).index()], times.map(|time| time.as_nanos() as u64));
            let offset = address.wrapping_sub(mapped.base);
            if mapped.space == Space::Global
                && mapped.bytes.is_writable()
                && offset.saturating_add(16) <= mapped.size
            {
                mapped.bytes.put(offset as usize, times);
            }
        }
    }

    fn about(&self, child: &Child, rule: Rule, what: &str) -> Finding {
        let [x, y, z] = child.parent;
        Finding {
            rule,
            message: format!("work-item ({x},{y},{z}): {what}"),
            work_item: child.parent,
            count: 1,
            location: self.kernel.location(child.invoke.site),
            memory: None,
            related: None,
        }
    }
}

fn absorb(report: &mut Report, child: Report) {
    for finding in child.findings {
        fold(
            &mut report.findings,
            Finding { message: format!("in an enqueued kernel, {}", finding.message), ..finding },
        );
    }
    report.output.extend(child.output);
    report.written.iter_mut().zip(child.written).for_each(|(own, other)| *own |= other);
}

fn fold(findings: &mut Vec<Finding>, new: Finding) {
    match findings.iter_mut().find(|known| known.rule == new.rule && known.location == new.location) {
        Some(known) => known.count += new.count,
        None => findings.push(new),
    }
}
