//! The snapshot netcode, with the settings that a search tunes.

use std::fmt;

use anyhow::Result;
use forerun_compare::peers::{DeltaSnapshots, Model};
use forerun_lab::Link;
use forerun_trace::Trace;

use crate::evaluator::{Method, RunOutput};
use crate::models::Modelled;
use crate::search::{Goal, Tunable, three_digits};

#[derive(Clone, Copy)]
pub struct SnapshotSetting(DeltaSnapshots);

impl SnapshotSetting {
    /// Where a search for `goal` starts. Rounding to these grids uses about half of it.
    pub fn near(Goal([error_cm, _, angle_deg, _]): Goal, delay_ms: u64) -> Self {
        Self(DeltaSnapshots { delay_ms, ..DeltaSnapshots::at_defaults(&Link::default()) })
            .with_tolerances(error_cm, angle_deg)
    }

    pub fn model(self) -> Modelled {
        Modelled(Model::DeltaSnapshots(self.0))
    }
}

impl Tunable for SnapshotSetting {
    fn tolerances(&self) -> [f64; 2] {
        [100.0 * self.0.cell_m, self.0.angle_step_deg]
    }

    /// They are rounded as a table shows them.
    fn with_tolerances(&self, cm: f64, degrees: f64) -> Self {
        let cell_m = (10.0 * cm.clamp(0.1, 500.0)).round() / 1e3;
        Self(DeltaSnapshots { cell_m, angle_step_deg: three_digits(degrees.clamp(0.1, 60.0)), ..self.0 })
    }

    fn with_rate(&self, rate_hz: f64) -> Self {
        Self(DeltaSnapshots { rate_hz, ..self.0 })
    }
}

impl fmt::Display for SnapshotSetting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.model().fmt(out)
    }
}

impl Method for SnapshotSetting {
    fn key(&self) -> String {
        self.model().key()
    }

    fn play(&self, trace: &Trace, link: Link) -> Result<RunOutput> {
        self.model().play(trace, link)
    }
}
