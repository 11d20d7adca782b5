//! Turns an entity's states into a [`Motion`], from the past only.

use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Classical;
use super::rate_filter::RateFilter;
use crate::values::math::{limited, share};
use crate::values::{Freedom, Motion, Placement, State, Time};

/// A motion that has matched one classical predictor for this long is taken to be scripted or in free flight.
const LAW_HOLDS_AFTER_S: f32 = 0.3;
/// In m/s² and rad/s²: above rounding noise, and below anything that a player does.
const LAW_SLACK: f32 = 0.1;
/// In m/s and rad/s.
const STILL_SPEED: f32 = 0.01;
/// A given spin cannot be checked if it turns more radians than this between two states.
const ALIASED: f32 = 2.0;
/// For this long after a snap, a viewer's history may still reach back over it.
const SNAP_S: f32 = 0.1;
/// In metres and radians: hard to see on a car or a running player.
pub(crate) const DEFAULT_TOLERANCES: [f32; 2] = [0.1, 10_f32.to_radians()];

/// How many seconds each estimate looks back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Windows {
    /// For a velocity that the game does not give.
    pub velocity: f32,
    /// For the acceleration.
    pub acceleration: f32,
    /// For the average that the trend is taken against.
    pub trend: f32,
}

impl Default for Windows {
    /// The velocity window is one step at usual frame rates, and averages several if states come a millisecond apart.
    fn default() -> Self {
        Self { velocity: 0.016, acceleration: 0.03, trend: 0.3 }
    }
}

/// Running estimates for one entity.
#[derive(Clone, Debug)]
pub struct Tracker {
    motion: Motion,
    /// The newest state's pose, before any smoothing.
    pose: (DVec3, Quat),
    /// For position and for rotation.
    filters: [RateFilter; 2],
    tolerances: [f32; 2],
    /// The newest state's rates, which may not be believed.
    given: [Vec3; 2],
    is_velocity_given: bool,
    /// States since the last reset, up to 3.
    seen: u8,
    mean_velocity: Vec3,
    last_acceleration: Vec3,
    /// For each of [`Classical::MOVING`], for how many seconds it has matched every step.
    law_held_for: [f32; 3],
    still_for: Option<f32>,
    step: f32,
    usual_step: f32,
    /// If it has been halted since its last state: that state's time, and whether it was at rest anyway.
    halted: Option<(Time, bool)>,
}

impl Default for Tracker {
    fn default() -> Self {
        Self::new(DEFAULT_TOLERANCES)
    }
}

impl Tracker {
    /// The `tolerances`, in metres and radians, say what counts as abrupt, as noise and as slow.
    pub(crate) fn new(tolerances: [f32; 2]) -> Self {
        Self {
            motion: Motion::default(),
            pose: Default::default(),
            filters: RateFilter::pair(),
            tolerances,
            given: Default::default(),
            is_velocity_given: false,
            seen: 0,
            mean_velocity: Vec3::ZERO,
            last_acceleration: Vec3::ZERO,
            law_held_for: [0.0; 3],
            still_for: None,
            step: 0.0,
            usual_step: 0.0,
            halted: None,
        }
    }

    /// The newest estimate.
    pub fn motion(&self) -> &Motion {
        &self.motion
    }

    pub(crate) fn has_state(&self) -> bool {
        self.seen > 0
    }

    /// Whether its velocity is known, if the newest state was `state`.
    pub(crate) fn has_rates(&self, state: &State) -> bool {
        self.seen > 1 || state.velocity.is_some()
    }

    /// Takes the entity to have stopped where it was, at least `still_s` seconds ago.
    pub(crate) fn halt(&mut self, time: Time, still_s: f32) {
        self.halted.get_or_insert((self.motion.time, self.still_for.is_some()));
        let known_s = self.still_for.map_or(0.0, |seconds| seconds + time.secs_since(self.motion.time) as f32);
        let placement = &mut self.motion.placement;
        *placement = Placement { position: self.pose.0, orientation: self.pose.1, ..Placement::default() };
        (self.motion.time, self.still_for) = (time, Some(known_s.max(still_s)));
    }

