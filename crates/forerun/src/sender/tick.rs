//! A tick: a line of stages, each of which reads the one before and writes only its own entities or viewers.

use super::decide::{self, CHUNK};
use super::workers::{Threads, Workers};
use super::{Sender, riders};
use crate::values::Time;

/// Viewers in one job.
const GROUP: usize = 16;
/// The longest round trip shrinks by this in each tick, or one bad link would cost every later entity memory.
const TRIP_DECAY: f32 = 0.999;

impl Sender {
    /// Decides who sees what and which entities need an update, and codes the updates that viewers share.
    pub fn tick(&mut self, now: Time) {
        self.run_tick(now, None, false);
    }

    /// As [`tick`](Self::tick), on the game's own threads. It also makes every viewer's packets, so that
    /// [`packet`](Self::packet) only hands them out. The bytes are the same on any number of threads.
    ///
    /// `threads` is called for each stage that is worth sharing. It should call its argument once on each of the
    /// threads that it can spare, and return when all have finished. Work that they leave is done on the caller's
    /// thread.
    ///
    /// ```
    /// # let (mut sender, now) = (forerun::Sender::new(&Default::default()), forerun::Time::ZERO);
    /// sender.tick_parallel(now, |work| {
    ///     std::thread::scope(|scope| {
    ///         scope.spawn(work);
    ///         work();
    ///     });
    /// });
    /// ```
    pub fn tick_parallel(&mut self, now: Time, mut threads: impl FnMut(&(dyn Fn() + Sync))) {
        self.run_tick(now, Some(&mut threads), false);
        let (world, published) = (&self.world, &self.published);
        Workers { all: &mut self.workers, threads: Some(&mut threads) }.run(
            self.viewers.groups(GROUP),
            |group, worker| {
                group.iter_mut().for_each(|viewer| worker.packer.pack_ahead(world, published, viewer));
            },
        );
    }

    /// A preview runs the curve predictor of every entity, seen or not.
    pub(crate) fn run_tick(&mut self, now: Time, threads: Option<Threads<'_>>, is_preview: bool) {
        let Self { world, viewers, interest, clock, neighbours, published, .. } = self;
        let mut workers = Workers { all: &mut self.workers, threads };
        world.begin_tick(now);
        clock.advance(world);

        // Interest: who sees what.
        viewers.sort(now);
        interest.prepare(world, viewers);
        workers.run(viewers.groups(GROUP), |group, worker| {
            group.iter_mut().for_each(|viewer| interest.refresh(world, viewer, worker));
        });
        workers.all.iter_mut().for_each(|worker| world.apply(&mut worker.changes));

        // Decide: which entities need an update, and what it holds.
        riders::place_all(world);
        decide::prepare(world, neighbours, workers.first(), is_preview);
        let (decider, chunks) = decide::jobs(world, published, clock, is_preview);
        workers.run(chunks, |chunk, worker| decider.run(chunk, &mut worker.decide));
        let mut has_news = !world.changed.is_empty();
        for worker in workers.all.iter_mut() {
            has_news |= std::mem::take(&mut worker.decide.has_updates);
            clock.merge(&mut worker.decide.samples);
        }

        // Review: what each viewer is due, and against which baselines.
        workers.run(viewers.groups(GROUP), |group, worker| {
            for viewer in group {
                viewer.review(world, published, has_news);
                worker.longest_trip = worker.longest_trip.max(viewer.delivery.trip_ticks.get() as f32);
            }
        });
        let trips = workers.all.iter_mut().map(|worker| std::mem::take(&mut worker.longest_trip));
        world.longest_trip = trips.fold(TRIP_DECAY * world.longest_trip, f32::max);
        if world.config.all_rules().iter().any(|rules| rules.codec.joints.count() > 0) {
            world.latency_s = viewers.mean_latency_s().unwrap_or(world.latency_s);
        }

        // Encode: each update once for each of those baselines. Packing then only joins the results.
        workers.run(
            published.chunks(world.entities.len()).zip(world.entities.chunks(CHUNK).zip(world.news.chunks(CHUNK))),
            |job, worker| {
                let (chunk, (entities, news)) = job;
                chunk.encode(entities, news, &world.config, &mut worker.decide.batch);
            },
        );
        world.end_tick();
    }
}
