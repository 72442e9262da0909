//! `spirvkit val`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::text::{self, AssembleOptions};
use crate::val::{self, Diagnostic, Options, Report};
use crate::{Module, ReadError};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::cli::failure::{Failure, Outcome, shown, tell};
use crate::cli::files;
use crate::cli::format::Format;
use crate::cli::input::{Input, bad_text};
use crate::cli::validator_flags::ValidatorFlags;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// Binaries, assembly text, or folders to search for .spv files
    #[arg(default_value = "-", value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// The environment whose rules apply, such as spv1.6, vulkan1.3 or opencl2.2
    #[arg(long, value_name = "ENV")]
    target_env: Option<crate::Environment>,
    /// Apply exactly spirv-val's rules
    #[arg(long)]
    compat: bool,
    /// Drop a rule
    #[arg(long, value_name = "RULE", value_parser = parse_rule)]
    allow: Vec<val::Rule>,
    /// Also validate with this specialisation constant's value, and the others at their defaults
    #[cfg(feature = "opt")]
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<crate::opt::Specialization>,
    /// Print every rule, and validate nothing
    #[arg(long)]
    list_rules: bool,
    /// How to report: as text on standard error, or as JSON on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    flags: ValidatorFlags,
}

fn parse_rule(id: &str) -> Result<val::Rule, &'static str> {
    val::Rule::named(id).ok_or("no rule has this id: --list-rules shows them")
}

enum Problem {
    Unreadable(Failure),
    Text(text::Errors),
    Binary(ReadError),
    Rules(Report),
}

impl Arguments {
    pub fn run(self) -> Outcome {
        if self.list_rules {
            return list_rules();
        }
        let environment = self.target_env.unwrap_or_default();
        let options =
            Options { compat: self.compat, allowed: self.allow.clone(), ..self.flags.options(environment) };
        let paths = self.modules()?;
        let problems = self.check_all(&paths, &options);
        let (mut invalid, mut unreadable) = (0, 0);
        for (path, problem) in &problems {
            let is_unreadable = matches!(problem, Problem::Unreadable(_));
            *(if is_unreadable { &mut unreadable } else { &mut invalid }) += 1;
            if is_unreadable || self.format == Format::Text {
                problem.tell(path);
            }
        }
        let valid = paths.len() - problems.len();
        let summary = format!("{} modules: {valid} valid, {invalid} invalid", paths.len());
        if self.format == Format::Json {
            let diagnostics: Vec<_> =
                problems.iter().flat_map(|(path, problem)| problem.json(path)).collect();
            let truncated = problems
                .iter()
                .any(|(_, found)| matches!(found, Problem::Rules(report) if report.is_truncated));
            let report = json!({
                "valid": problems.is_empty(), "files": paths.len(), "invalid_files": invalid,
                "truncated": truncated, "diagnostics": diagnostics,
            });
            files::print_report(format!("{report:#}\n").as_bytes())?;
        } else if paths.len() > 1 && unreadable == 0 {
            tell(&summary);
        }
        match (unreadable, invalid) {
            (0, 0) => Ok(()),
            (0, _) => Err(Failure::Reported),
            _ if paths.len() == 1 => Err(Failure::Usage("nothing was validated".into())),
            _ => Err(Failure::Usage(format!("{summary}, {unreadable} not read"))),
        }
    }

    /// The files that were named, and the `.spv` files below the folders.
    fn modules(&self) -> Outcome<Vec<PathBuf>> {
        let mut modules = Vec::new();
        for path in &self.paths {
            if !path.is_dir() {
                modules.push(path.clone());
                continue;
            }
            let first = modules.len();
            for entry in walkdir::WalkDir::new(path) {
                let entry = entry.map_err(|error| Failure::io("read", path, error.into()))?;
                let is_file = || entry.file_type().is_file() || entry.path().is_file();
                if entry.path().extension().is_some_and(|ending| ending == "spv") && is_file() {
                    modules.push(entry.into_path());
                }
            }
            if modules.len() == first {
                return Err(Failure::Usage(format!("there is no .spv file in {}", shown(path))));
            }
        }
        Ok(modules)
    }

