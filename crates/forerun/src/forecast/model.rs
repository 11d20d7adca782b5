//! What `fit` learns for tracked points.

use forerun_infer::Cell;
use serde::{Deserialize, Serialize};

use super::Method;
use super::learned::Network;
use super::recurrent::LatencyModel;
use crate::profile::HAS_PAPERS;

/// Everything that `fit` learned for tracked points. The default holds nothing, and forecasts adaptively.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct ForecastModel {
    pub(super) network: Option<Network>,
    pub(super) latency_models: Vec<LatencyModel>,
}

/// A [`ForecastModel`] before it is checked.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Parts {
    /// Absent if it did not beat the adaptive forecast on held-out play.
    pub network: Option<Network>,
    /// The paper's networks, if they were asked for.
    #[cfg_attr(forerun_without_papers, serde(skip))]
    pub latency_models: Vec<LatencyModel>,
}

impl TryFrom<Parts> for ForecastModel {
    type Error = &'static str;

    fn try_from(Parts { network, latency_models }: Parts) -> Result<Self, Self::Error> {
        if !network.iter().all(Network::is_valid) {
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
        match (method, cell(method)) {
            (Method::Learned, _) => self.network.is_some(),
            (_, Some(cell)) => self.latency_models.iter().any(|model| model.network.cell() == cell),
            _ => true,
        }
    }
}

/// The recurrent unit that a method runs, if any.
pub(super) fn cell(method: Method) -> Option<Cell> {
    match method {
        Method::Gru if HAS_PAPERS => Some(Cell::Gru),
        Method::Lstm if HAS_PAPERS => Some(Cell::Lstm),
        _ => None,
    }
}
