//! A Lightyear server and client, each a Bevy app on its own virtual clock.

use std::time::Duration;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bytes::Bytes;
use crossbeam_channel::{Receiver, Sender, unbounded};
use forerun_trace::{OrientationColumns, Trace};
use lightyear::crossbeam::CrossbeamIo;
use lightyear::prelude::client::{ClientPlugins, RawClient};
use lightyear::prelude::server::{RawServer, ServerPlugins};
use lightyear::prelude::*;
use mock_instant::global::MockClock;
use serde::{Deserialize, Serialize};

use crate::body::{self, Body, RoundTrip};
use crate::settings::Settings;

/// Which of the trace's tracks an entity plays. It is sent once.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct TrackIndex(usize);

/// An app with one connection. Its transport is a pair of in-memory queues, which the replay fills and empties.
pub struct End {
    app: App,
    connection: Entity,
    round_trip: RoundTrip,
    clock: Duration,
    inbox: Sender<Bytes>,
    outbox: Receiver<Bytes>,
}

impl End {
    fn new(plugins: impl PluginGroup, settings: &Settings, columns: OrientationColumns) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin, plugins));
        app.insert_resource(settings.replication()).insert_resource(settings.interpolation());
        app.component::<TrackIndex>().replicate_once();
        let round_trip = body::register(&mut app, settings.encoding, columns);
        app.finish();
        app.cleanup();

        let ((inbox, incoming), (outgoing, outbox)) = (unbounded(), unbounded());
        let transport = Transport::default().with_compression(settings.compression());
        let parts = (CrossbeamIo::new(outgoing, incoming), transport, PingManager::new(settings.pings()));
        let connection = app.world_mut().spawn(parts).id();
        Self { app, connection, round_trip, clock: Duration::ZERO, inbox, outbox }
    }

    pub fn deliver(&self, datagram: Vec<u8>) {
        // It fails only once Lightyear has dropped the connection, which `is_connected` reports.
        _ = self.inbox.send(datagram.into());
    }

    /// Runs one frame at this reading of the end's own clock, and gives the datagrams that it sent.
    pub fn update(&mut self, clock: Duration) -> impl Iterator<Item = Bytes> {
        MockClock::set_time(clock);
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(clock - self.clock));
        self.clock = clock;
        self.app.update();
        self.outbox.try_iter()
    }

    pub fn is_connected(&self) -> bool {
        self.app.world().get::<Connected>(self.connection).is_some()
    }
}

pub struct Server {
    pub end: End,
    /// For each track.
    entities: Vec<Option<Entity>>,
}

impl Server {
    pub fn new(settings: &Settings, trace: &Trace) -> Self {
        let plugins = ServerPlugins { tick_duration: settings.tick_duration() };
        let mut end = End::new(plugins, settings, trace.columns.orientation);
        let world = end.app.world_mut();
        let server = world.spawn(RawServer).insert(Linked).id();
        world.entity_mut(end.connection).insert((LinkOf { server }, ReplicationSender)).insert(Linked);
        Self { end, entities: vec![None; trace.tracks.len()] }
    }

    /// Spawns, moves or despawns a track's entity.
    pub fn set(&mut self, track: usize, body: Option<Body>) {
        let world = self.end.app.world_mut();
        // Rounded first, so that a change too small to be sent is no change.
        match (self.entities[track], body.map(self.end.round_trip)) {
            (None, None) => {}
            (None, Some(body)) => {
                let audience =
                    (Replicate::to_clients(NetworkTarget::All), InterpolationTarget::to_clients(NetworkTarget::All));
                self.entities[track] = Some(world.spawn((TrackIndex(track), body, audience)).id());
            }
            (Some(entity), Some(body)) => _ = world.get_mut::<Body>(entity).map(|mut held| held.set_if_neq(body)),
            (Some(entity), None) => {
                world.despawn(entity);
                self.entities[track] = None;
            }
        }
    }

    pub fn tick(&self) -> u32 {
        self.end.app.world().resource::<LocalTimeline>().tick().0
    }
}

pub struct Client {
    pub end: End,
    bodies: QueryState<(&'static TrackIndex, &'static Body), With<Interpolated>>,
}

impl Client {
    pub fn new(settings: &Settings, trace: &Trace) -> Self {
        let plugins = ClientPlugins { tick_duration: settings.tick_duration() };
        let mut end = End::new(plugins, settings, trace.columns.orientation);
        let world = end.app.world_mut();
        world.entity_mut(end.connection).insert((RawClient, ReplicationReceiver));
        world.trigger(Connect { entity: end.connection });
        Self { bodies: world.query_filtered(), end }
    }

    /// What the last frame drew, by track.
    pub fn drawn(&mut self) -> impl Iterator<Item = (usize, Body)> {
        self.bodies.iter(self.end.app.world()).map(|(track, body)| (track.0, *body))
    }

    /// The server's tick that is being drawn, once the clocks are matched.
    pub fn drawn_tick(&self) -> Option<f64> {
        let timeline = self.end.app.world().resource::<InterpolationTimeline>();
        timeline.is_synced().then(|| f64::from(timeline.now().tick().0) + f64::from(timeline.overstep().to_f32()))
    }
}
