//! Entities with joints.

use std::rc::Rc;

use forerun::{Config, ConfigBuilder, ConfigError, Delay, Joint, JointPose, Kind, MAX_JOINTS, Replication};
use forerun::{SendError, State, StateError, ViewerId};
use forerun_lab::Link;
use glam::{DVec3, Quat, Vec3};

use crate::support::gestures::*;
use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);
const METRES: f64 = 0.005;
const RADIANS: f32 = 0.08;
/// In `webxr-hands`.
const LEFT_WRIST: usize = 1;
const LEFT_HAND: std::ops::Range<usize> = 1..26;

fn hands() -> forerun::Rig {
    forerun::Rig::preset("webxr-hands").unwrap()
}

fn tail() -> forerun::Rig {
    let joint = |index: usize| Joint::bone(&index.to_string(), index + 1);
    forerun::Rig::new((0..MAX_JOINTS - 1).map(joint).chain([Joint::free("root")])).unwrap()
}

fn kind(joints: &forerun::Rig) -> Replication {
    let kind = Replication::default().tolerance(METRES as f32).angle_tolerance(RADIANS);
    kind.delay(Delay::Fixed(ms(200))).rig(joints.clone())
}

fn builder(joints: &forerun::Rig) -> ConfigBuilder {
    Config::builder().replication(kind(joints))
}

/// One viewer of someone who stands still.
fn start(builder: ConfigBuilder, link: Link, gesture: &Gesture) -> Rig {
    let mut rig = Rig::new(&builder.build().unwrap(), link);
    rig.spawn(A, &resting(DVec3::ZERO));
    rig.gestures.insert(A, Rc::clone(gesture));
    rig
}

fn place(joint: Option<JointPose>) -> DVec3 {
    Vec3::from(joint.unwrap().position).as_dvec3()
}

/// The metres by which each joint that the gesture has was off, in each frame from true time `from` on.
fn errors(client: &Client, gesture: &Gesture, from: f64) -> Vec<f64> {
    let frames = client.log.iter().filter(|frame| frame.now >= from);
    let truths = frames.flat_map(|frame| gesture(frame.drawn).into_iter().map(move |truth| (frame, truth)));
    truths.map(|(frame, (joint, truth))| place(frame.joints[joint]).distance(truth.position.into())).collect()
}

/// The most that any bone has been off its length.
fn stretch(client: &Client, joints: &forerun::Rig) -> f64 {
    let bones = || joints.joints().iter().enumerate().filter_map(|(joint, it)| Some([joint, it.parent()?]));
    let drawn = client.log.iter().filter(|frame| !frame.joints.is_empty());
    let ends = drawn.flat_map(|frame| bones().map(|bone| bone.map(|joint| frame.joints[joint])));
    worst(
        ends.filter(|ends| !ends.contains(&None))
            .map(|[child, parent]| (place(child).distance(place(parent)) - BONE).abs()),
    )
}

fn bytes_since(client: &Client, from: f64) -> f64 {
    client.packets.iter().filter(|packet| packet.0 >= from).map(|packet| packet.1.len() as f64).sum()
}

#[test]
fn every_joint_of_any_depth_stays_within_the_tolerance_with_orientations_or_without() {
    let presets = forerun::Rig::preset_names().map(|name| forerun::Rig::preset(name).unwrap());
    for (joints, is_oriented) in presets.chain([tail()]).flat_map(|joints| [(joints.clone(), true), (joints, false)]) {
        println!("{} joints, oriented: {is_oriented}", joints.joints().len());
        let keep = move |_, _, state: State| Some(if is_oriented { state } else { State::at(state.position) });
        let gesture = edited(&waving(&joints), keep);
        let mut rig = start(builder(&joints), CLEAN, &gesture);
        rig.run(4.0);
        let errors = errors(rig.client(), &gesture, 1.0);
        assert_at_most("mean error", mean(errors.iter().copied()), 0.3 * METRES);
        assert_at_most("worst error", worst(errors), METRES);
        assert!(rig.client().packets.iter().all(|packet| packet.1.len() <= 1200));
        let last = rig.client().log.last().unwrap();
        for (joint, truth) in gesture(last.drawn) {
            let drawn = last.joints[joint].unwrap().orientation;
            let angle =
                drawn.zip(truth.orientation).map(|(a, b)| Quat::from_array(a).angle_between(Quat::from_array(b)));
            assert!(drawn.is_some() == is_oriented && angle < Some(1.5 * RADIANS), "{angle:?}");
        }
    }
}

