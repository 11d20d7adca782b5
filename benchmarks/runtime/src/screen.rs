//! One receiver that sees every entity, at 60 frames a second, with a round trip of 100 ms and 5% loss each way.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Duration;

use forerun::{Config, Receiver, Sender, ViewerId};

use crate::crowd::{losses, time_of};
use crate::scene::Scene;
use crate::timing::timed;

const VIEWER: ViewerId = ViewerId(0);
pub const FRAMES_IN_TICK: u32 = 3;
const FRAME: Duration = Duration::from_micros(16_667);

pub struct Screen<'a> {
    pub receiver: Receiver,
    scene: Scene<'a>,
    sender: Sender,
    /// What was sent down in the last tick, and up in each of the last two.
    down: Vec<Vec<u8>>,
    up: VecDeque<Option<Vec<u8>>>,
    pub ticks: usize,
}

impl<'a> Screen<'a> {
    pub fn new(config: &Config, scene: Scene<'a>) -> Self {
        let mut sender = scene.sender(config);
        sender.add_viewer(VIEWER);
        Self { receiver: Receiver::new(config), scene, sender, down: Vec::new(), up: VecDeque::new(), ticks: 0 }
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

        self.scene.step();
        self.scene.tell(sender, now);
        sender.tick(now);
        let sent = std::iter::from_fn(|| sender.packet(VIEWER).unwrap().map(<[u8]>::to_vec));
        self.down = sent.enumerate().filter(|sent| !losses(sent.0, self.ticks)[0]).map(|sent| sent.1).collect();
        self.ticks += 1;
    }
}
