//! The adaptive forecast: a bank of regressions, mixed by how well each has forecast lately.
//!
//! At every sample each filter is run on the history as it stood 40 ms earlier, and its miss joins a running mean.
//! Noise favours long windows and sharp turns favour short ones, so the mix follows both without being told either.
//! A published method is a bank of one filter, whose running miss only sizes the error radius.

use glam::DVec3;

use super::Method;
use super::filter::{Filter, Weights, apply};
use super::history::{History, Motion, Twist};
use super::tracker::Tracker;
use crate::values::Time;

const MOST_FILTERS: usize = 14;
/// From a plain mean, for a point at rest, to a cubic through a few samples, for a clean and fast one.
const ADAPTIVE: [Filter; MOST_FILTERS] = [
    Filter::polynomial(1, 3, 1.0),
    Filter::polynomial(0, 1, 1.0),
    Filter::polynomial(0, 10, 1.0),
    Filter::polynomial(1, 2, 0.6),
    Filter::polynomial(1, 5, 1.0),
    Filter::polynomial(1, 10, 1.0),
    Filter::polynomial(1, 24, 1.0),
    Filter::polynomial(2, 3, 0.3),
    Filter::polynomial(2, 4, 1.0),
    Filter::polynomial(2, 5, 0.6),
    Filter::polynomial(2, 8, 1.0),
    Filter::polynomial(2, 14, 0.6),
    Filter::polynomial(2, 24, 1.0),
    Filter::polynomial(3, 8, 1.0),
];
/// Which of those is no prediction. The first serves until there has been a trial.
const HOLD: usize = 1;
/// Seconds. A trial starts from the newest sample that is at least this old.
const TRIAL_AGE: f64 = 0.035;
/// The most samples that can be younger than that.
const TRIAL_SAMPLES: usize = 13;
/// Seconds. The trials vouch for no more of a curve than this, so the mix continues along its tangent.
const LONGEST_CURVE: f64 = 0.045;
/// Seconds. The most that the tangent is followed when forecasting has gained nothing.
const FADE: f64 = 0.012;
/// Seconds over which a miss is remembered.
const MEMORY: f64 = 0.15;
/// A filter with less than this share of the best one's is not worth running.
const SMALLEST_SHARE: f32 = 0.02;

/// Each filter's running miss: in metres, and in radians.
type Misses = [[f32; MOST_FILTERS]; 2];

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    misses: Misses,
    /// The running mean of the trials' horizons, in seconds.
    horizon: f32,
    trials: u32,
    /// The time of the sample last tried against.
    tried: Option<Time>,
}

#[derive(Clone, Debug)]
pub(super) struct Bank {
    count: usize,
    for_trials: Weights,
    for_forecasts: Weights,
    records: Vec<Record>,
    /// For each group of points, the sum of its members' misses: a hand's joints share one tracker and one motion.
    pooled: Vec<Misses>,
}

impl Bank {
    pub fn new(method: Method, points: usize) -> Self {
        let filters: &[Filter] = match method {
            Method::Adaptive | Method::Learned => &ADAPTIVE,
            Method::Hold => &[Filter::polynomial(0, 1, 1.0)],
            Method::Regression { order, samples } => &[Filter::polynomial(order, samples, 1.0)],
            Method::Lagrange { samples } => &[Filter::Lagrange { samples }],
            Method::Alvr { samples } => &[Filter::Alvr { samples }],
            Method::Wivrn => &[Filter::Wivrn],
            // These need the bank only for the radius and, in the networks' case, for orientation.
            Method::Gru | Method::Lstm | Method::OneEuro { .. } => &[Filter::polynomial(1, 4, 1.0)],
        };
        Self {
            count: filters.len(),
            for_trials: Weights::new(filters),
            for_forecasts: Weights::new(filters),
            records: vec![Record::default(); points],
            pooled: vec![Misses::default(); points],
        }
    }

    /// How many samples each history must keep.
    pub fn samples_needed(&self) -> usize {
        self.for_trials.longest() + TRIAL_SAMPLES
    }

