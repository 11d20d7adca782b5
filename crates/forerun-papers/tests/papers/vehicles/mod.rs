//! The vehicle methods, in the real sender and receiver.

mod blenders;
mod collisions;
mod networks;

use std::time::Duration;

use forerun::{Config, Profile, Replication, Time};
use forerun_compare::Cell;
use forerun_lab::{Link, Replay, misses};
use forerun_papers::vehicles::Reproduction;
use forerun_trace::Trace;

const PERFECT: Link = Link::new(Duration::ZERO, Duration::ZERO, 0.0);

fn every(milliseconds: u64, predictor: &str) -> Replication {
    let replication = Replication::default().tolerance(0.01).angle_tolerance(0.02);
    replication.interval(Duration::from_millis(milliseconds)).predictor_named(predictor)
}

fn config(profile: &Profile, replication: Replication) -> Config {
    Config::builder().profile(profile).replication(replication).build().unwrap()
}

fn replay<'a>(trace: &'a Trace, config: &'a Config) -> Replay<'a> {
    Replay::new(trace, config).link(PERFECT).tick_rate(120.0)
}

/// The first entity's error in each frame from `from` seconds on, against the truth of `lag` seconds earlier.
fn errors(truth: &Trace, shown: &Trace, from: f64, lag: f64) -> Vec<f64> {
    let mut errors = Vec::new();
    misses(truth, shown, -lag, |miss| {
        errors.extend((miss.track == 0 && miss.time >= Time::from_secs(from)).then_some(miss.distance));
    });
    assert!(!errors.is_empty());
    errors
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

#[test]
fn the_quick_reproduction_measures_every_table() {
    let reproduction = Reproduction { quick: true, seed: 1 };
    let study = reproduction.on_simulated(&reproduction.fit_simulated().unwrap(), |_| ()).unwrap();
    for title in ["Figure 8", "Figure 9", "IV.C", "Table I", "Figure 11", "latency and loss", "Figure 12", "past the"] {
        let table = study.tables.iter().find(|table| table.title.contains(title)).expect(title);
        assert!(table.rows.iter().all(|row| row.len() == table.headings.len()), "{table}");
        assert!(
            !table.rows.is_empty() && !table.rows.iter().flatten().any(|cell| matches!(cell, Cell::Missing)),
            "{table}"
        );
    }
    // Poses alone would lose to dead reckoning, whose messages carry rates.
    let errors = &study.tables.iter().find(|table| table.title.contains("Figure 8")).unwrap().rows;
    let [_, Cell::Number(reckoned), .., Cell::Number(ours)] = errors.last().unwrap()[..] else { panic!("{errors:?}") };
    assert!(ours < reckoned, "{ours} m against {reckoned} m");
    assert!(Reproduction::check(&[Trace::default()]).is_err());
}
