//! Makes one viewer's packets: selects among what is due, and writes it.

use std::collections::VecDeque;
use std::time::Duration;

use super::delivery::SentEntry;
use super::encode::Published;
use super::entries::{Candidate, EntryWriter};
use super::link::{Subject, Visibility};
use super::tier::Tier;
use super::urgency::urgency;
use super::viewer::Viewer;
use super::world::World;
use super::wrapping_millis::WrappingMillis;
use crate::config::{Config, Limits};
use crate::protocol::limits::{ACK_PATIENCE, FIRST_PACKETS, HEARTBEAT, ONE_WAY_WAITS_MS, QUICK_HEARTBEAT};
use crate::protocol::wire::coder::Coder;
use crate::protocol::wire::confirmation::Confirmation;
use crate::protocol::wire::delta::Deltas;
use crate::protocol::wire::digest::Digest;
use crate::protocol::wire::entry::EntryList;
use crate::protocol::wire::header::Header;
use crate::protocol::wire::update::PacketContext;
use crate::seams::predict::batch::Batch;
use crate::values::stats::Counters;
use crate::values::time_scale::TimeScale;
use crate::values::{Time, ViewerId};

/// An urgent entry goes again in so many of the very next ticks, or fewer if it is a sample, which another will follow.
const QUICK_REPEATS: [u8; 2] = [3, 1];
/// While bytes are short, a packet waits until it can be this many times the size of its headers.
const WORTH_A_HEADER: f32 = 6.0;
/// A limit that leaves this much less than the least packet size may never leave more.
const ROOM_SLACK: usize = 32;

/// One viewer's packets for this tick.
#[derive(Debug)]
pub struct Outbox<'a> {
    pub(super) world: &'a World,
    pub(super) published: &'a Published,
    pub(super) viewer: &'a mut Viewer,
}

impl Outbox<'_> {
    /// Who they are for.
    pub fn viewer(&self) -> ViewerId {
        self.viewer.id
    }

    /// The next packet, as [`Sender::packet`](crate::Sender::packet) gives it.
    pub fn packet<'p>(&mut self, packer: &'p mut Packer) -> Option<&'p [u8]> {
        packer.next(self.world, self.published, self.viewer)
    }
}

/// The memory in which an [`Outbox`]'s packets are made. Keep one for each thread, and use it for any viewer.
#[derive(Debug, Default)]
pub struct Packer {
    bytes: Vec<u8>,
    candidates: Vec<Candidate>,
    slots: Vec<u64>,
    /// The schemas that this packet has described so far.
    schemas: Vec<u16>,
    /// The differences that no other viewer needed.
    deltas: Deltas,
    batch: Batch,
}

/// How far a viewer's packing has got.
#[derive(Debug, Default)]
pub(super) struct PackProgress {
    last_sent: Option<(Time, TimeScale)>,
    /// The last tick that had a packet, and the last for which there is nothing more to send.
    started_tick: u64,
    finished_tick: u64,
    /// What is left of that tick's entries if they did not fit in one packet, with the most urgent last. Each is its
    /// urgency, above the 16 bits of its slot.
    backlog: Vec<u64>,
    last_count: usize,
    /// When a packet last had entries.
    last_entries: Option<Time>,
    /// Packets that were made ahead and have yet to be taken, each after its length.
    ready: VecDeque<u8>,
}

