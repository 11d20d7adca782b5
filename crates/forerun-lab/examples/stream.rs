//! Records one receiver's calls with the exact bits of its poses, so that other CPUs and bindings can be held to them.
//!
//! ```text
//! stream record PROFILE STREAM    simulate cars on a lossy link, and write the stream
//! stream verify PROFILE STREAM    replay it as a game would, then on every SIMD path that this CPU has
//! ```
//!
//! PROFILE is `crates/forerun/tests/fixtures/cars-v1.profile`. To replay a stream, make a receiver from that profile
//! and default settings, and follow the lines. Each has under 4,000 characters, and times are in microseconds.
//!
//! | Line | Meaning |
//! | --- | --- |
//! | `packet TIME HEX` | Receive these bytes. None is refused. |
//! | `delay MICROSECONDS` | Set a fixed delay for every kind. |
//! | `frame TIME COUNT` | Advance. The next COUNT lines are its poses, in the order in which the receiver lists them. |
//! | `pose ENTITY ORIENTED STALE P P P Q Q Q Q V V V W W W` | A decimal id, and two flags that are 0 or 1. Then, in hexadecimal, the bits of the position (`f64`), and of the orientation, velocity and angular velocity (`f32`). Ignore Q if ORIENTED is 0. |
//! | `ack TIME HEX` | Ask for the acknowledgement, which is these bytes, or `-` if none is due. |

#[path = "stream/pinned.rs"]
mod pinned;
#[path = "stream/traffic.rs"]
mod traffic;
#[path = "stream/transcript.rs"]
mod transcript;

use std::error::Error;
use std::fs;
use std::process::ExitCode;
use std::time::Duration;

use forerun::{Config, Profile, Sender, Time, ViewerId};
use forerun_infer::Path;
use forerun_lab::{Channel, Link};

use self::traffic::Traffic;
use self::transcript::Transcript;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const VIEWER: ViewerId = ViewerId(1);
/// How far the receiver's clock is ahead of the sender's: more microseconds than 32 bits hold.
const CLOCK_OFFSET: Duration = Duration::from_micros(7_200_123_457);
/// With fewer than this share of updates on learned curves, a stream would say little about the network's kernels.
const LEAST_LEARNED: f64 = 0.33;

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("stream: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let usage = "usage: stream record|verify PROFILE STREAM";
    let [verb, profile, stream] = std::env::args().skip(1).collect::<Vec<_>>().try_into().map_err(|_| usage)?;
    let profile = Profile::from_bytes(&fs::read(&profile).map_err(|error| format!("{profile}: {error}"))?)?;
    let naming_stream = |error| format!("{stream}: {error}");
    match verb.as_str() {
        "record" => {
            let text = record(&profile)?;
            verify_on(Path::default(), &profile, &text)?;
            Ok(fs::write(&stream, text).map_err(naming_stream)?)
        }
        "verify" => verify(&profile, &fs::read_to_string(&stream).map_err(naming_stream)?),
        _ => Err(usage.into()),
    }
}

/// Ten seconds: five of prediction, then a delay that interpolates, an outage that goes stale, and the recovery.
fn record(profile: &Profile) -> Result<String> {
    let config = Config::builder().profile(profile).build()?;
    let (mut sender, mut transcript, mut traffic) = (Sender::new(&config), Transcript::new(&config), Traffic::new());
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

fn verify(profile: &Profile, text: &str) -> Result<()> {
    Transcript::replay(&Config::builder().profile(profile).build()?, text)?;
    let poses = text.lines().filter(|line| line.starts_with("pose ")).count();
    println!("{}, which chooses {}: the same bits in {poses} poses", std::env::consts::ARCH, Path::default().name());
    Path::available().try_for_each(|path| verify_on(path, profile, text))
}

fn verify_on(path: Path, profile: &Profile, text: &str) -> Result<()> {
    let (config, curves_made) = pinned::config(profile, path)?;
    let transcript = Transcript::replay(&config, text).map_err(|error| format!("on {}, {error}", path.name()))?;
    let (learned, updates) = (curves_made(), transcript.receiver.stats().entities.updates);
    if learned == 0 || (learned as f64) < LEAST_LEARNED * updates as f64 {
        return Err(format!("only {learned} of {updates} updates have learned curves").into());
    }
    println!("  {}: the same bits, with {learned} learned curves in {updates} updates", path.name());
    Ok(())
}