    /// The files with problems, sorted.
    fn check_all<'p>(&self, paths: &'p [PathBuf], options: &Options) -> Vec<(&'p Path, Problem)> {
        let is_watched = paths.len() > 1 && io::stderr().is_terminal();
        let progress = is_watched.then(|| ProgressBar::new(paths.len() as u64));
        let check = |path: &'p PathBuf| {
            progress.iter().for_each(|progress| progress.inc(1));
            Some((path.as_path(), self.check(path, options).err()?))
        };
        let mut problems: Vec<_> = match paths {
            [only] => check(only).into_iter().collect(),
            _ => paths.par_iter().filter_map(check).collect(),
        };
        progress.iter().for_each(ProgressBar::finish_and_clear);
        problems.sort_by_key(|&(path, _)| path);
        problems
    }

    fn check(&self, path: &Path, options: &Options) -> Result<(), Problem> {
        let input = Input::read(path).map_err(Problem::Unreadable)?;
        let (module, map) = match input.is_text().then(|| text::read_hex_dump(&input.bytes)) {
            None => (Module::from_bytes(&input.bytes).map_err(Problem::Binary)?, None),
            Some(Some(dump)) => {
                (Module::from_words(dump.map_err(Problem::Text)?).map_err(Problem::Binary)?, None)
            }
            Some(None) => {
                let assembly = AssembleOptions { environment: self.target_env, ..AssembleOptions::default() };
                let (module, map) =
                    text::assemble_with_map(&input.bytes, &assembly).map_err(Problem::Text)?;
                (module, Some(map))
            }
        };
        val::validate_assembled(&module, map.as_ref(), options).map_err(Problem::Rules)?;
        #[cfg(feature = "opt")]
        self.check_specialized(path, module, options)?;
        Ok(())
    }

    /// Validates a valid module as a pipeline with the values of `--spec` would have it.
    #[cfg(feature = "opt")]
    fn check_specialized(&self, path: &Path, module: Module<'_>, options: &Options) -> Result<(), Problem> {
        use crate::opt::{self, Optimizer, Step};
        if self.spec.is_empty() {
            return Ok(());
        }
        let steps =
            [Step::Specialize(self.spec.clone()), Step::FreezeSpecConstants(None), Step::FoldSpecConstants];
        let optimizer = steps.into_iter().fold(Optimizer::new(opt::Options::default()), Optimizer::then);
        let module = optimizer
            .run(module)
            .map_err(|error| Problem::Unreadable(crate::cli::optimize::failure(path, &error)))?;
        val::validate(&module, options).map_err(Problem::Rules)
    }
}

impl Problem {
    fn tell(&self, path: &Path) {
        match self {
            Self::Unreadable(failure) => failure.report(),
            Self::Text(errors) => bad_text(path, errors).report(),
            Self::Binary(error) => Failure::invalid(path, error).report(),
            Self::Rules(report) => tell_report(path, report),
        }
    }

    fn json(&self, path: &Path) -> Vec<Value> {
        let file = path.to_string_lossy();
        let of_text = |error: &text::Error| json!({"file": file, "rule": "assembly", "message": error.message, "line": error.line, "column": error.column});
        let of_rule = |found: &Diagnostic| {
            let source =
                found.source.as_ref().map(|source| json!({"file": source.file, "line": source.line}));
            let mut object = json!({
                "file": file, "rule": found.rule, "vuid": found.vuid, "message": found.message, "line": found.line,
                "word_offset": found.word_offset, "instruction": found.instruction, "source": source,
            });
            object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
            object
        };
        match self {
            Self::Unreadable(_) => Vec::new(),
            Self::Text(errors) => errors.0.iter().map(of_text).collect(),
            Self::Binary(error) => {
                vec![json!({"file": file, "rule": "binary", "message": error.to_string()})]
            }
            Self::Rules(report) => report.diagnostics.iter().map(of_rule).collect(),
        }
    }
}

/// Prints a report on standard error, each error after its file and line.
pub fn tell_report(path: &Path, report: &Report) {
    let path = shown(path);
    for diagnostic in &report.diagnostics {
        let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
        tell(format_args!("{path}{line}: {diagnostic}"));
    }
    if report.is_truncated {
        tell(format_args!("{path}: there are more errors, which are not shown"));
    }
}

fn list_rules() -> Outcome {
    let describe = |rule: val::Rule| {
        let mode = match rule {
            val::Rule { extra: true, .. } => " (not with --compat)",
            val::Rule { compat_only: true, .. } => " (only with --compat)",
            _ => "",
        };
        format!("{:34} {}{mode}\n", rule.id, rule.summary)
    };
    files::write("-".as_ref(), val::Rule::all().map(describe).collect::<String>().as_bytes())
}
