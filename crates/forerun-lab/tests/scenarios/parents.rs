//! Frames of reference: parents, far places and shifts of origin.

use forerun::{Config, EntityId, Event, Interest, SendError, ViewerId};
use glam::{DQuat, DVec3, Quat};

use crate::support::paths::*;
use crate::support::*;

const PLATFORM: EntityId = EntityId(10);

/// Where each frame from `from` on drew `rider`, in the platform's drawn frame.
fn footing(client: &Client, rider: EntityId, from: f64) -> Vec<DVec3> {
    let local = |(rider, platform): (Sample, Sample)| {
        let turn = Quat::from_array(platform.pose.orientation.unwrap()).as_dquat();
        turn.conjugate() * (rider.position - platform.position)
    };
    client.track(rider, from).into_iter().zip(client.track(PLATFORM, from)).map(local).collect()
}

#[test]
fn a_rider_boards_a_fast_platform_under_loss_without_a_jump_and_does_not_slip() {
    each_variant(|variant| {
        let ferry = turning(|t| (DVec3::new(10.0 * t, 0.0, t.sin()), DQuat::from_rotation_y(0.3 * (0.8 * t).sin())));
        let aboard = riding(&ferry, DVec3::new(1.0, 0.5, 2.0));
        for seed in 0..6 {
            let mut rig = Rig::new(&variant.config(), link(50, 10, 0.2).with_seed(seed));
            let pier = position(&aboard, 3.0);
            // The rider comes first, so that it is drawn before its parent is.
            rig.spawn(A, &turning(move |_| (pier, DQuat::IDENTITY)));
            rig.spawn(PLATFORM, &ferry);
            rig.run(3.0);
            rig.follow(A, &aboard);
            rig.sender.set_parent(A, Some(PLATFORM)).unwrap();
            rig.run(2.0);
            let updates = rig.sent(A).updates;
            rig.run(4.0);
            assert_eq!(rig.sent(A).updates, updates, "a standing rider costs nothing");

            let track = rig.client().track(A, 1.0);
            assert_eq!(track.len(), 8 * 60);
            // It has to catch up with the platform, which was under way before the news came.
            let speeds = track.windows(2).map(|pair| pair[0].velocity_to(&pair[1]).length());
            assert_at_most("speed", worst(speeds), 35.0);
            let footing = footing(rig.client(), A, 4.5);
            assert_at_most("slip", worst(footing.iter().map(|at| at.distance(footing[0]))), 1e-4);
            assert_at_most("error on deck", footing[0].distance(DVec3::new(1.0, 0.5, 2.0)), variant.rest_step());
            assert_eq!(rig.client().count(Event::Teleported(A)), 0);
        }
    });
}

#[test]
fn a_change_of_parent_without_moving_shifts_the_picture_by_at_most_two_steps() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), POOR);
        let stand = |at: DVec3, turn: DVec3| turning(move |_| (at, DQuat::from_scaled_axis(turn)));
        let path = stand(DVec3::new(3.21, 1.07, -2.3), DVec3::Y);
        rig.spawn(A, &path);
        rig.spawn(B, &stand(DVec3::new(1.13, 0.0, 0.77), DVec3::Y * 0.61));
        rig.spawn(C, &stand(DVec3::new(5.5, -0.4, -1.0), DVec3::new(0.3, -2.0, 0.5)));
        for parent in [None, Some(B), Some(C), None, Some(C)] {
            rig.sender.set_parent(A, parent).unwrap();
            rig.run(1.0);
        }
        rig.despawn(C);
        rig.run(3.0);
        let track = rig.client().track(A, 0.5);
        assert_eq!(track.len(), 450);
        assert_at_most(
            "shift",
            worst(track.iter().map(|s| s.position.distance(track[0].position))),
            2.0 * variant.step(),
        );
        assert_at_most("turn", worst(track.iter().map(|sample| sample.angle_error(&path))), 0.02);
        assert_at_most("error at last", rig.client().worst_error(A, &path, 7.0), variant.rest_step());
    });
}

