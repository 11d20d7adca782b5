//! Error against geckos, at its delay and with no more updates than it sends.

use std::path::Path;

use anyhow::{Context, Result};
use forerun_compare::peers::{Model, Scheme, Snapshots};
use forerun_lab::Link;

use super::{Findings, Setup};
use crate::figures::Runs;
use crate::forerun_setting::ForerunSetting;
use crate::geckos::Geckos;
use crate::models::Modelled;
use crate::search::Tunable;
use crate::table::Table;

const RATES_HZ: [f64; 2] = [20.0, 10.0];
/// The range that is searched, in centimetres and as many degrees.
const TOLERANCES: [f64; 2] = [0.1, 20.0];
const HALVINGS: usize = 6;
/// The test traces may need a few more updates than the training ones.
const MARGIN: f64 = 0.98;

pub fn run(setup: &Setup, script: &Path) -> Result<Findings> {
    let headings =
        ["Method", "Setting", "Delay (ms)", "Updates/s", "Wire B/s", "Error (cm)", "p99 (cm)", "Angle (°)", "p99 (°)"];
    let mut table = Table::new(&headings);
    let mut push = |method: &str, setting: String, runs: &Runs| {
        table.push([
            method.to_owned(),
            setting,
            format!("{:.0}", runs.mean(|run| run.delay_ms)),
            runs.per_seed(|run| run.updates).plain(),
            runs.per_seed(|run| run.wire_bytes).plain(),
            runs.per_seed(|run| run.error_cm).with_range(),
            runs.per_seed(|run| run.p99_cm).plain(),
            runs.per_seed(|run| run.angle_deg).plain(),
            runs.per_seed(|run| run.p99_deg).plain(),
        ]);
    };
    for rate_hz in RATES_HZ {
        let theirs = setup.test.runs(&Geckos { script: script.to_owned(), rate_hz }, setup.seeds)?;
        let own = most_accurate(setup, rate_hz, theirs.mean(|run| run.delay_ms).round() as u64)?;
        push("geckos", format!("{rate_hz} Hz"), &theirs);
        push("forerun", own.to_string(), &setup.test.runs(&own, setup.seeds)?);
        let strict = ForerunSetting { by_own_clock: false, ..own };
        push("with its clock's error", String::new(), &setup.test.runs(&strict, setup.seeds)?);
    }
    Ok(Findings { table, panels: Vec::new() })
}

fn most_accurate(setup: &Setup, rate_hz: f64, delay_ms: u64) -> Result<ForerunSetting> {
    // The model uses the same sender that feeds the real geckos, so it sends as many updates.
    let sender = Snapshots { rate_hz, ..Snapshots::at_defaults(Scheme::Geckos, &Link::default()) };
    let most_updates = setup.train.measure(&Modelled(Model::Snapshots(sender)))?.updates;
    let fitted =
        ForerunSetting { delay_ms, by_own_clock: true, ..ForerunSetting::new(Some(&setup.profiles.fitted()?)) };
    let mut candidates = Vec::new();
    // Near the trace's own rate, straight lines fit its rows better than any curve does.
    let lines = ForerunSetting { lines_ms: Some((1500.0 / rate_hz) as u64), ..fitted.clone() };
    for form in [fitted.with_rate(rate_hz), fitted, lines] {
        let [mut fine, mut rough] = TOLERANCES;
        for _ in 0..HALVINGS {
            let middle = (fine * rough).sqrt();
            let own = form.with_tolerances(middle, middle);
            let figures = setup.train.measure(&own)?;
            if figures.updates <= MARGIN * most_updates {
                candidates.push((own, figures.error_cm));
                rough = middle;
            } else {
                fine = middle;
            }
        }
    }
    let best = candidates.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
    Ok(best.context("no setting sends as few updates as geckos")?.0)
}
