//! A snapshot, and the guesses that both ends make from acknowledged ones.

use forerun::fitting::zigzag;

use super::grid::Values;

/// The exp-Golomb orders of a spawn's fields, and of a count or an index.
pub(super) const TRACK_ORDER: u32 = 4;
pub(super) const AGE_ORDER: u32 = 7;
pub(super) const WHOLE_VALUE_ORDER: u32 = 8;
pub(super) const COUNT_ORDER: u32 = 0;
/// Mean lengths are in these parts of a bit.
const BIT: u16 = 64;
/// Each new length has one part in this many of the running mean.
const MEMORY: u16 = 4;

/// Every entity at one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// Its time, in periods of the rate.
    pub tick: i64,
    /// In order of track.
    pub entities: Vec<Entity>,
}

/// One entity in a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entity {
    /// The index of its track.
    pub track: usize,
    /// When it spawned. A teleport is a despawn and a spawn.
    pub born_ms: i64,
    /// x, y, z, yaw, pitch and roll, in steps of the grid.
    pub values: Values,
    /// For each value: the running mean length of its difference from the baseline, and from the straight line. These
    /// choose the guess and the order, so neither is sent.
    lengths: [[u16; 2]; 6],
}

impl Entity {
    pub(super) fn new(track: usize, born_ms: i64, values: Values) -> Self {
        Self { track, born_ms, values, lengths: [[3 * BIT, 2 * BIT]; 6] }
    }
}

impl Snapshot {
    /// The same entity in this snapshot, if it is alive.
    pub(super) fn find(&self, entity: &Entity) -> Option<&Entity> {
        let index = self.entities.binary_search_by_key(&entity.track, |other| other.track).ok()?;
        Some(&self.entities[index]).filter(|other| other.born_ms == entity.born_ms)
    }
}

/// What both ends expect of one entity at a new tick.
pub(super) struct Guess<'a> {
    held: &'a Entity,
    line: Values,
}

impl<'a> Guess<'a> {
    /// `held` is the entity in `baseline`, and `earlier` is the acknowledged snapshot before that.
    pub fn new(tick: i64, held: &'a Entity, baseline: &Snapshot, earlier: Option<&Snapshot>) -> Self {
        let mut line = held.values;
        if let Some((earlier, before)) = earlier.and_then(|earlier| Some((earlier, earlier.find(held)?))) {
            let (ahead, gap) = (tick - baseline.tick, baseline.tick - earlier.tick);
            for (value, before) in line.iter_mut().zip(before.values) {
                *value += ((*value - before) * ahead + gap / 2).div_euclid(gap);
            }
        }
        Self { held, line }
    }

    /// The value to take the difference from, and the exp-Golomb order to write it in.
    pub fn for_channel(&self, channel: usize) -> (i64, u32) {
        let [from_held, from_line] = self.held.lengths[channel];
        let guess = if from_line < from_held { self.line[channel] } else { self.held.values[channel] };
        (guess, (from_line.min(from_held).saturating_sub(BIT / 4) / BIT).into())
    }

    /// The entity with its new values, having learned how good each guess was.
    pub fn updated(&self, values: Values) -> Entity {
        let mut lengths = self.held.lengths;
        for (channel, means) in lengths.iter_mut().enumerate() {
            for (mean, guess) in means.iter_mut().zip([self.held.values[channel], self.line[channel]]) {
                let length = (u64::BITS - zigzag(values[channel] - guess).leading_zeros()) as u16;
                *mean = (*mean * (MEMORY - 1) + length * BIT) / MEMORY;
            }
        }
        Entity { values, lengths, ..*self.held }
    }
}
