//! Keeps a forecast from shaking at rest and from flying off.

use glam::DVec3;

use super::history::{History, Motion, Twist, tail};

/// How many samples are tested for rest, and the fewest that can be.
const REST_SAMPLES: usize = 14;
const FEWEST_REST_SAMPLES: usize = 3;
/// The spread of the samples over their roughness is 1 for pure noise. Between these, rest fades into motion.
const AT_REST: f64 = 1.6;
const IN_MOTION: f64 = 3.2;
/// A history is trusted to forecast this many times its own length.
const REACH: f64 = 3.0;

/// Where the newest samples cannot be told from noise about a fixed pose, replaces the forecast with their mean.
/// Shortens a forecast that reaches much further ahead than its history goes back.
pub(super) fn settle(history: &History, ahead: f64, motion: &mut Motion) {
    if ahead > REACH * history.span() {
        *motion = *motion * (REACH * history.span() / ahead);
    }
    let values = tail(history.values(), REST_SAMPLES);
    if values.len() < FEWEST_REST_SAMPLES {
        return;
    }
    settle_part(values, |value| value.linear, &mut motion.change.linear, &mut motion.rate.linear);
    if history.orientation().is_some() {
        settle_part(values, |value| value.angular, &mut motion.change.angular, &mut motion.rate.angular);
    }
}

fn settle_part(values: &[Twist], part: impl Fn(&Twist) -> DVec3, change: &mut DVec3, rate: &mut DVec3) {
    let (count, newest) = (values.len() as f64, part(&values[values.len() - 1]));
    let offsets = values.iter().map(|value| part(value) - newest);
    let (sum, squares) = offsets.fold((DVec3::ZERO, 0.0), |(sum, squares), x| (sum + x, squares + x.length_squared()));
    let spread = (squares - sum.length_squared() / count) / (count - 1.0);
    // A second difference of independent noise has six times its variance.
    let bends = values.windows(3).map(|run| (part(&run[0]) - 2.0 * part(&run[1]) + part(&run[2])).length_squared());
    let roughness = bends.sum::<f64>() / (6.0 * (count - 2.0)) + 1e-18;
    let moving = ((spread / roughness - AT_REST) / (IN_MOTION - AT_REST)).clamp(0.0, 1.0);
    *change = *change * moving + sum * ((1.0 - moving) / count);
    *rate *= moving;
}

/// Bounds any method's forecast by what an arm could add to the point's present speed.
///
/// It is loose enough to leave the published methods alone until they diverge.
pub(super) fn leash(history: &History, ahead: f64, motion: &mut Motion) {
    /// Metres: a long window lags behind even at no horizon.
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
