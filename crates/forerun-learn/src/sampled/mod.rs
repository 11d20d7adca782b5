//! Trains one kind's sample networks in closed loop: on what a real receiver got over lossy links.

mod curves;
mod odds;
mod rows;

use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::{Coding, KindProfile, Mirror, ReceivedSample, SAMPLED, SampleFeatures, SampleModel, Symbol, Tuning};
use forerun::Delay;
use forerun_infer::{DenseWeights, Mlp};
use forerun_lab::{Link, Replay, quantile};
use forerun_trace::Trace;
use rayon::prelude::*;

use self::curves::CurveExamples;
use self::odds::OddsExamples;
use crate::coding::{learn_entropy_model, scaled_replication};
use crate::motion::{DataSummary, standardiser};
use crate::net::{Examples, Schedule, refine_mlp, train_mlp};
use crate::validate::config_for;
use crate::{FitError, Options, recordings};

/// One way to play the recordings: factors on the two tolerances, the delay and the latency in milliseconds, and the
/// ticks in a second.
type Setting = ([f32; 2], u64, u64, f64);
const SETTINGS: [Setting; 8] = [
    ([1.3, 0.7], 170, 50, 7.5),
    ([0.7, 0.6], 0, 50, 20.0),
    ([1.2, 0.8], 170, 50, 10.0),
    ([1.0, 1.0], 0, 30, 30.0),
    ([1.0, 0.5], 150, 35, 8.5),
    ([1.5, 1.4], 0, 60, 15.0),
    ([0.6, 0.9], 120, 70, 30.0),
    ([2.0, 1.2], 400, 200, 20.0),
];
/// Entity-seconds that are played at each setting, at most.
const PLAYED_S: f64 = 6000.0;
const MIN_SAMPLES: usize = 1000;
const BATCH: usize = 512;

pub(crate) struct Learned {
    pub model: Arc<SampleModel>,
    pub coding: Coding,
    pub header_symbols: Vec<Symbol>,
}

/// There is nothing if the recordings give too few samples.
pub(crate) fn learn(
    training: &[Trace],
    summary: &DataSummary,
    tuning: Tuning,
    options: &Options,
) -> Result<Option<Learned>, FitError> {
    let clock = std::time::Instant::now();
    let share = (knob!("PLAYED", 6000.0) as f64 * f64::from(options.effort.clamp(0.05, 2.0)) / recordings::entity_seconds(training)).min(1.0);
    let play = |index: usize| -> Vec<Trace> {
        let mirror = &summary.symmetries[index % summary.symmetries.len()];
        training.iter().map(|trace| mirrored(&recordings::part(trace, share, index as f64 / 7.0), mirror)).collect()
    };
    let played: Vec<Vec<Trace>> = (0..SETTINGS.len()).into_par_iter().map(play).collect();
    let jobs: Vec<(&Setting, &Trace)> =
        SETTINGS.iter().zip(&played).flat_map(|(setting, traces)| traces.iter().map(move |trace| (setting, trace))).collect();
    let truths: Vec<&Trace> = jobs.iter().map(|job| job.1).collect();

    let mut coding = Coding { predictor: SAMPLED.to_owned(), tuning, ..Coding::default() };
    let mut kind = KindProfile { codings: vec![coding.clone()], ..KindProfile::new("") };
    let (runs, _) = replay(&kind, &jobs, options)?;
    let count: usize = runs.iter().map(Vec::len).sum();
    if count < MIN_SAMPLES {
        return Ok(None);
    }
    eprintln!("{:?} played {count}", clock.elapsed());
    let (features, span) = (features(&runs, summary), summary.span);
    let width = if count < 30_000 { 32 } else { knob!("WIDTH", 64.0) as usize };
    let hidden = vec![width; knob!("DEPTH", 2.0) as usize];
    let schedule = |epochs: f32| Schedule {
        steps: ((count.clamp(30_000, 400_000) as f32 * epochs) * options.effort.sqrt()) as usize / BATCH,
        batch: BATCH,
        learning_rate: knob!("RATE", 0.006),
        weight_decay: knob!("DECAY", 0.1),
        zero_output: true,
        seed: options.seed,
        ..Schedule::default()
    };
    let report = |name: &'static str| {
        let mut mean = 0.0;
        move |p: crate::net::Progress| {
            mean += (p.loss - mean) * (1.0 / p.step as f32).max(0.01);
            if p.step == 10 || p.step == p.steps { eprintln!("{:?} {name} {} {:.3}", clock.elapsed(), p.step, mean); }
        }
    };
    let quantised = |layers: &[DenseWeights]| Mlp::quantise(layers).map_err(|error| FitError::Diverged(error.to_string()));
    let curve = train_mlp(&CurveExamples::new(&runs, &truths, &features, span), &hidden, &schedule(knob!("E1", 3.0)), report("curve"));
    drop(runs);

    // The curves decide which samples are sent, so the rest is learned from a replay that has them.
    let blank = OddsExamples::new(&[], 0, &features);
    let blank = quantised(&train_mlp(&blank, &[], &schedule(0.0), |_| {}))?;
    let mut model = SampleModel { features, span, curve: quantised(&curve)?, odds: [blank.clone(), blank] };
    kind.samples = Some(Arc::new(model.clone()));
    let (runs, symbols) = replay(&kind, &jobs, options)?;
    eprintln!("{:?} played {}", clock.elapsed(), runs.iter().map(Vec::len).sum::<usize>());
    let examples = CurveExamples::new(&runs, &truths, &model.features, span);
    model.curve = quantised(&refine_mlp(&examples, &curve, &schedule(knob!("E2", 5.0)), report("curve")))?;
    drop(examples);
    for stage in 0..2 {
        let examples = OddsExamples::new(&runs, stage, &model.features);
        if !examples.is_empty() {
            model.odds[stage] = quantised(&train_mlp(&examples, &hidden, &schedule(knob!("E3", 8.0)), report("odds")))?;
        }
    }
    let (own, header_symbols): (Vec<_>, Vec<_>) = symbols.into_iter().partition(|symbol| symbol.kind.is_some());
    coding.entropy = learn_entropy_model(&own).0;
    eprintln!("{:?} done", clock.elapsed());
    Ok(Some(Learned { model: Arc::new(model), coding, header_symbols }))
}

