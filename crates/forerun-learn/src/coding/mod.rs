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
/// What a change in error is worth in bytes, as powers. They are about what moving the tolerances themselves trades.
const DISTANCE_WEIGHT: f64 = 0.8;
const ANGLE_WEIGHT: f64 = 0.25;
/// A trial must gain more than this share, which is about its noise.
const LEAST_GAIN: f64 = 0.004;
/// Checksum, sequence number and the coder's last byte.
const FRAMING_BITS: f64 = 28.0;

/// Each number that the search moves, with the factor that it moves by.
type Knob = (fn(&mut Tuning, f32), f32);
const KNOBS: [Knob; 9] = [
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
/// No knob moves more often than this, so that the network still knows what it is given.
const MOST_MOVES: usize = 2;

pub(crate) fn replication(options: &Options) -> Replication {
    Replication::default().tolerance(options.tolerance).angle_tolerance(options.angle_tolerance)
}

/// The same with both tolerances times `factor`, kept within what a config accepts.
fn scaled_replication(options: &Options, factor: f32) -> Replication {
    let widest = if factor > 1.0 { 3.0 } else { f32::INFINITY };
    Replication::default()
        .tolerance((options.tolerance * factor).clamp(0.0001, 1000.0))
        .angle_tolerance((options.angle_tolerance * factor).clamp(0.0001, widest))
}

/// The recordings that one kind is tuned on.
pub(crate) struct Bench<'a> {
    options: &'a Options,
    for_search: Vec<Trace>,
    for_tables: Vec<Trace>,
    held_back: Vec<Trace>,
}

pub(crate) struct Tuned {
    pub coding: Coding,
    pub header_symbols: Vec<Symbol>,
    /// On the play that was held back.
    pub bytes_per_entity_s: f64,
    pub error_mean: f64,
    /// The logarithm of those bytes, plus a price on the error in position.
    pub cost: f64,
}

struct Trial {
    score: Score,
    packets: usize,
    symbols: Vec<Symbol>,
}

impl<'a> Bench<'a> {
    pub fn new(training: &[Trace], held_back: &[Trace], options: &'a Options) -> Self {
        let effort = f64::from(options.effort.min(4.0));
        Self {
            options,
            for_search: if effort < 0.5 { Vec::new() } else { recordings::excerpt(training, SEARCH_S * effort) },
            for_tables: recordings::excerpt(training, TABLES_S * effort.max(0.05)),
            held_back: recordings::excerpt(held_back, TABLES_S * effort.max(0.05)),
        }
    }

