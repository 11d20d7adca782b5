//! The settings that a game's senders and receivers share.

use std::f32::consts::PI;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use crate::math::{FNV_START, fnv, fold};
use crate::rules::Rules;
use crate::wire::odds::Odds;
use crate::{Delay, Extra, Kind, MAX_EXTRAS, Profile, Replication};

/// The nearest tier, and up to three farther ones.
pub(crate) const MAX_TIERS: usize = 4;

/// Checked settings, cheap to clone. Build the same one on both ends.
///
/// Only the profile, the predictors and the extra numbers must agree; a receiver refuses packets if they do not.
#[derive(Clone, Debug)]
pub struct Config(Arc<Checked>);

#[derive(Debug)]
struct Checked {
    limits: Limits,
    /// The first are for every kind that is not listed in `kinds`.
    rules: Vec<Rules>,
    kinds: Vec<Kind>,
    header_odds: Odds,
    fingerprint: u32,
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

/// Gathers settings for a [`Config`].
#[derive(Clone, Debug)]
pub struct ConfigBuilder {
    profile: Option<Profile>,
    replication: Replication,
    /// In order, as the tiers are.
    kinds: Vec<(Kind, Replication)>,
    limits: Limits,
}

/// Why settings were refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A number is outside its range.
    #[error("the {setting} is {value}, but must be from {least} to {most}")]
    OutOfRange {
        /// Which setting, with its unit.
        setting: &'static str,
        /// What was given.
        value: f64,
        /// The least allowed.
        least: f64,
        /// The most allowed.
        most: f64,
    },
    /// No built-in method has this name.
    #[error("there is no {what} named `{name}`; choose from {known}")]
    UnknownName {
        /// "predictor" or "blender".
        what: &'static str,
        /// What was asked for.
        name: String,
        /// The names that exist.
        known: String,
    },
    /// The named predictor needs a model that the profile does not hold.
    #[error("the `{0}` predictor needs a profile that holds its model (the papers' models come from `fit --papers`)")]
    MissingModel(String),
}

impl Default for ConfigBuilder {
    fn default() -> Self {
        let limits = Limits {
            packet_size: 1200,
            max_entities: 16_384,
            tiers: Vec::new(),
            stale_after: Duration::from_secs(1),
            rewind_window: Duration::from_secs(1),
            keep_hidden: Duration::from_secs(2),
            one_way_latency: None,
        };
        Self { profile: None, replication: Replication::default(), kinds: Vec::new(), limits }
    }
}

impl ConfigBuilder {
    /// Uses what `forerun fit` learned. A profile fitted with no `kind` column serves every kind.
    pub fn profile(mut self, profile: &Profile) -> Self {
        self.profile = Some(profile.clone());
        self
    }

    /// The settings for every kind that has none of its own.
    pub fn replication(mut self, replication: Replication) -> Self {
        self.replication = replication;
        self
    }

    /// The settings for one kind.
    pub fn kind(mut self, kind: Kind, replication: Replication) -> Self {
        self.kinds.retain(|listed| listed.0 != kind);
        self.kinds.insert(self.kinds.partition_point(|listed| listed.0 < kind), (kind, replication));
        self
    }

    /// Multiplies the tolerances by `factor` for entities over `distance` metres from a viewer's focus. Up to three.
    pub fn tier(mut self, distance: f64, factor: f32) -> Self {
        let tiers = &mut self.limits.tiers;
        tiers.insert(tiers.partition_point(|tier| tier.0 <= distance), (distance, factor));
        self
    }

    /// The largest packet in bytes, from 300 to 65,000. The default of 1,200 fits any path's MTU.
    pub fn packet_size(mut self, bytes: usize) -> Self {
        self.limits.packet_size = bytes;
        self
    }

    /// The most entities that a sender has or a receiver holds, up to 65,536. The default is 16,384.
    pub fn max_entities(mut self, count: usize) -> Self {
        self.limits.max_entities = count;
        self
    }

    /// How long a receiver extrapolates with no packet before it stops and reports entities stale. The default is 1 s.
    pub fn stale_after(mut self, silence: Duration) -> Self {
        self.limits.stale_after = silence;
        self
    }

    /// The oldest drawn time that [`Sender::rewind`](crate::Sender::rewind) accepts, up to 5 s. The default is 1 s.
    pub fn rewind_window(mut self, window: Duration) -> Self {
        self.limits.rewind_window = window;
        self
    }

    /// How long a viewer keeps an entity that has left its area of interest, up to 600 s. The default is 2 s.
    ///
    /// Until then it costs both ends the memory of one in view, and its return costs the game no new object.
    pub fn keep_hidden(mut self, duration: Duration) -> Self {
        self.limits.keep_hidden = duration;
        self
    }

    /// For links with no way back: updates are coded whole, repeated, and refreshed each second.
    ///
    /// A receiver cannot measure the latency of such a link, so it takes `latency` on trust.
    pub fn one_way(mut self, latency: Duration) -> Self {
        self.limits.one_way_latency = Some(latency);
        self
    }

