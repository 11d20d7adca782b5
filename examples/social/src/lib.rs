//! A room of people with tracked heads and hands, in which each sees all the others.
//!
//! [`Server`] and [`Client`] are what a game would write. [`Person`] stands in for a headset and its wearer, and
//! [`Room`] joins them all by simulated links and measures what is drawn.

mod client;
mod person;
mod room;
mod server;

use std::time::Duration;

use forerun::{Config, ConfigError, Delay, Replication, Rig};

pub use crate::client::Client;
pub use crate::person::Person;
pub use crate::room::{Report, Room};
pub use crate::server::Server;

/// The time between the server's ticks.
pub const TICK: Duration = Duration::from_millis(50);
/// How far behind the server a viewer draws.
pub const DELAY: Duration = Duration::from_millis(150);
/// How long the server keeps a frame before it passes it on, so that a late packet is in time.
pub const BUFFER: Duration = Duration::from_millis(40);
/// Metres.
pub const TOLERANCE: f32 = 0.004;

/// What both ends agree on.
#[derive(Clone, Debug)]
pub struct Settings {
    /// A head and two hands.
    pub rig: Rig,
    /// For the way down.
    pub replication: Replication,
    /// In metres and radians, for the way up.
    pub input_tolerances: [f32; 2],
}

impl Settings {
    /// Keeps joints within about so many metres.
    pub fn new(tolerance: f32) -> Result<Self, ConfigError> {
        // The angle by which that would turn a finger.
        let angle = tolerance / 0.08;
        let replication = Replication::default().tolerance(tolerance).angle_tolerance(angle).delay(Delay::Fixed(DELAY));
        Ok(Self { rig: Rig::preset("webxr-hands")?, replication, input_tolerances: [tolerance / 2.0, angle / 2.0] })
    }

    /// For the sender and the receivers.
    pub fn config(&self) -> Result<Config, ConfigError> {
        Config::builder().replication(self.replication.clone().rig(self.rig.clone())).build()
    }
}
