//! The packets in flight to one viewer, and what its acknowledgements say of them.

use std::collections::VecDeque;
use std::time::Duration;

use super::stream::Serial;
use super::viewer::Room;
use crate::Time;
use crate::clock::{ClockSync, Pace};
use crate::receiver::ACK_INTERVAL;
use crate::stats::{Average, seconds};
use crate::wire::ack::Ack;
use crate::wire::header::{Header, REACH};

/// A packet that is this old, or this many packets back, is taken to be lost. It bounds a silent viewer's memory.
const LONGEST_FLIGHT: Duration = Duration::from_secs(4);
const MOST_IN_FLIGHT: usize = 512;
/// At most this many packets go between two acknowledgements, so that either of two can report on them all.
const BURST: usize = REACH as usize / 2;
/// With no acknowledgement for this long, packets stand alone, in case the receiver is a new one.
const DOUBT_AFTER: Duration = Duration::from_millis(1500);

/// One entry of a packet in flight.
#[derive(Clone, Copy, Debug)]
pub(super) struct Carried {
    pub slot: u16,
    /// Among its link's entries.
    pub number: u16,
    pub update: Option<Serial>,
}

impl Carried {
    /// In place of an entry whose link has been closed. No update has this serial.
    const FORGOTTEN: Option<Serial> = Some(Serial::MAX);
}

/// What is kept of a packet in flight: the parts of its header that vary, and how many entries it has.
#[derive(Clone, Copy, Debug)]
struct Flight {
    stamp_ms: i64,
    pace: Pace,
    offset_us: i64,
    has_offset: bool,
    entries: u32,
}

#[derive(Debug)]
pub(super) struct Delivery {
    pub next_sequence: u64,
    /// The packets just before the next.
    in_flight: VecDeque<Flight>,
    carried: VecDeque<Carried>,
    /// The newest packet that is known to have arrived.
    base: Option<(u64, Flight)>,
    /// When the last acknowledgement came, or else the first packet left.
    heard: Option<Time>,
    joined: Option<u16>,
    pub clock: ClockSync,
    pub round_trip: Average<16>,
    pub round_trip_spread: Average<32>,
    pub loss: Average<256>,
}

/// An acknowledgement from a receiver that holds nothing of what the last one acknowledged.
pub(super) struct Replaced;

impl Delivery {
    pub fn new(room: Room) -> Self {
        Self {
            next_sequence: 0,
            in_flight: VecDeque::with_capacity(room.packets),
            carried: VecDeque::with_capacity(room.entries),
            base: None,
            heard: None,
            joined: None,
            clock: ClockSync::default(),
            round_trip: Average::default(),
            round_trip_spread: Average::default(),
            loss: Average::default(),
        }
    }

    pub fn is_silent_for(&self, now: Time, duration: Duration) -> bool {
        self.heard.is_some_and(|heard| heard + duration < now)
    }

    /// Whether another packet now would be more than acknowledgements can keep up with.
    pub fn is_saturated(&self, now: Time) -> bool {
        let earliest = self.in_flight.len().checked_sub(BURST).map(|index| self.in_flight[index].stamp_ms);
        earliest.is_some_and(|stamp_ms| now < Time::from_millis(stamp_ms) + ACK_INTERVAL)
    }

    /// The packet that `next` may build on.
    pub fn base(&self, now: Time, next: &Header) -> Option<Header> {
        let (sequence, Flight { stamp_ms, pace, offset_us, has_offset, .. }) = self.base?;
        let is_usable = self.next_sequence - sequence <= REACH && !self.is_silent_for(now, DOUBT_AFTER);
        is_usable.then_some(Header { sequence, stamp_ms, pace, offset_us: has_offset.then_some(offset_us), ..*next })
    }

