//! Going on after a panic, so that one run finds many faults.
//!
//! With `KEEP_GOING=DIR`, the first input for each kind of panic is made small and saved there, beside
//! its message. Without it, a panic ends the run as libFuzzer expects.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::{self, RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use libfuzzer_sys::Corpus;
use spirvkit::Module;

use crate::mutate::Draft;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = env::var_os("KEEP_GOING")?;
    fs::create_dir_all(&folder).unwrap();
    panic::set_hook(Box::new(|panic| *LAST_PANIC.lock().unwrap() = panic.to_string()));
    Some(folder.into())
});

/// What `work` gives, or the message of its panic.
pub(crate) fn catch<T>(work: impl FnOnce() -> T + UnwindSafe) -> Result<T, String> {
    panic::catch_unwind(work).map_err(|_| LAST_PANIC.lock().unwrap().clone())
}

/// The place of a panic, and the start of its message less the numbers.
fn kind(message: &str) -> String {
    let mut lines = message.lines();
    let place = lines.next().unwrap_or_default();
    place.chars().chain(lines.take(1).flat_map(str::chars).filter(|c| !c.is_ascii_digit()).take(80)).collect()
}

/// Runs a target on one input.
pub fn check(input: &[u8], target: impl Fn(&[u8]) + RefUnwindSafe) -> Corpus {
    let Some(folder) = &*FOLDER else {
        target(input);
        return Corpus::Keep;
    };
    let failure = |input: &[u8]| catch(|| target(input)).err();
    let Some(message) = failure(input) else { return Corpus::Keep };
    let own = kind(&message);
    if SEEN.lock().unwrap().insert(own.clone()) {
        let small = reduce(input, |input| failure(input).is_some_and(|message| kind(&message) == own));
        let path =
            folder.join(format!("{:08x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&own) as u32));
        fs::write(path.with_extension("txt"), failure(&small).unwrap_or(message)).unwrap();
        fs::write(path, small).unwrap();
    }
    Corpus::Reject
}

/// A module less the functions and instructions that it fails without. Other input stays as it is.
fn reduce(input: &[u8], fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let Ok(module) = Module::from_bytes(input) else { return input.to_vec() };
    let mut draft = Draft::of(&module);
    for _ in 0..3 {
        for at in (0..draft.code.len()).rev() {
            let smaller = draft.without(at);
            if fails(&smaller.bytes()) {
                draft = smaller;
            }
        }
    }
    draft.bytes()
}
