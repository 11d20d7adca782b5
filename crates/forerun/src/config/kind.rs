//! One kind's settings, joined with what the profile learned for it.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_6};
use std::sync::Arc;
use std::time::Duration;

use super::replication::Selection;
use super::sections::{CODINGS, FLOORS, JOINTS, PREDICTOR, SAMPLES};
use super::table::{self, Inputs};
use super::{ConfigError, Limits, Replication};
use crate::profile::{Profile, Sections};
use crate::protocol::joints::packed::JointCodec;
use crate::protocol::limits::SAMPLE_LEAD_S;
use crate::protocol::wire::channels::Format;
use crate::protocol::wire::codec::KindCodec;
use crate::protocol::wire::schema::{SAMPLED, Schema};
use crate::protocol::wire::tuning::{Coding, Tuning};
use crate::seams::blend::Blender;
use crate::seams::obstacles::clearance::Outline;
use crate::seams::obstacles::floors::FloorMap;
use crate::seams::predict::batch::Sample;
use crate::seams::predict::{Parts, Prediction, Predictor};
use crate::values::rig::HAS_RIGS;
use crate::values::{ChannelId, Delay, Kind};

/// About how long an update takes to arrive and be blended in.
const ARRIVAL_S: f32 = 0.1;
/// Samples wait for each other for this share of the delay, which leaves the rest for the trip, and at most this long.
const BEAT_SHARE: f32 = 0.55;
const LONGEST_BEAT_S: f32 = 0.125;
/// The same for a kind with a rig, whose hands turn too sharply for long gaps, and the least and the most seconds.
const RIG_BEAT_SHARE: f32 = 0.3;
const RIG_BEATS_S: [f32; 2] = [0.03, 0.045];
/// A rig's joints are taken to be this many metres from its entity, whose own turn swings them by as much.
const RIG_RADIUS: f32 = 1.0;
/// The default bounds on a rewound pose, in metres and radians: in the present, and with a delay that hides the
/// latency.
const REWIND_BOUNDS: [[f32; 2]; 2] = [[1.0, FRAC_PI_2], [0.25, FRAC_PI_6]];
/// The true path is kept to within this share of a bound, and to a centimetre and about half a degree.
const TRAIL_SLACK_SHARE: f32 = 0.02;
const MOST_TRAIL_SLACK: f32 = 0.01;

#[derive(Debug)]
pub(crate) struct KindRules {
    /// Its index in the config.
    pub index: usize,
    /// That of its schema.
    pub schema: u16,
    pub settings: Replication,
    /// For updates that carry a curve. A kind that is sent as samples has one only for `forerun predict`.
    pub prediction: Prediction,
    pub blender: Arc<dyn Blender>,
    /// Whether the blender may ask for the update before the one drawn. The default one does not.
    pub looks_back: bool,
    pub floors: Arc<Vec<FloorMap>>,
    pub outline: Box<dyn Outline>,
    pub codec: KindCodec,
    /// The share of an update's travel time that the receivers' delay hides, from 0 to 1.
    pub hidden_latency: f32,
    /// How long samples may wait for each other, so that they leave in one packet.
    pub beat: Duration,
    pub rewind_bound: [f32; 2],
}

