//! The network's input features for one point.
//!
//! Vectors are expressed in a frame that is aligned with the point's own motion, and are divided by its speed. A
//! movement then has the same features in any direction and at any size, so little training data is needed.

use glam::{DVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use super::history::{History, Twist};
use super::tracked_points::TrackedPoints;

/// The times at which the history is resampled, in steps before the newest sample. They are dense at first, then
/// sparse.
const LAGS: [f64; 9] = [1.0, 2.0, 3.0, 4.0, 5.5, 7.5, 10.0, 14.0, 18.0];
/// How many of those lags are used for the velocity of the point's hand, for its angular velocity, and for its velocity
/// about its pivot.
const GROUP_LAGS: usize = 7;
const TURN_LAGS: usize = 7;
const SWING_LAGS: usize = 3;
/// How many lags the speed is averaged over. The floors are added to the mean speeds, so that a point at rest causes no
/// division by zero.
const SPEED_LAGS: usize = 5;
const SPEED_FLOOR: f32 = 0.03;
const TURNING_SPEED_FLOOR: f32 = 0.4;

/// Which features a network reads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureLayout {
    /// The seconds in a step: the recording's usual interval.
    pub step: f32,
    /// Whether points come in groups, as the joints of a hand do.
    pub grouped: bool,
    /// Whether points have orientations.
    pub oriented: bool,
}

impl FeatureLayout {
    /// The range of [`Self::step`].
    pub const STEPS: [f32; 2] = [0.008, 0.05];

    /// How many samples each history must keep.
    pub const SAMPLES: usize = 64;

    /// How many vectors start a row, all in units of the speed. The linear filter for position reads them.
    pub fn linear_vectors(self) -> usize {
        LAGS.len() + usize::from(self.grouped) * GROUP_LAGS + usize::from(self.oriented) * (SWING_LAGS + 3)
    }

    /// How many vectors follow those, in units of the turning speed. The linear filter for orientation reads them.
    pub fn angular_vectors(self) -> usize {
        usize::from(self.oriented) * TURN_LAGS
    }

    /// The numbers in a row.
    pub fn width(self) -> usize {
        let context = 1 + usize::from(self.grouped) + 4 * usize::from(self.oriented);
        3 * (self.linear_vectors() + self.angular_vectors() + context) + 5 + usize::from(self.oriented)
    }
}

/// The frame and the units that one row's vectors are expressed in.
#[derive(Clone, Copy, Debug)]
pub struct Normalisation {
    /// From the row's frame to the world.
    pub frame: Mat3,
    /// Metres a second.
    pub speed: f32,
    /// Radians a second.
    pub turning_speed: f32,
    /// How much the velocity or the angular velocity has varied over the lags, relative to its size. It is the smaller
    /// of the two figures.
    pub variation: f32,
}

impl Normalisation {
    /// A change of position and a turn over so many seconds, as mean rates in this frame and these units.
    pub fn mean_rates(&self, [moved, turn]: [Vec3; 2], seconds: f32) -> [Vec3; 2] {
        [(moved, self.speed), (turn, self.turning_speed)]
            .map(|(change, unit)| self.frame.transpose() * change / (seconds * unit))
    }
}

/// Mean rates between one lag and the next, newest first.
#[derive(Clone, Copy, Debug, Default)]
struct Rates {
    linear: [Vec3; LAGS.len()],
    angular: [Vec3; LAGS.len()],
}

#[derive(Clone, Copy, Debug, Default)]
struct GroupSum {
    velocities: [Vec3; GROUP_LAGS],
    position: DVec3,
    count: u16,
}

/// Computes rows of features, in fitting and in play.
#[derive(Clone, Debug)]
pub struct FeatureExtractor {
    pub(super) layout: FeatureLayout,
    rates: Vec<Rates>,
    groups: Vec<GroupSum>,
}

impl FeatureExtractor {
    /// For a tracker of this many points.
    pub fn new(layout: FeatureLayout, points: usize) -> Self {
        Self { layout, rates: vec![Rates::default(); points], groups: vec![GroupSum::default(); points] }
    }

    /// Reads every point's history. Call it after new samples and before [`Self::extract`].
    pub fn prepare(&mut self, tracked: &TrackedPoints) {
        self.groups.fill(GroupSum::default());
        for (point, history) in tracked.histories().iter().enumerate().filter(|(_, history)| history.can_extrapolate())
        {
            let rates = &mut self.rates[point];
            resample(history, f64::from(self.layout.step), rates);
            if self.layout.grouped {
                let group = &mut self.groups[tracked.group(point)];
                group.velocities.iter_mut().zip(rates.linear).for_each(|(sum, velocity)| *sum += velocity);
                group.position += history.newest().linear;
                group.count += 1;
            }
        }
    }

