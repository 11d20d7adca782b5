//! Learns how one user moves while they play.
//!
//! A regression from a point's features to its motion at each knot corrects the network, or with no network stands
//! beside the filter bank. It learns from a few forecasts in each frame, once their truth has arrived, and counts for
//! only as much as it has helped on examples that it had not yet seen.

use glam::{Quat, Vec3};

use super::features::Normalisation;
use super::history::History;
use super::learned::{KNOTS, Knots};
use super::least_squares::LeastSquares;
use crate::values::Time;
use crate::values::math::{rotation, rotation_between, unwrapped};

/// The knot at which it is judged.
pub(super) const JUDGED_KNOT: usize = 1;
/// Seconds of play for each example, and the most that one frame gives. They bound the cost.
const EXAMPLE_INTERVAL: f64 = 0.011;
const EXAMPLES_A_FRAME: usize = 2;
/// Room for those that wait for the last knot.
const MOST_WAITING: usize = 24;
/// Features are kept within this, so that a glitch gives no wild correction.
const FEATURE_LIMIT: f32 = 2.5;
/// After each batch of this many examples, the earlier ones count for this share: a memory of about 25 s.
const FORGETTING: (u32, f32) = (64, 0.97);
/// Metres a second. Slow motion counts for less than the user's usual, and rest for little even if it is usual.
const LEAST_USUAL_SPEED: f32 = 0.2;
/// In units of the speed. It is added to each error before reweighting, so that no example takes all the weight.
const MIN_ERROR: f32 = 0.1;
/// A larger error, in those units, is a glitch of the tracker.
const MAX_ERROR: f32 = 4.0;
/// How firmly the weights are held at zero: of a correction to a network, and of a whole forecast.
const RIDGES: [f32; 2] = [25.0, 3.0];
/// The share that would have done best lately is raised by this factor, since the regression has learned more since.
/// It starts as if this much evidence were against it, and each example leaves this much of the evidence before.
const TRUST: f32 = 1.35;
const DOUBT: f32 = 3.0;
const SHARE_MEMORY: f32 = 0.998;

const OUTPUTS: usize = 2 * KNOTS.len() * 3;

