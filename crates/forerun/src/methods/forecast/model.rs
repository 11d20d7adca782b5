//! What `fit` learns for tracked points.

use std::sync::Arc;

use forerun_infer::Cell;
use serde::{Deserialize, Serialize};

use super::Method;
use super::learned::ForecastNetwork;
use super::recurrent::LatencyModel;
use crate::profile::Key;

pub(crate) const SECTION: Key<Option<Arc<ForecastModel>>> = Key::new("forecast");
/// Branching on this constant lets the compiler drop the recurrent networks when their feature is off.
pub(super) const HAS_RECURRENT: bool = cfg!(feature = "forecast-recurrent");

/// Everything that `fit` learned for tracked points. The default holds nothing, and forecasts adaptively.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedForecastModel")]
pub struct ForecastModel {
    pub(super) network: Option<ForecastNetwork>,
    pub(super) latency_models: Vec<LatencyModel>,
}

/// A [`ForecastModel`] before it is checked.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct UncheckedForecastModel {
    /// Absent if it did not beat the adaptive forecast on held-out play.
    pub network: Option<ForecastNetwork>,
    /// The paper's networks, if they were asked for.
    #[cfg_attr(not(feature = "forecast-recurrent"), serde(skip))]
    pub latency_models: Vec<LatencyModel>,
}

impl TryFrom<UncheckedForecastModel> for ForecastModel {
    type Error = &'static str;

    fn try_from(
        UncheckedForecastModel { network, latency_models }: UncheckedForecastModel,
    ) -> Result<Self, Self::Error> {
        if !network.iter().all(ForecastNetwork::is_valid) {
            return Err("the forecasting network has the wrong shape or a number out of range");
        }
        if !latency_models.iter().all(LatencyModel::is_valid) {
            return Err("a recurrent forecasting network has the wrong shape or a number out of range");
        }
        Ok(Self { network, latency_models })
    }
}

impl ForecastModel {
    /// Whether a forecaster with this model can run the method.
    pub fn supports(&self, method: Method) -> bool {
        let has_cell = |cell| self.latency_models.iter().any(|model| model.network.cell() == cell);
        match method {
            Method::Learned | Method::Network => self.network.is_some(),
            Method::Gru | Method::Lstm => cell(method).is_some_and(has_cell),
            _ => true,
        }
    }
}

/// The recurrent unit that a method runs, if any.
pub(super) fn cell(method: Method) -> Option<Cell> {
    match method {
        Method::Gru if HAS_RECURRENT => Some(Cell::Gru),
        Method::Lstm if HAS_RECURRENT => Some(Cell::Lstm),
        _ => None,
    }
}
