//! One receiver that sees every car, at 60 frames a second, with a round trip of 100 ms and 5% loss each way.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Duration;

use forerun::{Config, EntityId, Kind, Receiver, Sender, Time, ViewerId};

use super::crowd::{TICK, losses, time_of};
use super::timed;
use super::traffic::Traffic;

const VIEWER: ViewerId = ViewerId(0);
pub const FRAMES_IN_TICK: u32 = 3;
const FRAME: Duration = Duration::from_micros(16_667);

pub struct Screen {
    pub receiver: Receiver,
    traffic: Traffic,
    sender: Sender,
    /// What was sent down in the last tick, and up in each of the last two.
    down: Vec<Vec<u8>>,
    up: VecDeque<Option<Vec<u8>>>,
    pub ticks: usize,
}

impl Screen {
    pub fn new(config: &Config, entities: usize) -> Self {
        let (traffic, mut sender) = (Traffic::new(entities), Sender::new(config));
        for (id, state) in (0..).zip(&traffic.states) {
            sender.spawn(Time::ZERO, EntityId(id), Kind::UNNAMED, state).unwrap();
        }
        sender.add_viewer(VIEWER);
        Self { receiver: Receiver::new(config), traffic, sender, down: Vec::new(), up: VecDeque::new(), ticks: 0 }
    }

    /// Adds the receiver's seconds to `[packets, drawing]`.
    pub fn tick(&mut self, [packets, drawing]: &mut [f64; 2]) {
        let (now, sender, receiver) = (time_of(self.ticks), &mut self.sender, &mut self.receiver);
        self.up.pop_front().flatten().into_iter().for_each(|ack| sender.receive(now, VIEWER, &ack).unwrap());
        let ack = timed(packets, || {
            self.down.iter().for_each(|packet| receiver.receive(now, packet).unwrap());
            receiver.packet(now)
        });
        self.up.push_back(ack.filter(|_| !losses(0, self.ticks)[1]).map(<[u8]>::to_vec));
        timed(drawing, || {
            for frame in 0..FRAMES_IN_TICK {
                black_box(receiver.advance(now + FRAME * frame));
                receiver.poses().for_each(|pose| _ = black_box(pose));
            }
        });

        self.traffic.drive(TICK);
        (0..).zip(&self.traffic.states).for_each(|(id, state)| sender.update(now, EntityId(id), state).unwrap());
        sender.tick(now);
        let sent = std::iter::from_fn(|| sender.packet(VIEWER).unwrap().map(<[u8]>::to_vec));
        self.down = sent.enumerate().filter(|sent| !losses(sent.0, self.ticks)[0]).map(|sent| sent.1).collect();
        self.ticks += 1;
    }
}
