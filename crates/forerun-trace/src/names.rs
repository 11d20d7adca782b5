//! Names in a trace: they read back as they were written, and a spreadsheet never runs one as a formula.

use crate::limits;

/// Why a name cannot go in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// An entity has no name.
    #[error("an entity's name is empty")]
    EmptyEntity,
    /// A name is longer than [`limits::NAME_BYTES`].
    #[error("a name is over {} bytes long", limits::NAME_BYTES)]
    TooLong,
    /// An input's name would not be read back from the header.
    #[error("an input's name holds a control character or a bracket, or ends in a space")]
    Input,
    /// A channel's name would not be read back from the header.
    #[error("a channel's name holds a control character, a bracket or a tilde, or ends in a space")]
    Channel,
}

pub(crate) fn check_length(name: &str) -> Result<(), NameError> {
    if name.len() > limits::NAME_BYTES { Err(NameError::TooLong) } else { Ok(()) }
}

pub(crate) fn check_input(name: &str) -> Result<(), NameError> {
    let is_plain = !name.contains(|c: char| c.is_control() || c == '(') && name.trim_end() == name;
    if is_plain { check_length(name) } else { Err(NameError::Input) }
}

pub(crate) fn check_channel(name: &str) -> Result<(), NameError> {
    check_length(name)?;
    check_input(name).ok().filter(|()| !name.contains('~')).ok_or(NameError::Channel)
}

/// Whether `name` must be escaped with a leading apostrophe. That is so if a spreadsheet would run it as a formula, or
/// if it already looks like an escaped formula.
fn needs_escape(name: &str) -> bool {
    let bare = name.trim_start_matches('\'').trim_start_matches(' ');
    let is_number = || is_unsigned_number(&bare[1..]);
    bare.starts_with(['=', '@', '\t', '\r', '\n']) || (bare.starts_with(['+', '-']) && !is_number())
}

/// Whether `text` is digits with an optional fraction and exponent. `str::parse` would add a table of 10 kB to the
/// WebAssembly module.
fn is_unsigned_number(text: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    !whole.is_empty() && !exponent.is_empty() && [whole, fraction, exponent].into_iter().all(is_digits)
}

/// Appends `name` as one CSV cell.
pub(crate) fn push_cell(line: &mut Vec<u8>, name: &str) {
    let quoted = name.contains([',', ';', '"', '\t', '\r', '\n', '\0', '(', '[', '{', '<']) || name.trim() != name;
    line.extend(quoted.then_some(b'"'));
    line.extend(needs_escape(name).then_some(b'\''));
    for &byte in name.as_bytes() {
        line.extend((byte == b'"').then_some(b'"'));
        line.push(byte);
    }
    line.extend(quoted.then_some(b'"'));
}

/// Removes the apostrophe that [`push_cell`] may have added. The cell's quotes must already be off.
#[cfg(feature = "read")]
pub(crate) fn unescape(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|name| needs_escape(name)).unwrap_or(cell)
}
