//! The paper's measures (section 5). They are open loop: every decision starts from the avatar's true state.

use forerun::fitting::avatars::{AntReckoning, PredictionStep, SmartReckoning, heading_of, turn_between};
use forerun_learn::avatars::{Entries, Move, replay_forces};
use glam::Vec2;

use super::published::HeadingScores;

/// A heading counts as right if it is off by less than this.
pub const HIT_DEGREES: f32 = 15.0;

/// One method's prediction for one entry.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    next: Move,
    /// Whether the first phase says that dead reckoning will hold. For a method with no first phase, this is whether
    /// its own prediction was within the tolerance.
    says_holds: bool,
    /// The heading that the second phase predicts, whether or not it was used.
    heading: Vec2,
    /// Metres from the predicted position to the true one.
    error: f32,
}

/// One method's decisions on the test entries.
pub struct Decisions {
    step: PredictionStep,
    all: Vec<Decision>,
}

/// The percentage of `cases` that are true. With no cases it is NaN, which a table shows as a dash.
pub fn percent(cases: impl Iterator<Item = bool>) -> f64 {
    let (yes, all) = cases.fold((0.0, 0.0), |(yes, all), case| (yes + f64::from(case), all + 1.0));
    100.0 * yes / all
}

impl Decisions {
    pub fn smart(smart: &SmartReckoning, entries: &Entries) -> Self {
        let mut scratch = Default::default();
        let decide = |(features, &next): (&[f32], &Move)| {
            let (says_holds, turn) = (smart.holds(features, &mut scratch), smart.turn(features, &mut scratch));
            let velocity = if says_holds { next.avatar.velocity } else { turn.rotate(next.avatar.velocity) };
            let error = next.miss(velocity, entries.step).length();
            Decision { next, says_holds, heading: turn.rotate(next.avatar.reference_direction()), error }
        };
        Self { step: entries.step, all: entries.iter().map(decide).collect() }
    }

    pub fn ant(ant: &AntReckoning, entries: &Entries) -> Self {
        let mut all = Vec::new();
        for recording in &entries.recordings {
            replay_forces(ant, recording, |_, next, shifts| {
                all.push(shifted(next, ant.weighted_shift(&shifts), entries.step))
            });
        }
        Self { step: entries.step, all }
    }

    pub fn dead_reckoning(entries: &Entries) -> Self {
        let all = entries.iter().map(|(_, next)| shifted(next, Vec2::ZERO, entries.step)).collect();
        Self { step: entries.step, all }
    }

    /// Table 4, in percent: TP, FP, TN, FN and accuracy. A positive is "dead reckoning holds".
    pub fn confusion(&self) -> [f64; 5] {
        let says_holds = |holds: bool| {
            let cases = self.all.iter().filter(|decision| decision.next.holds(self.step) == holds);
            percent(cases.map(|decision| decision.says_holds))
        };
        let accuracy = percent(self.all.iter().map(|decision| decision.says_holds == decision.next.holds(self.step)));
        [says_holds(true), says_holds(false), 100.0 - says_holds(false), 100.0 - says_holds(true), accuracy]
    }

    /// Table 5.
    pub fn headings_where_it_fails(&self) -> HeadingScores {
        self.headings(|decision| !decision.next.holds(self.step))
    }

    /// Table 6.
    pub fn headings_where_it_is_asked(&self) -> HeadingScores {
        self.headings(|decision| !decision.says_holds)
    }

    /// Table 7: a message is saved by a true positive, or by a right heading from the second phase.
    pub fn saved_percent(&self) -> f64 {
        percent(self.all.iter().map(|decision| match self.true_heading(decision) {
            Some(heading) if !decision.says_holds => degrees_between(decision.heading, heading) < HIT_DEGREES,
            _ => decision.error <= self.step.tolerance,
        }))
    }

    /// How often the predicted position is within the tolerance.
    pub fn within_tolerance_percent(&self) -> f64 {
        percent(self.all.iter().map(|decision| decision.error <= self.step.tolerance))
    }

    /// In metres.
    pub fn mean_error(&self) -> f64 {
        self.all.iter().map(|decision| f64::from(decision.error)).sum::<f64>() / self.all.len() as f64
    }

    fn true_heading(&self, decision: &Decision) -> Option<Vec2> {
        heading_of(decision.next.moved / self.step.seconds)
    }