#[test]
fn the_tolerance_holds_in_the_world_while_the_entity_walks_and_turns() {
    let (gesture, path) = (waving(&hands()), turning(|t| weave_pose(1, 0.3 * t)));
    let mut rig = start(builder(&hands()), CLEAN, &gesture);
    rig.teleport(A, &path);
    rig.run(8.0);
    let world = |position: [f64; 3], orientation: Option<[f32; 4]>, joint: DVec3| {
        DVec3::from(position) + Quat::from_array(orientation.unwrap()).as_dquat() * joint
    };
    let errors = rig.client().log[90..].iter().flat_map(|frame| {
        let (pose, body) = (frame.poses[0].1, path(frame.drawn));
        gesture(frame.drawn).into_iter().map(move |(joint, truth)| {
            let drawn = world(pose.position, pose.orientation, place(frame.joints[joint]));
            drawn.distance(world(body.position, body.orientation, truth.position.into()))
        })
    });
    assert_at_most("mean error", mean(errors), METRES);
}

#[test]
fn bones_never_stretch_on_any_link_and_joints_recover_from_an_outage() {
    for (delay, is_oriented) in [(0, true), (0, false), (200, true), (200, false)] {
        let keep = move |_, _, state: State| Some(if is_oriented { state } else { State::at(state.position) });
        let (gesture, kind) = (edited(&waving(&hands()), keep), kind(&hands()).delay(Delay::Fixed(ms(delay))));
        let mut rig = start(Config::builder().replication(kind), BAD.with_bursts(4.0), &gesture);
        for (link, seconds) in [(BAD.with_bursts(4.0), 5.0), (DEAD, 3.0), (CLEAN, 4.0)] {
            rig.client_mut().set_link(link);
            rig.run(seconds);
        }
        assert_at_most("stretch", stretch(rig.client(), &hands()), 0.2 * METRES);
        assert_at_most("error", mean(errors(rig.client(), &gesture, 11.0)), if delay > 0 { 0.6 } else { 4.0 } * METRES);
        assert_eq!(rig.client().errors, []);
    }
}

#[test]
fn in_the_present_joints_are_far_nearer_than_the_newest_that_could_have_come() {
    let (gesture, present) = (waving(&hands()), kind(&hands()).delay(Delay::NONE));
    let mut rig = start(Config::builder().replication(present), POOR, &gesture);
    rig.run(15.0);
    let moved = |t: f64| {
        gesture(t)
            .into_iter()
            .zip(gesture(t - 0.05))
            .map(|(a, b)| DVec3::from(a.1.position).distance(b.1.position.into()))
    };
    let held = mean((100..150).flat_map(|tenths| moved(0.1 * f64::from(tenths))));
    assert_at_most("error", mean(errors(rig.client(), &gesture, 10.0)), 0.4 * held);
}

#[test]
fn the_hand_presets_automatic_delay_is_enough_to_draw_between_samples() {
    let (gesture, kind) = (waving(&hands()), Replication::preset("hand").unwrap().rig(hands()));
    let mut rig = start(Config::builder().replication(kind), POOR, &gesture);
    rig.run(10.0);
    let last = rig.client().log.last().unwrap();
    assert_at_most("delay", last.now - last.drawn, 0.2);
    assert_at_most("error", mean(errors(rig.client(), &gesture, 3.0)), 0.6 * METRES);
}