impl Packer {
    /// One that has yet to allocate.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn next(&mut self, world: &World, published: &Published, viewer: &mut Viewer) -> Option<&[u8]> {
        let ready = &mut viewer.progress.ready;
        let Some((low, high)) = ready.pop_front().zip(ready.pop_front()) else {
            return self.pack(world, published, viewer);
        };
        self.bytes.clear();
        self.bytes.extend(ready.drain(..usize::from(u16::from_le_bytes([low, high]))));
        Some(&self.bytes)
    }

    /// Makes all of a viewer's packets, for [`Self::next`] to hand out. Any that an earlier tick left are lost.
    pub(super) fn pack_ahead(&mut self, world: &World, published: &Published, viewer: &mut Viewer) {
        viewer.progress.ready.clear();
        while let Some(packet) = self.pack(world, published, viewer) {
            viewer.progress.ready.extend((packet.len() as u16).to_le_bytes());
            viewer.progress.ready.extend(packet);
        }
        viewer.progress.finished_tick = world.ticks;
    }

    fn pack(&mut self, world: &World, published: &Published, viewer: &mut Viewer) -> Option<&[u8]> {
        let is_first = viewer.progress.started_tick != world.ticks;
        if viewer.progress.finished_tick == world.ticks || viewer.delivery.must_wait(world.now, is_first) {
            return None;
        }
        let config = world.config.for_tier(viewer.first_tier);
        let (mut header, base) = viewer.delivery.next_header(world, config.codec().terms, viewer.session?, viewer.id);
        header.coarsened = base.is_some() && viewer.pressure.is_recent();
        header.repairs = (viewer.is_repairing && base.is_none()).then_some(viewer.stats.divergences);
        // The baselines must be those of the base, even if an acknowledgement has come since the tick.
        viewer.apply_fates(world);
        let (confirmations, digest) = (viewer.confirmations.waiting().count(), Digest::default());
        let mut builder =
            PacketBuilder { world, config, published, viewer, header, base, confirmations, digest, packer: self };
        builder.list_candidates(is_first);
        let is_made = builder.fill();
        if is_made {
            builder.send();
        }
        if !is_made || viewer.due == 0 {
            viewer.progress.finished_tick = world.ticks;
        }
        is_made.then_some(&self.bytes)
    }
}

/// One packet in the making.
struct PacketBuilder<'a> {
    world: &'a World,
    /// With the profile or without it, as the viewer is served.
    config: &'a Config,
    published: &'a Published,
    viewer: &'a mut Viewer,
    header: Header,
    base: Option<Header>,
    /// How many of those that wait it has.
    confirmations: usize,
    digest: Digest,
    packer: &'a mut Packer,
}

