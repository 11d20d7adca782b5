//! The adaptive forecast: a bank of regression filters, weighted by their recent accuracy.
//!
//! Each new sample backtests every filter: the filter forecasts that sample from the history as it was 40 ms earlier,
//! and its error goes into a running mean. Long windows do best on noise and short ones on sharp turns, so the weights
//! adapt to both with no setting. A published method runs as a bank of one filter, whose mean error only sets the error
//! radius.

use glam::DVec3;

use super::Method;
use super::filter::{Filter, WeightCache, apply};
use super::history::{History, RelativeMotion};
use super::tracked_points::TrackedPoints;
use crate::values::Time;

const MAX_FILTERS: usize = 14;
/// From a plain mean, for a point at rest, to a cubic through a few samples, for a clean and fast one.
const ADAPTIVE: [Filter; MAX_FILTERS] = [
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
/// The index of the filter that holds the newest sample. Filter 0 is used until there has been a backtest.
const HOLD: usize = 1;
/// Seconds. A backtest forecasts from the newest sample that is at least this old.
const BACKTEST_AGE: f64 = 0.035;
/// The most samples that can be younger than that.
const BACKTEST_SAMPLES: usize = 13;
/// Seconds. Backtests check the filters only about this far ahead, so a longer forecast continues along the tangent.
const MAX_CURVED_HORIZON: f64 = 0.045;
/// Seconds. If no filter has beaten holding still, the forecast follows the tangent for at most this long.
const FADE_TIME: f64 = 0.012;
/// The time constant of the running mean errors, in seconds.
const ERROR_TIME_CONSTANT: f64 = 0.15;
/// A filter whose weight is below this share of the best filter's is skipped.
const MIN_SHARE: f32 = 0.02;

/// Each filter's running mean error: first in metres, then in radians.
type FilterErrors = [[f32; MAX_FILTERS]; 2];

#[derive(Clone, Copy, Debug, Default)]
struct BacktestStats {
    errors: FilterErrors,
    /// The running mean of the backtests' horizons, in seconds.
    horizon: f32,
    backtests: u32,
    /// The time of the last sample that was used for a backtest.
    last_tested: Option<Time>,
}

#[derive(Clone, Debug)]
pub(super) struct FilterBank {
    count: usize,
    backtest_weights: WeightCache,
    forecast_weights: WeightCache,
    backtest_stats: Vec<BacktestStats>,
    /// For each group of points, the sum of its members' errors. A hand's joints share one tracker and move together,
    /// so the same filters suit them all.
    pooled: Vec<FilterErrors>,
}

impl FilterBank {
    pub fn new(method: Method, points: usize) -> Self {
        let filters: &[Filter] = match method {
            Method::Adaptive | Method::Learned | Method::Regressions | Method::Network => &ADAPTIVE,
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
            backtest_weights: WeightCache::new(filters),
            forecast_weights: WeightCache::new(filters),
            backtest_stats: vec![BacktestStats::default(); points],
            pooled: vec![FilterErrors::default(); points],
        }
    }

    /// How many samples each history must keep.
    pub fn samples_needed(&self) -> usize {
        self.backtest_weights.longest() + BACKTEST_SAMPLES
    }

    /// Backtests every filter against the point's newest sample, unless that has been done.
    pub fn observe(&mut self, point: usize, history: &History) {
        let (times, values, stats) = (history.times(), history.values(), &mut self.backtest_stats[point]);
        let Some(newest) = history.newest_time().filter(|&newest| stats.last_tested != Some(newest)) else { return };
        if times.len() == 1 {
            *stats = BacktestStats::default();
        }
        // With one filter there is nothing to choose, and an occasional backtest is enough for the radius.
        let min_interval = if self.count == 1 { BACKTEST_AGE } else { 0.0 };
        if stats.last_tested.is_some_and(|last_tested| newest.secs_since(last_tested) < min_interval) {
            return;
        }
        let Some(start) = times.iter().rposition(|&time| newest.secs_since(time) >= BACKTEST_AGE).filter(|&at| at > 0)
        else {
            return;
        };
        let horizon = newest.secs_since(times[start]);
        stats.last_tested = Some(newest);
        stats.backtests = stats.backtests.saturating_add(1);
        let step = ((history.interval().max(min_interval) / ERROR_TIME_CONSTANT).min(0.5) as f32)
            .max(1.0 / stats.backtests as f32);
        stats.horizon += step * (horizon as f32 - stats.horizon);
        for (filter, weights) in self.backtest_weights.for_times(&times[..=start], horizon).enumerate() {
            let error = apply(weights, &values[..=start], history.newest()).change;
            for (errors, error) in stats.errors.iter_mut().zip([error.linear, error.angular]) {
                // The 1e-9 stops a perfect filter's mean from decaying to a subnormal number, which is slow.
                errors[filter] += step * (error.as_vec3().length() + 1e-9 - errors[filter]);
            }
        }
    }

    /// Resets the point's errors, which would be stale by its next backtest.
    pub fn forget(&mut self, point: usize) {
        self.backtest_stats[point] = BacktestStats::default();
    }

    /// Sums the errors over each group. Call it before [`Self::forecast`], once the groups are up to date.
    pub fn pool(&mut self, tracked: &TrackedPoints) {
        if self.count == 1 {
            return;
        }
        self.pooled.fill(FilterErrors::default());
        for (point, stats) in self.backtest_stats.iter().enumerate() {
            let sums = self.pooled[tracked.group(point)].as_flattened_mut();
            sums.iter_mut().zip(stats.errors.as_flattened()).for_each(|(sum, error)| *sum += error);
        }
    }

    /// The motion `ahead` seconds after the point's newest sample, and its expected error in metres.
    pub fn forecast(&mut self, tracked: &TrackedPoints, point: usize, ahead: f64) -> (RelativeMotion, f32) {
        let (history, stats) = (tracked.history(point), &self.backtest_stats[point]);
        let curved = if self.count == 1 { ahead } else { ahead.min(MAX_CURVED_HORIZON) };
        let mut filters = self.forecast_weights.for_times(history.times(), curved);
        let run = |weights| apply(weights, history.values(), history.newest());
        if stats.backtests == 0 {
            let RelativeMotion { change, rate } = filters.next().map(run).unwrap_or_default();
            return (
                RelativeMotion { change: change + rate * (ahead - curved), rate },
                0.25 * (history.last_rate().linear.length() * ahead) as f32,
            );
        }
        let growth = growth(ahead as f32 / stats.horizon);
        if self.count == 1 {
            return (filters.next().map(run).unwrap_or_default(), stats.errors[0][0] * growth);
        }
        let pooled = &self.pooled[tracked.group(point)];
        let [linear, angular] = pooled.map(shares);
        let (mut sum, mut error) = (RelativeMotion::default(), 0.0);
        let turns = history.orientation().is_some();
        for (filter, weights) in filters.enumerate() {
            if linear[filter] > 0.0 || (turns && angular[filter] > 0.0) {
                sum = sum + run(weights).shared([linear[filter].into(), angular[filter].into()]);
                error += linear[filter] * stats.errors[0][filter];
            }
        }
        let beyond = ahead - curved;
        extend_along_tangent(&mut sum.change.linear, &mut sum.rate.linear, beyond, &pooled[0]);
        extend_along_tangent(&mut sum.change.angular, &mut sum.rate.angular, beyond, &pooled[1]);
        (sum, error * growth)
    }
}

/// Continues along the tangent for `seconds`, while slowing down. The less that the best filter has gained over holding
/// still, the sooner it slows.
fn extend_along_tangent(change: &mut DVec3, rate: &mut DVec3, seconds: f64, errors: &[f32; MAX_FILTERS]) {
    let share = f64::from(min_error(errors) / errors[HOLD]);
    let fade = 1.0 / (1.0 + seconds * share * share / FADE_TIME);
    *change += *rate * (seconds * fade);
    *rate *= fade * fade;
}

fn min_error(errors: &[f32; MAX_FILTERS]) -> f32 {
    errors.iter().copied().fold(f32::INFINITY, f32::min)
}

/// Each filter's share of the forecast, in inverse proportion to the sixth power of its error. The best filter
/// dominates, but the forecast does not jump when another takes the lead.
fn shares(errors: [f32; MAX_FILTERS]) -> [f32; MAX_FILTERS] {
    let best = min_error(&errors);
    let shares = errors.map(|error| {
        let square = (best / error) * (best / error);
        (square * square * square - MIN_SHARE).max(0.0)
    });
    let total: f32 = shares.iter().sum();
    shares.map(|share| share / total)
}

/// The factor by which an error grows with the horizon. The power of 1.5 is a compromise: error from noise does not
/// grow, and error from acceleration grows quadratically.
fn growth(relative_horizon: f32) -> f32 {
    let base = 0.15 + 0.85 * relative_horizon;
    base * base.sqrt()
}
