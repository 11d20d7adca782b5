//! Calibrates the error radius, by checking forecasts against the samples that later arrive.

use glam::DVec3;

use super::history::History;
use crate::values::Time;

/// The gain is multiplied by `WIDEN` when a sample falls outside the radius, and by `NARROW` when it falls inside. It
/// is steady when one in ten falls outside, since `WIDEN · NARROW⁹ = 1`.
const WIDEN: f32 = 1.25;
const NARROW: f32 = 0.975_511;
const GAIN_RANGE: [f32; 2] = [0.2, 20.0];
/// Metres: about the resolution of a tracker.
const MIN_RADIUS: f32 = 1e-4;

/// Tracks the 90th percentile of one point's error, as a multiple of the radius that its method suggests.
#[derive(Clone, Copy, Debug)]
pub(super) struct RadiusCalibration {
    gain: f32,
    pending: Option<PendingForecast>,
}

#[derive(Clone, Copy, Debug)]
struct PendingForecast {
    time: Time,
    position: DVec3,
    radius: f32,
}

impl RadiusCalibration {
    pub const NEW: Self = Self { gain: 1.0, pending: None };

    pub fn radius(&self, suggested: f32) -> f32 {
        self.gain * (suggested + MIN_RADIUS)
    }

    /// Records a forecast to check later, unless one is already waiting. Overlapping forecasts have correlated errors,
    /// so checking both would count one error twice.
    pub fn record(&mut self, time: Time, position: DVec3, radius: f32) {
        self.pending.get_or_insert(PendingForecast { time, position, radius });
    }

    /// Checks the waiting forecast, if the history has now reached its time.
    pub fn observe(&mut self, history: &History) {
        let (Some(forecast), Some(newest)) = (self.pending, history.newest_time()) else { return };
        if history.times().len() == 1 {
            self.pending = None;
        } else if newest >= forecast.time {
            let truth = history.newest().linear - history.last_rate().linear * newest.secs_since(forecast.time);
            let missed = truth.distance(forecast.position) > f64::from(forecast.radius);
            self.gain = (self.gain * if missed { WIDEN } else { NARROW }).clamp(GAIN_RANGE[0], GAIN_RANGE[1]);
            self.pending = None;
        }
    }
}
