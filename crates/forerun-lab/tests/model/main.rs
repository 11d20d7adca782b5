//! Random operations from the whole public API, on links that misbehave. Each frame must make sense, and a few seconds
//! of a clean link must put every viewer right.
//!
//! A failure is shrunk to a short case, and printed. To run other seeds:
//!
//! ```sh
//! SEEDS=0..100000 cargo test --release -p forerun-lab --test model -- --nocapture
//! ```

mod agreement;
mod bodies;
mod case;
mod game;
mod screen;
#[path = "../support/mod.rs"]
mod support;

use std::panic::catch_unwind;
use std::sync::Mutex;

use case::{Case, Op};
use game::Game;

/// A long run stops after this many failures.
const MOST_FAILURES: usize = 8;

#[test]
fn whatever_happens_a_clean_link_puts_every_viewer_right() {
    let range = std::env::var("SEEDS").unwrap_or("0..400".into());
    let (first, end) = range.split_once("..").expect("SEEDS is a range, as 0..400");
    let (seeds, failures) = (Mutex::new(first.parse::<u64>().unwrap()..end.parse().unwrap()), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next().filter(|_| failures.lock().unwrap().len() < MOST_FAILURES);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for case in std::iter::from_fn(next).map(Case::new).filter(|case| play(case).is_err()) {
                    let short = shrink(case, |case| play(case).is_err());
                    println!("{short}\n{}\n", play(&short).unwrap_err());
                    failures.lock().unwrap().push(short.seed);
                }
            });
        }
    });
    assert_eq!(failures.into_inner().unwrap(), [0; 0], "these seeds fail");
}

#[test]
fn seeds_that_once_failed_pass() {
    let seeds = [
        2979, 6487, 7484, 7842, 16_841, 18_303, 19_641, 23_383, 27_538, 27_719, 31_483, 36_483, 40_399, 47_034, 87_317,
        92_091, 96_658,
    ];
    let results = seeds.map(|seed| (seed, play(&Case::new(seed))));
    assert!(results.iter().all(|result| result.1.is_ok()), "{results:?}");
}

fn play(case: &Case) -> Result<(), String> {
    catch_unwind(|| Game::new(case).play(&case.steps)).unwrap_or_else(|_| Err("it panicked".into()))
}

/// Leaves out runs of operations, shortens waits and simplifies the settings, for as long as the case still fails.
fn shrink(mut case: Case, fails: impl Fn(&Case) -> bool) -> Case {
    while let Some(simpler) = case.simplifications().into_iter().find(&fails) {
        case = simpler;
    }
    case
}

#[test]
fn a_failure_shrinks_to_the_operations_that_cause_it() {
    let fails = |case: &Case| {
        let mut ops = case.steps.iter().map(|step| &step.1);
        ops.any(|op| matches!(op, Op::Teleport(..))) && ops.any(|op| matches!(op, Op::Speed(_)))
    };
    let case = (0..).map(Case::new).find(|case| fails(case) && case.steps.len() > 40).unwrap();
    let short = shrink(case, fails);
    assert!(matches!(short.steps[..], [(0, Op::Teleport(..)), (0, Op::Speed(_))]), "{short}");
    assert_eq!(short.setup, Default::default());
}
