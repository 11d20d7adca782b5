//! When a kind that is sent as samples takes them, and what sort of update each one is.

use std::f32::consts::PI;
use std::time::Duration;

use glam::Vec3;

use super::entity::Entity;
use super::tier::Tier;
use super::trail::Trail;
use super::world::World;
use crate::config::KindRules;
use crate::protocol::limits::LONG_GAP_MS;
use crate::protocol::wire::baseline::{Baseline, SHORTEST_GAP_MS};
use crate::protocol::wire::bulge::Bulge;
use crate::protocol::wire::update::{Predicted, Update};
use crate::seams::blend::path::Path;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::selector::CurveChoice;
use crate::seams::predict::tracker::Tracker;
use crate::seams::predict::{Classical, Workspace};
use crate::values::stats::Average;
use crate::values::{Curve, Freedom, Motion, Time};

/// Ticks are taken to be no further apart than this.
const LONGEST_TICK: Duration = Duration::from_millis(200);
/// A wait of this many seconds halves the error that is put up with. A farther tier has more.
const PATIENCE_S: f32 = 0.1;
/// Between beats, only an error of this many times the usual earns a sample.
const URGENT: f32 = 6.0;
/// A state is carried on to the tick's shared time only if it is at most this many seconds older.
const LONGEST_COAST_S: f32 = 0.06;
/// Carrying a state on adds error, so with a delay the shared time goes back by this share of the states' mean age.
const LAG_SHARE: f32 = 0.6;
/// A viewer that lost one of the samples before has a curve of its own, whose error the sender cannot measure. It is
/// worst just after a change, so an inferred curve lasts for this many of the last gap, within these seconds.
const LIFETIME_GAPS: f32 = 3.0;
const LIFETIME_S: [f32; 2] = [0.06, 0.45];
/// An exact line or parabola costs as much as a second of samples, so they give way to one that has held as long.
const LAW_PAYS_AFTER_S: f32 = 1.0;
/// If the inferred velocity is this many tolerances a second from the game's, the next sample would come too late.
const IMPACT: f32 = 200.0;
/// The same for the position and the rotation just after a snap, which a history would take for speed.
const SNAP: [f32; 2] = [20.0, 30.0];
/// Likewise after a carried curve.
const CORNER: f32 = 70.0;
/// A sample has a bulge only if its turn would otherwise be drawn so many tolerances off.
const LEAST_BULGE: f32 = 1.5;

/// When one tick's samples are taken.
#[derive(Clone, Debug, Default)]
pub(super) struct SampleClock {
    /// This tick, on the sender's clock, and the time since the one before.
    pub now: Time,
    pub tick: Duration,
    /// The time of the last state of any entity, on the game clock.
    pub time: Time,
    pub is_paused: bool,
    /// The game's speed, and the mean seconds that a packet takes to reach a viewer.
    pub speed: f32,
    pub latency_s: f32,
    /// Seconds by which states have lately been older than that. It is zero if the game gives them all at once.
    ages: Average<256>,
    /// How far this tick's samples are dated back for that reason, where a delay leaves time.
    lag_ms: f32,
    /// For each of the config's rules.
    beats: Vec<Beat>,
    counts: SampleCounts,
}

/// The samples of one tick.
#[derive(Clone, Debug, Default)]
pub(super) struct SampleCounts {
    /// For each of the config's rules.
    kinds: Vec<u32>,
    /// The sum of their states' ages.
    age_us: i64,
}

