//! The updates that a receiver holds for one entity, in order of time.
//!
//! They are kept packed, and only the newest keeps its curve. The curve of another is made again if it is needed.

use crate::config::KindRules;
use crate::protocol::joints::packed;
use crate::protocol::limits::BASELINES_KEPT;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::channels::Code;
use crate::protocol::wire::codec::KindCodec;
use crate::protocol::wire::packed::{teleports, unpack};
use crate::protocol::wire::update::{Identity, Predicted, Update};
use crate::seams::predict::Workspace;
use crate::seams::predict::batch::Batch;
use crate::seams::predict::sampled::HISTORY;
use crate::values::{Curve, Time};

/// Kept before the drawn update, for its history and for blenders and predictors that look back.
const LOOK_BACK: usize = HISTORY - 1;
/// Kept before the oldest update of the newest baseline, for late packets.
const LATE_BASELINES: usize = 2;
/// A late packet may build on a baseline this much older than the newest.
const LATENESS_MS: i64 = 200;
/// Even at their largest, so many fit in 64 kB, apart from their joints.
const MOST_KEPT: usize = 64;

/// The room that the timelines of one receiver have, once they hold more than one update.
///
/// If each grew by itself, then in a crowd there would always be one that had just found its buffers too small.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TimelineRoom {
    arrivals: usize,
    bytes: usize,
}

