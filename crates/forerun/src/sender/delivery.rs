//! The packets in flight to one viewer, and what its acknowledgements say of them.

use std::collections::VecDeque;
use std::time::Duration;

use super::congestion::Congestion;
use super::stream::UpdateId;
use super::world::World;
use crate::protocol::clock::ClockSync;
use crate::protocol::limits::{
    ACK_INTERVAL, HEARTBEAT, IDLE_HEARTBEAT, MAX_BASE_DISTANCE, MAX_BURST, MAX_IN_FLIGHT, MAX_UPDATES_SINCE_BASELINE,
    QUICK_HEARTBEAT,
};
use crate::protocol::wire::ack::{Ack, TIME_UNIT_US, Timing};
use crate::protocol::wire::digest::Check;
use crate::protocol::wire::header::{Header, Terms};
use crate::values::stats::{Average, seconds};
use crate::values::time_scale::TimeScale;
use crate::values::{Time, ViewerId};

/// A packet that is this old is taken to be lost. It bounds a silent viewer's memory.
const LOSS_TIMEOUT: Duration = Duration::from_secs(4);
/// With no acknowledgement for this long, packets stand alone, in case the receiver is a new one.
const STANDALONE_AFTER: Duration = Duration::from_millis(1500);

/// An answer that is this late suggests that packets are being lost.
const UNANSWERED: Duration = Duration::from_millis(550);
/// After a tick this long ago, the sender has been stalled, and acknowledgements have been waiting for it.
const STALLED_AFTER: Duration = Duration::from_secs(1);
/// The packets that may be in flight, which leaves a few for heartbeats before the base is out of reach.
const WINDOW: usize = MAX_BASE_DISTANCE as usize - 7;
/// At most this many ticks of a round trip have packets, so that an entity in all of them keeps its baseline.
const TICKS_IN_FLIGHT: usize = MAX_UPDATES_SINCE_BASELINE as usize - 5;
/// After a packet's fate has been guessed, so many checks must pass before a failure counts as a divergence.
const CHECKS_AFTER_A_GUESS: u8 = 4;

/// One entry of a packet in flight.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub(super) struct SentEntry {
    pub slot: u16,
    pub update: Option<UpdateId>,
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
    coarsened: bool,
    period_ms: u16,
    is_steady: bool,
    entries: u32,
    bytes: u16,
    digest: u16,
    /// The low bits of the tick that made it.
    tick: u16,
}

#[derive(Debug, Default)]
pub(super) struct Delivery {
    pub next_sequence: u64,
    /// The packets just before the next.
    in_flight: VecDeque<SentPacket>,
    /// Their entries, after those whose links have yet to hear their fate.
    entries: VecDeque<SentEntry>,
    /// Those fates, and how many entries in a row had each.
    fates: VecDeque<(Fate, u32)>,
    /// The newest packet that is known to have arrived.
    base: Option<(u64, SentPacket)>,
    /// When the last acknowledgement came, or else the first packet left.
    heard: Option<Time>,
    joined: Option<u16>,
    /// The sum of the digests of the packets that have arrived. One whose fate is unknown is guessed to be lost.
    digests: u16,
    checks_owed: u8,
    /// The first packet that has been found lost since this was last taken.
    pub first_lost: Option<u64>,
    /// The first of the run of idle packets that ends with the last one sent.
    idle_since: Option<u64>,
    pub clock: ClockSync,
    pub round_trip: Average<16>,
    pub round_trip_spread: Average<32>,
    /// The ticks from a packet to its acknowledgement.
    pub trip_ticks: Average<32>,
    pub loss: Average<256>,
    pub congestion: Congestion,
}

/// Why the receiver may not hold what the sender thinks that it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Discord {
    NewReceiver,
    /// It took packets that it never reported.
    OutOfTouch,
    /// It read something other than what was sent.
    Diverged,
}

impl Delivery {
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

    /// Whether the clocks have yet to agree, or packets seem to be getting lost.
    pub fn is_unsure(&self, now: Time) -> bool {
        self.clock.is_settling() || self.is_silent_for(now, UNANSWERED)
    }

