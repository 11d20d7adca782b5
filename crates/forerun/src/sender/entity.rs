//! One entity on a sender. Nothing here depends on who sees it.

use glam::{DVec3, Quat, Vec3};

use super::channels::Channels;
use super::joints::Joints;
use super::riders::Ride;
use super::status::Status;
use super::stream::{Miss, Stream, UpdateId};
use super::trail::{Knot, Trail, TrailSize};
use super::world::Index;
use crate::config::{KindRules, MAX_TIERS};
use crate::protocol::wire::channels::Code;
use crate::protocol::wire::update::{Identity, Predicted, Update};
use crate::seams::predict::Memory;
use crate::seams::predict::batch::CurveKind;
use crate::seams::predict::selector::{CurveChoice, CurveSelector};
use crate::seams::predict::tracker::Tracker;
use crate::values::rig::HAS_RIGS;
use crate::values::{EntityId, Kind, MAX_HINTS, Motion, Placement, State, Time};

/// An entity that gets no state for this long has been put to sleep by the game. If its states are always far apart,
/// the time counts from when the next was due.
pub(super) const ASLEEP_AFTER_S: f32 = 2.0;
/// After this long at rest, an entity has had its last update, however finely it is placed.
pub(super) const SETTLED_AFTER_S: f32 = 1.0;
/// A jump is a teleport if it is longer than a sudden burst of this many m/s explains.
const BURST_SPEED: f32 = 100.0;
/// A first update is dated back to the spawn, if that was at most this long ago.
const BACKDATE_LIMIT_S: f32 = 0.25;
/// No viewer draws this far back, at any game speed.
const BLANK_AGE_MS: i64 = 1 << 24;

#[derive(Debug)]
pub(crate) struct Entity {
    pub(super) streams: [Option<Box<Stream>>; MAX_TIERS],
    /// How many viewers see it in each tier.
    pub audience: [u32; MAX_TIERS],
    /// Tiers that need a new update, because a viewer that has joined them holds a later one.
    pub overdue: [bool; MAX_TIERS],
    /// Without the freedom and the levels, which each update fills in.
    pub identity: Identity,
    /// The index of its rules in the config.
    pub rules: usize,
    pub in_world: Tracker,
    pub(super) ride: Option<Box<Ride>>,
    pub(super) trail: Trail,
    pub(super) channels: Option<Box<Channels>>,
    joints: Option<Box<Joints>>,
    /// The time of its newest update in any tier, which may not have been pushed yet.
    last_ms: Option<i64>,
    /// When and where it was spawned.
    pub birth: (Time, DVec3),
    pub children: Vec<Index>,
    /// Its place among its parent's.
    pub child_number: u32,
    /// How many viewers refer to it, seeing it or not.
    pub links: u32,
    pub ended_ms: Option<i64>,
    /// A kind that is sent as samples has none.
    curve_state: Option<Box<CurveState>>,
}

/// What it takes to make updates that carry a curve.
#[derive(Debug, Default)]
pub(super) struct CurveState {
    pub selector: CurveSelector,
    pub memory: Memory,
    pub hints: [i16; MAX_HINTS],
}

impl Entity {
    pub fn new(id: EntityId, life: u64, kind: Kind, rules: &KindRules, birth: (Time, DVec3)) -> Self {
        Self {
            streams: Default::default(),
            audience: [0; MAX_TIERS],
            overdue: [false; MAX_TIERS],
            identity: Identity { entity: id, life, kind, ..Identity::default() },
            rules: rules.index,
            in_world: Tracker::new(rules.tolerances()),
            ride: None,
            trail: Trail::default(),
            channels: Channels::new(&rules.codec.channels, birth.0),
            joints: Joints::new(rules),
            last_ms: None,
            birth,
            children: Vec::new(),
            child_number: 0,
            links: 0,
            ended_ms: None,
            curve_state: None,
        }
    }

    pub fn has_audience(&self) -> bool {
        self.audience != [0; MAX_TIERS]
    }

    pub(super) fn joints(&mut self) -> Option<&mut Joints> {
        self.joints.as_deref_mut().filter(|_| HAS_RIGS)
    }

    /// Whether a tier's viewers expect more samples of its joints.
    pub fn has_moving_joints(&self, tier: u8) -> bool {
        HAS_RIGS && self.joints.as_ref().is_some_and(|joints| joints.is_moving(tier))
    }

