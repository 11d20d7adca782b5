//! Plain data and mathematics, which every other layer builds on.

mod channel;
pub(crate) mod compact;
pub(crate) mod course;
pub(crate) mod curve;
mod delay;
mod extra;
pub(crate) mod glimpse;
pub(crate) mod hash;
mod ids;
pub(crate) mod math;
mod motion;
mod placement;
mod pose;
pub(crate) mod rig;
pub(crate) mod spatial;
pub(crate) mod state;
pub(crate) mod stats;
pub(crate) mod time;
pub(crate) mod time_scale;
pub(crate) mod trigonometry;

pub use self::channel::{Channel, ChannelId, MAX_CHANNELS};
pub use self::curve::Curve;
pub use self::delay::Delay;
pub use self::extra::Extra;
pub use self::glimpse::Glimpse;
pub use self::ids::{EntityId, Kind, ViewerId};
pub use self::motion::{Freedom, MAX_HINTS, Motion};
pub(crate) use self::placement::Offset;
pub use self::placement::Placement;
pub use self::pose::Pose;
pub use self::rig::{Joint, JointPose, MAX_JOINTS, Rig};
pub use self::state::{MAX_EXTRAS, MAX_INPUTS, State, StateError};
pub use self::stats::{ConnectionStats, EntityStats};
pub use self::time::Time;
