//! What a profile learns about one kind's samples, and the curve through a history.

use forerun_infer::Mlp;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::features::SampleFeatures;
use super::history::History;
use crate::seams::predict::Workspace;
use crate::values::course::Course;
use crate::values::{Curve, Freedom, Placement};

/// The vectors that make a curve's position, or its rotation: the offset from the sample, the four rates of a
/// course, and the three terms of its lead-in.
pub const TERMS: usize = 8;

/// The networks that correct the built-in formulas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleModel {
    /// What they see.
    pub features: SampleFeatures,
    /// Seconds by which a course's times are multiplied.
    pub span: f32,
    /// For the curve through a history.
    pub curve: Mlp,
    /// For the odds of the next orientation, and then of the next position.
    pub odds: [Mlp; 2],
}

impl History {
    /// The built-in terms for position and for rotation.
    pub fn terms(&self, span: f32) -> [[Vec3; TERMS]; 2] {
        [0, 1].map(|channel| self.trends[channel].terms(&self.gaps, span))
    }

    /// For each of those terms, what one unit of a network's output adds.
    pub fn units(&self, features: &SampleFeatures, span: f32) -> [[f32; TERMS]; 2] {
        [0, 1].map(|channel| {
            let (step, unit, gap) = (self.steps[channel] / 4.0, features.accelerations[channel], self.gaps[0]);
            let rate = |share: f32| unit * (gap / 4.0 + share * span);
            let bend = step + unit * gap * gap / 4.0;
            [step, rate(0.02), rate(0.06), rate(0.1), rate(0.15), bend, bend, bend]
        })
    }

    /// The curve from the newest pose on, with the way that it came there.
    pub fn curve(mut self, model: Option<&SampleModel>, workspace: &mut Workspace) -> Curve {
        if model.is_none() {
            self.estimate();
            self.trends[1].hedge(self.freedom == Freedom::Look);
        }
        let span = model.map_or(1.0, |model| model.span);
        let mut terms = self.terms(span);
        if let Some(SampleModel { features, curve, .. }) = model {
            let (to_world, mut outputs) = (features.to_world(&self), [0.0; 6 * TERMS]);
            features.describe(&self, to_world, &mut workspace.inputs);
            curve.run(&workspace.inputs, &mut outputs, &mut workspace.scratch);
            let (units, outputs) = (self.units(features, span), outputs.as_chunks().0);
            for ((term, unit), &output) in terms.as_flattened_mut().iter_mut().zip(units.as_flattened()).zip(outputs) {
                *term += to_world * Vec3::from(output) * *unit;
            }
        }
        let origin = Placement {
            position: self.newest.position + terms[0][0].as_dvec3(),
            orientation: self.freedom.turn(self.newest.orientation, terms[1][0]),
            ..Placement::default()
        };
        let courses = terms.map(|[_, rates @ .., a, b, c]| Course { rates, lead_in: [a, b, c] });
        Curve::inferred(self.newest.time, origin, self.freedom, [self.gaps[0], span], courses)
    }
}
