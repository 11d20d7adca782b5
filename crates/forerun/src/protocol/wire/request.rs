//! What a receiver asks of a sender whose packets do not suit it.

use super::PacketError;
use super::coder::Coder;
use super::schema::{Checked, Setting};
use crate::values::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    pub wish: Wish,
    /// The receiver has taken a packet of this session, so the next can repair it.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wish {
    /// It has the sender's profile, and is being served without it.
    UseProfile,
    /// It cannot read the packets, for this setting. If that is a kind's, it is of this kind.
    Refusal(Setting, Kind),
}

impl Request {
    /// A reader gives `None`.
    pub fn code(coder: &mut dyn Coder, request: Option<Self>) -> Result<Self, PacketError> {
        let Self { wish, is_open } = request.unwrap_or(Self { wish: Wish::UseProfile, is_open: false });
        let (number, kind) = match wish {
            Wish::Refusal(setting, kind) => (setting as u64, kind),
            Wish::UseProfile => (Setting::ALL.len() as u64, Kind::UNNAMED),
        };
        let mut coder = Checked::new(coder, 0);
        let (is_open, setting) = (coder.bits(1, is_open.into()) == 1, Setting::ALL.get(coder.bits(3, number) as usize));
        let wish = setting.map_or(Wish::UseProfile, |&setting| {
            Wish::Refusal(setting, Kind(if setting.is_of_a_kind() { coder.bits(32, kind.0.into()) as u32 } else { 0 }))
        });
        coder.finish().map(|()| Self { wish, is_open })
    }
}
