//! The `spirvkit` program: arguments in, results out.

mod assemble;
#[cfg(feature = "reflect")]
mod cfg;
mod disassemble;
mod drop_in;
mod failure;
mod files;
#[cfg(any(feature = "reflect", feature = "val"))]
mod format;
#[cfg(feature = "llvm")]
mod from_llvm;
mod heap;
#[cfg(feature = "reflect")]
mod info;
mod input;
#[cfg(feature = "opt")]
mod link;
mod manuals;
mod mapped;
#[cfg(feature = "opt")]
mod optimize;
mod output;
#[cfg(feature = "run")]
mod run;
mod shims;
#[cfg(feature = "llvm")]
mod spec_const;
#[cfg(feature = "llvm")]
mod to_llvm;
#[cfg(feature = "val")]
mod validate;
#[cfg(feature = "val")]
mod validator_flags;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser, Subcommand};

use drop_in::DropIn;
use failure::{Failure, Outcome};

/// The SPIR-V toolchain in one program.
#[derive(Parser)]
#[command(name = "spirvkit", version, propagate_version = true)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

// Describing only the chosen command's flags shortens the start, which is most of a small job.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Assemble text into a binary module
    As(assemble::Arguments),
    /// Disassemble a module into text
    Dis(disassemble::Arguments),
    /// Check modules against the specification and an environment
    #[cfg(feature = "val")]
    Val(Box<validate::Arguments>),
    /// Join modules into one
    #[cfg(feature = "opt")]
    Link(link::Arguments),
    /// Optimise or specialise a module
    #[cfg(feature = "opt")]
    Opt(optimize::Arguments),
    /// Show a module's entry points, arguments, bindings and layouts
    #[cfg(feature = "reflect")]
    Info(info::Arguments),
    /// Execute a kernel or compute shader on the CPU, and check it
    #[cfg(feature = "run")]
    Run(Box<run::Arguments>),
    /// Draw control flow as Graphviz DOT
    #[cfg(feature = "reflect")]
    Cfg(cfg::Arguments),
    /// Translate LLVM bitcode to a module
    #[cfg(feature = "llvm")]
    FromLlvm(from_llvm::Arguments),
    /// Translate a Kernel module to LLVM bitcode or text
    #[cfg(feature = "llvm")]
    ToLlvm(to_llvm::Arguments),
    /// Make links that stand in for spirv-as, spirv-val, llvm-spirv and the others
    Shims(shims::Arguments),
    /// Print a script that completes spirvkit's arguments
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Write the man pages
    Man {
        /// The folder for them, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Command {
    fn run(self, called: &Path) -> Outcome {
        match self {
            Self::Shims(arguments) => arguments.run(called),
            Self::Completions { shell } => manuals::completions(shell, Program::command()),
            Self::Man { folder } => manuals::man_pages(&folder, Program::command()),
            Self::As(arguments) => arguments.run(),
            Self::Dis(arguments) => arguments.run(),
            #[cfg(feature = "run")]
            Self::Run(arguments) => arguments.run(),
            #[cfg(feature = "val")]
            Self::Val(arguments) => arguments.run(),
            #[cfg(feature = "opt")]
            Self::Link(arguments) => arguments.run(),
            #[cfg(feature = "opt")]
            Self::Opt(arguments) => arguments.run(),
            #[cfg(feature = "reflect")]
            Self::Info(arguments) => arguments.run(),
            #[cfg(feature = "reflect")]
            Self::Cfg(arguments) => arguments.run(),
            #[cfg(feature = "llvm")]
            Self::FromLlvm(arguments) => arguments.run(),
            #[cfg(feature = "llvm")]
            Self::ToLlvm(arguments) => arguments.run(),
        }
    }
}

/// Runs the program in this process, and gives its exit status.
///
/// The first argument is the name that it was called by, which can make it stand in for another.
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let called = PathBuf::from(arguments.first().cloned().unwrap_or_default());
    let drop_in = DropIn::called(called.as_os_str());
    if let Some(drop_in) = drop_in {
        arguments = drop_in.translate(arguments.split_off(1));
    }
    let outcome = match drop_in {
        Some(drop_in) if arguments.iter().any(|argument| argument == "--version") => {
            let version = format!("spirvkit {}, as {}\n", env!("CARGO_PKG_VERSION"), drop_in.name);
            files::write("-".as_ref(), version.as_bytes())
        }
        _ => Program::try_parse_from(arguments)
            .map_or_else(Failure::arguments, |program| program.command.run(&called)),
    };
    let Err(failure) = outcome.or_else(Failure::unless_closed_pipe) else { return 0 };
    failure.report();
    match (failure.is_invalid_input(), drop_in) {
        (true, Some(drop_in)) => drop_in.invalid_status,
        (false, None) => 2,
        _ => 1,
    }
}
