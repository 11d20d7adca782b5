//! Tells the server which channels an owner has set. The others are still the server's, whatever the owner sends.

use forerun::{Channel, ChannelId, EntityId, Receiver, Sender};

use crate::sample::Feed;

/// Together they have a bit for each of the kind's upstream channels, in the owner's order.
const NAMES: [&str; 2] = ["claimed_low", "claimed_high"];
const IDS: [ChannelId; 2] = [ChannelId::named(NAMES[0]), ChannelId::named(NAMES[1])];

pub(crate) fn channels() -> [(&'static str, Channel); 2] {
    NAMES.map(|name| (name, Channel::Integer))
}

pub(crate) fn give(feed: &Feed, sender: &mut Sender, now: forerun::Time, is_claimed: impl Fn(ChannelId) -> bool) {
    let declared = sender.config().channels(feed.kind).enumerate();
    let bits: u64 = declared.map(|(index, (name, _))| u64::from(is_claimed(ChannelId::named(name))) << index).sum();
    for (id, half) in IDS.into_iter().zip([bits, bits >> 32]) {
        // A kind may have had no room for these.
        _ = sender.set_channel(now, feed.id, id, half as i32);
    }
}

/// The channels that the owner has set, which is all of them if it does not say.
pub(crate) fn claimed(receiver: &Receiver, entity: EntityId) -> impl Iterator<Item = (ChannelId, f64)> {
    let [low, high] = IDS.map(|id| u64::from(receiver.channel(entity, id).map_or(-1, |half| half as i32) as u32));
    let bits = low | high << 32;
    let all = receiver.channels(entity).enumerate();
    all.filter(move |(index, (id, _))| bits >> index & 1 == 1 && !IDS.contains(id)).map(|(_, listed)| listed)
}
