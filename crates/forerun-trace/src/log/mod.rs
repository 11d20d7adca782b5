//! Reads logs as people really save them. `text` finds the cells, `meaning` makes states of them, `scan` drives both.

pub(crate) mod error;
mod gather;
mod meaning;
mod options;
mod scan;
mod sort;
mod text;
mod tracks;

use std::io::{self, Read};
use std::path::Path;

use forerun::Time;
use serde::Serialize;

use self::error::Problem;
pub use self::error::{ReadError, ReadErrorKind};
use self::gather::Gatherer;
use self::meaning::Decoder;
pub use self::meaning::{Axes, ColumnMap, OptionError, metres_in};
pub use self::options::{AngleUnit, DateOrder, DecimalMark, Frame, QuaternionOrder, ReadOptions, TimeUnit, Wide};
use self::scan::Scan;
use self::sort::Sorter;
use self::text::Table;
use self::tracks::Duplicates;
use crate::channels::ChannelCells;
use crate::inspect::{self, MotionStats};
use crate::{Columns, Finding, Row, Trace, Track};

/// Reads a trace, or any log that needs no options. [`Log`] takes options, and also gives the warnings.
///
/// Rows are sorted, quaternions normalised, and of two rows with one time the first is kept. In the trace format,
/// no row's values depend on a later row.
pub fn read(path: impl AsRef<Path>) -> Result<Trace, ReadError> {
    Ok(Log::open(path, &ReadOptions::default())?.read()?.0)
}

/// A log whose first rows have been understood, ready to be read, converted or inspected.
///
/// ```
/// use forerun_trace::{Axes, Log, ReadOptions};
///
/// let text = "Time;Position\n0,5;(1.0, 2.0, 3.0)\n";
/// let mut options = ReadOptions::default();
/// options.axes = Some(Axes::UNITY);
/// let (trace, _summary) = Log::from_reader("example", text.as_bytes(), &options)?.read()?;
/// assert_eq!(trace.tracks[0].rows[0].state.position, [1.0, 2.0, -3.0]);
/// # Ok::<(), forerun_trace::ReadError>(())
/// ```
pub struct Log<'a> {
    name: String,
    table: Table<'a>,
    decoder: Decoder,
    skip_bad_rows: bool,
}

/// How a log was read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The log's name.
    pub log: String,
    /// What its text was taken to mean.
    pub understood: Understanding,
    /// The rows that were kept.
    pub rows: u64,
    /// Every guess that was made and everything that was left out. Show these to the user.
    pub warnings: Vec<String>,
    /// What looks wrong in its motion. Show these too.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// What a log's text was taken to mean.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Understanding {
    /// Its syntax and encoding, in words.
    pub format: String,
    /// Whether it has numbers with a decimal comma.
    pub decimal_comma: bool,
    /// The columns that were read.
    pub columns: Vec<ColumnUse>,
    /// The names of those that were not.
    pub unused: Vec<String>,
    /// The unit of its times, in words.
    pub time: String,
    /// Its axes, in words.
    pub axes: String,
    /// Metres in its unit of length.
    pub unit_m: f64,
    /// "degrees" or "radians", if it has angles.
    pub angles: Option<String>,
}

/// One column and what it was read as.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnUse {
    /// As [`ColumnMap`] spells it.
    pub role: String,
    /// The column's name, or its number if it has none.
    pub column: String,
}

impl Log<'static> {
    /// Opens a file, plain or gzip. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, ReadError> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), options);
        }
        let name = path.display().to_string();
        let file = text::open_file(path).map_err(|problem| problem.in_file(&name))?;
        Self::from_reader(name, file, options)
    }
}

impl<'a> Log<'a> {
    /// Opens any stream of bytes. Messages call it `name`.
    pub fn from_reader(
        name: impl Into<String>,
        bytes: impl Read + 'a,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        let name = name.into();
        let understand = || {
            options.check()?;
            let table = Table::open(Box::new(bytes), options)?;
            if table.sample().is_empty() {
                return Err(Problem::invalid("it has no rows"));
            }
            Decoder::new(&table, options).map(|decoder| (table, decoder))
        };
        let (table, decoder) = understand().map_err(|problem| problem.in_file(&name))?;
        Ok(Self { name, table, decoder, skip_bad_rows: options.skip_bad_rows })
    }

