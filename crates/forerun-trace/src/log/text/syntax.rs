//! Works out from a log's first lines how it is written: JSON, `name=value`, or cells under a header.

use super::delimited::Separator;
use super::lines::{Line, Lines, comment};
use super::record::Record;
use super::vector::Vector;
use super::{json, number, pairs};
use crate::limits;
use crate::log::error::Problem;
use crate::log::meaning::{is_known_heading, is_unit};
use crate::log::options::ReadOptions;

/// Room for an engine's start-up messages before the first row.
const HEAD_LINES: usize = 5000;
const HEAD_BYTES: u64 = 2 * limits::LINE_BYTES as u64;

/// In order of preference.
const SEPARATORS: [Separator; 6] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b','),
    Separator::Byte(b'|'),
    Separator::Spaces,
    Separator::SpacesOutsideDates,
];

pub(super) enum Syntax {
    Json,
    Pairs,
    Delimited { separator: Separator, header: Option<Header> },
}

pub(super) struct Header {
    pub line: u64,
    /// Its last line, which is the row of units if there is one.
    pub last_line: u64,
    pub names: Vec<String>,
}

/// How the first lines of a log split under one candidate separator.
struct Candidate {
    separator: Separator,
    lines: Vec<LineStats>,
    /// The commonest width of a line of numbers: in cells, and with each vector counted as its components.
    widths: [usize; 2],
}

#[derive(Clone, Copy, Default)]
struct LineStats {
    cells: usize,
    /// With each vector counted as its components.
    fields: usize,
    filled: usize,
    /// Cells that hold a number or a vector.
    values: usize,
    known_headings: usize,
}

impl LineStats {
    fn is_row(&self) -> bool {
        self.values >= 2 || self.fields >= self.cells + 2
    }
}

pub(super) fn detect(lines: &mut Lines, options: &ReadOptions) -> Result<Syntax, Problem> {
    let is_specified = options.separator.is_some() || options.header_line.is_some();
    if !is_specified
        && let [first] = lines.head(1, HEAD_BYTES)?
        && first.text.starts_with("time,entity,")
    {
        // The trace format, or near it. Only a row of units can still change the header.
        let separator = Separator::Byte(b',');
        return Ok(Syntax::Delimited { separator, header: Some(header(lines.head(2, HEAD_BYTES)?, 0, separator)) });
    }
    let head = lines.head(HEAD_LINES, HEAD_BYTES)?;
    if !is_specified && is_json(head)? {
        return Ok(Syntax::Json);
    }
    let separators = match options.separator {
        None => &SEPARATORS[..],
        Some(b' ') => &SEPARATORS[4..],
        Some(byte) if byte.is_ascii() && byte != b'"' => &[Separator::Byte(byte)],
        Some(_) => return Err(Problem::invalid("--separator must be an ASCII character other than a quote")),
    };
    let specified_header = match options.header_line {
        None => None,
        Some(0) => Some(None),
        Some(line) => Some(Some(head.iter().position(|found| found.number == line).ok_or_else(|| {
            Problem::invalid(format!("--header-line {line} is not among the first {} lines", head.len()))
        })?)),
    };

    let mut best = (separators[0], None, (0, 0));
    for &separator in separators {
        let candidate = Candidate::new(head, separator);
        let header = specified_header.unwrap_or_else(|| candidate.find_header());
        let score = candidate.score(header);
        if score > best.2 {
            best = (separator, header, score);
        }
    }
    let (separator, header_index, (known_headings, _)) = best;
    let known_header = header_index.filter(|_| known_headings >= 2).map(|index| &head[index]);
    if !is_specified && is_pairs(head, separator, known_header) {
        return Ok(Syntax::Pairs);
    }
    Ok(Syntax::Delimited { separator, header: header_index.map(|index| header(head, index, separator)) })
}

fn is_json(head: &[Line]) -> Result<bool, Problem> {
    let texts = || head.iter().map(|line| line.text.trim()).filter(|text| !text.is_empty() && comment(text).is_none());
    let count = |test: fn(&str) -> bool| texts().filter(|text| test(text)).count();
    let objects = count(|text| json::object_text(text).is_some_and(|object| object.contains("\":")));
    let members = count(|text| text.starts_with('"') && text.contains("\":"));
    let others = count(|text| text.contains(|c: char| c.is_ascii_digit())).saturating_sub(objects + members);
    if members > objects + others {
        return Err(Problem::invalid(format!("its JSON objects are spread over several lines{}", json::ARRAY_HINT)));
    }
    Ok(objects > others)
}

/// Whether the log is `name=value` pairs: more of its lines hold named numbers than look like rows of a table.
fn is_pairs(head: &[Line], separator: Separator, header: Option<&Line>) -> bool {
    let width = header.map(|header| split(header, separator).filled());
    let (mut named, mut tabular) = (0, 0);
    for line in head.iter().filter(|line| comment(&line.text).is_none()) {
        let bare = || line.text.split([' ', '\t', ',', ';', '|']).filter(|word| word.parse::<f64>().is_ok());
        let has_names = pairs::named_numbers(&line.text) >= 2;
        let is_table_row = || {
            let row = split(line, separator);
            let only_in_vectors =
                row.cells().all(|cell| Vector::parse(cell).is_some() || pairs::named_numbers(cell) == 0);
            Some(row.filled()) == width || (row.filled() > 1 && only_in_vectors && !separator.is_spaces())
        };
        if has_names && !is_table_row() {
            named += 1;
        } else if has_names || bare().count() >= 3 {
            tabular += 1;
        }
    }
    named > tabular
}

