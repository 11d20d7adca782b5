//! Shows a sender's entities to a replay.

use super::Sender;
use crate::values::Glimpse;
use crate::values::glimpse::NO_CHANNELS;

impl Sender {
    /// Visits each entity that is alive or has just ended, as it was last given.
    #[doc(hidden)]
    pub fn glimpse(&self, visit: &mut dyn FnMut(&Glimpse<'_>)) {
        let mut room = NO_CHANNELS;
        let ended = self.world.ended.iter().map(|&index| (index, self.world.status(index)));
        for (index, status) in ended.chain(self.world.all_living()) {
            let entity = self.world.get(index);
            let (identity, codec) = (&entity.identity, &self.world.config.rules(entity.rules).codec);
            let channels = codec.channels.iter().zip(entity.channel_codes()).zip(&mut room);
            let count = channels
                .map(|((format, &code), value)| *value = (format.id, format.channel(), format.value(code)))
                .count();
            visit(&Glimpse {
                entity: identity.entity,
                life: identity.life,
                has_ended: !status.is_alive,
                kind: identity.kind,
                teleports: identity.teleport_count,
                // A rider that is being carried has no states of its own.
                time: status.observed.max(entity.in_world.motion().time),
                state: status.state,
                channels: &room[..count],
            });
        }
    }
}
