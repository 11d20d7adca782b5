//! Finds the rate of a position, or of an orientation, in states that may step, snap, tremble or contradict themselves.
//!
//! Smooth states pass through unchanged. Each remedy sets in only once its symptom has shown.

use glam::Vec3;

use crate::values::math::{limited, share};

/// A rate that changes by more tolerances a second than this, in a frame of this length or less, may be a snap.
const ABRUPT: f32 = 15.0;
const FRAME_S: f32 = 0.034;
/// So may one that is larger than any that proved real in about this long, as a flick of the aim does.
const PROVEN_FOR_S: f32 = 20.0;
/// A jump of fewer tolerances than this is lost in the rounding of samples.
const LEAST_SNAP: f32 = 0.75;
/// Changes that come this close together, with repeated states between, are physics that runs slower than the frames,
/// or a coarse grid. Repeats are then expected for this long.
const LONGEST_STEP_S: f32 = 0.11;
const STEPPED_FOR_S: f32 = 1.2;
/// A step of fewer tolerances than this is lost in the rounding.
const LEAST_STEP: f32 = 0.2;
/// The noise and the steady rate are averaged over this long.
const WINDOW_S: f32 = 0.4;
/// In tolerances a second squared: smoothing is set to follow about this acceleration.
const AGILITY: f32 = 100.0;
/// A given rate is doubted once the states have strayed from it, in this long, by this share and this many tolerances.
/// A spin may be further off, since games often give only a rough one.
const DRIFT_S: f32 = 0.15;
const DRIFT_SHARES: [f32; 2] = [0.15, 0.5];
const DRIFT_TOLERANCES: f32 = 0.8;
/// A steady motion of fewer tolerances a second than this, for this long, is too slow for the usual grid to show.
const SLOW: f32 = 2.0;
const SLOW_AFTER_S: f32 = 0.4;
/// With more tolerances of noise than this, a finer grid would only show the noise.
const SLOW_NOISE: f32 = 0.03;

#[derive(Clone, Debug, Default)]
pub(super) struct RateFilter {
    /// The mean rate up to each of the last two changes, newest first.
    chords: [Vec3; 2],
    /// The estimate less the state at the last change, and the rate.
    offset: Vec3,
    rate: Vec3,
    pub steady_rate: Vec3,
    /// The variance of the states' noise. It is negative while real acceleration outweighs that.
    roughness: f32,
    /// Seconds between the last two changes, and since the last.
    interval: f32,
    held: f32,
    /// The seconds for which a state is usually repeated, and for how much longer that is expected.
    usual_hold: f32,
    stepped_for: f32,
    /// The size of the last change that followed a repeat, and how many changes have come since.
    stride: f32,
    since_step: u8,
    /// Seconds by which the last change showed later than an even pace would have it.
    lateness: f32,
    /// How far the states have lately gone from where their given rates led.
    drift: Vec3,
    slow_for: f32,
    /// The change of rate that it was last suspected of, and the largest that has lately proved to be real.
    suspected: f32,
    proven: f32,
    /// Seconds since it last jumped without going on that way.
    pub snapped: Option<f32>,
    doubts_given: bool,
    is_rotation: bool,
    changes: u8,
}

/// What a filter makes of one state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    /// To add to the state.
    pub offset: Vec3,
    pub rate: Vec3,
    /// Whether that is the game's own.
    pub is_given: bool,
    /// How far it moved, beyond what noise explains.
    pub moved: f32,
}

impl RateFilter {
    /// For position and for rotation.
    pub fn pair() -> [Self; 2] {
        [false, true].map(|is_rotation| Self { is_rotation, ..Self::default() })
    }

