//! From recordings to a profile.

use std::sync::Arc;

use forerun::fitting::{Coding, Contents, KindProfile, Symbol, Tuning};
use forerun::{ConfigError, Profile, ProfileError, Replication, SendError};
use forerun_lab::ReplayError;
use forerun_lab::values::{Declarations, Value, ValueError};
use forerun_trace::Trace;

use crate::coding::CodecTuner;
use crate::motion::DataSummary;
use crate::report::{FitReport, KindReport, SampleReport};
use crate::{coding, floors, forecast, motion, recordings, rigs, sampled, validate, vehicles};

/// The share of the recordings that is held out for validation.
const VALIDATION_SHARE: f64 = 0.12;
/// With little data a larger share is held out, because a score on a few seconds of play would be mostly noise.
const SCARCE_VALIDATION_SHARE: f64 = 0.25;
const SCARCE_ROWS: usize = 20_000;
/// The learned predictor is kept unless its closed-loop cost exceeds the classical one's by this much, which is about
/// the noise in the measurement.
const LEARNED_COST_MARGIN: f64 = 0.02;
/// Of the work on tracked points.
const FORECASTER_SHARE: f32 = 0.25;
const MAX_KINDS: usize = 32;

/// The settings of a fit. Set what matters, and take the rest with `..Options::default()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The same recordings, options and seed give the same profile.
    pub seed: u64,
    /// Scales the work, from 0.01 to 100.
    pub effort: f32,
    /// Also trains the papers' models, so that they can be chosen by name.
    pub papers: bool,
    /// Lets the predictor learn the walls, floor and usual paths of the recorded place.
    pub place: bool,
    /// The tolerance in metres that the game will use, roughly. A profile serves from a third of it to three times it.
    pub tolerance: f32,
    /// The angle tolerance that the game will use, roughly, in radians.
    pub angle_tolerance: f32,
    /// The extra numbers and channels as the game declares them. `None` works them out from the recordings.
    pub values: Option<Declarations>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 1,
            effort: 1.0,
            papers: false,
            place: true,
            tolerance: 0.1,
            angle_tolerance: 10_f32.to_radians(),
            values: None,
        }
    }
}

impl Options {
    fn with_values_of(&self, traces: &[Trace]) -> Result<Self, ValueError> {
        Ok(Self { values: Some(self.values.clone().map_or_else(|| Declarations::of(traces), Ok)?), ..self.clone() })
    }

    /// The values of the one kind that `traces` hold.
    pub(crate) fn values_of(&self, traces: &[Trace]) -> &[Value] {
        self.values.as_ref().map_or(&[], |values| values.of_kind(recordings::only_kind(traces)))
    }

    /// `replication` with those values.
    pub(crate) fn declare(&self, traces: &[Trace], replication: Replication) -> Replication {
        self.values.iter().fold(replication, |own, values| values.declare(recordings::only_kind(traces), own))
    }
}

/// A profile, and how it was chosen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// To save with [`Profile::as_bytes`].
    pub profile: Profile,
    /// For the user.
    pub report: FitReport,
}