impl PacketBuilder<'_> {
    fn list_candidates(&mut self, is_first: bool) {
        let (Viewer { links, progress, due, .. }, candidates) = (&mut *self.viewer, &mut self.packer.candidates);
        self.packer.deltas.clear();
        candidates.clear();
        if !is_first {
            let (likely, slots) =
                (progress.backlog.iter().rev().take(progress.last_count * 9 / 8 + 1), &mut self.packer.slots);
            slots.clear();
            slots.extend(likely.map(|&rank| u64::from(rank as u16)));
            slots.sort_unstable();
            return candidates.extend(slots.iter().map(|&slot| Candidate::new(slot as u16)));
        }
        progress.backlog.clear();
        if *due > 0 {
            candidates.resize(links.len(), Candidate::default());
            *due = 0;
            for (slot, link) in links.iter().enumerate() {
                candidates[*due].slot = slot as u16;
                *due += usize::from(link.as_ref().is_some_and(|link| link.timer.is_waiting()));
            }
            candidates.truncate(*due);
        }
    }

    /// Whether a packet must go even if it holds nothing.
    fn owes_heartbeat(&self) -> bool {
        let (now, header, delivery) = (self.world.now, &self.header, &self.viewer.delivery);
        let is_empty = self.packer.candidates.is_empty();
        if is_empty && self.viewer.confirmations.is_overdue(now, self.viewer.progress.last_entries) {
            return true;
        }
        let is_urgent = header.sequence < FIRST_PACKETS
            || self.base.is_some_and(|base| delivery.is_unsure(now) || base.time_scale != header.time_scale);
        if !is_urgent && is_empty && delivery.may_stay_idle(now) {
            return false;
        }
        // Quick heartbeats must not use up the budget that a waiting update needs.
        let heartbeat = if is_urgent && is_empty { QUICK_HEARTBEAT } else { HEARTBEAT };
        let last_sent = self.viewer.progress.last_sent;
        last_sent.is_none_or(|(sent, time_scale)| sent + heartbeat <= now || time_scale != header.time_scale)
    }

    /// Whether the viewer is known to hold everything that it sees, and all of that is at rest.
    fn is_idle(&self) -> bool {
        let mut links = self.viewer.links.iter().flatten();
        self.base.is_some()
            && self.header.sequence >= FIRST_PACKETS
            && links.all(|link| link.is_settled() && link.is_still(self.world.get(link.entity)))
    }

    /// Codes as many of the most urgent candidates as fit, and keeps those. Says whether a packet should go.
    fn fill(&mut self) -> bool {
        let Limits { packet_size, least_packet_size, .. } = *self.config.limits();
        let may_wait = !self.owes_heartbeat();
        if may_wait && self.packer.candidates.is_empty() {
            return false;
        }
        self.header.idle = self.viewer.due + self.confirmations == 0 && self.is_idle();
        self.packer.bytes.clear();
        self.packer.bytes.reserve(2 * packet_size);
        let limit = self.viewer.room(self.world);
        let room = limit.map_or(packet_size, |limit| limit.bytes.min(packet_size));
        while let Err(fitted) = self.encode(room) {
            let count = self.packer.candidates.len();
            // Confirmations in heartbeats could take all of a small budget, and leave none for the entries.
            let must_yield = room >= least_packet_size - ROOM_SLACK || count == 1 && !may_wait;
            if count <= 1 && self.confirmations > 0 && must_yield {
                self.confirmations -= 1;
                continue;
            } else if count == 0 || count == 1 && may_wait {
                return false;
            }
            self.keep_most_urgent(fitted.clamp(usize::from(count > 1), count - 1));
        }
        let is_short = self.packer.candidates.len() < self.viewer.due && room < packet_size;
        !(is_short && may_wait && limit.is_some_and(|limit| (room as f32) < WORTH_A_HEADER * limit.header_bytes))
    }

    fn keep_most_urgent(&mut self, count: usize) {
        let (Viewer { links, progress, .. }, candidates) = (&mut *self.viewer, &mut self.packer.candidates);
        // A positive number's bits are in the same order as it is.
        let rank = |&Candidate { slot, .. }: &Candidate| {
            let link = links[usize::from(slot)].as_ref();
            u64::from(link.map_or(0, |link| urgency(link, self.world, self.published).to_bits())) << 16
                | u64::from(slot)
        };
        if progress.backlog.is_empty() {
            progress.backlog.reserve(links.capacity());
            progress.backlog.extend(candidates.iter().map(rank));
            progress.backlog.sort_unstable();
        }
        let least = progress.backlog.get(progress.backlog.len() - count).copied();
        candidates.retain(|candidate| least.is_some_and(|least| rank(candidate) >= least));
    }

    /// Codes the candidates. If they do not fit in `room` bytes, says how many did.
    fn encode(&mut self, room: usize) -> Result<(), usize> {
        let (viewer, config, codec) = (&*self.viewer, self.config, self.config.codec());
        let Packer { bytes, candidates, schemas, deltas, batch, .. } = &mut *self.packer;
        self.header.complete =
            candidates.len() == viewer.due && !viewer.view.needs_refresh && !viewer.view.is_cut_short;
        let mut encoder = self.header.write(bytes, codec, self.base.as_ref());
        self.digest = Digest::of_header(&self.header);
        let packet = PacketContext::new(self.header.game_ms());
        // Errors are for readers: the sender's own values are in range.
        for next in viewer.confirmations.waiting().take(self.confirmations).map(Some).chain([None]) {
            _ = Confirmation::code(&mut encoder, next, packet.time_ms, &mut self.digest);
        }
        // A receiver may be a new one, unless the packet builds on another.
        schemas.clear();
        schemas.extend(viewer.schemas.iter().filter(|_| self.base.is_some()));
        let subject = Subject { world: self.world, published: self.published, viewer: viewer.id };
        let (list, digest) = (EntryList::default(), &mut self.digest);
        let mut writer = EntryWriter { subject, config, viewer, packet, list, digest, schemas, deltas, batch };
        for (fitted, candidate) in candidates.iter_mut().enumerate() {
            let start = encoder.position();
            writer.write(&mut encoder, candidate, self.base.is_some());
            candidate.bits = encoder.position().saturating_sub(start) as u32;
            if encoder.length() + self.header.trailer(codec) > room {
                return Err(fitted);
            }
        }
        _ = writer.list.code(&mut encoder, codec, &writer.packet, None);
        let fits = encoder.length() + self.header.trailer(codec) <= room;
        encoder.finish();
        if fits { Ok(()) } else { Err(candidates.len()) }
    }

    /// Ends the packet, and notes that it and its candidates have gone.
    fn send(&mut self) {
        let (Packer { bytes, candidates, .. }, world) = (&mut *self.packer, self.world);
        self.header.seal(bytes, self.config.codec());
        let (viewer, now, is_one_way) = (&mut *self.viewer, world.now, world.config.is_one_way());
        let progress = &mut viewer.progress;
        (progress.last_sent, progress.started_tick) = (Some((now, self.header.time_scale)), world.ticks);
        progress.last_entries = if candidates.is_empty() { progress.last_entries } else { Some(now) };
        progress.backlog.truncate(progress.backlog.len().saturating_sub(candidates.len()));
        (progress.last_count, viewer.due) = (candidates.len(), viewer.due - candidates.len());
        viewer.budget.iter_mut().for_each(|budget| budget.spend(now, bytes.len()));
        viewer.stats.bytes += bytes.len() as u64;
        viewer.stats.packets += 1;
        viewer.confirmations.note_sent(self.confirmations, self.header.sequence);
        viewer.delivery.note_sent(world, &self.header, bytes.len(), candidates.len(), self.digest.get());

        let wait = |sends: u8| match is_one_way {
            true => Duration::from_millis(ONE_WAY_WAITS_MS[usize::from(sends - 1)]),
            false => viewer.delivery.retransmit_timeout(now, sends),
        };
        let waits = [1, 2, 3].map(wait);
        let repeats =
            [Duration::ZERO, ACK_PATIENCE].map(|patience| waits.map(|wait| WrappingMillis::of(now + wait + patience)));
        let (sent, mut prompt) = (WrappingMillis::of(now), (0, 0));
        for &Candidate { slot, bits, update, info, .. } in &*candidates {
            let link = viewer.links[usize::from(slot)].as_mut().expect("a candidate has a link");
            let correction = Some(info.correction).filter(|_| update.is_some() && link.was_sent());
            link.counters.add(bits, update.is_some(), correction);
            viewer.counters.add(&Counters::sent(bits, update.is_some(), correction));
            let waited_ms = link.timer.waited_ms(sent);
            if !link.was_sent() || waited_ms == 0 && update.is_some_and(|update| link.is_in_step(update)) {
                prompt = (prompt.0 + bits, prompt.1 + 1);
            }
            let is_urgent = match link.visibility() {
                Visibility::Shown => info.is_large && link.was_sent(),
                Visibility::Hidden => false,
                Visibility::Ended => {
                    let entity = world.get(link.entity);
                    entity.ended_ms.is_some() && Tier::is_end_urgent(entity, world.config.rules(entity.rules))
                }
            };
            let is_followed = info.is_inferred && link.visibility() == Visibility::Shown;
            let quick =
                if is_urgent && viewer.pressure.is_none() { QUICK_REPEATS[usize::from(is_followed)] } else { 0 };
            link.note_sent(update, repeats[usize::from(info.is_inferred)], (quick, sent), !is_one_way);
            if !is_one_way {
                viewer.delivery.note_entry(SentEntry { slot, update });
            }
            if waited_ms > 0 && !viewer.delivery.congestion.is_provisional() {
                viewer.note_starved(slot, waited_ms);
            }
        }
        viewer.pressure.note_packet(prompt.0, prompt.1);
        // The first packets had every entity, and needed more memory than later ones will.
        if self.header.sequence == FIRST_PACKETS {
            viewer.delivery.trim(viewer.links.len());
            if viewer.due == 0 && viewer.budget.is_none() {
                viewer.progress.backlog = Vec::new();
            }
            viewer.progress.ready.shrink_to(2 * bytes.len());
        }
    }
}
