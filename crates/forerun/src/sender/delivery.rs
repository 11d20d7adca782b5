//! The packets in flight to one viewer, and what its acknowledgements say of them.

use std::collections::VecDeque;
use std::time::Duration;

use super::stream::Serial;
use super::viewer::InitialCapacity;
use crate::protocol::clock::ClockSync;
use crate::protocol::limits::{ACK_INTERVAL, HEARTBEAT, IDLE_HEARTBEAT, MAX_BASE_DISTANCE, MAX_BURST, MAX_IN_FLIGHT};
use crate::protocol::wire::ack::{Ack, TIME_UNIT_US, Timing};
use crate::protocol::wire::header::Header;
use crate::values::Time;
use crate::values::stats::{Average, seconds};
use crate::values::time_scale::TimeScale;

/// A packet that is this old is taken to be lost. It bounds a silent viewer's memory.
const LOSS_TIMEOUT: Duration = Duration::from_secs(4);
/// With no acknowledgement for this long, packets stand alone, in case the receiver is a new one.
const STANDALONE_AFTER: Duration = Duration::from_millis(1500);

/// One entry of a packet in flight.
#[derive(Clone, Copy, Debug)]
pub(super) struct SentEntry {
    pub slot: u16,
    /// Among its link's entries.
    pub number: u16,
    pub update: Option<Serial>,
}

impl SentEntry {
    /// In place of an entry whose link has been closed. No update has this serial.
    const FORGOTTEN: Option<Serial> = Some(Serial::MAX);
}

/// What became of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Arrived,
    /// The receiver said so. If the packet comes late, it will not count it as a baseline.
    Lost,
    /// No acknowledgement said.
    Unknown,
}

/// What is kept of a packet in flight: the parts of its header that vary, and how many entries it has.
#[derive(Clone, Copy, Debug)]
struct SentPacket {
    stamp_ms: i64,
    time_scale: TimeScale,
    offset_us: i64,
    has_offset: bool,
    idle: bool,
 period_ms: u16, is_steady: bool,
    entries: u32,
}

#[derive(Debug)]
pub(super) struct Delivery {
    pub next_sequence: u64,
    /// The packets just before the next.
    in_flight: VecDeque<SentPacket>,
    sent_entry: VecDeque<SentEntry>,
    /// The newest packet that is known to have arrived.
    base: Option<(u64, SentPacket)>,
    /// When the last acknowledgement came, or else the first packet left.
    heard: Option<Time>,
    joined: Option<u16>,
    /// The first of the run of idle packets that ends with the last one sent.
    idle_since: Option<u64>,
    pub clock: ClockSync,
    pub round_trip: Average<16>,
    pub round_trip_spread: Average<32>,
    pub loss: Average<256>,
}

/// The acknowledgement came from a new receiver, which holds nothing that the old one did.
pub(super) struct Replaced;

impl Delivery {
    pub fn new(capacity: InitialCapacity) -> Self {
        Self {
            next_sequence: 0,
            in_flight: VecDeque::with_capacity(capacity.packets),
            sent_entry: VecDeque::with_capacity(capacity.entries),
            base: None,
            heard: None,
            joined: None,
            idle_since: None,
            clock: ClockSync::default(),
            round_trip: Average::default(),
            round_trip_spread: Average::default(),
            loss: Average::default(),
        }
    }

    /// Whether an acknowledgement has been awaited for this long.
    pub fn is_silent_for(&self, now: Time, duration: Duration) -> bool {
        !self.is_all_acknowledged() && self.heard.is_some_and(|heard| heard + duration < now)
    }

    /// Whether the receiver is known to expect no packet yet, because it holds one that said the connection is idle.
    pub fn may_stay_idle(&self, now: Time) -> bool {
        self.base.zip(self.idle_since).is_some_and(|((sequence, base), idle_since)| {
            sequence >= idle_since && now < Time::from_millis(base.stamp_ms) + IDLE_HEARTBEAT
        })
    }

    fn is_all_acknowledged(&self) -> bool {
        self.base.is_some_and(|(sequence, _)| sequence + 1 == self.next_sequence)
    }

    /// Whether another packet now would be more than acknowledgements can keep up with.
    pub fn is_saturated(&self, now: Time) -> bool {
        let earliest = self.in_flight.len().checked_sub(MAX_BURST).map(|index| self.in_flight[index].stamp_ms);
        earliest.is_some_and(|stamp_ms| now < Time::from_millis(stamp_ms) + ACK_INTERVAL)
    }

    /// The packet that `next` may build on.
    pub fn base(&self, now: Time, next: &Header) -> Option<Header> {
        let (sequence, SentPacket { stamp_ms, time_scale, offset_us, has_offset, idle, period_ms, is_steady, .. }) = self.base?;
        let is_usable =
            self.next_sequence - sequence <= MAX_BASE_DISTANCE && !self.is_silent_for(now, STANDALONE_AFTER);
        is_usable.then_some(Header {
            sequence,
            stamp_ms,
            time_scale,
            offset_us: has_offset.then_some(offset_us),
            idle, period_ms, is_steady,
            ..*next
        })
    }

