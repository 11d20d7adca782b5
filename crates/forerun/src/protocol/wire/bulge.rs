//! A sample's correction to the turn that leads to it, for a flick that began between two samples.
//!
//! It is only for drawing. Nothing is coded against it, and a viewer may get the sample without it.

use glam::Vec3;

use super::coder::Coder;
use super::entropy::{Context, EntropyModel, lead, size_class};
use super::part::Part;
use super::quantiser::Grid;
use super::residuals::field;
use super::update::Identity;
use crate::values::Freedom;
use crate::values::math::nearest;

/// Its steps are this many of the grid's.
const STEP: f32 = 4.0;
/// A sample whose angles missed by fewer of the grid's steps than this has none, and pays nothing to say so.
const LEAST_SURPRISE: f32 = 6.0;

/// The turn that is added halfway from the sample before, in steps about the world's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bulge(pub [i8; 3]);

impl Bulge {
    pub fn new(grid: &Grid, turn: Vec3) -> Self {
        Self((turn / (STEP * grid.angle())).to_array().map(|steps| nearest(steps) as i8))
    }

    pub fn turn(self, grid: &Grid) -> Vec3 {
        Vec3::from(self.0.map(f32::from)) * (STEP * grid.angle())
    }

    /// `miss` is how many steps the sample's angles were from where they were expected.
    pub fn code(&mut self, coder: &mut dyn Coder, entropy: &EntropyModel, identity: &Identity, miss: Vec3) {
        Part::Orientation.begin(coder);
        let (kind, size) = (Some(identity.kind), size_class(miss.length() as i64));
        let has_any = miss.length() >= LEAST_SURPRISE
            && entropy.code(coder, kind, &Context::count(field::HAS_BULGE, [0, size]), (self.0 != [0; 3]).into()) != 0;
        for (axis, code) in (0..).zip(&mut self.0) {
            let leads = [lead(miss.y / 4.0) * i8::from(axis == 1), 0, 0, 0];
            let context = Context { leads, unsigned: false, ..Context::count(field::BULGE, [2, axis, size]) };
            let is_coded = has_any && (axis == 1 || identity.freedom > Freedom::Yaw);
            *code = if is_coded { entropy.code(coder, kind, &context, (*code).into()) as i8 } else { 0 };
        }
    }
}
