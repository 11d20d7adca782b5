//! Runs settings over one set of traces and one link, and scores them all the same way.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use forerun::{Profile, Time};
use forerun_lab::values::{Declarations, ValueScore, ValueScorer, ValueTotals};
use forerun_lab::{Link, Replay, Score, Scorer};
use forerun_trace::Trace;
use rayon::prelude::*;

use super::units::Unit;
use super::{CompareError, Progress, Setting, Trial};

/// Runs and scores settings on a fixed set of traces, and remembers each result.
pub(super) struct Evaluator<'a> {
    pub traces: &'a [Trace],
    link: Link,
    profile: Option<&'a Profile>,
    declared: &'a Declarations,
    /// The key is the setting's `Debug` text, because a setting holds floats and cannot be hashed.
    cache: Mutex<HashMap<String, Scores>>,
}

#[derive(Clone, Copy)]
pub(super) struct Scores {
    pub at_present: Score,
    pub at_own_delay: Score,
    /// The mean error of smooth values in tolerances, if it has a delay and they exist. Otherwise NaN.
    pub value_error: f64,
}

/// One run over one trace.
pub(super) struct RunOutput {
    pub shown: Trace,
    /// When each update was first sent, and for which track.
    pub updates: Vec<(Time, usize)>,
    /// When each lost packet was sent, for forerun's own methods.
    pub lost_packets: Vec<Time>,
    /// For each packet: its payload in bytes, and whether the sender sent it.
    packets: Vec<(usize, bool)>,
    /// How many updates were sent, counting resends.
    update_count: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(traces: &'a [Trace], link: Link, profile: Option<&'a Profile>, declared: &'a Declarations) -> Self {
        Self { traces, link, profile, declared, cache: Mutex::default() }
    }

    pub fn play(&self, setting: &Setting, trace: &Trace) -> Result<RunOutput, CompareError> {
        Ok(match setting {
            Setting::Forerun(ours) => {
                let config = ours.config_with(self.profile, self.declared)?;
                let outcome = Replay::new(trace, &config).link(self.link).tick_rate(ours.tick_hz).run()?;
                let lost = outcome.packets.iter().filter(|packet| packet.is_down && packet.arrived.is_none());
                RunOutput {
                    lost_packets: lost.map(|packet| packet.sent).collect(),
                    packets: outcome.packets.iter().map(|packet| (packet.payload.len(), packet.is_down)).collect(),
                    update_count: outcome.stats.entities.updates,
                    shown: outcome.shown,
                    updates: outcome.updates,
                }
            }
            Setting::Peer(model) => {
                let playout = model.run_with(trace, self.declared, self.link);
                let up = playout.acknowledgements.iter().map(|&bytes| (bytes, false));
                RunOutput {
                    lost_packets: Vec::new(),
                    packets: playout.packets.iter().map(|&bytes| (bytes, true)).chain(up).collect(),
                    update_count: playout.updates.len() as u64,
                    shown: playout.shown,
                    updates: playout.updates,
                }
            }
        })
    }

    pub fn measure(&self, setting: &Setting) -> Result<Scores, CompareError> {
        let (key, cache) = (format!("{setting:?}"), || self.cache.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(&scores) = cache().get(&key) {
            return Ok(scores);
        }
        let mut scorers = vec![(Duration::ZERO, Scorer::default())];
        scorers.extend((!setting.delay().is_zero()).then(|| (setting.delay(), Scorer::default())));
        let mut values = ValueScorer::new(self.declared);
        for trace in self.traces {
            let run = self.play(setting, trace)?;
            if !setting.delay().is_zero() {
                values.add_shown(trace, &run.shown, setting.delay());
            }
            for (delay, scorer) in &mut scorers {
                scorer.add_shown(trace, &run.shown, *delay);
                run.packets.iter().for_each(|&(bytes, is_down)| scorer.add_packet(bytes, is_down));
                scorer.add_updates(run.update_count);
            }
        }
        let scores: Vec<Score> =
            scorers.into_iter().map(|(_, scorer)| mark_unmodelled(scorer.score(), setting)).collect();
        let value_error = ValueTotals::of(&values.scores()).error_mean;
        let scores = Scores { at_present: scores[0], at_own_delay: scores[scores.len() - 1], value_error };
        cache().insert(key, scores);
        Ok(scores)
    }

    /// How a setting draws each extra number and channel, against the truth of its own delay ago.
    pub fn value_scores(&self, setting: &Setting) -> Result<Vec<ValueScore>, CompareError> {
        let mut scorer = ValueScorer::new(self.declared);
        for trace in self.traces.iter().filter(|_| !self.declared.is_empty()) {
            scorer.add_shown(trace, &self.play(setting, trace)?.shown, setting.delay());
        }
        Ok(scorer.scores())
    }

    pub fn trial(&self, method: &str, is_peer: bool, setting: &Setting) -> Result<Trial, CompareError> {
        let Scores { at_present, at_own_delay, .. } = self.measure(setting)?;
        let has_orientation =
            self.traces.iter().any(|trace| trace.columns.orientation != forerun_trace::OrientationColumns::None);
        Ok(Trial {
            method: method.to_owned(),
            is_peer,
            label: setting.describe(
                is_peer,
                has_orientation,
                Unit::for_points(self.traces.iter().any(Trace::has_points)),
            ),
            setting: *setting,
            delay_s: setting.delay().as_secs_f64(),
            at_present,
            at_own_delay,
        })
    }
}

/// Sets the figures that a peer's model does not cover to NaN, so that they show as unknown and not as zero. The
/// total still counts its acknowledgements as free.
fn mark_unmodelled(mut score: Score, setting: &Setting) -> Score {
    if let Setting::Peer(model) = setting {
        if !model.has_acknowledgements() {
            (score.up_bytes_per_entity_s, score.up_packets_per_s) = (f64::NAN, f64::NAN);
        }
        if !model.has_codec() {
            (score.bytes_per_entity_s, score.wire_bytes_per_entity_s) = (f64::NAN, f64::NAN);
            score.total_bytes_per_entity_s = f64::NAN;
        }
    }
    score
}

/// Runs a stage's work in parallel, and reports its progress.
#[derive(Clone, Copy)]
pub(super) struct StageRunner<'a>(pub Progress<'a>);

impl StageRunner<'_> {
    pub fn each<T: Sync, R: Send, E: Send>(
        self,
        stage: &str,
        items: &[T],
        work: impl Fn(&T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let done = AtomicUsize::new(0);
        (self.0)(stage, 0.0);
        let counted = |item| {
            let result = work(item);
            (self.0)(stage, (done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / items.len() as f32);
            result
        };
        items.par_iter().with_max_len(1).map(counted).collect()
    }
}
