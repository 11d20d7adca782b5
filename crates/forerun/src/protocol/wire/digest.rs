//! Hashes of what packets meant, by which the two ends find out that their histories differ.
//!
//! Each end sums the digests of the packets that both count as shared. A packet that was decoded wrongly spoils the sum
//! for good, so a few bits of it in each timed acknowledgement soon show that.

use super::channels::Code;
use super::entry::{Entry, Presence};
use super::header::Header;
use super::packed::{MOST_BYTES, pack};
use super::update::Update;
use crate::values::hash::{FNV_START, fnv};

/// The digest of one packet, as far as its entries have been added.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn of_header(header: &Header) -> Self {
        let scale = header.time_scale;
        Self::of([
            header.viewer.0 as i64,
            header.sequence as i64,
            header.stamp_ms,
            i64::from(header.idle) | i64::from(header.coarsened) << 1,
            header.offset_us.unwrap_or(i64::MIN),
            scale.since.as_micros(),
            scale.origin.as_micros(),
            scale.scale.into(),
        ])
    }

    /// A sample's rates and bulge are left out, since only some viewers are sent them.
    pub fn of_update(update: &Update, channels: &[Code]) -> u16 {
        let (identity, mut buffer) = (&update.identity, [0; MOST_BYTES]);
        let packed = fnv(FNV_START, pack(&update.without_options(), &mut buffer));
        Self::of([
            update.time_ms,
            identity.entity.0 as i64,
            identity.life as i64,
            identity.kind.0.into(),
            fnv(packed, channels.as_flattened()) as i64,
        ])
        .get()
    }

    /// `update` is the digest of the entry's update, or 0 if it has none.
    #[inline]
    pub fn add_entry(&mut self, entry: &Entry, update: u16) {
        let presence = match entry.presence {
            Presence::Shown => 0,
            Presence::Hidden => 1,
            Presence::Ended(time_ms) => time_ms << 2 | 2,
        };
        self.add(presence << 32 | (entry.slot as i64) << 16 | i64::from(update));
    }

    pub fn add(&mut self, value: i64) {
        *self = self.with(value);
    }

    pub fn add_pulse(&mut self, (index, code): (u8, Code)) {
        self.add(i64::from(u32::from_le_bytes(code)) << 8 | i64::from(index));
    }

    pub fn get(self) -> u16 {
        (self.with(0).with(0).0 >> 48) as u16
    }

    fn of<const N: usize>(values: [i64; N]) -> Self {
        values.into_iter().fold(Self::default(), Self::with)
    }

    fn with(self, value: i64) -> Self {
        let product = (self.0 ^ value as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(product ^ product >> 29)
    }
}

/// A few bits that depend on a sum of digests. They differ with the packet that is acknowledged, so a wrong sum that
/// passes one check is caught by the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Check {
    pub is_wide: bool,
    pub value: u16,
}

impl Check {
    pub fn new(sum: u16, sequence: u64, is_wide: bool) -> Self {
        let value = Digest::of([sum.into(), sequence as i64]).get() >> (u16::BITS - Self::bits(is_wide));
        Self { is_wide, value }
    }

    pub fn bits(is_wide: bool) -> u32 {
        if is_wide { u16::BITS } else { 4 }
    }
}

#[test]
fn a_wrong_sum_that_passes_one_check_is_no_likelier_to_pass_the_next() {
    let passes = |sum: u16, error: u16, sequence| {
        Check::new(sum, sequence, false) == Check::new(sum.wrapping_add(error), sequence, false)
    };
    for error in (1..=u16::MAX).step_by(97) {
        let passed = (0..1600).filter(|&n: &u16| passes(n.wrapping_mul(40_503), error, n.into())).count();
        assert!((60..145).contains(&passed), "{passed} of 1,600 checks miss an error of {error}");
    }
}
