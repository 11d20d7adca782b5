//! Trains the one network that serves every horizon.

use forerun::fitting::forecast::{FeatureLayout, ForecastNetwork, KNOTS, LinearFilter};
use forerun::forecast::ForecastError;
use forerun_infer::{DenseWeights, Mlp, Scratch, Standardiser};
use forerun_lab::quantile;
use forerun_trace::Trace;
use glam::Vec3;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::clips::{Clips, rows_of};
use super::examples::{Dataset, Label};
use super::{FitError, Options, augment, linear};
use crate::net::{Examples, Schedule, train_mlp};

/// Fewer training examples than this teach nothing that the adaptive forecast lacks.
const MIN_EXAMPLES: usize = 2000;
const MAX_EXAMPLES: usize = 600_000;
const MAX_HELD_OUT: usize = 50_000;
/// The most augmented copies of each clip, and the most rows that all copies may hold together.
const COPIES: usize = 12;
const COPIED_ROWS: usize = 6_000_000;
/// How many times training sees each example, and the most times that it sees one frame of a hand, over all its joints
/// and copies.
const EPOCHS: usize = 8;
const MAX_PASSES_PER_FRAME: usize = 100;
const BATCH: usize = 512;
/// How much each knot counts: the last is only a guide for round trips past 100 ms.
const KNOT_WEIGHTS: [f32; KNOTS.len()] = [1.0, 1.0, 1.0, 0.8, 0.6, 0.3];
/// How much position and orientation count, and the radius.
const PART_WEIGHTS: [f32; 2] = [1.0, 0.5];
const RADIUS_WEIGHT: f32 = 0.3;
/// The share of errors that the radius covers.
const COVERAGE: f32 = 0.9;
/// The quantile of the training speeds that is stored as the network's `familiar` speed.
const FAMILIAR_QUANTILE: f64 = 0.9995;
/// Where position, the radius and orientation lie among a knot's outputs.
const PART_OUTPUTS: [usize; 2] = [0, 4];
const RADIUS_OUTPUT: usize = 3;

/// Gives no network if there is too little play to train and check one.
pub(super) fn fit(
    clips: &Clips,
    options: &Options,
    progress: &dyn Fn(f32),
) -> Result<Option<ForecastNetwork>, FitError> {
    let (layout, independent_rows) = clips.layout()?;
    let copies = (COPIED_ROWS / clips.training_rows().max(1)).clamp(2, COPIES);
    let training = collect(&clips.training, layout, copies, MAX_EXAMPLES, options.seed)?;
    let held_out = collect(&clips.held_out, layout, 1, MAX_HELD_OUT, options.seed)?;
    if training.labels.len() < MIN_EXAMPLES || held_out.labels.is_empty() {
        return Ok(None);
    }
    progress(0.1);

    let split = layout.linear_vectors();
    let filters = [
        linear::fit(&training, layout.width(), 0..split, 0),
        linear::fit(&training, layout.width(), split..split + layout.angular_vectors(), 1),
    ];
    let familiar = [0, 1].map(|part| {
        let mut speeds: Vec<f32> = training.labels.iter().map(|label| label.targets[part].unit).collect();
        quantile(&mut speeds, FAMILIAR_QUANTILE).min(1e6) as f32
    });
    let standardiser = Standardiser::fit(&training.rows, layout.width())?;
    let [training, held_out] = [training, held_out].map(|set| Residuals::new(set, layout, &filters, &standardiser));

    // More data supports a wider network. A hand's joints move together, so they count as one row here. Hands never get
    // the widest network, because it would run for fifty points in every frame.
    let width = match independent_rows {
        0..3000 => 32,
        100_000.. if !layout.grouped => 128,
        _ => 64,
    };
    let seen = (EPOCHS * training.len()).min(MAX_PASSES_PER_FRAME * independent_rows);
    let schedule = Schedule {
        steps: options.steps(seen.div_ceil(BATCH))?,
        batch: BATCH,
        learning_rate: 5e-3,
        weight_decay: 0.3,
        zero_output: true,
        seed: options.seed,
        ..Schedule::default()
    };
    let report = |at: crate::net::Progress| progress(0.1 + 0.85 * at.step as f32 / at.steps as f32);
    let mut layers = train_mlp(&training, &[width, width.min(96)], &schedule, report);
    calibrate(&mut layers, &held_out)?;
    let [linear, angular] = filters;
    Ok(Some(ForecastNetwork { layout, familiar, linear, angular, standardiser, mlp: Mlp::quantise(&layers)? }))
}

/// Up to about `most` examples from the clips as recorded and from `copies - 1` variations of each.
fn collect(
    clips: &[Trace],
    layout: FeatureLayout,
    copies: usize,
    most: usize,
    seed: u64,
) -> Result<Dataset, ForecastError> {
    let rows: usize = clips.iter().flat_map(|clip| &clip.tracks).map(|track| track.rows.len()).sum();
    let share = (most as f64 / (rows * copies).max(1) as f64).min(1.0);
    let describe = |index: usize| {
        let (points, copy) = (rows_of(&clips[index / copies]), index % copies);
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(index as u64);
        if copy == 0 {
            return Dataset::of(&points, layout, share, random);
        }
        let augmented = augment::augment(&points, copy % 2 == 1, layout, random);
        Dataset::of(&augmented.iter().map(Vec::as_slice).collect::<Vec<_>>(), layout, share, random)
    };
    Ok(Dataset::join((0..clips.len() * copies).into_par_iter().map(describe).collect::<Result<_, _>>()?))
}

