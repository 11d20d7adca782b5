//! One life of one entity on a receiver.

use super::channels::DrawnChannels;
use super::control::Control;
use super::corrections::Cause;
use super::drawing::{DrawState, OptionalState, UpdateMeta};
use super::ground::Foothold;
use super::joints::DrawnJoints;
use super::lifetime::Lag;
use super::timeline::{Timeline, TimelineCurves};
use crate::config::KindRules;
use crate::protocol::wire::entry::{Entry, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::update::{Identity, Predicted};
use crate::seams::predict::batch::Batch;
use crate::values::stats::CompactCounters;
use crate::values::{EntityId, Placement, Time};

/// What the game has been told of a replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Nothing: its time has not come.
    Waiting,
    Shown,
    Hidden,
    /// Despawned. It is kept as a baseline, as a parent, and to recognise late packets.
    Gone,
}

/// Where a replica was drawn by other means, to blend from: by the game, or before a repair.
#[derive(Debug)]
pub(super) struct Predecessor {
    pub placement: Placement,
    /// When, if that was in an earlier frame.
    pub time: Option<Time>,
}

impl Predecessor {
    /// There is none if it was drawn too long ago to blend from.
    pub fn at(&self, time: Time) -> Option<Placement> {
        let since_s = self.time.map_or(0.0, |drawn| time.secs_since(drawn));
        (since_s < 0.5).then(|| self.placement.coasted(since_s.clamp(0.0, 0.1) as f32))
    }
}

#[derive(Debug)]
pub(super) struct Replica {
    pub timeline: Timeline,
    /// The place of its rules in the table of kinds.
    pub rules: usize,
    /// Orders the replicas of one life, if it left the area of interest for long and came back in another slot.
    rank: u64,
    /// The newest packet that mentioned it, and that packet's stamp.
    pub last_packet: u64,
    pub last_stamp_ms: i64,
    /// It may have come from a damaged packet, and the sender has not mentioned it since.
    pub is_doubted: bool,
    /// What the sender has said.
    pub is_hidden: bool,
    pub ended: Option<Time>,
    pub phase: Phase,
    /// Updates before this time, or of an earlier epoch, are not drawn.
    pub least_ms: i64,
    pub least_epoch: u32,
    /// The epoch under which this viewer owns it or controls it, and which.
    pub owned: Option<u32>,
    pub is_controlled: bool,
    pub control: Option<Box<Control>>,
    pub channels: Option<Box<DrawnChannels>>,
    pub joints: Option<Box<DrawnJoints>>,
    /// What is to blame for its next correction, and whether a frame has been drawn since that was judged.
    pub blame: (Cause, bool),
    pub continues: Option<Box<Predecessor>>,
    pub drawing: Option<DrawState>,
    pub lag: Lag,
    pub foothold: Foothold,
    /// The last drawing's allocation, for reuse.
    pub spare: Option<Box<OptionalState>>,
    /// The frame in which it was last drawn.
    pub frame: u64,
    pub counters: CompactCounters,
}

impl Replica {
    pub fn new(
        header: &Header,
        entry: &Entry,
        predicted: &Predicted,
        packed: &[u8],
        (place, rules): (usize, &KindRules),
    ) -> Self {
        Self {
            timeline: Timeline::new(predicted, packed, &rules.codec),
            rules: place,
            // A despawn can be resent after the entity has come back in another slot, so it always ranks lowest.
            rank: if matches!(entry.presence, Presence::Ended(_)) { 0 } else { header.sequence + 1 },
            last_packet: header.sequence,
            last_stamp_ms: header.stamp_ms,
            is_doubted: false,
            is_hidden: false,
            ended: None,
            phase: Phase::Waiting,
            least_ms: i64::MIN,
            least_epoch: 0,
            owned: None,
            is_controlled: false,
            control: None,
            channels: DrawnChannels::new(&rules.codec.channels),
            joints: DrawnJoints::new(rules.codec.joints.count()),
            blame: Default::default(),
            continues: None,
            drawing: None,
            lag: Lag::None,
            foothold: Foothold::default(),
            spare: None,
            frame: 0,
            counters: CompactCounters::default(),
        }
    }

