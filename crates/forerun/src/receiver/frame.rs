//! One frame on a receiver: draws each replica, after its parents.

use glam::DVec3;

use super::Event;
use super::drawing::{Drawing, Setting};
use super::playback::Playback;
use super::replica::{Phase, Replica};
use super::roster::Roster;
use crate::predict::batch::Batch;
use crate::stats::Tally;
use crate::token::MAX_ANCESTORS;
use crate::wire::header::Header;
use crate::{Config, Placement, Time};

pub(super) struct Frame<'a> {
    pub config: &'a Config,
    pub newest: &'a Header,
    pub playback: &'a Playback,
    pub roster: &'a mut Roster,
    pub events: &'a mut Vec<Event>,
    pub batch: &'a mut Batch,
    pub tally: &'a mut Tally,
    pub viewpoint: Option<DVec3>,
    /// Counts frames from 1.
    pub number: u64,
    /// Playback has jumped, so nothing is blended.
    pub is_cut: bool,
    /// Microseconds of this frame that were drawn without all that the sender had to say.
    pub starved_us: u64,
}

/// A frame of reference: a parent's placement, or `None` for the world.
type Ground = Option<Placement>;

impl Frame<'_> {
    pub fn run(&mut self) {
        for slot in 0..self.roster.slots.len() {
            if self.roster.get(slot).is_some_and(|replica| replica.phase != Phase::Gone) {
                self.visit(slot, 0);
            }
        }
    }

    /// Brings one replica up to this frame, if it is not already.
    fn visit(&mut self, slot: usize, depth: usize) {
        // Taking it out also stops a cycle of parents, which updates of different ages can make.
        let Some(mut replica) = self.roster.slots[slot].take_if(|replica| replica.frame != self.number) else { return };
        replica.frame = self.number;
        if let Some(time) = self.playback.dial(replica.identity().kind, self.config).time() {
            // What a paused game does is dated just after the pause, where playback never gets to.
            let is_paused = self.newest.pace.speed() == 0.0 && Some(time) >= self.playback.present;
            let horizon = if is_paused { Time::MAX } else { time };
            self.draw(&mut replica, time, horizon, depth);
            self.report(&mut replica, slot, horizon);
        }
        self.roster.slots[slot] = Some(replica);
    }

    /// Where the parent of this life is drawn, unless it has not arrived.
    fn ground(&mut self, parent: Option<u64>, time: Time, depth: usize) -> Option<Ground> {
        let Some(life) = parent else { return Some(None) };
        let slot = self.roster.slot_of_life(life).filter(|_| depth < MAX_ANCESTORS)?;
        self.visit(slot, depth + 1);
        let parent = self.roster.get(slot)?;
        if let Some(drawing) = &parent.drawing {
            return Some(Some(drawing.world));
        }
        // One that is hidden, or whose time has not come, still carries its children.
        let carrier = parent.carrier(time, self.config, self.batch);
        let (local, grandparent) = (carrier.curve.at(time), carrier.update.identity.parent);
        Some(Some(self.ground(grandparent, time, depth + 1)?.map_or(local, |ground| local.on(&ground))))
    }

    /// Draws `time`, from the updates up to `horizon`.
    fn draw(&mut self, replica: &mut Replica, time: Time, horizon: Time, depth: usize) {
        let newest = *replica.identity();
        // What this viewer did while it was the owner is later than anything that it was sent before.
        if let Some(epoch) = replica.owned.filter(|_| newest.owner != Some(self.newest.viewer)) {
            replica.least_epoch = epoch.saturating_add(1).min(newest.epoch);
        }
        let least_epoch = replica.least_epoch.max(self.roster.required_epoch(newest.entity));
        let Some(index) = replica.index_at(horizon, least_epoch).filter(|_| !replica.is_hidden) else {
            return replica.stop_drawing();
        };
        let course = replica.course(index);
        let old = replica.drawing.as_ref().map_or(course, |drawing| drawing.course);
        let ground = self.ground(course.parent, time, depth);
        let old_ground = if old.parent == course.parent { ground } else { self.ground(old.parent, time, depth) };
        // A parent may have just begun as another life of this id, while this one was out of the roster's reach.
        let has_parent = course.parent.or(old.parent).is_some();
        if has_parent && replica.phase != Phase::Waiting && self.roster.is_displaced(newest.entity) {
            replica.phase = Phase::Gone;
        }

        let is_teleport = old.cuts != course.cuts;
        if is_teleport && replica.phase == Phase::Shown && replica.owned.is_none() {
            self.events.push(Event::Teleported(newest.entity));
        }
        let can_blend = !(is_teleport || self.is_cut || old.epoch < least_epoch);
        if !can_blend || old_ground.is_none() {
            replica.stop_drawing();
        }
        let rules = self.config.rules(replica.rules);
        let mut setting = Setting { rules, time, viewpoint: self.viewpoint, batch: self.batch };
        let correction = follow(replica, index, course.parent, &mut setting, ground, old_ground.flatten());

        if correction.is_some() || self.starved_us > 0 {
            let mut tally =
                correction.filter(|metres| metres.is_finite()).map_or_else(Tally::default, Tally::correction);
            tally.starved_us = self.starved_us;
            replica.tally.add(&tally);
            self.tally.add(&tally);
        }
    }
}

/// Moves a replica's drawing on to update `index`, which has this `parent`. Returns the metres of any correction.
fn follow(
    replica: &mut Replica,
    index: usize,
    parent: Option<u64>,
    setting: &mut Setting<'_>,
    ground: Option<Ground>,
    old_ground: Ground,
) -> Option<f32> {
    if let Some(drawing) = &mut replica.drawing {
        if drawing.course.parent == parent {
            return drawing.follow(&replica.timeline, index, setting, old_ground.as_ref());
        }
        // Its old path is where it blends from, or where it stays until the new parent has arrived.
        drawing.coast(setting, old_ground.as_ref());
    }
    let ground = ground?;
    let from = replica.continues.take().map(|from| *from).or(replica.drawing.as_ref().map(|old| old.world));
    replica.stop_drawing();
    let mut drawing = Drawing::start(&replica.timeline, index, setting, ground.as_ref(), replica.spare.take());
    if let Some(from) = from {
        drawing.hand_over(&from);
    }
    replica.drawing = Some(drawing);
    None
}
