//! `spirvkit opt`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::opt::{self, Optimizer, Options, PassFlags, Step};
use crate::text::{self, DisassembleOptions};
use crate::{Environment, Module, checked, printable, val};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use crate::cli::failure::{Failure, Outcome, shown, tell};
use crate::cli::files;
use crate::cli::input::Input;
use crate::cli::validate::tell_report;
use crate::cli::validator_flags::ValidatorFlags;

/// Passes are taken out by hand: their order matters, and `-O`, `-Os` and `-Oconfig` are no short flags.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// Passes, options and the input: `spirvkit opt --help` lists them
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

/// Optimise or specialise a module
#[derive(Parser)]
#[command(name = "spirvkit opt", version, args_override_self = true)]
struct Settings {
    /// A binary or assembly text
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the result; - is standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// The environment that the module is for, such as vulkan1.3
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
    /// Keep resources that are not used
    #[arg(long)]
    preserve_bindings: bool,
    /// Keep all that entry points list as their interface
    #[arg(long)]
    preserve_interface: bool,
    /// Keep specialisation constants that are not used
    #[arg(long)]
    preserve_spec_constants: bool,
    /// Do not validate the input
    #[arg(long)]
    skip_validation: bool,
    /// Validate the module after each pass
    #[arg(long)]
    validate_after_all: bool,
    /// Print the module on standard error before each pass and after the last
    #[arg(long)]
    print_all: bool,
    #[command(flatten)]
    flags: ValidatorFlags,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let (mut passes, mut others) = (PassFlags::default(), vec![OsString::from("spirvkit opt")]);
        let mut pending = VecDeque::from(self.arguments);
        while let Some(argument) = pending.pop_front() {
            let flag = argument.to_string_lossy();
            if let Some(path) = flag.strip_prefix("-Oconfig=") {
                read_flags(path.as_ref())?.into_iter().rev().for_each(|flag| pending.push_front(flag));
            } else if !passes
                .take(&flag, || pending.pop_front()?.into_string().ok())
                .map_err(|error| Failure::Usage(printable(&error).into()))?
            {
                others.push(argument);
            }
        }
        match Settings::try_parse_from(others) {
            Ok(settings) => settings.run(&passes),
            Err(error) => explain(error),
        }
    }
}

fn explain(error: clap::Error) -> Outcome {
    match (error.kind(), error.get(ContextKind::InvalidArg)) {
        (ErrorKind::DisplayHelp, _) => {
            let help = Settings::command().after_help(passes_help()).render_help();
            files::write("-".as_ref(), help.to_string().as_bytes())
        }
        (ErrorKind::UnknownArgument, Some(flag)) if flag.to_string().starts_with('-') => {
            Err(Failure::Usage(format!(
                "{} is not supported: `spirvkit opt --help` lists the passes and options that are",
                printable(&flag.to_string())
            )))
        }
        _ => Failure::arguments(error),
    }
}

fn passes_help() -> String {
    let config = ("-Oconfig=FILE".to_owned(), "Read more flags from a file; # starts a comment");
    let lines =
        PassFlags::all().chain([config]).map(|(flags, effect)| format!("\n  {flags}\n          {effect}"));
    format!("Passes, run in the order given:{}", lines.collect::<String>())
}

fn read_flags(path: &Path) -> Outcome<Vec<OsString>> {
    let bytes = files::read(path)?;
    let text = String::from_utf8_lossy(&text::decode(&bytes)).into_owned();
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let flags: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    if flags.iter().any(|flag| flag.starts_with("-Oconfig=")) {
        return Err(Failure::Usage(format!("{}: a file of flags cannot have -Oconfig", shown(path))));
    }
    Ok(flags.into_iter().map(OsString::from).collect())
}

impl Settings {
    fn run(self, passes: &PassFlags) -> Outcome {
        let input = Input::read(&self.input)?;
        let mut module = input.module(self.target_env)?;
        let rules =
            checked::rules_for_passes(passes, self.flags.options(self.target_env.unwrap_or_default()));
        if !self.skip_validation
            && let Err(report) = checked::validate(&module, || input.source_map(), &rules)
        {
            tell_report(&self.input, &report);
            return Err(Failure::Reported);
        }
        warn_of_unknown_ids(&module, &passes.steps);
        let options = passes.options(Options {
            environment: rules.environment,
            preserve_bindings: self.preserve_bindings,
            preserve_interface: self.preserve_interface,
            preserve_spec_constants: self.preserve_spec_constants,
            max_id_bound: rules.limits.id_bound,
            is_validated: !self.skip_validation,
            ..Options::default()
        });
        let is_watched = self.print_all || self.validate_after_all;
        for steps in passes.steps.chunks(if is_watched { 1 } else { usize::MAX }) {
            self.print(&module, &format!("before {:?}", steps[0]));
            let optimizer = steps.iter().cloned().fold(Optimizer::new(options.clone()), Optimizer::then);
            module = optimizer.run(module).map_err(|error| failure(&self.input, &error))?;
            if let Some(report) =
                self.validate_after_all.then(|| val::validate(&module, &rules).err()).flatten()
            {
                tell_report(&self.input, &report);
                return Err(Failure::invalid(
                    &self.input,
                    format!("the module is not valid after {:?}", steps[0]),
                ));
            }
        }
        self.print(&module, "after the last pass");
        files::write(&self.output, module.bytes())
    }

    fn print(&self, module: &Module<'_>, when: &str) {
        if self.print_all {
            tell(format_args!("; {when}\n{}", text::disassemble(module, &DisassembleOptions::default())));
        }
    }
}

/// A value that does not suit a constant is the user's mistake, and not the module's.
pub fn failure(path: &Path, error: &opt::Error) -> Failure {
    match error {
        opt::Error::Specialization(_) => Failure::Usage(format!("{}: {error}", shown(path))),
        _ => Failure::invalid(path, error),
    }
}

fn warn_of_unknown_ids(module: &Module<'_>, steps: &[Step]) {
    for step in steps {
        let Step::SetSpecDefaults(values) = step else { continue };
        let ids = opt::spec_ids(module);
        for value in values.iter().filter(|value| !ids.contains(&value.id)) {
            tell(format_args!("warning: no specialisation constant has SpecId {}", value.id));
        }
    }
}
