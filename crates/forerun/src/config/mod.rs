//! The settings that a game's senders and receivers share.

mod agreement;
mod builder;
mod error;
mod kind;
mod presets;
mod replication;
mod rigs;
pub(crate) mod sections;
pub(crate) mod table;

use std::sync::Arc;
use std::time::Duration;

pub use self::builder::ConfigBuilder;
pub use self::error::ConfigError;
pub(crate) use self::error::{shifted, within};
pub(crate) use self::kind::KindRules;
pub use self::replication::Replication;
use crate::profile::Profile;
use crate::protocol::wire::codec::Codec;
use crate::protocol::wire::schema::Schema;
use crate::seams::predict::Prediction;
use crate::values::hash::FNV_START;
use crate::values::{Channel, Kind, Rig};

/// A game may have this many tiers past the nearest.
const FARTHER_TIERS: usize = 3;
/// Past the game's last tier come more, for viewers that are short of bytes. These are their factors on its
/// tolerances and on its patience. A coarser grid at the same rate does less harm to samples than longer gaps.
const RELIEF_FACTORS: [[f32; 2]; RELIEF_TIERS] = [[2.5, 1.0], [8.0, 1.5], [32.0, 8.0]];
pub(crate) const RELIEF_TIERS: usize = 3;
/// Viewers that lack the profile have tiers of their own, which are like the others and start here.
pub(crate) const FIRST_PLAIN_TIER: u8 = (1 + FARTHER_TIERS + RELIEF_TIERS) as u8;
pub(crate) const MAX_TIERS: usize = 2 * FIRST_PLAIN_TIER as usize;

/// Checked settings, cheap to clone. Build the same one on both ends.
///
/// The ends need not be of the same build. Only the checksum setting must agree, and for each kind that is sent, the
/// predictor and the sorts of the extra numbers.
#[derive(Clone, Debug)]
pub struct Config(Arc<Resolved>);

#[derive(Debug)]
struct Resolved {
    limits: Limits,
    /// The kinds that have settings or a model of their own, in order.
    kinds: Vec<Kind>,
    /// The first is for every other kind, and then there is one for each of those.
    rules: Vec<Arc<KindRules>>,
    schemas: Vec<Schema>,
    codec: Codec,
    /// What it was built from, and the same without the profile if that has one.
    source: ConfigBuilder,
    plain: Option<Config>,
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub packet_size: usize,
    /// Room for the largest entry.
    pub least_packet_size: usize,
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

    /// The profile that it was given.
    pub fn profile(&self) -> Option<&Profile> {
        self.0.source.profile.as_ref()
    }

    /// A kind's name, if [`ConfigBuilder::kind_named`] or the profile gave it.
    pub fn kind_name(&self, kind: Kind) -> Option<&str> {
        let mut names =
            self.0.source.names.iter().map(String::as_str).chain(self.profile().into_iter().flat_map(Profile::kinds));
        names.find(|name| Kind::named(name) == kind)
    }

    /// The channels that it declares for a kind, in order.
    pub fn channels(&self, kind: Kind) -> impl ExactSizeIterator<Item = (&str, Channel)> {
        self.rules_for(kind).settings.channels()
    }

    /// The rig that it declares for a kind.
    pub fn rig(&self, kind: Kind) -> Option<&Rig> {
        self.rules_for(kind).settings.rig.as_ref()
    }

    /// The same settings with no profile. Every kind's rules have the same index there.
    pub(crate) fn plain(&self) -> &Self {
        self.0.plain.as_ref().unwrap_or(self)
    }

    /// What the updates of a tier are made with.
    pub(crate) fn for_tier(&self, tier: u8) -> &Self {
        if tier < FIRST_PLAIN_TIER { self } else { self.plain() }
    }

    pub(crate) fn schema(&self, number: u16) -> &Schema {
        &self.0.schemas[usize::from(number)]
    }

    /// Tells builds apart, since two that start on a fixed-step clock would otherwise pick the same sessions.
    pub(crate) fn schemas_hash(&self) -> u64 {
        self.0.schemas.iter().fold(FNV_START, |hash, schema| schema.hash(hash))
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub(crate) fn rules(&self, index: usize) -> &KindRules {
        &self.0.rules[index]
    }

    pub(crate) fn all_rules(&self) -> &[Arc<KindRules>] {
        &self.0.rules
    }

    pub(crate) fn rules_for(&self, kind: Kind) -> &KindRules {
        self.rules(self.0.kinds.binary_search(&kind).map_or(0, |index| index + 1))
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
        let (tier, tiers) = (usize::from(tier % FIRST_PLAIN_TIER), &self.limits().tiers);
        let own = tier.min(tiers.len()).checked_sub(1).map_or(1.0, |farther| tiers[farther].1);
        tier.checked_sub(tiers.len() + 1).map_or([1.0; 2], |relief| RELIEF_FACTORS[relief]).map(|factor| own * factor)
    }
}