#[test]
fn a_hand_that_loses_tracking_stops_says_so_and_comes_back_without_disturbing_the_other() {
    let whole = waving(&hands());
    let gesture =
        edited(&whole, |t, joint, state| (!LEFT_HAND.contains(&joint) || !(2.0..4.0).contains(&t)).then_some(state));
    let mut rig = start(builder(&hands()), POOR, &gesture);
    rig.run(6.0);
    let last_seen = DVec3::from(whole(2.0)[LEFT_WRIST].1.position);
    for frame in rig.client().log.iter().filter(|frame| (2.3..3.9).contains(&frame.drawn)) {
        assert!(frame.joints.iter().enumerate().all(|(joint, it)| it.unwrap().lost == LEFT_HAND.contains(&joint)));
        assert_at_most("drift", place(frame.joints[LEFT_WRIST]).distance(last_seen), 0.02);
    }
    let others = edited(&whole, |_, joint, state| (!LEFT_HAND.contains(&joint)).then_some(state));
    assert_at_most("error of the rest", worst(errors(rig.client(), &others, 1.0)), 3.0 * METRES);
    assert_at_most("error once found", worst(errors(rig.client(), &whole, 4.5)), 3.0 * METRES);
    assert_at_most("stretch", stretch(rig.client(), &hands()), 0.2 * METRES);
    assert!(rig.client().receiver.joints(A).iter().all(|joint| !joint.unwrap().lost));
}

#[test]
fn a_skeleton_may_lack_some_of_its_rigs_joints() {
    let body = forerun::Rig::preset("humanoid").unwrap();
    let lacking = ["jaw", "left_shoulder"].map(|name| body.index(name).unwrap());
    let gesture = edited(&waving(&body), move |_, joint, state| (!lacking.contains(&joint)).then_some(state));
    let mut rig = start(builder(&body), CLEAN, &gesture);
    rig.run(4.0);
    assert_eq!(lacking.map(|joint| rig.client().receiver.joints(A)[joint]), [None; 2]);
    assert_at_most("error", worst(errors(rig.client(), &gesture, 1.0)), 2.5 * METRES);
}

#[test]
fn a_far_viewer_gets_no_fingers_until_it_comes_near() {
    let gesture = waving(&hands());
    let mut rig = start(builder(&hands()).tier(10.0, 4.0), CLEAN, &gesture);
    let far = rig.join(CLEAN);
    rig.sender.set_focus(VIEWER, [0.0; 3]).unwrap();
    rig.sender.set_focus(far, [30.0, 0.0, 0.0]).unwrap();
    rig.run(4.0);
    let coarse = edited(&gesture, |_, joint, state| [0, 1, 26].contains(&joint).then_some(state));
    assert_eq!(rig.clients[1].receiver.joints(A).iter().flatten().count(), 3);
    assert_at_most("error", worst(errors(&rig.clients[1], &coarse, 1.0)), 6.0 * METRES);
    assert_at_most("bytes", bytes_since(&rig.clients[1], 1.0), 0.3 * bytes_since(rig.client(), 1.0));
    rig.sender.set_focus(far, [1.0, 0.0, 0.0]).unwrap();
    rig.run(3.0);
    assert_at_most("error", worst(errors(&rig.clients[1], &gesture, 6.0)), 2.0 * METRES);
}

#[test]
fn joints_that_rest_or_get_no_more_frames_end_in_place_and_cost_nothing() {
    for (has_frames, delay) in [(true, 200), (false, 200), (true, 0), (false, 0)] {
        let moving = waving(&hands());
        let gesture: Gesture = Rc::new(move |t| moving(t.min(2.0)));
        let mut rig =
            start(Config::builder().replication(kind(&hands()).delay(Delay::Fixed(ms(delay)))), POOR, &gesture);
        rig.run(2.001);
        rig.gestures.retain(|_, _| has_frames);
        rig.run(6.0);
        let sent = rig.sent(A).updates;
        rig.run(4.0);
        assert_eq!(rig.sent(A).updates, sent);
        assert_at_most("error", worst(errors(rig.client(), &gesture, 4.0)), 1.5 * METRES);
    }
}

