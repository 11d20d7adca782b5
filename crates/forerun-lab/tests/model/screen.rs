//! One client, and what must hold in each of its frames.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use forerun::{ChannelId, Config, EntityId, Event, Interest, PacketError, Receiver, Time};
use forerun_lab::Channel;
use glam::{DVec3, Quat};

use crate::support::{damage, link};

/// Returns this error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
pub(crate) use require;

/// What the server's game has said of one viewer.
#[derive(Debug, Default)]
pub struct Settings {
    pub interest: Option<Interest>,
    pub focus: Option<DVec3>,
    pub budget: Option<u32>,
    pub shown: BTreeSet<u64>,
    pub hidden: BTreeSet<u64>,
    pub concealed: BTreeSet<u64>,
    /// The packets of the last second under this budget.
    pub sent: VecDeque<(Time, usize)>,
}

/// What a client's events have said of an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Known {
    pub kind: forerun::Kind,
    pub is_hidden: bool,
    pub owned: Option<u32>,
    pub is_controlled: bool,
}

pub struct Screen {
    pub receiver: Receiver,
    pub origin: DVec3,
    pub settings: Settings,
    /// Down and up, with the bits to flip in the next packets of each.
    pub channels: [(Channel, Vec<usize>); 2],
    pub frozen_steps: u32,
    pub known: BTreeMap<u64, Known>,
    /// The secrets that it has been entitled to.
    pub entitled: BTreeSet<u32>,
    /// One end has been given a packet that it cannot know to be false.
    pub is_misled: bool,
    /// One end has been replaced, so the other may hear what was meant for the old one.
    pub has_new_peer: bool,
    pub reconnects: u32,
    /// How many more pulses can have happened.
    pub pulses_allowed: i32,
    false_versions: BTreeSet<u8>,
    /// The bytes that named the last session.
    session: Option<[u8; 4]>,
}

impl Screen {
    pub fn new(config: &Config, seed: u64, index: u64) -> Self {
        Self {
            receiver: Receiver::new(config),
            origin: DVec3::ZERO,
            settings: Settings::default(),
            channels: [0, 1].map(|way| (Channel::new(link(30, 0, 0.0).with_seed(seed), 2 * index + way), Vec::new())),
            frozen_steps: 0,
            known: BTreeMap::new(),
            entitled: BTreeSet::new(),
            is_misled: false,
            has_new_peer: false,
            reconnects: 0,
            pulses_allowed: 0,
            false_versions: BTreeSet::new(),
            session: None,
        }
    }

    /// Puts a packet on the link down (0) or up (1).
    pub fn post(&mut self, way: usize, now: Time, packet: &[u8], has_checksum: bool) {
        let (channel, bits) = &mut self.channels[way];
        self.is_misled |= !bits.is_empty();
        let mut sent = bits.pop().map_or(packet.to_vec(), |bit| damage(packet, bit, has_checksum));
        // Two sound packets with the same other version are that version's.
        if sent[0] != packet[0] && sent[0] >= 0x80 && !self.false_versions.insert(sent[0]) {
            sent = packet.to_vec();
        }
        channel.send(now, &sent);
    }

    /// With no checksum, only four bits tell a new sender's session from the old one's. Takes a standalone packet.
    pub fn note_tag(&mut self, packet: &[u8]) {
        let new = [5, 6, 7, 8].map(|index| packet[index]);
        let is_alike = self.session.replace(new).is_some_and(|old| old != new && old[3] % 16 == new[3] % 16);
        self.is_misled |= is_alike && self.has_new_peer;
    }

    /// Loss, reordering and duplicates are no error, and nothing here calls for a disconnect.
    pub fn judge(&self, outcome: Result<(), PacketError>) -> Result<(), String> {
        let is_fatal = matches!(outcome, Err(PacketError::ConfigMismatch | PacketError::UnknownVersion(_)));
        require!(outcome.is_ok() || !is_fatal && (self.is_misled || self.has_new_peer), "{outcome:?}");
        Ok(())
    }

    /// `now` is on its own clock.
    pub fn draw(&mut self, now: Time) -> Result<(), String> {
        for &event in self.receiver.advance(now) {
            let known = &mut self.known;
            let mut change = |id, change: &dyn Fn(&mut Known) -> bool| known.get_mut(&id).is_some_and(change);
            let is_in_order = match event {
                Event::Spawned { entity, kind } => known.insert(entity.0, Known { kind, ..Known::default() }).is_none(),
                Event::Despawned(entity) => known.remove(&entity.0).is_some(),
                Event::Hidden(entity) => change(entity.0, &|known| !std::mem::replace(&mut known.is_hidden, true)),
                Event::Shown(entity) => change(entity.0, &|known| std::mem::take(&mut known.is_hidden)),
                Event::Teleported(entity) => change(entity.0, &|known| !known.is_hidden && known.owned.is_none()),
                Event::Granted { entity, epoch } => {
                    change(entity.0, &|known| known.owned.replace(epoch) != Some(epoch))
                }
                Event::Revoked(entity) => change(entity.0, &|known| known.owned.take().is_some()),
                Event::Controlled(entity) => change(entity.0, &|known| {
                    known.owned.is_none() && !std::mem::replace(&mut known.is_controlled, true)
                }),
                Event::Released(entity) => change(entity.0, &|known| std::mem::take(&mut known.is_controlled)),
                Event::Confirmed(entity) => change(entity.0, &|known| known.is_controlled),
                Event::Pulsed { entity, .. } => {
                    self.pulses_allowed -= 1;
                    change(entity.0, &|known| !known.is_hidden && known.owned.is_none())
                }
                _ => true,
            };
            require!(is_in_order, "{event:?} is out of order");
        }
        let mut drawn = BTreeSet::new();
        for (entity, pose) in self.receiver.poses() {
            let is_due = self
                .known
                .get(&entity.0)
                .is_some_and(|known| !known.is_hidden && known.owned.is_none() && !known.is_controlled);
            require!(is_due && drawn.insert(entity), "{entity} is drawn, against its events");
            require!(self.receiver.pose(entity) == Some(pose), "{entity} has two poses");
            let mut numbers = pose.velocity.iter().chain(&pose.angular_velocity).chain(&pose.extras);
            let is_finite = DVec3::from(pose.position).is_finite() && numbers.all(|number| number.is_finite());
            let is_unit = pose.orientation.is_none_or(|parts| (Quat::from_array(parts).length() - 1.0).abs() < 0.01);
            require!(is_finite && is_unit, "{entity} cannot be drawn: {pose:?}");
            let is_entitled = self.entitled.contains(&(pose.extras[0] as u32));
            require!(is_entitled || self.is_misled, "{entity} gives away secret {}", pose.extras[0]);
        }
        for entity in self.known.keys().copied().map(EntityId) {
            let confirmed = self.receiver.confirmed(entity).map(|confirmed| confirmed.input);
            let secrets =
                [self.receiver.channel(entity, ChannelId::named("secret")).map(|secret| secret as u32), confirmed];
            let is_entitled = secrets.iter().flatten().all(|secret| *secret == 0 || self.entitled.contains(secret));
            require!(is_entitled || self.is_misled, "{entity} gives away one of {secrets:?}");
        }
        // A viewer that starts afresh may hear of an entity's latest pulses again.
        require!(
            self.pulses_allowed >= 0 || self.is_misled || self.has_new_peer || self.reconnects > 0,
            "a pulse fired twice"
        );
        let divergences = self.receiver.stats().divergences;
        require!(divergences == 0 || self.is_misled || self.has_new_peer, "it diverged for no reason");
        Ok(())
    }
}
