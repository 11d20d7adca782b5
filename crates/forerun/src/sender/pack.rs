//! Makes one viewer's packets: selects among what is due, and codes it.

use std::time::Duration;

use super::delivery::SentEntry;
use super::link::{Link, PendingEntry, Visibility};
use super::stream::Serial;
use super::viewer::Viewer;
use super::world::World;
use super::wrapping_millis::WrappingMillis;
use crate::protocol::limits::{ACK_PATIENCE, FIRST_PACKETS, HEARTBEAT, ONE_WAY_WAITS_MS};
use crate::protocol::wire::coder::Coder;
use crate::protocol::wire::entry::{Entry, EntryList, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::update::PacketContext;
use crate::seams::predict::Workspace;
use crate::values::stats::Counters;
use crate::values::time_scale::TimeScale;
use crate::values::{Time, ViewerId};

/// Packets go more often while the clocks have yet to agree, and when heartbeats seem to be getting lost.
const QUICK_HEARTBEAT: Duration = Duration::from_millis(60);
const UNANSWERED: Duration = Duration::from_millis(550);
/// Under a short budget, smaller packets than this would spend a third of it on their headers.
const WORTH_A_HEADER: usize = 40;
/// Error counts for at most this many tolerances, so that waiting always wins in the end.
const WORST_ERROR: f32 = 15.0;

/// One viewer's packets for this tick.
#[derive(Debug)]
pub struct Outbox<'a> {
    world: &'a World,
    viewer: &'a mut Viewer,
}

impl<'a> Outbox<'a> {
    pub(super) fn new(world: &'a World, viewer: &'a mut Viewer) -> Self {
        Self { world, viewer }
    }

    /// Who they are for.
    pub fn viewer(&self) -> ViewerId {
        self.viewer.id
    }

    /// The next packet, as [`Sender::packet`](crate::Sender::packet) gives it.
    pub fn packet<'p>(&mut self, packer: &'p mut Packer) -> Option<&'p [u8]> {
        packer.pack(self.world, self.viewer)
    }
}

/// The memory in which an [`Outbox`]'s packets are made. Keep one for each thread, and use it for any viewer.
#[derive(Debug, Default)]
pub struct Packer {
    bytes: Vec<u8>,
    due: Vec<Candidate>,
    workspace: Workspace,
}

/// How far a viewer's packing has got.
#[derive(Debug, Default)]
pub(super) struct PackProgress {
    last_sent: Option<(Time, TimeScale)>,
    /// The last tick in which its links were looked over, and the last for which there is nothing more to send.
    listed_tick: u64,
    finished_tick: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Candidate {
    slot: u16,
    priority: f32,
    /// What it was coded as.
    bits: u32,
    update: Option<Serial>,
    correction: f32,
    is_inferred: bool,
}

impl Packer {
    /// One that has yet to allocate.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn pack(&mut self, world: &World, viewer: &mut Viewer) -> Option<&[u8]> {
        if viewer.progress.finished_tick == world.ticks || viewer.delivery.is_saturated(world.now) {
            return None;
        }
        let mut header = Header {
            session: viewer.session?,
            viewer: viewer.id,
            sequence: viewer.delivery.next_sequence,
            base: None,
            stamp_ms: world.now.nearest_millis(),
            period_ms: 0,
            is_steady: false,
            complete: true,
            idle: false,
            time_scale: world.time_scale,
            offset_us: viewer.delivery.clock.offset_us(),
        };
        let base = viewer.delivery.base(world.now, &header);
        if let Some(base) = &base {
            header.stamp_ms = header.stamp_ms.max(base.stamp_ms);
            header.follow(base);
        }
        let Self { bytes, due, workspace } = self;
        let mut builder = PacketBuilder { world, viewer, header, base, bytes, due, workspace };
        builder.list_due();
        let count = builder.fill();
        if count.is_none() || builder.header.complete {
            builder.viewer.progress.finished_tick = world.ticks;
        }
        builder.send(count?);
        Some(&self.bytes)
    }
}

/// One packet in the making.
struct PacketBuilder<'a> {
    world: &'a World,
    viewer: &'a mut Viewer,
    header: Header,
    base: Option<Header>,
    bytes: &'a mut Vec<u8>,
    due: &'a mut Vec<Candidate>,
    workspace: &'a mut Workspace,
}

