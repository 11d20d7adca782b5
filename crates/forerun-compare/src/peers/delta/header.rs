//! The 4-byte header of a snapshot's packets, and the 2-byte acknowledgement.

/// A tick is sent as its low bits. They wrap every 34 s at 60 Hz.
const TICK_BITS: u32 = 11;
const TICK_MASK: i64 = (1 << TICK_BITS) - 1;
/// The most ticks from a snapshot back to its baseline: over 2 s at 60 Hz.
pub(super) const MAX_BASELINE_AGE: i64 = 127;
/// The most ticks from the baseline back to the snapshot before it.
pub(super) const MAX_BASELINE_GAP: i64 = 15;
/// No snapshot refers to one that is more ticks older than this.
pub(super) const HISTORY_TICKS: i64 = MAX_BASELINE_AGE + MAX_BASELINE_GAP;
pub(super) const MAX_FRAGMENTS: usize = 512;
/// An acknowledgement also has a bit for each of this many earlier ticks, in case their own were lost.
const REPEATED_ACKS: i64 = 5;

pub(super) struct Header {
    pub tick: i64,
    /// Zero if there is no baseline.
    pub baseline_age: i64,
    /// Zero if there is no snapshot before the baseline.
    pub baseline_gap: i64,
    /// A snapshot that is too big for one packet is cut into fragments.
    pub fragment: usize,
    pub is_last: bool,
}

impl Header {
    pub fn to_bytes(&self) -> [u8; 4] {
        let ticks = self.tick & TICK_MASK | self.baseline_age << 11 | self.baseline_gap << 18;
        (ticks as u32 | (self.fragment as u32) << 22 | u32::from(self.is_last) << 31).to_le_bytes()
    }

    /// `near` is any tick close to the packet's.
    pub fn from_bytes(bytes: [u8; 4], near: i64) -> Self {
        let word = i64::from(u32::from_le_bytes(bytes));
        Self {
            tick: unwrap_tick(word, near),
            baseline_age: word >> 11 & MAX_BASELINE_AGE,
            baseline_gap: word >> 18 & MAX_BASELINE_GAP,
            fragment: (word >> 22) as usize % MAX_FRAGMENTS,
            is_last: word >> 31 == 1,
        }
    }
}

pub(super) fn acknowledgement(tick: i64, has_arrived: impl Fn(i64) -> bool) -> [u8; 2] {
    let earlier: i64 = (0..REPEATED_ACKS).filter(|n| has_arrived(tick - 1 - n)).map(|n| 1 << n).sum();
    ((tick & TICK_MASK | earlier << TICK_BITS) as u16).to_le_bytes()
}

/// The ticks that an acknowledgement names. `near` is any tick close to them.
pub(super) fn acknowledged_ticks(bytes: [u8; 2], near: i64) -> impl Iterator<Item = i64> {
    let word = i64::from(u16::from_le_bytes(bytes));
    let tick = unwrap_tick(word, near);
    (0..REPEATED_ACKS).filter(move |n| word >> TICK_BITS >> n & 1 == 1).map(move |n| tick - 1 - n).chain([tick])
}

/// The tick nearest to `near` that has the low bits of `word`.
fn unwrap_tick(word: i64, near: i64) -> i64 {
    let earliest = near - TICK_MASK / 2;
    earliest + ((word - earliest) & TICK_MASK)
}
