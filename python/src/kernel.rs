//! Calling kernels.
#![allow(clippy::too_many_arguments, reason = "they are keyword arguments in Python")]

use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};
use spirvkit::run::{self, Checks, Dispatch, ImageType, Options, Parameter};
use spirvkit::{Module, checked, llvm};

use crate::arguments::Held;
use crate::failure::{Failure, Outcome};
use crate::source::{Constants, Source, specializations};

/// How long a kernel runs between looks for Ctrl-C. Each look waits for the interpreter's lock.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// Lets Python handle its signals during a dispatch, and keeps what a handler raises.
struct Signals {
    caller: ThreadId,
    last_look: Mutex<Instant>,
    raised: OnceLock<PyErr>,
}

impl Signals {
    fn new() -> Self {
        Self {
            caller: thread::current().id(),
            last_look: Mutex::new(Instant::now()),
            raised: OnceLock::new(),
        }
    }

    fn interrupts(&self) -> bool {
        if thread::current().id() == self.caller
            && let Ok(mut last_look) = self.last_look.lock()
            && last_look.elapsed() > SIGNAL_PERIOD
        {
            if let Err(error) = Python::attach(|py| py.check_signals()) {
                self.raised.get_or_init(|| error);
            }
            *last_look = Instant::now();
        }
        self.raised.get().is_some()
    }
}

/// One size, or one for each dimension.
#[derive(Default)]
struct Sizes(Vec<u64>);

impl FromPyObject<'_, '_> for Sizes {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let is_one = given.is_instance_of::<PyInt>() || given.len().is_err();
        Ok(Self(if is_one { vec![given.extract()?] } else { given.extract()? }))
    }
}

/// A kernel or compute shader that is validated and ready to be called on the CPU.
#[pyclass(frozen, module = "spirvkit")]
pub struct Kernel {
    kernel: Mutex<run::Kernel>,
    parameters: Vec<(Parameter, Option<ImageType>)>,
    /// What it takes, as a few lines of text.
    #[pyo3(get)]
    signature: String,
}

#[pymethods]
impl Kernel {
    #[new]
    #[pyo3(signature = (
        module, entry = None, *, spec = None, check_races = false, check_uninit = false, subgroup_size = None,
    ))]
    fn new(
        py: Python<'_>,
        module: Source,
        entry: Option<String>,
        spec: Constants,
        check_races: bool,
        check_uninit: bool,
        subgroup_size: Option<u32>,
    ) -> Outcome<Self> {
        let checks = Checks { races: check_races, uninit: check_uninit };
        let options = Options {
            entry,
            specializations: specializations(spec),
            checks,
            subgroup_size,
            ..Options::default()
        };
        py.detach(|| {
            let (module, text) = if llvm::bitcode::is_bitcode(module.bytes()) {
                let translation = llvm::from_llvm(module.bytes(), &Default::default());
                (Module::from_words(translation.map_err(Failure::invalid)?.words)?, None)
            } else {
                module.read(None)?
            };
            let kernel = checked::kernel(&module, text.as_ref(), &options)?;
            let images = (0..).map(|index| kernel.image_type(index));
            let (parameters, signature) =
                (kernel.parameters().iter().cloned().zip(images).collect(), kernel.signature());
            Ok(Self { kernel: Mutex::new(kernel), parameters, signature })
        })
    }

    #[pyo3(signature = (*arguments, global_size, local_size = None, offset = None, threads = None, timeout = None))]
    fn __call__(
        &self,
        arguments: &Bound<'_, PyTuple>,
        global_size: Sizes,
        local_size: Option<Sizes>,
        offset: Option<Sizes>,
        threads: Option<usize>,
        timeout: Option<f64>,
    ) -> Outcome<String> {
        let timeout = timeout.map(Duration::try_from_secs_f64).transpose().map_err(Failure::usage)?;
        let (py, mut held, signals) = (arguments.py(), self.hold(arguments)?, Signals::new());
        let mut arguments = Held::arguments(&mut held)?;
        let outcome = py.detach(|| {
            let interrupts = || signals.interrupts();
            let (local, offset) = (local_size.unwrap_or_default().0, offset.unwrap_or_default().0);
            let dispatch = Dispatch::new(global_size.0).local(local).offset(offset).interrupt(&interrupts);
            let dispatch = threads.into_iter().fold(dispatch, Dispatch::threads);
            let dispatch = timeout.into_iter().fold(dispatch, Dispatch::timeout);
            self.kernel.lock().unwrap_or_else(PoisonError::into_inner).dispatch(&dispatch, &mut arguments)
        });
        match (signals.raised.into_inner(), outcome.map_err(checked::Error::from)?) {
            (Some(error), _) => Err(error.into()),
            (_, report) if report.findings.is_empty() => {
                Ok(String::from_utf8_lossy(&report.output).into_owned())
            }
            (_, report) => Err(Failure::Findings(report)),
        }
    }

    fn __repr__(&self) -> &str {
        &self.signature
    }
}

impl Kernel {
    fn hold(&self, arguments: &Bound<'_, PyTuple>) -> Outcome<Vec<Held>> {
        let refuse = |why: String| Failure::usage(format!("{why}\n{}", self.signature));
        let hold = |(index, given)| {
            let (parameter, image): &(Parameter, Option<ImageType>) =
                self.parameters.get(index).ok_or_else(|| refuse("there are too many arguments".into()))?;
            Held::new(parameter, image.as_ref(), &given)
                .map_err(|given| refuse(parameter.refusal(index, &given)))
        };
        arguments.iter().enumerate().map(hold).collect()
    }
}
