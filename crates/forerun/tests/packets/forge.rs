//! Makes packets that no honest end would send, with checksums and endings that are right.

use forerun::fitting::Intake;
use forerun::{PacketError, Time};

use crate::session::Screen;
use crate::spec::coding::{BOUNDS, Model, class, crc, ending, split};
use crate::spec::{Ack, Agreed, Header, axes};

/// Choices drawn from a fuzzer's bytes, or from random ones. Past their end every choice is zero.
pub struct Dice<'a>(pub &'a [u8]);

impl Dice<'_> {
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, count: u64) -> u64 {
        u64::from(self.byte()) % count
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == count - 1
    }

    /// Next to a power of two of up to `bits` bits, with either sign.
    pub fn extreme(&mut self, bits: u64) -> i64 {
        let power = 1_i64 << self.below(bits + 1).min(63);
        let near = power.wrapping_add(self.below(3) as i64 - 1);
        if self.one_in(2) { near.wrapping_neg() } else { near }
    }

    /// Mostly below `count`, and now and then extreme.
    pub fn mostly_below(&mut self, count: u64, bits: u64) -> i64 {
        if self.one_in(8) { self.extreme(bits) } else { self.below(count) as i64 }
    }

    pub fn bytes(&mut self, most: u64) -> Vec<u8> {
        (0..self.below(most + 1)).map(|_| self.byte()).collect()
    }
}

pub fn sealed(implied: &[u8], bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc(implied, bytes)].concat()
}

struct Writer {
    bytes: Vec<u8>,
    low: u32,
    high: u32,
}

impl Writer {
    fn after(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), low: 0, high: u32::MAX }
    }

    fn bit(&mut self, chance: u32, is_set: bool) -> bool {
        let split = split(self.low, self.high, chance);
        (self.low, self.high) = if is_set { (self.low, split) } else { (split + 1, self.high) };
        while self.low >> 24 == self.high >> 24 {
            self.bytes.push((self.low >> 24) as u8);
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
        is_set
    }

    fn flag(&mut self, is_set: bool) -> bool {
        self.bit(32_768, is_set)
    }

    fn bits(&mut self, count: u32, value: u64) {
        (0..count).rev().for_each(|shift| _ = self.flag(value >> shift & 1 == 1));
    }

    fn number(&mut self, value: u64) {
        let length = 64 - value.leading_zeros();
        let width = (length + 1).ilog2();
        (0..(width + 1).min(6)).for_each(|index| _ = self.flag(index < width));
        self.bits(width, (length + 1).into());
        self.bits(length.saturating_sub(1), value);
    }

    fn signed(&mut self, value: i64) {
        self.number((value << 1 ^ value >> 63) as u64);
    }

    fn unsigned(&mut self, model: &Model<'_>, value: u64) {
        if !self.bit(model.chance(0), value != 0) {
            return;
        }
        let mut least = 1;
        for (index, bound) in BOUNDS.into_iter().enumerate() {
            if !self.bit(model.chance(2 + index), value > bound) {
                return self.bits((bound + 1 - least).ilog2(), value - least);
            }
            least = bound + 1;
        }
        self.number(value - least);
    }

    fn seal(mut self, implied: &[u8]) -> Vec<u8> {
        self.bytes.extend(ending(self.low));
        sealed(implied, &self.bytes)
    }
}

pub fn ack(ack: &Ack, session: u32) -> Vec<u8> {
    let mut writer = Writer::after(&[]);
    writer.flag(ack.joined.is_some());
    ack.joined.iter().for_each(|&joined| writer.bits(16, joined));
    writer.bits(if ack.joined.is_some() { 16 } else { 10 }, ack.newest);
    writer.number(ack.missing.len() as u64);
    ack.missing.iter().take(ack.missing.len().saturating_sub(1)).for_each(|&missing| _ = writer.bit(13_000, missing));
    writer.flag(ack.timing.is_some());
    if let Some((transit, wait)) = ack.timing {
        writer.signed(transit);
        writer.number(wait);
    }
    writer.seal(&session.to_be_bytes())
}

/// A packet that could follow `last`, with any numbers in its header and in its whole updates.
pub fn packet(agreed: &Agreed, last: &Header, dice: &mut Dice<'_>) -> Vec<u8> {
    let (mut writer, header) = begin(agreed, last, dice);
    let (count, mut gap, mut next_slot) = (dice.below(5), 0, 0_u64);
    for index in 0..count {
        let model = agreed.gap_model(index, gap, next_slot);
        gap = (dice.mostly_below(3, 7).unsigned_abs()) + 1;
        next_slot += gap;
        writer.unsigned(&model, gap);
        let (presence, basis) = ([0, 0, 0, 0, 1, 2][dice.below(6) as usize], 2 + u64::from(dice.one_in(8)));
        writer.unsigned(&Model::new(&agreed.header_tables, 4, &[0]), basis + 4 * presence);
        if presence == 2 {
            writer.signed(dice.mostly_below(200, 63));
        }
        if basis == 2 {
            whole_update(&mut writer, agreed, next_slot - 1, dice);
        }
    }
    writer.unsigned(&agreed.gap_model(count, gap, next_slot), 0);
    writer.seal(&header.implied())
}

