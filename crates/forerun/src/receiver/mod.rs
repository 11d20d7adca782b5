//! The end that draws.

mod admission;
mod agreement;
mod apply;
mod channels;
mod connection;
mod control;
mod corrections;
mod crossing;
mod decode;
mod drawing;
mod events;
mod extras;
mod frame;
mod ground;
mod handover;
mod joints;
mod kinds;
mod level;
mod lifetime;
mod playback;
mod poses;
mod receive;
mod replica;
mod replica_table;
mod restraint;
mod smoother;
mod timeline;

use std::sync::Arc;
use std::time::Duration;

use glam::{DVec3, Quat, Vec3};

use self::admission::Admission;
use self::agreement::Agreement;
use self::connection::Connection;
pub use self::control::Confirmed;
use self::corrections::Corrections;
pub use self::corrections::{Cause, Correction};
use self::decode::Contents;
use self::drawing::Knowledge;
pub use self::events::Event;
use self::frame::FramePass;
use self::ground::Ground;
use self::kinds::KindTable;
use self::level::Level;
use self::playback::Playback;
use self::replica::Predecessor;
use self::replica_table::ReplicaTable;
pub use self::smoother::Smoother;
use self::timeline::TimelineRoom;
use crate::config::{Config, ConfigError, shifted};
use crate::protocol::wire::ack;
use crate::seams::obstacles::Obstacles;
use crate::seams::predict::batch::Batch;
use crate::values::stats::{Counters, seconds};
use crate::values::{
    ConnectionStats, Delay, EntityId, EntityStats, Kind, Placement, State, StateError, Time, ViewerId,
};

/// Takes one [`Sender`](crate::Sender)'s packets, and says where to draw its entities.
///
/// In each frame:
/// 1. [`receive`](Self::receive) the packets that have arrived;
/// 2. [`advance`](Self::advance), and act on its events;
/// 3. draw the [`poses`](Self::poses);
/// 4. send the [`packet`](Self::packet), if there is one, unreliably.
///
/// Every `now` is on one clock of the game's choosing, which runs in real time and never backwards. It need not agree
/// with the sender's. A peer that hears from several senders has a receiver for each, and a game that reconnects makes
/// a new one.
#[derive(Debug)]
pub struct Receiver {
    /// It sets the limits and the delays. A session is read by its connection's.
    config: Config,
    agreement: Agreement,
    kinds: KindTable,
    connection: Option<Connection>,
    admission: Admission,
    contents: Contents,
    playback: Playback,
    replicas: ReplicaTable,
    timeline_room: TimelineRoom,
    frames: u64,
    events: Vec<Event>,
    corrections: Corrections,
    batch: Batch,
    /// What the game has shifted its origin by. The wire, and all that is kept here, has the first origin.
    origin: DVec3,
    viewpoint: Option<DVec3>,
    ground: Ground,
    level: Option<Arc<dyn Obstacles>>,
    /// The origin when the level was given.
    level_origin: DVec3,
    counters: Counters,
    stats: ConnectionStats,
    ack: Vec<u8>,
}

/// What it means that no update has come for an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Silence {
    /// It is still on its curve, as of the last packet.
    OnCurve,
    /// A packet was lost, and what it held may not have been sent again yet.
    Lost,
    /// The sender has updates that it had no room for.
    OutOfBudget,
    /// No packet has come for too long, or none has come yet.
    Stale,
}

