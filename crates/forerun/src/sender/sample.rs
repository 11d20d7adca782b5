//! When a kind that is sent as samples takes them, and what sort of update each one is.

use std::time::Duration;

use glam::Vec3;

use super::entity::Entity;
use crate::config::KindRules;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::update::Update;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::selector::CurveChoice;
use crate::seams::predict::tracker::Tracker;
use crate::seams::predict::{Classical, Workspace};
use crate::values::{Curve, Motion, Time};

/// Ticks are taken to be no further apart than this.
const LONGEST_TICK: Duration = Duration::from_millis(200);
/// A wait of this many seconds halves the error that is put up with.
const PATIENCE_S: f32 = 0.1;
/// Between beats, only an error of this many times the usual earns a sample.
const URGENT: f32 = 6.0;
/// A state is carried on to the tick's shared time only if it is at most this many seconds older.
const LONGEST_COAST_S: f32 = 0.06;
/// With no delay, a sample is of where the entity will be this much later. That passes on what the sender knows of
/// its rates, at no cost of its own.
const LEAD_MS: f32 = 15.0;
/// After this many seconds with no update, the poses before say little of the new motion, so the rates are sent.
const LONG_SILENCE_S: f32 = 0.6;
/// An exact line or parabola costs as much as a second of samples, so they give way to one that has held as long.
const LAW_PAYS_AFTER_S: f32 = 1.0;
/// If the inferred spin is off by this many radians between two samples, they have missed a whole turn.
const ALIASED: f32 = 4.5;

/// When one tick's samples are taken.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SampleClock {
    /// The last tick and this one, on the sender's clock.
    pub ticks: [Time; 2],
    /// The time of the last state of any entity, on the game clock.
    pub time: Time,
}

impl SampleClock {
    /// Whether ordinary samples of this kind leave in this tick.
    pub fn is_on_beat(&self, rules: &KindRules) -> bool {
        let beat = |time: Time| time.as_micros().checked_div_euclid(rules.beat.as_micros() as i64);
        beat(self.ticks[1]).is_none_or(|now| Some(now) != beat(self.ticks[0]))
    }

    /// How many seconds ahead to look for error, beyond the usual, and the factor on what is found there.
    ///
    /// A sample that is predicted well costs few bits, so the longer the wait for the next chance, the less it pays to
    /// leave one out.
    pub fn urgency(&self, rules: &KindRules, may_wait: bool) -> (f32, f32) {
        let tick = Duration::from_micros(self.ticks[1].micros_since(self.ticks[0]).unsigned_abs());
        let wait = tick.min(LONGEST_TICK).max(rules.beat).as_secs_f32();
        (wait / 2.0, (1.0 + wait / PATIENCE_S) / if may_wait { URGENT } else { 1.0 })
    }

    /// The newest state, at the time that this tick's samples share, which then costs nothing to send.
    pub fn align(&self, tracker: &Tracker, rules: &KindRules) -> Motion {
        let mut motion = *tracker.motion();
        if (0.0..=LONGEST_COAST_S).contains(&(self.time.secs_since(motion.time) as f32)) {
            let time = Time::from_millis(self.time.nearest_millis() + (LEAD_MS * (1.0 - rules.hidden_latency)) as i64);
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

/// What sort of update should come next in `tier`.
pub(super) fn choose(entity: &Entity, tier: usize) -> CurveChoice {
    let tracker = entity.tracker();
    let leads_here = |latest: &&Update| {
        let (old, new) = (&latest.identity, &entity.identity);
        (old.teleport_count, old.parent, old.epoch) == (new.teleport_count, new.parent, new.epoch)
            && tracker.motion().time.secs_since(latest.time()) as f32 <= LONG_SILENCE_S + 2.0 * tracker.step()
    };
    let latest = entity.stream.latest(tier).map(|latest| &latest.predicted.update).filter(leads_here);
    let is_sampling = latest.is_some_and(|latest| latest.choice.curve.is_inferred());
    let law = if is_sampling { tracker.law_held_for(LAW_PAYS_AFTER_S) } else { tracker.law() };
    let (curve, fine) = match (law, latest) {
        _ if tracker.is_still() && is_sampling => (CurveKind::Sample(Sample::Stopped), false),
        _ if tracker.is_still() => (CurveKind::Rest, true),
        (Some(law), _) => (CurveKind::Classical(law), true),
        (_, None) => return CARRIED,
        _ => (CurveKind::Sample(entity.contest.leader()), false),
    };
    CurveChoice { curve, fine }
}

/// Infers the curve of `update`, which is a sample of `motion`. There is none if samples cannot show that motion.
pub(super) fn infer(
    entity: &mut Entity,
    tier: usize,
    update: &mut Update,
    motion: &Motion,
    rules: &KindRules,
    workspace: &mut Workspace,
) -> Option<Curve> {
    let mut earlier = entity.stream.of_tier(tier).map(|stored| stored.predicted.update);
    let history = Baseline::new(update, &mut earlier).own_history(&rules.codec);
    drop(earlier);
    let (plain, model) = (history.curve(None, workspace), rules.codec.model.as_deref());
    let trained = model.map(|model| history.curve(Some(model), workspace));
    entity.contest.score(motion, &plain, trained.as_ref());
    let curve = trained.filter(|_| update.choice.curve == CurveKind::Sample(Sample::Trained)).unwrap_or(plain);
    // A viewer that has no earlier sample gets these with the whole update.
    update.set_rates(&rules.codec, &Motion { placement: curve.origin(), ..*motion });
    let spin_miss = motion.placement.angular_velocity.distance(curve.origin().angular_velocity);
    (spin_miss * history.gaps[0] < ALIASED).then_some(curve)
}
