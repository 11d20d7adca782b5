//! Decodes a packet in full, and only then applies it.

use super::admission::Verdict;
use super::connection::Connection;
use super::decode::PacketReader;
use super::ground::Ground;
use super::kinds::Unreadable;
use super::{Receiver, Silence};
use crate::config::Config;
use crate::protocol::PacketError;
use crate::protocol::wire::coder::{Decoder, Observer};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::schema::Setting;
use crate::values::{Kind, Time};

/// Curves are made this many at a time, which keeps the buffers small.
pub(super) const CHUNK: usize = 16;
/// In a packet of more bytes than this, a newer baseline saves more than an acknowledgement costs.
const SMALL_PACKET: usize = 60;
/// A repair that is short of bytes may never be complete. What it has not mentioned in this long is taken to be gone.
const LONGEST_REPAIR_MS: i64 = 5000;

impl Receiver {
    /// Takes a packet from the sender. One that is repeated or too late is ignored, and is no error.
    ///
    /// The checksum finds accidents, not forgeries. Authentication and encryption are left to the transport, as are
    /// telling which sender a packet is from and limiting how fast packets come.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), PacketError> {
        self.receive_observed(now, packet, ())
    }

    pub(crate) fn receive_observed<O: Observer>(
        &mut self,
        now: Time,
        packet: &[u8],
        observer: O,
    ) -> Result<(), PacketError> {
        let limit = self.config.limits().packet_size;
        if packet.len() > limit {
            return Err(PacketError::Oversized { size: packet.len(), limit });
        }
        let current = self.connection.as_ref();
        let (codec, find) = (current.map_or(&self.config, |open| &open.config).codec(), |at| current?.header(at));
        let (header, decoder) = match Header::read(packet, codec, observer, current.map(|open| &open.newest), find) {
            Ok(read) => read,
            Err(error) => return self.explain(now, packet, error),
        };
        let verdict = self.admission.judge(now, &header, current, self.stats.divergences);
        if verdict == Verdict::Ignore {
            return Ok(());
        }
        let outcome = self.decode(&header, decoder, verdict == Verdict::Open);
        if let (Ok(config), Verdict::Open) = (&outcome, verdict) {
            self.open(now, &header, config);
        }
        self.kinds.settle(outcome.is_ok());
        match outcome {
            Ok(_) => self.take(now, &header, packet.len(), O::WANTS_ENTRIES),
            Err(Unreadable::Packet(error)) => self.explain(now, packet, error)?,
            Err(Unreadable::Mismatch(Setting::Profile, kind)) if !self.config.is_one_way() => {
                self.refuse(&header, Setting::Profile, kind, false);
            }
            Err(Unreadable::Mismatch(setting, kind)) => {
                if !self.admission.proves_mismatch(now, packet, &header, kind, self.connection.as_ref()) {
                    return Err(PacketError::Damaged);
                }
                self.refuse(&header, setting, kind, true);
                return Err(PacketError::ConfigMismatch);
            }
        }
        Ok(())
    }

    fn explain(&mut self, now: Time, packet: &[u8], error: PacketError) -> Result<(), PacketError> {
        self.admission.explain(now, packet, error, self.config.codec(), self.connection.as_mut())
    }

    /// Reads what follows a header, if that is wanted. Returns the config that it was read by.
    fn decode<O: Observer>(
        &mut self,
        header: &Header,
        decoder: Decoder<'_, O>,
        is_opening: bool,
    ) -> Result<Config, Unreadable> {
        let config =
            self.config_for(header.terms).map_err(|setting| Unreadable::Mismatch(setting, Kind::UNNAMED))?.clone();
        let Self { contents, replicas, kinds, batch, .. } = self;
        contents.clear(header);
        if O::WANTS_ENTRIES {
            PacketReader { decoder, header, is_opening, config: &config, replicas, kinds, batch }.read(contents)?;
        }
        Ok(config)
    }

    fn open(&mut self, now: Time, header: &Header, config: &Config) {
        let mut connection = Connection::new(now, header, config);
        let repaired = self.connection.as_ref().filter(|_| header.repairs.is_some()).map(|old| old.newest.terms);
        if let Some(old) = &self.connection {
            connection.transit.inherit(&old.transit);
            self.admission.retire(&old.newest);
        }
        self.connection = Some(connection);
        self.stats.divergences = self.stats.divergences.max(header.repairs.unwrap_or(0));
        if let Some(terms) = repaired {
            self.replicas.doubt_all(header.stamp_ms);
            if terms != header.terms {
                self.ground.renumber(config.all_rules().len());
            }
        } else {
            self.replicas.clear();
            self.playback.reset();
            self.ground = Ground::new(config.all_rules().len());
        }
        self.kinds.open(&self.replicas);
    }

    /// Applies the packet that has just been decoded.
    fn take(&mut self, now: Time, header: &Header, size: usize, has_entries: bool) {
        let (Some(connection), entries) = (&mut self.connection, &self.contents.entries) else { return };
        let is_routine = size <= SMALL_PACKET && !entries.is_empty() && entries.iter().all(|entry| entry.is_routine);
        connection.digests.take_if(|_| !has_entries);
        connection.arrive(now, header, self.contents.digest.get(), self.config.is_one_way(), is_routine);
        let (is_whole, is_late) = (connection.silence() == Silence::OnCurve, connection.is_late(header.sequence));
        if connection.newest.sequence == header.sequence {
            self.admission.note_newest(is_whole);
        }
        self.stats.bytes += size as u64;
        self.stats.packets += 1;
        for first in (0..entries.len()).step_by(CHUNK) {
            self.apply(now, header, first);
        }
        for confirmation in self.contents.confirmations.iter().filter(|_| !is_late) {
            let replica = self.replicas.slot_of_life(confirmation.life).and_then(|slot| self.replicas.get_mut(slot));
            replica.into_iter().for_each(|replica| replica.note_confirmation(*confirmation, header.sequence));
        }
        if self.replicas.doubted_ms.is_some_and(|since| is_whole || header.stamp_ms - since > LONGEST_REPAIR_MS) {
            self.replicas.drop_doubted();
        }
    }
}
