//! Sharing a large module's text among threads, which write their pieces in order.

use std::io::{self, Write};
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use spirvkit_core::Module;

/// About as many instructions as fill a writer's buffer.
const PIECE: u32 = 1792;
/// Below this many instructions a thread costs more than it saves.
const INSTRUCTIONS_A_THREAD: u32 = 32_000;
/// Output is written by one at a time, so more would only wait.
const MOST_THREADS: usize = 4;
const YIELDS: u32 = 200;

pub(super) fn threads_for(module: &Module<'_>) -> usize {
    match (module.instruction_count() / INSTRUCTIONS_A_THREAD) as usize {
        0 | 1 => 1,
        useful => thread::available_parallelism().map_or(1, NonZero::get).min(useful).min(MOST_THREADS),
    }
}

struct Queue<W> {
    output: W,
    /// The piece whose turn it is.
    next: u32,
    failure: Option<io::Error>,
}

/// A writer that waits, before its first byte, until all earlier pieces are written.
struct Turn<'q, W> {
    piece: u32,
    queue: &'q Mutex<Queue<W>>,
    moved_on: &'q Condvar,
}

impl<W> Turn<'_, W> {
    fn wait(&self) -> MutexGuard<'_, Queue<W>> {
        let lock = || self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        // The turn usually comes sooner than a sleeping thread would wake.
        (0..YIELDS).take_while(|_| lock().next != self.piece).for_each(|_| thread::yield_now());
        self.moved_on
            .wait_while(lock(), |queue| queue.next != self.piece)
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl<W: Write> Write for Turn<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *self.wait() {
            Queue { failure: Some(failure), .. } => Err(failure.kind().into()),
            Queue { output, .. } => output.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.wait().output.flush()
    }
}

impl<W> Drop for Turn<'_, W> {
    fn drop(&mut self) {
        self.wait().next += 1;
        self.moved_on.notify_all();
    }
}

/// Writes the instructions below `count`. Each thread gets a writer of ranges from `new_writer`.
pub(super) fn write_in_order<F: FnMut(Range<u32>, &mut dyn Write) -> io::Result<()>>(
    threads: usize,
    count: u32,
    mut output: impl Write + Send,
    new_writer: impl Fn() -> F + Sync,
) -> io::Result<()> {
    if threads == 1 {
        return new_writer()(0..count, &mut output);
    }
    let (queue, moved_on) = (Mutex::new(Queue { output, next: 0, failure: None }), Condvar::new());
    let taken = AtomicU32::new(0);
    let work = || {
        let mut write = new_writer();
        let pieces = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
        for piece in pieces.take_while(|&piece| piece < count.div_ceil(PIECE)) {
            let mut turn = Turn { piece, queue: &queue, moved_on: &moved_on };
            if let Err(error) = write(piece * PIECE..(piece + 1) * PIECE, &mut turn) {
                turn.wait().failure.get_or_insert(error);
                return;
            }
        }
    };
    thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or(Ok(()), Err)
}
