//! A Rust game of 1,000 weaving cars, as a library, so that C and C# can time it beside themselves in one process.
//!
//! Each of its calls does a whole batch in Rust, with Rust's types.

#![allow(unsafe_code, reason = "C calls by unmangled names")]

use std::hint::black_box;

use forerun::{Config, EntityId, Kind, Pose, Profile, Receiver, Sender, State, Time, ViewerId};

const CARS: usize = 1000;
const VIEWER: ViewerId = ViewerId(1);

/// Both ends, on a perfect link.
pub struct Game {
    sender: Sender,
    receiver: Receiver,
    /// x, z, the quaternion's y and w, the velocity's x and z, and the yaw rate.
    cars: Vec<[f64; 7]>,
    states: Vec<(EntityId, State)>,
    poses: Vec<(EntityId, Pose)>,
}

/// # Safety
/// `profile` leads to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn baseline_new(profile: *const u8, size: usize) -> Box<Game> {
    // SAFETY: as the caller promises.
    let profile = Profile::from_bytes(unsafe { std::slice::from_raw_parts(profile, size) }).unwrap();
    let config = Config::builder().profile(&profile).build().unwrap();
    let (mut sender, receiver) = (Sender::new(&config), Receiver::new(&config));
    sender.add_viewer(VIEWER);
    let cars = (0..CARS).map(|car| [(car % 32 * 15) as f64, (car / 32 * 15) as f64, 0.0, 1.0, 0.0, 0.0, 0.0]).collect();
    Box::new(Game { sender, receiver, cars, states: Vec::new(), poses: Vec::new() })
}

/// Moves the cars on by a sixtieth of a second, and lends them to the other side.
#[unsafe(no_mangle)]
pub extern "C" fn baseline_drive(game: &mut Game, now: f64) -> *const f64 {
    let is_first = game.states.is_empty();
    game.states.clear();
    for (id, car) in (0..).zip(&mut game.cars) {
        let phase = 1.5 * now + id as f64;
        let (yaw, rate) = (id as f64 + 0.5 * phase.sin(), 0.75 * phase.cos());
        let (vx, vz, (qy, qw)) = (-15.0 * yaw.sin(), -15.0 * yaw.cos(), (yaw / 2.0).sin_cos());
        *car = [car[0] + vx / 60.0, car[1] + vz / 60.0, qy, qw, vx, vz, rate];
        let state = State::at([car[0], 0.5, car[1]])
            .with_orientation([0.0, qy as f32, 0.0, qw as f32])
            .with_velocity([vx as f32, 0.0, vz as f32])
            .with_angular_velocity([0.0, rate as f32, 0.0])
            .with_inputs(&[rate as f32, 0.0]);
        if is_first {
            game.sender.spawn(Time::from_secs(now), EntityId(id), Kind::UNNAMED, &state).unwrap();
        }
        game.states.push((EntityId(id), state));
    }
    game.cars.as_flattened().as_ptr()
}

/// Gives the sender every state.
#[unsafe(no_mangle)]
pub extern "C" fn baseline_update(game: &mut Game, now: f64) {
    let now = Time::from_secs(now);
    for (entity, state) in &game.states {
        game.sender.update(now, *entity, state).unwrap();
    }
}

/// Ticks, and delivers the packets both ways.
#[unsafe(no_mangle)]
pub extern "C" fn baseline_carry(game: &mut Game, now: f64) {
    let now = Time::from_secs(now);
    game.sender.tick(now);
    while let Some(packet) = game.sender.packet(VIEWER).unwrap() {
        game.receiver.receive(now, packet).unwrap();
    }
    if let Some(ack) = game.receiver.packet(now) {
        game.sender.receive(now, VIEWER, ack).unwrap();
    }
}

/// Starts a frame.
#[unsafe(no_mangle)]
pub extern "C" fn baseline_advance(game: &mut Game, now: f64) {
    black_box(game.receiver.advance(Time::from_secs(now)));
}

/// Copies every pose into an array, and says how many there are.
#[unsafe(no_mangle)]
pub extern "C" fn baseline_poses(game: &mut Game) -> usize {
    game.poses.clear();
    game.poses.extend(game.receiver.poses());
    black_box(&game.poses).len()
}

/// Ends the game.
#[unsafe(no_mangle)]
pub extern "C" fn baseline_free(_game: Box<Game>) {}
