//! Splits text into lines of bounded length, with any kind of line end.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use super::source;
use crate::limits;
use crate::log::error::Problem;

/// After `#`, these are a bad cell and not a comment.
const SPREADSHEET_ERRORS: [&str; 7] = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"];

#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    /// From 1.
    pub number: u64,
    pub text: String,
    /// False for a last line with no line end, which a crash may have cut short.
    pub has_line_end: bool,
}

pub(super) struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    /// Read, but not yet handed out.
    ahead: VecDeque<Line>,
    bytes: Vec<u8>,
    total_bytes: u64,
    count: u64,
    after_carriage_return: bool,
    /// The first line that was not UTF-8, and so was read as Windows-1252.
    pub first_not_utf8: Option<u64>,
    /// Whether the gzip stream stopped before its end.
    pub cut_short: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: Box<dyn Read + 'a>) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            ahead: VecDeque::new(),
            bytes: Vec::new(),
            total_bytes: 0,
            count: 0,
            after_carriage_return: false,
            first_not_utf8: None,
            cut_short: false,
        }
    }

    /// The first lines, which [`next`](Self::next) will still hand out.
    pub fn head(&mut self, max_lines: usize, max_bytes: u64) -> Result<&[Line], Problem> {
        let mut line = Line::default();
        while self.ahead.len() < max_lines && self.total_bytes < max_bytes && self.read(&mut line)? {
            self.ahead.push_back(line.clone());
        }
        Ok(self.ahead.make_contiguous())
    }

    /// Fills `line` with the next one, or returns false at the end.
    pub fn next(&mut self, line: &mut Line) -> Result<bool, Problem> {
        match self.ahead.pop_front() {
            Some(next) => *line = next,
            None => return self.read(line),
        }
        Ok(true)
    }

    fn read(&mut self, line: &mut Line) -> Result<bool, Problem> {
        line.has_line_end = self.read_bytes()?;
        if !line.has_line_end && (self.bytes.is_empty() || self.cut_short) {
            return Ok(false);
        }
        self.count += 1;
        line.number = self.count;
        line.text.clear();
        match std::str::from_utf8(&self.bytes) {
            // Concatenated files can have a byte order mark where each began, and a crash can leave zeros at the end.
            Ok(text) => line.text.push_str(text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\x1a'])),
            Err(_) => {
                self.first_not_utf8.get_or_insert(self.count);
                line.text.push_str(&encoding_rs::WINDOWS_1252.decode_without_bom_handling(&self.bytes).0);
            }
        }
        Ok(true)
    }

    /// Reads up to the next line end, and says whether there was one.
    fn read_bytes(&mut self) -> Result<bool, Problem> {
        self.bytes.clear();
        while !self.cut_short {
            let buffer = match self.input.fill_buf() {
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(error) => {
                    match error.kind() {
                        io::ErrorKind::Interrupted => {}
                        io::ErrorKind::UnexpectedEof => self.cut_short = true,
                        _ => return Err(source::read_failure(error)),
                    }
                    continue;
                }
            };
            let start = usize::from(self.after_carriage_return && buffer[0] == b'\n');
            let end = memchr::memchr2(b'\n', b'\r', &buffer[start..]).map(|length| start + length);
            self.bytes.extend_from_slice(&buffer[start..end.unwrap_or(buffer.len())]);
            self.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(used);
            self.total_bytes += used as u64;
            if self.bytes.len() > limits::LINE_BYTES {
                let hint = if self.bytes.starts_with(b"[") { super::json::ARRAY_HINT } else { "" };
                let message = format!("the line is over {} MiB long, the limit{hint}", limits::LINE_BYTES >> 20);
                return Err(Problem::limit(message).at(self.count + 1));
            }
            if self.total_bytes > limits::UNPACKED_BYTES {
                return Err(source::too_large());
            }
            if end.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// What a comment line says, or `None` for any other line.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let is_spreadsheet_error = |said: &&str| SPREADSHEET_ERRORS.iter().any(|error| said.starts_with(error));
    line.strip_prefix('#').filter(|said| !is_spreadsheet_error(said)).or_else(|| line.strip_prefix("//"))
}
