//! Tells a sender of another build what this receiver can read, and takes a profile in play.

use std::time::Duration;

use super::Receiver;
use crate::config::{Config, ConfigError};
use crate::profile::Profile;
use crate::protocol::wire::ack::Reply;
use crate::protocol::wire::header::{Header, Terms};
use crate::protocol::wire::request::{Request, Wish};
use crate::protocol::wire::schema::{Mismatch, Setting};
use crate::values::{Kind, Time};

/// A request is repeated this often, for as long as it has not been met.
const REQUEST_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct Agreement {
    /// The receiver's config, with the last profile that it was given.
    offered: Config,
    /// A refusal that is owed, and the session that it is for.
    refusal: Option<(Request, u32)>,
    /// When a request last left, and for which session.
    requested: Option<(Time, u32)>,
    mismatch: Option<Mismatch>,
}

impl Agreement {
    pub fn new(config: &Config) -> Self {
        Self { offered: config.clone(), refusal: None, requested: None, mismatch: None }
    }
}

impl Receiver {
    /// Takes the sender's profile, which this receiver was built without. The game's own code must fetch it.
    ///
    /// Until then [`lacks_profile`](crate::ConnectionStats::lacks_profile) is set on both ends, and the sender does
    /// without one, which costs more bytes. The switch takes a round trip, and gives no event and no jump.
    pub fn set_profile(&mut self, profile: &Profile) -> Result<(), ConfigError> {
        self.agreement.offered = self.config.with_profile(profile)?;
        Ok(())
    }

    /// The cause of the last [`PacketError::ConfigMismatch`](crate::PacketError::ConfigMismatch).
    ///
    /// The sender hears of it from [`packet`](Self::packet), and then leaves that kind out.
    pub fn mismatch(&self) -> Option<&Mismatch> {
        self.agreement.mismatch.as_ref()
    }

    /// What it was made with, but with the last profile that it was given.
    pub fn config(&self) -> &Config {
        &self.agreement.offered
    }

    /// The config that reads a session with these terms.
    pub(super) fn config_for(&self, terms: Terms) -> Result<&Config, Setting> {
        let current = self.connection.as_ref().filter(|open| open.newest.terms == terms).map(|open| &open.config);
        current.map_or_else(|| self.agreement.offered.for_terms(terms).or_else(|_| self.config.for_terms(terms)), Ok)
    }

    /// Notes that a packet cannot be read for this setting. `is_error` says that the game is being told.
    pub(super) fn refuse(&mut self, header: &Header, setting: Setting, kind: Kind, is_error: bool) {
        let is_open = self.connection.as_ref().is_some_and(|open| open.newest.is_of_session(header));
        self.agreement.refusal = Some((Request { wish: Wish::Refusal(setting, kind), is_open }, header.session));
        if is_error {
            self.agreement.mismatch = Some(self.agreement.offered.mismatch(setting, kind));
        }
    }

    /// Writes a request to the buffer for acknowledgements, if one is due.
    pub(super) fn write_request(&mut self, now: Time) -> Option<()> {
        let Agreement { offered, refusal, requested, .. } = &mut self.agreement;
        let upgrade = self.connection.as_ref().map(|open| open.newest).filter(|newest| {
            newest.terms.is_plain && newest.terms.profile == offered.codec().terms.profile && !self.playback.is_stale
        });
        let upgrade = upgrade.map(|newest| (Request { wish: Wish::UseProfile, is_open: true }, newest.session));
        let (request, session) = refusal.take().or(upgrade)?;
        if requested.is_some_and(|(last, to)| to == session && (last..last + REQUEST_INTERVAL).contains(&now)) {
            return None;
        }
        *requested = Some((now, session));
        Reply::Request(request).write(&mut self.ack, offered.codec(), session);
        Some(())
    }
}
