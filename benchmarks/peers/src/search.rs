//! Chooses settings. Only the training traces are ever given to these.

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::evaluator::{Evaluator, Method};
use crate::figures::Figures;
use crate::forerun_setting::ForerunSetting;

/// Two errors count as equal if their ratio is within this.
const TIE_RATIO: f64 = 1.05;
/// The search ends when each error is between this share of its limit and the limit itself.
const CONVERGED_RATIO: f64 = 0.975;
const STEPS: usize = 5;

/// The most that the mean errors may be.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub error_cm: f64,
    pub angle_deg: f64,
}

impl Goal {
    /// The larger of the two errors, each as a share of its limit.
    pub fn worst_ratio(&self, figures: &Figures) -> f64 {
        (figures.error_cm / self.error_cm).max(figures.angle_deg / self.angle_deg)
    }
}

/// The candidate with the fewest bytes that meets `goal`. If none does, the cheapest of those that tie for coming
/// nearest.
pub fn cheapest<M: Method + Clone>(train: &Evaluator, candidates: &[M], goal: Goal) -> Result<M> {
    let figures: Vec<Figures> = candidates.par_iter().map(|method| train.measure(method)).collect::<Result<_>>()?;
    let least = figures.iter().map(|figures| goal.worst_ratio(figures)).fold(f64::INFINITY, f64::min);
    let limit = if least <= 1.0 { 1.0 } else { TIE_RATIO * least };
    let good = candidates.iter().zip(&figures).filter(|(_, figures)| goal.worst_ratio(figures) <= limit);
    Ok(good.min_by(|a, b| a.1.bytes.total_cmp(&b.1.bytes)).context("there is no setting to choose from")?.0.clone())
}

/// Moves both of forerun's tolerances until the errors are just within `goal`, from each start, and keeps the cheapest.
pub fn tolerances(train: &Evaluator, starts: &[ForerunSetting], goal: Goal) -> Result<ForerunSetting> {
    let tried: Vec<Vec<ForerunSetting>> =
        starts.par_iter().map(|start| approach(train, start, goal)).collect::<Result<_>>()?;
    cheapest(train, &tried.concat(), goal)
}

fn approach(train: &Evaluator, start: &ForerunSetting, goal: Goal) -> Result<Vec<ForerunSetting>> {
    let (mut distance, mut angle) = (Secant::new(goal.error_cm), Secant::new(goal.angle_deg));
    let mut tried = vec![start.clone()];
    for step in 0..STEPS {
        let own = &tried[step];
        let figures = train.measure(own)?;
        if figures.error_cm / goal.error_cm > CONVERGED_RATIO
            && figures.angle_deg / goal.angle_deg > CONVERGED_RATIO
            && goal.worst_ratio(&figures) <= 1.0
        {
            break;
        }
        let tolerance_cm = distance.next(own.tolerance_cm, figures.error_cm);
        tried.push(own.with_tolerances(tolerance_cm, angle.next(own.angle_deg, figures.angle_deg)));
    }
    Ok(tried)
}

/// Finds the tolerance that gives a target error, by the secant method. It assumes that the error is a power of the
/// tolerance.
struct Secant {
    aim: f64,
    power: f64,
    last: Option<(f64, f64)>,
}

impl Secant {
    /// Aiming a little under the limit makes a step more likely to land within it.
    fn new(limit: f64) -> Self {
        Self { aim: 0.99 * limit, power: 0.7, last: None }
    }

    fn next(&mut self, tolerance: f64, error: f64) -> f64 {
        // The slope is measured only over a long step. Over a short one, noise and the other tolerance's change would
        // dominate.
        if let Some(last) = self.last.replace((tolerance, error)).filter(|last| (tolerance / last.0).ln().abs() > 0.1) {
            let power = (error / last.1).ln() / (tolerance / last.0).ln();
            self.power = if power.is_finite() { power.clamp(0.3, 1.2) } else { self.power };
        }
        tolerance * (self.aim / error).powf(1.0 / self.power).clamp(0.33, 3.0)
    }
}

#[test]
fn the_secant_lands_just_under_its_limit_on_an_error_with_a_floor() {
    let (error, mut secant) = (|tolerance: f64| 3.0 + 0.1 * tolerance, Secant::new(5.0));
    let found = (0..STEPS).fold(100.0, |tolerance, _| secant.next(tolerance, error(tolerance)));
    assert!((4.9..=5.0).contains(&error(found)), "{found}");
}
