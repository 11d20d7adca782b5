//! Keeps the error radius honest by checking forecasts against the samples that later arrive.

use glam::DVec3;

use super::history::History;
use crate::values::Time;

/// One miss in ten leaves the gain where it was, since `WIDEN · NARROW⁹ = 1`.
const WIDEN: f32 = 1.25;
const NARROW: f32 = 0.975_511;
const GAINS: [f32; 2] = [0.2, 20.0];
/// Metres: about the resolution of a tracker.
const SMALLEST_RADIUS: f32 = 1e-4;

/// Tracks the 90th percentile of one point's error, as a multiple of the radius that its method suggests.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calibration {
    gain: f32,
    pending: Option<Claim>,
}

#[derive(Clone, Copy, Debug)]
struct Claim {
    time: Time,
    position: DVec3,
    radius: f32,
}

impl Calibration {
    pub const NEW: Self = Self { gain: 1.0, pending: None };

    pub fn radius(&self, suggested: f32) -> f32 {
        self.gain * (suggested + SMALLEST_RADIUS)
    }

    /// Notes a forecast to check, unless one is waiting: overlapping forecasts miss together, and would count twice.
    pub fn claim(&mut self, time: Time, position: DVec3, radius: f32) {
        self.pending.get_or_insert(Claim { time, position, radius });
    }

    /// Checks the waiting forecast, if the history has now reached its time.
    pub fn observe(&mut self, history: &History) {
        let (Some(claim), Some(newest)) = (self.pending, history.newest_time()) else { return };
        if history.times().len() == 1 {
            self.pending = None;
        } else if newest >= claim.time {
            let truth = history.newest().linear - history.last_rate().linear * newest.secs_since(claim.time);
            let missed = truth.distance(claim.position) > f64::from(claim.radius);
            self.gain = (self.gain * if missed { WIDEN } else { NARROW }).clamp(GAINS[0], GAINS[1]);
            self.pending = None;
        }
    }
}
