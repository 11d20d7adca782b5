//! Snapshot interpolation, as Mirror, Lightyear, geckos and Glenn Fiedler's scheme do it.

use std::collections::VecDeque;
use std::time::Duration;

use forerun::{State, Time};
use forerun_lab::Link;
use forerun_trace::{Row, Trace};
use glam::{DVec3, Quat};
use serde::Serialize;

use super::Playout;
use super::codec::Cells;
use super::lives::{Life, Lives};
use super::wire::Wire;

/// Seconds in a network tick of Mirror, and of Lightyear's examples.
const TICK_S: f64 = 1.0 / 60.0;

/// A way to send snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// Mirror 96's `NetworkTransformReliable`: deltas on an ordered channel, where a loss stalls what follows.
    Mirror,
    /// Mirror 96's `NetworkTransformUnreliable`.
    MirrorUnreliable,
    /// Lightyear 0.30 with Bevy's `Transform`.
    Lightyear,
    /// Glenn Fiedler's "Snapshot Compression": deltas against the newest acknowledged snapshot.
    Fiedler,
    /// geckos snapshot-interpolation 1.1, which has no codec.
    Geckos,
}

/// A scheme with its settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Snapshots {
    /// Whose scheme it is.
    pub scheme: Scheme,
    /// The most snapshots a second. There are never more than the trace has rows.
    pub rate_hz: f64,
    /// The least change in position that is sent, and the precision if the scheme rounds.
    pub cell_m: f64,
    /// How far behind the sender's present it draws, latency included.
    pub delay_ms: u64,
}

/// What a scheme's sender got through the link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Delivered {
    /// One for each stretch of each track.
    pub inboxes: Vec<Inbox>,
    /// How many updates were sent, lost ones included.
    pub updates: usize,
}

/// The snapshots of one entity that reached the receiver.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inbox {
    /// The index of its track.
    pub track: usize,
    /// The times of its first and last rows.
    pub span: (Time, Time),
    /// In order of arrival, with the time of that.
    pub arrivals: Vec<(Time, Row)>,
}

struct Sent {
    /// For each life, with each snapshot's arrival.
    inboxes: Vec<Vec<(Time, Snapshot)>>,
    packets: Vec<usize>,
    updates: Vec<(Time, usize)>,
}

#[derive(Clone, Copy)]
struct Snapshot {
    stamp: Time,
    /// The entity kept its previous snapshot's pose until then.
    still_until: Time,
    position: DVec3,
    orientation: Option<Quat>,
}

/// What the sender keeps for one entity.
#[derive(Clone, Default)]
struct Outbox<'a> {
    unsent: Option<&'a Row>,
    still_until: Option<Time>,
    last: Option<Cells>,
    acknowledged: Option<Cells>,
    /// With the number of each one's packet.
    in_flight: VecDeque<(usize, Cells)>,
    sent: Vec<(usize, Snapshot)>,
}

impl Snapshots {
    /// The scheme as it comes, on this link. Where the game chooses the rate, it is that of the project's examples.
    pub fn at_defaults(scheme: Scheme, link: &Link) -> Self {
        let (latency, jitter) = (link.latency.as_secs_f64(), link.jitter.as_secs_f64());
        // The standard deviation of the gaps between arrivals: from even jitter at both ends, and from lost ticks.
        let gap_spread = (jitter * jitter * 2.0 / 3.0 + TICK_S * TICK_S * link.loss / (1.0 - link.loss).powi(2)).sqrt();
        let (rate_hz, cell_m, delay_s) = match scheme {
            Scheme::Mirror | Scheme::MirrorUnreliable => (20.0, 0.01, latency + 7.0 * TICK_S + gap_spread),
            // Its formula has no term for the latency.
            Scheme::Lightyear => (10.0, 1e-6, 1.2 / 10.0 + 4.0 * jitter + TICK_S),
            Scheme::Fiedler => (60.0, 1.0 / 512.0, latency + 0.085),
            Scheme::Geckos => (20.0, 1e-6, latency + 3.0 / 20.0),
        };
        Self { scheme, rate_hz, cell_m, delay_ms: (delay_s * 1e3).round() as u64 }
    }

    pub(super) fn run(&self, trace: &Trace, link: Link) -> Playout {
        let lives = Lives::of(trace);
        let Sent { inboxes, packets, updates } = self.send(&lives, link);
        let delay = Duration::from_millis(self.delay_ms);
        let shown = lives.draw(inboxes.into_iter(), delay, |snapshot| snapshot.stamp, interpolate);
        Playout { shown, packets, updates }
    }

