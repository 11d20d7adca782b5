//! A reader of packets that follows docs/wire-format.md, and uses nothing of the runtime.
//!
//! It stops at the first update that is coded as a difference, since that needs the predictors.

pub mod coding;
pub mod kinds;
pub mod writer;

use std::collections::BTreeMap;

use coding::{Model, Reader, class, crc};
use kinds::{Confirmation, Schema};

/// What both ends know before the first packet.
#[derive(Clone, Default)]
pub struct Agreed {
    pub header_tables: Vec<Vec<i8>>,
    pub kind_tables: Vec<Vec<i8>>,
    /// The kind's usual curve, if it is sent as samples.
    pub sample: Option<u64>,
    /// What the kind's own curves carry.
    pub own: Parts,
    /// The last that a packet described.
    pub schema: Schema,
    /// The hash of the one kind in play.
    pub kind: u32,
    pub omits_checksum: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Parts {
    pub velocities: bool,
    pub acceleration: bool,
    pub trend: bool,
    pub inputs: usize,
}

impl Agreed {
    pub fn parts(&self, curve: u64) -> Parts {
        match curve {
            0 | 1 => self.own,
            _ => Parts { velocities: curve != 5 && curve != 8, acceleration: curve == 3, ..Parts::default() },
        }
    }

    /// For an entry's form, after one of form `last`.
    pub fn form_model(&self, last: u64) -> Model<'_> {
        Model::new(&self.header_tables, 4, &[last.min(3) as usize])
    }
}

/// What the coding of a packet's entries remembers.
#[derive(Default)]
pub struct List {
    pub count: u64,
    pub skipped: u64,
    pub next: u64,
    pub form: u64,
    /// The last whole update.
    pub whole: Option<Update>,
}

impl List {
    pub fn end_chance(&self) -> u32 {
        (65_536 / (self.count + 8)).max(16) as u32
    }

    pub fn slot_chance(&self, gap: u64) -> u32 {
        let share = 65_536 * (2 * self.count + 2) / (2 * (self.count + self.skipped) + 3);
        share.clamp(16, 65_520).min(262_144 / (4 + gap)) as u32
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Header {
    pub terms: u32,
    pub session: u32,
    pub viewer: u64,
    pub sequence: u64,
    pub base: Option<u64>,
    pub stamp_ms: i64,
    pub period_ms: i64,
    pub steady: bool,
    pub complete: bool,
    pub idle: bool,
    pub coarsened: bool,
    pub offset_us: Option<i64>,
    /// Since, origin and scale, unless it has never been sent.
    pub pace: Option<(i64, i64, u64)>,
    pub repairs: Option<u64>,
}

impl Header {
    pub fn implied(&self) -> Vec<u8> {
        self.base.map_or(Vec::new(), |_| [&self.session.to_be_bytes()[..], &self.sequence.to_be_bytes()].concat())
    }

    /// The model of the stamp of a packet that is `distance` after this one.
    pub fn stamp_model<'a>(&self, tables: &'a [Vec<i8>], distance: u64) -> Model<'a> {
        Model::new(tables, 5, &[if self.steady { 2 } else { 13 }, class(distance), class(self.period_ms as u64)])
    }

    /// That packet's header, before its flags.
    pub fn followed(&self, distance: u64, lateness_ms: i64) -> Self {
        let elapsed_ms = distance as i64 * self.period_ms + lateness_ms;
        let period_ms = (elapsed_ms / distance as i64).clamp(0, 65_535);
        let (sequence, steady) = (self.sequence + distance, (period_ms - self.period_ms).abs() <= 1);
        Self {
            sequence,
            base: Some(self.sequence),
            stamp_ms: self.stamp_ms + elapsed_ms,
            period_ms,
            steady,
            repairs: None,
            ..*self
        }
    }

