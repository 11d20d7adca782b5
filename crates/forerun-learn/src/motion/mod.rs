//! Trains the default learned predictor for one kind.

mod evaluation;
mod examples;
mod mix;
mod place;
mod samples;
mod summary;

use forerun::fitting::{KNOTS, KnotFit, LearnedModel};
use forerun_trace::Trace;
use glam::Vec3;
use rayon::prelude::*;

use self::examples::{AugmentedExamples, Residual};
use self::samples::Sample;
pub(crate) use self::summary::DataSummary;
use crate::Options;
use crate::net::{Schedule, train_mlp};

/// Bounds the memory, at about 300 MB.
const MAX_SAMPLES: usize = 650_000;
const MAX_HELD_OUT: usize = 30_000;
/// How many samples the mix and the scales are fitted on.
const STATISTICS_SAMPLES: usize = 20_000;
const MIN_SAMPLES_FOR_MIX: usize = 20;
const MIN_SAMPLES_FOR_NETWORK: usize = 300;

/// The model, and the importance of each of its inputs. `None` if there is too little motion to learn from.
pub(crate) fn learn(
    training: &[Trace],
    held_out: &[Trace],
    summary: &DataSummary,
    options: &Options,
    progress: &(dyn Fn(f32) + Sync),
) -> Option<(LearnedModel, Vec<(String, f64)>)> {
    let samples = samples::collect(training, &summary.windows, summary.span, MAX_SAMPLES);
    let held_out = samples::collect(held_out, &summary.windows, summary.span, MAX_HELD_OUT);
    if samples.len() < MIN_SAMPLES_FOR_MIX || held_out.is_empty() {
        return None;
    }
    let some: Vec<&Sample> = samples.iter().step_by(samples.len().div_ceil(STATISTICS_SAMPLES)).collect();
    let knots: Vec<KnotFit> = (0..KNOTS).into_par_iter().map(|knot| mix::fit_knot(&some, knot, summary.span)).collect();
    let mut model = LearnedModel {
        features: summary.features.clone(),
        standardiser: Vec::new(),
        span: summary.span,
        top_speed: summary.top_speed,
        knots: knots.try_into().ok()?,
        network: None,
    };
    model.features.place.iter_mut().for_each(|place| place.octaves = if samples.len() < 50_000 { 2 } else { 4 });
    let examples = AugmentedExamples { samples: &samples, model: &model, summary, options };
    let augmented: Vec<Sample> = (0..STATISTICS_SAMPLES).map(|index| examples.get(index * 7919)).collect();
    set_scales(&mut model, &augmented);

    if samples.len() >= MIN_SAMPLES_FOR_NETWORK {
        let (hidden, schedule) = network_and_schedule(samples.len(), options);
        let examples = AugmentedExamples { samples: &samples, model: &model, summary, options };
        let layers = train_mlp(&examples, &hidden, &schedule, |done| progress(done.step as f32 / done.steps as f32));
        evaluation::trim(&mut model, layers, &held_out);
    } else {
        model.features.place = None;
        model.standardiser.truncate(model.features.width());
    }
    let importance = evaluation::importance(&model, &held_out);
    Some((model, importance))
}

/// The hidden layers and the schedule. More play earns a larger network and longer training.
fn network_and_schedule(samples: usize, options: &Options) -> (Vec<usize>, Schedule) {
    const BATCH: usize = 512;
    // With many more epochs, the network overfits.
    const EPOCHS: f32 = 45.0;
    // With much play, each further example teaches less.
    let most = (3.5e6 + 12.0 * samples as f32).min(1e7);
    let examples = (samples as f32 * EPOCHS).clamp(2e5, most) * options.effort;
    let width = match samples.min((examples / 20.0) as usize) {
        0..5_000 => 48,
        5_000..20_000 => 64,
        20_000..100_000 => 128,
        _ => 192,
    };
    let schedule = Schedule {
        steps: (examples as usize).div_ceil(BATCH).max(100),
        batch: BATCH,
        learning_rate: 0.003,
        weight_decay: 0.4,
        zero_output: true,
        seed: options.seed,
        ..Schedule::default()
    };
    (vec![width; 3], schedule)
}

/// The mean of each column of `features`, and the inverse of its deviation.
pub(crate) fn standardiser(features: &[f32], width: usize) -> Vec<[f32; 2]> {
    let standardise = |column: usize| {
        let values = || {
            features.iter().skip(column).step_by(width).filter(|value| value.is_finite()).map(|&value| f64::from(value))
        };
        let count = values().count().max(1) as f64;
        let mean = values().sum::<f64>() / count;
        let deviation = (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        [mean as f32, if deviation > 1e-4 { (1.0 / deviation) as f32 } else { 0.0 }]
    };
    (0..width).map(standardise).collect()
}

/// Scales the network's inputs and outputs to about size one.
fn set_scales(model: &mut LearnedModel, augmented: &[Sample]) {
    let mut features = Vec::new();
    augmented.iter().for_each(|sample| model.features.describe(&sample.motion, &mut features));
    model.standardiser = standardiser(&features, model.features.width());

    let residuals: Vec<Residual> = augmented.iter().map(|sample| Residual::of(model, sample)).collect();
    // All axes share one scale, so that the loss is a distance. An axis that never moves, as in a flat world, gets a
    // scale of zero.
    let scale = |pick: &dyn Fn(&Residual) -> Vec3, known: usize| {
        let typical = residuals.iter().map(|residual| pick(residual).length()).sum::<f32>() / known.max(1) as f32;
        let far_end = residuals.iter().map(|residual| pick(residual).abs()).fold(Vec3::ZERO, Vec3::max);
        far_end.to_array().map(|most| if most > 1e-3 * typical && typical.is_finite() { typical } else { 0.0 })
    };
    for (index, knot) in model.knots.iter_mut().enumerate() {
        let known = augmented.iter().filter(|sample| sample.known > index).count();
        knot.offset_scale = scale(&|residual| residual.offsets[index], known);
        knot.turn_scale = scale(&|residual| residual.turns[index], known);
    }
}
