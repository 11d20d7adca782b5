//! Joins a server and its clients by simulated links, in virtual time, and measures them.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use forerun::{Kind, State, Time};
use forerun_lab::{Channel, Link};
use glam::{DVec3, Quat, Vec3};

use crate::{BUFFER, Client, DELAY, Person, Server, Settings, TICK};

/// Frames in a tick.
const FRAMES: u32 = 3;
/// Nothing is measured before this.
const WARM_UP: Duration = Duration::from_secs(2);
/// Bytes of UDP and IPv4.
const HEADERS: usize = 28;

/// A session to play.
#[derive(Clone, Debug)]
pub struct Room {
    /// How many people.
    pub users: usize,
    /// How long they are measured for.
    pub duration: Duration,
    /// Each one's, both ways.
    pub link: Link,
    /// For both ends.
    pub settings: Settings,
}

/// What a session cost, and how well it was drawn.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Bytes a second on the wire, for the user with the most: down, and up.
    pub rates: [f64; 2],
    /// The mean bytes in a packet of input.
    pub input_packet: f64,
    /// Metres from each drawn joint to the person's true one, in the world: mean, 99th percentile and worst.
    pub errors: [f64; 3],
    /// From a movement to the others' screens.
    pub lag: Duration,
    /// What the server spends in a tick: on reading packets, and on making them.
    pub server_times: [Duration; 2],
}

struct User {
    person: Person,
    client: Client,
    /// Down, then input, then acknowledgements.
    channels: [Channel; 3],
    /// On the wire: down, and up.
    bytes: [usize; 2],
}

impl Room {
    /// Plays it.
    pub fn run(&self) -> Result<Report> {
        let (mut server, mut users, end) = (Server::new(&self.settings)?, Vec::new(), WARM_UP + self.duration);
        for place in 0..self.users {
            let person = Person::new(place, self.users, end.as_secs_f64());
            server.join(Time::ZERO, &person.body)?;
            let channels = [0, 1, 2].map(|way| Channel::new(self.link, 3 * place as u64 + way));
            users.push(User { person, client: Client::new(&self.settings)?, channels, bytes: [0; 2] });
        }
        let (mut times, mut errors, mut input_bytes) = ([Duration::ZERO; 2], Vec::new(), 0);
        let [first, last] = [WARM_UP, end].map(|time| FRAMES * time.div_duration_f64(TICK) as u32);
        for frame in 0..last {
            let now = Time::ZERO + TICK * frame / FRAMES;
            if frame == first {
                (times, input_bytes) = Default::default();
                users.iter_mut().for_each(|user| user.bytes = [0; 2]);
            }
            timed(&mut times[0], || read(&mut server, &mut users, now))?;
            if frame % FRAMES == 0 {
                timed(&mut times[1], || {
                    server.tick(now, |user, echo, packet| users[user].post(now, &[&echo, packet].concat()))
                })?;
            }
            for user in &mut users {
                input_bytes += user.frame(now)?;
            }
            if frame >= first {
                self.score(&users, frame as usize % self.users, &mut errors)?;
            }
        }
        errors.sort_unstable_by(f64::total_cmp);
        let (count, seconds) = (errors.len(), self.duration.as_secs_f64());
        Ok(Report {
            rates: [0, 1].map(|way| users.iter().map(|user| user.bytes[way]).max().unwrap_or(0) as f64 / seconds),
            input_packet: input_bytes as f64 / f64::from(last - first) / self.users as f64,
            errors: [errors.iter().sum::<f64>() / count as f64, errors[count * 99 / 100], errors[count - 1]],
            lag: self.link.latency + BUFFER + DELAY,
            server_times: times.map(|time| time * FRAMES / (last - first)),
        })
    }

    /// Adds the error of each joint that one viewer draws.
    fn score(&self, users: &[User], viewer: usize, errors: &mut Vec<f64>) -> Result<()> {
        let receiver = &users[viewer].client.receiver;
        let moved =
            receiver.drawn_time(Kind::UNNAMED).context("a viewer has heard nothing")? - BUFFER - self.link.latency;
        for (id, User { person, .. }) in users.iter().enumerate().filter(|&(id, _)| id != viewer) {
            let entity = forerun::EntityId(id as u64);
            let pose = receiver.pose(entity).context("a viewer does not draw everyone")?;
            let body = State::at(pose.position).with_orientation(pose.orientation.unwrap_or(Quat::IDENTITY.into()));
            for (drawn, truth) in receiver.joints(entity).iter().zip(person.truth(moved.as_secs())) {
                let drawn = Vec3::from(drawn.context("a viewer lacks a joint")?.position).as_dvec3();
                errors.push(in_world(&body, drawn).distance(in_world(&person.body, truth.position.into())));
            }
        }
        Ok(())
    }
}

impl User {
    fn post(&mut self, now: Time, datagram: &[u8]) {
        self.bytes[0] += datagram.len() + HEADERS;
        self.channels[0].send(now, datagram);
    }

    /// Gives the bytes of its packet of input.
    fn frame(&mut self, now: Time) -> Result<usize> {
        let [down, inputs, acks] = &mut self.channels;
        while let Some(datagram) = down.receive(now) {
            let (echo, packet) = datagram.split_first_chunk().context("a datagram has no echo")?;
            self.client.receive(now, *echo, packet)?;
        }
        let (input, ack) = self.client.frame(now, &self.person.track(now.as_secs()))?;
        for (channel, packet) in [(inputs, Some(input)), (acks, ack)] {
            self.bytes[1] += packet.map_or(0, |packet| packet.len() + HEADERS);
            packet.into_iter().for_each(|packet| _ = channel.send(now, packet));
        }
        Ok(input.len())
    }
}

/// Gives the server each packet that has come by `now`, with the time at which it came.
fn read(server: &mut Server, users: &mut [User], now: Time) -> Result<()> {
    for (id, User { channels: [_, inputs, acks], .. }) in users.iter_mut().enumerate() {
        while let Some((came, packet)) = inputs.next_arrival().zip(inputs.receive(now)) {
            server.receive_input(came, id, &packet)?;
        }
        while let Some(packet) = acks.receive(now) {
            server.receive(now, id, &packet)?;
        }
    }
    Ok(())
}

fn in_world(body: &State, joint: DVec3) -> DVec3 {
    DVec3::from(body.position) + body.orientation.map_or(Quat::IDENTITY, Quat::from_array).as_dquat() * joint
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    *total += start.elapsed();
    result
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([down, up], [mean, p99, worst]) =
            (self.rates.map(|rate| rate / 1e3), self.errors.map(|error| error * 1e3));
        let [reading, ticking] = self.server_times.map(|time| time.as_secs_f64() * 1e3);
        writeln!(f, "On the wire   {down:.1} kB/s down and {up:.1} up, for the user with the most")?;
        writeln!(f, "Input         {:.0} bytes a packet", self.input_packet)?;
        writeln!(f, "Error         mean {mean:.1} mm, 99th percentile {p99:.1}, worst {worst:.0}")?;
        writeln!(f, "Drawn         {DELAY:?} behind the server, and {:?} behind the person", self.lag)?;
        write!(f, "Server        {ticking:.1} ms a tick, and {reading:.1} more to read packets")
    }
}
