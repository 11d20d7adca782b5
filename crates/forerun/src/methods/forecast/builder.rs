//! Configures a forecaster.

use std::sync::Arc;

use super::model::{ForecastModel, SECTION};
use super::{ForecastError, Forecaster, Method};
use crate::profile::Profile;

/// Settings for a [`Forecaster`], from [`Forecaster::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ForecasterBuilder {
    points: usize,
    pub(crate) model: Option<Arc<ForecastModel>>,
    method: Option<Method>,
    bones: Option<Vec<[usize; 2]>>,
}

impl ForecasterBuilder {
    pub(super) fn new(points: usize) -> Self {
        Self { points, model: None, method: None, bones: None }
    }

    /// Uses what `fit` learned of tracked points, if the profile has any. Forecasters share its model.
    pub fn profile(mut self, profile: &Profile) -> Self {
        self.model = profile.shared.get(&SECTION).cloned().flatten();
        self
    }

    /// Chooses the method. The default is [`Method::Learned`] if the profile has a network, else [`Method::Adaptive`].
    pub fn method(mut self, method: Method) -> Self {
        self.method = Some(method);
        self
    }

    /// Names the pairs of points that stay the same distance apart. Their lengths are measured from the samples.
    ///
    /// Without this, forerun's own four methods find the bones themselves and the other methods have none. An
    /// empty list turns bones off.
    pub fn bones(mut self, bones: &[[usize; 2]]) -> Self {
        self.bones = Some(bones.to_vec());
        self
    }

    /// Makes the forecaster.
    ///
    /// # Errors
    /// If the number of points or a method's setting is out of range, the method needs a network that the profile lacks,
    /// or the bones name an unknown point or close a loop.
    pub fn build(self) -> Result<Forecaster, ForecastError> {
        let model = self.model.unwrap_or_default();
        let best = if model.supports(Method::Learned) { Method::Learned } else { Method::Adaptive };
        let method = self.method.unwrap_or(best).validate()?;
        if !model.supports(method) {
            return Err(ForecastError::NotFitted(method));
        }
        let bones = self.bones.or_else(|| (!method.is_stabilised()).then(Vec::new));
        Forecaster::new(self.points, model, method, bones.as_deref())
    }
}
