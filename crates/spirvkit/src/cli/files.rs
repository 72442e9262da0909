//! Reading and writing files, where `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Outcome};

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn open(path: &Path) -> Outcome<Box<dyn Read>> {
    if is_standard_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|error| Failure::io("read", path, error))?))
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(|error| Failure::io("read", path, error))?;
    Ok(bytes)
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
        produce(&mut io::stdout()).and_then(|()| io::stdout().flush())
    } else {
        write_file(path, produce)
    };
    written.map_err(|error| Failure::io("write", path, error))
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
