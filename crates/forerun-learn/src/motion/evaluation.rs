//! Evaluates a trained network on held-out samples, and removes what did not generalise.

use std::ops::Range;

use forerun::fitting::{self, KNOTS, LearnedModel, OUTPUTS};
use forerun_infer::{DenseWeights, Mlp, Scratch};
use glam::Vec3;

use super::examples::Residual;
use super::samples::Sample;

/// The knots that are scored: 100, 300 and 500 ms on a span of one second.
const SCORED_KNOTS: [usize; 3] = [2, 5, 7];
/// The play area's features are kept only if they cut the error by this share, since they tie the profile to one map.
const MIN_PLACE_GAIN: f64 = 0.015;
const SHRINKAGE_FACTORS: [f32; 5] = [1.0, 0.8, 0.6, 0.3, 0.0];

struct Evaluator<'a> {
    model: &'a LearnedModel,
    samples: &'a [Sample],
    residuals: Vec<Residual>,
}

impl<'a> Evaluator<'a> {
    fn new(model: &'a LearnedModel, samples: &'a [Sample]) -> Self {
        Self { model, samples, residuals: samples.iter().map(|sample| Residual::of(model, sample)).collect() }
    }

    fn inputs(&self, is_placed: bool) -> Vec<f32> {
        let mut inputs = Vec::new();
        for Sample { motion, .. } in self.samples {
            self.model.features.describe(&if is_placed { *motion } else { fitting::unplaced(motion) }, &mut inputs);
        }
        inputs.chunks_exact_mut(self.model.standardiser.len()).for_each(|row| self.model.standardise(row));
        inputs
    }

    fn outputs(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = vec![0.0; self.samples.len() * OUTPUTS];
        self.model.network.iter().for_each(|network| network.run(inputs, &mut outputs, &mut Scratch::default()));
        outputs
    }

    /// The sum of the mean errors' logarithms, in position and in rotation, with the outputs scaled by `shrinkage`.
    fn errors(&self, outputs: &[f32], shrinkage: f32) -> [f64; 2] {
        let error = |knot: usize, is_turn: bool| {
            let fit = &self.model.knots[knot];
            let (slot, scale) = if is_turn { (KNOTS + knot, fit.turn_scale) } else { (knot, fit.offset_scale) };
            let rows = self.samples.iter().zip(&self.residuals).zip(outputs.chunks_exact(OUTPUTS));
            let distances = rows.filter(|((sample, _), _)| sample.known > knot).map(|((_, residual), row)| {
                let target = if is_turn { residual.turns[knot] } else { residual.offsets[knot] };
                f64::from(target.distance(Vec3::from_slice(&row[3 * slot..]) * Vec3::from(scale) * shrinkage))
            });
            libm::log(distances.sum::<f64>() + 1e-9) / SCORED_KNOTS.len() as f64
        };
        [false, true].map(|is_turn| SCORED_KNOTS.iter().map(|&knot| error(knot, is_turn)).sum())
    }
}

/// Drops the play area's features if they do not help, and shrinks the network's outputs by the factors that give the
/// least held-out error.
pub(super) fn trim(model: &mut LearnedModel, mut layers: Vec<DenseWeights>, held_out: &[Sample]) {
    model.network = Mlp::quantise(&layers).ok();
    let evaluator = Evaluator::new(model, held_out);
    let [placed, unplaced] = [true, false].map(|is_placed| evaluator.outputs(&evaluator.inputs(is_placed)));
    let least = |outputs: &[f32], part: usize| {
        let errors =
            SHRINKAGE_FACTORS.into_iter().map(|shrinkage| (evaluator.errors(outputs, shrinkage)[part], shrinkage));
        errors.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    };
    let place_helps = least(&placed, 0).0 < least(&unplaced, 0).0 - MIN_PLACE_GAIN;
    let [for_offsets, for_turns] = [0, 1].map(|part| least(if place_helps { &placed } else { &unplaced }, part).1);

    if let Some(sample) = held_out.first().filter(|_| !place_helps && model.features.place.is_some()) {
        let constants = Evaluator::new(model, std::slice::from_ref(sample)).inputs(false);
        model.features.place = None;
        model.standardiser.truncate(model.features.width());
        fold_last_inputs(&mut layers[0], &constants[model.features.width()..]);
        model.network = Mlp::quantise(&layers).ok();
    }
    for knot in &mut model.knots {
        knot.offset_scale = knot.offset_scale.map(|scale| scale * for_offsets);
        knot.turn_scale = knot.turn_scale.map(|scale| scale * for_turns);
    }
    model.network.take_if(|_| for_offsets == 0.0 && for_turns == 0.0);
}

/// Removes a layer's last inputs, which always have these values, by folding them into its biases.
fn fold_last_inputs(layer: &mut DenseWeights, constants: &[f32]) {
    let kept = layer.inputs - constants.len();
    for (bias, row) in layer.biases.iter_mut().zip(layer.weights.chunks_exact(layer.inputs)) {
        *bias += row[kept..].iter().zip(constants).map(|(weight, value)| weight * value).sum::<f32>();
    }
    layer.weights = layer.weights.chunks_exact(layer.inputs).flat_map(|row| &row[..kept]).copied().collect();
    layer.inputs = kept;
}

/// Permutation importance: for each group of inputs, the share by which the error in position rises when the group's
/// values come from another sample.
pub(super) fn importance(model: &LearnedModel, held_out: &[Sample]) -> Vec<(String, f64)> {
    let evaluator = Evaluator::new(model, held_out);
    let (inputs, width) = (evaluator.inputs(true), model.standardiser.len());
    let plain = evaluator.errors(&evaluator.outputs(&inputs), 1.0)[0];
    let rise = |columns: Range<usize>| {
        let mut permuted = inputs.clone();
        let others = inputs.chunks_exact(width).cycle().skip(held_out.len() / 3);
        for (row, other) in permuted.chunks_exact_mut(width).zip(others) {
            row[columns.clone()].copy_from_slice(&other[columns.clone()]);
        }
        libm::exp(evaluator.errors(&evaluator.outputs(&permuted), 1.0)[0] - plain) - 1.0
    };
    let groups = model.features.groups().filter(|group| model.network.is_some() && group.0 != "precision");
    let mut rises: Vec<(String, f64)> = groups.map(|(name, columns)| (name.to_owned(), rise(columns))).collect();
    rises.sort_by(|a, b| b.1.total_cmp(&a.1));
    rises
}
