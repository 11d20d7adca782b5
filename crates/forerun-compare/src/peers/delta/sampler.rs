//! Turns a trace's rows into a snapshot for each tick.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::time::Duration;

use forerun::Time;
use forerun_lab::values::Declarations;
use forerun_lab::{quantile, truth_at};
use forerun_trace::{Row, Trace, Track};
use glam::{DQuat, DVec3};

use super::grid::Values;
use super::values::Code;
use super::{Entity, Grid, Snapshot};
use crate::peers::lifetimes::{Lifetime, Lifetimes};
use crate::peers::values::Rounder;

/// A snapshot waits for rows for as long as this share of the steps between rows take.
const WAITED_SHARE: f64 = 0.9;
/// An entity stays in the snapshots for this long after its last pulse, so that its end does not lose that.
const AFTER_A_PULSE: Duration = Duration::from_millis(400);

/// Gives each snapshot with the time at which it is ready to send.
///
/// A pose is blended from the rows on either side of its tick, so a snapshot waits for the later ones. An entity whose
/// row is unusually late is extrapolated instead.
pub struct Sampler<'a> {
    grid: Grid,
    ticks: RangeInclusive<i64>,
    longest_wait: Duration,
    /// The next to spawn is last.
    unborn: Vec<Lifetime<'a>>,
    /// Each with its values in the last snapshot.
    alive: Vec<(Lifetime<'a>, Values)>,
    ready: Time,
    trace: &'a Trace,
    declared: Option<&'a Declarations>,
    /// One for each track.
    rounders: Vec<Rounder>,
}

impl<'a> Sampler<'a> {
    /// Starts at the trace's first row.
    pub fn new(trace: &'a Trace, grid: Grid) -> Self {
        let mut unborn = Lifetimes::of(trace).all;
        unborn.sort_by_key(|lifetime| Reverse(lifetime.rows[0].time));
        let pairs = unborn.iter().flat_map(|lifetime| lifetime.rows.windows(2));
        let mut steps: Vec<f32> = pairs.map(|pair| pair[1].time.secs_since(pair[0].time) as f32).collect();
        let longest_wait = Duration::try_from_secs_f64(quantile(&mut steps, WAITED_SHARE)).unwrap_or_default();
        let (start, end) = trace.span().unwrap_or_default();
        let first = grid.tick_at(start) + i64::from(grid.time_of(grid.tick_at(start)) < start);
        let (ticks, rounders) = (first..=grid.tick_at(end), vec![Rounder::default(); trace.tracks.len()]);
        Self { grid, ticks, longest_wait, unborn, alive: Vec::new(), ready: start, trace, declared: None, rounders }
    }

    pub(super) fn with_values(self, declared: &'a Declarations) -> Self {
        Self { declared: Some(declared), ..self }
    }
}

impl Iterator for Sampler<'_> {
    type Item = (Time, Snapshot);

    fn next(&mut self) -> Option<(Time, Snapshot)> {
        let tick = self.ticks.next()?;
        let time = self.grid.time_of(tick);
        while let Some(lifetime) = self.unborn.pop_if(|lifetime| lifetime.rows[0].time <= time) {
            self.alive.push((lifetime, Values::default()));
        }
        self.alive.retain(|(lifetime, _)| end_of(lifetime, &self.trace.tracks[lifetime.track]) >= time);
        self.alive.sort_by_key(|(lifetime, _)| lifetime.track);

        self.ready = self.ready.max(time);
        let mut entities = Vec::new();
        for (Lifetime { track, rows }, values) in &mut self.alive {
            let later = rows.partition_point(|row| row.time < time);
            let (mut known, recorded) = (time, &self.trace.tracks[*track]);
            match rows.get(later) {
                Some(row) if row.time <= time + self.longest_wait => {
                    self.ready = self.ready.max(row.time);
                    let (position, orientation) = truth_at(rows, time);
                    *values = self.grid.round(position, orientation.as_dquat(), values);
                }
                row => {
                    (self.ready, known) = (self.ready.max(time + self.longest_wait), rows[later - 1].time);
                    let (position, orientation) = extrapolated(&rows[..later], row.map_or(known, |_| time));
                    *values = self.grid.round(position, orientation, values);
                }
            }
            let rounder = &mut self.rounders[*track];
            rounder.round(self.declared.map_or(&[], |declared| declared.of_kind(&recorded.kind)), recorded, known);
            let codes = rounder.steps.iter().copied().map(Code::new).collect();
            entities.push(Entity::new(*track, rows[0].time.as_micros().div_euclid(1000), *values, codes));
        }
        Some((self.ready, Snapshot { tick, entities }))
    }
}

/// When a lifetime leaves the snapshots. If its track goes on, the next one carries its count of pulses.
fn end_of(lifetime: &Lifetime, track: &Track) -> Time {
    let last = lifetime.rows[lifetime.rows.len() - 1].time;
    let is_final = track.rows.last().is_some_and(|row| row.time == last);
    let pulses = track.channels.iter().filter(|channel| is_final && channel.is_pulse);
    pulses.filter_map(|channel| Some(channel.changes.last()?.0 + AFTER_A_PULSE)).fold(last, Time::max)
}

/// The position goes on along the last step, for at most one more. The orientation is held.
fn extrapolated(rows: &[Row], time: Time) -> (DVec3, DQuat) {
    let (before, last) = (&rows[rows.len().saturating_sub(2)], &rows[rows.len() - 1]);
    let steps = (time.secs_since(last.time) / last.time.secs_since(before.time)).min(1.0);
    let (position, orientation) = truth_at(rows, last.time);
    (position + (position - DVec3::from(before.state.position)) * steps, orientation.as_dquat())
}
