//! Snapshot interpolation, as Mirror, Lightyear, geckos and Glenn Fiedler's scheme do it.

use std::collections::VecDeque;
use std::time::Duration;

use forerun::{State, Time};
use forerun_lab::Link;
use forerun_lab::values::Declarations;
use forerun_trace::{Row, Trace};
use glam::{DVec3, Quat};
use serde::Serialize;

use super::codec::QuantisedPose;
use super::lifetimes::{Lifetime, Lifetimes};
use super::transport::Transport;
use super::value_sender::ValueSender;
use super::{Playout, hybrid, values};

/// Seconds in a network tick of Mirror, and of Lightyear's examples.
const TICK_S: f64 = 1.0 / 60.0;

/// A way to send snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// Mirror 96's `NetworkTransformReliable`: deltas on an ordered channel, where a loss stalls what follows.
    Mirror,
    /// Mirror 96's `NetworkTransformUnreliable`: the axes and the rotation that have changed.
    MirrorUnreliable,
    /// Mirror 96's `NetworkTransformHybrid`: a reliable baseline each second, and unreliable deltas against it.
    MirrorHybrid,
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
    /// The bits for each of a quaternion's three smallest components. `None` if the scheme sends floats.
    pub rotation_bits: Option<u32>,
    /// How far behind the sender's present it draws, latency included.
    pub delay_ms: u64,
}

/// The snapshots that reached the receiver, and how many were sent.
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
    /// Each snapshot with its arrival time, in order of arrival.
    pub arrivals: Vec<(Time, Row)>,
}

pub(super) struct Sent {
    /// For each lifetime: its snapshots, with their arrival times.
    pub inboxes: Vec<Vec<(Time, Snapshot)>>,
    /// For each track: its extra numbers and channels.
    pub values: Vec<values::Inbox>,
    pub packets: Vec<usize>,
    pub updates: Vec<(Time, usize)>,
}

#[derive(Clone, Copy)]
pub(super) struct Snapshot {
    pub timestamp: Time,
    /// The entity stayed at its previous snapshot's pose until this time, so interpolation starts from here.
    pub still_until: Option<Time>,
    pub position: DVec3,
    pub orientation: Option<Quat>,
}

/// What the sender keeps for one entity.
#[derive(Clone, Default)]
struct SenderState {
    still_until: Option<Time>,
    last: Option<QuantisedPose>,
    acknowledged: Option<QuantisedPose>,
    /// Poses that are not yet acknowledged, each with the number of its packet.
    in_flight: VecDeque<(usize, QuantisedPose)>,
    sent: Vec<(usize, Snapshot)>,
}

impl Snapshots {
    /// The scheme's default settings for this link. Where a project has no default rate, this takes the rate of its
    /// examples.
    pub fn at_defaults(scheme: Scheme, link: &Link) -> Self {
        let (latency, jitter) = (link.latency.as_secs_f64(), link.jitter.as_secs_f64());
        // The standard deviation of the time between arrivals. One term is for the uniform jitter of two packets, and
        // the other is for lost packets.
        let gap_deviation =
            (jitter * jitter * 2.0 / 3.0 + TICK_S * TICK_S * link.loss / (1.0 - link.loss).powi(2)).sqrt();
        let (rate_hz, cell_m, delay_s) = match scheme {
            Scheme::Mirror | Scheme::MirrorUnreliable | Scheme::MirrorHybrid => {
                (20.0, 0.01, latency + 7.0 * TICK_S + gap_deviation)
            }
            // Lightyear's formula for the delay does not include the latency.
            Scheme::Lightyear => (10.0, 1e-6, 1.2 / 10.0 + 4.0 * jitter + TICK_S),
            Scheme::Fiedler => (60.0, 1.0 / 512.0, latency + 0.085),
            Scheme::Geckos => (20.0, 1e-6, latency + 3.0 / 20.0),
        };
        Self {
            scheme,
            rate_hz,
            cell_m,
            rotation_bits: scheme.rotation_bits()[0],
            delay_ms: (delay_s * 1e3).round() as u64,
        }
    }

    pub(super) fn run(&self, trace: &Trace, declared: &Declarations, link: Link) -> Playout {
        let lifetimes = Lifetimes::of(trace);
        let Sent { inboxes, values, packets, updates } = self.send(&lifetimes, declared, link);
        let delay = Duration::from_millis(self.delay_ms);
        let mut shown = lifetimes.draw(inboxes.into_iter(), delay, |snapshot| snapshot.timestamp, interpolate);
        values::draw(&mut shown, trace, declared, values, delay);
        Playout { shown, packets, acknowledgements: Vec::new(), updates }
    }

    /// Runs only the sender and the link, so that the peer's real receiver can be given what arrives.
    pub fn deliver(&self, trace: &Trace, link: Link) -> Delivered {
        let lifetimes = Lifetimes::of(trace);
        let Sent { inboxes, updates, .. } = self.send(&lifetimes, &Declarations::default(), link);
        let arrival = |(arrived, snapshot): (Time, Snapshot)| {
            let mut state = State::at(snapshot.position.into());
            state.orientation = snapshot.orientation.map(|orientation| orientation.to_array());
            (arrived, Row { time: snapshot.timestamp, state })
        };
        let inbox = |(lifetime, inbox): (&Lifetime, Vec<_>)| {
            let mut arrivals: Vec<_> = inbox.into_iter().map(arrival).collect();
            arrivals.sort_by_key(|(arrived, _)| *arrived);
            Inbox {
                track: lifetime.track,
                span: (lifetime.rows[0].time, lifetime.rows[lifetime.rows.len() - 1].time),
                arrivals,
            }
        };
        Delivered { inboxes: lifetimes.all.iter().zip(inboxes).map(inbox).collect(), updates: updates.len() }
    }

