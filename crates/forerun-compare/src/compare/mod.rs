//! Every method and peer model on the user's traces, each at its best settings.
//!
//! ```
//! use std::time::Duration;
//! use forerun_compare::compare::{Learning, Options, compare};
//!
//! let trace = forerun_worlds::cars::Cars::new().cars(1).duration(Duration::from_secs(3)).simulate()?.trace;
//! let options = Options { learning: Learning::None, ..Options::default() };
//! let comparison = compare(&[trace], &options, &|_stage, _done| {})?;
//! println!("{comparison}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod code;
mod evaluator;
mod horizons;
mod learning;
mod methods;
mod results;
mod sample;
pub(crate) mod scenes;
mod search;
mod setting;
pub(crate) mod summary;
mod tables;
pub(crate) mod units;
mod values;

use std::time::Duration;

use forerun::{ConfigError, Delay, Profile};
use forerun_lab::values::{Declarations, ValueError};
use forerun_lab::{Link, ReplayError, Score};
use forerun_trace::Trace;

use self::evaluator::{Evaluator, StageRunner};
use self::methods::{Catalogue, Method};
pub use self::results::{Against, Comparison, Forecast, HorizonCurve, Input, Match, Sweep, Trial, View};
use self::search::Goal;
pub use self::setting::{ForerunSetting, Setting};
pub use self::values::MatchedValues;
use crate::peers::{Peer, Scheme};

/// Told the name of the current stage and the share of it that is done. It is called from several threads.
pub type Progress<'a> = &'a (dyn Fn(&str, f32) + Sync);

/// The default goal for the mean error of whole entities, and of tracked points, in metres.
const GOALS_M: (f64, f64) = (0.05, 0.005);
/// Latency sets a floor under the error, and near that floor bytes rise faster than the error falls. So the default
/// goal is at least this multiple of the lowest error that forerun reaches.
const MIN_GOAL_OVER_FLOOR: f64 = 2.0;
/// The final scores use up to this many times as much play as the sweep does.
const SCORED_PER_SWEPT: f64 = 8.0;
/// No method has to match a mean angle error below this, in degrees. It is too small to see.
const MIN_ANGLE_GOAL_DEG: f64 = 0.1;
/// forerun may not tick so slowly that its smooth values are off by more than this many tolerances on average.
const OWN_VALUE_GOAL: f64 = 1.0;
const MAX_LOSS: f64 = 0.5;

/// What to compare, and how.
#[derive(Clone, Debug)]
pub struct Options {
    /// The link that every method runs over.
    pub link: Link,
    /// The netcode that the user would otherwise use. The headline compares forerun with it.
    pub against: Peer,
    /// The mean error to aim for, in metres. `None` is 5 cm, or 5 mm for tracked points, if the link allows it.
    pub error: Option<f64>,
    /// In radians. `None` is a degree for each centimetre of tolerance (millimetre for points), from 0.5° to 15°.
    pub angle_tolerance: Option<f64>,
    /// Where the profile comes from.
    pub learning: Learning,
    /// About how much play to sweep the settings on. A trace's size is its entity-seconds, plus one for every 120 rows.
    pub sweep_entity_s: f64,
    /// What to call each trace.
    pub names: Vec<String>,
    /// The extra numbers and channels that every method sends. `None` works them out from the traces.
    pub values: Option<Declarations>,
}

/// Where the profile comes from.
#[derive(Clone, Debug)]
pub enum Learning {
    /// There is none, so only classical methods run.
    None,
    /// It is given, and all of the traces are scored.
    Profile(Profile),
    /// It is fitted on one part of the traces, and the rest is scored.
    Fit {
        /// Scales the work of fitting.
        effort: f32,
        /// Whether to fit the papers' models too.
        papers: bool,
    },
}

impl Learning {
    /// Less than `fit` spends by default, so that an answer comes within a few minutes.
    pub const USUAL_EFFORT: f32 = 0.3;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            link: Link::default(),
            against: Peer::DeltaSnapshots,
            error: None,
            angle_tolerance: None,
            learning: Learning::Fit { effort: Learning::USUAL_EFFORT, papers: false },
            sweep_entity_s: 1200.0,
            names: Vec::new(),
            values: None,
        }
    }
}

