//! Splits a trace into lifetimes. Each run of a track's rows between gaps and teleports is one entity, which spawns,
//! moves and despawns.

use std::time::Duration;

use forerun::{State, Time};
use forerun_lab::FRAME_RATE;
use forerun_trace::{Columns, Row, Trace, Track};

pub(super) struct Lifetime<'a> {
    pub track: usize,
    pub rows: &'a [Row],
}

pub(super) struct Lifetimes<'a> {
    pub trace: &'a Trace,
    pub all: Vec<Lifetime<'a>>,
    /// Every row, with the index of its lifetime, in order of time.
    order: Vec<(usize, &'a Row)>,
}

impl<'a> Lifetimes<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        let stretches =
            |(track, recorded): (usize, &'a Track)| recorded.stretches().map(move |rows| Lifetime { track, rows });
        let all: Vec<Lifetime> = trace.tracks.iter().enumerate().flat_map(stretches).collect();
        let rows =
            all.iter().enumerate().flat_map(|(index, lifetime)| lifetime.rows.iter().map(move |row| (index, row)));
        let mut order: Vec<_> = rows.collect();
        order.sort_by_key(|(_, row)| row.time);
        Self { trace, all, order }
    }

    /// Each time that has rows, with those rows and the indices of their lifetimes.
    pub fn rows_by_time(&self) -> impl Iterator<Item = (Time, &[(usize, &'a Row)])> {
        self.order.chunk_by(|a, b| a.1.time == b.1.time).map(|rows| (rows[0].1.time, rows))
    }

    /// Draws every frame of every lifetime, `delay` late.
    ///
    /// `inboxes` holds each lifetime's messages, with their arrival times. `pose` is given the time to draw and the
    /// messages that have arrived so far, sorted by `timestamp`. It is called only once one has arrived.
    pub fn draw<M>(
        &self,
        inboxes: impl Iterator<Item = Vec<(Time, M)>>,
        delay: Duration,
        timestamp: impl Fn(&M) -> Time,
        pose: impl Fn(Time, &[M]) -> State,
    ) -> Trace {
        let mut shown = nothing_shown(self.trace);
        for (lifetime, mut inbox) in self.all.iter().zip(inboxes) {
            inbox.sort_by_key(|(arrival, _)| *arrival);
            let (mut inbox, mut held) = (inbox.into_iter().peekable(), Vec::new());
            let frame_of = |row: &Row| (row.time + delay).as_secs() * FRAME_RATE;
            let (first, last) =
                (frame_of(&lifetime.rows[0]).ceil(), frame_of(&lifetime.rows[lifetime.rows.len() - 1]).floor());
            for frame in first as i64..=last as i64 {
                let time = Time::from_secs(frame as f64 / FRAME_RATE);
                while let Some((_, message)) = inbox.next_if(|(arrival, _)| *arrival <= time) {
                    held.insert(held.partition_point(|other| timestamp(other) <= timestamp(&message)), message);
                }
                if !held.is_empty() {
                    shown.tracks[lifetime.track].rows.push(Row { time, state: pose(time - delay, &held) });
                }
            }
        }
        shown
    }
}

/// A trace with `truth`'s tracks and pose columns, and no rows yet.
pub(super) fn nothing_shown(truth: &Trace) -> Trace {
    let named = |track: &Track| Track::new(&track.entity, Vec::new()).with_point(&track.point);
    let mut columns = Columns::default();
    (columns.flat, columns.orientation) = (truth.columns.flat, truth.columns.orientation);
    Trace::new(columns, truth.tracks.iter().map(named).collect())
}
