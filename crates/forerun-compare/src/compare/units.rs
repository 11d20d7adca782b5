//! Formats lengths, times and other figures for people.

use forerun_lab::Score;

use crate::Cell;

/// The unit that a comparison's lengths are shown in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit {
    pub name: &'static str,
    pub per_metre: f64,
}

impl Unit {
    pub fn for_points(has_points: bool) -> Self {
        if has_points { Self { name: "mm", per_metre: 1e3 } } else { Self { name: "cm", per_metre: 1e2 } }
    }

    pub fn cell(self, metres: f64) -> Cell {
        // Four decimal places. Any further digits are floating-point noise.
        ((metres * self.per_metre * 1e4).round() / 1e4).into()
    }

    pub fn text(self, metres: f64) -> String {
        format!("{} {}", self.cell(metres), self.name)
    }

    /// A setting or a goal, to two digits.
    pub fn length(self, metres: f64) -> String {
        format!("{} {}", two_digits(metres * self.per_metre), self.name)
    }

    /// The mean position error, with its 99th percentile.
    pub fn error_text(self, score: &Score) -> String {
        format!("{} (p99 {})", self.text(score.error_mean), self.cell(score.error_p99))
    }

    pub fn heading(self, what: &str) -> String {
        format!("{what} ({})", self.name)
    }
}

/// The mean angle error, with its 99th percentile.
pub(crate) fn angle_text(score: &Score) -> String {
    format!("{}° (p99 {})", figure(score.angle_mean_deg), figure(score.angle_p99_deg))
}

/// To three significant digits.
pub(crate) fn figure(value: f64) -> String {
    Cell::from(value).to_string()
}

pub(crate) fn two_digits(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

/// Seconds as milliseconds, to a tenth.
pub(crate) fn millis(seconds: f64) -> String {
    format!("{} ms", (seconds * 1e4).round() / 10.0)
}