    /// As of the newest update.
    pub fn identity(&self) -> &Identity {
        &self.timeline.identity
    }

    pub fn entity(&self) -> EntityId {
        self.identity().entity
    }

    /// Orders the replicas that have had one id.
    pub fn life_order(&self) -> (bool, u64, u64) {
        (!self.is_doubted, self.identity().life, self.rank)
    }

    /// Takes the place of `old`, whose updates are not to be trusted, with no event and no jump.
    pub fn succeed(&mut self, old: Self, has_same_channels: bool) {
        let drawn = old.drawing.as_ref().filter(|drawing| drawing.world.is_finite());
        let drawn = drawn.map(|drawing| Box::new(Predecessor { placement: drawing.world, time: Some(drawing.time) }));
        self.continues = drawn.or(old.continues);
        (self.phase, self.owned, self.counters) = (old.phase, old.owned, old.counters);
        (self.is_controlled, self.control) = (old.is_controlled, old.control);
        self.control.iter_mut().for_each(|control| control.forget_packet());
        if has_same_channels {
            self.channels = old.channels;
        }
    }

    pub fn note_presence(&mut self, header: &Header, presence: Presence, update_ms: Option<i64>) {
        if header.sequence < self.last_packet {
            return;
        }
        (self.last_packet, self.last_stamp_ms) = (header.sequence, header.stamp_ms);
        match presence {
            Presence::Ended(time_ms) => self.ended = self.ended.into_iter().chain([Time::from_millis(time_ms)]).min(),
            Presence::Hidden => self.is_hidden = true,
            // What it held when it was hidden is out of date if a newer update comes with its return.
            Presence::Shown if self.is_hidden => {
                self.is_hidden = false;
                self.stop_drawing();
                self.channels.iter_mut().for_each(|channels| channels.note_hidden());
                self.least_ms = update_ms.unwrap_or(self.least_ms);
            }
            Presence::Shown => {}
        }
    }

    /// The index of the update to draw at `time`, of `least_epoch` or later.
    ///
    /// A replica that is already on show may draw an update before its time, and never goes back to an earlier one.
    pub fn index_at(&self, time: Time, least_epoch: u32) -> Option<usize> {
        let least_ms = self.drawing.as_ref().map_or(self.least_ms, |drawing| drawing.source[0].max(self.least_ms));
        let is_allowed = |&index: &usize| {
            self.timeline.time_ms(index) >= Some(least_ms)
                && (least_epoch == 0 || self.meta(index).epoch >= least_epoch)
        };
        let begun = self.timeline.count_by(time);
        let early = || (begun..=self.timeline.newest()).find(is_allowed).filter(|_| self.phase != Phase::Waiting);
        (0..begun).rfind(is_allowed).or_else(early)
    }

    /// Of update `index`.
    pub fn meta(&self, index: usize) -> UpdateMeta {
        match &self.drawing {
            Some(drawing) if Some(drawing.source[0]) == self.timeline.time_ms(index) => drawing.segment.meta,
            _ => UpdateMeta::from(&self.timeline.update(index).identity),
        }
    }

    /// Update `index`, with its curve before any predictor refines that.
    pub fn predicted(&self, index: usize, rules: &KindRules, batch: &mut Batch) -> Predicted {
        let known = self.drawing.as_ref().and_then(DrawState::unrefined_curve);
        TimelineCurves { timeline: &self.timeline, known, rules }.predicted(index, batch)
    }

    /// The index of the update that places this replica's children at `time`.
    pub fn index_for_children(&self, time: Time) -> usize {
        let drawn = self.drawing.as_ref().and_then(|drawing| self.timeline.at(drawing.source[0]));
        drawn.unwrap_or_else(|| self.timeline.count_by(time).max(1) - 1)
    }

    pub fn stop_drawing(&mut self) {
        if let Some(drawing) = &mut self.drawing {
            (self.spare, self.drawing) = (drawing.optional.take(), None);
        }
    }
}
