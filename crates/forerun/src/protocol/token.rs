//! What a viewer says it saw, in 32 bytes.

use glam::{DVec3, Quat, Vec3};

use super::limits::MAX_ANCESTORS;
use crate::values::math::{rotation, rotation_between};
use crate::values::{Placement, Time};

/// The offset goes in three bytes on each axis, and so reaches 2 km.
const METRES_PER_UNIT: f64 = 0.00025;
const RADIANS_PER_UNIT: f32 = 0.0001;
const TIME_BITS: u32 = 40;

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

/// A token's contents. Each update is identified by the low 16 bits of its time in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TokenFields {
    pub slot: u16,
    pub time: Time,
    /// The update being drawn.
    pub current: u16,
    /// The one after it, or the same if there was none.
    pub next: u16,
    /// The update being drawn for each parent, nearest first.
    pub ancestors: [u16; MAX_ANCESTORS],
    /// What was drawn, less what those updates give.
    pub offset: DVec3,
    pub turn: Vec3,
}

impl TokenFields {
    pub fn set_offset(&mut self, reference: &Placement, position: DVec3, orientation: Quat) {
        self.offset = position - reference.position;
        self.turn = rotation_between(reference.orientation, orientation);
    }

    pub fn apply_offset(&self, reference: &Placement) -> Placement {
        let (position, orientation) = (reference.position + self.offset, rotation(self.turn) * reference.orientation);
        Placement { position, orientation, ..*reference }
    }

    pub fn token(&self) -> Token {
        let named = [self.slot, self.current, self.next].into_iter().chain(self.ancestors).map(|name| (name.into(), 2));
        let offset = (self.offset / METRES_PER_UNIT).round().to_array().map(|units| (units.clamp(-8e6, 8e6) as i64, 3));
        let turn = (self.turn / RADIANS_PER_UNIT).round().to_array().map(|units| (units as i64, 2));
        let fields = named.chain([(self.time.as_micros(), TIME_BITS as usize / 8)]).chain(offset).chain(turn);
        let mut bytes = fields.flat_map(|(value, size): (i64, usize)| value.to_le_bytes().into_iter().take(size));
        Token(std::array::from_fn(|_| bytes.next().unwrap_or(0)))
    }

    /// Reads a token, taking the time that has its low bits and is nearest to `now`.
    pub fn read(token: &Token, now: Time) -> Self {
        let mut bytes = token.0.into_iter();
        let mut signed = |size: u32| {
            let value: i64 = (0..size).zip(&mut bytes).map(|(index, byte)| i64::from(byte) << (8 * index)).sum();
            sign_extend(value, 8 * size)
        };
        let [slot, current, next, ancestors @ ..] = [(); 3 + MAX_ANCESTORS].map(|()| signed(2) as u16);
        let time = now.plus_micros(sign_extend(signed(TIME_BITS / 8) - now.as_micros(), TIME_BITS));
        let offset = DVec3::from([(); 3].map(|()| signed(3) as f64)) * METRES_PER_UNIT;
        let turn = Vec3::from([(); 3].map(|()| signed(2) as f32)) * RADIANS_PER_UNIT;
        Self { slot, time, current, next, ancestors, offset, turn }
    }
}

fn sign_extend(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}
