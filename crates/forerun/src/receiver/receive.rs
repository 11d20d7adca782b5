//! Decodes a packet in full, and only then applies it.

use super::admission::Verdict;
use super::connection::Connection;
use super::ground::Ground;
use super::replica_table::ReplicaTable;
use super::{Receiver, Silence};
use crate::config::Config;
use crate::protocol::PacketError;
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::coder::{Coder, Decoder, Observer};
use crate::protocol::wire::digest::Digest;
use crate::protocol::wire::entry::{Basis, Entry, EntryList};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::packed::{MOST_BYTES, pack, unpack};
use crate::protocol::wire::update::{Identity, PacketContext, Reference, Update};
use crate::seams::predict::batch::Batch;
use crate::values::{Curve, EntityId, Kind, Time};

/// Curves are made this many at a time, which keeps the buffers small.
pub(super) const CHUNK: usize = 16;
/// In a packet of more bytes than this, a newer baseline saves more than an acknowledgement costs.
const SMALL_PACKET: usize = 60;
/// A repair that is short of bytes may never be complete. What it has not mentioned in this long is taken to be gone.
const LONGEST_REPAIR_MS: i64 = 5000;

#[derive(Debug)]
pub(super) struct ReceiveBuffers {
    pub decoded: Vec<Decoded>,
    /// Their updates, packed.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Decoded {
    pub entry: Entry,
    pub update: Option<PackedUpdate>,
    /// The time of the oldest update that it was coded against.
    pub baseline_ms: Option<i64>,
    pub bits: usize,
    /// Of the update, or 0.
    digest: u16,
    /// It is a sample that follows others.
    is_routine: bool,
}

/// What packing leaves out of an update, and where the rest lies in the buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct PackedUpdate {
    pub time_ms: i64,
    pub entity: EntityId,
    pub life: u64,
    pub kind: Kind,
    start: u32,
    end: u32,
}

impl ReceiveBuffers {
    pub fn new() -> Self {
        const CAPACITY: usize = 64;
        Self { decoded: Vec::with_capacity(CAPACITY), bytes: Vec::with_capacity(64 * CAPACITY) }
    }

    pub fn packed(&self, update: &PackedUpdate) -> &[u8] {
        &self.bytes[update.start as usize..update.end as usize]
    }

    pub fn unpack(&self, update: &PackedUpdate) -> Update {
        let PackedUpdate { time_ms, entity, life, kind, .. } = *update;
        unpack(self.packed(update), time_ms, &Identity { entity, life, kind, ..Identity::default() })
    }
}

impl Receiver {
    /// Takes a packet from the sender. One that is repeated or too late is ignored, and is no error.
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
        let limit = self.config.limits().packet_size;
        if packet.len() > limit {
            return Err(PacketError::Oversized { size: packet.len(), limit });
        }
        match self.decode(now, packet, observer) {
            Ok((_, Verdict::Ignore)) => {}
            Ok((header, verdict)) => {
                if verdict == Verdict::Open {
                    self.open(now, &header);
                }
                self.take(now, &header, packet.len(), O::WANTS_ENTRIES);
            }
            Err(error) => self.admission.explain(now, packet, error, self.config.codec(), self.connection.as_mut())?,
        }
        Ok(())
    }

    /// Reads a packet's header, and its entries if it is wanted.
    fn decode<O: Observer>(&mut self, now: Time, packet: &[u8], observer: O) -> Result<(Header, Verdict), PacketError> {
        let (config, current) = (&self.config, self.connection.as_ref());
        let find = |sequence| current?.header(sequence);
        let (header, mut decoder) = Header::read(packet, config.codec(), observer, current.map(|c| &c.newest), find)?;
        let (verdict, ReceiveBuffers { decoded, bytes }) =
            (self.admission.judge(now, &header, current, self.stats.divergences), &mut self.buffers);
        decoded.clear();
        if O::WANTS_ENTRIES && verdict != Verdict::Ignore {
            decode_entries(&mut decoder, config, &header, &self.replicas, &mut self.batch, decoded, bytes)?;
        }
        Ok((header, verdict))
    }

    fn open(&mut self, now: Time, header: &Header) {
        let mut connection = Connection::new(now, header, &self.config);
        let is_repair = header.repairs.is_some() && self.connection.is_some();
        if let Some(old) = &self.connection {
            connection.transit.inherit(&old.transit);
            self.admission.retire(&old.newest);
        }
        self.connection = Some(connection);
        self.stats.divergences = self.stats.divergences.max(header.repairs.unwrap_or(0));
        if is_repair {
            self.replicas.doubt_all(header.stamp_ms);
        } else {
            self.replicas.clear();
            self.playback.reset();
            self.ground = Ground::new(self.config.all_rules().len());
        }
    }

    /// Applies the packet that has just been decoded.
    fn take(&mut self, now: Time, header: &Header, size: usize, has_entries: bool) {
        let (Some(connection), decoded) = (&mut self.connection, &self.buffers.decoded) else { return };
        let mut digest = Digest::of_header(header);
        decoded.iter().for_each(|decoded| digest.add_entry(&decoded.entry, decoded.digest));
        let is_routine = size <= SMALL_PACKET && decoded.iter().all(|decoded| decoded.is_routine);
        connection.digests.take_if(|_| !has_entries);
        connection.arrive(now, header, digest.get(), self.config.is_one_way(), is_routine && !decoded.is_empty());
        if connection.newest.sequence == header.sequence {
            self.admission.note_newest();
        }
        let is_whole = connection.silence() == Silence::OnCurve;
        self.stats.bytes += size as u64;
        self.stats.packets += 1;
        for first in (0..decoded.len()).step_by(CHUNK) {
            self.apply(header, first);
        }
        if self.replicas.doubted_ms.is_some_and(|since| is_whole || header.stamp_ms - since > LONGEST_REPAIR_MS) {
            self.replicas.drop_doubted();
        }
    }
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
        let (mut update, mut digest, mut is_routine) = (None, 0, false);
        if entry.basis != Basis::Nothing {
            let mut read = Update::default();
            let reference = baseline.as_ref().map(|(baseline, curve)| Reference { baseline, curve: curve.as_ref() });
            read.code(decoder, config.codec(), &mut packet, reference, &mut batch.workspace)?;
            decoder.observer.observe_update(&read, reference.map(|reference| reference.baseline));
            let Identity { entity, life, kind, .. } = read.identity;
            (digest, is_routine) = (Digest::of_update(&read), baseline.is_some() && read.choice.curve.is_inferred());
            let start = bytes.len() as u32;
            bytes.extend_from_slice(pack(&read, &mut [0; MOST_BYTES]));
            update = Some(PackedUpdate { time_ms: read.time_ms, entity, life, kind, start, end: bytes.len() as u32 });
        }
        if decoder.is_overrun() {
            return Err(PacketError::Damaged);
        }
        let bits = decoder.position().saturating_sub(start);
        let baseline_ms = baseline.as_ref().map(|(baseline, _)| baseline.oldest_ms);
        decoded.push(Decoded { entry, update, baseline_ms, bits, digest, is_routine });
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
