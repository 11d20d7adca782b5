//! The plugin, its settings, and the order of its systems.

use std::time::Duration;

use bevy::prelude::*;
use forerun::Config;
use forerun::forecast::Forecaster;

use crate::clock::{self, Clock};
use crate::space::Units;
use crate::{ForerunClient, ForerunServer, InputReceived, PacketRefused, client, server, tracking};

/// The default limit on the entities that one client may send. It is small, because the server stores whatever a client
/// sends.
const MOST_OWNED: usize = 64;

/// Replicates transforms. Add it to the server and to each client, with the same settings.
///
/// It serves both roles: an app is a server once it has a [`Viewer`](crate::Viewer), and a client once it has a
/// [`ServerConnection`](crate::ServerConnection). It needs Bevy's `TimePlugin`.
#[derive(Clone, Debug)]
pub struct ForerunPlugin {
    pub(crate) down: Config,
    pub(crate) up: Config,
    pub(crate) units: Units,
    pub(crate) forecaster: Option<Forecaster>,
    tick: Duration,
}

/// The plugin's systems, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ForerunSystems {
    /// In `PreUpdate`: the transport delivers packets to each [`Connection`](crate::Connection).
    ReceivePackets,
    /// In `PreUpdate`: packets are read, and replicas begin and end.
    Receive,
    /// In `PreUpdate`: replicas, the entities that clients own, and forecast points get their `Transform`.
    Draw,
    /// In `PostUpdate`: transforms are read, and packets are made. Move things before this.
    Send,
    /// In `PostUpdate`: the transport takes the packets from each [`Connection`](crate::Connection).
    SendPackets,
}

impl Default for ForerunPlugin {
    /// Classical prediction, to 10 cm and 10°.
    fn default() -> Self {
        Self::new(&Config::default())
    }
}

impl ForerunPlugin {
    /// Sends the server's entities by this config, which holds the profile and each kind's tolerances.
    pub fn new(config: &Config) -> Self {
        Self {
            down: config.clone(),
            up: Config::builder().max_entities(MOST_OWNED).build().expect("the limit is within range"),
            units: Units::per_metre(1.0),
            forecaster: None,
            tick: Duration::from_secs(1) / 30,
        }
    }

    /// Sends what clients own by this config. The default is classical prediction for up to 64 entities a client.
    ///
    /// Keep its `max_entities` small, give it no delay, and declare any extra numbers here too.
    pub fn with_upstream(self, config: &Config) -> Self {
        Self { up: config.clone(), ..self }
    }

    /// The time between chances to send, to the nearest frame. The default is a thirtieth of a second.
    pub fn with_tick(self, tick: Duration) -> Self {
        Self { tick, ..self }
    }

    /// How many of the game's units, such as pixels, make a metre.
    ///
    /// This crate's own types are in the game's units. Those of [`forerun`], such as `Config`, stay in metres.
    ///
    /// # Panics
    /// If it is not a positive, finite number.
    pub fn with_units_per_metre(self, units: f32) -> Self {
        assert!(units.is_normal() && units > 0.0, "units per metre must be positive and finite, not {units}");
        Self { units: Units::per_metre(units), ..self }
    }

    /// Sends each client's [`TrackedPoint`](crate::TrackedPoint)s, for the server to forecast with a copy of this.
    pub fn with_forecaster(self, forecaster: Forecaster) -> Self {
        Self { forecaster: Some(forecaster), ..self }
    }
}

impl Plugin for ForerunPlugin {
    fn build(&self, app: &mut App) {
        use ForerunSystems::{Draw, Receive, ReceivePackets, Send, SendPackets};

        app.insert_resource(Clock::new(self.tick))
            .insert_resource(self.units)
            .insert_resource(ForerunServer::new(self))
            .insert_resource(ForerunClient::new(self))
            .add_message::<PacketRefused>()
            .add_message::<InputReceived>()
            .configure_sets(PreUpdate, (ReceivePackets, Receive, Draw).chain())
            .configure_sets(PostUpdate, (Send, SendPackets).chain())
            .add_plugins((clock::plugin, server::plugin, client::plugin));
        if self.forecaster.is_some() {
            app.add_plugins(tracking::plugin);
        }
        #[cfg(feature = "record")]
        app.add_plugins(crate::record::plugin);
    }
}
