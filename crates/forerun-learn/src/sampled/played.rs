//! Plays the recordings through the real sender and receiver, in the several ways that games would.

use std::time::Duration;

use forerun::Delay;
use forerun::fitting::{KindProfile, ReceivedSample, SAMPLED, Symbol};
use forerun_lab::{Link, Replay};
use forerun_trace::Trace;
use rayon::prelude::*;

use crate::coding::scaled_replication;
use crate::motion::DataSummary;
use crate::validate::config_for;
use crate::{FitError, Options, recordings};

/// Factors on the two tolerances, the delay and the latency in milliseconds, and the ticks in a second. Every link
/// loses 5% of its packets.
const SETTINGS: [([f32; 2], u64, u64, f64); 8] = [
    ([1.2, 0.75], 170, 50, 7.5),
    ([1.0, 0.6], 0, 50, 15.0),
    ([1.3, 0.85], 170, 50, 10.0),
    ([1.7, 1.3], 0, 30, 30.0),
    ([0.9, 0.55], 150, 35, 8.5),
    ([1.1, 0.9], 0, 60, 20.0),
    ([0.6, 0.9], 92, 45, 30.0),
    ([2.0, 1.2], 400, 250, 20.0),
];
/// The coding tables are learned from about this many symbols.
const MOST_SYMBOLS: usize = 400_000;
/// So many extra numbers and channels take about as many symbols as a pose. With more, each run keeps only a part of
/// its symbols, which bounds their memory.
const VALUES_A_POSE: usize = 6;

pub(super) struct Played {
    /// For each run, the recording that it played and the samples that arrived.
    pub truths: Vec<Trace>,
    pub runs: Vec<Vec<ReceivedSample>>,
    pub symbols: Vec<Symbol>,
}

impl Played {
    /// Each setting plays its own part of each recording, for about `entity_s` in all, and perhaps in a mirror.
    pub fn new(
        kind: &KindProfile,
        training: &[Trace],
        entity_s: f64,
        summary: &DataSummary,
        options: &Options,
    ) -> Result<Self, FitError> {
        let share =
            (entity_s * f64::from(options.effort.clamp(0.05, 1.5)) / recordings::entity_seconds(training)).min(1.0);
        let thinning = 1 + options.values_of(training).len() / VALUES_A_POSE;
        let run = |index: usize| {
            let (setting, trace) = (index / training.len(), &training[index % training.len()]);
            let (factors, delay_ms, latency_ms, ticks) = SETTINGS[setting];
            let mut truth = recordings::part(trace, share, setting as f64 / (SETTINGS.len() - 1) as f64);
            let mirror = &summary.symmetries[setting % summary.symmetries.len()];
            truth
                .tracks
                .iter_mut()
                .flat_map(|track| &mut track.rows)
                .for_each(|row| row.state = mirror.state(&row.state));

            let settings = scaled_replication(options, factors).delay(Delay::Fixed(Duration::from_millis(delay_ms)));
            let config = config_for(kind, options.declare(training, settings).predictor_named(SAMPLED))?;
            let mut link = Link::default().with_seed(options.seed.wrapping_add(index as u64));
            link.latency = Duration::from_millis(latency_ms);
            let intake = Replay::new(&truth, &config).link(link).tick_rate(ticks).intake()?;
            Ok((truth, (intake.samples, thinned([intake.symbols.as_slice()], thinning).collect())))
        };
        let all: Vec<_> =
            (0..SETTINGS.len() * training.len()).into_par_iter().map(run).collect::<Result<_, FitError>>()?;
        let (truths, (runs, symbols)): (_, (_, Vec<Vec<Symbol>>)) = all.into_iter().unzip();
        let stride = symbols.iter().map(Vec::len).sum::<usize>().div_ceil(MOST_SYMBOLS).max(1);
        let symbols = thinned(symbols.iter().map(Vec::as_slice), stride).collect();
        Ok(Self { truths, runs, symbols })
    }

    pub fn count(&self) -> usize {
        self.runs.iter().map(Vec::len).sum()
    }
}

/// One run of symbols in every `stride`.
fn thinned<'a>(lists: impl IntoIterator<Item = &'a [Symbol]>, stride: usize) -> impl Iterator<Item = Symbol> {
    lists.into_iter().flat_map(|symbols| symbols.chunks(256)).step_by(stride).flatten().copied()
}