    /// Runs only the sender and the link, so that the peer's real receiver can be given what arrives.
    pub fn deliver(&self, trace: &Trace, link: Link) -> Delivered {
        let lives = Lives::of(trace);
        let Sent { inboxes, updates, .. } = self.send(&lives, link);
        let arrival = |(arrived, snapshot): (Time, Snapshot)| {
            let mut state = State::at(snapshot.position.into());
            state.orientation = snapshot.orientation.map(|orientation| orientation.to_array());
            (arrived, Row { time: snapshot.stamp, state })
        };
        let inbox = |(life, inbox): (&Life, Vec<_>)| {
            let mut arrivals: Vec<_> = inbox.into_iter().map(arrival).collect();
            arrivals.sort_by_key(|(arrived, _)| *arrived);
            Inbox { track: life.track, span: (life.rows[0].time, life.rows[life.rows.len() - 1].time), arrivals }
        };
        Delivered { inboxes: lives.all.iter().zip(inboxes).map(inbox).collect(), updates: updates.len() }
    }

    fn send(&self, lives: &Lives, link: Link) -> Sent {
        let mut wire = Wire::new(link, self.scheme.header_bytes(), self.scheme == Scheme::Mirror);
        let mut outboxes = vec![Outbox::default(); lives.all.len()];
        let (mut waiting, mut updates, mut last_period) = (Vec::new(), Vec::new(), None);
        for (now, rows) in lives.moments() {
            for &(life, row) in rows {
                if outboxes[life].unsent.replace(row).is_none() {
                    waiting.push(life);
                }
            }
            // A snapshot leaves with the first row of its period, so it is as fresh as a running game's would be.
            // The slack is for rows whose times were rounded down.
            let period = (now.as_secs() * self.rate_hz + 0.05).floor();
            if last_period.replace(period) == Some(period) {
                continue;
            }
            for life in waiting.drain(..) {
                if self.offer(&mut outboxes[life], &mut wire, now) {
                    updates.push((now, lives.all[life].track));
                }
            }
            wire.flush(now);
        }
        let deliveries = wire.finish();
        let inboxes = outboxes.into_iter().map(|outbox| deliveries.inbox(outbox.sent)).collect();
        Sent { inboxes, packets: deliveries.sent_bytes, updates }
    }

    /// Sends the entity's newest row if the scheme would, and says whether it did.
    fn offer(&self, outbox: &mut Outbox, wire: &mut Wire, now: Time) -> bool {
        let Some(row) = outbox.unsent.take() else { return false };
        let (cells, position, orientation) = self.scheme.round(&row.state, self.cell_m);
        if let Some(newest) = outbox.in_flight.iter().rposition(|&(packet, _)| wire.is_acknowledged(packet, now)) {
            outbox.acknowledged = outbox.in_flight.drain(..=newest).next_back().map(|(_, cells)| cells);
        }
        let baseline = match self.scheme {
            Scheme::Mirror | Scheme::MirrorUnreliable => outbox.last,
            Scheme::Lightyear | Scheme::Fiedler => outbox.acknowledged,
            Scheme::Geckos => None,
        };
        if outbox.last == Some(cells) && baseline == Some(cells) {
            outbox.still_until = Some(row.time);
            return false;
        }
        let packet = wire.add(now, self.scheme.bits(&cells, baseline.as_ref()));
        let still_until = outbox.still_until.take().unwrap_or(Time::from_micros(i64::MIN));
        outbox.sent.push((packet, Snapshot { stamp: row.time, still_until, position, orientation }));
        outbox.in_flight.push_back((packet, cells));
        outbox.last = Some(cells);
        true
    }
}

/// A straight line between the snapshots on either side of `time`. With none after it, the entity holds still.
fn interpolate(time: Time, held: &[Snapshot]) -> State {
    let next = held.partition_point(|snapshot| snapshot.stamp <= time);
    let (from, to) = (&held[next.saturating_sub(1)], &held[next.min(held.len() - 1)]);
    let start = from.stamp.max(to.still_until);
    let along = (time.secs_since(start) / to.stamp.secs_since(start).max(1e-9)).clamp(0.0, 1.0);
    let mut state = State::at(from.position.lerp(to.position, along).into());
    state.orientation = from.orientation.zip(to.orientation).map(|(from, to)| from.slerp(to, along as f32).to_array());
    state
}
