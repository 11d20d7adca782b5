//! What is known of a joint's next values before they are coded: the built-in odds, and the networks' inputs.
//!
//! The formulas' numbers were tuned together, for the fewest bits over controllers and hands.

use glam::{DVec3, Mat3, Vec3};

use super::sample::{Attachment, JointCode, JointSample, Layout, OFFSET, ROTATION};
use crate::protocol::wire::mixture::Mixture;
use crate::seams::predict::features::squash;
use crate::seams::predict::sampled::HISTORY;
use crate::values::math::{antipode, rotation, unwrapped};

/// How many inputs a network has.
pub const ODDS_INPUTS: usize = 126;
/// A usual speed of a hand, in m/s and in rad/s.
const SPEEDS: [f32; 2] = [0.5, 2.5];
/// No motion is expected to last for much longer than this many seconds.
const LASTING_S: f32 = 0.33;
/// In steps.
const LEAST_SPREAD: f32 = 0.15;

/// The seconds between the samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// From the newest of the history to the one being coded.
    gap: f32,
    /// Within the history, newest first.
    gaps: [f32; HISTORY - 1],
    is_guess: bool,
}

impl Timing {
    pub fn new(sample: &JointSample, history: &[&JointSample]) -> Self {
        let between = |later: &JointSample, earlier: &JointSample| {
            // Motion that starts from rest has only just begun.
            let longest = if earlier.is_still { 0.1 } else { 1.0 };
            (later.time.secs_since(earlier.time) as f32).clamp(0.002, longest)
        };
        let gap = history.first().map_or(1.0, |newest| between(sample, newest));
        let gaps = std::array::from_fn(|at| history.get(at + 1).map_or(0.05, |older| between(history[at], older)));
        Self { gap, gaps, is_guess: sample.is_guess }
    }
}

/// One channel of one joint through its history, in metres or radians.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trace {
    /// How many samples it has. There are none if the channel does not move.
    count: usize,
    newest: DVec3,
    /// The mean rate between each two samples, newest first.
    chords: [Vec3; HISTORY - 1],
    /// Once it has been coded: how far it moved, how far that was from its own trend, and its miss in spreads.
    moved: Vec3,
    surprise: Vec3,
    miss: f32,
}

impl Trace {
    pub const NONE: [Self; 2] = [Self {
        count: 0,
        newest: DVec3::ZERO,
        chords: [Vec3::ZERO; HISTORY - 1],
        moved: Vec3::ZERO,
        surprise: Vec3::ZERO,
        miss: 0.0,
    }; 2];

    pub fn new(history: &[&JointSample], joint: usize, channel: usize, is_flipped: bool, timing: &Timing) -> Self {
        let mut later = history[0].joints[joint].value(channel);
        if is_flipped {
            later = antipode(later.as_vec3()).as_dvec3();
        }
        let (mut trace, mut chord) = (Self { count: history.len(), newest: later, ..Self::NONE[0] }, Vec3::ZERO);
        for at in 0..HISTORY - 1 {
            if let Some(older) = history.get(at + 1) {
                let mut older = older.joints[joint].value(channel);
                if channel == ROTATION {
                    older = unwrapped(older.as_vec3(), later.as_vec3()).as_dvec3();
                }
                (chord, later) = ((later - older).as_vec3() / timing.gaps[at], older);
            }
            trace.chords[at] = chord;
        }
        trace
    }

    pub fn conclude(&mut self, value: DVec3, trend: Vec3, miss: f32) {
        self.moved = (value - self.newest).as_vec3();
        (self.surprise, self.miss) = (self.moved - trend, miss);
    }

    /// How far its own history says that it will move. `noise` is the square of the rate that rounding gives.
    fn trend(&self, Timing { gap, gaps, .. }: &Timing, noise: f32) -> Vec3 {
        let [last, before, oldest] = self.chords;
        let [newer, older] = [last - before, before - oldest];
        let unrest = newer.length_squared() + older.length_squared();
        // A change of rate is believed as far as rounding cannot explain it, and unless it undoes the one before.
        let undoing = (2.0 * newer.dot(older) / (unrest + noise)).min(0.0);
        let belief = newer.length_squared() / (newer.length_squared() + 10.0 * noise) * (1.0 + 1.4 * undoing);
        let rate = ((last + before + oldest) / 3.0).lerp(last, belief);
        // A rate lasts for longer the steadier it has been.
        let unsteadiness = ((unrest + 0.5 * noise) / (rate.length_squared() + 1e-3 * noise)).sqrt();
        rate * (gap / (1.0 + gap * (60.0 * gap + 0.6 * unsteadiness / gaps[0])))
    }

