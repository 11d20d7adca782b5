//! Takes a packet apart as a receiver reads it: what it says, and what each part costs.

use super::Part;
use crate::protocol::PacketError;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::channels::Code;
use crate::protocol::wire::codec::KindCodec;
use crate::protocol::wire::coder::Observer;
use crate::protocol::wire::confirmation::Confirmation;
use crate::protocol::wire::entropy::Context;
use crate::protocol::wire::entry::{Entry, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::update::{Identity, Update};
use crate::receiver::Receiver;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::values::{Channel, ChannelId, EntityId, Kind, Time};

/// One packet from a sender, taken apart.
#[derive(Clone, Debug, Default)]
pub struct Dissection {
    /// Its confirmations, and then its entries. The bits that they leave over are the header's.
    pub items: Vec<Item>,
    /// The sender had no room for some updates.
    pub is_incomplete: bool,
    /// It sends some entities more coarsely, to fit.
    pub is_coarsened: bool,
}

/// What a packet says about one entity.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// Unless it names one that the receiver has not heard of.
    pub entity: Option<(EntityId, Kind)>,
    /// The last input and the position of an exact state.
    pub confirmation: Option<(u32, [f64; 3])>,
    /// Its update, if it has one.
    pub update: Option<ReadUpdate>,
    /// The entity is out of view.
    pub is_hidden: bool,
    /// When it ended, on the game clock.
    pub ended: Option<Time>,
    /// What each part cost, in the order in which they came.
    pub bits: Vec<(Part, f64)>,
}

/// An update as it was read.
#[derive(Clone, Debug)]
pub struct ReadUpdate {
    /// On the game clock.
    pub time: Time,
    /// It was coded against no other.
    pub is_whole: bool,
    /// "sample", "rest" or "curve".
    pub form: &'static str,
    /// In metres, from its parent if it has one.
    pub position: [f64; 3],
    /// Its kind's extra numbers.
    pub extras: Vec<f32>,
    /// The channels that were coded. A pulse's value is the count of all so far.
    pub channels: Vec<(ChannelId, Channel, f64)>,
}

impl Dissection {
    /// Has `receiver` read a packet, and take the sender's word for each kind's predictor and extra numbers. It applies
    /// the packet unless that `is_lost`. An error of `None` is for a packet that it ignores.
    pub fn of(receiver: &mut Receiver, now: Time, packet: &[u8], is_lost: bool) -> Result<Self, Option<PacketError>> {
        let mut reader = Reader { is_lost, ..Reader::default() };
        let outcome = receiver.receive_observed(now, packet, &mut reader);
        if !reader.is_finished {
            return Err(outcome.err());
        }
        for (item, life) in reader.dissection.items.iter_mut().zip(reader.confirmed_lives) {
            item.entity = item.entity.or(reader.lives.iter().find(|known| known.0 == life).map(|known| known.1));
        }
        Ok(reader.dissection)
    }
}

#[derive(Default)]
struct Reader {
    dissection: Dissection,
    part: Part,
    /// The one being read.
    item: Item,
    /// A confirmation can come before the entry that first names its life.
    confirmed_lives: Vec<u64>,
    lives: Vec<(u64, (EntityId, Kind))>,
    is_lost: bool,
    is_finished: bool,
}

impl Reader {
    fn finish_item(&mut self, identity: Option<&Identity>) {
        self.item.entity = identity.map(|identity| (identity.entity, identity.kind));
        self.lives.extend(identity.map(|identity| identity.life).zip(self.item.entity));
        self.dissection.items.push(std::mem::take(&mut self.item));
    }
}

impl Observer for &mut Reader {
    const TRUSTS_SENDER: bool = true;

    fn observe(&mut self, _: Option<Kind>, _: &Context, _: i64) {}

    fn mark(&mut self, part: Part) {
        self.part = part;
        // What said that no more confirmations follow belongs to no entity.
        if part == Part::Slot {
            self.item.bits.clear();
        }
        // A flag is only ever listed, since a change of it has one meaning.
        if matches!(part, Part::Channel(_)) {
            self.item.bits.push((part, 0.0));
        }
    }

    fn observe_bit(&mut self, probability: u16, value: bool) {
        let chance = f64::from(probability) / 65_536.0;
        let bits = -libm::log2(if value { chance } else { 1.0 - chance }.max(1e-10));
        match self.item.bits.last_mut() {
            Some((part, sum)) if *part == self.part => *sum += bits,
            _ if self.part == Part::Header => {}
            _ => self.item.bits.push((self.part, bits)),
        }
    }

    fn observe_update(&mut self, codec: &KindCodec, update: &Update, channels: &[Code], baseline: Option<&Baseline>) {
        let is_coded = |id| self.item.bits.iter().any(|bits| bits.0 == Part::Channel(id));
        let channels = codec.channels.iter().zip(channels).filter(|(format, _)| is_coded(format.id));
        self.item.update = Some(ReadUpdate {
            time: update.time(),
            is_whole: baseline.is_none(),
            form: match update.choice.curve {
                CurveKind::Rest | CurveKind::Sample(Sample::Stopped) => "rest",
                CurveKind::Sample(_) => "sample",
                _ => "curve",
            },
            position: update.motion(codec).placement.position(),
            extras: update.extras(codec)[..codec.extras.len()].to_vec(),
            channels: channels.map(|(format, &code)| (format.id, format.channel(), format.value(code))).collect(),
        });
    }

    fn observe_confirmation(&mut self, confirmation: &Confirmation, identity: Option<&Identity>) {
        self.item.confirmation = Some((confirmation.input, confirmation.state.position));
        self.confirmed_lives.push(confirmation.life);
        self.finish_item(identity);
    }

    fn observe_entry(&mut self, entry: &Entry, identity: Option<&Identity>) {
        match entry.presence {
            Presence::Shown => {}
            Presence::Hidden => self.item.is_hidden = true,
            Presence::Ended(time_ms) => self.item.ended = Some(Time::from_millis(time_ms)),
        }
        self.finish_item(identity);
    }

    fn keeps(&mut self, header: &Header) -> bool {
        (self.dissection.is_incomplete, self.dissection.is_coarsened) = (!header.complete, header.coarsened);
        self.is_finished = true;
        !self.is_lost
    }
}
