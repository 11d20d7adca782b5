//! The sender of Mirror's `NetworkTransformHybrid`: a reliable baseline each second, and unreliable deltas against it.

use forerun::Time;
use forerun_lab::Link;

use super::Snapshots;
use super::codec::QuantisedPose;
use super::lifetimes::Lifetimes;
use super::snapshots::{Sent, Snapshot};
use super::transport::Transport;
use super::value_sender::ValueSender;

/// What the sender keeps for one entity.
#[derive(Clone, Default)]
struct SenderState {
    /// The newest baseline, with the number of its packet.
    baseline: Option<(usize, QuantisedPose)>,
    /// Only a baseline clears this, so an entity that stops is sent until the next one.
    has_changed: bool,
    still_until: Option<Time>,
    baselines: Vec<(usize, Snapshot)>,
    /// Each delta's packet, with the packet of its baseline.
    deltas: Vec<(usize, (usize, Snapshot))>,
}

pub(super) fn send(settings: &Snapshots, lifetimes: &Lifetimes, mut values: ValueSender, link: Link) -> Sent {
    let header_bytes = settings.scheme.header_bytes();
    let mut unreliable = Transport::new(link, header_bytes, false);
    // Another seed, or the two channels would share one pattern of losses.
    let mut reliable = Transport::new(link.with_seed(!link.seed), header_bytes, true);
    let mut senders = vec![SenderState::default(); lifetimes.all.len()];
    let (mut updates, mut last_second) = (Vec::new(), None);
    for (now, rows) in settings.ticks(lifetimes) {
        let second = now.as_secs().floor();
        let is_baseline_due = last_second.replace(second) != Some(second);
        for (lifetime, row) in rows {
            values.observe(lifetimes.all[lifetime].track, row.time);
            let sender = &mut senders[lifetime];
            let (quantised, position, orientation) = settings.round(&row.state);
            sender.has_changed |= sender.baseline.is_none_or(|(_, baseline)| baseline != quantised);
            if !sender.has_changed {
                sender.still_until = Some(row.time);
                continue;
            }
            let snapshot =
                Snapshot { timestamp: row.time, still_until: sender.still_until.take(), position, orientation };
            if let Some((baseline_packet, baseline)) = sender.baseline {
                let packet = unreliable.add(now, settings.bits(&quantised, Some(&baseline)));
                sender.deltas.push((packet, (baseline_packet, snapshot)));
            }
            if is_baseline_due || sender.baseline.is_none() {
                let packet = reliable.add(now, settings.bits(&quantised, None));
                sender.baselines.push((packet, snapshot));
                (sender.baseline, sender.has_changed) = (Some((packet, quantised)), false);
            }
            updates.push((now, lifetimes.all[lifetime].track));
        }
        values.send(now, &mut unreliable, &mut updates);
        unreliable.flush(now);
        reliable.flush(now);
    }

    let (unreliable, reliable) = (unreliable.finish(), reliable.finish());
    let inbox = |sender: SenderState| {
        // The receiver drops a delta that comes before its baseline.
        let if_usable = |(arrival, (baseline_packet, snapshot))| {
            (reliable.arrival(baseline_packet)? <= arrival).then_some((arrival, snapshot))
        };
        let deltas = unreliable.inbox(sender.deltas).into_iter().filter_map(if_usable);
        deltas.chain(reliable.inbox(sender.baselines)).collect()
    };
    let inboxes = senders.into_iter().map(inbox).collect();
    let values = values.inboxes(&unreliable);
    Sent { inboxes, values, packets: [unreliable.sent_bytes, reliable.sent_bytes].concat(), updates }
}
