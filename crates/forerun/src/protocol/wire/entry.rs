//! What a packet says about one entity.

use super::PacketError;
use super::codec::Codec;
use super::coder::Coder;
use super::entropy::{Context, size_class};
use super::header::field;
use super::update::PacketContext;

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
    /// Against the entity's newest update in the packet's base or before it.
    #[default]
    Newest,
    /// Against the update of this time. It is used after a loss, when the sender cannot be sure which is the newest.
    At(i64),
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
    last_gap: i64,
    count: i64,
}

impl EntryList {
    /// Codes the next entry, or `None` for the end of the list.
    pub fn code(
        &mut self,
        coder: &mut impl Coder,
        codec: &Codec,
        packet: &PacketContext,
        entry: Option<Entry>,
    ) -> Result<Option<Entry>, PacketError> {
        let entropy = &codec.header_entropy;
        let expected =
            if self.count == 0 { 4 } else { 2 + size_class(self.last_gap) / 2 + size_class(self.count / 4).min(2) };
        let context =
            Context::count(field::SLOT, [expected, size_class(self.next_slot as i64), size_class(self.count)]);
        let gap =
            entropy.code(coder, None, &context, entry.map_or(0, |entry| (entry.slot + 1 - self.next_slot) as i64));
        if gap == 0 {
            return Ok(None);
        }
        let limit = codec.max_entities;
        let slot = usize::try_from(gap.wrapping_sub(1)).ok().and_then(|skipped| skipped.checked_add(self.next_slot));
        let slot = slot.filter(|&slot| slot < limit).ok_or(PacketError::TooManyEntities(limit))?;
        *self = Self { next_slot: slot + 1, last_gap: gap, count: self.count + 1 };

        let Entry { presence, basis, .. } = entry.unwrap_or_default();
        let (basis_code, basis_ms) = match basis {
            Basis::Newest => (0, 0),
            Basis::At(time_ms) => (1, time_ms),
            Basis::Whole => (2, 0),
            Basis::Nothing => (3, 0),
        };
        let (presence_code, ended_ms) = match presence {
            Presence::Shown => (0, 0),
            Presence::Hidden => (1, 0),
            Presence::Ended(time_ms) => (2, time_ms),
        };
        let form = entropy.code(coder, None, &Context::count(field::FORM, [0]), basis_code + 4 * presence_code);
        let mut time = |time_ms: i64| packet.time_ms.wrapping_sub(coder.signed(packet.time_ms.wrapping_sub(time_ms)));
        let presence = match form >> 2 {
            0 => Presence::Shown,
            1 => Presence::Hidden,
            2 => Presence::Ended(time(ended_ms)),
            _ => return Err(PacketError::Damaged),
        };
        let basis = match form & 3 {
            0 => Basis::Newest,
            1 => Basis::At(time(basis_ms)),
            2 => Basis::Whole,
            _ => Basis::Nothing,
        };
        Ok(Some(Entry { slot, presence, basis }))
    }
}
