//! One entity in one frame, as whole numbers.

use forerun::{EntityId, MAX_EXTRAS, MAX_INPUTS, State};
use glam::Quat;

use super::header::Scales;
use super::nearest;

// Where each part of a state is among its numbers, in the order of coding.
pub const VELOCITY: usize = 0;
pub const POSITION: usize = 3;
/// Which part of the quaternion is the largest, plus 4 if that is negative. It follows from the other three.
pub const LARGEST: usize = 6;
pub const ORIENTATION: usize = 7;
pub const ANGULAR_VELOCITY: usize = 11;
pub const INPUTS: usize = 14;
pub const EXTRAS: usize = INPUTS + MAX_INPUTS;
pub const NUMBERS: usize = EXTRAS + MAX_EXTRAS;

/// A step of a velocity is this many steps of a position or an angle, each second.
pub const RATE_STEPS: f64 = 10.0;
/// A state is shown at most this many microseconds before the frame that brought it.
pub const MAX_LAG: i64 = 100_000;

/// Which parts a state has: a bit each for the orientation, the velocity and the angular velocity, then four bits that
/// count the inputs and three that count the extra numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parts(pub u16);

impl Parts {
    fn inputs(self) -> usize {
        usize::from(self.0 >> 3 & 15)
    }

    fn extras(self) -> usize {
        usize::from(self.0 >> 7)
    }

    pub fn are_in_range(self) -> bool {
        self.inputs() <= MAX_INPUTS && self.extras() <= MAX_EXTRAS
    }

    pub fn has(self, number: usize) -> bool {
        match number {
            VELOCITY..POSITION => self.0 & 2 != 0,
            POSITION..LARGEST => true,
            LARGEST..ANGULAR_VELOCITY => self.0 & 1 != 0,
            ANGULAR_VELOCITY..INPUTS => self.0 & 4 != 0,
            INPUTS..EXTRAS => number - INPUTS < self.inputs(),
            _ => number - EXTRAS < self.extras(),
        }
    }
}

/// A state in steps. The numbers of a part that it lacks are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Motion {
    pub parts: Parts,
    pub teleports: u32,
    pub numbers: [i64; NUMBERS],
}

#[derive(Clone, Debug, Default)]
pub struct Sample {
    /// Counts the replay's entities in order of arrival, so a frame's samples are sorted by it.
    pub life: u64,
    pub entity: EntityId,
    /// The index of its kind's record.
    pub kind: usize,
    /// When the state held, on the game clock.
    pub time: i64,
    /// When to show the state, on the replay's clock.
    pub shown: i64,
    pub motion: Motion,
    /// In steps. A pulse has how many fired since the frame before.
    pub channels: Vec<i64>,
}

fn scale(scales: Scales, number: usize) -> f64 {
    match number {
        VELOCITY..POSITION => f64::from(scales.metre) / RATE_STEPS,
        POSITION..LARGEST => scales.metre.into(),
        // A quaternion turns by half of the angle.
        LARGEST..ANGULAR_VELOCITY => 2.0 * f64::from(scales.radian),
        ANGULAR_VELOCITY..INPUTS => f64::from(scales.radian) / RATE_STEPS,
        _ => scales.number.into(),
    }
}

impl Motion {
    /// The motion that follows this one.
    pub fn next(&self, state: &State, has_teleported: bool, scales: Scales) -> Self {
        let flags = u16::from(state.orientation.is_some())
            | u16::from(state.velocity.is_some()) << 1
            | u16::from(state.angular_velocity.is_some()) << 2;
        let parts = Parts(flags | (state.inputs().len() << 3 | state.extras().len() << 7) as u16);
        let mut numbers = [0; NUMBERS];
        for (number, value) in (POSITION..).zip(state.position) {
            numbers[number] = nearest(value * scale(scales, number));
        }
        let orientation = state.orientation.map(|orientation| self.on_same_side(orientation));
        for (first, values) in [
            (VELOCITY, state.velocity.as_slice().as_flattened()),
            (ORIENTATION, orientation.as_slice().as_flattened()),
            (ANGULAR_VELOCITY, state.angular_velocity.as_slice().as_flattened()),
            (INPUTS, state.inputs()),
            (EXTRAS, state.extras()),
        ] {
            for (number, &value) in (first..).zip(values) {
                numbers[number] = nearest(f64::from(value) * scale(scales, number));
            }
        }
        let mut next = Self { parts, teleports: self.teleports.wrapping_add(has_teleported.into()), numbers };
        if let Some(q) = orientation {
            let largest = (1..4).fold(0, |best, part| if q[part].abs() > q[best].abs() { part } else { best });
            next.numbers[LARGEST] = largest as i64 + if q[largest] < 0.0 { 4 } else { 0 };
            next.complete_orientation(scales);
        }
        next
    }

    /// Of the two unit quaternions for a rotation, the nearer to this motion's, so that its parts change gradually.
    fn on_same_side(&self, orientation: [f32; 4]) -> [f32; 4] {
        let last = Quat::from_array(std::array::from_fn(|part| self.numbers[ORIENTATION + part] as f32));
        let unit = Quat::from_array(orientation).normalize();
        if unit.dot(last) < 0.0 { -unit } else { unit }.into()
    }

    /// The number that is not stored.
    pub fn largest_part(&self) -> usize {
        ORIENTATION + (self.numbers[LARGEST] & 3) as usize
    }

    pub fn complete_orientation(&mut self, scales: Scales) {
        let (largest, length) = (self.largest_part(), scale(scales, ORIENTATION));
        self.numbers[largest] = 0;
        let parts = self.numbers[ORIENTATION..ANGULAR_VELOCITY].iter().map(|&part| part as f64);
        let size = nearest(parts.fold(length * length, |rest, part| rest - part * part).max(0.0).sqrt());
        self.numbers[largest] = if self.numbers[LARGEST] & 4 == 0 { size } else { -size };
    }

    pub fn state(&self, scales: Scales) -> State {
        let value = |number: usize| self.numbers[number] as f64 / scale(scales, number);
        let singles: [f32; NUMBERS] = std::array::from_fn(|number| value(number) as f32);
        let vector = |first| self.parts.has(first).then(|| [singles[first], singles[first + 1], singles[first + 2]]);
        let mut state = State::at([value(POSITION), value(POSITION + 1), value(POSITION + 2)])
            .with_inputs(&singles[INPUTS..][..self.parts.inputs()])
            .with_extras(&singles[EXTRAS..][..self.parts.extras()]);
        (state.velocity, state.angular_velocity) = (vector(VELOCITY), vector(ANGULAR_VELOCITY));
        if self.parts.has(ORIENTATION) {
            state.orientation = Some(Quat::from_slice(&singles[ORIENTATION..]).normalize().into());
        }
        state
    }
}
