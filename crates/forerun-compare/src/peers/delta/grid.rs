//! Rounds times to ticks, and poses to whole numbers.

use std::f64::consts::{PI, TAU};

use forerun::Time;
use forerun_trace::{Columns, OrientationColumns};
use glam::{DQuat, DVec3, EulerRot};

use super::DeltaSnapshots;

/// x, y, z, yaw, pitch and roll, in steps of the grid. Angles do not wrap, so a steady turn is a straight line.
pub(super) type Values = [i64; 6];
/// A value stays within this, so that no guess or difference overflows.
pub(super) const MAX_VALUE: i64 = 1 << 52;

/// The steps in time, position and angle, and which values a pose has.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    rate_hz: f64,
    cell_m: f64,
    /// Radians.
    angle_step: f64,
    is_flat: bool,
    /// How many of yaw, pitch and roll are sent.
    angles: usize,
}

impl Grid {
    /// The grid of these settings, for a trace with these columns.
    pub fn new(settings: &DeltaSnapshots, columns: &Columns) -> Self {
        let angles = match columns.orientation {
            OrientationColumns::None => 0,
            OrientationColumns::Yaw => 1,
            OrientationColumns::YawPitch => 2,
            _ => 3,
        };
        let angle_step = PI / (180.0 / settings.angle_step_deg).round().max(1.0);
        Self { rate_hz: settings.rate_hz, cell_m: settings.cell_m, angle_step, is_flat: columns.flat, angles }
    }

    pub(super) fn time_of(&self, tick: i64) -> Time {
        Time::from_secs(tick as f64 / self.rate_hz)
    }

    pub(super) fn millis_of(&self, tick: i64) -> i64 {
        self.time_of(tick).as_micros().div_euclid(1000)
    }

    /// The last tick at or before `time`.
    pub(super) fn tick_at(&self, time: Time) -> i64 {
        (time.as_secs() * self.rate_hz).floor() as i64
    }

    /// The indices of the values that are sent. The rest are zero.
    pub(super) fn channels(self) -> impl Iterator<Item = usize> {
        (0..3 + self.angles).filter(move |&channel| !(self.is_flat && channel == 1))
    }

    /// Of all the angles that give this orientation, it takes those nearest to `previous`.
    pub(super) fn round(&self, position: DVec3, orientation: DQuat, previous: &Values) -> Values {
        let before = self.angles_of(previous);
        let unwrapped = |angles: DVec3| angles + TAU * ((before - angles) / TAU).round();
        let angles = if self.angles == 3 {
            let (yaw, pitch, roll) = orientation.normalize().to_euler(EulerRot::YXZ);
            let upright = unwrapped(DVec3::new(yaw, pitch, roll));
            let flipped = unwrapped(DVec3::new(yaw + PI, PI - pitch, roll + PI));
            if upright.distance(before) <= flipped.distance(before) { upright } else { flipped }
        } else {
            // With no roll, this holds even when looking straight up.
            let (right, up, back) = (orientation * DVec3::X, orientation * DVec3::Y, orientation * DVec3::Z);
            unwrapped(DVec3::new((-right.z).atan2(right.x), (-back.y).atan2(up.y), 0.0))
        };
        let (steps, mut values) = ([position / self.cell_m, angles / self.angle_step], Values::default());
        for channel in self.channels() {
            values[channel] = (steps[channel / 3][channel % 3].round() as i64).clamp(-MAX_VALUE, MAX_VALUE);
        }
        values
    }

    pub(super) fn position_of(&self, values: &Values) -> DVec3 {
        DVec3::new(values[0] as f64, values[1] as f64, values[2] as f64) * self.cell_m
    }

    pub(super) fn orientation_of(&self, values: &Values) -> DQuat {
        let angles = self.angles_of(values);
        DQuat::from_euler(EulerRot::YXZ, angles.x, angles.y, angles.z)
    }

    pub(super) fn has_orientation(&self) -> bool {
        self.angles > 0
    }

    fn angles_of(&self, values: &Values) -> DVec3 {
        DVec3::new(values[3] as f64, values[4] as f64, values[5] as f64) * self.angle_step
    }
}
