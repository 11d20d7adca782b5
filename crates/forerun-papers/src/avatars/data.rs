//! The motion to learn from and to test on.

use std::collections::BTreeMap;
use std::time::Duration;

use forerun::Time;
use forerun_trace::{Row, Trace, Track};
use forerun_worlds::town::{Town, TownError};
use glam::DVec3;

/// The kind given to NPCs from a file with no `kind` column.
const NPC: &str = "npc";
/// The share of each trace that is learned from when there are no test traces.
const TRAINING_SHARE: f64 = 0.75;

/// Traces for training and for testing.
#[derive(Clone, Debug)]
pub struct Data {
    /// To learn from.
    pub train: Vec<Trace>,
    /// To report on.
    pub test: Vec<Trace>,
    /// Where the motion came from, in a few words.
    pub origin: String,
}

impl Data {
    /// Two runs of the town with different people, as the paper has two different hours of one city.
    pub fn town(town: &Town) -> Result<Self, TownError> {
        let duration = (town.duration / 3).max(Duration::from_secs(1));
        let later = Town { duration, seed: town.seed.wrapping_add(1), ..town.clone() };
        Ok(Self { train: vec![town.simulate()?], test: vec![later.simulate()?], origin: "the simulated town".into() })
    }

    /// With no test traces, the last quarter of each trace is held out.
    pub fn recorded(traces: Vec<Trace>, test: Vec<Trace>) -> Self {
        if !test.is_empty() {
            return Self { train: traces, test, origin: "the given traces".into() };
        }
        let split = |trace: &Trace| {
            let (start, end) = trace.span()?;
            let cut = Time::from_secs(start.as_secs() + TRAINING_SHARE * end.secs_since(start));
            Some((trace.between(start, cut), trace.between(cut, Time::MAX)))
        };
        let (train, test) = traces.iter().filter_map(split).unzip();
        Self { train, test, origin: "the given traces, each with its last quarter held out".into() }
    }

    /// The kind whose entities, in total, depart most from constant velocity. NPCs from [`add_npcs`] do not count.
    pub(super) fn least_linear_kind(&self) -> &str {
        let second_difference = |rows: &[Row]| {
            let [first, second, third] = [0, 1, 2].map(|index| DVec3::from(rows[index].state.position));
            (third - second).distance(second - first)
        };
        let mut totals: BTreeMap<&str, f64> = BTreeMap::new();
        for track in self.train.iter().flat_map(|trace| &trace.tracks).filter(|track| !is_added_npc(track)) {
            *totals.entry(&track.kind).or_default() +=
                track.stretches().flat_map(|rows| rows.windows(3)).map(second_difference).sum::<f64>();
        }
        totals.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |(kind, _)| kind)
    }
}

/// Adds the entities of a separate recording with the same clock, as neighbours and points of interest.
pub fn add_npcs(trace: &mut Trace, npcs: Trace) {
    for mut track in npcs.tracks {
        track.entity = format!("{NPC}:{}", track.entity);
        track.kind = if track.kind.is_empty() { NPC.into() } else { format!("{NPC}:{}", track.kind) };
        trace.tracks.push(track);
    }
}

fn is_added_npc(track: &Track) -> bool {
    track.entity.split_once(':').is_some_and(|(prefix, _)| prefix == NPC)
}
