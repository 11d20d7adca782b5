//! A replay's states as they were recorded, for converting it to a trace.

use forerun::{Channel, ChannelId, EntityId, Kind, State, Time};

use super::Player;
use super::chunk::Entry;
use super::interpolate::LONGEST_GAP;
use super::window::Window;

/// One recorded state.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// On the game clock. It is later than that of the life's last row.
    pub time: Time,
    /// Its id.
    pub entity: EntityId,
    /// Tells it from others that have had its id.
    pub life: u64,
    /// Its kind.
    pub kind: Kind,
    /// Its state.
    pub state: State,
    /// For a pulse, how many fired since the life's last row.
    pub channels: &'a [(ChannelId, Channel, f64)],
}

/// What has been made of one life so far.
struct Progress {
    life: u64,
    written: i64,
    channels: Vec<(ChannelId, Channel, f64)>,
    /// The channels have changed since its last row.
    is_pending: bool,
}

#[doc(hidden)]
impl Player {
    /// Whether it holds what a viewer drew, and not what a sender was given.
    pub fn is_from_viewer(&self) -> bool {
        self.file.header.is_viewer
    }

    /// The names that the first few inputs were given.
    pub fn input_names(&self) -> &[String] {
        &self.file.header.inputs
    }

    /// The channels of every kind, each with its name, or an empty one if the config did not know it.
    pub fn declared_channels(&self) -> impl Iterator<Item = (ChannelId, &str, Channel)> {
        self.file
            .kinds
            .iter()
            .flat_map(|kind| kind.channels.iter().map(|record| (record.id, record.name.as_str(), record.channel)))
    }

    /// Visits every state before any damage, in the order of recording.
    pub fn visit_rows<E>(&mut self, mut visit: impl FnMut(&Row<'_>) -> Result<(), E>) -> Result<(), E> {
        let (file, mut window, mut lives) = (&mut self.file, Window::default(), Vec::<Progress>::new());
        window.rewind(file);
        loop {
            let mut earlier = std::mem::take(&mut lives).into_iter().peekable();
            for &entry in window.entries().iter().filter(|_| window.current().now >= file.header.start) {
                let (identity, key) = (window.chunk.identity(entry), window.chunk.key(entry));
                let (life, kind) = (identity.life, &file.kinds[identity.kind]);
                while earlier.next_if(|progress| progress.life < life).is_some() {}
                let fresh = || Progress { life, written: i64::MIN, channels: Vec::new(), is_pending: false };
                let mut progress = earlier.next_if(|progress| progress.life == life).unwrap_or_else(fresh);
                progress.channels.resize(kind.channels.len(), (ChannelId::default(), Channel::Flag, 0.0));
                for ((record, held), &steps) in
                    kind.channels.iter().zip(&mut progress.channels).zip(window.chunk.channels(entry))
                {
                    let value = record.value(steps) + if record.is_pulse() { held.2 } else { 0.0 };
                    progress.is_pending |= value != held.2;
                    *held = (record.id, record.channel, value);
                }
                // A change of a channel waits for the next state, unless none is coming, as for a door at rest.
                let is_alone = progress.is_pending && !file.header.is_viewer && !expects_state(&window, entry);
                let time = if is_alone && key.time <= progress.written { window.current().clock } else { key.time };
                if time > progress.written {
                    let (entity, state) = (identity.entity, window.chunk.motion(key).state(file.header.scales));
                    let channels = &progress.channels;
                    visit(&Row { time: Time::from_micros(time), entity, life, kind: kind.kind, state, channels })?;
                    (progress.written, progress.is_pending) = (time, false);
                    progress.channels.iter_mut().filter(|held| held.1 == Channel::Pulse).for_each(|held| held.2 = 0.0);
                }
                lives.push(progress);
            }
            if !window.step(file, i64::MAX) {
                return Ok(());
            }
        }
    }
}

fn expects_state(window: &Window, entry: Entry) -> bool {
    let time = window.chunk.key(entry).time;
    window.keys(entry).find(|(key, _)| key.time > time).is_some_and(|(key, _)| key.time - time <= LONGEST_GAP)
}
