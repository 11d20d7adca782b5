//! Bytes against peers that have a codec of their own, each at its own delay.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result};
use forerun_compare::peers::{Peer, Scheme};
use forerun_trace::Trace;

use super::{Findings, Setup};
use crate::evaluator::Evaluator;
use crate::figures::{Figures, Runs};
use crate::forerun_setting::ForerunSetting;
use crate::lightyear::Lightyear;
use crate::models::Modelled;
use crate::plot::Panel;
use crate::search::{self, Goal};
use crate::table::Table;

/// forerun's limit on error is the peer's error or this, whichever is larger.
const ALLOWED: Goal = Goal { error_cm: 5.0, angle_deg: 5.0 };
/// The tick rates to try. With a delay to hide the wait, lower rates are tried, because fewer packets save headers.
const TICKS_HZ: [f64; 2] = [60.0, 30.0];
const DELAYED_TICKS_HZ: [f64; 3] = [30.0, 15.0, 10.0];
/// If the test traces are harder than the training ones, the tolerances shrink by this until the goal is met.
const TIGHTEN: f64 = 0.96;
const MAX_TIGHTENINGS: usize = 15;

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

pub fn models(setup: &Setup) -> Result<Findings> {
    let (mut table, mut panels) = (Table::of_bytes(), Vec::new());
    for peers in MODELS {
        let mut curves = Vec::new();
        let delay_ms = Modelled::at_defaults(peers[0]).0.delay().as_millis();
        for &peer in peers {
            let defaults = Modelled::at_defaults(peer);
            let best = search::cheapest(&setup.train, &defaults.sweep(), ALLOWED)?;
            let mut add_rows = |model: Modelled, how: &str| {
                let (trained, tested) = (setup.train.measure(&model)?, setup.test.runs(&model, setup.seeds)?);
                compare_with_peer(setup, &mut table, &format!("{}, {how}", peer.label()), &model, &trained, &tested)
            };
            add_rows(defaults, "defaults")?;
            let own = add_rows(best, "best")?;
            if curves.is_empty() {
                curves.push(setup.forerun_curve("forerun", &own)?);
            }
            curves.push(setup.curve(peer.label(), &best.series())?);
        }
        panels.push(Panel { title: format!("{}, at a delay of {delay_ms} ms", peers[0].label()), curves });
    }
    Ok(Findings { table, panels })
}

pub fn lightyear(setup: &Setup, program: &Path) -> Result<Findings> {
    let with = |tuning| Lightyear { program: program.to_owned(), tuning };
    // Lightyear spends half a minute connecting for each recording, so it is tuned on the longest one only.
    let rows = |trace: &&Trace| trace.tracks.iter().map(|track| track.rows.len()).sum::<usize>();
    let longest = setup.profiles.traces.iter().max_by_key(rows).context("there are no training traces")?;
    let train = Evaluator::new(forerun_learn::excerpt(std::slice::from_ref(longest), LIGHTYEAR_SEARCH_S));
    let best_of = |encodings: &[&'static str]| {
        let mut tried = Vec::new();
        for &encoding in encodings {
            for peer in LIGHTYEAR_RATES_HZ.map(|rate_hz| with(Some((encoding, rate_hz)))) {
                let is_enough = ALLOWED.worst_ratio(&train.measure(&peer)?) <= 1.0;
                tried.push(peer);
                if is_enough {
                    break;
                }
            }
        }
        search::cheapest(&train, &tried, ALLOWED)
    };
    let mut table = Table::of_bytes();
    let mut add_rows = |peer: &Lightyear, how: &str| {
        let tested = setup.test.runs(peer, setup.seeds)?;
        compare_with_peer(setup, &mut table, &format!("Lightyear, {how}"), peer, &train.measure(peer)?, &tested)
    };
    add_rows(&with(None), "defaults")?;
    add_rows(&best_of(&["floats"])?, "tuned")?;
    let packed = best_of(&["packed", "hermite"])?;
    let own = add_rows(&packed, "packed by the game")?;
    let curves = vec![setup.forerun_curve("forerun", &own)?, setup.curve("Lightyear, packed by the game", &[packed])?];
    let title = format!("Lightyear, at a delay of {} ms", own.delay_ms);
    Ok(Findings { table, panels: vec![Panel { title, curves }] })
}

/// Adds a row for the peer, and a row for forerun tuned to the same delay and limit on error. Returns forerun's
/// setting.
fn compare_with_peer(
    setup: &Setup,
    table: &mut Table,
    name: &str,
    setting: &dyn Display,
    trained: &Figures,
    tested: &Runs,
) -> Result<ForerunSetting> {
    let goal = |error_cm: f64, angle_deg: f64| Goal {
        error_cm: error_cm.max(ALLOWED.error_cm),
        angle_deg: angle_deg.max(ALLOWED.angle_deg),
    };
    let delay_ms = tested.mean(|run| run.delay_ms).round() as u64;
    let start = ForerunSetting { delay_ms, ..ForerunSetting::new(Some(&setup.profiles.fitted()?)) }.scaled(1.5);
    let ticks = if delay_ms == 0 { &TICKS_HZ[..] } else { &DELAYED_TICKS_HZ };
    let starts: Vec<ForerunSetting> =
        ticks.iter().map(|&tick_hz| ForerunSetting { tick_hz, ..start.clone() }).collect();
    let mut own = search::tolerances(&setup.train, &starts, goal(trained.error_cm, trained.angle_deg))?;

    let limit = goal(tested.mean(|run| run.error_cm), tested.mean(|run| run.angle_deg));
    let overshoot = |runs: &Runs| {
        [runs.mean(|run| run.error_cm) / limit.error_cm, runs.mean(|run| run.angle_deg) / limit.angle_deg]
    };
    let mut ours = setup.test.runs(&own, tested.0.len() as u64)?;
    for _ in 0..MAX_TIGHTENINGS {
        let [distance, angle] = overshoot(&ours).map(|over| if over > 1.0 { TIGHTEN.min(1.0 / over) } else { 1.0 });
        if distance.min(angle) == 1.0 {
            break;
        }
        own = own.with_tolerances(own.tolerance_cm * distance, own.angle_deg * angle);
        ours = setup.test.runs(&own, tested.0.len() as u64)?;
    }
    let is_met = overshoot(&ours).iter().all(|&over| over <= 1.0);
    table.push_bytes(name, setting, tested, None);
    table.push_bytes(if is_met { "forerun" } else { "forerun, **over the limit**" }, &own, &ours, Some(tested));
    Ok(own)
}