impl Receiver {
    /// A receiver that has heard nothing.
    pub fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            agreement: Agreement::new(config),
            kinds: KindTable::default(),
            connection: None,
            admission: Admission::default(),
            contents: Contents::new(),
            playback: Playback::new(config),
            replicas: ReplicaTable::default(),
            timeline_room: TimelineRoom::default(),
            frames: 0,
            events: Vec::with_capacity(64),
            corrections: Corrections::default(),
            batch: Batch::with_capacity(receive::CHUNK),
            origin: DVec3::ZERO,
            viewpoint: None,
            ground: Ground::new(0),
            level: None,
            level_origin: DVec3::ZERO,
            counters: Counters::default(),
            stats: ConnectionStats::default(),
            ack: Vec::with_capacity(ack::LONGEST),
        }
    }

    /// Works out every pose for this frame, and returns what happened since the last.
    pub fn advance(&mut self, now: Time) -> &[Event] {
        self.events.clear();
        self.corrections.list.clear();
        self.events.extend(self.replicas.departed.drain(..).map(Event::Despawned));
        let Some(connection) = &self.connection else { return &self.events };
        let step = self.playback.advance(now, &self.config, connection);
        if step.is_resync {
            self.events.push(Event::Resynced);
        }
        self.frames += 1;
        let mut frame = FramePass {
            starved_us: if self.silence() == Silence::OnCurve { 0 } else { step.elapsed_us.unsigned_abs() },
            config: &self.config,
            kinds: &self.kinds,
            corrections: &mut self.corrections,
            newest: &connection.newest,
            playback: &self.playback,
            replicas: &mut self.replicas,
            events: &mut self.events,
            batch: &mut self.batch,
            counters: &mut self.counters,
            viewpoint: self.viewpoint,
            knowledge: Knowledge {
                heard: Time::from_millis(connection.newest.game_ms()),
                vouched: connection.vouched,
                latency_s: connection.transit.latency() * connection.newest.time_scale.speed(),
            },
            ground: &self.ground,
            level: Level { shared: self.level.as_deref(), origin: self.level_origin, own: None },
            number: self.frames,
            step,
        };
        frame.run();
        &self.events
    }

    /// An entity's newest owner and epoch.
    pub fn authority(&self, entity: EntityId) -> Option<(Option<ViewerId>, u32)> {
        let identity = self.replicas.newest(entity)?.identity();
        Some((identity.owner.filter(|_| !identity.is_controlled), identity.epoch))
    }

    /// Gives no pose or state for an entity from updates of an earlier epoch. An epoch of zero lifts the rule.
    pub fn require_epoch(&mut self, entity: EntityId, epoch: u32) {
        self.replicas.require_epoch(entity, epoch);
    }

    /// Blends an entity's next poses from `state`, where the game last drew it by other means.
    pub fn continue_from(&mut self, entity: EntityId, state: &State) -> Result<(), StateError> {
        state.validate()?;
        let Some(replica) = self.replicas.newest_mut(entity) else { return Ok(()) };
        let drawn = replica.drawing.as_ref().map_or(Quat::IDENTITY, |drawing| drawing.world.orientation);
        let from = Placement {
            position: DVec3::from(state.position) + self.origin,
            orientation: state.orientation.map_or(drawn, |orientation| Quat::from_array(orientation).normalize()),
            velocity: state.velocity.map_or(Vec3::ZERO, Vec3::from),
            angular_velocity: Vec3::ZERO,
        };
        // This frame's pose has been worked out already, and must not jump either.
        match &mut replica.drawing {
            Some(drawing) => drawing.hand_over(&from),
            None => replica.continues = Some(Box::new(Predecessor { placement: from, time: None })),
        }
        Ok(())
    }

    /// The acknowledgement to send, if one is due. One answers all the packets that have arrived since the last.
    ///
    /// There are at most 20 a second, fewer while packets are small, and none on a one-way link. Ask for it just before
    /// the game sends its inputs, and put it in the same datagram: it is usually 4 bytes, and a datagram of its own
    /// would add 28.
    pub fn packet(&mut self, now: Time) -> Option<&[u8]> {
        if self.config.is_one_way() {
            return None;
        }
        self.write_request(now).or_else(|| self.connection.as_mut()?.acknowledge(now, &mut self.ack))?;
        self.stats.ack_bytes += self.ack.len() as u64;
        Some(&self.ack)
    }

    /// Sets the delay for every kind. Playback runs a fifth faster or slower until it is reached.
    pub fn set_delay(&mut self, delay: Delay) {
        self.playback.set_delay(delay);
    }

    /// Sets the delay for one kind.
    pub fn set_kind_delay(&mut self, kind: Kind, delay: Delay) {
        self.playback.set_kind_delay(kind, delay, &self.config);
    }

    /// The delay at which a kind was drawn in this frame.
    pub fn delay(&self, kind: Kind) -> Duration {
        Duration::from_micros(self.playback.clock(kind, &self.config).delay_us().unsigned_abs())
    }

    /// The time on the sender's game clock at which a kind was drawn in this frame.
    pub fn drawn_time(&self, kind: Kind) -> Option<Time> {
        self.playback.clock(kind, &self.config).time()
    }

    /// Says where the camera is, for predictors that spend more on what is near.
    pub fn set_viewpoint(&mut self, position: [f64; 3]) -> Result<(), ConfigError> {
        self.viewpoint = Some(shifted(DVec3::ZERO, position)? + self.origin);
        Ok(())
    }

    /// Gives the floors and walls that nothing is to be drawn inside, or takes them away. It needs no profile.
    ///
    /// It is always asked in the coordinates that poses have now, so after a [shift of the origin](Self::shift_origin)
    /// give again only a level that has moved too. Each kind has a [`shape`](crate::Replication::shape). An entity
    /// that is really inside the level, as a door in its wall may be, is drawn there.
    pub fn set_level(&mut self, level: Option<Arc<dyn Obstacles>>) {
        (self.level, self.level_origin) = (level, self.origin);
    }

    /// Says that the game has moved its origin by `offset`, so that poses should be that much smaller from now on.
    pub fn shift_origin(&mut self, offset: [f64; 3]) -> Result<(), ConfigError> {
        self.origin = shifted(self.origin, offset)?;
        Ok(())
    }

    /// What the lack of an update means, as of this frame.
    pub fn silence(&self) -> Silence {
        self.connection.as_ref().filter(|_| !self.playback.is_stale).map_or(Silence::Stale, Connection::silence)
    }

    /// The figures for this connection.
    pub fn stats(&self) -> ConnectionStats {
        let mut stats = ConnectionStats { entities: self.counters.stats(), ..self.stats };
        if let Some(Connection { transit, newest, .. }) = &self.connection {
            stats.lacks_profile = newest.terms.is_plain;
            (stats.round_trip, stats.jitter) = (seconds(2.0 * transit.latency()), seconds(transit.jitter()));
            stats.loss = transit.loss.get() as f32;
        }
        stats
    }

    /// The figures for one entity.
    pub fn entity_stats(&self, entity: EntityId) -> Option<EntityStats> {
        Some(self.replicas.newest(entity)?.counters.stats())
    }
}
