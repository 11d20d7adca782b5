//! The plugin, its settings, and the order of its systems.

use std::time::Duration;

use bevy::prelude::*;
use forerun::forecast::{ForecastError, Forecaster, InputSender};
use forerun::{Channel, Config, MAX_CHANNELS, Replication, Rig};

use crate::clock::{self, Clock};
use crate::space::Units;
use crate::{
    ForerunClient, ForerunServer, InputReceived, PacketRefused, ProfileLacking, Pulsed, claims, client, scale, server,
    skeleton, tracking,
};

/// The default limit on the entities that one client may send. It is small, because the server stores whatever a client
/// sends.
const MOST_OWNED: usize = 64;
/// So many channels fit in a packet of any size.
const FEW_CHANNELS: usize = 8;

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
    pub(crate) rig_sender: Option<InputSender>,
    pub(crate) has_scale: bool,
    pub(crate) confirmation_interval: Duration,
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
            rig_sender: None,
            has_scale: true,
            confirmation_interval: Duration::from_millis(100),
            tick: Duration::from_secs(1) / 30,
        }
    }

    /// Sends what clients own by this config. The default is classical prediction for up to 64 entities a client.
    ///
    /// Keep its `max_entities` small, give it no delay, and declare any extra numbers here too. Its channels are
    /// the only ones that the server lets an owner set. Joints go up as [tracked points](Self::with_tracked_rig).
    pub fn with_upstream(self, config: &Config) -> Self {
        Self { up: config.clone(), ..self }
    }

    /// The time between chances to send, to the nearest frame. The default is a thirtieth of a second.
    pub fn with_tick(self, tick: Duration) -> Self {
        Self { tick, ..self }
    }

    /// The time between a controller's [confirmations](crate::Confirmed), to the nearest tick. The default is 100 ms.
    pub fn with_confirmation_interval(self, interval: Duration) -> Self {
        Self { confirmation_interval: interval, ..self }
    }

    /// Neither sends nor changes any `Transform`'s scale. Otherwise that takes three of every kind's channels.
    pub fn without_scale(self) -> Self {
        Self { has_scale: false, ..self }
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

    /// Sends those points as this rig's joints, within these metres and radians, which takes far fewer bytes.
    ///
    /// With no [forecaster](Self::with_forecaster) yet, it also sets the default one.
    ///
    /// # Errors
    /// If a tolerance is not from 0.0001 to 1.
    pub fn with_tracked_rig(self, rig: &Rig, metres: f32, radians: f32) -> Result<Self, ForecastError> {
        let forecaster = self.forecaster.map_or_else(|| Forecaster::builder(rig.joints().len()).build(), Ok)?;
        Ok(Self { forecaster: Some(forecaster), rig_sender: Some(InputSender::for_rig(rig, metres, radians)?), ..self })
    }

    /// With the plugin's own channels in each config.
    fn completed(&self) -> Self {
        let scale = if self.has_scale { &scale::channels()[..] } else { &[] };
        let up = with_channels(&with_channels(&self.up, &claims::channels()), scale);
        Self { down: with_channels(&self.down, scale), up, ..self.clone() }
    }
}

/// Adds channels to every kind that has room for them, apart from those that the game has declared itself.
fn with_channels(config: &Config, added: &[(&str, Channel)]) -> Config {
    let up_to = |most: usize| {
        config.with_each_kind(&mut |kind| {
            let missing = added.iter().filter(|added| kind.channels().all(|(name, _)| name != added.0));
            let longer = missing.fold(kind.clone(), |kind, &(name, channel)| Replication::channel(kind, name, channel));
            if longer.channels().len() <= most {
                *kind = longer;
            }
        })
    };
    up_to(MAX_CHANNELS).or_else(|_| up_to(FEW_CHANNELS)).unwrap_or_else(|_| config.clone())
}

impl Plugin for ForerunPlugin {
    fn build(&self, app: &mut App) {
        use ForerunSystems::{Draw, Receive, ReceivePackets, Send, SendPackets};

        let settings = self.completed();
        app.insert_resource(Clock::new(self.tick))
            .insert_resource(self.units)
            .insert_resource(ForerunServer::new(&settings))
            .insert_resource(ForerunClient::new(&settings))
            .add_message::<PacketRefused>()
            .add_message::<ProfileLacking>()
            .add_message::<InputReceived>()
            .add_message::<Pulsed>()
            .configure_sets(PreUpdate, (ReceivePackets, Receive, Draw).chain())
            .configure_sets(PostUpdate, (Send, SendPackets).chain())
            .add_plugins((clock::plugin, server::plugin, client::plugin, skeleton::plugin));
        if self.forecaster.is_some() {
            app.add_plugins(tracking::plugin);
        }
        #[cfg(feature = "record")]
        app.add_plugins(crate::record::plugin);
        #[cfg(feature = "replay")]
        app.add_plugins(crate::replay::plugin);
    }
}
