//! An entity's last few poses.

use glam::{DVec3, Quat, Vec3};

use super::trend::Trend;
use crate::values::math::{pitch, rotation_between, wrap, yaw};
use crate::values::{Curve, Freedom, Placement, Time};

/// How many poses a history has.
pub const HISTORY: usize = 4;
/// Microseconds between the poses that are read off a curve, where there are no samples.
const SPACING_US: i64 = 100_000;
/// A curve that is at most this old gives its own update as a pose.
pub(crate) const RECENT_US: i64 = 2 * SPACING_US;
/// Of position and of rotation. A body has mass, but a flick of the aim is over as suddenly as it began.
const INERTIA: [f32; 2] = [4.0, 0.25];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Point {
    pub time: Time,
    pub position: DVec3,
    pub orientation: Quat,
    /// Its pitch and yaw, if it has no roll.
    pub look: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    pub newest: Point,
    /// Seconds between the poses, newest first.
    pub gaps: [f32; HISTORY - 1],
    /// How many of the poses are samples.
    pub samples: usize,
    pub freedom: Freedom,
    /// The grid's steps, in metres and radians.
    pub steps: [f32; 2],
    /// The largest of any of its samples'.
    coarsest: [f32; 2],
    /// For position and for rotation. They are straight lines until [`Self::estimate`].
    pub trends: [Trend; 2],
}

impl History {
    /// The history before `time`: `samples`, newest first, and then poses from the curve that came before them.
    ///
    /// With no such curve, the oldest two samples' line stands in. There must be a sample or a curve. `steps` are the
    /// grid's at `time`, and `coarsest` the largest of any sample's.
    pub fn new(
        samples: &[Point],
        before: Option<&Curve>,
        time: Time,
        freedom: Freedom,
        [steps, coarsest]: [[f32; 2]; 2],
    ) -> Self {
        let mut points = [Point::default(); HISTORY];
        points[..samples.len()].copy_from_slice(samples);
        let mut known = samples.len();
        if let Some(curve) = before {
            let following = samples.last().map_or(time, |oldest| oldest.time);
            // A recent update is itself a pose of the history. A long curve is read near its end.
            let is_recent = (SPACING_US / 10..=RECENT_US).contains(&following.micros_since(curve.start()));
            let mut time = if is_recent { curve.start() } else { following.plus_micros(-SPACING_US) };
            for point in &mut points[known..] {
                let Placement { position, orientation, .. } = curve.at(time);
                *point = Point { time, position, orientation, look: [pitch(orientation), yaw(orientation)] };
                time = time.plus_micros(-SPACING_US);
            }
            known = HISTORY;
        }

        let (mut gaps, mut rates) = ([SPACING_US as f32 / 1e6; HISTORY - 1], [[Vec3::ZERO; HISTORY - 1]; 2]);
        let right = (points[0].orientation * Vec3::X).with_y(0.0);
        for index in 0..HISTORY - 1 {
            if index + 1 < known {
                let (to, from) = (&points[index], &points[index + 1]);
                gaps[index] = (to.time.secs_since(from.time) as f32).clamp(0.001, 100.0);
                let turn = if freedom == Freedom::Full {
                    rotation_between(from.orientation, to.orientation)
                } else {
                    // A view pitches about its right axis, so all its turns are taken about the newest one.
                    freedom.spin(Vec3::Y * wrap(to.look[1] - from.look[1]) + right * (to.look[0] - from.look[0]))
                };
                let per_second = gaps[index].recip();
                rates[0][index] = (to.position - from.position).as_vec3() * per_second;
                rates[1][index] = turn * per_second;
            } else if index > 0 {
                rates.iter_mut().for_each(|rates| rates[index] = rates[index - 1]);
            }
        }
        let trends = [Trend::straight(rates[0], &gaps), Trend::straight(rates[1], &gaps)];
        Self { newest: points[0], gaps, samples: samples.len(), freedom, steps, coarsest, trends }
    }

    /// Applies the built-in formulas, for where there are no networks.
    pub fn estimate(&mut self) {
        let channels = self.trends.iter_mut().zip(self.coarsest).zip(INERTIA);
        for ((trend, step), inertia) in channels.take(1 + usize::from(self.freedom != Freedom::None)) {
            trend.estimate(&self.gaps, step, inertia);
        }
    }

    /// The newest pose, with the rates of its trends.
    pub fn placement(&self) -> Placement {
        let Point { position, orientation, .. } = self.newest;
        Placement { position, orientation, velocity: self.trends[0].rate, angular_velocity: self.trends[1].rate }
    }
}
