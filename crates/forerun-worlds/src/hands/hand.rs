//! A hand of 25 joints, in WebXR's order: the wrist, four for the thumb and five for each finger.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

/// The joints in one hand.
pub const JOINTS: usize = 25;
/// How many particles [`fill`] makes of one hand: 24 bones and 3 webs across the palm.
pub const PARTICLES_PER_HAND: usize = (JOINTS - 1 + WEBS) * RINGS * RING;

const WEBS: usize = 3;
/// A bone is this many rings of this many particles, this many metres from its axis.
const RINGS: usize = 8;
const RING: usize = 6;
const BONE_RADIUS: f32 = 0.006;

/// One digit of a right hand that lies palm down and points along -Z.
struct Digit {
    name: &'static str,
    joints: &'static [&'static str],
    /// The first joint, from the wrist.
    base: [f32; 3],
    /// Radians about Y, and about its own length.
    splay: f32,
    roll: f32,
    /// Each bone's length in metres, and its bend in radians when the digit is fully curled.
    bones: &'static [(f32, f32)],
}

const fn finger(name: &'static str, x: f32, bones: &'static [(f32, f32)]) -> Digit {
    Digit {
        name,
        joints: &["cmc", "mcp", "pip", "dip", "tip"],
        base: [x, 0.0, -0.025],
        splay: -7.0 * x,
        roll: 0.0,
        bones,
    }
}

const DIGITS: [Digit; 5] = [
    Digit {
        name: "thumb",
        joints: &["cmc", "mcp", "ip", "tip"],
        base: [-0.028, -0.008, -0.02],
        splay: 0.7,
        roll: 0.9,
        bones: &[(0.042, 0.4), (0.032, 0.7), (0.026, 0.9)],
    },
    finger("index", -0.018, &[(0.066, 0.0), (0.040, 1.3), (0.024, 1.5), (0.021, 0.9)]),
    finger("middle", -0.004, &[(0.065, 0.0), (0.044, 1.3), (0.027, 1.5), (0.023, 0.9)]),
    finger("ring", 0.010, &[(0.060, 0.0), (0.041, 1.3), (0.026, 1.5), (0.022, 0.9)]),
    finger("pinky", 0.023, &[(0.054, 0.0), (0.032, 1.3), (0.019, 1.5), (0.020, 0.9)]),
];

/// The name of one of a player's 50 points, such as `left_index_tip`.
pub fn point_name(point: usize) -> String {
    let mut joints = DIGITS.iter().flat_map(|digit| digit.joints.iter().map(|joint| format!("{}_{joint}", digit.name)));
    let joint = (point % JOINTS).checked_sub(1).and_then(|after_wrist| joints.nth(after_wrist));
    format!("{}_{}", if point < JOINTS { "left" } else { "right" }, joint.as_deref().unwrap_or("wrist"))
}

/// The joints at the ends of each of a hand's 24 bones.
pub fn bones() -> impl Iterator<Item = [usize; 2]> {
    (1..JOINTS).map(|joint| [if joint == 1 || joint % 5 == 0 { 0 } else { joint - 1 }, joint])
}

/// Each joint's position and orientation relative to the wrist. `curls` run from 0, straight, to 1, a fist.
pub(super) fn pose(curls: [f32; 5], left: bool) -> [(Vec3, Quat); JOINTS] {
    let mut joints = [(Vec3::ZERO, Quat::IDENTITY); JOINTS];
    let mut next = 1;
    for (digit, curl) in DIGITS.iter().zip(curls) {
        let mut position = Vec3::from(digit.base);
        let mut rotation = Quat::from_rotation_y(digit.splay) * Quat::from_rotation_z(digit.roll);
        for &(length, bend) in digit.bones.iter().chain(&[(0.0, 0.0)]) {
            rotation *= Quat::from_rotation_x(-bend * curl);
            joints[next] = (position, rotation);
            position += rotation * Vec3::NEG_Z * length;
            next += 1;
        }
    }
    let mirror = |(p, q): (Vec3, Quat)| (p.with_x(-p.x), Quat::from_xyzw(q.x, -q.y, -q.z, q.w));
    if left { joints.map(mirror) } else { joints }
}

/// The joints of an open right hand with its wrist at the origin.
pub fn open_hand() -> [[f32; 3]; JOINTS] {
    pose([0.1; 5], false).map(|(position, _)| position.into())
}

/// Appends the particles of one hand, by interpolating between its joints (section 5 of the paper).
pub fn fill(joints: &[[f32; 3]; JOINTS], particles: &mut Vec<[f32; 3]>) {
    let joints = joints.map(Vec3::from);
    let across = joints[21] - joints[6];
    let between = |finger: usize, joint: usize| joints[5 * finger + joint].midpoint(joints[5 * finger + 5 + joint]);
    let webs = (1..=WEBS).map(|finger| [between(finger, 0), between(finger, 1)]);
    let circle: [_; RING] =
        std::array::from_fn(|at| glam::Vec2::from_angle(TAU * at as f32 / RING as f32) * BONE_RADIUS);
    for [from, to] in bones().map(|bone| bone.map(|joint| joints[joint])).chain(webs) {
        let up = (to - from).cross(across).normalize_or(Vec3::Y);
        let side = up.cross(to - from).normalize_or(Vec3::X);
        for ring in 1..=RINGS {
            let centre = from.lerp(to, ring as f32 / RINGS as f32);
            particles.extend(circle.map(|offset| (centre + up * offset.x + side * offset.y).to_array()));
        }
    }
}