    fn dot(&self, other: &Self) -> f32 {
        self.chords.iter().zip(other.chords).map(|(own, other)| own.dot(other)).sum()
    }
}

impl Default for Trace {
    fn default() -> Self {
        Self::NONE[0]
    }
}

/// What a joint's relatives say of it. One that has moved as the joint has will probably surprise as it does.
struct Kinship {
    /// The surprise to expect.
    followed: Vec3,
    /// Factors on the spread: for what they leave unexplained, and for how far they have missed themselves.
    alone: f32,
    unrest: f32,
}

impl Kinship {
    fn of(trace: &Trace, relatives: [&Trace; 2], noise: f32) -> Self {
        const DOUBT: f32 = 0.006;
        let (energy, mut followed, mut trust, mut misses) =
            (trace.dot(trace) + 5.0 * noise, Vec3::ZERO, DOUBT, [1.9; 2]);
        for other in relatives.into_iter().filter(|other| other.count > 0) {
            // Where neither has moved by more than rounding, they are taken to be half alike, or wholly if nothing is known.
            let likeness = if trace.count == 1 { 5.0 } else { 2.5 };
            let (shared, its) = (trace.dot(other) + likeness * noise, other.dot(other) + 5.0 * noise);
            let explained = (shared * shared / (its * energy)).min(1.0);
            followed += other.surprise * ((shared / its).clamp(-1.5, 1.5) * explained * explained);
            trust += explained * explained;
            misses = [misses[0] + 0.45 * other.miss * (0.1 + explained), misses[1] + 0.1 + explained];
        }
        Self {
            followed: followed / trust,
            alone: 0.3 + 0.35 * DOUBT / trust,
            unrest: 0.3 + 0.7 * misses[0] / misses[1],
        }
    }
}

/// Three values that are about to be coded.
#[derive(Clone, Debug)]
pub struct Question<'a> {
    /// 0 for the offset and 1 for the rotation, which is coded first.
    pub channel: usize,
    /// The built-in mixture, about the centre.
    pub prior: Mixture,
    /// Where the values are expected, and about how far from there, in steps.
    pub(crate) centre: DVec3,
    pub(crate) spread: Vec3,
    /// How far the joint's own history says that it will move.
    pub(crate) trend: Vec3,
    code: &'a JointCode,
    own: &'a [Trace; 2],
    relatives: [&'a [Trace; 2]; 2],
    timing: &'a Timing,
}

