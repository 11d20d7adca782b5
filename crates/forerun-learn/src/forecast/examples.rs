//! Rows of features, with the motion that followed each.

use std::time::Duration;

use forerun::fitting::forecast::{Basis, Describer, KNOTS, Layout};
use forerun::forecast::ForecastError;
use forerun_lab::forecast::state_at;
use forerun_trace::Row;
use glam::{DVec3, Quat, Vec3};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::clips::replay;

/// Seconds. Across a longer gap the truth is not known.
pub(super) const LONGEST_GAP: f64 = 0.12;

/// One of the two things forecast.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Target {
    /// The mean rate up to each knot, in the row's frame and unit.
    pub rates: [Vec3; KNOTS.len()],
    /// That unit: metres or radians a second.
    pub unit: f32,
}

/// What followed one row of features.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outcome {
    /// Position, then orientation.
    pub targets: [Target; 2],
    /// How many knots the recording reaches.
    pub known: usize,
}

#[derive(Debug, Default)]
pub(super) struct Dataset {
    pub rows: Vec<f32>,
    pub outcomes: Vec<Outcome>,
}

impl Dataset {
    /// Describes a random `share` of a clip's rows.
    pub fn of(points: &[&[Row]], layout: Layout, share: f64, random: &mut ChaCha8Rng) -> Result<Self, ForecastError> {
        let mut dataset = Self::default();
        let mut describer = Describer::new(layout, points.len());
        replay(points, Layout::SAMPLES, layout.oriented, |tracker, seen| {
            let mut prepared = false;
            for &(point, row) in seen {
                let rows = &points[point][row..];
                let usable = tracker.is_moving(point) && (rows[0].state.orientation.is_some() || !layout.oriented);
                if !usable || !random.random_bool(share) {
                    continue;
                }
                if !std::mem::replace(&mut prepared, true) {
                    describer.prepare(tracker);
                }
                let start = dataset.rows.len();
                let outcome = outcome(rows, describer.describe(tracker, point, &mut dataset.rows));
                if outcome.known > 0 {
                    dataset.outcomes.push(outcome);
                } else {
                    dataset.rows.truncate(start);
                }
            }
        })?;
        Ok(dataset)
    }

    pub fn join(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.rows.extend(part.rows);
            whole.outcomes.extend(part.outcomes);
        }
        whole
    }
}

/// What follows the first of the rows.
fn outcome(rows: &[Row], basis: Basis) -> Outcome {
    let (now, into_frame) = (&rows[0], basis.frame.transpose());
    let units = [basis.speed, basis.turning_speed];
    let mut outcome = Outcome { targets: units.map(|unit| Target { unit, ..Target::default() }), known: 0 };
    let mut turn = Quat::IDENTITY;
    for (knot, &ahead) in KNOTS.iter().enumerate() {
        let later = state_at(rows, now.time + Duration::from_secs_f32(ahead));
        let Some((later, _)) = later.filter(|&(_, gap)| gap <= LONGEST_GAP) else { break };
        if let Some((from, to)) = now.state.orientation.zip(later.orientation) {
            // Staying on the last knot's side of the sign lets a fast swing pass half a turn.
            let next = Quat::from_array(to) * Quat::from_array(from).normalize().conjugate();
            turn = if next.dot(turn) < 0.0 { -next } else { next };
        }
        let moved = (DVec3::from(later.position) - DVec3::from(now.state.position)).as_vec3();
        for (target, change) in outcome.targets.iter_mut().zip([moved, turn.to_scaled_axis()]) {
            target.rates[knot] = into_frame * change / (ahead * target.unit);
        }
        outcome.known += 1;
    }
    outcome
}
