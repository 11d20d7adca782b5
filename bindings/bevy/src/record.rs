//! Records what the game sends, for `forerun fit`.

use bevy::prelude::*;
use forerun_trace::{RecordError, Recorder};

use crate::sample::{Observed, Sampler};
use crate::server::{Claim, Sent};
use crate::space::Units;
use crate::{ForerunServer, ForerunSystems, ReplicateTransform, TrackedPoint};

/// While this resource exists, the state of every entity with [`ReplicateTransform`] is written to a trace.
///
/// It needs no connection. [`TrackedPoint`]s are written too, if the recorder was built with `points`. Removing it, or
/// dropping the app, ends the file.
#[derive(Resource)]
pub struct Recording {
    recorder: Recorder,
    error: Option<RecordError>,
}

impl Recording {
    /// Records to this recorder, whose inputs name those of [`Dynamics`](crate::Dynamics).
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, error: None }
    }

    /// Ends the file.
    ///
    /// # Errors
    /// The first reason why a row was left out, which was also logged, or why the last rows could not be written.
    pub fn finish(self) -> Result<(), RecordError> {
        let ending = self.recorder.finish().map(drop);
        self.error.map_or(ending, Err)
    }

    fn check(&mut self, entity: Entity, outcome: Result<(), RecordError>) {
        if let (None, Err(error)) = (&self.error, outcome) {
            log::error!("{entity} is not being recorded: {error}");
            self.error = Some(error);
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, record.after(ForerunSystems::Send).run_if(resource_exists::<Recording>));
}

fn record(
    mut recording: ResMut<Recording>,
    server: Res<ForerunServer>,
    entities: Query<(Entity, &ReplicateTransform, &Sent, Observed, Option<&Claim>)>,
    points: Query<(Entity, &TrackedPoint, &Transform)>,
    (sampler, units): (Sampler, Res<Units>),
) {
    // On the game's clock, so that a pause is not learned as standing still.
    for (entity, marker, sent, observed, claim) in entities.iter().filter(|_| sampler.clock.speed > 0.0) {
        if sent.is_fresh {
            let (time, state) = sent.sample(&sampler, &observed, claim);
            let outcome =
                recording.recorder.record(server.sender.game_time(time), sent.feed.id.0, marker.kind_name(), &state);
            recording.check(entity, outcome);
        }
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