    /// Makes `predicted` a tier's newest update, with the channels and joints as they are now.
    pub(super) fn push(&mut self, tier: u8, predicted: &Predicted, miss: Miss, kept: usize) -> &Stream {
        let Self { streams, channels, joints, .. } = self;
        channels.iter_mut().for_each(|channels| channels.age(predicted.update.time_ms));
        let (codes, decided) = channels.as_ref().map_or((&[][..], 0), |all| (&all.codes, all.decided));
        let (stream, count) = (&mut streams[usize::from(tier)], codes.len());
        let joints = joints.as_mut().filter(|_| HAS_RIGS);
        let codes = joints.map_or(codes, |joints| joints.codes(tier, predicted.update.time_ms, codes));
        stream.iter_mut().for_each(|stream| stream.push(predicted, (codes, decided), miss, kept));
        stream.get_or_insert_with(|| Box::new(Stream::new(tier, *predicted, codes, count)))
    }

    pub fn channel_codes(&self) -> &[Code] {
        self.channels.as_ref().map_or(&[], |channels| &channels.codes)
    }

    pub(super) fn stream(&self, tier: u8) -> Option<&Stream> {
        self.streams[usize::from(tier)].as_deref()
    }

    pub(super) fn stream_of(&self, id: UpdateId) -> &Stream {
        self.stream(id.tier()).expect("a stream lasts as long as its entity")
    }

    /// The estimates in the frame that updates use.
    pub fn tracker(&self) -> &Tracker {
        self.ride.as_ref().map_or(&self.in_world, |ride| &ride.tracker)
    }

    pub(super) fn curve_state_and_tracker(&mut self) -> (&mut CurveState, &Tracker) {
        (self.curve_state.get_or_insert_default(), self.ride.as_ref().map_or(&self.in_world, |ride| &ride.tracker))
    }

    /// The kind of curve that an update made now would carry.
    pub fn choose_curve(&self, rules: &KindRules) -> CurveChoice {
        let fresh = CurveSelector::default();
        self.curve_state.as_ref().map_or(&fresh, |state| &state.selector).choose(self.tracker(), &rules.prediction)
    }

    /// What an update made now would say.
    pub fn motion(&self) -> Motion {
        let hints = self.curve_state.as_ref().map_or([0; MAX_HINTS], |state| state.hints);
        Motion { hints, ..*self.tracker().motion() }
    }

    /// What to put in an update. The first starts at the spawn, not the tick after, so that a shot leaves its muzzle.
    pub fn motion_to_send(&self, rules: &KindRules) -> Motion {
        let (motion, (born, birthplace)) = (self.motion(), self.birth);
        let age = motion.time.secs_since(born) as f32;
        if self.streams.iter().any(Option::is_some) || self.ride.is_some() || age > BACKDATE_LIMIT_S {
            return motion;
        }
        let placement = motion.placement.coasted(-age);
        let is_straight = placement.position.distance(birthplace) <= f64::from(rules.settings.tolerance) / 4.0;
        if is_straight { Motion { time: born, placement, ..motion } } else { motion }
    }

    /// An update that names it and says nothing else, for a viewer that must forget it and may not know it. It is dated
    /// before any other.
    pub fn blank(&self) -> Update {
        let Identity { entity, life, kind, .. } = self.identity;
        Update {
            time_ms: self.birth.0.nearest_millis() - BLANK_AGE_MS,
            identity: Identity { entity, life, kind, ..Identity::default() },
            choice: CurveChoice { curve: CurveKind::Rest, fine: true },
            ..Update::default()
        }
    }

    /// A time for a new update, at or just after `wanted_ms`, and later than all before it.
    pub fn claim_time(&mut self, wanted_ms: i64) -> i64 {
        *self.last_ms.insert(self.last_ms.map_or(wanted_ms, |last| wanted_ms.max(last + 1)))
    }

    pub fn placement(&self) -> &Placement {
        &self.in_world.motion().placement
    }

    /// Where a state puts it, before any smoothing.
    pub(super) fn knot(&self, time: Time, state: &State) -> Knot {
        let orientation =
            state.orientation.map_or(self.placement().orientation, |new| Quat::from_array(new).normalize());
        Knot { time, position: state.position.into(), orientation }
    }

