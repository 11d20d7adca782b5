//! Tests that need a sender's insides and a receiver together.

use crate::{Config, EntityId, Event, Kind, Receiver, Sender, State, Time, ViewerId};

#[test]
fn an_entity_that_runs_out_of_serials_is_still_drawn() {
    let (config, car, player) = (Config::default(), EntityId(1), ViewerId(1));
    let (mut sender, mut receiver) = (Sender::new(&config), Receiver::new(&config));
    let truth = |now: Time| State::at([5.0 * (3.0 * now.as_secs()).sin(), 0.0, 0.0]);
    sender.add_viewer(player);
    sender.spawn(Time::ZERO, car, Kind::UNNAMED, &truth(Time::ZERO)).unwrap();
    let mut spawns = 0;
    for now in (1..=1000).map(|frame| Time::from_millis(20 * frame)) {
        if now == Time::from_millis(1000) {
            sender.world.get_mut(0).stream.nearly_exhaust();
        }
        sender.update(now, car, &truth(now)).unwrap();
        sender.tick(now);
        while let Some(packet) = sender.packet(player).unwrap() {
            receiver.receive(now, packet).unwrap();
        }
        spawns += receiver.advance(now).iter().filter(|event| matches!(event, Event::Spawned { .. })).count();
        receiver.packet(now).into_iter().for_each(|ack| sender.receive(now, player, ack).unwrap());
        assert!((receiver.pose(car).unwrap().position[0] - truth(now).position[0]).abs() < 0.5);
    }
    assert_eq!(spawns, 2);
}