    /// How long to wait for an acknowledgement of news that has been sent `sends` times.
    pub fn patience(&self, now: Time, sends: u8) -> Duration {
        if self.is_silent_for(now, LONGEST_FLIGHT) {
            Duration::from_secs(1)
        } else if self.round_trip.is_empty() {
            Duration::from_millis(100)
        } else if sends > 2 {
            // The link is down. Sending often costs little, and mends the picture as soon as it is back.
            Duration::from_millis(30)
        } else {
            seconds(self.round_trip.get() + 3.0 * self.round_trip_spread.get() + 0.01) + ACK_INTERVAL
        }
    }

    /// Its `entries` are to follow, by [`Self::note_carried`].
    pub fn note_sent(&mut self, now: Time, header: &Header, entries: usize, expects_ack: bool) {
        self.next_sequence += 1;
        if expects_ack {
            self.heard.get_or_insert(now);
            let Header { stamp_ms, pace, offset_us, .. } = *header;
            let (offset_us, has_offset) = (offset_us.unwrap_or(0), offset_us.is_some());
            self.in_flight.push_back(Flight { stamp_ms, pace, offset_us, has_offset, entries: entries as u32 });
        }
    }

    pub fn note_carried(&mut self, carried: Carried) {
        self.carried.push_back(carried);
    }

    /// Gives back the room that the first packets took, when everything was news.
    pub fn trim(&mut self, entries: usize) {
        self.carried.shrink_to(entries);
    }

    /// Ignores the entries in flight for a slot, which may now pass to another entity.
    pub fn forget(&mut self, slot: u16) {
        let entries = self.carried.iter_mut().filter(|carried| carried.slot == slot);
        entries.for_each(|carried| carried.update = Carried::FORGOTTEN);
    }

    /// Gives up on old packets.
    pub fn expire(&mut self, now: Time, mut lost: impl FnMut(Carried)) {
        while let Some(oldest) = self.in_flight.front() {
            if self.in_flight.len() < MOST_IN_FLIGHT && Time::from_millis(oldest.stamp_ms) + LONGEST_FLIGHT > now {
                break;
            }
            self.resolve_oldest(false, &mut |carried, _| lost(carried));
        }
    }

    /// Calls `resolved` for each entry whose fate is now known, oldest first, with whether it arrived.
    pub fn acknowledge(
        &mut self,
        now: Time,
        ack: &Ack,
        mut resolved: impl FnMut(Carried, bool),
    ) -> Result<(), Replaced> {
        // Acknowledgements that are old, repeated or for packets never sent match nothing here.
        let in_flight =
            (1..).zip(self.in_flight.iter().rev()).map(|(back, flight)| (self.next_sequence - back, *flight));
        let mut known = in_flight.chain(self.base);
        let Some((sequence, newest)) = known.find(|known| known.0 as u16 == ack.newest) else { return Ok(()) };
        if *self.joined.get_or_insert(ack.joined) != ack.joined {
            return Err(Replaced);
        }
        if self.base.is_some_and(|base| base.0 == sequence) {
            return Ok(());
        }
        while let Some(back) = sequence.checked_sub(self.next_sequence - self.in_flight.len() as u64) {
            self.resolve_oldest(ack.covers(back), &mut resolved);
        }
        (self.base, self.heard) = (Some((sequence, newest)), Some(now));

        if let Some(down_us) = ack.transit_us {
            let up_us = now.micros_since(Time::from_millis(newest.stamp_ms)) - ack.hold_us;
            self.clock.sample(now, up_us, down_us);
            let trip = (up_us + down_us) as f64 / 1e6;
            if (-0.01..LONGEST_FLIGHT.as_secs_f64()).contains(&trip) {
                self.round_trip.add(trip);
                self.round_trip_spread.add((trip - self.round_trip.get()).abs());
            }
        }
        Ok(())
    }

    fn resolve_oldest(&mut self, arrived: bool, resolved: &mut impl FnMut(Carried, bool)) {
        let Some(flight) = self.in_flight.pop_front() else { return };
        self.loss.add(f64::from(!arrived));
        let entries = self.carried.drain(..flight.entries as usize);
        entries.filter(|carried| carried.update != Carried::FORGOTTEN).for_each(|carried| resolved(carried, arrived));
    }
}
