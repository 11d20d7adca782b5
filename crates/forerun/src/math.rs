//! Rotations and small helpers that give the same bits on every CPU.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};
use std::hash::{BuildHasherDefault, Hasher};

use glam::{Quat, Vec3};

/// A map that needs no source of randomness. Nothing depends on its order.
pub(crate) type Map<K, V> = HashMap<K, V, BuildHasherDefault<IdHasher>>;

/// Hashes an id with one multiplication.
#[derive(Default)]
pub(crate) struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(fnv(FNV_START, bytes));
    }

    fn write_u64(&mut self, id: u64) {
        let product = u128::from(self.0 ^ id) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The rotation about `vector` by its length in radians.
pub(crate) fn rotation(vector: Vec3) -> Quat {
    let angle = vector.length();
    if angle < 1e-9 {
        return Quat::IDENTITY;
    }
    let (sin, cos) = libm::sincosf(angle / 2.0);
    Quat::from_vec4((vector * (sin / angle)).extend(cos))
}

/// The shortest rotation vector, in the world frame, that turns `from` into `to`.
pub(crate) fn rotation_between(from: Quat, to: Quat) -> Vec3 {
    let turn = to * from.conjugate();
    let turn = if turn.w < 0.0 { -turn } else { turn };
    let sin = turn.xyz().length();
    if sin < 1e-9 { Vec3::ZERO } else { turn.xyz() * (2.0 * libm::atan2f(sin, turn.w) / sin) }
}

/// The angle about +Y from -Z to the body's forward axis.
pub(crate) fn yaw(orientation: Quat) -> f32 {
    let forward = orientation * Vec3::NEG_Z;
    if forward.x * forward.x + forward.z * forward.z > 1e-6 {
        return heading(forward);
    }
    // Facing straight up or down, only the right axis still shows the heading.
    let right = orientation * Vec3::X;
    libm::atan2f(-right.z, right.x)
}

/// The angle about +Y from -Z to `direction`.
pub(crate) fn heading(direction: Vec3) -> f32 {
    libm::atan2f(-direction.x, -direction.z)
}

/// The angle of the body's forward axis above the ground.
pub(crate) fn pitch(orientation: Quat) -> f32 {
    let forward = orientation * Vec3::NEG_Z;
    libm::atan2f(forward.y, (forward.x * forward.x + forward.z * forward.z).sqrt())
}

/// The same angle between -π and π.
pub(crate) fn wrap(angle: f32) -> f32 {
    angle - TAU * ((angle + PI) / TAU).floor()
}

/// How far to move a running average after `elapsed` seconds, if it looks back over `window` seconds.
pub(crate) fn share(elapsed: f32, window: f32) -> f32 {
    if elapsed >= window { 1.0 } else { elapsed / window }
}

/// The 64-bit FNV-1a hash, continued from `hash`. It names things; it does not guard them.
pub(crate) const fn fnv(mut hash: u64, bytes: &[u8]) -> u64 {
    let mut index = 0;
    while index < bytes.len() {
        hash = (hash ^ bytes[index] as u64).wrapping_mul(0x0100_0000_01b3);
        index += 1;
    }
    hash
}

/// Where [`fnv`] starts.
pub(crate) const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

/// Both halves of a hash, mixed into 32 bits.
pub(crate) const fn fold(hash: u64) -> u32 {
    (hash ^ (hash >> 32)) as u32
}