    /// The time of each snapshot, with the newest row of each lifetime that has had one since the last.
    pub(super) fn ticks<'a>(&self, lifetimes: &'a Lifetimes) -> impl Iterator<Item = (Time, Vec<(usize, &'a Row)>)> {
        let (mut unsent, mut waiting, mut last_period) = (vec![None; lifetimes.all.len()], Vec::new(), None);
        lifetimes.rows_by_time().filter_map(move |(now, rows)| {
            for &(lifetime, row) in rows {
                if unsent[lifetime].replace(row).is_none() {
                    waiting.push(lifetime);
                }
            }
            // A snapshot leaves with the first row of its period, so it is as fresh as a running game's would be.
            // The 0.05 allows for rows whose times were rounded down.
            let period = (now.as_secs() * self.rate_hz + 0.05).floor();
            let take = |lifetime: usize| Some((lifetime, unsent[lifetime].take()?));
            (last_period.replace(period) != Some(period)).then(|| (now, waiting.drain(..).filter_map(take).collect()))
        })
    }

    fn send(&self, lifetimes: &Lifetimes, declared: &Declarations, link: Link) -> Sent {
        let mut values = ValueSender::new(lifetimes.trace, declared, self.scheme.value_framing());
        if self.scheme == Scheme::MirrorHybrid {
            return hybrid::send(self, lifetimes, values, link);
        }
        let mut transport = Transport::new(link, self.scheme.header_bytes(), self.scheme == Scheme::Mirror);
        let mut senders = vec![SenderState::default(); lifetimes.all.len()];
        let mut updates = Vec::new();
        for (now, rows) in self.ticks(lifetimes) {
            for (lifetime, row) in rows {
                values.observe(lifetimes.all[lifetime].track, row.time);
                if self.send_if_changed(&mut senders[lifetime], row, &mut transport, now) {
                    updates.push((now, lifetimes.all[lifetime].track));
                }
            }
            values.send(now, &mut transport, &mut updates);
            transport.flush(now);
        }
        let deliveries = transport.finish();
        let inboxes = senders.into_iter().map(|sender| deliveries.inbox(sender.sent)).collect();
        Sent { inboxes, values: values.inboxes(&deliveries), packets: deliveries.sent_bytes, updates }
    }

    /// Sends the row if the scheme would, and says whether it did.
    fn send_if_changed(&self, sender: &mut SenderState, row: &Row, transport: &mut Transport, now: Time) -> bool {
        let mut state = row.state;
        if let (Scheme::MirrorUnreliable, Some((_, last))) = (self.scheme, sender.sent.last()) {
            // Each axis keeps the value that was last sent, until it has moved by more than a cell.
            let position = DVec3::from(state.position);
            let has_moved = (position - last.position).abs().cmpgt(DVec3::splat(self.cell_m));
            state.position = DVec3::select(has_moved, position, last.position).into();
        }
        let (quantised, position, orientation) = self.round(&state);
        if let Some(newest) = sender.in_flight.iter().rposition(|&(packet, _)| transport.is_acknowledged(packet, now)) {
            sender.acknowledged = sender.in_flight.drain(..=newest).next_back().map(|(_, quantised)| quantised);
        }
        let baseline = match self.scheme {
            Scheme::Mirror | Scheme::MirrorUnreliable | Scheme::MirrorHybrid => sender.last,
            Scheme::Lightyear | Scheme::Fiedler => sender.acknowledged,
            Scheme::Geckos => None,
        };
        if sender.last == Some(quantised) && baseline == Some(quantised) {
            sender.still_until = Some(row.time);
            return false;
        }
        let packet = transport.add(now, self.bits(&quantised, baseline.as_ref()));
        let still_until = sender.still_until.take();
        sender.sent.push((packet, Snapshot { timestamp: row.time, still_until, position, orientation }));
        sender.in_flight.push_back((packet, quantised));
        sender.last = Some(quantised);
        true
    }
}

/// A straight line between the snapshots on either side of `time`. With none after it, the entity holds still.
fn interpolate(time: Time, held: &[Snapshot]) -> State {
    let next = held.partition_point(|snapshot| snapshot.timestamp <= time);
    let (from, to) = (&held[next.saturating_sub(1)], &held[next.min(held.len() - 1)]);
    let start = to.still_until.map_or(from.timestamp, |until| until.max(from.timestamp));
    let along = (time.secs_since(start) / to.timestamp.secs_since(start).max(1e-9)).clamp(0.0, 1.0);
    let mut state = State::at(from.position.lerp(to.position, along).into());
    state.orientation = from.orientation.zip(to.orientation).map(|(from, to)| from.slerp(to, along as f32).to_array());
    state
}
