//! The game clock: the sender's clock, slowed, hurried or paused.

use std::collections::VecDeque;

use crate::Time;
use crate::wire::coder::Coder;

/// The scale at normal speed.
const NORMAL: u32 = 1024;
const CHANGES_KEPT: usize = 16;

/// From `since` on the sender's clock, the game clock runs from `origin` at `scale` / 1,024 of its speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pace {
    since: Time,
    origin: Time,
    scale: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { since: Time::ZERO, origin: Time::ZERO, scale: NORMAL }
    }
}

impl Pace {
    pub const FASTEST: f64 = 64.0;

    pub fn changed(&self, now: Time, speed: f64) -> Self {
        let scale = (speed * f64::from(NORMAL)).round() as u32;
        if scale == self.scale { *self } else { Self { since: now, origin: self.game_time(now), scale } }
    }

    /// When it came into force, on the sender's clock.
    pub fn since(&self) -> Time {
        self.since
    }

    pub fn speed(&self) -> f64 {
        f64::from(self.scale) / f64::from(NORMAL)
    }

    pub fn game_time(&self, now: Time) -> Time {
        let elapsed =
            i128::from(now.as_micros() - self.since.as_micros()) * i128::from(self.scale) / i128::from(NORMAL);
        self.origin.plus_micros(elapsed.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    pub fn is_sound(&self) -> bool {
        self.speed() <= Self::FASTEST
    }

    pub fn code(&mut self, coder: &mut impl Coder) {
        self.since = Time::from_micros(coder.signed(self.since.as_micros()));
        self.origin = Time::from_micros(coder.signed(self.origin.as_micros()));
        self.scale = coder.number(self.scale.into()).min(u32::MAX.into()) as u32;
    }
}

/// The last few paces, because a delayed receiver draws times from before the latest change.
#[derive(Clone, Debug)]
pub(crate) struct PaceHistory(VecDeque<Pace>);

impl PaceHistory {
    pub fn new() -> Self {
        Self(VecDeque::with_capacity(CHANGES_KEPT))
    }

    pub fn note(&mut self, pace: Pace) {
        if self.0.back() != Some(&pace) {
            if self.0.len() == CHANGES_KEPT {
                self.0.pop_front();
            }
            self.0.push_back(pace);
        }
    }

    /// The pace in force at `time` on the sender's clock.
    pub fn at(&self, time: Time) -> Pace {
        self.0.iter().rfind(|pace| pace.since <= time).or(self.0.front()).copied().unwrap_or_default()
    }

    pub fn game_time(&self, time: Time) -> Time {
        self.at(time).game_time(time)
    }
}
