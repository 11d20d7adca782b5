//! Data augmentation: turns a clip into one that another player, grip or tracker might have given.

use forerun::fitting::forecast::FeatureLayout;
use forerun::{State, Time};
use forerun_trace::Row;
use glam::{DVec3, Quat, Vec3};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

/// Natural logarithms of how much slower, and how much larger, a copy may be.
const LOG_DURATIONS: [f64; 2] = [-0.3, 0.25];
const LOG_SIZE: f64 = 0.2;
/// The most that a controller's tracked point is offset in the controller's own frame, in metres on each axis.
const MAX_GRIP_OFFSET: f32 = 0.05;
/// The share of copies with added noise, and the most that is added on each axis, in metres.
const NOISY_SHARE: f64 = 0.08;
const NOISE: f32 = 0.002;

/// A copy of each point's rows, mirrored or not, and otherwise varied at random.
pub(crate) fn augment(
    points: &[&[Row]],
    mirrored: bool,
    layout: FeatureLayout,
    random: &mut ChaCha8Rng,
) -> Vec<Vec<Row>> {
    let duration = libm::exp(random.random_range(LOG_DURATIONS[0]..LOG_DURATIONS[1]));
    let size = libm::exp(random.random_range(-LOG_SIZE..LOG_SIZE));
    let noise = if random.random_bool(NOISY_SHARE) { NOISE * random.random::<f32>() } else { 0.0 };
    let side = if mirrored { -1.0 } else { 1.0 };
    let start = points.iter().filter_map(|rows| Some(rows.first()?.time)).min().unwrap_or_default();
    let mut within = |bound: f32| bound * (Vec3::from(random.random::<[f32; 3]>()) * 2.0 - 1.0);
    let mut copies = Vec::new();
    for rows in points {
        // A hand's joints get no offset, because it would stretch their bones.
        let grip = within(if layout.grouped { 0.0 } else { MAX_GRIP_OFFSET });
        let copy = |row: &Row| {
            let turn = |[x, y, z, w]: [f32; 4]| Quat::from_xyzw(x, y * side, z * side, w).normalize();
            let orientation = row.state.orientation.map(turn);
            let position = DVec3::from(row.state.position) * DVec3::new(side.into(), 1.0, 1.0) * size;
            let shift =
                orientation.map_or(Vec3::ZERO, |q| q * grip) + if noise > 0.0 { within(noise) } else { Vec3::ZERO };
            let mut state = State::at((position + shift.as_dvec3()).into());
            state.orientation = orientation.map(Into::into);
            Row { time: Time::from_secs(row.time.secs_since(start) * duration), state }
        };
        copies.push(rows.iter().map(copy).collect());
    }
    copies
}
