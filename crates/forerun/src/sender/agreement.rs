//! Serves a viewer that is of another build: without the profile, or without the kinds that it cannot read.

use super::viewer::Viewer;
use super::world::{LinkChanges, World};
use super::wrapping_millis::WrappingMillis;
use crate::config::FIRST_PLAIN_TIER;
use crate::protocol::PacketError;
use crate::protocol::wire::request::{Request, Wish};
use crate::protocol::wire::schema::Setting;

/// A viewer that refuses more kinds than this is sent none.
const MOST_REFUSED: usize = 64;

impl Viewer {
    /// Starts a session that suits the receiver. The error is for a disagreement that none can.
    pub fn grant(&mut self, request: Request, world: &World, changes: &mut LinkChanges) -> Result<(), PacketError> {
        let (mut first_tier, mut outcome) = (self.first_tier, Ok(()));
        match request.wish {
            Wish::UseProfile => first_tier = 0,
            Wish::Refusal(Setting::Profile, _) if world.config.profile().is_some() => first_tier = FIRST_PLAIN_TIER,
            Wish::Refusal(Setting::Profile, _) => {}
            Wish::Refusal(setting, kind) => {
                let mut mismatch = world.config.mismatch(setting, kind);
                mismatch.kind.take_if(|_| self.view.refused.len() >= MOST_REFUSED);
                if !self.view.refuses(kind) {
                    self.view.refused.push(mismatch);
                    outcome = Err(PacketError::ConfigMismatch);
                }
            }
        }
        if first_tier != self.first_tier || outcome.is_err() {
            self.start_again(self.is_repairing || request.is_open, changes);
            self.adapt_links(first_tier, world, changes);
        }
        outcome
    }

    /// Closes the links to kinds that it refuses, and moves the others to the tiers from `first_tier` on.
    fn adapt_links(&mut self, first_tier: u8, world: &World, changes: &mut LinkChanges) {
        for slot in 0..self.links.len() {
            let Some(link) = &mut self.links[slot] else { continue };
            if self.view.refuses(world.get(link.entity).identity.kind) {
                self.close(slot as u16, changes);
            } else if first_tier != self.first_tier {
                let tier = link.tier - self.first_tier + first_tier;
                link.forget_sent();
                self.show(slot as u16, tier, WrappingMillis::of(world.now), changes);
            }
        }
        (self.first_tier, self.view.needs_refresh) = (first_tier, true);
    }
}
