//! One frame on a receiver: draws each replica, after its parents.

use glam::DVec3;

use super::Event;
use super::corrections::{Cause, Corrections};
use super::crossing::crossing;
use super::drawing::{DrawContext, DrawState, Knowledge, source};
use super::ground::Ground;
use super::joints::JointContext;
use super::kinds::KindTable;
use super::level::Level;
use super::playback::{Playback, PlaybackStep};
use super::replica::{Phase, Replica};
use super::replica_table::ReplicaTable;
use crate::config::Config;
use crate::protocol::limits::MAX_ANCESTORS;
use crate::protocol::wire::header::Header;
use crate::seams::predict::batch::Batch;
use crate::values::rig::HAS_RIGS;
use crate::values::stats::Counters;
use crate::values::{Placement, Time};

pub(super) struct FramePass<'a> {
    pub config: &'a Config,
    pub kinds: &'a KindTable,
    pub corrections: &'a mut Corrections,
    pub newest: &'a Header,
    pub playback: &'a Playback,
    pub replicas: &'a mut ReplicaTable,
    pub events: &'a mut Vec<Event>,
    pub batch: &'a mut Batch,
    pub counters: &'a mut Counters,
    pub viewpoint: Option<DVec3>,
    pub knowledge: Knowledge,
    pub ground: &'a Ground,
    pub level: Level<'a>,
    /// Counts frames from 1.
    pub number: u64,
    pub step: PlaybackStep,
    /// Microseconds of this frame that were drawn without all that the sender had to say.
    pub starved_us: u64,
}

/// A frame of reference: a parent's placement, or `None` for the world.
type ParentFrame = Option<Placement>;

