//! The `spirvkit` program: arguments in, results out.

mod assemble;
#[cfg(feature = "reflect")]
mod cfg;
mod disassemble;
mod failure;
mod files;
#[cfg(any(feature = "reflect", feature = "val"))]
mod format;
#[cfg(feature = "llvm")]
mod from_llvm;
#[cfg(feature = "reflect")]
mod info;
mod input;
#[cfg(feature = "opt")]
mod link;
#[cfg(feature = "opt")]
mod optimize;
#[cfg(feature = "opt")]
mod passes;
#[cfg(feature = "run")]
mod run;
#[cfg(feature = "llvm")]
mod to_llvm;
#[cfg(feature = "val")]
mod validate;
#[cfg(feature = "val")]
mod validator_flags;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Outcome;

/// The SPIR-V toolchain in one program.
#[derive(Parser)]
#[command(name = "spirvkit", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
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
}

impl Command {
    fn run(self) -> Outcome {
        match self {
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

fn main() -> ExitCode {
    Program::parse().command.run().map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
