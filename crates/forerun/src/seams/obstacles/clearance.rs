//! Keeps a replica out of the obstacles, whatever its curve and its blender say.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;

use super::Obstacles;
use super::hull::Hull;
use crate::seams::blend::{Blender, Frame, Memory};
use crate::values::Placement;
use crate::values::math::{rotation, rotation_between, share};

/// The built-in blenders leave the memory free from here on.
const OWN_MEMORY: usize = 16;
/// The time constant, in seconds, with which an entity that was blocked catches up.
const CATCH_UP_S: f32 = 0.08;
/// An entity that is held back by a whole radius for this many seconds is on the wrong side of an obstacle, and jumps.
const MAX_STUCK_S: f32 = 1.0;
const MAX_STRIDES: f32 = 256.0;
/// Enough to get out of a corner between two obstacles.
const PUSHES: usize = 4;

/// Slides the hull from the last frame's pose towards what the blender wants.
#[derive(Debug)]
pub(crate) struct Clearance {
    pub blender: Arc<dyn Blender>,
    pub hull: Hull,
    pub obstacles: Arc<dyn Obstacles>,
}

impl Blender for Clearance {
    fn blend(&self, frame: &Frame<'_>, memory: &mut Memory) -> Placement {
        let (held_back, stuck_for) = (Vec3::from_slice(&memory[OWN_MEMORY..]), memory[OWN_MEMORY + 3]);
        // The inner blender is shown the pose that it asked for, so obstacles do not disturb its state.
        let unblocked =
            frame.shown().map(|shown| Placement { position: shown.position - held_back.as_dvec3(), ..shown });
        let wanted = self.blender.blend(&Frame { shown: unblocked, ..*frame }, memory);
        let shown = match frame.shown() {
            Some(shown) if stuck_for < MAX_STUCK_S => {
                let lag = held_back * (1.0 - share(frame.elapsed(), CATCH_UP_S));
                let lag = if lag.length() < 1e-4 { Vec3::ZERO } else { lag };
                self.slide(shown, Placement { position: wanted.position + lag.as_dvec3(), ..wanted })
            }
            _ => self.pushed_out(wanted),
        };
        let held_back = (shown.position - wanted.position).as_vec3();
        held_back.write_to_slice(&mut memory[OWN_MEMORY..]);
        memory[OWN_MEMORY + 3] =
            if held_back.length() > self.hull.radius() { stuck_for + frame.elapsed() } else { 0.0 };
        shown
    }

    fn lag(&self) -> Duration {
        self.blender.lag()
    }
}

impl Clearance {
    fn slide(&self, from: Placement, to: Placement) -> Placement {
        let (travel, turn) =
            ((to.position - from.position).as_vec3(), rotation_between(from.orientation, to.orientation));
        let sweep = travel.length() + turn.length() * self.hull.radius();
        if self.obstacles.nearest(from.position(), self.hull.radius() + sweep).is_none() {
            return to;
        }
        let strides = (sweep / self.hull.stride()).ceil().clamp(1.0, MAX_STRIDES);
        let mut pushed = glam::DVec3::ZERO;
        for strides_left in (0..strides as u32).rev() {
            let back = strides_left as f32 / strides;
            let position = to.position - (travel * back).as_dvec3();
            let orientation = rotation(-turn * back) * to.orientation;
            pushed = self.pushed_out(Placement { position: position + pushed, orientation, ..to }).position - position;
        }
        Placement { position: to.position + pushed, ..to }
    }

    fn pushed_out(&self, mut pose: Placement) -> Placement {
        for _ in 0..PUSHES {
            let Some(touch) = self.hull.touch_obstacles(&pose, self.obstacles.as_ref(), 0.0) else { break };
            pose.position -= (touch.normal * touch.gap).as_dvec3();
        }
        pose
    }
}
