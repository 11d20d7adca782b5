//! Column names, axes, units and rotations.

use forerun_trace::{AngleUnit, Axes, ColumnMap, Frame, OrientationColumns, QuaternionOrder, ReadOptions, Wide};
use glam::{Quat, Vec3};

use crate::{assert_reads_as, assert_refused, assert_warns, columns, options, read, read_with};

fn axes(axes: Axes) -> ReadOptions {
    options(|options| options.axes = Some(axes))
}

/// Where the first row's forward and up axes point.
#[track_caller]
fn assert_faces(log: &str, options: &ReadOptions, forward: Vec3, up: Vec3) {
    let q = Quat::from_array(read_with(log, options).unwrap().0.tracks[0].rows[0].state.orientation.unwrap());
    assert!((q * Vec3::NEG_Z).abs_diff_eq(forward, 1e-4) && (q * Vec3::Y).abs_diff_eq(up, 1e-4), "{log}: {q}");
}

#[test]
fn the_usual_column_names_are_known() {
    let row = "0.5,7,1,2,3,0,0.6,0,0.8,4,5,6,7,8,9,1";
    let clean = format!("time,entity,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,input_jump\n{row}");
    for header in [
        "TIME,ENTITY,X,Y,Z,QX,QY,QZ,QW,VX,VY,VZ,WX,WY,WZ,INPUT_JUMP",
        "Timestamp,PlayerId,PosX,PosY,PosZ,RotX,RotY,RotZ,RotW,VelX,VelY,VelZ,AngVelX,AngVelY,AngVelZ,InputJump",
        "t,id,posx,posy,posz,quatx,quaty,quatz,quatw,velx,vely,velz,omega_x,omega_y,omega_z,input jump",
        "Time (s),Actor,Location.X,Location.Y,Location.Z,Quat.X,Quat.Y,Quat.Z,Quat.W,Linear Velocity X,Linear Velocity Y,Linear Velocity Z,Angular Velocity X,Angular Velocity Y,Angular Velocity Z,Input Jump",
        "game_time,name,car_x,car_y,car_z,car_qx,car_qy,car_qz,car_qw,vx,vy,vz,wx,wy,wz,input_jump",
    ] {
        let log = format!("{header},AccelerationX,AccelerationY,AccelerationZ,DeltaTime,Index\n{row},9,9,9,9,9");
        let summary = assert_reads_as(&log, &ReadOptions::default(), &clean);
        assert_eq!(summary.understood.unused.len(), 5, "{header}");
    }
}

#[test]
fn a_trace_gives_no_warning_but_another_log_says_what_was_assumed() {
    let warnings = |log, options: &ReadOptions| read_with(log, options).unwrap().1;
    assert!(warnings("time,entity,x,y,z,yaw\n0,a,1,2,3,4\n1,a,1,2,3,4\n", &ReadOptions::default()).warnings.is_empty());
    let log = "Time,Id,Name,PosX,PosY,PosZ\n0.5,1,a,1,2,3\n";
    assert_warns(&warnings(log, &ReadOptions::default()), "--axes or --unit");
    assert_warns(&warnings(log, &axes(Axes::UNITY)), "\"Id\" was taken for the entity, not \"Name\"");
    let kinds = "time,entity,type,x,z\n0,a,spawn,1,2\n1,a,move,1,2\n";
    assert_warns(&warnings(kinds, &ReadOptions::default()), "--columns kind=none");
    assert_warns(&warnings("time,id,x,z\n0.1,1,0,0\n0.2,2,0,0\n0.3,3,0,0\n", &ReadOptions::default()), "entity=none");
}

#[test]
fn each_engine_s_right_up_and_forward_become_ours() {
    let clean = "time,entity,x,y,z,vx,vy,vz\n0.5,0,1,2,-3,1,2,-3";
    for (name, logged) in
        [("unity", "1,2,3"), ("unreal", "300,100,200"), ("z-up", "3,-1,2"), ("godot", "1,2,-3"), ("x,z,-y", "1,-3,2")]
    {
        assert_reads_as(&format!("time,x,y,z,vx,vy,vz\n0.5,{logged},{logged}"), &axes(name.parse().unwrap()), clean);
    }
}

