//! Bytes against peers that have a codec of their own, each at its own delay.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result};
use forerun_compare::peers::{Peer, Scheme};
use forerun_trace::Trace;

use super::{Arena, Findings};
use crate::bench::Bench;
use crate::figures::{Figures, Runs};
use crate::lightyear::Lightyear;
use crate::models::Modelled;
use crate::own::Own;
use crate::plot::Panel;
use crate::search::{self, Goal};
use crate::table::Table;

/// forerun may be as wrong as the peer, or this wrong if that is more.
const ALLOWED: Goal = Goal { error_cm: 5.0, angle_deg: 5.0 };
/// Fewer packets save headers, if there is a delay to hide the wait.
const TICKS_HZ: [f64; 2] = [60.0, 30.0];
const DELAYED_TICKS_HZ: [f64; 3] = [30.0, 15.0, 10.0];
/// If the test traces are harder than the training ones, the tolerances shrink by this until the goal is met.
const TIGHTEN: f64 = 0.96;
const MOST_TIGHTENINGS: usize = 15;

/// Entity-seconds that Lightyear is tuned on. It takes far longer to run than a model.
const LIGHTYEAR_SEARCH_S: f64 = 500.0;
/// From the cheapest up.
const LIGHTYEAR_RATES_HZ: [f64; 7] = [5.0, 6.0, 7.5, 10.0, 15.0, 20.0, 30.0];

/// Those in one group draw at the same delay.
const MODELS: [&[Peer]; 3] = [
    &[Peer::Snapshots(Scheme::Mirror), Peer::Snapshots(Scheme::MirrorUnreliable)],
    &[Peer::Snapshots(Scheme::Fiedler)],
    &[Peer::Dis],
];

pub fn models(arena: &Arena) -> Result<Findings> {
    let (mut table, mut panels) = (Table::of_bytes(), Vec::new());
    for peers in MODELS {
        let mut curves = Vec::new();
        let delay_ms = Modelled::at_defaults(peers[0]).0.delay().as_millis();
        for &peer in peers {
            let defaults = Modelled::at_defaults(peer);
            let best = search::cheapest(&arena.train, &defaults.sweep(), ALLOWED)?;
            let mut face = |model: Modelled, how: &str| {
                let (trained, tested) = (arena.train.measure(&model)?, arena.test.runs(&model, arena.seeds)?);
                duel(arena, &mut table, &format!("{}, {how}", peer.label()), &model, &trained, &tested)
            };
            face(defaults, "defaults")?;
            let own = face(best, "best")?;
            if curves.is_empty() {
                curves.push(arena.own_curve("forerun", &own)?);
            }
            curves.push(arena.curve(peer.label(), &best.ladder())?);
        }
        panels.push(Panel { title: format!("{}, at a delay of {delay_ms} ms", peers[0].label()), curves });
    }
    Ok(Findings { table, panels })
}

pub fn lightyear(arena: &Arena, program: &Path) -> Result<Findings> {
    let with = |tuning| Lightyear { program: program.to_owned(), tuning };
    // Each recording costs it half a minute of connecting, so one serves.
    let rows = |trace: &&Trace| trace.tracks.iter().map(|track| track.rows.len()).sum::<usize>();
    let longest = arena.profiles.traces.iter().max_by_key(rows).context("there are no training traces")?;
    let train = Bench::new(forerun_learn::excerpt(std::slice::from_ref(longest), LIGHTYEAR_SEARCH_S));
    let best_of = |encodings: &[&'static str]| {
        let mut tried = Vec::new();
        for &encoding in encodings {
            for peer in LIGHTYEAR_RATES_HZ.map(|rate_hz| with(Some((encoding, rate_hz)))) {
                let is_enough = ALLOWED.load(&train.measure(&peer)?) <= 1.0;
                tried.push(peer);
                if is_enough {
                    break;
                }
            }
        }
        search::cheapest(&train, &tried, ALLOWED)
    };
    let mut table = Table::of_bytes();
    let mut face = |peer: &Lightyear, how: &str| {
        let tested = arena.test.runs(peer, arena.seeds)?;
        duel(arena, &mut table, &format!("Lightyear, {how}"), peer, &train.measure(peer)?, &tested)
    };
    face(&with(None), "defaults")?;
    face(&best_of(&["floats"])?, "tuned")?;
    let packed = best_of(&["packed", "hermite"])?;
    let own = face(&packed, "packed by the game")?;
    let curves = vec![arena.own_curve("forerun", &own)?, arena.curve("Lightyear, packed by the game", &[packed])?];
    let title = format!("Lightyear, at a delay of {} ms", own.delay_ms);
    Ok(Findings { table, panels: vec![Panel { title, curves }] })
}

/// Adds a peer's row and forerun's answer to it, and returns forerun's setting.
fn duel(
    arena: &Arena,
    table: &mut Table,
    name: &str,
    setting: &dyn Display,
    trained: &Figures,
    tested: &Runs,
) -> Result<Own> {
    let goal = |error_cm: f64, angle_deg: f64| Goal {
        error_cm: error_cm.max(ALLOWED.error_cm),
        angle_deg: angle_deg.max(ALLOWED.angle_deg),
    };
    let delay_ms = tested.mean(|run| run.delay_ms).round() as u64;
    let start = Own { delay_ms, ..Own::new(Some(&arena.profiles.fitted()?)) }.scaled(1.5);
    let ticks = if delay_ms == 0 { &TICKS_HZ[..] } else { &DELAYED_TICKS_HZ };
    let starts: Vec<Own> = ticks.iter().map(|&tick_hz| Own { tick_hz, ..start.clone() }).collect();
    let mut own = search::tolerances(&arena.train, &starts, goal(trained.error_cm, trained.angle_deg))?;

    let limit = goal(tested.mean(|run| run.error_cm), tested.mean(|run| run.angle_deg));
    let overshoot = |runs: &Runs| {
        [runs.mean(|run| run.error_cm) / limit.error_cm, runs.mean(|run| run.angle_deg) / limit.angle_deg]
    };
    let mut ours = arena.test.runs(&own, tested.0.len() as u64)?;
    for _ in 0..MOST_TIGHTENINGS {
        let [distance, angle] = overshoot(&ours).map(|over| if over > 1.0 { TIGHTEN.min(1.0 / over) } else { 1.0 });
        if distance.min(angle) == 1.0 {
            break;
        }
        own = own.with_tolerances(own.tolerance_cm * distance, own.angle_deg * angle);
        ours = arena.test.runs(&own, tested.0.len() as u64)?;
    }
    let is_met = overshoot(&ours).iter().all(|&over| over <= 1.0);
    table.push_bytes(name, setting, tested, None);
    table.push_bytes(if is_met { "forerun" } else { "forerun, **over the limit**" }, &own, &ours, Some(tested));
    Ok(own)
}
