//! The paper's FC and LSTM networks (section III.A): from messages and a time ahead to a displacement.

use forerun_infer::{Mlp, Recurrent, Scratch, Standardiser};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::body::body;
use crate::values::curve::{KNOT_SHARES, arc};
use crate::values::{Curve, MAX_INPUTS, Motion, Placement};

/// Velocity, angular velocity and controls. Controls that a game lacks are zero.
const REDUCED_STATE: usize = 6 + MAX_INPUTS;
/// A reduced state and the time ahead.
pub const FC_INPUTS: usize = REDUCED_STATE + 1;
/// How many messages the LSTM reads.
pub const MESSAGES: usize = 3;
/// For each message: a reduced state, its age and the time ahead.
pub const LSTM_INPUTS: usize = MESSAGES * (REDUCED_STATE + 2);
/// The longest message interval and time ahead in training, in seconds (section IV.B).
pub const MAX_TRAINED_HORIZON: f32 = 0.4;
/// The knots of a curve that spans one second, as far as the networks are trained.
const HORIZONS: [f32; 6] = [0.05, 0.1, 0.15, 0.2, 0.3, MAX_TRAINED_HORIZON];

fn write_reduced_state(message: &Motion, frame: &Placement, into: &mut [f32]) {
    frame.local(message.placement.velocity).write_to_slice(into);
    frame.local(message.placement.angular_velocity).write_to_slice(&mut into[3..]);
    into[6..REDUCED_STATE].copy_from_slice(&message.inputs);
}

/// The FC network's inputs, in the message's own frame.
pub fn fc_inputs(message: &Motion, ahead: f32) -> [f32; FC_INPUTS] {
    let mut inputs = [ahead; FC_INPUTS];
    write_reduced_state(message, &body(message), &mut inputs);
    inputs
}

/// The LSTM's inputs: oldest first, all in the frame of the newest.
pub fn lstm_inputs(messages: &[Motion; MESSAGES], ahead: f32) -> [f32; LSTM_INPUTS] {
    let newest = &messages[MESSAGES - 1];
    let mut inputs = [ahead; LSTM_INPUTS];
    for (index, (message, step)) in messages.iter().zip(inputs.chunks_mut(LSTM_INPUTS / MESSAGES)).enumerate() {
        write_reduced_state(message, &body(newest), step);
        let oldest_trained = (MESSAGES - 1 - index) as f32 * MAX_TRAINED_HORIZON;
        step[REDUCED_STATE] = (newest.time.secs_since(message.time) as f32).min(oldest_trained);
    }
    inputs
}

/// A trained network of either kind.
pub trait Layers {
    /// The widths of a row of inputs and of outputs.
    fn widths(&self) -> [usize; 2];
    /// Runs a batch of rows.
    fn run(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut Scratch);
}

impl Layers for Mlp {
    fn widths(&self) -> [usize; 2] {
        [self.inputs(), self.outputs()]
    }

    fn run(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut Scratch) {
        Mlp::run(self, inputs, outputs, scratch);
    }
}

impl Layers for Recurrent {
    fn widths(&self) -> [usize; 2] {
        [self.inputs(), self.outputs()]
    }

    fn run(&self, inputs: &[f32], outputs: &mut [f32], scratch: &mut Scratch) {
        Recurrent::run(self, inputs, outputs, scratch);
    }
}

/// Layers from `I` inputs to `O` outputs, with the scaling at both ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedNetwork<L>", bound(deserialize = "L: Layers + Deserialize<'de>"))]
pub struct ScaledNetwork<L, const I: usize, const O: usize> {
    standardiser: Standardiser,
    layers: L,
    /// The factor that the outputs are multiplied by.
    unit: f32,
}

#[derive(Deserialize)]
struct UncheckedNetwork<L> {
    standardiser: Standardiser,
    layers: L,
    unit: f32,
}

impl<L: Layers, const I: usize, const O: usize> TryFrom<UncheckedNetwork<L>> for ScaledNetwork<L, I, O> {
    type Error = &'static str;

    fn try_from(parts: UncheckedNetwork<L>) -> Result<Self, Self::Error> {
        Self::new(parts.standardiser, parts.layers, parts.unit)
    }
}

impl<L: Layers, const I: usize, const O: usize> ScaledNetwork<L, I, O> {
    /// Checks that the parts fit together.
    pub fn new(standardiser: Standardiser, layers: L, unit: f32) -> Result<Self, &'static str> {
        if standardiser.width() != I || layers.widths() != [I, O] {
            Err("a vehicle network has the wrong number of inputs or outputs")
        } else if !(0.0..=1e6).contains(&unit) {
            Err("a vehicle network's unit is out of range")
        } else {
            Ok(Self { standardiser, layers, unit })
        }
    }

    /// Runs `N` rows. No output is above 100 units, however strange the inputs.
    pub fn run<const N: usize>(&self, mut inputs: [[f32; I]; N], scratch: &mut Scratch) -> [[f32; O]; N] {
        let mut outputs = [[0.0; O]; N];
        self.standardiser.apply(inputs.as_flattened_mut());
        self.layers.run(inputs.as_flattened(), outputs.as_flattened_mut(), scratch);
        outputs.map(|row| row.map(|output| output.clamp(-100.0, 100.0) * self.unit))
    }
}

/// Three layers of 100.
pub type FcNetwork = ScaledNetwork<Mlp, FC_INPUTS, 3>;
/// Two layers of 128 LSTM cells.
pub type LstmNetwork = ScaledNetwork<Recurrent, LSTM_INPUTS, 3>;

impl FcNetwork {
    pub(super) fn curve(&self, message: &Motion, scratch: &mut Scratch) -> Curve {
        curve_through(message, self.run(HORIZONS.map(|ahead| fc_inputs(message, ahead)), scratch))
    }
}

impl LstmNetwork {
    pub(super) fn curve(&self, messages: &[Motion; MESSAGES], scratch: &mut Scratch) -> Curve {
        curve_through(&messages[MESSAGES - 1], self.run(HORIZONS.map(|ahead| lstm_inputs(messages, ahead)), scratch))
    }
}

/// Makes a curve through the predicted displacements. Dead reckoning supplies the orientation, which the networks do
/// not predict, and the path past the horizon that they were trained for.
fn curve_through(message: &Motion, displacements: [[f32; 3]; HORIZONS.len()]) -> Curve {
    let body = body(message);
    let offsets = displacements.map(|displacement| body.orientation * Vec3::from(displacement));
    let [.., before, last] = offsets;
    let [.., time_before, _] = HORIZONS;
    let (step, yaw_rate) = (MAX_TRAINED_HORIZON - time_before, body.angular_velocity.y);
    // The last two points give the velocity half a step before the end, so turn it on by half a step.
    let velocity = arc((last - before) / step, yaw_rate, step / 2.0).1;
    let offset = |knot: usize| match knot {
        0 => Vec3::ZERO,
        _ if knot <= HORIZONS.len() => offsets[knot - 1],
        _ => last + arc(velocity, yaw_rate, KNOT_SHARES[knot] - MAX_TRAINED_HORIZON).0,
    };
    Curve::from_knots(message, 1.0, std::array::from_fn(offset), KNOT_SHARES.map(|time| body.angular_velocity * time))
}

const _: () = assert!(KNOT_SHARES[1] == HORIZONS[0] && KNOT_SHARES[HORIZONS.len()] == MAX_TRAINED_HORIZON);