#[test]
fn joints_jump_with_a_teleport_and_stand_still_in_a_pause() {
    let aside = |t: f64, _, state: State| Some(if t < 2.0 { state } else { shifted_by(state, DVec3::X) });
    let gesture = edited(&waving(&hands()), aside);
    let mut rig = start(builder(&hands()), CLEAN, &gesture);
    rig.run_until(2.0);
    rig.teleport(A, &resting(DVec3::X * 50.0));
    rig.run(2.0);
    for frame in &rig.client().log[60..] {
        let (has_jumped, head) = (frame.poses[0].1.position[0] > 25.0, place(frame.joints[0]));
        assert_at_most("the head's distance", (head.x - f64::from(u8::from(has_jumped))).abs(), 0.25);
    }
    rig.sender.set_speed(rig.clock(), 0.0).unwrap();
    rig.run(1.5);
    let paused = rig.client().receiver.joints(A).to_vec();
    rig.run(1.0);
    assert_eq!(rig.client().receiver.joints(A), paused);
    rig.sender.set_speed(rig.clock(), 1.0).unwrap();
    rig.run(2.0);
    assert_at_most("error", worst(errors(rig.client(), &gesture, 3.0)), 4.0 * METRES);
}

fn shifted_by(mut state: State, by: DVec3) -> State {
    state.position = (DVec3::from(state.position) + by).into();
    state
}

#[test]
fn late_viewers_one_way_links_and_receivers_that_declare_no_rig_all_draw_it() {
    let gesture = waving(&hands());
    for is_one_way in [false, true] {
        let linked = |builder: ConfigBuilder| if is_one_way { builder.one_way(ms(50)) } else { builder };
        let mut rig = start(linked(builder(&hands())), POOR, &gesture);
        rig.run(2.0);
        rig.config =
            linked(Config::builder().replication(Replication::default().delay(Delay::Fixed(ms(200))))).build().unwrap();
        rig.join(POOR);
        rig.run(6.0);
        rig.clients.iter().for_each(|client| assert_at_most("error", mean(errors(client, &gesture, 5.0)), METRES));
        rig.despawn(A);
        rig.run(2.0);
        assert_eq!(rig.client().receiver.joints(A), []);
    }
}

#[test]
fn a_short_budget_is_kept_and_everyone_is_still_drawn_on_any_number_of_threads() {
    let gesture = waving(&hands());
    let [alone, threaded] = [None, Some(3)].map(|threads| {
        let mut rig = start(builder(&hands()), POOR, &gesture);
        for id in (2..9).map(forerun::EntityId) {
            rig.spawn(id, &resting(DVec3::X));
            rig.gestures.insert(id, Rc::clone(&gesture));
        }
        rig.threads = threads;
        rig.sender.set_budget(VIEWER, Some(3000)).unwrap();
        rig.run(15.0);
        let wrists = edited(&gesture, |_, joint, state| (joint == LEFT_WRIST).then_some(state));
        assert_at_most("bytes a second", bytes_since(rig.client(), 5.0) / 10.0, 3000.0);
        assert_at_most("error", mean(errors(rig.client(), &wrists, 10.0)), 6.0 * METRES);
        assert_eq!(rig.client().seen().len(), 8);
        rig.clients.remove(0).log.pop().unwrap().joints
    });
    assert_eq!(alone, threaded);
}