impl SampleCounts {
    /// Notes a sample of a state of this time.
    pub fn note(&mut self, clock: &SampleClock, rules: &KindRules, observed: Time) {
        self.kinds.resize(clock.beats.len(), 0);
        self.kinds[rules.index] += 1;
        self.age_us += clock.time.micros_since(observed).clamp(0, (1e6 * LONGEST_COAST_S) as i64);
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Beat {
    /// When the last one that had samples was due.
    last: Option<Time>,
    is_now: bool,
}

impl SampleClock {
    pub fn advance(&mut self, world: &World) {
        let before = std::mem::replace(&mut self.now, world.now);
        self.tick = Duration::from_micros(self.now.micros_since(before).unsigned_abs()).min(LONGEST_TICK);
        let age_us = std::mem::take(&mut self.counts.age_us);
        self.ages.add_sum(age_us as f64 / 1e6, self.counts.kinds.iter().sum());
        (self.time, self.lag_ms) = (world.observed, 1000.0 * LAG_SHARE * self.ages.get() as f32);
        self.is_paused = world.time_scale.speed() == 0.0;
        (self.speed, self.latency_s) = (world.time_scale.speed() as f32, world.latency_s);
        self.beats.resize(world.config.all_rules().len(), Beat::default());
        self.counts.kinds.resize(self.beats.len(), 0);
        for (index, (beat, samples)) in self.beats.iter_mut().zip(&mut self.counts.kinds).enumerate() {
            // A kind may be sent as samples only to the viewers that lack its profile.
            let mut period = world.config.rules(index).beat.max(world.config.plain().rules(index).beat);
            // Joints are drawn best from even gaps, so theirs are a whole number of ticks.
            let is_even = world.config.rules(index).codec.joints.count() > 0;
            if is_even {
                period = period.saturating_sub(self.tick / 2);
            }
            if std::mem::take(samples) > 0 && beat.is_now {
                // Counting from when it was due keeps the rate true when ticks do not divide the period.
                let due = beat.last.map(|last| last + period).filter(|&due| before < due + period && !is_even);
                beat.last = due.or(Some(before));
            }
            beat.is_now = beat.last.is_none_or(|last| !(last..last + period).contains(&self.now));
        }
    }

    /// Whether ordinary samples of this kind leave in this tick.
    pub fn is_on_beat(&self, rules: &KindRules) -> bool {
        self.beats[rules.index].is_now
    }

    /// Takes over what one thread has counted in this tick.
    pub fn merge(&mut self, counts: &mut SampleCounts) {
        let kinds = self.counts.kinds.iter_mut().zip(&mut counts.kinds);
        kinds.for_each(|(sum, count)| *sum += std::mem::take(count));
        self.counts.age_us += std::mem::take(&mut counts.age_us);
    }

    /// How many seconds ahead to look for error, beyond the usual, and the factor on what is found there.
    ///
    /// A sample that is predicted well costs few bits, so the longer the wait for the next chance, the less it pays to
    /// leave one out.
    pub fn urgency(&self, rules: &KindRules, patience: f32, may_wait: bool) -> (f32, f32) {
        let wait = self.tick.max(rules.beat).as_secs_f32();
        (wait / 2.0, (1.0 + wait / (PATIENCE_S * patience)) / if may_wait { URGENT } else { 1.0 })
    }

    /// The newest state, at the time that this tick's samples share, which then costs nothing to send.
    pub fn align(&self, tracker: &Tracker, rules: &KindRules) -> Motion {
        let mut motion = *tracker.motion();
        if (0.0..=LONGEST_COAST_S).contains(&(self.time.secs_since(motion.time) as f32)) {
            let shift_ms = 1000.0 * rules.lead_s() - self.lag_ms * rules.hidden_latency;
            let time = Time::from_millis(self.time.nearest_millis() + shift_ms as i64);
            let (ahead, placement) = (time.secs_since(motion.time) as f32, &mut motion.placement);
            let acceleration = if tracker.is_accelerating_smoothly() { motion.acceleration } else { Vec3::ZERO };
            placement.position += ((placement.velocity + acceleration * (ahead / 2.0)) * ahead).as_dvec3();
            placement.orientation = motion.freedom.turn(placement.orientation, placement.angular_velocity * ahead);
            motion.time = time;
        }
        motion
    }
}

/// An update that carries its rates, for where samples would not show them.
pub(super) const CARRIED: CurveChoice = CurveChoice { curve: CurveKind::Classical(Classical::Linear), fine: false };

/// What sort of update should come next.
pub(super) fn choose(entity: &Entity, tier: &Tier<'_>) -> CurveChoice {
    let tracker = entity.tracker();
    // After a break or a long silence, the poses before say nothing of the new motion.
    let leads_here = |latest: &&Update| {
        latest.leads_to(&Update { identity: entity.identity, ..**latest })
            && latest.identity.epoch == entity.identity.epoch
            && tracker.motion().time.secs_since(latest.time()) as f32
                <= LONG_GAP_MS as f32 / 1000.0 * tier.factor.sqrt() + 2.0 * tracker.step()
    };
    let latest = entity.stream(tier.index).map(|stream| &stream.latest.update).filter(leads_here);
    let is_sampling = latest.is_some_and(|latest| latest.choice.curve.is_inferred());
    let law = if is_sampling { tracker.law_held_for(LAW_PAYS_AFTER_S) } else { tracker.law() };
    let has_snapped = tracker.has_snapped() != [false; 2];
    // Joints are coded against a run of samples, which any other sort of update would end.
    let has_joints = entity.has_moving_joints(tier.index);
    let (curve, fine) = match (law.filter(|_| !has_joints), latest) {
        (_, Some(latest)) if has_joints && was_still_at(tracker, latest) => (CurveKind::Sample(Sample::Plain), false),
        _ if tracker.is_still() && is_sampling => (CurveKind::Sample(Sample::Stopped), false),
        _ if tracker.is_still() => (CurveKind::Rest, true),
        (Some(law), _) => (CurveKind::Classical(law), true),
        (_, None) => return CARRIED,
        // A viewer that lost the last update would infer the next one's curve across the snap.
        _ if has_snapped && !is_sampling => return CARRIED,
        _ => (CurveKind::Sample(Sample::Plain), false),
    };
    CurveChoice { curve, fine }
}

/// Whether the entity has not moved since `update`.
pub(super) fn was_still_at(tracker: &Tracker, update: &Update) -> bool {
    tracker.still_for().is_some_and(|still_s| still_s + 0.002 >= tracker.motion().time.secs_since(update.time()) as f32)
}

/// Infers the curve of `update`, a plain sample of `motion`, by the profile's networks if those are doing better.
/// There is none if samples cannot show that motion.
pub(super) fn infer(
    entity: &mut Entity,
    &Tier { index, rules, tolerances, .. }: &Tier<'_>,
    mut update: Update,
    motion: &Motion,
    workspace: &mut Workspace,
) -> Option<Predicted> {
    let tracker = entity.tracker();
    let (truth, is_velocity_given, has_snapped, is_still) =
        (*tracker.motion(), tracker.is_velocity_given(), tracker.has_snapped(), tracker.is_still());
    let stream = entity.streams[usize::from(index)].as_deref_mut()?;
    // While the game is paused, no sample can mend a rate.
    if update.time_ms - stream.latest.update.time_ms <= SHORTEST_GAP_MS {
        return None;
    }
    let baseline = Baseline::new(&rules.codec, &update, &mut stream.updates());
    let history = baseline.own_history(&rules.codec);
    let model = rules.codec.model.as_deref().filter(|model| !is_still && model.features.knows_steps(&history));
    let contest = &mut stream.contest;
    let is_round_due = model.is_some() && contest.score_round(&truth, tolerances);
    let is_trained = model.is_some() && contest.networks_lead();
    let curve = history.curve(model.filter(|_| is_trained), workspace);
    if is_round_due {
        let other = history.curve(model.filter(|_| !is_trained), workspace);
        // The trail is in the world's frame.
        let passed = entity.trail.midway([stream.latest.update.time(), update.time()], &truth.placement);
        let passed = passed.filter(|_| update.identity.parent.is_none()).unwrap_or((motion.time, motion.placement));
        contest.open_round(if is_trained { [&other, &curve] } else { [&curve, &other] }, passed, tolerances);
    }
    update.choice.curve = CurveKind::Sample(if is_trained { Sample::Trained } else { Sample::Plain });

    // With no delay, a lead-in is in the past before it arrives.
    if rules.hidden_latency == 1.0 && update.identity.parent.is_none() {
        let turn = bulge([&stream.latest.curve, &curve], &entity.trail, motion.freedom, tolerances);
        update.bulge = turn.map_or_else(Bulge::default, |turn| Bulge::new(&update.grid(&rules.codec), turn));
    }

    let gap = if history.samples < 3 { 0.0 } else { history.gaps[0] };
    stream.lifetime = (LIFETIME_GAPS * gap).clamp(LIFETIME_S[0], LIFETIME_S[1]);
    // A viewer that lacks the samples before gets these with the whole update.
    update.set_rates(&rules.codec, &Motion { placement: curve.origin(), ..*motion });
    let miss = motion.placement.offset_from(&curve.origin());
    // Samples cannot show more than half a turn between them.
    let is_aliased = [miss.angular_velocity, motion.placement.angular_velocity]
        .iter()
        .all(|spin| spin.length() * history.gaps[0] > PI);
    // With a delay, ticks may be far apart, and a wrong velocity then does more harm.
    let wait = 1.0 + rules.hidden_latency * (30.0 * history.gaps[0] - 1.0).clamp(0.0, 3.0);
    let is_impact = is_velocity_given && miss.velocity.length() * wait > IMPACT * rules.settings.tolerance;
    // Samples would round off the corner at the end of a long straight.
    let was_carried = !stream.latest.curve.is_inferred();
    let is_corner = was_carried && miss.velocity.length() > CORNER * tolerances[0];
    let is_flung =
        |(channel, miss): (usize, Vec3)| has_snapped[channel] && miss.length() > SNAP[channel] * tolerances[channel];
    let is_flung = [miss.velocity, miss.angular_velocity].into_iter().enumerate().any(is_flung);
    (!is_aliased && !is_impact && !is_corner && !is_flung).then_some(Predicted { update, curve })
}

/// The bulge that takes the turn from one curve to the next nearest to the truth, if that is worth its bits.
fn bulge([old, new]: [&Curve; 2], trail: &Trail, freedom: Freedom, tolerances: [f32; 2]) -> Option<Vec3> {
    let least = LEAST_BULGE * tolerances[1];
    let miss = freedom.turn_between(old.at(new.start()).orientation, new.origin().orientation);
    new.lead_in(old.start()).filter(|_| miss.length() > least)?;
    let (path, gap_us) = (Path::new(*old, Some(new), tolerances), new.start().micros_since(old.start()));
    // Least squares, at three points of the parabola.
    let (mut sum, mut squares) = (Vec3::ZERO, 0.0);
    for (quarter, weight) in [(1, 0.75), (2, 1.0), (3, 0.75)] {
        let time = old.start().plus_micros(gap_us / 4 * quarter);
        sum += weight * freedom.turn_between(path.at(time).orientation, trail.orientation_at(time)?);
        squares += weight * weight;
    }
    Some(sum / squares).filter(|turn| turn.length() > least)
}
