//! A simulated person, and the headset that tracks them.

use std::f32::consts::TAU;

use forerun::State;
use forerun_worlds::hands::Player;
use glam::{DVec3, Quat, Vec3};

/// Metres on each axis of each joint of a hand.
const NOISE: f32 = 3e-4;
/// Seconds by which the eyes lead the hands.
const GLANCE: f64 = 0.2;
/// Metres between neighbours.
const SPACING: f32 = 1.2;

/// Someone who stands in a ring, gestures with both hands, and watches the right one.
#[derive(Clone, Debug)]
pub struct Person {
    hands: Player,
    /// Where they stand, facing the middle.
    pub body: State,
}

impl Person {
    /// The one at this `place` of so many, who moves for so many seconds.
    pub fn new(place: usize, places: usize, seconds: f64) -> Self {
        let facing = Quat::from_rotation_y(TAU * place as f32 / places as f32);
        let position = facing * Vec3::Z * (SPACING * places as f32 / TAU);
        let body = State::at(position.as_dvec3().into()).with_orientation(facing.into());
        Self { hands: Player::new(seconds + GLANCE, NOISE, place as u64), body }
    }

    /// Where the joints of `webxr-hands` truly are, in the body's space.
    pub fn truth(&self, time: f64) -> Vec<State> {
        [self.head(time)].into_iter().chain(self.hands.truth(time)).collect()
    }

    /// What the headset reports.
    pub fn track(&mut self, time: f64) -> Vec<State> {
        [self.head(time)].into_iter().chain(self.hands.track(time, true)).collect()
    }

    fn head(&self, time: f64) -> State {
        let hands = self.hands.truth(time + GLANCE);
        let watched = DVec3::from(hands[hands.len() / 2].position) - DVec3::Y * 1.2;
        let gaze = Quat::from_rotation_y(-1.5 * watched.x as f32) * Quat::from_rotation_x(2.0 * watched.y as f32 - 0.3);
        State::at((DVec3::Y * 1.6 + 0.2 * watched).into()).with_orientation(gaze.into())
    }
}
