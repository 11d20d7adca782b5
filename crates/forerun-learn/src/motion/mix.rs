//! Fits each knot's weighted sum of the classical motion terms, minimising the mean distance.
//!
//! These few weights can be fitted from seconds of play, and generalise to other speeds. The network learns only the
//! residual.

use forerun::fitting::avatars::solve;
use forerun::fitting::{KNOT_SHARES, KnotFit, TERMS, terms};
use glam::Vec3;

use super::samples::Sample;

/// The weights for a straight line at constant velocity. They are the prior: the fit starts from them, and keeps them
/// where the data says nothing.
const LINE: [f64; TERMS] = [1.0, 1.0, 0.0, 0.0, 0.0, 0.0];
const ITERATIONS: usize = 8;

pub(super) fn fit_knot(samples: &[&Sample], knot: usize, span: f32) -> KnotFit {
    let seconds = KNOT_SHARES[knot] * span;
    let known = || samples.iter().filter(|sample| sample.known > knot);
    let moves: Vec<_> = known().map(|sample| (terms(&sample.motion, seconds), sample.offsets[knot])).collect();
    let spin = |sample: &Sample| Vec3::from(sample.motion.placement().angular_velocity()) * seconds;
    let turns: Vec<_> = known().map(|sample| ([spin(sample)], sample.turns[knot])).collect();
    KnotFit { mix: least_distance(&moves, LINE), spin: least_distance(&turns, [1.0])[0], ..KnotFit::default() }
}

/// The weights on the terms that minimise the mean distance to the targets, by reweighted least squares.
fn least_distance<const N: usize>(rows: &[([Vec3; N], Vec3)], prior: [f64; N]) -> [f32; N] {
    let error = |weights: &[f64; N], (terms, target): &([Vec3; N], Vec3)| {
        *target - terms.iter().zip(weights).map(|(term, &weight)| *term * weight as f32).sum::<Vec3>()
    };
    let typical = rows.iter().map(|row| f64::from(error(&prior, row).length())).sum::<f64>() / rows.len().max(1) as f64;
    let mut weights = prior;
    for _ in 0..if typical > 0.0 { ITERATIONS } else { 0 } {
        let (mut normal, mut moments) = ([[0.0; N]; N], [0.0; N]);
        for row in rows {
            let row_weight = 1.0 / (f64::from(error(&weights, row).length()) + 0.05 * typical);
            for (i, term) in row.0.iter().enumerate() {
                moments[i] += row_weight * f64::from(term.dot(error(&prior, row)));
                (0..N).for_each(|j| normal[i][j] += row_weight * f64::from(term.dot(row.0[j])));
            }
        }
        // Regularise towards the prior, as strongly as a few rows that agreed with it would.
        (0..N).for_each(|i| normal[i][i] += 5.0 * typical + 1e-6 * normal[i][i]);
        let change = solve(normal, moments);
        weights = std::array::from_fn(|i| prior[i] + change[i]);
    }
    weights.map(|weight| if weight.is_finite() { weight as f32 } else { 0.0 })
}
