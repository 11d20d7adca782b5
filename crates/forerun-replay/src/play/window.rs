//! The frame being played, in its decoded chunk, and the chunk after that to look ahead into.

use super::chunk::{Chunk, Entry, Key};
use super::file::ReplayFile;
use crate::format::frames::Frame;
use crate::format::sample::Motion;

#[derive(Default)]
pub struct Window {
    /// Both are empty where the file has no such chunk.
    pub chunk: Chunk,
    next: Chunk,
    index: Option<usize>,
    pub frame: usize,
}

impl Window {
    /// Goes to the last frame that is not after `time`, or is not damaged.
    pub fn go_to(&mut self, file: &mut ReplayFile, time: i64) {
        loop {
            let index = file.chunks.partition_point(|(_, extent)| extent.first <= time).saturating_sub(1);
            self.load(file, index);
            if index < file.chunks.len() || file.chunks.is_empty() {
                self.frame = self.chunk.frame_at(time);
                return;
            }
        }
    }

    /// Goes on by one frame, unless that is after `time`.
    pub fn step(&mut self, file: &mut ReplayFile, time: i64) -> bool {
        let (chunk, frame) = self.next_frame();
        if chunk.frame(frame).is_none_or(|frame| frame.now > time) {
            return false;
        }
        if frame == 0 {
            self.load(file, self.index.map_or(0, |index| index + 1));
        }
        self.frame = frame;
        true
    }

    pub fn rewind(&mut self, file: &mut ReplayFile) {
        self.load(file, 0);
        self.frame = 0;
    }

    fn load(&mut self, file: &mut ReplayFile, index: usize) {
        let old = self.index.replace(index);
        if old == Some(index) {
            return;
        }
        // What is not needed is freed first.
        let chunk = Some(std::mem::take(&mut self.next)).filter(|_| old.is_some_and(|old| old + 1 == index));
        let next = Some(std::mem::take(&mut self.chunk)).filter(|_| old == Some(index + 1));
        self.chunk = chunk.or_else(|| file.decode(index)).unwrap_or_default();
        self.next = next.or_else(|| file.decode(index + 1)).unwrap_or_default();
    }

    pub fn current(&self) -> Frame {
        self.chunk.frame(self.frame).unwrap_or_default()
    }

    pub fn entries(&self) -> &[Entry] {
        self.chunk.entries(self.frame)
    }

    pub fn next_frame(&self) -> (&Chunk, usize) {
        if self.chunk.frame(self.frame + 1).is_some() { (&self.chunk, self.frame + 1) } else { (&self.next, 0) }
    }

    /// An entity's keys from this frame's on. One may come twice, as a chunk begins by repeating the last.
    pub fn keys(&self, entry: Entry) -> impl Iterator<Item = (Key, &Motion)> {
        let life = self.chunk.identity(entry).life;
        let chunks = [&self.chunk, &self.next];
        let following = move |&(which, key): &(usize, Key)| match chunks[which].next_key(key) {
            None if which == 0 => self.next.find(0, life).map(|entry| (1, self.next.key(entry))),
            next => next.map(|key| (which, key)),
        };
        std::iter::successors(Some((0, self.chunk.key(entry))), following)
            .map(move |(which, key)| (key, chunks[which].motion(key)))
    }
}
