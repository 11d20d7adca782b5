//! Dead reckoning as IEEE 1278.1 (DIS) does it, with its own Entity State PDU.

use std::time::Duration;

use forerun::fitting::{Tracker, Windows};
use forerun::predict::{Classical, Curve};
use forerun::{State, Time};
use forerun_lab::Link;
use forerun_trace::{OrientationColumns, Trace};
use glam::{DVec3, Quat};
use serde::Serialize;

use super::Playout;
use super::lives::Lives;
use super::wire::Wire;

const PDU_BYTES: usize = 144;
const HEARTBEAT: Duration = Duration::from_secs(5);

/// The standard's dead-reckoning models that both move and rotate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reckoning {
    /// First order, in world axes (RPW).
    Linear,
    /// Second order, in world axes (RVW).
    Accelerating,
    /// First order, in body axes (RPB), for a body that yaws.
    Turning,
}

impl Reckoning {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Linear, Self::Accelerating, Self::Turning];

    /// The same law as one of forerun's predictors.
    pub fn law(self) -> Classical {
        match self {
            Self::Linear => Classical::Linear,
            Self::Accelerating => Classical::Accelerating,
            Self::Turning => Classical::Turning,
        }
    }
}

/// The settings of DIS. It draws the present with no smoothing, and repairs no loss.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Dis {
    /// How both ends extrapolate.
    pub reckoning: Reckoning,
    /// A PDU is sent when the position is off by this much.
    pub tolerance_m: f64,
    /// Or the orientation by this much.
    pub angle_tolerance_deg: f64,
}

impl Default for Dis {
    /// The standard's thresholds.
    fn default() -> Self {
        Self { reckoning: Reckoning::Accelerating, tolerance_m: 1.0, angle_tolerance_deg: 3.0 }
    }
}

impl Dis {
    pub(super) fn run(&self, trace: &Trace, link: Link) -> Playout {
        let lives = Lives::of(trace);
        let mut wire = Wire::new(link, 0, false);
        let mut trackers = vec![Tracker::default(); lives.all.len()];
        let mut sent: Vec<Vec<(usize, Curve)>> = vec![Vec::new(); lives.all.len()];
        let mut updates = Vec::new();
        for (now, rows) in lives.moments() {
            for &(life, row) in rows {
                trackers[life].observe(now, &row.state, &Windows::default());
                if sent[life].last().is_none_or(|(_, curve)| self.is_due(curve, now, &row.state)) {
                    sent[life]
                        .push((wire.add(now, 8 * PDU_BYTES), self.reckoning.law().curve(trackers[life].motion())));
                    updates.push((now, lives.all[life].track));
                }
            }
            wire.flush(now);
        }
        let deliveries = wire.finish();
        let rotates = trace.columns.orientation != OrientationColumns::None;
        let extrapolate = |time: Time, held: &[Curve]| {
            let placement = held[held.len() - 1].at(time);
            let mut state = State::at(placement.position());
            state.orientation = rotates.then(|| placement.orientation());
            state
        };
        let inboxes = sent.into_iter().map(|sent| deliveries.inbox(sent));
        let shown = lives.draw(inboxes, Duration::ZERO, Curve::start, extrapolate);
        Playout { shown, packets: deliveries.sent_bytes, updates }
    }

    fn is_due(&self, curve: &Curve, now: Time, state: &State) -> bool {
        let reckoned = curve.at(now);
        let turned =
            |truth| Quat::from_array(truth).normalize().angle_between(Quat::from_array(reckoned.orientation()));
        now >= curve.start() + HEARTBEAT
            || DVec3::from(reckoned.position()).distance(state.position.into()) > self.tolerance_m
            || state.orientation.is_some_and(|truth| f64::from(turned(truth).to_degrees()) > self.angle_tolerance_deg)
    }
}
