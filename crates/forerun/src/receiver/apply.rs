//! Gives a decoded packet's entries to the replicas that they are about.

use super::Receiver;
use super::lifetime::Lag;
use super::receive::{CHUNK, Decoded};
use super::replica::{Phase, Replica};
use super::replica_table::ReplicaTable;
use crate::config::Config;
use crate::protocol::wire::entry::{Basis, Entry, Presence};
use crate::protocol::wire::header::Header;
use crate::protocol::wire::update::{Predicted, Update};
use crate::values::stats::Counters;
use crate::values::{ConnectionStats, Time};

impl Receiver {
    /// Applies a chunk of the decoded entries, from the `first` on.
    pub(super) fn apply(&mut self, header: &Header, first: usize) {
        let (config, batch, decoded) = (&self.config, &mut self.batch, &self.buffers.decoded[first..]);
        let updates: [Option<Update>; CHUNK] =
            std::array::from_fn(|index| Some(self.buffers.unpack(&decoded.get(index)?.update?)));
        let is_late = self.connection.as_ref().is_some_and(|open| open.is_late(header.sequence));
        batch.clear();
        for update in updates.iter().flatten() {
            let rules = config.rules_for(update.identity.kind);
            batch.push(rules.index, update.choice.curve, &update.motion(&rules.codec));
        }
        let (curves, workspace) = batch.run_with_workspace(|index| config.prediction(index));
        let mut curves = curves.iter();
        for (decoded, update) in decoded.iter().zip(&updates) {
            let predicted = update.and_then(|update| Some(Predicted { update, curve: *curves.next()? }));
            let packed = decoded.update.map_or(&[][..], |update| self.buffers.packed(&update));
            if is_late && !fills_history(&self.replicas, decoded) {
                continue;
            }
            let new = predicted.as_ref().map(|predicted| (predicted, packed));
            let Some(replica) = replica_for(&mut self.replicas, config, header, decoded, new, &mut self.stats) else {
                continue;
            };
            if let Some(predicted) = &predicted {
                let drawn = self.playback.clock(predicted.update.identity.kind, config).time();
                let baseline_ms =
                    if config.is_one_way() { Some(predicted.update.time_ms) } else { decoded.baseline_ms };
                let (timeline, rules) = (&mut replica.timeline, config.rules(replica.rules));
                let is_first =
                    replica.phase == Phase::Waiting && timeline.newest() == 0 && decoded.baseline_ms.is_none();
                let is_newest = is_first || Some(predicted.update.time_ms) > timeline.time_ms(timeline.newest());
                let packet = (header.sequence, is_late);
                timeline.insert(predicted, packed, packet, baseline_ms, drawn, &mut self.timeline_room);
                timeline.infer_newest(&rules.codec, workspace);
                if rules.is_restrained() && is_newest {
                    self.ground.note(&mut replica.foothold, predicted, rules);
                }
                let is_born = self.connection.as_mut().filter(|_| is_first).is_some_and(|open| {
                    open.births.is_birth(predicted.update.identity.life, Time::from_millis(header.game_ms()))
                        && open.opened < predicted.update.time()
                });
                if rules.is_restrained() && is_born && !predicted.update.choice.curve.is_inferred() {
                    replica.lag = Lag::Unborn;
                }
            }
            if !is_late {
                replica.note_presence(header, decoded.entry.presence, decoded.update.map(|update| update.time_ms));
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
            && !replica.is_doubted
            && Some(update.time_ms) < timeline.time_ms(timeline.newest())
    })
}

/// The replica that an entry is about, created if need be. There is none if the slot now belongs to a newer entity.
fn replica_for<'a>(
    replicas: &'a mut ReplicaTable,
    config: &Config,
    header: &Header,
    decoded: &Decoded,
    new: Option<(&Predicted, &[u8])>,
    stats: &mut ConnectionStats,
) -> Option<&'a mut Replica> {
    let Entry { slot, presence, basis } = decoded.entry;
    let Some((predicted, packed)) = new else { return replicas.get_mut(slot) };
    let identity = predicted.update.identity;
    let make = || Replica::new(header, &decoded.entry, predicted, packed, config.rules_for(identity.kind).index);
    // With no way back, only a later packet can show that an earlier one was damaged, or from before a restart.
    let may_belie = config.is_one_way() && presence == Presence::Shown;
    if may_belie {
        replicas.drop_later_life(identity.entity, identity.life, header.sequence);
    }
    let Some(old) = replicas.get(slot) else { return Some(replicas.install(slot, make())) };
    let (was, is_later) = (old.identity(), old.last_packet < header.sequence);
    let is_same = (was.life, was.entity, was.kind) == (identity.life, identity.entity, identity.kind);
    // A slot can come back to the same life, after that was out of view for long enough to be ended.
    let is_over = old.ended.is_some() || old.phase == Phase::Gone && config.is_one_way();
    let is_return = is_over && basis == Basis::Whole && !matches!(presence, Presence::Ended(_)) && is_later;
    let is_belied = may_belie && is_later && is_same && old.timeline.is_belied_by(&predicted.update, packed);
    stats.divergences = stats.divergences.saturating_add(is_belied.into());
    if old.is_doubted || is_belied {
        let is_renewed = is_same && old.phase != Phase::Gone;
        return Some(if is_renewed { replicas.renew(slot, make()) } else { replicas.install(slot, make()) });
    } else if header.sequence >= old.last_packet && (!is_same || is_return) {
        return Some(replicas.install(slot, make()));
    } else if may_belie {
        // A false replica may have taken its id, and have gone since.
        replicas.index(slot);
    }
    replicas.get_mut(slot).filter(|_| is_same)
}
