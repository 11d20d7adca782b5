//! The data of each chart.

use serde::Serialize;

use super::html::Html;
use crate::compare::scenes::FEATURED_FIRST;
use crate::compare::units::{angle_text, millis};
use crate::compare::{Against, Comparison, Trial, View};
use crate::{Chart, Series};

/// Longer lines are thinned to this many points, which is more than a screen can show.
const MAX_POINTS: usize = 1000;

#[derive(Serialize)]
pub(super) struct Plot {
    #[serde(skip)]
    title: String,
    x: Axis,
    y: Axis,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Axis {
    label: String,
    is_log: bool,
}

#[derive(Serialize)]
struct Line {
    name: String,
    style: Style,
    /// Whether it is drawn before the reader asks for it.
    is_shown: bool,
    points: Vec<[f64; 2]>,
    /// A label for each point, or none at all.
    labels: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Style {
    Lead,
    Plain,
    Peer,
    /// A goal or the truth.
    Reference,
    /// A ring round one point.
    Mark,
}

impl Style {
    fn of(is_peer: bool, is_lead: bool) -> Self {
        match (is_peer, is_lead) {
            (true, _) => Self::Peer,
            (false, true) => Self::Lead,
            (false, false) => Self::Plain,
        }
    }
}

impl From<&Chart> for Plot {
    fn from(chart: &Chart) -> Self {
        let line = |Series { name, points }: &Series| {
            let stride = points.len().div_ceil(MAX_POINTS).max(1);
            let points = points.iter().step_by(stride).copied().collect();
            Line { name: name.clone(), style: Style::Plain, is_shown: true, points, labels: Vec::new() }
        };
        Self {
            title: chart.title.clone(),
            x: Axis { label: chart.x_label.clone(), is_log: false },
            y: Axis { label: chart.y_label.clone(), is_log: false },
            lines: chart.series.iter().map(line).collect(),
        }
    }
}

impl Plot {
    pub fn error_against_bytes(comparison: &Comparison, view: &View) -> Self {
        let (unit, against) = (comparison.unit(), view.against);
        let point = |trial: &&Trial| {
            let score = trial.score(against);
            [score.total_bytes_per_entity_s, score.error_mean * unit.per_metre]
        };
        let label = |trial: &&Trial| {
            let score = trial.score(against);
            let angles = comparison.input.has_orientation.then(|| format!(", angle {}", angle_text(score)));
            format!("{} (p99 error {}{})", trial.label, unit.text(score.error_p99), angles.unwrap_or_default())
        };
        let chosen = against.pick(&comparison.recommended, &view.best[0]);
        let mut lines: Vec<Line> = Vec::new();
        for sweep in &view.sweeps {
            let frontier = sweep.frontier(against);
            lines.extend((!frontier.is_empty()).then(|| Line {
                name: sweep.method.clone(),
                style: Style::of(sweep.is_peer, sweep.method == chosen.method),
                is_shown: comparison.is_leading(&sweep.method),
                points: frontier.iter().map(point).collect(),
                labels: frontier.iter().map(label).collect(),
            }));
        }
        let bytes = || lines.iter().flat_map(|line| &line.points).map(|point| point[0]);
        let ends = [bytes().fold(f64::NAN, f64::min), bytes().fold(f64::NAN, f64::max)];
        lines.push(Line {
            name: format!("goal: {}", unit.length(view.goal_m)),
            style: Style::Reference,
            is_shown: true,
            points: ends.map(|bytes| [bytes, view.goal_m * unit.per_metre]).into(),
            labels: Vec::new(),
        });
        lines.push(Line {
            name: against.pick("recommended setting", "forerun's cheapest setting for the goal").to_owned(),
            style: Style::Mark,
            is_shown: true,
            points: vec![point(&chosen)],
            labels: vec![label(&chosen)],
        });
        let title = match against {
            Against::Present => "Error against the present: lag counts as error".to_owned(),
            Against::OwnDelay => {
                format!("Error against the past, with every method drawn {} behind", millis(view.delay_s))
            }
        };
        let x = Axis { label: "wire bytes a second for each entity, both ways".into(), is_log: true };
        Self { title, x, y: Axis { label: unit.heading("mean error"), is_log: true }, lines }
    }

    pub fn error_against_horizon(comparison: &Comparison) -> Self {
        let unit = comparison.unit();
        let default_forecaster = comparison.horizons.first().filter(|_| comparison.input.has_points);
        let lead = default_forecaster.map_or(&comparison.recommended.method, |curve| &curve.method);
        let lines = comparison.horizons.iter().map(|curve| Line {
            name: curve.method.clone(),
            style: Style::of(curve.is_peer, curve.method == *lead),
            is_shown: comparison.input.has_points || comparison.is_leading(&curve.method),
            points: curve.forecasts.iter().map(|at| [at.horizon_s * 1e3, at.error_mean * unit.per_metre]).collect(),
            labels: curve.forecasts.iter().map(|at| at.label.clone()).collect(),
        });
        Self {
            title: "Error of a prediction, by how far ahead it looks".into(),
            x: Axis { label: "horizon (ms)".into(), is_log: false },
            y: Axis { label: unit.heading("mean error"), is_log: true },
            lines: lines.collect(),
        }
    }

    pub fn kinks(comparison: &Comparison) -> Self {
        let (unit, scenes) = (comparison.unit(), &comparison.scenes);
        let featured = scenes.featured.iter().map(|trial| {
            (trial.method.clone(), Style::of(trial.is_peer, trial.method == comparison.recommended.method))
        });
        let names = std::iter::once(("the recording itself".to_owned(), Style::Reference)).chain(featured);
        let lines = names.zip(&scenes.kinks).enumerate().map(|(index, ((name, style), kinks))| {
            let points = kinks.iter().map(|&[percent, metres]| [percent, metres * unit.per_metre]);
            // Anything smaller is rounding, and would stretch the axis for nothing.
            let points = points.filter(|point| point[1] >= 0.01).collect();
            Line { name, style, is_shown: index <= FEATURED_FIRST, points, labels: Vec::new() }
        });
        Self {
            title: "How often a kink is at least this big".into(),
            x: Axis { label: "share of frames (%)".into(), is_log: true },
            y: Axis { label: unit.heading("kink"), is_log: true },
            lines: lines.collect(),
        }
    }

    pub fn write(&self, html: &mut Html) {
        html.within("figure", "chart", |html| {
            html.text("figcaption", &self.title);
            html.data(self);
        });
    }
}
