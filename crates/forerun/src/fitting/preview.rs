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
        sender.run_tick(now, None, true);
    }

    /// The curve that an update made in the last tick would give, before quantising.
    pub fn curve(&mut self, sender: &Sender, entity: EntityId) -> Result<Curve, SendError> {
        let entity = sender.world.living(entity)?;
        let rules = sender.world.config.rules(entity.rules);
        Ok(self.0.run_alone(&rules.prediction, entity.choose_curve(rules).curve, &entity.motion()))
    }
}