/// Why nothing could be fitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FitError {
    /// There are no rows.
    #[error("the traces have no rows")]
    Empty,
    /// The effort is out of range.
    #[error("the effort is {0}, but must be from 0.01 to 100")]
    Effort(f32),
    /// There are too many kinds.
    #[error("the traces have {0} kinds, and a profile holds at most {MAX_KINDS}; is `kind` the right column?")]
    TooManyKinds(usize),
    /// The recordings of one kind have different columns.
    #[error("the traces have different columns ({0}); fit traces that were recorded alike")]
    Mixed(String),
    /// The extra numbers and channels cannot be declared.
    #[error(transparent)]
    Values(#[from] ValueError),
    /// A tolerance is out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The runtime refused a row.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// The tracked points could not be fitted.
    #[error(transparent)]
    Points(#[from] forecast::FitError),
    /// The avatar paper's models cannot be trained with these options.
    #[error(transparent)]
    Avatars(#[from] crate::avatars::AvatarError),
    /// Training gave a network that cannot be stored.
    #[error("training diverged: {0}")]
    Diverged(String),
    /// What was fitted does not make a profile.
    #[error(transparent)]
    Profile(#[from] ProfileError),
}

impl From<SendError> for FitError {
    fn from(error: SendError) -> Self {
        Self::Replay(error.into())
    }
}

/// Learns a profile. `progress` is given what is being done, and the share of all the work that is finished.
pub fn fit(traces: &[Trace], options: &Options, progress: &(dyn Fn(&str, f32) + Sync)) -> Result<Fitted, FitError> {
    let kinds = recordings::kinds(traces);
    let rows = recordings::row_count(traces);
    if rows == 0 {
        return Err(FitError::Empty);
    } else if !(0.01..=100.0).contains(&options.effort) {
        return Err(FitError::Effort(options.effort));
    } else if kinds.len() > MAX_KINDS {
        return Err(FitError::TooManyKinds(kinds.len()));
    }
    forerun::Config::builder().replication(coding::replication(options)).build()?;
    let options = &options.with_values_of(traces)?;

    let mut contents =
        Contents { recordings: traces.iter().map(recordings::signature).collect(), ..Contents::default() };
    let mut report = FitReport::default();
    let (mut done, mut header_symbols) = (0.0, Vec::new());
    for name in kinds {
        let own = recordings::of_kind(traces, name);
        let share = recordings::row_count(&own) as f32 / rows as f32;
        let progress = |stage: &str, along: f32| progress(stage, done + share * along);
        let (mut profile, kind_report) = fit_kind(name, &own, options, &mut header_symbols, &progress)?;
        if options.papers {
            progress("training the avatar paper's models", 1.0);
            crate::avatars::add_models(&mut profile, traces, options)?;
        }
        contents.kinds.push(profile);
        report.kinds.push(kind_report);
        done += share;
    }
    contents.header_entropy = coding::learn_entropy_model(&header_symbols).0;

    if traces.iter().any(Trace::has_points) {
        let own = forecast::Options { seed: options.seed, effort: options.effort, papers: options.papers };
        let middle = done + (1.0 - done) * FORECASTER_SHARE;
        let (model, summary) =
            forecast::fit(traces, &own, &|along| progress("training the forecaster", done + (middle - done) * along))?;
        contents.forecast = Some(Arc::new(model));
        let progress = |along: f32| progress("training on rigs", middle + (1.0 - middle) * along);
        let (joints, sending) = rigs::fit(traces, &contents, options, &progress)?;
        (contents.joints, report.points) = (joints, Some(format!("{summary}\n{sending}")));
    }

    let profile = Profile::from_contents(&contents)?;
    report.bytes = profile.as_bytes().len();
    progress("done", 1.0);
    Ok(Fitted { profile, report })
}

fn fit_kind(
    name: &str,
    traces: &[Trace],
    options: &Options,
    header_symbols: &mut Vec<Symbol>,
    progress: &(dyn Fn(&str, f32) + Sync),
) -> Result<(KindProfile, KindReport), FitError> {
    check_same_columns(traces)?;
    progress("surveying", 0.0);
    let (training, held_out) = hold_out(traces);
    let summary = DataSummary::of(&training, options);
    let tuning = initial_tuning(&summary);
    let mut profile = KindProfile::new(name);
    profile.firmness = summary.firmness;
    profile.codings = vec![Coding { predictor: "adaptive".to_owned(), tuning, ..Coding::default() }];

    let learned =
        motion::learn(&training, &held_out, &summary, options, &|along| progress("training", 0.03 + 0.6 * along));
    let (model, importance) = learned.unzip();
    profile.learned = model.map(Arc::new);

    progress("validating", 0.63);
    let mut report = validate::rank(&profile, &held_out, summary.span)?;
    (report.name, report.entity_seconds) = (name.to_owned(), recordings::entity_seconds(traces));
    report.values = options.values_of(traces).to_vec();
    report.importance = importance.unwrap_or_default();

    // The best classical predictor is tuned as well, so that it also does well if a game chooses it by name.
    progress("tuning the codec", 0.65);
    let tuner = CodecTuner::new(&training, &held_out, options);
    let mut tuned = vec![tuner.tune(&profile, tuner.best_classical(&profile, tuning)?, tuning)?];
    if report.candidates.first().is_some_and(|best| best.predictor == "learned") {
        progress("tuning the codec", 0.7);
        tuned.push(tuner.tune(&profile, "learned", tuning)?);
    }
    profile.codings = tuned.iter().map(|tuned| tuned.coding.clone()).collect();
    tuned
        .iter()
        .for_each(|tuned| report.note_replay(&tuned.coding.predictor, tuned.bytes_per_entity_s, tuned.error_mean));
    // Predicting better is not enough if the larger updates cost more than that saves.
    let learned_costs_more =
        matches!(&tuned[..], [classical, learned] if learned.cost > classical.cost + LEARNED_COST_MARGIN);
    let kept = tuned.swap_remove(if learned_costs_more { 0 } else { tuned.len() - 1 });
    profile.predictor = kept.coding.predictor;

    let progress_of_samples = |along: f32| progress("training on samples", 0.75 + 0.25 * along);
    let learned = sampled::learn(&training, &summary, options, &progress_of_samples)?;
    profile.samples = learned.model;
    let score = tuner.score(&profile, &learned.coding)?;
    report.samples = Some(SampleReport {
        is_trained: profile.samples.is_some(),
        bytes_per_entity_s: score.bytes_per_entity_s,
        shown_error: score.error_mean,
    })
    .filter(|_| score.error_mean.is_finite());
    profile.codings.push(learned.coding);
    header_symbols.extend(learned.header_symbols);

    if options.place {
        profile.floors = Arc::new(floors::learn(traces));
    }
    profile.vehicles.path_tracking = vehicles::tune_path_tracking(&training, name);
    if options.papers {
        vehicles::add_networks(&mut profile, traces, options, |_| {
            progress("training the vehicle paper's networks", 1.0)
        });
    }
    report.kept = profile.predictor.clone();
    report.knows_place = profile.learned.as_ref().is_some_and(|model| model.features.place.is_some());
    Ok((profile, report))
}

/// `profile` with `predictor` for every kind, and its codec tuned afresh for that predictor as [`fit`] would tune it.
///
/// `traces` are the recordings that it was fitted on. A kind that they lack is left as it is.
pub fn retune(profile: &Profile, traces: &[Trace], predictor: &str, options: &Options) -> Result<Profile, FitError> {
    let (mut contents, mut header_symbols) = (profile.contents(), Vec::new());
    let options = &options.with_values_of(traces)?;
    for kind in &mut contents.kinds {
        let own = recordings::of_kind(traces, &kind.name);
        if own.is_empty() {
            continue;
        }
        let (training, held_out) = hold_out(&own);
        let start = initial_tuning(&DataSummary::of(&training, options));
        let tuned = CodecTuner::new(&training, &held_out, options).tune(kind, predictor, start)?;
        (kind.predictor, kind.codings, kind.samples) = (predictor.to_owned(), vec![tuned.coding], None);
        header_symbols.extend(tuned.header_symbols);
    }
    if header_symbols.is_empty() {
        return Err(FitError::Empty);
    }
    contents.header_entropy = coding::learn_entropy_model(&header_symbols).0;
    Ok(Profile::from_contents(&contents)?)
}

/// Splits the recordings into training and validation sets.
fn hold_out(traces: &[Trace]) -> (Vec<Trace>, Vec<Trace>) {
    let is_scarce = recordings::row_count(traces) < SCARCE_ROWS;
    recordings::split(traces, if is_scarce { SCARCE_VALIDATION_SHARE } else { VALIDATION_SHARE })
}

fn initial_tuning(summary: &DataSummary) -> Tuning {
    Tuning { windows: summary.windows, steps: summary.steps, ..Tuning::default() }
}

fn check_same_columns(traces: &[Trace]) -> Result<(), FitError> {
    let names =
        |trace: &Trace| trace.columns.inputs.iter().map(|name| format!("input_{name}")).collect::<Vec<_>>().join(", ");
    match traces.windows(2).find(|pair| pair[0].columns.inputs != pair[1].columns.inputs) {
        Some(pair) => Err(FitError::Mixed(format!("[{}] against [{}]", names(&pair[0]), names(&pair[1])))),
        None => Ok(()),
    }
}
