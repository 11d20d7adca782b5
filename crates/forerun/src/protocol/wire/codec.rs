//! The settings that coding depends on. The two ends must have the same.

use std::sync::Arc;

use super::entropy::EntropyModel;
use super::tuning::Tuning;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::sampled::SampleModel;
use crate::seams::predict::{Parts, Predictor};
use crate::values::{Extra, Kind};

#[derive(Debug)]
pub(crate) struct Codec {
    /// A hash of these settings. Packets carry it, so that a mismatch is refused.
    pub fingerprint: u32,
    pub header_entropy: EntropyModel,
    /// If not, only standalone packets and their acknowledgements have one.
    pub has_checksum: bool,
    pub max_entities: usize,
    /// The kinds that have settings of their own, in order.
    pub kinds: Vec<Kind>,
    /// The first is for every other kind, and then there is one for each of `kinds`.
    pub kind_codecs: Vec<KindCodec>,
}

impl Codec {
    /// The index of a kind's settings.
    pub fn index_of(&self, kind: Kind) -> usize {
        self.kinds.binary_search(&kind).map_or(0, |index| index + 1)
    }

    pub fn for_kind(&self, kind: Kind) -> &KindCodec {
        &self.kind_codecs[self.index_of(kind)]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct KindCodec {
    pub tuning: Tuning,
    pub entropy: EntropyModel,
    pub extras: Vec<Extra>,
    /// What the kind's own predictor needs of an update.
    pub own_parts: Parts,
    /// Its usual sample, if it is sent as samples.
    pub sample: Option<Sample>,
    /// What the profile learned about its samples.
    pub model: Option<Arc<SampleModel>>,
}

impl KindCodec {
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
