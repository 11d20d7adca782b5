//! An entity's joints on a sender: the game's calls, and when each tier takes a sample of them.

use std::borrow::Borrow;
use std::time::Duration;

use glam::DVec3;

use super::sample::SampleClock;
use super::tier::Tier;
use super::{SendError, Sender};
use crate::config::{Config, KindRules, MAX_TIERS, table};
use crate::protocol::joints::packed::{JointPacker, width};
use crate::protocol::joints::quantiser::{Fineness, Quantiser};
use crate::protocol::joints::sample::JointSample;
use crate::protocol::joints::sightings::{JointState, Sightings};
use crate::protocol::limits::LONGEST_JOINT_LEAD;
use crate::protocol::wire::channels::Code;
use crate::seams::predict::lookahead::Lookahead;
use crate::values::rig::HAS_RIGS;
use crate::values::{Delay, EntityId, State, Time};

/// Metres from its entity.
const FARTHEST_JOINT: f64 = 1000.0;
/// Joints that get no frame for this long have stopped.
const STOPPED_AFTER: Duration = Duration::from_millis(100);
/// A frame that is at most this many milliseconds older than the tick's shared time is sampled at a steady distance
/// from that, which then costs nothing to send.
const OLDEST_FRAME_MS: f32 = 60.0;
/// Such a sample is dated back by this share of the oldest frame's age, since carrying a frame on adds error.
const LAG_SHARE: f32 = 0.9;
/// Between beats, only a joint that has left its line by this many tolerances earns a sample.
const URGENT: f64 = 6.0;
/// A far tier's samples are at most this many beats apart, or they would arrive too late to be drawn towards.
const MOST_BEATS: f32 = 2.0;
/// A guess is dated this many gaps after its arrival, so that a viewer is nearly always drawing towards one.
const LEAD_GAPS: f32 = 0.85;
/// The most that the lead changes from one sample to the next, and the least that is worth a change.
const LEAD_STEPS_MS: [i64; 2] = [8, 3];

#[derive(Debug)]
pub(crate) struct Joints {
    sightings: Sightings,
    pub quantiser: Quantiser,
    lookahead: Option<Box<dyn Lookahead>>,
    /// The frame in hand, or the states that a sample is made from.
    states: Vec<Option<JointState>>,
    /// How many frames have been given, and when the last was, on the sender's clock.
    frames: u64,
    given: Time,
    /// The tick for which `states` were made, with their time and whether they are guesses.
    posed: Option<(Time, Time, bool)>,
    /// The oldest that a frame has lately been at a sample, and how far samples are dated back and forward.
    age_ms: f32,
    lag_ms: i64,
    lead_ms: i64,
    tiers: [Option<Box<TierJoints>>; MAX_TIERS],
    packer: JointPacker,
    /// The entity's channels, and then a sample.
    codes: Vec<Code>,
}

#[derive(Debug)]
struct TierJoints {
    /// The newest sample, and the one in the making.
    latest: JointSample,
    next: JointSample,
    /// When the newest was taken, on the sender's clock, and how many frames had been given when it was last compared.
    taken: Time,
    frames: u64,
    /// Where each joint was seen then, and its velocity.
    lines: Vec<Option<[DVec3; 2]>>,
    line_time: Time,
    /// What the steps have been multiplied by, so that a sample fits in a packet.
    coarsening: f32,
}

impl Joints {
    pub fn new(rules: &KindRules) -> Option<Box<Self>> {
        let rig = rules.settings.rig.as_ref().filter(|_| HAS_RIGS)?;
        let (count, channels) = (rig.joints().len(), rules.codec.channels.len());
        let mut quantiser = Quantiser::new(count);
        quantiser.connect(rig.joints());
        Some(Box::new(Self {
            sightings: Sightings::new(count),
            quantiser,
            lookahead: None,
            states: vec![None; count],
            frames: 0,
            given: Time::ZERO,
            posed: None,
            age_ms: 0.0,
            lag_ms: 0,
            lead_ms: 0,
            tiers: Default::default(),
            packer: JointPacker::default(),
            codes: vec![Code::default(); channels + width(count)],
        }))
    }

