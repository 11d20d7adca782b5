//! Every figure of a comparison. In JSON, one that does not apply is `null`.

use std::collections::HashSet;
use std::time::Duration;

use forerun_lab::values::{Declarations, ValueScore};
use forerun_lab::{Link, Score, quantile};
use forerun_trace::{OrientationColumns, Trace};
use serde::Serialize;

use super::scenes::Scenes;
use super::search::TIE_RATIO;
use super::units::{Unit, millis};
use super::{MatchedValues, Setting, sample};
use crate::peers::{Peer, Scheme};

/// Each 1% of frames that are astray counts as 1% more bytes, and each 1% that are sunk as so many percent.
const SUNK_WEIGHT: f64 = 10.0;

/// What [`compare`](super::compare) found. It prints as a short summary, or with `{:#}` as one of every method.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What was scored.
    pub input: Input,
    pub(crate) link: LinkFigures,
    /// The id of the peer that the user would otherwise use.
    pub against: &'static str,
    /// The cheapest of forerun's methods that draws the present within the goal, counting frames astray or sunk.
    pub recommended: Trial,
    /// How that draws each extra number and channel.
    pub values: Vec<ValueScore>,
    #[serde(skip)]
    pub(crate) declared: Declarations,
    /// Rust that configures it.
    pub code: String,
    /// Every method, scored against where things are now.
    pub present: View,
    /// The methods that can interpolate, all at one delay, scored against where things were that long ago.
    pub delayed: View,
    /// Each peer, beside forerun at the same delay.
    pub matches: Vec<Match>,
    /// The recommended setting under each blender, whose name is the trial's method.
    pub blenders: Vec<Trial>,
    /// The error of each predictor with no link, or of each forecaster if there are tracked points.
    pub horizons: Vec<HorizonCurve>,
    /// Where forerun does worse than a peer's model, in sentences.
    pub losses: Vec<String>,
    /// What may make the figures mislead.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) scenes: Scenes,
}

/// What was scored.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// How many traces were given.
    pub traces: usize,
    /// Summed over the traces.
    pub entities: usize,
    /// Whether there are tracked points. Each then counts as an entity in every other figure.
    pub has_points: bool,
    /// Whether there is an orientation.
    pub has_orientation: bool,
    /// The median rate of an entity's rows.
    pub rows_per_s: f64,
    /// Where the profile came from.
    pub profile: String,
    /// Entity-seconds of play that were set aside for scoring.
    pub held_out_entity_s: f64,
    /// How many of the held-out entity-seconds the chosen settings were scored on.
    pub scored_entity_s: f64,
    /// How many of the scored entity-seconds the sweep used.
    pub swept_entity_s: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct LinkFigures {
    pub latency_s: f64,
    pub jitter_s: f64,
    pub loss: f64,
    pub burst: f64,
    pub seed: u64,
}

/// Which true position an error is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    /// Where the entity is when the frame is drawn, so that lag counts as error.
    Present,
    /// Where the entity was one delay earlier, so that the method's delay does not count as error.
    OwnDelay,
}

/// One setting of one method, and how it did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The method's name in a table.
    pub method: String,
    /// Whether the method is a model of a peer.
    pub is_peer: bool,
    /// The setting in a few words.
    pub label: String,
    /// The setting in full.
    pub setting: Setting,
    /// How far behind the sender's present it draws.
    pub delay_s: f64,
    /// See [`Against::Present`].
    pub at_present: Score,
    /// See [`Against::OwnDelay`].
    pub at_own_delay: Score,
}

/// A set of methods, all scored against the same true positions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct View {
    /// Which true position the errors are measured from.
    pub against: Against,
    /// How far behind they all draw.
    pub delay_s: f64,
    /// The mean error that each was asked for.
    pub goal_m: f64,
    /// The mean angle error that peers with an angle grid to tune were also asked for: forerun's, at the goal.
    pub angle_goal_deg: Option<f64>,
    /// With a delay, the mean error of smooth values that peers were also asked for, in tolerances.
    pub value_goal: Option<f64>,
    /// Each method's cheapest setting that met the goal in the sweep, or else its most accurate.
    pub best: Vec<Trial>,
    /// Each method's sweep, in the same order.
    pub sweeps: Vec<Sweep>,
}

/// One method over its settings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// The method's name in a table.
    pub method: String,
    /// Whether the method is a model of a peer.
    pub is_peer: bool,
    /// Scored on the swept part only.
    pub trials: Vec<Trial>,
}

/// A peer, and forerun at the same delay, set to be as accurate in position and angle where it can be.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The peer's name on the command line.
    pub id: &'static str,
    /// Where the peer's setting comes from, as in "at its defaults".
    pub basis: &'static str,
    /// The peer's model.
    pub peer: Trial,
    /// forerun at the peer's delay.
    pub forerun: Trial,
    /// How both draw the extra numbers and channels.
    pub values: MatchedValues,
}

/// One predictor or forecaster, at several horizons.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HorizonCurve {
    /// The method's name in a table.
    pub method: String,
    /// Whether it is someone else's method.
    pub is_peer: bool,
    /// In order of horizon.
    pub forecasts: Vec<Forecast>,
}

/// The error of predictions at one horizon.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// How far ahead.
    pub horizon_s: f64,
    /// For a forecaster, the name of its best setting at this horizon.
    pub label: String,
    /// Metres.
    pub error_mean: f64,
    /// Metres.
    pub error_rms: f64,
    /// Degrees.
    pub angle_mean_deg: f64,
}

