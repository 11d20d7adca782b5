//! The curves that a sender would send, for scoring a predictor with no link or quantiser in the way.

use crate::seams::predict::batch::Batch;
use crate::sender::{SendError, Sender};
use crate::values::{Curve, EntityId, Time};

/// Ticks a sender that need have no viewers, and reads its curves.
#[derive(Debug, Default)]
pub struct Preview(Batch);

impl Preview {
    /// As [`Sender::tick`], but runs the predictor of every entity, seen or not.
    pub fn tick(&self, sender: &mut Sender, now: Time) {
        sender.tick_for(now, true);
    }

    /// The curve that an update made in the last tick would give, before quantising.
    pub fn curve(&mut self, sender: &Sender, entity: EntityId) -> Result<Curve, SendError> {
        let entity = sender.world.living(entity)?;
        let prediction = sender.world.config.prediction(entity.rules);
        let choice = entity.selector.choose(entity.tracker(), prediction);
        Ok(self.0.run_alone(prediction, choice.curve, &entity.motion()))
    }
}