    /// The time of the newest frame.
    pub fn seen(&self) -> Option<Time> {
        self.sightings.newest
    }

    /// After a teleport, which may have moved the joints too.
    pub fn reset(&mut self) {
        self.sightings.forget_rates();
        self.lookahead.iter_mut().for_each(|lookahead| lookahead.reset());
    }

    /// Whether a tier's viewers expect more samples.
    pub fn is_moving(&self, tier: u8) -> bool {
        self.tiers[usize::from(tier)].as_ref().is_some_and(|tier| !tier.latest.is_still)
    }

    /// Whether a tier may need a sample though the game gives nothing more.
    pub fn is_pending(&self, tier: u8) -> bool {
        self.is_moving(tier) || self.tiers[usize::from(tier)].as_ref().is_some_and(|tier| tier.frames != self.frames)
    }

    /// Takes a sample if one is due, or if it `is_forced` because an update is being made anyway. Says whether it did.
    pub fn sample(&mut self, tier: &Tier<'_>, config: &Config, is_forced: bool) -> bool {
        let (clock, count) = (tier.clock, self.states.len());
        let mut own = self.tiers[usize::from(tier.index)].take().unwrap_or_else(|| TierJoints::new(count));
        let (has_frame, has_stopped) = (own.frames != self.frames, self.given + STOPPED_AFTER < clock.now);
        let is_asked = (has_frame || has_stopped && !own.latest.is_still) && self.is_due(&own, tier);
        let mut is_taken = false;
        if is_asked || is_forced && has_frame {
            self.pose(tier.rules, config, clock);
            self.quantise(&mut own, tier);
            own.next.is_still = own.next.joints == own.latest.joints;
            is_taken = is_forced || !(own.next.is_still && own.latest.is_still);
            own.frames = self.frames;
        }
        if is_taken {
            std::mem::swap(&mut own.latest, &mut own.next);
            (own.taken, own.line_time) = (clock.now, self.sightings.newest.unwrap_or_default());
            own.lines.iter_mut().enumerate().for_each(|(joint, line)| *line = self.sightings.line(joint));
        } else if is_forced && own.latest.is_still {
            let shift_ms = if self.lead_ms > 0 { self.lead_ms } else { -self.lag_ms };
            own.latest.time = own.latest.time.max(Time::from_millis(clock.time.nearest_millis() + shift_ms));
        }
        self.tiers[usize::from(tier.index)] = Some(own);
        is_taken
    }

    fn is_due(&self, own: &TierJoints, tier: &Tier<'_>) -> bool {
        let (clock, rules) = (tier.clock, tier.rules);
        let beats = clock.now.secs_since(own.taken) as f32 / rules.beat.as_secs_f32();
        if clock.is_on_beat(rules) && (tier.patience == 1.0 || beats + 0.5 >= tier.patience.sqrt().min(MOST_BEATS)) {
            return true;
        }
        let since_s = self.sightings.newest.unwrap_or_default().secs_since(own.line_time);
        let allowed = URGENT * f64::from(rules.settings.tolerance * tier.factor * tier.patience);
        let is_off = |(joint, line): (usize, &Option<[DVec3; 2]>)| {
            line.zip(self.sightings.line(joint)).is_some_and(|([position, velocity], [seen, _])| {
                (position + velocity * since_s).distance_squared(seen) > allowed * allowed
            })
        };
        !own.latest.is_still && own.lines.iter().enumerate().any(is_off)
    }

