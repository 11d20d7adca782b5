//! Rotations and small helpers that give the same bits on every CPU.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};

use crate::values::trigonometry::{atan2, sin_cos};

/// The rotation about `vector` by its length in radians.
pub(crate) fn rotation(vector: Vec3) -> Quat {
    let angle = vector.length();
    if angle < 1e-9 {
        return Quat::IDENTITY;
    }
    let (sin, cos) = sin_cos(angle / 2.0);
    Quat::from_vec4((vector * (sin / angle)).extend(cos))
}

/// The shortest rotation vector, in the world frame, that turns `from` into `to`.
pub(crate) fn rotation_between(from: Quat, to: Quat) -> Vec3 {
    let turn = to * from.conjugate();
    let turn = if turn.w < 0.0 { -turn } else { turn };
    let sin = turn.xyz().length();
    if sin < 1e-9 { Vec3::ZERO } else { turn.xyz() * (2.0 * atan2(sin, turn.w) / sin) }
}

/// The other rotation vector of the same rotation, which goes the other way round.
pub(crate) fn antipode(vector: Vec3) -> Vec3 {
    vector - vector.normalize_or(Vec3::X) * TAU
}

/// Whichever of a rotation's two vectors is nearer to `near`.
pub(crate) fn unwrapped(vector: Vec3, near: Vec3) -> Vec3 {
    let is_far = vector.distance_squared(near) > 4.0;
    if is_far && antipode(vector).distance_squared(near) < vector.distance_squared(near) {
        antipode(vector)
    } else {
        vector
    }
}

/// The angle about +Y from -Z to the body's forward axis.
pub(crate) fn yaw(orientation: Quat) -> f32 {
    let forward = orientation * Vec3::NEG_Z;
    if forward.x * forward.x + forward.z * forward.z > 1e-6 {
        return heading(forward);
    }
    // Facing straight up or down, only the right axis still shows the heading.
    let right = orientation * Vec3::X;
    atan2(-right.z, right.x)
}

/// The angle about +Y from -Z to `direction`.
pub(crate) fn heading(direction: Vec3) -> f32 {
    atan2(-direction.x, -direction.z)
}

/// The angle of the body's forward axis above the ground.
pub(crate) fn pitch(orientation: Quat) -> f32 {
    let forward = orientation * Vec3::NEG_Z;
    atan2(forward.y, (forward.x * forward.x + forward.z * forward.z).sqrt())
}

/// The view of this pitch and yaw.
pub(crate) fn look([pitch, yaw]: [f32; 2]) -> Quat {
    yawed(yaw) * rotation(Vec3::X * pitch)
}

/// The same angle between -π and π.
pub(crate) fn wrap(angle: f32) -> f32 {
    let turns = (angle + PI) / TAU;
    // Most CPUs that a game is built for have no instruction for `floor`.
    let whole = turns as i64 as f32;
    angle - TAU * (whole - f32::from(whole > turns))
}

/// The nearest whole number, with halves away from zero.
pub(crate) fn nearest(value: impl Into<f64>) -> i64 {
    let value: f64 = value.into();
    (value + 0.5_f64.copysign(value)) as i64
}

/// The rotation about +Y.
pub(crate) fn yawed(angle: f32) -> Quat {
    let (sin, cos) = sin_cos(angle / 2.0);
    Quat::from_xyzw(0.0, sin, 0.0, cos)
}

/// How far to move a running average after `elapsed` seconds, if it looks back over `window` seconds.
pub(crate) fn share(elapsed: f32, window: f32) -> f32 {
    if elapsed >= window { 1.0 } else { elapsed / window }
}

/// Each axis of `value`, kept between zero and that of `limit`.
pub(crate) fn limited(value: Vec3, limit: Vec3) -> Vec3 {
    value.max(limit.min(Vec3::ZERO)).min(limit.max(Vec3::ZERO))
}

/// The places of the bits that are set, from the lowest up.
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}