    fn headings(&self, is_counted: impl Fn(&Decision) -> bool) -> HeadingScores {
        let counted = self.all.iter().filter(|decision| is_counted(decision));
        let pairs: Vec<[Vec2; 2]> =
            counted.filter_map(|decision| Some([decision.heading, self.true_heading(decision)?])).collect();
        let mean = pairs.iter().map(|pair| pair[1]).sum::<Vec2>().normalize_or(Vec2::X);
        let errors = || pairs.iter().map(|&[given, right]| degrees_between(given, right));
        let spread: f64 = pairs.iter().map(|pair| f64::from(degrees_between(mean, pair[1]))).sum();
        HeadingScores {
            entries: pairs.len(),
            error_percent: 100.0 * errors().map(f64::from).sum::<f64>() / spread,
            correlation: circular_correlation(&pairs),
            hit_percent: percent(errors().map(|error| error < HIT_DEGREES)),
        }
    }
}

/// The decision of a method that moves dead reckoning's prediction by `shift`.
fn shifted(next: &Move, shift: Vec2, step: PredictionStep) -> Decision {
    let error = next.miss(next.avatar.velocity, step).distance(shift);
    let heading = heading_of(next.avatar.velocity + shift / step.seconds).unwrap_or(next.avatar.reference_direction());
    Decision { next: *next, says_holds: error <= step.tolerance, heading, error }
}

fn degrees_between(a: Vec2, b: Vec2) -> f32 {
    turn_between(a, b).to_angle().abs().to_degrees()
}

/// Fisher and Lee's circular correlation. Unlike Pearson's, it does not depend on where angles wrap.
fn circular_correlation(pairs: &[[Vec2; 2]]) -> f64 {
    let determinant = |first: usize, second: usize| {
        let sum =
            |i: usize, j: usize| pairs.iter().map(|pair| f64::from(pair[first][i] * pair[second][j])).sum::<f64>();
        sum(0, 0) * sum(1, 1) - sum(0, 1) * sum(1, 0)
    };
    determinant(0, 1) / (determinant(0, 0) * determinant(1, 1)).sqrt()
}

#[cfg(test)]
mod tests {
    use forerun::fitting::avatars::Avatar;

    use super::*;

    const STEP: PredictionStep = PredictionStep { seconds: 1.0, tolerance: 0.1 };

    fn towards(degrees: f32) -> Vec2 {
        Vec2::from_angle(degrees.to_radians())
    }

    /// An avatar that was going at 175°, at a metre a second.
    fn decision(moved: Vec2, says_holds: bool, heading: Vec2) -> Decision {
        let avatar = Avatar { velocity: towards(175.0), ..Avatar::default() };
        let error = moved.distance(if says_holds { avatar.velocity } else { heading });
        Decision { next: Move { track: 0, position: glam::DVec3::ZERO, avatar, moved }, says_holds, heading, error }
    }

    #[test]
    fn each_table_counts_as_the_paper_does() {
        let all = vec![
            decision(towards(175.0), true, towards(0.0)),
            decision(towards(175.0), false, towards(90.0)),
            decision(towards(90.0), true, towards(90.0)),
            // The heading is right, across the wrap at 180°, though the speed has tripled.
            decision(towards(-175.0) * 3.0, false, towards(178.0)),
            // Stopped, so there is no heading to get right.
            decision(Vec2::ZERO, false, towards(175.0)),
        ];
        let decisions = Decisions { step: STEP, all };
        assert_eq!(decisions.confusion().map(f64::round), [50.0, 33.0, 67.0, 50.0, 60.0]);
        let (fails, asked) = (decisions.headings_where_it_fails(), decisions.headings_where_it_is_asked());
        assert_eq!([(fails.entries, fails.hit_percent), (asked.entries, asked.hit_percent)], [(2, 100.0), (2, 50.0)]);
        assert_eq!([decisions.saved_percent(), decisions.within_tolerance_percent()], [40.0, 20.0]);
    }

    #[test]
    fn circular_correlation_ignores_a_constant_turn_and_sees_a_mirror() {
        let pairs =
            |map: fn(f32) -> f32| [10.0, 100.0, 170.0, -150.0].map(|angle| [towards(angle), towards(map(angle))]);
        assert!((circular_correlation(&pairs(|angle| angle + 77.0)) - 1.0).abs() < 1e-5);
        assert!((circular_correlation(&pairs(|angle| -angle)) + 1.0).abs() < 1e-5);
    }
}
