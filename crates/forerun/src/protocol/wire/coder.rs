//! A binary arithmetic coder.

use super::baseline::Baseline;
use super::channels::Code;
use super::codec::KindCodec;
use super::confirmation::Confirmation;
use super::entropy::Context;
use super::entry::Entry;
use super::header::Header;
use super::part::Part;
use super::update::{Identity, Update};
use crate::values::Kind;

/// A probability of one half, in 65,536ths.
const EVEN: u16 = 1 << 15;

/// Writes or reads. Each method takes the value to write, which a reader ignores, and returns the value coded.
pub(crate) trait Coder {
    /// Codes one bit that is true with `probability` / 65,536.
    fn bit(&mut self, probability: u16, value: bool) -> bool;

    /// Bits used so far, to within one.
    fn position(&self) -> usize;

    /// Called for each integer that an entropy model has coded.
    fn observe(&mut self, _kind: Option<Kind>, _context: &Context, _value: i64) {}

    /// Called by [`Part::begin`].
    fn mark(&mut self, _: Part) {}

    fn flag(&mut self, value: bool) -> bool {
        self.bit(EVEN, value)
    }

    /// The low `count` bits of `value`, highest first.
    fn bits(&mut self, count: u32, value: u64) -> u64 {
        (0..count).rev().fold(0, |coded, shift| coded << 1 | u64::from(self.flag(value >> shift & 1 == 1)))
    }

    /// Any number, in an Elias delta code.
    fn number(&mut self, value: u64) -> u64 {
        let size = u64::from(u64::BITS - value.leading_zeros()) + 1;
        let mut width = 0;
        while width < 6 && self.flag(size >> (width + 1) != 0) {
            width += 1;
        }
        match (1 << width | self.bits(width, size)).min(65) as u32 - 1 {
            0 => 0,
            length => 1 << (length - 1) | self.bits(length - 1, value),
        }
    }

    fn signed(&mut self, value: i64) -> i64 {
        unzigzag(self.number(zigzag(value)))
    }

    fn optional(&mut self, value: Option<u64>) -> Option<u64> {
        self.flag(value.is_some()).then(|| self.number(value.unwrap_or(0)))
    }
}

/// Counts 0, -1, 1, -2, 2 and so on, so that small numbers of either sign stay small.
pub fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

/// The inverse of [`zigzag`].
pub fn unzigzag(count: u64) -> i64 {
    (count >> 1) as i64 ^ -((count & 1) as i64)
}

/// The interval that the bits so far leave, with both ends included.
#[derive(Clone, Copy, Debug)]
struct Interval {
    low: u32,
    high: u32,
}

impl Interval {
    const WHOLE: Self = Self { low: 0, high: u32::MAX };

    /// The last value that means true.
    fn split(&self, probability: u16) -> u32 {
        self.low + ((u64::from(self.high - self.low) * u64::from(probability)) >> 16) as u32
    }

    fn narrow(&mut self, split: u32, value: bool) {
        // These bits are close to random, so a branch would often be mispredicted.
        (self.low, self.high) =
            std::hint::select_unpredictable(value, (self.low, split), (split.wrapping_add(1), self.high));
    }

    /// Removes the top byte if both ends agree on it.
    fn settle(&mut self) -> Option<u8> {
        let byte = self.low >> 24;
        (byte == self.high >> 24).then(|| {
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
            byte as u8
        })
    }

    #[inline(always)]
    fn write(&mut self, probability: u16, value: bool, bytes: &mut Vec<u8>) {
        self.narrow(self.split(probability), value);
        while let Some(byte) = self.settle() {
            bytes.push(byte);
        }
    }

    /// The byte that ends the stream, if the zeros that a reader assumes past the end will not do.
    fn last_byte(&self) -> Option<u8> {
        (self.low != 0).then(|| ((self.low - 1) >> 24) as u8 + 1)
    }

    fn bits_used(&self) -> usize {
        (self.high - self.low).leading_zeros() as usize
    }
}

/// One bit, with its chance in 65,536 of being true.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)]
pub(crate) struct Decision {
    pub probability: u16,
    pub value: bool,
}

pub(crate) struct Encoder<'a> {
    interval: Interval,
    bytes: &'a mut Vec<u8>,
}

impl<'a> Encoder<'a> {
    /// Appends to `bytes`.
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { interval: Interval::WHOLE, bytes }
    }

    /// The length of the buffer if the stream ended here, at most.
    pub fn length(&self) -> usize {
        self.bytes.len() + 1
    }

    pub fn write_all(&mut self, decisions: &[Decision]) {
        // A copy stays in registers.
        let mut interval = self.interval;
        for decision in decisions {
            interval.write(decision.probability, decision.value, self.bytes);
        }
        self.interval = interval;
    }

    pub fn finish(self) {
        self.bytes.extend(self.interval.last_byte());
    }
}

