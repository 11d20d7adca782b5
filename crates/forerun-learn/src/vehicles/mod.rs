//! Fits the models of "Predictive Dead Reckoning for Online Peer-to-Peer Games": its three networks and its gains.

mod collisions;
mod gains;
mod networks;
mod sampled;
mod stretch;

use std::collections::BTreeSet;

use forerun::fitting::vehicles::Hull;
use forerun::fitting::{KindProfile, Windows};
use forerun::{Profile, ProfileError};
use forerun_trace::Trace;

use self::collisions::Impacts;
pub use self::gains::tune_path_tracking;
use self::networks::StartRows;
use self::stretch::Stretch;
use crate::Options;
use crate::net::{Progress, Schedule};

/// With fewer impacts, the collision network would overfit.
const MIN_IMPACTS: usize = 20;

/// A trace, and the contacts that were recorded with it.
#[derive(Clone, Copy, Debug)]
pub struct Recording<'a> {
    /// The vehicles.
    pub trace: &'a Trace,
    /// A row for each contact, under its vehicle's name and on the same clock. The position is the contact point, and
    /// the velocity is the normal, pointing towards the vehicle.
    pub contacts: &'a Trace,
}

/// Why contacts could not be learned from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VehicleError {
    /// The contacts have no `vx,vy,vz` columns.
    #[error("the contacts have no normals: put them in the columns vx, vy and vz")]
    NoNormals,
    /// A contact belongs to no entity of its trace.
    #[error("the contacts name the entity {0:?}, which their trace does not have")]
    UnknownEntity(String),
    /// No kind has enough impacts.
    #[error(
        "the contacts hold {found} impacts at over 1 m/s for one kind of vehicle, and at least {needed} are needed"
    )]
    TooFewImpacts {
        /// The most that a kind has.
        found: usize,
        /// The least that is learned from.
        needed: usize,
    },
    /// The contacts do not show how large the vehicle is.
    #[error("the contacts do not show the vehicle's outline: record impacts on its ends and on its sides or corners")]
    NoOutline,
    /// What was fitted does not make a profile.
    #[error(transparent)]
    Profile(#[from] ProfileError),
    /// Training gave numbers that are not finite.
    #[error("the collision network could not be trained on these contacts")]
    Diverged,
}

/// Trains the FC and LSTM networks into `profile`, on its kind's tracks. It leaves them out if no stretch of those
/// lasts 400 ms. `progress` is given the share that is done.
pub fn add_networks(profile: &mut KindProfile, traces: &[Trace], options: &Options, progress: impl Fn(f32)) {
    let windows = windows(profile);
    let tracks = traces.iter().flat_map(|trace| &trace.tracks).filter(|track| track.kind == profile.name);
    let stretches: Vec<Stretch> = tracks.flat_map(|track| Stretch::all_of(track, &windows)).collect();
    let Some(starts) = StartRows::new(&stretches) else { return };
    // Limit the examples drawn from a short recording, or the networks would overfit it.
    let most = 40 * starts.len();
    let models = &mut profile.vehicles;
    models.inputs = traces.iter().map(|trace| trace.columns.inputs.len()).max().unwrap_or(0);
    let fc = schedule(options, (3 * most).min(1_000_000), 512, 0.006);
    models.fc = starts.train_fc(fc, |step| progress(0.15 * share_done(step)));
    let lstm = schedule(options, most.min(1_000_000), 256, 0.015);
    models.lstm = starts.train_lstm(lstm, |step| progress(0.15 + 0.85 * share_done(step)));
}

/// Tells quickly whether [`with_collisions`] would refuse these contacts.
pub fn check_contacts(recordings: &[Recording]) -> Result<(), VehicleError> {
    let kinds: BTreeSet<&str> =
        recordings.iter().flat_map(|each| &each.trace.tracks).map(|track| &*track.kind).collect();
    learnable(recordings, kinds.into_iter().map(|kind| (kind, Windows::default()))).map(drop)
}

/// `profile`, with the collision network, the outline and the grip of each kind that has enough impacts.
pub fn with_collisions(
    profile: &Profile,
    recordings: &[Recording],
    options: &Options,
    progress: impl Fn(f32),
) -> Result<Profile, VehicleError> {
    let mut contents = profile.contents();
    let kinds = learnable(recordings, contents.kinds.iter().map(|kind| (&*kind.name, windows(kind))))?;
    for (done, (index, impacts, hull)) in kinds.iter().enumerate() {
        let schedule = schedule(options, (1000 * impacts.count()).min(1_500_000), 512, 0.006);
        let progress = |step| progress((done as f32 + share_done(step)) / kinds.len() as f32);
        contents.kinds[*index].vehicles.collisions =
            Some(impacts.train(*hull, schedule, progress).ok_or(VehicleError::Diverged)?);
    }
    Ok(Profile::from_contents(&contents)?)
}

/// The kinds whose impacts can be learned from, each with its index. It is an error if there are none.
fn learnable<'a>(
    recordings: &[Recording],
    kinds: impl Iterator<Item = (&'a str, Windows)>,
) -> Result<Vec<(usize, Impacts, Hull)>, VehicleError> {
    let (mut learnable, mut most) = (Vec::new(), 0);
    for (index, (kind, windows)) in kinds.enumerate() {
        let impacts = Impacts::find(recordings, kind, &windows)?;
        most = most.max(impacts.count());
        learnable.extend(impacts.hull().filter(|_| impacts.count() >= MIN_IMPACTS).map(|hull| (index, impacts, hull)));
    }
    match most {
        _ if !learnable.is_empty() => Ok(learnable),
        found @ ..MIN_IMPACTS => Err(VehicleError::TooFewImpacts { found, needed: MIN_IMPACTS }),
        _ => Err(VehicleError::NoOutline),
    }
}

/// How the sender will estimate the velocities that a game does not give.
fn windows(profile: &KindProfile) -> Windows {
    profile.codings.first().map(|coding| coding.tuning.windows).unwrap_or_default()
}

fn schedule(options: &Options, examples: usize, batch: usize, learning_rate: f32) -> Schedule {
    let steps = ((options.effort * (examples / batch) as f32) as usize).max(20);
    Schedule { steps, batch, learning_rate, zero_output: true, seed: options.seed, ..Schedule::default() }
}

fn share_done(progress: Progress) -> f32 {
    progress.step as f32 / progress.steps as f32
}
