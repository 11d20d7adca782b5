//! Tunes the sender and the codec in closed loop, by replaying the recordings over a simulated link.

mod entropy;

use std::time::Duration;

use forerun::fitting::{Coding, KindProfile, Symbol, Tuning};
use forerun::{Delay, Replication};
use forerun_lab::{Replay, Score, Scorer};
use forerun_trace::Trace;
use rayon::prelude::*;

pub(crate) use self::entropy::learn_entropy_model;
use crate::validate::{PREDICTORS, config_for};
use crate::{FitError, Options, recordings};

/// Entity-seconds replayed for each trial of the search, and for each setting that the tables are learned at.
const SEARCH_S: f64 = 500.0;
const TABLES_S: f64 = 2500.0;
/// The settings that the tables are learned at: a factor on the tolerances, and a delay in milliseconds.
const SETTINGS: [(f32, u64); 4] = [(0.5, 0), (1.0, 0), (2.0, 0), (1.2, 150)];
/// The cost is log(bytes) plus each of these weights times log(error). They are about the rates at which changing the
/// tolerances trades error for bytes.
const DISTANCE_WEIGHT: f64 = 0.8;
const ANGLE_WEIGHT: f64 = 0.25;
/// A trial must lower the cost by more than this share, which is about the noise in the measurement.
const MIN_GAIN: f64 = 0.004;
/// Checksum, sequence number and the coder's last byte.
const FRAMING_BITS: f64 = 28.0;

/// One parameter of the search: a function that scales it, and the factor to scale it by.
type SearchParameter = (fn(&mut Tuning, f32), f32);
const SEARCH_PARAMETERS: [SearchParameter; 9] = [
    (|tuning, by| tuning.steps.acceleration *= by, 2.0),
    (|tuning, by| tuning.steps.trend *= by, 2.0),
    (|tuning, by| tuning.steps.spin *= by, 1.6),
    (|tuning, by| tuning.steps.velocity *= by, 1.4),
    (|tuning, by| tuning.steps.position *= by, 1.3),
    (|tuning, by| tuning.steps.angle *= by, 1.4),
    (|tuning, by| tuning.lookahead *= by, 1.5),
    (|tuning, by| tuning.angle_lookahead *= by, 2.0),
    (|tuning, by| tuning.steps.inputs.iter_mut().filter(|step| step.fract() != 0.0).for_each(|step| *step *= by), 1.9),
];
/// The most times that the search scales one parameter. This keeps the network's inputs close to those that it was
/// trained on.
const MAX_MOVES: usize = 2;

pub(crate) fn replication(options: &Options) -> Replication {
    Replication::default().tolerance(options.tolerance).angle_tolerance(options.angle_tolerance)
}

/// Like `replication`, with the two tolerances multiplied by these factors and kept within what a config accepts.
pub(crate) fn scaled_replication(options: &Options, [factor, angle_factor]: [f32; 2]) -> Replication {
    let widest = if angle_factor > 1.0 { 3.0 } else { f32::INFINITY };
    Replication::default()
        .tolerance((options.tolerance * factor).clamp(0.0001, 1000.0))
        .angle_tolerance((options.angle_tolerance * angle_factor).clamp(0.0001, widest))
}

/// Tunes one kind's sender and codec, on excerpts of its recordings.
pub(crate) struct CodecTuner<'a> {
    options: &'a Options,
    for_search: Vec<Trace>,
    for_tables: Vec<Trace>,
    held_out: Vec<Trace>,
}

pub(crate) struct Tuned {
    pub coding: Coding,
    pub header_symbols: Vec<Symbol>,
    /// Measured on the held-out recordings.
    pub bytes_per_entity_s: f64,
    pub error_mean: f64,
    /// The logarithm of those bytes, plus a penalty for the error in position.
    pub cost: f64,
}

struct Trial {
    score: Score,
    packets: usize,
    symbols: Vec<Symbol>,
}

impl<'a> CodecTuner<'a> {
    pub fn new(training: &[Trace], held_out: &[Trace], options: &'a Options) -> Self {
        let effort = f64::from(options.effort.min(4.0));
        Self {
            options,
            for_search: if effort < 0.5 { Vec::new() } else { recordings::excerpt(training, SEARCH_S * effort) },
            for_tables: recordings::excerpt(training, TABLES_S * effort.max(0.05)),
            held_out: recordings::excerpt(held_out, TABLES_S * effort.max(0.05)),
        }
    }

