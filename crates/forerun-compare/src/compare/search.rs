//! Finds a method's cheapest setting for a goal.

use forerun_lab::Score;

use super::evaluator::Evaluator;
use super::methods::Method;
use super::{Against, CompareError, Setting};

/// How many times to interpolate between the two settings on either side of the goal (the method of false position).
/// Without this, the spacing of the swept settings could decide which method wins.
const REFINEMENTS: usize = 2;
/// The same when there is also a goal for angles. It takes more steps, because each tolerance affects both errors.
const REFINEMENTS_WITH_ANGLE: usize = 4;
/// Two figures count as equal if their ratio is within this.
pub(super) const TIE_RATIO: f64 = 1.05;

/// The mean errors to reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub error_m: f64,
    /// `None` leaves angles free.
    pub angle_deg: Option<f64>,
}

/// The cheapest setting that meets `goal`. Position comes first, then angle. Where no setting reaches the goal, those
/// that tie for the lowest error count as meeting it.
pub(super) fn cheapest(
    evaluator: &Evaluator,
    method: &Method,
    against: Against,
    goal: Goal,
) -> Result<Setting, CompareError> {
    let angle_goal = goal.angle_deg.unwrap_or(f64::INFINITY);
    let mut tried: Vec<(Setting, Score)> = Vec::new();
    let mut score_of = |setting: Setting| -> Result<Score, CompareError> {
        let scores = evaluator.measure(&setting)?;
        let score = against.pick(scores.at_present, scores.at_own_delay);
        tried.push((setting, score));
        Ok(score)
    };
    for settings in &method.setting_lists {
        let (mut position, mut angle) = (Bracket::new(goal.error_m), Bracket::new(angle_goal));
        for &setting in settings.iter().rev() {
            let score = score_of(setting)?;
            for (bracket, error) in [(&mut position, score.error_mean), (&mut angle, score.angle_mean_deg)] {
                if bracket.within.is_none() {
                    bracket.record(setting, error);
                }
            }
            if score.error_mean <= goal.error_m && score.angle_mean_deg <= angle_goal {
                break;
            }
        }
        for _ in 0..if goal.angle_deg.is_some() { REFINEMENTS_WITH_ANGLE } else { REFINEMENTS } {
            let Some(mut between) = position.estimate().filter(|_| position.within.is_some()) else { break };
            if let Some(for_angle) = goal.angle_deg.and(angle.estimate()) {
                between = between.with_angle_of(for_angle);
            }
            let score = score_of(between)?;
            position.record(between, score.error_mean);
            angle.record(between, score.angle_mean_deg);
        }
    }
    let fallback = tried[0].0;
    keep_those_meeting(&mut tried, goal.error_m, |score| score.error_mean);
    keep_those_meeting(&mut tried, angle_goal, |score| score.angle_mean_deg);
    Ok(tried.iter().min_by(|a, b| cost(&a.1).total_cmp(&cost(&b.1))).map_or(fallback, |best| best.0))
}

fn keep_those_meeting(tried: &mut Vec<(Setting, Score)>, goal: f64, error_of: fn(&Score) -> f64) {
    let least = tried.iter().map(|(_, score)| error_of(score)).fold(f64::INFINITY, f64::min);
    let limit = if least <= goal { goal } else { TIE_RATIO * least };
    tried.retain(|(_, score)| error_of(score) <= limit);
}

/// Wire bytes in both directions, or updates for a model with no codec.
fn cost(score: &Score) -> f64 {
    if score.total_bytes_per_entity_s.is_nan() { score.updates_per_entity_s } else { score.total_bytes_per_entity_s }
}

/// The latest setting on each side of a goal, with its error.
struct Bracket {
    goal: f64,
    within: Option<(Setting, f64)>,
    beyond: Option<(Setting, f64)>,
}

impl Bracket {
    fn new(goal: f64) -> Self {
        Self { goal, within: None, beyond: None }
    }

    fn record(&mut self, setting: Setting, error: f64) {
        *(if error <= self.goal { &mut self.within } else { &mut self.beyond }) = Some((setting, error));
    }

    /// The setting that should just meet the goal, or else the nearest one tried.
    fn estimate(&self) -> Option<Setting> {
        let between =
            self.within.zip(self.beyond).filter(|(fine, rough)| rough.1 > fine.1).and_then(|(fine, rough)| {
                // Aiming a little under the goal makes a step more likely to land within it.
                let share = (0.99 * self.goal - fine.1) / (rough.1 - fine.1);
                fine.0.towards(rough.0, share.clamp(0.0, 1.0))
            });
        between.or(self.within.or(self.beyond).map(|nearest| nearest.0))
    }
}