    pub fn game_ms(&self) -> i64 {
        let (since, origin, scale) = self.pace.unwrap_or((0, 0, 1024));
        (origin + (self.stamp_ms * 1000 - since) * scale as i64 / 1024 + 500).div_euclid(1000)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub slot: u64,
    pub presence: u64,
    pub ended_ms: Option<i64>,
    pub update: Option<Update>,
    /// Each one's channel and code.
    pub last_pulses: Vec<[u64; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    pub entity: u64,
    pub life: u64,
    pub kind: u32,
    pub cuts: u64,
    pub epoch: u64,
    pub owner: Option<u64>,
    pub is_controlled: bool,
    pub parent: Option<u64>,
    pub freedom: u64,
    pub levels: [i8; 2],
    pub time_ms: i64,
    pub curve: u64,
    pub fine_or_has_rates: bool,
    pub position: [i64; 3],
    pub angles: [i64; 3],
    pub spin: [i64; 3],
    pub velocity: [i64; 3],
    pub extras: Vec<i64>,
    pub channels: Vec<[i64; 2]>,
}

pub fn fold(hash: u64) -> u32 {
    (hash >> 32) as u32 ^ hash as u32
}

/// From the FNV of the sender's profile.
pub fn terms(profile: Option<u64>, is_plain: bool, has_checksum: bool) -> u32 {
    let profile = profile.map_or(0, |hash| (fold(hash) % (1 << 22)).max(1));
    let [_, a, b, c] = (4 * profile + 2 * u32::from(is_plain) + u32::from(has_checksum)).to_be_bytes();
    u32::from_be_bytes([a, b, c, a ^ b ^ c ^ 0x5a])
}

/// The axes that a freedom allows.
pub fn axes(freedom: u64) -> &'static [usize] {
    [&[][..], &[1], &[0, 1], &[0, 1, 2]][freedom as usize]
}

pub struct Packet {
    pub header: Header,
    pub confirmations: Vec<Confirmation>,
    pub entries: Vec<Entry>,
    /// The difference at which reading stopped, unless it was read to its end.
    pub difference: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub slot: u64,
    /// Of the baseline, if the entry gives one.
    pub depth: Option<u64>,
}

/// Reads one sender's packets, in order.
pub struct Checker {
    pub agreed: Agreed,
    headers: BTreeMap<u64, Header>,
    schemas: BTreeMap<u64, Schema>,
}

impl Checker {
    pub fn new(agreed: Agreed) -> Self {
        Self { agreed, headers: BTreeMap::new(), schemas: BTreeMap::new() }
    }

    pub fn newest(&self) -> Header {
        self.headers.values().next_back().copied().unwrap_or_default()
    }

    pub fn read(&mut self, packet: &[u8]) -> Packet {
        let has_checksum = packet[0] >= 0x80 || !self.agreed.omits_checksum;
        let (bytes, checksum) = packet.split_at(packet.len() - 2 * usize::from(has_checksum));
        let mut reader = Reader::new(&bytes[1..]);
        let header = self.header(bytes[0], &mut reader);
        assert!(!has_checksum || crc(&header.implied(), bytes) == checksum);
        if header.session != self.newest().session {
            self.headers.clear();
            self.schemas.clear();
        }
        self.headers.insert(header.sequence, header);
        self.headers.remove(&header.sequence.wrapping_sub(64));

        let confirmations = std::iter::from_fn(|| reader.bit(2048).then(|| Confirmation::read(&mut reader))).collect();
        let (mut entries, mut list) = (Vec::new(), List::default());
        let difference = loop {
            if reader.bit(list.end_chance()) {
                assert!(reader.is_at_end());
                break None;
            }
            let mut gap = 0;
            while gap < 16 && !reader.bit(list.slot_chance(gap)) {
                (gap, list.skipped) = (gap + 1, list.skipped + 1);
            }
            let slot = list.next + gap + if gap == 16 { reader.number() } else { 0 };
            (list.next, list.count) = (slot + 1, list.count + 1);
            list.form = reader.unsigned(&self.agreed.form_model(list.form));
            let (presence, basis) = (list.form / 4, list.form % 4);
            assert!(presence < 3);
            let ended_ms = (presence == 2).then(|| header.game_ms() - reader.signed());
            if basis < 2 {
                let depth = (basis == 1).then(|| 1 + reader.number());
                assert!(header.base.is_some() && depth.is_none_or(|depth| depth < 4));
                break Some(Difference { slot, depth });
            }
            let update = (basis == 2).then(|| self.whole_update(&header, list.whole.as_ref(), &mut reader));
            list.whole = update.clone().or(list.whole);
            let next_pulse = || (presence == 2 && reader.bit(4096)).then(|| [reader.bits(6), reader.bits(32)]);
            entries.push(Entry {
                slot,
                presence,
                ended_ms,
                update,
                last_pulses: std::iter::from_fn(next_pulse).collect(),
            });
        };
        Packet { header, confirmations, entries, difference }
    }

    fn header(&self, first: u8, reader: &mut Reader<'_>) -> Header {
        let (mut header, flags);
        if first >= 0x80 {
            assert_eq!(first, 0x82);
            header = Header {
                terms: reader.bits(32) as u32,
                session: reader.bits(32) as u32,
                viewer: reader.number(),
                sequence: reader.number(),
                stamp_ms: reader.signed(),
                ..Header::default()
            };
            flags = reader.bits(3);
        } else {
            let (newest, tables) = (self.newest().sequence, &self.agreed.header_tables);
            let sequence = (newest.saturating_sub(64)..newest + 64).find(|n| n % 128 == u64::from(first)).unwrap();
            assert!(!self.agreed.omits_checksum || reader.bits(4) == u64::from(self.newest().session % 16));
            let distance = 1 + reader.unsigned(&Model::new(tables, 0, &[5]));
            assert!(distance <= 63);
            let base = self.headers[&(sequence - distance)];
            header = base.followed(distance, reader.modelled_signed(&base.stamp_model(tables, distance)));
            flags = reader.unsigned(&Model::new(tables, 2, &[0]));
        }
        (header.complete, header.idle) = (flags & 1 == 0, header.idle ^ (flags & 8 != 0));
        if flags & 2 != 0 {
            header.offset_us = Some(header.offset_us.unwrap_or(0) + reader.signed());
        }
        if flags & 4 != 0 {
            header.pace = Some((reader.signed(), reader.signed(), reader.number()));
        }
        header.repairs = if first >= 0x80 { reader.optional() } else { None };
        header.coarsened ^= first < 0x80 && reader.bit(512);
        header
    }

