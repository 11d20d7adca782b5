//! The recent samples of one tracked point.

use std::ops::{Add, Mul, Sub};

use glam::{DQuat, DVec3};

use crate::values::Time;

/// Seconds. Closer samples add little but noise to a slope, and would shrink every window.
const MIN_SPACING: f64 = 0.003;
/// Seconds. The history restarts after a gap that is longer than both this and three usual intervals, because the old
/// samples no longer describe the motion.
const MAX_GAP: f64 = 0.15;
/// A sample counts as a tracking jump if its distance from the linear extrapolation is over this many metres, plus
/// [`JUMP_SPEED`] times its interval.
const JUMP_DISTANCE: f64 = 0.2;
const JUMP_SPEED: f64 = 5.0;
/// Two samples are not enough, because there may have been a tracking jump between them.
const MIN_SAMPLES_TO_EXTRAPOLATE: usize = 3;

/// A position and a rotation vector, or a change or a rate of both. Every filter treats the two alike.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Twist {
    pub linear: DVec3,
    pub angular: DVec3,
}

/// Where a point will be, relative to its newest sample, and how fast it will be moving.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct RelativeMotion {
    pub change: Twist,
    pub rate: Twist,
}

/// Samples in time order, unbroken by a gap or a jump.
#[derive(Clone, Debug)]
pub(super) struct History {
    times: Vec<Time>,
    /// `angular` is the running sum of the rotations between samples. So it does not wrap, and is not affected when a
    /// quaternion changes sign.
    values: Vec<Twist>,
    kept: usize,
    orientation: Option<DQuat>,
    /// The time of the latest sample pushed, even if it was too close to the last one to keep.
    last_pushed: Option<Time>,
    /// The usual seconds between samples.
    interval: f64,
}

impl History {
    pub fn new(kept: usize) -> Self {
        let (times, values) = (Vec::with_capacity(2 * kept), Vec::with_capacity(2 * kept));
        Self { times, values, kept, orientation: None, last_pushed: None, interval: 0.0 }
    }

    pub fn clear(&mut self) {
        self.times.clear();
        self.values.clear();
        self.last_pushed = None;
    }

    pub fn accepts(&self, time: Time) -> bool {
        self.last_pushed.is_none_or(|last_pushed| time > last_pushed)
    }

    /// Adds a sample whose time it [accepts](Self::accepts), and says whether it was kept.
    pub fn push(&mut self, time: Time, position: DVec3, orientation: Option<DQuat>) -> bool {
        if let Some(newest) = self.newest_time() {
            let step = time.secs_since(newest);
            if step < MIN_SPACING {
                self.last_pushed = Some(time);
                return false;
            }
            let is_discontinuity =
                self.is_discontinuity(step, position) || orientation.is_some() != self.orientation.is_some();
            // A single gap is lost tracking, and is left out of the usual interval. Consecutive gaps mean that the
            // tracker is slow, so they count.
            if !is_discontinuity || self.times.len() == 1 {
                self.interval += if self.interval == 0.0 { 1.0 } else { 0.25 } * (step.min(MAX_GAP) - self.interval);
            }
            if is_discontinuity {
                self.clear();
            }
        }
        let mut angular = DVec3::ZERO;
        let mut orientation = orientation;
        if let (Some(newest), Some(before), Some(now)) = (self.values.last(), self.orientation, &mut orientation) {
            if now.dot(before) < 0.0 {
                *now = -*now;
            }
            angular = newest.angular + (*now * before.conjugate()).to_scaled_axis();
        }
        // The buffers grow to twice the length needed before the old half is dropped. That keeps the samples contiguous
        // at a constant amortised cost.
        if self.times.len() == 2 * self.kept {
            self.times.drain(..self.kept);
            self.values.drain(..self.kept);
        }
        self.times.push(time);
        self.values.push(Twist { linear: position, angular });
        (self.orientation, self.last_pushed) = (orientation, Some(time));
        true
    }

    fn is_discontinuity(&self, step: f64, position: DVec3) -> bool {
        let expected = self.newest().linear + self.last_rate().linear * step;
        let allowed = JUMP_DISTANCE + JUMP_SPEED * step;
        step > MAX_GAP.max(3.0 * self.interval)
            || (self.times.len() > 1 && position.distance_squared(expected) > allowed * allowed)
    }

    pub fn times(&self) -> &[Time] {
        tail(&self.times, self.kept)
    }

    pub fn values(&self) -> &[Twist] {
        tail(&self.values, self.kept)
    }

    pub fn newest_time(&self) -> Option<Time> {
        self.times.last().copied()
    }

    pub fn newest(&self) -> Twist {
        self.values.last().copied().unwrap_or_default()
    }

    pub fn orientation(&self) -> Option<DQuat> {
        self.orientation
    }

    pub fn interval(&self) -> f64 {
        self.interval
    }

    /// Whether there are enough samples to extrapolate.
    pub fn can_extrapolate(&self) -> bool {
        self.times.len() >= MIN_SAMPLES_TO_EXTRAPOLATE
    }

    /// Seconds from the oldest sample to the newest.
    pub fn span(&self) -> f64 {
        match self.times() {
            [oldest, .., newest] => newest.secs_since(*oldest),
            _ => 0.0,
        }
    }

    /// The rate over the newest two samples.
    pub fn last_rate(&self) -> Twist {
        self.rate_into(self.times().len().saturating_sub(1))
    }

    /// The rate from the sample before `index` to that sample.
    pub fn rate_into(&self, index: usize) -> Twist {
        let Some(before) = index.checked_sub(1) else { return Twist::default() };
        let (times, values) = (self.times(), self.values());
        (values[index] - values[before]) * (1.0 / times[index].secs_since(times[before]))
    }

    /// The motion at each lag, by linear interpolation. Lags are seconds before the newest sample, in increasing order.
    /// A lag past the oldest sample is extrapolated from the oldest two.
    pub fn look_back(&self, lags: impl IntoIterator<Item = f64>) -> impl Iterator<Item = RelativeMotion> {
        let (times, values, newest) = (self.times(), self.values(), self.newest());
        let mut index = times.len().saturating_sub(1);
        let age = move |index: usize| (times[times.len() - 1].as_micros() - times[index].as_micros()) as f64 * 1e-6;
        lags.into_iter().map(move |lag| {
            while index > 1 && age(index - 1) < lag {
                index -= 1;
            }
            if index == 0 {
                return RelativeMotion::default();
            }
            let rate = (values[index] - values[index - 1]) * (1.0 / (age(index - 1) - age(index)));
            RelativeMotion { change: values[index] - newest - rate * (lag - age(index)), rate }
        })
    }
}

/// The last `count` items, or as many as there are.
pub(super) fn tail<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

impl RelativeMotion {
    /// With position scaled by the first share, and orientation by the second.
    pub fn shared(self, [linear, angular]: [f64; 2]) -> Self {
        let share = |part: Twist| Twist { linear: part.linear * linear, angular: part.angular * angular };
        Self { change: share(self.change), rate: share(self.rate) }
    }
}

impl Mul<f64> for RelativeMotion {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { change: self.change * factor, rate: self.rate * factor }
    }
}

impl Add for RelativeMotion {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { change: self.change + other.change, rate: self.rate + other.rate }
    }
}

impl Add for Twist {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Sub for Twist {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f64> for Twist {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}
