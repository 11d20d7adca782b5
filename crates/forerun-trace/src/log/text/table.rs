//! A log as a stream of records with named fields.

use std::collections::VecDeque;
use std::io::Read;

use super::delimited::Separator;
use super::fields::{self, Field};
use super::json::JsonRows;
use super::lines::{Line, Lines, comment};
use super::pairs;
use super::record::{Keys, Record, too_many_columns};
use super::source::Source;
use super::syntax::{self, Syntax};
use crate::limits;
use crate::log::error::{Problem, count, list, quote};
use crate::log::meaning::{is_known_heading, is_name_heading};
use crate::log::options::ReadOptions;

/// The columns' meanings are decided from this many rows, or from as many as fit in `SAMPLE_BYTES`.
const SAMPLE_ROWS: usize = 1000;
const SAMPLE_BYTES: usize = 8 << 20;
/// The most lines in one row, where its quoted cells hold line breaks.
const MAX_LINES_PER_ROW: u64 = 1000;

pub(in crate::log) struct Table<'a> {
    pub fields: Vec<Field>,
    lines: Lines<'a>,
    line: Line,
    syntax: Syntax,
    /// How the text was stored, if not as plain UTF-8.
    storage: Vec<&'static str>,
    keys: Keys,
    json: JsonRows,
    sample: VecDeque<Record>,
    /// Whether rows start with a name, so that `#1` is one and not a comment.
    starts_with_name: bool,
    comments: u64,
}

impl<'a> Table<'a> {
    pub fn open(bytes: Box<dyn Read + 'a>, options: &ReadOptions) -> Result<Self, Problem> {
        let Source { text, gzip, encoding } = Source::new(bytes, options.encoding.as_deref())?;
        let mut lines = Lines::new(text);
        let syntax = syntax::detect(&mut lines, options)?;
        let names = match &syntax {
            Syntax::Delimited { header: Some(header), .. } if header.names.len() > limits::COLUMNS => {
                return Err(too_many_columns().at(header.line));
            }
            Syntax::Delimited { header: Some(header), .. } => header.names.clone(),
            _ => Vec::new(),
        };
        let storage = [gzip.then_some("gzip"), (encoding != encoding_rs::UTF_8).then(|| encoding.name())];
        let mut table = Self {
            fields: Vec::new(),
            lines,
            line: Line::default(),
            syntax,
            storage: storage.into_iter().flatten().collect(),
            keys: Keys::default(),
            json: JsonRows::default(),
            sample: VecDeque::new(),
            starts_with_name: names.first().is_some_and(|name| is_name_heading(name)),
            comments: 0,
        };
        table.take_sample()?;
        let names = if table.is_delimited() { &names } else { &table.keys.names };
        let order = options.known_quaternion_order();
        table.fields = fields::find(names, table.sample.make_contiguous(), order);
        Ok(table)
    }

    fn take_sample(&mut self) -> Result<(), Problem> {
        let (mut record, mut rows, mut bytes) = (Record::default(), 0, 0);
        while rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES && self.read(&mut record)? {
            bytes += size_of::<Record>() + record.text.len() + size_of_val(&record.cells[..]);
            // An engine's other messages must not crowd out the rows.
            rows += usize::from(!matches!(self.syntax, Syntax::Pairs) || pairs::named_numbers(&self.line.text) >= 2);
            self.sample.push_back(record.clone());
        }
        self.keys.is_frozen = true;
        Ok(())
    }

    /// The first records. Valid until [`next`](Self::next) is called.
    pub fn sample(&self) -> &[Record] {
        self.sample.as_slices().0
    }

    /// Whether every row has the same cells in the same order.
    pub fn is_delimited(&self) -> bool {
        matches!(self.syntax, Syntax::Delimited { .. })
    }

    pub fn has_names(&self) -> bool {
        !matches!(self.syntax, Syntax::Delimited { header: None, .. })
    }

