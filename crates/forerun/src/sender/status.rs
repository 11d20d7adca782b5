//! The little of each entity that the game's calls and the interest stage touch. It is kept apart from the rest, so
//! that they pass over a crowd quickly.

use glam::DVec3;

use super::world::Index;
use crate::config::KindRules;
use crate::values::{State, Time};

/// A jump of fewer tolerances than this is never a teleport.
const JUMP_TOLERANCES: f32 = 50.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Status {
    /// The newest state, and its time.
    pub state: State,
    pub observed: Time,
    pub parent: Option<Index>,
    /// Metres.
    pub least_jump: f32,
    /// How readily it is made coarser when a budget is short.
    pub expendability: f32,
    pub is_alive: bool,
    pub is_always_visible: bool,
    has_rotation: bool,
    /// Its tracker has yet to see the state.
    pub is_pending: bool,
    /// It must be looked at in the next tick.
    pub is_dirty: bool,
    /// It was at rest when it was last looked at.
    pub is_still: bool,
    /// It has been for so long that the same state again changes nothing.
    pub is_settled: bool,
    /// Its states have stopped, and its last update has been made.
    pub is_asleep: bool,
}

impl Status {
    pub fn new(rules: &KindRules) -> Self {
        let settings = &rules.settings;
        Self {
            least_jump: JUMP_TOLERANCES * settings.tolerance,
            expendability: settings.priority.sqrt().sqrt().recip(),
            is_alive: true,
            is_always_visible: settings.always_visible,
            has_rotation: settings.rotation,
            ..Self::default()
        }
    }

    pub fn position(&self) -> DVec3 {
        self.state.position.into()
    }

    /// The parts of `state` that its kind sends.
    pub fn wanted(&self, state: &State) -> State {
        let mut state = *state;
        if !self.has_rotation {
            (state.orientation, state.angular_velocity) = (None, None);
        }
        state
    }

    pub fn set(&mut self, time: Time, state: State) {
        (self.state, self.observed) = (state, time);
        (self.is_pending, self.is_dirty, self.is_settled) = (true, true, false);
    }
}

/// What has happened to an entity in this tick, that its viewers must look at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct News(u16);

impl News {
    /// It has begun, ended or teleported, or its owner, parent or children have changed.
    pub const CHANGED: Self = Self(1 << 15);

    pub fn updated(tier: u8) -> Self {
        Self(1 << tier)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has_any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}
