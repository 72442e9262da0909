//! The device queue: commands that kernels enqueue, their events, and the order in which they run.
//!
//! A command starts once its parent has ended and the events that it waits for are complete, which
//! satisfies all three enqueue flags. It is complete when it and all its descendants have ended.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crate::clock::{self, elapsed};
use spirvkit_core::limits::{MAX_DEVICE_EVENTS, MAX_QUEUED_COMMANDS};

/// OpenCL C's codes for why a command was not enqueued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    InvalidEventWaitList = -57,
    EventAllocationFailure = -100,
    InvalidQueue = -102,
    InvalidRange = -160,
    QueueFull = -161,
    InvalidArgumentSize = -51,
}

/// An event's handle. It is neither zero nor all ones, which both mean no event.
pub(crate) type Event = u32;

/// The time from a command's start to its end, and to its completion.
pub(crate) type Times = [Duration; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Complete,
    Failed,
}

/// A command or a user event.
struct Node<Work> {
    work: Option<Work>,
    is_user: bool,
    /// How often kernels hold its event.
    references: u32,
    parent: Option<Event>,
    /// How many events it still waits for.
    awaited: usize,
    waiters: Vec<Event>,
    /// How many of itself and its children are not done.
    unfinished: usize,
    has_failed: bool,
    outcome: Option<Outcome>,
    started: Option<Instant>,
    times: Times,
    /// The address for its times.
    profile: Option<u64>,
}

pub(crate) struct Queue<Work> {
    nodes: BTreeMap<Event, Node<Work>>,
    last: Event,
    running: Option<Event>,
    /// What the running kernel has enqueued since its last marker that waits for everything.
    recent: Vec<Event>,
    ready: VecDeque<Event>,
    commands: usize,
    profiles: Vec<(u64, Times)>,
}

impl<Work> Default for Queue<Work> {
    fn default() -> Self {
        let (nodes, recent, ready, profiles) = Default::default();
        Self { nodes, last: 0, running: None, recent, ready, commands: 0, profiles }
    }
}

impl<Work> Queue<Work> {
    fn add(&mut self, work: Option<Work>, is_user: bool, references: u32) -> Event {
        self.last = self.last % (Event::MAX - 1) + 1;
        let node = Node {
            work,
            is_user,
            references,
            parent: self.running.filter(|_| !is_user),
            awaited: 0,
            waiters: Vec::new(),
            unfinished: 1,
            has_failed: false,
            outcome: None,
            started: None,
            times: Times::default(),
            profile: None,
        };
        self.nodes.insert(self.last, node);
        self.last
    }

    fn held(&mut self, event: Event) -> Option<&mut Node<Work>> {
        self.nodes.get_mut(&event).filter(|node| node.references > 0)
    }

    fn has_room_for_event(&self) -> bool {
        self.nodes.len() - self.commands < MAX_DEVICE_EVENTS
    }

    /// Enqueues a kernel, or without `work` a marker. With `retain` the caller holds its event.
    pub fn enqueue(&mut self, work: Option<Work>, wait: &[Event], retain: bool) -> Result<Event, Refusal> {
        if !wait.iter().all(|&event| self.is_valid(event)) {
            return Err(Refusal::InvalidEventWaitList);
        } else if self.commands >= MAX_QUEUED_COMMANDS {
            return Err(Refusal::QueueFull);
        } else if retain && !self.has_room_for_event() {
            return Err(Refusal::EventAllocationFailure);
        }
        let wait =
            if work.is_none() && wait.is_empty() { std::mem::take(&mut self.recent) } else { wait.to_vec() };
        let event = self.add(work, false, retain.into());
        let (mut awaited, mut has_failed) = (0, false);
        for earlier in wait {
            let Some(earlier) = self.nodes.get_mut(&earlier) else { continue };
            has_failed |= earlier.outcome == Some(Outcome::Failed);
            if earlier.outcome.is_none() {
                earlier.waiters.push(event);
                awaited += 1;
            }
        }
        self.nodes.entry(event).and_modify(|node| (node.awaited, node.has_failed) = (awaited, has_failed));
        if let Some(parent) = self.running.and_then(|parent| self.nodes.get_mut(&parent)) {
            parent.unfinished += 1;
        }
        self.ready.extend((awaited == 0).then_some(event));
        self.recent.push(event);
        self.commands += 1;
        Ok(event)
    }

    pub fn create_user_event(&mut self) -> Option<Event> {
        self.has_room_for_event().then(|| self.add(None, true, 1))
    }

    pub fn is_valid(&mut self, event: Event) -> bool {
        self.held(event).is_some()
    }

    pub fn retain(&mut self, event: Event) -> Option<()> {
        self.held(event).map(|node| node.references = node.references.saturating_add(1))
    }

    pub fn release(&mut self, event: Event) -> Option<()> {
        let node = self.held(event)?;
        node.references -= 1;
        if node.references == 0 && (node.outcome.is_some() || node.is_user && node.waiters.is_empty()) {
            self.nodes.remove(&event);
        }
        Some(())
    }