    /// Fills `record` with the next one, or returns false at the end.
    pub fn next(&mut self, record: &mut Record) -> Result<bool, Problem> {
        match self.sample.pop_front() {
            Some(next) => *record = next,
            None => return self.read(record),
        }
        Ok(true)
    }

    fn read(&mut self, record: &mut Record) -> Result<bool, Problem> {
        if self.json.next(&mut self.keys, record).map_err(|problem| problem.at(self.line.number))? {
            return Ok(true);
        }
        let started = self.line.number;
        while self.lines.next(&mut self.line)? {
            let number = self.line.number;
            if number - started > limits::LINES_WITHOUT_A_ROW {
                return Err(Self::no_rows_since(started).at(number));
            }
            if self.is_header_or_comment() {
                continue;
            }
            (record.line, record.has_line_end) = (number, self.line.has_line_end);
            match self.syntax {
                Syntax::Json => self.json.start(&self.line.text, &mut self.keys, record),
                Syntax::Pairs => pairs::split(&self.line.text, &mut self.keys, record),
                Syntax::Delimited { separator, .. } => self.split(separator, record),
            }
            .map_err(|problem| problem.at(number))?;
            if record.filled() > 0 || record.split_error.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn no_rows_since(line: u64) -> Problem {
        let limit = limits::LINES_WITHOUT_A_ROW;
        Problem::limit(format!("there has been no row since line {line}, and the limit is {limit} lines without one"))
    }

    fn is_header_or_comment(&mut self) -> bool {
        if matches!(&self.syntax, Syntax::Delimited { header: Some(header), .. } if self.line.number <= header.last_line)
        {
            return true;
        }
        let is_comment = comment(&self.line.text).is_some_and(|said| !self.starts_with_name || said.starts_with(' '));
        self.comments += u64::from(is_comment);
        is_comment
    }

    /// Splits the current line, taking in more lines while a quote is open.
    fn split(&mut self, separator: Separator, record: &mut Record) -> Result<(), Problem> {
        let mut more = Line::default();
        while separator.split(&self.line.text, record).is_err() {
            if !record.has_line_end {
                record.split_error = Some("a quote is never closed".into());
                return Ok(());
            }
            // Only a line with a quote can close one, so the others need no new attempt.
            loop {
                let has_room =
                    self.line.text.len() < limits::LINE_BYTES && more.number < record.line + MAX_LINES_PER_ROW;
                if !has_room || !self.lines.next(&mut more)? {
                    return Err(Problem::invalid("a quote is never closed"));
                }
                self.line.text.extend(["\n", &more.text]);
                if more.text.contains('"') {
                    break;
                }
            }
        }
        if record.len() > limits::COLUMNS { Err(too_many_columns()) } else { Ok(()) }
    }

    /// How the log is written, in words.
    pub fn describe(&self) -> String {
        let mut parts = vec![match &self.syntax {
            Syntax::Json => "JSON Lines".to_owned(),
            Syntax::Pairs => "name=value pairs".to_owned(),
            Syntax::Delimited { separator, header: None } => format!("cells between {}, no header", separator.name()),
            Syntax::Delimited { separator, header: Some(header) } => {
                format!("cells between {}, header on line {}", separator.name(), header.line)
            }
        }];
        parts.extend((self.comments > 0).then(|| count(self.comments, "comment line")));
        parts.extend(self.storage.iter().map(ToString::to_string));
        parts.join(", ")
    }

    /// What the user should know, once every record is read.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let not_utf8 = self.lines.first_not_utf8.map(|line| {
            format!("line {line} is not UTF-8, so it was read as Windows-1252; if names look wrong, pass --encoding")
        });
        let cut = self.lines.cut_short.then(|| "the gzip file is cut short; its whole lines were read".to_owned());
        let late_keys: Vec<_> =
            self.keys.late_keys.iter().filter(|key| is_known_heading(key)).map(|key| quote(key)).collect();
        let late_keys = (!late_keys.is_empty())
            .then(|| format!("keys that are not in the first {SAMPLE_ROWS} rows were not read: {}", list(late_keys)));
        [not_utf8, cut, late_keys].into_iter().flatten()
    }
}
