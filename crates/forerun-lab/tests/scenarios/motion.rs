//! Motion that a change from one state to the next misreads: steps, noise, false velocities, creeping and flicks.

use std::f64::consts::{FRAC_PI_2, PI};
use std::rc::Rc;

use forerun::{Extra, State};
use glam::{DQuat, DVec3, Quat, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::paths::*;
use crate::support::*;

/// States a second, and how many of them go by between ticks.
const RATES: [(f64, u64); 3] = [(30.0, 1), (60.0, 2), (144.0, 4)];

/// States with a position and nothing else.
fn bare(position: impl Fn(f64) -> DVec3 + 'static) -> Path {
    Rc::new(move |t| State::at(position(t).into()))
}

/// Likewise with a view, of a pitch and a yaw.
fn looking(angles: impl Fn(f64) -> [f64; 2] + 'static) -> Path {
    Rc::new(move |t| {
        let [pitch, yaw] = angles(t);
        let view = DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch);
        State::at([0.0; 3]).with_orientation(view.as_quat().into())
    })
}

fn pitch_and_yaw(sample: &Sample) -> [f64; 2] {
    let view = Quat::from_array(sample.pose.orientation.unwrap());
    let [right, up, forward] = [Vec3::X, Vec3::Y, Vec3::NEG_Z].map(|axis| view * axis);
    [forward.y.atan2(up.y), (-right.z).atan2(right.x)].map(f64::from)
}

/// 0 and 1 by turns.
fn toggle(t: f64) -> f64 {
    (t / 0.73).floor() % 2.0
}

/// Plays `path` for 10 s at each rate, over a poor link. `check` gets the frames after the first two.
fn at_each_rate(variant: Variant, path: &Path, mut check: impl FnMut(&Rig, &[Sample], f64)) {
    for (hertz, steps_per_tick) in RATES {
        println!("at {hertz} Hz");
        let mut rig = Rig::new(&variant.config(), POOR);
        (rig.steps, rig.steps_per_tick) = (Metronome::new(0.0, hertz), steps_per_tick);
        rig.spawn(A, path);
        rig.run(10.0);
        check(&rig, &rig.client().track(A, 2.0), hertz);
    }
}

fn beyond(values: impl Iterator<Item = f64>, low: f64, high: f64) -> f64 {
    worst(values.map(|value| (low - value).max(value - high)))
}

#[test]
fn a_hop_between_tiles_is_not_a_speed() {
    each_variant(|variant| {
        for size in [0.3, 1.0, 2.5] {
            at_each_rate(variant, &bare(move |t| DVec3::X * size * toggle(t)), |_, track, _| {
                assert_at_most("overshoot", beyond(track.iter().map(|s| s.position.x), 0.0, size), TOLERANCE);
                let waiting = track.iter().filter(|sample| sample.drawn % 0.73 > 0.45);
                let errors = waiting.map(|sample| (sample.position.x - size * toggle(sample.drawn)).abs());
                assert_at_most("error before a hop", worst(errors), TOLERANCE);
            });
        }
    });
}

#[test]
fn a_step_up_does_not_launch_a_walker() {
    each_variant(|variant| {
        for rise in [0.15, 0.3, 0.55] {
            let stairs = move |t: f64| rise * (t / 0.4).floor();
            at_each_rate(variant, &bare(move |t| DVec3::new(2.0 * t, stairs(t), 0.0)), |_, track, _| {
                let above = track.iter().map(|sample| sample.position.y - stairs(sample.drawn + 0.1));
                assert_at_most("height above the stairs", worst(above), rise.max(2.0 * TOLERANCE));
            });
        }
    });
}

#[test]
fn a_snap_turn_is_not_a_spin() {
    each_variant(|variant| {
        for degrees in [30.0_f64, 45.0, 90.0] {
            at_each_rate(variant, &looking(move |t| [0.0, degrees.to_radians() * toggle(t)]), |_, track, _| {
                let yaws = track.iter().map(|sample| pitch_and_yaw(sample)[1]);
                assert_at_most("overshoot", beyond(yaws, 0.0, degrees.to_radians()), ANGLE_TOLERANCE.into());
            });
        }
    });
}

#[test]
fn slow_physics_and_coarse_grids_do_not_run_backwards() {
    each_variant(|variant| {
        for speed in [2.0, SPEED, 20.0] {
            let stepped = [20.0, 25.0, 50.0].map(|hertz| bare(move |t| DVec3::X * speed * (t * hertz).floor() / hertz));
            let gridded = bare(move |t| DVec3::X * (speed * t * 8.0).round() / 8.0);
            for (index, path) in stepped.iter().chain([&gridded]).enumerate() {
                println!("path {index} at {speed} m/s");
                at_each_rate(variant, path, |_, track, _| {
                    let backwards = track.windows(2).map(|pair| f64::from(pair[0].velocity_to(&pair[1]).x < -0.06));
                    assert_at_most("share of frames that go backwards", mean(backwards), 0.01);
                });
            }
        }
    });
}

#[test]
fn noise_is_not_amplified_and_costs_little() {
    each_variant(|variant| {
        for size in [0.002, 0.008, 0.015] {
            let trembling: Path = Rc::new(move |t| {
                let mut random = ChaCha8Rng::seed_from_u64(t.to_bits());
                let [shift, turn] = [(); 2].map(|()| DVec3::from([(); 3].map(|()| random.random_range(-size..size))));
                State::at(shift.into()).with_orientation(DQuat::from_scaled_axis(turn).as_quat().into())
            });
            at_each_rate(variant, &trembling, |rig, track, _| {
                assert_at_most("distance", worst(track.iter().map(|sample| sample.position.length())), 1.5 * TOLERANCE);
                let angles = track.iter().map(|sample| sample.angle_error(&trembling));
                assert_at_most("angle", worst(angles), 1.5 * f64::from(ANGLE_TOLERANCE));
                assert_at_most("updates a second", rig.sent(A).updates as f64 / 10.0, 10.0);
            });
        }
    });
}

