//! Finds a log's time column and its unit, and reads times from it.

use std::collections::HashMap;
use std::ops::Range;

use forerun::Time;

use super::roles::{Column, Role, Roles};
use super::units;
use crate::limits;
use crate::log::error::{Problem, list, quote};
use crate::log::options::{ReadOptions, TimeUnit};
use crate::log::text::dates::{self, Calendar};
use crate::log::text::number::{self, DecimalMarks};
use crate::log::text::{Record, Table};

/// If the median step between one entity's rows is in this range, times are taken to be in seconds.
const PLAUSIBLE_STEP_S: Range<f64> = 2e-4..4.0;

/// Each unit with its flag, its name and its nanoseconds.
const UNITS: [(TimeUnit, &str, &str, i64); 6] = [
    (TimeUnit::Seconds, "s", "seconds", 1_000_000_000),
    (TimeUnit::Milliseconds, "ms", "milliseconds", 1_000_000),
    (TimeUnit::Microseconds, "us", "microseconds", 1000),
    (TimeUnit::Ticks, "ticks", "ticks of 100 ns", 100),
    (TimeUnit::Nanoseconds, "ns", "nanoseconds", 1),
    (TimeUnit::Days, "days", "days", 86_400_000_000_000),
];

/// Values in these ranges are taken for recent dates: Unix time in ms, µs or ns, or 100 ns ticks since 1601 (Windows)
/// or since the year 1 (.NET).
const EPOCHS: [(Range<f64>, TimeUnit); 5] = [
    (1e12..4e12, TimeUnit::Milliseconds),
    (1e15..4e15, TimeUnit::Microseconds),
    (1.2e17..1.6e17, TimeUnit::Ticks),
    (6.3e17..6.7e17, TimeUnit::Ticks),
    (1e18..4e18, TimeUnit::Nanoseconds),
];

#[derive(Clone)]
pub(super) enum Clock {
    Counted {
        column: Column,
        unit: &'static str,
        nanos: i64,
    },
    Frames {
        column: Column,
        rate: f64,
    },
    Calendar {
        column: Column,
        date: Option<Column>,
        calendar: Calendar,
    },
    /// There is no time column, and each row of an entity is its next frame.
    Rows {
        rate: f64,
        counts: HashMap<String, u64>,
    },
}

/// The log's first rows and what is known of them, from which the units of time and angle are guessed.
pub(super) struct LogSample<'a> {
    pub records: &'a [Record],
    /// The columns that tell one entity's rows from another's.
    pub names: Vec<&'a Column>,
    pub marks: DecimalMarks,
    /// The columns have the trace format's names, whose unit is the second.
    pub is_trace: bool,
}

/// The time column, or `None` if rows are to be counted.
pub(super) fn find_column(roles: &Roles, table: &Table, options: &ReadOptions) -> Result<Option<Column>, Problem> {
    let column = if roles.given(&Role::Time).is_some() {
        roles.pick(&Role::Time)?
    } else {
        let mut candidates = roles.candidates(&Role::Time).to_vec();
        let counts_frames = |index: &usize| roles.headings[*index].counts_frames;
        if options.rate.is_some() && candidates.iter().any(counts_frames) {
            candidates.retain(counts_frames);
        } else if candidates.is_empty() && table.has_names() {
            candidates =
                (0..table.fields.len()).filter(|&index| holds_dates(&roles.column(index), table.sample())).collect();
        }
        roles.best(&Role::Time, &candidates)?
    };
    if column.is_none() && options.rate.is_none() {
        return Err(Problem::ambiguous(format!(
            "no column is named like a time; name it with --columns time=.., or pass --rate HZ if each row is a frame; {}",
            roles.overview()
        )));
    }
    Ok(column)
}

fn holds_dates(column: &Column, sample: &[Record]) -> bool {
    let cells =
        sample.iter().map(|record| column.text(record)).filter(|cell| cell.contains(|c: char| c.is_ascii_digit()));
    let (times, others): (Vec<_>, Vec<_>) =
        cells.take(25).partition(|cell| dates::is_time(cell) && !number::is_number(cell));
    times.len() > others.len()
}