    /// Tries every filter against the point's newest sample, unless that has been done.
    pub fn observe(&mut self, point: usize, history: &History) {
        let (times, values, record) = (history.times(), history.values(), &mut self.records[point]);
        let Some(newest) = history.newest_time().filter(|&newest| record.tried != Some(newest)) else { return };
        if times.len() == 1 {
            *record = Record::default();
        }
        // With one filter there is nothing to choose, and a trial now and then is enough for the radius.
        let pause = if self.count == 1 { TRIAL_AGE } else { 0.0 };
        if record.tried.is_some_and(|tried| newest.secs_since(tried) < pause) {
            return;
        }
        let Some(start) = times.iter().rposition(|&time| newest.secs_since(time) >= TRIAL_AGE).filter(|&at| at > 0)
        else {
            return;
        };
        let horizon = newest.secs_since(times[start]);
        record.tried = Some(newest);
        record.trials = record.trials.saturating_add(1);
        let step = ((history.interval().max(pause) / MEMORY).min(0.5) as f32).max(1.0 / record.trials as f32);
        record.horizon += step * (horizon as f32 - record.horizon);
        for (filter, weights) in self.for_trials.for_times(&times[..=start], horizon).enumerate() {
            let miss = apply(weights, &values[..=start], history.newest()).change;
            for (misses, miss) in record.misses.iter_mut().zip([miss.linear, miss.angular]) {
                // The floor keeps a perfect filter's mean out of the slow subnormal numbers.
                misses[filter] += step * (miss.as_vec3().length() + 1e-9 - misses[filter]);
            }
        }
    }

    /// Drops the point's misses, which would be stale by the time that it is next tried.
    pub fn forget(&mut self, point: usize) {
        self.records[point] = Record::default();
    }

    /// Pools the misses of each group. Call it before [`Self::forecast`], once the groups are current.
    pub fn pool(&mut self, tracker: &Tracker) {
        if self.count == 1 {
            return;
        }
        self.pooled.fill(Misses::default());
        for (point, record) in self.records.iter().enumerate() {
            let sums = self.pooled[tracker.group(point)].as_flattened_mut();
            sums.iter_mut().zip(record.misses.as_flattened()).for_each(|(sum, miss)| *sum += miss);
        }
    }

    /// The motion `ahead` seconds after the point's newest sample, and the miss to expect, in metres.
    pub fn forecast(&mut self, tracker: &Tracker, point: usize, ahead: f64) -> (Motion, f32) {
        let (history, record) = (tracker.history(point), &self.records[point]);
        let curved = if self.count == 1 { ahead } else { ahead.min(LONGEST_CURVE) };
        let mut filters = self.for_forecasts.for_times(history.times(), curved);
        let run = |weights| apply(weights, history.values(), history.newest());
        if record.trials == 0 {
            let Motion { change, rate } = filters.next().map(run).unwrap_or_default();
            return (
                Motion { change: change + rate * (ahead - curved), rate },
                0.25 * (history.last_rate().linear.length() * ahead) as f32,
            );
        }
        let growth = growth(ahead as f32 / record.horizon);
        if self.count == 1 {
            return (filters.next().map(run).unwrap_or_default(), record.misses[0][0] * growth);
        }
        let pooled = &self.pooled[tracker.group(point)];
        let [linear, angular] = pooled.map(shares);
        let (mut sum, mut miss) = (Motion::default(), 0.0);
        let turns = history.orientation().is_some();
        for (filter, weights) in filters.enumerate() {
            if linear[filter] > 0.0 || (turns && angular[filter] > 0.0) {
                let share = |part: Twist| Twist {
                    linear: part.linear * f64::from(linear[filter]),
                    angular: part.angular * f64::from(angular[filter]),
                };
                let motion = run(weights);
                sum = sum + Motion { change: share(motion.change), rate: share(motion.rate) };
                miss += linear[filter] * record.misses[0][filter];
            }
        }
        let beyond = ahead - curved;
        coast(&mut sum.change.linear, &mut sum.rate.linear, beyond, &pooled[0]);
        coast(&mut sum.change.angular, &mut sum.rate.angular, beyond, &pooled[1]);
        (sum, miss * growth)
    }
}

/// Continues along the tangent for `seconds`, fading the sooner the less that forecasting has gained over holding.
fn coast(change: &mut DVec3, rate: &mut DVec3, seconds: f64, misses: &[f32; MOST_FILTERS]) {
    let share = f64::from(least(misses) / misses[HOLD]);
    let fade = 1.0 / (1.0 + seconds * share * share / FADE);
    *change += *rate * (seconds * fade);
    *rate *= fade * fade;
}

fn least(misses: &[f32; MOST_FILTERS]) -> f32 {
    misses.iter().copied().fold(f32::INFINITY, f32::min)
}

/// Shares in inverse proportion to the sixth power of the misses: near the best filter, but without switching.
fn shares(misses: [f32; MOST_FILTERS]) -> [f32; MOST_FILTERS] {
    let best = least(&misses);
    let shares = misses.map(|miss| {
        let square = (best / miss) * (best / miss);
        (square * square * square - SMALLEST_SHARE).max(0.0)
    });
    let total: f32 = shares.iter().sum();
    shares.map(|share| share / total)
}

/// How a miss grows with the horizon: between noise, which does not, and acceleration, which is quadratic.
fn growth(relative_horizon: f32) -> f32 {
    let base = 0.15 + 0.85 * relative_horizon;
    base * base.sqrt()
}
