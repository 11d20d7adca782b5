//! The end that knows the truth.

mod agreement;
mod audience;
mod budget;
mod channels;
mod congestion;
mod control;
mod decide;
mod delivery;
mod encode;
mod entity;
mod entries;
mod glimpses;
mod head;
mod interest;
mod joints;
mod link;
mod pack;
mod pressure;
mod review;
mod rewind;
mod riders;
mod sample;
mod status;
mod stream;
mod tick;
mod tier;
mod timer;
mod trail;
mod urgency;
mod view;
mod viewer;
mod viewers;
mod workers;
mod world;
mod wrapping_millis;

use glam::DVec3;

use self::encode::Published;
use self::interest::InterestIndex;
pub use self::pack::{Outbox, Packer};
pub use self::rewind::{Rewound, TokenError};
use self::sample::SampleClock;
pub use self::view::Interest;
use self::viewers::Viewers;
use self::workers::Worker;
use self::world::{LinkChanges, World};
use crate::config::{Config, ConfigError, shifted, within};
use crate::seams::predict::NeighbourIndex;
use crate::values::time_scale::TimeScale;
use crate::values::{ChannelId, EntityId, Kind, State, StateError, Time, ViewerId};

/// Watches entities' true states, and makes packets for each viewer when its prediction would be wrong.
///
/// In each network tick:
/// 1. [`receive`](Self::receive) the viewers' acknowledgements;
/// 2. [`update`](Self::update) each entity (more often than the tick does no harm);
/// 3. [`tick`](Self::tick), or on a large server [`tick_parallel`](Self::tick_parallel);
/// 4. send every [`packet`](Self::packet) for each viewer, unreliably.
///
/// Every `now` is on one clock of the game's choosing, which runs in real time and never backwards.
#[derive(Debug)]
pub struct Sender {
    pub(crate) world: World,
    viewers: Viewers,
    packer: Packer,
    interest: InterestIndex,
    clock: SampleClock,
    neighbours: NeighbourIndex,
    published: Published,
    /// One for each thread that has worked at once.
    workers: Vec<Worker>,
    changes: LinkChanges,
    /// What the game has shifted its origin by. The wire keeps the first origin.
    origin: DVec3,
}

/// Why a sender refused a call. A refused call changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The state cannot be used.
    #[error("{0}: {1}")]
    BadState(EntityId, StateError),
    /// It has not been spawned, or has been despawned.
    #[error("{0} has not been spawned")]
    UnknownEntity(EntityId),
    /// It is still alive.
    #[error("{0} has already been spawned")]
    AlreadySpawned(EntityId),
    /// It has not been added, or has been removed.
    #[error("{0} has not been added")]
    UnknownViewer(ViewerId),
    /// The configured limit on entities is reached.
    #[error("there are already {0} entities, which is the configured limit")]
    TooManyEntities(usize),
    /// The state is earlier than the entity's last.
    #[error("the state of {0} is older than its last one")]
    OutOfOrder(EntityId),
    /// The entity would be its own ancestor, or something would have more than three.
    #[error("that parent for {0} would make a cycle, or a chain of more than three parents")]
    BadParent(EntityId),
    /// The entity's kind does not declare that channel.
    #[error("the kind of {0} has no channel whose name has the hash {hash}", hash = .1.to_bits())]
    UnknownChannel(EntityId, ChannelId),
    /// The values are not as many as the kind's channels.
    #[error("{entity} was given {given} values for its {declared} channels")]
    ChannelCount {
        /// Which entity.
        entity: EntityId,
        /// How many values were given.
        given: usize,
        /// How many channels its kind has.
        declared: usize,
    },
    /// The channel cannot hold the value.
    #[error(
        "the channel `{channel}` of {entity} takes a {}number from {least} to {most}, not {value}",
        if *.is_whole { "whole " } else { "" }
    )]
    BadChannel {
        /// Which entity.
        entity: EntityId,
        /// The channel's name.
        channel: String,
        /// What was given.
        value: f64,
        /// The least allowed.
        least: f64,
        /// The most allowed.
        most: f64,
        /// Whether it must be a whole number.
        is_whole: bool,
    },
    /// The entity's kind has no [rig](crate::Replication::rig).
    #[error("the kind of {0} has no rig")]
    NoRig(EntityId),
    /// The index is past the rig's last joint.
    #[error("the rig of {0} has no joint {1}")]
    UnknownJoint(EntityId, usize),
    /// A joint's state cannot be used.
    #[error("joint {1} of {0}: {2}")]
    BadJoint(EntityId, usize, StateError),
    /// A joint is over a kilometre from its entity.
    #[error("joint {1} of {0} is over 1 km from it; give joints in the entity's own space")]
    FarJoint(EntityId, usize),
    /// No viewer [controls](Sender::set_controller) the entity.
    #[error("{0} has no controller")]
    NotControlled(EntityId),
    /// A number is outside its range.
    #[error(transparent)]
    Setting(#[from] ConfigError),
}

