//! Decodes a packet in full, and only then applies it.

use super::Receiver;
use super::connection::Connection;
use super::packed::{LONGEST, pack, unpack};
use super::replica::Replica;
use super::roster::Roster;
use crate::predict::batch::Batch;
use crate::stats::Tally;
use crate::wire::coder::{Coder, Decoder};
use crate::wire::entry::{Basis, Entry, EntryList, Presence};
use crate::wire::header::Header;
use crate::wire::odds::Symbol;
use crate::wire::update::{Identity, PacketContext, Predicted, Update};
use crate::{Config, EntityId, Kind, PacketError, Time};

/// Curves are made this many at a time, which keeps the buffers small.
pub(super) const CHUNK: usize = 16;

#[derive(Debug)]
pub(super) struct Intake {
    decoded: Vec<Decoded>,
    /// Their updates, packed.
    bytes: Vec<u8>,
    pub symbols: Option<Vec<Symbol>>,
}

#[derive(Clone, Copy, Debug)]
struct Decoded {
    entry: Entry,
    update: Option<Shelved>,
    /// The time of the update that it was coded against.
    baseline_ms: Option<i64>,
    bits: usize,
}

/// What packing leaves out of an update, and where the rest starts.
#[derive(Clone, Copy, Debug)]
struct Shelved {
    time_ms: i64,
    entity: EntityId,
    life: u64,
    kind: Kind,
    start: u32,
}

impl Intake {
    pub fn new() -> Self {
        const ROOM: usize = 64;
        Self { decoded: Vec::with_capacity(ROOM), bytes: Vec::with_capacity(64 * ROOM), symbols: None }
    }

    fn unshelve(&self, Shelved { time_ms, entity, life, kind, start }: Shelved) -> Update {
        unpack(&self.bytes[start as usize..], time_ms, &Identity { entity, life, kind, ..Identity::default() })
    }
}

impl Receiver {
    /// Takes a packet from the sender. One that is repeated or too old is ignored; one that is refused changes nothing.
    ///
    /// The checksum finds accidents, not forgeries. Authentication and encryption are left to the transport, as are
    /// telling which sender a packet is from and limiting how fast packets come.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), PacketError> {
        let config = &self.config;
        let limit = config.limits().packet_size;
        if packet.len() > limit {
            return Err(PacketError::Oversized { size: packet.len(), limit });
        }
        let Intake { decoded, bytes, symbols } = &mut self.intake;
        let current = self.connection.as_ref();
        let find = |sequence| current?.header(sequence);
        let (header, mut decoder) = Header::read(packet, config, symbols.as_mut(), current.map(|c| &c.newest), find)?;
        let is_new_session = current.is_none_or(|current| current.newest.session != header.session);
        let is_wanted = current.is_none_or(|current| match is_new_session {
            // A retired session gets another hearing if the one that displaced it has gone quiet.
            true => !self.retired.contains(&Some(header.session)) || current.heard + config.limits().stale_after < now,
            false => current.wants(&header),
        });
        if !is_wanted {
            return Ok(());
        }
        decode_entries(&mut decoder, config, &header, &self.roster, &mut self.batch, decoded, bytes)?;

        if is_new_session {
            let mut connection = Connection::new(now, &header, config);
            self.connection.iter().for_each(|old| connection.transit.inherit(&old.transit));
            let old = self.connection.replace(connection);
            self.retired.rotate_right(1);
            self.retired[0] = old.map(|old| old.newest.session);
            self.roster.clear();
            self.playback.reset();
        }
        if let Some(connection) = &mut self.connection {
            connection.arrive(now, &header, !decoded.is_empty(), config.is_one_way());
        }
        self.stats.bytes += packet.len() as u64;
        self.stats.packets += 1;

