//! Why a log was not read.

use std::fmt;

/// Why a log was not read. It names the file, the line if there is one, and the flag that would settle the matter.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    file: String,
    problem: Problem,
}

/// The sort of a [`ReadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// The file, or the temporary file that sorts it, could not be used.
    Io,
    /// The log or an option holds something that makes no sense.
    Invalid,
    /// The log can be read in more than one way, and an option must choose.
    Ambiguous,
    /// The log is past one of the [`limits`](crate::limits).
    Limit,
}

impl ReadError {
    /// Its sort.
    pub fn kind(&self) -> ReadErrorKind {
        self.problem.kind
    }

    /// The line at fault, counting from 1.
    pub fn line(&self) -> Option<u64> {
        self.problem.line
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.problem.message),
            None => write!(f, "{}: {}", self.file, self.problem.message),
        }
    }
}

/// A [`ReadError`] that does not know its file yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub kind: ReadErrorKind,
    pub line: Option<u64>,
    /// The index of the field at fault.
    pub field: Option<usize>,
    pub message: String,
}

impl Problem {
    fn new(kind: ReadErrorKind, message: impl Into<String>) -> Self {
        Self { kind, line: None, field: None, message: message.into() }
    }

    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Io, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Invalid, message)
    }

    pub fn ambiguous(message: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Ambiguous, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ReadErrorKind::Limit, message)
    }

    pub fn at(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub fn in_field(self, index: usize) -> Self {
        Self { field: Some(index), ..self }
    }

    pub fn in_file(self, file: &str) -> ReadError {
        ReadError { file: file.to_owned(), problem: self }
    }
}

/// Formats text from a log for a message: quoted, shortened, and with control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(48) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of `items`, and how many more there are.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    first_of(items, 20)
}

pub(crate) fn first_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// "1 row", "2 rows".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Returns ` (did you mean "name"?)` with the name most like `typed`, or an empty string if none is close.
pub(crate) fn suggest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |name: &str| strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase());
    let best = names.into_iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    let close = best.filter(|(likeness, _)| *likeness > 0.8);
    close.map_or(String::new(), |(_, name)| format!(" (did you mean {}?)", quote(name)))
}
