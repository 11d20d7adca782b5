//! The client's end of tracked input.

use std::borrow::Borrow;

use super::packet::{InputHeader, MAX_AGE, MAX_FRAMES, QuantisedPoint, seal, write_frame};
use super::{Echo, micros_between, timestamp};
use crate::methods::forecast::ForecastError;
use crate::methods::forecast::tracked_points::{check_count, check_sample};
use crate::values::{State, Time};

/// Each frame is sent in this many packets, so it is lost only if they all are.
const COPIES: u8 = 3;
/// Older frames are left out of a packet that would pass this many bytes. With its trailer it fits in any datagram.
const PACKET_BYTES: usize = 1198;

#[derive(Clone, Debug)]
struct QueuedFrame {
    time: Time,
    points: Vec<QuantisedPoint>,
    copies_left: u8,
}

/// Packs a client's tracked points for an [`InputReceiver`](super::InputReceiver).
///
/// [`observe`](Self::observe) each tracker frame and send what [`write_packet`](Self::write_packet) gives over any
/// unreliable channel. Packets may be lost, repeated or reordered. Positions keep 0.1 mm and orientations 0.03°.
#[derive(Clone, Debug)]
pub struct InputSender {
    /// Newest first.
    frames: Vec<QueuedFrame>,
    /// The server's latest timestamp, and when the client received it.
    echo: Option<(u32, Time)>,
}

impl InputSender {
    /// A sender for this many points, which must be the number that the server's forecaster has.
    ///
    /// # Errors
    /// If the number is not from 1 to [`MAX_POINTS`](crate::forecast::MAX_POINTS).
    pub fn new(points: usize) -> Result<Self, ForecastError> {
        check_count(points)?;
        let before_all = Time::from_micros(i64::MIN);
        let frame = QueuedFrame { time: before_all, points: vec![QuantisedPoint::default(); points], copies_left: 0 };
        Ok(Self { frames: vec![frame; MAX_FRAMES], echo: None })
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
        check_sample(self.frames[0].points.len(), point, state)?;
        // If time goes back by more than a packet can span, the tracker's clock has restarted.
        if time > self.frames[0].time || self.frames[0].time.as_micros() - time.as_micros() > MAX_AGE {
            self.frames.rotate_right(1);
            self.frames[0].time = time;
            self.frames[0].points.fill(QuantisedPoint::default());
        }
        let frame = &mut self.frames[0];
        if time < frame.time || frame.points[point].is_present() {
            return Err(ForecastError::OutOfOrder(point));
        }
        (frame.points[point], frame.copies_left) = (QuantisedPoint::new(state), COPIES);
        Ok(())
    }

    /// Takes the echo that came with a result of the server's. Call it when that result is drawn, so that the round
    /// trip includes the wait for the screen.
    pub fn receive_echo(&mut self, now: Time, echo: Echo) {
        let echo = u32::from_le_bytes(echo);
        let is_newer = |(last, seen): (u32, Time)| micros_between(last, echo) > 0 || now.secs_since(seen).abs() > 1.0;
        if self.echo.is_none_or(is_newer) {
            self.echo = Some((echo, now));
        }
    }

    /// Replaces the contents of `packet` with the next packet. `now` is on the tracker's clock.
    ///
    /// It stays within 1,200 bytes unless the newest frame alone is larger, which takes over 100 points.
    pub fn write_packet(&mut self, now: Time, packet: &mut Vec<u8>) {
        let echo = self.echo.map(|(echo, seen)| echo.wrapping_add(timestamp(now).wrapping_sub(timestamp(seen))));
        packet.clear();
        InputHeader { points: self.frames[0].points.len(), sent: timestamp(now), echo, frames: 0 }.write(packet);
        let count_at = packet.len() - 1;
        let mut newer: Option<&QueuedFrame> = None;
        let is_due =
            |frame: &&QueuedFrame| frame.copies_left > 0 && (now.as_micros() - frame.time.as_micros()).abs() <= MAX_AGE;
        for frame in self.frames.iter().take_while(is_due) {
            let (length, age) =
                (packet.len(), newer.map_or(now, |newer| newer.time).as_micros() - frame.time.as_micros());
            write_frame(packet, age, &frame.points, newer.map(|newer| newer.points.as_slice()));
            if packet.len() > PACKET_BYTES && newer.is_some() {
                packet.truncate(length);
                break;
            }
            packet[count_at] += 1;
            newer = Some(frame);
        }
        seal(packet);
        self.frames.iter_mut().for_each(|frame| frame.copies_left = frame.copies_left.saturating_sub(1));
    }
}
