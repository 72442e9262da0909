//! Running kernels on the caller's memory.

use std::ffi::c_char;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use spirvkit::checked;
use spirvkit::run::{Checks, Dispatch, HostMemory, Kernel, Options};

use crate::argument::Given;
use crate::boundary::{self, Failure, Out, Outcome, Status, optional, required, respond};
use crate::results::{Diagnostic, Text};
use crate::tools::{Constant, specializations};

/// `spirvkit_kernel_options`
#[repr(C)]
struct Settings {
    entry: *const c_char,
    constants: *const Constant,
    constant_count: usize,
    subgroup_size: u32,
    checks_races: bool,
    checks_uninit: bool,
}

/// `spirvkit_grid`
#[repr(C)]
struct Grid {
    dimensions: u32,
    global: [u64; 3],
    local: [u64; 3],
    offset: [u64; 3],
    threads: u32,
    timeout_ms: u32,
}

impl Grid {
    fn dispatch(&self) -> Outcome<Dispatch<'static>> {
        let count @ 1..=3 = self.dimensions as usize else {
            return Err(Failure::new(Status::INVALID_VALUE, "a grid has 1 to 3 dimensions"));
        };
        let mut dispatch = Dispatch::new(&self.global[..count]).offset(&self.offset[..count]);
        if self.local != [0; 3] {
            dispatch = dispatch.local(&self.local[..count]);
        }
        if self.threads != 0 {
            dispatch = dispatch.threads(self.threads as usize);
        }
        if self.timeout_ms != 0 {
            dispatch = dispatch.timeout(Duration::from_millis(self.timeout_ms.into()));
        }
        Ok(dispatch)
    }
}

/// # Safety
/// `words` is null or points to `count` words, and the settings' pointers are null or valid.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_kernel_create(
    words: *const u32,
    count: usize,
    settings: Option<&Settings>,
    kernel: Out<'_, Mutex<Kernel>>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let kernel = required(kernel, "kernel")?;
        let mut options = Options::default();
        if let Some(settings) = settings {
            options.entry = unsafe { boundary::string(settings.entry) };
            options.specializations =
                unsafe { specializations(settings.constants, settings.constant_count) }?;
            options.checks = Checks { races: settings.checks_races, uninit: settings.checks_uninit };
            options.subgroup_size = Some(settings.subgroup_size).filter(|&size| size != 0);
        }
        let prepared = checked::kernel(&unsafe { boundary::module(words, count) }?, None, &options)?;
        *kernel = Box::into_raw(Box::new(Mutex::new(prepared)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spirvkit_kernel_destroy(_kernel: Option<Box<Mutex<Kernel>>>) {}

/// # Safety
/// `given` is null or points to `count` arguments, whose memory nothing else writes during the call.
#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkit_kernel_dispatch(
    kernel: Option<&Mutex<Kernel>>,
    grid: Option<&Grid>,
    given: *const Given,
    count: usize,
    printed: Out<'_, Text>,
    diagnostic: Out<'_, Diagnostic>,
) -> Status {
    respond(diagnostic, || {
        let printed = optional(printed);
        let kernel = kernel.ok_or_else(|| Failure::null("kernel"))?;
        let mut kernel = kernel.lock().unwrap_or_else(PoisonError::into_inner);
        let dispatch = grid.ok_or_else(|| Failure::null("grid"))?.dispatch()?;
        let given = unsafe { boundary::array(given, count, "arguments") }?;
        let mut memory: Vec<_> = given.iter().map(|given| unsafe { given.memory() }).collect();
        HostMemory::share(&mut memory).map_err(checked::Error::from)?;
        let arguments = given.iter().zip(memory).map(|(given, memory)| unsafe { given.argument(memory) });
        let mut arguments: Vec<_> = arguments.collect::<Outcome<_>>()?;
        let report = kernel.dispatch(&dispatch, &mut arguments).map_err(checked::Error::from)?;
        printed.into_iter().for_each(|printed| *printed = Text::give(&*report.output));
        let Some(first) = report.findings.first() else { return Ok(()) };
        let lines: Vec<_> = report.findings.iter().map(ToString::to_string).collect();
        Err(Failure::new(Status::INVALID_DATA, lines.join("\n"))
            .at_instruction(Some(first.location.instruction)))
    })
}