impl<'a> Question<'a> {
    pub(crate) fn new(
        channel: usize,
        code: &'a JointCode,
        own: &'a [Trace; 2],
        relatives: [&'a [Trace; 2]; 2],
        timing: &'a Timing,
    ) -> Self {
        let (trace, step) = (&own[channel], code.layout.step(channel));
        let noise = (step / timing.gaps[0]) * (step / timing.gaps[0]);
        let trend = trace.trend(timing, noise);
        let Kinship { followed, alone, unrest } =
            Kinship::of(trace, relatives.map(|relative| &relative[channel]), noise);

        let ([last, before, oldest], lasting) = (trace.chords, timing.gap / (1.0 + timing.gap / LASTING_S));
        let jumps =
            ((last - before).abs() + (before - oldest).abs()) * (0.14 + 0.025 * lasting / (timing.gaps[0] + 0.04));
        let stir = jumps + last.abs() * (lasting / LASTING_S);
        let unknown = if trace.count < 3 { 0.05 * SPEEDS[channel] / trace.count as f32 } else { 0.0 };
        let missed = (stir + 0.15 * stir.element_sum() + unknown) * (lasting * alone) + 0.22 * followed.abs();
        let spread = ((missed / step + LEAST_SPREAD + lasting / 3.0) * unrest).min(Vec3::splat(1e9));

        // From calm to wild. They differ in how much they expect of the trend and of the relatives' surprise.
        let means = |axis: usize| {
            let (trend, followed) = (trend[axis] / step, followed[axis] / step);
            [0.0, -0.45 * followed, 0.2 * trend, -0.5 * followed]
        };
        let scales = |own: f32| [0.5 * own, own, 1.8 * own, 3.0 * own + 2.0 * spread.max_element()];
        let prior = Mixture {
            weights: [0.3, 0.3, 0.3, 0.025],
            means: [means(0), means(1), means(2)],
            scales: [scales(spread.x), scales(spread.y), scales(spread.z)],
            couplings: Default::default(),
        };
        let centre = (trace.newest + (trend + followed).as_dvec3()) / f64::from(step);
        Self { channel, prior, centre, spread, trend, code, own, relatives, timing }
    }

    pub(super) fn layout(&self) -> Layout {
        self.code.layout
    }

    /// How far a writer's values are from the centre.
    #[cfg(feature = "fitting")]
    pub fn misses(&self) -> Vec3 {
        (DVec3::from(self.code.values[self.channel].map(|steps| steps as f64)) - self.centre).as_vec3()
    }

    /// What [`Mixture::correct`] takes.
    pub fn maps(&self) -> [Mat3; 3] {
        [Mat3::IDENTITY * (0.5 * self.spread.element_sum()), Mat3::IDENTITY, Mat3::IDENTITY]
    }

    /// A network's inputs, before they are standardised.
    pub fn describe(&self) -> [f32; ODDS_INPUTS] {
        let (mut inputs, mut count) = ([0.0; ODDS_INPUTS], 0);
        let mut add = |vector: Vec3| {
            vector.write_to_slice(&mut inputs[count..]);
            count += 3;
        };
        let (Self { own, relatives, timing, .. }, layout) = (self, self.code.layout);
        let log = |vector: Vec3| vector.map(libm::logf);
        let axes = |vector: DVec3| Mat3::from_quat(rotation(vector.as_vec3()));
        // A joint with no parent is placed by the first one, which is usually the head.
        let origin = if layout.parent.is_none() { relatives[0][OFFSET].newest } else { DVec3::ZERO };
        let place = |traces: &[Trace; 2]| squash((traces[OFFSET].newest - origin).as_vec3().clamp_length_max(2.0), 1.0);
        add(log(self.spread));
        add(log(Vec3::new(timing.gap, timing.gaps[0], timing.gaps[1])));
        add(log(Vec3::new(timing.gaps[2], layout.step(OFFSET), layout.step(ROTATION))));
        add(Vec3::from([layout.attachment == Attachment::Free, layout.is_oriented, timing.is_guess].map(f32::from)));
        add(Vec3::from([own, relatives[0], relatives[1]].map(|traces| traces[self.channel].count as f32)));
        add(Vec3::new(
            relatives[0][self.channel].miss.sqrt(),
            relatives[1][self.channel].miss.sqrt(),
            own[ROTATION].miss.sqrt(),
        ));
        add(if relatives[0][OFFSET].count > 0 { place(own) } else { Vec3::ZERO });
        add(own[ROTATION].newest.as_vec3());
        let (was, is) = (axes(own[ROTATION].newest), axes(own[ROTATION].newest + own[ROTATION].moved.as_dvec3()));
        [is.y_axis, is.z_axis].into_iter().for_each(&mut add);
        [is.x_axis - was.x_axis, is.y_axis - was.y_axis, is.z_axis - was.z_axis]
            .into_iter()
            .for_each(|turn| add(squash(turn, 0.5)));
        let unit = self.maps()[0].x_axis.x * layout.step(self.channel);
        let expected = (self.centre * f64::from(layout.step(self.channel)) - own[self.channel].newest).as_vec3();
        add(squash(expected / unit, 2.0));
        add(squash(own[self.channel].chords[0] * (timing.gap / unit), 2.0));
        for (channel, speed) in SPEEDS.into_iter().enumerate() {
            let [last, before, oldest] = own[channel].chords;
            [last, last - before, before - oldest].into_iter().for_each(|rate| add(squash(rate / speed, 1.0)));
            for other in relatives.map(|relative| &relative[channel]) {
                let rates =
                    [other.moved / timing.gap, other.chords[0], other.chords[0] - other.chords[1], other.chords[2]];
                rates.into_iter().for_each(|rate| add(squash(rate / speed, 1.0)));
            }
        }
        add(place(relatives[1]));
        add(relatives[1][ROTATION].newest.as_vec3());
        add(relatives[0][ROTATION].newest.as_vec3());
        add(squash(own[ROTATION].surprise / (timing.gap * SPEEDS[ROTATION]), 1.0));
        add(squash(relatives[1][self.channel].surprise / unit, 2.0));
        inputs
    }
}
