//! Trains one kind's sample networks in closed loop: on what a real receiver got over lossy links.

mod curves;
pub(crate) mod odds;
mod played;
pub(crate) mod rows;

use std::sync::Arc;

use forerun::fitting::{Coding, KindProfile, ReceivedSample, SAMPLED, SampleFeatures, SampleModel, Symbol, Tuning};
use forerun_infer::{DenseWeights, Mlp};
use forerun_lab::quantile;
use forerun_trace::Trace;

use self::curves::CurveExamples;
use self::odds::OddsExamples;
use self::played::Played;
use crate::coding::learn_entropy_model;
use crate::motion::{DataSummary, standardiser};
use crate::net::{Examples, Progress, Schedule, refine_mlp, train_mlp};
use crate::{FitError, Options};

/// Entity-seconds that are played at each setting, at most: for the first curves, and then for everything.
const PLAYED_S: [f64; 2] = [1000.0, 5000.0];
const MIN_SAMPLES: usize = 1000;
const BATCH: usize = 512;
/// Passes over the samples for the first curves, for the final ones, and for each network of the odds.
const EPOCHS: [f32; 3] = [5.0, 6.0, 6.0];

pub(crate) struct Learned {
    /// None if the recordings give too few samples.
    pub model: Option<Arc<SampleModel>>,
    pub coding: Coding,
    pub header_symbols: Vec<Symbol>,
}

pub(crate) fn learn(
    training: &[Trace],
    summary: &DataSummary,
    options: &Options,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Learned, FitError> {
    let tuning = Tuning { windows: summary.windows, ..Tuning::for_samples() };
    let mut coding = Coding { predictor: SAMPLED.to_owned(), tuning, ..Coding::default() };
    let mut kind = KindProfile { codings: vec![coding.clone()], ..KindProfile::new("") };
    let first = Played::new(&kind, training, PLAYED_S[0], summary, options)?;
    if first.count() < MIN_SAMPLES {
        // A door that never moves has no samples to learn from, but its channels have habits.
        if !options.values_of(training).is_empty() {
            let own: Vec<Symbol> = first.symbols.into_iter().filter(|symbol| symbol.kind.is_some()).collect();
            coding.entropy = learn_entropy_model(&own).0;
        }
        return Ok(Learned { model: None, coding, header_symbols: Vec::new() });
    }
    let (features, span) = (features(&first.runs, summary), summary.span);
    // More play earns wider networks. The curve's runs once for a sample, and the odds' once for each baseline.
    let [for_curve, for_odds] = if first.count() < 20_000 { [32, 32] } else { [96, 64] }.map(|width| [width; 2]);
    let schedule = |played: &Played, epochs: f32| Schedule {
        steps: (played.count().clamp(20_000, 600_000) as f32 * epochs * options.effort.sqrt()) as usize / BATCH,
        batch: BATCH,
        zero_output: true,
        seed: options.seed,
        ..Schedule::default()
    };
    let quantised =
        |layers: &[DenseWeights]| Mlp::quantise(layers).map_err(|error| FitError::Diverged(error.to_string()));
    let examples = CurveExamples::new(&first.runs, &first.truths, &features, span);
    let curve = train_mlp(&examples, &for_curve, &schedule(&first, EPOCHS[0]), |_| {});
    // With no examples and no hidden layer, this leaves the built-in odds as they are.
    let blank = quantised(&train_mlp(&OddsExamples::new(&[], 0, &features), &[], &schedule(&first, 0.0), |_| {}))?;
    drop((first, examples));
    progress(0.15);

    // The curves decide which samples are sent, so the rest is learned from a replay that has them.
    let mut model = SampleModel { features, span, curve: quantised(&curve)?, odds: [blank.clone(), blank] };
    kind.samples = Some(Arc::new(model.clone()));
    let played = Played::new(&kind, training, PLAYED_S[1], summary, options)?;
    let report = |from: f32| move |done: Progress| progress(from + 0.2 * done.step as f32 / done.steps as f32);
    let examples = CurveExamples::new(&played.runs, &played.truths, &model.features, span);
    model.curve = quantised(&refine_mlp(&examples, &curve, &schedule(&played, EPOCHS[1]), report(0.4)))?;
    drop(examples);
    for (stage, from) in [0.6, 0.8].into_iter().enumerate() {
        let examples = OddsExamples::new(&played.runs, stage, &model.features);
        if !examples.is_empty() {
            model.odds[stage] =
                quantised(&train_mlp(&examples, &for_odds, &schedule(&played, EPOCHS[2]), report(from)))?;
        }
    }
    let (own, header_symbols): (Vec<_>, Vec<_>) = played.symbols.into_iter().partition(|symbol| symbol.kind.is_some());
    coding.entropy = learn_entropy_model(&own).0;
    Ok(Learned { model: Some(Arc::new(model)), coding, header_symbols })
}

fn features(runs: &[Vec<ReceivedSample>], summary: &DataSummary) -> SampleFeatures {
    let count: usize = runs.iter().map(Vec::len).sum();
    let some: Vec<&ReceivedSample> = runs.iter().flatten().step_by(count.div_ceil(20_000)).collect();
    let typical = |channel: usize| {
        let mut sizes: Vec<f32> = some.iter().map(|sample| sample.accelerations()[channel]).collect();
        (quantile(&mut sizes, 0.5) as f32).clamp(0.01, 1e4)
    };
    let (frame, mut place) = (summary.features.frame, summary.features.place.clone());
    place.iter_mut().for_each(|place| place.octaves = if count < 20_000 { 2 } else { 4 });
    let mut features = SampleFeatures { frame, accelerations: [0, 1].map(typical), place, standardiser: Vec::new() };
    let (mut all, mut row) = (Vec::new(), Vec::new());
    for sample in some {
        sample.curve(&features, summary.span, &mut row);
        all.extend_from_slice(&row);
    }
    features.standardiser = standardiser(&all, features.width());
    features
}
