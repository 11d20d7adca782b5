//! An offset that eases to nothing in a set time.

use glam::Vec3;

use crate::values::Offset;

/// A cubic from an offset and its rate to rest at zero. It ends exactly, and it cannot ring.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Fade {
    pub offset: Vec3,
    pub rate: Vec3,
    /// Seconds.
    pub remaining: f32,
}

impl Fade {
    pub const WIDTH: usize = 7;

    pub fn load(memory: &[f32]) -> Self {
        Self { offset: Vec3::from_slice(memory), rate: Vec3::from_slice(&memory[3..]), remaining: memory[6] }
    }

    pub fn store(&self, memory: &mut [f32]) {
        self.offset.write_to_slice(memory);
        self.rate.write_to_slice(&mut memory[3..]);
        memory[6] = self.remaining;
    }

    /// The offset that a fade in position and one in rotation make together.
    pub fn offset(position: &Self, turn: &Self) -> Offset {
        Offset {
            position: position.offset,
            velocity: position.rate,
            rotation: turn.offset,
            angular_velocity: turn.rate,
        }
    }

    /// The shortest time in which the offset can go without accelerating by more than `limit`.
    pub fn shortest(&self, limit: f32) -> f32 {
        // The cubic's acceleration is greatest at an end, where it is at most 6 offset / T² + 4 rate / T.
        let (distance, speed) = (self.offset.length(), self.rate.length());
        (2.0 * speed + (4.0 * speed * speed + 6.0 * distance * limit).sqrt()) / limit
    }

    /// The time in which the offset can go without the entity, moving at `velocity`, being seen to reverse.
    pub fn without_reversing(&self, velocity: Vec3) -> f32 {
        // The cubic is fastest in the middle, at 1.5 offset / T. The margin keeps the entity moving.
        1.8 * self.offset.dot(velocity) / velocity.length_squared().max(1e-6)
    }

    pub fn advance(&mut self, seconds: f32) {
        if seconds >= self.remaining {
            *self = Self::default();
            return;
        }
        let (total, u) = (self.remaining, seconds / self.remaining);
        let (offset, reach) = (self.offset, self.rate * total);
        let (square, cube) = (-3.0 * offset - 2.0 * reach, 2.0 * offset + reach);
        self.offset = offset + u * (reach + u * (square + u * cube));
        self.rate = (reach + u * (2.0 * square + 3.0 * u * cube)) / total;
        self.remaining -= seconds;
    }
}
