//! Rows of features, with the motion that followed each.

use std::time::Duration;

use forerun::fitting::forecast::{FeatureExtractor, FeatureLayout, KNOTS, Normalisation};
use forerun::forecast::ForecastError;
use forerun_lab::forecast::state_at;
use forerun_trace::Row;
use glam::{DVec3, Quat, Vec3};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::clips::replay;

/// Seconds. Across a longer gap the truth is not known.
pub(super) const MAX_GAP: f64 = 0.12;

/// The target for either position or orientation.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Target {
    /// The mean rate up to each knot, in the row's frame and unit.
    pub rates: [Vec3; KNOTS.len()],
    /// That unit: metres or radians a second.
    pub unit: f32,
}

/// The true motion that followed one row of features.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Label {
    /// Position, then orientation.
    pub targets: [Target; 2],
    /// How many knots the recording reaches.
    pub known: usize,
}

#[derive(Debug, Default)]
pub(super) struct Dataset {
    pub rows: Vec<f32>,
    pub labels: Vec<Label>,
}

impl Dataset {
    /// Makes examples from a random `share` of a clip's rows.
    pub fn of(
        points: &[&[Row]],
        layout: FeatureLayout,
        share: f64,
        random: &mut ChaCha8Rng,
    ) -> Result<Self, ForecastError> {
        let mut dataset = Self::default();
        let mut extractor = FeatureExtractor::new(layout, points.len());
        replay(points, FeatureLayout::SAMPLES, layout.oriented, |tracked, seen| {
            let mut prepared = false;
            for &(point, row) in seen {
                let rows = &points[point][row..];
                let usable =
                    tracked.can_extrapolate(point) && (rows[0].state.orientation.is_some() || !layout.oriented);
                if !usable || !random.random_bool(share) {
                    continue;
                }
                if !std::mem::replace(&mut prepared, true) {
                    extractor.prepare(tracked);
                }
                let start = dataset.rows.len();
                let label = label(rows, extractor.extract(tracked, point, &mut dataset.rows));
                if label.known > 0 {
                    dataset.labels.push(label);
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
            whole.labels.extend(part.labels);
        }
        whole
    }
}

/// The label for `rows[0]`, taken from the rows after it.
fn label(rows: &[Row], normalisation: Normalisation) -> Label {
    let now = &rows[0];
    let units = [normalisation.speed, normalisation.turning_speed];
    let mut label = Label { targets: units.map(|unit| Target { unit, ..Target::default() }), known: 0 };
    let mut turn = Quat::IDENTITY;
    for (knot, &ahead) in KNOTS.iter().enumerate() {
        let later = state_at(rows, now.time + Duration::from_secs_f32(ahead));
        let Some((later, _)) = later.filter(|&(_, gap)| gap <= MAX_GAP) else { break };
        if let Some((from, to)) = now.state.orientation.zip(later.orientation) {
            // Choose the quaternion's sign that is nearer to the previous knot's, so that a fast swing can pass half a
            // turn.
            let next = Quat::from_array(to) * Quat::from_array(from).normalize().conjugate();
            turn = if next.dot(turn) < 0.0 { -next } else { next };
        }
        let moved = (DVec3::from(later.position) - DVec3::from(now.state.position)).as_vec3();
        for (target, rate) in
            label.targets.iter_mut().zip(normalisation.mean_rates([moved, turn.to_scaled_axis()], ahead))
        {
            target.rates[knot] = rate;
        }
        label.known += 1;
    }
    label
}
