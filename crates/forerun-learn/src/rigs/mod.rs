//! Trains the networks that code and draw rigs, on samples as senders would take them of the recorded points.

mod curves;
mod played;

use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::joints::{JointModel, JointNetwork};
use forerun::fitting::{Contents, Odds};
use forerun::forecast::Method;
use forerun::{Config, Delay, Profile, Replication};
use forerun_infer::{Mlp, Standardiser};
use forerun_lab::rigs::rigs_of;
use forerun_lab::{Replay, Score, Scorer};
use forerun_trace::Trace;
use rayon::prelude::*;

use self::curves::CurveExamples;
use self::played::Played;
use crate::forecast::clips::Clips;
use crate::net::{Examples, Schedule, train_mlp};
use crate::sampled::odds::OddsExamples;
use crate::sampled::rows::Rows;
use crate::{FitError, Options};

/// A network needs this many examples, and is wide with this many.
const MIN_EXAMPLES: usize = 5000;
const PLENTY: usize = 300_000;
const EPOCHS: f32 = 8.0;
const BATCH: usize = 512;
/// With no tolerance given, one is this share of how far the points move in this time, within these metres and radians.
const MOVED_IN: Duration = Duration::from_millis(40);
const TOLERANCE_SHARES: [f32; 2] = [0.2, 0.5];
const TOLERANCE_RANGES: [[f32; 2]; 2] = [[0.004, 0.016], [0.07, 0.16]];
/// The networks are checked at this delay and rate.
const CHECKED_DELAY: Duration = Duration::from_millis(150);
const CHECKED_RATE: f64 = 20.0;

/// Gives the model, unless it did no good, and a few lines on how it did. `contents` holds the forecaster's.
pub(crate) fn fit(
    traces: &[Trace],
    contents: &Contents,
    options: &Options,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(Option<Arc<JointModel>>, String), FitError> {
    if rigs_of(traces).is_empty() {
        return Ok((None, "These points cannot be sent as a rig, so nothing was learned about sending them.".into()));
    }
    let clips = Clips::cut(traces)?;
    let (tolerances, profile) = (tolerances(&clips.training, options)?, Profile::unsaved(contents.clone()));
    let Played { odds, curves } = Played::new(&clips, tolerances, &profile, options)?;
    progress(0.2);

    let (mut model, mut done) = (JointModel::default(), 0);
    let all = odds.iter().map(Rows::len).chain(curves.iter().map(Rows::len)).sum::<usize>().max(1);
    let mut train = |examples: &dyn Examples, standardiser: Standardiser, is_many: bool| {
        // A hand has fifty joints to run a network for.
        let hidden: &[usize] = if examples.len() < PLENTY || is_many { &[48, 32] } else { &[128, 96] };
        let steps = (examples.len() as f32 * EPOCHS * options.effort.sqrt()) as usize / BATCH;
        let schedule = Schedule { steps, batch: BATCH, zero_output: true, seed: options.seed, ..Schedule::default() };
        let layers = train_mlp(examples, hidden, &schedule, |at| {
            progress(0.2 + 0.75 * (done + examples.len() * at.step / at.steps) as f32 / all as f32);
        });
        done += examples.len();
        let mlp = Mlp::quantise(&layers).map_err(|error| FitError::Diverged(error.to_string()))?;
        Ok::<_, FitError>(Some(JointNetwork { standardiser, mlp }))
    };
    for (place, mut rows) in
        odds.into_iter().enumerate().filter(|(_, rows): &(_, Rows<Odds>)| rows.len() >= MIN_EXAMPLES)
    {
        let (standardiser, is_many) = (rows.standardise()?, [0, JointModel::PLACES - 1].contains(&place));
        model.odds[place] = train(&OddsExamples(rows), standardiser, is_many)?;
    }
    for (place, mut rows) in curves.into_iter().enumerate().filter(|(_, rows)| rows.len() >= MIN_EXAMPLES) {
        let standardiser = rows.standardise()?;
        model.curves[place] = train(&CurveExamples(rows), standardiser, false)?;
    }
    validate(&clips.held_out, contents, model, tolerances)
}

fn tolerances(clips: &[Trace], options: &Options) -> Result<[f32; 2], FitError> {
    let held =
        forerun_lab::forecast::score(clips, None, Method::Hold, MOVED_IN).map_err(crate::forecast::FitError::from)?;
    let [given, unset] = [options, &Options::default()].map(|options| [options.tolerance, options.angle_tolerance]);
    Ok([0, 1].map(|channel| {
        let ([least, most], moved) = (TOLERANCE_RANGES[channel], [held.distance, held.angle][channel].mean() as f32);
        if given[channel] == unset[channel] {
            (TOLERANCE_SHARES[channel] * moved).max(least).min(most)
        } else {
            given[channel]
        }
    }))
}

/// Replays the held-out clips with the model and without, and keeps it if it wins.
fn validate(
    clips: &[Trace],
    contents: &Contents,
    model: JointModel,
    [metres, radians]: [f32; 2],
) -> Result<(Option<Arc<JointModel>>, String), FitError> {
    let too_little = "There is too little play to learn how to send the points, so built-in formulas will do that.";
    // The largest has room for every kind's points.
    let largest = rigs_of(clips).into_values().max_by_key(|rig| rig.joints().len());
    let Some(rig) = largest.filter(|_| model != JointModel::default()) else {
        return Ok((None, too_little.into()));
    };
    let model = Some(Arc::new(model));
    let settings = Replication::default().tolerance(metres).angle_tolerance(radians).delay(Delay::Fixed(CHECKED_DELAY));
    let score = |joints: &Option<Arc<JointModel>>| -> Result<Score, FitError> {
        let profile = Profile::unsaved(Contents { joints: joints.clone(), kinds: Vec::new(), ..contents.clone() });
        let config = Config::builder().profile(&profile).replication(settings.clone().rig(rig.clone())).build()?;
        let outcomes = clips.par_iter().map(|clip| Replay::new(clip, &config).tick_rate(CHECKED_RATE).run());
        let mut scorer = Scorer::default();
        clips
            .iter()
            .zip(outcomes.collect::<Result<Vec<_>, _>>()?)
            .for_each(|(clip, outcome)| scorer.add(clip, &outcome));
        Ok(scorer.score())
    };
    let (learned, plain) = (score(&model)?, score(&None)?);
    // Halving the error costs about a third more bytes.
    let cost = |score: &Score| score.bytes_per_entity_s * score.error_mean.powf(0.4);
    if cost(&learned).is_nan() || cost(&plain).is_nan() {
        return Ok((None, too_little.into()));
    }
    let is_kept = cost(&learned) < cost(&plain);
    let figures = |score: &Score| format!("{:.1} bytes at {:.1} mm", score.bytes_per_entity_s, 1e3 * score.error_mean);
    let summary = format!(
        "Sent as a rig: {}.\nPayload per point-second at a tolerance of {:.0} mm and {:.0}°, {CHECKED_DELAY:?} behind: {} \
         learned, {} built in.",
        if is_kept { "kept the learned networks" } else { "the learned networks were no better, so they are left out" },
        1e3 * metres,
        radians.to_degrees(),
        figures(&learned),
        figures(&plain),
    );
    Ok((model.filter(|_| is_kept), summary))
}