/// The samples of each job, and the symbols of all.
fn replay(
    kind: &KindProfile,
    jobs: &[(&Setting, &Trace)],
    options: &Options,
) -> Result<(Vec<Vec<ReceivedSample>>, Vec<Symbol>), FitError> {
    let run = |(index, &(&(factors, delay_ms, latency_ms, ticks), trace)): (usize, &(&Setting, &Trace))| {
        let settings = scaled_replication(options, factors).delay(Delay::Fixed(Duration::from_millis(delay_ms)));
        let config = config_for(kind, settings.predictor_named(SAMPLED))?;
        let mut link = Link::default().with_seed(options.seed.wrapping_add(index as u64));
        link.latency = Duration::from_millis(latency_ms);
        let intake = Replay::new(trace, &config).link(link).tick_rate(ticks).intake()?;
        Ok((intake.samples, intake.symbols))
    };
    let runs: Vec<_> = jobs.par_iter().enumerate().map(run).collect::<Result<_, FitError>>()?;
    let (samples, symbols): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
    Ok((samples, symbols.concat()))
}

fn mirrored(trace: &Trace, mirror: &Mirror) -> Trace {
    let mut image = trace.clone();
    image.tracks.iter_mut().flat_map(|track| &mut track.rows).for_each(|row| row.state = mirror.state(&row.state));
    image
}

fn features(runs: &[Vec<ReceivedSample>], summary: &DataSummary) -> SampleFeatures {
    let count: usize = runs.iter().map(Vec::len).sum();
    let some: Vec<&ReceivedSample> = runs.iter().flatten().step_by(count.div_ceil(20_000)).collect();
    let typical = |channel: usize| {
        let mut sizes: Vec<f32> = some.iter().map(|sample| sample.accelerations()[channel]).collect();
        (quantile(&mut sizes, 0.5) as f32).clamp(0.01, 1e4)
    };
    let mut place = summary.features.place.clone().filter(|_| knob!("PLACE", 1.0) > 0.0);
    place.iter_mut().for_each(|place| place.octaves = knob!("OCT", 0.0) as u8);
    let frame = if knob!("HEADING", 0.0) > 0.0 { forerun::fitting::FeatureAxes::Heading } else { summary.features.frame };
    let mut features = SampleFeatures { frame, accelerations: [0, 1].map(typical), place, standardiser: Vec::new() };
    let (mut all, mut row) = (Vec::new(), Vec::new());
    for sample in some {
        sample.curve(&features, summary.span, &mut row);
        all.extend_from_slice(&row);
    }
    features.standardiser = standardiser(&all, features.width());
    features
}
