//! Where one kind of entity gets its curves.

use std::sync::Arc;

use super::Predictor;
use super::learned::LearnedModel;

#[derive(Debug)]
pub(crate) enum Prediction {
    /// Whichever classical law has lately done best.
    Adaptive,
    /// The learned model, while it does better than those laws.
    Learned(Arc<LearnedModel>),
    /// Always this predictor.
    Fixed(Arc<dyn Predictor>),
}

impl Prediction {
    pub fn name(&self) -> &str {
        self.own().map_or("adaptive", Predictor::name)
    }

    /// The predictor that makes curves of the kind `Own`.
    pub fn own(&self) -> Option<&dyn Predictor> {
        match self {
            Self::Adaptive => None,
            Self::Learned(model) => Some(model.as_ref()),
            Self::Fixed(predictor) => Some(predictor.as_ref()),
        }
    }

    /// How many variants of its own predictor are scored. The learned model runs with and without its play area.
    pub fn variants(&self) -> u8 {
        match self {
            Self::Learned(model) => 1 + u8::from(model.features.place.is_some()),
            _ => 0,
        }
    }

    /// Seconds ahead at which the selector scores predictions: about as long as an update lasts.
    pub fn round_s(&self) -> f32 {
        match self {
            Self::Learned(model) => 0.25 * model.span,
            _ => 0.15,
        }
    }
}
