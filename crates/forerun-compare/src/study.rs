//! The results of an experiment, in one form for the terminal, JSON and the report.

use std::fmt;

use serde::Serialize;

/// Tables and charts, with what a reader must know to judge them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Study {
    /// What was studied.
    pub title: String,
    /// Where the motion came from, and other caveats.
    pub notes: Vec<String>,
    /// Printed on the terminal and in the report.
    pub tables: Vec<Table>,
    /// Drawn in the report only.
    pub charts: Vec<Chart>,
}

/// Rows of cells under headings.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Table {
    /// What the table shows.
    pub title: String,
    /// One for each column, with its unit.
    pub headings: Vec<String>,
    /// One cell for each heading.
    pub rows: Vec<Vec<Cell>>,
    /// Method and caveats.
    pub notes: Vec<String>,
}

/// One value in a [`Table`].
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// A label.
    Text(String),
    /// A figure, printed to three significant digits.
    Number(f64),
    /// A count.
    Count(u64),
    /// No value. It prints as a dash.
    Missing,
}

/// A line chart.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Chart {
    /// What the chart shows.
    pub title: String,
    /// With its unit.
    pub x_label: String,
    /// With its unit.
    pub y_label: String,
    /// One line each.
    pub series: Vec<Series>,
}

/// One line of a [`Chart`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Series {
    /// For the legend.
    pub name: String,
    /// `[x, y]`, in drawing order.
    pub points: Vec<[f64; 2]>,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(title: impl Into<String>, headings: &[&str]) -> Self {
        Self { title: title.into(), headings: headings.iter().map(ToString::to_string).collect(), ..Self::default() }
    }

    /// Whether every cell in the column is text, which is aligned left. Numbers are aligned right.
    pub(crate) fn is_text_column(&self, column: usize) -> bool {
        self.rows.iter().all(|row| matches!(row.get(column), Some(Cell::Text(_))))
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Number(value) } else { Self::Missing }
    }
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self::Missing, Self::from)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Number(value) if *value == 0.0 => f.write_str("0"),
            Self::Number(value) => {
                let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
                write!(f, "{value:.decimals$}")
            }
            Self::Count(count) => write!(f, "{count}"),
            Self::Missing => f.write_str("-"),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let body = self.rows.iter().map(|row| row.iter().map(Cell::to_string).collect());
        let lines: Vec<Vec<String>> = std::iter::once(self.headings.clone()).chain(body).collect();
        writeln!(f, "{}", self.title)?;
        for line in &lines {
            let mut text = String::new();
            for (column, cell) in line.iter().enumerate() {
                let cells = lines.iter().filter_map(|line| line.get(column));
                let width = cells.map(|cell| cell.chars().count()).max().unwrap_or(0);
                let is_label = self.is_text_column(column);
                text += &if is_label { format!("  {cell:<width$}") } else { format!("  {cell:>width$}") };
            }
            writeln!(f, "{}", text.trim_end())?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "  {note}"))
    }
}

impl fmt::Display for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        self.tables.iter().try_for_each(|table| write!(f, "\n{table}"))
    }
}