#[test]
fn the_largest_rig_in_any_pose_fits_in_a_packet() {
    let loose = forerun::Rig::new((0..MAX_JOINTS).map(|joint| Joint::free(&joint.to_string()))).unwrap();
    let scatter = |t: f64, joint: usize, state| {
        Some(shifted_by(
            state,
            DVec3::new(1e3 * t + joint as f64, 7e3 * t * joint as f64, joint as f64).map(f64::sin) * 500.0,
        ))
    };
    let gesture = edited(&waving(&loose), scatter);
    let mut rig =
        start(Config::builder().replication(kind(&loose).tolerance(0.0001).angle_tolerance(0.0001)), POOR, &gesture);
    rig.run(3.0);
    assert!(rig.client().packets.iter().all(|packet| packet.1.len() <= 1200) && rig.client().errors.is_empty());
    assert!(rig.sent(A).updates > 60 && rig.client().receiver.joints(A).iter().flatten().count() == MAX_JOINTS);
}

#[test]
fn damage_under_a_good_checksum_never_gives_a_joint_that_is_not_a_number() {
    let gesture = waving(&hands());
    let mut rig = start(builder(&hands()), CLEAN, &gesture);
    for round in 0..1500 {
        rig.hold();
        rig.run(TICK);
        for packet in rig.release() {
            rig.deliver(&if round % 5 == 4 { damage(&packet, 37 * round, true) } else { packet });
        }
    }
    let drawn = rig.client().log.iter().flat_map(|frame| frame.joints.iter().flatten());
    assert!(
        drawn
            .flat_map(|joint| joint.position.into_iter().chain(joint.orientation.unwrap_or_default()))
            .all(f32::is_finite)
    );
    assert!(!rig.client().errors.is_empty());
    rig.run(6.0);
    assert_at_most("error once it is over", worst(errors(rig.client(), &gesture, rig.now() - 1.0)), 2.0 * METRES);
}

#[test]
fn a_bad_rig_or_frame_is_refused_by_its_cause() {
    let refusal = |joints: Vec<Joint>| forerun::Rig::new(joints).unwrap_err().to_string();
    assert!(refusal(vec![]).contains("number of joints"));
    assert!(refusal((0..129).map(|joint| Joint::free(&joint.to_string())).collect()).contains("number of joints"));
    assert!(refusal(vec![Joint::free("a"), Joint::free("a")]).contains("`a` has the name of an earlier one"));
    assert!(refusal(vec![Joint::bone("a", 1)]).contains("`a` has a parent that is not in the rig"));
    assert!(refusal(vec![Joint::free("a"), Joint::bone("b", 2), Joint::bone("c", 1)]).contains("`b` has ancestors"));
    assert!(matches!(forerun::Rig::preset("hand"), Err(ConfigError::UnknownName { .. })));

    let plain = Kind::named("plain");
    let mut rig = start(builder(&hands()).kind(plain, Replication::default()), CLEAN, &waving(&hands()));
    rig.spawn_as(B, plain, &resting(DVec3::X));
    rig.run(1.0);
    let (now, good, frame) = (rig.clock(), State::at([0.0; 3]), waving(&hands())(1.0));
    let mut set = |now, entity, joint, state: State| {
        rig.sender.set_joints(now, entity, frame.iter().copied().chain([(joint, state)])).unwrap_err()
    };
    assert_eq!(set(now, B, 1, good), SendError::NoRig(B));
    assert_eq!(set(now, C, 1, good), SendError::UnknownEntity(C));
    assert_eq!(set(now, A, 51, good), SendError::UnknownJoint(A, 51));
    assert_eq!(set(now, A, 1, State::at([2e3; 3])), SendError::FarJoint(A, 1));
    assert!(matches!(set(now, A, 1, State::at([f64::NAN; 3])), SendError::BadJoint(A, 1, StateError::NotFinite(_))));
    assert_eq!(set(now - ms(100), A, 1, good), SendError::OutOfOrder(A));
    rig.run(1.0);
    assert_at_most("error", worst(errors(rig.client(), &waving(&hands()), 0.9)), 2.0 * METRES);
}
