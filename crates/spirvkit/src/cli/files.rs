//! Reading and writing files, where `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use memmap2::MmapMut;

use crate::cli::failure::{Failure, Outcome};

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

fn write_file(
    path: &Path,
    produce: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let Some(target) = link_target(path).filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file))
    else {
        return produce(&mut File::options().append(true).open(path)?);
    };
    if existing.is_some() {
        // Renaming would get past a file's write protection.
        File::options().write(true).open(path)?;
    }
    let folder = target.parent().unwrap_or(Path::new("."));
    let draft = tempfile::Builder::new().prefix(".spirvkit").make_in(folder, |path| File::create_new(path));
    let mut draft = match (draft, &existing) {
        (Ok(draft), None) => draft,
        (Ok(draft), Some(metadata)) if !has_other_names(metadata) => {
            draft.as_file().set_permissions(metadata.permissions())?;
            draft
        }
        // A file with hard links, or in a folder that is closed to us, can only be written over.
        (_, Some(_)) => {
            let mut bytes = Vec::new();
            return produce(&mut bytes).and_then(|()| fs::write(path, bytes));
        }
        (Err(error), None) => return Err(error.kind().into()),
    };
    produce(draft.as_file_mut())?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

/// Where a chain of symbolic links ends, even if nothing is there yet. There is no such place for a
/// loop, or for a name of an open descriptor such as `/dev/stdout`.
fn link_target(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(next) => path.set_file_name(next),
            Err(_) => return Some(path),
        }
    }
    None
}

#[cfg(unix)]
fn has_other_names(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &fs::Metadata) -> bool {
    false
}
