//! A model of a human driver, who heads for one place after another, with a reaction time and imprecise steering.

use std::collections::VecDeque;
use std::f32::consts::PI;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rapier3d::prelude::{Rotation, Vector};

use super::vehicle::{Controls, GRAVITY, VehicleSpec};

/// What a driver sees of their own car.
#[derive(Clone, Copy)]
pub(super) struct CarState {
    pub position: Vector,
    pub rotation: Rotation,
    pub velocity: Vector,
    pub yaw_rate: f32,
}

/// Something to steer round.
#[derive(Clone, Copy)]
pub(super) struct Hazard {
    pub position: Vector,
    pub radius: f32,
}

/// One stretch of driving, to one place.
#[derive(Clone, Copy, Default)]
struct Leg {
    goal: Vector,
    speed: f32,
    ends_at: f32,
    /// Whether a sharp turn on this leg is taken with the handbrake.
    slides: bool,
    is_attentive: bool,
}

/// All times are seconds since the start of the simulation.
#[derive(Clone)]
pub(super) struct Driver {
    random: ChaCha8Rng,
    spec: VehicleSpec,
    /// Beyond this distance from the origin the driver turns back.
    range: f32,
    reaction: f32,
    has_keyboard: bool,
    /// The share of the car's speed and grip that the driver uses.
    aggression: f32,
    leg: Leg,
    /// A slowly drifting error in the heading that the driver wants, in radians.
    wander: f32,
    /// Steering that is wanted but not yet applied. A keyboard driver taps a key whenever enough has built up, so a
    /// gentle turn is a series of taps.
    steering_accumulator: f32,
    next_decision: f32,
    sliding_until: f32,
    reversing_until: f32,
    stunned_until: f32,
    last_moving: f32,
    /// Decisions that are delayed by the reaction time, each with the time at which it takes effect.
    pending: VecDeque<(f32, Controls)>,
    intended: Controls,
    held: Controls,
}