#[test]
fn a_controller_that_pushes_a_wall_is_drawn_where_it_is() {
    each_variant(|variant| {
        for (speed, along) in [(1.0, 0.0), (SPEED, 0.0), (SPEED, 3.0), (15.0, 8.0)] {
            let pushing: Path = Rc::new(move |t| {
                State::at([speed * t.min(1.0), 0.0, along * t]).with_velocity([speed as f32, 0.0, along as f32])
            });
            at_each_rate(variant, &pushing, |_, track, _| {
                assert_at_most("depth", worst(track.iter().map(|sample| sample.position.x - speed)), TOLERANCE);
            });
        }
        let jammed = altered(&looking(|t| [0.0, t.min(1.0)]), |_, state| state.with_angular_velocity([0.0, 1.0, 0.0]));
        at_each_rate(variant, &jammed, |_, track, _| {
            assert_at_most("angle", worst(track.iter().map(|sample| sample.angle_error(&jammed))), 0.1);
        });
    });
}

#[test]
fn slow_motion_does_not_pop() {
    each_variant(|variant| {
        for pace in [0.005, 0.02, 0.1, 0.3] {
            let creeping = turning(move |t| (DVec3::X * pace * t, DQuat::from_rotation_y(pace * t)));
            for path in with_and_without_rates(creeping) {
                println!("pace {pace}");
                at_each_rate(variant, &path, |_, track, _| {
                    let steps = || track.windows(2);
                    let moved = steps().map(|pair| pair[0].position.distance(pair[1].position));
                    let turned = steps().map(|pair| (pitch_and_yaw(&pair[1])[1] - pitch_and_yaw(&pair[0])[1]).abs());
                    assert_at_most("metres in a frame", worst(moved), 0.005 + 2.0 * pace * FRAME);
                    assert_at_most("radians in a frame", worst(turned), 0.01 + 2.0 * pace * FRAME);
                });
            }
        }
    });
}

#[test]
fn aim_stays_in_its_range() {
    each_variant(|variant| {
        for limit in [1.0, 1.4, FRAC_PI_2] {
            let path = looking(move |t| [(2.2 * (2.5 * t).sin()).clamp(-limit, limit), 0.3 * t]);
            at_each_rate(variant, &path, |_, track, _| {
                // By then it has been at both limits.
                let pitches = track.iter().filter(|sample| sample.now > 3.0).map(|sample| pitch_and_yaw(sample)[0]);
                let most = (limit + 1.1 * f64::from(ANGLE_TOLERANCE)).min(FRAC_PI_2);
                assert_at_most("pitch past its limit and its rounding", beyond(pitches, -most, most), 0.0);
            });
        }
    });
}

#[test]
fn a_flick_is_not_carried_on() {
    each_variant(|variant| {
        if variant.learned == Learned::Curves && !variant.delayed {
            // That profile's predictor has only seen cars turn.
            return;
        }
        for (size, seconds) in [(PI / 4.0, 0.06), (PI / 2.0, 0.1), (0.75 * PI, 0.12)] {
            let flicks = looking(move |t| {
                let done = (1.0 - (PI * (t % 0.73 / seconds).min(1.0)).cos()) / 2.0;
                [0.2, size * (if toggle(t) == 0.0 { done } else { 1.0 - done } - 0.5)]
            });
            at_each_rate(variant, &flicks, |_, track, _| {
                let past = beyond(track.iter().map(|sample| pitch_and_yaw(sample)[1]), -size / 2.0, size / 2.0);
                // With no delay it runs on for a trip, but at a walking pace whatever the flick's own.
                assert_at_most("degrees past", past.to_degrees(), if variant.delayed { 12.5 } else { 40.0 });
            });
        }
    });
}

#[test]
fn a_smooth_number_stays_in_its_range() {
    each_variant(|variant| {
        let mut rig = Rig::new(&variant.config_with(|kind| kind.extra(Extra::Smooth(0.01))), BAD);
        let trigger = |t: f64| (0.5 + 4.0 * (5.0 * t).sin()).clamp(0.0, 1.0) as f32;
        rig.spawn(A, &altered(&weave(1), move |t, state| state.with_extras(&[trigger(t)])));
        rig.run(10.0);
        let shown = rig.client().track(A, 0.0).into_iter().map(|sample| f64::from(sample.pose.extras[0]));
        assert_at_most("excess", beyond(shown, 0.0, 1.0), 1e-6);
    });
}

#[test]
fn with_a_delay_a_gap_in_the_packets_flings_nothing() {
    for learned in LEARNED {
        for (speed, gap) in [(SPEED, 0.3), (SPEED, 0.8), (15.0, 0.5)] {
            let strafe = move |t: f64| speed * (t % 0.5 - 0.25).abs();
            for path in with_and_without_rates(moving(move |t| DVec3::X * strafe(t))) {
                let overshoot = |mut rig: Rig| {
                    rig.spawn(A, &path);
                    for _ in 0..7 {
                        rig.run(1.07);
                        rig.hold();
                        rig.run(gap);
                        rig.release();
                    }
                    beyond(rig.client().track(A, 1.0).iter().map(|sample| sample.position.x), 0.0, strafe(0.0))
                };
                let ours = overshoot(Variant { delayed: true, learned }.rig());
                // Snapshot interpolation goes on for 200 ms. A profile of cars' curves also expects it to speed up.
                let seconds = if learned == Learned::Curves { 0.3 } else { 0.2 };
                assert_at_most("overshoot", ours, seconds * speed + TOLERANCE);
            }
        }
    }
}
