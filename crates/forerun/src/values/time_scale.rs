//! The game clock: the sender's clock, slowed down, sped up or paused.

use std::collections::VecDeque;

use crate::values::Time;

/// The scale at normal speed.
const NORMAL: u32 = 1024;
const CHANGES_KEPT: usize = 16;

/// From `since` on the sender's clock, the game clock runs from `origin` at `scale` / 1,024 of its speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimeScale {
    pub since: Time,
    pub origin: Time,
    pub scale: u32,
}

impl Default for TimeScale {
    fn default() -> Self {
        Self { since: Time::ZERO, origin: Time::ZERO, scale: NORMAL }
    }
}

impl TimeScale {
    pub const FASTEST: f64 = 64.0;

    pub fn changed(&self, now: Time, speed: f64) -> Self {
        let scale = (speed * f64::from(NORMAL)).round() as u32;
        if scale == self.scale { *self } else { Self { since: now, origin: self.game_time(now), scale } }
    }

    pub fn speed(&self) -> f64 {
        f64::from(self.scale) / f64::from(NORMAL)
    }

    pub fn game_time(&self, now: Time) -> Time {
        let elapsed =
            i128::from(now.as_micros() - self.since.as_micros()) * i128::from(self.scale) / i128::from(NORMAL);
        self.origin.plus_micros(elapsed.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    pub fn is_valid(&self) -> bool {
        self.speed() <= Self::FASTEST
    }
}

/// The last few time scales, because a delayed receiver draws times from before the latest change.
#[derive(Clone, Debug)]
pub(crate) struct TimeScaleHistory(VecDeque<TimeScale>);

impl TimeScaleHistory {
    pub fn new() -> Self {
        Self(VecDeque::with_capacity(CHANGES_KEPT))
    }

    pub fn note(&mut self, time_scale: TimeScale) {
        if self.0.back() != Some(&time_scale) {
            if self.0.len() == CHANGES_KEPT {
                self.0.pop_front();
            }
            self.0.push_back(time_scale);
        }
    }

    /// Notes a change, and keeps all that have been in force since `earliest`.
    pub fn note_since(&mut self, time_scale: TimeScale, earliest: Time) {
        while self.0.get(1).is_some_and(|next| next.since <= earliest) {
            self.0.pop_front();
        }
        self.0.push_back(time_scale);
    }

    /// Those that have been in force since `earliest`.
    pub fn since(&self, earliest: Time) -> impl Iterator<Item = &TimeScale> {
        self.0.iter().skip(self.0.iter().rposition(|time_scale| time_scale.since <= earliest).unwrap_or(0))
    }

    /// The time scale in force at `time` on the sender's clock.
    pub fn at(&self, time: Time) -> TimeScale {
        self.0.iter().rfind(|time_scale| time_scale.since <= time).or(self.0.front()).copied().unwrap_or_default()
    }

    pub fn game_time(&self, time: Time) -> Time {
        self.at(time).game_time(time)
    }
}
