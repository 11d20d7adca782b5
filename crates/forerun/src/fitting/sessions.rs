//! Follows the sessions of a captured connection, to number its packets and to read the receiver's.

use crate::profile::Profile;
use crate::protocol::limits::{MAX_BASE_DISTANCE, SESSIONS_KEPT, SHORT_ACK_BITS};
use crate::protocol::wire::ack::Reply;
use crate::protocol::wire::codec::Codec;
use crate::protocol::wire::entropy::EntropyModel;
use crate::protocol::wire::header::{Header, STANDALONE, Terms};
use crate::protocol::wire::request::Wish;
use crate::protocol::wire::schema::Setting;
use crate::values::Kind;

/// The sessions that have been seen, in order. Give it the packets in the order in which one end saw them.
#[derive(Debug, Default)]
pub struct Sessions(pub Vec<Session>);

/// One session of a connection. A repair, a restart and a change of profile each start another.
#[derive(Debug)]
pub struct Session {
    id: u32,
    codec: Codec,
    newest: u64,
    /// It repairs the one before.
    pub is_repair: bool,
}

/// Which packet from the sender this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// Its index in [`Sessions`].
    pub session: usize,
    /// Its number in that session.
    pub sequence: u64,
}

/// A packet from the receiver.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// An acknowledgement.
    Ack {
        /// The newest packet that has arrived.
        newest: Label,
        /// Bit `n` says that the packet `n + 1` before that is missing.
        missing: u64,
        /// Sound packets have been failing to decode.
        is_stuck: bool,
    },
    /// It has the sender's profile now.
    UseProfile,
    /// It cannot read the packets for this setting, of this kind if the setting is a kind's.
    Refusal(Setting, Option<Kind>),
}

impl Session {
    /// Whether its packets end in one.
    pub fn has_checksum(&self) -> bool {
        self.codec.terms.has_checksum
    }

    /// Whether it is coded with a profile.
    pub fn uses_profile(&self) -> bool {
        self.codec.terms.profile != 0 && !self.codec.terms.is_plain
    }

    /// Whether it is coded with this one, or with none.
    pub fn is_read_with(&self, profile: Option<&Profile>) -> bool {
        !self.uses_profile() || self.codec.terms.profile == Terms::new(profile.map(Profile::fingerprint), true).profile
    }
}

impl Sessions {
    /// Numbers a packet from the sender, unless it is damaged or its session's start is missing.
    pub fn label(&mut self, packet: &[u8]) -> Option<Label> {
        let first = *packet.first()?;
        let label = if first & STANDALONE != 0 {
            let (header, _) = Header::read(packet, &codec(Terms::default()), (), None, |_| None).ok()?;
            // A sender that restarts can pick the same session, and counts from zero again.
            let known = self.recent().find(|(_, session)| {
                (session.id, session.codec.terms) == (header.session, header.terms)
                    && header.sequence + MAX_BASE_DISTANCE >= session.newest
            });
            let session = known.map_or(self.0.len(), |known| known.0);
            if session == self.0.len() {
                let is_repair = header.repairs.is_some();
                self.0.push(Session { id: header.session, codec: codec(header.terms), newest: 0, is_repair });
            }
            Label { session, sequence: header.sequence }
        } else {
            self.recent().find_map(|(index, session)| {
                let sequence = Header::sequence_near(first, session.newest);
                let is_from = (sequence as i64) >= 0 && Header::is_from(packet, &session.codec, session.id, sequence);
                is_from.then_some(Label { session: index, sequence })
            })?
        };
        let newest = &mut self.0[label.session].newest;
        *newest = label.sequence.max(*newest);
        Some(label)
    }

    /// Reads a packet from the receiver.
    pub fn answer(&self, packet: &[u8]) -> Option<Answer> {
        self.recent().find_map(|(index, session)| match Reply::read(packet, &session.codec, session.id).ok()? {
            Reply::Ack(ack) => {
                let sequence = (0..=session.newest).rev().take(1 << SHORT_ACK_BITS).find(|&sent| ack.names(sent))?;
                let newest = Label { session: index, sequence };
                Some(Answer::Ack { newest, missing: ack.missing, is_stuck: ack.is_stuck })
            }
            Reply::Request(request) => Some(match request.wish {
                Wish::UseProfile => Answer::UseProfile,
                Wish::Refusal(setting, kind) => Answer::Refusal(setting, setting.is_of_a_kind().then_some(kind)),
            }),
        })
    }

    /// Newest first.
    fn recent(&self) -> impl Iterator<Item = (usize, &Session)> {
        self.0.iter().enumerate().rev().take(1 + SESSIONS_KEPT)
    }
}

/// Enough to check a packet, and to read one that stands alone as far as its entries.
fn codec(terms: Terms) -> Codec {
    Codec { terms, header_entropy: EntropyModel::default(), max_entities: 0 }
}
