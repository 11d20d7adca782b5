//! Decides which entities need an update: once for each entity and tier, whoever sees it.

use std::ops::Range;
use std::time::Duration;

use super::entity::Entity;
use super::sample::{self, SampleClock};
use super::world::{Index, World};
use crate::config::{Config, KindRules, MAX_TIERS};
use crate::protocol::wire::quantiser::level;
use crate::protocol::wire::tuning::Tuning;
use crate::protocol::wire::update::{Identity, Predicted, Update};
use crate::seams::policy::Drift;
use crate::seams::predict::batch::{Batch, CurveKind, Sample};
use crate::seams::predict::selector::CurveSelector;
use crate::seams::predict::{Neighbour, NeighbourIndex, Workspace};
use crate::values::{Curve, Extra, Motion, Time};

/// A thing that has stopped for this long is put exactly in its place, though it is within tolerance.
const SETTLE_AFTER_S: f32 = 0.25;
/// When the receiver's delay hides the latency, most of the remaining error is rounding, so the quantiser's steps are
/// scaled by this.
const DELAYED_STEP_SCALE: f32 = 0.45;
/// Rates are inferred from samples, and their rounding grows as they are carried on. So with no delay, the step of
/// their positions is scaled by this.
const PRESENT_SAMPLE_STEP_SCALE: f32 = 0.65;
/// A delay that hides the latency also cuts the sender's look-ahead by this share. Some is kept, so that a lost update can be resent in
/// time.
const DELAYED_LOOKAHEAD_CUT: f32 = 0.6;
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
            // What does not leave now is looked at again on the beat, even if it gets no new state.
            entity.is_dirty |= !self.clock.is_on_beat(rules) && !entity.tracker().is_still();
            for tier in 0..MAX_TIERS {
                let overdue = std::mem::take(&mut entity.overdue[tier]);
                if entity.audience[tier] == 0 {
                    continue;
                }
                let factor = config.tier_factor(tier);
                let (is_due, correction) = entity
                    .stream
                    .latest(tier)
                    .map_or((true, 0.0), |latest| check(entity, tier, latest.predicted, rules, factor, &self.clock));
                if is_due || overdue {
                    let (update, curve) =
                        make_update(entity, tier, rules, factor, &self.clock, &mut self.batch.workspace);
                    if curve.is_some() {
                        self.clock.note_sample(rules);
                    } else {
                        self.batch.push(rules.index, update.choice.curve, &update.motion(&rules.codec));
                    }
                    self.due.push(Due { entity: index, tier, update, correction, curve });
                }
            }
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

