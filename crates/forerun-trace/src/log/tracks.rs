//! Gives each entity or tracked point a number, and watches the order of its rows.

use std::collections::HashMap;

use forerun::Time;

use super::error::{Problem, count, quote};
use crate::write::TrackLabel;
use crate::{Row, Track, limits};

#[derive(Default)]
pub(crate) struct Tracks {
    /// Each track's names. Its rows are kept elsewhere.
    pub all: Vec<Track>,
    latest: Vec<Time>,
    numbers: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
}

pub(super) fn too_many() -> Problem {
    Problem::limit(format!(
        "there are over {} entities and tracked points, the limit; if that column only numbers the rows, pass --columns entity=none",
        limits::TRACKS
    ))
}

impl Tracks {
    /// Returns the track's number, adding the track if it is new, and whether `time` is out of order for it.
    pub(super) fn register(&mut self, label: TrackLabel, time: Time) -> Result<(usize, bool), Problem> {
        let names = [label.entity, label.kind, label.point];
        self.key.clear();
        for name in names {
            self.key.extend_from_slice(name.as_bytes());
            // This byte separates the names, since it never occurs in UTF-8.
            self.key.push(0xff);
        }
        if let Some(&number) = self.numbers.get(&self.key) {
            let is_late = time < self.latest[number];
            self.latest[number] = self.latest[number].max(time);
            return Ok((number, is_late));
        }
        if let Some(long) = names.iter().find(|name| name.len() > limits::NAME_BYTES) {
            return Err(Problem::limit(format!(
                "the name {} is over {} bytes long, the limit",
                quote(long),
                limits::NAME_BYTES
            )));
        }
        if self.all.len() == limits::TRACKS {
            return Err(too_many());
        }
        self.numbers.insert(self.key.clone(), self.all.len());
        self.all.push(Track::new(label.entity, Vec::new()).with_kind(label.kind).with_point(label.point));
        self.latest.push(time);
        Ok((self.all.len() - 1, false))
    }

    pub(super) fn warnings(&self, rows: u64) -> impl Iterator<Item = String> {
        let mut kinds = HashMap::new();
        let two_kinds = self.all.iter().find_map(|track| {
            let first = *kinds.entry(&track.entity).or_insert(&track.kind);
            (*first != track.kind).then(|| {
                let (entity, first, second) = (quote(&track.entity), quote(first), quote(&track.kind));
                format!(
                    "entity {entity} is of kind {first} and also {second}, so it was read as two; \
                     if that column is no kind, pass --columns kind=none"
                )
            })
        });
        let all_alone = (rows > 2 && self.all.len() as u64 == rows && self.all[0].point.is_empty()).then(|| {
            "no entity has a second row; if that column only numbers the rows, pass --columns entity=none".to_owned()
        });
        [two_kinds, all_alone].into_iter().flatten()
    }
}

/// Counts the rows that are dropped because their track already has one at that time.
#[derive(Default)]
pub(super) struct Duplicates {
    same: u64,
    different: u64,
}

impl Duplicates {
    /// Whether `row` repeats the time of `kept`, the row before it in its track.
    pub fn is_duplicate(&mut self, kept: &Row, row: &Row) -> bool {
        if row.time == kept.time {
            *(if row.state.position == kept.state.position { &mut self.same } else { &mut self.different }) += 1;
        }
        row.time == kept.time
    }

    pub fn dropped(&self) -> u64 {
        self.same + self.different
    }

    /// The warnings, or an error if so many of `rows` disagree that the log has been misunderstood.
    pub fn warnings_or_error(&self, rows: u64, skip_bad_rows: bool) -> Result<Vec<String>, Problem> {
        let different =
            format!("{} had the entity and time of another but a different position", count(self.different, "row"));
        if self.different * 5 > rows && !skip_bad_rows {
            return Err(Problem::ambiguous(format!(
                "{different}; if a column tells them apart, pass --columns entity=.. or point=..; if the clock is too coarse, \
                 --columns time=none --rate HZ; to keep the first of each, --skip-bad-rows"
            )));
        }
        let different = (self.different > 0).then(|| format!("{different}; the first of each was kept"));
        let same = (self.same > 0).then(|| format!("left out {}", count(self.same, "repeated row")));
        Ok([different, same].into_iter().flatten().collect())
    }
}
