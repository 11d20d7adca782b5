//! One tier of one entity: whether it needs an update, and what that holds.

use glam::Vec3;

use super::channels::Need;
use super::entity::Entity;
use super::sample::{self, SampleClock};
use super::status::Status;
use super::stream::{Miss, Stream};
use crate::config::KindRules;
use crate::protocol::wire::quantiser::level;
use crate::protocol::wire::tuning::Tuning;
use crate::protocol::wire::update::{Identity, Predicted, Update};
use crate::seams::policy::Drift;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::sampled::kept_of_flick;
use crate::seams::predict::{Prediction, Workspace};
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
/// The rounding of a rig's entity adds to that of its joints, so its steps are scaled by this.
const RIG_STEP_SHARE: f32 = 0.5;
/// A delay that hides the latency cuts the sender's look-ahead by this share. Some is kept, so that a lost update can
/// be resent in time.
const DELAYED_LOOKAHEAD_CUT: f32 = 0.6;
/// An update that must be dated after the last one is carried on for at most this many seconds.
const LONGEST_NUDGE_S: f32 = 0.03;
/// A teleport waits no longer than this for the next state.
const LONGEST_AWAIT_S: f64 = 0.2;
/// Slow motion gets this share of the tolerance, or it would stand still and then pop.
const SLOW_SHARE: f32 = 0.125;
/// A correction is large if losing it would leave a viewer this many tolerances off, by the time that a repeat came:
/// in motion, and at a stop.
const LARGE: [f32; 2] = [8.0, 2.5];
const REPAIR_S: f32 = 0.15;

pub(super) struct Tier<'a> {
    pub index: u8,
    /// On the tolerances, and the part of that which also spaces samples out.
    pub factor: f32,
    pub patience: f32,
    /// In metres and radians, for the entity as it is moving now.
    pub tolerances: [f32; 2],
    pub rules: &'a KindRules,
    pub clock: &'a SampleClock,
}

impl<'a> Tier<'a> {
    pub fn new(
        index: u8,
        [factor, patience]: [f32; 2],
        entity: &Entity,
        rules: &'a KindRules,
        clock: &'a SampleClock,
    ) -> Self {
        // A published predictor or a game's own policy keeps to the tolerances as they were given.
        let may_refine = !rules.settings.has_own_policy && !matches!(rules.prediction, Prediction::Fixed(_));
        let shares = entity.tracker().is_slow().map(|is_slow| if is_slow && may_refine { SLOW_SHARE } else { 1.0 });
        let tolerances = [0, 1].map(|channel| rules.tolerances()[channel] * factor * shares[channel]);
        Self { index, factor, patience, tolerances, rules, clock }
    }

