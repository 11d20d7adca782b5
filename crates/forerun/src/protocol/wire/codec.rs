//! The settings that coding depends on.

use std::sync::Arc;

use super::channels::{ChannelCoder, Format, Surprise};
use super::entropy::EntropyModel;
use super::header::Terms;
use super::tuning::Tuning;
use crate::protocol::joints::packed::{self, JointCodec};
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::sampled::SampleModel;
use crate::seams::predict::{Parts, Predictor};
use crate::values::{Extra, Kind};

#[derive(Debug)]
pub(crate) struct Codec {
    pub terms: Terms,
    pub header_entropy: EntropyModel,
    pub max_entities: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct KindCodec {
    pub tuning: Tuning,
    pub entropy: EntropyModel,
    pub extras: Vec<Extra>,
    pub channels: Vec<Format>,
    pub joints: JointCodec,
    /// What the kind's own predictor needs of an update.
    pub own_parts: Parts,
    /// Its usual sample, if it is sent as samples.
    pub sample: Option<Sample>,
    /// What the profile learned about its samples.
    pub model: Option<Arc<SampleModel>>,
}

impl KindCodec {
    /// How many codes are kept with an update: its channels, and then its joints.
    pub fn width(&self) -> usize {
        self.channels.len() + packed::width(self.joints.count())
    }

    pub fn channel_coder(&self, kind: Kind, time_ms: i64, surprise: Surprise) -> ChannelCoder<'_> {
        ChannelCoder { formats: &self.channels, entropy: &self.entropy, kind, time_ms, surprise }
    }

    /// What an update with this kind of curve carries. A sample has its rates only when it is sent whole.
    pub fn parts(&self, curve: CurveKind) -> Parts {
        match curve {
            CurveKind::Rest | CurveKind::Sample(Sample::Stopped) => Parts::POSE,
            CurveKind::Sample(_) => Parts::VELOCITIES,
            CurveKind::Classical(law) => law.parts(),
            CurveKind::Own(_) => self.own_parts,
        }
    }
}