    /// Reads the whole log into memory.
    pub fn read(mut self) -> Result<(Trace, Summary), ReadError> {
        let (mut gatherer, channels) = (Gatherer::default(), self.decoder.columns().channels);
        let scan = self.scan(|track, row, cells| gatherer.push(track, row, (!channels.is_empty()).then_some(cells)))?;
        let (origin, mut duplicates) = (self.decoder.origin(scan.first_time()), Duplicates::default());
        let tracks = gatherer.finish(&scan.tracks.all, &channels, origin, &mut duplicates);
        let summary = self.summarise(&scan, &duplicates)?;
        let trace = Trace::new(scan.filled_columns(self.decoder.columns()), tracks);
        let findings = inspect::find(&mut MotionStats::of(&trace));
        Ok((trace, Summary { findings, ..summary }))
    }

    /// Reads the whole log in bounded memory, to be handed out in time order.
    pub(crate) fn sort(mut self) -> Result<Sorted<'a>, ReadError> {
        let mut sorter = Sorter::default();
        let scan = self.scan(|track, row, cells| sorter.push(track, row, cells).map_err(cannot_sort))?;
        Ok(Sorted { columns: scan.filled_columns(self.decoder.columns()), log: self, scan, sorter })
    }

    fn scan(&mut self, sink: impl FnMut(usize, Row, &ChannelCells) -> Result<(), Problem>) -> Result<Scan, ReadError> {
        Scan::run(&mut self.table, &mut self.decoder, self.skip_bad_rows, sink)
            .map_err(|problem| problem.in_file(&self.name))
    }

    fn summarise(&self, scan: &Scan, duplicates: &Duplicates) -> Result<Summary, ReadError> {
        let mut warnings = self.decoder.warnings.clone();
        if self.decoder.clock_has_wrapped() {
            warnings.push("the clock falls back, and was taken to have passed midnight or the hour".into());
        }
        warnings.extend(self.table.warnings().chain(scan.warnings()));
        warnings.extend(
            duplicates
                .warnings_or_error(scan.rows, self.skip_bad_rows)
                .map_err(|problem| problem.in_file(&self.name))?,
        );
        let understood = Understanding { format: self.table.describe(), ..self.decoder.understanding.clone() };
        let rows = scan.rows - duplicates.dropped();
        Ok(Summary { log: self.name.clone(), understood, rows, warnings, findings: Vec::new() })
    }
}

/// A log that has been read to its end, and whose rows wait in the sorter.
pub(crate) struct Sorted<'a> {
    pub columns: Columns,
    log: Log<'a>,
    scan: Scan,
    sorter: Sorter,
}

impl Sorted<'_> {
    /// Every track, with no rows.
    pub fn tracks(&self) -> &[Track] {
        &self.scan.tracks.all
    }

    /// Hands `sink` each row in time order, with its track's index in [`tracks`](Self::tracks), that track, and
    /// the row's channels.
    pub fn drain<E: From<ReadError>>(
        self,
        mut sink: impl FnMut(usize, &Track, &Row, &ChannelCells) -> Result<(), E>,
    ) -> Result<Summary, E> {
        let Self { log, scan, sorter, .. } = self;
        let origin = log.decoder.origin(scan.first_time());
        let (mut duplicates, mut kept) = (Duplicates::default(), None::<(usize, Row)>);
        let (places, mut placed) = (scan.channel_places(), Vec::new());
        let drained = sorter.drain(|track, row, cells| {
            if kept
                .as_ref()
                .is_some_and(|(kept_track, kept)| *kept_track == track && duplicates.is_duplicate(kept, &row))
            {
                return Ok(());
            }
            kept = Some((track, row));
            placed.clear();
            placed.extend(cells.iter().map(|&(index, value)| (places[index], value)));
            sink(track, &scan.tracks.all[track], &Row { time: since(origin, row.time), ..row }, &placed)
        });
        drained.map_err(|error| cannot_sort(error).in_file(&log.name))??;
        Ok(log.summarise(&scan, &duplicates)?)
    }
}

fn since(origin: Time, time: Time) -> Time {
    Time::from_micros(time.as_micros() - origin.as_micros())
}

fn cannot_sort(error: io::Error) -> Problem {
    let folder = std::env::temp_dir();
    Problem::io(format!("cannot sort the rows in a temporary file in {}: {error}", folder.display()))
}
