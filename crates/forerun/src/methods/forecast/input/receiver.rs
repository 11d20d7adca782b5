//! The server's end of tracked input.

use std::time::Duration;

use super::packet::{Header, MAX_AGE, MAX_FRAMES, Point, open, read_frame};
use super::{Echo, between, stamp};
use crate::methods::forecast::slew::Slew;
use crate::methods::forecast::{Forecast, Forecaster, InputError};
use crate::values::Time;

/// How much one packet moves the estimates of the clock and of the round trip.
const SMOOTHING: f64 = 0.05;
/// Microseconds. A packet further than this from the expected time is stale, or the client's clock has restarted.
const IN_STEP: i64 = 1_000_000;
/// Microseconds. A longer round trip is a damaged echo.
const LONGEST_ROUND_TRIP: i64 = 5_000_000;

/// A running mean that weighs its first values evenly.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    seconds: f64,
    count: u32,
}

impl Mean {
    fn add(&mut self, micros: i64) {
        self.count = self.count.saturating_add(1);
        self.seconds += SMOOTHING.max(1.0 / f64::from(self.count)) * (micros as f64 / 1e6 - self.seconds);
    }
}

/// The client's clock, as the server sees it.
#[derive(Clone, Copy, Debug)]
struct Clock {
    /// Microseconds from the first packet's own time to its arrival. `transit` is relative to it.
    first_transit: i64,
    transit: Mean,
    shown_transit: Slew,
    newest_sent: Option<Time>,
    heard: Time,
}

impl Clock {
    /// The time at which a packet that arrives now would have been sent.
    fn client_time(&self, now: Time, transit: f64) -> Time {
        Time::from_micros(now.as_micros() - self.first_transit - (transit * 1e6) as i64)
    }
}

/// One client's tracked points on the server, forecast by that client's own round trip.
///
/// Give it each packet from the client's [`InputSender`](super::InputSender). At each step of the simulation call
/// [`forecast`](Self::forecast), and send [`echo`](Self::echo) back with the result. All times are on the server's clock,
/// which need not agree with the client's.
#[derive(Clone, Debug)]
pub struct InputReceiver {
    forecaster: Forecaster,
    clock: Option<Clock>,
    round_trip: Mean,
    /// The frames of the packet being read, newest first.
    frames: Vec<Point>,
}

impl InputReceiver {
    /// A receiver that feeds this forecaster.
    pub fn new(mut forecaster: Forecaster) -> Self {
        forecaster.reset();
        let frames = vec![Point::default(); MAX_FRAMES * forecaster.points()];
        Self { forecaster, clock: None, round_trip: Mean::default(), frames }
    }

