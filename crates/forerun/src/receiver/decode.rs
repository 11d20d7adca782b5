//! Decodes all that follows a packet's header, and changes nothing but its buffers.

use super::kinds::{KindTable, SchemaName, Unreadable};
use super::replica::Replica;
use super::replica_table::ReplicaTable;
use crate::config::Config;
use crate::protocol::PacketError;
use crate::protocol::joints::packed::{JointPacker, PackedHistory};
use crate::protocol::wire::baseline::Baseline;
use crate::protocol::wire::channels::{Code, History, code_last_pulse};
use crate::protocol::wire::codec::KindCodec;
use crate::protocol::wire::coder::{Coder, Decoder, Observer};
use crate::protocol::wire::confirmation::Confirmation;
use crate::protocol::wire::digest::Digest;
use crate::protocol::wire::entry::{Basis, Entry, EntryList, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::packed::{MOST_BYTES, pack, unpack};
use crate::protocol::wire::part::Part;
use crate::protocol::wire::schema::{Schema, code_name_check};
use crate::protocol::wire::update::{Identity, PacketContext, Reference, Update};
use crate::seams::predict::Workspace;
use crate::seams::predict::batch::Batch;
use crate::values::{EntityId, Kind, MAX_CHANNELS};

/// The last packet that was decoded.
#[derive(Debug)]
pub(super) struct Contents {
    pub entries: Vec<Decoded>,
    pub confirmations: Vec<Confirmation>,
    /// The pulses that came with ends, each after the index of its entry.
    pub last_pulses: Vec<(usize, (u8, Code))>,
    pub digest: Digest,
    /// The entries' updates, each packed after its codes.
    bytes: Vec<u8>,
    /// The channels and joints of the update in hand.
    codes: Vec<Code>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Decoded {
    pub entry: Entry,
    pub update: Option<PackedUpdate>,
    /// The time of the oldest update that it was coded against.
    pub baseline_ms: Option<i64>,
    pub bits: usize,
    /// It is a sample that follows others.
    pub is_routine: bool,
}

/// What packing leaves out of an update, and where the rest lies in the buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct PackedUpdate {
    pub time_ms: i64,
    pub entity: EntityId,
    pub life: u64,
    pub kind: Kind,
    /// The place of its rules.
    pub rules: usize,
    /// Where its codes start, where the rest does, and where that ends.
    bounds: [u32; 3],
}

impl Contents {
    pub fn new() -> Self {
        const CAPACITY: usize = 64;
        Self {
            entries: Vec::with_capacity(CAPACITY),
            confirmations: Vec::new(),
            last_pulses: Vec::new(),
            digest: Digest::default(),
            bytes: Vec::with_capacity(64 * CAPACITY),
            codes: Vec::with_capacity(MAX_CHANNELS),
        }
    }

    pub fn clear(&mut self, header: &Header) {
        self.entries.clear();
        self.confirmations.clear();
        self.last_pulses.clear();
        self.bytes.clear();
        self.digest = Digest::of_header(header);
    }

    /// With its codes first.
    pub fn packed(&self, update: &PackedUpdate) -> &[u8] {
        &self.bytes[update.bounds[0] as usize..update.bounds[2] as usize]
    }

    pub fn unpack(&self, update: &PackedUpdate) -> Update {
        let PackedUpdate { time_ms, entity, life, kind, bounds, .. } = *update;
        unpack(&self.bytes[bounds[1] as usize..], time_ms, &Identity { entity, life, kind, ..Identity::default() })
    }

    fn store(&mut self, update: &Update, rules: usize) -> PackedUpdate {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(self.codes.as_flattened());
        self.bytes.extend_from_slice(pack(update, &mut [0; MOST_BYTES]));
        let bounds = [start, start + size_of_val(&*self.codes), self.bytes.len()].map(|bound| bound as u32);
        let Identity { entity, life, kind, .. } = update.identity;
        PackedUpdate { time_ms: update.time_ms, entity, life, kind, rules, bounds }
    }
}

/// Reads one packet.
pub(super) struct PacketReader<'a, 'packet, O> {
    pub decoder: Decoder<'packet, O>,
    pub header: &'a Header,
    /// It opens a session, which this config reads.
    pub is_opening: bool,
    pub config: &'a Config,
    pub replicas: &'a ReplicaTable,
    pub kinds: &'a mut KindTable,
    pub batch: &'a mut Batch,
}

/// An update as it was read.
struct Read {
    update: Update,
    rules: usize,
    baseline_ms: Option<i64>,
}

impl<O: Observer> PacketReader<'_, '_, O> {
    pub fn read(mut self, contents: &mut Contents) -> Result<(), Unreadable> {
        let mut packet = PacketContext::new(self.header.game_ms());
        Part::Confirmation.begin(&mut self.decoder);
        while let Some(next) = Confirmation::code(&mut self.decoder, None, packet.time_ms, &mut contents.digest)? {
            self.decoder
                .observer
                .observe_confirmation(&next, self.replicas.with_life(next.life).map(Replica::identity));
            contents.confirmations.push(next);
            self.check_length()?;
        }
        let (mut list, mut start) = (EntryList::default(), self.decoder.position());
        let mut last_whole_rules = 0;
        Part::Slot.begin(&mut self.decoder);
        while let Some(entry) = list.code(&mut self.decoder, self.config.codec(), &packet, None)? {
            Part::Identity.begin(&mut self.decoder);
            let read = match entry.basis {
                Basis::Nothing => None,
                Basis::Whole => Some(self.read_whole(&mut packet, &mut contents.codes, &mut last_whole_rules)?),
                _ => Some(self.read_difference(&entry, &mut packet, &mut contents.codes)?),
            };
            let (mut digest, mut is_routine) = (0, false);
            let update = read.as_ref().map(|Read { update, rules, baseline_ms }| {
                digest = Digest::of_update(update, &contents.codes);
                is_routine = baseline_ms.is_some() && update.choice.curve.is_inferred();
                contents.store(update, *rules)
            });
            contents.digest.add_entry(&entry, digest);
            Part::ChannelList.begin(&mut self.decoder);
            while matches!(entry.presence, Presence::Ended(_))
                && let Some(pulse) = code_last_pulse(&mut self.decoder, None)
            {
                contents.last_pulses.push((contents.entries.len(), pulse));
                contents.digest.add_pulse(pulse);
                self.check_length()?;
            }
            self.check_length()?;
            let held = || self.replicas.get(entry.slot).map(Replica::identity);
            self.decoder.observer.observe_entry(&entry, read.as_ref().map(|read| &read.update.identity).or_else(held));
            Part::Slot.begin(&mut self.decoder);
            let bits = self.decoder.position().saturating_sub(start);
            let baseline_ms = read.and_then(|read| read.baseline_ms);
            contents.entries.push(Decoded { entry, update, baseline_ms, bits, is_routine });
            start = self.decoder.position();
        }
        let is_kept = self.decoder.is_finished() && self.decoder.observer.keeps(self.header);
        if is_kept { Ok(()) } else { Err(PacketError::Damaged.into()) }
    }

    fn check_length(&self) -> Result<(), PacketError> {
        if self.decoder.is_overrun() { Err(PacketError::Damaged) } else { Ok(()) }
    }

    /// `rules` are those of the last whole update, and become this one's.
    fn read_whole(
        &mut self,
        packet: &mut PacketContext,
        codes: &mut Vec<Code>,
        rules: &mut usize,
    ) -> Result<Read, Unreadable> {
        let (decoder, mut update) = (&mut self.decoder, Update::default());
        if update.code_whole_identity(decoder, packet)? {
            Part::Schema.begin(decoder);
            let (number, mut schema) = (decoder.number(0), Schema::default());
            schema.is_trusted = O::TRUSTS_SENDER;
            let is_described = decoder.flag(false);
            if is_described {
                schema.code(decoder, update.identity.kind, number)?;
            } else if self.header.base.is_none() {
                code_name_check(decoder, update.identity.kind, number)?;
            }
            let (described, is_checked) = (is_described.then_some(&schema), is_described || self.header.base.is_none());
            let name = SchemaName { number, described, is_checked, is_opening: self.is_opening };
            *rules = self.kinds.resolve(self.config, update.identity.kind, &name)?;
        }
        let codec = &self.kinds.get(*rules).codec;
        let (channels, joints) = cleared(codes, codec);
        update.code_whole_motion(decoder, codec, channels, packet)?;
        read_joints(decoder, codec, (joints, update.time_ms), &Default::default(), &mut self.batch.workspace)?;
        decoder.observer.observe_update(codec, &update, codes, None);
        Ok(Read { update, rules: *rules, baseline_ms: None })
    }

    fn read_difference(
        &mut self,
        entry: &Entry,
        packet: &mut PacketContext,
        codes: &mut Vec<Code>,
    ) -> Result<Read, PacketError> {
        let replica = self.replicas.get(entry.slot).ok_or(PacketError::MissingBaseline)?;
        let (rules, mut update) = (self.kinds.get(replica.rules), Update::default());
        let (baseline, newest, history) = self.baseline(replica, entry).ok_or(PacketError::MissingBaseline)?;
        let is_carried = !baseline.newest.choice.curve.is_inferred();
        let curve = is_carried.then(|| replica.predicted(newest, rules, self.batch).curve);
        let reference = Reference { baseline: &baseline, curve: curve.as_ref(), channels: history };
        let joint_history = self.joint_history(replica, baseline.count);
        let (decoder, (channels, joints)) = (&mut self.decoder, cleared(codes, &rules.codec));
        update.code_difference(decoder, &rules.codec, channels, packet, reference, &mut self.batch.workspace)?;
        read_joints(decoder, &rules.codec, (joints, update.time_ms), &joint_history, &mut self.batch.workspace)?;
        decoder.observer.observe_update(&rules.codec, &update, codes, Some(&baseline));
        Ok(Read { update, rules: replica.rules, baseline_ms: Some(baseline.oldest_ms) })
    }

    /// The updates that an entry's difference is coded against, the index of the newest, and their channels.
    fn baseline<'r>(&self, replica: &'r Replica, entry: &Entry) -> Option<(Baseline, usize, History<'r>)> {
        let (timeline, depth) =
            (&replica.timeline, if let Basis::Fewer(depth) = entry.basis { depth } else { usize::MAX });
        let mut indices = timeline.acknowledged_by(self.header.base?).take(depth).peekable();
        let (newest, before) = (indices.next()?, indices.peek().copied());
        let codec = &self.kinds.get(replica.rules).codec;
        let baseline = Baseline::new(codec, &timeline.update(newest), &mut indices.map(|index| timeline.update(index)));
        let timed = |index| (timeline.channels(index), timeline.time_ms(index).unwrap_or(0));
        let history = History { newest: timed(newest), before: before.filter(|_| baseline.count > 1).map(timed) };
        (baseline.is_full || baseline.count == depth).then_some((baseline, newest, history))
    }

    /// The joints of a baseline of so many updates.
    fn joint_history<'r>(&self, replica: &'r Replica, count: usize) -> PackedHistory<'r> {
        let (timeline, mut history) = (&replica.timeline, PackedHistory::default());
        if let Some(base) = self.header.base.filter(|_| self.kinds.get(replica.rules).codec.joints.count() > 0) {
            for (place, index) in history.iter_mut().zip(timeline.acknowledged_by(base).take(count)) {
                *place = timeline.time_ms(index).map(|time_ms| (timeline.joints(index), time_ms));
            }
        }
        history
    }
}

/// Makes `codes` a kind's zeros, and splits them into channels and joints.
fn cleared<'a>(codes: &'a mut Vec<Code>, codec: &KindCodec) -> (&'a mut [Code], &'a mut [Code]) {
    codes.clear();
    codes.resize(codec.width(), Code::default());
    codes.split_at_mut(codec.channels.len())
}

fn read_joints(
    decoder: &mut dyn Coder,
    codec: &KindCodec,
    (joints, update_ms): (&mut [Code], i64),
    history: &PackedHistory<'_>,
    workspace: &mut Workspace,
) -> Result<(), PacketError> {
    if codec.joints.count() > 0 {
        let (packer, scratch) = workspace.shared_with_scratch::<JointPacker>();
        packer.code(decoder, &codec.joints, (joints, update_ms), (history, true), scratch)?;
        packer.pack(update_ms, joints);
    }
    Ok(())
}
