//! Words for what packets hold only as numbers.

use forerun::fitting::Part;
use forerun::{Cause, ChannelId, Kind};

/// The names that are known. Any other kind or channel goes by its hash.
pub(super) struct Names(Vec<(Kind, ChannelId, String)>);

impl Names {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names = names.filter(|name| !name.is_empty());
        Self(names.map(|name| (Kind::named(name), ChannelId::named(name), name.escape_debug().to_string())).collect())
    }

    pub fn kind(&self, kind: Kind) -> String {
        match self.0.iter().find(|known| known.0 == kind) {
            Some(known) => known.2.clone(),
            None if kind == Kind::UNNAMED => "unnamed".to_owned(),
            None => format!("#{:08x}", kind.to_bits()),
        }
    }

    pub fn channel(&self, channel: ChannelId) -> String {
        let known = self.0.iter().find(|known| known.1 == channel);
        known.map_or_else(|| format!("#{:08x}", channel.to_bits()), |known| known.2.clone())
    }

    pub fn part(&self, part: Part) -> String {
        String::from(match part {
            Part::Header => "headers and checksums",
            Part::Slot => "slots",
            Part::Schema => "schemas",
            Part::Identity => "identity",
            Part::Time => "time",
            Part::Curve => "curve",
            Part::Position => "position",
            Part::Orientation => "orientation",
            Part::Rates => "rates",
            Part::Inputs => "inputs",
            Part::Extras => "extra numbers",
            Part::ChannelList => "lists of channels",
            Part::Channel(channel) => return format!("channel {}", self.channel(channel)),
            Part::Joints => "joints",
            Part::Confirmation => "confirmations",
            Part::Acknowledgement => "acknowledgements",
            Part::Unread => "unread",
        })
    }
}

pub(super) fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::LatePacket => "late packet",
        Cause::LostPacket => "lost packet",
        Cause::Budget => "budget",
        Cause::Clock => "clock",
        _ => "unforeseen move",
    }
}
