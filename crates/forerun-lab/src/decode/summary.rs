//! A capture's figures: its packets, what they did, and where the bytes went.

use std::collections::BTreeMap;
use std::fmt;

use forerun::fitting::{Dissection, Part};
use forerun::{Cause, ChannelId, Correction, Event, Kind, Time};
use serde::Serialize;

use super::capture::Captured;
use super::names::{self, Names};

/// How many of the largest corrections are listed.
const LARGEST: usize = 10;

/// What a capture holds. It displays as tables for the terminal.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// From its first packet to its last.
    pub duration_s: f64,
    /// The sender's packets.
    pub down: Traffic,
    /// The receiver's.
    pub up: Traffic,
    /// Updates that were sent, lost ones too.
    pub updates: u64,
    /// Exact states that were sent, lost ones too.
    pub confirmations: u64,
    /// As drawn.
    pub spawns: u64,
    /// As drawn.
    pub despawns: u64,
    /// As drawn.
    pub pulses: u64,
    /// How many corrections had each cause.
    pub corrections: BTreeMap<&'static str, u64>,
    /// Largest first.
    pub largest_corrections: Vec<LargeCorrection>,
    /// They add up to the bytes of both directions.
    pub fields: Vec<Field>,
    /// What may make the figures mislead.
    pub warnings: Vec<String>,
}

/// The packets of one direction.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Those in the capture.
    pub packets: u64,
    /// Their payload.
    pub bytes: u64,
    /// Those that are known to be lost, with the sender's that a receiver's capture lacks.
    pub lost: u64,
    /// The sender's that came after a newer one.
    pub late: u64,
    /// They could not be decoded.
    pub unread: u64,
}

/// One of the largest corrections.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LargeCorrection {
    /// On the capture's clock.
    pub time_s: f64,
    /// The entity's id.
    pub entity: u64,
    /// Its kind's name or hash.
    pub kind: String,
    /// Its size.
    pub metres: f32,
    /// The likeliest reason.
    pub cause: &'static str,
}

/// The bytes that one field of one kind took.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// Its name or hash, or `None` for what belongs to the whole connection.
    pub kind: Option<String>,
    /// The field's name.
    pub field: String,
    /// An arithmetic coder spends fractions of a bit, so this is not whole.
    pub bytes: f64,
}

#[derive(Default)]
pub(super) struct Tally {
    counts: Summary,
    span: Option<(Time, Time)>,
    bits: BTreeMap<(Option<Kind>, Part), f64>,
    causes: BTreeMap<Cause, u64>,
    largest: Vec<(Time, Correction)>,
}

impl Traffic {
    fn add(&mut self, packet: &Captured, is_read: bool) {
        self.packets += 1;
        self.bytes += packet.payload.len() as u64;
        self.lost += u64::from(packet.is_lost);
        self.unread += u64::from(!is_read);
    }
}

impl Tally {
    pub fn add_down(&mut self, packet: &Captured, is_late: bool, read: Option<&Dissection>) {
        self.counts.down.add(packet, read.is_some());
        self.counts.down.late += u64::from(is_late);
        let mut in_items = 0.0;
        for item in read.iter().flat_map(|read| &read.items) {
            self.counts.updates += u64::from(item.update.is_some());
            self.counts.confirmations += u64::from(item.confirmation.is_some());
            let kind = item.entity.map(|(_, kind)| kind);
            for &(part, bits) in &item.bits {
                *self.bits.entry((kind, part)).or_default() += bits;
                in_items += bits;
            }
        }
        self.add_rest(packet, if read.is_some() { Part::Header } else { Part::Unread }, in_items);
    }

    pub fn add_up(&mut self, packet: &Captured, part: Part) {
        self.counts.up.add(packet, part != Part::Unread);
        self.add_rest(packet, part, 0.0);
    }

    fn add_rest(&mut self, packet: &Captured, part: Part, counted_bits: f64) {
        *self.bits.entry((None, part)).or_default() += 8.0 * packet.payload.len() as f64 - counted_bits;
        self.span.get_or_insert((packet.time, packet.time)).1 = packet.time;
    }

    pub fn add_absent(&mut self, packets: u64) {
        self.counts.down.lost = self.counts.down.lost.saturating_add(packets);
    }

