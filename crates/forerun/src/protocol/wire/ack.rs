//! The packet from a receiver: what has arrived, and when.

use super::coder::{Coder, Decoder, Encoder};
use super::{PacketError, checksum};

/// No acknowledgement is longer.
pub(crate) const LONGEST: usize = 48;
/// Times go in units of this many microseconds.
const TICK_US: i64 = 50;
/// Each earlier packet is taken to have arrived nine times in ten.
const ARRIVED: u16 = 59_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ack {
    /// The low bits of the first sequence number that this receiver took. If it changes, the receiver is a new one.
    pub joined: u16,
    /// The low bits of the newest sequence number.
    pub newest: u16,
    /// How many packets before the newest it reports on, below 64.
    pub depth: u32,
    /// Bit `n` says that the packet `n + 1` before the newest arrived.
    pub earlier: u64,
    /// The receiver's link clock now, less the newest packet's stamp.
    pub hold_us: i64,
    /// The least arrival time less stamp, of the packets since the last acknowledgement.
    pub transit_us: Option<i64>,
}

impl Ack {
    pub fn write(mut self, bytes: &mut Vec<u8>, session: u32) {
        bytes.clear();
        let mut encoder = Encoder::new(bytes);
        self.code(&mut encoder);
        encoder.finish();
        checksum::seal(&session.to_be_bytes(), bytes);
    }

    pub fn read(packet: &[u8], session: u32) -> Result<Self, PacketError> {
        if packet.len() > LONGEST {
            return Err(PacketError::Oversized { size: packet.len(), limit: LONGEST });
        }
        let (mut decoder, mut ack) = (Decoder::new(checksum::open(&session.to_be_bytes(), packet)?), Self::default());
        ack.code(&mut decoder);
        if decoder.is_finished() { Ok(ack) } else { Err(PacketError::Damaged) }
    }

    /// Whether the packet `back` before the newest is known to have arrived.
    pub fn covers(&self, back: u64) -> bool {
        back == 0 || back <= self.depth.into() && self.earlier >> (back - 1) & 1 == 1
    }

    fn code(&mut self, coder: &mut impl Coder) {
        self.joined = coder.bits(16, self.joined.into()) as u16;
        self.newest = coder.bits(16, self.newest.into()) as u16;
        self.depth = coder.bits(6, self.depth.into()) as u32;
        let earlier = self.earlier;
        self.earlier = (0..self.depth).map(|n| u64::from(coder.bit(ARRIVED, earlier >> n & 1 == 1)) << n).sum();
        self.hold_us = micros(coder, self.hold_us);
        self.transit_us = coder.flag(self.transit_us.is_some()).then(|| micros(coder, self.transit_us.unwrap_or(0)));
    }
}

fn micros(coder: &mut impl Coder, value: i64) -> i64 {
    const LIMIT: i64 = 1 << 50;
    coder.signed((value / TICK_US).clamp(-LIMIT, LIMIT)).clamp(-LIMIT, LIMIT) * TICK_US
}