    /// Takes a state that has `moved` in `step` seconds. `given` is the game's rate before and after.
    pub fn observe(&mut self, moved: Vec3, step: f32, given: Option<[Vec3; 2]>, tolerance: f32) -> Estimate {
        self.snapped = self.snapped.map(|seconds| seconds + step);
        self.stepped_for -= step;
        if self.changes == 0 {
            let rate = given.map_or(moved / step, |given| given[0]);
            (self.chords, self.rate, self.steady_rate, self.changes) = ([rate; 2], rate, rate, 1);
        }
        if moved == Vec3::ZERO {
            self.hold(step);
        } else {
            self.change(moved, step, tolerance);
        }
        let noise = self.roughness.max(0.0).sqrt();
        let trusted = given.filter(|&given| self.trusts(given, moved, step, tolerance));
        let rate = trusted.map_or_else(|| self.calm_rate(noise, tolerance), |given| given[1]);
        self.steady_rate += (self.rate - self.steady_rate) * share(step, WINDOW_S);
        self.note_pace(rate, noise, step, tolerance);

        // Steps are joined behind the states, as an engine would draw them, so that a stop is never passed.
        let is_stepped = self.stepped_for > 0.0;
        let behind = (self.rate * (self.held + self.lateness - self.usual_hold)).clamp_length_max(self.stride);
        let offset = self.offset + if is_stepped { behind } else { Vec3::ZERO };
        Estimate {
            offset: if is_stepped || trusted.is_none() { offset } else { Vec3::ZERO },
            rate,
            is_given: trusted.is_some(),
            moved: (moved.length() - 5.0 * noise).max(0.0),
        }
    }

    pub fn is_slow(&self) -> bool {
        self.slow_for >= SLOW_AFTER_S
    }

    fn hold(&mut self, step: f32) {
        self.held += step;
        if self.held > LONGEST_STEP_S {
            // Noise does not repeat itself.
            self.roughness = 0.0;
        }
        if self.stepped_for <= 0.0 || self.held > (1.2 * self.interval).max(1.5 * step).min(LONGEST_STEP_S) {
            (self.rate, self.offset) = (Vec3::ZERO, Vec3::ZERO);
        }
    }

    fn change(&mut self, moved: Vec3, step: f32, tolerance: f32) {
        let held = std::mem::take(&mut self.held);
        let goes_on = self.rate != Vec3::ZERO || moved.dot(self.chords[0]) > 0.0;
        let is_step = held > 0.0 && held + step <= LONGEST_STEP_S && goes_on;
        self.since_step = self.since_step.saturating_add(1);
        if is_step && moved.length() > LEAST_STEP * tolerance {
            let each = held / f32::from(std::mem::take(&mut self.since_step));
            let weight = if self.stepped_for > 0.0 && self.usual_hold > 0.0 { 0.3 } else { 1.0 };
            self.usual_hold += (each - self.usual_hold) * weight;
            (self.stepped_for, self.stride) = (STEPPED_FOR_S, moved.length());
        } else if held > 0.0 && !is_step {
            self.chords = [Vec3::ZERO; 2];
        }
        // A step shows up to a frame after it was made, so steps are taken to be evenly spaced.
        let seen = if is_step { held + step } else { step };
        let longest_hold = if self.stepped_for > 0.0 { LONGEST_STEP_S } else { 0.0 };
        self.usual_hold = self.usual_hold.min(longest_hold / f32::from(self.since_step.max(1)));
        self.interval = if self.stepped_for > 0.0 { step + self.usual_hold } else { seen };
        self.lateness = ((self.lateness + seen - self.interval) * (1.0 - share(seen, WINDOW_S))).clamp(-step, step);

        let (interval, [last, before]) = (self.interval, self.chords);
        let (chord, noise) = (moved / interval, self.roughness.max(0.0).sqrt());
        let slack = ABRUPT * tolerance * interval * (interval / FRAME_S).max(1.0) + 5.0 * noise;
        let surprise = moved - self.offset - self.rate * interval;
        let suspected = std::mem::take(&mut self.suspected);
        self.proven *= 1.0 - share(interval, PROVEN_FOR_S);
        if suspected > 0.0 && chord.dot(last) > 0.3 * last.length_squared() {
            (self.snapped, self.proven) = (None, self.proven.max(suspected));
        }
        if surprise.length() > slack {
            // On each axis, it takes an earlier chord or a growing one to confirm a rate. Slowing down needs none.
            let confirmed =
                [before, last + 3.0 * (last - before)].into_iter().fold(limited(chord, last), |most, limit| {
                    let other = limited(chord, limit);
                    Vec3::select(other.abs().cmpgt(most.abs()), other, most)
                });
            let jump = chord.distance(confirmed) * interval;
            let is_suspect = jump > slack + 1.2 * self.proven * interval;
            (self.offset, self.rate) = (Vec3::ZERO, if is_suspect { confirmed } else { chord });
            self.suspected = if jump > slack { jump / interval } else { 0.0 };
            self.snapped = if is_suspect && jump > LEAST_SNAP * tolerance { Some(0.0) } else { self.snapped };
        } else {
            // A critically damped alpha-beta filter.
            let gain = self.gain(noise, tolerance);
            self.rate = if gain < 1.0 { self.rate + surprise * (gain * gain / interval) } else { chord };
            self.offset = -surprise * (1.0 - gain) * (1.0 - gain);
        }

        // Noise turns each change of chord against the one before, which real acceleration does not.
        let reversal = -(chord - last).dot(last - before) * interval * interval / 4.0;
        self.changes = self.changes.saturating_add(1);
        let weight = share(interval, WINDOW_S).max(f32::from(self.changes).recip());
        // One jump after a long wait must not pass for metres of noise.
        let most = slack.min(ABRUPT * tolerance * LONGEST_STEP_S + 5.0 * noise).powi(2);
        self.roughness += (reversal.clamp(-most, most) - self.roughness) * weight;
        self.chords = [chord, last];
    }

