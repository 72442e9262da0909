//! Runs the cases in `tests/cli`: each is an input file that names its own commands.
//!
//! A line `; RUN: as % -o - | dis --raw-id` (or `// RUN:`) runs `spirvkit` once for each part, in the
//! case's folder. `%` is the case's file, and `%t` an empty scratch folder. What the lines print, and
//! their exit statuses, must match the `.out` file beside the case. `BLESS=1` rewrites those files.

use std::fmt::Write as _;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

const PROGRAM: &str = env!("CARGO_BIN_EXE_spirvkit");

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli");
    let help = Command::new(PROGRAM).arg("--help").output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    let cases = entries(&root).into_iter().flat_map(|folder| entries(&folder));
    let trials = cases.filter_map(|case| {
        let lines = run_lines(&case);
        let mut commands =
            lines.iter().flat_map(|line| line.split(" | ")).flat_map(|part| part.split(' ').next());
        let is_built = commands.all(|command| help.contains(&format!("\n  {command} ")));
        let name = case.strip_prefix(&root).unwrap().display().to_string();
        (!lines.is_empty())
            .then(|| Trial::test(name, move || check(&case, &lines)).with_ignored_flag(!is_built))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_none_or(|ending| ending != "out"));
    paths.sort();
    paths
}

fn run_lines(case: &Path) -> Vec<String> {
    let bytes = fs::read(case).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let lines =
        text.lines().filter_map(|line| line.strip_prefix("; RUN: ").or(line.strip_prefix("// RUN: ")));
    lines.map(str::to_owned).collect()
}

fn check(case: &Path, lines: &[String]) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path().to_str().ok_or("the scratch folder's name is not UTF-8")?;
    let mut transcript = String::new();
    for line in lines {
        writeln!(transcript, "$ spirvkit {line}")?;
        let mut piped = Vec::new();
        let mut ending = String::new();
        for part in line.split(" | ") {
            let Output { status, stdout, stderr } = run(case, part, scratch, &piped)?;
            ending += &String::from_utf8_lossy(&stderr).replace(scratch, "%t");
            if !status.success() {
                writeln!(ending, "[exit {}]", status.code().ok_or("ended by a signal")?)?;
            }
            piped = stdout;
        }
        write!(transcript, "{}{ending}", String::from_utf8_lossy(&piped))?;
    }
    compare(&case.with_extension("out"), &transcript)
}

fn run(case: &Path, arguments: &str, scratch: &str, input: &[u8]) -> std::io::Result<Output> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let file = case.file_name().unwrap().to_str().unwrap();
    let expand = |word: &str| if word == "%" { file.to_owned() } else { word.replace("%t", scratch) };
    let arguments = arguments.split_whitespace().map(expand);
    Command::new(PROGRAM).args(arguments).current_dir(case.parent().unwrap()).stdin(stdin).output()
}

fn compare(expected_path: &Path, actual: &str) -> Result<(), Failed> {
    if env::var_os("BLESS").is_some() {
        return Ok(fs::write(expected_path, actual)?);
    }
    let expected = fs::read_to_string(expected_path).unwrap_or_default();
    if expected.lines().eq(actual.lines()) {
        return Ok(());
    }
    let same = expected.lines().zip(actual.lines()).take_while(|(left, right)| left == right).count();
    let [wanted, found] = [&expected, actual].map(|text| text.lines().nth(same).unwrap_or("(the end)"));
    let place = format!("{}:{}", expected_path.display(), same + 1);
    Err(format!("{place}\nexpected: {wanted}\n   found: {found}\nIf that is right, run again with BLESS=1.")
        .into())
}
