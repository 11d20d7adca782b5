//! The start and end of a packet from a sender.

use super::codec::Codec;
use super::coder::{Coder, Decoder, Encoder, Observer};
use super::entropy::{Context, size_class};
use super::{PacketError, checksum};
use crate::protocol::limits::MAX_BASE_DISTANCE;
use crate::values::hash::fold;
use crate::values::time_scale::TimeScale;
use crate::values::{Time, ViewerId};

const VERSION: u8 = 2;
/// Set in the first byte of a packet that stands alone, where the rest is the version. Otherwise the rest is the low
/// bits of the sequence number.
pub(crate) const STANDALONE: u8 = 0x80;
pub(crate) const COMPACT_SEQUENCES: u64 = STANDALONE as u64;
/// Sequence numbers stay below this, so that sums of them cannot overflow.
const SEQUENCE_LIMIT: u64 = 1 << 62;

/// With no checksum, a compact packet carries this many bits of its session, so that an earlier one's are refused.
const SESSION_TAG_BITS: u32 = 4;
/// The chance that a packet is coarsened and its base is not, or the reverse.
const COARSENING: u16 = 512;

/// The tables for headers and entries. Profiles of format 1 have a 1 and a 3, for numbers that are no longer sent.
pub(super) mod field {
    pub const BASE: u8 = 0;
    pub const FLAGS: u8 = 2;
    pub const FORM: u8 = 4;
    pub const STAMP: u8 = 5;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    /// Like the session and the viewer, they are sent only in a standalone packet.
    pub terms: Terms,
    /// Names this connection, so that a packet from an earlier one is not taken for it.
    pub session: u32,
    pub viewer: ViewerId,
    pub sequence: u64,
    /// The newest packet that the sender knew had arrived; `None` in a packet that stands alone.
    pub base: Option<u64>,
    /// When it was sent, on the sender's clock.
    pub stamp_ms: i64,
    /// The mean time between packets since its base, from which later stamps are predicted. It is not sent.
    pub period_ms: u16,
    /// Whether that is nearly the same as its base's.
    pub is_steady: bool,
    /// Nothing that was due had to be left out.
    pub complete: bool,
    /// Everything in view is at rest, and the next packet may not come for a long time. Only in a compact packet.
    pub idle: bool,
    /// The viewer is short of bytes, so some of its entities are sent more coarsely. Only in a compact packet.
    pub coarsened: bool,
    pub time_scale: TimeScale,
    /// The sender's clock less the receiver's link clock, once it is known.
    pub offset_us: Option<i64>,
    /// The session repairs the one before, and the sender has counted so many divergences. Only in a standalone packet.
    pub repairs: Option<u32>,
}

/// What a compact packet's checksum covers besides its bytes. Both ends know it, so it is checked without being sent.
fn implied(session: u32, sequence: u64) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..4].copy_from_slice(&session.to_be_bytes());
    bytes[4..].copy_from_slice(&sequence.to_be_bytes());
    bytes
}

/// How a whole session is coded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Terms {
    /// A hash of the sender's profile, or 0 if it has none.
    pub profile: u32,
    /// The session does without that profile.
    pub is_plain: bool,
    /// If not, only standalone packets and their acknowledgements have one.
    pub has_checksum: bool,
}

impl Terms {
    const PROFILE_BITS: u32 = 22;

    /// From the fingerprint of a profile.
    pub fn new(profile: Option<u64>, has_checksum: bool) -> Self {
        let profile = profile.map_or(0, |fingerprint| (fold(fingerprint) % (1 << Self::PROFILE_BITS)).max(1));
        Self { profile, is_plain: false, has_checksum }
    }

    /// The low byte checks the others, so that damaged terms are not taken for another sender's.
    pub fn to_bits(self) -> u32 {
        let bits = self.profile << 2 | u32::from(self.is_plain) << 1 | u32::from(self.has_checksum);
        let [_, a, b, c] = bits.to_be_bytes();
        bits << 8 | u32::from(a ^ b ^ c ^ 0x5a)
    }

    fn from_bits(bits: u32) -> Result<Self, PacketError> {
        let terms = Self { profile: bits >> 10, is_plain: bits >> 9 & 1 == 1, has_checksum: bits >> 8 & 1 == 1 };
        if terms.to_bits() == bits { Ok(terms) } else { Err(PacketError::Damaged) }
    }
}

