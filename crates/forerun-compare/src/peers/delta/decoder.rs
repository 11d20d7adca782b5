//! Reads snapshots from packets.

use std::collections::{BTreeMap, BTreeSet};

use forerun::Time;
use forerun::fitting::unzigzag;

use super::bits::BitReader;
use super::grid::{MAX_VALUE, Values};
use super::header::{HISTORY_TICKS, Header, acknowledgement};
use super::snapshot::{AGE_ORDER, COUNT_ORDER, Guess, TRACK_ORDER, WHOLE_VALUE_ORDER};
use super::values::{Baseline, Layouts};
use super::{Entity, Grid, Snapshot};

/// The receiving end.
#[derive(Clone, Debug)]
pub struct Decoder {
    grid: Grid,
    layouts: Layouts,
    /// By tick.
    received: BTreeMap<i64, Snapshot>,
    incomplete: BTreeMap<i64, Fragments>,
}

#[derive(Clone, Debug, Default)]
struct Fragments {
    parts: BTreeMap<usize, Vec<u8>>,
    /// Known once the last has arrived.
    count: Option<usize>,
}

impl Decoder {
    /// A decoder that has received nothing.
    pub fn new(grid: Grid) -> Self {
        Self::with_values(grid, Layouts::default())
    }

    pub(super) fn with_values(grid: Grid, layouts: Layouts) -> Self {
        Self { grid, layouts, received: BTreeMap::new(), incomplete: BTreeMap::new() }
    }

    /// If this packet completes a new snapshot, returns that and the acknowledgement to send.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Option<(Snapshot, [u8; 2])> {
        let (header, part) = packet.split_first_chunk()?;
        let header = Header::from_bytes(*header, self.grid.tick_at(now));
        let tick = header.tick;
        if self.received.contains_key(&tick) {
            return None;
        }
        // Twice the history leaves room for packets that arrive out of order.
        self.received = self.received.split_off(&(tick - 2 * HISTORY_TICKS));
        self.incomplete = self.incomplete.split_off(&(tick - 2 * HISTORY_TICKS));
        let body = self.reassemble(&header, part)?;

        let (nothing, baseline_tick) = (Snapshot::default(), tick - header.baseline_age);
        let baseline = if header.baseline_age == 0 { &nothing } else { self.received.get(&baseline_tick)? };
        let earlier = match header.baseline_gap {
            0 => None,
            gap => Some(self.received.get(&(baseline_tick - gap))?),
        };
        let snapshot = self.read(&mut BitReader::new(&body), tick, baseline, earlier)?;
        self.received.insert(tick, snapshot.clone());
        Some((snapshot, acknowledgement(tick, |tick| self.received.contains_key(&tick))))
    }

    fn reassemble(&mut self, header: &Header, part: &[u8]) -> Option<Vec<u8>> {
        let fragments = self.incomplete.entry(header.tick).or_default();
        fragments.parts.insert(header.fragment, part.to_vec());
        fragments.count = fragments.count.or(header.is_last.then_some(header.fragment + 1));
        if fragments.count != Some(fragments.parts.len()) {
            return None;
        }
        Some(self.incomplete.remove(&header.tick)?.parts.into_values().flatten().collect())
    }

    fn read(
        &self,
        bits: &mut BitReader,
        tick: i64,
        baseline: &Snapshot,
        earlier: Option<&Snapshot>,
    ) -> Option<Snapshot> {
        let gone: BTreeSet<u64> =
            (0..bits.golomb(COUNT_ORDER)?).map(|_| bits.golomb(TRACK_ORDER)).collect::<Option<_>>()?;
        let mut entities = Vec::new();
        for (_, held) in (0..).zip(&baseline.entities).filter(|(index, _)| !gone.contains(index)) {
            let guess = Guess::new(tick, held, baseline, earlier);
            let values = if bits.bit()? { Some(self.read_values(bits, |at| guess.for_channel(at))?) } else { None };
            entities.push(guess.updated(values, guess.for_codes(self.layouts.of(held.track)).read(bits)?));
        }
        for _ in 0..bits.golomb(COUNT_ORDER)? {
            let track = bits.golomb(TRACK_ORDER)? as usize;
            let born_ms = self.grid.millis_of(tick).checked_sub_unsigned(bits.golomb(AGE_ORDER)?)?;
            let values = self.read_values(bits, |_| (0, WHOLE_VALUE_ORDER))?;
            let codes = Baseline { sorts: self.layouts.of(track), held: &[], earlier: None }.read(bits)?;
            entities.push(Entity::new(track, born_ms, values, codes));
        }
        entities.sort_by_key(|entity| entity.track);
        Some(Snapshot { tick, entities })
    }

    /// `guess` gives a channel's expected value, and the order of its difference.
    fn read_values(&self, bits: &mut BitReader, guess: impl Fn(usize) -> (i64, u32)) -> Option<Values> {
        let mut values = Values::default();
        for channel in self.grid.channels() {
            let (expected, order) = guess(channel);
            values[channel] = expected.saturating_add(unzigzag(bits.golomb(order)?)).clamp(-MAX_VALUE, MAX_VALUE);
        }
        Some(values)
    }
}
