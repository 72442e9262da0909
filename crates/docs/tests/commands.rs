//! Runs the commands in the docs that need only spirvkit. After a `$ ` prompt, the output must match too.

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

const SCRIPTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

/// A line as a command of ours, without what another program would do with its output.
fn own_command(line: &str) -> Option<String> {
    let command = line.split(" | ").next()?.replace("cargo run --release --", "spirvkit");
    ["spirvkit ", "mkdir "].iter().any(|start| command.starts_with(start)).then_some(command)
}

/// Each command with the output that is shown for it, if any is.
fn commands(script: &str) -> Vec<(String, Option<&str>)> {
    let Some(session) = script.strip_prefix("$ ") else {
        return script.lines().filter_map(|line| Some((own_command(line)?, None))).collect();
    };
    let turns = session.split("\n$ ").map(|turn| turn.split_once('\n').unwrap_or((turn, "")));
    turns.filter_map(|(line, shown)| Some((own_command(line)?, Some(shown)))).collect()
}

fn check(name: &str, script: &str) -> usize {
    let (folder, commands) = (spirvkit_docs::enter_folder(), commands(script));
    let program = folder.path().join("spirvkit");
    #[cfg(unix)]
    std::os::unix::fs::symlink(env::current_exe().unwrap(), &program).unwrap();
    let path = format!("{}:{}", folder.path().display(), env::var("PATH").unwrap());
    for (command, shown) in &commands {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {command}")]).env("HOME", folder.path()).env("PATH", &path);
        let output = shell.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        let shows_error = shown.is_some_and(|shown| shown.contains("error"));
        assert_eq!(output.status.success(), !shows_error, "{name}: {command}\n{printed}");
        assert!(shown.is_none_or(|shown| shown == printed.trim_end()), "{name}: {command}\n{printed}");
    }
    commands.len()
}

fn main() -> ExitCode {
    // The commands reach this same executable through a link, and it is then the program.
    if env::args_os().next().is_some_and(|called| Path::new(&called).ends_with("spirvkit")) {
        return spirvkit::cli::main(env::args_os()).into();
    }
    if cfg!(unix) {
        let count: usize = SCRIPTS.iter().map(|(name, script)| check(name, script)).sum();
        assert!(count > 15, "only {count} commands were found");
        println!("{count} commands of the docs passed");
    }
    ExitCode::SUCCESS
}
