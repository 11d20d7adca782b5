//! The recorded streams, and a receiver that writes down its calls and their results in the same form.

use std::error::Error;
use std::hash::Hasher;
use std::time::Duration;

use fnv::FnvHasher;
use forerun::{Config, Delay, Extra, Profile, Receiver, Replication, Time};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// One frame in this many has its poses listed, so that a difference can be read as well as detected.
const LISTED_EVERY: usize = 150;

pub struct Recorded {
    pub name: &'static str,
    pub text: &'static str,
    pub config: fn() -> Result<Config>,
}

pub const WITH_PROFILE: Recorded = Recorded {
    name: "wire-v2-profile.stream",
    text: include_str!("../../../forerun/tests/fixtures/wire-v2-profile.stream"),
    config: || Ok(Config::builder().profile(&profile()?).build()?),
};

pub const WITH_SAMPLE_NETWORKS: Recorded = Recorded {
    name: "wire-v2-samples.stream",
    text: include_str!("../../../forerun/tests/fixtures/wire-v2-samples.stream"),
    config: || {
        let profile = Profile::from_bytes(include_bytes!("../../../forerun/tests/fixtures/cars-v2.profile"))?;
        Ok(Config::builder().profile(&profile).build()?)
    },
};

pub const WITHOUT_PROFILE: Recorded = Recorded {
    name: "wire-v2-plain.stream",
    text: include_str!("../../../forerun/tests/fixtures/wire-v2-plain.stream"),
    config: || {
        let replication = Replication::default().extra(Extra::Smooth(0.05)).extra(Extra::Stepped);
        Ok(Config::builder().replication(replication).build()?)
    },
};

pub const ALL: [Recorded; 3] = [WITHOUT_PROFILE, WITH_PROFILE, WITH_SAMPLE_NETWORKS];

pub fn profile() -> Result<Profile> {
    Ok(Profile::from_bytes(include_bytes!("../../../forerun/tests/fixtures/cars-v1.profile"))?)
}

impl Recorded {
    /// Fails unless today's receiver gives every recorded pose and acknowledgement.
    pub fn replay(&self) -> Result<Transcript> {
        Ok(Transcript::replay(&(self.config)()?, self.text).map_err(|error| format!("{}: {error}", self.name))?)
    }
}

pub struct Transcript {
    pub receiver: Receiver,
    /// As it is recorded, with a hash in place of most poses.
    pub text: String,
    /// With every pose, and no hashes.
    pub expanded: String,
    frames: usize,
}

impl Transcript {
    pub fn new(config: &Config) -> Self {
        Self { receiver: Receiver::new(config), text: String::new(), expanded: String::new(), frames: 0 }
    }

    /// Makes the calls in `text`, and fails at the first line that does not come out the same.
    pub fn replay(config: &Config, text: &str) -> Result<Self> {
        let mut transcript = Self::new(config);
        let mut checked = 0;
        for (number, line) in (1..).zip(text.lines()) {
            if checked == transcript.text.len() {
                transcript.call(line).map_err(|error| format!("line {number}: {error}"))?;
            }
            let made = transcript.text[checked..].lines().next().unwrap_or_default();
            if made != line {
                return Err(format!("line {number} differs\n  recorded: {line}\n  replayed: {made}").into());
            }
            checked += made.len() + 1;
        }
        if checked < transcript.text.len() { Err("the stream ends within a frame".into()) } else { Ok(transcript) }
    }

    fn call(&mut self, line: &str) -> Result<()> {
        let time = |micros: &str| micros.parse().map(Time::from_micros);
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["packet", micros, packet] => self.packet(time(micros)?, &from_hex(packet).ok_or("bad hexadecimal")?)?,
            ["delay", micros] => self.delay(micros.parse()?),
            ["frame", micros, _] => self.frame(time(micros)?),
            ["ack", micros, _] => _ = self.ack(time(micros)?),
            _ => return Err("expected a packet, a delay, a frame or an ack".into()),
        }
        Ok(())
    }

    pub fn packet(&mut self, now: Time, packet: &[u8]) -> Result<()> {
        self.write(&format!("packet {} {}\n", now.as_micros(), to_hex(packet)));
        Ok(self.receiver.receive(now, packet)?)
    }

    pub fn delay(&mut self, micros: u64) {
        self.write(&format!("delay {micros}\n"));
        self.receiver.set_delay(Delay::Fixed(Duration::from_micros(micros)));
    }

    pub fn frame(&mut self, now: Time) {
        self.receiver.advance(now);
        self.write(&format!("frame {} {}\n", now.as_micros(), self.receiver.poses().count()));
        let (mut lines, mut hash) = (String::new(), FnvHasher::default());
        for (entity, pose) in self.receiver.poses() {
            let [oriented, stale] = [pose.orientation.is_some(), pose.stale].map(u8::from);
            let singles = pose.orientation.unwrap_or([0.0, 0.0, 0.0, 1.0]).into_iter();
            let singles = singles.chain(pose.velocity).chain(pose.angular_velocity);
            lines += &format!("pose {} {oriented} {stale}", entity.0);
            lines.extend(pose.position.map(|value| format!(" {:016x}", value.to_bits())));
            lines.extend(singles.map(|value| format!(" {:08x}", value.to_bits())));
            lines.push('\n');
            hash.write(pose.extras.map(f32::to_le_bytes).as_flattened());
        }
        hash.write(lines.as_bytes());
        self.frames += 1;
        self.expanded += &lines;
        if self.frames.is_multiple_of(LISTED_EVERY) {
            self.text += &lines;
        }
        self.text += &format!("hash {:016x}\n", hash.finish());
    }

    pub fn ack(&mut self, now: Time) -> Option<Vec<u8>> {
        let ack = self.receiver.packet(now).map(<[u8]>::to_vec);
        self.write(&format!("ack {} {}\n", now.as_micros(), ack.as_deref().map_or("-".into(), to_hex)));
        ack
    }

    fn write(&mut self, line: &str) {
        self.text += line;
        self.expanded += line;
    }
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}
