//! A warm frame allocates nothing, and nothing that a peer fails to do makes memory grow.

mod support;

use std::alloc::System;
use std::f32::consts::PI;

use forerun::{Delay, EntityId, Extra, Interest, Kind, Receiver, Sender, Time, ViewerId};
use forerun_lab::{Channel, Link};
use glam::DVec3;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use support::gestures::waving;
use support::paths::*;
use support::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const VIEWERS: u64 = 12;
const ENTITIES: u64 = 70;

fn main() {
    each_variant(|variant| {
        warm_rigs_allocate_nothing_at_either_end(variant);
        a_warm_frame_allocates_nothing_at_either_end(variant);
        a_silent_viewer_costs_bounded_memory(variant);
        a_backlog_of_a_quarter_of_an_hour_costs_bounded_memory(variant);
        no_buffer_grows_at_any_game_speed(variant);
    });
}

/// Counts the allocations in forerun's calls, and not the simulated link's.
#[derive(Debug, Default, PartialEq)]
struct Count(usize);

impl Count {
    fn of<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let region = Region::new(ALLOCATOR);
        let result = call();
        self.0 += region.change().allocations + region.change().reallocations;
        result
    }
}

fn a_warm_frame_allocates_nothing_at_either_end(variant: Variant) {
    let kind = variant.replication().extra(Extra::Smooth(0.1)).rewind_bound(1e4, PI);
    let kind = kind.channel("aim", forerun::Channel::Angle(0.1)).channel("fire", forerun::Channel::Pulse);
    let config = variant.builder().replication(kind);
    // An entity that has been forgotten is spawned anew when it returns, which does allocate.
    let config = config.tier(8.0, 3.0).keep_hidden(ms(30_000)).build().unwrap();
    let mut sender = Sender::new(&config);
    let viewer = |id| (ViewerId(id), Receiver::new(&config), [0, 1].map(|way| Channel::new(POOR, 2 * id + way)));
    let mut viewers: Vec<_> = (0..VIEWERS).map(viewer).collect();
    viewers.iter().for_each(|viewer| sender.add_viewer(viewer.0));
    sender.set_interest(ViewerId(1), Interest::Within(5.0)).unwrap();
    sender.set_focus(ViewerId(1), [0.0; 3]).unwrap();
    sender.set_focus(ViewerId(2), [5.0, 0.0, 0.0]).unwrap();
    viewers[2].1.set_delay(Delay::Automatic);
    viewers[3].1.report_corrections(Some(0.5)).unwrap();
    let mut paths: Vec<Path> = (1..ENTITIES).map(weave).collect();
    paths.push(riding(&paths[0], DVec3::X));
    for (id, path) in (0_u64..).zip(&paths) {
        sender.spawn(Time::ZERO, EntityId(id), Kind::UNNAMED, &path(0.0)).unwrap();
    }
    sender.set_parent(EntityId(ENTITIES - 1), Some(EntityId(0))).unwrap();
    sender.set_controller(B, Some(ViewerId(3))).unwrap();

    let mut play = |frames: std::ops::Range<u32>, link: Link, budget: u32| {
        viewers.iter_mut().flat_map(|viewer| &mut viewer.2).for_each(|channel| channel.link = link);
        sender.set_budget(ViewerId(2), Some(budget)).unwrap();
        let [mut sending, mut receiving] = [Count(0), Count(0)];
        for frame in frames {
            let now = Time::from_secs(f64::from(frame) * FRAME);
            for (id, path) in (0_u64..).zip(&paths) {
                let state = path(now.as_secs()).with_extras(&[now.as_secs().sin() as f32]);
                let give =
                    if (u64::from(frame) + 7 * id).is_multiple_of(300) { Sender::teleport } else { Sender::update };
                sending.of(|| give(&mut sender, now, EntityId(id), &state)).unwrap();
                let channels = [now.as_secs(), u8::from((u64::from(frame) + id).is_multiple_of(40)).into()];
                sending.of(|| sender.set_channels(now, EntityId(id), &channels)).unwrap();
            }
            sending.of(|| sender.confirm(now, B, frame, &paths[2](now.as_secs()))).unwrap();
            if frame % 2 == 0 {
                sending.of(|| sender.tick(now));
            }
            for (id, receiver, [down, up]) in &mut viewers {
                while let Some(packet) = sending.of(|| sender.packet(*id).unwrap()) {
                    down.send(now, packet);
                }
                while let Some(packet) = down.receive(now) {
                    receiving.of(|| receiver.receive(now, &packet)).unwrap();
                }
                receiving.of(|| {
                    (receiver.advance(now).len(), receiver.poses().count(), receiver.state(A), receiver.stats())
                });
                if let Some(token) = receiving.of(|| receiver.token(EntityId(ENTITIES - 1))) {
                    sending.of(|| sender.rewind(now, *id, &token)).unwrap();
                }
                if let Some(ack) = receiving.of(|| receiver.packet(now)) {
                    up.send(now, ack);
                }
                while let Some(ack) = up.receive(now) {
                    sending.of(|| sender.receive(now, *id, &ack)).unwrap();
                }
            }
        }
        [sending, receiving]
    };
    // Buffers grow to what the worst moment so far has needed, and an entity gets a history in each tier that it
    // enters.
    assert!(play(0..300, POOR, 8000).iter().all(|count| count.0 > 0), "the counter works");
    for (round, budget) in (1..).zip([2500, 1800, 1200, 800, 500, 300, 500, 800, 1200, 800]) {
        // An outage, so that every viewer has once had many packets answered together.
        play(300 * round..300 * round + 30, if round == 1 { DEAD } else { POOR }, budget);
        play(300 * round + 30..300 * (round + 1), link(60 + 10 * u64::from(round), 10, 0.2), budget);
    }
    assert_eq!(play(3300..5700, POOR, 800), [Count(0), Count(0)], "allocations on the sender, and on the receivers");
}

