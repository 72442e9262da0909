//! The leading comments that the assembler obeys.

use spirvkit_core::spec::Version;

/// Starts the comment that keeps ids as they are written. The module's bound follows.
pub(crate) const KEEP_IDS: &str = "; Keep numeric ids below: ";
/// Starts the header's comment on the version.
pub(crate) const VERSION: &str = "; Version: ";

#[derive(Default)]
pub(crate) struct Directives {
    pub version: Option<Version>,
    pub kept_bound: Option<u32>,
}

impl Directives {
    /// Reads the comments before the first instruction.
    pub fn read(text: &[u8]) -> Self {
        let lines = text.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii);
        let comments = lines.take_while(|line| line.is_empty() || line.starts_with(b";"));
        let values = |prefix: &'static str| {
            comments.clone().filter_map(move |line| str::from_utf8(line).ok()?.strip_prefix(prefix))
        };
        let kept_bound = values(KEEP_IDS).find_map(|value| value.parse().ok());
        let mut versions = values(VERSION).filter_map(|value| value.split_whitespace().next()?.parse().ok());
        // Only the text of a module from a newer compiler may name a newer version.
        let is_allowed =
            |version: &Version| kept_bound.is_some() || (Version::V1_0..=Version::LATEST).contains(version);
        Self { version: versions.find(is_allowed), kept_bound }
    }
}