    /// Works out this tick's states, once for all tiers.
    fn pose(&mut self, rules: &KindRules, config: &Config, clock: &SampleClock) {
        if self.posed.is_some_and(|(tick, ..)| tick == clock.now) {
            return;
        }
        let newest = self.sightings.newest.unwrap_or(clock.time);
        let age_ms = clock.time.secs_since(newest) as f32 * 1000.0;
        let is_fresh = (0.0..=OLDEST_FRAME_MS).contains(&age_ms) && !clock.is_paused;
        if is_fresh {
            self.age_ms = age_ms.max(0.98 * self.age_ms);
            let wanted_ms = (LAG_SHARE * self.age_ms) as i64;
            self.lag_ms = if wanted_ms.abs_diff(self.lag_ms) > 2 { wanted_ms } else { self.lag_ms };
        }
        let [most_ms, least_ms] = LEAD_STEPS_MS;
        let wanted_ms = (1000.0 * lead_s(rules, clock)) as i64;
        if (wanted_ms - self.lead_ms).abs() >= least_ms || wanted_ms == 0 {
            self.lead_ms += (wanted_ms - self.lead_ms).clamp(-most_ms, most_ms);
        }
        if self.lead_ms > 0 && self.lookahead.is_none() {
            self.lookahead = table::lookahead(config.profile(), self.states.len());
        }

        let is_guess = self.lead_ms > 0 && is_fresh;
        let time = match () {
            () if is_guess => Time::from_millis(clock.time.nearest_millis() + self.lead_ms),
            () if is_fresh => Time::from_millis(clock.time.nearest_millis() - self.lag_ms),
            () => Time::from_millis(newest.nearest_millis()),
        };
        self.sightings.at(if is_fresh && !is_guess { time } else { newest }, &mut self.states);
        if let Some(lookahead) = self.lookahead.as_mut().filter(|_| is_guess) {
            JointState::guess(&mut self.states, &mut **lookahead, newest, time);
        }
        self.posed = Some((clock.now, time, is_guess));
    }

    /// Makes a tier's next sample from the states.
    fn quantise(&mut self, own: &mut TierJoints, tier: &Tier<'_>) {
        let (_, time, is_guess) = self.posed.unwrap_or_default();
        let [metres, radians] = tier.rules.settings.tolerances().map(|tolerance| tolerance * tier.factor);
        let (mut fineness, has_details) = (Fineness::within(metres, radians), tier.patience == 1.0);
        // A rig whose frames have stopped has its last sample after the one before.
        let earliest = own.latest.time + if own.frames == self.frames { tier.rules.beat } else { Duration::ZERO };
        (own.next.time, own.next.is_guess) = (time.max(earliest), is_guess);
        fineness.steps = fineness.steps.map(|step| step * own.coarsening);
        loop {
            self.quantiser.quantise(
                &self.states,
                Fineness { has_details, ..fineness },
                &own.latest.joints,
                &mut own.next.joints,
            );
            if self.packer.whole_bytes(&mut own.next) <= tier.rules.codec.joints.most_bytes || fineness.steps[0] > 1e5 {
                break;
            }
            (own.coarsening, fineness.steps) = (2.0 * own.coarsening, fineness.steps.map(|step| 2.0 * step));
        }
        if own.coarsening > 1.0 && 4 * self.packer.whole_bytes(&mut own.next) < 3 * tier.rules.codec.joints.most_bytes {
            own.coarsening /= 2.0;
        }
    }

    /// The codes that an update of this tier and time keeps: these `channels`, and the tier's newest sample.
    pub fn codes(&mut self, tier: u8, update_ms: i64, channels: &[Code]) -> &[Code] {
        let (first, rest) = self.codes.split_at_mut(channels.len());
        first.copy_from_slice(channels);
        self.tiers[usize::from(tier)].iter().for_each(|tier| tier.latest.pack(update_ms, rest));
        &self.codes
    }
}

impl TierJoints {
    fn new(joints: usize) -> Box<Self> {
        let [latest, next] =
            [(); 2].map(|()| JointSample { time: Time::from_micros(i64::MIN), ..JointSample::empty(joints) });
        let (taken, lines) = (Time::from_micros(i64::MIN), vec![None; joints]);
        Box::new(Self { latest, next, taken, frames: 0, lines, line_time: Time::ZERO, coarsening: 1.0 })
    }
}

