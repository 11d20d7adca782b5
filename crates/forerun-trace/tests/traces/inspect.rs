//! Each check reports its own fault, and none reports anything for a correct log.

use forerun_trace::{Check, Finding, Inspection, Log, ReadOptions};

/// One row of a car that drives round a circle at 20 m/s, turning left at 0.5 rad/s.
#[derive(Clone, Copy)]
struct Car {
    time: f64,
    position: [f64; 3],
    yaw: f64,
    velocity: [f64; 3],
    yaw_rate: f64,
}

fn car(time: f64) -> Car {
    let (sin, cos) = (0.5 * time).sin_cos();
    Car {
        time,
        position: [40.0 * cos, 0.33, -40.0 * sin],
        yaw: 0.5 * time,
        velocity: [-20.0 * sin, 0.0, -20.0 * cos],
        yaw_rate: 0.5,
    }
}

fn inspect(fault: impl Fn(Car) -> Car) -> Inspection {
    let row = |frame| {
        let Car { time, position: [x, y, z], yaw, velocity: [vx, vy, vz], yaw_rate } =
            fault(car(f64::from(frame) / 20.0));
        format!("{time},1,car,{x},{y},{z},{yaw},{vx},{vy},{vz},0,{yaw_rate},0\n")
    };
    let log = "time,entity,kind,x,y,z,yaw,vx,vy,vz,wx,wy,wz\n".to_owned() + &(0..250).map(row).collect::<String>();
    Log::from_reader("log", log.as_bytes(), &ReadOptions::default()).unwrap().inspect().unwrap()
}

#[track_caller]
fn assert_finds(check: Check, words: &str, fault: impl Fn(Car) -> Car) {
    let findings = inspect(fault).findings;
    assert!(findings.iter().any(|finding| finding.check == check && finding.message.contains(words)), "{findings:#?}");
}

#[test]
fn a_sound_log_is_described_and_nothing_looks_wrong() {
    let found = inspect(|car| car);
    assert_eq!((found.summary.rows, found.entities, found.kinds["car"]), (250, 1, 1));
    assert_eq!((found.rate_hz, found.duration_s, found.speed_m_per_s), (Some(20.0), 12.45, Some([20.0, 20.0])));
    assert_eq!((found.bounds_m[1][0], found.bounds_m[0][1]), (40.0, 0.33));
    assert!(found.to_string().ends_with("Nothing looks wrong.\n"), "{found}");
}

#[test]
fn gaps_and_teleports_are_counted_and_the_worst_is_placed() {
    let pause = |car: Car| Car { time: car.time + if car.time > 5.0 { 3.0 } else { 0.0 }, ..car };
    assert_finds(Check::Gaps, "1 gap; the longest is 3.05 s, of entity \"1\" after 5 s", pause);
    let jump = |mut car: Car| {
        car.position[1] += if car.time > 5.0 { 500.0 } else { 0.0 };
        car
    };
    assert_finds(Check::Teleports, "1 teleport; the furthest is 500 m", jump);
    assert_eq!(
        [inspect(pause), inspect(jump)].map(|found| (found.gaps, found.teleports, found.findings.len())),
        [(1, 0, 1), (0, 1, 1)]
    );
}

#[test]
fn a_wrong_unit_or_axis_is_noticed() {
    assert_finds(Check::Unit, "--unit cm", |car| Car { position: car.position.map(|x| x * 100.0), ..car });
    assert_finds(Check::UpAxis, "z-up", |car| Car { position: [car.position[0], car.position[2], 0.33], ..car });
    assert_finds(Check::Orientation, "backwards", |car| Car { yaw: car.yaw + std::f64::consts::PI, ..car });
    assert_finds(Check::Orientation, "sideways", |car| Car { yaw: car.yaw + 1.5, ..car });
}