    /// Forgets the past, as after a teleport.
    pub fn reset(&mut self) {
        self.seen = 0;
    }

    /// Whether the entity is at rest.
    pub fn is_still(&self) -> bool {
        self.still_for.is_some()
    }

    /// For how long the entity has not moved, if it is not moving.
    pub(crate) fn still_for(&self) -> Option<f32> {
        self.still_for
    }

    /// Whether the estimate is not the newest state's own pose.
    pub(crate) fn is_smoothed(&self) -> bool {
        (self.motion.placement.position, self.motion.placement.orientation) != self.pose
    }

    /// Whether its velocity is the game's own.
    pub(crate) fn is_velocity_given(&self) -> bool {
        self.is_velocity_given
    }

    /// For position and for rotation: whether it has just jumped, and did not go on that way.
    pub(crate) fn has_snapped(&self) -> [bool; 2] {
        self.filters.each_ref().map(|filter| filter.snapped.is_some_and(|seconds| seconds <= SNAP_S))
    }

    /// Likewise, whether it is changing steadily, but too slowly for the usual grid to show that.
    pub(crate) fn is_slow(&self) -> [bool; 2] {
        self.filters.each_ref().map(RateFilter::is_slow)
    }

    /// The part of its spin that has not lasted.
    pub(crate) fn sudden_spin(&self) -> Vec3 {
        let spin = self.motion.placement.angular_velocity;
        spin - limited(spin, self.filters[1].steady_rate)
    }

    /// Seconds between the last two states.
    pub(crate) fn step(&self) -> f32 {
        self.step
    }

    /// The same, unless the step before was shorter or at rest. One long gap is no habit.
    pub(crate) fn usual_step(&self) -> f32 {
        self.usual_step
    }

    /// The classical predictor that the motion has matched exactly, for a while or since its first state.
    pub(crate) fn law(&self) -> Option<Classical> {
        self.law_held_for(LAW_HOLDS_AFTER_S)
    }

    /// The same, if the while is this many seconds.
    pub(crate) fn law_held_for(&self, seconds: f32) -> Option<Classical> {
        let holds = |index: &usize| self.law_held_for[*index] >= seconds.max(2.5 * self.step);
        (0..3).find(holds).map(|index| Classical::MOVING[index])
    }

    /// Whether the last two steps had much the same acceleration, unlike an impact or a sudden stop.
    pub(crate) fn is_accelerating_smoothly(&self) -> bool {
        let acceleration = self.motion.acceleration;
        acceleration.distance(self.last_acceleration) <= 0.7 * acceleration.length()
    }

    /// Takes a valid state, no earlier than the last.
    pub fn observe(&mut self, time: Time, state: &State, windows: &Windows) {
        let before = self.motion;
        let (last_time, was_still) = self.halted.take().unwrap_or((before.time, self.is_still()));
        let step = time.secs_since(last_time) as f32;
        let motion = &mut self.motion;
        motion.time = time;
        motion.inputs = std::array::from_fn(|index| state.inputs().get(index).copied().unwrap_or(0.0));
        let last = self.pose;
        self.pose.0 = state.position.into();
        if let Some(orientation) = state.orientation {
            self.pose.1 = Quat::from_array(orientation).normalize();
            motion.freedom = motion.freedom.max(Freedom::of(self.pose.1));
        }
        let (old, new) = (before.placement, &mut motion.placement);
        (new.position, new.orientation) = self.pose;
        let rates = [state.velocity, state.angular_velocity].map(|rate| rate.map(Vec3::from));
        let earlier = std::mem::replace(&mut self.given, rates.map(Option::unwrap_or_default));
        if self.seen == 0 {
            return self.start(state);
        } else if step <= 0.0 {
            new.velocity = rates[0].unwrap_or(old.velocity);
            return self.note_stillness(0.0, last.0 == self.pose.0);
        }

        let turned = if last.1 == self.pose.1 { Vec3::ZERO } else { motion.freedom.turn_between(last.1, self.pose.1) };
        let is_aliased = self.given[1].length() * step > ALIASED;
        let turned = if is_aliased { self.given[1] * step } else { turned };
        let moves = [(self.pose.0 - last.0).as_vec3(), turned];
        let [along, about] = [0, 1].map(|channel| {
            let given = rates[channel].map(|rate| [earlier[channel], rate]);
            self.filters[channel].observe(moves[channel], step, given, self.tolerances[channel])
        });
        new.position += along.offset.as_dvec3();
        if about.offset != Vec3::ZERO {
            new.orientation = motion.freedom.turn(new.orientation, about.offset);
        }
        let weight = if self.seen == 1 { share(step, 0.004) } else { share(step, windows.velocity) };
        [new.velocity, new.angular_velocity] = [(old.velocity, along), (old.angular_velocity, about)]
            .map(|(old, new)| if new.is_given { new.rate } else { old.lerp(new.rate, weight) });
        self.is_velocity_given = along.is_given;

        // An estimated velocity exists only from the second state, so the first change in it means nothing.
        if self.seen == 1 && state.velocity.is_none() {
            self.mean_velocity = new.velocity;
        } else {
            let acceleration = (new.velocity - old.velocity) / step;
            self.last_acceleration = before.acceleration;
            motion.acceleration = before.acceleration.lerp(acceleration, share(step, windows.acceleration));
            self.mean_velocity = self.mean_velocity.lerp(new.velocity, step / (step + windows.trend));
            motion.trend = new.velocity - self.mean_velocity;
            self.note_laws(&before, acceleration, step, state.angular_velocity.is_some());
        }
        self.usual_step = if was_still { 0.0 } else { step.min(self.step) };
        self.note_stillness(step, along.moved.max(about.moved) <= STILL_SPEED * step);
        self.step = step;
        self.seen = (self.seen + 1).min(3);
    }

