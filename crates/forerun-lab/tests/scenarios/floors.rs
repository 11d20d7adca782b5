//! Landings, with no help from the game.

use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

/// The height `t` seconds after a jump at this speed, from a floor at zero.
fn jump(speed: f64, t: f64) -> f64 {
    if t > 0.0 { (speed * t - 10.0 * t * t).max(0.0) } else { 0.0 }
}

fn depth(track: &[Sample]) -> f64 {
    -least(track.iter().map(|sample| sample.position.y))
}

#[test]
fn a_jump_lands_on_the_floor_that_it_left() {
    each_variant(|variant| {
        for (speed, pace) in [(4.0, 0.0), (7.0, 3.0), (10.0, 9.0)] {
            let hops = moving(move |t| DVec3::new(pace * t, jump(speed, t % 1.73 - 0.7), 0.0));
            for path in with_and_without_rates(hops) {
                let mut rig = Rig::new(&variant.config(), POOR);
                rig.spawn(A, &path);
                rig.run(15.0);
                assert_at_most("depth", depth(&rig.client().track(A, 0.0)), 1.5 * TOLERANCE);
            }
        }
    });
}

#[test]
fn a_long_fall_lands_where_another_has_stood() {
    each_variant(|variant| {
        let fall = moving(|t| DVec3::new(2.0, (12.0 - 10.0 * (t - 1.0).max(0.0).powi(2)).max(0.0), 1.0));
        let [alone, guided] = [false, true].map(|has_guide| {
            let mut rig = variant.rig();
            rig.spawn(A, &fall);
            has_guide.then(|| rig.spawn(B, &resting(DVec3::ZERO)));
            rig.run(3.0);
            depth(&rig.client().track(A, 0.0))
        });
        assert_at_most("depth", guided, TOLERANCE);
        assert!(variant.delayed || alone > 0.5, "it sinks {alone} m with no floor known");
    });
}

#[test]
fn someone_who_really_falls_or_digs_is_not_held_up() {
    each_variant(|variant| {
        let drops: [fn(f64) -> f64; 3] = [|t| -10.0 * t * t, |t| -0.5 * t, |t| 5.0 * t - 10.0 * t * t];
        for drop in drops {
            for path in with_and_without_rates(moving(move |t| DVec3::Y * drop((t - 2.0).max(0.0)))) {
                let mut rig = Rig::new(&variant.config(), POOR);
                rig.spawn(A, &path);
                rig.spawn(B, &resting(DVec3::X));
                rig.run(3.5);
                let track = rig.client().track(A, 2.0);
                // It cannot be known to have gone through until a trip later.
                let true_height =
                    |sample: &Sample| position(&path, sample.drawn).y.max(position(&path, sample.drawn - 0.2).y);
                let below = track.iter().filter(|sample| true_height(sample) < 0.0);
                assert_at_most("height", worst(below.map(|s| s.position.y - true_height(s))), 1.5 * TOLERANCE);
            }
        }
    });
}

#[test]
fn a_large_correction_goes_again_in_the_very_next_packets() {
    each_variant(|variant| {
        let path = moving(|t| DVec3::X * 15.0 * t.min(3.0));
        let [whole, lost] = [0, 2].map(|losses| {
            let mut rig = Rig::new(&variant.config(), link(100, 0, 0.0));
            rig.spawn(A, &path);
            rig.run(3.01);
            rig.hold();
            (0..losses).for_each(|_| rig.run_to_update(A));
            rig.release();
            while rig.client().receiver.state(A).unwrap().velocity != Some([0.0; 3]) {
                rig.run(0.001);
            }
            rig.now()
        });
        assert_at_most("seconds that two losses cost", lost - whole, 2.0 * TICK + 0.002);
    });
}
