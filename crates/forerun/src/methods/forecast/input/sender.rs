//! The client's end of tracked input.

use std::borrow::Borrow;

use super::packet::{Body, InputHeader, KEPT, KeptFrame, MAX_AGE, MAX_FRAMES, NUMBERS, Run, check};
use super::{Echo, echo_micros_between, echo_units, timestamp};
use crate::methods::forecast::ForecastError;
use crate::methods::forecast::tracked_points::{check_count, check_sample};
use crate::protocol::joints::quantiser::{Fineness, Quantiser};
use crate::protocol::joints::sightings::JointState;
use crate::protocol::wire::checksum;
use crate::protocol::wire::coder::Encoder;
use crate::values::rig::HAS_RIGS;
use crate::values::{State, Time};

/// Each frame is sent in this many packets, so it is lost only if they all are.
const COPIES: u8 = 3;
/// Older frames are left out of a packet that would pass this many bytes. With its trailer it fits in any datagram.
const PACKET_BYTES: usize = 1198;
/// A tenth of a millimetre and 0.03°.
const EXACT: Fineness = Fineness { steps: [1e-4, 5e-4], hysteresis: 0.5, has_details: true };

/// Packs a client's tracked points for an [`InputReceiver`](super::InputReceiver).
///
/// [`observe`](Self::observe) each tracker frame and send what [`write_packet`](Self::write_packet) gives over any
/// unreliable channel. Packets may be lost, repeated or reordered. They are smaller once echoes come back.
#[derive(Clone, Debug)]
pub struct InputSender {
    quantiser: Quantiser,
    fineness: Fineness,
    /// Metres by which a bone must change before it is sent again.
    tolerance: f32,
    /// The newest frame, with whether it has points that are not yet on the grid, and which points have ever been given.
    states: Vec<Option<JointState>>,
    time: Time,
    is_open: bool,
    is_known: Vec<bool>,
    /// How many frames have been made. For each that is kept: its time, and how many more packets will have it.
    count: usize,
    kept: Vec<KeptFrame>,
    sendings: [(Time, u8); KEPT],
    body: Body,
    /// The server's latest clock, and when the client received it.
    echo: Option<(u32, Time)>,
    /// The frames that it then held, by their whole numbers.
    held: Run,
}

impl InputSender {
    /// A sender for this many points, which must be the number that the server's forecaster has. Positions keep 0.1 mm
    /// and orientations 0.03°.
    ///
    /// # Errors
    /// If the number is not from 1 to [`MAX_POINTS`](crate::forecast::MAX_POINTS).
    pub fn new(points: usize) -> Result<Self, ForecastError> {
        check_count(points)?;
        Ok(Self {
            quantiser: Quantiser::new(points),
            fineness: EXACT,
            tolerance: 0.0,
            states: vec![None; points],
            time: Time::from_micros(i64::MIN),
            is_open: false,
            is_known: vec![false; points],
            count: 0,
            kept: KeptFrame::all(points),
            sendings: [(Time::ZERO, 0); KEPT],
            body: Body::new(points),
            echo: None,
            held: Run::default(),
        })
    }

    /// A sender for a rig's joints, which keeps each within these metres and radians and sends only the rotations of
    /// bones. The server needs only the number of joints.
    ///
    /// # Errors
    /// If a tolerance is not from 0.0001 to 1.
    #[cfg(feature = "rigs")]
    pub fn for_rig(rig: &crate::values::Rig, metres: f32, radians: f32) -> Result<Self, ForecastError> {
        if let Some(tolerance) = [metres, radians].into_iter().find(|tolerance| !(0.0001..=1.0).contains(tolerance)) {
            return Err(ForecastError::Tolerance(tolerance));
        }
        let mut sender =
            Self { fineness: Fineness::within(metres, radians), tolerance: metres, ..Self::new(rig.joints().len())? };
        sender.quantiser.connect(rig.joints());
        Ok(sender)
    }

    /// Queues the points that the tracker saw at `time`, each with its index.
    ///
    /// # Errors
    /// The first sample that has an unknown index or a bad value, is earlier than the last frame, or repeats a point
    /// in it. Such samples are left out, and the rest are queued.
    pub fn observe(
        &mut self,
        time: Time,
        points: impl IntoIterator<Item = (usize, impl Borrow<State>)>,
    ) -> Result<(), ForecastError> {
        points.into_iter().map(|(point, state)| self.queue(point, time, state.borrow())).fold(Ok(()), Result::and)
    }

