//! Every entity on a sender, living or lately ended.

use super::SendError;
use super::baseline_changes::{BaselineChange, BaselineChanges};
use super::entity::Entity;
use crate::config::Config;
use crate::protocol::limits::MAX_ANCESTORS;
use crate::values::hash::Map;
use crate::values::time_scale::TimeScale;
use crate::values::{EntityId, Kind, State, Time};

/// An index into [`World::entities`]. It is reused once no viewer refers to it.
pub(super) type Index = u32;

#[derive(Debug)]
pub(crate) struct World {
    pub config: Config,
    /// The last tick, on the sender's clock.
    pub now: Time,
    pub ticks: u64,
    /// The time of the last state that it was given, on the game clock.
    pub observed: Time,
    pub time_scale: TimeScale,
    pub earlier_time_scale: Option<TimeScale>,
    pub entities: Vec<Option<Entity>>,
    /// For each entity, the last tick that made an update for it.
    pub updated_ticks: Vec<u64>,
    /// Whether something has happened that may change who sees what.
    pub needs_interest_pass: bool,
    baseline_changes: BaselineChanges,
    living: Map<EntityId, Index>,
    ended: Vec<Index>,
    free: Vec<Index>,
    lives: u64,
}

impl World {
    pub fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            now: Time::ZERO,
            ticks: 0,
            observed: Time::ZERO,
            time_scale: TimeScale::default(),
            earlier_time_scale: None,
            entities: Vec::new(),
            updated_ticks: Vec::new(),
            needs_interest_pass: false,
            baseline_changes: BaselineChanges::default(),
            living: Map::default(),
            ended: Vec::new(),
            free: Vec::new(),
            lives: 0,
        }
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

    pub fn index(&self, id: EntityId) -> Result<Index, SendError> {
        self.living.get(&id).copied().ok_or(SendError::UnknownEntity(id))
    }

    pub fn living(&self, id: EntityId) -> Result<&Entity, SendError> {
        Ok(self.get(self.index(id)?))
    }

    pub fn living_mut(&mut self, id: EntityId) -> Result<&mut Entity, SendError> {
        Ok(self.get_mut(self.index(id)?))
    }

    pub fn all_living(&self) -> impl Iterator<Item = (Index, &Entity)> {
        (0..)
            .zip(&self.entities)
            .filter_map(|(index, entity)| Some((index, entity.as_ref().filter(|e| e.ended_ms.is_none())?)))
    }

    /// The entity, its parent, and so on up.
    pub fn with_ancestors(&self, index: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(index), |&index| self.get(index).parent)
    }

    pub fn spawn(&mut self, time: Time, id: EntityId, kind: Kind, state: &State) -> Result<(), SendError> {
        let limit = self.config.limits().max_entities;
        if self.living.contains_key(&id) {
            return Err(SendError::AlreadySpawned(id));
        } else if self.living.len() >= limit {
            return Err(SendError::TooManyEntities(limit));
        }
        let rules = self.config.rules_for(kind);
        let mut entity = Entity::new(id, self.lives, kind, rules);
        entity.observe(time, state, rules);
        entity.birth = (time, state.position.into());
        let index = self.free.pop().unwrap_or_else(|| {
            self.entities.push(None);
            self.updated_ticks.push(0);
            self.entities.len() as Index - 1
        });
        self.entities[index as usize] = Some(entity);
        self.living.insert(id, index);
        self.lives += 1;
        self.needs_interest_pass = true;
        Ok(())
    }

    pub fn observe(&mut self, time: Time, id: EntityId, state: &State, teleport: bool) -> Result<(), SendError> {
        let index = self.index(id)?;
        let Some(entity) = &mut self.entities[index as usize] else { return Err(SendError::UnknownEntity(id)) };
        if time < entity.observed {
            return Err(SendError::OutOfOrder(id));
        }
        let rules = self.config.rules(entity.rules);
        if teleport && entity.identity.owner.is_some() {
            entity.identity.epoch = entity.identity.epoch.saturating_add(1);
        }
        if teleport || entity.is_out_of_reach(time, state, rules) {
            entity.reset();
            self.needs_interest_pass = true;
        }
        entity.observe(time, state, rules);
        self.observed = time;
        Ok(())
    }

    pub fn despawn(&mut self, now: Time, id: EntityId) -> Result<(), SendError> {
        let index = self.living.remove(&id).ok_or(SendError::UnknownEntity(id))?;
        if self.get(index).children > 0 {
            let children = self.entities.iter_mut().flatten().filter(|entity| entity.parent == Some(index));
            children.for_each(|child| child.attach(None));
        }
        let ended_ms = self.time_scale.game_time(now).nearest_millis();
        let entity = self.get_mut(index);
        entity.ended_ms = Some(ended_ms);
        // Its last update may name the parent, but there will be no other that needs it.
        if let Some(parent) = entity.parent.take() {
            self.get_mut(parent).children -= 1;
        }
        self.ended.push(index);
        self.needs_interest_pass = true;
        Ok(())
    }

    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) -> Result<(), SendError> {
        let (index, parent) = (self.index(id)?, parent.map(|parent| self.index(parent)).transpose()?);
        let old = self.get(index).parent;
        if parent == old {
            return Ok(());
        }
        if let Some(parent) = parent {
            let is_cycle = self.with_ancestors(parent).any(|ancestor| ancestor == index);
            if is_cycle || self.with_ancestors(parent).count() + self.generations_below(index) > MAX_ANCESTORS {
                return Err(SendError::BadParent(id));
            }
            self.get_mut(parent).children += 1;
        }
        if let Some(old) = old {
            self.get_mut(old).children -= 1;
        }
        let parent = parent.map(|parent| (parent, self.get(parent).identity.life));
        self.get_mut(index).attach(parent);
        self.needs_interest_pass = true;
        Ok(())
    }

    fn generations_below(&self, index: Index) -> usize {
        if self.get(index).children == 0 {
            return 0;
        }
        let depth = |(other, _)| self.with_ancestors(other).position(|ancestor| ancestor == index);
        self.all_living().filter_map(depth).max().unwrap_or(0)
    }

    pub fn hold(&mut self, hold: BaselineChange) {
        self.baseline_changes.push(self.now, hold, &mut self.entities);
    }

    pub fn apply_baseline_changes(&mut self) {
        self.baseline_changes.apply(self.now, &mut self.entities);
    }

    /// Forgets ended entities that no viewer still refers to.
    pub fn release_ended(&mut self) {
        self.ended.retain(|&index| {
            let slot = &mut self.entities[index as usize];
            let is_released = slot.take_if(|entity| entity.links == 0).is_some();
            if is_released {
                self.free.push(index);
            }
            !is_released
        });
    }
}
