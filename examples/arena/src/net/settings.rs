//! What the server and its clients agree on.

use std::time::Duration;

use forerun::{ChannelId, Config, ConfigError, Delay, Kind, Profile, Replication};

use crate::game::{self, DOOR, PLAYER, ROCKET, TRUCK};

/// The server sends 15 times a second.
pub const TICK_STEPS: u32 = 4;
/// It tells each client its exact state 5 times a second.
pub const CONFIRM_STEPS: u32 = 12;
/// A client sends its inputs 30 times a second.
pub const INPUT_STEPS: u32 = 2;
/// How far behind the server's present a client draws the others. It includes the latency. All kinds share it, so
/// that rockets leave from the muzzle and end at their target.
pub const DELAY: Duration = Duration::from_millis(170);
/// A sender lets samples wait for about half of the delay that it is told of. With this, they go in every tick.
const SENDER_DELAY: Duration = Duration::from_millis(100);
/// The renet channel for everything, in both directions.
pub const CHANNEL: u8 = 0;

/// What `forerun fit` learned of the game. docs/example-game.md has the commands.
pub const PROFILE: &[u8] = include_bytes!("../../arena.profile");

pub const HEALTH: ChannelId = ChannelId::named("health");
pub const KILLER: ChannelId = ChannelId::named("killer");
pub const FIRED: ChannelId = ChannelId::named("fired");

pub fn config(profile: Option<&Profile>) -> Result<Config, ConfigError> {
    let kinds = [
        (PLAYER, Replication::preset("character")?.tolerance(0.025).angle_tolerance(1_f32.to_radians())),
        (TRUCK, Replication::preset("vehicle")?.tolerance(0.02).angle_tolerance(0.3_f32.to_radians())),
        (ROCKET, Replication::preset("projectile")?.position_only()),
        (DOOR, Replication::preset("prop")?.position_only()),
    ];
    // renet's netcode authenticates each datagram, so a checksum would add nothing.
    let mut builder = Config::builder().without_checksum();
    for (kind, mut replication) in kinds {
        for &(name, channel) in game::channels(kind) {
            replication = replication.channel(name, channel);
        }
        builder = builder.kind_named(kind, replication.delay(Delay::Fixed(SENDER_DELAY)));
    }
    match profile {
        Some(profile) => builder.profile(profile).build(),
        None => builder.build(),
    }
}

/// The name of one of the game's kinds.
pub fn kind_name(kind: Kind) -> &'static str {
    [PLAYER, TRUCK, ROCKET, DOOR].into_iter().find(|name| Kind::named(name) == kind).unwrap_or_default()
}

/// Clients send only inputs, so the server keeps next to no room for entities of theirs.
pub fn client_config() -> Result<Config, ConfigError> {
    Config::builder().without_checksum().max_entities(1).build()
}

pub fn connection() -> renet::ConnectionConfig {
    renet::ConnectionConfig {
        server_channels_config: vec![forerun_renet::channel(CHANNEL)],
        client_channels_config: vec![forerun_renet::channel(CHANNEL)],
        ..Default::default()
    }
}
