//! How long a decision takes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use forerun::avatars::fitting::SmartReckoning;
use forerun_learn::avatars::Entries;

const BUDGET: Duration = Duration::from_millis(500);
const FEWEST_PASSES: usize = 5;
/// Items that are timed together: few enough that a busy machine often lets them run undisturbed.
const PIECE: usize = 128;

/// The mean microseconds for an item, with each piece of the items at its best of many passes over them all.
pub fn best_micros<T>(items: &[T], mut work: impl FnMut(&T)) -> f64 {
    let (first_start, mut passes) = (Instant::now(), 0);
    let mut bests = vec![Duration::MAX; items.len().div_ceil(PIECE)];
    while passes < FEWEST_PASSES || first_start.elapsed() < BUDGET {
        for (piece, best) in items.chunks(PIECE).zip(&mut bests) {
            let start = Instant::now();
            piece.iter().for_each(&mut work);
            *best = start.elapsed().min(*best);
        }
        passes += 1;
    }
    bests.iter().sum::<Duration>().as_secs_f64() * 1e6 / items.len() as f64
}

/// The mean microseconds for a decision from ready features, as the paper times it.
pub fn decision_micros(smart: &SmartReckoning, entries: &Entries) -> f64 {
    let rows: Vec<&[f32]> = entries.iter().map(|(features, _)| features).collect();
    let mut scratch = Default::default();
    best_micros(&rows, |features| _ = black_box(smart.decide(features, &mut scratch)))
}
