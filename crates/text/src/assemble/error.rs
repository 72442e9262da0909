//! What the assembler says about bad text.

use std::fmt;
use std::ops::Range;

use spirvkit_core::printable;
use spirvkit_core::spec::Table;

/// One mistake in assembly text. It shows as `line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// A name that the writer may have meant.
    pub suggestion: Option<&'static str>,
    /// The source line; of a very long one, the part around the mistake.
    pub excerpt: String,
    /// The bytes of the excerpt that are at fault.
    pub marked: Range<usize>,
}

impl Error {
    pub(crate) fn at(text: &[u8], span: Range<usize>, message: impl fmt::Display) -> Self {
        Cursor::default().locate(text, *Fault::new(span, message))
    }

    /// Two lines: the numbered source line, and carets under the mistake.
    pub fn marked_line(&self) -> String {
        let harmless = |c: char| if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c };
        let line: String = self.excerpt.chars().map(harmless).collect();
        let before = self.excerpt[..self.marked.start].chars();
        let blanks: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
        let carets = "^".repeat(self.excerpt[self.marked.clone()].chars().count().max(1));
        let number = self.line.to_string();
        format!(" {number} | {line}\n {:width$} | {blanks}{carets}", "", width = number.len())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)?;
        self.suggestion.map_or(Ok(()), |name| write!(f, "; did you mean `{name}`?"))
    }
}

impl std::error::Error for Error {}

/// Every mistake in a text, in order: at least one. It shows as one line each.
#[derive(Clone, PartialEq, Eq)]
pub struct Errors(pub Vec<Error>);

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Errors {}

/// A mistake whose line is not yet known.
pub(super) struct Fault {
    pub span: Range<usize>,
    /// Empty if it only follows from a mistake that was already reported.
    pub message: String,
    pub suggestion: Option<&'static str>,
}

pub(super) type Step<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    pub fn new(span: Range<usize>, message: impl fmt::Display) -> Box<Self> {
        Box::new(Self { span, message: message.to_string(), suggestion: None })
    }

    pub fn suggesting(mut self: Box<Self>, suggestion: Option<&'static str>) -> Box<Self> {
        self.suggestion = suggestion;
        self
    }
}

/// Finds the lines and columns of offsets that come in rising order.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    offset: usize,
    lines: usize,
    columns: usize,
}

/// How many bytes of a line are shown on each side of a mistake, and of the mistake itself.
const SHOWN_BYTES: usize = 200;

impl Cursor {
    /// Moves on to `offset`, and gives its line.
    pub fn advance(&mut self, text: &[u8], offset: usize) -> usize {
        let mut passed = text.get(self.offset..offset).unwrap_or_default();
        self.offset += passed.len();
        if let Some(last) = memchr::memrchr(b'\n', passed) {
            self.lines += memchr::memchr_iter(b'\n', passed).count();
            (self.columns, passed) = (0, &passed[last + 1..]);
        }
        self.columns += passed.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        self.lines + 1
    }

    /// Counts offsets from `length` on, because the text before that is dropped.
    pub fn forget(&mut self, text: &[u8], length: usize) {
        self.advance(text, length);
        self.offset -= length;
    }

    pub fn locate(&mut self, text: &[u8], fault: Fault) -> Error {
        let Range { start, end } = fault.span;
        let line = self.advance(text, start);
        let is_break = |&byte: &u8| byte == b'\n' || byte == b'\r';
        let before =
            text[start.saturating_sub(SHOWN_BYTES)..start].rsplit(is_break).next().unwrap_or_default();
        let rest =
            text[start..text.len().min(start + 2 * SHOWN_BYTES)].split(is_break).next().unwrap_or_default();
        let (marked, after) = rest.split_at(rest.len().min(end - start));
        let [before, marked, after] = [before, marked, after].map(String::from_utf8_lossy);
        Error {
            line,
            column: self.columns + 1,
            message: fault.message,
            suggestion: fault.suggestion,
            excerpt: format!("{before}{marked}{after}"),
            marked: before.len()..before.len() + marked.len(),
        }
    }
}

/// A token for a message: in backquotes, cut short, and with control characters escaped.
pub(crate) fn quoted(token: &[u8]) -> String {
    const LONGEST: usize = 60;
    if token.is_empty() {
        return "the end of the text".into();
    }
    let start = String::from_utf8_lossy(&token[..token.len().min(LONGEST)]);
    let shown = printable(&start);
    format!("`{shown}{}`", if token.len() > LONGEST { "..." } else { "" })
}

pub(super) fn names_in(table: &Table) -> impl Iterator<Item = &'static str> {
    table.entries().iter().flat_map(|entry| std::iter::once(&entry.name).chain(entry.aliases)).copied()
}

/// The one of `names` that is nearest to `token`, if it is near enough to be a slip.
pub(super) fn nearest(token: &[u8], names: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let wanted = str::from_utf8(token).ok()?.to_ascii_lowercase();
    let slack = (wanted.len() / 3).clamp(1, 4);
    let distance = |name: &str| {
        (name.len().abs_diff(wanted.len()) <= slack.max("op".len())).then_some(())?;
        let name = name.to_ascii_lowercase();
        let is_prefixed = |long: &str, short: &str| long.strip_prefix("op") == Some(short);
        if is_prefixed(&name, &wanted) || is_prefixed(&wanted, &name) {
            Some(0)
        } else {
            (name.len().abs_diff(wanted.len()) <= slack).then(|| strsim::osa_distance(&name, &wanted))
        }
    };
    let near = names.filter_map(|name| Some((distance(name).filter(|&distance| distance <= slack)?, name)));
    near.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}
