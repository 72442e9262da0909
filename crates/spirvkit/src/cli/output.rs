//! Writing a file so that a failure, or the end of the process, leaves the old one as it was.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Lets `produce` write to `path`. A regular file is replaced only once all went well.
pub fn write_file(
    path: &Path,
    produce: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let Some(target) = link_target(path).filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file))
    else {
        return produce(&mut File::options().append(true).open(path)?);
    };
    let Some(existing) = existing else {
        let mut draft = Draft::beside(&target)?;
        return produce(draft.file()).and_then(|()| draft.take_place_of(&target, false));
    };
    // Renaming would get past a file's write protection.
    let old = File::options().write(true).open(path)?;
    match Draft::beside(&target).and_then(|draft| draft.resembling(&existing)) {
        Ok(mut draft) => produce(draft.file()).and_then(|()| draft.take_place_of(&target, true)),
        // A file with hard links, another's file, or one in a closed folder can only be written over.
        Err(_) => {
            let mut bytes = Vec::new();
            produce(&mut bytes).and_then(|()| write_over(old, existing.len(), &bytes))
        }
    }
}

/// Writes the end first, so that a lack of room shows before any old byte is lost.
fn write_over(mut file: File, old_length: u64, bytes: &[u8]) -> io::Result<()> {
    let length = bytes.len() as u64;
    let (start, end) = bytes.split_at(old_length.min(length.saturating_sub(1)) as usize);
    file.set_len(old_length.max(length))?;
    file.seek(SeekFrom::Start(start.len() as u64))?;
    file.write_all(end).inspect_err(|_| drop(file.set_len(old_length)))?;
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(length)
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

/// A file in the making.
enum Draft {
    Named(NamedTempFile),
    /// It has no name until it is complete, so not even a killed process leaves it behind.
    #[cfg(target_os = "linux")]
    Unnamed(File),
}

impl Draft {
    fn beside(target: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder_of(target)) {
            return Ok(Self::Unnamed(file));
        }
        with_new_name(target, |name| File::create_new(name)).map(Self::Named)
    }

    fn file(&mut self) -> &mut File {
        match self {
            Self::Named(file) => file.as_file_mut(),
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => file,
        }
    }

    /// Takes on the old file's owner and permissions, or fails if it cannot stand in for that file.
    fn resembling(mut self, old: &fs::Metadata) -> io::Result<Self> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            if old.nlink() > 1 {
                return Err(io::ErrorKind::TooManyLinks.into());
            }
            fchown(self.file(), Some(old.uid()), Some(old.gid()))?;
        }
        self.file().set_permissions(old.permissions()).map(|()| self)
    }

    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    fn take_place_of(self, target: &Path, is_taken: bool) -> io::Result<()> {
        let name = match self {
            Self::Named(file) => file.into_temp_path(),
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) if !is_taken && unnamed::link(&file, target).is_ok() => return Ok(()),
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => with_new_name(target, |name| unnamed::link(&file, name))?.into_temp_path(),
        };
        name.persist(target).map_err(|failure| failure.error)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The error leaves out the new name, which would mean nothing to the user.
fn with_new_name<T>(target: &Path, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    let mut code = None;
    let make = |name: &Path| make(name).inspect_err(|error| code = error.raw_os_error());
    let made = tempfile::Builder::new().prefix(".spirvkit").make_in(folder_of(target), make);
    made.map_err(|error| code.map_or(error, io::Error::from_raw_os_error))
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// `None` if the file system has no such files, or there would be no way to name one.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(DESCRIPTORS).exists().then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let own = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, own, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