    /// Reads a packet that has just arrived. Frames that it already has are skipped.
    ///
    /// # Errors
    /// If the packet is damaged, is for another number of points, or is over a second out of step with the others. If
    /// none has been in step for a second, the receiver starts afresh from this one.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), InputError> {
        let (header, body) = Header::read(open(packet)?)?;
        let points = self.forecaster.points();
        if header.points != points {
            return Err(InputError::PointCount { sent: header.points, expected: points });
        }
        let ages = self.read_frames(body, header.frames)?;
        let sent = self.synchronise(now, header)?;
        for (frame, age) in self.frames.chunks(points).zip(ages).take(header.frames).rev() {
            let samples = frame.iter().enumerate().filter_map(|(index, point)| Some((index, point.state()?)));
            // Decoded samples are in range, so the only refusals are of the repeats that every packet carries.
            let _ = self.forecaster.observe(Time::from_micros(sent.as_micros() - age), samples);
        }
        Ok(())
    }

    /// Decodes the frames, and gives the microseconds by which each precedes the packet.
    fn read_frames(&mut self, mut body: &[u8], count: usize) -> Result<[i64; MAX_FRAMES], InputError> {
        let (mut ages, mut age, mut above) = ([0; MAX_FRAMES], 0, None);
        for (points, slot) in self.frames.chunks_mut(self.forecaster.points()).zip(&mut ages).take(count) {
            let step;
            (step, body) = read_frame(body, points, above)?;
            age += step;
            if age.abs() > MAX_AGE {
                return Err(InputError::Malformed);
            }
            (*slot, above) = (age, Some(&*points));
        }
        if body.is_empty() { Ok(ages) } else { Err(InputError::Malformed) }
    }

    /// Updates the clock and the round trip, and gives the packet's time in full.
    fn synchronise(&mut self, now: Time, header: Header) -> Result<Time, InputError> {
        let expected = |clock: &Clock| clock.client_time(now, clock.transit.seconds);
        let early = |clock: &Clock| between(stamp(expected(clock)), header.sent);
        if let Some(clock) = self.clock.filter(|clock| early(clock).abs() > IN_STEP) {
            if (now.as_micros() - clock.heard.as_micros()).abs() <= IN_STEP {
                return Err(InputError::OutOfStep);
            }
            self.clock = None;
            self.forecaster.reset();
        }
        let clock = self.clock.get_or_insert(Clock {
            first_transit: now.as_micros() - i64::from(header.sent),
            transit: Mean::default(),
            shown_transit: Slew::default(),
            newest_sent: None,
            heard: now,
        });
        let sent = Time::from_micros(expected(clock).as_micros() + early(clock));
        // A repeated or overtaken packet brings nothing new, so its delay does not count.
        if clock.newest_sent < Some(sent) {
            (clock.newest_sent, clock.heard) = (Some(sent), now);
            clock.transit.add(now.as_micros() - sent.as_micros() - clock.first_transit);
            let round_trip = header.echo.map(|echo| between(echo, stamp(now)));
            if let Some(round_trip) = round_trip.filter(|micros| micros.abs() <= LONGEST_ROUND_TRIP) {
                self.round_trip.add(round_trip.max(0));
            }
        }
        Ok(sent)
    }

    /// Where each point will be when the result of a step at `now` reaches the client, or `None` for one never seen.
    pub fn forecast(&mut self, now: Time) -> &[Option<Forecast>] {
        let round_trip = self.round_trip().unwrap_or_default();
        let client_time = self.clock.as_mut().map_or(now, |clock| {
            let transit = clock.shown_transit.follow(now, clock.transit.seconds);
            clock.client_time(now, transit)
        });
        self.forecaster.forecast_round_trip(client_time, round_trip)
    }

    /// What to send back with the result of the step at `now`, for [`InputSender::receive_echo`](super::InputSender::receive_echo).
    pub fn echo(&self, now: Time) -> Echo {
        stamp(now).to_le_bytes()
    }

    /// The mean round trip, once an echo has come back.
    pub fn round_trip(&self) -> Option<Duration> {
        (self.round_trip.count > 0).then(|| Duration::from_secs_f64(self.round_trip.seconds.max(0.0)))
    }

    /// Forgets every sample, as [`Forecaster::reset`] does. Frames that are still on their way will be read.
    pub fn reset(&mut self) {
        self.forecaster.reset();
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::packet::seal;
    use super::*;
    use crate::methods::forecast::InputSender;
    use crate::values::State;

    #[test]
    fn nonsense_under_a_good_checksum_is_refused_or_gives_finite_poses() {
        let mut sender = InputSender::new(6).unwrap();
        let mut receiver = InputReceiver::new(Forecaster::builder(6).build().unwrap());
        let (mut random, mut packet, mut accepted) = (ChaCha8Rng::seed_from_u64(1), Vec::new(), 0);
        for round in 0..10_000 {
            let now = Time::from_millis(5 * round as i64);
            let state = State::at([now.as_secs(), 1.0, 0.0]).with_orientation([0.0, 0.6, 0.0, 0.8]);
            sender.observe(now, (0..5).map(|point| (point, state))).unwrap();
            sender.receive_echo(now, receiver.echo(now));
            sender.write_packet(now, &mut packet);
            packet.truncate(open(&packet).unwrap().len());
            let at = random.random_range(0..packet.len());
            packet[at] = [0, 0xff, random.random()][round % 3];
            seal(&mut packet);
            accepted += usize::from(receiver.receive(now, &packet).is_ok());
            assert!(receiver.forecast(now).iter().flatten().all(|shown| shown.position.iter().all(|x| x.is_finite())));
        }
        assert!((500..9500).contains(&accepted), "{accepted}");
    }
}
