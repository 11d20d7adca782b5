//! Samples as a receiver got them, and what the networks would be asked about each.

use glam::{DVec3, Mat3, Quat, Vec3};

use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::codec::KindCodec;
use crate::protocol::wire::mixture::{AxisCoder, Mixture};
use crate::protocol::wire::pose::Question;
use crate::protocol::wire::quantiser::{Codes, Grid};
use crate::protocol::wire::update::Update;
use crate::seams::predict::sampled::{History, SampleFeatures, TERMS};
use crate::values::course::{Course, RATES};
use crate::values::{EntityId, Freedom, Time};

/// One sample, for `fit` to learn from.
#[derive(Clone, Debug)]
pub struct ReceivedSample {
    /// Whose it is.
    pub entity: EntityId,
    /// The history that its curve came from, which ends with it.
    own: History,
    /// The history that it was coded against.
    before: History,
    grid: Grid,
    position: [i64; 3],
    angles: [i32; 3],
}

/// A curve before its network has corrected it. Each pair is for position and for rotation.
#[derive(Clone, Debug)]
pub struct PlainCurve {
    /// The sample's time.
    pub time: Time,
    /// Its position.
    pub position: DVec3,
    /// Its orientation.
    pub orientation: Quat,
    /// Seconds since the pose before.
    pub lead_in_s: f32,
    /// The grid's steps.
    pub steps: [f32; 2],
    /// From the network's axes.
    pub to_world: Quat,
    /// The built-in terms.
    pub terms: [[Vec3; TERMS]; 2],
    /// What a unit of output adds to each.
    pub units: [[f32; TERMS]; 2],
    freedom: Freedom,
}

/// Three coordinates of a sample, before their network has given its odds.
#[derive(Clone, Debug)]
pub struct Odds {
    /// The built-in mixture.
    pub prior: Mixture,
    /// What [`Mixture::correct`] takes.
    pub maps: [Mat3; 3],
    /// For each axis that is coded, how far it lay from its centre.
    pub misses: [Option<f32>; 3],
}

impl PlainCurve {
    /// The rotation vector that would turn the sample to `orientation`, the short way round.
    pub fn turn_to(&self, orientation: Quat) -> Vec3 {
        self.freedom.turn_between(self.orientation, orientation)
    }
}

/// How much each term adds to a curve `seconds` after its sample.
pub fn weights_after(seconds: f32, span: f32) -> [f32; TERMS] {
    let of_rate = |knot: usize| {
        let rates = std::array::from_fn(|index| if index == knot { Vec3::X } else { Vec3::ZERO });
        Course { rates, ..Course::default() }.at(seconds, span).0.x
    };
    std::array::from_fn(|term| if (1..=RATES).contains(&term) { of_rate(term - 1) } else { f32::from(term == 0) })
}

/// The same, this `share` of the way back to the pose before.
pub fn weights_before(share: f32) -> [f32; TERMS] {
    [1.0, 0.0, 0.0, 0.0, 0.0, share, share * share, share * share * share]
}

impl ReceivedSample {
    pub(super) fn new(codec: &KindCodec, update: &Update, own: &Baseline, before: &Baseline) -> Self {
        Self {
            entity: update.identity.entity,
            own: own.own_history(codec),
            before: before.history(codec, update),
            grid: update.grid(codec),
            position: update.codes.position,
            angles: update.codes.angles,
        }
    }

    /// The sizes of the last acceleration, and of the angular one.
    pub fn accelerations(&self) -> [f32; 2] {
        self.own.trends.map(|trend| trend.changes[0].length())
    }

    /// Replaces `inputs` by the curve network's.
    pub fn curve(&self, features: &SampleFeatures, span: f32, inputs: &mut Vec<f32>) -> PlainCurve {
        let (history, to_world) = (&self.own, features.to_world(&self.own));
        features.describe(history, to_world, inputs);
        PlainCurve {
            time: history.newest.time,
            position: history.newest.position,
            orientation: history.newest.orientation,
            lead_in_s: history.gaps[0],
            steps: history.steps,
            to_world,
            terms: history.terms(span),
            units: history.units(features, span),
            freedom: history.freedom,
        }
    }

    /// Replaces `inputs` by those of the network for the angles (stage 0) or the position (stage 1).
    pub fn odds(&self, stage: usize, features: &SampleFeatures, inputs: &mut Vec<f32>) -> Odds {
        let question = Question::new(&self.before, self.grid, self.own.newest.time, Some(features));
        let (mut codes, mut misses) =
            (Codes { position: self.position, angles: self.angles, ..Codes::default() }, [None; 3]);
        let (prior, (maps, context)) = if stage == 0 {
            question.code_angles(&mut misses, &mut codes);
            (question.angle_prior(), question.angle_context())
        } else {
            question.code_position(&mut misses, &mut codes);
            (question.position_prior(), question.position_context(&codes))
        };
        features.describe(&self.before, question.to_world, inputs);
        inputs.extend_from_slice(&context);
        Odds { prior, maps, misses }
    }
}

impl AxisCoder for [Option<f32>; 3] {
    fn code(&mut self, axis: usize, centre: f64, value: i64) -> i64 {
        self[axis] = Some((value as f64 - centre) as f32);
        value
    }
}
