//! The figures of Duarte, Pozo and Beltrani, from World of Warcraft's Ironforge.

use forerun_learn::avatars::Learner;

/// Table 3: entries, how often dead reckoning held in percent, and avatars; for training and for testing.
pub const DATA_SETS: [(usize, f64, usize); 2] = [(19_870, 61.17, 164), (4_885, 44.54, 43)];
/// Table 7: the percentage of messages that dead reckoning saved.
pub const RECKONING_SAVED: f64 = 44.54;
/// Section 5.4: microseconds for one decision.
pub const DECISION_MICROS: f64 = 98.0;

/// How well new headings were predicted: a row of Table 5 or 6.
#[derive(Clone, Copy, Debug)]
pub struct HeadingScores {
    pub entries: usize,
    pub error_percent: f64,
    pub correlation: f64,
    pub hit_percent: f64,
}

/// One learner's rows.
pub struct Published {
    pub name: &'static str,
    /// Table 4, in percent: TP, FP, TN, FN and accuracy.
    pub confusion: [f64; 5],
    /// Table 5.
    pub where_it_fails: HeadingScores,
    /// Table 6.
    pub where_it_is_asked: HeadingScores,
    /// Table 7.
    pub saved_percent: f64,
}

pub fn published(learner: Learner) -> Published {
    let (name, confusion, table_5, (asked, table_6), saved_percent) = match learner {
        Learner::Mlp => {
            ("MLP", [81.35, 22.98, 77.02, 18.65, 79.42], [33.44, 0.81, 49.04], (2167, [36.75, 0.76, 47.12]), 66.16)
        }
        Learner::Bagging => {
            ("Bagging", [83.17, 21.43, 78.57, 16.83, 81.10], [15.35, 0.92, 83.78], (2193, [21.86, 0.87, 73.37]), 78.76)
        }
        Learner::Lwl => {
            ("LWL", [69.92, 39.82, 61.18, 30.08, 65.85], [52.50, 0.79, 10.56], (2272, [55.79, 0.67, 13.73]), 43.78)
        }
        Learner::RepTree => {
            ("REPTree", [82.74, 23.16, 76.84, 17.26, 80.04], [17.20, 0.91, 82.67], (2237, [25.12, 0.85, 69.87]), 76.78)
        }
    };
    let headings = |entries, [error_percent, correlation, hit_percent]: [f64; 3]| HeadingScores {
        entries,
        error_percent,
        correlation,
        hit_percent,
    };
    Published {
        name,
        confusion,
        where_it_fails: headings(2176, table_5),
        where_it_is_asked: headings(asked, table_6),
        saved_percent,
    }
}