#[test]
fn parents_go_three_deep_and_never_in_a_circle() {
    each_variant(|variant| {
        let (mut rig, mut path) = (variant.rig(), weave_until(1, 2.0));
        for index in 0..5 {
            rig.spawn(EntityId(index), &path);
            path = riding(&path, DVec3::X * 0.5);
        }
        let mut attach = |child, parent| rig.sender.set_parent(EntityId(child), Some(EntityId(parent)));
        assert_eq!([attach(3, 2), attach(1, 0), attach(2, 1)], [Ok(()), Ok(()), Ok(())]);
        for (child, parent) in [(4, 3), (0, 4), (0, 3), (4, 4)] {
            assert_eq!(attach(child, parent), Err(SendError::BadParent(EntityId(child))));
        }
        rig.run(4.0);
        for (&entity, path) in &rig.paths {
            assert_at_most("error", rig.client().worst_error(entity, path, 3.0), TOLERANCE / 4.0);
        }
    });
}

#[test]
fn two_entities_that_swap_places_as_parent_and_child_stay_on_show() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config(), BAD);
        let paths = [resting(DVec3::X), resting(DVec3::Z)];
        rig.spawn(A, &paths[0]);
        rig.spawn(B, &paths[1]);
        for (child, parent) in [(A, B), (B, A)].into_iter().cycle().take(20) {
            rig.sender.set_parent(parent, None).unwrap();
            rig.sender.set_parent(child, Some(parent)).unwrap();
            rig.run(0.31);
        }
        for (entity, path) in [A, B].into_iter().zip(&paths) {
            assert_at_most("error", rig.client().worst_error(entity, path, 1.0), variant.step());
        }
    });
}

#[test]
fn a_rider_stays_on_show_when_it_steps_off_a_platform_that_is_then_hidden_or_ended() {
    each_variant(|variant| {
        for is_ended in [false, true] {
            let (mut rig, path) = (variant.rig(), shifted(&line(SPEED), DVec3::Y));
            rig.spawn(PLATFORM, &line(SPEED));
            rig.spawn(A, &path);
            rig.sender.set_parent(A, Some(PLATFORM)).unwrap();
            rig.sender.set_interest(ViewerId(0), Interest::Chosen).unwrap();
            rig.sender.show(ViewerId(0), A).unwrap();
            rig.run(2.0);
            assert_eq!(rig.client().seen(), [A, PLATFORM], "a parent is seen with its child");
            if is_ended {
                rig.despawn(PLATFORM);
            } else {
                rig.sender.set_parent(A, None).unwrap();
            }
            rig.run(2.0);
            assert_eq!(rig.client().seen(), [A]);
            assert_at_most("error", rig.client().worst_error(A, &path, 1.0), TOLERANCE);
        }
    });
}

#[test]
fn a_passenger_follows_a_vehicle_that_the_viewer_owns() {
    each_variant(|variant| {
        let (mut rig, path) = (variant.rig(), riding(&weave_until(1, 2.0), DVec3::Y));
        rig.spawn(PLATFORM, &weave_until(1, 2.0));
        rig.spawn(A, &path);
        rig.sender.set_owner(PLATFORM, Some(ViewerId(0))).unwrap();
        rig.sender.set_parent(A, Some(PLATFORM)).unwrap();
        rig.run(4.0);
        assert_eq!(rig.client().seen(), [A]);
        assert_at_most("error", rig.client().worst_error(A, &path, 3.0), TOLERANCE / 4.0);
    });
}

fn hand() -> Path {
    turning(|t| {
        let (position, orientation) = weave_pose(3, 2.0 * t);
        (position / 15.0, orientation)
    })
}

#[test]
fn a_hand_is_as_accurate_a_hundred_kilometres_out() {
    each_variant(|variant| {
        let error_at = |place: DVec3| {
            let mut rig = Rig::new(&variant.config_with(|kind| kind.tolerance(0.002)), CLEAN);
            let path = shifted(&hand(), place);
            rig.spawn(A, &path);
            rig.run(30.0);
            mean(rig.client().track(A, 1.0).iter().map(|sample| sample.error(&path)))
        };
        let (near, far) = (error_at(DVec3::ZERO), error_at(DVec3::new(1e5, 0.0, -1e5)));
        assert_at_most("change in the error", (far / near - 1.0).abs(), 0.1);
        assert_at_most("error", near, if variant.delayed { 0.002 } else { 0.03 });
    });
}

