//! One pass over a log, in the file's order. It skips lines that are not rows, and checks the limit on the time span.

use forerun::Time;

use super::error::{Problem, ReadErrorKind, count};
use super::meaning::{Decoded, Decoder};
use super::text::{Record, Table};
use super::tracks::Tracks;
use crate::channels::ChannelCells;
use crate::{Columns, OrientationColumns, Row, limits};

/// A jump in time of more than this gives a warning.
const LONG_JUMP_S: f64 = 3600.0;

/// What a pass found, besides the rows.
#[derive(Default)]
pub(crate) struct Scan {
    pub tracks: Tracks,
    pub(super) rows: u64,
    span: Option<(Time, Time)>,
    median_time: Option<Time>,
    previous_time: Option<Time>,
    /// Whether any row has an orientation, a velocity, an angular velocity.
    parts: [bool; 3],
    /// The most extra numbers in a row, and whether any row gives each channel.
    extras: usize,
    channels: Vec<bool>,
    other_text: LineCount,
    no_position: LineCount,
    bad: LineCount,
    out_of_order: LineCount,
    /// Why the first row that was left out could not be read.
    first_problem: Option<Problem>,
    first_bad: String,
    /// How many of the first rows cannot be read, and out of how many, if it is too many to advise skipping them.
    often_bad: Option<(usize, usize)>,
    cut_line: Option<u64>,
    long_jump: Option<(u64, f64)>,
}

/// How often something happened, and on which line first.
#[derive(Default)]
struct LineCount {
    count: u64,
    first_line: u64,
}

impl LineCount {
    fn add(&mut self, line: u64) {
        self.first_line = if self.count == 0 { line } else { self.first_line };
        self.count += 1;
    }

    fn warn(&self, noun: &str, words: impl Fn(String, u64) -> String) -> Option<String> {
        (self.count > 0).then(|| words(count(self.count, noun), self.first_line))
    }
}

impl Scan {
    /// Hands each row to `sink` with the number of its track.
    pub(super) fn run(
        table: &mut Table,
        decoder: &mut Decoder,
        skip_bad_rows: bool,
        mut sink: impl FnMut(usize, Row, &ChannelCells) -> Result<(), Problem>,
    ) -> Result<Self, Problem> {
        let mut scan = Self { median_time: decoder.median_time(table.sample()), ..Self::default() };
        let (bad, tried) = decoder.count_bad_rows(table.sample());
        scan.often_bad = Some((bad, tried)).filter(|_| bad >= 3 && 10 * bad > tried);
        scan.channels = vec![false; decoder.columns().channels.len()];
        let (mut record, mut decoded) = (Record::default(), Decoded::default());
        let (mut last_row_line, mut last_width) = (0, 0);
        while table.next(&mut record)? {
            let line = record.line;
            if line - last_row_line > limits::LINES_WITHOUT_A_ROW {
                return Err(Table::no_rows_since(last_row_line).at(line));
            }
            // A crash may have cut the file in the middle of a number, which would still parse. So a last line with no
            // line end and too few cells is dropped.
            if !record.has_line_end && table.is_delimited() && record.len() < last_width.min(decoder.needed_cells() + 1)
            {
                scan.cut_line =
                    Some(line).filter(|_| record.cells().any(|cell| cell.contains(|c: char| c.is_ascii_digit())));
                continue;
            }
            if let Err(problem) = decoder.decode(&record, &mut decoded).and_then(|()| scan.check_time(&decoded, line)) {
                scan.skip_or_fail(problem.at(line), &record, decoder, skip_bad_rows)?;
                continue;
            }
            if decoded.states.is_empty() {
                scan.no_position.add(line);
                continue;
            }
            (last_row_line, last_width) = (line, record.len());
            decoded.cells.iter().for_each(|&(index, _)| scan.channels[index] = true);
            for &(body, state) in &decoded.states {
                let label = decoder.label(&record, body);
                let (track, is_late) = scan.tracks.register(label, decoded.time).map_err(|problem| problem.at(line))?;
                if is_late {
                    scan.out_of_order.add(line);
                }
                let parts = [state.orientation.is_some(), state.velocity.is_some(), state.angular_velocity.is_some()];
                scan.parts = std::array::from_fn(|part| scan.parts[part] || parts[part]);
                scan.extras = scan.extras.max(state.extras().len());
                scan.rows += 1;
                sink(track, Row { time: decoded.time, state }, &decoded.cells).map_err(|problem| problem.at(line))?;
            }
        }
        match scan.first_problem.take() {
            _ if scan.rows > 0 => Ok(scan),
            Some(problem) => {
                let remedy = decoder.remedy(&problem).map_or(String::new(), |remedy| format!("; {remedy}"));
                Err(Problem { message: format!("no row could be read: {}{remedy}", problem.message), ..problem })
            }
            None => Err(Problem::invalid("it has no row with a position")),
        }
    }

