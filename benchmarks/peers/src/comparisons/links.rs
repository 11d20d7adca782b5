//! Wire bytes against the snapshot netcode on other links, with every method held to the same limits on error.

use std::fmt::Display;
use std::time::Duration;

use anyhow::Result;
use forerun::Profile;
use forerun_compare::peers::Peer;
use forerun_lab::Link;
use rayon::prelude::*;

use super::{Findings, Setup};
use crate::evaluator::Evaluator;
use crate::figures::Runs;
use crate::forerun_setting::ForerunSetting;
use crate::search::{self, Goal, Tunable};
use crate::snapshot_setting::SnapshotSetting;
use crate::table::Table;

const PRESETS: [&str; 2] = ["wifi", "mobile"];
/// Each has the test link's jitter and loss.
const ROUND_TRIPS_MS: [u64; 4] = [100, 250, 500, 1000];
/// Every method draws this far past the one-way latency.
const BUFFER_MS: u64 = 120;
/// Entity-seconds of the training traces that settings are chosen on, and of the test traces that are scored.
const SEARCH_S: f64 = 1500.0;
const SCORED_S: f64 = 2000.0;
/// A few long bursts of loss would decide an excerpt's p99, so there it is played this often, with other losses.
const BURSTY_PLAYS: usize = 5;
/// On a long round trip, forerun's clock takes seconds to settle. That would be the whole of a short excerpt's p99.
const WARM_UP: Duration = Duration::from_secs(10);

pub fn run(setup: &Setup, limits: Goal) -> Result<Findings> {
    let (links, profile) = (links(), setup.profiles.fitted()?);
    let results: Vec<[Scored; 3]> = links
        .par_iter()
        .map(|&(_, link, plays)| on_link(setup, link, plays, &profile, limits))
        .collect::<Result<_>>()?;
    let mut table = Table::of_bytes(&["Link", "Method"]);
    for ((link, ..), [theirs, fitted, untrained]) in links.iter().zip(&results) {
        for (method, Scored { setting, runs }, rival) in [
            (Peer::DeltaSnapshots.label(), theirs, None),
            ("forerun", fitted, Some(&theirs.runs)),
            ("forerun, no profile", untrained, Some(&theirs.runs)),
        ] {
            table.push_bytes(&[link, &format!("{method}{}", limits.remark(runs.errors()))], setting, runs, rival);
        }
    }
    Ok(Findings { table, panels: Vec::new() })
}

/// Each with its name, and how often an excerpt is played on it.
fn links() -> Vec<(String, Link, usize)> {
    let presets = Link::PRESETS.into_iter().filter(|(name, _)| PRESETS.contains(name));
    let with_round_trip = |ms: u64| {
        let mut link = Link::default();
        link.latency = Duration::from_millis(ms / 2);
        (format!("{ms} ms round trip"), link, 1)
    };
    presets
        .map(|(name, link)| (format!("`{name}`"), link, BURSTY_PLAYS))
        .chain(ROUND_TRIPS_MS.map(with_round_trip))
        .collect()
}

/// The snapshot netcode, then forerun with the profile and with none.
fn on_link(setup: &Setup, link: Link, plays: usize, profile: &Profile, limits: Goal) -> Result<[Scored; 3]> {
    let on = |traces, entity_s| {
        Evaluator::after_warm_up(vec![forerun_learn::excerpt(traces, entity_s); plays].concat(), link, WARM_UP)
    };
    let (train, test) = (on(&setup.profiles.traces, SEARCH_S), on(setup.test.traces(), SCORED_S));
    let tuner = Tuner { train, test, seeds: setup.seeds, limits };
    let delay_ms = link.latency.as_millis() as u64 + BUFFER_MS;
    let forerun = |profile| tuner.cheapest(ForerunSetting::near(limits, delay_ms, profile));
    let theirs = tuner.cheapest(SnapshotSetting::near(limits, delay_ms))?;
    Ok([theirs, forerun(Some(profile))?, forerun(None)?])
}

struct Scored {
    setting: String,
    runs: Runs,
}

struct Tuner {
    train: Evaluator,
    test: Evaluator,
    seeds: u64,
    limits: Goal,
}

impl Tuner {
    /// Chooses a setting on the training traces, and scores it on the test traces.
    fn cheapest<M: Tunable + Display>(&self, start: M) -> Result<Scored> {
        let own = search::rate_and_tolerances(&self.train, &start, &search::RATES_HZ, self.limits.with_margin())?;
        let runs = self.test.runs(&own, self.seeds)?;
        Ok(Scored { setting: own.to_string(), runs })
    }
}
