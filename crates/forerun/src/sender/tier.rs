//! One tier of one entity: whether it needs an update, and what that holds.

use super::entity::Entity;
use super::sample::{self, SampleClock};
use super::status::Status;
use super::stream::Miss;
use crate::config::KindRules;
use crate::protocol::wire::quantiser::level;
use crate::protocol::wire::tuning::Tuning;
use crate::protocol::wire::update::{Identity, Predicted, Update};
use crate::seams::policy::Drift;
use crate::seams::predict::Workspace;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::values::{Curve, Extra, Motion, Time};

/// A thing that has stopped for this long is put exactly in its place, though it is within tolerance. One that was
/// being sampled waits twice as long, since players pause so often.
const SETTLE_AFTER_S: f32 = 0.25;
/// When the receiver's delay hides the latency, most of a carried curve's error is rounding, so its steps are scaled by
/// this.
const DELAYED_STEP_SCALE: f32 = 0.45;
/// With no delay, the steps of a sample's position and angles are scaled by these. The rounding of positions grows as
/// their rates are carried on, while that of angles is small beside the error of predicting them.
const PRESENT_SAMPLE_STEP_SCALES: [f32; 2] = [0.65, 1.2];
/// A delay that hides the latency cuts the sender's look-ahead by this share. Some is kept, so that a lost update can
/// be resent in time.
const DELAYED_LOOKAHEAD_CUT: f32 = 0.6;
/// An update that must be dated after the last one is carried on for at most this many seconds.
const LONGEST_NUDGE_S: f32 = 0.03;

pub(super) struct Tier<'a> {
    pub index: u8,
    /// On the tolerances, and the part of that which also spaces samples out.
    pub factor: f32,
    pub patience: f32,
    pub rules: &'a KindRules,
    pub clock: &'a SampleClock,
}

impl Tier<'_> {
    /// Whether the latest update must be replaced, and how far its curve is off.
    pub fn check(&self, entity: &Entity, status: &Status) -> (bool, Miss) {
        let Some(stream) = entity.stream(self.index) else { return (true, Miss::default()) };
        let (Predicted { update, curve }, &Self { factor, patience, rules, clock, .. }) = (&stream.latest, self);
        let (tracker, settings) = (entity.tracker(), &rules.settings);
        let Motion { time, placement, freedom, .. } = *tracker.motion();
        let miss = placement.offset_from(&curve.at(time));
        let (distance, age) = (miss.position.length(), time.secs_since(update.time()) as f32);
        let tolerances =
            (distance / settings.tolerance).max(miss.rotation.length() / settings.angle_tolerance) / factor;
        let error = Miss { metres: distance, tolerances };

        let identity = Identity { freedom: update.identity.freedom, levels: update.identity.levels, ..entity.identity };
        let gained_orientation = (freedom > update.identity.freedom) && update.identity.freedom == Default::default();
        let may_wait = matches!(update.choice.curve, CurveKind::Sample(_)) && !clock.is_on_beat(rules);
        let mut extras = settings.extras.iter().zip(status.state.extras()).zip(update.extras(&rules.codec));
        let extra_is_off = extras.any(|((extra, &value), sent)| match extra {
            Extra::Smooth(tolerance) => !may_wait && (value - sent).abs() > tolerance * factor,
            Extra::Stepped => value.round() != sent,
        });
        let must_stop = tracker.still_for().is_some_and(|still_s| match update.choice.curve {
            CurveKind::Rest => {
                let grid = update.grid(&rules.codec);
                let is_off_grid = distance > grid.position || miss.rotation.length() > grid.angle();
                still_s >= SETTLE_AFTER_S && age > still_s + 0.002 && is_off_grid
            }
            CurveKind::Sample(Sample::Stopped) => !may_wait && still_s >= 2.0 * SETTLE_AFTER_S,
            _ => !may_wait,
        });
        if identity != update.identity || gained_orientation || extra_is_off || must_stop {
            return (true, if update.leads_to(&Update { identity, ..*update }) { error } else { Miss::default() });
        }

        let lookahead_scale = 1.0 - DELAYED_LOOKAHEAD_CUT * rules.hidden_latency;
        let Tuning { lookahead, angle_lookahead, .. } = rules.codec.tuning;
        let (further, gain) =
            if rules.codec.sample.is_some() { clock.urgency(rules, patience, may_wait) } else { (0.0, 1.0) };
        let ahead = miss.position + miss.velocity * (lookahead * lookahead_scale + further);
        let angle_ahead = miss.rotation + miss.angular_velocity * (angle_lookahead * lookahead_scale + further);
        let is_ageing = curve.is_inferred() && !may_wait;
        let spent = if is_ageing { age / (stream.lifetime * patience.sqrt()) } else { 0.0 };
        let drift = Drift {
            time,
            updated: update.time(),
            distance: (gain * distance.max(ahead.length()) / (settings.tolerance * factor)).max(spent),
            angle: gain * miss.rotation.length().max(angle_ahead.length()) / (settings.angle_tolerance * factor),
        };
        (settings.policy.is_due(&drift), error)
    }

    /// The next update, with its curve if that is inferred.
    pub fn make_update(
        &self,
        entity: &mut Entity,
        status: &Status,
        workspace: &mut Workspace,
    ) -> (Update, Option<Curve>) {
        let Self { rules, clock, .. } = *self;
        let choice = match rules.codec.sample {
            Some(_) => sample::choose(entity, self),
            None => entity.choose_curve(rules),
        };
        let mut motion = match choice.curve {
            CurveKind::Sample(Sample::Stopped) => Motion { time: status.observed.max(clock.time), ..entity.motion() },
            CurveKind::Sample(_) => clock.align(entity.tracker(), rules),
            _ => entity.motion_to_send(rules),
        };
        let time_ms = entity.claim_time(motion.time.nearest_millis());
        let nudge = Time::from_millis(time_ms).secs_since(motion.time) as f32;
        (motion.time, motion.placement) =
            (Time::from_millis(time_ms), motion.placement.coasted(nudge.min(LONGEST_NUDGE_S)));

        let identity = Identity { freedom: motion.freedom, levels: self.levels(), ..entity.identity };
        let mut update = Update { time_ms, identity, choice, ..Update::default() };
        update.codes = update.grid(&rules.codec).quantise(&motion, rules.codec.parts(choice.curve));
        for ((code, extra), value) in
            update.codes.extras.iter_mut().zip(&rules.settings.extras).zip(status.state.extras())
        {
            *code = (value / extra.step()).round() as i32;
        }
        if !choice.curve.is_inferred() {
            return (update, None);
        }
        match sample::infer(entity, self, update, &motion, status.state.velocity.is_some(), workspace) {
            Some(Predicted { update, curve }) => (update, Some(curve)),
            None => (Update { choice: sample::CARRIED, ..update }, None),
        }
    }

    fn levels(&self) -> [i16; 2] {
        let (settings, hidden) = (&self.rules.settings, self.rules.hidden_latency);
        let [metres, radians] = match self.rules.codec.sample {
            Some(_) => PRESENT_SAMPLE_STEP_SCALES.map(|scale| scale + (1.0 - scale) * hidden),
            None => [1.0 + (DELAYED_STEP_SCALE - 1.0) * hidden; 2],
        };
        [settings.tolerance * (self.factor * metres), settings.angle_tolerance * (self.factor * radians)].map(level)
    }
}