        for first in (0..decoded.len()).step_by(CHUNK) {
            self.apply(&header, first);
        }
        Ok(())
    }

    /// Applies a chunk of the decoded entries, from the `first` on.
    fn apply(&mut self, header: &Header, first: usize) {
        let (config, batch, decoded) = (&self.config, &mut self.batch, &self.intake.decoded[first..]);
        let updates: [Option<Update>; CHUNK] =
            std::array::from_fn(|index| Some(self.intake.unshelve(decoded.get(index)?.update?)));
        batch.clear();
        for update in updates.iter().flatten() {
            let rules = config.rules_for(update.identity.kind);
            batch.push(rules.index, update.choice.curve, &update.motion(rules));
        }
        let mut curves = batch.run(config).iter();
        for (decoded, update) in decoded.iter().zip(&updates) {
            let predicted = update.and_then(|update| Some(Predicted { update, curve: *curves.next()? }));
            let Some(replica) = replica_for(&mut self.roster, config, header, decoded, predicted.as_ref()) else {
                continue;
            };
            if let Some(predicted) = &predicted {
                let drawn = self.playback.dial(predicted.update.identity.kind, config).time();
                let baseline_ms =
                    if config.is_one_way() { Some(predicted.update.time_ms) } else { decoded.baseline_ms };
                replica.timeline.insert(predicted, header.sequence, baseline_ms, drawn);
            }
            replica.note_presence(header, decoded.entry.presence, decoded.update.map(|update| update.time_ms));
            let tally = Tally::entry(decoded.bits, predicted.is_some());
            replica.tally.add(&tally);
            self.tally.add(&tally);
        }
    }
}

/// The replica that an entry is about, which it may bring into being. There is none if its slot has passed on.
fn replica_for<'a>(
    roster: &'a mut Roster,
    config: &Config,
    header: &Header,
    decoded: &Decoded,
    predicted: Option<&Predicted>,
) -> Option<&'a mut Replica> {
    let Entry { slot, presence, basis } = decoded.entry;
    if let Some(predicted) = predicted {
        let identity = predicted.update.identity;
        let is_same = |old: &Replica| {
            let was = old.identity();
            // A slot can come back to the same life, after that was out of view for long enough to be ended.
            let is_alive = basis == Basis::Whole && !matches!(presence, Presence::Ended(_));
            let is_return = old.is_over() && is_alive && old.last_packet < header.sequence;
            (was.life, was.entity, was.kind) == (identity.life, identity.entity, identity.kind) && !is_return
        };
        match roster.get(slot) {
            Some(old) if is_same(old) => {}
            Some(old) if header.sequence < old.last_packet => return None,
            _ => roster
                .install(slot, Replica::new(header, &decoded.entry, predicted, config.rules_for(identity.kind).index)),
        }
    }
    roster.get_mut(slot)
}

fn decode_entries(
    decoder: &mut Decoder<'_>,
    config: &Config,
    header: &Header,
    roster: &Roster,
    batch: &mut Batch,
    decoded: &mut Vec<Decoded>,
    bytes: &mut Vec<u8>,
) -> Result<(), PacketError> {
    let mut packet = PacketContext { time_ms: header.game_ms(), last_age_ms: None };
    let (mut list, mut start) = (EntryList::default(), decoder.position());
    decoded.clear();
    bytes.clear();
    while let Some(entry) = list.code(decoder, config, &packet, None)? {
        let baseline = match entry.basis {
            Basis::Whole | Basis::Nothing => None,
            _ => Some(baseline(roster, header, &entry, config, batch).ok_or(PacketError::MissingBaseline)?),
        };
        let mut update = None;
        if entry.basis != Basis::Nothing {
            let mut read = Update::default();
            read.code(decoder, config, &mut packet, baseline.as_ref())?;
            let Identity { entity, life, kind, .. } = read.identity;
            update = Some(Shelved { time_ms: read.time_ms, entity, life, kind, start: bytes.len() as u32 });
            bytes.extend_from_slice(pack(&read, &mut [0; LONGEST]));
        }
        if decoder.is_overrun() {
            return Err(PacketError::Damaged);
        }
        let bits = decoder.position().saturating_sub(start);
        decoded.push(Decoded { entry, update, baseline_ms: baseline.map(|baseline| baseline.update.time_ms), bits });
        start = decoder.position();
    }
    if decoder.is_finished() { Ok(()) } else { Err(PacketError::Damaged) }
}

/// The update that an entry's difference is coded against.
fn baseline(roster: &Roster, header: &Header, entry: &Entry, config: &Config, batch: &mut Batch) -> Option<Predicted> {
    let (replica, base) = (roster.get(entry.slot)?, header.base?);
    let index = match entry.basis {
        Basis::At(time_ms) => replica.timeline.at(time_ms),
        _ => replica.timeline.newest_by_packet(base),
    };
    Some(replica.predicted(index?, config, batch))
}
