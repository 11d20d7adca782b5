//! Finds a method's cheapest setting for a goal.

use forerun_lab::Score;

use super::evaluator::Evaluator;
use super::methods::Method;
use super::{Against, CompareError, Setting};

/// How many times to interpolate between the two settings on either side of the goal (the method of false position).
/// Without this, the spacing of the swept settings could decide which method wins.
const REFINEMENTS: usize = 2;
/// Two figures count as equal if their ratio is within this.
pub(super) const TIE_RATIO: f64 = 1.05;

/// The cheapest setting whose mean error is at most `goal`. If none reaches it, the cheapest of those that tie for the
/// lowest error.
pub(super) fn cheapest(
    evaluator: &Evaluator,
    method: &Method,
    against: Against,
    goal: f64,
) -> Result<Setting, CompareError> {
    let mut tried: Vec<(Setting, Score)> = Vec::new();
    let mut error_of = |setting: Setting| -> Result<f64, CompareError> {
        let scores = evaluator.measure(&setting)?;
        let score = against.pick(scores.at_present, scores.at_own_delay);
        tried.push((setting, score));
        Ok(score.error_mean)
    };
    for settings in &method.setting_lists {
        let (mut within, mut beyond) = (None, None);
        for &setting in settings.iter().rev() {
            let error = error_of(setting)?;
            if error <= goal {
                within = Some((setting, error));
                break;
            }
            beyond = Some((setting, error));
        }
        for _ in 0..REFINEMENTS {
            let Some((fine, rough)) = within.zip(beyond).filter(|(fine, rough)| rough.1 > fine.1) else { break };
            // Aiming a little under the goal makes a step more likely to land within it.
            let share = (0.99 * goal - fine.1) / (rough.1 - fine.1);
            let Some(between) = fine.0.towards(rough.0, share.clamp(0.0, 1.0)) else { break };
            let error = error_of(between)?;
            *(if error <= goal { &mut within } else { &mut beyond }) = Some((between, error));
        }
    }
    let least = tried.iter().map(|(_, score)| score.error_mean).fold(f64::INFINITY, f64::min);
    let limit = if least <= goal { goal } else { TIE_RATIO * least };
    let good = tried.iter().filter(|(_, score)| score.error_mean <= limit);
    Ok(good.min_by(|a, b| cost(&a.1).total_cmp(&cost(&b.1))).unwrap_or(&tried[0]).0)
}

/// Payload, or updates for a model with no codec.
fn cost(score: &Score) -> f64 {
    if score.bytes_per_entity_s.is_nan() { score.updates_per_entity_s } else { score.bytes_per_entity_s }
}
