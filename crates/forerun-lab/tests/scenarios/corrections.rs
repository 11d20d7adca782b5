//! Why an entity jerked.

use forerun::{Cause, Config, Correction, EntityId, Kind, ViewerId};
use glam::DVec3;

use crate::support::paths::*;
use crate::support::*;

/// Runs frame by frame, and gathers what is reported.
fn gather(rig: &mut Rig, seconds: f64) -> Vec<Correction> {
    let frames = (0..(seconds / FRAME) as u32).flat_map(|_| {
        rig.run(FRAME);
        rig.client().receiver.corrections().to_vec()
    });
    frames.collect()
}

fn reporting(config: &Config, least_metres: f32) -> Rig {
    let mut rig = Rig::new(config, CLEAN);
    rig.client_mut().receiver.report_corrections(Some(least_metres)).unwrap();
    rig
}

#[track_caller]
fn assert_mostly(corrections: &[Correction], cause: Cause) {
    let blamed = corrections.iter().filter(|correction| correction.cause == cause).count();
    assert!(blamed > 0 && blamed * 10 >= corrections.len() * 8, "{blamed} are {cause:?} in {corrections:?}");
}

#[test]
fn a_sudden_turn_on_a_clean_link_is_unforeseen_and_is_reported_with_its_size() {
    for learned in LEARNED {
        let mut rig = reporting(&Variant { delayed: false, learned }.config(), 0.5);
        rig.spawn(A, &moving(|t| DVec3::X * 10.0 * (4.0 - (t - 4.0).abs())));
        rig.run(2.0);
        assert_eq!(gather(&mut rig, 1.9), []);
        let corrections = gather(&mut rig, 2.0);
        assert_mostly(&corrections, Cause::Unforeseen);
        let Correction { entity, kind, metres, .. } = corrections[0];
        assert!((entity, kind) == (A, Kind::UNNAMED) && (0.8..2.5).contains(&metres), "{corrections:?}");
    }
}

#[test]
fn trouble_on_the_link_is_blamed_on_the_link() {
    type Trouble = fn(&mut Rig);
    let troubles: [(Cause, f64, Trouble); 3] = [
        (Cause::LostPacket, 0.5, |rig| rig.client_mut().down.link = DEAD),
        (Cause::LostPacket, 2.0, |rig| rig.client_mut().down.link = DEAD),
        (Cause::LatePacket, 0.4, |rig| rig.hold()),
    ];
    for (cause, seconds, trouble) in troubles {
        let mut rig = reporting(&Config::default(), 0.3);
        (0..8).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
        rig.run(3.0);
        assert_eq!(gather(&mut rig, 2.0), []);
        trouble(&mut rig);
        rig.run(seconds);
        rig.client_mut().held.take().into_iter().flatten().for_each(|packet| rig.deliver(&packet));
        rig.client_mut().set_link(CLEAN);
        assert_mostly(&gather(&mut rig, 1.0), cause);
    }
}

#[test]
fn a_short_budget_is_blamed() {
    let mut rig = reporting(&Config::default(), 0.4);
    (0..60).for_each(|seed| rig.spawn(EntityId(seed), &weave(seed)));
    rig.run(2.0);
    rig.sender.set_budget(ViewerId(0), Some(500)).unwrap();
    assert_mostly(&gather(&mut rig, 10.0), Cause::Budget);
}

#[test]
fn a_step_in_a_clock_is_blamed_whether_playback_jumps_or_slews() {
    for step_us in [150_000, 900_000] {
        let mut rig = reporting(&Config::default(), 0.5);
        rig.spawn(A, &line(10.0));
        rig.run(4.0);
        rig.client_mut().clock_us += step_us;
        assert_mostly(&gather(&mut rig, 4.0), Cause::Clock);
    }
}

#[test]
fn nothing_is_reported_unless_it_is_asked_for() {
    let mut rig = reporting(&Config::default(), 0.01);
    assert!(rig.client_mut().receiver.report_corrections(Some(f32::NAN)).is_err());
    rig.spawn(A, &weave(1));
    assert!(!gather(&mut rig, 2.0).is_empty());
    rig.client_mut().receiver.report_corrections(None).unwrap();
    assert_eq!(gather(&mut rig, 2.0), []);
}
