//! Writes what one viewer is due of each entity into a packet.

use super::encode;
use super::link::{Link, Plan, Subject, Visibility};
use super::stream::{UpdateId, UpdateInfo};
use super::viewer::Viewer;
use crate::config::Config;
use crate::protocol::joints::packed::{JointPacker, NO_CODES};
use crate::protocol::wire::channels::{ZEROS, code_last_pulse};
use crate::protocol::wire::coder::{Coder, Encoder};
use crate::protocol::wire::delta::{Delta, Deltas};
use crate::protocol::wire::digest::Digest;
use crate::protocol::wire::entry::{Basis, Entry, EntryList, Presence};
use crate::protocol::wire::schema::code_name_check;
use crate::protocol::wire::update::PacketContext;
use crate::seams::predict::batch::Batch;

/// An entry that may go in a packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Candidate {
    pub slot: u16,
    /// What it was coded as.
    pub bits: u32,
    pub update: Option<UpdateId>,
    pub info: UpdateInfo,
    own_delta: Option<Delta>,
}

impl Candidate {
    pub fn new(slot: u16) -> Self {
        Self { slot, ..Self::default() }
    }
}

/// It ignores the errors of coding, which are for readers: the sender's own values are in range.
pub(super) struct EntryWriter<'a> {
    pub subject: Subject<'a>,
    /// With the profile or without it, as the viewer is served.
    pub config: &'a Config,
    pub viewer: &'a Viewer,
    pub packet: PacketContext,
    pub list: EntryList,
    pub digest: &'a mut Digest,
    /// Those that the receiver will have by this point in the packet.
    pub schemas: &'a mut Vec<u16>,
    /// The differences that no other viewer needed.
    pub deltas: &'a mut Deltas,
    pub batch: &'a mut Batch,
}

impl EntryWriter<'_> {
    /// `can_refer` says whether the packet builds on an acknowledged one.
    #[inline]
    pub fn write(&mut self, encoder: &mut Encoder<'_>, candidate: &mut Candidate, can_refer: bool) {
        let (Subject { world, published, .. }, viewer) = (self.subject, self.viewer);
        let link = viewer.link(candidate.slot).expect("a candidate has a link");
        let plan = link.plan(&self.subject, can_refer, !viewer.pressure.is_none());
        let entity = || world.get(link.entity);
        let is_blank = plan.basis == Basis::Whole && plan.update.is_none();
        let presence = match link.visibility() {
            Visibility::Shown => Presence::Shown,
            Visibility::Hidden => Presence::Hidden,
            Visibility::Ended if is_blank => Presence::Ended(entity().blank().time_ms),
            Visibility::Ended => Presence::Ended(entity().ended_ms.unwrap_or(self.packet.time_ms)),
        };
        let entry = Entry { slot: candidate.slot.into(), presence, basis: plan.basis };
        _ = self.list.code(encoder, self.config.codec(), &self.packet, Some(entry));
        let mut digest = 0;
        candidate.update = plan.update;
        if let Some(update) = plan.update {
            let (head, stream) = (published.head(link.entity, update.tier()), || entity().stream_of(update));
            (candidate.info, digest) = match head.newest == plan.update {
                true => (head.info, head.digest),
                false => {
                    let digest = Digest::of_update(&stream().update(update), stream().codes(update));
                    (stream().info(update).expect("it is kept"), digest)
                }
            };
            if let Some(baseline) = plan.baseline {
                let (deltas, delta) = published.delta(link.entity, update, baseline).unwrap_or_else(|| {
                    let record = || encode::record(self.deltas, entity(), update, baseline, &world.config, self.batch);
                    let delta = *candidate.own_delta.get_or_insert_with(record);
                    (&*self.deltas, delta)
                });
                let kind_codec = &self.config.rules_for(head.kind).codec;
                deltas.write(delta, encoder, kind_codec, &mut self.packet, (head.kind, candidate.info.time_ms));
            }
        }
        if plan.basis == Basis::Whole {
            digest = self.write_whole(encoder, link, &plan, can_refer);
        }
        self.digest.add_entry(&entry, digest);
        if let Presence::Ended(end_ms) = presence {
            self.write_last_pulses(encoder, candidate.slot, link, end_ms);
        }
    }

    /// Returns the update's digest.
    fn write_whole(&mut self, encoder: &mut Encoder<'_>, link: &Link, plan: &Plan, can_refer: bool) -> u16 {
        let entity = self.subject.world.get(link.entity);
        let (rules, mut codes) = (self.config.rules(entity.rules), ZEROS);
        let channels = &mut codes[..rules.codec.channels.len()];
        plan.update.iter().for_each(|&id| channels.copy_from_slice(entity.stream_of(id).channels(id)));
        let mut whole = plan.update.map_or_else(|| entity.blank(), |id| entity.stream_of(id).update(id));
        if whole.code_whole_identity(encoder, &mut self.packet) == Ok(true) {
            encoder.number(rules.schema.into());
            if encoder.flag(!self.schemas.contains(&rules.schema)) {
                _ = { *self.config.schema(rules.schema) }.code(encoder, whole.identity.kind, rules.schema.into());
                self.schemas.push(rules.schema);
            } else if !can_refer {
                _ = code_name_check(encoder, whole.identity.kind, rules.schema.into());
            }
        }
        _ = whole.code_whole_motion(encoder, &rules.codec, channels, &self.packet);
        if rules.codec.joints.count() == 0 {
            return Digest::of_update(&whole, channels);
        }
        let codes = plan.update.map_or(&NO_CODES[..rules.codec.width()], |id| entity.stream_of(id).codes(id));
        let (packer, scratch) = self.batch.workspace.shared_with_scratch::<JointPacker>();
        let sample = (&codes[channels.len()..], whole.time_ms);
        _ = packer.code(encoder, &rules.codec.joints, sample, (&Default::default(), false), scratch);
        Digest::of_update(&whole, codes)
    }

    fn write_last_pulses(&mut self, encoder: &mut Encoder<'_>, slot: u16, link: &Link, end_ms: i64) {
        let entity = self.subject.world.get(link.entity);
        let channels = entity.channels.as_ref().filter(|_| entity.ended_ms == Some(end_ms));
        if let Some(channels) = channels.filter(|channels| self.viewer.was_shown_after(slot, channels.last_tick)) {
            for pulse in channels.last_pulses(&self.config.rules(entity.rules).codec.channels, end_ms) {
                code_last_pulse(encoder, Some(pulse));
                self.digest.add_pulse(pulse);
            }
        }
        code_last_pulse(encoder, None);
    }
}