    /// Brings its estimates up to the newest state.
    pub(super) fn catch_up(&mut self, status: &mut Status, rules: &KindRules, trail_size: TrailSize) {
        // A game need not repeat the state of an entity whose joints alone move.
        if let Some(seen) = self.joints().and_then(|joints| joints.seen())
            && self.placement().velocity == Vec3::ZERO
            && self.placement().angular_velocity == Vec3::ZERO
            && !status.is_pending
            && self.ride.is_none()
        {
            status.observed = status.observed.max(seen);
        }
        // A settled entity's time moves on without it.
        if std::mem::take(&mut status.is_pending) || self.in_world.motion().time < status.observed {
            self.observe(status.observed, &status.state, rules, trail_size);
            self.ride.iter_mut().for_each(|ride| ride.is_behind = true);
        }
    }

    pub(super) fn observe(&mut self, time: Time, state: &State, rules: &KindRules, trail_size: TrailSize) {
        self.trail.push(self.knot(time, state), !self.in_world.has_state(), rules.trail_slack(), trail_size);
        if !rules.settings.extras.is_empty() {
            self.trail.push_extras(time, state, trail_size);
        }
        self.in_world.observe(time, state, &rules.codec.tuning.windows);
    }

    /// Whether it cannot have travelled from its `status` to `state` by `time`.
    pub fn is_out_of_reach(&self, status: &Status, time: Time, state: &State) -> bool {
        let speed = self.placement().velocity.length().max(state.velocity.map_or(0.0, |new| Vec3::from(new).length()));
        let travel = (BURST_SPEED + 2.0 * speed) * time.secs_since(status.observed) as f32;
        let reach = f64::from(status.least_jump + travel);
        let is_speed_known = self.in_world.has_rates(&status.state);
        is_speed_known && status.position().distance_squared(state.position.into()) > reach * reach
    }

    pub fn reset(&mut self) {
        self.identity.teleport_count = self.identity.teleport_count.wrapping_add(1);
        self.in_world.reset();
        self.ride.iter_mut().for_each(|ride| ride.tracker.reset());
        self.joints().into_iter().for_each(Joints::reset);
        self.abandon_rounds();
        self.curve_state.iter_mut().for_each(|state| state.memory = Memory::default());
    }

    /// When an entity that is despawned at `time` ends. If it was given a last state then, that is when its curve gets
    /// there, so that a shot ends where it hit and not a frame past that.
    pub fn end_at(&self, time: Time, status: &Status) -> Time {
        let stream = self.streams.iter().flatten().next();
        let Some(stream) = stream.filter(|_| status.observed == time && status.parent.is_none()) else { return time };
        let (drawn, start) = (stream.latest.curve.at(time), stream.latest.curve.start());
        let past_s = -drawn.arm(status.position()).dot(drawn.velocity) / drawn.velocity.length_squared().max(1e-6);
        time.plus_micros((-1e6 * past_s.min(self.in_world.step()).max(0.0)) as i64).max(start.min(time))
    }

    /// Sets the parent's life.
    pub fn attach(&mut self, parent: Option<u64>, tolerances: [f32; 2]) {
        self.identity.parent = parent;
        self.ride = parent.map(|_| Box::new(Ride { tracker: Tracker::new(tolerances), is_behind: true }));
        self.abandon_rounds();
    }

    fn abandon_rounds(&mut self) {
        self.curve_state.iter_mut().for_each(|state| state.selector.abandon_round());
        self.streams.iter_mut().flatten().for_each(|stream| stream.contest.abandon_round());
    }

    /// Stops an entity whose states have stopped, so that its last curve does not run for ever. Says whether it did.
    pub fn fall_asleep(&mut self, time: Time, idle_s: f32) -> bool {
        let tracker = self.ride.as_mut().map_or(&mut self.in_world, |ride| &mut ride.tracker);
        let usual_s = tracker.usual_step();
        let is_asleep = idle_s > ASLEEP_AFTER_S.max((4.0 * usual_s).min(usual_s + ASLEEP_AFTER_S));
        if is_asleep {
            tracker.halt(time, SETTLED_AFTER_S);
        }
        is_asleep
    }
}
