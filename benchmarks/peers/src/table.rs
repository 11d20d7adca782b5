//! Markdown tables, and their places in the manual.

use std::fmt;

use crate::figures::Runs;

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        let row = |cell: fn(&str) -> &str| headings.iter().map(|heading| cell(heading).to_owned()).collect();
        Self(vec![row(|heading| heading), row(|_| "---")])
    }

    /// An empty table of bytes and errors, after these first columns. Each peer's row is to be followed by forerun's.
    pub fn of_bytes(first: &[&str]) -> Self {
        let bytes = ["Setting", "Delay (ms)", "Wire B/s", "Share", "Payload", "Back"];
        let errors = ["Error (cm)", "p99 (cm)", "Angle (°)", "p99 (°)", "Kink (cm)", "Drawn (%)"];
        Self::new(&[first, &bytes, &errors].concat())
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0.push(cells.into_iter().collect());
    }

    /// Adds a row to a table [of bytes](Self::of_bytes), with its share of `rival`'s wire bytes if there is one.
    pub fn push_bytes(&mut self, first: &[&str], setting: &dyn fmt::Display, runs: &Runs, rival: Option<&Runs>) {
        let share = |rival| format!("**{}**", runs.share_of(rival, |run| run.wire_bytes).with_range());
        self.push(first.iter().map(|&cell| cell.to_owned()).chain([
            setting.to_string(),
            format!("{:.0}", runs.mean(|run| run.delay_ms)),
            runs.per_seed(|run| run.wire_bytes).with_range(),
            rival.map(share).unwrap_or_default(),
            runs.per_seed(|run| run.bytes).plain(),
            runs.per_seed(|run| run.up_bytes).plain(),
            runs.per_seed(|run| run.error_cm).with_range(),
            runs.per_seed(|run| run.p99_cm).plain(),
            runs.per_seed(|run| run.angle_deg).plain(),
            runs.per_seed(|run| run.p99_deg).plain(),
            runs.per_seed(|run| run.kink_cm).plain(),
            format!("{:.1}", 100.0 * runs.mean(|run| run.coverage)),
        ]));
    }

    /// `page` with this in place of the table under the line `<!-- label -->`, if it has that line.
    pub fn placed_in(&self, page: &str, label: &str) -> Option<String> {
        let marker = format!("<!-- {label} -->\n");
        let (before, after) = page.split_once(&marker)?;
        let rest: String = after.split_inclusive('\n').skip_while(|line| line.starts_with('|')).collect();
        Some(format!("{before}{marker}{self}{rest}"))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
    }
}

#[test]
fn only_the_labelled_table_is_replaced() {
    let (page, table) = ("<!-- a -->\n| old |\n| 1 |\n\n<!-- b -->\n| other |\n", Table::new(&["new"]));
    assert_eq!(table.placed_in(page, "a").unwrap(), "<!-- a -->\n| new |\n| --- |\n\n<!-- b -->\n| other |\n");
    assert_eq!(table.placed_in(page, "c"), None);
}
