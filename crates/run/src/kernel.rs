//! Prepare once, dispatch many times.

use std::fmt;
use std::time::Duration;

use spirvkit_core::{Id, Module};
use spirvkit_eval::{Scalar, Specialization};

use crate::launch::Launch;
use crate::lower::Slot;
use crate::prepared::Prepared;
use crate::region::{Region, RegionId, Space};
use crate::{Argument, Finding, ImageType, Parameter, ParameterKind, Pipe, Result};

/// The checks that cost time and memory. Bounds, alignment and barriers are always checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// Data races in global and local memory.
    pub races: bool,
    /// Uninitialised values that reach a branch, an address or an output.
    pub uninit: bool,
}

impl Checks {
    /// Every check.
    pub const ALL: Self = Self { races: true, uninit: true };
}

/// How a [`Kernel`] is prepared.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The entry point. It may be left out if the module has only one that can run.
    pub entry: Option<String>,
    /// Values for specialisation constants.
    pub specializations: Vec<Specialization>,
    /// What is checked besides what always is.
    pub checks: Checks,
    /// A power of two up to 128. The default is what the kernel requires, or else 32.
    pub subgroup_size: Option<u32>,
    /// How many more buffers follow the kernel's own arguments, to be reached by [`Kernel::address_of`].
    pub extra_buffers: usize,
}

/// The work-items to run, and how.
#[derive(Clone, Default)]
pub struct Dispatch<'p> {
    pub(crate) global: Vec<u64>,
    pub(crate) local: Vec<u64>,
    pub(crate) offset: Vec<u64>,
    pub(crate) threads: Option<usize>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) progress: Option<&'p dyn Fn(f64)>,
    pub(crate) interrupt: Option<&'p (dyn Fn() -> bool + Sync)>,
}

impl<'p> Dispatch<'p> {
    /// This many work-items in each of up to three dimensions. For a shader too it counts invocations.
    pub fn new(global: impl Into<Vec<u64>>) -> Self {
        Self { global: global.into(), ..Self::default() }
    }

    /// The work-group size. The default is what the kernel requires, or else one that divides the grid.
    pub fn local(self, local: impl Into<Vec<u64>>) -> Self {
        Self { local: local.into(), ..self }
    }

    /// The global id of the first work-item.
    pub fn offset(self, offset: impl Into<Vec<u64>>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// The most threads to use. The default is all of the current rayon pool.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Stops after this long, with a finding that says where.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Stops as at a timeout once `is_wanted` gives true. Every thread that runs work-items asks it often,
    /// and the calling thread keeps asking until all are done.
    pub fn interrupt(self, is_wanted: &'p (dyn Fn() -> bool + Sync)) -> Self {
        Self { interrupt: Some(is_wanted), ..self }
    }

    /// Calls `progress` now and then, on the calling thread, with the share of work-items that is done.
    pub fn progress(self, progress: &'p dyn Fn(f64)) -> Self {
        Self { progress: Some(progress), ..self }
    }
}

/// What came of a dispatch, besides what is in the buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the findings say whether the kernel is faulty"]
pub struct Report {
    /// The faults, sorted by work-item.
    pub findings: Vec<Finding>,
    /// What the kernel printed, sorted by work-item.
    pub output: Vec<u8>,
    /// For each argument, whether the kernel wrote to it.
    pub written: Vec<bool>,
}

/// An entry point that is ready to run. Its program-scope variables keep their values between dispatches.
pub struct Kernel {
    prepared: Prepared,
    variables: Vec<(RegionId, Vec<u8>)>,
}

impl Kernel {
    /// Prepares an entry point of a valid module.
    pub fn new(module: &Module<'_>, options: &Options) -> Result<Self> {
        let mut prepared = Prepared::new(module, options)?;
        let is_variable = |region: &Region| region.space == Space::Global && !region.is_read_only;
        let variables = (0..).zip(&mut prepared.regions).filter(|(_, region)| is_variable(region));
        let variables =
            variables.filter_map(|(id, region)| Some((RegionId(id), region.contents.take()?))).collect();
        Ok(Self { prepared, variables })
    }

    /// What a dispatch must give it. A shader has its bindings in order, and then its push constants.
    pub fn parameters(&self) -> &[Parameter] {
        &self.prepared.parameters
    }

    /// The parameters as a few lines of text.
    pub fn signature(&self) -> String {
        self.prepared.signature()
    }

    /// What the module says of the parameter with this index, if that is an image.
    pub fn image_type(&self, parameter: usize) -> Option<ImageType> {
        let ParameterKind::Object { declaration, .. } = self.parameters().get(parameter)?.kind else {
            return None;
        };
        ImageType::of(&self.prepared.module, declaration)
    }

    /// The pipe of each `OpConstantPipeStorage` that it uses. Two kernels share one if both are given the same.
    pub fn stored_pipes(&mut self) -> &mut [(Id, Pipe)] {
        &mut self.prepared.pipes
    }

    /// The work-group size that it requires.
    pub fn work_group_size(&self) -> Option<[u64; 3]> {
        self.prepared.local_size
    }

    /// The address that the kernel sees for the buffer of an argument, to put into other arguments.
    /// Only modules with 64-bit addresses have one before a dispatch.
    pub fn address_of(&self, argument: usize) -> Option<u64> {
        let (Slot::Pointer(region) | Slot::Region(region)) = self.prepared.slots.get(argument)? else {
            return None;
        };
        (self.prepared.address == Scalar::I64).then(|| self.prepared.regions[region.index()].base)
    }

    /// Runs the work-items. A faulty kernel is not an error: see [`Report::findings`].
    pub fn dispatch(&mut self, dispatch: &Dispatch<'_>, arguments: &mut [Argument<'_>]) -> Result<Report> {
        let mut launch = Launch::new(&self.prepared, &mut self.variables, dispatch, arguments)?;
        let mut report = launch.report(launch.run(dispatch));
        launch.run_children(dispatch, &mut report);
        launch.check_memory().map(|()| report)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.prepared.name)
            .field("parameters", &self.parameters())
            .finish_non_exhaustive()
    }
}