    /// The classical predictor that costs least in closed loop. It may not be the one with the least prediction error.
    pub fn best_classical(&self, kind: &KindProfile, tuning: Tuning) -> Result<&'static str, FitError> {
        let traces = if self.for_search.is_empty() { &self.for_tables } else { &self.for_search };
        let cost = |name: &'static str| {
            let coding = Coding { predictor: name.to_owned(), tuning, ..Coding::default() };
            Ok((self.replay(kind, &coding, replication(self.options), traces)?.cost(self.options), name))
        };
        let classical = PREDICTORS.into_par_iter().filter(|&name| name != "learned");
        let costs: Vec<(f64, &str)> = classical.map(cost).collect::<Result<_, FitError>>()?;
        // `PREDICTORS` lists the more general ones first, so a later one must win by a clear margin.
        let better = |best: (f64, _), next: (f64, _)| if next.0 < best.0 - 2.0 * MIN_GAIN { next } else { best };
        Ok(costs.into_iter().reduce(better).map_or("adaptive", |best| best.1))
    }

    pub fn tune(&self, kind: &KindProfile, predictor: &str, start: Tuning) -> Result<Tuned, FitError> {
        let mut coding = Coding { predictor: predictor.to_owned(), tuning: start, ..Coding::default() };
        coding.tuning = self.search(kind, &coding)?;

        let at = |&(factor, delay_ms): &(f32, u64)| {
            let settings =
                scaled_replication(self.options, [factor; 2]).delay(Delay::Fixed(Duration::from_millis(delay_ms)));
            Ok(self.replay(kind, &coding, settings, &self.for_tables)?.symbols)
        };
        let symbols: Vec<Vec<Symbol>> = SETTINGS.par_iter().map(at).collect::<Result<_, FitError>>()?;
        let (symbols, header_symbols): (Vec<_>, Vec<_>) =
            symbols.into_iter().flatten().partition(|symbol| symbol.kind.is_some());
        coding.entropy = learn_entropy_model(&symbols).0;

        let score = self.score(kind, &coding)?;
        Ok(Tuned {
            coding,
            header_symbols,
            bytes_per_entity_s: score.bytes_per_entity_s,
            error_mean: score.error_mean,
            cost: libm::log(score.bytes_per_entity_s) + distance_penalty(&score, self.options),
        })
    }

    /// How `coding` does on the held-out recordings.
    pub fn score(&self, kind: &KindProfile, coding: &Coding) -> Result<Score, FitError> {
        Ok(self.replay(kind, coding, replication(self.options), &self.held_out)?.score)
    }

    /// Coordinate descent: scales one parameter at a time, up or down, for as long as that lowers the cost.
    fn search(&self, kind: &KindProfile, start: &Coding) -> Result<Tuning, FitError> {
        let cost = |tuning: Tuning| -> Result<f64, FitError> {
            let coding = Coding { tuning, ..start.clone() };
            Ok(self.replay(kind, &coding, replication(self.options), &self.for_search)?.cost(self.options))
        };
        let (mut best, mut best_cost) = (start.tuning, cost(start.tuning)?);
        for (scale_parameter, factor) in SEARCH_PARAMETERS {
            let mut factors = vec![factor, 1.0 / factor];
            for _ in 0..MAX_MOVES {
                let moved = |&factor: &f32| {
                    let mut tuning = best;
                    scale_parameter(&mut tuning, factor);
                    Ok((if tuning == best { best_cost } else { cost(tuning)? }, tuning, factor))
                };
                let trials: Vec<_> = factors.par_iter().map(moved).collect::<Result<_, FitError>>()?;
                let better = trials.into_iter().filter(|trial| trial.0 < best_cost - MIN_GAIN);
                let Some((cost, tuning, factor)) = better.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
                (best_cost, best, factors) = (cost, tuning, vec![factor]);
            }
        }
        Ok(best)
    }

    fn replay(
        &self,
        kind: &KindProfile,
        coding: &Coding,
        settings: Replication,
        traces: &[Trace],
    ) -> Result<Trial, FitError> {
        let kind = KindProfile { codings: vec![coding.clone()], ..kind.clone() };
        let config = config_for(&kind, self.options.declare(traces, settings).predictor_named(&coding.predictor))?;
        let (mut scorer, mut symbols, mut packets) = (Scorer::default(), Vec::new(), 0);
        for trace in traces {
            let outcome = Replay::new(trace, &config).keep_intake().run()?;
            scorer.add(trace, &outcome);
            symbols.extend(outcome.intake.into_iter().flat_map(|intake| intake.symbols));
            packets += outcome.stats.packets as usize;
        }
        Ok(Trial { score: scorer.score(), packets, symbols })
    }
}

impl Trial {
    /// The logarithm of the bits that the trial would take with entropy tables learned from it, plus penalties for its
    /// errors.
    fn cost(self, options: &Options) -> f64 {
        let (own, header): (Vec<_>, Vec<_>) = self.symbols.into_iter().partition(|symbol| symbol.kind.is_some());
        let bits = learn_entropy_model(&own).1 + learn_entropy_model(&header).1 + FRAMING_BITS * self.packets as f64;
        libm::log(bits) + distance_penalty(&self.score, options) + angle_penalty(&self.score, options)
    }
}

/// This and `angle_penalty` have a floor, because an error far below the tolerance is not worth spending bytes on.
fn distance_penalty(score: &Score, options: &Options) -> f64 {
    DISTANCE_WEIGHT * libm::log(score.error_mean + 0.1 * f64::from(options.tolerance))
}

fn angle_penalty(score: &Score, options: &Options) -> f64 {
    ANGLE_WEIGHT * libm::log(score.angle_mean_deg + 0.1 * f64::from(options.angle_tolerance.to_degrees()))
}
