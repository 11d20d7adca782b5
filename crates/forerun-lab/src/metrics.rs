//! Error against the recorded truth, and what it cost.
//!
//! Only stretches of three rows or more are scored, and not their first quarter of a second, in which no update can
//! have arrived. The truth between two rows is their linear blend.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use forerun::{State, Time};
use forerun_trace::{OrientationColumns, Row, Trace, Track};
use glam::{DVec3, Quat, Vec3};
use serde::Serialize;

use crate::off_path::{NOTICED_M, off_path};
use crate::replay::SILENCE_MARGIN;
use crate::{FRAME_RATE, Outcome};

const WARM_UP: Duration = Duration::from_millis(250);
/// Bytes of UDP and IPv4 headers on each packet.
pub const UDP_IP_HEADER: usize = 28;

/// One drawn or predicted pose, against the truth.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Miss {
    /// The index of its track.
    pub track: usize,
    /// The index of its row in that track.
    pub row: usize,
    /// The time of the truth that it is compared with.
    pub time: Time,
    /// The true position.
    pub truth: [f64; 3],
    /// Metres.
    pub distance: f64,
    /// Degrees.
    pub angle: f64,
    /// The change in the step from one frame to the next, in metres: what a correction looks like.
    pub kink: Option<f64>,
    /// The change in the kink, in metres.
    pub jolt: Option<f64>,
}

/// The position and orientation at `time`, which is within `rows`.
pub fn truth_at(rows: &[Row], time: Time) -> (DVec3, Quat) {
    let later = rows.partition_point(|row| row.time <= time).clamp(1, rows.len().max(2) - 1);
    let (before, after) = (&rows[later - 1], &rows[later.min(rows.len() - 1)]);
    let along = (time.secs_since(before.time) / after.time.secs_since(before.time).max(1e-9)).clamp(0.0, 1.0);
    let position = DVec3::from(before.state.position).lerp(after.state.position.into(), along);
    (position, orientation(&before.state).lerp(orientation(&after.state), along as f32))
}

fn orientation(state: &State) -> Quat {
    state.orientation.map_or(Quat::IDENTITY, |q| Quat::from_array(q).normalize())
}

fn scored_stretches(track: &Track) -> impl Iterator<Item = &[Row]> {
    track.stretches().filter(|rows| rows.len() > 2)
}

/// From the first row to the last, with each long silence cut to about what a replay runs of it.
fn seconds_of_play(trace: &Trace) -> f64 {
    let stretches = trace.tracks.iter().flat_map(Track::stretches);
    let mut spans: Vec<(Time, Time)> = stretches.map(|rows| (rows[0].time, rows[rows.len() - 1].time)).collect();
    spans.sort_unstable();
    let Some(&(mut reached, _)) = spans.first() else { return 0.0 };
    let mut seconds = 0.0;
    for (start, end) in spans {
        let silence = start.secs_since(reached).clamp(0.0, 3.0 * SILENCE_MARGIN.as_secs_f64());
        seconds += silence + end.secs_since(start.max(reached)).max(0.0);
        reached = reached.max(end);
    }
    seconds
}

/// Visits each scored row of `guesses`, whose tracks are in the truth's order. A row is for `shift_s` after its time.
pub fn misses(truth: &Trace, guesses: &Trace, shift_s: f64, mut visit: impl FnMut(Miss)) {
    misses_on_paths(truth, guesses, shift_s, |miss, _, _| visit(miss));
}

/// The same, with the true stretch and the guessed position.
fn misses_on_paths(truth: &Trace, guesses: &Trace, shift_s: f64, mut visit: impl FnMut(Miss, &[Row], DVec3)) {
    let shifted = |time: Time| Time::from_micros(time.as_micros() + (shift_s * 1e6).round() as i64);
    for (index, (track, guessed)) in truth.tracks.iter().zip(&guesses.tracks).enumerate() {
        for rows in scored_stretches(track) {
            let (start, end) = (rows[0].time + WARM_UP, rows[rows.len() - 1].time);
            // A prediction warms up by when it is made, and a delayed frame by the time that it shows.
            let first = guessed.rows.partition_point(|row| row.time.min(shifted(row.time)) < start);
            let scored = &guessed.rows[first..guessed.rows.partition_point(|row| shifted(row.time) <= end).max(first)];
            for (n, row) in scored.iter().enumerate() {
                let time = shifted(row.time);
                let (position, true_orientation) = truth_at(rows, time);
                let back = |count: usize| DVec3::from(scored[n - count].state.position);
                let miss = Miss {
                    track: index,
                    row: first + n,
                    time,
                    truth: position.into(),
                    distance: position.distance(back(0)),
                    angle: angle_between(true_orientation, orientation(&row.state), truth.columns.orientation),
                    kink: (n >= 2).then(|| (back(0) - back(1) - (back(1) - back(2))).length()),
                    jolt: (n >= 3).then(|| (back(0) - back(3) - 3.0 * (back(1) - back(2))).length()),
                };
                visit(miss, rows, back(0));
            }
        }
    }
}

