//! Records what the game sends, for `forerun fit`.

use bevy::prelude::*;
use forerun::{Channel, ChannelId, State};
use forerun_trace::{ChannelError, RecordError, Recorder, RecorderBuilder};

use crate::sample::{Observed, Sampler};
use crate::server::{Claim, Sent};
use crate::space::Units;
use crate::{
    Channels, ForecastPoint, ForerunServer, ForerunSystems, ReplicateTransform, Skeleton, TrackedPoint, entity_id,
    scale,
};

/// While this resource exists, the state of every entity with [`ReplicateTransform`] is written to a trace.
///
/// It needs no connection. [`TrackedPoint`]s and [`Skeleton`]s are written too, if the recorder was built with `points`.
/// Removing it, or dropping the app, ends the file.
#[derive(Resource)]
pub struct Recording {
    recorder: Recorder,
    error: Option<RecordError>,
    /// The channels that the recorder has no column for.
    unnamed: Vec<ChannelId>,
    has_warned_of_scale: bool,
    has_begun: bool,
}

impl Recording {
    /// A recorder's builder with a column for each of this server's channels, and for the scale.
    pub fn builder(server: &ForerunServer) -> RecorderBuilder {
        let mut channels = Vec::new();
        _ = server.sender.config().with_each_kind(&mut |kind| {
            channels.extend(kind.channels().map(|(name, channel)| (name.to_owned(), channel)));
        });
        Recorder::builder().channels(channels)
    }

    /// Records to this recorder, whose inputs name those of [`Dynamics`](crate::Dynamics).
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, error: None, unnamed: Vec::new(), has_warned_of_scale: false, has_begun: false }
    }

    /// Ends the file.
    ///
    /// # Errors
    /// The first reason why a row or a channel was left out, which was also logged, or why the last rows could
    /// not be written.
    pub fn finish(self) -> Result<(), RecordError> {
        let ending = self.recorder.finish().map(drop);
        self.error.map_or(ending, Err)
    }

    /// Writes a row. A channel that cannot go in it is reported, and does not cost the row.
    fn write(
        &mut self,
        entity: Entity,
        kind: &str,
        (time, state): (forerun::Time, State),
        values: &mut Vec<(ChannelId, f64)>,
    ) {
        loop {
            let unnamed = values.extract_if(.., |(id, _)| self.unnamed.contains(id)).filter(|&(_, value)| value != 0.0);
            for (id, _) in unnamed.collect::<Vec<_>>() {
                // A game need not declare the scale, so a trace without it is no error.
                if scale::axis(id).is_none() {
                    self.check(entity, Err(ChannelError::Unknown(id).into()));
                } else if !std::mem::replace(&mut self.has_warned_of_scale, true) {
                    log::warn!("the scale of {entity} is not being recorded; start from `Recording::builder`");
                }
            }
            match self.recorder.record_with_channels(time, entity_id(entity).0, kind, &state, values) {
                Err(RecordError::Channel(ChannelError::Unknown(id))) => self.unnamed.push(id),
                Err(error @ RecordError::Channel(_)) if !values.is_empty() => {
                    self.check(entity, Err(error));
                    values.clear();
                }
                outcome => return self.check(entity, outcome),
            }
        }
    }

    fn check(&mut self, entity: Entity, outcome: Result<(), RecordError>) {
        if let (None, Err(error)) = (&self.error, outcome) {
            log::error!("not all of {entity} is being recorded: {error}");
            self.error = Some(error);
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(
        PostUpdate,
        (record, record_skeletons).chain().after(ForerunSystems::Send).run_if(resource_exists::<Recording>),
    );
}

fn record(
    mut recording: ResMut<Recording>,
    server: Res<ForerunServer>,
    mut entities: Query<(Entity, &ReplicateTransform, &Sent, Observed, Option<&Claim>, Option<&mut Channels>)>,
    points: Query<(Entity, &TrackedPoint, &Transform)>,
    (sampler, units): (Sampler, Res<Units>),
    mut values: Local<Vec<(ChannelId, f64)>>,
) {
    if !std::mem::replace(&mut recording.has_begun, true) {
        let all = entities.iter_mut().filter_map(|(.., channels)| channels);
        all.for_each(|mut channels| channels.bypass_change_detection().forget_unrecorded());
    }
    // On the game's clock, so that a pause is not learned as standing still.
    for (entity, marker, sent, observed, claim, mut channels) in &mut entities {
        if !sent.is_fresh || sampler.clock.speed <= 0.0 {
            continue;
        }
        values.clear();
        values.extend(server.sender.config().channels(sent.feed.kind).filter_map(|(name, channel)| {
            let id = ChannelId::named(name);
            let value = match (scale::axis(id).filter(|_| server.settings.has_scale), channel) {
                (Some(axis), _) => scale::to_value(sent.scale?[axis]),
                (None, Channel::Pulse) => channels.as_mut()?.bypass_change_detection().take_unrecorded(id),
                (None, _) => channels.as_ref()?.get(id)?,
            };
            Some((id, value))
        }));
        let (time, state) = sent.sample(&sampler, &observed, claim);
        recording.write(entity, marker.kind_name(), (server.sender.game_time(time), state), &mut values);
    }
    // A forecaster numbers points in the order in which they first appear.
    for (entity, point, transform) in points.iter().sort_by_key::<&TrackedPoint, _>(|point| point.0) {
        let (name, state) = (point.0.to_string(), units.state(transform));
        match recording.recorder.record_point(sampler.clock.now, "player", "", &name, &state) {
            Err(RecordError::NoPoints) => break,
            outcome => recording.check(entity, outcome),
        }
    }
}

fn record_skeletons(
    mut recording: ResMut<Recording>,
    server: Res<ForerunServer>,
    skeletons: Populated<(Entity, &ReplicateTransform, &Skeleton)>,
    points: Query<&ForecastPoint>,
    (sampler, units): (Sampler, Res<Units>),
) {
    let time = server.sender.game_time(sampler.clock.now);
    for (entity, marker, skeleton) in skeletons.iter().filter(|_| sampler.clock.speed > 0.0) {
        for (joint, state) in skeleton.states(entity, (&sampler, *units), &points) {
            let (id, name) = (entity_id(entity).0, joint.to_string());
            match recording.recorder.record_point(time, id, marker.kind_name(), &name, &state) {
                Err(RecordError::NoPoints) => return,
                outcome => recording.check(entity, outcome),
            }
        }
    }
}
