//! Chooses settings. Only the training traces are ever given to these.

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::evaluator::{Evaluator, Method};
use crate::figures::Figures;

/// The rates that the snapshot netcode tries, and forerun with a delay. They decide most of the cost, so the steps are
/// small.
pub const RATES_HZ: [f64; 14] = [5.0, 6.0, 7.5, 8.5, 10.0, 11.0, 12.0, 13.5, 15.0, 17.0, 20.0, 24.0, 30.0, 45.0];
/// Two errors count as equal if their ratio is within this.
const TIE_RATIO: f64 = 1.05;
/// The search ends when each error is between this share of its limit and the limit itself.
const CONVERGED_RATIO: f64 = 0.975;
/// What each step aims at, as a share of the limit. Both errors must land within their limits at once, so the last
/// steps aim lower. They are taken only if no step has landed yet.
const AIMS: [f64; 6] = [0.99, 0.99, 0.99, 0.98, 0.96, 0.9];
const USUAL_STEPS: usize = 4;
/// A search gives up if it costs this many times the best so far. It also does if its error is this many times the
/// limit, and has stopped falling.
const HOPELESS_RATIO: f64 = 1.25;
/// The share of a limit that is aimed at on the training traces, since the test traces may be harder.
const MARGIN: f64 = 0.93;

/// A method whose errors in position and in angle each follow one setting: a tolerance, or a grid's step.
pub trait Tunable: Method + Clone + Send {
    /// In centimetres and in degrees.
    fn tolerances(&self) -> [f64; 2];

    fn with_tolerances(&self, cm: f64, degrees: f64) -> Self;

    /// With at most so many packets a second.
    fn with_rate(&self, hertz: f64) -> Self;
}

/// Rounds a tolerance, so that the setting in a table is the one that ran.
pub fn three_digits(value: f64) -> f64 {
    let scale = 10_f64.powi(2 - value.log10().floor() as i32);
    (value * scale).round() / scale
}

/// The most that each of [`Figures::errors`] may be.
#[derive(Clone, Copy, Debug)]
pub struct Goal(pub [f64; 4]);

impl Goal {
    /// It leaves the 99th percentiles free.
    pub const fn of_means(error_cm: f64, angle_deg: f64) -> Self {
        Self([error_cm, f64::INFINITY, angle_deg, f64::INFINITY])
    }

    /// For position and for angle: the larger of the mean and the 99th percentile, each as a share of its limit.
    pub fn ratios(&self, errors: [f64; 4]) -> [f64; 2] {
        [0, 2].map(|mean| (errors[mean] / self.0[mean]).max(errors[mean + 1] / self.0[mean + 1]))
    }

    pub fn worst_ratio(&self, errors: [f64; 4]) -> f64 {
        let [position, angle] = self.ratios(errors);
        position.max(angle)
    }

    pub fn with_margin(self) -> Self {
        Self(self.0.map(|limit| MARGIN * limit))
    }

    /// What to add to a method's name in a table, which is nothing if it meets the goal.
    pub fn remark(&self, errors: [f64; 4]) -> String {
        let percent = (100.0 * (self.worst_ratio(errors) - 1.0)).ceil();
        if percent > 0.0 { format!(", **{percent}% over**") } else { String::new() }
    }
}

/// The candidate with the fewest wire bytes that meets `goal`. If none does, the cheapest of those that tie for coming
/// nearest.
pub fn cheapest<M: Method + Clone>(train: &Evaluator, candidates: &[M], goal: Goal) -> Result<M> {
    let figures: Vec<Figures> = candidates.par_iter().map(|method| train.measure(method)).collect::<Result<_>>()?;
    let least = figures.iter().map(|figures| goal.worst_ratio(figures.errors())).fold(f64::INFINITY, f64::min);
    let limit = if least <= 1.0 { 1.0 } else { TIE_RATIO * least };
    let good = candidates.iter().zip(&figures).filter(|(_, figures)| goal.worst_ratio(figures.errors()) <= limit);
    let best = good.min_by(|a, b| a.1.wire_bytes.total_cmp(&b.1.wire_bytes));
    Ok(best.context("there is no setting to choose from")?.0.clone())
}

/// Moves both tolerances until the errors are just within `goal`, from each start, and keeps the cheapest.
pub fn tolerances<M: Tunable>(train: &Evaluator, starts: &[M], goal: Goal) -> Result<M> {
    let tried: Vec<Vec<M>> =
        starts.par_iter().map(|start| approach(train, start, goal, f64::INFINITY)).collect::<Result<_>>()?;
    cheapest(train, &tried.concat(), goal)
}

