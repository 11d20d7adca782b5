//! The client: it receives the server's entities and draws them, and sends those that it owns.

mod controlled;
mod owned;
mod replicas;
mod roster;

use std::sync::Arc;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use forerun::forecast::{Forecaster, InputSender};
use forerun::obstacles::Obstacles;
use forerun::{ConfigError, ConnectionStats, EntityStats, PacketError, Profile, Receiver, Sender, Token, ViewerId};

pub use self::controlled::{Confirmed, Controlled, Smoothed};
pub use self::owned::Owned;
pub(crate) use self::replicas::draw as draw_replicas;
pub use self::replicas::{Corrected, DrawnPose, OutOfView, Replica, Teleported};
use self::roster::Roster;
use crate::clock::Clock;
use crate::connection::{Purpose, Refusals};
use crate::input::{self, Inputs};
use crate::{Connection, ForerunPlugin, ForerunSystems, ProfileLacking, entity_id, scale};

/// The one viewer of a client's sender.
const SERVER: ViewerId = ViewerId(0);

/// On a client, its one connection to the server. The transport spawns it, and despawns it when the connection ends.
///
/// Every replica ends with it.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(on_remove = close)]
#[require(Connection)]
pub struct ServerConnection;

/// A client's receiver, and a sender for what it owns. Both start afresh after each disconnect.
#[derive(Resource, Debug)]
pub struct ForerunClient {
    receiver: Receiver,
    sender: Sender,
    pub(crate) points: Option<InputSender>,
    pub(crate) roster: Roster,
    pub(crate) inputs: Inputs,
    pub(crate) settings: ForerunPlugin,
    level: Option<Arc<dyn Obstacles>>,
    profile: Option<Profile>,
    least_correction_metres: Option<f32>,
    pub(crate) now: forerun::Time,
}

impl ForerunClient {
    pub(crate) fn new(settings: &ForerunPlugin) -> Self {
        let mut sender = Sender::new(&settings.up);
        sender.add_viewer(SERVER);
        let for_points = |forecaster: &Forecaster| {
            settings.rig_sender.clone().or_else(|| InputSender::new(forecaster.points()).ok())
        };
        Self {
            receiver: Receiver::new(&settings.down),
            sender,
            points: settings.forecaster.as_ref().and_then(for_points),
            roster: default(),
            inputs: default(),
            settings: settings.clone(),
            level: None,
            profile: None,
            least_correction_metres: None,
            now: default(),
        }
    }

    /// The replica of one of the server's entities, such as one that a message of the game's names.
    pub fn replica(&self, server_entity: Entity) -> Option<Entity> {
        self.roster.entity(entity_id(server_entity))
    }

    /// Sends the player's input in this frame, unreliably. The server gets an [`InputReceived`](crate::InputReceived).
    ///
    /// Acknowledgements then share its datagram, which they cannot do with a message on another channel.
    pub fn send_input(&mut self, bytes: impl Into<Vec<u8>>) {
        self.inputs.queued.push(bytes.into());
    }

    /// Gives the floors and walls, in metres, that no replica is drawn inside, or takes them away. They outlast a
    /// disconnect. Each kind has a [`shape`](forerun::Replication::shape).
    pub fn set_level(&mut self, level: Option<Arc<dyn Obstacles>>) {
        self.receiver.set_level(level.clone());
        self.level = level;
    }

    /// Takes the server's profile in play, after a [`ProfileLacking`]. There is no jump, and it outlasts a disconnect.
    pub fn set_profile(&mut self, profile: &Profile) -> Result<(), ConfigError> {
        self.receiver.set_profile(profile)?;
        self.profile = Some(profile.clone());
        Ok(())
    }

    /// Writes a [`Corrected`] for each correction of at least so many units, or with `None` stops. It outlasts a
    /// disconnect.
    pub fn report_corrections(&mut self, least: Option<f32>) -> Result<(), ConfigError> {
        let metres = least.map(|least| self.settings.units.in_metres(Vec3::splat(least)).x as f32);
        self.receiver.report_corrections(metres)?;
        self.least_correction_metres = metres;
        Ok(())
    }