fn split(line: &Line, separator: Separator) -> Record {
    let mut record = Record::default();
    if separator.split(comment(&line.text).unwrap_or(&line.text), &mut record).is_err() {
        record.clear();
    }
    record
}

/// A line's cells as headings. Between spaces, the `(s)` of `Time (s)` is no heading of its own.
fn headings(line: &Line, separator: Separator) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for cell in split(line, separator).cells() {
        match names.last_mut() {
            Some(last) if separator.is_spaces() && cell.starts_with(['(', '[']) => last.extend([" ", cell]),
            _ => names.push(cell.trim().to_owned()),
        }
    }
    names
}

impl Candidate {
    fn new(head: &[Line], separator: Separator) -> Self {
        let stats = |line: &Line| {
            let record = split(line, separator);
            let mut stats = LineStats { cells: record.len(), filled: record.filled(), ..LineStats::default() };
            for cell in record.cells() {
                let vector = Vector::parse(cell);
                stats.values += usize::from(vector.is_some() || (!cell.contains('=') && number::is_number(cell)));
                stats.fields += vector.map_or(1, |vector| vector.len);
            }
            if stats.values == 0 && !line.text.contains('=') && pairs::named_numbers(&line.text) == 0 {
                let names = headings(line, separator);
                stats.known_headings = names.iter().filter(|name| is_known_heading(name)).count();
                (stats.cells, stats.fields, stats.filled) = (names.len(), names.len(), stats.filled.min(names.len()));
            } else if comment(&line.text).is_some() {
                stats = LineStats::default();
            }
            stats
        };
        let lines: Vec<LineStats> = head.iter().map(stats).collect();
        let mut widths: Vec<_> =
            lines.iter().filter(|line| line.is_row()).map(|line| [line.cells, line.fields]).collect();
        widths.sort_unstable();
        let widths = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or([0, 0], |run| run[0]);
        Self { separator, lines, widths }
    }

    fn fits(&self, stats: &LineStats) -> bool {
        self.widths.iter().any(|width| (stats.filled..=stats.cells).contains(width))
    }

    /// The line with the most known column names, or else a line of words right above the rows.
    fn find_header(&self) -> Option<usize> {
        // Any sentence splits at spaces. So with that separator, a header must also have as many cells as the rows.
        let may_be = |stats: &LineStats| stats.known_headings >= 2 && (self.fits(stats) || !self.separator.is_spaces());
        let named = self.lines.iter().enumerate().filter(|(_, stats)| may_be(stats));
        named.rev().max_by_key(|(_, stats)| stats.known_headings).map(|(index, _)| index).or_else(|| {
            let first_row = self.lines.iter().position(|line| line.is_row() && line.cells == self.widths[0])?;
            let above = self.lines[..first_row].iter().rposition(|line| line.filled > 0)?;
            (self.lines[above].values == 0 && self.lines[above].filled >= 2 && self.fits(&self.lines[above]))
                .then_some(above)
        })
    }

    /// A higher score means that the separator is more likely to be the right one.
    fn score(&self, header: Option<usize>) -> (usize, usize) {
        let values: usize = self.lines.iter().filter(|line| line.is_row()).map(|line| line.values).sum();
        let known = header.map_or(0, |index| self.lines[index].known_headings);
        // Spaces also split names such as "Player 1", so they must win clearly.
        let weight = if self.separator.is_spaces() { 7 } else { 10 };
        (if known >= 2 { known } else { 0 }, values * weight)
    }
}

/// The header at `index`, joined with a row of group names above it or of units below it.
fn header(head: &[Line], index: usize, separator: Separator) -> Header {
    let mut names = headings(&head[index], separator);
    let mut sorted: Vec<_> = names.iter().filter(|name| !name.is_empty()).collect();
    sorted.sort_unstable();
    if index > 0 && sorted.windows(2).any(|pair| pair[0] == pair[1]) {
        let groups = headings(&head[index - 1], separator);
        let mut group = "";
        for (name, above) in names.iter_mut().zip(&groups).filter(|_| groups.len() > 1) {
            // A merged cell is saved as its text, then empty cells.
            group = if above.is_empty() { group } else { &above[..above.floor_char_boundary(limits::NAME_BYTES)] };
            if name.len() <= 2 || ["yaw", "pitch", "roll"].contains(&name.to_lowercase().as_str()) {
                *name = format!("{group} {name}").trim().to_owned();
            }
        }
    }
    let mut last_line = head[index].number;
    if let Some(below) = head.get(index + 1) {
        let units = split(below, separator);
        let bare = |cell| str::trim_matches(cell, ['(', ')', '[', ']']);
        if units.cells().any(|cell| is_unit(bare(cell)))
            && !units.cells().any(|cell| cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains('/'))
        {
            last_line = below.number;
            for (name, unit) in names.iter_mut().zip(units.cells().map(bare)).filter(|(_, unit)| is_unit(unit)) {
                name.extend([" (", unit, ")"]);
            }
        }
    }
    Header { line: head[index].number, last_line, names }
}
