//! How every peer rounds and draws extra numbers and channels.
//!
//! A smooth value or an angle is rounded to twice its tolerance, the coarsest step that keeps to it. A pulse is a
//! counter, so the next update makes up for a lost one.

use std::time::Duration;

use forerun::{Channel, MAX_EXTRAS, Time};
use forerun_lab::values::{Declarations, Place, Value, make_room_for_values};
use forerun_trace::{Trace, Track};

/// One track's values in whole steps. Angles do not wrap, so a steady turn is a straight line.
#[derive(Clone, Debug, Default)]
pub(super) struct Rounder {
    pub steps: Vec<i64>,
    /// The pulses up to this time have been counted.
    until: Option<Time>,
}

/// One track's values, as the receiver gets them.
#[derive(Clone, Debug)]
pub(super) struct Message {
    pub timestamp: Time,
    /// They were those of the message before until this time, so blending starts from here.
    pub still_until: Option<Time>,
    pub steps: Vec<i64>,
}

/// One track's messages, each with its arrival time.
pub(super) type Inbox = Vec<(Time, Message)>;

fn step(value: &Value) -> f64 {
    value.tolerance().map_or(1.0, |tolerance| 2.0 * f64::from(tolerance))
}

impl Rounder {
    /// Moves on to `time`.
    pub fn round(&mut self, values: &[Value], track: &Track, time: Time) {
        self.steps.resize(values.len(), 0);
        for (steps, value) in self.steps.iter_mut().zip(values) {
            *steps += if value.sort == Channel::Pulse {
                let pulses = value.pulses(track);
                let later = &pulses[pulses.partition_point(|pulse| Some(pulse.0) <= self.until)..];
                later.iter().take_while(|pulse| pulse.0 <= time).map(|pulse| pulse.1 as i64).sum()
            } else {
                (value.difference(value.at(track, time), *steps as f64 * step(value)) / step(value)).round() as i64
            };
        }
        self.until = self.until.max(Some(time));
    }
}

/// Adds the values to the frames of `shown`, which are `delay` late. There is an inbox for each track.
pub(super) fn draw(shown: &mut Trace, truth: &Trace, declared: &Declarations, inboxes: Vec<Inbox>, delay: Duration) {
    if declared.is_empty() {
        return;
    }
    make_room_for_values(shown, truth);
    for ((drawn, track), mut inbox) in shown.tracks.iter_mut().zip(&truth.tracks).zip(inboxes) {
        let values = declared.of_kind(&track.kind);
        let due = |(arrival, message): &(Time, Message)| (*arrival).max(message.timestamp + delay);
        inbox.sort_by_key(due);
        for (index, value) in values.iter().enumerate() {
            let is_its = |channel: &&mut forerun_trace::ChannelTrack| value.place == Place::Channel(channel.id);
            let Some(channel) = drawn.channels.iter_mut().find(is_its).filter(|channel| channel.is_pulse) else {
                continue;
            };
            let mut fired = 0;
            for together in inbox.chunk_by(|a, b| due(a) == due(b)) {
                let count = together.iter().map(|(_, message)| message.steps[index]).fold(fired, i64::max);
                channel.push(due(&together[0]), (count - std::mem::replace(&mut fired, count)) as f64);
            }
        }
        inbox.sort_by_key(|(arrival, _)| *arrival);
        blend(drawn, values, inbox, delay);
    }
}

/// A straight line between the messages on either side of each frame's time. With none after it, the values hold.
fn blend(drawn: &mut Track, values: &[Value], inbox: Inbox, delay: Duration) {
    let (mut inbox, mut held) = (inbox.into_iter().peekable(), Vec::<Message>::new());
    for row in &mut drawn.rows {
        while let Some((_, message)) = inbox.next_if(|(arrival, _)| *arrival <= row.time) {
            held.insert(held.partition_point(|other| other.timestamp <= message.timestamp), message);
        }
        let time = row.time - delay;
        let next = held.partition_point(|message| message.timestamp <= time);
        let Some(from) = held.get(next.saturating_sub(1)) else { continue };
        let to = held.get(next).unwrap_or(from);
        let start = to.still_until.map_or(from.timestamp, |until| until.max(from.timestamp));
        let along = (time.secs_since(start) / to.timestamp.secs_since(start).max(1e-9)).clamp(0.0, 1.0);
        let mut extras = [0.0; MAX_EXTRAS];
        for (index, value) in values.iter().enumerate() {
            let moved = value.tolerance().map_or(0.0, |_| along * (to.steps[index] - from.steps[index]) as f64);
            let number = value.difference((from.steps[index] as f64 + moved) * step(value), 0.0);
            match value.place {
                Place::Extra(extra) => {
                    extras[extra] = number as f32;
                    row.state = row.state.with_extras(&extras[..=extra]);
                }
                Place::Channel(id) => {
                    let channel = drawn.channels.iter_mut().find(|channel| channel.id == id && !channel.is_pulse);
                    channel.into_iter().for_each(|channel| channel.push(row.time, number));
                }
            }
        }
    }
}
