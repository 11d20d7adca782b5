//! Tells a sender's packets from acknowledgements and the game's inputs, since all share the channel.

/// No packet from a sender starts with either of these bytes, or with one above the second. Only the other messages are
/// marked, so that a full packet of 1,200 bytes still fits in one of renet's.
const ACK: u8 = 0x80;
/// The length of the acknowledgement that comes before the input is added to this.
const INPUT: u8 = 0xc0;

pub(crate) enum Message<'a> {
    Updates(&'a [u8]),
    Ack(&'a [u8]),
    Input { ack: Option<&'a [u8]>, input: &'a [u8] },
}

impl<'a> Message<'a> {
    /// Anything malformed reads as updates, which a receiver then refuses.
    pub fn read(bytes: &'a [u8]) -> Self {
        match bytes {
            [ACK, ack @ ..] => Self::Ack(ack),
            [mark @ INPUT..=u8::MAX, rest @ ..] => match rest.split_at_checked(usize::from(mark - INPUT)) {
                Some((ack, input)) => Self::Input { ack: Some(ack).filter(|ack| !ack.is_empty()), input },
                None => Self::Updates(bytes),
            },
            _ => Self::Updates(bytes),
        }
    }

    pub fn write(self) -> Vec<u8> {
        match self {
            Self::Updates(packet) => packet.to_vec(),
            Self::Ack(ack) => [&[ACK], ack].concat(),
            Self::Input { ack, input } => {
                let ack = ack.unwrap_or_default();
                [&[INPUT + ack.len() as u8], ack, input].concat()
            }
        }
    }
}
