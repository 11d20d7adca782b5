//! Splits a line at its separators.
//!
//! A CSV library would not do: engines print `(1.0, 2.0, 3.0)` into CSV with no quotes, and align columns with spaces.

use super::record::Record;
use super::{dates, vector};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// The same, except between a date and its time of day.
    SpacesOutsideDates,
}

/// The line ends inside quotes, so the cell goes on in the next line.
pub(super) struct OpenQuote;

impl Separator {
    pub fn name(self) -> String {
        match self {
            Self::Byte(b',') => "commas".into(),
            Self::Byte(b';') => "semicolons".into(),
            Self::Byte(b'\t') => "tabs".into(),
            Self::Byte(other) => format!("{:?}", char::from(other)),
            Self::Spaces | Self::SpacesOutsideDates => "spaces".into(),
        }
    }

    pub fn is_spaces(self) -> bool {
        !matches!(self, Self::Byte(_))
    }

    fn matches(self, byte: u8) -> bool {
        match self {
            Self::Byte(separator) => byte == separator,
            _ => matches!(byte, b' ' | b'\t'),
        }
    }

    /// The first place from `at` that is not padding.
    fn skip_padding(self, line: &[u8], at: usize) -> usize {
        at + line[at..].iter().take_while(|&&byte| matches!(byte, b' ' | b'\t') && self != Self::Byte(byte)).count()
    }

    /// Fills `record` with the cells of `line`. It may stop once past the limit on columns.
    pub fn split(self, line: &str, record: &mut Record) -> Result<(), OpenQuote> {
        record.clear();
        record.text.push_str(line);
        let bytes = line.as_bytes();
        if self.split_plain(bytes, record) {
            return Ok(());
        }
        record.cells.clear();
        let mut at = 0;
        while at <= bytes.len() && record.len() <= limits::COLUMNS {
            let start = self.skip_padding(bytes, at);
            if self.is_spaces() && start == bytes.len() {
                break;
            }
            let (cell, end) = match self.quoted(bytes, start)? {
                Some((close, end)) => match &line[start + 1..close] {
                    inner if inner.contains('"') => (record.append(&inner.replace("\"\"", "\"")), end),
                    _ => (start + 1..close, end),
                },
                None => {
                    let end = self.bare_end(line, start);
                    let padding = bytes[start..end].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t' | 0));
                    (start..end - padding.count(), end)
                }
            };
            record.cells.push(cell);
            at = end + 1;
        }
        Ok(())
    }

    /// The fast path, for a line with no padding, quote or bracket. Returns false for any other line.
    fn split_plain(self, line: &[u8], record: &mut Record) -> bool {
        let Self::Byte(separator) = self else { return false };
        let is_special = |byte: u8| byte != separator && (byte <= b'(' || matches!(byte, b'[' | b'{' | b'<'));
        // With no early exit, this compiles to vector instructions.
        if line.iter().fold(false, |found, &byte| found | is_special(byte)) {
            return false;
        }
        let mut start = 0;
        for end in memchr::memchr_iter(separator, line).chain([line.len()]) {
            record.cells.push(start..end);
            start = end + 1;
        }
        true
    }

    /// If the cell at `start` is in quotes, where its closing quote is and where it ends.
    fn quoted(self, line: &[u8], start: usize) -> Result<Option<(usize, usize)>, OpenQuote> {
        if line.get(start) != Some(&b'"') {
            return Ok(None);
        }
        let mut close = start + 1;
        loop {
            close += memchr::memchr(b'"', &line[close..]).ok_or(OpenQuote)?;
            if line.get(close + 1) != Some(&b'"') {
                break;
            }
            close += 2;
        }
        let end = if self.is_spaces() { close + 1 } else { self.skip_padding(line, close + 1) };
        // With more text after them, as in `"Big" Al`, the quotes are part of the cell.
        Ok(line.get(end).is_none_or(|&byte| self.matches(byte)).then_some((close, end)))
    }

    /// Where a cell with no quotes ends.
    fn bare_end(self, line: &str, start: usize) -> usize {
        let bytes = line.as_bytes();
        let (mut end, mut may_hold_vector) = (start, true);
        if self == Self::SpacesOutsideDates {
            end += dates::date_before_clock(&line[start..]).unwrap_or(0);
        }
        while let Some(&byte) = bytes.get(end).filter(|&&byte| !self.matches(byte)) {
            let opens = matches!(byte, b'(' | b'[' | b'{' | b'<') && std::mem::take(&mut may_hold_vector);
            end += if opens { vector::bracketed_length(&line[end..]).unwrap_or(1) } else { 1 };
        }
        end
    }
}