fn warm_rigs_allocate_nothing_at_either_end(variant: Variant) {
    let hands = forerun::Rig::preset("webxr-hands").unwrap();
    let (config, gesture) = (variant.config_with(|kind| kind.tolerance(0.005).rig(hands.clone())), waving(&hands));
    let (mut sender, mut receiver, viewer) = (Sender::new(&config), Receiver::new(&config), ViewerId(0));
    let [mut down, mut up] = [0, 1].map(|way| Channel::new(POOR, way));
    sender.add_viewer(viewer);
    sender.spawn(Time::ZERO, A, Kind::UNNAMED, &weave(1)(0.0)).unwrap();
    let mut count = Count(0);
    for frame in 0..1800 {
        let now = Time::from_secs(f64::from(frame) * FRAME);
        let (state, joints) = (weave(1)(now.as_secs()), gesture(now.as_secs()));
        let link = if (300..330).contains(&frame) { DEAD } else { POOR };
        (down.link, count.0) = (link, if frame == 1200 { 0 } else { count.0 });
        count.of(|| sender.update(now, A, &state)).unwrap();
        count.of(|| sender.set_joints(now, A, joints)).unwrap();
        count.of(|| (frame % 2 == 0).then(|| sender.tick(now)));
        while let Some(packet) = count.of(|| sender.packet(viewer).unwrap()) {
            down.send(now, packet);
        }
        while let Some(packet) = down.receive(now) {
            count.of(|| receiver.receive(now, &packet)).unwrap();
        }
        count.of(|| receiver.advance(now).len());
        count.of(|| receiver.packet(now)).into_iter().for_each(|ack| _ = up.send(now, ack));
        while let Some(ack) = up.receive(now) {
            count.of(|| sender.receive(now, viewer, &ack)).unwrap();
        }
    }
    assert_eq!((count, receiver.joints(A).len()), (Count(0), 51));
}

/// Bytes in use on the heap.
fn heap() -> f64 {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
}

fn busy(variant: Variant) -> Rig {
    let mut rig = variant.rig();
    rig.tick_at(20.0);
    (rig.client_mut().frames, rig.client_mut().is_logging) = (Metronome::new(0.0, 20.0), false);
    (0..5).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
    rig.run(10.0);
    rig
}

fn a_silent_viewer_costs_bounded_memory(variant: Variant) {
    let before = heap();
    let mut rig = busy(variant);
    rig.client_mut().set_link(DEAD);
    let mut peak_over = |seconds: u32| {
        worst((0..seconds).map(|_| {
            rig.despawn(A);
            rig.spawn(A, &weave(1));
            rig.run(1.0);
            heap() - before
        }))
    };
    let early = peak_over(60);
    assert_at_most("bytes in use", peak_over(240), 1.05 * early);
}

fn a_backlog_of_a_quarter_of_an_hour_costs_bounded_memory(variant: Variant) {
    let growth = |seconds: f64| {
        let mut rig = busy(variant);
        rig.client_mut().is_frozen = true;
        rig.hold();
        rig.run(seconds);
        let (backlog, before) = (rig.release(), heap());
        backlog.iter().fold(0.0, |peak: f64, packet| {
            rig.deliver(packet);
            peak.max(heap() - before)
        })
    };
    assert_at_most("bytes gained", growth(900.0), growth(60.0));
}

fn no_buffer_grows_at_any_game_speed(variant: Variant) {
    let mut rig = busy(variant);
    let mut after_each_speed_for = |seconds: f64| {
        for speed in [0.25, 4.0, 0.0, 1.0] {
            rig.sender.set_speed(rig.clock(), speed).unwrap();
            rig.run(seconds);
        }
        heap()
    };
    let warm = after_each_speed_for(30.0);
    assert_at_most("bytes gained", after_each_speed_for(60.0) - warm, 1000.0);
}
