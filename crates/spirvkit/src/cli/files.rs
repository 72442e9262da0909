//! Reading and writing files, where `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::failure::{Failure, Outcome};

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let read_stdin = || {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    };
    if is_standard_stream(path) { read_stdin() } else { fs::read(path) }
        .map_err(|error| Failure::io("read", path, error))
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
    let existing = fs::symlink_metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file() || has_other_names(metadata)) {
        return produce(&mut File::create(path)?);
    }
    if existing.is_some() {
        // Renaming would get past a file's write protection.
        File::options().write(true).open(path)?;
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut draft =
        tempfile::Builder::new().prefix(".spirvkit").make_in(folder, |path| File::create_new(path))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    produce(draft.as_file_mut())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

#[cfg(unix)]
fn has_other_names(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &fs::Metadata) -> bool {
    false
}
