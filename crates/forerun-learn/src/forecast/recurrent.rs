//! Trains the GRU and LSTM of the paper's section 7, one for each latency.

use std::time::Duration;

use forerun::fitting::forecast::{LatencyModel, SEQUENCE_STEPS, Sequences};
use forerun::forecast::ForecastError;
use forerun_infer::{Cell, Recurrent};
use forerun_lab::forecast::state_at;
use glam::DVec3;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::clips::{Clips, replay, rows_of};
use super::examples::MAX_GAP;
use super::{FitError, Options};
use crate::net::{Examples, RecurrentShape, Schedule, train_recurrent};

/// The paper's hidden size, and its number of training samples.
const UNITS: usize = 10;
const SAMPLES: usize = 20_000;
const MIN_SAMPLES: usize = 100;
const STEPS: usize = 600;
const BATCH: usize = 64;

/// One axis of one sample.
struct Sequence {
    velocities: [f32; SEQUENCE_STEPS],
    /// The mean velocity over each latency.
    targets: Vec<f32>,
}

/// Gives no models if there is too little play.
pub(super) fn fit(
    clips: &Clips,
    latencies: &[Duration],
    options: &Options,
    progress: &dyn Fn(f32),
) -> Result<Vec<LatencyModel>, FitError> {
    let step = clips.step();
    let all = collect(clips, step, latencies, options.seed)?;
    if all.len() < 3 * MIN_SAMPLES {
        return Ok(Vec::new());
    }
    let squares: f64 = all.iter().map(|sequence| f64::from(sequence.velocities[SEQUENCE_STEPS - 1]).powi(2)).sum();
    let sequences = Sequences { step, speed: ((squares / all.len() as f64).sqrt() as f32).clamp(0.01, 100.0) };
    let schedule = Schedule {
        steps: options.steps(STEPS)?,
        batch: BATCH,
        learning_rate: 0.03,
        seed: options.seed,
        ..Schedule::default()
    };
    let mut models = Vec::new();
    for cell in [Cell::Gru, Cell::Lstm] {
        let shape = RecurrentShape { cell, steps: SEQUENCE_STEPS, hidden: vec![UNITS], head: Vec::new() };
        for (target, latency) in latencies.iter().enumerate() {
            let examples = OneLatency { all: &all, target, speed: sequences.speed };
            let network = Recurrent::quantise(&train_recurrent(&examples, &shape, &schedule, |_| {}))?;
            models.push(LatencyModel { latency: latency.as_secs_f32(), sequences, network });
            progress(models.len() as f32 / (2 * latencies.len()) as f32);
        }
    }
    Ok(models)
}

/// Sequences in metres a second.
fn collect(clips: &Clips, step: f32, latencies: &[Duration], seed: u64) -> Result<Vec<Sequence>, ForecastError> {
    let share = (SAMPLES as f64 / clips.training_rows().max(1) as f64).min(1.0);
    let (mut all, mut random) = (Vec::new(), ChaCha8Rng::seed_from_u64(seed));
    for clip in &clips.training {
        let points = rows_of(clip);
        replay(&points, Sequences::SAMPLES, false, |tracked, seen| {
            for &(point, row) in
                seen.iter().filter(|&&(point, _)| tracked.can_extrapolate(point) && random.random_bool(share))
            {
                let rows = &points[point][row..];
                let velocity = |&latency: &Duration| {
                    let (later, _) = state_at(rows, rows[0].time + latency).filter(|&(_, gap)| gap <= MAX_GAP)?;
                    Some((DVec3::from(later.position) - DVec3::from(rows[0].state.position)) / latency.as_secs_f64())
                };
                let Some(targets) = latencies.iter().map(velocity).collect::<Option<Vec<_>>>() else { continue };
                for (axis, velocities) in
                    (Sequences { step, speed: 1.0 }).extract(tracked, point).into_iter().enumerate()
                {
                    all.push(Sequence {
                        velocities,
                        targets: targets.iter().map(|target| target[axis] as f32).collect(),
                    });
                }
            }
        })?;
    }
    Ok(all)
}

struct OneLatency<'a> {
    all: &'a [Sequence],
    target: usize,
    speed: f32,
}

impl Examples for OneLatency<'_> {
    fn len(&self) -> usize {
        self.all.len()
    }

    fn input_width(&self) -> usize {
        SEQUENCE_STEPS
    }

    fn output_width(&self) -> usize {
        1
    }

    fn input(&self, index: usize, into: &mut [f32]) {
        into.copy_from_slice(&self.all[index].velocities.map(|velocity| velocity / self.speed));
    }

    /// A smoothed absolute error. Methods are scored by their mean distance, and tracking jumps would dominate a
    /// squared error.
    fn loss(&self, index: usize, output: &[f32], gradient: &mut [f32]) -> f32 {
        let error = output[0] - self.all[index].targets[self.target] / self.speed;
        let distance = (error * error + 0.01).sqrt();
        gradient[0] = error / distance;
        distance
    }
}
