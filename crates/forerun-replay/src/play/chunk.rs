//! A decoded chunk, in which any frame can be looked up. What does not change is held once.

use forerun::EntityId;

use crate::format::container::Fields;
use crate::format::frames::{ChunkCoder, Extent, Frame, Track};
use crate::format::header::Header;
use crate::format::kind::KindRecord;
use crate::format::sample::Motion;
use crate::format::{Malformed, require};

#[derive(Clone, Copy)]
pub struct Identity {
    pub life: u64,
    pub entity: EntityId,
    pub kind: usize,
}

/// One of an entity's states.
#[derive(Clone, Copy)]
pub struct Key {
    /// On the game clock, and on the replay's.
    pub time: i64,
    pub shown: i64,
    motion: u32,
    /// The entity's next key, or zero if the chunk has none.
    next: u32,
}

/// One entity in one frame, as indices into the chunk's lists.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    identity: u32,
    key: u32,
    channels: u32,
}

#[derive(Default)]
pub struct Chunk {
    /// Each with the index of its first entry.
    frames: Vec<(Frame, usize)>,
    entries: Vec<Entry>,
    identities: Vec<Identity>,
    keys: Vec<Key>,
    motions: Vec<Motion>,
    channels: Vec<i64>,
}

impl Chunk {
    pub fn decode(
        header: &Header,
        kinds: &[KindRecord],
        extent: Extent,
        mut fields: Fields<'_>,
    ) -> Result<Self, Malformed> {
        require(Extent::read(&mut fields)? == extent)?;
        let (mut chunk, mut coder) = (Self::default(), ChunkCoder::new(header, extent.first, Some(fields.0)));
        for _ in 0..extent.frames {
            coder.code_frame(kinds, Frame::default(), &[])?;
            chunk.push_frame(coder.frame, &coder.tracks);
        }
        require(coder.extent == extent && chunk.frames[0].0.now == extent.first && coder.has_read_all())?;
        Ok(chunk)
    }

    fn push_frame(&mut self, frame: Frame, tracks: &[Track]) {
        let mut before = self.frames.last().map_or(0, |frame| frame.1)..self.entries.len();
        self.frames.push((frame, self.entries.len()));
        for track in tracks {
            let sample = &track.sample;
            let last = before.find(|&index| self.identity(self.entries[index]).life == sample.life);
            let mut entry = last.map_or(Entry::default(), |index| self.entries[index]);
            if last.is_none() {
                entry.identity = self.identities.len() as u32;
                self.identities.push(Identity { life: sample.life, entity: sample.entity, kind: sample.kind });
            }
            if track.is_fresh {
                let motion = if track.has_moved { self.motions.len() as u32 } else { self.key(entry).motion };
                if track.has_moved {
                    self.motions.push(sample.motion);
                }
                if last.is_some() {
                    self.keys[entry.key as usize].next = self.keys.len() as u32;
                }
                entry.key = self.keys.len() as u32;
                self.keys.push(Key { time: sample.time, shown: sample.shown, motion, next: 0 });
            }
            if track.has_new_channels {
                entry.channels = self.channels.len() as u32;
                self.channels.extend_from_slice(&sample.channels);
            }
            self.entries.push(entry);
        }
    }

    pub fn frame(&self, index: usize) -> Option<Frame> {
        self.frames.get(index).map(|frame| frame.0)
    }

    /// The last frame that is not after `time`.
    pub fn frame_at(&self, time: i64) -> usize {
        self.frames.partition_point(|frame| frame.0.now <= time).saturating_sub(1)
    }

    /// In order of life.
    pub fn entries(&self, frame: usize) -> &[Entry] {
        let start = |frame: usize| self.frames.get(frame).map_or(self.entries.len(), |frame| frame.1);
        &self.entries[start(frame)..start(frame + 1)]
    }

    pub fn find(&self, frame: usize, life: u64) -> Option<Entry> {
        let entries = self.entries(frame);
        entries.binary_search_by_key(&life, |&entry| self.identity(entry).life).ok().map(|index| entries[index])
    }

    pub fn identity(&self, entry: Entry) -> Identity {
        self.identities[entry.identity as usize]
    }

    pub fn key(&self, entry: Entry) -> Key {
        self.keys[entry.key as usize]
    }

    pub fn next_key(&self, key: Key) -> Option<Key> {
        (key.next != 0).then(|| self.keys[key.next as usize])
    }

    pub fn motion(&self, key: Key) -> &Motion {
        &self.motions[key.motion as usize]
    }

    /// The entry's channels, and then others.
    pub fn channels(&self, entry: Entry) -> &[i64] {
        &self.channels[entry.channels as usize..]
    }
}
