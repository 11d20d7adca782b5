//! A server's clients. Real receivers are run once and their acknowledgements kept, so that a sender can then be
//! measured alone: given the same calls, it makes the same packets.

use std::time::Duration;

use forerun::{Config, Interest, Outbox, Packer, Receiver, Sender, Time, ViewerId};

use crate::scene::{SIGHT, Scene};

pub const TICK: Duration = Duration::from_millis(50);
/// Long enough for hidden entities and histories to reach their steady numbers.
pub const WARM_TICKS: usize = 80;
pub const TICKS: usize = WARM_TICKS + 40;
/// One client in this many decodes and draws. The rest read only the headers, which is all that the sender hears of.
const DRAWING: usize = 25;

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

pub struct Crowd<'a> {
    config: Config,
    /// As it starts.
    pub scene: Scene<'a>,
    /// The entity that each viewer rides.
    pub riders: Vec<usize>,
    /// What reaches the sender before each tick.
    acks: Vec<Vec<(ViewerId, Vec<u8>)>>,
    /// Entities that a viewer draws in the last tick, on average.
    pub visible: f64,
    /// Bytes sent in all the ticks, which a replay must match.
    pub bytes: usize,
}

impl<'a> Crowd<'a> {
    pub fn record(config: &Config, mut scene: Scene<'a>, viewers: usize, ticks: usize) -> Self {
        let (riders, acks) = (scene.seat(viewers), vec![Vec::new(); ticks + 3]);
        let mut crowd = Self { config: config.clone(), scene: scene.clone(), riders, acks, visible: 0.0, bytes: 0 };
        let (mut sender, mut packer) = (crowd.sender(), Packer::new());
        let mut receivers: Vec<Receiver> = (0..viewers).map(|_| Receiver::new(config)).collect();
        for tick in 0..ticks {
            scene.step();
            crowd.tell(&mut sender, tick, &scene);
            sender.tick(time_of(tick));
            for mut outbox in sender.outboxes() {
                let (viewer, index) = (outbox.viewer(), outbox.viewer().0 as usize);
                let (receiver, now, [is_lost, is_unanswered]) =
                    (&mut receivers[index], time_of(tick), losses(index, tick));
                let receive = if index % DRAWING == 0 { Receiver::receive } else { forerun::fitting::skim };
                while let Some(packet) = outbox.packet(&mut packer) {
                    crowd.bytes += packet.len();
                    if !is_lost {
                        receive(receiver, now, packet).unwrap();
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
        let drawn: usize = receivers.iter().map(|receiver| receiver.poses().count()).sum();
        crowd.visible = drawn as f64 / viewers.div_ceil(DRAWING) as f64;
        crowd
    }

    pub fn sender(&self) -> Sender {
        let mut sender = self.scene.sender(&self.config);
        for viewer in (0..self.riders.len() as u64).map(ViewerId) {
            sender.add_viewer(viewer);
            sender.set_interest(viewer, Interest::Within(SIGHT)).unwrap();
        }
        sender
    }

    /// Gives the sender all that comes before a tick: acknowledgements, states and the viewers' places.
    pub fn tell(&self, sender: &mut Sender, tick: usize, scene: &Scene<'_>) {
        self.acks[tick].iter().for_each(|(viewer, ack)| sender.receive(time_of(tick), *viewer, ack).unwrap());
        scene.tell(sender, time_of(tick));
        for (viewer, &entity) in (0..).map(ViewerId).zip(&self.riders) {
            sender.set_focus(viewer, scene.states[entity].position).unwrap();
        }
    }
}

/// Makes every packet of these outboxes, and returns their bytes.
pub fn pack<'a>(outboxes: impl IntoIterator<Item = Outbox<'a>>, packer: &mut Packer) -> usize {
    let bytes = |mut outbox: Outbox<'_>| std::iter::from_fn(|| outbox.packet(packer).map(<[u8]>::len)).sum::<usize>();
    outboxes.into_iter().map(bytes).sum()
}
