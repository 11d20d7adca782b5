//! Messages saved in closed loop: the real sender and receiver, where a receiver knows only what it was sent.
//!
//! The rule is the paper's: an update goes out when the position is off by more than the tolerance, and for nothing else.

use std::f32::consts::PI;
use std::time::Duration;

use forerun::fitting::avatars::{AvatarModels, PredictionStep};
use forerun::fitting::{Coding, Contents, KindProfile, StepRatios, Tuning, Windows};
use forerun::{Config, Kind, Profile, Replication, Time};
use forerun_compare::Table;
use forerun_lab::{Link, Replay, misses};
use forerun_trace::Trace;
use rayon::prelude::*;

use super::AvatarStudyError;

const PERFECT_LINK: Link = Link::new(Duration::ZERO, Duration::ZERO, 0.0);
/// The windows to try for estimating velocity and acceleration, in seconds.
const WINDOWS: [f32; 5] = [0.016, 0.1, 0.25, 0.5, 0.8];
/// About how many rows are used to choose among the windows.
const TUNING_ROWS: f64 = 40_000.0;
/// A longer gap between an avatar's rows, in seconds, is not counted as play.
const MAX_GAP_S: f64 = 2.0;

/// Replays of one kind of entity at one tolerance.
#[derive(Clone, Copy)]
pub struct ClosedLoop<'a> {
    pub kind: &'a str,
    pub tolerance: f32,
    pub windows: Windows,
}

/// Totals over some replays.
#[derive(Clone, Copy, Debug, Default)]
struct Cost {
    updates: f64,
    error_sum: f64,
    frames: f64,
}

impl ClosedLoop<'_> {
    /// Finds the windows with which dead reckoning sends the fewest updates, so that the baselines are at their best.
    pub fn best_windows(self, traces: &[Trace]) -> Result<Windows, AvatarStudyError> {
        let rows: usize = traces.iter().flat_map(|trace| &trace.tracks).map(|track| track.rows.len()).sum();
        let prefix_of = |trace: &Trace| {
            let (start, end) = trace.span()?;
            let seconds = end.secs_since(start) * TUNING_ROWS / rows as f64;
            Some(trace.between(start, Time::from_secs(start.as_secs() + seconds)))
        };
        let prefixes: Vec<Trace> = traces.iter().filter_map(prefix_of).collect();
        let best = |predictor: &str, tried: [Windows; WINDOWS.len()]| {
            let updates = |&windows: &Windows| {
                Ok((
                    ClosedLoop { windows, ..self }.run(predictor, &AvatarModels::default(), &prefixes)?.updates,
                    windows,
                ))
            };
            let costs: Vec<_> = tried.par_iter().map(updates).collect::<Result<_, AvatarStudyError>>()?;
            Ok::<_, AvatarStudyError>(
                costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(tried[0], |best| best.1),
            )
        };
        let mut windows = self.windows;
        if !traces.iter().all(|trace| trace.columns.velocity) {
            windows = best("linear", WINDOWS.map(|velocity| Windows { velocity, ..windows }))?;
        }
        best("accelerating", WINDOWS.map(|acceleration| Windows { acceleration, ..windows }))
    }

    /// A table of the paper's methods beside the classical predictors.
    pub fn table(
        self,
        models: &AvatarModels,
        step: PredictionStep,
        traces: &[Trace],
    ) -> Result<Table, AvatarStudyError> {
        let predictors: Vec<_> = models.predictors().collect();
        let classical = ["linear", "accelerating", "turning"].into_iter();
        let names: Vec<&str> = classical.chain(predictors.iter().map(|predictor| predictor.name())).collect();
        let costs: Vec<Cost> = names.par_iter().map(|name| self.run(name, models, traces)).collect::<Result<_, _>>()?;

        let avatars = traces.iter().flat_map(|trace| &trace.tracks).filter(|track| track.kind == self.kind);
        let gaps = avatars.flat_map(|track| track.rows.windows(2)).map(|pair| pair[1].time.secs_since(pair[0].time));
        let seconds: f64 = gaps.filter(|&gap| gap <= MAX_GAP_S).sum();
        let headings = ["predictor", "saved (%)", "updates a second", "of linear's (%)", "mean error (m)"];
        let mut table = Table::new("Messages saved, of one for each step, in closed loop", &headings);
        for (&name, cost) in names.iter().zip(&costs) {
            let figures = [
                100.0 * (1.0 - cost.updates * f64::from(step.seconds) / seconds),
                cost.updates / seconds,
                100.0 * cost.updates / costs[0].updates,
                cost.error_sum / cost.frames,
            ];
            table.rows.push([name.into()].into_iter().chain(figures.map(Into::into)).collect());
        }
        table.notes = vec![
            "For each avatar, with the real Sender and Receiver on a perfect link, at the same tolerance for all."
                .into(),
            "The sender checks up to 30 times a second, not once a step. Linear is the paper's dead reckoning.".into(),
        ];
        Ok(table)
    }

    fn config(self, predictor: &str, models: &AvatarModels) -> Result<Config, AvatarStudyError> {
        // Rounding this fine causes no updates of its own, which would hide the differences between predictors.
        let steps = StepRatios {
            position: 0.05,
            velocity: 0.05,
            acceleration: 0.2,
            angle: 0.01,
            spin: 0.01,
            ..Default::default()
        };
        let tuning = Tuning { windows: self.windows, steps, lookahead: 0.0, angle_lookahead: 0.0 };
        let codings = vec![Coding { tuning, ..Coding::default() }];
        let kinds = vec![KindProfile { codings, avatars: models.clone(), ..KindProfile::new(self.kind) }];
        let profile = Profile::from_contents(&Contents { kinds, ..Contents::default() })?;
        let sent_by = |name, metres| Replication::default().predictor_named(name).tolerance(metres).angle_tolerance(PI);
        // Other kinds of entity matter only as neighbours on the sender, so they are sent as seldom as possible.
        let builder = Config::builder().profile(&profile).replication(sent_by("hold", 1000.0));
        Ok(builder.kind(Kind::named(self.kind), sent_by(predictor, self.tolerance)).build()?)
    }

    fn run(self, predictor: &str, models: &AvatarModels, traces: &[Trace]) -> Result<Cost, AvatarStudyError> {
        let (config, mut cost) = (self.config(predictor, models)?, Cost::default());
        for trace in traces {
            let outcome = Replay::new(trace, &config).link(PERFECT_LINK).run()?;
            let is_avatar = |track: usize| trace.tracks[track].kind == self.kind;
            cost.updates += outcome.updates.iter().filter(|update| is_avatar(update.1)).count() as f64;
            misses(trace, &outcome.shown, 0.0, |miss| {
                if is_avatar(miss.track) {
                    cost.error_sum += miss.distance;
                    cost.frames += 1.0;
                }
            });
        }
        Ok(cost)
    }
}
