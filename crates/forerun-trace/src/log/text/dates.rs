//! Clock times and dates.

use jiff::civil::Date;

use crate::log::error::{Problem, quote};
use crate::log::options::DateOrder;

const SECOND: i64 = 1_000_000;
const HOUR: i64 = 3600 * SECOND;
const DAY: i64 = 24 * HOUR;
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const OTHER_WORDS: [&str; 13] = ["t", "z", "utc", "gmt", "am", "pm", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Turns a column of clock times or dates into microseconds from the start of its first day.
#[derive(Clone, Debug)]
pub(in crate::log) struct Calendar {
    /// Whether the dates so far can be read as day first, and whether as month first.
    orders: [bool; 2],
    first_dates: Option<[Option<Date>; 2]>,
    previous: Option<i64>,
    /// Microseconds added to each time, for every wrap past midnight or the hour so far.
    wrap_offset: i64,
    pub has_wrapped: bool,
}

/// The date and time in one cell.
struct Timestamp {
    /// The date if it is day first, and if it is month first.
    dates: Option<[Option<Date>; 2]>,
    micros: i64,
    /// The microseconds after which a clock with no date wraps to zero.
    period: i64,
}

/// A run of digits, with the character before it.
#[derive(Clone, Copy)]
struct Digits<'a> {
    preceded_by: char,
    text: &'a str,
}

impl Digits<'_> {
    fn below(self, limit: i64) -> Option<i64> {
        self.text.parse().ok().filter(|value| *value < limit)
    }
}

pub(in crate::log) fn is_time(cell: &str) -> bool {
    Timestamp::parse(cell).is_some()
}

/// If `text` starts with a date, a space and a time of day, the length up to that time.
pub(super) fn date_before_clock(text: &str) -> Option<usize> {
    let date = text.bytes().take(11).take_while(|byte| byte.is_ascii_digit() || b"-/.".contains(byte)).count();
    let clock = text[date..].strip_prefix(' ')?.as_bytes();
    let has_three_parts = text[..date].split(['-', '/', '.']).filter(|part| !part.is_empty()).count() == 3;
    (has_three_parts && clock.iter().take(3).any(|&byte| byte == b':')).then_some(date + 1)
}

impl Calendar {
    pub fn new(order: Option<DateOrder>) -> Self {
        let orders = [order != Some(DateOrder::MonthFirst), order != Some(DateOrder::DayFirst)];
        Self { orders, first_dates: None, previous: None, wrap_offset: 0, has_wrapped: false }
    }

    pub fn micros(&mut self, cell: &str) -> Result<i64, Problem> {
        let invalid = || Problem::invalid(format!("{} is not a clock time or a date with one", quote(cell)));
        let timestamp = Timestamp::parse(cell).ok_or_else(invalid)?;
        let Some(dates) = timestamp.dates else { return Ok(self.unwrap_clock(&timestamp)) };
        let first = *self.first_dates.get_or_insert(dates);
        let days_since_first = |order: usize| {
            let (first, date) = first[order].zip(dates[order]).filter(|_| self.orders[order])?;
            Some(date.duration_since(first).as_hours() / 24)
        };
        let days = match [0, 1].map(days_since_first) {
            [Some(day_first), Some(month_first)] if day_first != month_first => {
                let cell = quote(cell);
                return Err(Problem::ambiguous(format!(
                    "{cell} could be day first or month first; pass --date-order dmy or --date-order mdy"
                )));
            }
            days => {
                let either = days[0].or(days[1]).ok_or_else(invalid)?;
                self.orders = days.map(|days| days.is_some());
                either
            }
        };
        Ok(days * DAY + timestamp.micros)
    }

    /// Makes the times of a clock with no date keep rising. If it falls back by over half its period, it has wrapped
    /// past midnight or the hour.
    fn unwrap_clock(&mut self, timestamp: &Timestamp) -> i64 {
        let step = self.previous.map_or(0, |previous| timestamp.micros - previous);
        if step < -timestamp.period / 2 && step >= -timestamp.period {
            self.wrap_offset = self.wrap_offset.saturating_add(timestamp.period);
            self.has_wrapped = true;
        } else if step > timestamp.period / 2 && self.wrap_offset > 0 {
            self.wrap_offset -= timestamp.period;
        }
        self.previous = Some(timestamp.micros);
        timestamp.micros.saturating_add(self.wrap_offset)
    }
}

