//! What learning buys: the fitted profile against classical predictors with the same codec and blender.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Arena, Findings};
use crate::bench::Bench;
use crate::figures::{Figures, Runs};
use crate::own::Own;
use crate::plot::Panel;
use crate::search::{self, Goal};
use crate::table::Table;

const PREDICTORS: [&str; 4] = ["adaptive", "linear", "turning", "accelerating"];
/// Centimetres, and as many degrees.
const TOLERANCES: [f64; 3] = [10.0, 20.0, 40.0];
/// The classical predictor's tolerance moves by this factor, at most so often, until it has passed the error to match.
const STEP: f64 = 1.3;
const MOST_STEPS: usize = 4;

pub fn run(arena: &Arena) -> Result<Findings> {
    let fitted = Own::new(Some(&arena.profiles.fitted()?));
    let rivals = PREDICTORS.map(|name| Ok(Own::new(Some(&arena.profiles.classical(name)?))));
    let rivals: Vec<Own> = rivals.into_iter().collect::<Result<_>>()?;
    let mut table = Table::of_bytes();
    let mut chosen = Vec::new();
    for tolerance in TOLERANCES {
        let own = fitted.with_tolerances(tolerance, tolerance);
        let Figures { error_cm, angle_deg, .. } = arena.train.measure(&own)?;
        let starts: Vec<Own> = rivals.iter().map(|rival| rival.scaled(0.05 * tolerance)).collect();
        let rival = search::tolerances(&arena.train, &starts, Goal { error_cm, angle_deg })?;
        let profile = rival.profile.as_ref().and_then(|profile| profile.contents().kinds.first());
        let name = profile.context("the traces have no entities")?.predictor.clone();

        let ours = arena.test.runs(&own, arena.seeds)?;
        let matched = |(index, run): (usize, &Figures)| at_error(&arena.test, &rival, index as u64 + 1, run.error_cm);
        let theirs = Runs(ours.0.par_iter().enumerate().map(matched).collect::<Result<_>>()?);
        let is_matched = theirs.mean(|run| run.error_cm) <= ours.mean(|run| run.error_cm);
        let label = format!("`{name}`{}", if is_matched { "" } else { ", which cannot match it" });
        table.push_bytes(&label, &rival, &theirs, None);
        table.push_bytes("fitted", &own, &ours, Some(&theirs));
        chosen.push((name, own, rival));
    }
    let (name, own, rival) = &chosen[TOLERANCES.len() / 2];
    let curves = vec![
        arena.own_curve("forerun, fitted", own)?,
        arena.own_curve(&format!("{name}, fitted codec"), &Own { profile: rival.profile.clone(), ..own.clone() })?,
        arena.own_curve("forerun, no profile", &Own { profile: None, ..own.clone() })?,
    ];
    Ok(Findings { table, panels: vec![Panel { title: "What learning buys, at no delay".to_owned(), curves }] })
}

/// Reads `own`'s curve of bytes against error at `error_cm`, between the two nearest tolerances in position.
/// If it never gets there, this is `own` as it is.
fn at_error(test: &Bench, own: &Own, seed: u64, error_cm: f64) -> Result<Figures> {
    let first = test.measure_seed(own, seed)?;
    let (is_worse, mut own, mut last) = (first.error_cm > error_cm, own.clone(), first);
    for _ in 0..MOST_STEPS {
        own = own.with_tolerances(own.tolerance_cm * if is_worse { 1.0 / STEP } else { STEP }, own.angle_deg);
        let next = test.measure_seed(&own, seed)?;
        if (next.error_cm > error_cm) != is_worse {
            return Ok(last.at_error(&next, error_cm));
        }
        last = next;
    }
    Ok(first)
}
