//! Tells a sender's packets from acknowledgements and the game's inputs, since all share the channel.

/// No packet from a sender starts with this byte. Only the other messages are marked, so that a full packet of 1,200
/// bytes still fits in one of renet's.
///
/// The next byte is 0 for an acknowledgement alone. For an input, it is 1 more than the acknowledgement's length.
const MARK: u8 = 0x80;

pub(crate) enum Message<'a> {
    Updates(&'a [u8]),
    Ack(&'a [u8]),
    Input { ack: Option<&'a [u8]>, input: &'a [u8] },
}

impl<'a> Message<'a> {
    /// Anything malformed reads as updates, which a receiver then refuses.
    pub fn read(bytes: &'a [u8]) -> Self {
        match bytes {
            [MARK, 0, ack @ ..] => Self::Ack(ack),
            [MARK, length, rest @ ..] => match rest.split_at_checked(usize::from(length - 1)) {
                Some((ack, input)) => Self::Input { ack: Some(ack).filter(|ack| !ack.is_empty()), input },
                None => Self::Updates(bytes),
            },
            _ => Self::Updates(bytes),
        }
    }

    pub fn write(self) -> Vec<u8> {
        match self {
            Self::Updates(packet) => packet.to_vec(),
            Self::Ack(ack) => [&[MARK, 0], ack].concat(),
            Self::Input { ack, input } => {
                let ack = ack.unwrap_or_default();
                [&[MARK, 1 + ack.len() as u8], ack, input].concat()
            }
        }
    }
}