/// A forecast that waits for its truth.
#[derive(Clone, Copy, Debug)]
pub(super) struct Example {
    pub point: usize,
    pub time: Time,
    pub normalisation: Normalisation,
    /// What the correction is added to.
    pub base: Knots,
    /// At the judged knot: the forecast with the whole correction, and the one that would be given without it.
    pub adapted: [Vec3; 2],
    pub unadapted: [Vec3; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Adaptation {
    regression: LeastSquares<OUTPUTS>,
    width: usize,
    /// Each with its features in the same place of the other list.
    waiting: [Option<Example>; MOST_WAITING],
    features: Vec<f32>,
    /// When the last example was due, and how many have been taken and learned from.
    taken: Option<Time>,
    count: u32,
    learned: u64,
    usual_speed: f32,
    /// For position and orientation, the running sums whose ratio is the best share for the correction.
    agreement: [[f32; 2]; 2],
}

impl Adaptation {
    /// For `width` features.
    pub fn new(width: usize, has_network: bool) -> Self {
        Self {
            regression: LeastSquares::new(width, if has_network { RIDGES[0] } else { RIDGES[1] }),
            width,
            waiting: [None; MOST_WAITING],
            features: vec![0.0; MOST_WAITING * width],
            taken: None,
            count: 0,
            learned: 0,
            usual_speed: 0.0,
            agreement: [[0.0; 2]; 2],
        }
    }

    /// How much the correction counts for, from 0 to 1, in position and in orientation.
    pub fn shares(&self) -> [f32; 2] {
        self.agreement.map(|[shared, own]| (TRUST * shared / (own + DOUBT)).clamp(0.0, 1.0))
    }

    /// The whole correction. It first brings `features` within their limit.
    pub fn correction(&self, features: &mut [f32]) -> Knots {
        for feature in features.iter_mut() {
            *feature = if feature.is_nan() { 0.0 } else { feature.clamp(-FEATURE_LIMIT, FEATURE_LIMIT) };
        }
        let mut correction = Knots::default();
        let outputs = self.regression.predict(features);
        correction
            .as_flattened_mut()
            .iter_mut()
            .zip(outputs.as_chunks().0)
            .for_each(|(knot, &output)| *knot = output.into());
        correction
    }

    /// Which of a batch of forecasts of this time should be examples: how many, and from which place on.
    pub fn wanted(&mut self, time: Time, batch: usize) -> (usize, usize) {
        let earned = self
            .taken
            .filter(|&taken| taken <= time)
            .map_or(f64::MAX, |taken| time.secs_since(taken) / EXAMPLE_INTERVAL);
        let count = (earned as usize).min(EXAMPLES_A_FRAME).min(batch);
        self.taken = Some(time.plus_micros((-1e6 * EXAMPLE_INTERVAL * (earned - count as f64).min(1.0)) as i64));
        self.count = self.count.wrapping_add(count as u32);
        // Steps of the golden ratio visit every point evenly, whatever their number.
        (count, ((u64::from(self.count.wrapping_mul(0x9e37_79b9)) * batch as u64) >> 32) as usize)
    }

    pub fn await_truth(&mut self, example: Example, features: &[f32]) {
        if let Some(place) = self.waiting.iter().position(Option::is_none) {
            self.waiting[place] = Some(example);
            self.features[place * self.width..][..self.width].copy_from_slice(features);
        }
    }

    /// Learns from the examples whose truth the `histories` now hold.
    pub fn review(&mut self, histories: &[History]) {
        let (now, mut left) = (histories.iter().filter_map(History::newest_time).max(), 2 * EXAMPLES_A_FRAME);
        for place in 0..MOST_WAITING {
            let age = |example: &Example| now.map_or(-1.0, |now| now.secs_since(example.time) as f32);
            let is_due = |example: &mut Example| !(0.0..KNOTS[KNOTS.len() - 1]).contains(&age(example));
            let Some(example) = self.waiting[place].take_if(is_due) else { continue };
            if let Some(truth) = truth(&histories[example.point], &example).filter(|_| left > 0) {
                self.learn(&example, place, &truth);
                left -= 1;
            }
        }
    }

    fn learn(&mut self, example: &Example, place: usize, truth: &Knots) {
        let (features, speed) = (&self.features[place * self.width..][..self.width], example.normalisation.speed);
        self.learned += 1;
        self.usual_speed += (speed - self.usual_speed) / self.learned.min(2000) as f32;
        let pace = (speed / self.usual_speed.max(LEAST_USUAL_SPEED)).min(4.0);
        for (part, sums) in self.agreement.iter_mut().enumerate() {
            let (needed, offered) =
                (truth[part][JUDGED_KNOT] - example.unadapted[part], example.adapted[part] - example.unadapted[part]);
            let weight = pace / (needed.length() + offered.length() + MIN_ERROR);
            // The tiny constant stops the sums from decaying to subnormal numbers, which are slow.
            let add = |sum: f32, term: f32| sum * SHARE_MEMORY + weight * term + 1e-12;
            *sums = [add(sums[0], needed.dot(offered)), add(sums[1], offered.length_squared())];
        }
        let mut errors = self.regression.predict(features);
        let wanted = truth.as_flattened().iter().zip(example.base.as_flattened());
        for (error, (&truth, &base)) in errors.as_chunks_mut().0.iter_mut().zip(wanted) {
            *error = (truth - base - Vec3::from(*error)).clamp_length_max(MAX_ERROR).into();
        }
        // Weighting each example by the inverse of its error minimises the mean distance, and not its square.
        let error = Vec3::from(errors.as_chunks().0[JUDGED_KNOT]).length();
        self.regression.learn(features, &errors, pace / (error + MIN_ERROR));
        if self.learned.is_multiple_of(FORGETTING.0.into()) {
            self.regression.forget(FORGETTING.1);
        }
    }
}

/// The motion that followed an example, unless the history has broken off or does not reach the last knot.
fn truth(history: &History, &Example { time, normalisation, .. }: &Example) -> Option<Knots> {
    let (times, values) = (history.times(), history.values());
    let first = times.binary_search(&time).ok()?;
    let (mut knots, mut index, mut turn, mut last) = (Knots::default(), first, Quat::IDENTITY, Vec3::ZERO);
    for (knot, ahead) in KNOTS.into_iter().enumerate() {
        while (times.get(index + 1)?.secs_since(time) as f32) < ahead {
            turn = rotation((values[index + 1].angular - values[index].angular).as_vec3()) * turn;
            index += 1;
        }
        let rest = history.rate_into(index + 1) * (f64::from(ahead) - times[index].secs_since(time));
        let moved = (values[index].linear - values[first].linear + rest.linear).as_vec3();
        last = unwrapped(rotation_between(Quat::IDENTITY, rotation(rest.angular.as_vec3()) * turn), last);
        [knots[0][knot], knots[1][knot]] = normalisation.mean_rates([moved, last], ahead);
    }
    Some(knots)
}
