//! `spirvkit run`

mod data;
mod objects;
mod report;
mod targets;

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::Module;
use crate::checked;
use crate::run::{Checks, Dispatch, Error, Kernel, Options, Report, Specialization};
use data::Data;
use indicatif::{ProgressBar, ProgressStyle};
use targets::Assignment;

use crate::cli::failure::{Failure, Outcome};
use crate::cli::files;
use crate::cli::format::Format;
use crate::cli::input::Input;
use crate::cli::validate::tell_report;

const SPECS: &str = "\
A SPEC is one of:
  i32:7  f32:0.5  f32x4:1,2,3,4   a scalar or vector (i8 to i64, u8 to u64, f16, f32, f64)
  7  0.5  1,2,3,4                 the same, of the type that the kernel takes
  bytes:0a000000                  any value, as its bytes
  address:2                       the address of another argument's buffer
  f32:1+u32:2                     values one after the other, as in a structure
  f32[1024]                       a buffer of zeros
  u32[]:1,2,3  u32[1024]:7,9      a buffer of these elements, or of them repeated
  @x.bin  @x.npy                  a buffer from a file
  local:4096                      work-group memory, in bytes
  image:x.png  image:x.npy        an image from a file
  image:rgba32f[640x480]          an image of zeros
  image:x.png,format=r32f,linear  with format=, size=, layers=, levels=, samples= or a sampler's settings
  sampler:unnormalized,border     a sampler: nearest or linear; none, edge, border, repeat or mirror
  pipe:u32[64]  pipe:u32[64]:1,2  a pipe with room for 64 packets, and its first ones
  queue                           the device queue
  same:0  null                    an earlier argument's buffer or object, or a null pointer";

