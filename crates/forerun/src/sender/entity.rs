//! One entity on a sender. Nothing here depends on who sees it.

use glam::{DVec3, Vec3};

use super::stream::Stream;
use super::world::Index;
use crate::config::{KindRules, MAX_TIERS};
use crate::protocol::wire::update::Identity;
use crate::seams::predict::Memory;
use crate::seams::predict::sampled::Contest;
use crate::seams::predict::selector::CurveSelector;
use crate::seams::predict::tracker::Tracker;
use crate::values::{EntityId, Kind, MAX_HINTS, Motion, Placement, State, Time};

/// An entity that gets no state for this long, or for a few of its usual steps, has been put to sleep by the game.
const ASLEEP_AFTER_S: f32 = 2.0;
/// A jump is a teleport if it is over this many tolerances longer than a sudden burst of this many m/s explains.
const JUMP_TOLERANCES: f32 = 50.0;
const BURST_SPEED: f32 = 100.0;
/// A first update is dated back to the spawn, if that was at most this long ago.
const BACKDATE_LIMIT_S: f32 = 0.25;

#[derive(Debug)]
pub(crate) struct Entity {
    /// Without the freedom and the levels, which each update fills in.
    pub identity: Identity,
    /// The index of its rules in the config.
    pub rules: usize,
    /// The newest state, and its time.
    pub state: State,
    pub observed: Time,
    /// When and where it was spawned.
    pub birth: (Time, DVec3),
    /// When its epoch was last changed by a change of owner, on the game clock.
    pub handed_over: Option<Time>,
    pub in_world: Tracker,
    /// Fed once a tick, when the parent's state for that tick is known too.
    on_parent: Option<Box<Tracker>>,
    pub parent: Option<Index>,
    pub children: u32,
    pub selector: CurveSelector,
    pub contests: [Contest; MAX_TIERS],
    /// For each tier, the seconds after which its inferred curve is replaced, however well it does.
    pub lifetimes: [f32; MAX_TIERS],
    pub memory: Memory,
    pub hints: [i16; MAX_HINTS],
    /// Whether it must be looked at in the next tick.
    pub is_dirty: bool,
    pub stream: Stream,
    /// How many viewers see it in each tier.
    pub audience: [u32; MAX_TIERS],
    /// Tiers that need a new update, because a viewer that has joined them holds a later one.
    pub overdue: [bool; MAX_TIERS],
    /// How many viewers refer to it, seeing it or not.
    pub links: u32,
    pub ended_ms: Option<i64>,
}

impl Entity {
    pub fn new(id: EntityId, life: u64, kind: Kind, rules: &KindRules) -> Self {
        Self {
            identity: Identity { entity: id, life, kind, ..Identity::default() },
            rules: rules.index,
            state: State::default(),
            observed: Time::ZERO,
            birth: Default::default(),
            handed_over: None,
            in_world: Tracker::default(),
            on_parent: None,
            parent: None,
            children: 0,
            selector: CurveSelector::default(),
            contests: Default::default(),
            lifetimes: [0.0; MAX_TIERS],
            memory: Memory::default(),
            hints: [0; MAX_HINTS],
            is_dirty: true,
            stream: Stream::default(),
            audience: [0; MAX_TIERS],
            overdue: [false; MAX_TIERS],
            links: 0,
            ended_ms: None,
        }
    }

    pub fn has_audience(&self) -> bool {
        self.audience != [0; MAX_TIERS]
    }

    /// The estimates in the frame that updates use.
    pub fn tracker(&self) -> &Tracker {
        self.on_parent.as_deref().unwrap_or(&self.in_world)
    }

    pub fn selector_and_tracker(&mut self) -> (&mut CurveSelector, &Tracker) {
        (&mut self.selector, self.on_parent.as_deref().unwrap_or(&self.in_world))
    }

    /// What an update made now would say.
    pub fn motion(&self) -> Motion {
        Motion { hints: self.hints, ..*self.tracker().motion() }
    }

