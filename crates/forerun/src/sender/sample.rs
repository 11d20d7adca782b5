//! Makes an entity's next update, if its kind is sent as samples.

use std::time::Duration;

use glam::Vec3;

use super::entity::Entity;
use crate::config::KindRules;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::update::{Predicted, Update};
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::selector::CurveChoice;
use crate::seams::predict::{Classical, Workspace};
use crate::values::{Motion, Time};

/// When one tick's samples are taken.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SampleClock {
    /// The last tick and this one, on the sender's clock.
    pub ticks: [Time; 2],
    /// The time of the newest state of any entity.
    pub time: Time,
}

impl SampleClock {
    /// Whether ordinary samples of this kind leave in this tick. A delay lets them wait for each other.
    pub fn is_on_beat(&self, rules: &KindRules) -> bool {
        let period_us = rules.beat.as_micros() as i64;
        period_us == 0 || self.ticks[0].as_micros().div_euclid(period_us) != self.ticks[1].as_micros().div_euclid(period_us)
    }

    /// About how long it is until the next chance to send.
    pub fn wait(&self, rules: &KindRules) -> f32 {
        let tick = Duration::from_micros(self.ticks[1].micros_since(self.ticks[0]).clamp(0, 200_000) as u64);
        tick.max(rules.beat).as_secs_f32()
    }

    /// `motion` at the time that this tick's samples share, which then costs nothing to send.
    pub fn align(&self, mut motion: Motion) -> Motion {
        let time = if knob!("NOW", 0.0) > 0.0 { self.ticks[1] } else { self.time };
        let time = Time::from_millis(time.nearest_millis()).plus_micros(-(knob!("BACK", 0.0) * 1000.0) as i64);
        let age = time.secs_since(motion.time) as f32;
        if age < 0.055 {
            let placement = &mut motion.placement;
            placement.position += (placement.velocity * age + motion.acceleration * (age * age / 2.0 * knob!("COASTA", 0.0))).as_dvec3();
            placement.orientation = motion.freedom.turn(placement.orientation, placement.angular_velocity * age * knob!("COASTW", 1.0));
            motion.time = time;
        }
        motion
    }
}

/// What sort of update should follow `latest`, unless a sample proves too poor a guide.
pub(super) fn choose(entity: &Entity, latest: Option<&Update>, rules: &KindRules) -> CurveChoice {
    let tracker = entity.tracker();
    let is_unbroken = |latest: &&Update| {
        let (old, new) = (&latest.identity, &entity.identity);
        (old.teleport_count, old.parent, old.epoch) == (new.teleport_count, new.parent, new.epoch)
    };
    // After a long rest or a line, the poses before say nothing of the new motion.
    let last = latest.filter(is_unbroken).filter(|latest| !latest.choice.fine).map(|latest| latest.choice.curve);
    let law = tracker.law_held_for(if last.is_some() { knob!("LAW", 0.3) } else { 0.3 });
    let (curve, fine) = match (law, last) {
        (_, Some(last)) if tracker.is_still() && last.is_inferred() => (CurveKind::Sample(Sample::Stopped), false),
        _ if tracker.is_still() => (CurveKind::Rest, true),
        (Some(law), _) => (CurveKind::Classical(law), true),
        (_, None) => (CurveKind::Classical(Classical::Linear), false),
        _ if rules.codec.model.is_some() => (CurveKind::Sample(Sample::Trained), false),
        _ => (CurveKind::Sample(Sample::Plain), false),
    };
    CurveChoice { curve, fine }
}

/// Rounds `update`, which is a sample of `motion`, and infers its curve. There is none if that is too far off.
pub(super) fn infer(
    entity: &Entity,
    tier: usize,
    mut update: Update,
    motion: &Motion,
    rules: &KindRules,
    factor: f32,
    workspace: &mut Workspace,
) -> Option<Predicted> {
    let (codec, grid) = (&rules.codec, update.grid(&rules.codec));
    // Where two grid points are about as near, the one towards the prediction is cheaper.
    let (mut leaning, expected) = (*motion, entity.stream.latest(tier)?.predicted.curve.at(motion.time));
    let lean = |towards: Vec3, most: f32| towards.clamp(Vec3::splat(-most), Vec3::splat(most));
    let placement = &mut leaning.placement;
    placement.position += lean(placement.arm(expected.position), knob!("LEAN", 0.1) * grid.position).as_dvec3();
    let turn = motion.freedom.turn_between(placement.orientation, expected.orientation);
    placement.orientation = motion.freedom.turn(placement.orientation, lean(turn, knob!("LEANA", 0.1) * grid.angle()));
    update.set_pose(codec, &leaning);

    let mut earlier = entity.stream.of_tier(tier).map(|stored| stored.predicted.update);
    let curve = Baseline::new(&update, &mut earlier).curve(codec, workspace);
    let miss = motion.placement.offset_from(&curve.origin());
    let most = factor * knob!("CARRY", 100.0) * (1.0 + knob!("CARRYD", 2.0) * rules.hidden_latency);
    let is_close = miss.velocity.length() <= most * rules.settings.tolerance
        && miss.angular_velocity.length() <= most * knob!("CARRYA", 1.0) * rules.settings.angle_tolerance;
    // A viewer that has no earlier sample gets these with the whole update.
    update.set_rates(codec, &Motion { placement: curve.origin(), ..*motion });
    is_close.then_some(Predicted { update, curve })
}
