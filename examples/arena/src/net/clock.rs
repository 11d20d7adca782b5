//! The real clock.

use std::time::{Duration, Instant};

use forerun::Time;

use crate::game::step_time;

/// Paces a loop at the game's steps. After a stall, the steps that are owed follow at once.
#[derive(Clone, Copy)]
pub struct Clock {
    start: Instant,
    slowdown: u32,
    steps: u32,
    last: Duration,
}

impl Clock {
    /// Each of its seconds takes `slowdown` real ones.
    pub fn new(start: Instant, slowdown: u32) -> Self {
        Self { start, slowdown, steps: 0, last: Duration::ZERO }
    }

    pub fn now(&self) -> Time {
        Time::ZERO + self.start.elapsed() / self.slowdown
    }

    /// The real time until it reads `time`.
    pub fn until(&self, time: Time) -> Duration {
        (self.start + Duration::from_secs_f64(time.as_secs()) * self.slowdown).duration_since(Instant::now())
    }

    /// Sleeps until the next step. Returns when that was due, and how long it is since the last.
    pub fn wait(&mut self) -> (Time, Duration) {
        self.steps += 1;
        let due = step_time(self.steps);
        std::thread::sleep(self.until(due));
        let before = std::mem::replace(&mut self.last, self.start.elapsed() / self.slowdown);
        (due, self.last - before)
    }
}
