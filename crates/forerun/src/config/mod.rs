//! The settings that a game's senders and receivers share.

mod builder;
mod error;
mod kind;
mod presets;
mod replication;
pub(crate) mod sections;
pub(crate) mod table;

use std::sync::Arc;
use std::time::Duration;

pub use self::builder::ConfigBuilder;
pub use self::error::ConfigError;
pub(crate) use self::error::{shifted, within};
pub(crate) use self::kind::KindRules;
pub use self::replication::Replication;
use crate::protocol::wire::codec::Codec;
use crate::seams::predict::Prediction;
use crate::values::Kind;

/// A game may have this many tiers past the nearest.
const FARTHER_TIERS: usize = 3;
/// Past the game's last tier come more, for viewers that are short of bytes. These are their factors on its
/// tolerances and on its patience. A coarser grid at the same rate does less harm to samples than longer gaps.
const RELIEF_FACTORS: [[f32; 2]; RELIEF_TIERS] = [[2.5, 1.0], [8.0, 1.5], [32.0, 8.0]];
pub(crate) const RELIEF_TIERS: usize = 3;
pub(crate) const MAX_TIERS: usize = 1 + FARTHER_TIERS + RELIEF_TIERS;

/// Checked settings, cheap to clone. Build the same one on both ends.
///
/// Only the profile, the predictors, the extra numbers and the checksum setting must agree. A receiver refuses
/// packets if they do not.
#[derive(Clone, Debug)]
pub struct Config(Arc<Resolved>);

#[derive(Debug)]
struct Resolved {
    limits: Limits,
    /// In the order of the codec's kinds.
    rules: Vec<KindRules>,
    codec: Codec,
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub packet_size: usize,
    pub max_entities: usize,
    /// The distance at which each farther tier starts, and its factor on the tolerances.
    pub tiers: Vec<(f64, f32)>,
    pub stale_after: Duration,
    pub rewind_window: Duration,
    pub keep_hidden: Duration,
    pub one_way_latency: Option<Duration>,
}

impl Default for Config {
    /// No profile, and the default [`Replication`].
    fn default() -> Self {
        Self::builder().build().expect("the default settings are in range")
    }
}

impl Config {
    /// Starts from the defaults.
    pub fn builder() -> ConfigBuilder {
        ConfigBuilder::default()
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub(crate) fn rules(&self, index: usize) -> &KindRules {
        &self.0.rules[index]
    }

    pub(crate) fn all_rules(&self) -> &[KindRules] {
        &self.0.rules
    }

    pub(crate) fn rules_for(&self, kind: Kind) -> &KindRules {
        self.rules(self.codec().index_of(kind))
    }

    pub(crate) fn prediction(&self, index: usize) -> &Prediction {
        &self.rules(index).prediction
    }

    pub(crate) fn codec(&self) -> &Codec {
        &self.0.codec
    }

    pub(crate) fn is_one_way(&self) -> bool {
        self.limits().one_way_latency.is_some()
    }

    /// The factors on the tolerances in `tier`, and on how long its samples may be put off.
    pub(crate) fn tier_factors(&self, tier: u8) -> [f32; 2] {
        let (tier, tiers) = (usize::from(tier), &self.limits().tiers);
        let own = tier.min(tiers.len()).checked_sub(1).map_or(1.0, |farther| tiers[farther].1);
        tier.checked_sub(tiers.len() + 1).map_or([1.0; 2], |relief| RELIEF_FACTORS[relief]).map(|factor| own * factor)
    }
}