impl TimelineRoom {
    /// Leaves a quarter to spare, so that a slightly worse spell of loss needs no more.
    fn fit(&mut self, arrivals: usize, bytes: usize) {
        if arrivals > self.arrivals || bytes > self.bytes {
            self.arrivals = self.arrivals.max((arrivals + arrivals / 4 + 2).min(MOST_KEPT));
            self.bytes = self.bytes.max((bytes.div_ceil(arrivals) + 2) * self.arrivals);
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Arrival {
    time_ms: i64,
    /// The low bits of the earliest packet that brought it and is acknowledged.
    packet: u32,
    /// It came only in packets that had been reported lost, so it is for drawing alone.
    is_late: bool,
    /// Where its bytes end, not counting any joints.
    end: u16,
}

#[derive(Debug)]
pub(super) struct Timeline {
    /// Never empty.
    arrivals: Vec<Arrival>,
    /// Each update's channels and joints, and then the rest of it.
    bytes: Vec<u8>,
    channel_count: u8,
    joint_count: u8,
    /// These four are the newest update's. Most frames need no other, and so never touch the lists.
    newest_ms: i64,
    pub identity: Identity,
    pub curve: Curve,
    is_newest_inferred: bool,
    /// The oldest update of the newest baseline. The sender does not go back to an older one.
    baseline_ms: i64,
    /// The newest update that has been dropped.
    dropped_ms: i64,
}

/// A timeline's curves.
pub(super) struct TimelineCurves<'a> {
    pub timeline: &'a Timeline,
    /// The time of an update whose curve is to hand, and that curve.
    pub known: Option<(i64, &'a Curve)>,
    pub rules: &'a KindRules,
}

impl TimelineCurves<'_> {
    pub fn predicted(&self, index: usize, batch: &mut Batch) -> Predicted {
        let update = self.timeline.update(index);
        let curve = match self.known {
            _ if index == self.timeline.newest() => self.timeline.curve,
            Some((time_ms, curve)) if time_ms == update.time_ms => *curve,
            _ if update.choice.curve.is_inferred() => {
                self.timeline.infer(index, &self.rules.codec, &mut batch.workspace)
            }
            _ => batch.run_alone(&self.rules.prediction, update.choice.curve, &update.motion(&self.rules.codec)),
        };
        Predicted { update, curve }
    }
}

impl Timeline {
    pub fn new(Predicted { update, curve }: &Predicted, packed: &[u8], codec: &KindCodec) -> Self {
        let end = (packed.len() - size_of::<Code>() * packed::width(codec.joints.count())) as u16;
        Self {
            // It is inserted again with its packet.
            arrivals: vec![Arrival { time_ms: update.time_ms, packet: 0, is_late: true, end }],
            bytes: packed.to_vec(),
            channel_count: codec.channels.len() as u8,
            joint_count: codec.joints.count() as u8,
            newest_ms: update.time_ms,
            identity: update.identity,
            curve: *curve,
            is_newest_inferred: update.choice.curve.is_inferred(),
            baseline_ms: i64::MIN,
            dropped_ms: i64::MIN,
        }
    }

    /// The index of the newest update.
    pub fn newest(&self) -> usize {
        self.arrivals.len() - 1
    }

    pub fn time_ms(&self, index: usize) -> Option<i64> {
        if index == self.newest() { Some(self.newest_ms) } else { Some(self.arrivals.get(index)?.time_ms) }
    }

    pub fn update(&self, index: usize) -> Update {
        unpack(self.packed(index), self.arrivals[index].time_ms, &self.identity)
    }

    /// The low bits of an update's count of teleports, which a frame can afford to read.
    pub fn teleports(&self, index: usize) -> u8 {
        teleports(self.packed(index))
    }

    fn packed(&self, index: usize) -> &[u8] {
        &self.bytes[self.start(index) + size_of::<Code>() * usize::from(self.channel_count) + self.joint_bytes()..]
    }

    pub fn channels(&self, index: usize) -> &[Code] {
        &self.bytes[self.start(index)..].as_chunks().0[..self.channel_count.into()]
    }

    pub fn joints(&self, index: usize) -> &[Code] {
        let codes = &self.bytes[self.start(index)..].as_chunks().0[self.channel_count.into()..];
        &codes[..packed::width(self.joint_count.into())]
    }

    fn joint_bytes(&self) -> usize {
        size_of::<Code>() * packed::width(self.joint_count.into())
    }

    pub fn at(&self, time_ms: i64) -> Option<usize> {
        self.find(time_ms).ok()
    }

    /// The indices of the updates that were acknowledged in `packet` or before it, newest first.
    pub fn acknowledged_by(&self, packet: u64) -> impl Iterator<Item = usize> {
        let is_shared = move |arrival: &Arrival| !arrival.is_late && is_by(arrival.packet, packet);
        (0..self.arrivals.len()).rev().filter(move |&index| is_shared(&self.arrivals[index]))
    }

    /// The curve of update `index`, which is a sample, given the updates that have arrived before it.
    fn infer(&self, index: usize, codec: &KindCodec, workspace: &mut Workspace) -> Curve {
        let mut earlier = (0..index).rev().map(|index| self.update(index));
        Baseline::curve(codec, &self.update(index), &mut earlier, workspace)
    }

    /// Works out the newest update's curve if that is a sample. A late update changes its history too.
    pub fn infer_newest(&mut self, codec: &KindCodec, workspace: &mut Workspace) {
        if self.is_newest_inferred {
            self.curve = self.infer(self.newest(), codec, workspace);
        }
    }

    /// Whether the newest update cannot be one that was sent, given a later packet with this one.
    pub fn is_belied_by(&self, update: &Update, packed: &[u8]) -> bool {
        update.time_ms < self.newest_ms
            || update.time_ms == self.newest_ms && packed != &self.bytes[self.start(self.newest())..]
    }

    /// How many updates are at or before `time`.
    pub fn count_by(&self, time: Time) -> usize {
        if Time::from_millis(self.newest_ms) <= time {
            return self.arrivals.len();
        }
        self.arrivals.iter().rposition(|arrival| Time::from_millis(arrival.time_ms) <= time).map_or(0, |last| last + 1)
    }

    /// Adds an update, and drops those that neither drawing from `drawn` on nor decoding can need.
    pub fn insert(
        &mut self,
        predicted: &Predicted,
        packed: &[u8],
        (packet, is_late): (u64, bool),
        baseline_ms: Option<i64>,
        drawn: Option<Time>,
        room: &mut TimelineRoom,
    ) {
        self.baseline_ms = self.baseline_ms.max(baseline_ms.unwrap_or(i64::MIN));
        let count = self.arrivals.len();
        let for_drawing = drawn.map_or(0, |drawn| self.count_by(drawn)).saturating_sub(1 + LOOK_BACK);
        let baseline = self.find(self.baseline_ms).unwrap_or_else(|later| later);
        let for_late = self.count_by(Time::from_millis(self.baseline_ms.saturating_sub(LATENESS_MS))).saturating_sub(1);
        let for_decoding =
            baseline.saturating_sub(LATE_BASELINES).min(for_late).max(count.saturating_sub(BASELINES_KEPT));
        self.drop_oldest(for_drawing.min(for_decoding).max((count + 1).saturating_sub(MOST_KEPT)));

        let Predicted { update, curve } = predicted;
        let arrival = Arrival { time_ms: update.time_ms, packet: packet as u32, is_late, end: 0 };
        match self.find(update.time_ms) {
            Ok(index) => {
                let known = &mut self.arrivals[index];
                if known.is_late || !is_late && !is_by(known.packet, packet) {
                    *known = Arrival { end: known.end, ..arrival };
                }
            }
            // Later updates have been dropped already, so a late packet could mistake this one for its baseline.
            Err(_) if update.time_ms <= self.dropped_ms => {}
            Err(index) => {
                self.store(index, arrival, packed, room);
                if index == self.newest() {
                    (self.newest_ms, self.identity, self.curve) = (update.time_ms, update.identity, *curve);
                    self.is_newest_inferred = update.choice.curve.is_inferred();
                }
            }
        }
    }

    fn find(&self, time_ms: i64) -> Result<usize, usize> {
        self.arrivals.binary_search_by_key(&time_ms, |arrival| arrival.time_ms)
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.arrivals[before].end as usize) + index * self.joint_bytes()
    }

    fn drop_oldest(&mut self, count: usize) {
        let Some(last) = self.arrivals.drain(..count).next_back() else { return };
        self.dropped_ms = last.time_ms;
        self.bytes.drain(..last.end as usize + count * self.joint_bytes());
        self.arrivals.iter_mut().for_each(|arrival| arrival.end -= last.end);
    }

    fn store(&mut self, index: usize, arrival: Arrival, packed: &[u8], room: &mut TimelineRoom) {
        let (joint_bytes, count, start) = (self.joint_bytes(), self.arrivals.len(), self.start(index));
        room.fit(count + 1, self.bytes.len() + packed.len() - (count + 1) * joint_bytes);
        self.arrivals.reserve_exact(room.arrivals - count);
        self.bytes.reserve_exact(room.bytes + room.arrivals * joint_bytes - self.bytes.len());
        self.arrivals.insert(index, Arrival { end: (start - index * joint_bytes) as u16, ..arrival });
        self.arrivals[index..].iter_mut().for_each(|arrival| arrival.end += (packed.len() - joint_bytes) as u16);
        self.bytes.extend_from_slice(packed);
        self.bytes[start..].rotate_right(packed.len());
    }
}

/// Whether the packet with these low bits is `packet` or an earlier one.
fn is_by(low_bits: u32, packet: u64) -> bool {
    (packet as u32).wrapping_sub(low_bits) as i32 >= 0
}
