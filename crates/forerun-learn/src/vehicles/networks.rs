//! Trains the FC and LSTM networks as in the paper's section IV.B: on the displacement, in steps of 50 ms up to 400 ms.

use forerun::fitting::vehicles::{
    FcNetwork, LstmNetwork, MAX_TRAINED_HORIZON, MESSAGES, body, displacement, fc_inputs, lstm_inputs,
};
use forerun::predict::Motion;
use rand::Rng;

use super::sampled::SampledExamples;
use super::stretch::{Stretch, offset_time, pick};
use crate::net::{Cell, Progress, RecurrentShape, Schedule};

const STEP: f32 = 0.05;
const SHORTEST_INTERVAL: f32 = 0.1;

/// Every row that has enough of its stretch after it to learn from.
pub(super) struct StartRows<'a>(Vec<(&'a Stretch, &'a Motion)>);

impl<'a> StartRows<'a> {
    /// `None` if there is no such row.
    pub fn new(stretches: &'a [Stretch]) -> Option<Self> {
        let rows = stretches.iter().flat_map(|stretch| stretch.0.iter().map(move |motion| (stretch, motion)));
        let starts: Vec<_> =
            rows.filter(|(stretch, motion)| stretch.covers(motion.time(), MAX_TRAINED_HORIZON)).collect();
        (!starts.is_empty()).then_some(Self(starts))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn train_fc(&self, schedule: Schedule, progress: impl FnMut(Progress)) -> Option<FcNetwork> {
        let examples = SampledExamples::new(schedule, |random| {
            let &(stretch, message) = pick(&self.0, random);
            let (ahead, displacement) = outcome(stretch, message, random);
            (fc_inputs(message, ahead), displacement)
        })?;
        examples.train_dense(progress)
    }

    pub fn train_lstm(&self, schedule: Schedule, progress: impl FnMut(Progress)) -> Option<LstmNetwork> {
        let examples = SampledExamples::new(schedule, |random| {
            let &(stretch, newest) = pick(&self.0, random);
            let interval = random.random_range(SHORTEST_INTERVAL..=MAX_TRAINED_HORIZON);
            let sent = |index: usize| offset_time(newest.time(), -interval * (MESSAGES - 1 - index) as f32);
            let messages = std::array::from_fn(|index| *stretch.newest_at(sent(index)));
            let (ahead, displacement) = outcome(stretch, newest, random);
            (lstm_inputs(&messages, ahead), displacement)
        })?;
        let shape = RecurrentShape { cell: Cell::Lstm, steps: MESSAGES, hidden: vec![128; 2], head: Vec::new() };
        examples.train_recurrent(&shape, progress)
    }
}

/// Draws a time ahead, and gives the displacement by then in the message's own frame.
fn outcome(stretch: &Stretch, message: &Motion, random: &mut impl Rng) -> (f32, [f32; 3]) {
    let ahead = STEP * f32::from(random.random_range(1..=(MAX_TRAINED_HORIZON / STEP).round() as u8));
    (ahead, displacement(&body(message), stretch.interpolated_at(offset_time(message.time(), ahead)).position()))
}
