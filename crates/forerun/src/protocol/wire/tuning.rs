//! What `fit` learns about making and coding updates.

use serde::{Deserialize, Serialize};

use super::entropy::EntropyModel;
use super::quantiser::StepRatios;
use crate::seams::predict::tracker::Windows;

/// How updates are made and coded for one predictor.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coding {
    /// The predictor's name.
    pub predictor: String,
    /// The sender's settings.
    pub tuning: Tuning,
    /// The entropy coder's tables.
    #[serde(rename = "odds")]
    pub entropy: EntropyModel,
}

/// The fitted numbers that decide when an update is made and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// For the estimates.
    pub windows: Windows,
    /// The quantiser's steps.
    pub steps: StepRatios,
    /// Seconds ahead at which the sender also checks the error in position.
    pub lookahead: f32,
    /// Likewise for orientation.
    pub angle_lookahead: f32,
}

impl Default for Tuning {
    /// Looking about one latency ahead sends an update as soon as it is sure to be needed.
    fn default() -> Self {
        Self { windows: Windows::default(), steps: StepRatios::default(), lookahead: 0.07, angle_lookahead: 0.04 }
    }
}

impl Coding {
    /// The one that was fitted for `predictor`, or else the first.
    pub(crate) fn for_predictor<'a>(codings: &'a [Self], predictor: &str) -> Option<&'a Self> {
        codings.iter().find(|coding| coding.predictor == predictor).or(codings.first())
    }
}

impl Tuning {
    /// The default for a kind that is sent as samples. Drawing through several of them averages their rounding.
    pub fn for_samples() -> Self {
        Self { steps: StepRatios { position: 0.56, angle: 0.46, ..StepRatios::default() }, ..Self::default() }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let Windows { velocity, acceleration, trend } = self.windows;
        let seconds = [velocity, acceleration, trend, self.lookahead, self.angle_lookahead];
        seconds.iter().all(|value| (0.0..=100.0).contains(value)) && self.steps.is_valid()
    }
}
