//! Times a server's tick for the social example's people: as rigs, and with an entity for each joint.

use std::time::Duration;

use anyhow::Result;
use forerun::{Config, EntityId, Kind, Receiver, Sender, State, Time, ViewerId};
use forerun_lab::Link;
use forerun_social::{Person, Room, Settings, TICK, TOLERANCE};

use crate::timing::{Spread, timed};

const USERS: usize = 20;
const WARM_TICKS: u32 = 40;
const TICKS: u32 = 240;

struct Server {
    has_rigs: bool,
    sender: Sender,
    receivers: Vec<Receiver>,
    /// For each tick.
    seconds: Vec<f64>,
    bytes: usize,
}

impl Server {
    fn new(config: &Config, first: &[Vec<State>]) -> Result<Self> {
        let (has_rigs, mut sender) = (config.rig(Kind::UNNAMED).is_some(), Sender::new(config));
        for (user, joints) in first.iter().enumerate() {
            sender.add_viewer(ViewerId(user as u64));
            for (joint, state) in joints.iter().enumerate().take(if has_rigs { 1 } else { joints.len() }) {
                sender.spawn(Time::ZERO, entity(user, joint), Kind::UNNAMED, state)?;
                sender.hide(ViewerId(user as u64), entity(user, joint))?;
            }
        }
        let receivers = (0..USERS).map(|_| Receiver::new(config)).collect();
        Ok(Self { has_rigs, sender, receivers, seconds: Vec::new(), bytes: 0 })
    }

    fn tick(&mut self, now: Time, frames: &[Vec<State>]) -> Result<()> {
        let (sender, has_rigs, mut seconds) = (&mut self.sender, self.has_rigs, 0.0);
        timed(&mut seconds, || {
            for (user, joints) in frames.iter().enumerate() {
                let mut joints = joints.iter().enumerate();
                match has_rigs {
                    true => sender.set_joints(now, entity(user, 0), joints)?,
                    false => joints.try_for_each(|(joint, state)| sender.update(now, entity(user, joint), state))?,
                }
            }
            sender.tick(now);
            anyhow::Ok(())
        })?;
        for (viewer, receiver) in (0..).map(ViewerId).zip(&mut self.receivers) {
            while let Some(packet) = timed(&mut seconds, || sender.packet(viewer))? {
                self.bytes += packet.len();
                receiver.receive(now, packet)?;
            }
            receiver.advance(now);
            receiver.packet(now).map(|ack| timed(&mut seconds, || sender.receive(now, viewer, ack))).transpose()?;
        }
        self.seconds.push(seconds);
        Ok(())
    }
}

fn entity(user: usize, joint: usize) -> EntityId {
    EntityId((user * forerun::MAX_JOINTS + joint) as u64)
}

pub fn run() -> Result<()> {
    let (settings, duration) = (Settings::new(TOLERANCE)?, TICK * TICKS);
    let mut people: Vec<_> = (0..USERS).map(|place| Person::new(place, USERS, duration.as_secs_f64())).collect();
    let mut track = |now: Time| people.iter_mut().map(|person| person.track(now.as_secs())).collect::<Vec<_>>();
    let (first, plain) = (track(Time::ZERO), Config::builder().replication(settings.replication.clone()).build()?);
    let mut servers = [Server::new(&settings.config()?, &first)?, Server::new(&plain, &first)?];
    for now in (1..=TICKS).map(|tick| Time::ZERO + TICK * tick) {
        let frames = track(now);
        servers.iter_mut().try_for_each(|server| server.tick(now, &frames))?;
    }

    println!("{USERS} people with a head and two hands, each of whom sees the rest, on a perfect link");
    println!("  {:28}{:>24}{:>24}", "", "ms a tick", "kB/s of payload each");
    let warm = servers.each_ref().map(|server| &server.seconds[WARM_TICKS as usize..]);
    for ((name, server), warm) in ["as rigs", "an entity for each joint"].iter().zip(&servers).zip(warm) {
        let rate = server.bytes as f64 / USERS as f64 / duration.as_secs_f64() / 1e3;
        println!("  {name:28}{:>24}{rate:24.1}", Spread::of(warm.iter().map(|seconds| 1e3 * seconds)));
    }
    println!("  Rigs take {} of the time.", Spread::of_ratio(warm[0], warm[1]));
    let room = Room { users: USERS, duration: Duration::from_secs(10), link: Link::default(), settings };
    println!("The whole example, with its tracked input, over the test link\n{}", room.run()?);
    Ok(())
}
