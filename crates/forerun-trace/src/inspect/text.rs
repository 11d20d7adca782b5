//! An inspection as the terminal shows it.

use std::fmt;

use super::{Inspection, ValueSummary};
use crate::log::error::{count, first_of, list};
use crate::{ColumnUse, Summary};

const WIDTH: usize = 100;

/// A name from the log, shortened, and with control characters escaped so that a terminal does not act on them.
fn printable(name: &str) -> String {
    name.chars().take(80).map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { log, understood, rows, warnings, .. } = &self.summary;
        let names = |names: &[String]| list(names.iter().map(|name| printable(name)));
        let column = |ColumnUse { role, column }: &ColumnUse| {
            printable(&if role == column { role.clone() } else { format!("{role}={column}") })
        };
        let kinds = list(self.kinds.iter().map(|(kind, count)| format!("{count} {}", printable(kind))));
        let [least, most] = self.bounds_m;
        let bounds = [0, 1, 2].map(|axis| format!("{} {} to {}", ["x", "y", "z"][axis], least[axis], most[axis]));
        let length =
            if understood.unit_m == 1.0 { "metres".to_owned() } else { format!("units of {} m", understood.unit_m) };
        let units = [Some(&understood.time), Some(&length), understood.angles.as_ref()];
        let facts = [
            ("format", understood.format.clone() + if understood.decimal_comma { ", decimal commas" } else { "" }),
            ("columns", first_of(understood.columns.iter().map(column), 100)),
            ("unused", names(&understood.unused)),
            ("units", list(units.into_iter().flatten().cloned())),
            ("axes", understood.axes.clone()),
            ("rows", format!("{rows}, over {} s from {} s", self.duration_s, self.start_s)),
            ("rate", self.rate_hz.map_or(String::new(), |hertz| format!("{hertz} Hz"))),
            (
                "entities",
                if kinds.is_empty() { self.entities.to_string() } else { format!("{}: {kinds}", self.entities) },
            ),
            ("points", names(&self.points)),
            ("bounds", format!("{} (m, Y up)", bounds.join(", "))),
            (
                "speed",
                self.speed_m_per_s.map_or("nothing moves".into(), |[median, top]| {
                    format!("median {median} m/s, 99th percentile {top} m/s")
                }),
            ),
        ];
        writeln!(f, "{log}")?;
        for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
            wrapped(f, &format!("  {label:<9}"), fact)?;
        }
        if !self.values.is_empty() {
            writeln!(f, "\nExtra numbers and channels")?;
            self.values.iter().try_for_each(|value| wrapped(f, "  -", &describe(value)))?;
        }
        if !warnings.is_empty() {
            writeln!(f, "\nAssumed or left out")?;
            warnings.iter().try_for_each(|warning| wrapped(f, "  -", warning))?;
        }
        if !self.findings.is_empty() {
            writeln!(f, "\nWorth a look")?;
        } else if warnings.is_empty() {
            writeln!(f, "\nNothing looks wrong.")?;
        }
        self.findings.iter().try_for_each(|finding| wrapped(f, "  -", &finding.message))
    }
}

fn describe(value: &ValueSummary) -> String {
    let ValueSummary { name, sort, tolerance, kinds, range: [least, most], changes } = value;
    let tolerance = tolerance.map_or(String::new(), |tolerance| format!(", to {tolerance}"));
    let kinds = list(kinds.iter().map(|kind| printable(kind)));
    let kinds = if kinds.is_empty() { kinds } else { format!(" of {kinds}") };
    let doings = match *sort {
        "pulse" => count(*changes, "pulse"),
        _ => format!("{least} to {most}, {}", count(*changes, "change")),
    };
    format!("{} ({sort}{tolerance}){kinds}: {doings}", printable(name))
}

/// Writes `text` after `label`, with further lines indented as far.
fn wrapped(f: &mut fmt::Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    let mut line = label.to_owned();
    for word in text.split(' ') {
        if line.len() > label.len() && line.chars().count() + 1 + word.chars().count() > WIDTH {
            writeln!(f, "{line}")?;
            line = " ".repeat(label.len());
        }
        line.extend([" ", word]);
    }
    writeln!(f, "{line}")
}
