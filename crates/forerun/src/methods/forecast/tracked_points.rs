//! Everything that is known of one user's points: their histories, pivots and skeleton.

use glam::{DQuat, Quat};

use super::history::History;
use super::pivot::Pivot;
use super::skeleton::Skeleton;
use super::{ForecastError, MAX_POINTS};
use crate::values::{State, Time};

/// The samples of one user's points, as the forecaster and fitting both see them.
#[derive(Clone, Debug)]
pub struct TrackedPoints {
    histories: Vec<History>,
    /// Empty unless a network reads them.
    pivots: Vec<Pivot>,
    skeleton: Skeleton,
}

pub(super) fn check_count(points: usize) -> Result<(), ForecastError> {
    if (1..=MAX_POINTS).contains(&points) { Ok(()) } else { Err(ForecastError::PointCount(points)) }
}

pub(super) fn check_sample(points: usize, point: usize, state: &State) -> Result<(), ForecastError> {
    if point >= points {
        return Err(ForecastError::UnknownPoint(point));
    }
    state.validate().map_err(|reason| ForecastError::BadSample { point, reason })
}

/// The state's orientation, as a unit quaternion.
pub(super) fn orientation(state: &State) -> Option<DQuat> {
    state.orientation.map(|q| Quat::from_array(q).as_dquat().normalize())
}

impl TrackedPoints {
    /// Keeps `samples` samples of each point. If `bones` is `None`, it finds the bones itself.
    pub fn new(
        points: usize,
        samples: usize,
        pivots: bool,
        bones: Option<&[[usize; 2]]>,
    ) -> Result<Self, ForecastError> {
        check_count(points)?;
        Ok(Self {
            histories: (0..points).map(|_| History::new(samples)).collect(),
            pivots: vec![Pivot::NEW; if pivots { points } else { 0 }],
            skeleton: Skeleton::new(points, bones)?,
        })
    }

    /// Adds a sample, and says whether it was far enough from the last to keep.
    pub fn push(&mut self, point: usize, time: Time, state: &State) -> Result<bool, ForecastError> {
        check_sample(self.histories.len(), point, state)?;
        let history = &mut self.histories[point];
        if !history.accepts(time) {
            return Err(ForecastError::OutOfOrder(point));
        }
        let kept = history.push(time, state.position.into(), orientation(state));
        if let Some(pivot) = self.pivots.get_mut(point).filter(|_| kept) {
            pivot.observe(history);
        }
        Ok(kept)
    }

    /// Brings the bones and groups up to date.
    pub fn update_skeleton(&mut self) {
        self.skeleton.update_skeleton(&self.histories);
    }

    /// The first point of the hand that this point belongs to, or the point itself.
    pub fn group(&self, point: usize) -> usize {
        self.skeleton.group(&self.histories, point)
    }

    /// Whether the point has enough samples to extrapolate.
    pub fn can_extrapolate(&self, point: usize) -> bool {
        self.histories[point].can_extrapolate()
    }

    pub(super) fn histories(&self) -> &[History] {
        &self.histories
    }

    pub(super) fn history(&self, point: usize) -> &History {
        &self.histories[point]
    }

    pub(super) fn pivot(&self, point: usize) -> &Pivot {
        self.pivots.get(point).unwrap_or(&Pivot::NEW)
    }

    pub(super) fn constrain_lengths(&mut self, positions: &mut [glam::DVec3]) {
        self.skeleton.constrain_lengths(&self.histories, positions);
    }

    pub(super) fn clear(&mut self) {
        self.histories.iter_mut().for_each(History::clear);
    }
}