impl Coder for Encoder<'_> {
    #[inline]
    fn bit(&mut self, probability: u16, value: bool) -> bool {
        self.interval.write(probability, value, self.bytes);
        value
    }

    fn position(&self) -> usize {
        8 * self.bytes.len() + self.interval.bits_used()
    }
}

/// Sees each integer that a decoder reads with an entropy model: a kind's, or for `None` the header's.
pub(crate) trait Observer {
    /// Whether a receiver reads a packet's entries, or only its header.
    const WANTS_ENTRIES: bool = true;
    /// Whether it takes the sender's word for every kind's schema, whatever its own config says.
    const TRUSTS_SENDER: bool = false;

    fn observe(&mut self, kind: Option<Kind>, context: &Context, value: i64);

    /// Sees each update too, and what it was coded against.
    fn observe_update(&mut self, _: &KindCodec, _: &Update, _: &[Code], _: Option<&Baseline>) {}

    /// Sees where each part begins, and each bit with the chance that it was true.
    fn mark(&mut self, _: Part) {}

    fn observe_bit(&mut self, _: u16, _: bool) {}

    /// Sees the end of each confirmation and entry, with whose it is if that is known.
    fn observe_confirmation(&mut self, _: &Confirmation, _: Option<&Identity>) {}

    fn observe_entry(&mut self, _: &Entry, _: Option<&Identity>) {}

    /// Whether a packet that has been read to its end is to be applied.
    fn keeps(&mut self, _: &Header) -> bool {
        true
    }
}

impl Observer for () {
    fn observe(&mut self, _: Option<Kind>, _: &Context, _: i64) {}
}

pub(crate) struct Decoder<'a, O = ()> {
    interval: Interval,
    bytes: &'a [u8],
    /// The four bytes from `settled` on.
    window: u32,
    settled: usize,
    pub observer: O,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::observed(bytes, ())
    }
}

impl<'a, O> Decoder<'a, O> {
    pub fn observed(bytes: &'a [u8], observer: O) -> Self {
        let window = u32::from_be_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
        Self { interval: Interval::WHOLE, bytes, window, settled: 0, observer }
    }

    /// Whether it has read more than the packet holds.
    pub fn is_overrun(&self) -> bool {
        self.settled > self.bytes.len()
    }

    /// Whether the packet ends exactly as an encoder would have ended it here.
    pub fn is_finished(&self) -> bool {
        self.bytes.get(self.settled..) == Some(self.interval.last_byte().as_slice())
    }
}

impl<O: Observer> Coder for Decoder<'_, O> {
    #[inline]
    fn bit(&mut self, probability: u16, _: bool) -> bool {
        let split = self.interval.split(probability);
        let value = self.window <= split;
        self.observer.observe_bit(probability, value);
        self.interval.narrow(split, value);
        while self.interval.settle().is_some() {
            self.window = self.window << 8 | u32::from(self.bytes.get(self.settled + 4).copied().unwrap_or(0));
            self.settled += 1;
        }
        value
    }

    fn position(&self) -> usize {
        8 * self.settled + self.interval.bits_used()
    }

    fn observe(&mut self, kind: Option<Kind>, context: &Context, value: i64) {
        self.observer.observe(kind, context, value);
    }

    fn mark(&mut self, part: Part) {
        self.observer.mark(part);
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn any_bits_and_numbers_come_back() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for length in 0..300 {
            let mut draw = || {
                (
                    random.random_range(1..=u16::MAX),
                    random.random(),
                    random.random::<i64>() >> random.random_range(0..64),
                )
            };
            let items: Vec<(u16, bool, i64)> = (0..length % 40).map(|_| draw()).collect();
            let mut bytes = Vec::new();
            let mut encoder = Encoder::new(&mut bytes);
            for &(probability, bit, number) in &items {
                assert_eq!((encoder.bit(probability, bit), encoder.signed(number)), (bit, number));
            }
            encoder.finish();
            let mut decoder = Decoder::new(&bytes);
            for &(probability, bit, number) in &items {
                assert_eq!((decoder.bit(probability, false), decoder.signed(0)), (bit, number));
            }
            assert!(decoder.is_finished());
        }
    }

    #[test]
    fn likely_bits_cost_little() {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes);
        (0..1000).for_each(|index| _ = encoder.bit(64_880, index % 100 != 50));
        encoder.finish();
        assert!(bytes.len() <= 12, "the entropy is 10.1 bytes, and it took {}", bytes.len());
    }
}