#[test]
fn a_shift_of_origin_in_mid_blend_is_invisible() {
    each_variant(|variant| {
        let run = |offset: DVec3| {
            let (mut rig, path) = (variant.rig(), walk(0.0, 2.0));
            rig.spawn(A, &path);
            rig.run(2.01);
            rig.sender.shift_origin(offset.into()).unwrap();
            rig.follow(A, &shifted(&path, -offset));
            // The stop has just arrived, and is being blended in.
            rig.run(0.1);
            rig.client_mut().receiver.shift_origin(offset.into()).unwrap();
            rig.run(1.0);
            let unshifted = |s: Sample| if s.now > 2.11 { s.position + offset } else { s.position };
            (rig.client().track(A, 0.0).into_iter().map(unshifted).collect::<Vec<_>>(), rig.sent(A).bytes)
        };
        let (plain, moved) = (run(DVec3::ZERO), run(DVec3::new(1e5, -300.0, 4096.5)));
        assert_eq!((plain.0.len(), plain.1), (moved.0.len(), moved.1));
        assert_at_most("difference", worst(plain.0.iter().zip(&moved.0).map(|(a, b)| a.distance(*b))), 1e-9);
    });
}

#[test]
fn an_owner_draws_what_is_put_on_its_vehicle_after_that_has_parked() {
    each_variant(|variant| {
        let (mut rig, cargo) = (variant.rig(), resting(DVec3::new(20.0, 1.0, 0.0)));
        rig.spawn(A, &walk(1.0, 5.0));
        rig.spawn(B, &cargo);
        rig.sender.set_owner(A, Some(ViewerId(0))).unwrap();
        rig.run(8.0);
        rig.sender.set_parent(B, Some(A)).unwrap();
        rig.run(3.0);
        assert_at_most("error", rig.client().worst_error(B, &cargo, 10.0), 0.01);
    });
}

#[test]
fn children_leave_a_parent_in_any_order_and_the_rest_stay_on_it() {
    let mut rig = Rig::new(&Config::default(), CLEAN);
    let (deck, riders) = (line(SPEED), (10..20).map(EntityId));
    rig.spawn(A, &deck);
    for rider in riders.clone() {
        rig.spawn(rider, &riding(&deck, DVec3::Z * rider.0 as f64));
        rig.sender.set_parent(rider, Some(A)).unwrap();
    }
    [10, 19, 14].into_iter().for_each(|id| rig.despawn(EntityId(id)));
    [18, 11].into_iter().for_each(|id| rig.sender.set_parent(EntityId(id), None).unwrap());
    let can_carry_the_deck = |rig: &mut Rig, id| {
        let is_accepted = rig.sender.set_parent(A, Some(EntityId(id))).is_ok();
        rig.sender.set_parent(A, None).unwrap();
        is_accepted
    };
    assert_eq!([11, 12, 17, 18].map(|id| can_carry_the_deck(&mut rig, id)), [true, false, false, true]);
    rig.run(1.0);
    rig.despawn(A);
    rig.run(2.0);
    assert_eq!(rig.paths.len(), 7);
    assert_at_most("error", worst(rig.paths.iter().map(|(&id, path)| rig.client().worst_error(id, path, 2.0))), 0.05);
}

