//! Which of one session's packets have arrived, and the acknowledgements that say so.

use std::time::Duration;

use super::Silence;
use super::lifetime::Births;
use crate::config::Config;
use crate::protocol::clock::TransitEstimator;
use crate::protocol::limits::{
    ACK_INTERVAL, ACK_PATIENCE, FIRST_PACKETS, HEADERS_KEPT, IDLE_HEARTBEAT, MAX_BASE_DISTANCE, ONE_WAY_REFRESH_MS,
    PATIENT_TIMING_INTERVAL, TIMING_INTERVAL,
};
use crate::protocol::wire::ack::{Ack, Reply, TIME_UNIT_US, Timing};
use crate::protocol::wire::digest::Check;
use crate::protocol::wire::header::Header;
use crate::values::Time;
use crate::values::time_scale::TimeScaleHistory;

/// After so many new packets in a row that do not decode, the sender is told.
const STUCK_AFTER: u8 = 3;

#[derive(Debug)]
pub(super) struct Connection {
    /// With the sender's profile, or with none.
    pub config: Config,
    pub newest: Header,
    /// When that came.
    pub heard: Time,
    pub transit: TransitEstimator,
    pub time_scales: TimeScaleHistory,
    /// On the game clock: when the first packet was sent, and the last time at which nothing was missing.
    pub opened: Time,
    pub vouched: Time,
    pub births: Births,
    joined: u64,
    headers: Vec<Option<Header>>,
    /// The newest packet that an acknowledgement has named.
    reported: u64,
    /// A bit for each of `headers`, set if its packet came after it had been reported lost.
    late: u128,
    /// The first packet after the latest gap.
    after_gap: Header,
    /// The sender has resent everything that was lost before this packet.
    repaired: u64,
    acknowledged: Option<Time>,
    is_ack_owed: bool,
    /// Whether it answers only small packets of samples.
    is_ack_patient: bool,
    /// When an acknowledgement last carried timing.
    timed: Option<Time>,
    least_transit_us: Option<i64>,
    /// The sum of the digests of the packets that were not late, unless their entries are not being read.
    pub digests: Option<u16>,
    /// Whether the last check was of an idle connection.
    was_idle: bool,
    /// How many packets after the newest did not decode, and the last of them.
    undecodable: (u8, u64),
}

impl Connection {
    pub fn new(now: Time, first: &Header, config: &Config) -> Self {
        Self {
            config: config.clone(),
            newest: *first,
            heard: now,
            transit: TransitEstimator::new(now, first, config.limits().one_way_latency.unwrap_or_default()),
            time_scales: TimeScaleHistory::new(),
            opened: Time::from_millis(first.game_ms()),
            vouched: Time::from_millis(first.game_ms()),
            births: Births::default(),
            joined: first.sequence,
            headers: vec![None; HEADERS_KEPT as usize],
            reported: 0,
            late: 0,
            after_gap: *first,
            repaired: 0,
            acknowledged: None,
            is_ack_owed: false,
            is_ack_patient: false,
            timed: None,
            least_transit_us: None,
            digests: Some(0),
            was_idle: false,
            undecodable: (0, 0),
        }
    }

    pub fn header(&self, sequence: u64) -> Option<&Header> {
        self.headers[(sequence % HEADERS_KEPT) as usize].as_ref().filter(|header| header.sequence == sequence)
    }

    /// Whether a packet is neither a repeat nor too old to matter.
    pub fn wants(&self, header: &Header) -> bool {
        header.sequence + MAX_BASE_DISTANCE >= self.newest.sequence && self.header(header.sequence).is_none()
    }

    /// Whether a packet that has arrived stays lost as far as the sender knows.
    pub fn is_late(&self, sequence: u64) -> bool {
        self.late >> (sequence % HEADERS_KEPT) & 1 == 1
    }

    /// Whether the next packet is this much overdue.
    pub fn is_overdue(&self, now: Time, by: Duration) -> bool {
        self.heard + by + if self.newest.idle { IDLE_HEARTBEAT } else { Duration::ZERO } < now
    }

    /// Notes a packet of this session that is sound, and yet does not decode.
    pub fn note_undecodable(&mut self, sequence: u64) {
        let (count, last) = self.undecodable;
        if sequence > self.newest.sequence.max(last) {
            self.undecodable = (count.saturating_add(1), sequence);
            self.is_ack_owed |= self.is_stuck();
        }
    }

    fn is_stuck(&self) -> bool {
        self.undecodable.0 >= STUCK_AFTER
    }