impl FramePass<'_> {
    pub fn run(&mut self) {
        for slot in 0..self.replicas.slots.len() {
            if self.replicas.get(slot).is_some_and(|replica| replica.phase != Phase::Gone) {
                self.visit(slot, 0);
            }
        }
    }

    /// Brings one replica up to this frame, if it is not already.
    fn visit(&mut self, slot: usize, depth: usize) {
        // Taking it out of the table also breaks a cycle of parents, which updates of different ages can form.
        let Some(mut replica) = self.replicas.slots[slot].take_if(|replica| replica.frame != self.number) else {
            return;
        };
        replica.frame = self.number;
        if let Some(time) = self.playback.clock(replica.identity().kind, self.config).time() {
            // Updates made during a pause are dated just after it, which playback never reaches. So draw them all.
            let is_paused = self.newest.time_scale.speed() == 0.0 && Some(time) >= self.playback.present;
            let rules = self.kinds.get(replica.rules);
            let first = |replica: &Replica| {
                let motion = replica.timeline.update(0).motion(&rules.codec);
                (motion.time, motion.placement)
            };
            let (time, is_last) = match rules.is_restrained() && !is_paused {
                true => replica.own_time(time, &rules.settings, first),
                false => (time, false),
            };
            if is_last {
                // No correction is left over at the very end.
                replica.stop_drawing();
            }
            let horizon = if is_paused { Time::MAX } else { time };
            self.draw(&mut replica, time, horizon, depth);
            self.report(&mut replica, slot, if is_last { horizon.plus_micros(-1) } else { horizon });
        }
        self.replicas.slots[slot] = Some(replica);
    }

    /// Where the parent of this life is drawn, unless it has not arrived.
    fn parent_frame(&mut self, parent: Option<u64>, time: Time, depth: usize) -> Option<ParentFrame> {
        let Some(life) = parent else { return Some(None) };
        let slot = self.replicas.slot_of_life(life).filter(|_| depth < MAX_ANCESTORS)?;
        self.visit(slot, depth + 1);
        let parent = self.replicas.get(slot)?;
        if let Some(drawing) = &parent.drawing {
            return Some(Some(drawing.world));
        }
        // One that is hidden, or whose time has not come, still carries its children.
        let parent_update = parent.predicted(parent.index_for_children(time), self.kinds.get(parent.rules), self.batch);
        let (local, identity) = (parent_update.curve.at(time), parent_update.update.identity);
        let frame = self.parent_frame(identity.parent, time, depth + 1)?;
        Some(Some(local.in_world(frame.as_ref(), identity.freedom)))
    }

    /// Draws `time`, from the updates up to `horizon`.
    fn draw(&mut self, replica: &mut Replica, time: Time, horizon: Time, depth: usize) {
        let newest = *replica.identity();
        // After losing ownership, skip older updates: the game has since moved the entity itself.
        if let Some(epoch) = replica.owned.filter(|_| newest.owner != Some(self.newest.viewer)) {
            replica.least_epoch = epoch.saturating_add(1).min(newest.epoch);
        }
        let least_epoch = replica.least_epoch.max(self.replicas.required_epoch(newest.entity));
        let Some(index) = replica.index_at(horizon, least_epoch).filter(|_| !replica.is_hidden) else {
            return replica.stop_drawing();
        };
        let meta = replica.meta(index);
        let old = replica.drawing.as_ref().map_or(meta, |drawing| drawing.segment.meta);
        let parent_frame = self.parent_frame(meta.parent, time, depth);
        let old_parent_frame =
            if old.parent == meta.parent { parent_frame } else { self.parent_frame(old.parent, time, depth) };
        // This replica is out of the table while it is drawn. Visiting its parent may have given its id to a newer
        // life.
        let has_parent = meta.parent.or(old.parent).is_some();
        if has_parent && replica.phase != Phase::Waiting && self.replicas.is_displaced(newest.entity) {
            replica.phase = Phase::Gone;
        }

        let is_teleport = old.teleport_count != meta.teleport_count;
        if is_teleport && replica.phase == Phase::Shown && replica.owned.is_none() {
            self.events.push(Event::Teleported(newest.entity));
        }
        let can_blend = !(is_teleport || self.step.has_jumped || old.epoch < least_epoch);
        let last =
            replica.drawing.as_ref().filter(|_| self.corrections.are_wanted() && !is_teleport).map(|old| old.world);
        if !can_blend || old_parent_frame.is_none() {
            replica.stop_drawing();
        }
        let rules = self.kinds.get(replica.rules);
        if let Some(channels) = &mut replica.channels {
            if !can_blend {
                channels.note_jump();
            }
            // An owner or a controller draws the entity in the present, so it has each change as soon as that comes.
            let index = if newest.owner == Some(self.newest.viewer) { replica.timeline.newest() } else { index };
            channels.advance(&replica.timeline, &rules.codec.channels, index, time, self.newest.time_scale.speed());
        }
        if let Some(joints) = replica.joints.as_mut().filter(|_| HAS_RIGS && replica.owned.is_none()) {
            if replica.drawing.is_none() {
                joints.note_jump();
            }
            let (model, workspace) = (rules.codec.joints.model.as_deref(), &mut self.batch.workspace);
            let mut context = JointContext { time, horizon, least_ms: replica.least_ms, model, workspace };
            joints.advance(&replica.timeline, &mut context);
        }
        let delay_s = self.playback.present.map_or(0.0, |present| present.secs_since(time));
        let may_cross = meta.parent.or(newest.parent).is_some()
            && replica.drawing.as_ref().is_none_or(|drawing| drawing.source != source(&replica.timeline, index));
        let crossing = may_cross.then(|| crossing(replica, index, self.replicas, self.kinds, self.batch)).flatten();
        let mut context = DrawContext {
            rules,
            kind: newest.kind,
            time,
            viewpoint: self.viewpoint,
            batch: self.batch,
            knowledge: self.knowledge,
            lead_s: (self.knowledge.latency_s - delay_s) as f32,
            ground: self.ground,
            foothold: replica.foothold.height,
            level: Level { own: rules.settings.obstacles.as_deref(), ..self.level },
            crossing,
        };
        let correction = follow(replica, index, meta.parent, &mut context, parent_frame, old_parent_frame.flatten());
        last.iter().for_each(|last| self.explain(replica, last, correction));

        if correction.is_some() || self.starved_us > 0 {
            let mut counters =
                correction.filter(|metres| metres.is_finite()).map_or_else(Counters::default, Counters::correction);
            counters.starved_us = self.starved_us;
            replica.counters.add(&counters);
            self.counters.add(&counters);
        }
    }

    /// Reports this frame's corrections to a replica that was drawn at `last` in the one before.
    fn explain(&mut self, replica: &mut Replica, last: &Placement, correction: Option<f32>) {
        let Some(drawn) = replica.drawing.as_ref().map(|drawing| drawing.world) else { return };
        if self.step.has_jumped {
            let cause = if self.step.was_stale && self.starved_us > 0 { Cause::LostPacket } else { Cause::Clock };
            return self.corrections.note(replica, drawn.position.distance(last.position) as f32, cause);
        }
        let slip_s = self.playback.clock(replica.identity().kind, self.config).slip_us / 1e6;
        self.corrections.note(replica, drawn.velocity.length() * slip_s as f32, Cause::Clock);
        correction.into_iter().for_each(|metres| self.corrections.note(replica, metres, replica.blame.0));
        replica.blame.1 = true;
    }
}

/// Moves a replica's drawing on to update `index`, which has this `parent`. Returns the metres of any correction.
fn follow(
    replica: &mut Replica,
    index: usize,
    parent: Option<u64>,
    context: &mut DrawContext<'_>,
    parent_frame: Option<ParentFrame>,
    old_parent_frame: ParentFrame,
) -> Option<f32> {
    if let Some(drawing) = &mut replica.drawing {
        if drawing.segment.meta.parent == parent {
            return drawing.follow(&replica.timeline, index, context, old_parent_frame.as_ref());
        }
        // Its old path is where it blends from, or where it stays until the new parent has arrived.
        drawing.coast(context, old_parent_frame.as_ref());
    }
    let parent_frame = parent_frame?;
    let from = replica
        .continues
        .take()
        .and_then(|from| from.at(context.time))
        .or(replica.drawing.as_ref().map(|old| old.world));
    replica.stop_drawing();
    let mut drawing = DrawState::start(&replica.timeline, index, context, parent_frame.as_ref(), replica.spare.take());
    if let Some(from) = from {
        drawing.hand_over(&from);
    }
    replica.drawing = Some(drawing);
    None
}
