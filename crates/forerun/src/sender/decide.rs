//! Decides which entities need an update: once for each entity and tier, whoever sees it.

use super::channels::Need;
use super::encode::{self, Published};
use super::entity::{ASLEEP_AFTER_S, Entity, SETTLED_AFTER_S};
use super::sample::{SampleClock, SampleCounts};
use super::status::{News, Status};
use super::stream::{Miss, Stream, kept_for};
use super::tier::Tier;
use super::trail::TrailSize;
use super::workers::Worker;
use super::world::{Index, World};
use crate::config::{Config, MAX_TIERS};
use crate::protocol::wire::update::{Predicted, Update};
use crate::seams::predict::batch::{Batch, CurveKind};
use crate::seams::predict::selector::CurveSelector;
use crate::seams::predict::{Neighbour, NeighbourIndex};
use crate::values::Time;

/// Entities in one job. They go through each step together, so that predictors run in batches.
pub(super) const CHUNK: usize = 64;

/// A viewer that misses a sample of joints counts as this many tolerances off.
const JOINT_MISS: f32 = 2.0;

/// What every job reads.
pub(super) struct Decider<'a> {
    config: &'a Config,
    clock: &'a SampleClock,
    time: Time,
    trail_size: TrailSize,
    kept: usize,
    is_preview: bool,
}

pub(super) struct Chunk<'a> {
    entities: &'a mut [Option<Entity>],
    statuses: &'a mut [Status],
    news: &'a mut [News],
    published: &'a mut encode::Chunk,
}

#[derive(Debug)]
pub(super) struct DecideBuffers {
    pub batch: Batch,
    pub samples: SampleCounts,
    pub has_updates: bool,
    /// Places in the chunk.
    active: Vec<usize>,
    starting_round: Vec<usize>,
    /// Updates whose curves the batch will give.
    waiting: Vec<(usize, u8, Update, Miss)>,
}

impl Default for DecideBuffers {
    fn default() -> Self {
        Self {
            batch: Batch::with_capacity(CHUNK),
            samples: SampleCounts::default(),
            has_updates: false,
            active: Vec::with_capacity(CHUNK),
            starting_round: Vec::with_capacity(CHUNK),
            waiting: Vec::with_capacity(CHUNK),
        }
    }
}

/// Lets predictors sum up each entity's neighbours, which jobs cannot read.
pub(super) fn prepare(world: &mut World, neighbours: &mut NeighbourIndex, worker: &mut Worker, is_preview: bool) {
    let config = world.config.clone();
    let predictors = || config.all_rules().iter().filter_map(|rules| rules.prediction.own());
    if predictors().all(|predictor| predictor.parts().hints == 0) {
        return;
    }
    (0..world.entities.len() as Index).for_each(|index| world.catch_up(index));
    if let Some(sight) = predictors().filter_map(|predictor| predictor.sight()).reduce(f64::max) {
        let neighbour = |(index, status): (Index, &Status)| {
            let (entity, time) = (world.get(index), status.observed);
            Neighbour {
                entity: entity.identity.entity,
                kind: entity.identity.kind,
                time,
                placement: *entity.placement(),
            }
        };
        neighbours.rebuild(sight, world.all_living().map(neighbour));
    }
    for (entity, status) in world.entities.iter_mut().zip(&world.statuses) {
        let Some(entity) = entity.as_mut().filter(|_| status.is_alive && status.is_dirty) else { continue };
        let predictor = config.rules(entity.rules).prediction.own().filter(|own| own.parts().hints > 0);
        if let Some(predictor) = predictor.filter(|_| is_preview || entity.has_audience()) {
            let (motion, scene) = (entity.motion(), neighbours.around(entity.identity.entity, entity.placement()));
            let state = entity.curve_state_and_tracker().0;
            state.hints = predictor.summarise(&motion, &scene, &mut state.memory, &mut worker.decide.batch.workspace);
        }
    }
}

pub(super) fn jobs<'a>(
    world: &'a mut World,
    published: &'a mut Published,
    clock: &'a SampleClock,
    is_preview: bool,
) -> (Decider<'a>, impl ExactSizeIterator<Item = Chunk<'a>> + Send) {
    let (time, trail_size, kept) = (world.game_time(), world.trail_size(), kept_for(world.longest_trip));
    let published = published.chunks(world.entities.len());
    let lists =
        world.entities.chunks_mut(CHUNK).zip(world.statuses.chunks_mut(CHUNK)).zip(world.news.chunks_mut(CHUNK));
    let chunks = lists.zip(published).map(|(((entities, statuses), news), published)| Chunk {
        entities,
        statuses,
        news,
        published,
    });
    (Decider { config: &world.config, clock, time, trail_size, kept, is_preview }, chunks)
}

impl Chunk<'_> {
    fn get(&mut self, place: usize) -> (&mut Entity, &mut Status) {
        (self.entities[place].as_mut().expect("a living entity is kept"), &mut self.statuses[place])
    }

    fn push(&mut self, place: usize, tier: u8, predicted: &Predicted, miss: Miss, kept: usize) {
        let Some(entity) = &mut self.entities[place] else { return };
        let audience = entity.audience[usize::from(tier)];
        entity.push(tier, predicted, miss, kept).publish(self.published.head_mut(place, tier), audience);
        self.news[place] = self.news[place].with(News::updated(tier));
    }
}