    fn queue(&mut self, point: usize, time: Time, state: &State) -> Result<(), ForecastError> {
        check_sample(self.states.len(), point, state)?;
        // If time goes back by more than a packet can span, the tracker's clock has restarted.
        if time > self.time || self.time.as_micros() - time.as_micros() > MAX_AGE {
            self.close_frame();
            self.time = time;
            self.states.fill(None);
        }
        if time < self.time || self.states[point].is_some() {
            return Err(ForecastError::OutOfOrder(point));
        }
        (self.states[point], self.is_known[point], self.is_open) = (Some(state.into()), true, true);
        Ok(())
    }

    /// Puts the newest frame on the grid. If it gets more points after that, it is sent again as another.
    fn close_frame(&mut self) {
        if !std::mem::take(&mut self.is_open) {
            return;
        }
        let places = [self.count % KEPT, (self.count + 1) % KEPT];
        let [last, new] = self.kept.get_disjoint_mut(places).expect("more than one frame is kept");
        if HAS_RIGS {
            self.quantiser.measure(&self.states, &|point| self.is_known[point], self.tolerance);
        }
        self.quantiser.quantise(&self.states, self.fineness, &last.sample.joints, &mut new.sample.joints);
        (new.stamp, self.sendings[places[1]], self.count) = (timestamp(self.time), (self.time, COPIES), self.count + 1);
    }

    /// Takes the echo that came with a result of the server's. Call it when that result is drawn, so that the round
    /// trip includes the wait for the screen.
    pub fn receive_echo(&mut self, now: Time, echo: Echo) {
        let (clock, held) = (u32::from_le_bytes(echo), Run::from_byte(echo[3]));
        let is_newer =
            |(last, seen): (u32, Time)| echo_micros_between(last, clock) > 0 || now.secs_since(seen).abs() > 1.0;
        if self.echo.is_none_or(is_newer) {
            let newest = self.count.checked_sub(self.count.wrapping_sub(held.newest) % NUMBERS);
            self.held = newest
                .filter(|&newest| newest >= held.count)
                .map_or_else(Run::default, |newest| Run { newest, ..held });
            self.echo = Some((clock, now));
        }
    }

    /// Replaces the contents of `packet` with the next packet. `now` is on the tracker's clock.
    ///
    /// It stays within 1,200 bytes unless the newest frame alone is larger, which takes over 100 points.
    pub fn write_packet(&mut self, now: Time, packet: &mut Vec<u8>) {
        self.close_frame();
        let is_recent = |place: usize| now.micros_since(self.sendings[place].0).abs() <= MAX_AGE;
        // The server must still have the baseline when this arrives, after frames that are on their way.
        let is_usable = self.count - self.held.newest + self.held.count < KEPT && self.held.places().all(is_recent);
        let held = if is_usable && self.held.count > 0 { self.held } else { Run::default() };
        let numbers = (held.newest + 1..=self.count).rev().take(MAX_FRAMES).map(|number| number % KEPT);
        let count = numbers.take_while(|&place| self.sendings[place].1 > 0 && is_recent(place)).count();
        let mut header = InputHeader {
            points: self.states.len(),
            sent: timestamp(now),
            echo: self.echo.map(|(clock, seen)| clock.wrapping_add(echo_units(now.micros_since(seen)))),
            frames: Run { newest: self.count, count },
            baseline: if count > 0 { held } else { Run::default() },
            check: check(held, &self.kept),
        };
        loop {
            packet.clear();
            let mut encoder = Encoder::new(packet);
            // Errors are for readers: these values are in range.
            _ = { header }.code(&mut encoder);
            _ = self.body.code(&mut encoder, &header, &self.kept, true);
            encoder.finish();
            match (header.frames.count, header.baseline.count) {
                _ if packet.len() <= PACKET_BYTES => break,
                (2.., _) => header.frames.count = (header.frames.count * PACKET_BYTES / packet.len()).max(1),
                (_, 1..) => header.baseline = Run::default(),
                _ => break,
            }
        }
        checksum::seal(&[], packet);
        self.sendings.iter_mut().for_each(|(_, copies)| *copies = copies.saturating_sub(1));
    }
}
