//! What a log holds, and what looks wrong in it.

mod findings;
mod histogram;
mod motion;
mod text;
mod values;

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

pub(crate) use self::findings::find;
pub use self::findings::{Check, Finding};
pub(crate) use self::motion::MotionStats;
use self::values::ValueStats;
pub use self::values::ValueSummary;
use crate::{Log, ReadError, Summary, Track};

/// What a log holds, in forerun's units and axes. It displays as a report for the terminal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// How the log was read.
    #[serde(flatten)]
    pub summary: Summary,
    /// How many entities it has.
    pub entities: usize,
    /// How many of them are of each named kind.
    pub kinds: BTreeMap<String, usize>,
    /// The names of its tracked points.
    pub points: Vec<String>,
    /// The time of its first row.
    pub start_s: f64,
    /// From its first row to its last.
    pub duration_s: f64,
    /// Rows a second of one entity, from the median step.
    pub rate_hz: Option<f64>,
    /// The least and the greatest position on each axis.
    pub bounds_m: [[f64; 3]; 2],
    /// The median and the 99th percentile of speed while moving.
    pub speed_m_per_s: Option<[f64; 2]>,
    /// Steps of over 0.25 s and over three times their entity's usual one.
    pub gaps: u64,
    /// Steps of over one metre plus 100 m/s that are unlike the motion around them.
    pub teleports: u64,
    /// Its extra numbers, and then its channels.
    pub values: Vec<ValueSummary>,
    /// What looks wrong.
    pub findings: Vec<Finding>,
}

/// A gap or a teleport.
#[derive(Clone, Debug)]
struct Anomaly {
    entity: String,
    time_s: f64,
    /// Seconds for a gap, and metres for a teleport.
    size: f64,
}

impl Log<'_> {
    /// Reads the log in bounded memory, as [`convert`](Self::convert) does, and checks its motion.
    pub fn inspect(self) -> Result<Inspection, ReadError> {
        let sorted = self.sort()?;
        let (entities, kinds, points) = count_entities(sorted.tracks());
        let (mut motion, mut span) = (MotionStats::default(), None);
        let mut values = ValueStats::new(&sorted.columns);
        let mut summary = sorted.drain(|index, track, row, cells| {
            values.add(index, track, row, cells);
            span.get_or_insert((row.time, row.time)).1 = row.time;
            motion.add(index, track, row);
            Ok::<_, ReadError>(())
        })?;
        let (first, last) = span.unwrap_or_default();
        summary.findings = find(&mut motion);
        Ok(Inspection {
            findings: summary.findings.clone(),
            summary,
            entities,
            kinds,
            start_s: first.as_secs(),
            duration_s: last.secs_since(first),
            rate_hz: motion.steps.quantile(0.5).map(|step| round(1.0 / step)),
            bounds_m: motion.bounds.unwrap_or_default().map(|corner| corner.map(|x| (x * 1e3).round() / 1e3 + 0.0)),
            speed_m_per_s: motion
                .speeds
                .quantile(0.5)
                .zip(motion.speeds.quantile(0.99))
                .map(|(a, b)| [a, b].map(round)),
            gaps: motion.gaps.count,
            teleports: motion.teleports.count,
            values: values.finish(),
            points,
        })
    }
}

/// How many entities there are, how many of each kind, and the names of the points.
fn count_entities(tracks: &[Track]) -> (usize, BTreeMap<String, usize>, Vec<String>) {
    let entities: HashSet<_> = tracks.iter().map(|track| (&track.entity, &track.kind)).collect();
    let mut kinds = BTreeMap::new();
    for (_, kind) in entities.iter().filter(|(_, kind)| !kind.is_empty()) {
        *kinds.entry((*kind).clone()).or_default() += 1;
    }
    let mut seen = HashSet::new();
    let points = tracks.iter().map(|track| &track.point).filter(|point| !point.is_empty() && seen.insert(*point));
    (entities.len(), kinds, points.cloned().collect())
}

/// To three significant digits.
fn round(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
