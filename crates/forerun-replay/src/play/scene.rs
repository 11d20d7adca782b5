//! The entities that the game has been told of, and the events that bring it up to a frame.

use forerun::{EntityId, Event, Pose};
use rustc_hash::FxHashMap;

use super::chunk::Identity;
use super::file::ReplayFile;
use super::interpolate;
use super::window::Window;

/// Past this many events in one advance, the rest of the step is taken as a seek.
pub const MOST_EVENTS: usize = 1 << 16;

pub struct Shown {
    pub identity: Identity,
    teleports: u32,
    pub pose: Pose,
    /// For a pulse, how many fired in this advance.
    pub channels: Vec<f64>,
}

/// How playback came to a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Forwards,
    Backwards,
    Seek,
}

#[derive(Default)]
pub struct Scene {
    /// One for each entry of the frame.
    pub shown: Vec<Shown>,
    pub events: Vec<Event>,
    places: FxHashMap<EntityId, u32>,
}

impl Scene {
    pub fn get(&self, entity: EntityId) -> Option<&Shown> {
        self.places.get(&entity).map(|&place| &self.shown[place as usize])
    }

    pub fn begin(&mut self) {
        self.events.clear();
        self.shown.iter_mut().for_each(|shown| shown.channels.fill(0.0));
    }

    /// Reports how the window's frame differs from the last.
    pub fn enter(&mut self, window: &Window, file: &ReplayFile, way: Way) {
        let (chunk, entries) = (&window.chunk, window.entries());
        let is_same = |(shown, &entry): (&Shown, _)| {
            shown.identity.life == chunk.identity(entry).life && shown.identity.kind == chunk.identity(entry).kind
        };
        if self.shown.len() != entries.len() || !self.shown.iter().zip(entries).all(is_same) {
            self.replace_entities(window, file, way);
        } else if way == Way::Seek {
            self.events.extend(self.shown.iter().map(|shown| Event::Teleported(shown.identity.entity)));
        }
        for (shown, &entry) in self.shown.iter_mut().zip(entries) {
            let (entity, teleports) = (shown.identity.entity, chunk.motion(chunk.key(entry)).teleports);
            if std::mem::replace(&mut shown.teleports, teleports) != teleports && way != Way::Seek {
                self.events.push(Event::Teleported(entity));
            }
            for (index, record) in file.kinds[shown.identity.kind].channels.iter().enumerate() {
                if way == Way::Forwards && record.is_pulse() {
                    let room = MOST_EVENTS.saturating_sub(self.events.len());
                    let count = chunk.channels(entry)[index].clamp(0, room as i64);
                    shown.channels[index] += count as f64;
                    (0..count).for_each(|_| self.events.push(Event::Pulsed { entity, channel: record.id }));
                }
            }
        }
    }

    /// All the ends come before the beginnings, since an id may be used again.
    fn replace_entities(&mut self, window: &Window, file: &ReplayFile, way: Way) {
        let chunk = &window.chunk;
        self.shown.retain(|Shown { identity, .. }| {
            let entry = chunk.find(window.frame, identity.life);
            let remains = entry.is_some_and(|entry| chunk.identity(entry).kind == identity.kind);
            if !remains {
                self.events.push(Event::Despawned(identity.entity));
            } else if way == Way::Seek {
                self.events.push(Event::Teleported(identity.entity));
            }
            remains
        });
        let mut remaining = std::mem::take(&mut self.shown).into_iter().peekable();
        self.places.clear();
        for (place, &entry) in (0..).zip(window.entries()) {
            let identity = chunk.identity(entry);
            let shown = remaining.next_if(|shown| shown.identity.life == identity.life).unwrap_or_else(|| {
                let (kind, teleports) = (&file.kinds[identity.kind], chunk.motion(chunk.key(entry)).teleports);
                self.events.push(Event::Spawned { entity: identity.entity, kind: kind.kind });
                Shown { identity, teleports, pose: Pose::default(), channels: vec![0.0; kind.channels.len()] }
            });
            self.places.insert(shown.identity.entity, place);
            self.shown.push(shown);
        }
    }

    pub fn draw(&mut self, window: &Window, file: &ReplayFile, time: i64) {
        for (shown, &entry) in self.shown.iter_mut().zip(window.entries()) {
            shown.pose = interpolate::pose(window, entry, file.header.scales, time);
            if !shown.channels.is_empty() {
                interpolate::channels(window, entry, &file.kinds[shown.identity.kind], time, &mut shown.channels);
            }
        }
    }
}