/// Whether `latest` must be replaced, and by how many metres its curve is off.
fn check(
    entity: &Entity,
    tier: usize,
    latest: &Predicted,
    rules: &KindRules,
    factor: f32,
    clock: &SampleClock,
) -> (bool, f32) {
    let Predicted { update, curve } = latest;
    let (tracker, settings) = (entity.tracker(), &rules.settings);
    let Motion { time, placement, freedom, .. } = *tracker.motion();
    let miss = placement.offset_from(&curve.at(time));
    let distance = miss.position.length();

    let identity = Identity { freedom: update.identity.freedom, levels: update.identity.levels, ..entity.identity };
    let gained_orientation = (freedom > update.identity.freedom) && update.identity.freedom == Default::default();
    let is_sample = matches!(update.choice.curve, CurveKind::Sample(_));
    let may_wait = is_sample && !clock.is_on_beat(rules);
    let mut extras = settings.extras.iter().zip(entity.state.extras()).zip(update.extras(&rules.codec));
    let extra_is_off = extras.any(|((extra, &value), sent)| match extra {
        Extra::Smooth(tolerance) => !may_wait && (value - sent).abs() > tolerance * factor,
        Extra::Stepped => value.round() != sent,
    });
    let must_stop = tracker.still_for().is_some_and(|still_s| {
        let grid = update.grid(&rules.codec);
        let moved_since = time.secs_since(update.time()) as f32 > still_s + 0.002;
        let is_off_grid = distance > grid.position || miss.rotation.length() > grid.angle();
        match update.choice.curve {
            CurveKind::Rest => still_s >= SETTLE_AFTER_S && moved_since && is_off_grid,
            CurveKind::Sample(Sample::Stopped) => !may_wait && still_s >= 2.0 * SETTLE_AFTER_S,
            _ => !may_wait,
        }
    });
    if identity != update.identity || gained_orientation || extra_is_off || must_stop {
        return (true, if update.leads_to(&Update { identity, ..*update }) { distance } else { 0.0 });
    }

    let lookahead_scale = 1.0 - DELAYED_LOOKAHEAD_CUT * rules.hidden_latency;
    let Tuning { lookahead, angle_lookahead, .. } = rules.codec.tuning;
    let (further, gain) = if rules.codec.sample.is_some() { clock.urgency(rules, may_wait) } else { (0.0, 1.0) };
    let ahead = miss.position + miss.velocity * (lookahead * lookahead_scale + further);
    let angle_ahead = miss.rotation + miss.angular_velocity * (angle_lookahead * lookahead_scale + further);
    let unseen = if curve.is_inferred() && !may_wait {
        time.secs_since(update.time()) as f32 / (entity.lifetimes[tier] * factor.sqrt())
    } else {
        0.0
    };
    let drift = Drift {
        time,
        updated: update.time(),
        distance: (gain * distance.max(ahead.length()) / (settings.tolerance * factor)).max(unseen),
        angle: gain * miss.rotation.length().max(angle_ahead.length()) / (settings.angle_tolerance * factor),
    };
    (settings.policy.is_due(&drift), distance)
}

/// The next update of `tier`, with its curve if that is inferred.
fn make_update(
    entity: &mut Entity,
    tier: usize,
    rules: &KindRules,
    factor: f32,
    clock: &SampleClock,
    workspace: &mut Workspace,
) -> (Update, Option<Curve>) {
    let is_sampled = rules.codec.sample.is_some();
    let choice = if is_sampled {
        sample::choose(entity, tier, factor)
    } else {
        entity.selector.choose(entity.tracker(), &rules.prediction)
    };
    let mut motion =
        if choice.curve.is_inferred() { clock.align(entity.tracker(), rules) } else { entity.motion_to_send(rules) };
    if choice.curve == CurveKind::Sample(Sample::Stopped) {
        motion.time = motion.time.max(clock.time);
    }
    let time_ms = entity.stream.claim_time(motion.time.nearest_millis());
    let nudge = Time::from_millis(time_ms).secs_since(motion.time) as f32;
    (motion.time, motion.placement) = (Time::from_millis(time_ms), motion.placement.coasted(nudge.min(0.03)));

    let (settings, hidden) = (&rules.settings, rules.hidden_latency);
    let scales = match is_sampled {
        true => [PRESENT_SAMPLE_STEP_SCALE + (1.0 - PRESENT_SAMPLE_STEP_SCALE) * hidden, 1.0],
        false => [1.0 + (DELAYED_STEP_SCALE - 1.0) * hidden; 2],
    };
    let levels =
        [level(settings.tolerance * (factor * scales[0])), level(settings.angle_tolerance * (factor * scales[1]))];
    let identity = Identity { freedom: motion.freedom, levels, ..entity.identity };
    let mut update = Update { time_ms, identity, choice, codes: Default::default() };
    update.codes = update.grid(&rules.codec).quantise(&motion, rules.codec.parts(choice.curve));
    for ((code, extra), value) in update.codes.extras.iter_mut().zip(&settings.extras).zip(entity.state.extras()) {
        *code = (value / extra.step()).round() as i32;
    }
    if choice.curve.is_inferred() {
        let mut inferred = update;
        if let Some(curve) = sample::infer(entity, tier, &mut inferred, &motion, rules, workspace) {
            return (inferred, Some(curve));
        }
        update.choice = sample::CARRIED;
    }
    (update, None)
}
