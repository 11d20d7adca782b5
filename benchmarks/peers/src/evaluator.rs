//! Runs any method over one set of traces and the simulated link, and scores them all in the same way.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use forerun_lab::{Link, Scorer};
use forerun_trace::Trace;
use rayon::prelude::*;

use crate::figures::{Figures, Runs};

/// A method must draw at least this share of the frames. Otherwise it could hide its errors by not drawing them.
const MIN_COVERAGE: f64 = 0.95;

/// A way to replicate a trace, with all its settings.
pub trait Method: Sync {
    /// The cache key. It must differ between any two settings that may give different results.
    fn key(&self) -> String;

    fn play(&self, trace: &Trace, link: Link) -> Result<RunOutput>;
}

/// One run over one trace.
pub struct RunOutput {
    /// What the receiver drew, with the same tracks in the same order as the truth.
    pub shown: Trace,
    /// How far behind the sender's present it drew.
    pub delay: Duration,
    /// True if each row of `shown` is stamped with the sender's time that it shows, and not with the time of its frame.
    pub has_drawn_times: bool,
    /// For each packet: its payload in bytes, and whether the sender sent it.
    pub packets: Vec<(usize, bool)>,
    pub updates: u64,
}

pub struct Evaluator {
    traces: Vec<Trace>,
    measured: Mutex<HashMap<(String, u64), Figures>>,
}

impl Evaluator {
    pub fn new(traces: Vec<Trace>) -> Self {
        Self { traces, measured: Mutex::default() }
    }

    /// On the link's first seed.
    pub fn measure(&self, method: &impl Method) -> Result<Figures> {
        self.measure_seed(method, 1)
    }

    /// On each of the link's first `seeds` seeds.
    pub fn runs(&self, method: &impl Method, seeds: u64) -> Result<Runs> {
        (1..=seeds).into_par_iter().map(|seed| self.measure_seed(method, seed)).collect::<Result<_>>().map(Runs)
    }

    pub fn measure_seed(&self, method: &impl Method, seed: u64) -> Result<Figures> {
        let key = (method.key(), seed);
        let measured = || self.measured.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&figures) = measured().get(&key) {
            return Ok(figures);
        }
        let link = Link::default().with_seed(seed);
        let plays: Vec<RunOutput> =
            self.traces.par_iter().map(|trace| method.play(trace, link)).collect::<Result<_>>()?;
        let mut scorer = Scorer::default();
        for (trace, played) in self.traces.iter().zip(&plays) {
            scorer.add_shown(trace, &played.shown, if played.has_drawn_times { Duration::ZERO } else { played.delay });
            played.packets.iter().for_each(|&(bytes, is_down)| scorer.add_packet(bytes, is_down));
            scorer.add_updates(played.updates);
        }
        let delay_s = plays.iter().map(|played| played.delay.as_secs_f64()).sum::<f64>() / plays.len() as f64;
        let score = scorer.score();
        ensure!(score.coverage > MIN_COVERAGE, "`{}` drew too few frames to score; are the traces very short?", key.0);
        let figures = Figures::new(&score, 1e3 * delay_s);
        measured().insert(key, figures);
        Ok(figures)
    }
}
