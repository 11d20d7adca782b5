//! Gathers a log's rows, in the file's order, into tracks in memory.

use std::ops::Range;

use forerun::{Channel, Time};

use super::error::Problem;
use super::since;
use super::tracks::Duplicates;
use crate::channels::ChannelCells;
use crate::{ChannelTrack, Row, Track, limits};

/// This many channels' values take about as much memory as a row.
const CELLS_A_ROW: usize = 8;

#[derive(Default)]
pub(super) struct Gatherer {
    tracks: Vec<Unsorted>,
    size: usize,
}

#[derive(Default)]
struct Unsorted {
    rows: Vec<Row>,
    /// Each row's time and its part of `cells`, if the log has channels.
    parts: Vec<(Time, Range<usize>)>,
    cells: Vec<(usize, f64)>,
}

impl Gatherer {
    pub fn push(&mut self, track: usize, row: Row, cells: Option<&ChannelCells>) -> Result<(), Problem> {
        self.size += CELLS_A_ROW + cells.map_or(0, <[_]>::len);
        if self.size > CELLS_A_ROW * limits::ROWS_IN_MEMORY {
            let limit = limits::ROWS_IN_MEMORY;
            let counting = cells.map_or(String::new(), |_| format!(", counting {CELLS_A_ROW} channels' values as one"));
            return Err(Problem::limit(format!(
                "there are over {limit} rows{counting}, the limit for one trace in memory; split it"
            )));
        }
        self.tracks.resize_with(self.tracks.len().max(track + 1), Unsorted::default);
        let track = &mut self.tracks[track];
        track.rows.push(row);
        if let Some(cells) = cells {
            track.parts.push((row.time, track.cells.len()..track.cells.len() + cells.len()));
            track.cells.extend(cells);
        }
        Ok(())
    }

    /// Fills in the `named` tracks. `channels` are those that the cells' indices refer to.
    pub fn finish(
        self,
        named: &[Track],
        channels: &[(String, Channel)],
        origin: Time,
        duplicates: &mut Duplicates,
    ) -> Vec<Track> {
        let finish = |(track, Unsorted { mut rows, mut parts, cells }): (&Track, Unsorted)| {
            rows.sort_by_key(|row| row.time);
            rows.dedup_by(|row, kept| duplicates.is_duplicate(kept, row));
            rows.iter_mut().for_each(|row| row.time = since(origin, row.time));
            rows.shrink_to_fit();
            parts.sort_by_key(|part| part.0);
            parts.dedup_by_key(|part| part.0);
            let mut filled = vec![None; channels.len()];
            for (time, part) in parts {
                for &(index, value) in &cells[part] {
                    let (name, channel) = &channels[index];
                    filled[index]
                        .get_or_insert_with(|| ChannelTrack::new(name, *channel))
                        .push(since(origin, time), value);
                }
            }
            Track { rows, channels: filled.into_iter().flatten().collect(), ..track.clone() }
        };
        let mut tracks: Vec<Track> = named.iter().zip(self.tracks).map(finish).collect();
        tracks.sort_by_key(|track| track.rows.first().map(|row| row.time));
        tracks
    }
}
