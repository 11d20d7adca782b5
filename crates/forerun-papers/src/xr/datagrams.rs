//! The datagrams that carry a step's result to a client. Each stands alone.
//!
//! A header (the step's number and the echo, four bytes each) is followed by records of ten bytes: a tag, and a position
//! as three 16-bit numbers. All are little-endian.

use forerun::forecast::Echo;

const HEADER_BYTES: usize = 8;
const RECORD_BYTES: usize = 10;
/// The most bytes in a datagram.
const MAX_DATAGRAM_BYTES: usize = 1400;
/// A position keeps 0.1 mm, within 3.2 m of the origin.
const STEPS_PER_METRE: f32 = 1e4;

/// What a record gives the position of. This goes in the top two bits of its tag, and the index in the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RecordKind {
    Particle,
    TouchedParticle,
    /// One of the client's own joints, where the server forecast it.
    Joint,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub kind: RecordKind,
    pub index: usize,
    pub position: [f32; 3],
}

pub(super) fn write(step: u32, echo: Echo, records: impl Iterator<Item = Record>, mut send: impl FnMut(&[u8])) {
    let mut datagram = Vec::with_capacity(MAX_DATAGRAM_BYTES);
    datagram.extend(step.to_le_bytes().into_iter().chain(echo));
    for Record { kind, index, position } in records {
        if datagram.len() + RECORD_BYTES > MAX_DATAGRAM_BYTES {
            send(&datagram);
            datagram.truncate(HEADER_BYTES);
        }
        datagram.extend(((kind as u32) << 30 | index as u32).to_le_bytes());
        position.iter().for_each(|axis| datagram.extend(((axis * STEPS_PER_METRE).round() as i16).to_le_bytes()));
    }
    send(&datagram);
}

pub(super) fn read(datagram: &[u8]) -> Option<(u32, Echo, impl Iterator<Item = Record>)> {
    let (step, rest) = datagram.split_first_chunk()?;
    let (echo, records) = rest.split_first_chunk()?;
    let records = records.as_chunks::<RECORD_BYTES>().0.iter().filter_map(|record| {
        let (tag, axes) = record.split_first_chunk()?;
        let tag = u32::from_le_bytes(*tag);
        Some(Record {
            kind: *[RecordKind::Particle, RecordKind::TouchedParticle, RecordKind::Joint].get(tag as usize >> 30)?,
            index: tag as usize & ((1 << 30) - 1),
            position: std::array::from_fn(|axis| {
                f32::from(i16::from_le_bytes(axes.as_chunks().0[axis])) / STEPS_PER_METRE
            }),
        })
    });
    Some((u32::from_le_bytes(*step), *echo, records))
}
