//! Writes snapshots as packets.
//!
//! After the header come the despawns, as indices into the baseline. Each of the baseline's other entities then has a
//! bit that says whether it changed, followed by its differences if so. Spawns come last, with whole values. An
//! entity's extra numbers and channels follow its pose.

use std::collections::{BTreeMap, BTreeSet};

use forerun::fitting::zigzag;

use super::bits::BitWriter;
use super::header::{HISTORY_TICKS, Header, MAX_BASELINE_AGE, MAX_BASELINE_GAP, MAX_FRAGMENTS, acknowledged_ticks};
use super::snapshot::{AGE_ORDER, COUNT_ORDER, Guess, TRACK_ORDER, WHOLE_VALUE_ORDER};
use super::values::{Baseline, Layouts};
use super::{Grid, Snapshot};

/// With its header, a packet is at most forerun's default of 1,200 bytes.
const FRAGMENT_BYTES: usize = 1196;

/// The sending end.
#[derive(Clone, Debug)]
pub struct Encoder {
    grid: Grid,
    layouts: Layouts,
    /// By tick, as the decoder will hold them.
    sent: BTreeMap<i64, Snapshot>,
    acknowledged: BTreeSet<i64>,
}

/// One snapshot, ready to send.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The receiver needs all of them.
    pub packets: Vec<Vec<u8>>,
    /// The tracks whose poses or values they carry.
    pub updated_tracks: Vec<usize>,
}

impl Encoder {
    /// An encoder that has sent nothing.
    pub fn new(grid: Grid) -> Self {
        Self::with_values(grid, Layouts::default())
    }

    pub(super) fn with_values(grid: Grid, layouts: Layouts) -> Self {
        Self { grid, layouts, sent: BTreeMap::new(), acknowledged: BTreeSet::new() }
    }

    /// Encodes the next snapshot against the newest acknowledged ones.
    pub fn encode(&mut self, mut snapshot: Snapshot) -> Encoded {
        let tick = snapshot.tick;
        self.sent = self.sent.split_off(&(tick - HISTORY_TICKS));
        self.acknowledged = self.acknowledged.split_off(&(tick - HISTORY_TICKS));
        let newest_before =
            |later: i64, reach: i64| self.sent.get(self.acknowledged.range(later - reach..later).next_back()?);
        let baseline = newest_before(tick, MAX_BASELINE_AGE);
        let earlier = baseline.and_then(|baseline| newest_before(baseline.tick, MAX_BASELINE_GAP));
        let baseline_age = baseline.map_or(0, |baseline| tick - baseline.tick);
        let baseline_gap = earlier.map_or(0, |earlier| tick - baseline_age - earlier.tick);

        let (body, updated_tracks) = self.write(&mut snapshot, baseline.unwrap_or(&Snapshot::default()), earlier);
        self.sent.insert(tick, snapshot);
        let count = body.len().div_ceil(FRAGMENT_BYTES);
        let packets = body.chunks(FRAGMENT_BYTES).take(MAX_FRAGMENTS).enumerate().map(|(fragment, part)| {
            let header = Header { tick, baseline_age, baseline_gap, fragment, is_last: fragment + 1 == count };
            [&header.to_bytes(), part].concat()
        });
        Encoded { packets: packets.collect(), updated_tracks }
    }

    /// Takes in an acknowledgement.
    pub fn receive(&mut self, packet: &[u8]) {
        if let (Ok(bytes), Some((&newest, _))) = (packet.try_into(), self.sent.last_key_value()) {
            self.acknowledged.extend(acknowledged_ticks(bytes, newest));
        }
    }

    /// Returns the body and the updated tracks, and leaves `snapshot` as the decoder will hold it.
    fn write(&self, snapshot: &mut Snapshot, baseline: &Snapshot, earlier: Option<&Snapshot>) -> (Vec<u8>, Vec<usize>) {
        let (mut bits, mut updated_tracks) = (BitWriter::default(), Vec::new());
        let gone = baseline.entities.iter().enumerate().filter(|(_, held)| snapshot.find(held).is_none());
        let gone: Vec<usize> = gone.map(|(index, _)| index).collect();
        bits.golomb(gone.len() as u64, COUNT_ORDER);
        gone.into_iter().for_each(|index| bits.golomb(index as u64, TRACK_ORDER));

        let mut spawns = Vec::new();
        for entity in &mut snapshot.entities {
            let Some(held) = baseline.find(entity) else {
                spawns.push(entity);
                continue;
            };
            let (guess, steps) = (Guess::new(snapshot.tick, held, baseline, earlier), entity.steps());
            let has_moved = entity.values != held.values;
            bits.bit(has_moved);
            for channel in self.grid.channels().filter(|_| has_moved) {
                let (expected, order) = guess.for_channel(channel);
                bits.golomb(zigzag(entity.values[channel] - expected), order);
            }
            let codes = guess.for_codes(self.layouts.of(entity.track)).write(&mut bits, &steps);
            *entity = guess.updated(has_moved.then_some(entity.values), codes);
            updated_tracks.extend((has_moved || steps != held.steps()).then_some(entity.track));
        }

        bits.golomb(spawns.len() as u64, COUNT_ORDER);
        for entity in spawns {
            bits.golomb(entity.track as u64, TRACK_ORDER);
            bits.golomb((self.grid.millis_of(snapshot.tick) - entity.born_ms) as u64, AGE_ORDER);
            self.grid.channels().for_each(|channel| bits.golomb(zigzag(entity.values[channel]), WHOLE_VALUE_ORDER));
            let nothing = Baseline { sorts: self.layouts.of(entity.track), held: &[], earlier: None };
            entity.codes = nothing.write(&mut bits, &entity.steps());
            updated_tracks.push(entity.track);
        }
        (bits.bytes, updated_tracks)
    }
}
