//! Time as an integer, so that a long run loses no precision.

use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

/// A moment on one end's own clock, in microseconds from any origin.
///
/// The two ends need not agree on the origin. Times are kept within ±[`Time::MAX`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The origin of the clock.
    pub const ZERO: Self = Self(0);
    /// The latest time, about 2,000 years after the origin. Sums of a few times cannot overflow.
    pub const MAX: Self = Self((1 << 46) * 1000);

    /// The time this many microseconds after the origin.
    pub const fn from_micros(micros: i64) -> Self {
        if micros > Self::MAX.0 {
            Self::MAX
        } else if micros < -Self::MAX.0 {
            Self(-Self::MAX.0)
        } else {
            Self(micros)
        }
    }

    /// The time this many milliseconds after the origin.
    pub const fn from_millis(millis: i64) -> Self {
        Self::from_micros(millis.saturating_mul(1000))
    }

    /// The time this many seconds after the origin, to the nearest microsecond.
    pub fn from_secs(seconds: f64) -> Self {
        Self::from_micros((seconds * 1e6).round() as i64)
    }

    /// Microseconds since the origin.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// Seconds since the origin.
    pub fn as_secs(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// Seconds from `earlier` to this time; negative if `earlier` is later.
    pub fn secs_since(self, earlier: Self) -> f64 {
        self.micros_since(earlier) as f64 / 1e6
    }

    pub(crate) fn micros_since(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }

    pub(crate) fn plus_micros(self, micros: i64) -> Self {
        Self::from_micros(self.0.saturating_add(micros))
    }

    pub(crate) fn nearest_millis(self) -> i64 {
        (self.0 + 500).div_euclid(1000)
    }
}

/// A duration in microseconds, at most [`Time::MAX`].
pub(crate) fn micros(duration: Duration) -> i64 {
    duration.as_micros().min(Time::MAX.0 as u128) as i64
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_micros(self.0 + micros(duration))
    }
}

impl AddAssign<Duration> for Time {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_micros(self.0 - micros(duration))
    }
}
