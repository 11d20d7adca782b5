//! What a packet says about one entity.

use super::PacketError;
use super::codec::Codec;
use super::coder::Coder;
use super::entropy::{Context, Memo};
use super::header::field;
use super::update::PacketContext;
use crate::seams::predict::sampled::HISTORY;

/// A gap of this many slots or more is coded as a number.
const LONG_GAP: u64 = 16;

/// What a viewer should do with an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Shown,
    /// Out of the area of interest: keep it, but do not draw it.
    Hidden,
    /// Gone at this time on the game clock, in milliseconds.
    Ended(i64),
}

/// How an entry's update is coded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    /// Against the entity's newest updates that were acknowledged, in the packet's base or before it.
    #[default]
    Newest,
    /// Against only this many of those, because the sender has no more.
    Fewer(usize),
    Whole,
    /// There is no update: only the presence has changed.
    Nothing,
}

/// The part of an entry before its update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Entry {
    /// The entity's small number on this connection.
    pub slot: usize,
    pub presence: Presence,
    pub basis: Basis,
}

/// Codes a packet's entries, which go in rising order of slot.
#[derive(Default)]
pub(crate) struct EntryList {
    next_slot: usize,
    count: u32,
    last_form: u8,
    form_memo: Memo,
    /// How many slots were passed over one by one.
    skipped: u32,
}

impl EntryList {
    /// Codes the next entry, or `None` for the end of the list.
    #[inline]
    pub fn code(
        &mut self,
        coder: &mut impl Coder,
        codec: &Codec,
        packet: &PacketContext,
        entry: Option<Entry>,
    ) -> Result<Option<Entry>, PacketError> {
        if coder.bit((65_536 / (self.count + 8)).max(16) as u16, entry.is_none()) {
            return Ok(None);
        }
        // The share of slots that have had an entry so far gives the odds for the next few.
        let (gap, mut passed) = (entry.map_or(0, |entry| entry.slot - self.next_slot) as u64, 0);
        while passed < LONG_GAP {
            let chance = (65_536.0 * f64::from(2 * self.count + 2) / f64::from(2 * (self.count + self.skipped) + 3))
                .max(16.0) as u32;
            // A long gap shows that the slots are sparser here, as those of shots are after a crowd's.
            if coder.bit(chance.min(65_520).min(4 * 65_536 / (4 + passed as u32)) as u16, gap == passed) {
                break;
            }
            (passed, self.skipped) = (passed + 1, self.skipped + 1);
        }
        if passed == LONG_GAP {
            passed = coder.number(gap.wrapping_sub(LONG_GAP)).saturating_add(LONG_GAP);
        }
        let limit = codec.max_entities;
        let slot = usize::try_from(passed).ok().and_then(|passed| passed.checked_add(self.next_slot));
        let slot = slot.filter(|&slot| slot < limit).ok_or(PacketError::TooManyEntities(limit))?;
        (self.next_slot, self.count) = (slot + 1, self.count + 1);

        let Entry { presence, basis, .. } = entry.unwrap_or_default();
        let (basis_code, depth) = match basis {
            Basis::Newest => (0, 1),
            Basis::Fewer(depth) => (1, depth),
            Basis::Whole => (2, 1),
            Basis::Nothing => (3, 1),
        };
        let (presence_code, ended_ms) = match presence {
            Presence::Shown => (0, 0),
            Presence::Hidden => (1, 0),
            Presence::Ended(time_ms) => (2, time_ms),
        };
        let context = Context::count(field::FORM, [self.last_form.min(3)]);
        let form =
            codec.header_entropy.code_usual(coder, None, &context, basis_code + 4 * presence_code, &mut self.form_memo);
        self.last_form = form as u8;
        let mut time = |time_ms: i64| packet.time_ms.wrapping_sub(coder.signed(packet.time_ms.wrapping_sub(time_ms)));
        let presence = match form >> 2 {
            0 => Presence::Shown,
            1 => Presence::Hidden,
            2 => Presence::Ended(time(ended_ms)),
            _ => return Err(PacketError::Damaged),
        };
        let basis = match form & 3 {
            0 => Basis::Newest,
            1 => Basis::Fewer(1 + coder.number(depth as u64 - 1).min(HISTORY as u64) as usize),
            2 => Basis::Whole,
            _ => Basis::Nothing,
        };
        Ok(Some(Entry { slot, presence, basis }))
    }
}