impl Comparison {
    /// The result against the peer that the user would otherwise use.
    pub fn likely(&self) -> &Match {
        self.matches.iter().find(|pair| pair.id == self.against).unwrap_or(&self.matches[0])
    }

    /// The result against that peer, and against Mirror. If that peer is Mirror, the second is the snapshot netcode.
    pub(crate) fn leading_matches(&self) -> impl Iterator<Item = &Match> {
        let mirror = Peer::Snapshots(Scheme::Mirror);
        let second = if self.against == mirror.id() { Peer::DeltaSnapshots } else { mirror };
        std::iter::once(self.likely()).chain(self.matches.iter().filter(move |pair| pair.id == second.id()))
    }

    /// Those two, and then the others.
    pub(super) fn ordered_matches(&self) -> impl Iterator<Item = &Match> {
        let others = self.matches.iter().filter(|pair| self.leading_matches().all(|leading| leading.id != pair.id));
        self.leading_matches().chain(others)
    }

    /// Whether a method is one of the few that are shown until the reader asks for all.
    pub(crate) fn is_leading(&self, method: &str) -> bool {
        let ours = [&self.recommended, &self.present.best[0]];
        ours.into_iter().chain(self.leading_matches().map(|pair| &pair.peer)).any(|trial| trial.method == method)
            || method == "forerun, no profile"
            || method.starts_with("forerun, linear")
    }

    pub(crate) fn unit(&self) -> Unit {
        Unit::for_points(self.input.has_points)
    }
}

impl Input {
    pub(super) fn of(
        traces: &[Trace],
        profile: String,
        held_out_entity_s: f64,
        scored: &[Trace],
        swept: &[Trace],
    ) -> Self {
        let entities = |trace: &Trace| trace.tracks.iter().map(|track| &track.entity).collect::<HashSet<_>>().len();
        let pairs = swept.iter().flat_map(|trace| &trace.tracks).flat_map(|track| track.rows.windows(2));
        let mut steps: Vec<f32> = pairs.map(|pair| pair[1].time.secs_since(pair[0].time) as f32).collect();
        Self {
            traces: traces.len(),
            entities: traces.iter().map(entities).sum(),
            has_points: traces.iter().any(Trace::has_points),
            has_orientation: traces.iter().any(|trace| trace.columns.orientation != OrientationColumns::None),
            rows_per_s: 1.0 / quantile(&mut steps, 0.5),
            profile,
            held_out_entity_s,
            scored_entity_s: sample::entity_seconds(scored),
            swept_entity_s: sample::entity_seconds(swept),
        }
    }
}

impl From<Link> for LinkFigures {
    fn from(Link { latency, jitter, loss, burst, seed, .. }: Link) -> Self {
        Self { latency_s: latency.as_secs_f64(), jitter_s: jitter.as_secs_f64(), loss, burst, seed }
    }
}

impl Against {
    pub(crate) fn pick<T>(self, at_present: T, at_own_delay: T) -> T {
        if self == Self::Present { at_present } else { at_own_delay }
    }

    pub(super) fn drawing(self, delay: Duration) -> String {
        self.pick("drawing the present".to_owned(), format!("drawing {} behind", millis(delay.as_secs_f64())))
    }
}

impl Trial {
    /// Its score against that true position.
    pub fn score(&self, against: Against) -> &Score {
        against.pick(&self.at_present, &self.at_own_delay)
    }
}

impl Sweep {
    pub(super) fn min_error(&self, against: Against) -> f64 {
        self.trials.iter().map(|trial| trial.score(against).error_mean).fold(f64::NAN, f64::min)
    }

    /// The Pareto frontier: the trials that no other beats in both wire bytes and error, cheapest first.
    pub(crate) fn frontier(&self, against: Against) -> Vec<&Trial> {
        let mut trials: Vec<&Trial> =
            self.trials.iter().filter(|trial| trial.at_present.total_bytes_per_entity_s > 0.0).collect();
        trials.sort_by(|a, b| a.at_present.total_bytes_per_entity_s.total_cmp(&b.at_present.total_bytes_per_entity_s));
        let mut least = f64::INFINITY;
        trials.retain(|trial| {
            let error = trial.score(against).error_mean;
            let improves = error < least;
            least = least.min(error);
            improves
        });
        trials
    }
}

impl View {
    /// Whether this method's sweep reached the goal.
    pub fn is_reached_by(&self, trial: &Trial) -> bool {
        self.sweeps.iter().any(|sweep| sweep.method == trial.method && sweep.min_error(self.against) <= self.goal_m)
    }

    /// The first of forerun's methods, which is the default, unless another is as accurate and clearly cheaper. Frames
    /// that are astray or sunk count as a cost.
    pub(super) fn recommended(&self) -> &Trial {
        let cost = |trial: &Trial| {
            let score = trial.score(self.against);
            score.total_bytes_per_entity_s * (1.0 + score.astray_share + SUNK_WEIGHT * score.sunk_share)
        };
        let error = |trial: &Trial| trial.score(self.against).error_mean;
        let mut reaching = self.best.iter().filter(|trial| !trial.is_peer && self.is_reached_by(trial));
        let first = reaching.next().unwrap_or(&self.best[0]);
        let rivals = reaching
            .filter(|trial| TIE_RATIO * cost(trial) < cost(first) && error(trial) <= error(first).max(self.goal_m));
        rivals.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(first)
    }
}
