//! A receiver that writes down its calls and their results, as the lines of a stream.

use std::time::Duration;

use forerun::{Config, Delay, Receiver, Time};

use crate::Result;

pub struct Transcript {
    pub receiver: Receiver,
    pub text: String,
}

impl Transcript {
    pub fn new(config: &Config) -> Self {
        Self { receiver: Receiver::new(config), text: String::new() }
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
        self.text += &format!("packet {} {}\n", now.as_micros(), to_hex(packet));
        Ok(self.receiver.receive(now, packet)?)
    }

    pub fn delay(&mut self, micros: u64) {
        self.text += &format!("delay {micros}\n");
        self.receiver.set_delay(Delay::Fixed(Duration::from_micros(micros)));
    }

    pub fn frame(&mut self, now: Time) {
        self.receiver.advance(now);
        self.text += &format!("frame {} {}\n", now.as_micros(), self.receiver.poses().count());
        for (entity, pose) in self.receiver.poses() {
            let [oriented, stale] = [pose.orientation.is_some(), pose.stale].map(u8::from);
            let singles = pose.orientation.unwrap_or([0.0, 0.0, 0.0, 1.0]).into_iter();
            let singles = singles.chain(pose.velocity).chain(pose.angular_velocity);
            self.text += &format!("pose {} {oriented} {stale}", entity.0);
            self.text.extend(pose.position.map(|value| format!(" {:016x}", value.to_bits())));
            self.text.extend(singles.map(|value| format!(" {:08x}", value.to_bits())));
            self.text.push('\n');
        }
    }

    pub fn ack(&mut self, now: Time) -> Option<Vec<u8>> {
        let ack = self.receiver.packet(now).map(<[u8]>::to_vec);
        self.text += &format!("ack {} {}\n", now.as_micros(), ack.as_deref().map_or("-".into(), to_hex));
        ack
    }
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}
