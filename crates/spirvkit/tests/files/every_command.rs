//! What goes wrong with files, tried on each command.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use super::*;

const KERNEL: &str = include_str!("../cli/run/arguments.spvasm");

/// The commands that write a file. `IN` is the kernel: as text for `as`, as bitcode for `from-llvm`.
const WRITERS: [&str; 9] = [
    "as IN -o OUT",
    "dis IN -o OUT",
    "link IN -o OUT",
    "opt -O IN -o OUT",
    "cfg IN -o OUT",
    "to-llvm IN -o OUT",
    "to-llvm -S IN -o OUT",
    "from-llvm IN -o OUT",
    "run IN --global 2 --arg f32[]:1,2 --arg f32:3 --save 0=OUT",
];

/// The commands that only print.
const PRINTERS: [&str; 9] = [
    "val IN --format json",
    "val --list-rules",
    "info IN",
    "info IN --format json",
    "run IN --global 2 --arg f32[]:1,2 --arg f32:3",
    "run IN --global 2 --arg f32[]:1,2 --arg f32:3 --format json",
    "completions bash",
    "--help",
    "opt --help",
];

/// A command, in a folder with its input `in`.
struct Case(Folder, &'static str);

impl Case {
    fn new(command: &'static str) -> Self {
        let folder = Folder::new();
        folder.write("in", KERNEL);
        match command.split(' ').next() {
            Some("as") => {}
            Some("from-llvm") => drop(folder.expect(0, "to-llvm in -o in")),
            _ => drop(folder.expect(0, "as in -o in")),
        }
        Self(folder, command)
    }

    fn arguments(&self, output: &str) -> String {
        self.1.replace("IN", "in").replace("OUT", output)
    }

    fn names(&self) -> Vec<PathBuf> {
        let mut names: Vec<_> =
            fs::read_dir(self.0.path("")).unwrap().map(|own| own.unwrap().path()).collect();
        names.sort();
        names
    }

    /// What it writes when nothing is in the way.
    fn result(&self) -> Vec<u8> {
        self.0.expect(0, &self.arguments("-")).stdout
    }

    /// Runs it after some commands of the shell.
    fn after(&self, commands: &str, output: &str) -> Output {
        let script = format!("set -f; {commands}; exec \"$0\" {}", self.arguments(output));
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_spirvkit")])
            .current_dir(self.0.path(""))
            .output()
            .unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, output: &Output, message: &str) {
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(message), "{}: {said}", self.1);
    }
}

#[test]
fn a_missing_folder_is_named() {
    for case in WRITERS.map(Case::new) {
        case.assert_refused(&case.after(":", "no/such"), "cannot write no/such: No such file or directory");
    }
}

#[test]
fn a_full_device_is_an_error() {
    for case in WRITERS.map(Case::new) {
        case.assert_refused(&case.after(":", "/dev/full"), "cannot write /dev/full: No space left");
    }
    for case in WRITERS.into_iter().chain(PRINTERS).map(Case::new) {
        case.assert_refused(
            &case.after("exec >/dev/full", "-"),
            "cannot write standard output: No space left",
        );
    }
}

/// Past the limit a write fails, or else a signal ends the process in the middle of it, as Ctrl-C would.
#[test]
fn a_write_that_is_cut_short_changes_nothing_and_leaves_nothing() {
    for case in WRITERS.map(Case::new) {
        case.0.write("linked", "linked");
        fs::hard_link(case.0.path("linked"), case.0.path("twin")).unwrap();
        let names = case.names();
        for output in ["new", "old", "twin"] {
            case.assert_refused(&case.after("trap '' XFSZ; ulimit -f 0", output), "File too large");
            assert_eq!(case.after("ulimit -c 0; ulimit -f 0", output).status.code(), None, "{}", case.1);
        }
        assert_eq!(case.names(), names, "{}", case.1);
        assert_eq!((case.0.read("old"), case.0.read("twin")), (b"old".into(), b"linked".into()));
    }
}

#[test]
fn the_output_may_be_the_input_by_any_name() {
    for (command, output) in
        WRITERS.into_iter().flat_map(|own| ["in", "soft", "hard"].map(|name| (own, name)))
    {
        let case = Case::new(command);
        let result = case.result();
        match output {
            "soft" => symlink("in", case.0.path(output)).unwrap(),
            "hard" => fs::hard_link(case.0.path("in"), case.0.path(output)).unwrap(),
            _ => {}
        }
        case.0.expect(0, &case.arguments(output));
        assert!(case.0.read("in") == result, "{command} to {output}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let closed = |folder: &Folder, arguments: &str| {
        let output = folder.command(arguments).stdout(std::io::pipe().unwrap().1).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    for case in WRITERS.into_iter().chain(PRINTERS).map(Case::new) {
        assert_eq!(closed(&case.0, &case.arguments("-")), (Some(0), String::new()), "{}", case.1);
    }
    let Case(folder, _) = Case::new("run");
    folder.write("cut", &folder.read("in")[..34]);
    let faulty = "run in --global 3 --arg f32[2] --arg f32:3";
    for arguments in ["val bad.spvasm --format json", "dis cut", faulty, &format!("{faulty} --format json")] {
        assert_eq!(closed(&folder, arguments).0, Some(1), "{arguments}");
    }
}

#[test]
fn the_input_of_another_step_gets_advice() {
    let Case(folder, _) = Case::new("from-llvm");
    folder.write("k.cl", "kernel void k() {}");
    for (arguments, advice) in
        [("val k.cl", "clang"), ("run k.cl --global 1", "clang"), ("info in", "from-llvm")]
    {
        assert!(String::from_utf8_lossy(&folder.expect(1, arguments).stderr).contains(advice), "{arguments}");
    }
}

#[test]
fn names_need_not_be_utf8() {
    let [input, output] = [b"in\xff", b"to\xfe"].map(|name| OsStr::from_bytes(name));
    for case in WRITERS.into_iter().filter(|command| command.ends_with(" OUT")).map(Case::new) {
        let (result, folder) = (case.result(), case.0.path(""));
        fs::rename(folder.join("in"), folder.join(input)).unwrap();
        let arguments = case.1.split(' ').map(|word| match word {
            "IN" => input,
            "OUT" => output,
            _ => word.as_ref(),
        });
        let status =
            Command::new(env!("CARGO_BIN_EXE_spirvkit")).args(arguments).current_dir(&folder).status();
        assert!(status.unwrap().success() && fs::read(folder.join(output)).unwrap() == result, "{}", case.1);
    }
}

#[test]
fn text_as_editors_save_it_gives_the_same_result() {
    let wide =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let reads_text = |command: &&str| command.contains("IN") && !command.starts_with("from-llvm");
    for case in WRITERS.into_iter().chain(PRINTERS).filter(reads_text).map(Case::new) {
        let words = case.0.read("in");
        let word = |bytes: &[u8]| format!("{:#010x},\n", u32::from_le_bytes(bytes.try_into().unwrap()));
        let dump = (!case.1.starts_with("as")).then(|| words.chunks(4).map(word).collect::<String>());
        for text in [KERNEL].into_iter().chain(dump.as_deref()) {
            case.0.write("in", text);
            let (result, marked) =
                (case.result(), format!("\u{feff}{}", text.trim_end().replace('\n', "\t\r\n")));
            for saved in [wide(&marked, u16::to_le_bytes), wide(&marked, u16::to_be_bytes), marked.into()] {
                case.0.write("in", saved);
                assert!(case.result() == result, "{}", case.1);
            }
        }
    }
}