#[test]
fn each_engine_s_angles_turn_the_way_that_it_does() {
    let (unity, unreal) = (axes(Axes::UNITY), axes(Axes::UNREAL));
    let log = |rotation: &str| format!("time;x;y;z;Rotation\n0.5;0;0;0;{rotation}");
    // Unity: y turns right, x looks down, z rolls left.
    assert_faces(&log("(0, 90, 0)"), &unity, Vec3::X, Vec3::Y);
    assert_faces(&log("(90, 90, 0)"), &unity, Vec3::NEG_Y, Vec3::X);
    assert_faces(&log("(0, 0, 90)"), &unity, Vec3::NEG_Z, Vec3::NEG_X);
    assert_faces(&log("(0, 0.70711, 0, 0.70711)"), &unity, Vec3::X, Vec3::Y);
    // Unreal: yaw turns right, pitch looks up, roll rolls right.
    assert_faces(&log("P=0 Y=90 R=0"), &unreal, Vec3::X, Vec3::Y);
    assert_faces(&log("(Pitch=90,Yaw=90,Roll=0)"), &unreal, Vec3::Y, Vec3::NEG_X);
    assert_faces(&log("P=0 Y=0 R=90"), &unreal, Vec3::NEG_Z, Vec3::X);
    assert_faces(&log("X=0 Y=0 Z=0.70711 W=0.70711"), &unreal, Vec3::X, Vec3::Y);
    assert_faces("[2024.03.04-10.00.00:123][ 45]LogTemp: X=1 Y=2 Z=3 P=0 Y=90 R=0\n", &unreal, Vec3::X, Vec3::Y);
    // Z up and right-handed: yaw turns left.
    assert_faces("time,x,y,z,facing\n0.5,0,0,0,1.570796", &axes(Axes::Z_UP), Vec3::NEG_X, Vec3::Y);
}

#[test]
fn euler_angles_multiply_in_the_order_given() {
    let log = "time,x,y,z,rot_x,rot_y,rot_z\n0.5,0,0,0,90,90,0";
    assert_faces(log, &ReadOptions::default(), Vec3::Y, Vec3::X);
    assert_faces(log, &options(|o| o.euler_order = Some([0, 1, 2])), Vec3::NEG_X, Vec3::Z);
}

#[test]
fn a_quaternion_is_read_in_either_order_but_never_guessed() {
    let clean = "time,entity,x,z,qx,qy,qz,qw\n0.5,0,1,2,0,0.6,0,0.8";
    assert_reads_as("time,x,z,qw,qx,qy,qz\n0.5,1,2,0.8,0,0.6,0", &ReadOptions::default(), clean);
    assert_reads_as("time,x,z,AW,AX,AY,AZ\n0.5,1,2,0,0.6,0,0.8", &columns("quaternion=AW"), clean);

    let unnamed = "time,x,z,rotation\n0.5,1,2,[0.8, 0, 0.6, 0]";
    assert_refused(unnamed, &ReadOptions::default(), &["w first or last", "--quaternion-order"]);
    assert_reads_as(unnamed, &options(|o| o.quaternion_order = Some(QuaternionOrder::Wxyz)), clean);
    let mut numbered = columns("time=1,x=2,z=3,quaternion=4");
    numbered.quaternion_order = Some(QuaternionOrder::Wxyz);
    assert_reads_as("0.5,1,2,0.8,0,0.6,0", &numbered, clean);
    assert_refused("time,x,z,qx,qy,qz\n0.5,1,2,0,0.6,0", &ReadOptions::default(), &["part of a rotation"]);
}

#[test]
fn half_a_rotation_must_be_explained() {
    let log = "Time;Position;Rotation.X;Rotation.Y;FPS;\n0.5;(1.0, 2.0, 3.0);90.0;350.0;Infinity;;\n";
    assert_refused(log, &axes(Axes::UNITY), &["\"Rotation.X\", \"Rotation.Y\"", "yaw=.."]);
    let mut named = columns("yaw=Rotation.X,pitch=Rotation.Y");
    named.axes = Some(Axes::UNITY);
    assert_reads_as(log, &named, "time,entity,x,y,z,yaw,pitch\n0.5,0,1,2,-3,-1.570796,0.174533");
    assert_eq!(read_with(log, &named).unwrap().0.columns.orientation, OrientationColumns::YawPitch);
    assert_reads_as(log, &columns("orientation=none"), "time,entity,x,y,z\n0.5,0,1,2,3");
}

