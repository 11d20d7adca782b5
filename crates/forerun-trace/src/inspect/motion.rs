//! Gathers, one row at a time, the statistics that show whether a log was read in the right units and axes.

use glam::{Quat, Vec3};

use super::Anomaly;
use super::histogram::Histogram;
use crate::teleports::Step;
use crate::{Row, Trace, Track};

/// Below this, a direction of travel or of turning is mostly noise. In m/s or rad/s.
const MIN_SPEED: f32 = 0.5;
/// The cosine of the angle within which two directions agree: 30 degrees.
const MIN_AGREEMENT_COSINE: f32 = 0.866;

/// Up to this many things that take turns in one track are noticed.
const MOST_MERGED: usize = 8;
/// Shorter steps than this, in metres, may be the trembling of one thing.
const MIN_MERGED_STEP: f32 = 0.25;

#[derive(Debug, Default)]
pub(crate) struct MotionStats {
    tracks: Vec<Option<TrackHistory>>,
    pub(super) has_points: bool,
    pub(super) rows: u64,
    pub(super) bounds: Option<[[f64; 3]; 2]>,
    pub(super) steps: Histogram,
    /// The speeds of the steps that moved.
    pub(super) speeds: Histogram,
    pub(super) gaps: Anomalies,
    pub(super) teleports: Anomalies,
    /// Steps that stood still between two that moved.
    pub(super) stalls: u64,
    /// Long steps that ended near where the track was a few rows before.
    pub(super) returns: u64,
    /// Whether any position is off a grid of 10 cm.
    pub(super) finer_than_10_cm: bool,
    /// How much of the travel was along each axis: the sums of the squared components of its direction.
    pub(super) travel: [f64; 3],
    /// The direction of travel in the body's frame.
    pub(super) heading: Mean,
    /// The body's up axis in the world.
    pub(super) up: Mean,
    pub(super) velocity: Agreement,
    pub(super) angular_velocity: Agreement,
}

#[derive(Clone, Debug)]
struct TrackHistory {
    row: Row,
    /// A running estimate of the track's median step.
    median_step: Option<f64>,
    /// Whether the last two steps moved, the earlier first.
    moved: [bool; 2],
    /// The last two steps, the later first.
    steps: [Option<Step>; 2],
    /// The last step, if it is a teleport unless the next is like it.
    suspect: Option<Anomaly>,
    /// From each of the rows before `row` to it, the latest first.
    travelled: [Vec3; MOST_MERGED - 1],
}

#[derive(Debug, Default)]
pub(super) struct Anomalies {
    pub count: u64,
    pub worst: Option<Anomaly>,
}

#[derive(Debug, Default)]
pub(super) struct Mean {
    sum: [f64; 3],
    pub count: u64,
}

/// How a logged rate of change compares with the change between rows.
#[derive(Debug, Default)]
pub(super) struct Agreement {
    /// The logged magnitude divided by the measured one.
    pub ratios: Histogram,
    /// How many steps agree in direction, if the logged vector is taken to be in the world's frame.
    pub in_world: u64,
    /// The same, if it is taken to be in the body's frame.
    pub in_body: u64,
}

impl TrackHistory {
    fn start(row: &Row, median_step: Option<f64>) -> Self {
        let travelled = [Vec3::ZERO; MOST_MERGED - 1];
        Self { row: *row, median_step, moved: [false; 2], steps: [None; 2], suspect: None, travelled }
    }
}

impl Anomalies {
    fn add(&mut self, anomaly: Anomaly) {
        self.count += 1;
        if self.worst.as_ref().is_none_or(|worst| anomaly.size > worst.size) {
            self.worst = Some(anomaly);
        }
    }
}

impl Mean {
    fn add(&mut self, direction: Vec3) {
        self.sum = std::array::from_fn(|axis| self.sum[axis] + f64::from(direction[axis]));
        self.count += 1;
    }

    pub fn get(&self) -> [f64; 3] {
        self.sum.map(|sum| sum / self.count.max(1) as f64)
    }
}

impl Agreement {
    fn add(&mut self, logged: [Option<[f32; 3]>; 2], measured: Vec3, orientation: Option<Quat>) {
        let [Some(before), Some(after)] = logged else { return };
        let logged = (Vec3::from(before) + Vec3::from(after)) / 2.0;
        if measured == Vec3::ZERO || measured.length().max(logged.length()) < MIN_SPEED {
            return;
        }
        self.ratios.add(f64::from(logged.length() / measured.length()));
        let agrees = |logged: Vec3| logged.normalize_or_zero().dot(measured.normalize_or_zero()) > MIN_AGREEMENT_COSINE;
        self.in_world += u64::from(agrees(logged));
        self.in_body += u64::from(orientation.is_some_and(|orientation| agrees(orientation * logged)));
    }
}

