//! Tells a teleport from fast motion.

use crate::Row;

/// A move is suspect if it is longer than `SLACK_M` plus what `SLACK_M_PER_S` would cover.
const SLACK_M: f64 = 1.0;
const SLACK_M_PER_S: f64 = 100.0;
/// Clocks jitter and things turn, so a move may also differ from its neighbour by this share of the neighbour.
const LIKENESS: f64 = 0.5;

/// The move from one row to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    metres: [f64; 3],
    seconds: f64,
}

fn length(vector: [f64; 3]) -> f64 {
    vector.iter().map(|along| along * along).sum::<f64>().sqrt()
}

impl Step {
    pub fn between(before: &Row, row: &Row) -> Self {
        Self { metres: row.step_from(before), seconds: row.time.secs_since(before.time) }
    }

    /// Whether this move ends near where `velocity` leads, with `share` of that distance to spare.
    fn follows(&self, velocity: [f64; 3], share: f64) -> bool {
        let off = length([0, 1, 2].map(|axis| self.metres[axis] - velocity[axis] * self.seconds));
        off <= SLACK_M + (SLACK_M_PER_S + share * length(velocity)) * self.seconds
    }

    /// Whether this move goes on as `neighbour` does.
    pub fn is_like(&self, neighbour: &Self) -> bool {
        self.follows(neighbour.metres.map(|metres| metres / neighbour.seconds), LIKENESS)
    }
}

impl Row {
    /// Whether the entity has moved further since `before` than one metre plus 100 m/s times the time between them, and
    /// as far from where the two rows' velocities lead, if they have any.
    #[doc(hidden)]
    pub fn is_teleport_from(&self, before: &Row) -> bool {
        let velocity = |row: &Row, axis: usize| row.state.velocity.map_or(0.0, |velocity| f64::from(velocity[axis]));
        let logged = [0, 1, 2].map(|axis| (velocity(self, axis) + velocity(before, axis)) / 2.0);
        let step = Step::between(before, self);
        !step.follows([0.0; 3], 0.0) && !step.follows(logged, 0.0)
    }

    /// Whether the move to `rows[at]` is such a jump, and is also unlike the two moves before it and the one after.
    /// To judge without the future, end `rows` at that row.
    #[doc(hidden)]
    pub fn is_teleport_in(rows: &[Row], at: usize) -> bool {
        let step_to = |at: usize| Some(Step::between(&rows[at.checked_sub(1)?], rows.get(at)?));
        let mut neighbours = [at.saturating_sub(2), at.saturating_sub(1), at + 1].into_iter().filter_map(step_to);
        step_to(at).is_some_and(|step| {
            rows[at].is_teleport_from(&rows[at - 1]) && !neighbours.any(|neighbour| step.is_like(&neighbour))
        })
    }
}
