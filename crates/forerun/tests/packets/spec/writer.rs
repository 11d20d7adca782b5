//! Writes the parts of a packet as docs/wire-format.md gives them, using nothing of the runtime.

use super::coding::{BOUNDS, Model, crc, ending, split};
use super::kinds::Schema;
use super::{Agreed, List, Update};

pub fn sealed(implied: &[u8], bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc(implied, bytes)].concat()
}

pub struct Writer {
    bytes: Vec<u8>,
    low: u32,
    high: u32,
}

impl Writer {
    pub fn after(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), low: 0, high: u32::MAX }
    }

    pub fn bit(&mut self, chance: u32, is_set: bool) -> bool {
        let split = split(self.low, self.high, chance);
        (self.low, self.high) = if is_set { (self.low, split) } else { (split + 1, self.high) };
        while self.low >> 24 == self.high >> 24 {
            self.bytes.push((self.low >> 24) as u8);
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
        is_set
    }

    pub fn flag(&mut self, is_set: bool) -> bool {
        self.bit(32_768, is_set)
    }

    pub fn bits(&mut self, count: u32, value: u64) {
        (0..count).rev().for_each(|shift| _ = self.flag(value >> shift & 1 == 1));
    }

    pub fn number(&mut self, value: u64) {
        let length = 64 - value.leading_zeros();
        let width = (length + 1).ilog2();
        (0..(width + 1).min(6)).for_each(|index| _ = self.flag(index < width));
        self.bits(width, (length + 1).into());
        self.bits(length.saturating_sub(1), value);
    }

    pub fn signed(&mut self, value: i64) {
        self.number((value << 1 ^ value >> 63) as u64);
    }

    pub fn unsigned(&mut self, model: &Model<'_>, value: u64) {
        if self.bit(model.chance(0), value != 0) {
            self.magnitude(model, value);
        }
    }

    pub fn modelled_signed(&mut self, model: &Model<'_>, value: i64) {
        if self.bit(model.chance(0), value != 0) {
            self.bit(model.chance(1), value < 0);
            self.magnitude(model, value.unsigned_abs());
        }
    }

    fn magnitude(&mut self, model: &Model<'_>, value: u64) {
        let mut least = 1;
        for (index, bound) in BOUNDS.into_iter().enumerate() {
            if !self.bit(model.chance(2 + index), value > bound) {
                return self.bits((bound + 1 - least).ilog2(), value - least);
            }
            least = bound + 1;
        }
        self.number(value - least);
    }

    /// Starts an entry, `gap` slots after the next.
    pub fn entry(&mut self, agreed: &Agreed, list: &mut List, gap: u64, form: u64) {
        self.bit(list.end_chance(), false);
        for passed in 0..16.min(gap + 1) {
            list.skipped += u64::from(!self.bit(list.slot_chance(passed), passed == gap));
        }
        gap.checked_sub(16).into_iter().for_each(|rest| self.number(rest));
        self.unsigned(&agreed.form_model(list.form), form);
        (list.count, list.next, list.form) = (list.count + 1, list.next + gap + 1, form);
    }

    /// A whole update as far as its position. It gives every part of its identity, changed or not.
    pub fn whole_update(&mut self, list: &mut List, update: &Update, schema: &Schema, age_ms: i64) {
        let last = list.whole.replace(update.clone());
        let (entity, life) = last.as_ref().map_or((0, 0), |last| (last.entity, last.life));
        self.signed(update.entity.wrapping_sub(entity) as i64);
        self.signed(update.life.wrapping_sub(life) as i64);
        self.bits(2, 0b11);
        self.bits(32, update.kind.into());
        self.changes(update);
        if last.is_none_or(|last| last.kind != update.kind) {
            schema.write(self, update.kind);
        }
        self.signed(age_ms);
        self.bits(4, update.curve);
        self.flag(update.fine_or_has_rates);
        update.position.into_iter().for_each(|code| self.signed(code));
    }

    pub fn changes(&mut self, update: &Update) {
        for count in [update.cuts, update.epoch] {
            self.flag(true);
            self.number(count);
        }
        for (other, is_owner) in [(update.owner, true), (update.parent, false)] {
            self.bits(2, 0b10 + u64::from(other.is_some()));
            other.into_iter().for_each(|other| self.number(other));
            if is_owner && other.is_some() {
                self.flag(update.is_controlled);
            }
        }
        self.bits(3, 0b100 + update.freedom);
        self.flag(true);
        update.levels.into_iter().for_each(|level| self.bits(8, level as u64));
    }

    /// The bytes, with no checksum.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(ending(self.low));
        self.bytes
    }

    pub fn seal(self, implied: &[u8]) -> Vec<u8> {
        sealed(implied, &self.finish())
    }
}