impl Timestamp {
    fn parse(cell: &str) -> Option<Self> {
        if cell.len() > 64 || !cell.is_ascii() {
            return None;
        }
        // A duration, as Python and pandas write one.
        if let Some((days, clock)) = cell.split_once(" day") {
            let days = days.parse::<u16>().ok()?;
            let clock = Self::parse(clock.trim_start_matches(['s', ','])).filter(|clock| clock.dates.is_none())?;
            return Some(Self { dates: None, micros: i64::from(days) * DAY + clock.micros, period: i64::MAX });
        }
        let (mut numbers, mut month, mut afternoon) = (Vec::new(), None, None);
        let (mut rest, mut preceded_by) = (cell, ' ');
        while let Some(first) = rest.chars().next() {
            let same_sort = |c: char| c.is_ascii_alphanumeric() && c.is_ascii_digit() == first.is_ascii_digit();
            let text;
            (text, rest) = rest.split_at(rest.find(|c| !same_sort(c)).unwrap_or(rest.len()).max(1));
            if first.is_ascii_digit() {
                numbers.push(Digits { preceded_by, text });
            } else if first.is_ascii_alphabetic() {
                let word = text[..text.len().min(3)].to_ascii_lowercase();
                match MONTHS.iter().position(|name| *name == word) {
                    Some(index) => month = Some(index as i64 + 1),
                    None if word == "am" || word == "pm" => afternoon = Some(word == "pm"),
                    None => OTHER_WORDS.contains(&word.as_str()).then_some(())?,
                }
            }
            preceded_by = first;
        }
        if month.is_none() && numbers.get(1)?.preceded_by == ':' {
            return Self::clock_alone(&numbers, afternoon);
        }
        let (date, clock) = numbers.split_at_checked(if month.is_some() { 2 } else { 3 })?;
        let dates = dates(date, month).filter(|dates| dates.iter().any(Option::is_some))?;
        Some(Self { dates: Some(dates), micros: time_of_day(clock, afternoon, 24)?, period: DAY })
    }

    fn clock_alone(numbers: &[Digits], afternoon: Option<bool>) -> Option<Self> {
        let (micros, period) = match *numbers {
            // Two numbers could be hours and minutes, or minutes and seconds, so they are refused. So is a negative
            // time.
            [_, _] | [Digits { preceded_by: '-', .. }, ..] => return None,
            [minutes, seconds, part] if part.preceded_by != ':' => {
                ((minutes.below(100_000)? * 60 + seconds.below(60)?) * SECOND + fraction(part)?, HOUR)
            }
            _ => (time_of_day(numbers, afternoon, 10_000)?, DAY),
        };
        Some(Self { dates: None, micros, period })
    }
}

fn dates(numbers: &[Digits], named_month: Option<i64>) -> Option<[Option<Date>; 2]> {
    let date = |year: Digits, month: i64, day: Digits| {
        let century = if year.text.len() == 2 { 2000 } else { 0 };
        Date::new((year.below(10_000)? + century) as i16, month as i8, day.below(32)? as i8).ok()
    };
    let numbered = |year, month: Digits, day| date(year, month.below(13)?, day);
    match (numbers, named_month) {
        (&[year, day], Some(month)) if year.text.len() == 4 => Some([date(year, month, day); 2]),
        (&[day, year], Some(month)) => Some([date(year, month, day); 2]),
        (&[year, month, day], None) if year.text.len() == 4 => Some([numbered(year, month, day); 2]),
        (&[day, month, year], None) if month.preceded_by == '.' => Some([numbered(year, month, day); 2]),
        (&[first, second, year], None) => Some([numbered(year, second, first), numbered(year, first, second)]),
        _ => None,
    }
}

/// Microseconds since midnight, in UTC if the time names its offset.
fn time_of_day(numbers: &[Digits], afternoon: Option<bool>, hours_limit: i64) -> Option<i64> {
    let zone_at = numbers.iter().skip(3).position(|number| matches!(number.preceded_by, '+' | '-'));
    let (clock, zone) = numbers.split_at(zone_at.map_or(numbers.len(), |at| at + 3));
    let (hours, minutes, seconds, part) = match *clock {
        [hours, minutes] => (hours, minutes, 0, 0),
        [hours, minutes, seconds] => (hours, minutes, seconds.below(61)?, 0),
        [hours, minutes, seconds, part] => (hours, minutes, seconds.below(61)?, fraction(part)?),
        _ => return None,
    };
    let hours = match afternoon {
        Some(afternoon) => hours.below(13)? % 12 + if afternoon { 12 } else { 0 },
        None => hours.below(hours_limit)?,
    };
    let ahead_minutes = match *zone {
        [] => 0,
        [both] if both.text.len() == 4 => both.below(2400).map(|hhmm| hhmm / 100 * 60 + hhmm % 100)?,
        [hours] => hours.below(24)? * 60,
        [hours, minutes] => hours.below(24)? * 60 + minutes.below(60)?,
        _ => return None,
    };
    let sign = if zone.first().is_some_and(|zone| zone.preceded_by == '-') { -1 } else { 1 };
    Some(((hours * 60 + minutes.below(60)? - sign * ahead_minutes) * 60 + seconds) * SECOND + part)
}

/// The fraction of a second, in microseconds. After a colon it must have three digits, as Unreal writes it, because two
/// digits there are a timecode's frame number.
fn fraction(part: Digits) -> Option<i64> {
    let is_fraction = matches!(part.preceded_by, '.' | ',') || (part.preceded_by == ':' && part.text.len() == 3);
    let value: f64 = format!("0.{}", part.text).parse().ok().filter(|_| is_fraction)?;
    Some((value * 1e6).round() as i64)
}
