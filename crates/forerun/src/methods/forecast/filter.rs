//! Forecasts that are a weighted sum of the newest samples, with weights that depend only on the samples' times.

use super::history::{RelativeMotion, Twist, tail};
use super::regression::{FitNode, Weight, lagrange, least_squares};
use crate::values::Time;

/// ALVR extrapolates for at most this many seconds.
const ALVR_LIMIT: f64 = 0.1;
/// WiVRn's settings: its number of samples, the seconds from the target time at which a sample's weight is halved, and
/// its longest extrapolation in seconds.
const WIVRN_SAMPLES: usize = 30;
const WIVRN_WINDOW: f64 = 0.03;
const WIVRN_LIMIT: f64 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Filter {
    /// Least squares, with the highest term scaled by `damping`.
    Polynomial {
        order: usize,
        samples: usize,
        damping: f64,
    },
    Lagrange {
        samples: usize,
    },
    Alvr {
        samples: usize,
    },
    Wivrn,
}

impl Filter {
    pub const fn polynomial(order: usize, samples: usize, damping: f64) -> Self {
        Self::Polynomial { order, samples, damping }
    }

    pub fn samples(self) -> usize {
        match self {
            Self::Polynomial { samples, .. } | Self::Lagrange { samples } | Self::Alvr { samples } => samples,
            Self::Wivrn => WIVRN_SAMPLES,
        }
    }

    fn weigh(self, times: &[Time], ahead: f64, nodes: &mut Vec<FitNode>, weights: &mut Vec<Weight>) {
        let times = tail(times, self.samples());
        let newest = times.len() - 1;
        let time = |index: usize| times[index].secs_since(times[newest]);
        weights.resize(times.len(), Weight::default());
        let mut fit = |order, damping, ahead, importance: &dyn Fn(f64) -> f64| {
            nodes.clear();
            nodes.extend((0..times.len()).map(time).map(|time| FitNode::new(time, importance(time))));
            least_squares(nodes, order, damping, ahead, weights);
        };
        match self {
            Self::Polynomial { order, damping, .. } => fit(order, damping, ahead, &|_| 1.0),
            Self::Lagrange { .. } => lagrange(time, ahead, weights),
            Self::Alvr { .. } => {
                fit(1, 1.0, 0.0, &|_| 1.0);
                weights.iter_mut().for_each(|weight| weight.value = weight.rate * ahead.min(ALVR_LIMIT));
                weights[newest].value += 1.0;
            }
            Self::Wivrn => {
                let ahead = ahead.min(WIVRN_LIMIT);
                fit(2, 1.0, ahead, &|time| {
                    let distance = (ahead - time) / WIVRN_WINDOW;
                    1.0 / (1.0 + distance * distance * distance)
                });
            }
        }
    }
}

/// Caches the filters' weights for the last sample times and horizon. The points of one tracker mostly share both.
#[derive(Clone, Debug)]
pub(super) struct WeightCache {
    filters: Vec<(Filter, Vec<Weight>)>,
    longest: usize,
    times: Vec<Time>,
    ahead: f64,
    nodes: Vec<FitNode>,
}

impl WeightCache {
    pub fn new(filters: &[Filter]) -> Self {
        let longest = filters.iter().map(|filter| filter.samples()).max().unwrap_or(1);
        Self {
            filters: filters.iter().map(|&filter| (filter, Vec::with_capacity(filter.samples()))).collect(),
            longest,
            times: Vec::with_capacity(longest),
            ahead: 0.0,
            nodes: Vec::with_capacity(longest),
        }
    }

    /// The most samples that a filter reads.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Each filter's weights for `ahead` seconds after the last of `times`, of which there is at least one.
    pub fn for_times(&mut self, times: &[Time], ahead: f64) -> impl Iterator<Item = &[Weight]> {
        let times = tail(times, self.longest);
        if ahead != self.ahead || times != self.times {
            self.ahead = ahead;
            self.times.clear();
            self.times.extend_from_slice(times);
            for (filter, weights) in &mut self.filters {
                filter.weigh(times, ahead, &mut self.nodes, weights);
            }
        }
        self.filters.iter().map(|(_, weights)| weights.as_slice())
    }
}

/// The weighted sum of the last of `values`, relative to `origin`.
#[inline]
pub(super) fn apply(weights: &[Weight], values: &[Twist], origin: Twist) -> RelativeMotion {
    weights.iter().zip(tail(values, weights.len())).fold(RelativeMotion::default(), |sum, (weight, &value)| {
        let offset = value - origin;
        sum + RelativeMotion { change: offset * weight.value, rate: offset * weight.rate }
    })
}
