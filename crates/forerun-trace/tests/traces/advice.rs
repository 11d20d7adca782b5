//! What is left out is named, and a refusal advises the flag that works.

use forerun_trace::{Axes, ReadOptions};

use crate::{assert_reads_as, assert_refused, assert_warns, columns, options, read_with};

#[test]
fn every_position_that_is_left_out_is_named() {
    for (header, flags, left_out) in [
        ("x,y,z,target_x,target_y,target_z", "", "target_x"),
        ("x,y,z,CameraPosX,CameraPosY,CameraPosZ", "", "CameraPosX"),
        ("BallPosX,BallPosY,BallPosZ,car_x,car_y,car_z", "", "car_x"),
        ("ball_x,ball_y,ball_z,car_x,car_y,car_z", "position=car_x", "ball_x"),
    ] {
        let summary = read_with(format!("time,{header}\n0.5,1,2,3,4,5,6\n"), &columns(flags)).unwrap().1;
        assert_warns(&summary, &format!("the positions at {left_out:?} were left out"));
    }
}

#[test]
fn a_column_that_may_tell_things_apart_is_named() {
    let summary = read_with("time,shirt,x,y,z\n0.5,9,1,2,3\n", &ReadOptions::default()).unwrap().1;
    assert_warns(&summary, "tells several apart (\"shirt\")");
}

#[test]
fn a_unit_of_speed_or_acceleration_marks_no_position() {
    let groups =
        [("p_RS_R", "xyz", "m"), ("q_RS", "wxyz", ""), ("v_RS_R", "xyz", "m s^-1"), ("b_a_RS_S", "xyz", "m s^-2")];
    let names =
        groups.iter().flat_map(|(name, axes, unit)| axes.chars().map(move |axis| format!("{name}_{axis} [{unit}]")));
    let log = format!("time,{}\n0.5,1,2,3,0,0,1,0,4,5,6,7,8,9\n", names.collect::<Vec<_>>().join(","));
    let summary =
        assert_reads_as(&log, &ReadOptions::default(), "time,entity,x,y,z,qx,qy,qz,qw\n0.5,0,1,2,3,0,1,0,0\n");
    assert_warns(&summary, "\"v_RS_R_z [m s^-1]\" went unread");
}

#[test]
fn durations_as_python_writes_them_are_times() {
    let log = "time,x,z\n0 days 23:59:59,1,2\n0 days 23:59:59.500000,1,2\n\"1 day, 0:00:00.25\",1,2\n";
    assert_reads_as(log, &ReadOptions::default(), "time,entity,x,z\n0,0,1,2\n0.5,0,1,2\n1.25,0,1,2\n");
}

#[test]
fn a_fault_in_many_rows_gets_the_flag_that_keeps_them() {
    for (header, good, bad, flag) in [
        ("x,y,z", "1,2,3", "1,2,", "z=none"),
        ("x,y,z,vx,vy,vz", "1,2,3,4,5,6", "1,2,3,4,,6", "velocity=none"),
        ("x,y,z,yaw", "1,2,3,1", "1,2,3,north", "orientation=none"),
        ("x,y,z,input_gear", "1,2,3,1", "1,2,3,park", "input_gear=none"),
    ] {
        let row = |n: i32| format!("{n}.5,a,{}\n", if n % 5 == 0 { good } else { bad });
        let log = format!("time,entity,{header}\n{}", (0..50).map(row).collect::<String>());
        let mut flags = options(|options| options.axes = Some(Axes::Z_UP));
        assert_refused(&log, &flags, &[&format!("--columns {flag}"), "would leave out 40 of the first 50 rows"]);
        flags.columns = flag.parse().unwrap();
        assert_eq!(read_with(&log, &flags).unwrap().1.rows, 50, "{flag}");
    }
}

#[test]
fn skipping_is_not_advised_where_it_would_leave_nothing() {
    let log = "time,x,z\n1st,1,2\n2nd,1,2\n3rd,1,2\n";
    let message = read_with(log, &ReadOptions::default()).unwrap_err().to_string();
    assert!(
        message.contains("\"1st\"") && message.contains("time=none --rate") && !message.contains("--skip"),
        "{message}"
    );
}
