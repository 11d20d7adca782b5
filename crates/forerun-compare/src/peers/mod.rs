//! Other netcode, to run over the same traces and the same simulated link as forerun.
//!
//! Like forerun's sender, a peer sees a row only once its time has come. Its clocks are perfect.
//!
//! [`delta`] is a working implementation. The rest are models, whose sizes are worked out from each project's source or
//! its author's figures. What a model leaves out favours the peer: its acknowledgements are free and never lost, and
//! spawns and its transport's own headers are free.

mod codec;
pub mod delta;
mod dis;
mod hybrid;
mod lifetimes;
mod snapshots;
mod transport;
mod value_sender;
mod values;

use std::str::FromStr;
use std::time::Duration;

use forerun::Time;
use forerun_lab::Link;
use forerun_lab::values::Declarations;
use forerun_trace::Trace;
use serde::Serialize;

pub use delta::DeltaSnapshots;
pub use dis::{Dis, Reckoning};
pub use snapshots::{Delivered, Inbox, Scheme, Snapshots};

/// Other netcode that has a model here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// One of those that interpolate between snapshots.
    Snapshots(Scheme),
    /// IEEE 1278.1.
    Dis,
    /// Well-made snapshot netcode, which is really encoded and decoded.
    DeltaSnapshots,
}

/// A peer with all its settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Model {
    /// Snapshot interpolation.
    Snapshots(Snapshots),
    /// Dead reckoning.
    Dis(Dis),
    /// Snapshots as differences from a straight line.
    DeltaSnapshots(DeltaSnapshots),
}

/// What a model sent and drew.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Playout {
    /// What the receiver drew, with the same tracks in the same order as the truth.
    pub shown: Trace,
    /// The payload of each packet from the sender, in bytes, resends included.
    pub packets: Vec<usize>,
    /// The payload of each packet from the receiver, in bytes. It is empty if they are not modelled.
    pub acknowledgements: Vec<usize>,
    /// When each update was sent, and for which track.
    pub updates: Vec<(Time, usize)>,
}

/// No [`Peer`] has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no model of `{0}`; choose from {known}", known = Peer::ALL.map(Peer::id).join(", "))]
pub struct UnknownPeer(String);

impl Peer {
    /// Every peer.
    pub const ALL: [Self; 8] = [
        Self::Snapshots(Scheme::Mirror),
        Self::Snapshots(Scheme::MirrorUnreliable),
        Self::Snapshots(Scheme::MirrorHybrid),
        Self::Snapshots(Scheme::Lightyear),
        Self::Snapshots(Scheme::Fiedler),
        Self::Snapshots(Scheme::Geckos),
        Self::Dis,
        Self::DeltaSnapshots,
    ];

    /// Its name on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::Snapshots(Scheme::Mirror) => "mirror",
            Self::Snapshots(Scheme::MirrorUnreliable) => "mirror-unreliable",
            Self::Snapshots(Scheme::MirrorHybrid) => "mirror-hybrid",
            Self::Snapshots(Scheme::Lightyear) => "lightyear",
            Self::Snapshots(Scheme::Fiedler) => "fiedler",
            Self::Snapshots(Scheme::Geckos) => "geckos",
            Self::Dis => "dis",
            Self::DeltaSnapshots => "snapshots",
        }
    }

    /// Its name in a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::Snapshots(Scheme::Mirror) => "Mirror model",
            Self::Snapshots(Scheme::MirrorUnreliable) => "Mirror unreliable model",
            Self::Snapshots(Scheme::MirrorHybrid) => "Mirror hybrid model",
            Self::Snapshots(Scheme::Lightyear) => "Lightyear model",
            Self::Snapshots(Scheme::Fiedler) => "Fiedler model",
            Self::Snapshots(Scheme::Geckos) => "geckos model",
            Self::Dis => "DIS model",
            Self::DeltaSnapshots => "snapshot netcode",
        }
    }

    /// The peer with its default settings for this link.
    pub fn at_defaults(self, link: &Link) -> Model {
        match self {
            Self::Snapshots(scheme) => Model::Snapshots(Snapshots::at_defaults(scheme, link)),
            Self::Dis => Model::Dis(Dis::default()),
            Self::DeltaSnapshots => Model::DeltaSnapshots(DeltaSnapshots::at_defaults(link)),
        }
    }
}

impl FromStr for Peer {
    type Err = UnknownPeer;

    fn from_str(name: &str) -> Result<Self, UnknownPeer> {
        Self::ALL.into_iter().find(|peer| peer.id().eq_ignore_ascii_case(name)).ok_or_else(|| UnknownPeer(name.into()))
    }
}

impl Model {
    /// Plays the poses of `trace` through the model and the link.
    pub fn run(&self, trace: &Trace, link: Link) -> Playout {
        self.run_with(trace, &Declarations::default(), link)
    }

    /// The same with these extra numbers and channels too.
    pub fn run_with(&self, trace: &Trace, declared: &Declarations, link: Link) -> Playout {
        match self {
            Self::Snapshots(snapshots) => snapshots.run(trace, declared, link),
            Self::Dis(dis) => dis.run(trace, declared, link),
            Self::DeltaSnapshots(snapshots) => snapshots.exchange_with(trace, declared, link).0,
        }
    }

    /// How far behind the sender's present it draws.
    pub fn delay(&self) -> Duration {
        match self {
            Self::Snapshots(snapshots) => Duration::from_millis(snapshots.delay_ms),
            Self::Dis(_) => Duration::ZERO,
            Self::DeltaSnapshots(snapshots) => Duration::from_millis(snapshots.delay_ms),
        }
    }

    /// Whether its acknowledgements are modelled. If not, they count as free.
    pub fn has_acknowledgements(&self) -> bool {
        matches!(self, Self::DeltaSnapshots(_))
    }

    /// Whether it has a wire format. geckos leaves that to the game, so its packets have no size.
    pub fn has_codec(&self) -> bool {
        !matches!(self, Self::Snapshots(Snapshots { scheme: Scheme::Geckos, .. }))
    }
}
