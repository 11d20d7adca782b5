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
use crate::snapshot_setting::SnapshotSetting;
use crate::table::Table;

/// A peer is tuned to stay within these.
const ALLOWED_CM: f64 = 5.0;
const ALLOWED: Goal = Goal::of_means(ALLOWED_CM, 5.0);
/// forerun need not match a mean angle error below this, in degrees. It is too small to see.
const MIN_ANGLE_DEG: f64 = 0.1;
/// The tick rates to try with no delay.
const TICKS_HZ: [f64; 3] = [20.0, 30.0, 60.0];

/// Entity-seconds that Lightyear is tuned on. It takes far longer to run than a model.
const LIGHTYEAR_SEARCH_S: f64 = 500.0;
/// From the cheapest up.
const LIGHTYEAR_RATES_HZ: [f64; 7] = [5.0, 6.0, 7.5, 10.0, 15.0, 20.0, 30.0];

/// Those in one group draw at the same delay.
const MODELS: [&[Peer]; 3] = [
    &[
        Peer::Snapshots(Scheme::Mirror),
        Peer::Snapshots(Scheme::MirrorUnreliable),
        Peer::Snapshots(Scheme::MirrorHybrid),
    ],
    &[Peer::Snapshots(Scheme::Fiedler)],
    &[Peer::Dis],
];

pub fn models(setup: &Setup) -> Result<Findings> {
    let mut table = Table::of_bytes(&["Method"]);
    let mut panels = vec![snapshot_netcode(setup, &mut table)?];
    for peers in MODELS {
        let mut curves = Vec::new();
        let delay_ms = Modelled::at_defaults(peers[0]).0.delay().as_millis();
        for &peer in peers {
            let defaults = Modelled::at_defaults(peer);
            let best = search::cheapest(&setup.train, &defaults.sweep(), ALLOWED)?;
            let mut add_rows = |model: Modelled, how: &str| {
                let (trained, tested) = (setup.train.measure(&model)?, setup.test.runs(&model, setup.seeds)?);
                let name = format!("{}, {how}", peer.label());
                compare_with_peer(setup, &mut table, &name, &model, &trained, &tested, ALLOWED_CM)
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

/// Its grids can be tuned to any error, so forerun is held to its error in position too.
fn snapshot_netcode(setup: &Setup, table: &mut Table) -> Result<Panel> {
    let (name, delay) = (Peer::DeltaSnapshots.label(), Modelled::at_defaults(Peer::DeltaSnapshots).0.delay());
    let start = SnapshotSetting::near(ALLOWED, delay.as_millis() as u64);
    let best = search::rate_and_tolerances(&setup.train, &start, &search::RATES_HZ, ALLOWED)?;
    let (trained, tested) = (setup.train.measure(&best)?, setup.test.runs(&best, setup.seeds)?);
    let own = compare_with_peer(setup, table, &format!("{name}, best"), &best, &trained, &tested, 0.0)?;
    let curves = vec![setup.forerun_curve("forerun", &own)?, setup.curve(name, &best.model().series())?];
    Ok(Panel { title: format!("Snapshot netcode, at a delay of {} ms", own.delay_ms), curves })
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
                let is_enough = ALLOWED.worst_ratio(train.measure(&peer)?.errors()) <= 1.0;
                tried.push(peer);
                if is_enough {
                    break;
                }
            }
        }
        search::cheapest(&train, &tried, ALLOWED)
    };
    let mut table = Table::of_bytes(&["Method"]);
    let mut add_rows = |peer: &Lightyear, how: &str| {
        let (trained, tested) = (train.measure(peer)?, setup.test.runs(peer, setup.seeds)?);
        compare_with_peer(setup, &mut table, &format!("Lightyear, {how}"), peer, &trained, &tested, ALLOWED_CM)
    };
    add_rows(&with(None), "defaults")?;
    add_rows(&best_of(&["floats"])?, "tuned")?;
    let packed = best_of(&["packed", "hermite"])?;
    let own = add_rows(&packed, "packed by the game")?;
    let curves = vec![setup.forerun_curve("forerun", &own)?, setup.curve("Lightyear, packed by the game", &[packed])?];
    let title = format!("Lightyear, at a delay of {} ms", own.delay_ms);
    Ok(Findings { table, panels: vec![Panel { title, curves }] })
}

/// Adds a row for the peer, and a row for forerun tuned to the same delay and mean errors. forerun need not go under
/// `min_error_cm`. Returns forerun's setting.
fn compare_with_peer(
    setup: &Setup,
    table: &mut Table,
    name: &str,
    setting: &dyn Display,
    trained: &Figures,
    tested: &Runs,
    min_error_cm: f64,
) -> Result<ForerunSetting> {
    let matching = |[error_cm, _, angle_deg, _]: [f64; 4]| {
        Goal::of_means(error_cm.max(min_error_cm), angle_deg.max(MIN_ANGLE_DEG))
    };
    let (goal, limit) = (matching(trained.errors()), matching(tested.errors()));
    let delay_ms = tested.mean(|run| run.delay_ms).round() as u64;
    let start = ForerunSetting::near(goal, delay_ms, Some(&setup.profiles.fitted()?));
    let ticks = if delay_ms == 0 { &TICKS_HZ[..] } else { &search::RATES_HZ };
    let own = search::rate_and_tolerances(&setup.train, &start, ticks, goal.with_margin())?;
    let ours = setup.test.runs(&own, tested.0.len() as u64)?;
    table.push_bytes(&[name], setting, tested, None);
    table.push_bytes(&[&format!("forerun{}", limit.remark(ours.errors()))], &own, &ours, Some(tested));
    Ok(own)
}
