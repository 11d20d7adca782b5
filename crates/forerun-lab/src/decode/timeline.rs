//! Writes what happened, a line at a time.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, Write};

use forerun::fitting::{Answer, Dissection, Item, Label, ReadUpdate, Session};
use forerun::{Channel, Correction, EntityId, Event, Kind, Setting, Time};

use super::Options;
use super::capture::Captured;
use super::names::{self, Names};

pub(super) struct Timeline<'a, 'out> {
    pub out: Option<&'out mut dyn Write>,
    pub names: &'a Names,
    pub options: &'a Options,
}

impl Timeline<'_, '_> {
    pub fn session(&mut self, time: Time, session: &Session) -> io::Result<()> {
        let how = if session.is_repair { "replaces the last" } else { "opens" };
        let [profile, checksum] =
            [session.uses_profile(), session.has_checksum()].map(|has| if has { "a" } else { "no" });
        self.line(time, "", format_args!("a session {how}, with {profile} profile and {checksum} checksum"))
    }

    pub fn absent(&mut self, time: Time, count: u64, next: Label) -> io::Result<()> {
        let packets = if count == 1 { "packet" } else { "packets" };
        self.line(time, "down", format_args!("{count} {packets} LOST before packet {}", next.sequence))
    }

    pub fn packet(
        &mut self,
        packet: &Captured,
        label: Option<Label>,
        is_late: bool,
        read: Result<&Dissection, &str>,
    ) -> io::Result<()> {
        let is_shown = |item: &&Item| self.shows(item.entity.map(|(entity, _)| entity));
        let items: Vec<&Item> = read.iter().flat_map(|read| &read.items).filter(is_shown).collect();
        // Trouble with any packet can be what an entity suffers from.
        let is_troubled = packet.is_lost || is_late || read.map_or(true, |read| read.is_incomplete);
        if self.out.is_none() || items.is_empty() && !is_troubled && !self.shows(None) {
            return Ok(());
        }
        let mut facts = vec![label.map_or("a packet".to_owned(), |label| format!("packet {}", label.sequence))];
        facts.extend(journey(packet));
        facts.extend(is_late.then(|| "LATE, after a newer one".to_owned()));
        match read {
            Ok(read) => {
                facts.extend(read.is_incomplete.then(|| "more was due than fitted".to_owned()));
                facts.extend(read.is_coarsened.then(|| "coarsened for the budget".to_owned()));
            }
            Err(why) => facts.push(format!("NOT READ: {why}")),
        }
        self.line(packet.time, "down", facts.join(", "))?;
        for item in items {
            let text = self.item(item);
            self.out.iter_mut().try_for_each(|out| writeln!(out, "{:20}{text}", ""))?;
        }
        Ok(())
    }

    fn item(&self, item: &Item) -> String {
        let mut facts = Vec::new();
        facts.extend(item.confirmation.map(|(input, at)| format!("confirms input {input} at {}", point(at))));
        facts.extend(item.update.iter().flat_map(|update| self.update(update)));
        facts.extend(item.is_hidden.then(|| "out of view".to_owned()));
        facts.extend(item.ended.map(|time| format!("ends at {:.3} s", time.as_secs())));
        facts.extend(facts.is_empty().then(|| "in view".to_owned()));
        let entity = item.entity.map_or("an unknown entity".to_owned(), |(entity, kind)| self.entity(entity, kind));
        let bits: f64 = item.bits.iter().map(|(_, bits)| bits).sum();
        format!("{entity}: {}; {bits:.0} bits", facts.join(", "))
    }

    fn update(&self, update: &ReadUpdate) -> Vec<String> {
        let ReadUpdate { time, is_whole, form, position, extras, channels } = update;
        let whole = if *is_whole { "whole " } else { "" };
        let mut facts = vec![format!("{whole}{form} for {:.3} s at {}", time.as_secs(), point(*position))];
        facts.extend((!extras.is_empty()).then(|| format!("extra numbers {extras:?}")));
        facts.extend(channels.iter().map(|&(id, channel, value)| match channel {
            Channel::Pulse => format!("{} {value} so far", self.names.channel(id)),
            _ => format!("{} {}", self.names.channel(id), (value * 1e4).round() / 1e4),
        }));
        facts
    }

