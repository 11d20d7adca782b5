//! Impacts that are foreseen, wrongly foreseen and missed.

use std::sync::{Arc, LazyLock};

use forerun::vehicles::{Obstacles, Scenery, SceneryBuilder, Surface};
use forerun::{Profile, Replication, State, Time};
use forerun_lab::{Link, Score};
use forerun_learn::Options;
use forerun_learn::vehicles::{Recording, VehicleError, check_contacts, with_collisions};
use forerun_trace::{Row, Trace, Track};
use forerun_worlds::cars::{Drive, Launches, Target};

use super::{config, errors, every, largest, replay};

fn launches(count: usize, target: Target, seed: u64) -> Vec<Drive> {
    Launches::new(count).target(target).seed(seed).simulate().unwrap()
}

fn recordings(drives: &[Drive]) -> Vec<Recording<'_>> {
    drives.iter().map(|drive| Recording { trace: &drive.trace, contacts: &drive.contacts }).collect()
}

static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let drives = [launches(150, Target::Cylinder, 1), launches(80, Target::Car, 1)].concat();
    let profile = super::networks::PROFILE.clone();
    with_collisions(&profile, &recordings(&drives), &Options { effort: 0.5, ..Options::default() }, |_| ()).unwrap()
});

fn map_of(drive: &Drive) -> Arc<Scenery> {
    let [x, _, z] = drive.cylinders[0].base;
    Arc::new(Scenery::builder().cylinder([x, -4.0, z], drive.cylinders[0].radius, 8.0).build().unwrap())
}

fn shown(truth: &Trace, replication: Replication) -> Trace {
    replay(truth, &config(&PROFILE, replication)).run().unwrap().shown
}

fn sum_of_peaks(drives: &[Drive], replication: impl Fn(&Drive) -> Replication) -> f64 {
    drives.iter().map(|drive| largest(errors(&drive.trace, &shown(&drive.trace, replication(drive)), 1.0, 0.0))).sum()
}

/// Along -Z at 20 m/s for three seconds, passing the origin half-way.
fn straight_run() -> Trace {
    let row = |frame: u32| {
        let time = f64::from(frame) / 60.0;
        let state = State::at([0.0, 0.45, 30.0 - 20.0 * time]).with_orientation([0.0, 0.0, 0.0, 1.0]);
        Row {
            time: Time::from_secs(time),
            state: state.with_velocity([0.0, 0.0, -20.0]).with_angular_velocity([0.0; 3]),
        }
    };
    let columns = launches(1, Target::Cylinder, 1).remove(0).trace.columns;
    Trace::new(columns, vec![Track::new("car", (0..=180).map(row).collect()).with_kind("hatchback")])
}

/// A mesh across the run, 20 cm thick, whose near face is at `z`.
fn wall(scenery: SceneryBuilder, z: f64) -> SceneryBuilder {
    let face = |z: f64| [[-50.0, -5.0, z], [50.0, -5.0, z], [50.0, 5.0, z], [-50.0, 5.0, z]];
    scenery.mesh(&face(z), &[[0, 1, 2], [0, 2, 3]]).mesh(&face(z - 0.2), &[[0, 2, 1], [0, 3, 2]])
}

#[test]
fn the_outline_is_learned_from_the_contacts() {
    let [half_width, half_length] = PROFILE.contents().kinds[0].vehicles.collisions.as_ref().unwrap().hull.into();
    assert!((half_width - 0.9).abs() < 0.05 && (half_length - 2.0).abs() < 0.1, "{half_width} by {half_length}");
}

#[test]
fn foreseeing_a_cylinder_halves_the_peak_error() {
    let drives = launches(10, Target::Cylinder, 2);
    let blind = sum_of_peaks(&drives, |_| every(500, "turning"));
    assert!(sum_of_peaks(&drives, |drive| every(500, "collisions").obstacles(map_of(drive))) < 0.5 * blind);
}

#[test]
fn foreseeing_another_car_halves_the_peak_error() {
    let drives = launches(10, Target::Car, 2);
    assert!(
        sum_of_peaks(&drives, |_| every(500, "collisions")) < 0.5 * sum_of_peaks(&drives, |_| every(500, "turning"))
    );
}

#[test]
fn the_framework_keeps_to_the_collision_network_for_two_seconds() {
    let drive = &launches(1, Target::Cylinder, 2)[0];
    let impact = drive.contacts.tracks[0].rows[0].time.as_secs();
    // Obstacles too far away to hit leave the framework with its other networks.
    let far = Arc::new(Scenery::builder().sphere([1e4; 3], 1.0).build().unwrap());
    let [with, without] = [map_of(drive), far].map(|map| shown(&drive.trace, every(100, "framework").obstacles(map)));
    let apart = errors(&without, &with, impact, 0.0);
    assert!(
        largest(apart[90..110].iter().copied()) > 1e-3 && largest(apart[160..].iter().copied()) < 1e-6,
        "{apart:?}"
    );
}

