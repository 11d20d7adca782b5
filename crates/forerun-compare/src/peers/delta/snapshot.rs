//! A snapshot, and the guesses that both ends make from acknowledged ones.

use forerun::Channel;
use forerun::fitting::zigzag;

use super::grid::{MAX_VALUE, Values};
use super::values::{Baseline, Code};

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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    /// The index of its track.
    pub track: usize,
    /// When it spawned. A teleport is a despawn and a spawn.
    pub born_ms: i64,
    /// x, y, z, yaw, pitch and roll, in steps of the grid.
    pub values: Values,
    lengths: [Lengths; 6],
    /// Its extra numbers and channels.
    pub(super) codes: Vec<Code>,
}

/// The running mean length of a value's difference from the baseline, and from the straight line. These choose the
/// guess and the order, so neither is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lengths([u16; 2]);

/// The time from a baseline to what is coded, and to the baseline from the one before it.
#[derive(Clone, Copy, Debug)]
pub(in crate::peers) struct Slope {
    pub ahead: i64,
    pub gap: i64,
}

impl Entity {
    pub(super) fn new(track: usize, born_ms: i64, values: Values, codes: Vec<Code>) -> Self {
        Self { track, born_ms, values, lengths: Default::default(), codes }
    }

    /// Its extra numbers and channels, in whole steps.
    pub fn steps(&self) -> Vec<i64> {
        self.codes.iter().map(|code| code.steps).collect()
    }
}

impl Default for Lengths {
    fn default() -> Self {
        Self([3 * BIT, 2 * BIT])
    }
}

impl Lengths {
    /// The guess to take the difference from, and the exp-Golomb order to write it in.
    pub fn choose(self, [held, line]: [i64; 2]) -> (i64, u32) {
        let [from_held, from_line] = self.0;
        (
            if from_line < from_held { line } else { held },
            (from_line.min(from_held).saturating_sub(BIT / 4) / BIT).into(),
        )
    }

    /// Having learned how good each guess of `value` was.
    pub fn updated(self, value: i64, guesses: [i64; 2]) -> Self {
        Self([0, 1].map(|guess| {
            let length = (u64::BITS - zigzag(value - guesses[guess]).leading_zeros()) as u16;
            (self.0[guess] * (MEMORY - 1) + length * BIT) / MEMORY
        }))
    }
}

impl Slope {
    /// Where the straight line through two values leads.
    pub(super) fn extend(self, before: i64, held: i64) -> i64 {
        let [change, ahead, gap] = [held - before, self.ahead, self.gap].map(i128::from);
        let far = i128::from(256 * MAX_VALUE);
        held + (change * ahead + gap / 2).div_euclid(gap).clamp(-far, far) as i64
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
    earlier: Option<(&'a Entity, Slope)>,
    line: Values,
}

impl<'a> Guess<'a> {
    /// `held` is the entity in `baseline`, and `earlier` is the acknowledged snapshot before that.
    pub fn new(tick: i64, held: &'a Entity, baseline: &Snapshot, earlier: Option<&'a Snapshot>) -> Self {
        let earlier = earlier.and_then(|earlier| {
            Some((earlier.find(held)?, Slope { ahead: tick - baseline.tick, gap: baseline.tick - earlier.tick }))
        });
        let line = earlier.map_or(held.values, |(before, slope)| {
            std::array::from_fn(|channel| slope.extend(before.values[channel], held.values[channel]))
        });
        Self { held, earlier, line }
    }

    /// The value to take the difference from, and the exp-Golomb order to write it in.
    pub fn for_channel(&self, channel: usize) -> (i64, u32) {
        self.held.lengths[channel].choose([self.held.values[channel], self.line[channel]])
    }

    /// The entity with its new pose if it has one, and its new extra numbers and channels.
    pub fn updated(&self, values: Option<Values>, codes: Vec<Code>) -> Entity {
        let Entity { values: held, lengths, .. } = *self.held;
        let lengths = values.map_or(lengths, |values| {
            std::array::from_fn(|index| lengths[index].updated(values[index], [held[index], self.line[index]]))
        });
        Entity { values: values.unwrap_or(held), lengths, codes, ..*self.held }
    }

    /// What its extra numbers and channels are coded against.
    pub fn for_codes(&self, sorts: &'a [Channel]) -> Baseline<'a> {
        let earlier = self.earlier.map(|(before, slope)| (&before.codes[..], slope));
        Baseline { sorts, held: &self.held.codes, earlier }
    }
}
