//! Fits each knot's mix of the classical laws, by least distance.
//!
//! A few numbers fit well on seconds of play and carry over to other speeds, so the network learns only what is left.

use forerun::fitting::avatars::solve;
use forerun::fitting::{KNOT_SHARES, KnotFit, TERMS, terms};
use glam::Vec3;

use super::samples::Sample;

/// A straight line at constant velocity: where the fit starts, and where it stays if the play says nothing.
const LINE: [f64; TERMS] = [1.0, 1.0, 0.0, 0.0, 0.0, 0.0];
const ROUNDS: usize = 8;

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
    let miss = |weights: &[f64; N], (terms, target): &([Vec3; N], Vec3)| {
        *target - terms.iter().zip(weights).map(|(term, &weight)| *term * weight as f32).sum::<Vec3>()
    };
    let typical = rows.iter().map(|row| f64::from(miss(&prior, row).length())).sum::<f64>() / rows.len().max(1) as f64;
    let mut weights = prior;
    for _ in 0..if typical > 0.0 { ROUNDS } else { 0 } {
        let (mut normal, mut pull) = ([[0.0; N]; N], [0.0; N]);
        for row in rows {
            let trust = 1.0 / (f64::from(miss(&weights, row).length()) + 0.05 * typical);
            for (i, term) in row.0.iter().enumerate() {
                pull[i] += trust * f64::from(term.dot(miss(&prior, row)));
                (0..N).for_each(|j| normal[i][j] += trust * f64::from(term.dot(row.0[j])));
            }
        }
        // As if a few rows had agreed with the prior.
        (0..N).for_each(|i| normal[i][i] += 5.0 * typical + 1e-6 * normal[i][i]);
        let change = solve(normal, pull);
        weights = std::array::from_fn(|i| prior[i] + change[i]);
    }
    weights.map(|weight| if weight.is_finite() { weight as f32 } else { 0.0 })
}
