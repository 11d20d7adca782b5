//! The native half of `bindings/web/bench/batch.js`, which starts it and feeds it the states that WebAssembly gets.
//!
//! The arguments are a profile and the number of cars. Each frame on standard input is little-endian `f64`s: the time
//! in milliseconds, then for each car its position, orientation, velocity, angular velocity and three inputs. Each gets
//! a line in answer: the milliseconds that the four calls took, and the bytes sent so far.

use std::error::Error;
use std::hint::black_box;
use std::io::{Read, stdin};
use std::time::Instant;

use forerun::{Config, EntityId, Kind, Profile, Receiver, Sender, State, Time, ViewerId};

const NUMBERS: usize = 16;
const VIEWER: ViewerId = ViewerId(1);

fn state(numbers: &[f64]) -> State {
    fn singles<const N: usize>(numbers: &[f64]) -> [f32; N] {
        std::array::from_fn(|index| numbers[index] as f32)
    }
    State::at([numbers[0], numbers[1], numbers[2]])
        .with_orientation(singles(&numbers[3..]))
        .with_velocity(singles(&numbers[7..]))
        .with_angular_velocity(singles(&numbers[10..]))
        .with_inputs(&singles::<3>(&numbers[13..]))
}

fn timed(call: impl FnOnce() -> Result<(), Box<dyn Error>>) -> Result<f64, Box<dyn Error>> {
    let start = Instant::now();
    call().map(|()| 1000.0 * start.elapsed().as_secs_f64())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [profile, cars] = &arguments[..] else { return Err("usage: native_batch PROFILE CARS".into()) };
    let config = Config::builder().profile(&Profile::from_bytes(&std::fs::read(profile)?)?).build()?;
    let (mut sender, mut receiver) = (Sender::new(&config), Receiver::new(&config));
    sender.add_viewer(VIEWER);

    let (mut frame, mut poses) = (vec![0; 8 * (1 + NUMBERS * usize::from(cars.parse::<u16>()?))], Vec::new());
    while stdin().read_exact(&mut frame).is_ok() {
        let numbers: Vec<f64> = frame.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
        let now = Time::from_secs(numbers[0] / 1000.0);
        let states: Vec<_> = (0..).map(EntityId).zip(numbers[1..].chunks(NUMBERS).map(state)).collect();
        if now == Time::ZERO {
            states.iter().try_for_each(|(entity, state)| sender.spawn(now, *entity, Kind::UNNAMED, state))?;
        }

        let update = timed(|| Ok(states.iter().try_for_each(|(entity, state)| sender.update(now, *entity, state))?))?;
        let mut packets = Vec::new();
        let tick = timed(|| {
            sender.tick(now);
            while let Some(packet) = sender.packet(VIEWER)? {
                packets.push(packet.to_vec());
            }
            Ok(())
        })?;
        let receive = timed(|| Ok(packets.iter().try_for_each(|packet| receiver.receive(now, packet))?))?;
        let advance = timed(|| {
            black_box(receiver.advance(now));
            poses.clear();
            poses.extend(receiver.poses());
            black_box(&poses);
            Ok(())
        })?;
        if let Some(ack) = receiver.packet(now) {
            sender.receive(now, VIEWER, ack)?;
        }
        println!("{update} {tick} {receive} {advance} {}", sender.stats(VIEWER)?.bytes);
    }
    Ok(())
}
