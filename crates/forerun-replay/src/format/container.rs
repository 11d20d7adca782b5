//! A file as a series of checksummed records, and the plain fields in them.

use crc::{CRC_32_ISO_HDLC, Crc};

use super::{Malformed, require};

/// How every replay begins. The first byte and the line break show up a transfer as text.
pub const MAGIC: [u8; 8] = *b"\x89FRPLAY\n";
pub const VERSION: u16 = 1;
pub const PREAMBLE_BYTES: usize = MAGIC.len() + 2;
pub const PREFIX_BYTES: usize = 13;
/// More than any chunk needs.
const MAX_BODY_BYTES: u32 = 1 << 27;
pub const MAX_NAME_BYTES: usize = 256;

pub const HEADER: u8 = b'H';
pub const KIND: u8 = b'K';
pub const CHUNK: u8 = b'C';
pub const END: u8 = b'E';

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

pub fn push_preamble(out: &mut Vec<u8>) {
    out.extend_from_slice(&MAGIC);
    out.extend_from_slice(&VERSION.to_le_bytes());
}

pub fn push_record(out: &mut Vec<u8>, tag: u8, body: &[u8]) {
    let start = out.len();
    out.push(tag);
    out.extend_from_slice(&(body.len() as u32).to_le_bytes());
    out.extend_from_slice(&CRC.checksum(body).to_le_bytes());
    out.extend_from_slice(&CRC.checksum(&out[start..]).to_le_bytes());
    out.extend_from_slice(body);
}

pub fn push_name(out: &mut Vec<u8>, name: &str) {
    out.extend_from_slice(&(name.len() as u16).to_le_bytes());
    out.extend_from_slice(name.as_bytes());
}

/// What comes before a record's body. It has a checksum of its own, so a damaged length is not taken for a cut file.
pub struct Prefix {
    pub tag: u8,
    pub length: u32,
    checksum: u32,
}

impl Prefix {
    pub fn read(bytes: &[u8; PREFIX_BYTES]) -> Result<Self, Malformed> {
        let mut fields = Fields(bytes);
        let prefix = Self { tag: fields.u8()?, length: fields.u32()?, checksum: fields.u32()? };
        require(fields.u32()? == CRC.checksum(&bytes[..PREFIX_BYTES - 4]) && prefix.length <= MAX_BODY_BYTES)?;
        Ok(prefix)
    }

    pub fn matches(&self, body: &[u8]) -> bool {
        CRC.checksum(body) == self.checksum
    }
}

/// The rest of a record's body.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(Malformed)
    }

    fn little_endian(&mut self, count: usize) -> Result<u64, Malformed> {
        Ok(self.take(count)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        Ok(self.little_endian(1)? as u8)
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        Ok(self.little_endian(4)? as u32)
    }

    pub fn u64(&mut self) -> Result<u64, Malformed> {
        self.little_endian(8)
    }

    pub fn time(&mut self) -> Result<i64, Malformed> {
        super::checked_time(self.u64()? as i64)
    }

    pub fn name(&mut self) -> Result<String, Malformed> {
        let length = self.little_endian(2)? as usize;
        require(length <= MAX_NAME_BYTES)?;
        str::from_utf8(self.take(length)?).map(str::to_owned).map_err(|_| Malformed)
    }

    pub fn finish(self) -> Result<(), Malformed> {
        require(self.0.is_empty())
    }
}
