//! Scores a run, and prints the table.

use std::path::Path;

use anyhow::Result;
use forerun_arena::game::World;
use forerun_arena::net::settings::DELAY;
use forerun_lab::{Scorer, UDP_IP_HEADER};
use forerun_trace::{Trace, Track};

use crate::recording::{screen_path, truth_path};
use crate::{Args, WARM_UP_S, WATCHERS};

/// Datagrams in one direction, whether or not they arrived.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    datagrams: usize,
    bytes: usize,
}

impl Traffic {
    pub fn count(&mut self, payload: usize) {
        *self = self.plus(Self { datagrams: 1, bytes: payload + UDP_IP_HEADER });
    }

    pub fn plus(self, more: Self) -> Self {
        Self { datagrams: self.datagrams + more.datagrams, bytes: self.bytes + more.bytes }
    }
}

pub struct Run {
    pub down: Traffic,
    pub up: Traffic,
    pub delay_s: f64,
    /// The share of steps that began over a step late, in the process that had most.
    pub late_share: f64,
    pub rifle_hits: u32,
}

pub fn rifle_hits(world: &World) -> u32 {
    world.players.values().map(|player| player.rifle_hits).sum()
}

/// Each figure's heading, value and decimal places.
pub type Figures = Vec<(&'static str, f64, usize)>;

pub fn figures(args: &Args, run: &Run, folder: &Path) -> Result<Figures> {
    let (truth, mut scorer, mut aim_errors) = (forerun_trace::read(truth_path(folder))?, Scorer::default(), Vec::new());
    for client in 0..WATCHERS {
        let screen = forerun_trace::read(screen_path(folder, client))?;
        let drawn = |track: &Track| screen.tracks.iter().find(|drawn| drawn.entity == track.entity).cloned();
        let screen =
            Trace::new(screen.columns.clone(), truth.tracks.iter().map(|it| drawn(it).unwrap_or_default()).collect());
        scorer.add_shown(&truth, &screen, DELAY);
        aim_errors
            .extend(truth.tracks.iter().zip(&screen.tracks).flat_map(|(truth, drawn)| aim_errors_deg(truth, drawn)));
    }
    let score = scorer.score();
    let rate = |count: usize| count as f64 / (args.bots * u64::from(args.seconds)) as f64;
    let played_minutes = (args.bots * u64::from(WARM_UP_S + args.seconds)) as f64 / 60.0;
    Ok(vec![
        ("Download (B/s)", rate(run.down.bytes), 0),
        ("Upload (B/s)", rate(run.up.bytes), 0),
        ("Datagrams down (/s)", rate(run.down.datagrams), 1),
        ("Datagrams up (/s)", rate(run.up.datagrams), 1),
        ("Mean error (cm)", 100.0 * score.error_mean, 2),
        ("p99 error (cm)", 100.0 * score.error_p99, 2),
        ("Mean angle (°)", score.angle_mean_deg, 2),
        ("p99 angle (°)", score.angle_p99_deg, 2),
        ("p99 kink (cm)", 100.0 * score.kink_p99, 2),
        ("p99 astray (cm)", 100.0 * score.astray_p99, 2),
        ("Sunk (%)", 100.0 * score.sunk_share, 3),
        ("Mean error of `aim` (°)", aim_errors.iter().sum::<f64>() / aim_errors.len() as f64, 2),
        ("Frames drawn (%)", 100.0 * score.coverage, 1),
        ("Mean delay (ms)", 1000.0 * run.delay_s, 0),
        ("Rifle hits (/bot/min)", f64::from(run.rifle_hits) / played_minutes, 1),
        ("Late steps (%)", 100.0 * run.late_share, 2),
    ])
}

fn aim_errors_deg(truth: &Track, drawn: &Track) -> impl Iterator<Item = f64> {
    drawn.rows.iter().filter_map(|row| {
        let time = row.time - DELAY;
        let later = truth.rows.partition_point(|row| row.time <= time);
        let (before, after) = (truth.rows.get(later.checked_sub(1)?)?, truth.rows.get(later)?);
        let [from, to, shown] = [before, after, row].map(|row| row.state.inputs().first().copied().map(f64::from));
        let along = time.secs_since(before.time) / after.time.secs_since(before.time);
        Some((from? + (to? - from?) * along - shown?).abs().to_degrees())
    })
}

pub fn print(columns: &[(String, Figures)]) {
    let names: String = columns.iter().map(|column| format!(" {:>10} |", column.0)).collect();
    println!("| {:23} |{names}\n|{}", "", " --- |".repeat(1 + columns.len()));
    for (row, &(heading, _, places)) in columns[0].1.iter().enumerate() {
        let cells: String = columns.iter().map(|column| format!(" {:10.places$} |", column.1[row].1)).collect();
        println!("| {heading:23} |{cells}");
    }
}
