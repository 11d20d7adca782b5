//! Gives a decoded packet's entries to the replicas that they are about.

use super::Receiver;
use super::decode::Decoded;
use super::kinds::KindTable;
use super::lifetime::Lag;
use super::receive::CHUNK;
use super::replica::{Phase, Replica};
use super::replica_table::ReplicaTable;
use crate::protocol::limits::LONGEST_JOINT_LEAD;
use crate::protocol::wire::entry::{Basis, Entry, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::update::{Predicted, Update};
use crate::values::stats::Counters;
use crate::values::{ConnectionStats, Time};

impl Receiver {
    /// Applies a chunk of the decoded entries, from the `first` on.
    pub(super) fn apply(&mut self, now: Time, header: &Header, first: usize) {
        let Self { config, kinds, batch, contents, connection: Some(connection), .. } = self else { return };
        let (decoded, is_late) = (&contents.entries[first..], connection.is_late(header.sequence));
        let updates: [Option<(Update, usize)>; CHUNK] = std::array::from_fn(|index| {
            decoded.get(index)?.update.map(|packed| (contents.unpack(&packed), packed.rules))
        });
        batch.clear();
        for (update, place) in updates.iter().flatten() {
            batch.push(*place, update.choice.curve, &update.motion(&kinds.get(*place).codec));
        }
        let (curves, workspace) = batch.run_with_workspace(|place| &kinds.get(place).prediction);
        let mut curves = curves.iter();
        for ((index, decoded), update) in (first..).zip(decoded).zip(&updates) {
            let predicted = update.and_then(|(update, _)| Some(Predicted { update, curve: *curves.next()? }));
            let packed = decoded.update.map_or(&[][..], |update| contents.packed(&update));
            if is_late && !fills_history(&self.replicas, decoded) {
                continue;
            }
            let new = predicted.as_ref().map(|predicted| (predicted, packed));
            let is_one_way = config.is_one_way();
            let Some(replica) =
                replica_for(&mut self.replicas, kinds, is_one_way, header, decoded, new, &mut self.stats)
            else {
                continue;
            };
            if let Some(predicted @ Predicted { update, .. }) = &predicted {
                let rules = kinds.get(replica.rules);
                if self.corrections.are_wanted() {
                    let (cause, (earlier, is_drawn)) =
                        (connection.blame(now, header, replica, update, rules), replica.blame);
                    replica.blame = (if is_drawn { cause } else { cause.max(earlier) }, false);
                }
                let drawn = self.playback.clock(update.identity.kind, config).time();
                // A sample of joints may be dated well after its update.
                let drawn =
                    drawn.map(|drawn| if rules.codec.joints.count() > 0 { drawn - LONGEST_JOINT_LEAD } else { drawn });
                let baseline_ms = if is_one_way { Some(update.time_ms) } else { decoded.baseline_ms };
                let timeline = &mut replica.timeline;
                let is_first =
                    replica.phase == Phase::Waiting && timeline.newest() == 0 && decoded.baseline_ms.is_none();
                let is_newest = is_first || Some(update.time_ms) > timeline.time_ms(timeline.newest());
                let packet = (header.sequence, is_late);
                timeline.insert(predicted, packed, packet, baseline_ms, drawn, &mut self.timeline_room);
                timeline.infer_newest(&rules.codec, workspace);
                if rules.is_restrained() && is_newest {
                    self.ground.note(&mut replica.foothold, predicted, rules);
                }
                let is_born = is_first
                    && connection.births.is_birth(update.identity.life, Time::from_millis(header.stamp_ms))
                    && connection.opened < update.time();
                if rules.is_restrained() && is_born && !update.choice.curve.is_inferred() {
                    replica.lag = Lag::Unborn;
                }
                // In a pause, even what is older than the session is dated after its start.
                let is_born = is_born && (header.base.is_some() || header.time_scale.speed() > 0.0);
                replica.channels.iter_mut().filter(|_| is_born).for_each(|channels| channels.note_birth());
            }
            if !is_late {
                replica.note_presence(header, decoded.entry.presence, decoded.update.map(|update| update.time_ms));
                for &(_, pulse) in contents.last_pulses.iter().filter(|pulse| pulse.0 == index) {
                    replica.channels.iter_mut().for_each(|channels| channels.note_last_pulse(pulse));
                }
            }
            let counters = Counters::entry(decoded.bits, predicted.is_some());
            replica.counters.add(&counters);
            self.counters.add(&counters);
        }
    }
}

/// Whether an entry only adds an update before the newest. No check covers a late packet, so it must do nothing that
/// lasts. The sender is sending the rest again anyway.
fn fills_history(replicas: &ReplicaTable, decoded: &Decoded) -> bool {
    replicas.get(decoded.entry.slot).zip(decoded.update).is_some_and(|(replica, update)| {
        let (known, timeline) = (replica.identity(), &replica.timeline);
        (known.entity, known.life, known.kind) == (update.entity, update.life, update.kind)
            && replica.rules == update.rules
            && !replica.is_doubted
            && Some(update.time_ms) < timeline.time_ms(timeline.newest())
    })
}

/// The replica that an entry is about, created if need be. There is none if the slot now belongs to a newer entity.
fn replica_for<'a>(
    replicas: &'a mut ReplicaTable,
    kinds: &KindTable,
    is_one_way: bool,
    header: &Header,
    decoded: &Decoded,
    new: Option<(&Predicted, &[u8])>,
    stats: &mut ConnectionStats,
) -> Option<&'a mut Replica> {
    let Entry { slot, presence, basis } = decoded.entry;
    let Some(((predicted, packed), place)) = new.zip(decoded.update.map(|update| update.rules)) else {
        return replicas.get_mut(slot);
    };
    let (identity, rules) = (predicted.update.identity, kinds.get(place));
    let make = || Replica::new(header, &decoded.entry, predicted, packed, (place, rules));
    // With no way back, only a later packet can show that an earlier one was damaged, or from before a restart.
    let may_belie = is_one_way && presence == Presence::Shown;
    if may_belie {
        replicas.drop_later_life(identity.entity, identity.life, header.sequence);
    }
    let Some(old) = replicas.get(slot) else { return Some(replicas.install(slot, make())) };
    let (was, is_later) = (old.identity(), old.last_packet < header.sequence);
    let is_same = (was.life, was.entity, was.kind) == (identity.life, identity.entity, identity.kind);
    // A slot can come back to the same life, after that was out of view for long enough to be ended.
    let is_over = old.ended.is_some() || old.phase == Phase::Gone && is_one_way;
    let is_return = is_over && basis == Basis::Whole && !matches!(presence, Presence::Ended(_)) && is_later;
    let is_belied = may_belie
        && is_later
        && is_same
        && (old.rules != place || old.timeline.is_belied_by(&predicted.update, packed));
    stats.divergences = stats.divergences.saturating_add(is_belied.into());
    if old.is_doubted || is_belied {
        let (is_renewed, is_alike) =
            (is_same && old.phase != Phase::Gone, kinds.get(old.rules).codec.channels == rules.codec.channels);
        return Some(if is_renewed { replicas.renew(slot, make(), is_alike) } else { replicas.install(slot, make()) });
    }
    let is_same = is_same && old.rules == place;
    if header.sequence >= old.last_packet && (!is_same || is_return) {
        return Some(replicas.install(slot, make()));
    } else if may_belie {
        // A false replica may have taken its id, and have gone since.
        replicas.index(slot);
    }
    replicas.get_mut(slot).filter(|_| is_same)
}
