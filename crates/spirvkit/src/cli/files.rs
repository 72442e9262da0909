//! Reading and writing files, where `-` is standard input or output.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::path::Path;

use memmap2::MmapMut;

use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::write_file;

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
    Small(Vec<u8>),
    Large(MmapMut),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

pub fn read(path: &Path) -> Outcome<Contents> {
    let read_stdin = || {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| Contents::Small(bytes))
    };
    if is_standard_stream(path) { read_stdin() } else { read_file(path) }
        .map_err(|error| Failure::io("read", path, error))
}

fn read_file(path: &Path) -> io::Result<Contents> {
    const LARGE_BYTES: u64 = 256 << 10;
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    if length < LARGE_BYTES {
        let mut bytes = Vec::with_capacity(length as usize + 1);
        return file.take(u64::MAX).read_to_end(&mut bytes).map(|_| Contents::Small(bytes));
    }
    let mut bytes = MmapMut::map_anon(length.try_into().map_err(io::Error::other)?)?;
    // Taking the pages one fault at a time costs more than validating or printing what is in them.
    #[cfg(target_os = "linux")]
    for advice in [memmap2::Advice::HugePage, memmap2::Advice::PopulateWrite] {
        let _ = bytes.advise(advice);
    }
    file.read_exact(&mut bytes).map(|()| Contents::Large(bytes))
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