/// Degrees: of the rotation between them, or for a view of the differences in yaw and pitch together.
fn angle_between(a: Quat, b: Quat, columns: OrientationColumns) -> f64 {
    let look = |q: Quat| {
        let (right, forward) = (q * Vec3::X, q * Vec3::NEG_Z);
        ((-right.z).atan2(right.x), forward.y.atan2((q * Vec3::Y).y))
    };
    let radians = if columns == OrientationColumns::YawPitch {
        let (a, b) = (look(a), look(b));
        ((a.0 - b.0 + PI).rem_euclid(TAU) - PI).hypot(a.1 - b.1)
    } else {
        let turn = a * b.conjugate();
        2.0 * turn.xyz().length().atan2(turn.w.abs())
    };
    radians.to_degrees().into()
}

/// The error of predictions at one horizon, over any number of traces.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PredictionError {
    count: usize,
    sum: f64,
    squares: f64,
    angles: f64,
}

impl PredictionError {
    /// Adds one trace's predictions.
    pub fn add(&mut self, truth: &Trace, predicted: &Trace, horizon: Duration) {
        misses(truth, predicted, horizon.as_secs_f64(), |miss| {
            self.count += 1;
            self.sum += miss.distance;
            self.squares += miss.distance * miss.distance;
            self.angles += miss.angle;
        });
    }

    /// How many predictions were scored. With none, the errors are NaN.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Metres.
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// Metres.
    pub fn rms(&self) -> f64 {
        (self.squares / self.count as f64).sqrt()
    }

    /// Degrees.
    pub fn angle_mean(&self) -> f64 {
        self.angles / self.count as f64
    }
}

/// Gathers any number of replays into one [`Score`].
#[derive(Clone, Debug, Default)]
pub struct Scorer {
    errors: Vec<f32>,
    kinks: Vec<f32>,
    angles: Vec<f32>,
    /// Metres off the true path, and below it.
    strays: Vec<f32>,
    depths: Vec<f32>,
    shots: [u64; 2],
    jolts: (f64, usize),
    entity_s: f64,
    scored_s: f64,
    wall_s: f64,
    /// Down, then up.
    bytes: [usize; 2],
    packets: [usize; 2],
    updates: u64,
}

/// The cost and the error on screen. A figure with nothing to measure is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// Wire bytes in both directions: all payload, and UDP and IPv4 headers on the sender's packets. Acknowledgements
    /// get no headers, because they ride with the inputs that a client sends anyway.
    pub total_bytes_per_entity_s: f64,
    /// Payload from the sender.
    pub bytes_per_entity_s: f64,
    /// The same with UDP and IPv4 headers.
    pub wire_bytes_per_entity_s: f64,
    /// Payload from the receiver.
    pub up_bytes_per_entity_s: f64,
    /// Repeats included.
    pub updates_per_entity_s: f64,
    /// From the sender.
    pub packets_per_s: f64,
    /// From the receiver.
    pub up_packets_per_s: f64,
    /// The share of frames in which an entity that existed was drawn.
    pub coverage: f64,
    /// Metres.
    pub error_mean: f64,
    /// Metres.
    pub error_p99: f64,
    /// Metres.
    pub error_max: f64,
    /// Degrees.
    pub angle_mean_deg: f64,
    /// Degrees.
    pub angle_p99_deg: f64,
    /// Metres: see [`Miss::kink`].
    pub kink_p99: f64,
    /// Root mean square, in m/s³.
    pub jerk_rms: f64,
    /// The share of frames that are over 10 cm from anywhere that the entity was within half a second.
    pub astray_share: f64,
    /// That distance, in metres.
    pub astray_p99: f64,
    /// The share of frames that are over 10 cm lower than the entity was in all that time.
    pub sunk_share: f64,
    /// The deepest, in metres.
    pub sunk_max: f64,
    /// The share of honest tokens that were past the rewind bound, if the viewer shot.
    pub past_bound_share: Option<f64>,
}

impl Scorer {
    /// Adds a replay, with each frame scored against the truth of its own delay ago.
    pub fn add(&mut self, truth: &Trace, outcome: &Outcome) {
        self.shots = [0, 1].map(|count| self.shots[count] + outcome.shots[count]);
        self.add_shown(truth, &outcome.shown_at_mean_delay(), outcome.delay);
        outcome.packets.iter().for_each(|packet| self.add_packet(packet.payload.len(), packet.is_down));
        self.add_updates(outcome.stats.entities.updates);
    }

