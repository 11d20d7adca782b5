//! Dead reckoning as IEEE 1278.1 (DIS) does it, with its own Entity State PDU.

use std::time::Duration;

use forerun::fitting::{Tracker, Windows};
use forerun::predict::{Classical, Curve};
use forerun::{State, Time};
use forerun_lab::Link;
use forerun_lab::values::Declarations;
use forerun_trace::{OrientationColumns, Trace};
use glam::{DVec3, Quat};
use serde::Serialize;

use super::lifetimes::Lifetimes;
use super::transport::Transport;
use super::value_sender::{Framing, ValueSender};
use super::{Playout, values};

const PDU_BYTES: usize = 144;
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Extra numbers and channels go this often at most, and not in a whole Entity State PDU: they need only a PDU's header
/// and the entity's id.
const VALUE_RATE_HZ: f64 = 20.0;
const VALUE_FRAMING: Framing = Framing { bits: 8 * (12 + 6), alignment: 8 };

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

    /// The forerun predictor that extrapolates in the same way.
    pub fn predictor(self) -> Classical {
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
    pub(super) fn run(&self, trace: &Trace, declared: &Declarations, link: Link) -> Playout {
        let lifetimes = Lifetimes::of(trace);
        let mut transport = Transport::new(link, 0, false);
        let mut trackers = vec![Tracker::default(); lifetimes.all.len()];
        let mut sent: Vec<Vec<(usize, Curve)>> = vec![Vec::new(); lifetimes.all.len()];
        let mut updates = Vec::new();
        let (mut values, mut last_period) = (ValueSender::new(trace, declared, VALUE_FRAMING), None);
        for (now, rows) in lifetimes.rows_by_time() {
            for &(lifetime, row) in rows {
                values.observe(lifetimes.all[lifetime].track, now);
                trackers[lifetime].observe(now, &row.state, &Windows::default());
                if sent[lifetime].last().is_none_or(|(_, curve)| self.is_due(curve, now, &row.state)) {
                    sent[lifetime].push((
                        transport.add(now, 8 * PDU_BYTES),
                        self.reckoning.predictor().curve(trackers[lifetime].motion()),
                    ));
                    updates.push((now, lifetimes.all[lifetime].track));
                }
            }
            let period = (now.as_secs() * VALUE_RATE_HZ + 0.05).floor();
            if last_period.replace(period) != Some(period) {
                values.send(now, &mut transport, &mut updates);
            }
            transport.flush(now);
        }
        let deliveries = transport.finish();
        let rotates = trace.columns.orientation != OrientationColumns::None;
        let extrapolate = |time: Time, held: &[Curve]| {
            let placement = held[held.len() - 1].at(time);
            let mut state = State::at(placement.position());
            state.orientation = rotates.then(|| placement.orientation());
            state
        };
        let inboxes = sent.into_iter().map(|sent| deliveries.inbox(sent));
        let mut shown = lifetimes.draw(inboxes, Duration::ZERO, Curve::start, extrapolate);
        values::draw(&mut shown, trace, declared, values.inboxes(&deliveries), Duration::ZERO);
        Playout { acknowledgements: Vec::new(), shown, packets: deliveries.sent_bytes, updates }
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