#[test]
fn velocities_that_disagree_are_noticed() {
    assert_finds(Check::Velocity, "--velocity-frame", |car| Car { velocity: car.velocity.map(|v| -v), ..car });
    assert_finds(Check::Velocity, "body's frame", |car| Car { velocity: [0.0, 0.0, -20.0], ..car });
    assert_finds(Check::Velocity, "3.6 times", |car| Car { velocity: car.velocity.map(|v| v * 3.6), ..car });
    assert_finds(Check::AngularVelocity, "57.3 times", |car| Car { yaw_rate: car.yaw_rate.to_degrees(), ..car });
}

#[test]
fn coarse_or_repeated_positions_are_noticed() {
    assert_finds(Check::Precision, "10 cm", |car| Car {
        position: car.position.map(|x| (x * 10.0).round() / 10.0),
        ..car
    });
    assert_finds(Check::Stalls, "physics", |now| Car {
        position: car((now.time * 10.0 + 0.1).floor() / 10.0).position,
        ..now
    });
}

#[test]
fn names_from_the_log_cannot_drive_the_terminal() {
    let log =
        "time,entity,kind,point,x,z,\x1b[2J\n0,\x1b[31m,\x1b[32m,\x07,0,0,1\n0.1,\x1b[31m,\x1b[32m,\x07,900,0,1\n";
    let text = Log::from_reader("log", log.as_bytes(), &ReadOptions::default()).unwrap().inspect().unwrap().to_string();
    assert!(text.contains("teleport") && !text.contains(['\x1b', '\x07']), "{text:?}");
}

fn inspect_text(log: &str) -> Inspection {
    Log::from_reader("log", log.as_bytes(), &ReadOptions::default()).unwrap().inspect().unwrap()
}

#[test]
fn reading_finds_what_inspecting_does() {
    let row = |n: i32| format!("{},car,{},0,0,0,0,50\n", f64::from(n) / 20.0, 2.5 * f64::from(n));
    let log = "time,entity,x,y,z,vx,vy,vz\n".to_owned() + &(0..100).map(row).collect::<String>();
    let summary = crate::read_with(&log, &ReadOptions::default()).unwrap().1;
    let messages = |findings: &[Finding]| findings.iter().map(|finding| finding.message.clone()).collect::<Vec<_>>();
    assert!(summary.findings.iter().any(|finding| finding.check == Check::Velocity));
    assert_eq!(messages(&summary.findings), messages(&inspect_text(&log).findings));
}

#[test]
fn a_doubt_is_not_followed_by_an_all_clear() {
    let text = inspect_text("t,PosX,PosY,PosZ\n0,1.25,2,3\n0.1,1.5,2,3\n").to_string();
    assert!(text.contains("--axes") && !text.contains("Nothing looks wrong"), "{text}");
}

#[test]
fn things_that_take_turns_in_one_track_are_noticed() {
    for things in [2, 3, 8] {
        let row = |n: i32| format!("{},{},0,{}\n", f64::from(n) / 100.0, f64::from(n) / 97.0, 3 * (n % things));
        let findings = inspect_text(&("time,x,y,z\n".to_owned() + &(0..400).map(row).collect::<String>())).findings;
        assert_eq!(findings.iter().map(|finding| finding.check).collect::<Vec<_>>(), [Check::Merged]);
    }
}

#[test]
fn a_jump_is_judged_against_the_motion_around_it() {
    // At 900 m/s on a jittery clock, with jumps in the middle and in the last row.
    let row = |n: i32| {
        let (time, jumps) =
            (f64::from(n) / 30.0 + f64::from(n % 3) * 0.002, f64::from(u8::from(n >= 50) + u8::from(n == 99)));
        format!("{time},jet,{},{},0\n", 30 * n, 400.0 * jumps)
    };
    let log = "time,entity,x,y,z\n".to_owned() + &(0..100).map(row).collect::<String>();
    assert_eq!(inspect_text(&log).teleports, 2);
    assert_eq!(crate::read(&log).tracks[0].stretches().map(<[_]>::len).collect::<Vec<_>>(), [50, 49, 1]);
}
