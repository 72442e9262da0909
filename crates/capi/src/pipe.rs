//! Pipes, which the caller fills and empties between dispatches.

use spirvkit::run::{Pipe, PipeError};

use crate::boundary::{self, Failure, Out, Status, required, respond};
use crate::results::{Diagnostic, Text};

impl From<PipeError> for Failure {
    fn from(error: PipeError) -> Self {
        Self::new(Status::INVALID_VALUE, error)
    }
}

#[unsafe(no_mangle)]
extern "C" fn spirvkit_pipe_create(
    packet_size: u32,
    capacity: u32,
    pipe: Out<'_, Pipe>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let pipe = required(pipe, "pipe")?;
        *pipe = Box::into_raw(Box::new(Pipe::new(packet_size, capacity)?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spirvkit_pipe_destroy(_pipe: Option<Box<Pipe>>) {}

/// # Safety
/// `packets` is null or points to `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_pipe_write(
    pipe: Option<&Pipe>,
    packets: *const u8,
    size: usize,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let pipe = pipe.ok_or_else(|| Failure::null("pipe"))?;
        Ok(pipe.write(unsafe { boundary::array(packets, size, "packets") }?)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn spirvkit_pipe_drain(
    pipe: Option<&Pipe>,
    packets: Out<'_, Text>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let packets = required(packets, "packets")?;
        *packets = Text::give(pipe.ok_or_else(|| Failure::null("pipe"))?.drain());
        Ok(())
    })
}