    /// Starts from a placement whose rates are known.
    pub(crate) fn restart(&mut self, time: Time, placement: &Placement, state: &State, windows: &Windows) {
        self.reset();
        self.observe(time, &state.with_velocity(placement.velocity()), windows);
        (self.motion.placement.angular_velocity, self.given[1]) =
            (placement.angular_velocity, placement.angular_velocity);
    }

    fn start(&mut self, state: &State) {
        let placement = &mut self.motion.placement;
        placement.velocity = state.velocity.map_or(Vec3::ZERO, Vec3::from);
        placement.angular_velocity = state.angular_velocity.map_or(Vec3::ZERO, Vec3::from);
        (self.mean_velocity, self.is_velocity_given) = (placement.velocity, state.velocity.is_some());
        self.filters = RateFilter::pair();
        (self.motion.acceleration, self.motion.trend, self.last_acceleration) = (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
        self.law_held_for = [f32::INFINITY, 0.0, 0.0];
        (self.seen, self.step, self.usual_step, self.still_for) = (1, 0.0, 0.0, None);
        self.note_stillness(0.0, true);
    }

    fn note_laws(&mut self, before: &Motion, acceleration: Vec3, step: f32, spin_is_given: bool) {
        let (old, new) = (before.placement, self.motion.placement);
        let slack = LAW_SLACK + 0.005 * new.velocity.length();
        let spin_is_known = spin_is_given || self.seen > 1;
        let spin_holds = !spin_is_known || new.angular_velocity.distance(old.angular_velocity) <= LAW_SLACK * step;
        let centripetal = (Vec3::Y * new.angular_velocity.y).cross((old.velocity + new.velocity) / 2.0);
        for (since, expected) in self.law_held_for.iter_mut().zip([Vec3::ZERO, before.acceleration, centripetal]) {
            let holds = spin_holds && acceleration.distance(expected) <= slack;
            *since = if holds { *since + step } else { 0.0 };
        }
    }

    fn note_stillness(&mut self, step: f32, stayed: bool) {
        let placement = &self.motion.placement;
        let slow = placement.velocity.length().max(placement.angular_velocity.length()) <= STILL_SPEED;
        // A game that gives a velocity of zero says that the entity has stopped, though it moved on the way there.
        let stopped = placement.velocity == Vec3::ZERO && placement.angular_velocity == Vec3::ZERO;
        self.still_for = match self.still_for {
            Some(seconds) if slow && stayed => Some(seconds + step),
            _ if stopped || slow && stayed => Some(0.0),
            _ => None,
        };
    }
}
