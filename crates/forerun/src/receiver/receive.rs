//! Decodes a packet in full, and only then applies it.

use super::Receiver;
use super::connection::Connection;
use super::ground::Ground;
use super::lifetime::Lag;
use super::replica::{Phase, Replica};
use super::replica_table::ReplicaTable;
use crate::config::Config;
use crate::protocol::PacketError;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::coder::{Coder, Decoder, Observer};
use crate::protocol::wire::entry::{Basis, Entry, EntryList, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::packed::{MOST_BYTES, pack, unpack};
use crate::protocol::wire::update::{Identity, PacketContext, Predicted, Reference, Update};
use crate::seams::predict::batch::Batch;
use crate::values::stats::Counters;
use crate::values::{Curve, EntityId, Kind, Time};

/// Curves are made this many at a time, which keeps the buffers small.
pub(super) const CHUNK: usize = 16;
/// In a packet of more bytes than this, a newer baseline saves more than an acknowledgement costs.
const SMALL_PACKET: usize = 60;

#[derive(Debug)]
pub(super) struct ReceiveBuffers {
    decoded: Vec<Decoded>,
    /// Their updates, packed.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
struct Decoded {
    entry: Entry,
    update: Option<PackedUpdate>,
    /// The time of the oldest update that it was coded against.
    baseline_ms: Option<i64>,
    bits: usize,
    /// It is a sample that follows others.
    is_routine: bool,
}

/// What packing leaves out of an update, and where the rest lies in the buffer.
#[derive(Clone, Copy, Debug)]
struct PackedUpdate {
    time_ms: i64,
    entity: EntityId,
    life: u64,
    kind: Kind,
    start: u32,
    end: u32,
}

impl ReceiveBuffers {
    pub fn new() -> Self {
        const CAPACITY: usize = 64;
        Self { decoded: Vec::with_capacity(CAPACITY), bytes: Vec::with_capacity(64 * CAPACITY) }
    }

    fn packed(&self, update: &PackedUpdate) -> &[u8] {
        &self.bytes[update.start as usize..update.end as usize]
    }

    fn unpack(&self, update: &PackedUpdate) -> Update {
        let PackedUpdate { time_ms, entity, life, kind, .. } = *update;
        unpack(self.packed(update), time_ms, &Identity { entity, life, kind, ..Identity::default() })
    }
}

impl Receiver {
    /// Takes a packet from the sender. One that is repeated or too old is ignored; one that is refused changes nothing.
    ///
    /// The checksum finds accidents, not forgeries. Authentication and encryption are left to the transport, as are
    /// telling which sender a packet is from and limiting how fast packets come.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), PacketError> {
        self.receive_observed(now, packet, ())
    }

    pub(crate) fn receive_observed<O: Observer>(
        &mut self,
        now: Time,
        packet: &[u8],
        observer: O,
    ) -> Result<(), PacketError> {
        let config = &self.config;
        let limit = config.limits().packet_size;
        if packet.len() > limit {
            return Err(PacketError::Oversized { size: packet.len(), limit });
        }
        let ReceiveBuffers { decoded, bytes } = &mut self.buffers;
        let current = self.connection.as_ref();
        let find = |sequence| current?.header(sequence);
        let (header, mut decoder) = Header::read(packet, config.codec(), observer, current.map(|c| &c.newest), find)?;
        let is_new_session = current.is_none_or(|current| current.newest.session != header.session);
        let is_wanted = current.is_none_or(|current| match is_new_session {
            // Packets from an old session are accepted again if the current one has gone quiet.
            true => !self.retired.contains(&Some(header.session)) || current.heard + config.limits().stale_after < now,
            false => current.wants(&header),
        });
        if !is_wanted {
            return Ok(());
        }
        decoded.clear();
        if O::WANTS_ENTRIES {
            decode_entries(&mut decoder, config, &header, &self.replicas, &mut self.batch, decoded, bytes)?;
        }

        if is_new_session {
            let mut connection = Connection::new(now, &header, config);
            self.connection.iter().for_each(|old| connection.transit.inherit(&old.transit));
            let old = self.connection.replace(connection);
            self.retired.rotate_right(1);
            self.retired[0] = old.map(|old| old.newest.session);
            self.replicas.clear();
            self.playback.reset();
            self.ground = Ground::new(config.all_rules().len());
        }
        if let Some(connection) = &mut self.connection {
            let is_routine = packet.len() <= SMALL_PACKET && decoded.iter().all(|decoded| decoded.is_routine);
            connection.arrive(now, &header, config.is_one_way(), is_routine && !decoded.is_empty());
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
        let (config, batch, decoded) = (&self.config, &mut self.batch, &self.buffers.decoded[first..]);
        let updates: [Option<Update>; CHUNK] =
            std::array::from_fn(|index| Some(self.buffers.unpack(&decoded.get(index)?.update?)));
        let packet = (header.sequence, self.connection.as_ref().is_some_and(|open| open.is_late(header.sequence)));
        batch.clear();
        for update in updates.iter().flatten() {
            let rules = config.rules_for(update.identity.kind);
            batch.push(rules.index, update.choice.curve, &update.motion(&rules.codec));
        }
        let (curves, workspace) = batch.run_with_workspace(|index| config.prediction(index));
        let mut curves = curves.iter();
        for (decoded, update) in decoded.iter().zip(&updates) {
            let predicted = update.and_then(|update| Some(Predicted { update, curve: *curves.next()? }));
            let packed = decoded.update.map_or(&[][..], |update| self.buffers.packed(&update));
            let Some(replica) = replica_for(&mut self.replicas, config, header, decoded, predicted.as_ref(), packed)
            else {
                continue;
            };
            if let Some(predicted) = &predicted {
                let drawn = self.playback.clock(predicted.update.identity.kind, config).time();
                let baseline_ms =
                    if config.is_one_way() { Some(predicted.update.time_ms) } else { decoded.baseline_ms };
                let (timeline, rules) = (&mut replica.timeline, config.rules(replica.rules));
                let is_first =
                    replica.phase == Phase::Waiting && timeline.newest() == 0 && decoded.baseline_ms.is_none();
                let is_newest = is_first || Some(predicted.update.time_ms) > timeline.time_ms(timeline.newest());
                timeline.insert(predicted, packed, packet, baseline_ms, drawn, &mut self.timeline_room);
                timeline.infer_newest(&rules.codec, workspace);
                if rules.is_restrained() && is_newest {
                    self.ground.note(&mut replica.foothold, predicted, rules);
                }
                let is_born = self.connection.as_mut().filter(|_| is_first).is_some_and(|open| {
                    open.births.is_birth(predicted.update.identity.life, Time::from_millis(header.game_ms()))
                        && open.opened < predicted.update.time()
                });
                if rules.is_restrained() && is_born && !predicted.update.choice.curve.is_inferred() {
                    replica.lag = Lag::Unborn;
                }
            }
            replica.note_presence(header, decoded.entry.presence, decoded.update.map(|update| update.time_ms));
            let counters = Counters::entry(decoded.bits, predicted.is_some());
            replica.counters.add(&counters);
            self.counters.add(&counters);
        }
    }
}

/// The replica that an entry is about, created if need be. There is none if the slot now belongs to a newer entity.
fn replica_for<'a>(
    replicas: &'a mut ReplicaTable,
    config: &Config,
    header: &Header,
    decoded: &Decoded,
    predicted: Option<&Predicted>,
    packed: &[u8],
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
        match replicas.get(slot) {
            Some(old) if is_same(old) => {}
            Some(old) if header.sequence < old.last_packet => return None,
            _ => {
                let rules = config.rules_for(identity.kind).index;
                replicas.install(slot, Replica::new(header, &decoded.entry, predicted, packed, rules));
            }
        }
    }
    replicas.get_mut(slot)
}

