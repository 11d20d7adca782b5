//! What learning buys: the fitted profile against classical predictors with the same codec and blender.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Findings, Setup};
use crate::evaluator::Evaluator;
use crate::figures::{Figures, Runs};
use crate::forerun_setting::ForerunSetting;
use crate::plot::Panel;
use crate::search::{self, Goal, Tunable};
use crate::table::Table;

const PREDICTORS: [&str; 4] = ["adaptive", "linear", "turning", "accelerating"];
/// Centimetres, and as many degrees.
const TOLERANCES: [f64; 3] = [10.0, 20.0, 40.0];
/// The classical predictor's tolerance is scaled by this factor, up to `MAX_STEPS` times, until its error crosses the
/// fitted profile's.
const STEP: f64 = 1.3;
const MAX_STEPS: usize = 4;

pub fn run(setup: &Setup) -> Result<Findings> {
    let fitted = ForerunSetting::new(Some(&setup.profiles.fitted()?));
    let rivals = PREDICTORS.map(|name| Ok(ForerunSetting::new(Some(&setup.profiles.classical(name)?))));
    let rivals: Vec<ForerunSetting> = rivals.into_iter().collect::<Result<_>>()?;
    let mut table = Table::of_bytes(&["Method"]);
    let mut chosen = Vec::new();
    for tolerance in TOLERANCES {
        let own = fitted.with_tolerances(tolerance, tolerance);
        let Figures { error_cm, angle_deg, .. } = setup.train.measure(&own)?;
        let starts: Vec<ForerunSetting> = rivals.iter().map(|rival| rival.scaled(0.05 * tolerance)).collect();
        let rival = search::tolerances(&setup.train, &starts, Goal::of_means(error_cm, angle_deg))?;
        let profile = rival.profile.as_ref().and_then(|profile| profile.contents().kinds.into_iter().next());
        let name = profile.context("the traces have no entities")?.predictor.clone();

        let ours = setup.test.runs(&own, setup.seeds)?;
        let matched = |(index, run): (usize, &Figures)| at_error(&setup.test, &rival, index as u64 + 1, run.error_cm);
        let theirs = Runs(ours.0.par_iter().enumerate().map(matched).collect::<Result<_>>()?);
        let is_matched = theirs.mean(|run| run.error_cm) <= ours.mean(|run| run.error_cm);
        let label = format!("`{name}`{}", if is_matched { "" } else { ", which cannot match it" });
        table.push_bytes(&[&label], &rival, &theirs, None);
        table.push_bytes(&["fitted"], &own, &ours, Some(&theirs));
        chosen.push((name, own, rival));
    }
    let (name, own, rival) = &chosen[TOLERANCES.len() / 2];
    let curves = vec![
        setup.forerun_curve("forerun, fitted", own)?,
        setup.forerun_curve(
            &format!("{name}, fitted codec"),
            &ForerunSetting { profile: rival.profile.clone(), ..own.clone() },
        )?,
        setup.forerun_curve("forerun, no profile", &ForerunSetting { profile: None, ..own.clone() })?,
    ];
    Ok(Findings { table, panels: vec![Panel { title: "What learning buys, at no delay".to_owned(), curves }] })
}

/// The figures of `own` at a mean error of `error_cm`, interpolated between the two position tolerances on either side
/// of it. If no tolerance crosses that error, they are the figures of `own` unchanged.
fn at_error(test: &Evaluator, own: &ForerunSetting, seed: u64, error_cm: f64) -> Result<Figures> {
    let first = test.measure_seed(own, seed)?;
    let (is_worse, mut own, mut last) = (first.error_cm > error_cm, own.clone(), first);
    for _ in 0..MAX_STEPS {
        own = own.with_tolerances(own.tolerance_cm * if is_worse { 1.0 / STEP } else { STEP }, own.angle_deg);
        let next = test.measure_seed(&own, seed)?;
        if (next.error_cm > error_cm) != is_worse {
            return Ok(last.at_error(&next, error_cm));
        }
        last = next;
    }
    Ok(first)
}
