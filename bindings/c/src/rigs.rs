//! Entities with joints.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use forerun::forecast::InputSender;
use forerun::{EntityId, Joint, Rig};

use crate::arguments::{Buffer, array, required, text, time, write_out};
use crate::config::forerun_config;
use crate::forecaster::observe_points;
use crate::handle::{Handle, call, create, free};
use crate::input::{InputSenderState, forerun_input_sender};
use crate::receiver::{ReceiverState, forerun_receiver};
use crate::replication::forerun_replication;
use crate::sender::forerun_sender;
use crate::status::{FORERUN_OK, Failure, Outcome, forerun_status};
use crate::values::{FORERUN_HAS_ORIENTATION, FORERUN_STALE, flag, forerun_state, orientation_out};

/// cbindgen:ignore
pub type forerun_rig = Handle<Vec<Joint>>;

/// The most joints in a rig.
pub const FORERUN_MAX_JOINTS: usize = 128;
/// In place of a parent's index.
pub const FORERUN_NO_PARENT: i32 = -1;
/// A joint's flag: it is at the end of a bone from its parent, so only its rotation is sent.
pub const FORERUN_JOINT_BONE: u32 = 1;
/// A joint's flag: viewers in a farther tier, or very short of bytes, do without it.
pub const FORERUN_JOINT_DETAIL: u32 = 2;

/// Where to draw a joint, in its entity's own space.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_joint_pose {
    /// Its index in the rig.
    pub joint: u32,
    pub position: [f32; 3],
    pub orientation: [f32; 4],
    /// FORERUN_HAS_ORIENTATION, and FORERUN_STALE if its tracker has lost it.
    pub flags: u32,
    pub reserved: [u32; 3],
}

const _: () = assert!(size_of::<forerun_joint_pose>() == 48 && FORERUN_MAX_JOINTS == forerun::MAX_JOINTS);

fn checked(rig: Option<&forerun_rig>) -> Outcome<Rig> {
    Ok(Rig::new(required(rig, "rig")?.value()?.iter().cloned())?)
}

/// Makes a rig with no joints yet.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_rig_new(rig: Option<&mut MaybeUninit<*mut forerun_rig>>) -> forerun_status {
    create(rig, "rig", || Ok(Vec::new())).map_or_else(|failure| failure.status, |()| FORERUN_OK)
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_rig_free(rig: Option<Box<forerun_rig>>) {
    free(rig);
}

/// Replaces its joints by those of "controllers", "openxr-hands", "webxr-hands" or "humanoid". docs/rigs.md lists them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_rig_set_preset(rig: Option<&mut forerun_rig>, name: *const c_char) -> forerun_status {
    call(rig, |joints| {
        // SAFETY: the caller's string ends in a zero.
        *joints = Rig::preset(unsafe { text(name, "name") }?)?.joints().to_vec();
        Ok(())
    })
}

/// Adds a joint, with the next index. Its parent may be added later: the rig is checked as a whole when it is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_rig_add_joint(
    rig: Option<&mut forerun_rig>,
    name: *const c_char,
    parent: i32,
    flags: u32,
) -> forerun_status {
    call(rig, |joints| {
        // SAFETY: the caller's string ends in a zero.
        let name = unsafe { text(name, "name") }?;
        let joint = match (usize::try_from(parent), flags & !FORERUN_JOINT_DETAIL) {
            (Ok(parent), FORERUN_JOINT_BONE) => Joint::bone(name, parent),
            (Ok(parent), 0) => Joint::free(name).under(parent),
            (Err(_), 0) if parent == FORERUN_NO_PARENT => Joint::free(name),
            (Err(_), 0 | FORERUN_JOINT_BONE) => {
                return Err(Failure::argument(format_args!("the joint `{name}` needs the index of a parent")));
            }
            _ => return Err(Failure::argument(format_args!("the joint `{name}` has an unknown flag in {flags:#x}"))),
        };
        joints.push(if flags & FORERUN_JOINT_DETAIL == 0 { joint } else { joint.detail() });
        Ok(())
    })
}

/// Each joint's parent, or FORERUN_NO_PARENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_rig_parents(
    rig: Option<&mut forerun_rig>,
    buffer: *mut i32,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(rig, |joints| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        buffer.fill(joints.iter().map(|joint| joint.parent().map_or(FORERUN_NO_PARENT, |parent| parent as i32)))
    })
}

/// The index of the joint of this name, or FORERUN_NONE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_rig_index(
    rig: Option<&mut forerun_rig>,
    name: *const c_char,
    index: Option<&mut MaybeUninit<u32>>,
) -> forerun_status {
    call(rig, |joints| {
        // SAFETY: the caller's string ends in a zero.
        let name = unsafe { text(name, "name") }?;
        let found = joints.iter().position(|joint| joint.name() == name);
        write_out(index, "index", || Ok(found.ok_or_else(Failure::none)? as u32))
    })
}

/// Gives each entity of this kind a copy of these joints. Receivers learn of them from the sender.
///
/// The tolerances then bound where each joint ends up in the world. Budgets must be at least 216 bytes plus 24 for each
/// joint, or the packet size if that is less.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_replication_set_rig(
    replication: Option<&mut forerun_replication>,
    rig: Option<&forerun_rig>,
) -> forerun_status {
    call(replication, |kind| checked(rig).and_then(|rig| kind.change(|kind| kind.rig(rig))))
}

/// Gives one frame of an entity's joints, in its own space. Only `id`, which is the joint's index, `position` and
/// `orientation` are used. A joint that is left out is held on its parent, and after 100 ms is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_sender_set_joints(
    sender: Option<&mut forerun_sender>,
    now: f64,
    entity: u64,
    joints: *const forerun_state,
    count: usize,
) -> forerun_status {
    call(sender, |end| {
        // SAFETY: the caller's array has this length.
        let (now, joints) = (time(now)?, unsafe { array(joints, count, "joints") }?);
        observe_points(joints, &end.space, |joints| end.sender.set_joints(now, EntityId(entity), joints))
    })
}

/// Those of an entity's joints that this frame has, in order of index. Room for FORERUN_MAX_JOINTS is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_receiver_joints(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    buffer: *mut forerun_joint_pose,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        // SAFETY: the caller's buffer has this capacity.
        let buffer = unsafe { Buffer::new(buffer, capacity, count) }?;
        let drawn = (0..).zip(receiver.joints(EntityId(entity))).filter_map(|(joint, pose)| Some((joint, (*pose)?)));
        buffer.fill(drawn.map(|(joint, pose)| forerun_joint_pose {
            joint,
            position: space.to_game.position(&pose.position.map(f64::from)).map(|part| part as f32),
            orientation: orientation_out(pose.orientation.as_ref(), space),
            flags: flag(FORERUN_HAS_ORIENTATION, pose.orientation.is_some()) | flag(FORERUN_STALE, pose.lost),
            reserved: [0; 3],
        }))
    })
}

/// Makes an input sender for a rig's joints, which keeps each within `tolerance` and `radians` and sends only the
/// rotations of bones. The server's forecaster needs only the number of joints.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_input_sender_new_for_rig(
    config: Option<&mut forerun_config>,
    rig: Option<&forerun_rig>,
    tolerance: f64,
    radians: f64,
    sender: Option<&mut MaybeUninit<*mut forerun_input_sender>>,
) -> forerun_status {
    call(config, |config| {
        create(sender, "sender", || {
            let metres = config.space.to_forerun.length(tolerance) as f32;
            Ok(InputSenderState::new(InputSender::for_rig(&checked(rig)?, metres, radians as f32)?, config.space))
        })
    })
}
