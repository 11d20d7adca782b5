//! Runs a stage's jobs, on the game's threads if it has lent them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::decide::DecideBuffers;
use super::interest::InterestBuffers;
use super::pack::Packer;
use super::world::LinkChanges;

/// Calls its argument on some threads, and returns when all have finished.
pub(super) type Threads<'a> = &'a mut dyn FnMut(&(dyn Fn() + Sync));

/// What one thread works with. Its results are merged in ways that do not depend on which jobs it had.
#[derive(Debug, Default)]
pub(super) struct Worker {
    pub interest: InterestBuffers,
    pub changes: LinkChanges,
    pub decide: DecideBuffers,
    pub packer: Packer,
    /// The most ticks in the round trip of any viewer that it has reviewed in this tick.
    pub longest_trip: f32,
}

pub(super) struct Workers<'a, 't> {
    pub all: &'a mut Vec<Worker>,
    pub threads: Option<Threads<'t>>,
}

impl Workers<'_, '_> {
    pub fn run<J>(&mut self, mut jobs: impl ExactSizeIterator<Item = J> + Send, work: impl Fn(J, &mut Worker) + Sync) {
        // A wasm module has no threads to lend, and every byte of it counts.
        let can_share = cfg!(not(target_family = "wasm")) && jobs.len() > 1;
        if let Some(threads) = self.threads.as_mut().filter(|_| can_share) {
            let (queue, idle) = (Mutex::new(&mut jobs), Mutex::new(&mut *self.all));
            threads(&|| {
                let mut worker = lock(&idle).pop().unwrap_or_default();
                std::iter::from_fn(|| lock(&queue).next()).for_each(|job| work(job, &mut worker));
                lock(&idle).push(worker);
            });
        }
        // This is all of them, if no thread was lent.
        jobs.for_each(|job| work(job, self.first()));
    }

    pub fn first(&mut self) -> &mut Worker {
        if self.all.is_empty() {
            self.all.push(Worker::default());
        }
        &mut self.all[0]
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
