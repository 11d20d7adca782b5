//! Which time is being drawn: a playback clock for each kind, and what to do when packets stop.

use std::time::Duration;

use super::connection::Connection;
use crate::config::Config;
use crate::protocol::clock::PlaybackClock;
use crate::protocol::limits::{HEARTBEAT, IDLE_HEARTBEAT};
use crate::values::stats::seconds;
use crate::values::{Delay, Kind, Time};

/// Jumps that come within this time of each other are reported as one resync.
const RESYNC_QUIET: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Playback {
    /// One for each of the config's rules.
    configured: Vec<PlaybackClock>,
    /// For kinds that were given a delay of their own in play.
    overridden: Vec<(Kind, PlaybackClock)>,
    /// The last frame and the last jump, on the receiver's clock.
    last_frame: Option<Time>,
    last_jump: Option<Time>,
    /// The sender's present in the last frame, on the game clock.
    pub present: Option<Time>,
    pub is_stale: bool,
}

/// How playback moved from one frame to the next.
#[derive(Clone, Copy)]
pub(super) struct PlaybackStep {
    pub elapsed_us: i64,
    /// It had to jump, so nothing is blended.
    pub has_jumped: bool,
    /// That jump is the first of its interruption.
    pub is_resync: bool,
    /// Packets had stopped.
    pub was_stale: bool,
}

impl Playback {
    pub fn new(config: &Config) -> Self {
        Self {
            configured: config.all_rules().iter().map(|rules| PlaybackClock::new(rules.settings.delay)).collect(),
            overridden: Vec::new(),
            last_frame: None,
            last_jump: None,
            present: None,
            is_stale: false,
        }
    }

    /// Forgets the time, for a new session.
    pub fn reset(&mut self) {
        self.clocks_mut().for_each(PlaybackClock::reset);
        (self.present, self.is_stale) = (None, false);
    }

    pub fn clock(&self, kind: Kind, config: &Config) -> &PlaybackClock {
        let own = self.overridden.iter().find(|listed| listed.0 == kind);
        own.map_or_else(|| &self.configured[config.rules_for(kind).index], |listed| &listed.1)
    }

    pub fn set_delay(&mut self, delay: Delay) {
        self.clocks_mut().for_each(|clock| clock.setting = delay);
    }

    pub fn set_kind_delay(&mut self, kind: Kind, delay: Delay, config: &Config) {
        let mut clock = self.clock(kind, config).clone();
        clock.setting = delay;
        self.overridden.retain(|listed| listed.0 != kind);
        self.overridden.push((kind, clock));
    }

    pub fn advance(&mut self, now: Time, config: &Config, connection: &Connection) -> PlaybackStep {
        let Connection { transit, time_scales, newest, .. } = connection;
        let elapsed_us = self.last_frame.replace(now).map_or(0, |last| now.micros_since(last).max(0));
        let stale_after = config.limits().stale_after;
        let present = transit.sender_time(now);
        let idle_wait = if newest.idle { IDLE_HEARTBEAT - HEARTBEAT } else { Duration::ZERO };
        let limit = Time::from_millis(newest.stamp_ms) + seconds(transit.latency()) + stale_after + idle_wait;
        let was_stale = std::mem::replace(&mut self.is_stale, present > limit);
        self.present = Some(time_scales.game_time(present.min(limit)));

        // While stale, each clock stops its own delay short of the limit.
        let (frozen_us, automatic_us) = (present.micros_since(limit).max(0), transit.automatic_delay_us());
        let mut jumped = false;
        for clock in self.clocks_mut() {
            jumped |= clock.advance(present, elapsed_us, automatic_us, time_scales);
            clock.freeze(frozen_us, present, time_scales);
        }
        let was_frozen = Duration::from_micros(elapsed_us.unsigned_abs()) > stale_after;
        let has_jumped = !self.is_stale && (jumped || was_stale || was_frozen);
        let is_resync = has_jumped && self.last_jump.replace(now).is_none_or(|last| last + RESYNC_QUIET < now);
        PlaybackStep { elapsed_us, has_jumped, is_resync, was_stale }
    }

    fn clocks_mut(&mut self) -> impl Iterator<Item = &mut PlaybackClock> {
        self.configured.iter_mut().chain(self.overridden.iter_mut().map(|listed| &mut listed.1))
    }
}