    /// Whether the latest update must be replaced, and how far its curve is off.
    pub fn check(&self, entity: &Entity, status: &Status) -> (bool, Miss) {
        let Some(stream) = entity.stream(self.index) else { return (true, Miss::default()) };
        let (Predicted { update, curve }, &Self { factor, patience, rules, clock, .. }) = (&stream.latest, self);
        let (tracker, settings) = (entity.tracker(), &rules.settings);
        let Motion { time, placement, freedom, .. } = *tracker.motion();
        let miss = placement.offset_from(&curve.at(time));
        let (distance, age) = (miss.position.length(), time.secs_since(update.time()) as f32);
        let in_tolerances = |position: Vec3, rotation: Vec3| {
            (position.length() / settings.tolerance).max(rotation.length() / settings.angle_tolerance) / factor
        };
        // In motion another sample soon follows, and a delay leaves time for it. After a stop there is none.
        let in_motion = LARGE[0] * (1.0 + rules.hidden_latency);
        let (large, spin_s) = if tracker.is_still() { (LARGE[1], REPAIR_S) } else { (in_motion, 0.0) };
        let if_lost =
            in_tolerances(miss.position + miss.velocity * REPAIR_S, miss.rotation + miss.angular_velocity * spin_s);
        let error = Miss {
            metres: distance,
            tolerances: in_tolerances(miss.position, miss.rotation),
            is_large: if_lost > large && !settings.has_own_policy,
        };

        let identity = Identity { freedom: update.identity.freedom, levels: update.identity.levels, ..entity.identity };
        let gained_orientation = (freedom > update.identity.freedom) && update.identity.freedom == Default::default();
        let may_wait = matches!(update.choice.curve, CurveKind::Sample(_)) && !clock.is_on_beat(rules);
        let mut extras = settings.extras.iter().zip(status.state.extras()).zip(update.extras(&rules.codec));
        let extra_is_off = extras.any(|((extra, &value), sent)| match extra {
            Extra::Smooth(tolerance) => !may_wait && (value - sent).abs() > tolerance * factor,
            Extra::Stepped => value.round() != sent,
        });
        let must_stop = tracker.still_for().is_some_and(|still_s| match update.choice.curve {
            _ if entity.has_moving_joints(self.index) && sample::was_still_at(tracker, update) => false,
            CurveKind::Rest => {
                let grid = update.grid(&rules.codec);
                let is_off_grid = distance > grid.position || miss.rotation.length() > grid.angle();
                still_s >= SETTLE_AFTER_S && age > still_s + 0.002 && is_off_grid
            }
            CurveKind::Sample(Sample::Stopped) => !may_wait && still_s >= 2.0 * SETTLE_AFTER_S,
            _ => !may_wait,
        });
        if identity != update.identity || gained_orientation || extra_is_off || must_stop {
            let is_unbroken = update.leads_to(&Update { identity, ..*update });
            return (true, if is_unbroken { error } else { Miss { is_large: error.is_large, ..Miss::default() } });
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
            distance: (gain * distance.max(ahead.length()) / self.tolerances[0]).max(spent),
            angle: gain * miss.rotation.length().max(angle_ahead.length()) / self.tolerances[1],
        };
        (settings.policy.is_due(&drift), error)
    }

    pub fn channel_need(&self, entity: &Entity) -> Need {
        entity.channels.as_ref().zip(entity.stream(self.index)).map_or(Need::None, |(channels, stream)| {
            channels.need(&self.rules.codec.channels, stream.channels(stream.newest), self.factor)
        })
    }

    /// Whether a teleport should wait a tick. One state with no velocity looks like rest, from which it would lurch.
    pub fn awaits_rates(&self, entity: &Entity, status: &Status, now: Time) -> bool {
        let is_under_way = |stream: &Stream| stream.latest.curve.origin().velocity != Vec3::ZERO;
        !entity.tracker().has_rates(&status.state)
            && status.parent.is_none()
            && status.observed >= self.clock.time
            && now.secs_since(status.observed) < LONGEST_AWAIT_S
            && !self.clock.is_paused
            && entity.stream(self.index).is_some_and(is_under_way)
    }

    /// Whether a viewer that missed the end of an entity that moves like this would draw it far past that.
    pub fn is_end_urgent(entity: &Entity, rules: &KindRules) -> bool {
        entity.placement().velocity.length() * REPAIR_S > LARGE[0] * rules.settings.tolerance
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
        if rules.codec.sample.is_some() && !choice.fine && status.state.angular_velocity.is_none() {
            // A turn that has only just begun is the likeliest to be a flick.
            let sudden = entity.tracker().sudden_spin() * (1.0 - rules.hidden_latency);
            motion.placement.angular_velocity -= sudden * (1.0 - kept_of_flick(3.0 * sudden));
        }
        if let Some(channels) = entity.channels.as_ref().filter(|_| choice.curve == CurveKind::Rest) {
            // Its last state may be from long before that change.
            motion.time = motion.time.max(channels.changed);
        }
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
        match sample::infer(entity, self, update, &motion, workspace) {
            Some(Predicted { update, curve }) => (update, Some(curve)),
            None => (Update { choice: sample::CARRIED, ..update }, None),
        }
    }

    fn levels(&self) -> [i16; 2] {
        let hidden = self.rules.hidden_latency;
        let [metres, radians] = match self.rules.codec.sample {
            Some(_) => PRESENT_SAMPLE_STEP_SCALES.map(|scale| scale + (1.0 - scale) * hidden),
            None => [1.0 + (DELAYED_STEP_SCALE - 1.0) * hidden; 2],
        };
        let share = if self.rules.codec.joints.count() > 0 { RIG_STEP_SHARE } else { 1.0 };
        [self.tolerances[0] * metres * share, self.tolerances[1] * radians * share].map(level)
    }
}