    pub fn add_event(&mut self, event: Event) {
        match event {
            Event::Spawned { .. } => self.counts.spawns += 1,
            Event::Despawned(_) => self.counts.despawns += 1,
            Event::Pulsed { .. } => self.counts.pulses += 1,
            _ => {}
        }
    }

    pub fn add_correction(&mut self, time: Time, correction: &Correction) {
        *self.causes.entry(correction.cause).or_default() += 1;
        let place = self.largest.partition_point(|(_, other)| other.metres >= correction.metres);
        self.largest.insert(place, (time, *correction));
        self.largest.truncate(LARGEST);
    }

    /// Whether a kind or a channel of this name took any bits.
    pub fn has_seen(&self, name: &str) -> bool {
        let (kind, channel) = (Some(Kind::named(name)), Part::Channel(ChannelId::named(name)));
        self.bits.keys().any(|key| key.0 == kind || key.1 == channel)
    }

    pub fn summary(self, names: &Names, warnings: Vec<String>) -> Summary {
        let field = |((kind, part), bits): ((Option<Kind>, Part), f64)| Field {
            kind: kind.map(|kind| names.kind(kind)),
            field: names.part(part),
            bytes: bits / 8.0,
        };
        let large = |(time, Correction { entity, kind, metres, cause, .. }): (Time, Correction)| LargeCorrection {
            time_s: time.as_secs(),
            entity: entity.0,
            kind: names.kind(kind),
            metres,
            cause: names::cause(cause),
        };
        Summary {
            duration_s: self.span.map_or(0.0, |(first, last)| last.secs_since(first)),
            corrections: self.causes.into_iter().map(|(cause, count)| (names::cause(cause), count)).collect(),
            largest_corrections: self.largest.into_iter().map(large).collect(),
            fields: self.bits.into_iter().map(field).collect(),
            warnings,
            ..self.counts
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { duration_s, down, up, updates, confirmations, spawns, despawns, pulses, .. } = self;
        writeln!(f, "Over {duration_s:.1} s")?;
        let Traffic { packets, bytes, lost, late, unread } = down;
        writeln!(f, "  Down         {packets} packets, {bytes} bytes; {lost} lost, {late} late, {unread} not read")?;
        let Traffic { packets, bytes, unread, .. } = up;
        writeln!(f, "  Up           {packets} packets, {bytes} bytes; {unread} not read")?;
        writeln!(f, "  Sent         {updates} updates, {confirmations} confirmations")?;
        writeln!(f, "  Drawn        {spawns} spawns, {despawns} despawns, {pulses} pulses")?;
        let causes: Vec<String> = self.corrections.iter().map(|(cause, count)| format!("{cause}: {count}")).collect();
        writeln!(f, "  Corrections  {}", if causes.is_empty() { "none".to_owned() } else { causes.join(", ") })?;
        if !self.largest_corrections.is_empty() {
            writeln!(f, "\nThe largest corrections")?;
        }
        for LargeCorrection { time_s, entity, kind, metres, cause } in &self.largest_corrections {
            writeln!(f, "{time_s:10.3}  {metres:6.2} m  entity {entity} ({kind}): {cause}")?;
        }

        let total = (down.bytes + up.bytes) as f64;
        let width = self.fields.iter().map(|field| field.field.chars().count() + 4).fold(30, usize::max);
        writeln!(f, "\n{:width$}{:>12}{:>10}{:>8}", "Where the bytes went", "bytes", "B/s", "%")?;
        let mut row = |name: String, bytes: f64| {
            let rate = if *duration_s > 0.0 { format!("{:.1}", bytes / duration_s) } else { "-".to_owned() };
            writeln!(f, "{name:width$}{bytes:12.1}{rate:>10}{:8.1}", 100.0 * bytes / total.max(1.0))
        };
        for fields in self.fields.chunk_by(|a, b| a.kind == b.kind) {
            let name = fields[0].kind.as_ref().map_or("The connection".to_owned(), |kind| format!("Kind {kind}"));
            row(format!("  {name}"), fields.iter().map(|field| field.bytes).sum())?;
            fields.iter().try_for_each(|field| row(format!("    {}", field.field), field.bytes))?;
        }
        row("  Total".to_owned(), total)
    }
}