    fn check_time(&mut self, decoded: &Decoded, line: u64) -> Result<(), Problem> {
        if decoded.states.is_empty() {
            return Ok(());
        }
        let time = decoded.time;
        let (first, last) = self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time)));
        let from_usual = time.secs_since(self.median_time.unwrap_or(time)).abs();
        let days = last.secs_since(first).max(from_usual) / 86_400.0;
        let most_days = limits::TIME_SPAN.as_secs_f64() / 86_400.0;
        if days > most_days {
            return Err(Problem::limit(format!(
                "its time is {days:.1} days from other rows, and a trace may span {most_days} days; check --time-unit"
            )));
        }
        self.span = Some((first, last));
        let jump = time.secs_since(self.previous_time.replace(time).unwrap_or(time)).abs();
        if jump > self.long_jump.map_or(LONG_JUMP_S, |(_, longest)| longest) {
            self.long_jump = Some((line, jump));
        }
        Ok(())
    }

    /// Counts a record that gave no row, or returns its problem if reading must stop.
    fn skip_or_fail(
        &mut self,
        problem: Problem,
        record: &Record,
        decoder: &Decoder,
        skip_bad_rows: bool,
    ) -> Result<(), Problem> {
        if problem.kind == ReadErrorKind::Ambiguous {
            return Err(problem);
        } else if decoder.is_other_text(record) {
            self.other_text.add(record.line);
        } else if !record.has_line_end && problem.kind == ReadErrorKind::Invalid && decoder.may_be_cut(record) {
            self.cut_line = Some(record.line);
        } else if !skip_bad_rows {
            let skipping = match self.often_bad {
                None => " (--skip-bad-rows leaves out such rows)".to_owned(),
                Some((bad, tried)) if bad == tried => String::new(),
                Some((bad, tried)) => format!(" (--skip-bad-rows would leave out {bad} of the first {tried} rows)"),
            };
            return Err(Problem { message: self.with_remedy(&problem, decoder) + &skipping, ..problem });
        } else {
            if self.bad.count == 0 {
                self.first_bad = self.with_remedy(&problem, decoder);
            }
            self.bad.add(record.line);
        }
        self.first_problem.get_or_insert(problem);
        Ok(())
    }

    /// A fault in many rows is the column's, so the message then says how to do without that column.
    fn with_remedy(&self, problem: &Problem, decoder: &Decoder) -> String {
        match self.often_bad.and_then(|_| decoder.remedy(problem)) {
            Some(remedy) => format!("{}; {remedy}", problem.message),
            None => problem.message.clone(),
        }
    }

    pub(super) fn first_time(&self) -> Time {
        self.span.map_or(Time::ZERO, |(first, _)| first)
    }

    /// `columns` without those that no row fills.
    pub(super) fn filled_columns(&self, columns: Columns) -> Columns {
        let [has_orientation, velocity, angular_velocity] = self.parts;
        let orientation = if has_orientation { columns.orientation } else { OrientationColumns::None };
        let channels = columns.channels.into_iter().zip(&self.channels).filter(|(_, is_filled)| **is_filled);
        let channels = channels.map(|(channel, _)| channel).collect();
        Columns { orientation, velocity, angular_velocity, extras: self.extras, channels, ..columns }
    }

    /// For each of the log's channels, its index among those that are filled.
    pub(super) fn channel_places(&self) -> Vec<usize> {
        let place = |next: &mut usize, &is_filled: &bool| Some(std::mem::replace(next, *next + usize::from(is_filled)));
        self.channels.iter().scan(0, place).collect()
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let first_bad = &self.first_bad;
        [
            self.bad.warn("bad row", |rows, line| format!("left out {rows}, first on line {line}: {first_bad}")),
            self.other_text.warn("line", |lines, line| format!("left out {lines} of other text, first line {line}")),
            self.no_position.warn("row", |rows, line| format!("left out {rows} with no position, first on line {line}")),
            self.cut_line.map(|line| format!("left out line {line}, the last, which looks cut short")),
            self.out_of_order.warn("row", |rows, line| {
                format!("sorted {rows} that came out of order, first on line {line}; if the clock starts again there, split the log")
            }),
            self.long_jump.map(|(line, seconds)| format!("the clock jumps by {:.1} hours at line {line}", seconds / 3600.0)),
        ]
        .into_iter()
        .flatten()
        .chain(self.tracks.warnings(self.rows))
    }
}
