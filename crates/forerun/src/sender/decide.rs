//! Decides which entities need an update: once for each entity and tier, whoever sees it.

use std::ops::Range;
use std::time::Duration;

use super::entity::Entity;
use super::sample::SampleClock;
use super::tier::Tier;
use super::world::{Index, World};
use crate::config::{Config, MAX_TIERS};
use crate::protocol::wire::update::{Predicted, Update};
use crate::seams::predict::batch::Batch;
use crate::seams::predict::selector::CurveSelector;
use crate::seams::predict::{Neighbour, NeighbourIndex};
use crate::values::Curve;

/// Replaced updates outlive the rewind window by this much, to cover one that reached its viewer late.
const KEEP_MARGIN: Duration = Duration::from_millis(700);

/// Entities go through all the stages in groups of this many, so that they stay in the cache.
const CHUNK: usize = 64;

#[derive(Debug)]
pub(super) struct Decider {
    /// Entities whose streams must start again before the next run.
    pub exhausted: Vec<Index>,
    clock: SampleClock,
    batch: Batch,
    neighbours: NeighbourIndex,
    are_neighbours_current: bool,
    active: Vec<Index>,
    starting_round: Vec<Index>,
    due: Vec<Due>,
}

#[derive(Debug)]
struct Due {
    entity: Index,
    tier: usize,
    update: Update,
    correction: f32,
    /// A sample's. Other curves come from the batch.
    curve: Option<Curve>,
}

impl Default for Decider {
    fn default() -> Self {
        let (starting_round, due) = (Vec::with_capacity(CHUNK), Vec::with_capacity(CHUNK));
        Self {
            exhausted: Vec::new(),
            clock: SampleClock::default(),
            batch: Batch::with_capacity(CHUNK),
            neighbours: NeighbourIndex::default(),
            are_neighbours_current: false,
            active: Vec::with_capacity(CHUNK),
            starting_round,
            due,
        }
    }
}

impl Decider {
    pub fn run(&mut self, world: &mut World, is_preview: bool) {
        let config = world.config.clone();
        self.clock.advance(world);
        self.are_neighbours_current = false;
        for first in (0..world.entities.len()).step_by(CHUNK) {
            self.gather(world, &config, first..world.entities.len().min(first + CHUNK), is_preview);
            if !self.active.is_empty() {
                self.summarise(world, &config);
                self.run_selectors(world, &config, is_preview);
                self.issue(world, &config);
            }
        }
    }

    fn issue(&mut self, world: &mut World, config: &Config) {
        self.batch.clear();
        self.due.clear();
        for &index in &self.active {
            let entity = world.get_mut(index);
            let rules = config.rules(entity.rules);
            let made = self.due.len();
            for number in 0..MAX_TIERS {
                let overdue = std::mem::take(&mut entity.overdue[number]);
                if entity.audience[number] == 0 {
                    continue;
                }
                let tier = Tier { index: number, factor: config.tier_factor(number), rules, clock: &self.clock };
                let (is_due, correction) = tier.check(entity);
                if is_due || overdue {
                    let (update, curve) = tier.make_update(entity, &mut self.batch.workspace);
                    if curve.is_some() {
                        self.clock.note_sample(rules, entity.observed);
                    } else {
                        self.batch.push(rules.index, update.choice.curve, &update.motion(&rules.codec));
                    }
                    self.due.push(Due { entity: index, tier: number, update, correction, curve });
                }
            }
            // What does not leave now is looked at again on the beat, even if it gets no new state.
            entity.is_dirty |= made == self.due.len() && !self.clock.is_on_beat(rules) && !entity.tracker().is_still();
        }
        let (now, keep) = (world.now, config.limits().rewind_window.max(KEEP_MARGIN) + KEEP_MARGIN);
        let mut curves = self.batch.run(|index| config.prediction(index)).iter();
        for due in &self.due {
            let Some(curve) = due.curve.or_else(|| curves.next().copied()) else { break };
            let predicted = Predicted { update: due.update, curve };
            let stream = &mut world.get_mut(due.entity).stream;
            stream.push(now, keep, due.tier, predicted, due.correction);
            if stream.is_exhausted() {
                self.exhausted.push(due.entity);
            }
            world.updated_ticks[due.entity as usize] = world.ticks;
        }
    }

    /// Lists the entities that have something new and are wanted.
    fn gather(&mut self, world: &mut World, config: &Config, among: Range<usize>, is_preview: bool) {
        let time = world.game_time();
        self.active.clear();
        for index in among.start as Index..among.end as Index {
            let Some(entity) = &mut world.entities[index as usize] else { continue };
            if entity.ended_ms.is_none() {
                entity.fall_asleep(time);
            }
            if !std::mem::take(&mut entity.is_dirty) {
                continue;
            }
            if is_preview || entity.has_audience() {
                self.active.push(index);
            }
            if let Some(parent) = entity.parent {
                let (motion, state) = (*world.get(parent).in_world.motion(), world.get(parent).state);
                let entity = world.get_mut(index);
                entity.follow(&motion, &state, config.rules(entity.rules));
            }
        }
    }

    fn summarise(&mut self, world: &mut World, config: &Config) {
        let sights = config.all_rules().iter().filter_map(|rules| rules.prediction.own()?.sight());
        if let Some(sight) =
            sights.reduce(f64::max).filter(|_| !std::mem::replace(&mut self.are_neighbours_current, true))
        {
            let neighbour = |(_, entity): (Index, &Entity)| Neighbour {
                entity: entity.identity.entity,
                kind: entity.identity.kind,
                time: entity.observed,
                placement: *entity.placement(),
            };
            self.neighbours.rebuild(sight, world.all_living().map(neighbour));
        }
        for &index in &self.active {
            let entity = world.get_mut(index);
            if let Some(predictor) = config.rules(entity.rules).prediction.own().filter(|own| own.parts().hints > 0) {
                let (motion, scene) =
                    (entity.motion(), self.neighbours.around(entity.identity.entity, entity.placement()));
                entity.hints = predictor.summarise(&motion, &scene, &mut entity.memory, &mut self.batch.workspace);
            }
        }
    }

    fn run_selectors(&mut self, world: &mut World, config: &Config, is_preview: bool) {
        self.batch.clear();
        self.starting_round.clear();
        for &index in &self.active {
            let entity = world.get_mut(index);
            let (rules, (selector, tracker)) = (config.rules(entity.rules), entity.selector_and_tracker());
            if (is_preview || rules.codec.sample.is_none()) && selector.score_round(tracker, &rules.prediction) {
                CurveSelector::request_curves(tracker, &rules.prediction, rules.index, &mut self.batch);
                self.starting_round.push(index);
            }
        }
        let mut curves = self.batch.run(|index| config.prediction(index)).iter();
        for &index in &self.starting_round {
            let entity = world.get_mut(index);
            let (rules, (selector, tracker)) = (config.rules(entity.rules), entity.selector_and_tracker());
            selector.open_round(tracker, &rules.prediction, &mut curves);
        }
    }
}