fn decode_entries(
    decoder: &mut Decoder<'_, impl Observer>,
    config: &Config,
    header: &Header,
    replicas: &ReplicaTable,
    batch: &mut Batch,
    decoded: &mut Vec<Decoded>,
    bytes: &mut Vec<u8>,
) -> Result<(), PacketError> {
    let mut packet = PacketContext::new(header.game_ms());
    let (mut list, mut start) = (EntryList::default(), decoder.position());
    bytes.clear();
    while let Some(entry) = list.code(decoder, config.codec(), &packet, None)? {
        let baseline = match entry.basis {
            Basis::Whole | Basis::Nothing => None,
            _ => Some(baseline(replicas, header, &entry, config, batch).ok_or(PacketError::MissingBaseline)?),
        };
        let (mut update, mut is_routine) = (None, false);
        if entry.basis != Basis::Nothing {
            let mut read = Update::default();
            let reference = baseline.as_ref().map(|(baseline, curve)| Reference { baseline, curve: curve.as_ref() });
            read.code(decoder, config.codec(), &mut packet, reference, &mut batch.workspace)?;
            decoder.observer.observe_update(&read, reference.map(|reference| reference.baseline));
            let Identity { entity, life, kind, .. } = read.identity;
            is_routine = baseline.is_some() && read.choice.curve.is_inferred();
            let start = bytes.len() as u32;
            bytes.extend_from_slice(pack(&read, &mut [0; MOST_BYTES]));
            update = Some(PackedUpdate { time_ms: read.time_ms, entity, life, kind, start, end: bytes.len() as u32 });
        }
        if decoder.is_overrun() {
            return Err(PacketError::Damaged);
        }
        let bits = decoder.position().saturating_sub(start);
        let baseline_ms = baseline.as_ref().map(|(baseline, _)| baseline.oldest_ms);
        decoded.push(Decoded { entry, update, baseline_ms, bits, is_routine });
        start = decoder.position();
    }
    if decoder.is_finished() { Ok(()) } else { Err(PacketError::Damaged) }
}

/// The updates that an entry's difference is coded against, and the newest one's curve if it carries one.
fn baseline(
    replicas: &ReplicaTable,
    header: &Header,
    entry: &Entry,
    config: &Config,
    batch: &mut Batch,
) -> Option<(Baseline, Option<Curve>)> {
    let replica = replicas.get(entry.slot)?;
    let (timeline, depth) = (&replica.timeline, if let Basis::Fewer(depth) = entry.basis { depth } else { usize::MAX });
    let mut indices = timeline.acknowledged_by(header.base?).take(depth);
    let newest = indices.next()?;
    let baseline = Baseline::new(
        &config.rules(replica.rules).codec,
        &timeline.update(newest),
        &mut indices.map(|index| timeline.update(index)),
    );
    let curve = (!baseline.newest.choice.curve.is_inferred()).then(|| replica.predicted(newest, config, batch).curve);
    (baseline.is_full || baseline.count == depth).then_some((baseline, curve))
}