    /// Adds what was drawn, scored against the truth of `delay` ago.
    pub fn add_shown(&mut self, truth: &Trace, shown: &Trace, delay: Duration) {
        self.wall_s += seconds_of_play(truth);
        for rows in truth.tracks.iter().flat_map(scored_stretches) {
            let seconds = rows[rows.len() - 1].time.secs_since(rows[0].time);
            self.entity_s += seconds;
            self.scored_s += (seconds - WARM_UP.as_secs_f64()).max(0.0);
        }
        misses_on_paths(truth, shown, -delay.as_secs_f64(), |miss, rows, position| {
            let (stray, depth) = off_path(rows, miss.time, position);
            self.strays.push(stray);
            self.depths.push(depth);
            self.errors.push(miss.distance as f32);
            self.angles.push(miss.angle as f32);
            self.kinks.extend(miss.kink.map(|kink| kink as f32));
            self.jolts = miss.jolt.map_or(self.jolts, |jolt| (self.jolts.0 + jolt * jolt, self.jolts.1 + 1));
        });
    }

    /// Counts one packet's payload.
    pub fn add_packet(&mut self, bytes: usize, is_down: bool) {
        self.bytes[usize::from(!is_down)] += bytes;
        self.packets[usize::from(!is_down)] += 1;
    }

    /// Counts updates.
    pub fn add_updates(&mut self, count: u64) {
        self.updates += count;
    }

    /// The figures over everything added.
    pub fn score(mut self) -> Score {
        let frames = self.errors.len() as f64;
        let per_entity_s = |count: usize| if self.entity_s > 0.0 { count as f64 / self.entity_s } else { f64::NAN };
        let mean = |values: &[f32]| values.iter().copied().map(f64::from).sum::<f64>() / frames;
        let noticed = |metres: &[f32]| metres.iter().filter(|&&metres| metres > NOTICED_M).count() as f64 / frames;
        let down_with_headers = self.bytes[0] + UDP_IP_HEADER * self.packets[0];
        Score {
            total_bytes_per_entity_s: per_entity_s(down_with_headers + self.bytes[1]),
            bytes_per_entity_s: per_entity_s(self.bytes[0]),
            wire_bytes_per_entity_s: per_entity_s(down_with_headers),
            up_bytes_per_entity_s: per_entity_s(self.bytes[1]),
            updates_per_entity_s: per_entity_s(self.updates as usize),
            packets_per_s: self.packets[0] as f64 / self.wall_s,
            up_packets_per_s: self.packets[1] as f64 / self.wall_s,
            // A stretch with a frame at each end has one more than its length implies.
            coverage: (frames / (self.scored_s * FRAME_RATE)).clamp(0.0, 1.0),
            error_mean: mean(&self.errors),
            error_p99: quantile(&mut self.errors, 0.99),
            error_max: quantile(&mut self.errors, 1.0),
            angle_mean_deg: mean(&self.angles),
            angle_p99_deg: quantile(&mut self.angles, 0.99),
            kink_p99: quantile(&mut self.kinks, 0.99),
            jerk_rms: (self.jolts.0 / self.jolts.1 as f64).sqrt() * FRAME_RATE.powi(3),
            astray_share: noticed(&self.strays),
            astray_p99: quantile(&mut self.strays, 0.99),
            sunk_share: noticed(&self.depths),
            sunk_max: quantile(&mut self.depths, 1.0),
            past_bound_share: (self.shots != [0; 2])
                .then(|| self.shots[1] as f64 / (self.shots[0] + self.shots[1]) as f64),
        }
    }
}

impl Score {
    /// The score of one replay.
    pub fn of(truth: &Trace, outcome: &Outcome) -> Self {
        let mut scorer = Scorer::default();
        scorer.add(truth, outcome);
        scorer.score()
    }
}

/// The value that `share` of `values` are below; NaN if there are none. It reorders them.
pub fn quantile(values: &mut [f32], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    (*values.select_nth_unstable_by((share * last as f64).round() as usize, f32::total_cmp).1).into()
}

#[cfg(test)]
mod tests {
    use forerun_trace::Columns;

    use super::*;

    /// 10 s of one entity, turned by `degrees(n)` in row `n`.
    fn turned(degrees: impl Fn(i64) -> f32) -> Trace {
        let row = |n| {
            let orientation = Quat::from_rotation_y(degrees(n).to_radians());
            Row { time: Time::from_millis(10 * n), state: State::default().with_orientation(orientation.to_array()) }
        };
        Trace::new(Columns::default(), vec![Track::new("a", (0..=1000).map(row).collect())])
    }

    #[test]
    fn the_total_counts_both_payloads_and_only_the_senders_headers() {
        let mut scorer = Scorer::default();
        scorer.add_shown(&turned(|_| 0.0), &turned(|_| 0.0), Duration::ZERO);
        scorer.add_packet(72, true);
        scorer.add_packet(10, false);
        let score = scorer.score();
        assert_eq!((score.wire_bytes_per_entity_s, score.total_bytes_per_entity_s), (10.0, 11.0));
    }

    #[test]
    fn rare_wrong_angles_show_in_the_99th_percentile() {
        let mut scorer = Scorer::default();
        scorer.add_shown(&turned(|_| 0.0), &turned(|n| if n % 50 == 0 { 40.0 } else { 0.0 }), Duration::ZERO);
        let score = scorer.score();
        assert!(score.angle_mean_deg < 1.0 && (score.angle_p99_deg - 40.0).abs() < 0.01, "{score:?}");
    }
}
