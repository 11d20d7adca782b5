//! The server's end of tracked input.

use std::time::Duration;

use super::packet::{Body, InputHeader, KEPT, KeptFrame, MAX_BASELINE, Run, check};
use super::{Echo, echo_micros_between, echo_units, micros_between, timestamp};
use crate::methods::forecast::slew::SlewLimiter;
use crate::methods::forecast::{Forecast, Forecaster, InputError};
use crate::protocol::joints::sample::Frame;
use crate::protocol::wire::checksum;
use crate::protocol::wire::coder::Decoder;
use crate::values::state::MAX_POSITION;
use crate::values::stats::Average;
use crate::values::{State, Time};

/// The estimates of the clock and of the round trip are means over about this many packets.
const AVERAGED: u32 = 20;
/// Microseconds. A packet further than this from the expected time is stale, or the client's clock has restarted.
const MAX_CLOCK_ERROR: i64 = 1_000_000;
/// Microseconds. A longer round trip means that the echo is corrupt, so it is ignored.
const MAX_ROUND_TRIP: i64 = 5_000_000;
/// Microseconds. An echo names no frame that came longer ago, since the client may by now have another of its number.
const MAX_HELD: i64 = 150_000;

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
    body: Body,
    kept: Vec<KeptFrame>,
    /// The client's time of each of those, if it has come.
    times: [Option<Time>; KEPT],
    /// The newest frames in a row, and when they came.
    held: Option<(Run, Time)>,
    frames: Vec<Frame>,
}

impl InputReceiver {
    /// A receiver that feeds this forecaster.
    pub fn new(mut forecaster: Forecaster) -> Self {
        forecaster.reset();
        let points = forecaster.points();
        let (body, kept, frames) = (Body::new(points), KeptFrame::all(points), vec![Frame::default(); points]);
        Self {
            forecaster,
            clock: None,
            round_trip: Average::default(),
            body,
            kept,
            times: [None; KEPT],
            held: None,
            frames,
        }
    }

