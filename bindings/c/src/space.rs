//! Converts between the game's axes and units and forerun's: metres, right-handed, Y up, forward -Z.

use std::ops::Mul;

use crate::config::{FORERUN_AXES_UNITY, FORERUN_AXES_UNREAL, FORERUN_AXES_Y_UP, FORERUN_AXES_Z_UP, forerun_axes};
use crate::status::{Failure, Outcome};

/// A permutation of a vector's components.
#[derive(Clone, Copy, Debug)]
enum Order {
    Xyz,
    Yzx,
    Zxy,
}

impl Order {
    #[inline]
    fn of<T>(self, [x, y, z]: [T; 3]) -> [T; 3] {
        match self {
            Self::Xyz => [x, y, z],
            Self::Yzx => [y, z, x],
            Self::Zxy => [z, x, y],
        }
    }
}

/// A game's axes and unit of length. In metres, every conversion is exact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    /// From the game's terms to forerun's.
    pub to_forerun: Conversion,
    pub to_game: Conversion,
}

/// Reorders a vector's parts, then multiplies each by a factor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    order: Order,
    scale: f64,
    position: [f64; 3],
    velocity: [f32; 3],
    spin: [f32; 3],
}

impl Space {
    pub fn new(axes: forerun_axes, metres_per_unit: f64) -> Outcome<Self> {
        // The order and signs that give right, up and back. A change of handedness flips the sign of an axis of
        // rotation.
        let (order, inverse_order, signs, handedness) = match axes {
            FORERUN_AXES_Y_UP => (Order::Xyz, Order::Xyz, [1.0, 1.0, 1.0], 1.0),
            FORERUN_AXES_UNITY => (Order::Xyz, Order::Xyz, [1.0, 1.0, -1.0], -1.0),
            FORERUN_AXES_UNREAL => (Order::Yzx, Order::Zxy, [1.0, 1.0, -1.0], -1.0),
            FORERUN_AXES_Z_UP => (Order::Yzx, Order::Zxy, [-1.0, 1.0, -1.0], 1.0),
            _ => return Err(Failure::argument(format_args!("{axes} is not one of the FORERUN_AXES constants"))),
        };
        if !(1e-6..=1e6).contains(&metres_per_unit) {
            let message = format_args!("a unit is {metres_per_unit} metres, but must be from 0.000001 to 1000000");
            return Err(Failure::argument(message));
        }
        Ok(Self {
            to_forerun: Conversion::new(order, signs, handedness, metres_per_unit),
            to_game: Conversion::new(inverse_order, inverse_order.of(signs), handedness, metres_per_unit.recip()),
        })
    }

    pub fn is_in_metres(&self) -> bool {
        self.to_forerun.scale == 1.0
    }
}

impl Conversion {
    fn new(order: Order, signs: [f64; 3], handedness: f64, scale: f64) -> Self {
        Self {
            order,
            scale,
            position: signs.map(|sign| sign * scale),
            velocity: signs.map(|sign| (sign * scale) as f32),
            spin: signs.map(|sign| (sign * handedness) as f32),
        }
    }

    /// Whether it changes the handedness.
    pub fn is_mirror(&self) -> bool {
        self.position.iter().product::<f64>() < 0.0
    }

    pub fn length(&self, length: f64) -> f64 {
        length * self.scale
    }

    /// A length along each axis.
    pub fn sizes(&self, sizes: [f64; 3]) -> [f64; 3] {
        self.apply(&sizes, &[self.scale; 3])
    }

    #[inline]
    pub fn position(&self, position: &[f64; 3]) -> [f64; 3] {
        self.apply(position, &self.position)
    }

    #[inline]
    pub fn velocity(&self, velocity: &[f32; 3]) -> [f32; 3] {
        self.apply(velocity, &self.velocity)
    }

    #[inline]
    pub fn spin(&self, spin: &[f32; 3]) -> [f32; 3] {
        self.apply(spin, &self.spin)
    }

    #[inline]
    pub fn orientation(&self, [axis @ .., w]: &[f32; 4]) -> [f32; 4] {
        let [x, y, z] = self.spin(axis);
        [x, y, z, *w]
    }

    #[inline]
    fn apply<T: Copy + Mul<Output = T>>(&self, parts: &[T; 3], factors: &[T; 3]) -> [T; 3] {
        let [x, y, z] = self.order.of(*parts);
        [x * factors[0], y * factors[1], z * factors[2]]
    }
}
