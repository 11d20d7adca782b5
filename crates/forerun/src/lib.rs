//! Replicates moving things over a network, by sending an update only when the prediction fails.
//!
//! A [`Sender`] watches each entity's true [`State`] and makes packets for its viewers. A [`Receiver`] turns those
//! packets into a [`Pose`] for every frame. Both are built from one [`Config`], which may hold a [`Profile`] that
//! `forerun fit` learned from recorded play. For tracked heads and hands, see [`forecast`].
//!
//! # Conventions
//!
//! - Metres, seconds and radians. Right-handed, Y up, forward -Z. Quaternions are `[x, y, z, w]`, body to world.
//! - Positions are `f64`, and keep millimetres at 100 km.
//! - There is no I/O, clock, thread or global here. [`Time`] is an argument, and bytes go in and out, so any
//!   transport will do. A warm frame allocates only when a buffer sets a record.

pub mod avatars;
pub mod blend;
mod clock;
mod config;
mod curve;
#[doc(hidden)]
pub mod fitting;
pub mod forecast;
mod ids;
mod math;
mod motion;
mod placement;
pub mod policy;
mod pose;
pub mod predict;
mod profile;
mod receiver;
mod replication;
mod rules;
mod sender;
mod spatial;
mod state;
mod stats;
mod time;
mod token;
mod tracker;
pub mod vehicles;
mod wire;

pub use config::{Config, ConfigBuilder, ConfigError};
pub use ids::{EntityId, Kind, ViewerId};
use motion::Motion;
pub use placement::Placement;
pub use pose::Pose;
pub use profile::{Profile, ProfileError};
pub use receiver::{Event, Receiver, Silence};
pub use replication::{Delay, Extra, Replication};
pub use sender::{Interest, Outbox, Packer, Rewound, SendError, Sender, TokenError};
pub use state::{MAX_EXTRAS, MAX_INPUTS, State, StateError};
pub use stats::{ConnectionStats, EntityStats};
pub use time::Time;
pub use token::Token;
pub use wire::PacketError;
