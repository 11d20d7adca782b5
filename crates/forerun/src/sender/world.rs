//! Every entity on a sender, living or lately ended.

use std::time::Duration;

use super::SendError;
use super::entity::Entity;
use super::status::{News, Status};
use super::trail::{TrailSize, USUAL_SPACING_MS};
use super::wrapping_millis::WrappingMillis;
use crate::config::Config;
use crate::protocol::limits::MAX_ANCESTORS;
use crate::values::hash::Map;
use crate::values::time_scale::{TimeScale, TimeScaleHistory};
use crate::values::{EntityId, Kind, State, Time, ViewerId};

/// How long a viewer may take to hear of a change of speed.
const NEWS_TRAVELS: Duration = Duration::from_millis(700);

/// An index into [`World::entities`] and the lists beside it. It is reused once no viewer refers to it.
pub(super) type Index = u32;

#[derive(Debug)]
pub(crate) struct World {
    pub config: Config,
    /// The last tick, on the sender's clock.
    pub now: Time,
    pub ticks: u64,
    /// As of that tick.
    window_start: Time,
    /// The time of the last state that it was given, on the game clock.
    pub observed: Time,
    pub time_scale: TimeScale,
    time_scales: TimeScaleHistory,
    pub entities: Vec<Option<Entity>>,
    pub statuses: Vec<Status>,
    pub news: Vec<News>,
    /// The entities whose news is [`News::CHANGED`].
    pub changed: Vec<Index>,
    /// Whether any of those has a new parent, or has lost one.
    pub has_reparented: bool,
    /// The last tick before which any entity moved or changed.
    pub moved_tick: u64,
    /// How many links all the viewers have, and how many entities have a parent.
    pub links: usize,
    pub riders: usize,
    /// The most ticks that a round trip has lately taken, which sets how many updates a stream keeps.
    pub longest_trip: f32,
    /// The mean seconds that a packet takes to reach a viewer.
    pub latency_s: f32,
    living: Map<EntityId, Index>,
    pub ended: Vec<Index>,
    free: Vec<Index>,
    lives: u64,
}

/// A change in what one viewer has of an entity. A tick's changes come to the same in any order of viewers.
#[derive(Clone, Copy, Debug)]
pub(super) enum LinkChange {
    Opened,
    Closed,
    /// It is seen in `tier`, by a viewer whose last update was of `sent_tier`.
    Joined {
        tier: u8,
        sent_tier: Option<u8>,
    },
    Left {
        tier: u8,
    },
}

pub(super) type LinkChanges = Vec<(Index, LinkChange)>;

impl World {
    pub fn new(config: &Config) -> Self {
        let mut time_scales = TimeScaleHistory::new();
        time_scales.note(TimeScale::default());
        Self {
            config: config.clone(),
            now: Time::ZERO,
            ticks: 0,
            window_start: Time::from_micros(i64::MIN),
            observed: Time::ZERO,
            time_scale: TimeScale::default(),
            time_scales,
            entities: Vec::new(),
            statuses: Vec::new(),
            news: Vec::new(),
            changed: Vec::new(),
            has_reparented: false,
            moved_tick: 0,
            links: 0,
            riders: 0,
            longest_trip: 0.0,
            latency_s: config.limits().one_way_latency.map_or(0.0, |latency| latency.as_secs_f64() as f32),
            living: Map::default(),
            ended: Vec::new(),
            free: Vec::new(),
            lives: 0,
        }
    }

    pub fn begin_tick(&mut self, now: Time) {
        (self.now, self.ticks, self.window_start) = (now, self.ticks + 1, self.window_start(now));
    }

    pub fn game_time(&self) -> Time {
        self.time_scale.game_time(self.now)
    }

    pub fn get(&self, index: Index) -> &Entity {
        self.entities[index as usize].as_ref().expect("an entity is kept while anything refers to it")
    }

    pub fn get_mut(&mut self, index: Index) -> &mut Entity {
        self.entities[index as usize].as_mut().expect("an entity is kept while anything refers to it")
    }

    pub fn status(&self, index: Index) -> &Status {
        &self.statuses[index as usize]
    }

    pub fn index(&self, id: EntityId) -> Result<Index, SendError> {
        self.living.get(&id).copied().ok_or(SendError::UnknownEntity(id))
    }

    pub fn living(&self, id: EntityId) -> Result<&Entity, SendError> {
        Ok(self.get(self.index(id)?))
    }

    pub fn all_living(&self) -> impl Iterator<Item = (Index, &Status)> {
        (0..).zip(&self.statuses).filter(|(_, status)| status.is_alive)
    }