    /// `is_routine` says that the packet is small, and holds nothing but samples.
    pub fn arrive(&mut self, now: Time, header: &Header, digest: u16, is_one_way: bool, is_routine: bool) {
        let is_newest = header.sequence >= self.newest.sequence;
        self.transit.arrive(now, header, is_newest);
        let trip = self.transit.since_stamp_us(now, header);
        let least = self.least_transit_us.map_or(trip, |least| least.min(trip));
        self.least_transit_us = (!self.transit.is_backlog(header)).then_some(least);
        let place = header.sequence % HEADERS_KEPT;
        self.headers[place as usize] = Some(*header);
        self.late = self.late & !(1 << place) | u128::from(header.sequence < self.reported) << place;
        if !self.is_late(header.sequence) {
            self.digests = self.digests.map(|sum| sum.wrapping_add(digest));
        }
        let is_in_order = header.sequence == self.newest.sequence + 1;
        self.is_ack_patient = is_routine && is_in_order && (self.is_ack_patient || !self.is_ack_owed);
        self.is_ack_owed = true;
        if is_newest {
            (self.heard, self.undecodable) = (now, (0, 0));
            self.count_losses(header);
            self.note_gap_and_repair(header, is_one_way);
            self.time_scales.note(header.time_scale);
            self.newest = *header;
        }
        // A packet that was only out of order closes its gap.
        while let Some(&before) = self.after_gap.sequence.checked_sub(1).and_then(|before| self.header(before)) {
            if self.after_gap.sequence <= self.repaired {
                break;
            }
            self.after_gap = before;
        }
        if self.silence() == Silence::OnCurve {
            self.vouched = Time::from_millis(self.newest.game_ms());
        }
    }

    /// Judges each packet once a few later ones have come, so that one that is only out of order is not counted.
    fn count_losses(&mut self, header: &Header) {
        const GRACE: u64 = 3;
        let later = (self.newest.sequence + 1).max(header.sequence.saturating_sub(MAX_BASE_DISTANCE))..=header.sequence;
        for sequence in later.filter_map(|later| later.checked_sub(GRACE)).filter(|&sequence| sequence >= self.joined) {
            let is_lost = self.header(sequence).is_none();
            self.transit.loss.add(is_lost.into());
        }
    }

    fn note_gap_and_repair(&mut self, header: &Header, is_one_way: bool) {
        if header.sequence > self.newest.sequence + 1 {
            self.after_gap = *header;
        }
        if header.complete {
            let is_refreshed = is_one_way && header.stamp_ms - self.after_gap.stamp_ms > ONE_WAY_REFRESH_MS;
            // An idle sender knows that nothing is missing.
            let is_whole = is_refreshed || header.idle;
            self.repaired = self.repaired.max(if is_whole { header.sequence } else { header.base.unwrap_or(0) });
        }
    }

    pub fn silence(&self) -> Silence {
        if !self.newest.complete {
            Silence::OutOfBudget
        } else if self.after_gap.sequence > self.repaired {
            Silence::Lost
        } else {
            Silence::OnCurve
        }
    }

    /// Writes an acknowledgement to `bytes`, if one is due.
    pub fn acknowledge(&mut self, now: Time, bytes: &mut Vec<u8>) -> Option<()> {
        let is_within = |last: Option<Time>, interval| last.is_some_and(|last| (last..last + interval).contains(&now));
        let (interval, timing_interval) = if self.is_ack_patient {
            (ACK_INTERVAL + ACK_PATIENCE, PATIENT_TIMING_INTERVAL)
        } else {
            (ACK_INTERVAL, TIMING_INTERVAL)
        };
        if !self.is_ack_owed || is_within(self.acknowledged, interval) {
            return None;
        }
        // It counts from when it could have gone. Otherwise a game that asks only now and then would, after one late
        // answer, give every later one as late.
        let earliest = self.acknowledged.filter(|_| !self.is_ack_patient).map_or(now, |last| last + interval);
        (self.is_ack_owed, self.acknowledged) = (false, Some(earliest.clamp(now - interval, now)));
        let newest = self.newest;
        // If either end takes the connection to be idle, the next check is far off, so this one must not miss.
        let is_wide = newest.idle != self.was_idle;
        let is_timed = newest.sequence < FIRST_PACKETS || is_wide || !is_within(self.timed, timing_interval);
        let units = |micros: i64| (micros + TIME_UNIT_US / 2).div_euclid(TIME_UNIT_US);
        let hold_us = self.transit.since_stamp_us(now, &newest);
        // The newest may have overtaken all the packets since the last timing. Its trip was no longer than this.
        let timing = (self.least_transit_us.take_if(|_| is_timed))
            .map(|transit_us| Timing { transit: units(transit_us.min(hold_us)), hold: units(hold_us) });
        self.timed = timing.map(|_| now).or(self.timed);
        self.was_idle = timing.map_or(self.was_idle, |_| newest.idle);

        // The sender has already heard about its own base, and all before it.
        let unreported = newest.sequence - newest.base.map_or(0, |base| base + 1).min(newest.sequence);
        let is_lost = |sequence: u64| self.header(sequence).is_none() || self.is_late(sequence);
        let is_missing = |back: &u64| is_lost(newest.sequence - 1 - back);
        let ack = Ack {
            joined: (newest.base.is_none() || self.is_stuck()).then_some(self.joined as u16),
            newest: newest.sequence,
            missing: (0..unreported.min(MAX_BASE_DISTANCE)).filter(is_missing).map(|back| 1 << back).sum(),
            timing,
            check: timing.and(self.digests).map(|sum| Check::new(sum, newest.sequence, is_wide)),
            is_stuck: self.is_stuck(),
        };
        self.reported = newest.sequence;
        Reply::Ack(ack).write(bytes, self.config.codec(), newest.session);
        Some(())
    }
}
