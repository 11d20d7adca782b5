//! Tables 3 to 7, measured beside published.

use std::collections::BTreeSet;

use forerun_compare::{Cell, Table};
use forerun_learn::avatars::{Entries, Learner};

use super::published::{DATA_SETS, HeadingScores, RECKONING_SAVED, published};
use super::score::{Decisions, percent};

const MEASURED: &str = "measured";
const PUBLISHED: &str = "published";

/// Every method's decisions on the test entries.
pub struct Results {
    pub smart: Vec<(Learner, Decisions)>,
    pub ant: Decisions,
    pub ant_without_pheromone: Decisions,
    pub dead_reckoning: Decisions,
}

fn row(name: &str, source: &str, figures: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
    [name.into(), source.into()].into_iter().chain(figures).collect()
}

fn holds_percent(entries: &Entries) -> f64 {
    percent(entries.iter().map(|(_, next)| next.holds(entries.step)))
}

pub fn data_sets(train: &Entries, test: &Entries) -> Table {
    let headings = ["set", "source", "entries", "dead reckoning holds (%)", "avatars"];
    let mut table = Table::new("Table 3: the data sets", &headings);
    for ((name, entries), (count, holds, avatars)) in [("training", train), ("test", test)].into_iter().zip(DATA_SETS) {
        let tracks = entries.recordings.iter().map(|one| one.moves().map(|next| next.track).collect::<BTreeSet<_>>());
        let measured_avatars: usize = tracks.map(|tracks| tracks.len()).sum();
        let measured = [entries.iter().count().into(), holds_percent(entries).into(), measured_avatars.into()];
        table.rows.push(row(name, MEASURED, measured));
        table.rows.push(row(name, PUBLISHED, [count.into(), holds.into(), avatars.into()]));
    }
    table.notes.push(
        "The paper's Tables 4 and 5 imply that dead reckoning failed, not held, in 44.54% of its test set.".into(),
    );
    table
}

pub fn first_phase(results: &Results, train: &Entries, test: &Entries) -> Table {
    let headings = ["learner", "source", "TP (%)", "FP (%)", "TN (%)", "FN (%)", "accuracy (%)"];
    let mut table = Table::new("Table 4: will dead reckoning hold?", &headings);
    for (learner, decisions) in &results.smart {
        let paper = published(*learner);
        table.rows.push(row(paper.name, MEASURED, decisions.confusion().map(Cell::from)));
        table.rows.push(row(paper.name, PUBLISHED, paper.confusion.map(Cell::from)));
    }
    let constant = match holds_percent(test) {
        holds if holds_percent(train) >= 50.0 => [100.0, 100.0, 0.0, 0.0, holds],
        holds => [0.0, 0.0, 100.0, 100.0, 100.0 - holds],
    };
    table.rows.push(row("the commoner answer", MEASURED, constant.map(Cell::from)));
    table.notes.push("TP and FN are shares of the entries where it holds; FP and TN, of those where it fails.".into());
    table
}

fn headings_table(
    title: &str,
    results: &Results,
    figures: impl Fn(Learner, &Decisions) -> [HeadingScores; 2],
) -> Table {
    let mut table = Table::new(title, &["learner", "source", "entries", "error (%)", "correlation", "within 15° (%)"]);
    for (learner, decisions) in &results.smart {
        for (source, figures) in [MEASURED, PUBLISHED].into_iter().zip(figures(*learner, decisions)) {
            table.rows.push(headings_row(published(*learner).name, source, figures));
        }
    }
    table
}

fn headings_row(name: &str, source: &str, figures: HeadingScores) -> Vec<Cell> {
    let HeadingScores { entries, error_percent, correlation, hit_percent } = figures;
    row(name, source, [entries.into(), error_percent.into(), correlation.into(), hit_percent.into()])
}

pub fn second_phase(results: &Results) -> Table {
    let mut table = headings_table("Table 5: the new heading, where dead reckoning fails", results, |learner, ours| {
        [ours.headings_where_it_fails(), published(learner).where_it_fails]
    });
    table.rows.push(headings_row("straight on", MEASURED, results.dead_reckoning.headings_where_it_fails()));
    table.notes = vec![
        "Entries in which the avatar stays where it is have no heading, and are left out.".into(),
        "The paper does not define its error. Ours is relative to always giving the mean heading, as Weka's is.".into(),
        "Our correlation is circular.".into(),
    ];
    table
}

pub fn second_phase_as_asked(results: &Results) -> Table {
    headings_table("Table 6: the new heading, where the first phase asks for it", results, |learner, ours| {
        [ours.headings_where_it_is_asked(), published(learner).where_it_is_asked]
    })
}

pub fn messages_saved(results: &Results) -> Table {
    let headings = ["method", "published (%)", "by the paper's count (%)", "within tolerance (%)", "mean error (m)"];
    let mut table = Table::new("Table 7: messages saved, of one for each step, in open loop", &headings);
    let mut add = |name: &str, paper: Option<f64>, saved: f64, decisions: &Decisions| {
        let figures = [saved, decisions.within_tolerance_percent(), decisions.mean_error()].map(Cell::from);
        table.rows.push([name.into(), paper.into()].into_iter().chain(figures).collect());
    };
    for (learner, decisions) in &results.smart {
        let paper = published(*learner);
        add(paper.name, Some(paper.saved_percent), decisions.saved_percent(), decisions);
    }
    let reckoning = &results.dead_reckoning;
    add("dead reckoning", Some(RECKONING_SAVED), reckoning.within_tolerance_percent(), reckoning);
    for (name, decisions) in [
        ("dead reckoning, or within 15°", reckoning),
        ("AntReckoning, or within 15°", &results.ant),
        ("the same with no pheromone", &results.ant_without_pheromone),
    ] {
        add(name, None, decisions.saved_percent(), decisions);
    }
    table.notes = vec![
        "The paper's count saves a message for a heading within 15°, however far off the position is. It gives".into(),
        "dead reckoning no such allowance; the last three rows do. The last two columns judge all by position.".into(),
    ];
    table
}