#[test]
fn angles_that_outgrow_radians_late_in_the_log_need_the_flag() {
    let row = |frame: u32| format!("{},0,0,{}\n", f64::from(frame) / 8.0, if frame < 1200 { 1 } else { 90 });
    let log = "t,x,z,yaw\n".to_owned() + &(0..1201).map(row).collect::<String>();
    assert_refused(&log, &options(|o| o.skip_bad_rows = true), &["line 1202", "--angle-unit"]);
    let (trace, _) = read_with(&log, &options(|o| o.angle_unit = Some(AngleUnit::Degrees))).unwrap();
    assert!((trace.tracks[0].rows[0].state.orientation.unwrap()[1] - 0.5f32.to_radians()).abs() < 1e-6);
}

#[test]
fn units_come_from_names_a_row_of_units_or_the_flag() {
    let clean = "time,entity,x,z,yaw,vx,vz\n0.5,0,1,2,0.017453,10,0";
    for log in [
        "time_ms,x_cm,z_cm,yaw_deg,vx,vz\n500,100,200,1,1000,0",
        "Time [ms],X (mm),Z (mm),Yaw (°),VX (km/h),VZ (km/h)\n500,1000,2000,1,36,0",
        "time,x,z,yaw,vx,vz\nms,cm,cm,deg,m/s,m/s\n500,100,200,1,10,0",
    ] {
        assert_reads_as(log, &ReadOptions::default(), clean);
    }
    assert_reads_as("time,x,z,yaw,vx,vz\n0.5,2,4,0.017453,20,0", &options(|o| o.unit = Some(0.5)), clean);
}

#[test]
fn body_velocities_are_turned_into_the_world() {
    // Facing right in Unity's axes, driving forward, and pitching down.
    let log = "time,x,y,z,yaw,vx,vy,vz,wx,wy,wz\n0.5,0,0,0,90,0,0,10,1,0,0";
    let mut body = axes(Axes::UNITY);
    body.velocity_frame = Frame::Body;
    assert_reads_as(log, &body, "time,entity,x,y,z,yaw,vx,vy,vz,wx,wy,wz\n0.5,0,0,0,0,-1.570796,10,0,0,0,0,-1");
    assert_refused("time,x,z,vx,vz\n0.5,0,0,1,1", &body, &["needs an orientation"]);
}

#[test]
fn a_game_in_x_and_y_must_say_which_way_it_is_seen() {
    let log = "time,x,y\n0.5,1,2";
    assert_refused(log, &ReadOptions::default(), &["--columns z=y", "z=none"]);
    assert!(read_with(log, &columns("z=y")).unwrap().0.columns.flat);
    assert_reads_as(log, &columns("z=y"), "time,entity,x,z\n0.5,0,1,2");
    assert_reads_as(log, &columns("z=none"), "time,entity,x,y,z\n0.5,0,1,2,0");
    assert_reads_as(log, &axes(Axes::Z_UP), "time,entity,x,z\n0.5,0,-2,-1");
}

#[test]
fn a_wide_row_gives_a_track_for_each_point() {
    let clean = "time,entity,point,x,y,z,qx,qy,qz,qw\n0.5,0,head,1,2,3,0,0.6,0,0.8\n0.5,0,left_hand,4,5,6,,,,\n0.6,0,head,1,2,3,0,0,0,1";
    let rows = "1,2,3,0.8,0,0.6,0,4,5,6,0.5\n1,2,3,1,0,0,0,,,,0.6";
    let log = format!(
        "HeadPosX,HeadPosY,HeadPosZ,HeadRotW,HeadRotX,HeadRotY,HeadRotZ,LeftHandPosX,LeftHandPosY,LeftHandPosZ,time\n{rows}"
    );
    assert_reads_as(&log, &ReadOptions::default(), clean);
    assert_reads_as(
        &format!("Head,,,,,,,Left hand,,,\nx,y,z,qw,qx,qy,qz,x,y,z,time\n{rows}"),
        &ReadOptions::default(),
        clean,
    );
    assert_reads_as(
        rows,
        &columns("time=11,head.position=1,head.qw=4,head.qx=5,head.qy=6,head.qz=7,left_hand.position=8"),
        clean,
    );
    let head = "time,entity,x,y,z,qx,qy,qz,qw\n0.5,0,1,2,3,0,0.6,0,0.8\n0.6,0,1,2,3,0,0,0,1";
    assert_reads_as(&log, &columns("position=HeadPosX"), head);
}

