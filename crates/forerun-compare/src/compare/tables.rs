//! A comparison's tables, for the terminal and the report.

use std::fmt;

use forerun_lab::Score;

use super::methods::DIS_WITH_OUR_CODEC;
use super::summary::{FREE_ACKNOWLEDGEMENTS_NOTE, NO_LOSSES, WIRE_BYTES_NOTE};
use super::units::{figure, millis};
use super::{Comparison, Match, Trial, View};
use crate::{Cell, Table};

const ANGLE: &str = "angle (°)";
const ANGLE_P99: &str = "p99 (°)";
/// The headings of `looks_cells`.
const LOOKS: [&str; 2] = ["astray (%)", "sunk (%)"];

impl Comparison {
    /// Each method at its best setting for the view's goal.
    pub fn best_table(&self, view: &View) -> Table {
        self.table_of_best(view, true)
    }

    /// The same for the few methods that matter most.
    #[doc(hidden)]
    pub fn brief_table(&self, view: &View) -> Table {
        self.table_of_best(view, false)
    }

    fn table_of_best(&self, view: &View, has_all: bool) -> Table {
        let best: Vec<&Trial> = view.best.iter().filter(|trial| has_all || self.is_leading(&trial.method)).collect();
        let goal = self.unit().length(view.goal_m);
        let truth = view.against.pick("are now".to_owned(), format!("were {} ago", millis(view.delay_s)));
        let title = format!("Cheapest setting for a mean error of {goal}, against where things {truth}");
        let mut table = self.score_table(title, &["method"]);
        for trial in &best {
            let name = format!("{}{}", trial.method, if view.is_reached_by(trial) { "" } else { " *" });
            table.rows.push(self.score_row(vec![name.into()], trial.score(view.against), trial.label.clone()));
        }
        table.notes = vec![
            WIRE_BYTES_NOTE.into(),
            FREE_ACKNOWLEDGEMENTS_NOTE.into(),
            "A kink is a jump in the step between frames (p99). A setting gives its tolerances or grid steps.".into(),
            format!(
                "A frame is astray if over {} off the true path within half a second, and sunk if that far below it.",
                self.unit().length(0.1)
            ),
        ];
        table.notes.extend(view.angle_goal_deg.map(|degrees| {
            let degrees = figure(degrees);
            format!(
                "The snapshot netcode's and Fiedler's angle grids are chosen to match forerun's mean of {degrees}°."
            )
        }));
        if self.input.swept_entity_s < self.input.scored_entity_s {
            table
                .notes
                .push("Settings were chosen on a part of the play, so errors land to either side of the goal.".into());
        }
        if best.iter().any(|trial| !view.is_reached_by(trial)) {
            let buffers = view.against.pick(", with any interpolation buffer off", "");
            table.notes.push(format!("* No setting gets there, so this is about its most accurate{buffers}."));
        }
        if best.iter().any(|trial| trial.method == DIS_WITH_OUR_CODEC) {
            table.notes.push("DIS with our codec is the best of the linear, accelerating and turning rows.".into());
        }
        self.without_unused_angles(table)
    }

    /// Each peer above forerun at the same delay, starting with the user's.
    pub fn match_table(&self) -> Table {
        let mut table = self.table_of_matches(self.ordered_matches());
        table.notes.extend([
            "geckos has no codec, so no bytes.".into(),
            "Lightyear itself sends in every tick, unless the game sets an interval as its examples do.".into(),
        ]);
        table
    }

    pub(crate) fn brief_match_table(&self) -> Table {
        self.table_of_matches(self.leading_matches())
    }

    fn table_of_matches<'a>(&self, matches: impl Iterator<Item = &'a Match>) -> Table {
        let title = "Each peer, and forerun at the same delay, set to match its mean errors";
        let mut table = self.score_table(title.into(), &["method", "delay (ms)"]);
        for Match { peer, forerun, basis, .. } in matches {
            let delay = || Cell::Count((peer.delay_s * 1e3).round() as u64);
            let setting = format!("{}, {basis}", peer.label);
            table.rows.push(self.score_row(vec![peer.method.as_str().into(), delay()], &peer.at_own_delay, setting));
            let name = format!("↳ {}", forerun.method);
            table.rows.push(self.score_row(vec![name.into(), delay()], &forerun.at_own_delay, forerun.label.clone()));
        }
        table.notes = vec!["Errors are against where things were that long ago.".into()];
        self.without_unused_angles(table)
    }

    /// A table with no rows yet, whose columns are `first` and then those of `score_row`.
    fn score_table(&self, title: String, first: &[&str]) -> Table {
        let [error, p99, kink] = ["error", "p99", "kink"].map(|what| self.unit().heading(what));
        let figures = ["wire B/s", "payload", &error, &p99, ANGLE, ANGLE_P99, &kink];
        Table::new(title, &[first, &figures, &LOOKS, &["setting"]].concat())
    }

    fn score_row(&self, mut cells: Vec<Cell>, score: &Score, setting: String) -> Vec<Cell> {
        cells.extend([score.total_bytes_per_entity_s.into(), score.bytes_per_entity_s.into()]);
        cells.extend(self.error_cells(score));
        cells.extend(looks_cells(score));
        cells.push(setting.into());
        cells
    }

    /// Position and angle, each as a mean and a p99, and then the kink.
    fn error_cells(&self, score: &Score) -> [Cell; 5] {
        let [error, p99, kink] = [score.error_mean, score.error_p99, score.kink_p99].map(|m| self.unit().cell(m));
        [error, p99, score.angle_mean_deg.into(), score.angle_p99_deg.into(), kink]
    }

    /// The recommended setting under each blender.
    pub fn blender_table(&self) -> Table {
        let [error, p99, kink] = ["error", "p99", "kink"].map(|what| self.unit().heading(what));
        let headings = ["blender", &error, &p99, ANGLE, ANGLE_P99, &kink, "jerk (m/s³)", LOOKS[0], LOOKS[1]];
        let mut table = Table::new("The recommended setting under each blender, against the present", &headings);
        table.rows.extend(self.blenders.iter().map(|Trial { method, at_present: score, .. }| {
            let cells = [method.as_str().into()].into_iter().chain(self.error_cells(score));
            cells.chain([score.jerk_rms.into()]).chain(looks_cells(score)).collect()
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
        let is_unused =
            |heading: &String| !self.input.has_orientation && [ANGLE, ANGLE_P99].contains(&heading.as_str());
        while let Some(column) = table.headings.iter().position(is_unused) {
            table.headings.remove(column);
            table.rows.iter_mut().for_each(|row| _ = row.remove(column));
        }
        table
    }
}

fn looks_cells(score: &Score) -> [Cell; 2] {
    [score.astray_share, score.sunk_share].map(|share| ((1e4 * share).round() / 100.0).into())
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method_notes().iter().try_for_each(|note| writeln!(f, "{note}"))?;
        let matches = if f.alternate() { self.match_table() } else { self.brief_match_table() };
        let best = self.table_of_best(&self.present, f.alternate());
        let tables = [Some(best), Some(matches), self.value_table(), self.forecast_table()];
        tables.iter().flatten().try_for_each(|table| write!(f, "\n{table}"))?;
        writeln!(f, "\nWhere forerun loses")?;
        self.losses.iter().try_for_each(|loss| writeln!(f, "  {loss}"))?;
        if self.losses.is_empty() {
            writeln!(f, "  {NO_LOSSES}")?;
        }
        writeln!(f, "\n{}\n{}", self.headline(), self.present_summary())?;
        writeln!(f, "Recommended for drawing the present, on both ends:\n\n{}", self.code)
    }
}
