//! A comparison's tables, for the terminal and the report.

use std::fmt;

use super::methods::DIS_WITH_OUR_CODEC;
use super::units::{length, millis};
use super::{Comparison, Match, Trial, View};
use crate::{Cell, Table};

const ANGLE: &str = "angle (°)";

impl Comparison {
    /// Each method at its best setting for the view's goal.
    pub fn best_table(&self, view: &View) -> Table {
        let (unit, goal) = (self.unit(), length(view.goal_m));
        let truth = view.against.pick("are now".to_owned(), format!("were {} ago", millis(view.delay_s)));
        let title = format!("Cheapest setting for a mean error of {goal}, against where things {truth}");
        let lengths = ["error", "p99", "kink"].map(|what| unit.heading(what));
        let headings = ["method", "B/s", "with UDP/IP", &lengths[0], &lengths[1], &lengths[2], ANGLE, "setting"];
        let mut table = Table::new(title, &headings);
        for trial in &view.best {
            let score = trial.score(view.against);
            table.rows.push(vec![
                format!("{}{}", trial.method, if view.is_reached_by(trial) { "" } else { " *" }).into(),
                score.bytes_per_entity_s.into(),
                score.wire_bytes_per_entity_s.into(),
                unit.cell(score.error_mean),
                unit.cell(score.error_p99),
                unit.cell(score.kink_p99),
                score.angle_mean_deg.into(),
                trial.label.as_str().into(),
            ]);
        }
        table.notes = vec![
            "B/s is payload for each entity. A kink is a jump in the step between frames (p99).".into(),
            "A setting's length and angle are its tolerances: how far off the prediction may be before an update."
                .into(),
        ];
        if self.input.swept_entity_s < self.input.scored_entity_s {
            table
                .notes
                .push("Settings were chosen on a part of the play, so errors land to either side of the goal.".into());
        }
        if view.best.iter().any(|trial| !view.is_reached_by(trial)) {
            let buffers = view.against.pick(", with any interpolation buffer off", "");
            table.notes.push(format!("* No setting gets there, so this is about its most accurate{buffers}."));
        }
        if view.best.iter().any(|trial| trial.method == DIS_WITH_OUR_CODEC) {
            table.notes.push("DIS with our codec is the best of the linear, accelerating and turning rows.".into());
        }
        self.without_unused_angles(table)
    }

    /// Each peer at its defaults, beside forerun at the same delay.
    pub fn defaults_table(&self) -> Table {
        let unit = self.unit();
        let error = unit.heading("error");
        let headings =
            ["peer", "delay (ms)", "B/s", &error, "forerun B/s", &format!("forerun {error}"), "forerun setting"];
        let mut table = Table::new("Each peer at its defaults, and forerun at the same delay", &headings);
        for Match { peer, forerun, .. } in &self.matches {
            let figures = |trial: &Trial| {
                [trial.at_own_delay.bytes_per_entity_s.into(), unit.cell(trial.at_own_delay.error_mean)]
            };
            let mut row = vec![peer.method.as_str().into(), Cell::Count((peer.delay_s * 1e3).round() as u64)];
            row.extend(figures(peer));
            row.extend(figures(forerun));
            row.push(forerun.label.as_str().into());
            table.rows.push(row);
        }
        table
            .notes
            .push("Both errors are against where things were that long ago. geckos has no codec, so no bytes.".into());
        table
    }

    /// The recommended setting under each blender.
    pub fn blender_table(&self) -> Table {
        let unit = self.unit();
        let headings = ["blender", &unit.heading("error"), &unit.heading("kink"), "jerk (m/s³)", ANGLE];
        let mut table = Table::new("The recommended setting under each blender, against the present", &headings);
        table.rows.extend(self.blenders.iter().map(|Trial { method, at_present: score, .. }| {
            let (error, kink) = (unit.cell(score.error_mean), unit.cell(score.kink_p99));
            vec![method.as_str().into(), error, kink, score.jerk_rms.into(), score.angle_mean_deg.into()]
        }));
        self.without_unused_angles(table)
    }

    /// Each forecaster at the link's round trip, if there are tracked points.
    pub fn forecast_table(&self) -> Option<Table> {
        let unit = self.unit();
        let ahead = millis(self.at_round_trip().next()?.1.horizon_s);
        let headings = ["forecaster", "best setting", &unit.heading("error"), &unit.heading("RMS"), ANGLE];
        let mut table = Table::new(format!("Forecasting tracked points {ahead} ahead, for the round trip"), &headings);
        table.rows.extend(self.at_round_trip().map(|(curve, at)| {
            let (mean, rms) = (unit.cell(at.error_mean), unit.cell(at.error_rms));
            vec![curve.method.as_str().into(), at.label.as_str().into(), mean, rms, at.angle_mean_deg.into()]
        }));
        Some(self.without_unused_angles(table))
    }

    fn without_unused_angles(&self, mut table: Table) -> Table {
        let column = table.headings.iter().position(|heading| heading == ANGLE);
        if let Some(column) = column.filter(|_| !self.input.has_orientation) {
            table.headings.remove(column);
            table.rows.iter_mut().for_each(|row| _ = row.remove(column));
        }
        table
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method_notes().iter().try_for_each(|note| writeln!(f, "{note}"))?;
        let tables = [Some(self.best_table(&self.present)), Some(self.defaults_table()), self.forecast_table()];
        tables.iter().flatten().try_for_each(|table| write!(f, "\n{table}"))?;
        writeln!(f, "\nWhere forerun loses")?;
        self.losses.iter().try_for_each(|loss| writeln!(f, "  {loss}"))?;
        writeln!(f, "\n{}\nRecommended, on both ends:\n\n{}", self.headline(), self.code)
    }
}
