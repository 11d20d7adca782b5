//! How a receiver's config meets that of a sender from another build.

use std::sync::Arc;

use super::kind::joint_codec;
use super::{Config, ConfigError, KindRules};
use crate::profile::Profile;
use crate::protocol::wire::header::Terms;
use crate::protocol::wire::schema::{Mismatch, Schema, Setting};
use crate::values::rig::HAS_RIGS;
use crate::values::{Extra, Kind};

impl Config {
    /// The same settings with another profile.
    pub(crate) fn with_profile(&self, profile: &Profile) -> Result<Self, ConfigError> {
        self.0.source.clone().profile(profile).build()
    }

    /// The form of this config that reads a session with these terms.
    pub(crate) fn for_terms(&self, terms: Terms) -> Result<&Self, Setting> {
        let own = self.codec().terms;
        if terms.has_checksum != own.has_checksum {
            Err(Setting::Checksum)
        } else if terms.is_plain || terms.profile == 0 {
            Ok(self.plain())
        } else if terms.profile == own.profile && !own.is_plain {
            Ok(self)
        } else {
            Err(Setting::Profile)
        }
    }

    /// The rules for a kind whose updates follow `schema`.
    pub(crate) fn agree(&self, kind: Kind, schema: &Schema) -> Result<Arc<KindRules>, Setting> {
        let rules = &self.all_rules()[self.rules_for(kind).index];
        let (own, mut settings) = (self.schema(rules.schema), rules.settings.clone());
        // A kind that only the sender lists is newer than this build, which takes the sender's word for it.
        let is_new = schema.is_listed && !own.is_listed || schema.is_trusted;
        if schema.predictor() != own.predictor() {
            let name = str::from_utf8(schema.predictor()).ok().filter(|_| is_new);
            settings = settings.predictor_named(name.ok_or(Setting::Predictor)?);
        }
        let stepped =
            |schema: &Schema| schema.extras().iter().map(|&extra| extra == Extra::Stepped).collect::<Vec<_>>();
        if !is_new && stepped(schema) != stepped(own) {
            return Err(Setting::Extras);
        }
        if schema.joints > 0 && !HAS_RIGS {
            return Err(Setting::Rig);
        }
        let is_alike =
            (own.predictor(), own.extras(), own.channels()) == (schema.predictor(), schema.extras(), schema.channels());
        if is_alike && own.joints == schema.joints {
            return Ok(Arc::clone(rules));
        }
        settings.extras = schema.extras().to_vec();
        let profile = self.profile().filter(|_| !self.codec().terms.is_plain);
        let agreed = KindRules::new((rules.index, kind), &settings, profile, self.limits());
        let mut agreed = agreed.map_err(|_| Setting::Predictor)?;
        agreed.codec.channels = schema.channels().to_vec();
        agreed.codec.joints = joint_codec(schema.joints, 0, profile);
        Ok(Arc::new(agreed))
    }

    pub(crate) fn mismatch(&self, setting: Setting, kind: Kind) -> Mismatch {
        let kind = setting.is_of_a_kind().then_some(kind);
        Mismatch { kind, name: kind.and_then(|kind| self.kind_name(kind)).map(str::to_owned), setting }
    }
}
