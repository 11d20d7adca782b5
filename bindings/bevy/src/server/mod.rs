//! The server: it sends entities to its viewers, and receives those that they own.

mod control;
mod entities;
mod ownership;
mod scales;
mod viewers;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use forerun::{ConnectionStats, EntityStats, Receiver, Sender, Token, TokenError};

pub use self::control::{ControlledBy, Controlling, LastInput};
pub use self::entities::ReplicateTransform;
pub(crate) use self::entities::Sent;
#[cfg(feature = "record")]
pub(crate) use self::ownership::Claim;
pub use self::ownership::{OwnedBy, Owns};
use self::scales::ScaleHistory;
pub(crate) use self::viewers::Peer;
pub use self::viewers::{Focus, Viewer};
use crate::ids::entity_of;
use crate::{ForerunPlugin, ForerunSystems, entity_id, viewer_id};

/// The server's sender, and a receiver for what each [`Viewer`] owns.
#[derive(Resource, Debug)]
pub struct ForerunServer {
    pub(crate) sender: Sender,
    pub(crate) peers: EntityHashMap<Peer>,
    scales: ScaleHistory,
    pub(crate) settings: ForerunPlugin,
    now: forerun::Time,
}

/// What a viewer saw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Seen {
    /// The token's target. It may have been despawned since.
    pub entity: Entity,
    /// Where it was drawn in the world, to a millimetre. The scale is 1.
    pub transform: Transform,
    /// Its true scale in the world at the drawn time.
    pub scale: Vec3,
    /// The same in forerun's terms, with the drawn time, the extra numbers and the true pose.
    pub rewound: forerun::Rewound,
}

impl ForerunServer {
    pub(crate) fn new(settings: &ForerunPlugin) -> Self {
        Self {
            sender: Sender::new(&settings.down),
            peers: default(),
            scales: default(),
            settings: settings.clone(),
            now: default(),
        }
    }

    /// Rebuilds what a viewer drew when it made this [token](crate::ForerunClient::token), to test its shot against.
    pub fn rewind(&self, viewer: Entity, token: &Token) -> Result<Seen, TokenError> {
        self.seen(self.sender.rewind(self.now, viewer_id(viewer), token)?)
    }

    /// Where the token's target really was at the drawn time. It is the fallback for [`TokenError::ImpossibleOffset`].
    pub fn rewind_to_truth(&self, viewer: Entity, token: &Token) -> Result<Seen, TokenError> {
        self.seen(self.sender.rewind_to_truth(self.now, viewer_id(viewer), token)?)
    }

    fn seen(&self, rewound: forerun::Rewound) -> Result<Seen, TokenError> {
        let spot = self.settings.units.spot(rewound.pose.position, rewound.pose.orientation);
        let entity = entity_of(rewound.entity.0).ok_or(TokenError::NotHeld)?;
        let scale = self.scales.at(entity, rewound.time);
        Ok(Seen { entity, transform: spot.applied_to(Transform::IDENTITY), scale, rewound })
    }

    /// Bytes, round trip and loss on the way to a viewer.
    pub fn stats(&self, viewer: Entity) -> Option<ConnectionStats> {
        self.sender.stats(viewer_id(viewer)).ok()
    }

    /// Bytes, updates and corrections for one entity on the way to a viewer.
    pub fn entity_stats(&self, viewer: Entity, entity: Entity) -> Option<EntityStats> {
        self.sender.entity_stats(viewer_id(viewer), entity_id(entity)).ok()
    }

    /// The sender, whose ids are those of [`entity_id`] and [`viewer_id`].
    pub fn sender(&self) -> &Sender {
        &self.sender
    }

    /// The sender, for each viewer's interest and budget. Leave entities, viewers, owners and ticks to the plugin.
    pub fn sender_mut(&mut self) -> &mut Sender {
        &mut self.sender
    }

    /// What a viewer has sent of the entities that it owns.
    pub fn receiver(&self, viewer: Entity) -> Option<&Receiver> {
        self.peers.get(&viewer).map(|peer| &peer.receiver)
    }
}

/// After the sender has been given this frame's states, and before it ticks.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BeforeTick;

pub(crate) fn plugin(app: &mut App) {
    app.configure_sets(
        PostUpdate,
        BeforeTick.after_ignore_deferred(entities::sample).before_ignore_deferred(viewers::send),
    )
    .add_systems(PreUpdate, viewers::receive.in_set(ForerunSystems::Receive))
    .add_systems(PreUpdate, (ownership::take_claims, ownership::take_pulses).chain().in_set(ForerunSystems::Draw))
    .add_systems(
        PostUpdate,
        (entities::sample, control::follow_controllers, viewers::send)
            .chain_ignore_deferred()
            .in_set(ForerunSystems::Send),
    );
}