impl KindRules {
    pub fn new(
        (index, kind): (usize, Kind),
        settings: &Replication,
        profile: Option<&Profile>,
        limits: &Limits,
    ) -> Result<Self, ConfigError> {
        let (empty, is_one_way) = (Sections::default(), limits.one_way_latency.is_some());
        let sections = profile.and_then(|profile| profile.for_kind(kind)).unwrap_or(&empty);
        let inputs = Inputs { sections, obstacles: settings.obstacles.clone() };
        let prediction = match (&settings.predictor, sections.get(&PREDICTOR)) {
            (Selection::Given(predictor), _) => Prediction::Fixed(Arc::clone(predictor)),
            (Selection::Named(name), _) | (Selection::Default, Some(name)) => table::predictor(name, &inputs)?,
            (Selection::Default, None) => Prediction::Adaptive,
        };
        let (blender, looks_back) = match &settings.blender {
            Selection::Given(blender) => (Arc::clone(blender), true),
            Selection::Named(name) => (table::blender(name, sections)?, name != "smooth"),
            Selection::Default => (table::blender("smooth", sections)?, false),
        };
        let hull = table::hull(sections).filter(|_| settings.shape.is_none() && settings.obstacles.is_some());
        let model = sections.get(&SAMPLES).cloned().flatten();
        let codings = sections.get(&CODINGS).map_or(&[][..], Vec::as_slice);
        let sample_coding = codings.iter().find(|coding| coding.predictor == SAMPLED);
        let is_sampled = match &settings.predictor {
            Selection::Named(name) if name == SAMPLED && is_one_way => {
                return Err(ConfigError::Conflict("samples need acknowledgements, which a one-way link lacks"));
            }
            Selection::Named(name) => name == SAMPLED,
            // A profile of format 1 learned only curves, and keeps to them.
            Selection::Default => !is_one_way && (sample_coding.is_some() || sections.get(&PREDICTOR).is_none()),
            Selection::Given(_) => false,
        };
        let sample = is_sampled.then_some(if model.is_some() { Sample::Trained } else { Sample::Plain });
        let Coding { tuning, entropy, .. } = match is_sampled {
            true => {
                sample_coding.cloned().unwrap_or_else(|| Coding { tuning: Tuning::for_samples(), ..Coding::default() })
            }
            false => Coding::for_predictor(codings, prediction.name()).cloned().unwrap_or_default(),
        };
        let own_parts = prediction.own().map_or(Parts::VELOCITIES, Predictor::parts);
        let delay_s = match settings.delay {
            Delay::Fixed(delay) => delay.as_secs_f32(),
            Delay::Automatic => ARRIVAL_S,
        };
        let channels =
            settings.channels().map(|(name, channel)| Format::new(ChannelId::named(name), channel)).collect();
        let joints = joint_codec(settings.joint_count(), settings.joint_bytes(limits.packet_size), profile);
        let beat_s = match (settings.rig.is_some(), is_sampled) {
            (true, _) => (RIG_BEAT_SHARE * delay_s).clamp(RIG_BEATS_S[0], RIG_BEATS_S[1]),
            (false, true) => (BEAT_SHARE * delay_s).min(LONGEST_BEAT_S),
            (false, false) => 0.0,
        };
        Ok(Self {
            index,
            schema: 0,
            settings: settings.clone(),
            prediction,
            blender,
            looks_back,
            floors: sections.get(&FLOORS).cloned().unwrap_or_default(),
            outline: hull.unwrap_or_else(|| Box::new(settings.shape.unwrap_or_default().spheres())),
            codec: KindCodec {
                tuning,
                entropy,
                extras: settings.extras.clone(),
                channels,
                joints,
                own_parts,
                sample,
                model,
            },
            hidden_latency: (delay_s / ARRIVAL_S).min(1.0),
            rewind_bound: settings.rewind_bound.unwrap_or(REWIND_BOUNDS[usize::from(delay_s >= ARRIVAL_S)]),
            beat: Duration::from_secs_f32(beat_s),
        })
    }

    /// Whether receivers keep its guesses to what is likely. A published blender, or a game's own, is left as it is.
    pub fn is_restrained(&self) -> bool {
        !self.looks_back
    }

    /// How far ahead of their states its samples are.
    pub fn lead_s(&self) -> f32 {
        if self.codec.sample.is_some() { SAMPLE_LEAD_S * (1.0 - self.hidden_latency) } else { 0.0 }
    }

    /// How far the path that is kept for rewinding may be from the states, in metres and radians.
    pub fn trail_slack(&self) -> [f32; 2] {
        self.rewind_bound.map(|bound| (TRAIL_SLACK_SHARE * bound).min(MOST_TRAIL_SLACK))
    }

    /// For the entity's own pose, in metres and radians.
    pub fn tolerances(&self) -> [f32; 2] {
        let [metres, radians] = self.settings.tolerances();
        [metres, if self.codec.joints.count() > 0 { radians.min(metres / RIG_RADIUS) } else { radians }]
    }

    pub fn describe(&self) -> Schema {
        let name = if self.codec.sample.is_some() { SAMPLED } else { self.prediction.name() };
        let mut schema = Schema::new(self.index > 0, name, &self.codec.extras, &self.codec.channels);
        schema.joints = self.codec.joints.count();
        schema
    }
}

pub(super) fn joint_codec(count: usize, most_bytes: usize, profile: Option<&Profile>) -> JointCodec {
    let model = profile.filter(|_| HAS_RIGS && count > 0).and_then(|profile| profile.shared.get(&JOINTS));
    JointCodec::new(count, most_bytes, model.cloned().flatten())
}