impl Clock {
    pub fn new(
        column: Option<Column>,
        roles: &Roles,
        sample: &LogSample,
        options: &ReadOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Problem> {
        let Some(column) = column else {
            return Ok(Self::Rows { rate: options.rate.unwrap_or(1.0), counts: HashMap::new() });
        };
        let name = column.quoted();
        let is_calendar = holds_dates(&column, sample.records);
        let values: Vec<f64> =
            sample.records.iter().filter_map(|record| sample.marks.parse(column.text(record)).ok()).collect();
        let all_whole = values.iter().all(|value| value.fract() == 0.0);
        let stated = options.time_unit.or(units::time(&column.unit));

        if let Some(rate) = options.rate {
            if is_calendar || !all_whole || !matches!(stated, None | Some(TimeUnit::Frames | TimeUnit::Ticks)) {
                return Err(Problem::invalid(format!(
                    "--rate is for times in frames, but column {name} holds other times; \
                     drop --rate, or add --columns time=none to count rows"
                )));
            }
            return Ok(Self::Frames { column, rate });
        }
        if is_calendar {
            let beside = (0..roles.headings.len()).map(|index| roles.column(index)).find(|date| {
                let joins = |record| dates::is_time(&format!("{} {}", date.text(record), column.text(record)));
                date.field.name.eq_ignore_ascii_case("date") && sample.records.iter().any(joins)
            });
            return Ok(Self::Calendar { column, date: beside, calendar: Calendar::new(options.date_order) });
        }

        let step = median_step(&column, sample);
        let median_value = median(values);
        let epoch = median_value.and_then(|value| EPOCHS.iter().find(|(range, _)| range.contains(&value)));
        let unit = match (stated, epoch.filter(|_| !sample.is_trace || step.is_some_and(|step| step >= 1.0))) {
            (Some(unit), _) => unit,
            (None, Some((_, unit))) => {
                warnings.push(format!(
                    "column {name} was taken for a date in {}; if it is not, pass --time-unit",
                    describe(*unit).0
                ));
                *unit
            }
            (None, None) if roles.headings[column.index].counts_frames => TimeUnit::Frames,
            (None, None) => {
                match step {
                    Some(step) if !PLAUSIBLE_STEP_S.contains(&step) => {
                        let doubt =
                            format!("column {name} steps by {step}, which is odd for seconds; {}", likely_units(step));
                        // A trace may have long steps, so it only gets a warning. But large values with tiny steps are
                        // a spreadsheet's dates, which count in days.
                        if !sample.is_trace || (step < 5e-5 && median_value.is_some_and(|value| value > 1e4)) {
                            return Err(Problem::ambiguous(doubt));
                        }
                        warnings.push(doubt);
                    }
                    Some(_) if all_whole && !sample.is_trace => {
                        warnings.push(format!(
                            "column {name} was taken for whole seconds; if it counts frames, pass --rate HZ"
                        ));
                    }
                    _ => {}
                }
                TimeUnit::Seconds
            }
        };
        if unit == TimeUnit::Frames {
            return Err(Problem::ambiguous(format!(
                "column {name} counts frames or ticks; say how many make a second with --rate HZ"
            )));
        }
        let (unit, nanos) = describe(unit);
        Ok(Self::Counted { column, unit, nanos })
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        match self {
            Self::Counted { column, .. } | Self::Frames { column, .. } => [None, Some(column)],
            Self::Calendar { column, date, .. } => [date.as_ref(), Some(column)],
            Self::Rows { .. } => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Counted { unit, .. } => (*unit).to_owned(),
            Self::Frames { rate, .. } => format!("frames at {rate} Hz"),
            Self::Calendar { .. } => "clock times".to_owned(),
            Self::Rows { rate, .. } => format!("one row a frame at {rate} Hz"),
        }
    }

    /// Whether the log's times are dates, so that the trace should start at zero at `first`, the earliest of them.
    /// Times in seconds are never shifted, so that files made from a trace keep its clock.
    pub fn counts_from_a_date(&self, first: Time) -> bool {
        match self {
            Self::Counted { nanos, .. } => *nanos != 1_000_000_000 && first.as_secs() > 1e8,
            Self::Calendar { .. } => true,
            Self::Frames { .. } | Self::Rows { .. } => false,
        }
    }

    pub fn has_wrapped(&self) -> bool {
        matches!(self, Self::Calendar { calendar, .. } if calendar.has_wrapped)
    }

    /// The time of `record`, whose entity, kind and point are `names`.
    pub fn time(&mut self, record: &Record, names: [&str; 3], marks: DecimalMarks) -> Result<Time, Problem> {
        let number = |column: &Column| {
            marks
                .parse(column.text(record))
                .map(|value| value * column.factor)
                .map_err(|error| column.not_a_number(record, error))
        };
        let micros = match self {
            Self::Counted { column, nanos, .. } => match exact_nanos(column.text(record), *nanos) {
                Some(nanos) if marks.point_is_decimal() && column.factor == 1.0 => (nanos + 500).div_euclid(1000),
                _ => (number(column)? * *nanos as f64 / 1e3).round() as i128,
            },
            Self::Frames { column, rate } => (number(column)? / *rate * 1e6).round() as i128,
            Self::Calendar { column, date: None, calendar } => {
                calendar.micros(column.text(record)).map_err(|problem| problem.in_field(column.index))?.into()
            }
            Self::Calendar { column, date: Some(date), calendar } => {
                calendar.micros(&format!("{} {}", date.text(record), column.text(record)))?.into()
            }
            Self::Rows { rate, counts } => {
                if counts.len() > limits::TRACKS {
                    return Err(crate::log::tracks::too_many());
                }
                let count = counts.entry(names.join("\0")).or_default();
                *count += 1;
                ((*count - 1) as f64 / *rate * 1e6).round() as i128
            }
        };
        if micros.unsigned_abs() > Time::MAX.as_micros() as u128 {
            let text = list(self.columns().map(|column| quote(column.text(record))));
            return Err(Problem::invalid(format!(
                "the time {text} is too large to be in {}; check --time-unit",
                self.describe()
            )));
        }
        Ok(Time::from_micros(micros as i64))
    }
}

fn describe(unit: TimeUnit) -> (&'static str, i64) {
    UNITS.iter().find(|(known, ..)| *known == unit).map_or(("frames", 0), |&(_, _, name, nanos)| (name, nanos))
}

/// Multiplies a plain decimal by `nanos` without rounding its whole part. A count of ticks can have more digits than an
/// `f64` holds.
fn exact_nanos(text: &str, nanos: i64) -> Option<i128> {
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let fraction: f64 = match fraction {
        "" => 0.0,
        _ if fraction.bytes().skip(1).all(|byte| byte.is_ascii_digit()) => fraction.parse().ok()?,
        _ => return None,
    };
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    Some(
        i128::from(whole.parse::<i64>().ok()?) * i128::from(nanos)
            + i128::from((sign * fraction * nanos as f64).round() as i64),
    )
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}

/// The median step between one entity's rows, in the column's own unit.
fn median_step(column: &Column, sample: &LogSample) -> Option<f64> {
    let timed = |record| {
        let names: Vec<&str> = sample.names.iter().map(|name| name.text(record)).collect();
        Some((names, sample.marks.parse(column.text(record)).ok()? * column.factor))
    };
    let mut rows: Vec<_> = sample.records.iter().filter_map(timed).collect();
    rows.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let steps = rows.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1 - pair[0].1);
    let step = median(steps.filter(|step| *step > 0.0).collect())?;
    format!("{step:.3e}").parse().ok()
}

/// Suggests each `--time-unit` under which `step` would be a plausible logging rate.
fn likely_units(step: f64) -> String {
    let rates = UNITS.iter().map(|(_, flag, _, nanos)| (flag, 1e9 / (step * *nanos as f64)));
    let likely = rates.filter(|(_, hertz)| (0.5..=2000.0).contains(hertz));
    let offers: String = likely.map(|(flag, hertz)| format!("--time-unit {flag} (making {hertz:.1} Hz), ")).collect();
    format!("pass {offers}--rate HZ if it counts frames, or --time-unit s")
}
