//! Finds the point that a tracked object turns about, such as the wrist behind a controller.
//!
//! If a point sits at `lever` from a pivot that moves smoothly, its acceleration is close to `R̈ · lever`. Running least
//! squares on that gives the lever, whatever the grip and the game's own offset.

use glam::{Mat3, Vec3};

use super::history::History;

/// The time constant of the running sums, in seconds.
const TIME_CONSTANT: f32 = 1.5;
/// Regularises the lever towards zero until the object has rotated enough to measure it.
const RIDGE: f32 = 8.0;
/// Metres.
const MAX_LEVER: f32 = 1.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pivot {
    /// The rotations at the two samples before the newest, older first.
    earlier: [Mat3; 2],
    normal: Mat3,
    moment: Vec3,
}

impl Pivot {
    pub const NEW: Self = Self { earlier: [Mat3::IDENTITY; 2], normal: Mat3::ZERO, moment: Vec3::ZERO };

    /// Takes in the history's newest sample.
    pub fn observe(&mut self, history: &History) {
        let Some(orientation) = history.orientation() else { return };
        let rotation = Mat3::from_quat(orientation.as_quat());
        if let [.., first, second, third] = history.values() {
            let bend = (first.linear - 2.0 * second.linear + third.linear).as_vec3();
            let turn = self.earlier[0] - self.earlier[1] * 2.0 + rotation;
            let normal = turn.transpose() * turn;
            // Each sample is normalised by its size, so that one violent swing does not dominate the fit.
            let size = bend.length_squared() + 0.01 * (normal.x_axis.x + normal.y_axis.y + normal.z_axis.z) + 1e-6;
            let kept = 1.0 - history.interval() as f32 / TIME_CONSTANT;
            // The tiny constants stop a still object's sums from decaying to subnormal numbers, which are slow.
            self.normal = self.normal * kept + normal * (1.0 / size) + Mat3::from_cols_array(&[1e-12; 9]);
            self.moment = self.moment * kept + turn.transpose() * bend / size + 1e-12;
        }
        self.earlier = [self.earlier[1], rotation];
    }

    /// The rotation at the newest sample.
    pub fn rotation(&self) -> Mat3 {
        self.earlier[1]
    }

    /// From the pivot to the point, in the world frame.
    pub fn lever(&self) -> Vec3 {
        let lever = (self.normal + Mat3::from_diagonal(Vec3::splat(RIDGE))).inverse() * self.moment;
        self.rotation() * lever.clamp_length_max(MAX_LEVER)
    }
}
