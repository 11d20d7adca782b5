//! Finds a method's cheapest setting for a goal.

use forerun_lab::Score;

use super::evaluator::Evaluator;
use super::methods::Method;
use super::{Against, CompareError, MIN_ANGLE_GOAL_DEG, Setting};

/// How many times to interpolate between the two settings on either side of the goal (the method of false position).
/// Without this, the spacing of the swept settings could decide which method wins.
const REFINEMENTS: usize = 2;
/// Aiming a little under a goal makes a step more likely to land within it.
const AIM: f64 = 0.99;
/// With a goal for angles, further steps tune the two tolerances apart. Both errors must land within their goals at
/// once, so each step aims lower than the last.
const SEPARATE_AIMS: [f64; 5] = [AIM, 0.98, 0.96, 0.93, 0.85];
/// The angle error grows about as the angle tolerance to this power, or faster.
const ANGLE_ERROR_POWER: f64 = 0.6;
/// Two figures count as equal if their ratio is within this.
pub(super) const TIE_RATIO: f64 = 1.05;

/// The mean errors to reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub error_m: f64,
    /// `None` leaves angles free.
    pub angle_deg: Option<f64>,
    /// Of smooth values, in tolerances. `None` leaves them free.
    pub values: Option<f64>,
}

/// The cheapest setting that meets `goal`. Position comes first, then angle, then smooth values. Where no setting
/// reaches the goal, those that tie for the lowest error count as meeting it.
pub(super) fn cheapest(
    evaluator: &Evaluator,
    method: &Method,
    against: Against,
    goal: Goal,
) -> Result<Setting, CompareError> {
    let mut search = Search { evaluator, against, goal, tried: Vec::new() };
    for settings in &method.setting_lists {
        search.walk(settings)?;
    }
    let (fallback, mut tried) = (search.tried[0].0, search.tried);
    keep_those_meeting(&mut tried, goal.error_m, |score, _| score.error_mean);
    keep_those_meeting(&mut tried, goal.angle_deg.unwrap_or(f64::INFINITY), |score, _| score.angle_mean_deg);
    if let Some(goal) = goal.values.filter(|_| tried.iter().any(|(.., value_error)| value_error.is_finite())) {
        keep_those_meeting(&mut tried, goal, |_, value_error| value_error);
    }
    Ok(tried.iter().min_by(|a, b| cost(&a.1).total_cmp(&cost(&b.1))).map_or(fallback, |best| best.0))
}

struct Search<'a> {
    evaluator: &'a Evaluator<'a>,
    against: Against,
    goal: Goal,
    /// Each with its error in smooth values.
    tried: Vec<(Setting, Score, f64)>,
}

impl Search<'_> {
    /// Tries a setting. Returns its position and angle errors, each as a share of its goal.
    fn shares(&mut self, setting: Setting) -> Result<[f64; 2], CompareError> {
        let scores = self.evaluator.measure(&setting)?;
        let score = self.against.pick(scores.at_present, scores.at_own_delay);
        self.tried.push((setting, score, scores.value_error));
        Ok([score.error_mean / self.goal.error_m, self.goal.angle_deg.map_or(0.0, |goal| score.angle_mean_deg / goal)])
    }

    /// Goes from the rough end of `settings` to the first that meets the goal, and then refines that.
    fn walk(&mut self, settings: &[Setting]) -> Result<(), CompareError> {
        let [mut both, mut position, mut angle] = [Bracket::default(); 3];
        // Unlike `max`, this keeps a NaN, which is not within the goal.
        let worse = |[position, angle]: [f64; 2]| if angle > position { angle } else { position };
        for &setting in settings.iter().rev() {
            let shares = self.shares(setting)?;
            for (bracket, share) in [(&mut both, worse(shares)), (&mut position, shares[0]), (&mut angle, shares[1])] {
                if bracket.within.is_none() {
                    bracket.record(setting, share);
                }
            }
            if both.within.is_some() {
                break;
            }
        }
        for _ in 0..REFINEMENTS {
            let Some(between) = both.between(AIM) else { break };
            both.record(between, worse(self.shares(between)?));
        }
        // The user may have fixed the angle tolerance.
        let varies_angle = settings.iter().any(|setting| setting.angle_deg() != settings[0].angle_deg());
        if self.goal.angle_deg.is_some() && varies_angle { self.refine_apart(position, angle) } else { Ok(()) }
    }

    fn refine_apart(&mut self, mut position: Bracket, mut angle: Bracket) -> Result<(), CompareError> {
        let mut has_missed = angle.within.is_none();
        for aim in SEPARATE_AIMS {
            let Some(for_position) = position.between(aim).or(position.within.map(|within| within.0)) else { break };
            let bracketed = angle.between(aim).or(angle.within.map(|within| within.0)).and_then(Setting::angle_deg);
            // A looser position tolerance sends fewer updates, so an angle tolerance that met the goal may no longer
            // do so. This step does not rely on it.
            let scaled = angle
                .beyond
                .filter(|_| has_missed)
                .and_then(|(rough, share)| Some(rough.angle_deg()? * (aim / share).powf(1.0 / ANGLE_ERROR_POWER)));
            let Some(degrees) = bracketed.into_iter().chain(scaled).reduce(f64::min) else { break };
            let setting = for_position.with_angle_deg(degrees.max(MIN_ANGLE_GOAL_DEG));
            let shares = self.shares(setting)?;
            position.record(setting, shares[0]);
            angle.record(setting, shares[1]);
            has_missed = shares[1] > 1.0;
        }
        Ok(())
    }
}

fn keep_those_meeting(tried: &mut Vec<(Setting, Score, f64)>, goal: f64, error_of: fn(&Score, f64) -> f64) {
    let least = tried.iter().map(|(_, score, values)| error_of(score, *values)).fold(f64::INFINITY, f64::min);
    let limit = if least <= goal { goal } else { TIE_RATIO * least };
    tried.retain(|(_, score, values)| error_of(score, *values) <= limit);
}

/// Wire bytes in both directions, or updates for a model with no codec.
fn cost(score: &Score) -> f64 {
    if score.total_bytes_per_entity_s.is_nan() { score.updates_per_entity_s } else { score.total_bytes_per_entity_s }
}

/// The latest setting on each side of a goal, with its error as a share of that goal.
#[derive(Clone, Copy, Default)]
struct Bracket {
    within: Option<(Setting, f64)>,
    beyond: Option<(Setting, f64)>,
}

impl Bracket {
    fn record(&mut self, setting: Setting, share: f64) {
        *(if share <= 1.0 { &mut self.within } else { &mut self.beyond }) = Some((setting, share));
    }

    /// The setting between the two whose error should be `aim` of the goal.
    fn between(&self, aim: f64) -> Option<Setting> {
        let (fine, rough) = self.within.zip(self.beyond).filter(|(fine, rough)| rough.1 > fine.1)?;
        fine.0.towards(rough.0, ((aim - fine.1) / (rough.1 - fine.1)).clamp(0.0, 1.0))
    }
}