    fn is_unanswered(&self, now: Time) -> bool {
        self.is_silent_for(now, UNANSWERED + seconds(self.round_trip.get()))
    }

    /// Whether another packet now would be more than acknowledgements can keep up with. `is_first` says that it would
    /// be the tick's first.
    pub fn must_wait(&self, now: Time, is_first: bool) -> bool {
        let count = self.in_flight.len();
        let has_passed = |back: usize, gap: Duration| {
            count < back || Time::from_millis(self.in_flight[count - back].stamp_ms) + gap <= now
        };
        let gap = match count {
            WINDOW.. if self.is_unanswered(now) => QUICK_HEARTBEAT,
            WINDOW.. => HEARTBEAT,
            _ if is_first && count > TICKS_IN_FLIGHT / 2 => {
                (seconds(self.round_trip.get()) + ACK_INTERVAL) / TICKS_IN_FLIGHT as u32
            }
            _ => return !has_passed(MAX_BURST, ACK_INTERVAL),
        };
        !has_passed(1, gap) || !has_passed(MAX_BURST, ACK_INTERVAL)
    }

    /// Whether the next packet can build on an earlier one.
    pub fn has_base(&self, now: Time) -> bool {
        self.base.is_some_and(|(sequence, _)| self.next_sequence - sequence <= MAX_BASE_DISTANCE)
            && !self.is_silent_for(now, STANDALONE_AFTER)
    }