impl MotionStats {
    pub fn of(trace: &Trace) -> Self {
        let mut motion = Self::default();
        for (index, track) in trace.tracks.iter().enumerate() {
            track.rows.iter().for_each(|row| motion.add(index, track, row));
        }
        motion
    }

    /// Judges each track's last step, which no other follows.
    pub(super) fn finish(&mut self) {
        let suspects = self.tracks.drain(..).flatten().filter_map(|history| history.suspect);
        suspects.for_each(|teleport| self.teleports.add(teleport));
    }

    /// Takes the next row of the track numbered `index`.
    pub fn add(&mut self, index: usize, track: &Track, row: &Row) {
        let position = row.state.position;
        self.rows += 1;
        self.has_points |= !track.point.is_empty();
        let [least, most] = self.bounds.get_or_insert([position; 2]);
        for axis in 0..3 {
            (least[axis], most[axis]) = (least[axis].min(position[axis]), most[axis].max(position[axis]));
        }
        self.finer_than_10_cm =
            self.finer_than_10_cm || position.iter().any(|x| (x * 10.0 - (x * 10.0).round()).abs() > 1e-4);
        if let Some(orientation) = row.state.orientation {
            self.up.add(Quat::from_array(orientation) * Vec3::Y);
        }
        self.tracks.resize(self.tracks.len().max(index + 1), None);
        self.tracks[index] = Some(match self.tracks[index].take() {
            Some(history) => self.step(track, history, row),
            None => TrackHistory::start(row, None),
        });
    }

    fn step(&mut self, track: &Track, history: TrackHistory, row: &Row) -> TrackHistory {
        let before = &history.row;
        let seconds = row.time.secs_since(before.time);
        let anomaly = |size| Anomaly { entity: track.entity.clone(), time_s: before.time.as_secs(), size };
        let step = Step::between(before, row);
        if let Some(teleport) = history.suspect.filter(|_| history.steps[0].is_some_and(|last| !last.is_like(&step))) {
            self.teleports.add(teleport);
        }
        self.steps.add(seconds);
        let median = history.median_step.unwrap_or(seconds);
        // The estimate moves at most 10% towards each new step. It settles on the median, and one long gap hardly moves
        // it.
        let median_step = Some(seconds.clamp(median / 1.1, median * 1.1));
        if seconds > Track::gap_threshold(median) {
            self.gaps.add(anomaly(seconds));
            return TrackHistory::start(row, median_step);
        }
        let metres = Vec3::from(row.step_from(before).map(|metres| metres as f32));
        let is_suspect =
            row.is_teleport_from(before) && !history.steps.iter().flatten().any(|other| step.is_like(other));
        let moved = metres != Vec3::ZERO;
        self.stalls += u64::from(moved && history.moved == [true, false]);
        let travelled = history.travelled.map(|earlier| earlier + metres);
        let is_near = |travelled: &Vec3| travelled.length() < 0.25 * metres.length();
        self.returns += u64::from(metres.length() > MIN_MERGED_STEP && travelled.iter().any(is_near));
        // Teleports are included: a few do not move a median.
        self.compare(before, row, metres / seconds as f32, seconds as f32);
        TrackHistory {
            row: *row,
            median_step,
            moved: [history.moved[1], moved],
            steps: [Some(step), history.steps[0]],
            suspect: is_suspect.then(|| anomaly(metres.length().into())),
            travelled: std::array::from_fn(|back| if back == 0 { metres } else { travelled[back - 1] }),
        }
    }

    fn compare(&mut self, before: &Row, row: &Row, velocity: Vec3, seconds: f32) {
        let [earlier, later] = [before, row].map(|row| row.state.orientation.map(Quat::from_array));
        if velocity != Vec3::ZERO {
            self.speeds.add(velocity.length().into());
        }
        if velocity.length() > MIN_SPEED {
            let direction = velocity.normalize_or_zero();
            self.travel = std::array::from_fn(|axis| self.travel[axis] + f64::from(direction[axis] * direction[axis]));
            if let Some(orientation) = later {
                self.heading.add(orientation.conjugate() * direction);
            }
        }
        self.velocity.add([before.state.velocity, row.state.velocity], velocity, later);
        if let (Some(earlier), Some(later), Some(_)) = (earlier, later, row.state.angular_velocity) {
            let turn = later * earlier.conjugate();
            let turn = if turn.w < 0.0 { -turn } else { turn };
            let logged = [before.state.angular_velocity, row.state.angular_velocity];
            self.angular_velocity.add(logged, turn.to_scaled_axis() / seconds, Some(later));
        }
    }
}
