//! States, poses and kinds, as C lays them out.

use std::ffi::c_char;

use forerun::{EntityId, Kind, Pose, State};

use crate::arguments::text;
use crate::space::Space;
use crate::status::{FORERUN_ERROR_STATE, Failure, Outcome};

/// A class of entities that move alike and share settings. Zero is the unnamed kind.
pub type forerun_kind = u32;

/// The most inputs in a state.
pub const FORERUN_MAX_INPUTS: usize = 8;
/// The most extra numbers in a state.
pub const FORERUN_MAX_EXTRAS: usize = 4;
/// The bytes in a lag compensation token.
pub const FORERUN_TOKEN_SIZE: usize = 32;

/// A flag: `orientation` is given. Without it, a pose or a forecast holds no rotation, so leave the entity's as it is.
pub const FORERUN_HAS_ORIENTATION: u32 = 1;
/// A state's flag: `velocity` is given. Without it, it is estimated, a step late.
pub const FORERUN_HAS_VELOCITY: u32 = 2;
/// A state's flag: `angular_velocity` is given. Without it, it is estimated, a step late.
pub const FORERUN_HAS_ANGULAR_VELOCITY: u32 = 4;
/// A pose's or a forecast's flag: nothing has come for too long, so it is held still.
pub const FORERUN_STALE: u32 = 8;

/// The true motion of an entity or a tracked point. Start from all zeros: only `id` and `position` are required.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct forerun_state {
    /// The entity, or the tracked point's index.
    pub id: u64,
    pub position: [f64; 3],
    pub orientation: [f32; 4],
    pub velocity: [f32; 3],
    pub angular_velocity: [f32; 3],
    /// The player's controls, in the order in which they were recorded.
    pub inputs: [f32; FORERUN_MAX_INPUTS],
    /// The extra numbers that the kind declares.
    pub extras: [f32; FORERUN_MAX_EXTRAS],
    /// The FORERUN_HAS flags of the parts that are given.
    pub flags: u32,
    pub input_count: u16,
    pub extra_count: u16,
    pub reserved: [u32; 4],
}

/// Where to draw an entity.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct forerun_pose {
    pub entity: u64,
    pub position: [f64; 3],
    pub orientation: [f32; 4],
    pub velocity: [f32; 3],
    pub angular_velocity: [f32; 3],
    /// The extra numbers that the kind declares, then zeros.
    pub extras: [f32; FORERUN_MAX_EXTRAS],
    /// FORERUN_HAS_ORIENTATION and FORERUN_STALE.
    pub flags: u32,
    pub reserved: [u32; 5],
}

/// Names where a viewer drew an entity in one frame. Send its bytes with a shot.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct forerun_token {
    pub bytes: [u8; FORERUN_TOKEN_SIZE],
}

/// The kind of this name, which is a recording's `kind` column. Null, "" and bad UTF-8 give the unnamed kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn forerun_kind_named(name: *const c_char) -> forerun_kind {
    // SAFETY: the caller's string ends in a zero.
    Kind::named(unsafe { text(name, "name") }.unwrap_or_default()).to_bits()
}

pub(crate) fn flag(flag: u32, is_set: bool) -> u32 {
    if is_set { flag } else { 0 }
}

/// A missing orientation is no rotation, so that a program that ignores the flag still gets a unit quaternion.
#[inline]
pub(crate) fn orientation_out(orientation: Option<&[f32; 4]>, space: &Space) -> [f32; 4] {
    orientation.map_or([0.0, 0.0, 0.0, 1.0], |orientation| space.to_game.orientation(orientation))
}

impl forerun_state {
    #[inline(always)]
    pub(crate) fn read(&self, space: &Space) -> Outcome<State> {
        let known = FORERUN_HAS_ORIENTATION | FORERUN_HAS_VELOCITY | FORERUN_HAS_ANGULAR_VELOCITY;
        let (inputs, extras) = (self.inputs.get(..self.input_count.into()), self.extras.get(..self.extra_count.into()));
        let (Some(inputs), Some(extras), 0) = (inputs, extras, self.flags & !known) else { return Err(self.fault()) };
        let has = |flag| self.flags & flag != 0;
        let mut state = State::at(space.to_forerun.position(&self.position)).with_inputs(inputs).with_extras(extras);
        state.orientation = has(FORERUN_HAS_ORIENTATION).then(|| space.to_forerun.orientation(&self.orientation));
        state.velocity = has(FORERUN_HAS_VELOCITY).then(|| space.to_forerun.velocity(&self.velocity));
        state.angular_velocity =
            has(FORERUN_HAS_ANGULAR_VELOCITY).then(|| space.to_forerun.spin(&self.angular_velocity));
        Ok(state)
    }

    #[cold]
    fn fault(&self) -> Failure {
        let fault = if usize::from(self.input_count) > FORERUN_MAX_INPUTS {
            format!("more than {FORERUN_MAX_INPUTS} inputs")
        } else if usize::from(self.extra_count) > FORERUN_MAX_EXTRAS {
            format!("more than {FORERUN_MAX_EXTRAS} extra numbers")
        } else {
            format!("an unknown flag in {:#x}", self.flags)
        };
        Failure::new(FORERUN_ERROR_STATE, format_args!("the state of {} has {fault}", self.id))
    }

    pub(crate) fn new(entity: EntityId, state: &State, space: &Space) -> Self {
        let mut out = Self {
            id: entity.0,
            position: space.to_game.position(&state.position),
            orientation: orientation_out(state.orientation.as_ref(), space),
            velocity: space.to_game.velocity(&state.velocity.unwrap_or_default()),
            angular_velocity: space.to_game.spin(&state.angular_velocity.unwrap_or_default()),
            flags: flag(FORERUN_HAS_ORIENTATION, state.orientation.is_some())
                | flag(FORERUN_HAS_VELOCITY, state.velocity.is_some())
                | flag(FORERUN_HAS_ANGULAR_VELOCITY, state.angular_velocity.is_some()),
            input_count: state.inputs().len() as u16,
            extra_count: state.extras().len() as u16,
            ..Self::default()
        };
        out.inputs[..state.inputs().len()].copy_from_slice(state.inputs());
        out.extras[..state.extras().len()].copy_from_slice(state.extras());
        out
    }
}

impl forerun_pose {
    #[inline]
    pub(crate) fn new(entity: EntityId, pose: &Pose, space: &Space) -> Self {
        Self {
            entity: entity.0,
            position: space.to_game.position(&pose.position),
            orientation: orientation_out(pose.orientation.as_ref(), space),
            velocity: space.to_game.velocity(&pose.velocity),
            angular_velocity: space.to_game.spin(&pose.angular_velocity),
            extras: pose.extras,
            flags: flag(FORERUN_HAS_ORIENTATION, pose.orientation.is_some()) | flag(FORERUN_STALE, pose.stale),
            reserved: [0; 5],
        }
    }
}

// Programs are compiled against these sizes, on every target. A new field comes out of `reserved`.
const _: () = assert!(size_of::<forerun_state>() == 144 && size_of::<forerun_pose>() == 112);