    /// What to put in an update. The first starts at the spawn, not the tick after, so that a shot leaves its muzzle.
    pub fn motion_to_send(&self, rules: &KindRules) -> Motion {
        let (motion, (born, birthplace)) = (self.motion(), self.birth);
        let age = motion.time.secs_since(born) as f32;
        if !self.stream.is_empty() || self.parent.is_some() || age > BACKDATE_LIMIT_S {
            return motion;
        }
        let placement = motion.placement.coasted(-age);
        let is_straight = placement.position.distance(birthplace) <= f64::from(rules.settings.tolerance) / 4.0;
        if is_straight { Motion { time: born, placement, ..motion } } else { motion }
    }

    pub fn placement(&self) -> &Placement {
        &self.in_world.motion().placement
    }

    pub fn observe(&mut self, time: Time, state: &State, rules: &KindRules) {
        (self.state, self.observed, self.is_dirty) = (*state, time, true);
        if !rules.settings.rotation {
            (self.state.orientation, self.state.angular_velocity) = (None, None);
        }
        self.in_world.observe(time, &self.state, &rules.codec.tuning.windows);
    }

    /// Whether it cannot have travelled to `state` by `time`.
    pub fn is_out_of_reach(&self, time: Time, state: &State, rules: &KindRules) -> bool {
        let speed = self.placement().velocity.length().max(state.velocity.map_or(0.0, |new| Vec3::from(new).length()));
        let travel = (BURST_SPEED + 2.0 * speed) * time.secs_since(self.observed) as f32;
        let reach = f64::from(JUMP_TOLERANCES * rules.settings.tolerance + travel);
        let is_speed_known = self.in_world.has_rates(&self.state);
        is_speed_known && self.placement().position.distance_squared(state.position.into()) > reach * reach
    }

    pub fn reset(&mut self) {
        self.identity.teleport_count = self.identity.teleport_count.wrapping_add(1);
        self.in_world.reset();
        self.on_parent.iter_mut().for_each(|tracker| tracker.reset());
        self.selector.abandon_round();
        self.memory = Memory::default();
    }

    pub fn set_epoch(&mut self, time: Time, epoch: u32) {
        if epoch != self.identity.epoch {
            (self.identity.epoch, self.handed_over, self.is_dirty) = (epoch, Some(time), true);
        }
    }

    /// Sets the parent's index and life.
    pub fn attach(&mut self, parent: Option<(Index, u64)>) {
        (self.parent, self.identity.parent) = parent.unzip();
        self.on_parent = parent.map(|_| Box::default());
        self.selector.abandon_round();
        self.is_dirty = true;
    }

    /// Stops an entity whose states have stopped, so that its last curve does not run for ever.
    pub fn fall_asleep(&mut self, time: Time) {
        let tracker = self.on_parent.as_deref_mut().unwrap_or(&mut self.in_world);
        let idle = time.secs_since(self.observed) as f32;
        if tracker.still_for().is_none() && idle > ASLEEP_AFTER_S.max(4.0 * tracker.step()) {
            tracker.halt(time);
            self.is_dirty = true;
        }
    }

    /// Brings the estimates in the parent's frame up to the newest state.
    pub fn follow(&mut self, parent: &Motion, parent_state: &State, rules: &KindRules) {
        let Some(tracker) = &mut self.on_parent else { return };
        let world = self.in_world.motion();
        if tracker.has_state() && tracker.motion().time >= world.time {
            return;
        }
        // The two need not have states for the same moment.
        let frame = parent.placement.coasted((world.time.secs_since(parent.time) as f32).clamp(-0.25, 0.25));
        let mut local = world.placement.relative_to(&frame);
        let mut state = self.state;
        state.position = local.position();
        state.orientation = state.orientation.map(|_| local.orientation());
        // A rate that is given for one and estimated for the other would not cancel, so then both are estimated.
        let spins = parent_state.orientation.is_none() || parent_state.angular_velocity.is_some();
        state.velocity = state.velocity.filter(|_| spins && parent_state.velocity.is_some()).map(|_| local.velocity());
        state.angular_velocity = state.angular_velocity.filter(|_| spins).map(|_| local.angular_velocity());
        if state.orientation.is_none() {
            local.angular_velocity = Vec3::ZERO;
        }
        if tracker.has_state() || !self.in_world.has_rates(&self.state) {
            tracker.observe(world.time, &state, &rules.codec.tuning.windows);
        } else {
            tracker.restart(world.time, &local, &state, &rules.codec.tuning.windows);
        }
    }
}
