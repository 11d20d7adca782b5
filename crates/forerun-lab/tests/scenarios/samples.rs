//! What sending poses alone promises.

use forerun::{Config, Delay, EntityId, Replication, ViewerId};
use forerun_lab::Link;
use glam::{DQuat, DVec3, Vec3Swizzles};

use crate::support::paths::*;
use crate::support::*;

const VIEWER: ViewerId = ViewerId(0);

/// The payload, the packets a second and the mean error of six entities on `paths` for 20 s.
fn play(config: &Config, link: Link, paths: impl Fn(u64) -> Path) -> (f64, f64, f64) {
    let mut rig = Rig::new(config, link);
    (0..6).for_each(|id| rig.spawn(EntityId(id), &paths(id)));
    rig.run(20.0);
    let errors = (0..6).flat_map(|id| {
        let path = paths(id);
        rig.client().track(EntityId(id), 2.0).into_iter().map(move |sample| sample.error(&path))
    });
    let stats = rig.sender.stats(VIEWER).unwrap();
    (stats.bytes as f64, stats.packets as f64 / 20.0, mean(errors))
}

#[test]
fn a_world_in_the_xy_plane_costs_what_one_in_xz_does() {
    for delayed in [false, true] {
        let config = Variant { delayed, learned: Learned::Nothing }.config();
        let upright = DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2);
        let on_the_wall = |id| {
            turning(move |t| {
                let (position, orientation) = weave_pose(id, t);
                (DVec3::new(position.x, -position.z, 0.0), upright * orientation * upright.conjugate())
            })
        };
        // Which updates fall between beats is a matter of chance, so it takes several games to tell.
        let bytes =
            |paths: &dyn Fn(u64) -> Path| (0..6).map(|game| play(&config, CLEAN, |id| paths(6 * game + id)).0).sum();
        let (ground, wall): (f64, f64) = (bytes(&weave), bytes(&on_the_wall));
        assert_at_most("the bytes in XY", wall, 1.02 * ground);
    }
}

#[test]
fn with_a_delay_updates_leave_together() {
    for learned in [Learned::Nothing, Learned::Samples] {
        let [present, delayed] =
            [false, true].map(|delayed| play(&Variant { delayed, learned }.config(), CLEAN, weave));
        assert_at_least("packets a second in the present", present.1, 20.0);
        assert_at_most("packets a second with a delay", delayed.1, 13.0);
        assert_at_most("error", delayed.2, TOLERANCE / 2.0);
    }
}

#[test]
fn a_profile_of_other_motion_gives_way_to_the_formulas() {
    // No car hovers far above its track and shakes.
    let hovering = |id| moving(move |t| DVec3::Y * 40.0 + weave_pose(id, t).0.xzy());
    let [plain, trained] = [Learned::Nothing, Learned::Samples]
        .map(|learned| play(&Variant { delayed: false, learned }.config(), POOR, hovering));
    assert_at_most("bytes", trained.0, 1.25 * plain.0);
    assert_at_most("error", trained.2, 1.25 * plain.2);
}

#[test]
fn a_wheel_that_turns_more_than_once_between_samples_is_drawn_turning_its_own_way() {
    const SPIN: f64 = 60.0;
    let config = Config::builder().replication(Replication::default().delay(Delay::Fixed(ms(200)))).build().unwrap();
    let mut rig = Rig::new(&config, CLEAN);
    rig.spawn(A, &turning(|t| (weave_pose(1, t).0, DQuat::from_rotation_y(SPIN * t))));
    rig.run(5.0);
    let spins = rig.client().track(A, 1.0).into_iter().map(|sample| f64::from(sample.pose.angular_velocity[1]));
    assert_at_most("the error in spin", worst(spins.map(|spin| (spin - SPIN).abs())), 0.2 * SPIN);
}

#[test]
fn a_one_way_link_refuses_samples_by_name_and_sends_curves_by_default() {
    let named = Config::builder().one_way(ms(50)).replication(Replication::default().predictor_named("sampled"));
    assert!(named.build().unwrap_err().to_string().contains("one-way"));
    let config = Config::builder().one_way(ms(50)).profile(sample_profile()).build().unwrap();
    assert_at_most("error", play(&config, CLEAN, weave).2, 2.0 * TOLERANCE);
}

#[test]
fn with_a_delay_a_flick_between_two_samples_is_not_drawn_early() {
    // A look that sways, and every 0.71 s swings round by 1.5 rad as a damped spring does.
    let yaw = |t: f64| {
        let flick = |since: f64| 1.5 * (1.0 - (1.0 + 12.0 * since) * (-12.0 * since).exp());
        let flicks = (0..=(t / 0.71) as i32).map(|count| flick(t - 0.71 * f64::from(count)) * (-1_f64).powi(count));
        0.1 * (3.0 * t).sin() + flicks.sum::<f64>()
    };
    let path = turning(move |t| (weave_pose(1, t).0, DQuat::from_rotation_y(yaw(t.max(0.0)))));
    let [_, bare] = with_and_without_rates(path);
    let variant = Variant { delayed: true, learned: Learned::Nothing };
    let rms_degrees = |replication: Replication| {
        let config = variant.config_with(|_| replication.tolerance(0.03).angle_tolerance(1_f32.to_radians()));
        let mut rig = Rig::new(&config, CLEAN);
        rig.steps_per_tick = 4;
        rig.spawn(A, &bare);
        rig.run(20.0);
        let squares = rig.client().track(A, 2.0).into_iter().map(|sample| sample.angle_error(&bare).powi(2));
        mean(squares).sqrt().to_degrees()
    };
    assert_at_most("the root mean square in degrees", rms_degrees(variant.replication()), 0.45);
    // The sample after next is now at hand, and must not spread the flick into the turn before.
    let later = Replication::default().delay(Delay::Fixed(ms(250)));
    assert_at_most("the same with a longer delay", rms_degrees(later), 0.33);
}
