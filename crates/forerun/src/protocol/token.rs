//! What a viewer says it saw, in 32 bytes.

use std::f32::consts::SQRT_2;

use glam::{DVec3, Quat, Vec4};

use crate::values::compact::with_low_bits;
use crate::values::math::nearest;
use crate::values::{Extra, MAX_EXTRAS, Time};

/// The bits of each field, in order. All but the slot and the orientation are the low bits of a larger number.
const WIDTHS: [u32; 14] = [16, 32, 24, 24, 24, 20, 20, 20, 20, 14, 14, 14, 2, 12];
const SLOT: usize = 0;
const TIME: usize = 1;
const POSITION: usize = 2;
const EXTRAS: usize = 5;
/// The quaternion's three smallest parts, and then the index of the largest, which is positive.
const ORIENTATION: usize = 9;
const LIFE: usize = 13;

const UNITS_PER_METRE: f64 = 2000.0;
const UNITS_PER_PART: f32 = 8191.0 * SQRT_2;

/// Names where a viewer drew an entity in one frame. Attach it to a shot, and give it to
/// [`Sender::rewind`](crate::Sender::rewind).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token([u8; Token::SIZE]);

impl Token {
    /// Its length in bytes.
    pub const SIZE: usize = 32;

    /// Its bytes, to send.
    pub fn to_bytes(self) -> [u8; Self::SIZE] {
        self.0
    }

    /// A token from bytes that were sent. Any bytes will do; `rewind` judges them.
    pub fn from_bytes(bytes: [u8; Self::SIZE]) -> Self {
        Self(bytes)
    }
}

/// A token's contents. Each is read as the value that is nearest to one which the sender knows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TokenFields([i64; WIDTHS.len()]);

/// What a viewer drew, in the world.
pub(crate) struct Sighting {
    pub slot: u16,
    pub life: u64,
    pub time: Time,
    pub position: DVec3,
    pub orientation: Quat,
    pub extras: [f32; MAX_EXTRAS],
}

impl Sighting {
    pub fn token(&self, extras: &[Extra]) -> Token {
        let mut fields = [0; WIDTHS.len()];
        (fields[SLOT], fields[TIME], fields[LIFE]) = (self.slot.into(), self.time.as_micros(), self.life as i64);
        let (parts, largest) = (self.orientation.to_array(), Vec4::from(self.orientation).abs().max_position());
        for axis in 0..3 {
            fields[POSITION + axis] = nearest(self.position[axis] * UNITS_PER_METRE);
            let part = parts[(largest + 1 + axis) % 4] * parts[largest].signum() / self.orientation.length();
            fields[ORIENTATION + axis] = nearest(part * UNITS_PER_PART);
        }
        fields[ORIENTATION + 3] = largest as i64;
        for (index, &extra) in extras.iter().enumerate() {
            fields[EXTRAS + index] = nearest(f64::from(self.extras[index]) / unit(extra));
        }
        let (mut bytes, mut pending, mut bits) = ([0; Token::SIZE], 0_u64, 0);
        let mut fields = fields.into_iter().zip(WIDTHS);
        for byte in &mut bytes {
            while bits < 8
                && let Some((field, width)) = fields.next()
            {
                (pending, bits) = (pending | (field as u64 % (1 << width)) << bits, bits + width);
            }
            (*byte, pending, bits) = (pending as u8, pending >> 8, bits - 8);
        }
        Token(bytes)
    }
}

impl TokenFields {
    pub fn read(Token(bytes): &Token) -> Self {
        let (mut bytes, mut pending, mut bits) = (bytes.iter(), 0_u64, 0);
        Self(WIDTHS.map(|width| {
            while bits < width
                && let Some(&byte) = bytes.next()
            {
                (pending, bits) = (pending | u64::from(byte) << bits, bits + 8);
            }
            let field = pending % (1 << width);
            (pending, bits) = (pending >> width, bits - width);
            field as i64
        }))
    }

    pub fn slot(&self) -> u16 {
        self.0[SLOT] as u16
    }

    pub fn is_of_life(&self, life: u64) -> bool {
        self.near(LIFE, life as i64) == life as i64
    }

    pub fn time(&self, near: Time) -> Time {
        Time::from_micros(self.near(TIME, near.as_micros()))
    }

    pub fn position(&self, near: DVec3) -> DVec3 {
        let units = [0, 1, 2].map(|axis| self.near(POSITION + axis, nearest(near[axis] * UNITS_PER_METRE)) as f64);
        DVec3::from(units) / UNITS_PER_METRE
    }

    pub fn orientation(&self) -> Quat {
        let (largest, mut parts) = (self.0[ORIENTATION + 3] as usize, Vec4::ZERO);
        (0..3).for_each(|axis| {
            parts[(largest + 1 + axis) % 4] = self.near(ORIENTATION + axis, 0) as f32 / UNITS_PER_PART
        });
        parts[largest] = (1.0 - parts.length_squared()).max(0.0).sqrt();
        Quat::from_vec4(parts).normalize()
    }

    pub fn extra(&self, index: usize, extra: Extra, near: f32) -> f32 {
        (self.near(EXTRAS + index, nearest(f64::from(near) / unit(extra))) as f64 * unit(extra)) as f32
    }

    fn near(&self, field: usize, near: i64) -> i64 {
        with_low_bits(self.0[field], WIDTHS[field], near)
    }
}

fn unit(extra: Extra) -> f64 {
    f64::from(extra.step()) / if extra == Extra::Stepped { 1.0 } else { 16.0 }
}