/// A run shows its progress once it has taken this long.
const QUIET_TIME: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = SPECS)]
pub struct Arguments {
    /// A binary module, assembly text, or LLVM bitcode
    file: PathBuf,
    /// The kernel or compute shader [default: the only one]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How many work-items to run
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',', required_unless_present = "groups")]
    global: Vec<u64>,
    /// How many work-groups to run, in place of --global
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',', conflicts_with = "global")]
    groups: Vec<u64>,
    /// The work-group size
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',')]
    local: Vec<u64>,
    /// The global id of the first work-item
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',')]
    offset: Vec<u64>,
    /// The next argument; for a shader, its bindings in order and then its push constants
    #[arg(long = "arg", value_name = "SPEC")]
    arguments: Vec<String>,
    /// An argument by its index or name, a binding as SET.BINDING, or `push` for push constants
    #[arg(long, value_name = "TARGET=SPEC")]
    bind: Vec<Assignment>,
    /// One more buffer after the kernel's own arguments, for `address:` to point to
    #[arg(long, value_name = "SPEC")]
    buffer: Vec<String>,
    /// The value of a specialisation constant
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Specialization>,
    /// Write an argument to a file after the run, in the format that the file's ending says
    #[arg(long, value_name = "TARGET=PATH")]
    save: Vec<Assignment>,
    /// Checks besides those that are always on
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    check: Vec<Check>,
    /// The sub-group size [default: what the kernel requires, or 32]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// Run this many times on the same buffers, and show the best time
    #[arg(long, value_name = "N")]
    repeat: Option<NonZero<u32>>,
    /// Stop a run that takes longer, and say where it was
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Run a module that the validator refuses, as far as it can be understood
    #[arg(long)]
    skip_validation: bool,
    /// How to report: findings on standard error, or everything as JSON on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Check {
    /// Data races in global and local memory
    Races,
    /// Uninitialised values that reach a branch, an address or an output
    Uninit,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a number of seconds above zero")
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let input = Input::copy(&self.file)?;
        let module = self.module(&input)?;
        let options = Options {
            entry: self.entry.clone(),
            specializations: self.spec.clone(),
            checks: Checks {
                races: self.check.contains(&Check::Races),
                uninit: self.check.contains(&Check::Uninit),
            },
            subgroup_size: self.subgroup_size,
            extra_buffers: self.buffer.len(),
        };
        let mut kernel = Kernel::new(&module, &options).map_err(|error| self.failure(error))?;
        let mut data = self.data(&kernel)?;
        let saves = self
            .save
            .iter()
            .map(|save| save.target.find_saved(&kernel, &data))
            .collect::<Outcome<Vec<_>>>()?;
        let (report, time) = self.dispatch(&mut kernel, &mut data)?;
        data.iter_mut().for_each(Data::settle);
        let run = report::Run {
            input: &input,
            module: &module,
            kernel: &kernel,
            report: &report,
            data: &data,
            time,
        };
        for (save, index) in self.save.iter().zip(saves).filter(|_| report.findings.is_empty()) {
            let path = save.value.as_ref();
            files::write(path, &data[index].to_file(path)?).or_else(Failure::unless_closed_pipe)?;
        }
        match self.format {
            Format::Text => run.tell(self.save.is_empty(), self.repeat.is_some())?,
            Format::Json => {
                files::print_report(format!("{:#}\n", run.json(self.repeat.is_some())).as_bytes())?
            }
        }
        if report.findings.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }

    fn failure(&self, error: Error) -> Failure {
        if let Error::Usage(message) = error {
            Failure::Usage(message)
        } else {
            Failure::invalid(&self.file, error)
        }
    }

    fn module<'i>(&self, input: &'i Input) -> Outcome<Module<'i>> {
        let module = match &input.bytes {
            #[cfg(feature = "llvm")]
            bytes if crate::llvm::bitcode::is_bitcode(bytes) => {
                let translation = crate::llvm::from_llvm(bytes, &Default::default());
                let words = translation.map_err(|error| Failure::invalid(&self.file, error))?.words;
                Module::from_words(words).map_err(|error| Failure::invalid(&self.file, error))?
            }
            _ => input.module(None)?,
        };
        if !self.skip_validation {
            checked::validate(&module, || input.source_map(), &checked::rules_for_run())
                .inspect_err(|report| tell_report(&self.file, report))
                .map_err(|_| Failure::Reported)?;
        }
        Ok(module)
    }

    /// What each parameter gets, up to the last one that is given anything.
    fn data(&self, kernel: &Kernel) -> Outcome<Vec<Data>> {
        let own = kernel.parameters().len() - self.buffer.len();
        let mut specs: Vec<_> = (0..own).map(|_| None).chain(self.buffer.iter().map(Some)).collect();
        for Assignment { target, value } in &self.bind {
            if specs[target.find(kernel)?].replace(value).is_some() {
                return Err(Failure::Usage(format!("{target} is given twice")));
            }
        }
        let mut arguments = self.arguments.iter();
        specs.iter_mut().filter(|spec| spec.is_none()).for_each(|spec| *spec = arguments.next());
        let is_missing = |(spec, parameter): (&Option<_>, &crate::run::Parameter)| {
            spec.is_none() && !parameter.is_optional
        };
        let problem = match specs.iter().zip(kernel.parameters()).position(is_missing) {
            Some(index) => format!("nothing is given for {}", kernel.parameters()[index].describe(index)),
            None if arguments.next().is_some() => "there are too many arguments".into(),
            None => {
                let parse = |(index, spec): (usize, Option<&String>)| {
                    spec.map_or(Ok(Data::Null), |spec| Data::parse(spec, kernel, index))
                };
                return specs.into_iter().enumerate().map(parse).collect();
            }
        };
        Err(Failure::Usage(format!("{problem}\n{}", kernel.signature())))
    }

    fn global_size(&self, kernel: &Kernel) -> Outcome<Vec<u64>> {
        let local = kernel.work_group_size().map_or(self.local.clone(), Vec::from);
        if !self.groups.is_empty() && local.is_empty() {
            return Err(Failure::Usage(
                "--groups needs --local, since the kernel states no work-group size".into(),
            ));
        }
        let get = |sizes: &[u64], axis: usize| sizes.get(axis).copied().unwrap_or(1);
        let axes =
            0..self.groups.len().max(local.iter().rposition(|&size| size > 1).map_or(0, |axis| axis + 1));
        let of_groups = axes.map(|axis| get(&self.groups, axis).saturating_mul(get(&local, axis)));
        Ok(if self.groups.is_empty() { self.global.clone() } else { of_groups.collect() })
    }

    /// Gives the report of all runs, which end at the first with findings, and the best time.
    fn dispatch(&self, kernel: &mut Kernel, data: &mut [Data]) -> Outcome<(Report, Duration)> {
        let (started, bar) = (Instant::now(), std::cell::OnceCell::new());
        let progress = |done: f64| {
            if started.elapsed() > QUIET_TIME {
                let style = || {
                    ProgressStyle::with_template("{wide_bar} {percent}%")
                        .unwrap_or(ProgressStyle::default_bar())
                };
                bar.get_or_init(|| ProgressBar::new(1000).with_style(style()))
                    .set_position((done * 1000.0) as u64);
            }
        };
        let mut dispatch = Dispatch::new(self.global_size(kernel)?).local(&*self.local).offset(&*self.offset);
        dispatch =
            self.threads.into_iter().fold(dispatch, |dispatch, threads| dispatch.threads(threads.get()));
        dispatch = self.timeout.into_iter().fold(dispatch, Dispatch::timeout);
        if io::stderr().is_terminal() {
            dispatch = dispatch.progress(&progress);
        }
        let mut arguments: Vec<_> = data.iter_mut().map(Data::argument).collect();
        let (mut all, mut best) = (Report::default(), Duration::MAX);
        for _ in 0..self.repeat.map_or(1, NonZero::get) {
            let (start, mut earlier_output) = (Instant::now(), std::mem::take(&mut all.output));
            all = kernel.dispatch(&dispatch, &mut arguments).map_err(|error| self.failure(error))?;
            best = best.min(start.elapsed());
            earlier_output.append(&mut all.output);
            all.output = earlier_output;
            if !all.findings.is_empty() {
                break;
            }
        }
        bar.get().into_iter().for_each(ProgressBar::finish_and_clear);
        Ok((all, best))
    }
}