    /// Appends the row of a point that [has enough samples](TrackedPoints::can_extrapolate).
    pub fn extract(&self, tracked: &TrackedPoints, point: usize, rows: &mut Vec<f32>) -> Normalisation {
        let (layout, history) = (self.layout, tracked.history(point));
        let Rates { linear, angular } = &self.rates[point];
        let group = &self.groups[tracked.group(point)];
        let members = f32::from(group.count.max(1));
        let shared = group.velocities.map(|sum| sum * (1.0 / members));
        let speed = SPEED_FLOOR
            + if layout.grouped { 0.5 * (mean_speed(linear) + mean_speed(&shared)) } else { mean_speed(linear) };
        let turning_speed = TURNING_SPEED_FLOOR + if layout.oriented { mean_speed(angular) } else { 0.0 };
        let variation = variation(linear, SPEED_FLOOR).min(variation(angular, TURNING_SPEED_FLOOR));
        let normalisation =
            Normalisation { frame: frame(linear[0], linear[0] - linear[2]), speed, turning_speed, variation };

        let start = rows.len();
        rows.resize(start + layout.width(), 0.0);
        let mut row = RowWriter { rest: &mut rows[start..], into_frame: normalisation.frame.transpose() };
        row.differences(linear, speed);
        if layout.grouped {
            row.differences(&shared, speed);
        }
        if layout.oriented {
            let pivot = tracked.pivot(point);
            let lever = pivot.lever();
            row.differences(&std::array::from_fn::<_, SWING_LAGS, _>(|lag| angular[lag].cross(lever)), speed);
            // The first terms of the velocity's Taylor series, assuming that the velocity rotates with the point.
            let bend = angular[0].cross(linear[0]) / speed;
            row.vectors([bend, (angular[0] - angular[1]).cross(linear[0]) / speed]);
            row.vectors([angular[0].cross(bend) / turning_speed]);
            row.differences(&angular[..TURN_LAGS], turning_speed);
            let rotation = pivot.rotation();
            row.vectors([rotation.x_axis, rotation.y_axis, rotation.z_axis, lever]);
            row.numbers([libm::logf(turning_speed)]);
        }
        if layout.grouped {
            row.vectors([(history.newest().linear - group.position / f64::from(members)).as_vec3()]);
        }
        row.vectors([Vec3::Y]);
        row.numbers([libm::logf(speed)]);
        row.numbers(timing(history, f64::from(layout.step)));
        normalisation
    }
}

fn resample(history: &History, step: f64, rates: &mut Rates) {
    let (mut later, mut later_lag) = (Twist::default(), 0.0);
    for (at, past) in history.look_back(LAGS.map(|lag| lag * step)).enumerate() {
        let rate = (later - past.change) * (1.0 / ((LAGS[at] - later_lag) * step));
        (rates.linear[at], rates.angular[at]) = (rate.linear.as_vec3(), rate.angular.as_vec3());
        (later, later_lag) = (past.change, LAGS[at]);
    }
}

fn mean_speed(rates: &[Vec3]) -> f32 {
    rates[..SPEED_LAGS].iter().map(|rate| rate.length()).sum::<f32>() / SPEED_LAGS as f32
}

/// The rates' greatest deviation from the middle one, relative to its size. `floor` makes the result 1 at rest, so that
/// rest does not count as steady motion.
fn variation(rates: &[Vec3; LAGS.len()], floor: f32) -> f32 {
    let middle = rates[LAGS.len() / 2];
    let widest = rates.iter().map(|rate| rate.distance_squared(middle)).fold(0.0, f32::max);
    (widest.sqrt() + floor) / (middle.length() + floor)
}

/// Three axes: along the velocity, towards the inside of the turn, and perpendicular to both.
fn frame(velocity: Vec3, acceleration: Vec3) -> Mat3 {
    let along = velocity.try_normalize().unwrap_or(Vec3::X);
    let across = along.cross(acceleration);
    // On a straight line the cross product is only rounding error, and may not be perpendicular to the velocity.
    let is_bent = across.length_squared() > 1e-6 * acceleration.length_squared() + 1e-20;
    let across = if is_bent { across.normalize() } else { along.any_orthonormal_vector() };
    Mat3::from_cols(along, across.cross(along), across)
}

/// Features that tell the network how reliable the rates are: the last two sample intervals, the usual interval, and
/// the share of the lags that the history covers.
fn timing(history: &History, step: f64) -> [f32; 4] {
    let [.., first, second, third] = *history.times() else { return [0.0; 4] };
    let [last, before, usual] = [third.secs_since(second), second.secs_since(first), history.interval()];
    let covered = (history.span() / (LAGS[LAGS.len() - 1] * step)).min(1.0);
    [(last / usual).min(3.0), (before / usual).min(3.0), (usual / step).min(4.0), covered].map(|number| number as f32)
}

/// The part of a row that is still to be written.
struct RowWriter<'a> {
    rest: &'a mut [f32],
    into_frame: Mat3,
}

impl RowWriter<'_> {
    #[inline]
    fn numbers<const N: usize>(&mut self, numbers: [f32; N]) {
        let (written, rest) = std::mem::take(&mut self.rest).split_at_mut(N);
        written.copy_from_slice(&numbers);
        self.rest = rest;
    }

    #[inline]
    fn vectors(&mut self, vectors: impl IntoIterator<Item = Vec3>) {
        for vector in vectors {
            self.numbers((self.into_frame * vector).to_array());
        }
    }

    /// Writes the newest rate, then the differences between consecutive rates. The rates themselves are nearly equal,
    /// which would hide their changes from the network.
    #[inline]
    fn differences(&mut self, rates: &[Vec3], unit: f32) {
        let scale = 1.0 / unit;
        self.vectors([rates[0] * scale]);
        self.vectors(rates.windows(2).map(|pair| (pair[0] - pair[1]) * scale));
    }
}
