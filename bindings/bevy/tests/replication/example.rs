//! The `drive` example, without its window.

use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};

use crate::drive::{self, Controls, Ghost, Player, Remote};
use crate::rig::FRAME;

fn run(app: &mut App, frames: usize) -> (Vec3, Vec3) {
    (0..frames).for_each(|_| app.update());
    let mut cars = app.world_mut().query_filtered::<(&Transform, &Ghost), With<Player>>();
    let (truth, ghost) = cars.single(app.world()).unwrap();
    (truth.translation, ghost.0.unwrap().translation)
}

#[test]
fn the_ghost_follows_the_players_car_on_each_link() {
    let mut app = App::new();
    app.add_plugins((TimePlugin, drive::plugin)).insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    let start = run(&mut app, 30).0;
    app.insert_resource(Controls { throttle: 1.0, steer: 0.6, reset: false });
    for link in 0..drive::LINKS.len() {
        app.world_mut().non_send_mut::<Remote>().choose_link(link);
        let (truth, ghost) = run(&mut app, 150);
        assert!(truth.distance(start) > 1.0 && truth.distance(ghost) < 1.0, "{truth} and {ghost}");
        assert!(app.world().non_send::<Remote>().status().contains(drive::LINKS[link].0));
    }

    app.world_mut().non_send_mut::<Remote>().toggle_delay();
    let (truth, ghost) = run(&mut app, 150);
    assert!(truth.distance(ghost) > 2.0, "a delayed ghost trails");
    app.insert_resource(Controls { reset: true, ..default() });
    assert!(run(&mut app, 90).1.distance(start) < 0.2);
}