    /// An entity and its ancestors.
    pub fn lineage(&self, index: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(index), |&index| self.status(index).parent)
    }

    pub fn set_speed(&mut self, now: Time, speed: f64) {
        let time_scale = self.time_scale.changed(now, speed);
        if std::mem::replace(&mut self.time_scale, time_scale) != time_scale {
            self.time_scales.note_since(time_scale, now - self.config.limits().rewind_window - NEWS_TRAVELS);
        }
    }

    /// The start of the rewind window, on the game clock. Slow motion does not shorten it.
    pub fn window_start(&self, now: Time) -> Time {
        let window = self.config.limits().rewind_window;
        self.time_scales.game_time(now - window).min(self.time_scale.game_time(now) - window)
    }

    /// The time scales that a token may follow. Until it hears of a change, a viewer runs on at the old speed.
    pub fn recent_time_scales(&self, now: Time) -> impl Iterator<Item = &TimeScale> {
        self.time_scales.since(now - self.config.limits().rewind_window - NEWS_TRAVELS)
    }

    pub(super) fn trail_size(&self) -> TrailSize {
        let usual_points = self.config.limits().rewind_window.as_millis() as usize / USUAL_SPACING_MS + 3;
        TrailSize { earliest: self.window_start, usual_points }
    }

    /// Brings an entity's estimates up to its newest state, which otherwise waits for the tick.
    pub fn catch_up(&mut self, index: Index) {
        let (trail_size, status) = (self.trail_size(), &mut self.statuses[index as usize]);
        if let Some(entity) = &mut self.entities[index as usize] {
            entity.catch_up(status, self.config.rules(entity.rules), trail_size);
        }
    }

    pub fn spawn(&mut self, time: Time, id: EntityId, kind: Kind, state: &State) -> Result<(), SendError> {
        let limit = self.config.limits().max_entities;
        if self.living.contains_key(&id) {
            return Err(SendError::AlreadySpawned(id));
        } else if self.living.len() >= limit {
            return Err(SendError::TooManyEntities(limit));
        }
        let index = self.free.pop().unwrap_or_else(|| {
            push_frugally(&mut self.entities, None);
            push_frugally(&mut self.statuses, Status::default());
            self.news.push(News::default());
            self.entities.len() as Index - 1
        });
        let rules = self.config.rules_for(kind);
        let mut status = Status::new(rules);
        status.set(time, status.wanted(state));
        self.entities[index as usize] = Some(Entity::new(id, self.lives, kind, rules, (time, status.position())));
        self.statuses[index as usize] = status;
        self.living.insert(id, index);
        self.lives += 1;
        self.note_change(index);
        Ok(())
    }

    pub fn observe(&mut self, time: Time, id: EntityId, state: &State, teleport: bool) -> Result<(), SendError> {
        let index = self.index(id)?;
        let status = &mut self.statuses[index as usize];
        if time < status.observed {
            return Err(SendError::OutOfOrder(id));
        }
        self.observed = time;
        let state = status.wanted(state);
        if status.is_settled && !teleport && state == status.state {
            status.observed = time;
            return Ok(());
        }
        let is_jump = status.position().distance_squared(state.position.into()) > f64::from(status.least_jump).powi(2);
        if teleport || is_jump || status.is_pending || status.is_settled {
            self.catch_up(index);
            if teleport || is_jump && self.get(index).is_out_of_reach(self.status(index), time, &state) {
                self.teleport(index, teleport);
            }
        }
        self.statuses[index as usize].set(time, state);
        self.moved_tick = self.ticks + 1;
        Ok(())
    }

    fn teleport(&mut self, index: Index, is_deliberate: bool) {
        let entity = self.get_mut(index);
        if is_deliberate && entity.identity.owner.is_some() && !entity.identity.is_controlled {
            entity.identity.epoch = entity.identity.epoch.saturating_add(1);
        }
        entity.reset();
        self.note_change(index);
    }

    pub fn despawn(&mut self, now: Time, id: EntityId) -> Result<(), SendError> {
        let index = self.living.remove(&id).ok_or(SendError::UnknownEntity(id))?;
        self.catch_up(index);
        let end = self.get(index).end_at(self.time_scale.game_time(now), self.status(index));
        while let Some(&child) = self.get(index).children.last() {
            self.attach(child, None);
        }
        if self.status(index).parent.is_some() {
            self.attach(index, None);
        }
        self.note_change(index);
        let (last_tick, entity) = (WrappingMillis::of(self.now), self.get_mut(index));
        entity.ended_ms = Some(end.nearest_millis());
        entity.channels.iter_mut().for_each(|channels| channels.last_tick = last_tick);
        self.statuses[index as usize].is_alive = false;
        self.ended.push(index);
        Ok(())
    }

    /// Returns the epoch.
    pub fn set_owner(&mut self, id: EntityId, owner: Option<ViewerId>, is_controlled: bool) -> Result<u32, SendError> {
        let index = self.index(id)?;
        let identity = &mut self.get_mut(index).identity;
        if (identity.owner, identity.is_controlled) != (owner, is_controlled) {
            (identity.owner, identity.is_controlled) = (owner, is_controlled);
            identity.epoch = identity.epoch.saturating_add(1);
            self.note_change(index);
        }
        Ok(self.get(index).identity.epoch)
    }

    pub fn set_epoch(&mut self, id: EntityId, epoch: u32) -> Result<(), SendError> {
        let index = self.index(id)?;
        if std::mem::replace(&mut self.get_mut(index).identity.epoch, epoch) != epoch {
            self.note_change(index);
        }
        Ok(())
    }

    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) -> Result<(), SendError> {
        let (index, parent) = (self.index(id)?, parent.map(|parent| self.index(parent)).transpose()?);
        if parent == self.status(index).parent {
            return Ok(());
        }
        let ancestors = || parent.into_iter().flat_map(|parent| self.lineage(parent));
        if ancestors().any(|ancestor| ancestor == index)
            || parent.is_some() && ancestors().count() + self.generations_below(index) > MAX_ANCESTORS
        {
            return Err(SendError::BadParent(id));
        }
        self.attach(index, parent);
        Ok(())
    }

    fn attach(&mut self, index: Index, parent: Option<Index>) {
        if let Some(old) = std::mem::replace(&mut self.statuses[index as usize].parent, parent) {
            let number = self.get(index).child_number;
            let siblings = &mut self.get_mut(old).children;
            siblings.swap_remove(number as usize);
            if let Some(&moved) = siblings.get(number as usize) {
                self.get_mut(moved).child_number = number;
            }
            self.riders -= 1;
        }
        if let Some(parent) = parent {
            self.get_mut(index).child_number = self.get(parent).children.len() as u32;
            self.get_mut(parent).children.push(index);
            self.riders += 1;
            // Its owner now needs its updates, to draw the child.
            self.note_change(parent);
        }
        let life = parent.map(|parent| self.get(parent).identity.life);
        let tolerances = self.config.rules(self.get(index).rules).tolerances();
        self.get_mut(index).attach(life, tolerances);
        (self.statuses[index as usize].is_settled, self.has_reparented) = (false, true);
        self.note_change(index);
    }

    fn generations_below(&self, index: Index) -> usize {
        self.get(index).children.iter().map(|&child| 1 + self.generations_below(child)).max().unwrap_or(0)
    }

    fn note_change(&mut self, index: Index) {
        let news = &mut self.news[index as usize];
        if !news.has_any(News::CHANGED) {
            *news = News::CHANGED;
            self.changed.push(index);
        }
        (self.statuses[index as usize].is_dirty, self.moved_tick) = (true, self.ticks + 1);
    }

    pub(super) fn apply(&mut self, changes: &mut LinkChanges) {
        for (index, change) in changes.drain(..) {
            let Some(entity) = &mut self.entities[index as usize] else { continue };
            match change {
                LinkChange::Opened => (entity.links, self.links) = (entity.links + 1, self.links + 1),
                LinkChange::Closed => (entity.links, self.links) = (entity.links - 1, self.links - 1),
                LinkChange::Left { tier } => entity.audience[usize::from(tier)] -= 1,
                LinkChange::Joined { tier, sent_tier } => {
                    let newest_ms = |tier| entity.stream(tier).map(|stream| stream.latest.update.time_ms);
                    let is_behind = sent_tier.is_some_and(|sent| sent != tier && newest_ms(tier) < newest_ms(sent));
                    entity.overdue[usize::from(tier)] |= is_behind;
                    entity.audience[usize::from(tier)] += 1;
                    self.statuses[index as usize].is_dirty = true;
                }
            }
        }
    }

    /// Clears the news, and forgets ended entities that no viewer still refers to.
    pub fn end_tick(&mut self) {
        self.news.fill(News::default());
        self.changed.clear();
        self.has_reparented = false;
        self.ended.retain(|&index| {
            let is_released = self.entities[index as usize].take_if(|entity| entity.links == 0).is_some();
            if is_released {
                self.free.push(index);
            }
            !is_released
        });
    }
}

/// Pushes onto a list that is much of a crowded server's memory, so that doubling it would waste too much.
pub(super) fn push_frugally<T>(list: &mut Vec<T>, item: T) {
    list.reserve_exact(if list.len() == list.capacity() { 4 + list.len() / 16 } else { 0 });
    list.push(item);
}
