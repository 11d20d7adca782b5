//! Replays one collision trial, and measures the replica around the impact.

use std::sync::Arc;
use std::time::Duration;

use forerun::policy::{AtInterval, Drift, SendPolicy};
use forerun::vehicles::{Scenery, SceneryBuilder};
use forerun::{Profile, Replication, Time};
use forerun_lab::{FRAME_RATE, truth_at};
use forerun_trace::Row;
use forerun_worlds::cars::{Cylinder, Drive, Vehicle};
use glam::{DVec3, Quat, Vec2, Vec3, Vec3Swizzles};

use super::VehicleStudyError;
use super::test_set::{PERFECT_LINK, TestSet};

/// Errors count for this many frames from the impact: the paper's two seconds.
pub(super) const FRAMES: usize = 120;
/// The seconds that a blender is allowed to settle, after the first message that follows an impact.
const SETTLING_S: f64 = 0.3;

/// A predictor and a blender, and whether they are told of the obstacle.
#[derive(Clone)]
pub(super) struct TrialMethod {
    pub name: &'static str,
    pub replication: Replication,
    pub knows_obstacles: bool,
}

/// When the messages leave.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub interval: Duration,
    /// How much of an interval passes between the last message and the impact. The paper's is 0.
    pub phase: f64,
}

pub(super) struct TrialResult {
    /// Metres, in each frame from the impact on.
    pub errors: Vec<f64>,
    /// Degrees.
    pub peak_angle: f64,
    /// How many metres the replica's body ever reaches into the cylinder.
    pub overlap: f64,
    /// The metres that the replica moves against the true car's direction, after the settling time.
    pub backtracking: f64,
}

impl TrialResult {
    pub fn peak_error(&self) -> f64 {
        self.errors.iter().copied().fold(0.0, f64::max)
    }
}

/// Sends at an interval, with one message in the first frame after `origin`.
#[derive(Debug)]
struct PhasedInterval {
    interval: Duration,
    origin: Duration,
}

impl SendPolicy for PhasedInterval {
    fn is_due(&self, drift: &Drift) -> bool {
        let mut shifted = *drift;
        (shifted.time, shifted.updated) = (drift.time - self.origin, drift.updated - self.origin);
        AtInterval(self.interval).is_due(&shifted)
    }
}

/// Measures the first car of `trial`, which is a [`Vehicle::Hatchback`].
pub(super) fn measure(
    trial: &Drive,
    profile: &Profile,
    method: &TrialMethod,
    timing: Timing,
) -> Result<TrialResult, VehicleStudyError> {
    let (truth, impact) = (&trial.trace.tracks[0].rows, impact_time(trial));
    let last_message = impact - timing.interval.mul_f64(timing.phase);
    let origin = ((last_message.as_secs() * FRAME_RATE + 1e-3).floor() - 0.5) / FRAME_RATE;
    let policy = PhasedInterval { interval: timing.interval, origin: Duration::from_secs_f64(origin.max(0.0)) };
    let mut replication = method.replication.clone().policy(policy);
    if method.knows_obstacles {
        let add = |scenery: SceneryBuilder, &Cylinder { base: [x, y, z], radius, height, .. }: &Cylinder| {
            scenery.cylinder([x, y - f64::from(height), z], radius, 2.0 * height)
        };
        replication = replication.obstacles(Arc::new(trial.cylinders.iter().fold(Scenery::builder(), add).build()?));
    }
    let replayed = TestSet { traces: std::slice::from_ref(&trial.trace), profile }.replay(replication, PERFECT_LINK)?;

    let (mut errors, mut peak_angle) = (Vec::new(), 0.0_f64);
    replayed.misses(0.0, |_, miss| {
        if miss.track == 0 && miss.time >= impact && errors.len() < FRAMES {
            errors.push(miss.distance);
            peak_angle = peak_angle.max(miss.angle);
        }
    });
    let shown = &replayed.shown(0).tracks[0].rows;
    let overlaps = shown.iter().flat_map(|row| trial.cylinders.iter().map(move |cylinder| overlap(row, cylinder)));
    let settled = last_message + timing.interval + Duration::from_secs_f64(SETTLING_S);
    let steps = shown.windows(2).filter(|pair| pair[0].time >= settled);
    let backtracking = steps.map(|pair| backwards(truth, &pair[0], &pair[1])).sum();
    Ok(TrialResult { errors, peak_angle, overlap: overlaps.fold(0.0, f64::max), backtracking })
}

/// The first contact, or for a miss the closest approach.
fn impact_time(trial: &Drive) -> Time {
    let first = trial.contacts.tracks.first().and_then(|track| track.rows.first());
    let nearness = |row: &Row| trial.cylinders.first().map_or(0.0, |cylinder| overlap(row, cylinder));
    let closest = || trial.trace.tracks[0].rows.iter().max_by(|a, b| nearness(a).total_cmp(&nearness(b)));
    first.or_else(closest).map_or(Time::ZERO, |row| row.time)
}

/// How many metres the car reaches into the cylinder, or a negative number if they are apart. It uses the car's true
/// size, not the fitted outline.
fn overlap(row: &Row, cylinder: &Cylinder) -> f64 {
    let orientation = row.state.orientation.map_or(Quat::IDENTITY, Quat::from_array);
    let centre = (DVec3::from(row.state.position) - DVec3::from(cylinder.base)).as_vec3();
    let [half_width, half_length] = Vehicle::Hatchback.half_footprint();
    // Seen from above, with the cylinder's axis at the origin.
    let corner = |[x, z]: [f32; 2]| (centre + orientation * Vec3::new(x * half_width, 0.0, z * half_length)).xz();
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0]].map(corner);
    let edges = || corners.windows(2).map(|ends| (ends[0], ends[1] - ends[0]));
    let to_edge = |(start, edge): (Vec2, Vec2)| {
        (start + edge * (-start.dot(edge) / edge.length_squared().max(1e-9)).clamp(0.0, 1.0)).length()
    };
    let distance = edges().map(to_edge).fold(f32::INFINITY, f32::min);
    let covers_axis = edges().map(|(start, edge)| start.perp_dot(edge).signum()).sum::<f32>().abs() == 4.0;
    (cylinder.radius + if covers_axis { distance } else { -distance }).into()
}

/// How far the replica's step goes against the true one. A car that is nearly still has no direction.
fn backwards(truth: &[Row], from: &Row, to: &Row) -> f64 {
    let true_step = truth_at(truth, to.time).0 - truth_at(truth, from.time).0;
    let step = DVec3::from(to.state.position) - DVec3::from(from.state.position);
    if true_step.length() * FRAME_RATE > 1.0 { (-step.dot(true_step.normalize())).max(0.0) } else { 0.0 }
}
