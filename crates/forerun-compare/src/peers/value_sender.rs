//! Sends a model's extra numbers and channels in its own packets, coded as the snapshot netcode codes them.
//!
//! That takes fewer bits than these libraries would by themselves, so it favours them. Values go when they change, and
//! again in each tick until they are acknowledged.

use std::collections::{BTreeMap, VecDeque};

use forerun::Time;
use forerun_lab::values::Declarations;
use forerun_trace::Trace;

use super::delta::{Baseline, BitWriter, Code, Layouts, Slope};
use super::transport::{Deliveries, Transport};
use super::values::{Inbox, Message, Rounder};

/// What an update costs besides its values.
#[derive(Clone, Copy)]
pub(super) struct Framing {
    /// To name the entity, unless its pose goes in the same tick.
    pub bits: usize,
    /// The values are padded to a multiple of this many bits.
    pub alignment: usize,
}

pub(super) struct ValueSender<'a> {
    trace: &'a Trace,
    declared: &'a Declarations,
    layouts: Layouts,
    framing: Framing,
    tracks: Vec<SenderState>,
    /// The tracks that may have something to send, each with the time of its newest row.
    waiting: BTreeMap<usize, Time>,
}

#[derive(Clone, Default)]
struct SenderState {
    rounder: Rounder,
    still_until: Option<Time>,
    /// The newest acknowledged values and those before them, with their times.
    acknowledged: [Option<(Time, Vec<Code>)>; 2],
    /// Each with the number of its packet.
    in_flight: VecDeque<(usize, (Time, Vec<Code>))>,
    sent: Vec<(usize, Message)>,
}

impl<'a> ValueSender<'a> {
    pub fn new(trace: &'a Trace, declared: &'a Declarations, framing: Framing) -> Self {
        let tracks = vec![SenderState::default(); if declared.is_empty() { 0 } else { trace.tracks.len() }];
        Self { trace, declared, layouts: Layouts::new(trace, declared), framing, tracks, waiting: BTreeMap::new() }
    }

    /// Notes a track's newest row.
    pub fn observe(&mut self, track: usize, time: Time) {
        if !self.layouts.of(track).is_empty() {
            let newest = self.waiting.entry(track).or_insert(time);
            *newest = time.max(*newest);
        }
    }

    /// Adds what is due to this tick's packets. `updates` ends with the tick's poses, and gains the updates that have
    /// none.
    pub fn send(&mut self, now: Time, transport: &mut Transport, updates: &mut Vec<(Time, usize)>) {
        if self.waiting.is_empty() {
            return;
        }
        let mut posed: Vec<usize> = updates.iter().rev().take_while(|update| update.0 == now).map(|it| it.1).collect();
        posed.sort_unstable();
        self.waiting.retain(|&track, &mut timestamp| {
            let (sender, recorded) = (&mut self.tracks[track], &self.trace.tracks[track]);
            sender.rounder.round(self.declared.of_kind(&recorded.kind), recorded, timestamp);
            if sender.is_settled(now, transport) {
                sender.still_until = Some(timestamp);
                return false;
            }
            let (mut bits, [newest, before]) = (BitWriter::default(), &sender.acknowledged);
            let earlier = newest.as_ref().zip(before.as_ref()).filter(|(newest, before)| before.0 < newest.0);
            let micros = |to: Time, from: Time| to.as_micros() - from.as_micros();
            let baseline = Baseline {
                sorts: self.layouts.of(track),
                held: newest.as_ref().map_or(&[], |newest| &newest.1),
                earlier: earlier.map(|(newest, before)| {
                    let [ahead, gap] = [micros(timestamp, newest.0), micros(newest.0, before.0)];
                    (&before.1[..], Slope { ahead: ahead.min(gap.saturating_mul(8)), gap })
                }),
            };
            let codes = baseline.write(&mut bits, &sender.rounder.steps);
            let is_alone = posed.binary_search(&track).is_err();
            let framing = if is_alone { self.framing.bits } else { 0 };
            let packet = transport.add(now, framing + bits.len().next_multiple_of(self.framing.alignment));
            updates.extend(is_alone.then_some((now, track)));
            sender.in_flight.push_back((packet, (timestamp, codes)));
            let steps = sender.rounder.steps.clone();
            sender.sent.push((packet, Message { timestamp, still_until: sender.still_until.take(), steps }));
            true
        });
    }

    /// One for each track.
    pub fn inboxes(self, deliveries: &Deliveries) -> Vec<Inbox> {
        self.tracks.into_iter().map(|sender| deliveries.inbox(sender.sent)).collect()
    }
}

impl SenderState {
    /// Takes in the acknowledgements, and says whether the receiver is sure to end up with the newest values.
    fn is_settled(&mut self, now: Time, transport: &Transport) -> bool {
        let is_sure = |packet: usize| transport.is_reliable() || transport.is_acknowledged(packet, now);
        if let Some(newest) = self.in_flight.iter().rposition(|sent| is_sure(sent.0)) {
            for (_, held) in self.in_flight.drain(..=newest).filter(|sent| is_sure(sent.0)) {
                self.acknowledged = [Some(held), self.acknowledged[0].take()];
            }
        }
        let is_current = |(_, codes): &(Time, Vec<Code>)| codes.iter().map(|code| &code.steps).eq(&self.rounder.steps);
        self.acknowledged[0].as_ref().is_some_and(is_current) && self.in_flight.iter().all(|sent| is_current(&sent.1))
    }
}