#[test]
fn a_rider_on_a_parent_with_no_orientation_is_in_its_place_however_that_parent_is_carried() {
    each_variant(|variant| {
        let (mut rig, ship) = (variant.rig(), weave_until(1, 2.0));
        let lift = riding(&ship, DVec3::X * 10.0);
        let lift: Path = std::rc::Rc::new(move |t| forerun::State::at(lift(t).position));
        let rider = shifted(&lift, DVec3::X * 2.0);
        [(A, &ship), (B, &lift), (C, &rider)].into_iter().for_each(|(entity, path)| rig.spawn(entity, path));
        rig.sender.set_parent(B, Some(A)).unwrap();
        rig.sender.set_parent(C, Some(B)).unwrap();
        rig.run(4.0);
        assert_at_most("error", rig.client().worst_error(C, &rider, 3.5), 0.03);
        let state = rig.client().receiver.state(C).unwrap();
        assert_at_most("error of the state", DVec3::from(state.position).distance(position(&rider, 4.0)), 0.03);
    });
}

#[test]
fn cargo_that_is_put_on_an_owners_parked_truck_is_where_the_truck_now_is() {
    each_variant(|variant| {
        let (mut rig, cargo) = (variant.rig(), resting(DVec3::new(30.0, 1.0, 0.0)));
        rig.spawn(A, &moving(|t| DVec3::X * 10.0 * (t - 1.0).clamp(0.0, 3.0)));
        rig.spawn(B, &cargo);
        rig.sender.set_owner(A, Some(forerun::ViewerId(0))).unwrap();
        rig.run(8.0);
        rig.sender.set_parent(B, Some(A)).unwrap();
        rig.run(2.0);
        assert_at_most("error", rig.client().worst_error(B, &cargo, 9.0), 0.01);
    });
}

#[test]
fn a_rider_that_gets_no_states_is_carried_on_both_ends_and_stays_where_it_is_put_down() {
    each_variant(|variant| {
        let (mut rig, ferry) = (variant.rig(), moving(|t| DVec3::X * 20.0 * (t - 1.0).clamp(0.0, 6.0)));
        let seat = shifted(&ferry, DVec3::Y);
        rig.spawn(A, &ferry);
        rig.spawn(B, &seat);
        rig.sender.set_parent(B, Some(A)).unwrap();
        rig.run(0.5);
        rig.paths.remove(&B);
        rig.run(5.0);
        let token = rig.client().receiver.token(B).unwrap();
        rig.run(0.1);
        let seen = rig.sender.rewind(rig.clock(), forerun::ViewerId(0), &token).unwrap();
        assert_at_most(
            "true error",
            DVec3::from(seen.true_pose.position).distance(position(&seat, seen.time.as_secs())),
            0.02,
        );
        rig.run_until(8.0);
        rig.despawn(A);
        rig.run(2.0);
        assert_at_most("error", rig.client().worst_error(B, &seat, 9.0), 0.01);
    });
}

#[test]
fn with_a_delay_a_jump_onto_a_deck_and_off_it_is_drawn_as_it_happened() {
    const DECK: f64 = 0.6;
    let truck = turning(|t| (DVec3::X * 4.0 * t, DQuat::IDENTITY));
    for (learned, phase) in LEARNED.into_iter().flat_map(|learned| (0..6).map(move |phase| (learned, phase))) {
        let (landed, left) = (2.0 + f64::from(phase) * FRAME, 3.0 + f64::from(phase) * FRAME);
        let jumper = moving(move |t| {
            let airborne_s = (landed - t).max(t - left).max(0.0);
            DVec3::new(4.0 * t, DECK + airborne_s * (6.0 - 4.0 * airborne_s), 0.5 * (2.0 * t).sin())
        });
        let mut rig = Rig::new(&Variant { delayed: true, learned }.config_with(|own| own.tolerance(0.03)), CLEAN);
        rig.steps_per_tick = 4;
        rig.spawn(PLATFORM, &truck);
        rig.spawn(A, &jumper);
        for (time, parent) in [(landed, Some(PLATFORM)), (left, None)] {
            rig.run_until(time + FRAME / 2.0);
            rig.sender.set_parent(A, parent).unwrap();
        }
        rig.run(0.6);
        let track = rig.client().track(A, 1.8);
        assert_at_least("the height", least(track.iter().map(|sample| sample.position.y)), DECK - 0.06);
        assert_at_most("the error", worst(track.iter().map(|sample| sample.error(&jumper))), 0.12);
    }
}
