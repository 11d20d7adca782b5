//! What a viewer says it saw, in 32 bytes.

use glam::Quat;

use crate::values::Time;
use crate::values::compact::{CompactOrientation, CompactPosition};

const TIME_BITS: u32 = 48;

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

/// A token's contents.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TokenFields {
    pub slot: u16,
    /// The low bits of the entity's life.
    pub life: u32,
    pub time: Time,
    /// What was drawn, in the world.
    pub position: CompactPosition,
    pub orientation: Quat,
}

impl TokenFields {
    pub fn token(&self) -> Token {
        let named = [(self.slot.into(), 2), (self.life.into(), 4), (self.time.as_micros(), TIME_BITS as usize / 8)];
        let position = self.position.0.map(|code| (code.into(), 4));
        let orientation = CompactOrientation::of(self.orientation).0.map(|code| (code.into(), 2));
        let fields = named.into_iter().chain(position).chain(orientation);
        let mut bytes = fields.flat_map(|(value, size): (i64, usize)| value.to_le_bytes().into_iter().take(size));
        Token(std::array::from_fn(|_| bytes.next().unwrap_or(0)))
    }

    /// Reads a token, taking the time that has its low bits and is nearest to `now`.
    pub fn read(token: &Token, now: Time) -> Self {
        let mut bytes = token.0.into_iter();
        let mut next = |size: u32| (0..size).zip(&mut bytes).map(|(index, byte)| i64::from(byte) << (8 * index)).sum();
        let [slot, life, time]: [i64; 3] = [2, 4, TIME_BITS / 8].map(&mut next);
        let spare_bits = i64::BITS - TIME_BITS;
        Self {
            slot: slot as u16,
            life: life as u32,
            time: now.plus_micros((time - now.as_micros()) << spare_bits >> spare_bits),
            position: CompactPosition([4; 3].map(|size| next(size) as i32)),
            orientation: CompactOrientation([2; 4].map(|size| next(size) as i16)).get(),
        }
    }
}
