//! The packet from a receiver: which packets have arrived, and now and then when.

use super::codec::Codec;
use super::coder::{Coder, Decoder, Encoder};
use super::digest::Check;
use super::request::Request;
use super::{PacketError, checksum};
use crate::protocol::limits::{MAX_BASE_DISTANCE, SHORT_ACK_BITS};

/// No acknowledgement is longer.
pub(crate) const LONGEST: usize = 48;
const LONG_ACK_BITS: u32 = 16;
/// Before the oldest loss that it reports, a packet is taken to be missing one time in five.
const MISSING: u16 = 13_000;
/// The chance of a flag that is seldom set.
const RARE: u16 = 512;
/// Times past this many units are clamped, so that sums of them cannot overflow.
const TIME_LIMIT: i64 = 1 << 48;
/// The unit of an acknowledgement's times. A car covers 5 mm in one.
pub(crate) const TIME_UNIT_US: i64 = 250;

/// A packet from a receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    Ack(Ack),
    Request(Request),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ack {
    /// The low bits of the first sequence number that this receiver took. If they change, the receiver is a new one.
    ///
    /// A new receiver can read only standalone packets, so this is sent only in answer to those, or when it
    /// is stuck: a *long* ack.
    pub joined: Option<u16>,
    /// The newest sequence number. Only its low bits are sent.
    pub newest: u64,
    /// Bit `n` says that the packet `n + 1` before the newest is missing.
    pub missing: u64,
    pub timing: Option<Timing>,
    /// Only with timing.
    pub check: Option<Check>,
    /// Sound packets have been failing to decode. Only in a long ack.
    pub is_stuck: bool,
}

/// A sample for the sender's estimates of the round trip and the clock offset, in [`TIME_UNIT_US`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Timing {
    /// The least arrival time less stamp, of the packets since the last acknowledgement that was timed.
    pub transit: i64,
    /// The receiver's link clock now, less the newest packet's stamp. It is at least the transit.
    pub hold: i64,
}

impl Reply {
    pub fn write(mut self, bytes: &mut Vec<u8>, codec: &Codec, session: u32) {
        bytes.clear();
        let has_checksum = codec.terms.has_checksum || self.is_long();
        self.mask(has_checksum, session);
        let mut encoder = Encoder::new(bytes);
        _ = self.code(&mut encoder);
        encoder.finish();
        if has_checksum {
            checksum::seal(&session.to_be_bytes(), bytes);
        }
    }

    pub fn read(packet: &[u8], codec: &Codec, session: u32) -> Result<Self, PacketError> {
        if packet.len() > LONGEST {
            return Err(PacketError::Oversized { size: packet.len(), limit: LONGEST });
        }
        let has_checksum = codec.terms.has_checksum || Decoder::new(packet).flag(false);
        let body = if has_checksum { checksum::open(&session.to_be_bytes(), packet)? } else { packet };
        let mut decoder = Decoder::new(body);
        let mut reply = Self::Ack(Ack::default()).code(&mut decoder)?;
        reply.mask(has_checksum, session);
        if decoder.is_finished() { Ok(reply) } else { Err(PacketError::Damaged) }
    }

    fn is_long(&self) -> bool {
        !matches!(self, Self::Ack(Ack { joined: None, .. }))
    }

    /// Every session counts from 0, so with no checksum an earlier one's acknowledgements would name this one's packets.
    fn mask(&mut self, has_checksum: bool, session: u32) {
        if let (Self::Ack(ack), false) = (self, has_checksum) {
            ack.newest ^= u64::from(session) % (1 << SHORT_ACK_BITS);
        }
    }

    fn code(self, coder: &mut dyn Coder) -> Result<Self, PacketError> {
        let (mut ack, request) = match self {
            Self::Ack(ack) => (ack, None),
            Self::Request(request) => (Ack::default(), Some(request)),
        };
        let is_long = coder.flag(self.is_long());
        if is_long && coder.bit(RARE, request.is_some()) {
            return Request::code(coder, request).map(Self::Request);
        }
        ack.code(coder, is_long);
        Ok(Self::Ack(ack))
    }
}

/// Changes two bits of a `session`, so that under its mask the late acknowledgements of the `last` one, which had so
/// many `packets`, name none of its own first 256.
pub(crate) fn session_after(session: u32, (last, packets): (u32, u32)) -> u32 {
    let (highest, both) = (2 << (SHORT_ACK_BITS - 2), 3 << (SHORT_ACK_BITS - 2));
    session & !both | (last ^ packets ^ highest) & both
}

impl Ack {
    /// Whether its newest packet can be the one with this sequence number.
    pub fn names(&self, sequence: u64) -> bool {
        (self.newest ^ sequence).trailing_zeros() >= self.sequence_bits()
    }

    /// Whether the packet `back` before the newest is known to have arrived.
    pub fn covers(&self, back: u64) -> bool {
        back == 0 || back <= MAX_BASE_DISTANCE && self.missing >> (back - 1) & 1 == 0
    }

    fn sequence_bits(&self) -> u32 {
        if self.joined.is_some() { LONG_ACK_BITS } else { SHORT_ACK_BITS }
    }

    fn code(&mut self, coder: &mut dyn Coder, is_long: bool) {
        self.joined = is_long.then(|| coder.bits(16, self.joined.unwrap_or(0).into()) as u16);
        self.is_stuck = self.joined.is_some() && coder.bit(RARE, self.is_stuck);
        self.newest = coder.bits(self.sequence_bits(), self.newest);

        // How far back the oldest loss is, and then each packet after it. With no loss this takes one bit.
        let missing = self.missing;
        let depth = coder.number((u64::BITS - missing.leading_zeros()).into()).min(MAX_BASE_DISTANCE);
        let is_missing = |n: &u64| n + 1 == depth || coder.bit(MISSING, missing >> n & 1 == 1);
        self.missing = (0..depth).filter(is_missing).map(|n| 1 << n).sum();

        let Timing { transit, hold } = self.timing.unwrap_or_default();
        self.timing = coder.flag(self.timing.is_some()).then(|| {
            let wait = (hold - transit).clamp(0, TIME_LIMIT) as u64;
            let transit = coder.signed(transit).clamp(-TIME_LIMIT, TIME_LIMIT);
            Timing { transit, hold: transit + coder.number(wait).min(TIME_LIMIT as u64) as i64 }
        });
        let Check { is_wide, value } = self.check.unwrap_or_default();
        self.check = (self.timing.is_some() && !coder.bit(RARE, self.check.is_none())).then(|| {
            let is_wide = coder.bit(RARE, is_wide);
            Check { is_wide, value: coder.bits(Check::bits(is_wide), value.into()) as u16 }
        });
    }
}
