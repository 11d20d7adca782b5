//! Entities that a viewer predicts while the sender decides: their exact states, and hiding their corrections.

use std::mem::MaybeUninit;

use forerun::{EntityId, Smoother, ViewerId};

use crate::arguments::{required, time, write_out};
use crate::config::forerun_config;
use crate::exact;
use crate::handle::{Handle, call, create, free};
use crate::receiver::{ReceiverState, forerun_receiver};
use crate::sender::{SenderState, forerun_sender};
use crate::space::Space;
use crate::status::{Failure, forerun_status};
use crate::values::{forerun_pose, forerun_state};

/// What the sender made of a controller's inputs.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_confirmed {
    /// As it was given to forerun_sender_confirm: bit for bit, if both ends have the same unit and origin.
    pub state: forerun_state,
    /// When, on the game clock.
    pub time: f64,
    /// The number of the last input that the sender had applied.
    pub input: u32,
    /// 1 if the entity has teleported since the one before. Then reset the smoother, and do not correct it.
    pub teleported: u32,
    pub reserved: [u32; 4],
}

const _: () = assert!(size_of::<forerun_confirmed>() == 176);

/// cbindgen:ignore
pub type forerun_smoother = Handle<SmootherState>;

pub struct SmootherState {
    smoother: Smoother,
    space: Space,
}

/// Lets a viewer predict an entity, while this sender stays the authority. It takes the place of any owner.
///
/// The viewer gets FORERUN_EVENT_CONTROLLED and the entity's channels, and no poses of it.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_set_controller(
    sender: Option<&mut forerun_sender>,
    entity: u64,
    viewer: u64,
) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_controller(EntityId(entity), Some(ViewerId(viewer)))?))
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_clear_controller(sender: Option<&mut forerun_sender>, entity: u64) -> forerun_status {
    call(sender, |end| Ok(end.sender.set_controller(EntityId(entity), None)?))
}

/// Sends the controller of `state->id` this exact state, with the number of the last input that it includes.
///
/// Ten a second is usual. Its inputs and extra numbers can carry whatever else the game's simulation needs. If the unit
/// is not the metre it may have at most 7 inputs, because one more carries what the conversion rounds away.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_sender_confirm(
    sender: Option<&mut forerun_sender>,
    now: f64,
    input: u32,
    state: Option<&forerun_state>,
) -> forerun_status {
    call(sender, |SenderState { sender, space, .. }| {
        let state = required(state, "state")?;
        Ok(sender.confirm(time(now)?, EntityId(state.id), input, &exact::to_forerun(state, space)?)?)
    })
}

/// The newest exact state of an entity that this viewer controls, or FORERUN_NONE.
///
/// FORERUN_EVENT_CONFIRMED says when it is new. Start from it, apply the later inputs again, and correct a smoother.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_receiver_confirmed(
    receiver: Option<&mut forerun_receiver>,
    entity: u64,
    confirmed: Option<&mut MaybeUninit<forerun_confirmed>>,
) -> forerun_status {
    call(receiver, |ReceiverState { receiver, space, .. }| {
        write_out(confirmed, "confirmed", || {
            let newest = receiver.confirmed(EntityId(entity)).ok_or_else(Failure::none)?;
            Ok(forerun_confirmed {
                state: exact::to_game(EntityId(entity), &newest.state, space),
                time: newest.time.as_secs(),
                input: newest.input,
                teleported: newest.is_teleport.into(),
                reserved: [0; 4],
            })
        })
    })
}

/// Makes a smoother with nothing to hide.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_smoother_new(
    config: Option<&mut forerun_config>,
    smoother: Option<&mut MaybeUninit<*mut forerun_smoother>>,
) -> forerun_status {
    call(config, |config| {
        create(smoother, "smoother", || Ok(SmootherState { smoother: Smoother::new(), space: config.space }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn forerun_smoother_free(smoother: Option<Box<forerun_smoother>>) {
    free(smoother);
}

/// Takes the game's prediction of one moment, `before` and `after` it applied its inputs again.
///
/// The difference fades in 0.1 to 0.3 s. One of over 3 m is not hidden.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_smoother_correct(
    smoother: Option<&mut forerun_smoother>,
    before: Option<&forerun_state>,
    after: Option<&forerun_state>,
) -> forerun_status {
    call(smoother, |SmootherState { smoother, space }| {
        Ok(smoother.correct(&required(before, "before")?.read(space)?, &required(after, "after")?.read(space)?)?)
    })
}

/// Where to draw the game's `predicted` state in the frame at `now`.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_smoother_pose(
    smoother: Option<&mut forerun_smoother>,
    now: f64,
    predicted: Option<&forerun_state>,
    pose: Option<&mut MaybeUninit<forerun_pose>>,
) -> forerun_status {
    call(smoother, |SmootherState { smoother, space }| {
        write_out(pose, "pose", || {
            let predicted = required(predicted, "predicted")?;
            let pose = smoother.pose(time(now)?, &predicted.read(space)?)?;
            Ok(forerun_pose::new(EntityId(predicted.id), &pose, space))
        })
    })
}

/// Forgets what is left to hide, as after a teleport.
#[unsafe(no_mangle)]
pub extern "C" fn forerun_smoother_reset(smoother: Option<&mut forerun_smoother>) -> forerun_status {
    call(smoother, |end| {
        end.smoother = Smoother::new();
        Ok(())
    })
}