/// Why there is no comparison.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompareError {
    /// There is no motion to score.
    #[error("there is too little to score: an entity needs three rows in a row, over at least a second")]
    TooShort,
    /// The goal is out of range.
    #[error("the error to aim for must be from 1mm to 10m")]
    Goal,
    /// The link loses too much.
    #[error("the link may lose at most {}% of packets", MAX_LOSS * 100.0)]
    Loss,
    /// On this link a peer's default delay is longer than forerun allows, so the two cannot be compared at equal delay.
    #[error("on this link the {0} draws {1} ms behind, past forerun's limit of 1 s: lower the latency or the jitter")]
    Delay(&'static str, u128),
    /// The link let nothing through in time.
    #[error("nothing arrived in time to be drawn: the traces are too short for this link")]
    NothingDrawn,
    /// The extra numbers and channels cannot be declared.
    #[error(transparent)]
    Values(#[from] ValueError),
    /// A setting was refused.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A replay failed.
    #[error(transparent)]
    Replay(#[from] ReplayError),
}

/// Sweeps every method over its settings, in parallel, and scores each at its best.
///
/// # Errors
/// If the traces hold too little motion, the options are out of range, or the sender refuses a row.
pub fn compare(traces: &[Trace], options: &Options, progress: Progress<'_>) -> Result<Comparison, CompareError> {
    options.check()?;
    let mut warnings = Vec::new();
    let pieces = sample::split_at_gaps(traces).ok_or(CompareError::TooShort)?;
    let declared = &options.values.clone().map_or_else(|| Declarations::of(traces), Ok)?;
    let learned = learning::learn(traces, pieces, options, declared, progress, &mut warnings);
    let held_out_s = sample::entity_seconds(&learned.held_out);
    let scored = sample::limit_size(learned.held_out, SCORED_PER_SWEPT * options.sweep_entity_s);
    let swept = sample::limit_size(scored.clone(), options.sweep_entity_s);
    let input = Input::of(traces, learned.origin, held_out_s, &scored, &swept);

    let profile = learned.profile.as_ref();
    let target_m = options.error.unwrap_or(if input.has_points { GOALS_M.1 } else { GOALS_M.0 });
    let catalogue = Catalogue::new(options, profile, target_m, input.has_points, declared.rigs().next().is_some());
    let (stages, sweep_evaluator) = (StageRunner(progress), Evaluator::new(&swept, options.link, profile, declared));
    let score_evaluator = (swept != scored).then(|| Evaluator::new(&scored, options.link, profile, declared));
    let tuner = Tuner {
        options,
        target_m,
        has_orientation: input.has_orientation,
        stages,
        sweeping: &sweep_evaluator,
        scoring: score_evaluator.as_ref().unwrap_or(&sweep_evaluator),
    };

    let present = tuner.view(&catalogue.present(), Against::Present, Duration::ZERO)?;
    let recommended = present.recommended().clone();
    let Setting::Forerun(chosen) = recommended.setting else {
        unreachable!("only forerun's own methods are recommended")
    };
    let delay = options.shared_delay();
    let delayed = tuner.view(&catalogue.delayed(delay), Against::OwnDelay, delay)?;
    let matches = stages.each("matching each peer", &Peer::ALL, |&peer| {
        let defaults = peer.at_defaults(&options.link);
        let theirs = match peer {
            Peer::DeltaSnapshots => {
                let goal =
                    Goal { error_m: delayed.goal_m, angle_deg: delayed.angle_goal_deg, values: delayed.value_goal };
                search::cheapest(
                    tuner.sweeping,
                    &catalogue.snapshot_netcode(defaults.delay()),
                    Against::OwnDelay,
                    goal,
                )?
            }
            _ => Setting::Peer(defaults),
        };
        let ours = match defaults.delay() {
            Duration::ZERO => catalogue.forerun_method(&recommended.method, chosen),
            delay => catalogue.default_method(delay),
        };
        tuner.matched(peer, &theirs, &ours, if peer == Peer::Dis { present.goal_m } else { delayed.goal_m })
    })?;
    let blenders = stages.each("trying each blender", &catalogue.blenders(chosen), |(name, setting)| {
        tuner.scoring.trial(name, false, setting)
    })?;
    let horizons = match input.has_points {
        true => horizons::of_forecasters(&swept, profile, options, stages, &mut warnings),
        false => horizons::of_predictors(&swept, profile, &catalogue.predictors(), stages)?,
    };

    let mut comparison = Comparison {
        link: options.link.into(),
        against: options.against.id(),
        code: setting::code(&chosen, &swept, profile, declared),
        declared: declared.clone(),
        values: tuner.scoring.value_scores(&recommended.setting)?,
        input,
        recommended,
        present,
        delayed,
        matches,
        blenders,
        horizons,
        losses: Vec::new(),
        warnings,
        scenes: scenes::Scenes::default(),
    };
    progress("finding the worst moments", 0.0);
    comparison.scenes = scenes::build(&comparison, tuner.scoring, traces, &options.names)?;
    comparison.losses = comparison.find_losses();
    comparison.warnings.extend(comparison.find_warnings(options.error, target_m));
    Ok(comparison)
}

impl Options {
    fn check(&self) -> Result<(), CompareError> {
        if self.error.is_some_and(|goal| !(0.001..=10.0).contains(&goal)) {
            return Err(CompareError::Goal);
        }
        if !(0.0..=MAX_LOSS).contains(&self.link.loss) {
            return Err(CompareError::Loss);
        }
        if let Some(radians) = self.angle_tolerance {
            let replication = forerun::Replication::default().angle_tolerance(radians as f32);
            forerun::Config::builder().replication(replication).build()?;
        }
        let delays = Peer::ALL.map(|peer| (peer.label(), peer.at_defaults(&self.link).delay()));
        let too_late = delays.into_iter().find(|&(_, delay)| delay > Delay::MAX);
        too_late.map_or(Ok(()), |(peer, delay)| Err(CompareError::Delay(peer, delay.as_millis())))
    }

    /// The delay at which interpolating methods are compared. It is the default delay of the `against` peer, or
    /// Mirror's if that peer is DIS, which has none.
    fn shared_delay(&self) -> Duration {
        let peer = if self.against == Peer::Dis { Peer::Snapshots(Scheme::Mirror) } else { self.against };
        peer.at_defaults(&self.link).delay()
    }
}

/// Chooses each method's settings on a small sample of the play, and scores that choice on a larger one.
struct Tuner<'a> {
    options: &'a Options,
    /// The mean error to aim for, in metres.
    target_m: f64,
    has_orientation: bool,
    stages: StageRunner<'a>,
    sweeping: &'a Evaluator<'a>,
    scoring: &'a Evaluator<'a>,
}

impl Tuner<'_> {
    fn view(&self, methods: &[Method], against: Against, delay: Duration) -> Result<View, CompareError> {
        let stage = |verb: &str| format!("{verb} {}", against.drawing(delay));
        let mut settings: Vec<Setting> = Vec::new();
        for setting in methods.iter().flat_map(Method::settings) {
            settings.extend((!settings.contains(setting)).then_some(*setting));
        }
        self.stages.each(&stage("sweeping settings for"), &settings, |setting| self.sweeping.measure(setting))?;

        let sweep = |method: &Method| -> Result<Sweep, CompareError> {
            let trials = method.settings().map(|setting| self.sweeping.trial(&method.name, method.is_peer, setting));
            Ok(Sweep {
                method: method.name.clone(),
                is_peer: method.is_peer,
                trials: trials.collect::<Result<_, _>>()?,
            })
        };
        let sweeps: Vec<Sweep> = methods.iter().map(sweep).collect::<Result<_, _>>()?;
        let our_sweeps = sweeps.iter().filter(|sweep| !sweep.is_peer);
        let floor = our_sweeps.map(|sweep| sweep.min_error(against)).fold(f64::NAN, f64::min);
        if floor.is_nan() {
            return Err(CompareError::NothingDrawn);
        }
        let goal_m = match self.options.error {
            Some(asked) if asked >= floor => asked,
            _ => self.target_m.max(units::two_digits(MIN_GOAL_OVER_FLOOR * floor)),
        };
        let any_angle = Goal { error_m: goal_m, angle_deg: None, values: Some(OWN_VALUE_GOAL) };
        let ours = self.sweeping.measure(&search::cheapest(self.sweeping, &methods[0], against, any_angle)?)?;
        let angle_goal_deg = self.angle_goal(&against.pick(ours.at_present, ours.at_own_delay));
        // Otherwise a peer would choose a rate too low to keep to the tolerances that forerun pays for.
        let value_goal = ours.value_error.is_finite().then(|| ours.value_error.max(OWN_VALUE_GOAL));
        let best = self.stages.each(&stage("scoring the best settings for"), methods, |method| {
            let angle_deg = angle_goal_deg.filter(|_| method.needs_angle_goal());
            let values = if method.is_peer { value_goal } else { any_angle.values };
            let goal = Goal { angle_deg, values, ..any_angle };
            let setting = search::cheapest(self.sweeping, method, against, goal)?;
            self.scoring.trial(&method.name, method.is_peer, &setting)
        })?;
        Ok(View { against, delay_s: delay.as_secs_f64(), goal_m, angle_goal_deg, value_goal, best, sweeps })
    }

    /// Scores the peer at `theirs`, and forerun at the cheapest setting that matches its errors in position and angle.
    /// The position error to match is raised to a fifth of the target if it is lower, and is then capped at `goal_m`.
    fn matched(&self, peer: Peer, theirs: &Setting, forerun: &Method, goal_m: f64) -> Result<Match, CompareError> {
        let score = self.sweeping.measure(theirs)?.at_own_delay;
        let error_m = score.error_mean.max(self.target_m / 5.0).min(goal_m);
        let goal = Goal { error_m, angle_deg: self.angle_goal(&score), values: Some(OWN_VALUE_GOAL) };
        let ours = search::cheapest(self.sweeping, forerun, Against::OwnDelay, goal)?;
        Ok(Match {
            id: peer.id(),
            basis: match peer {
                Peer::DeltaSnapshots => "at its best setting",
                Peer::Snapshots(Scheme::Lightyear) => "at its examples' rate",
                _ => "at its defaults",
            },
            peer: self.scoring.trial(peer.label(), true, theirs)?,
            forerun: self.scoring.trial(&forerun.name, false, &ours)?,
            values: MatchedValues {
                peer: self.scoring.value_scores(theirs)?,
                forerun: self.scoring.value_scores(&ours)?,
            },
        })
    }

    /// The mean angle error that matches `score`, if there are angles.
    fn angle_goal(&self, score: &Score) -> Option<f64> {
        self.has_orientation.then(|| score.angle_mean_deg.max(MIN_ANGLE_GOAL_DEG))
    }
}
