//! The One Euro filter (Casiez, Roussel and Vogel, 2012), continued in a straight line.

use std::f64::consts::TAU;

use super::history::{History, RelativeMotion, Twist};

/// Metres. `beta` applies to linear speeds, so an angular speed is converted to the speed of a point at this radius.
const LEVER: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OneEuro {
    value: Twist,
    rate: Twist,
}

impl OneEuro {
    /// Takes in the history's newest sample.
    pub fn observe(&mut self, history: &History, cutoff: f64, beta: f64) {
        let [.., before, newest] = *history.times() else {
            *self = Self { value: history.newest(), rate: Twist::default() };
            return;
        };
        let step = newest.secs_since(before);
        let smoothing = |cutoff: f64| 1.0 / (1.0 + 1.0 / (TAU * cutoff * step));
        self.rate = self.rate + (history.last_rate() - self.rate) * smoothing(cutoff);
        let gap = history.newest() - self.value;
        self.value.linear += gap.linear * smoothing(cutoff + beta * self.rate.linear.length());
        self.value.angular += gap.angular * smoothing(cutoff + beta * LEVER * self.rate.angular.length());
    }

    pub fn forecast(&self, history: &History, ahead: f64) -> RelativeMotion {
        RelativeMotion { change: self.value - history.newest() + self.rate * ahead, rate: self.rate }
    }
}
