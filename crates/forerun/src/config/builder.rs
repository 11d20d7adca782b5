//! Gathers settings, checks them, and resolves them into a config.

use std::f32::consts::PI;
use std::sync::Arc;
use std::time::Duration;

use super::replication::Selection;
use super::sections::HEADER_ENTROPY;
use super::{Config, ConfigError, FARTHER_TIERS, KindRules, Limits, Replication, Resolved, within};
use crate::profile::Profile;
use crate::protocol::limits::{MIN_STALE_AFTER, least_packet_size};
use crate::protocol::wire::codec::Codec;
use crate::protocol::wire::header::Terms;
use crate::protocol::wire::schema::MAX_SCHEMAS;
use crate::values::rig::HAS_RIGS;
use crate::values::{Channel, ChannelId, Delay, Extra, Kind, MAX_CHANNELS, MAX_EXTRAS};

/// Gathers settings for a [`Config`].
#[derive(Clone, Debug)]
pub struct ConfigBuilder {
    pub(super) profile: Option<Profile>,
    replication: Replication,
    /// Sorted by kind.
    kinds: Vec<(Kind, Replication)>,
    pub(super) names: Vec<String>,
    limits: Limits,
    has_checksum: bool,
}

impl Default for ConfigBuilder {
    fn default() -> Self {
        let limits = Limits {
            packet_size: 1200,
            least_packet_size: least_packet_size(0, 0),
            max_entities: 16_384,
            tiers: Vec::new(),
            stale_after: Duration::from_secs(1),
            rewind_window: Duration::from_secs(1),
            keep_hidden: Duration::from_secs(2),
            one_way_latency: None,
        };
        Self {
            profile: None,
            replication: Replication::default(),
            kinds: Vec::new(),
            names: Vec::new(),
            limits,
            has_checksum: true,
        }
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

    /// The same for the kind of this name. Errors and replays can then name it.
    pub fn kind_named(mut self, name: &str, replication: Replication) -> Self {
        self.names.push(name.to_owned());
        self.kind(Kind::named(name), replication)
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
    ///
    /// While everything that it sees is at rest, packets come only every 2 s, and it waits 1.75 s longer than this.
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

    /// Leaves the two bytes of checksum out of packets and acknowledgements, once a connection is open.
    ///
    /// Use it only on a transport that authenticates its datagrams. Both ends must set it. It saves nothing on a
    /// [one-way](Self::one_way) link, so [`build`](Self::build) refuses the two together.
    pub fn without_checksum(mut self) -> Self {
        self.has_checksum = false;
        self
    }

    /// Checks the settings and looks up the methods that they name.
    pub fn build(mut self) -> Result<Config, ConfigError> {
        let size = self.limits.packet_size;
        let needed = |settings: &Replication| least_packet_size(settings.channels.len(), settings.joint_bytes(size));
        self.limits.least_packet_size = self.all_settings().map(needed).max().unwrap_or_default();
        self.check()?;
        let mut kinds: Vec<Kind> = self.kinds.iter().map(|listed| listed.0).collect();
        for kind in self.profile.iter().flat_map(|profile| profile.kinds()).map(Kind::named) {
            if kind != Kind::UNNAMED
                && let Err(place) = kinds.binary_search(&kind)
            {
                kinds.insert(place, kind);
            }
        }
        let mut resolved = self.resolve(&kinds, false)?;
        if self.profile.is_some() {
            resolved.plain = Some(Config(Arc::new(self.resolve(&kinds, true)?)));
        }
        Ok(Config(Arc::new(resolved)))
    }

    /// Joins the settings of `kinds` with the profile, or if `is_plain` does without that.
    fn resolve(&self, kinds: &[Kind], is_plain: bool) -> Result<Resolved, ConfigError> {
        let profile = self.profile.as_ref().filter(|_| !is_plain);
        let (mut rules, mut schemas) = (Vec::new(), Vec::new());
        for (index, &kind) in [Kind::UNNAMED].iter().chain(kinds).enumerate() {
            let listed = self.kinds.iter().find(|listed| index > 0 && listed.0 == kind);
            let settings = listed.map_or(&self.replication, |listed| &listed.1);
            let make = |settings| KindRules::new((index, kind), settings, profile, &self.limits);
            let mut made = match make(settings) {
                Err(ConfigError::MissingModel(_)) if is_plain => {
                    make(&Replication { predictor: Selection::Default, ..settings.clone() })
                }
                // A profile of named kinds has no model for the others, which get the classical default.
                Err(ConfigError::MissingModel(_))
                    if index == 0 && profile.is_some_and(Profile::has_only_named_kinds) =>
                {
                    make(&settings.clone().predictor_named("adaptive"))
                }
                made => made,
            }?;
            let schema = made.describe();
            let number = schemas.iter().position(|known| *known == schema).unwrap_or(schemas.len());
            schemas.extend((number == schemas.len()).then_some(schema));
            within("number of different sets of channels", schemas.len() as f64, 1.0..=MAX_SCHEMAS as f64)?;
            made.schema = number as u16;
            rules.push(Arc::new(made));
        }
        let codec = Codec {
            terms: Terms { is_plain, ..Terms::new(self.profile.as_ref().map(Profile::fingerprint), self.has_checksum) },
            header_entropy: profile.and_then(|it| it.shared.get(&HEADER_ENTROPY)).cloned().unwrap_or_default(),
            max_entities: self.limits.max_entities,
        };
        let (limits, source) = (self.limits.clone(), self.clone());
        Ok(Resolved { limits, kinds: kinds.to_vec(), rules, schemas, codec, source, plain: None })
    }

    fn check(&self) -> Result<(), ConfigError> {
        let limits = &self.limits;
        if limits.one_way_latency.is_some() && !self.has_checksum {
            return Err(ConfigError::Conflict("a one-way link always has a checksum"));
        }
        within("limit on entities", limits.max_entities as f64, 1.0..=65_536.0)?;
        within("time until stale in seconds", limits.stale_after.as_secs_f64(), MIN_STALE_AFTER.as_secs_f64()..=60.0)?;
        within("rewind window in seconds", limits.rewind_window.as_secs_f64(), 0.0..=5.0)?;
        within("time kept hidden in seconds", limits.keep_hidden.as_secs_f64(), 0.0..=600.0)?;
        within("one-way latency in seconds", limits.one_way_latency.unwrap_or_default().as_secs_f64(), 0.0..=10.0)?;
        within("number of farther tiers", limits.tiers.len() as f64, 0.0..=FARTHER_TIERS as f64)?;
        for &(distance, factor) in &limits.tiers {
            within("tier's distance in metres", distance, 0.0..=1e9)?;
            within("tier's factor", factor.into(), 1.0..=100.0)?;
        }
        self.all_settings().try_for_each(check_replication)?;
        within("packet size in bytes", limits.packet_size as f64, limits.least_packet_size as f64..=65_000.0)
    }

    fn all_settings(&self) -> impl Iterator<Item = &Replication> {
        self.kinds.iter().map(|listed| &listed.1).chain([&self.replication])
    }
}

impl Config {
    /// The same with each kind's settings changed, for an engine's plugin that adds channels of its own.
    #[doc(hidden)]
    pub fn with_each_kind(&self, change: &mut dyn FnMut(&mut Replication)) -> Result<Self, ConfigError> {
        let mut builder = self.0.source.clone();
        builder.kinds.iter_mut().map(|listed| &mut listed.1).chain([&mut builder.replication]).for_each(change);
        builder.build()
    }
}

fn check_replication(settings: &Replication) -> Result<(), ConfigError> {
    if settings.rig.is_some() && !HAS_RIGS {
        return Err(ConfigError::Conflict("a kind has a rig, and this build leaves out the `rigs` feature"));
    }
    within("tolerance in metres", settings.tolerance.into(), 0.0001..=1000.0)?;
    within("angle tolerance in radians", settings.angle_tolerance.into(), 0.0001..=PI.into())?;
    within("priority", settings.priority.into(), 0.01..=100.0)?;
    within("number of extra numbers", settings.extras.len() as f64, 0.0..=MAX_EXTRAS as f64)?;
    if let Some([metres, radians]) = settings.rewind_bound {
        within("rewind bound in metres", metres.into(), 0.001..=10_000.0)?;
        within("rewind bound in radians", radians.into(), 0.001..=PI.into())?;
    }
    if let Some((half_sizes, offset, excess)) = settings.shape.map(|shape| shape.measures()) {
        half_sizes
            .into_iter()
            .try_for_each(|half| within("shape's half size in metres", half.into(), 0.001..=1000.0))?;
        within("distance of a shape's centre in metres", offset.into(), 0.0..=1000.0)?;
        within("capsule's height less its width in metres", excess.into(), 0.0..=2000.0)?;
    }
    if let Delay::Fixed(delay) = settings.delay {
        within("delay in seconds", delay.as_secs_f64(), 0.0..=Delay::MAX.as_secs_f64())?;
    }
    within("number of channels", settings.channels.len() as f64, 0.0..=MAX_CHANNELS as f64)?;
    let tolerances = f64::from(*Extra::TOLERANCES.start())..=f64::from(*Extra::TOLERANCES.end());
    for (index, (name, channel)) in settings.channels().enumerate() {
        if settings.channels().take(index).any(|(other, _)| ChannelId::named(other) == ChannelId::named(name)) {
            return Err(ConfigError::RepeatedChannel(name.to_owned()));
        }
        match channel {
            Channel::Smooth(tolerance) => within("channel's tolerance", tolerance.into(), tolerances.clone())?,
            Channel::Angle(radians) => within("channel's tolerance in radians", radians.into(), 0.0001..=PI.into())?,
            _ => {}
        }
    }
    settings.extras.iter().try_for_each(|extra| match *extra {
        Extra::Smooth(tolerance) => within("extra number's tolerance", tolerance.into(), tolerances.clone()),
        Extra::Stepped => Ok(()),
    })
}
