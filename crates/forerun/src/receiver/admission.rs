//! Which packets a receiver takes, and what it makes of those that it cannot read.

use std::time::Duration;

use super::connection::Connection;
use crate::protocol::PacketError;
use crate::protocol::limits::SESSIONS_KEPT;
use crate::protocol::wire::codec::Codec;
use crate::protocol::wire::header::{COMPACT_SEQUENCES, Header, STANDALONE};
use crate::values::hash::{FNV_START, fnv};
use crate::values::{Kind, Time};

/// After this long with no new packet, the sender may be another than it was.
const QUIET: Duration = Duration::from_millis(800);
/// A run of packets has no longer gap than this, which allows for one lost heartbeat.
const RERUN_GAP: Duration = Duration::from_millis(600);
/// A session that is this little older than the present one was overtaken by it.
const OVERTAKEN_MS: i64 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Ignore,
    Take,
    /// It opens a session.
    Open,
}

#[derive(Debug, Default)]
pub(super) struct Admission {
    /// The last few sessions, newest first, with the newest sequence number of each.
    retired: [Option<(u32, u64)>; SESSIONS_KEPT],
    /// Since the last new packet: a run of standalone packets that are behind it.
    rerun: Option<Rerun>,
    /// Likewise, the error of a packet that suggests a mismatch, with its hash and the kind at fault. One alone proves
    /// nothing.
    mismatch: Option<(PacketError, u64, Kind)>,
}

/// A sender that restarts on a fixed-step clock picks the same session again, and counts from zero. Its packets look
/// late, but they keep coming.
#[derive(Clone, Copy, Debug)]
struct Rerun {
    began: Time,
    heard: Time,
    sequence: u64,
}

impl Admission {
    /// `divergences` is how many the sender has told of so far.
    pub fn judge(&mut self, now: Time, header: &Header, connection: Option<&Connection>, divergences: u32) -> Verdict {
        let Some(connection) = connection else { return Verdict::Open };
        let (newest, is_quiet) = (&connection.newest, connection.is_overdue(now, QUIET));
        if !header.is_of_session(newest) {
            // The newest stamp may be what has diverged.
            let is_new_repair = header.repairs > Some(divergences);
            let is_old = self.retired.iter().flatten().any(|retired| retired.0 == header.session)
                || !is_new_repair && (1..OVERTAKEN_MS).contains(&(newest.stamp_ms - header.stamp_ms));
            return if is_old && !is_quiet { Verdict::Ignore } else { Verdict::Open };
        }
        if header.base.is_none() && header.sequence <= newest.sequence {
            let last = self.rerun.filter(|last| now < last.heard + RERUN_GAP);
            let began = last.map_or(now, |last| last.began);
            if last.is_none_or(|last| last.sequence < header.sequence) {
                self.rerun = Some(Rerun { began, heard: now, sequence: header.sequence });
                if began + QUIET <= now {
                    return Verdict::Open;
                }
            }
        }
        if connection.wants(header) { Verdict::Take } else { Verdict::Ignore }
    }

    /// `is_whole` says that nothing before it is missing, as it would be if some packets could not be read.
    pub fn note_newest(&mut self, is_whole: bool) {
        self.rerun = None;
        self.mismatch.take_if(|mismatch| is_whole || mismatch.0 != PacketError::ConfigMismatch);
    }

    pub fn retire(&mut self, newest: &Header) {
        self.retired.rotate_right(1);
        self.retired[0] = Some((newest.session, newest.sequence));
    }

    /// What to tell the game of a packet that could not be read. One that is only late is no error.
    pub fn explain(
        &mut self,
        now: Time,
        packet: &[u8],
        error: PacketError,
        codec: &Codec,
        connection: Option<&mut Connection>,
    ) -> Result<(), PacketError> {
        match (packet.first(), connection) {
            (Some(&first), Some(connection)) if first & STANDALONE == 0 => {
                let Header { session, sequence: newest, .. } = connection.newest;
                let sequence = Header::sequence_near(first, newest);
                let is_from = |session, sequence| Header::is_from(packet, codec, session, sequence);
                let is_late = if is_from(session, sequence) {
                    connection.note_undecodable(sequence);
                    sequence <= newest
                } else {
                    let mut retired = self.retired.iter().flatten();
                    is_from(session, sequence.wrapping_sub(COMPACT_SEQUENCES))
                        || retired.any(|&(session, newest)| is_from(session, Header::sequence_near(first, newest)))
                };
                // With no checksum, the transport has vouched that it is not damaged.
                let is_sound = !codec.terms.has_checksum && !matches!(error, PacketError::TooManyEntities(_));
                if is_late || is_sound { Ok(()) } else { Err(error) }
            }
            (_, connection) if matches!(error, PacketError::UnknownVersion(_)) => {
                let is_proven = self.is_repeated(packet, error, Kind::UNNAMED)
                    && connection.is_none_or(|open| open.is_overdue(now, QUIET));
                Err(if is_proven { error } else { PacketError::Damaged })
            }
            _ => Err(error),
        }
    }

    /// Whether a packet that shows a mismatch of a kind is to be believed.
    pub fn proves_mismatch(
        &mut self,
        now: Time,
        packet: &[u8],
        header: &Header,
        kind: Kind,
        connection: Option<&Connection>,
    ) -> bool {
        let is_repeated = self.is_repeated(packet, PacketError::ConfigMismatch, kind);
        connection.is_none_or(|open| is_repeated && (open.newest.is_of_session(header) || open.is_overdue(now, QUIET)))
    }

    /// Whether another packet has given the same error since the last good one.
    fn is_repeated(&mut self, packet: &[u8], error: PacketError, kind: Kind) -> bool {
        let hash = fnv(FNV_START, packet);
        self.mismatch
            .replace((error, hash, kind))
            .is_some_and(|last| (last.0, last.2) == (error, kind) && last.1 != hash)
    }
}
