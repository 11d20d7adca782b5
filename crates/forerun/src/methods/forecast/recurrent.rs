//! The GRU and LSTM of the paper's section 7: 60 samples of one axis in, one value out, and a network for each latency.

use forerun_infer::{Cell, Recurrent, Scratch};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::features::FeatureLayout;
use super::tracked_points::TrackedPoints;

/// The length of a sequence.
pub const SEQUENCE_STEPS: usize = 60;

/// How a history becomes three sequences, one for each axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sequences {
    /// The seconds in a step.
    pub step: f32,
    /// The speed, in metres a second, that velocities are divided by.
    pub speed: f32,
}

impl Sequences {
    /// How many samples each history must keep.
    pub const SAMPLES: usize = 4 * SEQUENCE_STEPS;

    /// Each step's velocity, oldest first. With positions as inputs, a network would have to learn each part of the
    /// room separately.
    pub fn extract(self, tracked: &TrackedPoints, point: usize) -> [[f32; SEQUENCE_STEPS]; 3] {
        let (history, step) = (tracked.history(point), f64::from(self.step));
        let mut axes = [[0.0; SEQUENCE_STEPS]; 3];
        let mut later = DVec3::ZERO;
        for (back, past) in history.look_back((1..=SEQUENCE_STEPS).map(|back| back as f64 * step)).enumerate() {
            let velocity = ((later - past.change.linear) / step).as_vec3() / self.speed;
            axes.iter_mut().zip(velocity.to_array()).for_each(|(axis, value)| axis[SEQUENCE_STEPS - 1 - back] = value);
            later = past.change.linear;
        }
        axes
    }
}

/// A network for one latency. It gives the mean velocity over that time, in the unit of its sequences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LatencyModel {
    /// Seconds.
    pub latency: f32,
    /// How its inputs are sampled and scaled.
    pub sequences: Sequences,
    /// The GRU or LSTM.
    pub network: Recurrent,
}

impl LatencyModel {
    pub(super) fn is_valid(&self) -> bool {
        (1e-3..=1.0).contains(&self.latency)
            && (FeatureLayout::STEPS[0]..=FeatureLayout::STEPS[1]).contains(&self.sequences.step)
            && (1e-3..=1e3).contains(&self.sequences.speed)
            && self.network.inputs() == SEQUENCE_STEPS
            && self.network.outputs() == 1
    }
}

/// The point's mean velocity over the next `ahead` seconds, from the network whose latency is nearest.
pub(super) fn velocity(
    models: &[LatencyModel],
    cell: Cell,
    tracked: &TrackedPoints,
    point: usize,
    ahead: f64,
    scratch: &mut Scratch,
) -> DVec3 {
    let distance = |model: &LatencyModel| (f64::from(model.latency) - ahead).abs();
    let models = models.iter().filter(|model| model.network.cell() == cell);
    models.min_by(|a, b| distance(a).total_cmp(&distance(b))).map_or(DVec3::ZERO, |model| {
        let mut velocity = [0.0; 3];
        model.network.run(model.sequences.extract(tracked, point).as_flattened(), &mut velocity, scratch);
        DVec3::from(velocity.map(f64::from)) * f64::from(model.sequences.speed)
    })
}