impl Driver {
    pub fn new(seed: u64, spec: VehicleSpec, range: f32) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self {
            spec,
            range,
            reaction: random.random_range(0.15..0.3),
            has_keyboard: random.random_bool(0.5),
            aggression: random.random_range(0.8..1.0),
            random,
            leg: Leg::default(),
            wander: 0.0,
            steering_accumulator: 0.0,
            next_decision: 0.0,
            sliding_until: 0.0,
            reversing_until: 0.0,
            stunned_until: 0.0,
            last_moving: 0.0,
            pending: VecDeque::new(),
            intended: Controls::default(),
            held: Controls::default(),
        }
    }

    /// The controls for the `step` seconds from `now`.
    pub fn controls(
        &mut self,
        now: f32,
        step: f32,
        state: CarState,
        hazards: impl Iterator<Item = Hazard>,
    ) -> Controls {
        if now >= self.next_decision {
            let pause = self.random.random_range(0.06..0.18);
            self.next_decision = now + pause;
            let decision = self.decide(now, pause, state, hazards);
            self.pending.push_back((now + self.reaction, decision));
        }
        while let Some((_, decision)) = self.pending.pop_front_if(|(due, _)| *due <= now) {
            self.intended = decision;
        }
        // A key is down or up at once; a thumb takes a moment to move a stick.
        let share = if self.has_keyboard { 1.0 } else { step / 0.08 };
        self.held.steer += (self.intended.steer - self.held.steer) * share;
        self.held.throttle += (self.intended.throttle - self.held.throttle) * share;
        let eight_bits = |axis: f32| (axis * 127.0).round() / 127.0 + 0.0;
        Controls {
            steer: eight_bits(self.held.steer),
            throttle: eight_bits(self.held.throttle),
            handbrake: self.intended.handbrake,
        }
    }

    /// After a crash the driver lets go for a moment, then picks somewhere else to go.
    pub fn react_to_crash(&mut self, now: f32) {
        if now > self.stunned_until + 1.0 {
            self.stunned_until = now + self.random.random_range(0.5..1.6);
            self.leg.ends_at = self.stunned_until;
        }
    }

    fn decide(&mut self, now: f32, pause: f32, state: CarState, hazards: impl Iterator<Item = Hazard>) -> Controls {
        let speed = state.velocity.length();
        if now >= self.leg.ends_at || state.position.distance(self.leg.goal) < 8.0 + 0.7 * speed {
            self.leg = self.next_leg(now, state);
        }
        if speed > 1.0 || self.leg.speed == 0.0 {
            self.last_moving = now;
        } else if now > self.last_moving + 1.5 {
            self.reversing_until = now + self.random.random_range(1.2..2.0);
            self.last_moving = self.reversing_until;
        }
        if now < self.stunned_until {
            return Controls::default();
        }
        self.wander += -self.wander * pause + 0.16 * pause.sqrt() * self.random.sample::<f32, _>(StandardNormal);
        let swerve = if self.leg.is_attentive { swerve(state, hazards) } else { None };
        let to_goal = bearing(state, self.leg.goal);
        // People allow for their reaction time, so subtract the angle that the car will turn during it.
        let turn = swerve.unwrap_or(to_goal + self.wander) - state.yaw_rate * self.reaction;
        if now < self.reversing_until {
            return Controls { steer: turn.signum(), throttle: -1.0, handbrake: false };
        }
        if self.leg.slides && turn.abs() > 0.9 && speed > 11.0 {
            self.leg.slides = false;
            self.sliding_until = now + self.random.random_range(0.4..0.9);
        }

        let corner_speed = self.aggression * (self.spec.grip * GRAVITY * 45.0 / to_goal.abs().max(0.05)).sqrt();
        let ahead = state.velocity.dot(state.rotation * Vector::NEG_Z);
        let shortfall = self.leg.speed.min(corner_speed) - ahead;
        let steer = (-1.3 * turn / self.spec.full_yaw_rate(speed.max(4.0))).clamp(-1.0, 1.0);
        let throttle = match self.leg.speed {
            0.0 if ahead < 2.5 => 0.0,
            _ => (0.25 + 0.25 * shortfall).clamp(-1.0, 1.0),
        };
        let handbrake = now < self.sliding_until;
        if self.has_keyboard {
            let key = |axis: f32, threshold: f32| if axis.abs() > threshold { axis.signum() } else { 0.0 };
            self.steering_accumulator = (0.8 * self.steering_accumulator + steer).clamp(-1.2, 1.2);
            let steer = key(self.steering_accumulator, 0.5);
            self.steering_accumulator -= steer;
            Controls { steer, throttle: key(throttle, 0.4), handbrake }
        } else {
            Controls { steer, throttle, handbrake }
        }
    }

    fn next_leg(&mut self, now: f32, state: CarState) -> Leg {
        let widest = if self.random.random_bool(0.35) { PI } else { 1.0 };
        let turn = Rotation::from_rotation_y(self.random.random_range(-widest..widest));
        let mut goal = state.position + turn * state.rotation * Vector::NEG_Z * self.random.random_range(50.0..180.0);
        if goal.length() > self.range {
            goal = turn * state.position.normalize_or_zero() * -self.range * self.random.random::<f32>();
        }
        let stops = now > 5.0 && self.random.random_bool(0.05);
        let pace = self.aggression * self.random.random_range(0.6..1.2);
        Leg {
            goal,
            speed: if stops { 0.0 } else { self.spec.top_speed * pace },
            ends_at: now + self.random.random_range(2.5..8.0),
            slides: self.random.random_bool(0.35),
            is_attentive: self.random.random_bool(0.85),
        }
    }
}

/// Radians to the left of straight ahead.
fn bearing(state: CarState, place: Vector) -> f32 {
    let local = state.rotation.inverse() * (place - state.position);
    (-local.x).atan2(-local.z)
}

/// The turn that clears the nearest hazard in the car's way, if there is one.
fn swerve(state: CarState, hazards: impl Iterator<Item = Hazard>) -> Option<f32> {
    let sight = 6.0 + 1.8 * state.velocity.length();
    let in_the_way = hazards.filter_map(|hazard| {
        let local = state.rotation.inverse() * (hazard.position - state.position);
        let (distance, clearance) = (-local.z, hazard.radius + 3.0);
        let turn = local.x.signum() * (0.2 + (clearance - local.x.abs()) / distance);
        (distance > 0.5 && distance < sight && local.x.abs() < clearance).then_some((distance, turn))
    });
    in_the_way.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, turn)| turn)
}
