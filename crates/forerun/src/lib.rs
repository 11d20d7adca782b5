//! Replicates moving things over a network, by sending only what cannot be predicted.
//!
//! A [`Sender`] watches each entity's true [`State`] and makes packets for its viewers. A [`Receiver`] turns those
//! packets into a [`Pose`] for every frame. Both are built from one [`Config`], which may hold a [`Profile`] that
//! `forerun fit` learned from recorded play. For tracked heads and hands, see the `forecast` module.
//!
//! # Conventions
//!
//! - Metres, seconds and radians. Right-handed, Y up, forward -Z. Quaternions are `[x, y, z, w]`, body to world.
//! - Positions are `f64`, and keep millimetres at 100 km.
//! - There is no I/O, clock, thread or global here. [`Time`] is an argument, and bytes go in and out, so any
//!   transport will do. Once warmed up, a frame allocates only if a buffer must grow.
//!
//! # Cargo features
//!
//! All are on by default. A profile that holds a model whose feature is off still loads, and that model is skipped.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `vehicles` | The `vehicles` module, with the `path-tracking` and `linear` blenders |
//! | `vehicle-networks` | The `fc`, `lstm`, `framework` and `collisions` predictors |
//! | `avatars` | The `smart-*` and `ant` predictors |
//! | `forecast` | The `forecast` module, for tracked heads and hands |
//! | `forecast-recurrent` | Its `gru` and `lstm` methods |
//! | `rigs` | Sending and drawing the joints of a [`Rig`] |

// The lower layers have helpers that only one method uses.
#![cfg_attr(not(all(feature = "vehicle-networks", feature = "avatars", feature = "rigs")), allow(dead_code))]

// The layers, which ARCHITECTURE.md describes. tests/layers.rs checks that each imports only from those below it.
mod config;
#[cfg(feature = "fitting")]
#[doc(hidden)]
pub mod fitting;
mod methods;
mod profile;
mod protocol;
mod receiver;
mod seams;
mod sender;
mod values;

pub use config::{Config, ConfigBuilder, ConfigError, Replication};
#[cfg(feature = "avatars")]
pub use methods::avatars;
#[cfg(feature = "forecast")]
pub use methods::forecast;
#[cfg(feature = "vehicles")]
pub use methods::vehicles;
pub use profile::{Profile, ProfileError};
pub use protocol::wire::schema::{Mismatch, Setting};
pub use protocol::{PacketError, Token};
pub use receiver::{Cause, Confirmed, Correction, Event, Receiver, Silence, Smoother};
pub use seams::{blend, obstacles, policy, predict};
pub use sender::{Interest, Outbox, Packer, Rewound, SendError, Sender, TokenError};
#[doc(hidden)]
pub use values::Glimpse;
pub use values::{
    Channel, ChannelId, ConnectionStats, Delay, EntityId, EntityStats, Extra, Joint, JointPose, Kind, MAX_CHANNELS,
    MAX_EXTRAS, MAX_INPUTS, MAX_JOINTS, Placement, Pose, Rig, State, StateError, Time, ViewerId,
};