    /// Completes a user event that is still open. A negative status ends whatever waits for it unrun.
    pub fn set_status(&mut self, event: Event, status: i32) -> Option<()> {
        self.held(event).filter(|node| node.is_user && node.outcome.is_none())?.has_failed = status < 0;
        self.finish(event);
        Some(())
    }

    /// Asks for a command's times to be written at `address` when it is complete.
    pub fn capture(&mut self, event: Event, address: u64) -> Option<()> {
        let node = self.held(event).filter(|node| !node.is_user)?;
        node.profile = Some(address);
        let known = node.outcome.map(|_| (address, node.times));
        self.profiles.extend(known);
        Some(())
    }

    /// Notes that the running kernel has ended.
    pub fn end_running(&mut self) {
        self.recent.clear();
        let Some(event) = self.running.take() else { return };
        self.nodes.entry(event).and_modify(|node| node.times[0] = elapsed(node.started));
        self.finish(event);
    }

    /// Starts the next kernel that can run.
    pub fn start_next(&mut self) -> Option<Work> {
        while let Some(event) = self.ready.pop_front() {
            let node = self.nodes.get_mut(&event)?;
            node.started = clock::now();
            if let Some(work) = node.work.take().filter(|_| !node.has_failed) {
                self.running = Some(event);
                return Some(work);
            }
            self.finish(event);
        }
        None
    }

    /// The times that have become due, with their addresses.
    pub fn take_profiles(&mut self) -> Vec<(u64, Times)> {
        std::mem::take(&mut self.profiles)
    }

    /// Takes out the kernels that have not started.
    pub fn take_waiting(&mut self) -> Vec<Work> {
        self.nodes.values_mut().filter_map(|node| node.work.take()).collect()
    }

    /// Counts one part of a node as done, and passes completion on to its waiters and ancestors.
    fn finish(&mut self, first: Event) {
        let mut next = Some((first, false));
        while let Some((event, has_failed)) = next.take() {
            let Some(node) = self.nodes.get_mut(&event) else { return };
            node.has_failed |= has_failed;
            node.unfinished -= 1;
            if node.unfinished > 0 {
                return;
            }
            let has_failed = node.has_failed;
            node.outcome = Some(if has_failed { Outcome::Failed } else { Outcome::Complete });
            node.times[1] = elapsed(node.started);
            self.profiles.extend(node.profile.map(|address| (address, node.times)));
            self.commands -= usize::from(!node.is_user);
            next = node.parent.map(|parent| (parent, has_failed));
            let waiters = std::mem::take(&mut node.waiters);
            if node.references == 0 {
                self.nodes.remove(&event);
            }
            waiters.into_iter().for_each(|waiter| self.wake(waiter, has_failed));
        }
    }

    fn wake(&mut self, event: Event, has_failed: bool) {
        let Some(node) = self.nodes.get_mut(&event) else { return };
        node.has_failed |= has_failed;
        node.awaited -= 1;
        self.ready.extend((node.awaited == 0).then_some(event));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(queue: &mut Queue<char>) -> Option<char> {
        queue.end_running();
        queue.start_next()
    }

    #[test]
    fn an_event_completes_with_its_descendants() {
        let mut queue = Queue::default();
        let first = queue.enqueue(Some('a'), &[], true).unwrap();
        queue.enqueue(Some('b'), &[first], false).unwrap();
        let marker = queue.enqueue(None, &[], true).unwrap();
        queue.enqueue(Some('d'), &[marker], false).unwrap();
        queue.capture(first, 64).unwrap();
        queue.release(first).unwrap();
        assert_eq!(queue.enqueue(Some('x'), &[first], false), Err(Refusal::InvalidEventWaitList));
        assert_eq!(step(&mut queue), Some('a'));
        queue.enqueue(Some('c'), &[], false).unwrap();
        assert_eq!(step(&mut queue), Some('c'));
        assert!(queue.take_profiles().is_empty());
        assert_eq!([(); 3].map(|()| step(&mut queue)), [Some('b'), Some('d'), None]);
        assert!(matches!(queue.take_profiles()[..], [(64, [end, complete])] if end <= complete));
    }

    #[test]
    fn user_events_hold_back_or_cancel() {
        let mut queue = Queue::default();
        let gates = [(); 3].map(|()| queue.create_user_event().unwrap());
        for (gate, name) in gates.into_iter().zip('a'..) {
            queue.enqueue(Some(name), &[gate], false).unwrap();
        }
        queue.set_status(gates[0], -1).unwrap();
        queue.set_status(gates[1], 0).unwrap();
        assert_eq!(queue.set_status(gates[1], 0), None);
        assert_eq!([(); 2].map(|()| step(&mut queue)), [Some('b'), None]);
        assert_eq!(queue.take_waiting(), ['c']);
    }
}
