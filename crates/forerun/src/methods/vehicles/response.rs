//! The collision network (section III.C): from an impact and a time to a displacement and an orientation.

use forerun_infer::{Mlp, Scratch};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::body::body;
use super::networks::ScaledNetwork;
use crate::seams::obstacles::hull::Hull;
use crate::values::curve::KNOT_SHARES;
use crate::values::math::rotation_between;
use crate::values::{Curve, Motion, Placement};

/// Velocity, angular velocity, contact point, normal, four numbers about the other vehicle, and the time.
pub const COLLISION_INPUTS: usize = 15;
/// A displacement and a quaternion.
pub const COLLISION_OUTPUTS: usize = 7;
/// The network is trained for this many seconds after an impact. Each update starts a new response.
pub const RESPONSE_SPAN: f32 = 1.0;
/// The paper's collision state lasts this many seconds (section III.D).
pub const COLLISION_STATE_DURATION: f32 = 2.0;
/// A slower contact, in metres a second, is a nudge or a scrape and starts no collision.
const MIN_IMPACT_SPEED: f32 = 1.0;

/// A contact in the plane of the vehicle that feels it, as `[x, z]`. The default is none: the vehicle only skids.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contact {
    pub(crate) point: Vec2,
    /// Of length 1, towards the vehicle.
    pub(crate) normal: Vec2,
    pub(super) other: Option<OtherVehicle>,
}

/// What matters about the second vehicle in a collision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct OtherVehicle {
    /// At the contact point.
    pub velocity: Vec2,
    /// The distance from its centre to the line of the contact force. The larger it is, the more the vehicle gives way
    /// by spinning.
    pub lever: f32,
}

impl Contact {
    /// From a point and a normal in the world. `other` is what was hit, if that can move.
    pub fn new(own: &Placement, point: [f64; 3], normal: [f32; 3], other: Option<&Placement>) -> Self {
        let normal = Vec3::from(normal).normalize_or_zero();
        let other = other.map(|other| {
            let arm = other.arm(point.into());
            let velocity = own.local(other.velocity + other.angular_velocity.cross(arm)).xz();
            OtherVehicle { velocity, lever: own.local(arm.cross(normal)).y }
        });
        let normal = own.local(normal);
        // A mostly vertical normal is contact with the ground, not a collision.
        let normal = if normal.y.abs() > normal.xz().length() { Vec2::ZERO } else { normal.xz().normalize_or_zero() };
        Self { point: own.local(own.arm(point.into())).xz(), normal, other }
    }

    /// Whether the two surfaces meet fast enough to start a collision.
    pub fn is_impact(&self, own: &Placement) -> bool {
        self.closing_speed(own) > MIN_IMPACT_SPEED
    }

    pub(super) fn closing_speed(&self, own: &Placement) -> f32 {
        let swing = own.local(own.angular_velocity).cross(Vec3::new(self.point.x, 0.0, self.point.y));
        (self.other.unwrap_or_default().velocity - (own.local(own.velocity) + swing).xz()).dot(self.normal)
    }
}

/// The network's inputs, `after` seconds from the impact.
pub fn collision_inputs(own: &Placement, contact: &Contact, after: f32) -> [f32; COLLISION_INPUTS] {
    let other = contact.other.unwrap_or_default();
    let mut inputs = [after; COLLISION_INPUTS];
    own.local(own.velocity).write_to_slice(&mut inputs);
    own.local(own.angular_velocity).write_to_slice(&mut inputs[3..]);
    contact.point.write_to_slice(&mut inputs[6..]);
    contact.normal.write_to_slice(&mut inputs[8..]);
    other.velocity.write_to_slice(&mut inputs[10..]);
    inputs[12..14].copy_from_slice(&[other.lever, f32::from(contact.other.is_some())]);
    inputs
}

/// Everything fitted about one kind of vehicle's collisions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CollisionModel {
    /// The vehicle's outline.
    pub hull: Hull,
    /// The [`Hull::slip`] that ordinary driving stays under. Below it, the driver has control.
    pub grip: f32,
    /// The kinds of vehicle that it was seen to hit. Each is taken to have this vehicle's outline.
    pub rivals: Vec<String>,
    /// Three layers of 100.
    pub network: ScaledNetwork<Mlp, COLLISION_INPUTS, COLLISION_OUTPUTS>,
}

impl CollisionModel {
    /// The curve that follows a contact at this motion.
    pub(super) fn respond(&self, motion: &Motion, contact: &Contact, scratch: &mut Scratch) -> Curve {
        let own = body(motion);
        let times = KNOT_SHARES.map(|share| share * RESPONSE_SPAN);
        let outputs = self.network.run(times.map(|after| collision_inputs(&own, contact, after)), scratch);
        let offsets = std::array::from_fn(|knot| own.orientation * Vec3::from_slice(&outputs[knot]) * times[knot]);
        // Summing the steps lets a spin go past half a turn.
        let (mut before, mut turned) = (Quat::IDENTITY, Vec3::ZERO);
        let turns = std::array::from_fn(|knot| {
            let change = Quat::from_slice(&outputs[knot][3..]) * (times[knot] / (2.0 * self.hull.radius()));
            let turn = (Quat::IDENTITY + change).normalize();
            turned += rotation_between(std::mem::replace(&mut before, turn), turn);
            own.orientation * turned
        });
        Curve::from_knots(motion, RESPONSE_SPAN, offsets, turns)
    }
}