impl Decider<'_> {
    pub fn run(&self, mut chunk: Chunk<'_>, buffers: &mut DecideBuffers) {
        self.gather(&mut chunk, &mut buffers.active);
        if !buffers.active.is_empty() {
            self.run_selectors(&mut chunk, buffers);
            self.issue(&mut chunk, buffers);
        }
    }

    /// Lists the entities that have something new and are wanted.
    fn gather(&self, chunk: &mut Chunk<'_>, active: &mut Vec<usize>) {
        active.clear();
        for place in 0..chunk.statuses.len() {
            let Status { is_alive, is_dirty, is_settled, is_asleep, observed, .. } = chunk.statuses[place];
            let idle_s = self.time.secs_since(observed) as f32;
            if !is_alive || !is_dirty && (is_settled || is_asleep || idle_s <= ASLEEP_AFTER_S) {
                continue;
            }
            let (entity, status) = chunk.get(place);
            let rules = self.config.rules(entity.rules);
            entity.catch_up(status, rules, self.trail_size);
            status.is_asleep = entity.fall_asleep(self.time, idle_s);
            let has_changed = status.is_asleep | std::mem::take(&mut status.is_dirty);
            let (still_s, is_exact) = (entity.tracker().still_for(), !entity.tracker().is_smoothed());
            let is_watched =
                rules.settings.has_own_policy || rules.codec.own_parts.hints > 0 || status.parent.is_some();
            (status.is_still, status.is_settled) =
                (still_s.is_some(), still_s >= Some(SETTLED_AFTER_S) && is_exact && !is_watched);
            if has_changed && (self.is_preview || entity.has_audience()) {
                active.push(place);
            }
        }
    }

    fn run_selectors(
        &self,
        chunk: &mut Chunk<'_>,
        DecideBuffers { batch, active, starting_round, .. }: &mut DecideBuffers,
    ) {
        batch.clear();
        starting_round.clear();
        for &place in &*active {
            let entity = chunk.get(place).0;
            let rules = self.config.rules(entity.rules);
            if self.is_preview || rules.codec.sample.is_none() {
                let (state, tracker) = entity.curve_state_and_tracker();
                if state.selector.score_round(tracker, &rules.prediction) {
                    CurveSelector::request_curves(tracker, &rules.prediction, rules.index, batch);
                    starting_round.push(place);
                }
            }
        }
        let mut curves = batch.run(|index| self.config.prediction(index)).iter();
        for &place in &*starting_round {
            let entity = chunk.get(place).0;
            let (rules, (state, tracker)) = (self.config.rules(entity.rules), entity.curve_state_and_tracker());
            state.selector.open_round(tracker, &rules.prediction, &mut curves);
        }
    }

    fn issue(&self, chunk: &mut Chunk<'_>, buffers: &mut DecideBuffers) {
        let DecideBuffers { batch, samples, has_updates, active, waiting, .. } = buffers;
        batch.clear();
        waiting.clear();
        for &place in &*active {
            let (kind_rules, mut is_updated) = (self.config.rules(chunk.get(place).0.rules), false);
            for index in 0..MAX_TIERS as u8 {
                let (entity, status) = chunk.get(place);
                let is_overdue = std::mem::take(&mut entity.overdue[usize::from(index)]);
                if entity.audience[usize::from(index)] == 0 {
                    continue;
                }
                let rules = self.config.for_tier(index).rules(entity.rules);
                let tier = Tier::new(index, self.config.tier_factors(index), entity, rules, self.clock);
                if !is_overdue && tier.awaits_rates(entity, status, self.time) {
                    status.is_dirty = true;
                    continue;
                }
                let ((is_off, mut miss), need) = (tier.check(entity, status), tier.channel_need(entity));
                let mut is_due = is_off || need == Need::Now || need == Need::OnBeat && self.clock.is_on_beat(rules);
                let mut has_joints = false;
                if let Some(joints) = entity.joints() {
                    has_joints = joints.sample(&tier, self.config, is_due || is_overdue);
                    (is_due, status.is_dirty) = (is_due || has_joints, status.is_dirty || joints.is_pending(index));
                    miss.tolerances = miss.tolerances.max(JOINT_MISS * f32::from(has_joints));
                }
                status.is_dirty |= need != Need::None && !is_due;
                let is_resting = |stream: &Stream| stream.latest.update.choice.curve == CurveKind::Rest;
                let is_resting = entity.stream(index).is_some_and(is_resting);
                (status.is_settled, status.is_asleep) =
                    (status.is_settled && !is_due && is_resting, status.is_asleep && is_resting);
                if !is_due && !is_overdue {
                    continue;
                }
                is_updated = true;
                match tier.make_update(entity, status, &mut batch.workspace) {
                    (update, Some(curve)) => {
                        samples.note(self.clock, rules, status.observed);
                        chunk.push(place, index, &Predicted { update, curve }, miss, self.kept);
                    }
                    (update, None) => {
                        if !is_off && need == Need::OnBeat || has_joints {
                            samples.note(self.clock, rules, self.clock.time);
                        }
                        batch.push(rules.index, update.choice.curve, &update.motion(&rules.codec));
                        waiting.push((place, index, update, miss));
                    }
                }
            }
            // What does not leave now is looked at again on the beat, even if it gets no new state.
            let status = &mut chunk.statuses[place];
            status.is_dirty |= !is_updated && !self.clock.is_on_beat(kind_rules) && !status.is_still;
            *has_updates |= is_updated;
        }
        for (&(place, tier, update, miss), &curve) in
            waiting.iter().zip(batch.run(|index| self.config.prediction(index)))
        {
            chunk.push(place, tier, &Predicted { update, curve }, miss, self.kept);
        }
    }
}
