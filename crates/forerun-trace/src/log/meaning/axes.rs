//! Converts from an engine's axes to forerun's: right-handed, Y up, forward -Z.

use std::fmt;
use std::str::FromStr;

use glam::{Quat, Vec3};

use super::OptionError;
use crate::angles;
use crate::log::error::{quote, suggest};
use crate::log::options::QuaternionOrder;

/// Which of a log's axes point right, up and forward.
///
/// It parses from a name (`y-up`, `unity`, `unreal`, `z-up`) or from those three axes, as in `x,z,-y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes {
    /// For right, up and forward: the log's axis (0 is x) and its sign.
    directions: [(usize, i8); 3],
    engine: Option<Engine>,
}

/// An engine whose axes also imply other conventions, such as its unit of length and its order of quaternion
/// components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Engine {
    Unity,
    Unreal,
}

const NAMED: [(&str, Axes); 7] = [
    ("y-up", Axes::Y_UP),
    ("unity", Axes::UNITY),
    ("unreal", Axes::UNREAL),
    ("z-up", Axes::Z_UP),
    ("godot", Axes::Y_UP),
    ("bevy", Axes::Y_UP),
    ("openxr", Axes::Y_UP),
];

impl Axes {
    /// forerun's own, and those of Godot, Bevy and OpenXR: right-handed, Y up, forward -Z.
    pub const Y_UP: Self = Self { directions: [(0, 1), (1, 1), (2, -1)], engine: None };
    /// Left-handed, Y up, forward +Z.
    pub const UNITY: Self = Self { directions: [(0, 1), (1, 1), (2, 1)], engine: Some(Engine::Unity) };
    /// Left-handed, Z up, forward +X, in centimetres, with the signs of a rotator's pitch and roll.
    pub const UNREAL: Self = Self { directions: [(1, 1), (2, 1), (0, 1)], engine: Some(Engine::Unreal) };
    /// Right-handed, Z up, forward +X, as in Quake and Source.
    pub const Z_UP: Self = Self { directions: [(1, -1), (2, 1), (0, 1)], engine: None };

    /// The log's axes that yaw, pitch and roll turn about.
    pub(super) fn yaw_pitch_roll(self) -> [usize; 3] {
        let [right, up, forward] = self.directions.map(|(axis, _)| axis);
        [up, right, forward]
    }

    pub(super) fn up(self) -> usize {
        self.directions[1].0
    }

    #[doc(hidden)]
    pub fn default_unit_metres(self) -> f64 {
        if self.engine == Some(Engine::Unreal) { 0.01 } else { 1.0 }
    }

    /// The order in which the engine prints a quaternion.
    pub(in crate::log) fn quaternion_order(self) -> Option<QuaternionOrder> {
        self.engine.map(|_| QuaternionOrder::Xyzw)
    }

    /// A position or a velocity.
    #[doc(hidden)]
    pub fn vector(self, logged: [f64; 3]) -> [f64; 3] {
        let [right, up, forward] = self.directions.map(|(axis, sign)| logged[axis] * f64::from(sign));
        [right, up, -forward]
    }

    /// Converts an axis of rotation or an angular velocity. A change of handedness flips its sign.
    pub(super) fn axial_vector(self, logged: [f64; 3]) -> [f64; 3] {
        self.vector(logged).map(|part| if self.is_left_handed() { -part } else { part })
    }

    /// The rotation of these angles about the log's x, y and z, multiplied in `order`, still in the log's axes.
    pub(super) fn euler(self, radians: [f64; 3], order: [usize; 3]) -> Quat {
        let signs = if self.engine == Some(Engine::Unreal) { [-1.0, -1.0, 1.0] } else { [1.0; 3] };
        let turn =
            |axis: usize| Quat::from_axis_angle(Vec3::AXES[axis], angles::wrap(signs[axis] * radians[axis]) as f32);
        order.into_iter().filter(|&axis| radians[axis] != 0.0).map(turn).product()
    }

    #[doc(hidden)]
    pub fn is_left_handed(self) -> bool {
        let [(right, a), (up, b), (_, c)] = self.directions;
        ((right + 1) % 3 == up) == (a * b * c > 0)
    }
}

impl FromStr for Axes {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let lower = text.trim().to_lowercase();
        if let Some((_, axes)) = NAMED.iter().find(|(name, _)| *name == lower) {
            return Ok(*axes);
        }
        let direction = |word: &str| {
            let (letter, sign) = word.strip_prefix('-').map_or((word.trim_start_matches('+'), 1), |rest| (rest, -1));
            Some((["x", "y", "z"].iter().position(|axis| *axis == letter)?, sign))
        };
        match lower.split(',').map(|word| direction(word.trim())).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[right, up, forward]) if right.0 != up.0 && up.0 != forward.0 && forward.0 != right.0 => {
                Ok(Self { directions: [right, up, forward], engine: None })
            }
            _ => Err(OptionError(format!(
                "{} names no axes{}; give y-up, unity, unreal, z-up, or those that point right, up and forward, as in x,z,-y",
                quote(text),
                suggest(text, NAMED.map(|(name, _)| name)),
            ))),
        }
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |(axis, sign): (usize, i8)| format!("{}{}", if sign < 0 { '-' } else { '+' }, ['X', 'Y', 'Z'][axis]);
        let hand = if self.is_left_handed() { "left" } else { "right" };
        write!(f, "{hand}-handed, up {}, forward {}", name(self.directions[1]), name(self.directions[2]))
    }
}
