//! One row of a log, as cells of text.

use std::collections::HashMap;
use std::ops::Range;

use crate::limits;
use crate::log::error::Problem;

/// One row. Its buffers are used again for the next.
#[derive(Clone, Debug, Default)]
pub(in crate::log) struct Record {
    pub line: u64,
    /// Whether its line had a line end.
    pub has_line_end: bool,
    /// Why the line could not be split into cells.
    pub split_error: Option<String>,
    pub(super) text: String,
    pub(super) cells: Vec<Range<usize>>,
}

impl Record {
    /// The cell's text; empty past the last cell.
    #[inline]
    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", |range| &self.text[range.clone()])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|index| self.cell(index))
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// How many cells there are up to the last that holds anything.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|range| !range.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
        self.split_error = None;
    }

    /// Stores text that is not a slice of the line, such as an unescaped cell, and returns its range.
    pub(super) fn append(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }
}

pub(super) fn too_many_columns() -> Problem {
    Problem::limit(format!("there are over {} columns, the limit", limits::COLUMNS))
}

/// Gives each key of a log with no fixed columns (JSON, `name=value`) a cell of its own.
#[derive(Debug, Default)]
pub(super) struct Keys {
    pub names: Vec<String>,
    cells: HashMap<String, usize>,
    /// Set once the sample has been read. New keys then get no cell.
    pub is_frozen: bool,
    /// The first few keys that appeared after the sample, for a warning.
    pub late_keys: Vec<String>,
}

impl Keys {
    pub fn set(&mut self, record: &mut Record, key: &str, value: &str) -> Result<(), Problem> {
        let cell = match self.cells.get(key) {
            Some(&cell) => cell,
            None if key.len() > limits::NAME_BYTES => return Ok(()),
            None if self.is_frozen => {
                if self.late_keys.len() < 64 && !self.late_keys.iter().any(|late_keys| late_keys == key) {
                    self.late_keys.push(key.to_owned());
                }
                return Ok(());
            }
            None if self.names.len() == limits::COLUMNS => return Err(too_many_columns()),
            None => {
                self.cells.insert(key.to_owned(), self.names.len());
                self.names.push(key.to_owned());
                self.names.len() - 1
            }
        };
        record.cells.resize(record.len().max(cell + 1), 0..0);
        record.cells[cell] = record.append(value);
        Ok(())
    }

    pub fn is_set(&self, record: &Record, key: &str) -> bool {
        self.cells.get(key).is_some_and(|&cell| !record.cell(cell).is_empty())
    }
}