impl PacketBuilder<'_> {
    fn list_due(&mut self) {
        let (world, viewer, now) = (self.world, &mut *self.viewer, WrappingMillis::of(self.world.now));
        let listed_tick = std::mem::replace(&mut viewer.progress.listed_tick, world.ticks);
        self.due.clear();
        self.due.resize(viewer.links.len(), Candidate::default());
        // Most links have nothing to send, and this pass skips them without touching their entities.
        let mut count = 0;
        for (slot, link) in viewer.links.iter().enumerate() {
            let Some(link) = link else { continue };
            let is_updated =
                (world.updated_ticks[link.entity as usize] > listed_tick) & (link.visibility() == Visibility::Shown);
            self.due[count].slot = slot as u16;
            count += usize::from(is_updated | link.is_pending(now));
        }
        self.due.truncate(count);
        self.due.retain(|candidate| {
            let Some(link) = &mut viewer.links[usize::from(candidate.slot)] else { return false };
            link.review(world.get(link.entity), viewer.id, now)
        });
    }

    /// Whether a packet must go even if it holds nothing.
    fn owes_heartbeat(&self) -> bool {
        let (now, header, delivery) = (self.world.now, &self.header, &self.viewer.delivery);
        let is_unsure = delivery.clock.is_settling() || delivery.is_silent_for(now, UNANSWERED);
        let is_urgent = header.sequence < FIRST_PACKETS
            || self.base.is_some_and(|base| is_unsure || base.time_scale != header.time_scale);
        if !is_urgent && self.due.is_empty() && delivery.may_stay_idle(now) {
            return false;
        }
        // Quick heartbeats must not use up the budget that a waiting update needs.
        let heartbeat = if is_urgent && self.due.is_empty() { QUICK_HEARTBEAT } else { HEARTBEAT };
        self.viewer
            .progress
            .last_sent
            .is_none_or(|(sent, time_scale)| sent + heartbeat <= now || time_scale != header.time_scale)
    }

    /// Whether the viewer is known to hold everything that it sees, and all of that is at rest.
    fn is_idle(&self) -> bool {
        let mut links = self.viewer.links.iter().flatten();
        self.base.is_some()
            && self.header.sequence >= FIRST_PACKETS
            && links.all(|link| link.is_settled() && link.is_still(self.world.get(link.entity)))
    }

    /// Codes as many of the most urgent candidates as fit, and says how many, unless no packet should go.
    fn fill(&mut self) -> Option<usize> {
        let (now, packet_size) = (self.world.now, self.world.config.limits().packet_size);
        let may_wait = !self.owes_heartbeat();
        let mut count = self.due.len();
        if may_wait && count == 0 {
            return None;
        }
        self.header.idle = count == 0 && self.is_idle();
        self.bytes.clear();
        self.bytes.reserve(2 * packet_size);
        let room = self.viewer.budget.as_mut().map_or(packet_size, |budget| budget.allowance(now).min(packet_size));
        while let Err(fitted) = self.encode(count, room) {
            if count == 0 || count == 1 && may_wait {
                return None;
            }
            if std::mem::take(&mut self.header.complete) {
                self.prioritise();
            }
            let due = &mut self.due[..count];
            count = fitted.clamp(usize::from(count > 1), count - 1);
            due.select_nth_unstable_by(count, |a, b| b.priority.total_cmp(&a.priority).then(a.slot.cmp(&b.slot)));
            due[..count].sort_unstable_by_key(|candidate| candidate.slot);
        }
        let is_wasteful = !self.header.complete && room < packet_size && self.bytes.len() < WORTH_A_HEADER;
        (!(is_wasteful && may_wait)).then_some(count)
    }

    fn prioritise(&mut self) {
        for candidate in self.due.iter_mut() {
            candidate.priority = self.viewer.link(candidate.slot).map_or(0.0, |link| priority(link, self.world));
        }
    }

    /// Codes the first `count` candidates. If they do not fit in `room` bytes, says how many did.
    fn encode(&mut self, count: usize, room: usize) -> Result<(), usize> {
        let (world, codec) = (self.world, self.world.config.codec());
        let mut encoder = self.header.write(self.bytes, codec, self.base.as_ref());
        let mut packet = PacketContext::new(self.header.game_ms());
        let mut list = EntryList::default();
        for (fitted, candidate) in self.due[..count].iter_mut().enumerate() {
            let Some(link) = self.viewer.link(candidate.slot) else { continue };
            let entity = world.get(link.entity);
            let PendingEntry { basis, update, baseline } =
                link.pending_entry(entity, self.viewer.id, self.base.is_some());
            let presence = match link.visibility() {
                Visibility::Shown => Presence::Shown,
                Visibility::Hidden => Presence::Hidden,
                Visibility::Ended => Presence::Ended(entity.ended_ms.unwrap_or(packet.time_ms)),
            };
            let start = encoder.position();
            // Errors are for readers: the sender's own values are in range.
            _ = list.code(&mut encoder, codec, &packet, Some(Entry { slot: candidate.slot.into(), presence, basis }));
            match (update, baseline) {
                (Some(stored), Some(baseline)) => {
                    entity.stream.write_difference(
                        &mut encoder,
                        codec,
                        &mut packet,
                        (stored, baseline),
                        self.workspace,
                    );
                }
                (Some(stored), None) => {
                    _ = { stored.predicted.update }.code(&mut encoder, codec, &mut packet, None, self.workspace)
                }
                (None, _) => {}
            }
            candidate.bits = encoder.position().saturating_sub(start) as u32;
            candidate.update = update.map(|stored| stored.serial);
            candidate.correction = update.map_or(0.0, |stored| stored.correction);
            candidate.is_inferred = update.is_some_and(|stored| stored.is_inferred);
            if encoder.length() + self.header.trailer(codec) > room {
                return Err(fitted);
            }
        }
        _ = list.code(&mut encoder, codec, &packet, None);
        let fits = encoder.length() + self.header.trailer(codec) <= room;
        encoder.finish();
        if fits { Ok(()) } else { Err(count) }
    }

    /// Ends the packet, and notes that it and its first `count` candidates have gone.
    fn send(&mut self, count: usize) {
        self.header.seal(self.bytes, self.world.config.codec());
        let (viewer, now, is_one_way) = (&mut *self.viewer, self.world.now, self.world.config.is_one_way());
        viewer.progress.last_sent = Some((now, self.header.time_scale));
        viewer.budget.iter_mut().for_each(|budget| budget.spend(now, self.bytes.len()));
        viewer.stats.bytes += self.bytes.len() as u64;
        viewer.stats.packets += 1;
        viewer.delivery.note_sent(now, &self.header, count, !is_one_way);
        let wait = |sends: u8| match is_one_way {
            true => Duration::from_millis(ONE_WAY_WAITS_MS[usize::from(sends - 1)]),
            false => viewer.delivery.retransmit_timeout(now, sends),
        };
        let repeats = |patience| [1, 2, 3].map(|sends| WrappingMillis::of(now + wait(sends) + patience));
        let (sent, repeats) = (WrappingMillis::of(now), [Duration::ZERO, ACK_PATIENCE].map(repeats));
        for &Candidate { slot, bits, update, correction, is_inferred, .. } in &self.due[..count] {
            let link = viewer.links[usize::from(slot)].as_mut().expect("a candidate has a link");
            let is_correction = link.ledger.newest_sent().is_some_and(|sent| Some(sent) < update);
            let mut counters = if is_correction { Counters::correction(correction) } else { Counters::default() };
            counters.add(&Counters::entry(bits as usize, update.is_some()));
            counters.starved_us = 1000 * u64::from(link.end_wait(sent));
            link.counters.add(&counters);
            viewer.counters.add(&counters);
            let number = link.note_sent(update, repeats[usize::from(is_inferred)]);
            if !is_one_way {
                viewer.delivery.note_entry(SentEntry { slot, number, update });
            }
        }
        if self.header.sequence == FIRST_PACKETS {
            viewer.delivery.trim(viewer.links.len().max(viewer.capacity.entries));
        }
    }
}

/// Grows with the error that the viewer sees, and without limit with how long the update has waited.
fn priority(link: &Link, world: &World) -> f32 {
    let (entity, time) = (world.get(link.entity), world.game_time());
    let settings = &world.config.rules(entity.rules).settings;
    let factor = world.config.tier_factor(link.tier.into());
    let held = link.likely_held().and_then(|serial| entity.stream.get(serial));
    let error = held.zip(entity.stream.latest(link.tier.into())).map_or(WORST_ERROR, |(held, latest)| {
        let miss = latest.predicted.curve.at(time).offset_from(&held.predicted.curve.at(time));
        (miss.position.length() / settings.tolerance).max(miss.rotation.length() / settings.angle_tolerance) / factor
    });
    settings.priority
        * (1.0 + error.min(WORST_ERROR))
        * (link.waited_ms(WrappingMillis::of(world.now)) as f32 / 1000.0 + 0.03)
}
