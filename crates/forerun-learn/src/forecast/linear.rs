//! Fits the linear filter that the perceptron corrects.

use std::ops::Range;

use forerun::fitting::forecast::{KNOTS, LinearFilter};
use glam::Vec3;

use super::examples::Dataset;

/// A few dozen weights need no more examples than this.
const MAX_EXAMPLES: usize = 12_000;
const ITERATIONS: usize = 4;
/// In units of the row's speed. It is added to each error before reweighting, so that a near-perfect example cannot
/// take all the weight.
const MIN_ERROR: f32 = 0.02;
/// Ridge regularisation, relative to the mean diagonal. It keeps the solution unique when a vector duplicates others or
/// is always zero.
const RIDGE: f64 = 1e-5;

/// The filter on a row's `vectors` with the least mean distance from target `part`, by reweighted least squares.
pub(super) fn fit(dataset: &Dataset, width: usize, vectors: Range<usize>, part: usize) -> LinearFilter {
    let count = vectors.len();
    let mut filter = LinearFilter { weights: vec![0.0; count * KNOTS.len()], residuals: [1.0; KNOTS.len()] };
    let stride = dataset.labels.len().div_ceil(MAX_EXAMPLES).max(1);
    for knot in 0..KNOTS.len() {
        let all = dataset.rows.chunks_exact(width).zip(&dataset.labels).step_by(stride);
        let examples: Vec<(Vec<Vec3>, Vec3, f32)> = all
            .filter(|(_, label)| knot < label.known)
            .map(|(row, label)| {
                let inputs = row.as_chunks().0[vectors.clone()].iter().copied().map(Vec3::from_array).collect();
                (inputs, label.targets[part].rates[knot], label.targets[part].unit)
            })
            .collect();
        let error = |weights: &[f64], inputs: &[Vec3], target: Vec3| {
            inputs.iter().zip(weights).fold(target, |rest, (input, &weight)| rest - *input * weight as f32).length()
        };
        let mut weights = vec![0.0; count];
        for _ in 0..ITERATIONS {
            let (mut normal, mut moment) = (vec![0.0; count * count], vec![0.0; count]);
            for (inputs, target, unit) in &examples {
                let importance = unit / (error(&weights, inputs, *target) + MIN_ERROR);
                for (i, input) in inputs.iter().enumerate() {
                    let scaled = *input * importance;
                    moment[i] += f64::from(scaled.dot(*target));
                    let sums = normal[i * count..].iter_mut();
                    sums.zip(&inputs[..=i]).for_each(|(sum, other)| *sum += f64::from(scaled.dot(*other)));
                }
            }
            weights = solve(normal, moment);
        }
        let total: f64 = examples.iter().map(|(inputs, target, _)| f64::from(error(&weights, inputs, *target))).sum();
        filter.residuals[knot] = ((total / examples.len().max(1) as f64) as f32).clamp(1e-3, 10.0);
        for (vector, weight) in weights.iter().enumerate() {
            filter.weights[vector * KNOTS.len() + knot] = *weight as f32;
        }
    }
    filter
}

/// Solves ridged normal equations, given by their lower triangle, by Cholesky's method.
fn solve(mut lower: Vec<f64>, mut x: Vec<f64>) -> Vec<f64> {
    let n = x.len();
    let ridge = RIDGE * (0..n).map(|i| lower[i * n + i]).sum::<f64>() / n as f64 + 1e-9;
    for i in 0..n {
        for j in 0..=i {
            let rest = lower[i * n + j] - (0..j).map(|k| lower[i * n + k] * lower[j * n + k]).sum::<f64>();
            lower[i * n + j] = if i == j { (rest.max(0.0) + ridge).sqrt() } else { rest / lower[j * n + j] };
        }
        x[i] = (x[i] - (0..i).map(|k| lower[i * n + k] * x[k]).sum::<f64>()) / lower[i * n + i];
    }
    for i in (0..n).rev() {
        x[i] = (x[i] - (i + 1..n).map(|k| lower[k * n + i] * x[k]).sum::<f64>()) / lower[i * n + i];
    }
    x
}
