//! Says why an entity had to be corrected.

use super::Receiver;
use super::connection::Connection;
use super::replica::Replica;
use crate::config::{ConfigError, KindRules, within};
use crate::protocol::limits::MAX_BASE_DISTANCE;
use crate::protocol::wire::header::Header;
use crate::protocol::wire::quantiser;
use crate::protocol::wire::update::Update;
use crate::values::{EntityId, Kind, Time};

/// An update that was this much older than its packet had been sent before, or had waited.
const OLD_MS: i64 = 70;
/// A packet that took this much longer than usual, and a few times the jitter, was held up.
const LATE_S: f64 = 0.04;
/// Trouble this long before a packet has been made good by then.
const RECENT_MS: i64 = 1500;

/// A jump that a receiver had to blend, or could not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Correction {
    /// Which entity.
    pub entity: EntityId,
    /// Its kind.
    pub kind: Kind,
    /// How far it had been drawn from where it should have been.
    pub metres: f32,
    /// The likeliest reason.
    pub cause: Cause,
}

/// Why an entity had been drawn in the wrong place. A receiver cannot see what a lost packet held, so it is a judgement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// It moved as no one could foresee, and the news came as fast as it could. A longer delay would hide that.
    #[default]
    Unforeseen,
    /// A packet was held up on the way.
    LatePacket,
    /// A packet was lost, or none came for a while.
    LostPacket,
    /// The sender had no room for its updates, or sent them coarsely to fit.
    Budget,
    /// Playback had to move to a new estimate of the sender's clock, or the game itself froze.
    Clock,
}

/// The corrections that are to be reported.
#[derive(Debug, Default)]
pub(super) struct Corrections {
    least_metres: Option<f32>,
    pub list: Vec<Correction>,
}

impl Corrections {
    pub fn are_wanted(&self) -> bool {
        self.least_metres.is_some()
    }

    pub fn note(&mut self, replica: &Replica, metres: f32, cause: Cause) {
        if self.least_metres.is_some_and(|least| metres >= least) && metres.is_finite() && replica.owned.is_none() {
            self.list.push(Correction { entity: replica.entity(), kind: replica.identity().kind, metres, cause });
        }
    }
}

impl Connection {
    /// What is to blame if `update` is a correction. It has just come, and is not yet in the replica's timeline.
    pub fn blame(&self, now: Time, header: &Header, replica: &Replica, update: &Update, rules: &KindRules) -> Cause {
        let (timeline, is_old) = (&replica.timeline, header.game_ms() - update.time_ms > OLD_MS);
        // Samples come in most packets. Anything else can have been only in the last one, unless it is a repeat.
        let is_streaming = timeline.curve.is_inferred();
        let reach = if is_streaming || is_old { MAX_BASE_DISTANCE } else { 1 };
        let first = (replica.last_packet + 1).max(header.sequence.saturating_sub(reach));
        let (mut is_lost, mut is_short, mut later_ms) = (false, false, header.stamp_ms);
        for between in (first..header.sequence).rev().map(|sequence| self.header(sequence)) {
            if header.stamp_ms - later_ms > RECENT_MS {
                break;
            }
            // One packet of several in a tick is incomplete too.
            is_short |= between.is_some_and(|between| !between.complete && between.stamp_ms < later_ms);
            (is_lost, later_ms) = (is_lost || between.is_none(), between.map_or(later_ms, |between| between.stamp_ms));
        }
        let is_coarse = quantiser::tolerance(update.identity.levels[0]) > 1.25 * rules.settings.tolerance;
        let trip_s = self.transit.sender_time(now).secs_since(Time::from_millis(header.stamp_ms));
        if is_short || header.coarsened && is_coarse {
            Cause::Budget
        } else if is_lost {
            Cause::LostPacket
        } else if header.sequence < self.newest.sequence
            || trip_s - self.transit.latency() > LATE_S + 2.0 * self.transit.jitter()
        {
            Cause::LatePacket
        } else {
            Cause::Unforeseen
        }
    }
}

impl Receiver {
    /// Lists each correction of at least so many metres in [`corrections`](Self::corrections). `None`, which is the
    /// default, stops that.
    pub fn report_corrections(&mut self, least_metres: Option<f32>) -> Result<(), ConfigError> {
        least_metres
            .into_iter()
            .try_for_each(|least| within("least correction in metres", least.into(), 0.0001..=1e9))?;
        self.corrections.least_metres = least_metres;
        Ok(())
    }

    /// Those of this frame, if they are [being reported](Self::report_corrections).
    pub fn corrections(&self) -> &[Correction] {
        &self.corrections.list
    }
}
