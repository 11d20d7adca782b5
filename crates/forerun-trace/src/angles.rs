//! The trace format's `yaw` and `pitch`, from a quaternion.

use std::f64::consts::{PI, TAU};

use glam::Quat;

/// The yaw of the nearest upright rotation.
pub(crate) fn yaw(q: Quat) -> f64 {
    wrap(2.0 * libm::atan2(q.y.into(), q.w.into()))
}

/// The yaw and pitch of the nearest rotation with no roll. Unlike Euler angles, they stay well defined when looking
/// straight up.
pub(crate) fn yaw_pitch(q: Quat) -> (f64, f64) {
    // With half angles a and b, (w, x, y, z) = (cos a cos b, cos a sin b, sin a cos b, -sin a sin b).
    let [x, y, z, w] = q.to_array().map(f64::from);
    let sum = libm::atan2(y + x, w + z);
    let difference = libm::atan2(y - x, w - z);
    (wrap(sum + difference), wrap(sum - difference))
}

/// The same angle, within half a turn of zero.
pub(crate) fn wrap(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}
