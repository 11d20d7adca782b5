//! A server's clients. Real receivers are run once and their acknowledgements kept, so that a sender can then be
//! measured alone: given the same calls, it makes the same packets.

use std::time::Duration;

use forerun::{Config, EntityId, Interest, Kind, Outbox, Packer, Receiver, Sender, State, Time, ViewerId};

use super::traffic::{SIGHT, Traffic};

pub const TICK: Duration = Duration::from_millis(50);
/// Long enough for hidden entities and histories to reach their steady numbers.
pub const WARM_TICKS: usize = 80;
pub const TICKS: usize = WARM_TICKS + 40;

pub fn time_of(tick: usize) -> Time {
    Time::ZERO + TICK * (tick as u32 + 1)
}

/// A viewer's round trip: 50, 100 or 150 ms.
pub fn round_trip_ticks(viewer: usize) -> usize {
    1 + viewer % 3
}

/// Whether a tick's packets down to a viewer are lost, and whether the answer is: one in twenty of each.
pub fn losses(viewer: usize, tick: usize) -> [bool; 2] {
    let mixed = ((viewer << 16 | tick) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    [mixed >> 16 & 0xffff, mixed >> 48].map(|draw| draw % 20 == 0)
}

/// The car that each viewer rides in.
pub fn riders(traffic: &Traffic, viewers: usize) -> Vec<usize> {
    traffic.inland().cycle().take(viewers).collect()
}

pub struct Crowd {
    config: Config,
    riders: Vec<usize>,
    /// What reaches the sender before each tick.
    acks: Vec<Vec<(ViewerId, Vec<u8>)>>,
    /// Entities drawn by all the receivers together, in the last tick.
    pub visible: usize,
    /// Bytes sent in all the ticks, which a replay must match.
    pub bytes: usize,
}

impl Crowd {
    pub fn record(config: &Config, entities: usize, viewers: usize, ticks: usize) -> Self {
        let mut traffic = Traffic::new(entities);
        let (riders, acks) = (riders(&traffic, viewers), vec![Vec::new(); ticks + 3]);
        let mut crowd = Self { config: config.clone(), riders, acks, visible: 0, bytes: 0 };
        let mut sender = crowd.sender(&traffic.states);
        let mut receivers: Vec<Receiver> = (0..viewers).map(|_| Receiver::new(config)).collect();
        let mut packer = Packer::new();
        for tick in 0..ticks {
            traffic.drive(TICK);
            crowd.acknowledge(&mut sender, tick);
            crowd.decide(&mut sender, tick, &traffic.states);
            for mut outbox in sender.outboxes() {
                let index = outbox.viewer().0 as usize;
                let receiver = &mut receivers[index];
                let (viewer, now, [is_lost, is_unanswered]) =
                    (ViewerId(index as u64), time_of(tick), losses(index, tick));
                while let Some(packet) = outbox.packet(&mut packer) {
                    crowd.bytes += packet.len();
                    if !is_lost {
                        receiver.receive(now, packet).unwrap();
                    }
                }
                if tick % 4 == 3 {
                    receiver.advance(now);
                }
                if let Some(ack) = receiver.packet(now).filter(|_| !is_unanswered) {
                    crowd.acks[tick + round_trip_ticks(index)].push((viewer, ack.to_vec()));
                }
            }
        }
        // They reach a server in no particular order.
        crowd.acks.iter_mut().for_each(|acks| acks.sort_by_key(|ack| ack.0));
        crowd.visible = receivers.iter().map(|receiver| receiver.poses().count()).sum();
        crowd
    }

    pub fn sender(&self, states: &[State]) -> Sender {
        let mut sender = Sender::new(&self.config);
        for (id, state) in (0..).zip(states) {
            sender.spawn(Time::ZERO, EntityId(id), Kind::UNNAMED, state).unwrap();
        }
        for viewer in (0..self.riders.len() as u64).map(ViewerId) {
            sender.add_viewer(viewer);
            sender.set_interest(viewer, Interest::Within(SIGHT)).unwrap();
        }
        sender
    }

    pub fn acknowledge(&self, sender: &mut Sender, tick: usize) {
        self.acks[tick].iter().for_each(|(viewer, ack)| sender.receive(time_of(tick), *viewer, ack).unwrap());
    }

    pub fn decide(&self, sender: &mut Sender, tick: usize, states: &[State]) {
        let now = time_of(tick);
        (0..).zip(states).for_each(|(id, state)| sender.update(now, EntityId(id), state).unwrap());
        for (viewer, &car) in (0..).map(ViewerId).zip(&self.riders) {
            sender.set_focus(viewer, states[car].position).unwrap();
        }
        sender.tick(now);
    }
}

/// Makes every packet of these outboxes, and returns their bytes.
pub fn pack<'a>(outboxes: impl IntoIterator<Item = Outbox<'a>>, packer: &mut Packer) -> usize {
    let bytes = |mut outbox: Outbox<'_>| std::iter::from_fn(|| outbox.packet(packer).map(<[u8]>::len)).sum::<usize>();
    outboxes.into_iter().map(bytes).sum()
}