/// The same at each rate, from the lowest up. Once a setting meets `goal`, higher rates start from its tolerances.
pub fn rate_and_tolerances<M: Tunable>(train: &Evaluator, start: &M, rates_hz: &[f64], goal: Goal) -> Result<M> {
    let (mut tried, mut start, mut bytes_to_beat) = (Vec::new(), start.clone(), f64::INFINITY);
    for &rate_hz in rates_hz {
        let steps = approach(train, &start.with_rate(rate_hz), goal, bytes_to_beat)?;
        if train.measure(&steps[steps.len() - 1])?.wire_bytes > HOPELESS_RATIO * bytes_to_beat {
            break;
        }
        tried.extend(steps);
        let best = cheapest(train, &tried, goal)?;
        let figures = train.measure(&best)?;
        if goal.worst_ratio(figures.errors()) <= 1.0 {
            (start, bytes_to_beat) = (best, figures.wire_bytes);
        }
    }
    cheapest(train, &tried, goal)
}

/// Every setting that was tried on the way from `start` to `goal`.
fn approach<M: Tunable>(train: &Evaluator, start: &M, goal: Goal, bytes_to_beat: f64) -> Result<Vec<M>> {
    let (mut distance, mut angle) = (Secant::new(), Secant::new());
    let (mut tried, mut last_worst, mut has_landed) = (vec![start.clone()], f64::INFINITY, false);
    for (step, aim) in AIMS.into_iter().enumerate() {
        let own = &tried[step];
        let figures = train.measure(own)?;
        let (ratios, worst) = (goal.ratios(figures.errors()), goal.worst_ratio(figures.errors()));
        has_landed |= worst <= 1.0;
        let has_converged = worst <= 1.0 && ratios.iter().all(|&ratio| ratio > CONVERGED_RATIO);
        let has_stalled = worst.min(last_worst) > HOPELESS_RATIO && TIE_RATIO * worst > last_worst;
        // The start may be far tighter than this rate needs, so it is loosened before it is judged.
        let is_too_dear = (step > 1 || worst > 1.0) && figures.wire_bytes > HOPELESS_RATIO * bytes_to_beat;
        if has_converged || has_stalled || is_too_dear || has_landed && step >= USUAL_STEPS {
            break;
        }
        let [cm, degrees] = own.tolerances();
        tried.push(own.with_tolerances(distance.next(cm, ratios[0], aim), angle.next(degrees, ratios[1], aim)));
        last_worst = worst;
    }
    Ok(tried)
}

/// Finds the tolerance that gives a target error, by the secant method. It assumes that the error is a power of the
/// tolerance.
struct Secant {
    power: f64,
    last: Option<(f64, f64)>,
}

impl Secant {
    fn new() -> Self {
        Self { power: 0.7, last: None }
    }

    fn next(&mut self, tolerance: f64, error: f64, aim: f64) -> f64 {
        // The slope is measured only over a long step. Over a short one, noise and the other tolerance's change would
        // dominate.
        if let Some(last) = self.last.replace((tolerance, error)).filter(|last| (tolerance / last.0).ln().abs() > 0.1) {
            let power = (error / last.1).ln() / (tolerance / last.0).ln();
            self.power = if power.is_finite() { power.clamp(0.3, 1.2) } else { self.power };
        }
        tolerance * (aim / error).powf(1.0 / self.power).clamp(0.33, 3.0)
    }
}

#[test]
fn the_secant_lands_just_under_its_limit_on_an_error_with_a_floor() {
    let (error, mut secant) = (|tolerance: f64| 3.0 + 0.1 * tolerance, Secant::new());
    let found = (0..5).fold(100.0, |tolerance, _| secant.next(tolerance, error(tolerance), 0.99 * 5.0));
    assert!((4.9..=5.0).contains(&error(found)), "{found}");
}

#[test]
fn a_goal_is_missed_by_the_worse_of_the_mean_and_the_99th_percentile() {
    let errors = [2.0, 60.0, 3.0, 6.0];
    assert_eq!(Goal([4.0, 30.0, 2.0, 12.0]).ratios(errors), [2.0, 1.5]);
    assert_eq!(Goal::of_means(4.0, 2.0).ratios(errors), [0.5, 1.5]);
}

#[test]
fn a_miss_is_remarked_on_however_small() {
    let remarks = [3.9, 4.0, 4.001, 5.0].map(|error| Goal::of_means(4.0, 2.0).remark([error, 50.0, 1.0, 9.0]));
    assert_eq!(remarks, ["", "", ", **1% over**", ", **25% over**"]);
}