fn begin(agreed: &Agreed, last: &Header, dice: &mut Dice<'_>) -> (Writer, Header) {
    let (elapsed_ms, flags) = (dice.mostly_below(80, 47), if dice.one_in(4) { dice.below(16) } else { 0 });
    let mut header = Header { base: dice.one_in(2).then_some(last.sequence), ..*last };
    let mut writer;
    if header.base.is_some() {
        let (distance, tables) = (1 + dice.below(63), &agreed.header_tables);
        header.sequence += distance;
        writer = Writer::after(&[header.sequence as u8 % 128]);
        writer.unsigned(&Model::new(tables, 0, &[5]), distance - 1);
        writer.unsigned(&Model::new(tables, 1, &[15, class(distance)]), elapsed_ms as u64);
        writer.unsigned(&Model::new(tables, 2, &[0]), flags);
    } else {
        writer = Writer::after(&[0x82]);
        writer.bits(32, header.fingerprint.into());
        writer.bits(32, u64::from(header.session) + u64::from(dice.one_in(16)));
        writer.number(header.viewer + u64::from(dice.one_in(16)));
        writer.number(header.sequence.wrapping_add(dice.mostly_below(64, 63) as u64));
        writer.signed(header.stamp_ms + elapsed_ms);
        writer.bits(3, flags);
    }
    if flags & 2 != 0 {
        writer.signed(dice.extreme(58));
    }
    if flags & 4 != 0 {
        (0..2).for_each(|_| writer.signed(dice.mostly_below(2, 63)));
        writer.number([0, 1, 1024, 65_536, 1 << 40][dice.below(5) as usize]);
    }
    (writer, header)
}

fn whole_update(writer: &mut Writer, agreed: &Agreed, slot: u64, dice: &mut Dice<'_>) {
    // The entity and its life: often those that the slot already has.
    (0..2).for_each(|_| writer.number(if dice.one_in(2) { dice.mostly_below(8, 63) as u64 } else { slot }));
    if writer.flag(!dice.one_in(4)) {
        writer.bits(32, agreed.kind.into());
    }
    // Cuts and epoch, then owner and parent.
    for is_optional in [false, false, true, true] {
        if writer.flag(dice.one_in(3)) && (!is_optional || writer.flag(true)) {
            writer.number(dice.mostly_below(8, 63) as u64);
        }
    }
    let (freedom, curve) = (dice.below(4), dice.below(6));
    writer.flag(true);
    writer.bits(2, freedom);
    writer.flag(true);
    (0..2).for_each(|_| writer.bits(8, [-80_i64, -13, 0, 80][dice.below(4) as usize] as u64));
    writer.signed(dice.mostly_below(100, 47));
    writer.bits(3, curve);
    writer.flag(dice.one_in(2));

    let (parts, bits) = (agreed.parts(curve), [4, 16, 31, 53][dice.below(4) as usize]);
    let vectors = 1 + [parts.velocities, parts.acceleration, parts.trend].into_iter().filter(|&has| has).count();
    let angular = axes(freedom).len() * (1 + usize::from(parts.velocities));
    (0..3 * vectors + angular + parts.inputs + agreed.extras).for_each(|_| writer.signed(dice.extreme(bits)));
}

/// Delivers `bytes`, which may decode as anything, with a right checksum and if possible a right ending.
///
/// A packet must end at the least bytes that decode as it does. Only the receiver can decode differences, so those
/// bytes are found by bisection on what it decoded. The tries that it refuses change nothing.
pub fn deliver_mended(screen: &mut Screen, now: Time, implied: &[u8], bytes: &[u8]) -> Result<(), PacketError> {
    let mut outcome = Err(PacketError::Damaged);
    let mut decode = |bytes: &[u8]| {
        let (packet, mut symbols) = (sealed(implied, bytes), Vec::new());
        outcome = outcome.or_else(|_| receive_symbols(&mut screen.receiver, now + screen.ahead, &packet, &mut symbols));
        let mut answers = Vec::new();
        for symbol in symbols {
            symbol.decisions(|_, _, answer| answers.push(answer));
        }
        answers
    };
    let meaning = decode(bytes);
    let lengths: Vec<usize> = (1..bytes.len()).collect();
    let mut least = bytes[..1 + lengths.partition_point(|&length| decode(&bytes[..length]) != meaning)].to_vec();
    let last = least.len() - 1;
    let values: Vec<u8> = (0..least[last]).filter(|_| last > 0).collect();
    _ = values.partition_point(|&value| {
        least[last] = value;
        decode(&least) != meaning
    });
    outcome
}
