//! Checks and records streams: one receiver's calls, with the exact bits of its poses.
//!
//! ```text
//! stream verify           replay the recorded streams, then the one with a profile on every SIMD path of this CPU
//! stream expand FILE      write the recorded stream that has a profile with all its poses, for the bindings' tests
//! stream record FOLDER    simulate both streams afresh, and write them there
//! ```
//!
//! The recorded streams are in `crates/forerun/tests/fixtures`. Record them again only for a new wire version.
//!
//! To replay an expanded stream, make a receiver from `cars-v1.profile` and default settings, and follow the lines.
//! Each has under 4,000 characters, and times are in microseconds.
//!
//! | Line | Meaning |
//! | --- | --- |
//! | `packet TIME HEX` | Receive these bytes. None is refused. |
//! | `delay MICROSECONDS` | Set a fixed delay for every kind. |
//! | `frame TIME COUNT` | Advance. The next COUNT lines are its poses, in the order in which the receiver lists them. |
//! | `pose ENTITY ORIENTED STALE P P P Q Q Q Q V V V W W W` | A decimal id, and two flags that are 0 or 1. Then, in hexadecimal, the bits of the position (`f64`), and of the orientation, velocity and angular velocity (`f32`). Ignore Q if ORIENTED is 0. |
//! | `ack TIME HEX` | Ask for the acknowledgement, which is these bytes, or `-` if none is due. |
//!
//! To stay small, a recorded stream lists the poses of only a few frames. Every frame ends with `hash HEX`, the FNV-1a
//! hash of its pose lines and extra numbers.

#[path = "stream/pinned.rs"]
mod pinned;
#[path = "stream/recorded.rs"]
mod recorded;
#[path = "stream/traffic.rs"]
mod traffic;

use std::fs;
use std::process::ExitCode;
use std::time::Duration;

use forerun::{Config, Sender, Time, ViewerId};
use forerun_infer::Path;
use forerun_lab::{Channel, Link};

use self::recorded::{ALL, Result, Transcript, WITH_PROFILE};
use self::traffic::Traffic;

const VIEWER: ViewerId = ViewerId(1);
/// How far the receiver's clock is ahead of the sender's: more microseconds than 32 bits hold.
const CLOCK_OFFSET: Duration = Duration::from_micros(7_200_123_457);
/// With fewer than this share of updates on learned curves, a stream would say little about the network's kernels.
const LEAST_LEARNED: f64 = 0.33;

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("stream: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let write = |path: &str, text: String| Ok(fs::write(path, text).map_err(|error| format!("{path}: {error}"))?);
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["verify"] => verify(),
        ["expand", file] => write(file, WITH_PROFILE.replay()?.expanded),
        ["record", folder] => {
            ALL.iter().try_for_each(|stream| write(&format!("{folder}/{}", stream.name), record(&(stream.config)()?)?))
        }
        _ => Err("usage: stream verify | expand FILE | record FOLDER".into()),
    }
}

/// Ten seconds: five of prediction, then a delay that interpolates, an outage that goes stale, and the recovery.
fn record(config: &Config) -> Result<String> {
    let (mut sender, mut transcript, mut traffic) = (Sender::new(config), Transcript::new(config), Traffic::new());
    let link = Link::default().with_bursts(2.0).with_duplicates(0.02);
    let (mut down, mut up) = (Channel::new(link, 0), Channel::new(link, 1));
    sender.add_viewer(VIEWER);
    for frame in 0..600 {
        let now = Time::from_micros(frame * 1_000_000 / 60);
        while let Some((arrival, ack)) = up.next_arrival().zip(up.receive(now)) {
            sender.receive(arrival, VIEWER, &ack)?;
        }
        traffic.step(frame, now, &mut sender)?;
        if frame % 2 == 0 {
            sender.tick(now);
            down.link.loss = if (420..500).contains(&frame) { 1.0 } else { link.loss };
            while let Some(packet) = sender.packet(VIEWER)? {
                down.send(now, packet);
            }
        }

        while let Some((arrival, packet)) = down.next_arrival().zip(down.receive(now)) {
            transcript.packet(arrival + CLOCK_OFFSET, &packet)?;
        }
        if frame == 300 {
            transcript.delay(120_000);
        }
        transcript.frame(now + CLOCK_OFFSET);
        if let Some(ack) = transcript.ack(now + CLOCK_OFFSET) {
            up.send(now, &ack);
        }
    }
    Ok(transcript.text)
}

fn verify() -> Result<()> {
    println!("{}, which chooses {}:", std::env::consts::ARCH, Path::default().name());
    for stream in ALL {
        let poses = stream.replay()?.expanded.lines().filter(|line| line.starts_with("pose ")).count();
        println!("  {}: the same bits in {poses} poses", stream.name);
    }
    Path::available().try_for_each(verify_on)
}

fn verify_on(path: Path) -> Result<()> {
    let profile = recorded::profile()?;
    let (config, curves_made) = pinned::config(&profile, path)?;
    let transcript = Transcript::replay(&config, WITH_PROFILE.text);
    let transcript = transcript.map_err(|error| format!("on {}, {error}", path.name()))?;
    let (learned, updates) = (curves_made(), transcript.receiver.stats().entities.updates);
    if learned == 0 || (learned as f64) < LEAST_LEARNED * updates as f64 {
        return Err(format!("only {learned} of {updates} updates have learned curves").into());
    }
    println!("  {}: the same bits, with {learned} learned curves in {updates} updates", path.name());
    Ok(())
}
