//! Checks a file's records, and notes where each chunk is.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::chunk::Chunk;
use crate::ReplayError;
use crate::format::container::{
    CHUNK, END, Fields, HEADER, KIND, MAGIC, PREAMBLE_BYTES, PREFIX_BYTES, Prefix, VERSION,
};
use crate::format::frames::Extent;
use crate::format::header::Header;
use crate::format::kind::{KindRecord, MAX_KINDS};
use crate::format::{Malformed, require};

/// A trait, so that a program that opens no file links no code for one.
pub trait Storage: Send + Sync {
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;
}

impl Storage for File {
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.read_exact(bytes)
    }
}

impl Storage for Vec<u8> {
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        bytes.copy_from_slice(&self[offset as usize..][..bytes.len()]);
        Ok(())
    }
}

pub struct ReplayFile {
    storage: Box<dyn Storage>,
    length: u64,
    /// Of the record that was last read.
    body: Vec<u8>,
    pub header: Header,
    pub kinds: Vec<KindRecord>,
    /// Those before any damage, each after its offset.
    pub chunks: Vec<(u64, Extent)>,
    pub damage: Option<ReplayError>,
}

impl ReplayFile {
    pub fn new(storage: Box<dyn Storage>, length: u64) -> Self {
        let (header, body) = (Header::default(), Vec::new());
        let mut file = Self { storage, length, body, header, kinds: Vec::new(), chunks: Vec::new(), damage: None };
        file.damage = file.check_preamble().and_then(|()| file.index()).err();
        file
    }

    /// The first and last times that can be played.
    pub fn span(&self) -> (i64, i64) {
        let last = self.chunks.last().map_or(0, |(_, extent)| extent.last);
        (self.chunks.first().map_or(0, |(_, extent)| extent.first).max(self.header.start).min(last), last)
    }

    /// Decodes a chunk. If it turns out to be damaged, the replay now ends before it.
    pub fn decode(&mut self, index: usize) -> Option<Chunk> {
        let &(offset, extent) = self.chunks.get(index)?;
        let decoded = self.read_record(offset).and_then(|_| {
            Chunk::decode(&self.header, &self.kinds, extent, Fields(&self.body))
                .map_err(|Malformed| ReplayError::Damaged { offset })
        });
        decoded
            .map_err(|error| {
                self.chunks.truncate(index);
                self.damage = Some(error);
            })
            .ok()
    }

    fn check_preamble(&mut self) -> Result<(), ReplayError> {
        let (mut bytes, count) = ([0; PREAMBLE_BYTES], self.length.min(PREAMBLE_BYTES as u64) as usize);
        self.storage.read_at(0, &mut bytes[..count]).map_err(ReplayError::Read)?;
        let [.., low, high] = bytes;
        match u16::from_le_bytes([low, high]) {
            _ if !MAGIC.starts_with(&bytes[..count.min(MAGIC.len())]) => Err(ReplayError::NotAReplay),
            _ if count < PREAMBLE_BYTES => Err(ReplayError::Cut { offset: 0 }),
            0 => Err(ReplayError::Damaged { offset: 0 }),
            version if version > VERSION => Err(ReplayError::TooNew { version }),
            _ => Ok(()),
        }
    }

    fn index(&mut self) -> Result<(), ReplayError> {
        let mut offset = PREAMBLE_BYTES as u64;
        loop {
            let tag = self.read_record(offset)?;
            self.note_record(tag, offset).map_err(|Malformed| ReplayError::Damaged { offset })?;
            offset += (PREFIX_BYTES + self.body.len()) as u64;
            if tag == END {
                return if offset == self.length { Ok(()) } else { Err(ReplayError::Damaged { offset }) };
            }
        }
    }

    fn note_record(&mut self, tag: u8, offset: u64) -> Result<(), Malformed> {
        let (mut fields, is_first) = (Fields(&self.body), offset == PREAMBLE_BYTES as u64);
        match (tag, is_first) {
            (HEADER, true) => self.header = Header::read(fields)?,
            (KIND, false) if self.kinds.len() < MAX_KINDS => self.kinds.push(KindRecord::read(fields)?),
            (CHUNK, false) => {
                let extent = Extent::read(&mut fields)?;
                require(self.chunks.last().is_none_or(|(_, before)| before.last <= extent.first))?;
                self.chunks.push((offset, extent));
            }
            (END, _) => fields.finish()?,
            _ => return Err(Malformed),
        }
        Ok(())
    }

    /// Returns its tag, and leaves its body in `body`.
    fn read_record(&mut self, offset: u64) -> Result<u8, ReplayError> {
        let (mut bytes, start) = ([0; PREFIX_BYTES], offset + PREFIX_BYTES as u64);
        if start > self.length {
            return Err(ReplayError::Cut { offset });
        }
        self.storage.read_at(offset, &mut bytes).map_err(ReplayError::Read)?;
        let prefix = Prefix::read(&bytes).map_err(|Malformed| ReplayError::Damaged { offset })?;
        if start + u64::from(prefix.length) > self.length {
            return Err(ReplayError::Cut { offset });
        }
        self.body.resize(prefix.length as usize, 0);
        self.storage.read_at(start, &mut self.body).map_err(ReplayError::Read)?;
        if prefix.matches(&self.body) { Ok(prefix.tag) } else { Err(ReplayError::Damaged { offset }) }
    }
}
