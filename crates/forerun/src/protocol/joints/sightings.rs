//! The last two poses that each joint was seen in, and so where it is at a time near them.

use std::time::Duration;

use glam::{DVec3, Quat};

use crate::seams::predict::lookahead::Lookahead;
use crate::values::math::{rotation, rotation_between};
use crate::values::{State, Time};

/// A joint that is missing from the frames of this many seconds is held, and then is lost. A slow tracker has two and
/// four of its own intervals.
const HELD_AFTER_S: f64 = 0.025;
const LOST_AFTER_S: f64 = 0.1;
/// Poses further apart than this give no rate.
const LONGEST_GAP_S: f64 = 0.15;

/// A joint in its entity's space.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JointState {
    pub position: DVec3,
    pub orientation: Option<Quat>,
    /// It is missing from the latest frames, so it keeps its place on its parent.
    pub is_held: bool,
    pub is_lost: bool,
}

impl JointState {
    pub fn state(&self) -> State {
        let mut state = State::at(self.position.into());
        state.orientation = self.orientation.map(Into::into);
        state
    }

    /// Moves the `states` of `now` on to where they are expected at `later`, but for those that are held.
    pub fn guess(states: &mut [Option<Self>], lookahead: &mut dyn Lookahead, now: Time, later: Time) {
        lookahead.look(now, Duration::from_micros(later.micros_since(now).max(0) as u64), &mut |joint, guess| {
            states[joint].iter_mut().filter(|seen| !seen.is_held).for_each(|seen| *seen = guess.into());
        });
    }
}

impl From<&State> for JointState {
    fn from(state: &State) -> Self {
        let orientation = state.orientation.map(|orientation| Quat::from_array(orientation).normalize());
        Self { position: state.position.into(), orientation, ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Sightings {
    /// For each joint, newest first.
    seen: Vec<[Option<(Time, JointState)>; 2]>,
    /// The time of the newest frame.
    pub newest: Option<Time>,
    is_broken: bool,
}

impl Sightings {
    pub fn new(joints: usize) -> Self {
        Self { seen: vec![[None; 2]; joints], newest: None, is_broken: false }
    }

    /// Takes a frame that is no earlier than the last.
    pub fn observe(&mut self, time: Time, frame: &[Option<JointState>]) {
        self.newest = Some(time);
        for ([latest, before], state) in self.seen.iter_mut().zip(frame).filter(|(_, state)| state.is_some()) {
            if latest.is_some_and(|latest| latest.0 < time) {
                *before = latest.filter(|latest| time.secs_since(latest.0) <= LONGEST_GAP_S);
            }
            before.take_if(|_| self.is_broken);
            *latest = state.map(|state| (time, state));
        }
        self.is_broken = false;
    }

    pub fn is_known(&self, joint: usize) -> bool {
        self.seen[joint][0].is_some()
    }

    /// Where a joint was last seen, and its velocity there.
    pub fn line(&self, joint: usize) -> Option<[DVec3; 2]> {
        let [latest, before] = self.seen[joint];
        let ((seen, latest), (earlier, before)) = latest.zip(before)?;
        Some([latest.position, (latest.position - before.position) / seen.secs_since(earlier)])
    }

    /// Keeps the poses so far from giving a rate with the next.
    pub fn forget_rates(&mut self) {
        self.is_broken = true;
    }

    /// Fills `states` with each joint at `time`. One that has never been seen has none.
    pub fn at(&self, time: Time, states: &mut [Option<JointState>]) {
        for (&[latest, before], state) in self.seen.iter().zip(states) {
            *state = latest.map(|(seen, latest)| {
                let gap_s = before.map_or(0.0, |before| seen.secs_since(before.0));
                let silence_s = self.newest.map_or(0.0, |newest| newest.secs_since(seen));
                if silence_s > HELD_AFTER_S.max(2.0 * gap_s) {
                    return JointState { is_held: true, is_lost: silence_s > LOST_AFTER_S.max(4.0 * gap_s), ..latest };
                }
                let Some((_, before)) = before else { return latest };
                let share = (time.secs_since(seen) / gap_s).clamp(-2.0, 2.0);
                let turned = |to: Quat| {
                    before.orientation.map_or(to, |from| rotation(rotation_between(from, to) * share as f32) * to)
                };
                let position = latest.position + (latest.position - before.position) * share;
                JointState { position, orientation: latest.orientation.map(turned), ..latest }
            });
        }
    }
}
