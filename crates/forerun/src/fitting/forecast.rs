//! The forecaster's models and features.

use std::sync::Arc;

use crate::methods::forecast::ForecasterBuilder;
pub use crate::methods::forecast::features::{FeatureExtractor, FeatureLayout, Normalisation};
pub use crate::methods::forecast::learned::{ForecastNetwork, KNOTS, LinearFilter};
pub use crate::methods::forecast::model::{ForecastModel, UncheckedForecastModel};
pub use crate::methods::forecast::recurrent::{LatencyModel, SEQUENCE_STEPS, Sequences};
pub use crate::methods::forecast::tracked_points::TrackedPoints;

#[doc(hidden)]
impl ForecasterBuilder {
    /// Uses a model that is not in a profile yet.
    pub fn model(mut self, model: Arc<ForecastModel>) -> Self {
        self.model = Some(model);
        self
    }
}
