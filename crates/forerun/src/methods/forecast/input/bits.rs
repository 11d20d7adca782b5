//! Bit fields and exponential Golomb codes, most significant bit first.

use crate::methods::forecast::InputError;
use crate::protocol::wire::coder::{unzigzag, zigzag};

/// The most bits in a number that a code may hold.
const MAX_CODE_BITS: u32 = 56;

pub(super) struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    /// Bits not yet used in the last byte.
    free: u32,
}

impl<'a> BitWriter<'a> {
    /// Starts on a new byte.
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, free: 0 }
    }

    pub fn field(&mut self, value: u64, mut bits: u32) {
        while bits > 0 {
            if self.free == 0 {
                self.bytes.push(0);
                self.free = 8;
            }
            let taken = bits.min(self.free);
            (bits, self.free) = (bits - taken, self.free - taken);
            let last = self.bytes.len() - 1;
            self.bytes[last] |= (((value >> bits) & ((1 << taken) - 1)) << self.free) as u8;
        }
    }

    /// Writes a signed exponential Golomb code. A number of up to `order` bits costs `order + 1` bits, and each further
    /// bit costs two.
    pub fn signed(&mut self, number: i64, order: u32) {
        let shifted = zigzag(number) + (1 << order);
        self.field(0, shifted.ilog2() - order);
        self.field(shifted, shifted.ilog2() + 1);
    }
}

pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn field(&mut self, bits: u32) -> Result<u64, InputError> {
        (0..bits).try_fold(0, |value, _| {
            let bit = self.bytes.get(self.at / 8).ok_or(InputError::Malformed)? >> (7 - self.at % 8) & 1;
            self.at += 1;
            Ok(value << 1 | u64::from(bit))
        })
    }

    pub fn signed(&mut self, order: u32) -> Result<i64, InputError> {
        let mut bits = order;
        while self.field(1)? == 0 {
            bits += 1;
            if bits > MAX_CODE_BITS {
                return Err(InputError::Malformed);
            }
        }
        Ok(unzigzag(((1 << bits) | self.field(bits)?) - (1 << order)))
    }

    /// The whole bytes after the last bit read.
    pub fn rest(self) -> &'a [u8] {
        &self.bytes[self.at.div_ceil(8)..]
    }
}