    /// Names where this frame drew a replica. Send it with a shot, for [`rewind`](crate::ForerunServer::rewind).
    pub fn token(&self, replica: &Replica) -> Option<Token> {
        self.receiver.token(replica.id())
    }

    /// Bytes, round trip and loss on the way from the server.
    pub fn stats(&self) -> ConnectionStats {
        self.receiver.stats()
    }

    /// Bytes, updates and corrections for one replica.
    pub fn entity_stats(&self, replica: &Replica) -> Option<EntityStats> {
        self.receiver.entity_stats(replica.id())
    }

    /// The receiver, whose ids are those of [`Replica::id`].
    pub fn receiver(&self) -> &Receiver {
        &self.receiver
    }

    /// The receiver, for its delay and viewpoint. Leave packets and frames to the plugin.
    pub fn receiver_mut(&mut self) -> &mut Receiver {
        &mut self.receiver
    }

    /// The sender of what this client owns. Its one viewer is `ViewerId(0)`.
    pub fn sender(&self) -> &Sender {
        &self.sender
    }
}

pub(crate) fn plugin(app: &mut App) {
    let draw = (replicas::read_channels, scale::draw, replicas::draw).chain();
    app.add_message::<Confirmed>()
        .add_message::<Corrected>()
        .add_systems(PreUpdate, receive.in_set(ForerunSystems::Receive))
        .add_systems(
            PreUpdate,
            (draw, replicas::report_poses, replicas::report_corrections).in_set(ForerunSystems::Draw),
        )
        .add_systems(PostUpdate, controlled::smooth.before(TransformSystems::Propagate))
        .add_systems(PostUpdate, (owned::send, input::send).in_set(ForerunSystems::Send));
}

fn close(mut world: DeferredWorld, _: HookContext) {
    let Some(mut client) = world.get_resource_mut::<ForerunClient>() else { return };
    let fresh = ForerunClient { now: client.now, ..ForerunClient::new(&client.settings) };
    let old = std::mem::replace(&mut *client, fresh);
    client.set_level(old.level);
    // The old receiver took both of these.
    _ = old.profile.map(|profile| client.set_profile(&profile));
    _ = client.receiver.report_corrections(old.least_correction_metres);
    client.least_correction_metres = old.least_correction_metres;
    client.roster = old.roster.ended();
    world.commands().queue(roster::apply);
}

fn receive(
    mut client: ResMut<ForerunClient>,
    connection: Single<(Entity, &mut Connection), With<ServerConnection>>,
    clock: Res<Clock>,
    mut refusals: Refusals,
    mut lacks: MessageWriter<ProfileLacking>,
    mut commands: Commands,
) {
    let (ForerunClient { receiver, sender, points, roster, now, .. }, (entity, mut connection)) =
        (&mut *client, connection.into_inner());
    *now = clock.now;
    for packet in std::mem::take(&mut connection.incoming) {
        let (purpose, body) = Purpose::of(&packet);
        let outcome = match purpose {
            Purpose::Updates => receiver.receive(*now, body),
            Purpose::Ack => sender.receive(*now, SERVER, body),
            Purpose::Input => Err(PacketError::Damaged),
            Purpose::Tracking => points
                .as_mut()
                .zip(body.try_into().ok())
                .map(|(points, echo)| points.receive_echo(*now, echo))
                .ok_or(PacketError::Damaged),
        };
        let mismatch = if purpose == Purpose::Ack { sender.mismatch(SERVER) } else { receiver.mismatch() };
        refusals.check((entity, &mut connection), outcome, mismatch);
    }
    if connection.note_profile(receiver.stats().lacks_profile) {
        lacks.write(ProfileLacking { connection: entity });
    }
    receiver.advance(*now).iter().for_each(|event| roster.note(*event));
    if roster.has_news() {
        commands.queue(roster::apply);
    }
}
