//! A grid of where updates were sent.

use forerun::Time;
use forerun_lab::{quantile, truth_at};
use forerun_trace::Trace;
use glam::DVec2;
use serde::Serialize;

use super::Plane;

/// Along the longer side.
const CELLS: f64 = 72.0;
/// The share of frames at each edge that is left off, so that one stray position does not shrink the rest.
const OUTLIERS: f64 = 0.001;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct UpdateMap {
    pub view: &'static str,
    columns: usize,
    rows: usize,
    pub cell_m: f64,
    /// For each cell, row by row: its updates, or -1 if nothing was ever there.
    updates: Vec<i32>,
}

impl UpdateMap {
    /// `frames` is `truth` at the frame rate.
    pub(super) fn of(frames: &Trace, truth: &Trace, updates: &[(Time, usize)], plane: Plane) -> Self {
        let flat = |position: [f64; 3]| plane.project(position).truncate();
        let visited: Vec<DVec2> =
            frames.tracks.iter().flat_map(|track| &track.rows).map(|row| flat(row.state.position)).collect();
        let Some(&origin) = visited.first() else { return Self::default() };
        let corner = |share: f64| {
            let along = |axis: usize| {
                quantile(&mut visited.iter().map(|at| (at[axis] - origin[axis]) as f32).collect::<Vec<_>>(), share)
            };
            origin + DVec2::new(along(0), along(1))
        };
        let (low, high) = (corner(OUTLIERS), corner(1.0 - OUTLIERS));
        let cell_m = ((high - low).max_element() / (CELLS - 1.0)).max(1e-3);
        let size = ((high - low) / cell_m).floor() + 1.0;
        let index_of = |at: DVec2| {
            let cell = ((at - low) / cell_m).floor();
            (cell.cmpge(DVec2::ZERO).all() && cell.cmplt(size).all()).then_some((cell.y * size.x + cell.x) as usize)
        };

        let mut counts = vec![-1; (size.x * size.y) as usize];
        visited.iter().filter_map(|&at| index_of(at)).for_each(|index| counts[index] = 0);
        let sent_at = updates.iter().map(|&(time, track)| flat(truth_at(&truth.tracks[track].rows, time).0.into()));
        sent_at.filter_map(index_of).for_each(|index| counts[index] = counts[index].max(0) + 1);
        Self { view: plane.describe(), columns: size.x as usize, rows: size.y as usize, cell_m, updates: counts }
    }
}
