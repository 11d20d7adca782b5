//! What a log's extra numbers and channels do.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use crate::channels::{self, ChannelCells, SORTS};
use crate::{Columns, Row, Track};

/// What one extra number or channel does in a log.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ValueSummary {
    /// A channel's name, or an extra number's column.
    pub name: String,
    /// "extra", "smooth", "angle", "integer", "flag" or "pulse".
    pub sort: &'static str,
    /// The tolerance that its column states.
    pub tolerance: Option<f32>,
    /// The named kinds that have it.
    pub kinds: BTreeSet<String>,
    /// Its least and greatest value.
    pub range: [f64; 2],
    /// How often it changes after an entity's first value, or how many pulses fire.
    pub changes: u64,
}

pub(super) struct ValueStats {
    summaries: Vec<ValueSummary>,
    extras: usize,
    /// By track and summary.
    latest: HashMap<(usize, usize), f64>,
}

impl ValueStats {
    pub fn new(columns: &Columns) -> Self {
        let summary = |name, sort, tolerance: f32| ValueSummary {
            name,
            sort,
            tolerance: (tolerance > 0.0).then_some(tolerance),
            kinds: BTreeSet::new(),
            range: [f64::INFINITY, f64::NEG_INFINITY],
            changes: 0,
        };
        let extras = (0..columns.extras).map(|index| summary(format!("extra_number_{index}"), "extra", 0.0));
        let channels = columns.channels.iter().map(|&(ref name, channel)| {
            summary(name.clone(), SORTS[channels::sort_of(channel)].0, channels::tolerance_of(channel))
        });
        Self { summaries: extras.chain(channels).collect(), extras: columns.extras, latest: HashMap::new() }
    }

    pub fn add(&mut self, track_index: usize, track: &Track, row: &Row, cells: &ChannelCells) {
        let extras = row.state.extras().iter().map(|&value| f64::from(value)).enumerate();
        for (index, value) in extras.chain(cells.iter().map(|&(index, value)| (self.extras + index, value))) {
            let summary = &mut self.summaries[index];
            let before = self.latest.insert((track_index, index), value);
            if before.is_none() && !track.kind.is_empty() {
                summary.kinds.insert(track.kind.clone());
            }
            summary.range = [summary.range[0].min(value), summary.range[1].max(value)];
            let is_change = before.is_some_and(|before| before != value);
            summary.changes += if summary.sort == "pulse" { value as u64 } else { is_change.into() };
        }
    }

    pub fn finish(mut self) -> Vec<ValueSummary> {
        // As a trace would write them, and without the noise of an extra number's single precision.
        let rounded =
            |value: f64| if value.fract() == 0.0 { value } else { format!("{value:.6e}").parse().unwrap_or(value) };
        self.summaries.iter_mut().for_each(|summary| summary.range = summary.range.map(rounded));
        self.summaries
    }
}