/// Shifts each knot's radius until it covers the stated share of play that training never saw.
fn calibrate(layers: &mut [DenseWeights], held_out: &Residuals) -> Result<(), FitError> {
    let mut outputs = vec![0.0; held_out.len() * held_out.output_width()];
    Mlp::quantise(layers)?.run(&held_out.rows, &mut outputs, &mut Scratch::default());
    let per_knot = ForecastNetwork::outputs_per_knot(held_out.layout);
    for knot in 0..KNOTS.len() {
        let examples = outputs.chunks_exact(held_out.output_width()).zip(&held_out.labels);
        let excess = |(outputs, label): (&[f32], &Label)| {
            let outputs = &outputs[knot * per_knot..];
            libm::logf(output_error(outputs, label, 0, knot).1) - outputs[RADIUS_OUTPUT]
        };
        let mut excesses: Vec<f32> = examples.filter(|(_, label)| knot < label.known).map(excess).collect();
        if let Some(last) = layers.last_mut().filter(|_| !excesses.is_empty()) {
            last.biases[knot * per_knot + RADIUS_OUTPUT] += quantile(&mut excesses, COVERAGE.into()) as f32;
        }
    }
    Ok(())
}

/// The perceptron's training set: the errors that remain after the linear filters.
struct Residuals {
    layout: FeatureLayout,
    rows: Vec<f32>,
    /// Here the rates are the filters' errors, relative to their usual size, and `unit` is the example's weight.
    labels: Vec<Label>,
}

impl Residuals {
    fn new(dataset: Dataset, layout: FeatureLayout, filters: &[LinearFilter; 2], standardiser: &Standardiser) -> Self {
        let Dataset { mut rows, mut labels } = dataset;
        for (part, filter) in filters.iter().enumerate() {
            // Weighting by speed would make the loss exactly the error in metres. The power of 0.75 gives slow motion a
            // little more weight, which keeps its forecasts steady.
            let weigh = |unit: f32| (unit * unit.sqrt()).sqrt();
            let total: f64 = labels.iter().map(|label| f64::from(weigh(label.targets[part].unit))).sum();
            let scale = PART_WEIGHTS[part] * labels.len() as f32 / total as f32;
            for (row, label) in rows.chunks_exact(layout.width()).zip(&mut labels) {
                let target = &mut label.targets[part];
                let filtered = filter.apply(&row[3 * part * layout.linear_vectors()..]);
                target.rates =
                    std::array::from_fn(|knot| (target.rates[knot] - filtered[knot]) / filter.residuals[knot]);
                target.unit = weigh(target.unit) * scale;
            }
        }
        standardiser.apply(&mut rows);
        Self { layout, rows, labels }
    }
}

/// The error in position (part 0) or orientation (part 1) at one knot, and its length, smoothed so that it is never
/// zero.
fn output_error(outputs: &[f32], label: &Label, part: usize, knot: usize) -> (Vec3, f32) {
    let error = Vec3::from_slice(&outputs[PART_OUTPUTS[part]..]) - label.targets[part].rates[knot];
    (error, (error.length_squared() + 1e-4).sqrt())
}

impl Examples for Residuals {
    fn len(&self) -> usize {
        self.labels.len()
    }

    fn input_width(&self) -> usize {
        self.layout.width()
    }

    fn output_width(&self) -> usize {
        KNOTS.len() * ForecastNetwork::outputs_per_knot(self.layout)
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        into.copy_from_slice(&self.rows[index * into.len()..][..into.len()]);
    }

    /// The distance from the truth, not its square, plus the pinball loss that makes the radius a quantile.
    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let (label, per_knot) = (&self.labels[index], ForecastNetwork::outputs_per_knot(self.layout));
        let knots = output.chunks_exact(per_knot).zip(gradient.chunks_exact_mut(per_knot)).take(label.known);
        let mut loss = 0.0;
        for (knot, (outputs, gradient)) in knots.enumerate() {
            for part in 0..=usize::from(self.layout.oriented) {
                let (error, distance) = output_error(outputs, label, part, knot);
                let weight = KNOT_WEIGHTS[knot] * label.targets[part].unit;
                (error * (weight / distance)).write_to_slice(&mut gradient[PART_OUTPUTS[part]..]);
                loss += weight * distance;
                if part == 0 {
                    let excess = libm::logf(distance) - outputs[RADIUS_OUTPUT];
                    gradient[RADIUS_OUTPUT] = RADIUS_WEIGHT * if excess > 0.0 { -COVERAGE } else { 1.0 - COVERAGE };
                    loss -= gradient[RADIUS_OUTPUT] * excess;
                }
            }
        }
        loss
    }
}