    /// Reads a packet that has just arrived. Frames that it already has are skipped. So are those of a packet that builds
    /// on frames that it lacks, as a new receiver does, until its next echo has reached the client.
    ///
    /// # Errors
    /// If the packet is damaged, is for another number of points, or is over a second out of step with the others. If
    /// none has been in step for a second, the receiver starts afresh from this one.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), InputError> {
        let mut decoder = Decoder::new(checksum::open(&[], packet).map_err(|_| InputError::Malformed)?);
        let (mut header, points) = (InputHeader::default(), self.forecaster.points());
        header.code(&mut decoder)?;
        if header.points != points {
            // A game disconnects for this, so a damaged header or one stray packet must not give it.
            let is_in_play = self.clock.is_some_and(|clock| now.micros_since(clock.last_received) <= MAX_CLOCK_ERROR);
            let mut is_whole = || {
                let (mut body, kept) = (Body::new(header.points), KeptFrame::all(header.points));
                header.baseline.count == 0 && read(&mut body, &mut decoder, &header, &kept).is_ok()
            };
            let mismatch = InputError::PointCount { sent: header.points, expected: points };
            return Err(if !is_in_play && is_whole() { mismatch } else { InputError::Malformed });
        }
        if header.baseline.count > 0 && check(header.baseline, &self.kept) != header.check {
            self.held = None;
            return Ok(());
        }
        read(&mut self.body, &mut decoder, &header, &self.kept)?;
        let sent = self.synchronise(now, header)?;
        self.take_frames(now, &header, sent);
        Ok(())
    }

    /// Keeps the frames that are new of those that have just been read, and gives them to the forecaster.
    fn take_frames(&mut self, now: Time, header: &InputHeader, sent: Time) {
        let (newest, mut count) = (self.times.iter().flatten().max().copied(), 0);
        for (sample, place) in self.body.frames(header).iter().zip(header.frames.places()) {
            let time = sent.plus_micros(sample.time.as_micros());
            count = if self.times[place] <= Some(time) { count + 1 } else { 0 };
            if self.times[place] >= Some(time) {
                continue;
            }
            (self.times[place], self.kept[place].stamp) =
                (Some(time), header.sent.wrapping_add(timestamp(sample.time)));
            self.kept[place].sample.copy_from(sample);
            sample.place(&mut self.frames);
            let present =
                sample.joints.iter().zip(&self.frames).enumerate().filter(|(_, (code, _))| code.layout.is_present());
            let states = present.map(|(point, (code, frame))| {
                let mut state =
                    State::at(frame.position.to_array().map(|metres| metres.clamp(-MAX_POSITION, MAX_POSITION)));
                state.orientation = code.layout.is_oriented.then(|| frame.orientation.into());
                (point, state)
            });
            // The only errors are for points that a later frame has already given, which is normal.
            _ = self.forecaster.observe(time, states);
        }
        if count > 0 && self.times[header.frames.newest % KEPT] >= newest {
            self.held = Some((Run { count: count.min(MAX_BASELINE), ..header.frames }, now));
        }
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
            (self.times, self.held) = ([None; KEPT], None);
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
            let round_trip = header.echo.map(|echo| echo_micros_between(echo, echo_units(now.as_micros())));
            if let Some(round_trip) = round_trip.filter(|micros| micros.abs() <= MAX_ROUND_TRIP) {
                self.round_trip.add(round_trip.max(0) as f64 / 1e6);
            }
        }
        Ok(sent)
    }

    /// Where each point will be when the result of a step at `now` reaches the client, or `None` for one never seen.
    pub fn forecast(&mut self, now: Time) -> &[Option<Forecast>] {
        let round_trip = self.round_trip().unwrap_or_default();
        let client_time = self.client_time(now);
        self.forecaster.forecast_round_trip(client_time, round_trip)
    }

    /// Where each point really was, `delay` before a packet that arrives at `now` was sent. This is what to show to other
    /// players.
    ///
    /// A delay of two of the client's packets and the jitter leaves nothing to guess. The default methods keep 0.7 s of a
    /// 90 Hz tracker, and the others at least 0.15 s.
    pub fn delayed(&mut self, now: Time, delay: Duration) -> &[Option<Forecast>] {
        let client_time = self.client_time(now);
        self.forecaster.forecast_all(client_time - delay, 0.0)
    }

    fn client_time(&mut self, now: Time) -> Time {
        self.clock.as_mut().map_or(now, |clock| {
            let transit = clock.slewed_transit.follow(now, clock.transit.get());
            clock.client_time(now, transit)
        })
    }

    /// What to send back with the result of the step at `now`, for
    /// [`InputSender::receive_echo`](super::InputSender::receive_echo).
    pub fn echo(&self, now: Time) -> Echo {
        let held = self.held.filter(|&(_, came)| now.micros_since(came) <= MAX_HELD).unwrap_or_default().0;
        let [low, middle, high, _] = echo_units(now.as_micros()).to_le_bytes();
        [low, middle, high, held.to_byte()]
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

fn read(
    body: &mut Body,
    decoder: &mut Decoder<'_>,
    header: &InputHeader,
    kept: &[KeptFrame],
) -> Result<(), InputError> {
    body.code(decoder, header, kept, false)?;
    if decoder.is_finished() { Ok(()) } else { Err(InputError::Malformed) }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::methods::forecast::InputSender;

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
            packet.truncate(packet.len() - checksum::LENGTH);
            let at = random.random_range(0..packet.len());
            packet[at] = [0, 0xff, random.random()][round % 3];
            checksum::seal(&[], &mut packet);
            accepted += usize::from(receiver.receive(now, &packet).is_ok());
            assert!(receiver.forecast(now).iter().flatten().all(|shown| shown.position.iter().all(|x| x.is_finite())));
        }
        assert!((500..9500).contains(&accepted), "{accepted}");
    }
}