    /// The next packet's header, and its base's.
    pub fn next_header(&self, world: &World, terms: Terms, session: u32, viewer: ViewerId) -> (Header, Option<Header>) {
        let mut header = Header {
            terms,
            session,
            viewer,
            sequence: self.next_sequence,
            stamp_ms: world.now.nearest_millis(),
            time_scale: world.time_scale,
            offset_us: self.clock.offset_us(),
            ..Header::default()
        };
        let base = self.base.filter(|_| self.has_base(world.now)).map(|(sequence, sent)| {
            let SentPacket { stamp_ms, time_scale, idle, coarsened, period_ms, is_steady, .. } = sent;
            let offset_us = sent.has_offset.then_some(sent.offset_us);
            Header { sequence, stamp_ms, time_scale, offset_us, idle, coarsened, period_ms, is_steady, ..header }
        });
        if let Some(base) = &base {
            header.stamp_ms = header.stamp_ms.max(base.stamp_ms);
            header.follow(base);
        }
        (header, base)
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
    pub fn note_sent(&mut self, world: &World, header: &Header, bytes: usize, entries: usize, digest: u16) {
        let now = world.now;
        // A pause in which nothing awaited an answer says nothing about the receiver, and the next takes a round trip.
        if self.is_all_acknowledged() {
            self.heard = self.heard.max(Some(now + seconds(self.round_trip.get()) - HEARTBEAT));
        }
        self.idle_since = header.idle.then(|| self.idle_since.unwrap_or(header.sequence));
        self.next_sequence += 1;
        self.congestion.spend(bytes);
        if !world.config.is_one_way() {
            self.heard.get_or_insert(now);
            let Header { stamp_ms, time_scale, offset_us, .. } = *header;
            let (offset_us, has_offset) = (offset_us.unwrap_or(0), offset_us.is_some());
            self.in_flight.push_back(SentPacket {
                stamp_ms,
                time_scale,
                offset_us,
                has_offset,
                idle: header.idle,
                coarsened: header.coarsened,
                period_ms: header.period_ms,
                is_steady: header.is_steady,
                entries: entries as u32,
                bytes: bytes as u16,
                digest,
                tick: world.ticks as u16,
            });
        }
    }

    pub fn note_entry(&mut self, entry: SentEntry) {
        // These are a fifth of a crowded server's memory for each viewer, so doubling would waste too much.
        if self.entries.len() == self.entries.capacity() {
            self.entries.reserve_exact(16 + self.entries.len() / 4);
        }
        self.entries.push_back(entry);
    }

    /// Frees what memory it can of the room for more than so many entries.
    pub fn trim(&mut self, entries: usize) {
        self.entries.shrink_to(entries);
    }

    /// Calls `resolved` for each entry whose fate has become known, oldest first.
    pub fn take_fates(&mut self, mut resolved: impl FnMut(SentEntry, Fate)) {
        while let Some((fate, count)) = self.fates.pop_front() {
            self.entries.drain(..count as usize).for_each(|entry| resolved(entry, fate));
        }
    }

    /// Gives up on old packets.
    pub fn expire(&mut self, now: Time) {
        while let Some(oldest) = self.in_flight.front() {
            if self.in_flight.len() < MAX_IN_FLIGHT && Time::from_millis(oldest.stamp_ms) + LOSS_TIMEOUT > now {
                break;
            }
            self.resolve_oldest(Fate::Unknown);
        }
        if self.is_unanswered(now) {
            self.congestion.note_silence();
        }
    }

    pub fn acknowledge(&mut self, now: Time, world: &World, ack: &Ack) -> Result<(), Discord> {
        if ack.is_stuck {
            return Err(Discord::Diverged);
        }
        // Acknowledgements that are old, repeated or for packets never sent match nothing here.
        let in_flight =
            (1..).zip(self.in_flight.iter().rev()).map(|(back, flight)| (self.next_sequence - back, *flight));
        let mut known = in_flight.chain(self.base);
        let Some((sequence, newest)) = known.find(|known| ack.names(known.0)) else { return Ok(()) };
        match (ack.joined, self.joined) {
            (Some(joined), Some(known)) if joined != known => return Err(Discord::NewReceiver),
            // No compact packet has been sent yet, so this answers an earlier session.
            (None, None) => return Ok(()),
            (joined, known) => self.joined = known.or(joined),
        }
        if self.base.is_some_and(|base| base.0 == sequence) {
            return Ok(());
        }
        while let Some(back) = sequence.checked_sub(self.next_sequence - self.in_flight.len() as u64) {
            let lost = if back <= MAX_BASE_DISTANCE { Fate::Lost } else { Fate::Unknown };
            self.resolve_oldest(if ack.covers(back) { Fate::Arrived } else { lost });
        }
        (self.base, self.heard) = (Some((sequence, newest)), Some(now));
        self.trip_ticks.add((world.ticks as u16).wrapping_sub(newest.tick).into());

        if let Some(Timing { transit, hold }) = ack.timing.filter(|_| now < world.now + STALLED_AFTER) {
            let down_us = TIME_UNIT_US * transit;
            let up_us = now.micros_since(Time::from_millis(newest.stamp_ms)) - TIME_UNIT_US * hold;
            self.clock.sample(now, up_us, down_us);
            let trip = (up_us + down_us) as f64 / 1e6;
            if (-0.01..LOSS_TIMEOUT.as_secs_f64()).contains(&trip) {
                self.round_trip.add(trip);
                self.congestion.note_trip(now, [down_us as f64 / 1e6, trip]);
                self.round_trip_spread.add((trip - self.round_trip.get()).abs());
            }
        }
        match ack.check {
            Some(check) if check == Check::new(self.digests, sequence, check.is_wide) => {
                self.checks_owed = self.checks_owed.saturating_sub(1);
                Ok(())
            }
            Some(_) => Err(if self.checks_owed > 0 { Discord::OutOfTouch } else { Discord::Diverged }),
            None => Ok(()),
        }
    }

    fn resolve_oldest(&mut self, fate: Fate) {
        let Some(SentPacket { entries, bytes, digest, .. }) = self.in_flight.pop_front() else { return };
        self.loss.add(f64::from(fate != Fate::Arrived));
        let sequence = self.next_sequence - 1 - self.in_flight.len() as u64;
        self.first_lost = self.first_lost.or((fate != Fate::Arrived).then_some(sequence));
        if fate == Fate::Arrived {
            self.congestion.note_arrived(bytes);
            self.digests = self.digests.wrapping_add(digest);
        } else if fate == Fate::Unknown {
            self.checks_owed = CHECKS_AFTER_A_GUESS;
        }
        match self.fates.back_mut() {
            Some((last, count)) if *last == fate => *count += entries,
            _ => self.fates.push_back((fate, entries)),
        }
    }
}
