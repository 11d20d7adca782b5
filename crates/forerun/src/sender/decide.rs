//! Decides which entities need an update: once for each entity and tier, whoever sees it.

use std::ops::Range;
use std::time::Duration;

use super::entity::Entity;
use super::world::{Index, World};
use crate::config::MAX_TIERS;
use crate::policy::Drift;
use crate::predict::batch::{Batch, CurveKind};
use crate::predict::contest::Contest;
use crate::predict::{Crowd, Curve, Neighbour};
use crate::rules::Rules;
use crate::wire::quantiser::level;
use crate::wire::update::{Identity, Predicted, Update};
use crate::{Config, Extra, Motion, Time};

/// A thing that has stopped for this long is put exactly in its place, though it is within tolerance.
const SETTLE_AFTER_S: f32 = 0.25;
/// With a delay that hides the latency, rounding is most of the error left, so the steps are this much smaller.
const HINDSIGHT_STEP: f32 = 0.45;
/// Such a delay also leaves this much less reason to send early; the rest buys time to repair a loss.
const HINDSIGHT_PATIENCE: f32 = 0.6;
/// Replaced updates outlive the rewind window by this much, to cover one that reached its viewer late.
const KEEP_MARGIN: Duration = Duration::from_millis(700);

/// This many entities go through every step before the next do, while they are still in the cache.
const CHUNK: usize = 64;

#[derive(Debug)]
pub(super) struct Decider {
    pub watch_all: bool,
    /// Entities whose streams must start again before the next run.
    pub exhausted: Vec<Index>,
    batch: Batch,
    crowd: Crowd,
    is_crowd_current: bool,
    active: Vec<Index>,
    entering: Vec<Index>,
    due: Vec<Due>,
}

#[derive(Debug)]
struct Due {
    entity: Index,
    tier: usize,
    update: Update,
    correction: f32,
}

impl Default for Decider {
    fn default() -> Self {
        let (entering, due) = (Vec::with_capacity(CHUNK), Vec::with_capacity(CHUNK));
        Self {
            watch_all: false,
            exhausted: Vec::new(),
            batch: Batch::with_capacity(CHUNK),
            crowd: Crowd::default(),
            is_crowd_current: false,
            active: Vec::with_capacity(CHUNK),
            entering,
            due,
        }
    }
}

