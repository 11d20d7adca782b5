//! Runs any method over one set of traces and one simulated link, and scores them all in the same way.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use forerun::Time;
use forerun_lab::{Link, Scorer};
use forerun_trace::{Trace, Track};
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
    link: Link,
    /// If the start of each trace is left out of the errors, these are the parts that count.
    settled: Option<Vec<Trace>>,
    measured: Mutex<HashMap<(String, u64), Figures>>,
}

impl Evaluator {
    /// On the test link.
    pub fn new(traces: Vec<Trace>) -> Self {
        Self { traces, link: Link::default(), settled: None, measured: Mutex::default() }
    }

    /// On `link`. Errors count only after `warm_up` of each trace, or after a third of a short one. Bytes always count.
    pub fn after_warm_up(traces: Vec<Trace>, link: Link, warm_up: Duration) -> Self {
        let settled = |trace: &Trace| {
            let (start, end) = trace.span().unwrap_or_default();
            rows_from(trace, start + warm_up.min(Duration::from_secs_f64(end.secs_since(start) / 3.0)))
        };
        Self { link, settled: Some(traces.iter().map(settled).collect()), ..Self::new(traces) }
    }

    pub fn traces(&self) -> &[Trace] {
        &self.traces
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
        // Each trace has its own pattern of losses. One short pattern would decide the p99 of them all.
        let play = |(index, trace)| method.play(trace, self.link.with_seed(seed + ((index as u64) << 16)));
        let plays: Vec<RunOutput> = self.traces.par_iter().enumerate().map(play).collect::<Result<_>>()?;
        let (mut traffic, mut errors) = (Scorer::default(), Scorer::default());
        let scored = self.settled.as_ref().unwrap_or(&self.traces);
        for ((trace, scored), played) in self.traces.iter().zip(scored).zip(&plays) {
            errors.add_shown(scored, &played.shown, if played.has_drawn_times { Duration::ZERO } else { played.delay });
            // With nothing shown, this only counts the entity-seconds.
            traffic.add_shown(trace, &rows_from(&played.shown, Time::MAX), Duration::ZERO);
            played.packets.iter().for_each(|&(bytes, is_down)| traffic.add_packet(bytes, is_down));
            traffic.add_updates(played.updates);
        }
        let delay_s = plays.iter().map(|played| played.delay.as_secs_f64()).sum::<f64>() / plays.len() as f64;
        let score = errors.score();
        ensure!(score.coverage > MIN_COVERAGE, "`{}` drew too few frames to score; are the traces very short?", key.0);
        let figures = Figures::new(&traffic.score(), &score, 1e3 * delay_s);
        measured().insert(key, figures);
        Ok(figures)
    }
}

/// Unlike `Trace::between`, this keeps a track that is left empty, so that the tracks stay in the same order.
fn rows_from(trace: &Trace, start: Time) -> Trace {
    let cut = |track: &Track| {
        Track::new(&track.entity, track.rows[track.rows.partition_point(|row| row.time < start)..].to_vec())
    };
    Trace::new(trace.columns.clone(), trace.tracks.iter().map(cut).collect())
}

#[cfg(test)]
mod tests {
    use forerun::State;
    use forerun_trace::{Columns, Row};

    use super::*;

    /// Sends 72 bytes once, and draws a metre off for the first 4 s.
    struct SlowStart;

    impl Method for SlowStart {
        fn key(&self) -> String {
            String::new()
        }

        fn play(&self, trace: &Trace, _: Link) -> Result<RunOutput> {
            let mut shown = trace.clone();
            shown.tracks[0].rows[..240].iter_mut().for_each(|row| row.state.position[0] = 1.0);
            Ok(RunOutput {
                shown,
                delay: Duration::ZERO,
                has_drawn_times: false,
                packets: vec![(72, true)],
                updates: 1,
            })
        }
    }

    #[test]
    fn a_warm_up_is_left_out_of_the_errors_but_not_the_bytes() {
        let row = |frame| Row { time: Time::from_secs(f64::from(frame) / 60.0), state: State::at([0.0; 3]) };
        let traces = vec![Trace::new(Columns::default(), vec![Track::new("a", (0..=1200).map(row).collect())])];
        let whole = Evaluator::new(traces.clone()).measure(&SlowStart).unwrap();
        let settled = Evaluator::after_warm_up(traces, Link::default(), Duration::from_secs(5));
        let settled = settled.measure(&SlowStart).unwrap();
        assert_eq!((whole.p99_cm, settled.p99_cm), (100.0, 0.0));
        assert_eq!((whole.wire_bytes, settled.wire_bytes), (5.0, 5.0));
        assert!((settled.coverage - 1.0).abs() < 0.01);
    }
}
