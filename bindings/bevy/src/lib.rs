//! Replicates Bevy's `Transform` with [forerun], which sends an update only when its prediction fails.
//!
//! Add [`ForerunPlugin`] and a transport on both ends. Mark an entity with [`ReplicateTransform`] on the server, and
//! each client gets a [`Replica`] that is drawn where that entity is now. `docs/bevy.md` in the repository is the quick
//! start.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `renet` | `ForerunRenetPlugin`, for bevy_renet |
//! | `replicon` | `ForerunRepliconPlugin`, for bevy_replicon |
//! | `record` | `Recording`, which writes a trace for `forerun fit` |
//! | `replay` | `ReplayRecording`, `KillCam` and `Playback` |
//! | `read` (default) | With `record`, the log reader in `forerun_trace`. Turn it off if the game only records |
//!
//! With neither transport, carry the bytes of each [`Connection`] yourself.

mod channels;
mod claims;
mod client;
mod clock;
mod connection;
mod diagnostics;
mod ids;
mod input;
mod plugin;
#[cfg(feature = "record")]
mod record;
#[cfg(feature = "renet")]
mod renet;
#[cfg(feature = "replay")]
mod replay;
#[cfg(feature = "replicon")]
mod replicon;
mod sample;
mod scale;
mod server;
mod skeleton;
mod space;
mod tracking;

pub use forerun;
#[cfg(feature = "replay")]
pub use forerun_replay;
#[cfg(feature = "record")]
pub use forerun_trace;

pub use self::channels::{Channels, Pulsed};
pub use self::client::{
    Confirmed, Controlled, Corrected, DrawnPose, ForerunClient, OutOfView, Owned, Replica, ServerConnection, Smoothed,
    Teleported,
};
pub use self::connection::{Connection, PacketRefused, ProfileLacking};
pub use self::diagnostics::ForerunDiagnosticsPlugin;
pub use self::ids::{entity_id, viewer_id};
pub use self::input::InputReceived;
pub use self::plugin::{ForerunPlugin, ForerunSystems};
#[cfg(feature = "record")]
pub use self::record::Recording;
#[cfg(feature = "renet")]
pub use self::renet::{ForerunRenetPlugin, RenetViewer, RenetViewers};
#[cfg(feature = "replay")]
pub use self::replay::{KillCam, Playback, ReplayRecording, Replayed};
#[cfg(feature = "replicon")]
pub use self::replicon::ForerunRepliconPlugin;
pub use self::sample::{Dynamics, FixedStep, Teleport};
pub use self::server::{
    ControlledBy, Controlling, Focus, ForerunServer, LastInput, OwnedBy, Owns, ReplicateTransform, Seen, Viewer,
};
pub use self::skeleton::Skeleton;
pub use self::tracking::{ForecastPoint, TrackedPoint};

/// What most games use.
pub mod prelude {
    #[cfg(feature = "replicon")]
    pub use crate::ForerunRepliconPlugin;
    #[cfg(feature = "record")]
    pub use crate::Recording;
    pub use crate::{
        DrawnPose, Dynamics, FixedStep, Focus, ForecastPoint, ForerunClient, ForerunPlugin, ForerunServer,
        ForerunSystems, OutOfView, Owned, OwnedBy, Owns, Replica, ReplicateTransform, Teleport, Teleported,
        TrackedPoint, Viewer,
    };
    #[cfg(feature = "renet")]
    pub use crate::{ForerunRenetPlugin, RenetViewer, RenetViewers};
}

#[cfg(all(doctest, feature = "renet", feature = "replicon", feature = "record", feature = "replay"))]
#[doc = include_str!("../../../docs/bevy.md")]
struct QuickStart;