    fn whole_update(&mut self, header: &Header, last: Option<&Update>, reader: &mut Reader<'_>) -> Update {
        let (is_first, last) = (last.is_none(), last.cloned().unwrap_or_default());
        let mut update = Update {
            entity: last.entity.wrapping_add_signed(reader.signed()),
            life: last.life.wrapping_add_signed(reader.signed()),
            angles: [0; 3],
            spin: [0; 3],
            velocity: [0; 3],
            ..last.clone()
        };
        if reader.flag() {
            update.kind = if reader.flag() { reader.bits(32) as u32 } else { last.kind };
            update.cuts = if reader.flag() { reader.number() } else { last.cuts };
            update.epoch = if reader.flag() { reader.number() } else { last.epoch };
            if reader.flag() {
                update.owner = reader.optional();
                update.is_controlled = update.owner.is_some() && reader.flag();
            }
            update.parent = if reader.flag() { reader.optional() } else { last.parent };
            update.freedom = if reader.flag() { reader.bits(2) } else { last.freedom };
            update.levels = if reader.flag() { [(); 2].map(|()| reader.bits(8) as i8) } else { last.levels };
        }
        if is_first || update.kind != last.kind {
            let number = reader.number();
            if reader.flag() {
                self.agreed.schema = Schema::read(reader, number, update.kind);
            } else {
                self.agreed.schema = self.schemas[&number].clone();
                assert!(header.base.is_some() || reader.bits(16) == kinds::check(update.kind ^ number as u32, &[]));
            }
            self.schemas.insert(number, self.agreed.schema.clone());
        }
        update.time_ms = header.game_ms() - reader.signed();
        (update.curve, update.fine_or_has_rates) = (reader.bits(4), reader.flag());
        update.position = [(); 3].map(|()| reader.signed());
        assert!(update.curve < 9);
        let parts = self.agreed.parts(update.curve);
        for &axis in axes(update.freedom) {
            update.angles[axis] = reader.signed();
            update.spin[axis] = if parts.velocities { reader.signed() } else { 0 };
        }
        if parts.velocities {
            update.velocity = [(); 3].map(|()| reader.signed());
        }
        for _ in 0..3 * usize::from(parts.acceleration) + 3 * usize::from(parts.trend) + parts.inputs {
            reader.signed();
        }
        update.extras = self.agreed.schema.extras.iter().map(|_| reader.signed()).collect();
        update.channels = self.agreed.schema.read_channels(reader, &self.agreed.kind_tables);
        update
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ack {
    pub joined: Option<u64>,
    pub newest: u64,
    /// For each packet before the newest, going back as far as the oldest that is missing.
    pub missing: Vec<bool>,
    /// The transit and the wait, in milliseconds.
    pub timing: Option<(i64, u64)>,
    /// Its bits, and its value.
    pub check: Option<(u32, u64)>,
    pub stuck: bool,
}

pub fn read_ack(packet: &[u8], agreed: &Agreed, session: u32) -> Ack {
    let has_checksum = packet[0] < 0x80 || !agreed.omits_checksum;
    let (bytes, checksum) = packet.split_at(packet.len() - 2 * usize::from(has_checksum));
    assert!(packet.len() <= 48 && (!has_checksum || crc(&session.to_be_bytes(), bytes) == checksum));
    let mut reader = Reader::new(bytes);
    let joined = reader.flag().then(|| {
        assert!(!reader.bit(512), "it is a request");
        reader.bits(16)
    });
    let stuck = joined.is_some() && reader.bit(512);
    let mask = if has_checksum { 0 } else { u64::from(session) % 1024 };
    let newest = reader.bits(if joined.is_some() { 16 } else { 10 }) ^ mask;
    let depth = reader.number();
    let missing = (1..=depth).map(|back| back == depth || reader.bit(13_000)).collect();
    let timing = reader.flag().then(|| (reader.signed(), reader.number()));
    let bits = (timing.is_some() && !reader.bit(512)).then(|| if reader.bit(512) { 16 } else { 4 });
    let check = bits.map(|bits| (bits, reader.bits(bits)));
    assert!(depth <= 63 && reader.is_at_end());
    Ack { joined, newest, missing, timing, check, stuck }
}