    pub fn answer(&mut self, packet: &Captured, answer: Option<Answer>) -> io::Result<()> {
        let text = match answer {
            Some(Answer::Ack { .. }) if !self.shows(None) => return Ok(()),
            Some(Answer::Ack { newest: Label { sequence, .. }, missing, is_stuck }) => {
                let backs = (1..=sequence.min(64)).rev().filter(|back| missing >> (back - 1) & 1 == 1);
                let missing: String = backs.map(|back| format!(" {}", sequence - back)).collect();
                let but = if missing.is_empty() { "" } else { " but not" };
                let stuck = if is_stuck { ", and cannot decode later ones" } else { "" };
                format!("acknowledges packet {sequence}{but}{missing}{stuck}")
            }
            Some(Answer::UseProfile) => "asks to be sent packets with the profile".to_owned(),
            Some(Answer::Refusal(setting, kind)) => {
                let setting = match setting {
                    Setting::Predictor => "predictor",
                    Setting::Extras => "extra numbers",
                    Setting::Checksum => "checksum setting",
                    _ => "profile",
                };
                let kind = kind.map_or(String::new(), |kind| format!(" of the kind {}", self.names.kind(kind)));
                format!("refuses the {setting}{kind}")
            }
            None => "NOT READ: it is damaged, or of an unknown session".to_owned(),
        };
        self.line(packet.time, "up", format_args!("{text}, {}", journey(packet).collect::<Vec<_>>().join(", ")))
    }

    pub fn event(&mut self, time: Time, event: Event, kinds: &HashMap<EntityId, Kind>) -> io::Result<()> {
        let (entity, what) = match event {
            Event::Spawned { entity, .. } => (entity, "spawns"),
            Event::Despawned(entity) => (entity, "despawns"),
            Event::Hidden(entity) => (entity, "is hidden"),
            Event::Shown(entity) => (entity, "is shown again"),
            Event::Teleported(entity) => (entity, "teleports"),
            Event::Granted { entity, .. } => (entity, "is now owned"),
            Event::Revoked(entity) => (entity, "is no longer owned"),
            Event::Controlled(entity) => (entity, "is now controlled"),
            Event::Released(entity) => (entity, "is no longer controlled"),
            Event::Pulsed { entity, channel } => (entity, &*format!("pulses {}", self.names.channel(channel))),
            Event::Resynced => return self.line(time, "draw", "playback jumps to the present"),
            // A confirmation was shown with its packet.
            _ => return Ok(()),
        };
        self.about(time, entity, kinds.get(&entity).copied().unwrap_or_default(), what)
    }

    pub fn correction(&mut self, time: Time, correction: &Correction) -> io::Result<()> {
        let what = format!("is CORRECTED by {:.2} m: {}", correction.metres, names::cause(correction.cause));
        self.about(time, correction.entity, correction.kind, &what)
    }

    fn about(&mut self, time: Time, entity: EntityId, kind: Kind, what: &str) -> io::Result<()> {
        if !self.shows(Some(entity)) {
            return Ok(());
        }
        self.line(time, "draw", format!("{} {what}", self.entity(entity, kind)))
    }

    fn entity(&self, entity: EntityId, kind: Kind) -> String {
        if kind == Kind::UNNAMED { entity.to_string() } else { format!("{entity} ({})", self.names.kind(kind)) }
    }

    /// What is about no entity is shown only if all are.
    fn shows(&self, entity: Option<EntityId>) -> bool {
        self.options.entities.is_empty() || entity.is_some_and(|entity| self.options.entities.contains(&entity))
    }

    fn line(&mut self, time: Time, column: &str, text: impl Display) -> io::Result<()> {
        self.out.iter_mut().try_for_each(|out| writeln!(out, "{:10.3}  {column:4}  {text}", time.as_secs()))
    }
}

fn journey(packet: &Captured) -> impl Iterator<Item = String> {
    let trip = packet.trip_s.map(|seconds| format!("took {:.0} ms", 1e3 * seconds));
    [format!("{} B", packet.payload.len())].into_iter().chain(trip).chain(packet.is_lost.then(|| "LOST".to_owned()))
}

fn point([x, y, z]: [f64; 3]) -> String {
    format!("({x:.2}, {y:.2}, {z:.2})")
}
