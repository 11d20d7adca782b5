//! The server's end of tracked input.

use std::time::Duration;

use super::packet::{InputHeader, MAX_AGE, MAX_FRAMES, QuantisedPoint, open, read_frame};
use super::{Echo, micros_between, timestamp};
use crate::methods::forecast::slew::SlewLimiter;
use crate::methods::forecast::{Forecast, Forecaster, InputError};
use crate::values::Time;
use crate::values::stats::Average;

/// The estimates of the clock and of the round trip are means over about this many packets.
const AVERAGED: u32 = 20;
/// Microseconds. A packet further than this from the expected time is stale, or the client's clock has restarted.
const MAX_CLOCK_ERROR: i64 = 1_000_000;
/// Microseconds. A longer round trip means that the echo is corrupt, so it is ignored.
const MAX_ROUND_TRIP: i64 = 5_000_000;

/// The client's clock, as the server sees it.
#[derive(Clone, Copy, Debug)]
struct ClientClock {
    /// The first packet's arrival time minus its send time, in microseconds. `transit` is relative to this.
    first_transit: i64,
    transit: Average<AVERAGED>,
    slewed_transit: SlewLimiter,
    newest_sent: Option<Time>,
    last_received: Time,
}

impl ClientClock {
    /// The time at which a packet that arrives now would have been sent.
    fn client_time(&self, now: Time, transit: f64) -> Time {
        Time::from_micros(now.as_micros() - self.first_transit - (transit * 1e6) as i64)
    }
}

/// One client's tracked points on the server, forecast by that client's own round trip.
///
/// Give it each packet from the client's [`InputSender`](super::InputSender). At each step of the simulation call
/// [`forecast`](Self::forecast), and send [`echo`](Self::echo) back with the result. All times are on the server's
/// clock, which need not agree with the client's.
#[derive(Clone, Debug)]
pub struct InputReceiver {
    forecaster: Forecaster,
    clock: Option<ClientClock>,
    round_trip: Average<AVERAGED>,
    /// The frames of the packet being read, newest first.
    frames: Vec<QuantisedPoint>,
}

impl InputReceiver {
    /// A receiver that feeds this forecaster.
    pub fn new(mut forecaster: Forecaster) -> Self {
        forecaster.reset();
        let frames = vec![QuantisedPoint::default(); MAX_FRAMES * forecaster.points()];
        Self { forecaster, clock: None, round_trip: Average::default(), frames }
    }

    /// Reads a packet that has just arrived. Frames that it already has are skipped.
    ///
    /// # Errors
    /// If the packet is damaged, is for another number of points, or is over a second out of step with the others. If
    /// none has been in step for a second, the receiver starts afresh from this one.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), InputError> {
        let (header, body) = InputHeader::read(open(packet)?)?;
        let points = self.forecaster.points();
        if header.points != points {
            // A game disconnects for this, so a damaged header or one stray packet must not give it.
            let is_in_play = self.clock.is_some_and(|clock| now.micros_since(clock.last_received) <= MAX_CLOCK_ERROR);
            let is_whole = || {
                read_frames(body, &mut vec![QuantisedPoint::default(); header.frames * header.points], header.points)
                    .is_ok()
            };
            let mismatch = InputError::PointCount { sent: header.points, expected: points };
            return Err(if !is_in_play && is_whole() { mismatch } else { InputError::Malformed });
        }
        let ages = read_frames(body, &mut self.frames[..header.frames * points], points)?;
        let sent = self.synchronise(now, header)?;
        for (frame, age) in self.frames.chunks(points).zip(ages).take(header.frames).rev() {
            let samples = frame.iter().enumerate().filter_map(|(index, point)| Some((index, point.state()?)));
            // Decoded samples are always in range. So the only errors are for frames that an earlier packet already
            // delivered, which is normal.
            let _ = self.forecaster.observe(Time::from_micros(sent.as_micros() - age), samples);
        }
        Ok(())
    }

    /// Updates the estimates of the clock and the round trip. Returns the packet's send time, unwrapped from its 32
    /// bits.
    fn synchronise(&mut self, now: Time, header: InputHeader) -> Result<Time, InputError> {
        let expected = |clock: &ClientClock| clock.client_time(now, clock.transit.get());
        let early = |clock: &ClientClock| micros_between(timestamp(expected(clock)), header.sent);
        if let Some(clock) = self.clock.filter(|clock| early(clock).abs() > MAX_CLOCK_ERROR) {
            if (now.as_micros() - clock.last_received.as_micros()).abs() <= MAX_CLOCK_ERROR {
                return Err(InputError::OutOfStep);
            }
            self.clock = None;
            self.forecaster.reset();
        }
        let clock = self.clock.get_or_insert(ClientClock {
            first_transit: now.as_micros() - i64::from(header.sent),
            transit: Average::default(),
            slewed_transit: SlewLimiter::default(),
            newest_sent: None,
            last_received: now,
        });
        let sent = Time::from_micros(expected(clock).as_micros() + early(clock));
        // A repeated or overtaken packet brings nothing new, so its delay does not count.
        if clock.newest_sent < Some(sent) {
            (clock.newest_sent, clock.last_received) = (Some(sent), now);
            clock.transit.add((now.micros_since(sent) - clock.first_transit) as f64 / 1e6);
            let round_trip = header.echo.map(|echo| micros_between(echo, timestamp(now)));
            if let Some(round_trip) = round_trip.filter(|micros| micros.abs() <= MAX_ROUND_TRIP) {
                self.round_trip.add(round_trip.max(0) as f64 / 1e6);
            }
        }
        Ok(sent)
    }

    /// Where each point will be when the result of a step at `now` reaches the client, or `None` for one never seen.
    pub fn forecast(&mut self, now: Time) -> &[Option<Forecast>] {
        let round_trip = self.round_trip().unwrap_or_default();
        let client_time = self.clock.as_mut().map_or(now, |clock| {
            let transit = clock.slewed_transit.follow(now, clock.transit.get());
            clock.client_time(now, transit)
        });
        self.forecaster.forecast_round_trip(client_time, round_trip)
    }

    /// What to send back with the result of the step at `now`, for
    /// [`InputSender::receive_echo`](super::InputSender::receive_echo).
    pub fn echo(&self, now: Time) -> Echo {
        timestamp(now).to_le_bytes()
    }

    /// The mean round trip, once an echo has come back.
    pub fn round_trip(&self) -> Option<Duration> {
        (!self.round_trip.is_empty()).then(|| Duration::from_secs_f64(self.round_trip.get().max(0.0)))
    }

    /// Forgets every sample, as [`Forecaster::reset`] does. Frames that are still on their way will be read.
    pub fn reset(&mut self) {
        self.forecaster.reset();
    }
}

/// Decodes the frames, and gives the microseconds by which each precedes the packet.
fn read_frames(mut body: &[u8], frames: &mut [QuantisedPoint], points: usize) -> Result<[i64; MAX_FRAMES], InputError> {
    let (mut ages, mut age, mut newer) = ([0; MAX_FRAMES], 0, None);
    for (points, slot) in frames.chunks_mut(points).zip(&mut ages) {
        let step;
        (step, body) = read_frame(body, points, newer)?;
        age += step;
        if age.abs() > MAX_AGE {
            return Err(InputError::Malformed);
        }
        (*slot, newer) = (age, Some(&*points));
    }
    if body.is_empty() { Ok(ages) } else { Err(InputError::Malformed) }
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
