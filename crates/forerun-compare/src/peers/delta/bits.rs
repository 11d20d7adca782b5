//! Exp-Golomb codes, most significant bit first.

#[derive(Default)]
pub(in crate::peers) struct BitWriter {
    pub bytes: Vec<u8>,
    length: usize,
}

impl BitWriter {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn bit(&mut self, bit: bool) {
        self.bytes.resize(self.length / 8 + 1, 0);
        self.bytes[self.length / 8] |= u8::from(bit) << (7 - self.length % 8);
        self.length += 1;
    }

    /// A value under `2^order` takes `order + 1` bits, and each doubling takes two more.
    pub fn golomb(&mut self, value: u64, order: u32) {
        let shifted = value + (1 << order);
        (order..shifted.ilog2()).for_each(|_| self.bit(false));
        (0..=shifted.ilog2()).rev().for_each(|place| self.bit(shifted >> place & 1 == 1));
    }
}

/// Each read gives `None` if the bytes run out.
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn bit(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.position / 8)? >> (7 - self.position % 8) & 1;
        self.position += 1;
        Some(bit == 1)
    }

    pub fn golomb(&mut self, order: u32) -> Option<u64> {
        let mut places = order;
        while !self.bit()? {
            places += 1;
        }
        let shifted = (0..places).try_fold(1_u64, |value, _| Some(value.checked_mul(2)? | u64::from(self.bit()?)))?;
        Some(shifted - (1 << order))
    }
}