impl Decider {
    pub fn run(&mut self, world: &mut World) {
        let config = world.config.clone();
        self.is_crowd_current = false;
        for first in (0..world.entities.len()).step_by(CHUNK) {
            self.gather(world, &config, first..world.entities.len().min(first + CHUNK));
            if !self.active.is_empty() {
                self.summarise(world, &config);
                self.hold_contests(world, &config);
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
            for tier in 0..MAX_TIERS {
                let overdue = std::mem::take(&mut entity.overdue[tier]);
                if entity.audience[tier] == 0 {
                    continue;
                }
                let factor = config.tier_factor(tier);
                let (is_due, correction) = entity
                    .stream
                    .latest(tier)
                    .map_or((true, 0.0), |latest| check(entity, latest.predicted, rules, factor));
                if is_due || overdue {
                    let update = make_update(entity, rules, factor);
                    self.batch.push(rules.index, update.choice.curve, &update.motion(rules));
                    self.due.push(Due { entity: index, tier, update, correction });
                }
            }
        }
        let (now, keep) = (world.now, config.limits().rewind_window.max(KEEP_MARGIN) + KEEP_MARGIN);
        for (due, &curve) in self.due.iter().zip(self.batch.run(config)) {
            let predicted = Predicted { update: due.update, curve };
            let stream = &mut world.get_mut(due.entity).stream;
            stream.push(now, keep, due.tier, predicted, due.correction);
            if stream.is_exhausted() {
                self.exhausted.push(due.entity);
            }
            world.updated_ticks[due.entity as usize] = world.ticks;
        }
    }

    pub fn preview(&mut self, config: &Config, entity: &Entity) -> Curve {
        let rules = config.rules(entity.rules);
        self.batch.clear();
        self.batch.push(rules.index, entity.contest.choose(entity.tracker(), rules).curve, &entity.motion());
        self.batch.run(config)[0]
    }

    /// Lists the entities that have something new and someone to see it.
    fn gather(&mut self, world: &mut World, config: &Config, among: Range<usize>) {
        let time = world.game_time();
        self.active.clear();
        for index in among.start as Index..among.end as Index {
            let Some(entity) = &mut world.entities[index as usize] else { continue };
            if entity.ended_ms.is_none() {
                entity.fall_asleep(time);
            }
            if !std::mem::take(&mut entity.is_fresh) {
                continue;
            }
            if self.watch_all || entity.audience != [0; MAX_TIERS] {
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
        if let Some(sight) = sights.reduce(f64::max).filter(|_| !std::mem::replace(&mut self.is_crowd_current, true)) {
            let neighbour = |(_, entity): (Index, &Entity)| Neighbour {
                entity: entity.identity.entity,
                kind: entity.identity.kind,
                time: entity.observed,
                placement: *entity.placement(),
            };
            self.crowd.rebuild(sight, world.all_living().map(neighbour));
        }
        for &index in &self.active {
            let entity = world.get_mut(index);
            if let Some(predictor) = config.rules(entity.rules).prediction.own().filter(|own| own.parts().hints > 0) {
                let (motion, scene) = (entity.motion(), self.crowd.around(entity.identity.entity, entity.placement()));
                entity.hints = predictor.summarise(&motion, &scene, &mut entity.memory, &mut self.batch.workspace);
            }
        }
    }

    fn hold_contests(&mut self, world: &mut World, config: &Config) {
        self.batch.clear();
        self.entering.clear();
        for &index in &self.active {
            let entity = world.get_mut(index);
            let (rules, (contest, tracker)) = (config.rules(entity.rules), entity.contest_and_tracker());
            if contest.judge(tracker, rules) {
                Contest::enter(tracker, rules, &mut self.batch);
                self.entering.push(index);
            }
        }
        let mut curves = self.batch.run(config).iter();
        for &index in &self.entering {
            let entity = world.get_mut(index);
            let (rules, (contest, tracker)) = (config.rules(entity.rules), entity.contest_and_tracker());
            contest.open_round(tracker, rules, &mut curves);
        }
    }
}

/// Whether `latest` must be replaced, and by how many metres its curve is off.
fn check(entity: &Entity, latest: &Predicted, rules: &Rules, factor: f32) -> (bool, f32) {
    let Predicted { update, curve } = latest;
    let (tracker, settings) = (entity.tracker(), &rules.settings);
    let Motion { time, placement, freedom, .. } = *tracker.motion();
    let miss = placement.offset_from(&curve.at(time));
    let distance = miss.position.length();

    let identity = Identity { freedom: update.identity.freedom, levels: update.identity.levels, ..entity.identity };
    let gained_orientation = (freedom > update.identity.freedom) && update.identity.freedom == Default::default();
    let mut extras = settings.extras.iter().zip(entity.state.extras()).zip(update.extras(rules));
    let extra_is_off = extras.any(|((extra, &value), sent)| match extra {
        Extra::Smooth(tolerance) => (value - sent).abs() > tolerance * factor,
        Extra::Stepped => value.round() != sent,
    });
    let must_stop = tracker.still_for().is_some_and(|still_s| {
        let grid = update.grid(rules);
        let moved_since = time.secs_since(update.time()) as f32 > still_s + 0.002;
        let is_astray = distance > grid.position || miss.rotation.length() > grid.angle();
        update.choice.curve != CurveKind::Rest || still_s >= SETTLE_AFTER_S && moved_since && is_astray
    });
    if identity != update.identity || gained_orientation || extra_is_off || must_stop {
        return (true, if update.leads_to(&Update { identity, ..*update }) { distance } else { 0.0 });
    }

    let foresight = 1.0 - HINDSIGHT_PATIENCE * rules.hindsight;
    let ahead = miss.position + miss.velocity * (rules.tuning.lookahead * foresight);
    let angle_ahead = miss.rotation + miss.angular_velocity * (rules.tuning.angle_lookahead * foresight);
    let drift = Drift {
        time,
        updated: update.time(),
        distance: distance.max(ahead.length()) / (settings.tolerance * factor),
        angle: miss.rotation.length().max(angle_ahead.length()) / (settings.angle_tolerance * factor),
    };
    (settings.policy.is_due(&drift), distance)
}

fn make_update(entity: &mut Entity, rules: &Rules, factor: f32) -> Update {
    let mut motion = entity.motion_to_send(rules);
    let time_ms = entity.stream.claim_time(motion.time.nearest_millis());
    let nudge = Time::from_millis(time_ms).secs_since(motion.time) as f32;
    motion.placement = motion.placement.coasted(nudge.min(0.01));

    let settings = &rules.settings;
    let fineness = factor * (1.0 + (HINDSIGHT_STEP - 1.0) * rules.hindsight);
    let levels = [settings.tolerance, settings.angle_tolerance].map(|tolerance| level(tolerance * fineness));
    let mut update = Update {
        time_ms,
        identity: Identity { freedom: motion.freedom, levels, ..entity.identity },
        choice: entity.contest.choose(entity.tracker(), rules),
        codes: Default::default(),
    };
    update.codes = update.grid(rules).quantise(&motion, rules.parts(update.choice.curve));
    for ((code, extra), value) in update.codes.extras.iter_mut().zip(&settings.extras).zip(entity.state.extras()) {
        *code = (value / extra.step()).round() as i32;
    }
    update
}
