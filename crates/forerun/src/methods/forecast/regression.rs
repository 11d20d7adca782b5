//! Least squares and Lagrange extrapolation (section 4.1 of the paper), as weights on the samples.
//!
//! The paper solves `β = (XᵀX)⁻¹Xᵀy` for each axis of each point. The forecast `x(h)ᵀβ` is linear in `y`, and `X` holds
//! only times, so one set of weights serves every axis of every point that shares those times.

/// What one sample contributes to a forecast.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Weight {
    pub value: f64,
    pub rate: f64,
}

/// One sample in a least-squares fit.
#[derive(Clone, Copy, Debug)]
pub(super) struct FitNode {
    /// Seconds after the newest sample, so at most zero.
    time: f64,
    importance: f64,
    /// The current and the previous orthogonal polynomial at `time`.
    basis: [f64; 2],
}

impl FitNode {
    pub fn new(time: f64, importance: f64) -> Self {
        Self { time, importance, basis: [1.0, 0.0] }
    }
}

/// The weights of a least-squares polynomial at `ahead` seconds, with its highest term scaled by `damping`.
///
/// The fit is built from polynomials that are orthogonal over the nodes (Forsythe's recurrence), which needs no matrix
/// and stays accurate where `XᵀX` is nearly singular. With too few nodes the order drops.
pub(super) fn least_squares(nodes: &mut [FitNode], order: usize, damping: f64, ahead: f64, weights: &mut [Weight]) {
    let order = order.min(nodes.len() - 1);
    let (mut value, mut slope) = ([1.0, 0.0], [0.0, 0.0]);
    let mut power = Weight { value: 1.0, rate: 0.0 };
    let mut previous_norm = 1.0;
    weights.fill(Weight::default());
    for degree in 0..=order {
        let (norm, moment) = nodes.iter().fold((0.0, 0.0), |(norm, moment), node| {
            let square = node.importance * node.basis[0] * node.basis[0];
            (norm + square, moment + square * node.time)
        });
        // The polynomials are monic, so the last one's coefficient is also that of the highest power.
        let removed = if degree == order && degree > 0 { 1.0 - damping } else { 0.0 };
        let at_target = [(value[0] - removed * power.value) / norm, (slope[0] - removed * power.rate) / norm];
        let (centre, ratio) = (moment / norm, norm / previous_norm);
        for (node, weight) in nodes.iter_mut().zip(weights.iter_mut()) {
            weight.value += node.importance * node.basis[0] * at_target[0];
            weight.rate += node.importance * node.basis[0] * at_target[1];
            node.basis = [(node.time - centre) * node.basis[0] - ratio * node.basis[1], node.basis[0]];
        }
        slope = [value[0] + (ahead - centre) * slope[0] - ratio * slope[1], slope[0]];
        value = [(ahead - centre) * value[0] - ratio * value[1], value[0]];
        power = Weight { value: power.value * ahead, rate: power.rate * ahead + power.value };
        previous_norm = norm;
    }
}

/// The weights of the polynomial through every sample: `Lᵢ(h) = Π (h - tⱼ) / (tᵢ - tⱼ)` over `j ≠ i`.
pub(super) fn lagrange(time: impl Fn(usize) -> f64, ahead: f64, weights: &mut [Weight]) {
    let count = weights.len();
    for (i, weight) in weights.iter_mut().enumerate() {
        let (mut value, mut rate, mut divisor) = (1.0, 0.0, 1.0);
        for other in (0..count).filter(|&j| j != i).map(&time) {
            rate = rate * (ahead - other) + value;
            value *= ahead - other;
            divisor *= time(i) - other;
        }
        *weight = Weight { value: value / divisor, rate: rate / divisor };
    }
}
