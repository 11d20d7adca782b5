//! The vehicle methods allocate nothing in a warm frame. This is a binary of its own, so that no other test is counted.

use std::alloc::System;
use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::{Contents, KindProfile};
use forerun::vehicles::Scenery;
use forerun::{Config, EntityId, Kind, Profile, Receiver, Replication, Sender, Time, ViewerId};
use forerun_learn::Options;
use forerun_learn::vehicles::{Recording, add_networks, with_collisions};
use forerun_worlds::cars::Launches;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn a_second_crash_allocates_nothing() {
    let (drives, options) = (Launches::new(30).simulate().unwrap(), Options { effort: 0.01, ..Options::default() });
    let recordings: Vec<_> =
        drives.iter().map(|drive| Recording { trace: &drive.trace, contacts: &drive.contacts }).collect();
    let mut kind = KindProfile::new("hatchback");
    add_networks(&mut kind, &[drives[0].trace.clone()], &options, |_| ());
    let profile = Profile::from_contents(&Contents { kinds: vec![kind], ..Contents::default() }).unwrap();
    let profile = with_collisions(&profile, &recordings, &options, |_| ()).unwrap();
    let (rows, cylinder) = (&drives[0].trace.tracks[0].rows, drives[0].cylinders[0]);
    let scenery =
        Arc::new(Scenery::builder().cylinder(cylinder.base, cylinder.radius, cylinder.height).build().unwrap());

    for (predictor, blender) in [("framework", "path-tracking"), ("collisions", "smooth")] {
        let replication = Replication::default().interval(Duration::from_millis(100)).obstacles(scenery.clone());
        let replication = replication.predictor_named(predictor).blender_named(blender);
        let config = Config::builder().profile(&profile).replication(replication).build().unwrap();
        let (mut sender, mut receiver) = (Sender::new(&config), Receiver::new(&config));
        let (car, viewer, mut now) = (EntityId(0), ViewerId(0), Time::ZERO);
        sender.add_viewer(viewer);
        sender.spawn(now, car, Kind::named("hatchback"), &rows[0].state).unwrap();
        let mut crash = || {
            let region = Region::new(ALLOCATOR);
            sender.teleport(now, car, &rows[0].state).unwrap();
            for row in rows {
                now += Duration::from_micros(16_667);
                sender.update(now, car, &row.state).unwrap();
                sender.tick(now);
                sender.packet(viewer).unwrap().into_iter().for_each(|packet| receiver.receive(now, packet).unwrap());
                receiver.packet(now).into_iter().for_each(|packet| sender.receive(now, viewer, packet).unwrap());
                receiver.advance(now);
            }
            assert_eq!(receiver.poses().count(), 1);
            region.change().allocations + region.change().reallocations
        };
        crash();
        assert_eq!(crash(), 0, "{predictor}");
    }
}
