//! What every command promises about its files and its exit status, and cases that need exact bytes.

#[cfg(all(target_os = "linux", feature = "llvm", feature = "opt", feature = "reflect", feature = "run"))]
mod every_command;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

const GOOD: &str = "OpCapability Shader\n%1 = OpExtInstImport \"GLSL.std.450\"\nOpName %1 \"größe\"\n";

struct Folder(tempfile::TempDir);

impl Folder {
    /// Has `good.spvasm`, `good.spv`, `bad.spvasm`, and `old` with the text "old".
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("good.spvasm", GOOD);
        folder.write("bad.spvasm", "OpCapability Nothing");
        folder.write("old", "old");
        folder.expect(0, "as good.spvasm -o good.spv");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirvkit"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn expect(&self, status: i32, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
        output
    }
}

#[test]
fn the_default_output_is_out_spv() {
    let folder = Folder::new();
    folder.expect(0, "as good.spvasm");
    assert_eq!(folder.read("out.spv"), folder.read("good.spv"));
}

#[test]
fn the_output_may_be_the_input() {
    let folder = Folder::new();
    let binary = folder.read("good.spv");
    folder.expect(0, "dis good.spv -o good.spv");
    folder.expect(0, "as good.spv -o good.spv");
    assert_eq!(folder.read("good.spv"), binary);
}

#[test]
fn a_failed_command_changes_no_file() {
    let folder = Folder::new();
    folder.write("cut.spv", &folder.read("good.spv")[..34]);
    folder.expect(1, "as bad.spvasm -o old");
    folder.expect(1, "dis cut.spv -o old");
    folder.expect(1, "as bad.spvasm -o new");
    assert_eq!(folder.read("old"), b"old");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 5);
}

#[test]
fn a_cut_module_is_shown_as_far_as_it_goes() {
    let folder = Folder::new();
    folder.write("cut.spv", &folder.read("good.spv")[..34]);
    let output = folder.expect(1, "dis cut.spv --no-header --no-indent");
    assert_eq!(output.stdout, b"OpCapability Shader\n");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("word 7: OpExtInstImport has a word count of 6")
    );
}

#[test]
fn wrong_usage_and_failed_io_exit_with_2() {
    let folder = Folder::new();
    for arguments in
        ["dis missing.spv", "dis .", "as .", "as good.spvasm -o no/such", "as good.spvasm -o .", "dis -x"]
    {
        assert!(!folder.expect(2, arguments).stderr.is_empty());
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    folder.write("long.spvasm", "OpNop\n".repeat(50_000));
    let mut child =
        folder.command("dis long.spvasm").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_large_file_is_read_whole() {
    let folder = Folder::new();
    let text = "OpCapability Shader\n".repeat(40_000);
    folder.write("long.spvasm", &text);
    folder.expect(0, "as long.spvasm");
    assert!(folder.expect(0, "dis out.spv --no-header --no-indent").stdout == text.as_bytes());
}

#[test]
fn a_big_endian_module_has_the_same_strings() {
    let folder = Folder::new();
    let mut bytes = folder.read("good.spv");
    bytes.chunks_mut(4).for_each(<[u8]>::reverse);
    folder.write("big.spv", bytes);
    let text = folder.expect(0, "dis big.spv --raw-id --no-header --no-indent").stdout;
    assert_eq!(String::from_utf8(text).unwrap(), GOOD);
}

#[test]
fn utf16_text_is_input_to_any_command() {
    let folder = Folder::new();
    folder.write(
        "wide",
        format!("\u{feff}{GOOD}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(folder.expect(0, "dis wide").stdout, folder.expect(0, "dis good.spv").stdout);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_stays_and_its_target_is_replaced_in_one_step() {
        let folder = Folder::new();
        fs::create_dir(folder.path("links")).unwrap();
        symlink("../old", folder.path("links/near")).unwrap();
        symlink(folder.path("links/near"), folder.path("far")).unwrap();
        let before = fs::File::open(folder.path("old")).unwrap();
        folder.expect(0, "as good.spvasm -o far");
        assert!(folder.path("far").is_symlink() && folder.path("links/near").is_symlink());
        assert_eq!(folder.read("old"), folder.read("good.spv"));
        assert_eq!(std::io::read_to_string(before).unwrap(), "old");
    }

    #[test]
    fn a_dangling_link_gets_its_target_and_a_loop_is_refused() {
        let folder = Folder::new();
        symlink("new", folder.path("dangling")).unwrap();
        symlink("loop", folder.path("loop")).unwrap();
        folder.expect(0, "as good.spvasm -o dangling");
        folder.expect(2, "as good.spvasm -o loop");
        assert_eq!(folder.read("new"), folder.read("good.spv"));
    }

    #[test]
    fn hard_links_stay_one_file() {
        let folder = Folder::new();
        fs::hard_link(folder.path("old"), folder.path("twin")).unwrap();
        folder.expect(0, "as good.spvasm -o twin");
        assert_eq!(folder.read("old"), folder.read("good.spv"));
    }

    #[test]
    fn permissions_are_kept() {
        let folder = Folder::new();
        fs::set_permissions(folder.path("old"), fs::Permissions::from_mode(0o640)).unwrap();
        folder.expect(0, "as good.spvasm -o old");
        assert_eq!(fs::metadata(folder.path("old")).unwrap().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_pipe_is_written_through() {
        let folder = Folder::new();
        assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
        let mut child = folder.command("as good.spvasm -o pipe").spawn().unwrap();
        assert_eq!(folder.read("pipe"), folder.read("good.spv"));
        assert!(child.wait().unwrap().success());
        assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
    }

    #[test]
    fn the_name_of_an_open_file_is_written_through() {
        let folder = Folder::new();
        let log = fs::File::options().append(true).open(folder.path("old")).unwrap();
        assert!(folder.command("as good.spvasm -o /dev/stdout").stdout(log).status().unwrap().success());
        assert_eq!(folder.read("old"), [b"old".to_vec(), folder.read("good.spv")].concat());
    }
}