impl Sender {
    /// A sender with no entities and no viewers.
    pub fn new(config: &Config) -> Self {
        Self {
            world: World::new(config),
            viewers: Viewers::default(),
            packer: Packer::new(),
            interest: InterestIndex::default(),
            clock: SampleClock::default(),
            neighbours: NeighbourIndex::default(),
            published: Published::default(),
            workers: Vec::new(),
            changes: Vec::new(),
            origin: DVec3::ZERO,
        }
    }

    /// Starts an entity's life. The id may be one that was despawned, even in this tick.
    ///
    /// An entity that is despawned before the next tick is never sent.
    pub fn spawn(&mut self, now: Time, entity: EntityId, kind: Kind, state: &State) -> Result<(), SendError> {
        let state = self.checked(entity, state)?;
        self.world.spawn(self.game_time(now), entity, kind, &state)
    }

    /// Gives an entity's true state, in the world even if it has a parent.
    ///
    /// An entity that gets no state for two seconds is taken to have stopped. One that jumps further than it could
    /// have travelled (50 tolerances, plus 100 m/s, plus twice its speed) is taken to have teleported.
    pub fn update(&mut self, now: Time, entity: EntityId, state: &State) -> Result<(), SendError> {
        let state = self.checked(entity, state)?;
        self.world.observe(self.game_time(now), entity, &state, false)
    }

    /// Gives a state that the entity did not travel to. Viewers jump to it, with no blending.
    ///
    /// If a viewer owns the entity, its [`epoch`](Self::epoch) goes up, so that the owner's older states can be
    /// ignored.
    pub fn teleport(&mut self, now: Time, entity: EntityId, state: &State) -> Result<(), SendError> {
        let state = self.checked(entity, state)?;
        self.world.observe(self.game_time(now), entity, &state, true)
    }

    /// Ends an entity's life. Its children stay where they are, with no parent.
    pub fn despawn(&mut self, now: Time, entity: EntityId) -> Result<(), SendError> {
        self.world.despawn(now, entity)
    }

    /// Replicates an entity relative to another, so that a rider does not slip on its platform.
    ///
    /// A rider that gets no states keeps its place on its parent, and is carried along.
    pub fn set_parent(&mut self, entity: EntityId, parent: Option<EntityId>) -> Result<(), SendError> {
        self.world.set_parent(entity, parent)
    }

    /// Hands an entity to a viewer, or with `None` takes it back, and returns the new epoch.
    ///
    /// The owner gets [`Event::Granted`](crate::Event::Granted), and no poses until it loses the entity.
    pub fn set_owner(&mut self, entity: EntityId, owner: Option<ViewerId>) -> Result<u32, SendError> {
        self.world.set_owner(entity, owner, false)
    }

    /// How many times authority over an entity has changed.
    pub fn epoch(&self, entity: EntityId) -> Result<u32, SendError> {
        Ok(self.world.living(entity)?.identity.epoch)
    }

    /// On an owner's own sender: marks the entity's states from now on as made under this epoch.
    pub fn set_epoch(&mut self, entity: EntityId, epoch: u32) -> Result<(), SendError> {
        self.world.set_epoch(entity, epoch)
    }

    /// Says that the game has moved its origin by `offset`, so that positions are now that much smaller.
    ///
    /// Nothing is sent. Each end shifts its own origin when it likes.
    pub fn shift_origin(&mut self, offset: [f64; 3]) -> Result<(), SendError> {
        self.origin = shifted(self.origin, offset)?;
        Ok(())
    }

    /// Runs the game clock at `speed` times real time, from 0 (paused) to 64. Velocities stay in game time.
    pub fn set_speed(&mut self, now: Time, speed: f64) -> Result<(), SendError> {
        within("game speed", speed, 0.0..=TimeScale::FASTEST)?;
        self.world.set_speed(now, speed);
        Ok(())
    }

    /// The game clock, which receivers draw by. It equals `now` until [`set_speed`](Self::set_speed) is called.
    pub fn game_time(&self, now: Time) -> Time {
        self.world.time_scale.game_time(now)
    }

    /// What it was made with.
    pub fn config(&self) -> &Config {
        &self.world.config
    }

    fn checked(&self, entity: EntityId, state: &State) -> Result<State, SendError> {
        state.validate().map_err(|cause| SendError::BadState(entity, cause))?;
        let mut state = *state;
        state.position = (DVec3::from(state.position) + self.origin).into();
        Ok(state)
    }
}