    /// How long to wait for the acknowledgement of an entry that has been sent `sends` times.
    pub fn retransmit_timeout(&self, now: Time, sends: u8) -> Duration {
        if self.is_silent_for(now, LOSS_TIMEOUT) {
            Duration::from_secs(1)
        } else if self.round_trip.is_empty() {
            Duration::from_millis(100)
        } else if sends > 2 {
            // The network is down. Resending often costs little, and repairs the viewer as soon as it is back.
            Duration::from_millis(30)
        } else {
            seconds(self.round_trip.get() + 3.0 * self.round_trip_spread.get() + 0.01) + ACK_INTERVAL
        }
    }

    /// Its `entries` are to follow, by [`Self::note_entry`].
    pub fn note_sent(&mut self, now: Time, header: &Header, entries: usize, expects_ack: bool) {
        // A pause in which nothing awaited an answer says nothing about the receiver, and the next takes a round trip.
        if self.is_all_acknowledged() {
            self.heard = self.heard.max(Some(now + seconds(self.round_trip.get()) - HEARTBEAT));
        }
        self.idle_since = header.idle.then(|| self.idle_since.unwrap_or(header.sequence));
        self.next_sequence += 1;
        if expects_ack {
            self.heard.get_or_insert(now);
            let Header { stamp_ms, time_scale, offset_us, .. } = *header;
            let (offset_us, has_offset) = (offset_us.unwrap_or(0), offset_us.is_some());
            self.in_flight.push_back(SentPacket {
                stamp_ms,
                time_scale,
                offset_us,
                has_offset,
                idle: header.idle, period_ms: header.period_ms, is_steady: header.is_steady,
                entries: entries as u32,
            });
        }
    }

    pub fn note_entry(&mut self, sent_entry: SentEntry) {
        self.sent_entry.push_back(sent_entry);
    }

    /// Frees the memory that the first packets needed, when every entity was being sent.
    pub fn trim(&mut self, entries: usize) {
        self.sent_entry.shrink_to(entries);
    }

    /// Ignores the entries in flight for a slot, which may now pass to another entity.
    pub fn forget(&mut self, slot: u16) {
        let entries = self.sent_entry.iter_mut().filter(|sent_entry| sent_entry.slot == slot);
        entries.for_each(|sent_entry| sent_entry.update = SentEntry::FORGOTTEN);
    }

    /// Gives up on old packets.
    pub fn expire(&mut self, now: Time, mut lost: impl FnMut(SentEntry)) {
        while let Some(oldest) = self.in_flight.front() {
            if self.in_flight.len() < MAX_IN_FLIGHT && Time::from_millis(oldest.stamp_ms) + LOSS_TIMEOUT > now {
                break;
            }
            self.resolve_oldest(Fate::Unknown, &mut |sent_entry, _| lost(sent_entry));
        }
    }

    /// Calls `resolved` for each entry whose fate is now known, oldest first.
    pub fn acknowledge(
        &mut self,
        now: Time,
        ack: &Ack,
        mut resolved: impl FnMut(SentEntry, Fate),
    ) -> Result<(), Replaced> {
        // Acknowledgements that are old, repeated or for packets never sent match nothing here.
        let in_flight =
            (1..).zip(self.in_flight.iter().rev()).map(|(back, flight)| (self.next_sequence - back, *flight));
        let mut known = in_flight.chain(self.base);
        let Some((sequence, newest)) = known.find(|known| ack.names(known.0)) else { return Ok(()) };
        match (ack.joined, self.joined) {
            (Some(joined), Some(known)) if joined != known => return Err(Replaced),
            // No compact packet has been sent yet, so this answers an earlier session.
            (None, None) => return Ok(()),
            (joined, known) => self.joined = known.or(joined),
        }
        if self.base.is_some_and(|base| base.0 == sequence) {
            return Ok(());
        }
        while let Some(back) = sequence.checked_sub(self.next_sequence - self.in_flight.len() as u64) {
            let lost = if back <= MAX_BASE_DISTANCE { Fate::Lost } else { Fate::Unknown };
            self.resolve_oldest(if ack.covers(back) { Fate::Arrived } else { lost }, &mut resolved);
        }
        (self.base, self.heard) = (Some((sequence, newest)), Some(now));

        if let Some(Timing { transit, hold }) = ack.timing {
            let down_us = TIME_UNIT_US * transit;
            let up_us = now.micros_since(Time::from_millis(newest.stamp_ms)) - TIME_UNIT_US * hold;
            self.clock.sample(now, up_us, down_us);
            let trip = (up_us + down_us) as f64 / 1e6;
            if (-0.01..LOSS_TIMEOUT.as_secs_f64()).contains(&trip) {
                self.round_trip.add(trip);
                self.round_trip_spread.add((trip - self.round_trip.get()).abs());
            }
        }
        Ok(())
    }

    fn resolve_oldest(&mut self, fate: Fate, resolved: &mut impl FnMut(SentEntry, Fate)) {
        let Some(flight) = self.in_flight.pop_front() else { return };
        self.loss.add(f64::from(fate != Fate::Arrived));
        let entries = self.sent_entry.drain(..flight.entries as usize);
        entries
            .filter(|sent_entry| sent_entry.update != SentEntry::FORGOTTEN)
            .for_each(|sent_entry| resolved(sent_entry, fate));
    }
}