impl Header {
    /// Bytes that [`Self::seal`] adds.
    pub fn trailer(&self, codec: &Codec) -> usize {
        if codec.terms.has_checksum || self.base.is_none() { checksum::LENGTH } else { 0 }
    }

    /// Makes `base` its base, once its stamp is known.
    pub fn follow(&mut self, base: &Self) {
        let period_ms = self.stamp_ms.saturating_sub(base.stamp_ms) / (self.sequence - base.sequence) as i64;
        (self.base, self.period_ms) = (Some(base.sequence), period_ms.clamp(0, u16::MAX.into()) as u16);
        self.is_steady = self.period_ms.abs_diff(base.period_ms) <= 1;
    }

    /// Starts a packet in `bytes`. `base` is the header of the packet that this one builds on.
    pub fn write<'a>(&self, bytes: &'a mut Vec<u8>, codec: &Codec, base: Option<&Self>) -> Encoder<'a> {
        bytes.clear();
        bytes.push(if base.is_some() { self.sequence as u8 & !STANDALONE } else { STANDALONE | VERSION });
        let (mut encoder, mut header) = (Encoder::new(bytes), *self);
        match base {
            Some(base) => {
                code_session_tag(&mut encoder, codec, self.session);
                code_base(&mut encoder, codec, self.sequence - base.sequence);
                header.code_compact(&mut encoder, codec, base);
            }
            None => {
                encoder.bits(32, self.terms.to_bits().into());
                header.code_standalone(&mut encoder);
            }
        }
        encoder
    }

    /// Ends a packet whose encoder is finished.
    pub fn seal(&self, bytes: &mut Vec<u8>, codec: &Codec) {
        if self.trailer(codec) > 0 {
            let implied = implied(self.session, self.sequence);
            checksum::seal(if self.base.is_some() { &implied } else { &[] }, bytes);
        }
    }

    /// Checks a packet and reads its header. `newest` and `find` give the headers that the receiver holds.
    pub fn read<'a, 'held, O: Observer>(
        packet: &'a [u8],
        codec: &Codec,
        observer: O,
        newest: Option<&Self>,
        find: impl FnOnce(u64) -> Option<&'held Self>,
    ) -> Result<(Self, Decoder<'a, O>), PacketError> {
        let body = |implied: &[u8]| checksum::open(implied, packet)?.get(1..).ok_or(PacketError::Damaged);
        let (&first, unchecked) = packet.split_first().ok_or(PacketError::Damaged)?;
        let mut header = Self::default();
        let mut decoder;
        if first & STANDALONE == 0 {
            let newest = newest.ok_or(PacketError::MissingBaseline)?;
            header.sequence = Self::sequence_near(first, newest.sequence);
            let body =
                if codec.terms.has_checksum { body(&implied(newest.session, header.sequence))? } else { unchecked };
            decoder = Decoder::observed(body, observer);
            if !code_session_tag(&mut decoder, codec, newest.session) {
                return Err(PacketError::MissingBaseline);
            }
            let base = header.sequence.checked_sub(code_base(&mut decoder, codec, 1));
            let base = base.and_then(find).ok_or(PacketError::MissingBaseline)?;
            header.code_compact(&mut decoder, codec, base);
        } else {
            decoder = Decoder::observed(body(&[])?, observer);
            if first != STANDALONE | VERSION {
                return Err(PacketError::UnknownVersion(first & !STANDALONE));
            }
            header.terms = Terms::from_bits(decoder.bits(32, 0) as u32)?;
            header.code_standalone(&mut decoder);
        }
        let in_range = |micros: i64| micros.unsigned_abs() <= Time::MAX.as_micros().unsigned_abs();
        let is_valid = header.sequence < SEQUENCE_LIMIT
            && in_range(header.stamp_ms.saturating_mul(1000))
            && header.offset_us.is_none_or(in_range)
            && header.time_scale.is_valid();
        if is_valid { Ok((header, decoder)) } else { Err(PacketError::Damaged) }
    }

    /// The sequence number of a compact packet that starts with this byte, if it is near `newest`.
    pub fn sequence_near(first: u8, newest: u64) -> u64 {
        let earliest = newest.wrapping_sub(MAX_BASE_DISTANCE + 1);
        earliest.wrapping_add(u64::from(first).wrapping_sub(earliest) % COMPACT_SEQUENCES)
    }

    /// Whether a compact packet is this one of this session, as far as its checksum or its tag shows.
    pub fn is_from(packet: &[u8], codec: &Codec, session: u32, sequence: u64) -> bool {
        match codec.terms.has_checksum {
            true => checksum::open(&implied(session, sequence), packet).is_ok(),
            false => code_session_tag(&mut Decoder::new(&packet[1..]), codec, session),
        }
    }

    /// A sender that restarts on a fixed-step clock can pick the same session, with other terms.
    pub fn is_of_session(&self, other: &Self) -> bool {
        (self.session, self.terms) == (other.session, other.terms)
    }

    /// When it was sent, on the game clock.
    pub fn game_ms(&self) -> i64 {
        self.time_scale.game_time(Time::from_millis(self.stamp_ms)).nearest_millis()
    }

    fn code_standalone(&mut self, coder: &mut impl Coder) {
        self.session = coder.bits(32, self.session.into()) as u32;
        self.viewer = ViewerId(coder.number(self.viewer.0));
        self.sequence = coder.number(self.sequence);
        self.stamp_ms = coder.signed(self.stamp_ms);
        let base = Self::default();
        let flags = coder.bits(3, self.flags(&base));
        self.code_flagged(coder, flags, &base);
        self.repairs = coder.optional(self.repairs.map(u64::from)).map(|count| count as u32);
    }

    fn code_compact(&mut self, coder: &mut impl Coder, codec: &Codec, base: &Self) {
        (self.terms, self.session, self.viewer) = (base.terms, base.session, base.viewer);
        let entropy = &codec.header_entropy;
        let distance = (self.sequence - base.sequence) as i64;
        let expected = base.stamp_ms + distance * i64::from(base.period_ms);
        let sizes = [if base.is_steady { 2 } else { 13 }, size_class(distance), size_class(base.period_ms.into())];
        let context = Context { unsigned: false, ..Context::count(field::STAMP, sizes) };
        self.stamp_ms = expected.wrapping_add(entropy.code(coder, None, &context, self.stamp_ms - expected));
        self.follow(base);
        let flags = entropy.code(coder, None, &Context::count(field::FLAGS, [0]), self.flags(base) as i64);
        self.code_flagged(coder, flags as u64, base);
        self.coarsened = base.coarsened ^ coder.bit(COARSENING, self.coarsened != base.coarsened);
    }

    fn flags(&self, base: &Self) -> u64 {
        u64::from(!self.complete)
            | u64::from(self.offset_us != base.offset_us) << 1
            | u64::from(self.time_scale != base.time_scale) << 2
            | u64::from(self.idle != base.idle) << 3
    }

    fn code_flagged(&mut self, coder: &mut impl Coder, flags: u64, base: &Self) {
        (self.complete, self.idle) = (flags & 1 == 0, base.idle ^ (flags & 8 != 0));
        self.offset_us = if flags & 2 == 0 {
            base.offset_us
        } else {
            let (old, new) = (base.offset_us.unwrap_or(0), self.offset_us.unwrap_or(0));
            Some(old.wrapping_add(coder.signed(new.wrapping_sub(old))))
        };
        if flags & 4 == 0 {
            self.time_scale = base.time_scale;
        } else {
            code_time_scale(coder, &mut self.time_scale);
        }
    }
}

/// Returns whether the packet belongs to `session`, as far as its tag shows.
fn code_session_tag(coder: &mut impl Coder, codec: &Codec, session: u32) -> bool {
    let tag = u64::from(session) % (1 << SESSION_TAG_BITS);
    codec.terms.has_checksum || coder.bits(SESSION_TAG_BITS, tag) == tag
}

/// Codes how many packets back the base is, from 1 up.
fn code_base(coder: &mut impl Coder, codec: &Codec, distance: u64) -> u64 {
    let coded = codec.header_entropy.code(coder, None, &Context::count(field::BASE, [5]), distance as i64 - 1);
    (coded as u64).saturating_add(1)
}

fn code_time_scale(coder: &mut impl Coder, time_scale: &mut TimeScale) {
    time_scale.since = Time::from_micros(coder.signed(time_scale.since.as_micros()));
    time_scale.origin = Time::from_micros(coder.signed(time_scale.origin.as_micros()));
    time_scale.scale = coder.number(time_scale.scale.into()).min(u32::MAX.into()) as u32;
}
