//! Keeps a forecast from shaking at rest and from flying off.

use glam::DVec3;

use super::history::{History, RelativeMotion, Twist, tail};

/// How many samples are tested for rest, and the fewest that can be.
const REST_SAMPLES: usize = 14;
const MIN_REST_SAMPLES: usize = 3;
/// Thresholds on the samples' variance divided by their estimated noise variance, which is 1 for pure noise. Between
/// the two, the forecast blends from rest to motion.
const AT_REST: f64 = 1.6;
const IN_MOTION: f64 = 3.2;
/// A forecast may reach this many times as far ahead as its history goes back.
const MAX_HORIZON_PER_SPAN: f64 = 3.0;

/// Where the newest samples cannot be told from noise about a fixed pose, replaces the forecast with their mean.
/// Shortens a forecast that reaches much further ahead than its history goes back.
pub(super) fn stabilise(history: &History, ahead: f64, motion: &mut RelativeMotion) {
    if ahead > MAX_HORIZON_PER_SPAN * history.span() {
        *motion = *motion * (MAX_HORIZON_PER_SPAN * history.span() / ahead);
    }
    let values = tail(history.values(), REST_SAMPLES);
    if values.len() < MIN_REST_SAMPLES {
        return;
    }
    average_if_at_rest(values, |value| value.linear, &mut motion.change.linear, &mut motion.rate.linear);
    if history.orientation().is_some() {
        average_if_at_rest(values, |value| value.angular, &mut motion.change.angular, &mut motion.rate.angular);
    }
}

fn average_if_at_rest(values: &[Twist], part: impl Fn(&Twist) -> DVec3, change: &mut DVec3, rate: &mut DVec3) {
    let (count, newest) = (values.len() as f64, part(&values[values.len() - 1]));
    let offsets = values.iter().map(|value| part(value) - newest);
    let (sum, squares) = offsets.fold((DVec3::ZERO, 0.0), |(sum, squares), x| (sum + x, squares + x.length_squared()));
    let variance = (squares - sum.length_squared() / count) / (count - 1.0);
    // A second difference of independent noise has six times its variance.
    let second_differences =
        values.windows(3).map(|run| (part(&run[0]) - 2.0 * part(&run[1]) + part(&run[2])).length_squared());
    let noise_variance = second_differences.sum::<f64>() / (6.0 * (count - 2.0)) + 1e-18;
    let moving = ((variance / noise_variance - AT_REST) / (IN_MOTION - AT_REST)).clamp(0.0, 1.0);
    *change = *change * moving + sum * ((1.0 - moving) / count);
    *rate *= moving;
}

/// Limits any method's forecast to what is reachable at the point's present speed plus an arm's top speed.
///
/// It is loose enough to leave the published methods alone until they diverge.
pub(super) fn clamp_to_reach(history: &History, ahead: f64, motion: &mut RelativeMotion) {
    /// Metres allowed even at a horizon of zero, because a filter with a long window lags behind the newest sample.
    const SLACK: f64 = 0.75;
    /// Metres a second.
    const ARM_SPEED: f64 = 10.0;
    let (change, rate) = (motion.change.linear, motion.rate.linear);
    if change.length_squared() > SLACK * SLACK || rate.length_squared() > ARM_SPEED * ARM_SPEED {
        let speed = history.last_rate().linear.length() + ARM_SPEED;
        motion.change.linear = change.clamp_length_max(SLACK + speed * ahead);
        motion.rate.linear = rate.clamp_length_max(2.0 * speed);
    }
}