    /// Checks the settings and looks up the methods that they name.
    pub fn build(mut self) -> Result<Config, ConfigError> {
        self.check()?;
        let profile = self.profile.as_ref();
        for kind in profile.iter().flat_map(|profile| profile.kinds()).map(Kind::named) {
            if kind != Kind::UNNAMED
                && let Err(place) = self.kinds.binary_search_by_key(&kind, |listed| listed.0)
            {
                self.kinds.insert(place, (kind, self.replication.clone()));
            }
        }

        let learned = |kind| profile.and_then(|profile| profile.for_kind(kind));
        let fallback = match Rules::new(0, &self.replication, learned(Kind::UNNAMED)) {
            // A profile of named kinds has no model for the others, which get the classical default.
            Err(ConfigError::MissingModel(_)) if profile.is_some_and(|profile| profile.has_only_named_kinds()) => {
                Rules::new(0, &self.replication.clone().predictor_named("adaptive"), None)
            }
            rules => rules,
        };
        let listed =
            (1..).zip(&self.kinds).map(|(index, (kind, settings))| Rules::new(index, settings, learned(*kind)));
        let rules: Vec<Rules> = std::iter::once(fallback).chain(listed).collect::<Result<_, _>>()?;
        let kinds: Vec<Kind> = self.kinds.iter().map(|listed| listed.0).collect();
        Ok(Config(Arc::new(Checked {
            fingerprint: fingerprint(profile, &kinds, &rules),
            header_odds: profile.map_or_else(Odds::default, |profile| profile.contents().header_odds.clone()),
            limits: self.limits,
            rules,
            kinds,
        })))
    }

    fn check(&self) -> Result<(), ConfigError> {
        let limits = &self.limits;
        within("packet size in bytes", limits.packet_size as f64, 300.0..=65_000.0)?;
        within("limit on entities", limits.max_entities as f64, 1.0..=65_536.0)?;
        within("time until stale in seconds", limits.stale_after.as_secs_f64(), 0.6..=60.0)?;
        within("rewind window in seconds", limits.rewind_window.as_secs_f64(), 0.0..=5.0)?;
        within("time kept hidden in seconds", limits.keep_hidden.as_secs_f64(), 0.0..=600.0)?;
        within("one-way latency in seconds", limits.one_way_latency.unwrap_or_default().as_secs_f64(), 0.0..=10.0)?;
        within("number of farther tiers", limits.tiers.len() as f64, 0.0..=(MAX_TIERS - 1) as f64)?;
        for &(distance, factor) in &limits.tiers {
            within("tier's distance in metres", distance, 0.0..=1e9)?;
            within("tier's factor", factor.into(), 1.0..=100.0)?;
        }
        self.kinds.iter().map(|listed| &listed.1).chain([&self.replication]).try_for_each(check_replication)
    }
}

fn check_replication(settings: &Replication) -> Result<(), ConfigError> {
    within("tolerance in metres", settings.tolerance.into(), 0.0001..=1000.0)?;
    within("angle tolerance in radians", settings.angle_tolerance.into(), 0.0001..=PI.into())?;
    within("priority", settings.priority.into(), 0.01..=100.0)?;
    within("number of extra numbers", settings.extras.len() as f64, 0.0..=MAX_EXTRAS as f64)?;
    if let Delay::Fixed(delay) = settings.delay {
        within("delay in seconds", delay.as_secs_f64(), 0.0..=Delay::MAX.as_secs_f64())?;
    }
    settings.extras.iter().try_for_each(|extra| match *extra {
        Extra::Smooth(tolerance) => within("extra number's tolerance", tolerance.into(), 0.0001..=1e5),
        Extra::Stepped => Ok(()),
    })
}

pub(crate) fn within(setting: &'static str, value: f64, range: RangeInclusive<f64>) -> Result<(), ConfigError> {
    let (least, most) = range.into_inner();
    // In single precision, so that a bound written as an f32 is in range.
    if (least as f32..=most as f32).contains(&(value as f32)) {
        Ok(())
    } else {
        Err(ConfigError::OutOfRange { setting, value, least, most })
    }
}

/// A hash of everything that decoding depends on.
fn fingerprint(profile: Option<&Profile>, kinds: &[Kind], rules: &[Rules]) -> u32 {
    let describe = |rules: &Rules| {
        let name = rules.prediction.own().map_or("adaptive", |predictor| predictor.name());
        let steps = rules.settings.extras.iter().map(|extra| extra.step().to_le_bytes());
        steps.fold(fnv(FNV_START, name.as_bytes()), |hash, step| fnv(hash, &step))
    };
    let usual = describe(&rules[0]);
    let start = fnv(profile.map_or(FNV_START, Profile::fingerprint), &usual.to_le_bytes());
    // A kind that one end lists only for its tolerance or its delay decodes as the others do.
    let unusual = kinds.iter().zip(rules[1..].iter().map(describe)).filter(|(_, hash)| *hash != usual);
    fold(unusual.fold(start, |hash, (kind, own)| fnv(fnv(hash, &kind.0.to_le_bytes()), &own.to_le_bytes())))
}

impl Default for Config {
    /// Classical prediction with the default [`Replication`].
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

    pub(crate) fn rules(&self, index: usize) -> &Rules {
        &self.0.rules[index]
    }

    pub(crate) fn all_rules(&self) -> &[Rules] {
        &self.0.rules
    }

    pub(crate) fn rules_for(&self, kind: Kind) -> &Rules {
        self.rules(self.0.kinds.binary_search(&kind).map_or(0, |index| index + 1))
    }

    pub(crate) fn header_odds(&self) -> &Odds {
        &self.0.header_odds
    }

    pub(crate) fn fingerprint(&self) -> u32 {
        self.0.fingerprint
    }

    pub(crate) fn is_one_way(&self) -> bool {
        self.limits().one_way_latency.is_some()
    }

    /// The factor on the tolerances in `tier`.
    pub(crate) fn tier_factor(&self, tier: usize) -> f32 {
        tier.checked_sub(1).map_or(1.0, |farther| self.limits().tiers[farther].1)
    }
}
