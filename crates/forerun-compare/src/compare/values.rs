//! How each method drew the extra numbers and channels.

use forerun_lab::values::{Declarations, ValueScore, ValueTotals};
use serde::Serialize;

use super::search::TIE_RATIO;
use super::units::figure;
use super::{Comparison, Match};
use crate::{Cell, Table};

/// The scores of each extra number and channel, against the truth of the method's own delay ago.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MatchedValues {
    /// The peer's.
    pub peer: Vec<ValueScore>,
    /// forerun's, at the same delay.
    pub forerun: Vec<ValueScore>,
}

const HEADINGS: [&str; 4] = ["error (tolerances)", "p99 (tolerances)", "wrong (%)", "missed (%)"];
/// What each of those is called where a peer has less of it, and its unit.
const ADVANTAGES: [(&str, &str); 4] = [
    ("a lower mean error in smooth values", " tolerances"),
    ("a lower p99 error in smooth values", " tolerances"),
    ("fewer frames with a wrong integer or flag", "%"),
    ("fewer missed pulses", "%"),
];

/// Rounded, so that a stray frame or two is no difference.
fn figures(scores: &[ValueScore]) -> [f64; 4] {
    let ValueTotals { error_mean, error_p99, wrong_share, missed_share, .. } = ValueTotals::of(scores);
    [error_mean, error_p99, 100.0 * wrong_share, 100.0 * missed_share].map(|figure| (100.0 * figure).round() / 100.0)
}

impl Comparison {
    /// Each peer above forerun, as in [`match_table`](Self::match_table), if the traces have any values.
    pub fn value_table(&self) -> Option<Table> {
        if self.declared.is_empty() {
            return None;
        }
        let title = "Extra numbers and channels at those settings, which every method's bytes include";
        let mut table = Table::new(title, &[&["method"], &HEADINGS[..]].concat());
        for Match { peer, forerun, values, .. } in self.ordered_matches() {
            for (name, scores) in
                [(peer.method.clone(), &values.peer), (format!("↳ {}", forerun.method), &values.forerun)]
            {
                table.rows.push([Cell::from(name)].into_iter().chain(figures(scores).map(Cell::from)).collect());
            }
        }
        table.notes = vec![
            "Errors are of smooth values and angles. An integer or a flag is wrong in a frame, and a pulse is missed."
                .into(),
            "Every peer codes them as the snapshot netcode does, whose rate must keep to their tolerances.".into(),
        ];
        table.notes.extend(self.declared.kinds().map(|kind| describe(&self.declared, kind)));
        Some(table)
    }

    pub(super) fn value_losses(&self) -> impl Iterator<Item = String> {
        self.matches.iter().filter_map(|Match { peer, values, basis, .. }| {
            let pairs = ADVANTAGES.iter().zip(figures(&values.peer)).zip(figures(&values.forerun));
            let better: Vec<String> = (pairs.filter(|((_, theirs), ours)| TIE_RATIO * theirs < *ours))
                .map(|(((what, unit), theirs), ours)| {
                    format!("{what} ({} against {}{unit})", figure(theirs), figure(ours))
                })
                .collect();
            (!better.is_empty())
                .then(|| format!("At the same delay, the {} {basis} has {}.", peer.method, better.join(", ")))
        })
    }
}

fn describe(declared: &Declarations, kind: &str) -> String {
    let each = declared.of_kind(kind).iter().map(|value| format!("{} ({value})", value.name.escape_debug()));
    let whose = if kind.is_empty() { "Each entity".to_owned() } else { format!("Kind {kind:?}") };
    format!("{whose} has {}.", each.collect::<Vec<_>>().join(", "))
}
