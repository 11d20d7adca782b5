//! The vehicle methods' models and features, and what only their training needs.

use glam::Quat;

pub use crate::methods::vehicles::body::body;
pub use crate::methods::vehicles::models::VehicleModels;
pub use crate::methods::vehicles::networks::{
    FcNetwork, Layers, LstmNetwork, MAX_TRAINED_HORIZON, MESSAGES, ScaledNetwork, fc_inputs, lstm_inputs,
};
use crate::methods::vehicles::response::{COLLISION_INPUTS, COLLISION_OUTPUTS};
pub use crate::methods::vehicles::response::{
    COLLISION_STATE_DURATION, CollisionModel, Contact, RESPONSE_SPAN, collision_inputs,
};
pub use crate::seams::obstacles::hull::Hull;
use crate::values::Placement;
use crate::values::math::rotation;

impl Contact {
    /// The point, then the normal.
    pub fn in_plane(&self) -> [[f32; 2]; 2] {
        [self.point.into(), self.normal.into()]
    }
}

/// Where `point` is in the body's frame.
pub fn displacement(body: &Placement, point: [f64; 3]) -> [f32; 3] {
    body.local(body.arm(point.into())).into()
}

/// What the network should put out for a vehicle that was at `own` and is at `later` after this many seconds.
///
/// The outputs are changes per second, so that a response starts exactly at the impact's pose.
pub fn collision_outputs(hull: &Hull, own: &Placement, later: &Placement, after: f32) -> [f32; COLLISION_OUTPUTS] {
    let [x, y, z] = (own.local(own.arm(later.position)) / after).to_array();
    let turn = own.orientation.conjugate() * later.orientation;
    // A rotation has two quaternions, `q` and `-q`. Take the one that integrating the angular velocity reaches without
    // a jump.
    let spun = rotation(own.local(later.angular_velocity) * after);
    let turn = if turn.dot(spun) < 0.0 { -turn } else { turn };
    // Scaled by the diameter, the quaternion's change is about how far the corners swing.
    let turn = (turn - Quat::IDENTITY) * (2.0 * hull.radius() / after);
    [x, y, z, turn.x, turn.y, turn.z, turn.w]
}

/// Turns an example into the same collision with left and right exchanged.
pub fn mirror_collision(inputs: &mut [f32; COLLISION_INPUTS], outputs: &mut [f32; COLLISION_OUTPUTS]) {
    [0, 4, 5, 6, 8, 10, 12].into_iter().for_each(|index| inputs[index] = -inputs[index]);
    [0, 4, 5].into_iter().for_each(|index| outputs[index] = -outputs[index]);
}