    fn gain(&self, noise: f32, tolerance: f32) -> f32 {
        (self.interval * (AGILITY * tolerance / noise.max(1e-12)).sqrt()).min(1.0)
    }

    /// The rate, or as far as noise can explain the difference, the steady rate or none.
    fn calm_rate(&self, noise: f32, tolerance: f32) -> Vec3 {
        let gain = self.gain(noise, tolerance);
        let doubt = 3.5 * noise * gain * gain.sqrt() / self.interval.max(1e-4);
        if gain == 1.0 || self.held > 0.0 && self.rate == Vec3::ZERO || self.rate.distance(self.steady_rate) > doubt {
            self.rate
        } else if self.steady_rate.length() > 3.0 * noise / WINDOW_S {
            self.steady_rate
        } else {
            Vec3::ZERO
        }
    }

    /// Whether the states bear out their given rates, as those of a controller that pushes against a wall do not.
    fn trusts(&mut self, [old, new]: [Vec3; 2], moved: Vec3, step: f32, tolerance: f32) -> bool {
        // A rate may have changed at any time in the step.
        let expected = moved.max(old.min(new) * step).min(old.max(new) * step);
        self.drift *= 1.0 - share(step, DRIFT_S);
        if self.snapped != Some(0.0) {
            self.drift += moved - expected;
        }
        let (speed, least) = (new.length(), DRIFT_TOLERANCES * tolerance);
        let stagger = if self.stepped_for > 0.0 { self.usual_hold + step } else { 0.0 };
        let limit = least + speed * (DRIFT_SHARES[usize::from(self.is_rotation)] * DRIFT_S + stagger);
        let is_stuck = self.rate == Vec3::ZERO && self.held > 1.5 * step && speed * self.held > least;
        self.doubts_given = is_stuck || self.drift.length() > if self.doubts_given { limit / 2.0 } else { limit };
        // A game that says it has stopped is believed, unless the states go on.
        !self.doubts_given || new == Vec3::ZERO && moved == Vec3::ZERO
    }

    fn note_pace(&mut self, rate: Vec3, noise: f32, step: f32, tolerance: f32) {
        let (speed, limit) = (rate.length(), SLOW * tolerance);
        let is_steady = speed < limit && rate.distance(self.steady_rate) < 0.8 * speed;
        let stays_slow = self.is_slow() && speed < 2.0 * limit;
        let is_clean = noise < SLOW_NOISE * tolerance;
        self.slow_for = if (is_steady || stays_slow) && is_clean { self.slow_for + step } else { 0.0 };
    }
}
