//! Reading and writing files, where `-` is standard input or output.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::write_file;
use crate::cli::{heap, mapped};

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn open(path: &Path) -> Outcome<Box<dyn Read>> {
    if is_standard_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|error| Failure::io("read", path, error))?))
}

/// A file's bytes.
pub enum Contents {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(|error| Failure::io("read", path, error))?;
    Ok(bytes)
}

/// Like [`read`], for a command that is done with the bytes in a moment.
pub fn read_briefly(path: &Path) -> Outcome<Contents> {
    let read_file = || {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        heap::prepare_for(length, 1536 << 10);
        if let Some(bytes) = mapped::map(&file, length) {
            return Ok(Contents::Mapped(bytes));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize + 1)?;
        file.take(u64::MAX).read_to_end(&mut bytes).map(|_| Contents::Read(bytes))
    };
    if is_standard_stream(path) {
        return read(path).map(Contents::Read);
    }
    read_file().map_err(|error| Failure::io("read", path, error))
}

/// Whether a write to `path` can wait for a reader, such as a pager.
#[cfg(unix)]
pub fn may_wait(path: &Path) -> bool {
    use std::io::IsTerminal;
    use std::os::unix::fs::FileTypeExt;
    let is_stream = is_standard_stream(path);
    let metadata =
        if is_stream { standard_output().and_then(|output| output.metadata()) } else { path.metadata() };
    metadata.is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_socket())
        || is_stream && io::stdout().is_terminal()
}

#[cfg(not(unix))]
pub fn may_wait(_: &Path) -> bool {
    true
}

/// Whether writing to `path` would take the place of a file's contents.
pub fn would_replace(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_file()
}

pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_with(path, |output| output.write_all(bytes))
}

/// Prints a report. A closed pipe is no failure here, so the command still ends with its verdict.
#[cfg(feature = "val")]
pub fn print_report(bytes: &[u8]) -> Outcome {
    write("-".as_ref(), bytes).or_else(Failure::unless_closed_pipe)
}

/// Lets `produce` write to `path`, unbuffered. A regular file is replaced only once all went well.
pub fn write_with(path: &Path, produce: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Outcome {
    let written = if is_standard_stream(path) {
        standard_output().and_then(|mut output| produce(&mut output).and_then(|()| output.flush()))
    } else {
        write_file(path, produce)
    };
    written.map_err(|error| Failure::io("write", path, error))
}

/// Standard output without the line buffer, which would split every large write in two.
#[cfg(unix)]
fn standard_output() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from)
}

#[cfg(not(unix))]
fn standard_output() -> io::Result<io::Stdout> {
    Ok(io::stdout())
}
