//! How long a decision takes.

use std::hint::black_box;
use std::time::{Duration, Instant};

use forerun::fitting::avatars::SmartReckoning;
use forerun_learn::avatars::Entries;

const MIN_DURATION: Duration = Duration::from_millis(500);
const MIN_PASSES: usize = 5;
/// How many items are timed together. A small batch often runs without interruption, even on a busy machine.
const BATCH_SIZE: usize = 128;

/// The mean microseconds for one item. Each batch is timed many times, and its fastest time counts.
pub fn best_micros<T>(items: &[T], mut work: impl FnMut(&T)) -> f64 {
    let (first_start, mut passes) = (Instant::now(), 0);
    let mut bests = vec![Duration::MAX; items.len().div_ceil(BATCH_SIZE)];
    while passes < MIN_PASSES || first_start.elapsed() < MIN_DURATION {
        for (batch, best) in items.chunks(BATCH_SIZE).zip(&mut bests) {
            let start = Instant::now();
            batch.iter().for_each(&mut work);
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
