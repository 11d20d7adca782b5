//! The CRC-16 that ends every packet.

use crc::{CRC_16_GENIBUS, Crc};

use super::PacketError;

pub(crate) const LENGTH: usize = 2;

/// With no final inversion, a packet that ended in a zero would still pass without that byte.
static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_GENIBUS);

/// `implied` is data that both ends know. It is checked without being sent.
fn crc(implied: &[u8], bytes: &[u8]) -> [u8; LENGTH] {
    let mut digest = CRC.digest();
    digest.update(implied);
    digest.update(bytes);
    digest.finalize().to_be_bytes()
}

pub(crate) fn seal(implied: &[u8], packet: &mut Vec<u8>) {
    packet.extend(crc(implied, packet));
}

/// The packet without its checksum.
pub(crate) fn open<'a>(implied: &[u8], packet: &'a [u8]) -> Result<&'a [u8], PacketError> {
    match packet.split_last_chunk() {
        Some((bytes, check)) if crc(implied, bytes) == *check => Ok(bytes),
        _ => Err(PacketError::Damaged),
    }
}

#[test]
fn matches_the_published_check_value_of_crc_16_genibus() {
    assert_eq!(crc(b"1234", b"56789"), [0xd6, 0x4e]);
}
