//! Converts between the game's axes and units and forerun's: metres, right-handed, Y up, forward -Z.

use std::ops::Neg;

use crate::config::{FORERUN_AXES_UNITY, FORERUN_AXES_UNREAL, FORERUN_AXES_Y_UP, FORERUN_AXES_Z_UP, forerun_axes};
use crate::status::{Failure, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Axes {
    YUp,
    Unity,
    Unreal,
    ZUp,
}

/// A game's axes and unit of length. In metres, every conversion is exact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    axes: Axes,
    metres_per_unit: f64,
    units_per_metre: f64,
}

impl Space {
    pub fn new(axes: forerun_axes, metres_per_unit: f64) -> Outcome<Self> {
        let axes = match axes {
            FORERUN_AXES_Y_UP => Axes::YUp,
            FORERUN_AXES_UNITY => Axes::Unity,
            FORERUN_AXES_UNREAL => Axes::Unreal,
            FORERUN_AXES_Z_UP => Axes::ZUp,
            _ => return Err(Failure::argument(format_args!("{axes} is not one of the FORERUN_AXES constants"))),
        };
        if !(1e-6..=1e6).contains(&metres_per_unit) {
            let message = format_args!("a unit is {metres_per_unit} metres, but must be from 0.000001 to 1000000");
            return Err(Failure::argument(message));
        }
        Ok(Self { axes, metres_per_unit, units_per_metre: metres_per_unit.recip() })
    }

    pub fn length_in(&self, units: f64) -> f64 {
        units * self.metres_per_unit
    }

    pub fn length_out(&self, metres: f32) -> f32 {
        metres * self.units_per_metre as f32
    }

    pub fn position_in(&self, position: [f64; 3]) -> [f64; 3] {
        self.direction_in(position).map(|part| part * self.metres_per_unit)
    }

    pub fn position_out(&self, position: [f64; 3]) -> [f64; 3] {
        self.direction_out(position).map(|part| part * self.units_per_metre)
    }

    pub fn velocity_in(&self, velocity: [f32; 3]) -> [f32; 3] {
        self.direction_in(velocity).map(|part| part * self.metres_per_unit as f32)
    }

    pub fn velocity_out(&self, velocity: [f32; 3]) -> [f32; 3] {
        self.direction_out(velocity).map(|part| self.length_out(part))
    }

    pub fn spin_in(&self, spin: [f32; 3]) -> [f32; 3] {
        self.mirrored(self.direction_in(spin))
    }

    pub fn spin_out(&self, spin: [f32; 3]) -> [f32; 3] {
        self.mirrored(self.direction_out(spin))
    }

    pub fn orientation_in(&self, [x, y, z, w]: [f32; 4]) -> [f32; 4] {
        let [x, y, z] = self.spin_in([x, y, z]);
        [x, y, z, w]
    }

    pub fn orientation_out(&self, [x, y, z, w]: [f32; 4]) -> [f32; 4] {
        let [x, y, z] = self.spin_out([x, y, z]);
        [x, y, z, w]
    }

    fn direction_in<T: Neg<Output = T>>(&self, [x, y, z]: [T; 3]) -> [T; 3] {
        match self.axes {
            Axes::YUp => [x, y, z],
            Axes::Unity => [x, y, -z],
            Axes::Unreal => [y, z, -x],
            Axes::ZUp => [-y, z, -x],
        }
    }

    fn direction_out<T: Neg<Output = T>>(&self, [right, up, back]: [T; 3]) -> [T; 3] {
        match self.axes {
            Axes::YUp => [right, up, back],
            Axes::Unity => [right, up, -back],
            Axes::Unreal => [-back, right, up],
            Axes::ZUp => [-back, -right, up],
        }
    }

    /// A mirror turns an axis of rotation the other way.
    fn mirrored(&self, spin: [f32; 3]) -> [f32; 3] {
        match self.axes {
            Axes::Unity | Axes::Unreal => spin.map(Neg::neg),
            Axes::YUp | Axes::ZUp => spin,
        }
    }
}
