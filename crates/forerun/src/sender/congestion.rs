//! Notices a queue on the path to a viewer, and limits the rate to what gets through.
//!
//! Loss is no sign of one, since games are played over radio. A queue shows as trips that are longer than they were.

use std::time::Duration;

use super::budget::{Room, TokenBucket};
use crate::values::Time;

/// What UDP and IP add to a packet.
const HEADER_BYTES: usize = 28;
/// No path is taken to carry fewer bytes a second.
const LEAST_RATE: f64 = 2000.0;
/// Seconds in a queue: past the first the rate is cut, and under the second it may grow.
const LONG_QUEUE_S: f64 = 0.1;
const SHORT_QUEUE_S: f64 = 0.04;
/// The shares of the path's rate that a cut leaves, for the longest queue and the shortest.
const CUT: [f64; 2] = [0.6, 0.85];
/// After so many cuts in a row that make no difference, the path itself is taken to have become longer.
const FUTILE_CUTS: u8 = 2;
/// The share by which the limit grows in a second, for each second since the queue drained. It is lifted at this
/// multiple of the delivered rate.
const GROWTH: f64 = 0.02;
const LIFTED_AT: f64 = 2.5;
/// The quickest trips are remembered for between one and two of these.
const MEMORY: Duration = Duration::from_secs(15);
/// The delivered rate is measured over this long.
const SPAN_S: f64 = 0.5;

#[derive(Debug, Default)]
pub(super) struct Congestion {
    /// The least seconds down and there and back, in this stretch of memory and the last. The first includes the offset
    /// between the clocks, which may step, and the second includes waits on the way back. A queue lengthens both.
    least: Option<[[f64; 2]; 2]>,
    remembered: Time,
    /// Bytes a second, and the bytes that have arrived since that was measured.
    delivered: f64,
    arrived: usize,
    measured: Time,
    limit: Option<TokenBucket>,
    /// It is only for a silence, and goes if no queue was the cause.
    is_provisional: bool,
    /// When the rate was last cut or grown, and when the queue last drained.
    changed: Time,
    drained: Time,
    cut: Option<Cut>,
}

/// A queue that has yet to drain.
#[derive(Clone, Copy, Debug)]
struct Cut {
    /// Its seconds at the last cut, and how many before that left it as it was.
    queue: f64,
    futile: u8,
    /// The most that has been delivered meanwhile, which is what the path carries.
    capacity: f64,
}

impl Congestion {
    pub fn note_arrived(&mut self, bytes: u16) {
        self.arrived += usize::from(bytes) + HEADER_BYTES;
    }

    /// Takes the seconds of a trip down, from one clock to the other, and of a round trip.
    pub fn note_trip(&mut self, now: Time, trips: [f64; 2]) {
        if self.least.is_none() {
            (self.remembered, self.measured, self.arrived) = (now, now, 0);
        }
        let least = self.least.get_or_insert([trips; 2]);
        if self.remembered + MEMORY < now {
            (*least, self.remembered) = ([trips, least[0]], now);
        }
        least[0] = [0, 1].map(|way| least[0][way].min(trips[way]));
        let queue =
            [0, 1].map(|way| trips[way] - least[0][way].min(least[1][way])).into_iter().fold(f64::MAX, f64::min);
        let span = now.secs_since(self.measured);
        if span >= SPAN_S {
            // After a silence, the bytes of one acknowledgement say little.
            let rate = std::mem::take(&mut self.arrived) as f64 / span;
            (self.delivered, self.measured) = (rate.max(self.delivered * CUT[1]), now);
        }

        if queue < SHORT_QUEUE_S {
            self.grow(now);
        } else if queue > LONG_QUEUE_S {
            self.cut(now, queue, trips);
        }
    }

    fn grow(&mut self, now: Time) {
        if let Some(cut) = self.cut.take() {
            self.set_limit(CUT[1] * cut.capacity);
            self.drained = now;
        }
        let elapsed = now.secs_since(std::mem::replace(&mut self.changed, now)).min(SPAN_S);
        let growth = GROWTH * now.secs_since(self.drained) * elapsed;
        self.limit.iter_mut().for_each(|limit| limit.rate *= 1.0 + growth);
        self.limit.take_if(|limit| self.is_provisional || limit.rate > LIFTED_AT * self.delivered.max(LEAST_RATE));
    }

    fn cut(&mut self, now: Time, queue: f64, trips: [f64; 2]) {
        // A cut shows only in the packets that were sent after it.
        if self.cut.is_some() && now.secs_since(self.changed) < trips[1] + SPAN_S {
            return;
        }
        let before = self.cut.unwrap_or(Cut { queue: 0.0, futile: 0, capacity: 0.0 });
        let futile = if (queue - before.queue).abs() < SHORT_QUEUE_S { before.futile + 1 } else { 0 };
        if futile == FUTILE_CUTS {
            self.least = Some([trips; 2]);
        } else if queue > before.queue - SHORT_QUEUE_S {
            self.set_limit(self.delivered * (1.0 - queue / 2.0).clamp(CUT[0], CUT[1]));
        }
        (self.changed, self.cut) = (now, Some(Cut { queue, futile, capacity: before.capacity.max(self.delivered) }));
    }

    /// Whether it has no limit but one for a silence.
    pub fn is_provisional(&self) -> bool {
        self.is_provisional && self.limit.is_some()
    }

    /// Acknowledgements have stopped. If a queue is why, repeating everything would only lengthen it.
    pub fn note_silence(&mut self) {
        if self.limit.is_none() {
            self.set_limit(self.delivered * CUT[0]);
            self.is_provisional = true;
        }
    }

    fn set_limit(&mut self, rate: f64) {
        self.limit.get_or_insert_default().rate = rate.max(LEAST_RATE);
        self.is_provisional = false;
    }

    pub fn room(&mut self, now: Time, largest: usize) -> Option<Room> {
        let room = self.limit.as_mut()?.room(now, largest);
        Some(Room {
            bytes: room.bytes.saturating_sub(HEADER_BYTES),
            header_bytes: room.header_bytes + HEADER_BYTES as f32,
            ..room
        })
    }

    pub fn spend(&mut self, bytes: usize) {
        self.limit.iter_mut().for_each(|limit| limit.spend(bytes + HEADER_BYTES));
    }
}