#[test]
fn a_wide_row_gives_entities_if_numbered_or_told() {
    let numbered = assert_reads_as(
        "t,p1_x,p1_z,p2_x,p2_z\n0.5,1,2,3,4",
        &ReadOptions::default(),
        "time,entity,x,z\n0.5,p1,1,2\n0.5,p2,3,4",
    );
    assert_warns(&numbered, "--wide points");
    let log = "t,ball_x,ball_z,car_x,car_z\n0.5,1,2,3,4";
    assert_refused(log, &ReadOptions::default(), &["\"ball\", \"car\"", "--wide entities"]);
    assert_reads_as(log, &options(|o| o.wide = Some(Wide::Entities)), "time,entity,x,z\n0.5,ball,1,2\n0.5,car,3,4");
}

#[test]
fn a_row_with_no_position_is_lost_tracking() {
    let summary = assert_reads_as(
        "time,entity,x,z\n0,a,NaN,NaN\n1,a,1,2\n2,a,,\n",
        &ReadOptions::default(),
        "time,entity,x,z\n1,a,1,2",
    );
    assert_warns(&summary, "2 rows with no position");
}

#[test]
fn columns_can_be_scaled_negated_and_turned_off() {
    let log = "time,x,z,Steer,Jump,input_device,a/2\n0.5,1,2,-127,TRUE,pad,8";
    let clean = "time,entity,x,z,input_steer,input_jump,input_c\n0.5,0,-1,6,-1,1,8";
    assert_reads_as(
        log,
        &columns("x=-x,z=z*3,input_steer=steer/127,input_jump=Jump,input_device=none,input_c=a/2"),
        clean,
    );
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let log = "Time,PosX,PosY,PosZ,Aim\n0.5,1,2,3,(1, 2, 3)";
    assert_refused(log, &columns("x=PsoX"), &["did you mean \"PosX\"?"]);
    assert_refused(log, &columns("yaw=Aim"), &["a vector of 3", "\"Aim.x\""]);
    assert_refused(log, &columns("quaternion=Aim"), &["a vector of 3"]);
    let role = |text: &str| text.parse::<ColumnMap>().unwrap_err().to_string();
    assert!(role("entiy=2").contains("did you mean \"entity\"?"));
    assert!(role("position=1,x=2").contains("x is given twice"));
    assert!(role("time").contains("role=column"));
    assert!("unty".parse::<Axes>().unwrap_err().to_string().contains("did you mean \"unity\"?"));
    assert!("x,x,y".parse::<Axes>().is_err());
}

#[test]
fn two_columns_for_one_role_need_a_choice() {
    assert_refused(
        "time,pos_x,location_x,z\n0.5,1,2,3",
        &ReadOptions::default(),
        &["\"pos_x\", \"location_x\"", "--columns x="],
    );
    assert_eq!(read("time,pos_x,x,z\n0.5,1,2,3").tracks[0].rows[0].state.position[0], 2.0);
}

#[test]
fn entities_that_are_not_told_apart_are_refused() {
    let log = "time,who,x,z\n0.5,a,1,2\n0.5,b,3,4\n0.6,a,1,2\n0.6,b,3,4\n";
    assert_refused(log, &ReadOptions::default(), &["2 rows", "--columns entity="]);
    assert_eq!(read_with(log, &columns("entity=who")).unwrap().0.tracks.len(), 2);
}

#[test]
fn axes_may_be_numbered() {
    let log = "time,pos[0],pos[1],pos[2],q0,q1,q2,q3\n0.5,1,2,3,0.8,0,0.6,0";
    assert_refused(log, &ReadOptions::default(), &["\"q0\"", "--quaternion-order"]);
    let clean = "time,entity,x,y,z,qx,qy,qz,qw\n0.5,0,1,2,3,0,0.6,0,0.8";
    assert_reads_as(log, &options(|o| o.quaternion_order = Some(QuaternionOrder::Wxyz)), clean);
}

#[test]
fn an_unused_column_that_may_matter_is_warned_of() {
    let (_, summary) = read_with("time,who,x,z,vx,pitch\n0.5,a,1,2,3,4", &ReadOptions::default()).unwrap();
    assert_warns(&summary, "one entity");
    assert_warns(&summary, "\"vx\", \"pitch\" went unread");
}