#[test]
fn the_next_update_undoes_an_impact_that_did_not_come() {
    // Only the sender believes in the wall.
    let truth = straight_run();
    let believer =
        config(&PROFILE, every(300, "collisions").obstacles(Arc::new(wall(Scenery::builder(), -5.0).build().unwrap())));
    let shown = replay(&truth, &believer).run_against(&config(&PROFILE, every(300, "collisions"))).unwrap().shown;
    assert!(largest(errors(&truth, &shown, 1.6, 0.0)) > 1.0, "no impact was predicted");
    assert!(largest(errors(&truth, &shown, 2.4, 0.0)) < 0.05);
}

#[test]
fn a_missed_impact_is_followed_as_a_skid_until_the_tyres_grip() {
    let (mut skids, mut returns) = (0, 0);
    for drive in launches(10, Target::Cylinder, 2) {
        let impact = drive.contacts.tracks[0].rows[0].time.as_secs();
        let [reckoned, skidding] = ["turning", "collisions"].map(|name| shown(&drive.trace, every(100, name)));
        let apart = errors(&reckoned, &skidding, impact, 0.0);
        skids += usize::from(largest(apart[..30].iter().copied()) > 0.01);
        returns += usize::from(largest(apart[80..120].iter().copied()) < 1e-6);
    }
    assert!(skids >= 5 && returns >= 8, "{skids} skids, and {returns} returns to driving well within two seconds");
}

#[test]
fn a_second_impact_is_foreseen_in_the_same_update() {
    // The car's nose is 10 cm from one wall at the only update that matters, and its tail soon meets another.
    let truth = straight_run().between(Time::from_secs(1.5), Time::from_secs(2.2));
    let rebound = |scenery: SceneryBuilder| {
        let sender = config(&PROFILE, every(10_000, "collisions").obstacles(Arc::new(scenery.build().unwrap())));
        let shown = replay(&truth, &sender).run_against(&config(&PROFILE, every(10_000, "collisions"))).unwrap().shown;
        largest(shown.tracks[0].rows.iter().map(|row| row.state.position[2]))
    };
    let (open, boxed_in) =
        (rebound(wall(Scenery::builder(), -2.1)), rebound(wall(wall(Scenery::builder(), -2.1), 2.9)));
    assert!(open > 1.5 && boxed_in < 0.6 * open, "{open} m and {boxed_in} m");
}

#[test]
fn no_blender_takes_the_replica_through_a_thin_wall_until_the_car_is_plainly_beyond_it() {
    let truth = straight_run();
    for blender in ["smooth", "linear", "path-tracking", "projective"] {
        let scenery = Arc::new(wall(Scenery::builder(), 0.0).build().unwrap());
        let shown = shown(&truth, every(300, "turning").blender_named(blender).obstacles(scenery));
        let rows = &shown.tracks[0].rows;
        assert!(rows.iter().filter(|row| row.time.as_secs() < 2.4).all(|row| row.state.position[2] > 1.8), "{blender}");
        assert!(rows[rows.len() - 1].state.position[2] < -10.0, "{blender} stays stuck");
    }
}

#[test]
fn hints_work_with_a_tolerance_over_a_lossy_link() {
    let (mut blind, mut sighted) = (0.0, 0.0);
    for drive in launches(8, Target::Cylinder, 2) {
        let worst = |replication| {
            let outcome = replay(&drive.trace, &config(&PROFILE, replication)).link(Link::default()).run().unwrap();
            Score::of(&drive.trace, &outcome).error_max
        };
        blind += worst(Replication::default().predictor_named("turning"));
        sighted += worst(Replication::default().predictor_named("collisions").obstacles(map_of(&drive)));
    }
    assert!(sighted < 0.6 * blind, "{sighted} and {blind}");
}

#[test]
fn obstacles_that_answer_nonsense_leave_poses_finite() {
    #[derive(Debug)]
    struct Nonsense(f32);
    impl Obstacles for Nonsense {
        fn nearest(&self, point: [f64; 3], _: f32) -> Option<Surface> {
            Some(Surface::new(self.0, if point[2] > 25.0 { [f32::NAN; 3] } else { [0.0, 0.0, 1e9] }))
        }
    }
    let truth = straight_run().between(Time::ZERO, Time::from_secs(0.5));
    for distance in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let shown = shown(&truth, every(100, "collisions").obstacles(Arc::new(Nonsense(distance))));
        assert!(
            !shown.tracks[0].rows.is_empty() && shown.tracks[0].rows.iter().all(|row| row.state.validate().is_ok())
        );
    }
}

#[test]
fn contacts_that_cannot_be_learned_from_are_refused() {
    let mut drives = launches(3, Target::Cylinder, 1);
    assert!(matches!(check_contacts(&recordings(&drives)), Err(VehicleError::TooFewImpacts { found: 3..20, .. })));
    drives[1].contacts.tracks[0].entity = "bus".into();
    assert_eq!(check_contacts(&recordings(&drives)), Err(VehicleError::UnknownEntity("bus".into())));
    drives[0].contacts.columns.velocity = false;
    assert_eq!(check_contacts(&recordings(&drives)), Err(VehicleError::NoNormals));
}