    /// The classical predictor that costs least in closed loop, which need not be the one that sees furthest.
    pub fn best_classical(&self, kind: &KindProfile, tuning: Tuning) -> Result<&'static str, FitError> {
        let traces = if self.for_search.is_empty() { &self.for_tables } else { &self.for_search };
        let cost = |name: &'static str| {
            let coding = Coding { predictor: name.to_owned(), tuning, ..Coding::default() };
            Ok((replay(kind, &coding, replication(self.options), traces)?.cost(self.options), name))
        };
        let classical = PREDICTORS.into_par_iter().filter(|&name| name != "learned");
        let costs: Vec<(f64, &str)> = classical.map(cost).collect::<Result<_, FitError>>()?;
        // A later, less general one must win clearly.
        let better = |best: (f64, _), next: (f64, _)| if next.0 < best.0 - 2.0 * LEAST_GAIN { next } else { best };
        Ok(costs.into_iter().reduce(better).map_or("adaptive", |best| best.1))
    }

    pub fn tune(&self, kind: &KindProfile, predictor: &str, start: Tuning) -> Result<Tuned, FitError> {
        let mut coding = Coding { predictor: predictor.to_owned(), tuning: start, ..Coding::default() };
        coding.tuning = self.search(kind, &coding)?;

        let at = |&(factor, delay_ms): &(f32, u64)| {
            let settings =
                scaled_replication(self.options, factor).delay(Delay::Fixed(Duration::from_millis(delay_ms)));
            Ok(replay(kind, &coding, settings, &self.for_tables)?.symbols)
        };
        let symbols: Vec<Vec<Symbol>> = SETTINGS.par_iter().map(at).collect::<Result<_, FitError>>()?;
        let (symbols, header_symbols): (Vec<_>, Vec<_>) =
            symbols.into_iter().flatten().partition(|symbol| symbol.kind.is_some());
        coding.entropy = learn_entropy_model(&symbols).0;

        let Trial { score, .. } = replay(kind, &coding, replication(self.options), &self.held_back)?;
        Ok(Tuned {
            coding,
            header_symbols,
            bytes_per_entity_s: score.bytes_per_entity_s,
            error_mean: score.error_mean,
            cost: libm::log(score.bytes_per_entity_s) + price_of_distance(&score, self.options),
        })
    }

    /// Moves one number at a time, each way, while that lowers the cost.
    fn search(&self, kind: &KindProfile, start: &Coding) -> Result<Tuning, FitError> {
        let cost = |tuning: Tuning| -> Result<f64, FitError> {
            let coding = Coding { tuning, ..start.clone() };
            Ok(replay(kind, &coding, replication(self.options), &self.for_search)?.cost(self.options))
        };
        let (mut best, mut least) = (start.tuning, cost(start.tuning)?);
        for (knob, factor) in KNOBS {
            let mut factors = vec![factor, 1.0 / factor];
            for _ in 0..MOST_MOVES {
                let moved = |&factor: &f32| {
                    let mut tuning = best;
                    knob(&mut tuning, factor);
                    Ok((if tuning == best { least } else { cost(tuning)? }, tuning, factor))
                };
                let trials: Vec<_> = factors.par_iter().map(moved).collect::<Result<_, FitError>>()?;
                let better = trials.into_iter().filter(|trial| trial.0 < least - LEAST_GAIN);
                let Some((cost, tuning, factor)) = better.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
                (least, best, factors) = (cost, tuning, vec![factor]);
            }
        }
        Ok(best)
    }
}

impl Trial {
    /// The logarithm of the bits that it would take with tables learned for it, plus a price on its errors.
    fn cost(self, options: &Options) -> f64 {
        let (own, header): (Vec<_>, Vec<_>) = self.symbols.into_iter().partition(|symbol| symbol.kind.is_some());
        let bits = learn_entropy_model(&own).1 + learn_entropy_model(&header).1 + FRAMING_BITS * self.packets as f64;
        libm::log(bits) + price_of_distance(&self.score, options) + price_of_angle(&self.score, options)
    }
}

/// Like the next, it has a floor: an error far below the tolerance is not worth paying to shrink.
fn price_of_distance(score: &Score, options: &Options) -> f64 {
    DISTANCE_WEIGHT * libm::log(score.error_mean + 0.1 * f64::from(options.tolerance))
}

fn price_of_angle(score: &Score, options: &Options) -> f64 {
    ANGLE_WEIGHT * libm::log(score.angle_mean_deg + 0.1 * f64::from(options.angle_tolerance.to_degrees()))
}

fn replay(kind: &KindProfile, coding: &Coding, settings: Replication, traces: &[Trace]) -> Result<Trial, FitError> {
    let kind = KindProfile { codings: vec![coding.clone()], ..kind.clone() };
    let config = config_for(&kind, settings.predictor_named(&coding.predictor))?;
    let (mut scorer, mut symbols, mut packets) = (Scorer::default(), Vec::new(), 0);
    for trace in traces {
        let mut outcome = Replay::new(trace, &config).keep_symbols().run()?;
        scorer.add(trace, &outcome);
        symbols.append(&mut outcome.symbols);
        packets += outcome.stats.packets as usize;
    }
    Ok(Trial { score: scorer.score(), packets, symbols })
}