/// How far ahead of the present a kind's samples must be, for the usual viewer to have them in time.
fn lead_s(rules: &KindRules, clock: &SampleClock) -> f32 {
    let Delay::Fixed(delay) = rules.settings.delay else { return 0.0 };
    let wait_s = LEAD_GAPS * clock.tick.max(rules.beat).as_secs_f32();
    ((clock.latency_s + wait_s - delay.as_secs_f32()) * clock.speed).clamp(0.0, LONGEST_JOINT_LEAD.as_secs_f32())
}

impl Sender {
    /// Gives one frame of an entity's [joints](crate::Replication::rig): each with its index in the rig, and its
    /// position and any orientation in the entity's own space. Give every frame that the tracker makes.
    ///
    /// A joint that is left out is held where it was on its parent, and after 100 ms is [lost](crate::JointPose::lost).
    ///
    /// # Errors
    /// If the entity has no rig, or the frame is older than the last. Otherwise the first joint that has an unknown index
    /// or a bad value: such joints are left out, and the rest take effect.
    pub fn set_joints(
        &mut self,
        now: Time,
        entity: EntityId,
        joints: impl IntoIterator<Item = (usize, impl Borrow<State>)>,
    ) -> Result<(), SendError> {
        let (time, own) = (self.game_time(now), self.joints_of(entity)?);
        if own.sightings.newest > Some(time) {
            return Err(SendError::OutOfOrder(entity));
        }
        own.posed = None;
        own.states.fill(None);
        let mut give = |joint: usize, state: &State| {
            let place = own.states.get_mut(joint).ok_or(SendError::UnknownJoint(entity, joint))?;
            state.validate().map_err(|cause| SendError::BadJoint(entity, joint, cause))?;
            if DVec3::from(state.position).length() > FARTHEST_JOINT {
                return Err(SendError::FarJoint(entity, joint));
            }
            *place = Some(state.into());
            Ok(())
        };
        let outcome = joints.into_iter().map(|(joint, state)| give(joint, state.borrow())).fold(Ok(()), Result::and);
        self.take_frame(entity, now, time).and(outcome)
    }

    fn take_frame(&mut self, entity: EntityId, now: Time, time: Time) -> Result<(), SendError> {
        let index = self.world.index(entity)?;
        let tolerance = self.world.config.rules(self.world.get(index).rules).settings.tolerance;
        let Joints { sightings, quantiser, lookahead, states, frames, given, .. } = self.joints_of(entity)?;
        sightings.observe(time, states);
        quantiser.measure(states, &|joint| sightings.is_known(joint), tolerance);
        if let Some(lookahead) = lookahead {
            let given = states.iter().enumerate().filter_map(|(joint, seen)| Some((joint, seen.as_ref()?.state())));
            given.for_each(|(joint, state)| lookahead.observe(time, joint, &state));
        }
        (*frames, *given) = (*frames + 1, now);
        (self.world.observed, self.world.statuses[index as usize].is_dirty) = (time, true);
        Ok(())
    }

    /// Connects one entity's joints as those of another rig of as many are.
    #[cfg(feature = "fitting")]
    #[doc(hidden)]
    pub fn connect_joints(&mut self, entity: EntityId, rig: &crate::values::Rig) -> Result<(), SendError> {
        let joints = self.joints_of(entity)?;
        assert_eq!(rig.joints().len(), joints.states.len(), "the rigs differ in size");
        joints.quantiser.connect(rig.joints());
        Ok(())
    }

    fn joints_of(&mut self, entity: EntityId) -> Result<&mut Joints, SendError> {
        let index = self.world.index(entity)?;
        self.world.get_mut(index).joints().ok_or(SendError::NoRig(entity))
    }
}
