//! The peers from `forerun-compare`, and the settings that each is swept over.

use std::fmt;

use anyhow::Result;
use forerun_compare::peers::{DeltaSnapshots, Dis, Model, Peer, Reckoning, Snapshots};
use forerun_lab::Link;
use forerun_trace::Trace;

use crate::evaluator::{Method, RunOutput};

/// Snapshot rates to try. Each period is a whole number of 60 Hz ticks.
const RATES_HZ: [f64; 8] = [60.0, 30.0, 20.0, 15.0, 12.0, 10.0, 7.5, 5.0];
const COARSER_CELLS_M: [f64; 4] = [0.01, 0.025, 0.05, 0.075];
const THRESHOLDS_M: [f64; 7] = [0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6];
const THRESHOLDS_DEG: [f64; 2] = [3.0, 10.0];

#[derive(Clone, Copy)]
pub struct Modelled(pub Model);

impl Modelled {
    pub fn at_defaults(peer: Peer) -> Self {
        Self(peer.at_defaults(&Link::default()))
    }

    /// Every setting that keeps the delay.
    pub fn sweep(self) -> Vec<Self> {
        let variants: Vec<Model> = match self.0 {
            Model::Snapshots(current) => {
                let coarser = COARSER_CELLS_M
                    .into_iter()
                    .filter(|&cell| current.scheme.rounds_position() && cell > current.cell_m);
                let at_each_precision = |cell_m| {
                    let with = move |&rotation_bits| Model::Snapshots(Snapshots { cell_m, rotation_bits, ..current });
                    current.scheme.rotation_bits().iter().map(with)
                };
                std::iter::once(current.cell_m).chain(coarser).flat_map(at_each_precision).collect()
            }
            Model::Dis(current) => {
                let with =
                    |reckoning, angle_tolerance_deg| Model::Dis(Dis { reckoning, angle_tolerance_deg, ..current });
                Reckoning::ALL
                    .into_iter()
                    .flat_map(|reckoning| THRESHOLDS_DEG.map(|degrees| with(reckoning, degrees)))
                    .collect()
            }
            Model::DeltaSnapshots(_) => vec![self.0],
        };
        variants.into_iter().flat_map(|model| Self(model).series()).collect()
    }

    /// The same at each rate or threshold, from accurate and costly to rough and cheap.
    pub fn series(self) -> Vec<Self> {
        match self.0 {
            Model::Snapshots(current) => {
                RATES_HZ.map(|rate_hz| Self(Model::Snapshots(Snapshots { rate_hz, ..current }))).into()
            }
            Model::Dis(current) => {
                THRESHOLDS_M.map(|tolerance_m| Self(Model::Dis(Dis { tolerance_m, ..current }))).into()
            }
            Model::DeltaSnapshots(current) => {
                RATES_HZ.map(|rate_hz| Self(Model::DeltaSnapshots(DeltaSnapshots { rate_hz, ..current }))).into()
            }
        }
    }
}

impl fmt::Display for Modelled {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let cm = |metres: f64| (metres * 1e3).round() / 10.0;
        match self.0 {
            Model::Snapshots(current) if current.scheme.rounds_position() => {
                write!(out, "{} Hz, {} cm cells", current.rate_hz, cm(current.cell_m))?;
                let swept = current.rotation_bits.filter(|_| current.scheme.rotation_bits().len() > 1);
                swept.iter().try_for_each(|bits| write!(out, ", {bits} bits"))
            }
            Model::Snapshots(current) => write!(out, "{} Hz", current.rate_hz),
            Model::Dis(current) => {
                let reckoning = format!("{:?}", current.reckoning).to_lowercase();
                write!(out, "{reckoning}, {} cm, {}°", cm(current.tolerance_m), current.angle_tolerance_deg)
            }
            Model::DeltaSnapshots(current) => {
                write!(out, "{} Hz, {} cm cells, {}°", current.rate_hz, cm(current.cell_m), current.angle_step_deg)
            }
        }
    }
}

impl Method for Modelled {
    fn key(&self) -> String {
        format!("{:?}", self.0)
    }

    fn play(&self, trace: &Trace, link: Link) -> Result<RunOutput> {
        let playout = self.0.run(trace, link);
        let up = playout.acknowledgements.iter().map(|&bytes| (bytes, false));
        Ok(RunOutput {
            packets: playout.packets.iter().map(|&bytes| (bytes, true)).chain(up).collect(),
            updates: playout.updates.len() as u64,
            delay: self.0.delay(),
            has_drawn_times: false,
            shown: playout.shown,
        })
    }
}
