//! Hides a change of parent or owner, in the world's frame.

use glam::Vec3;

use crate::seams::blend::Smooth;
use crate::seams::blend::fade::Fade;
use crate::values::Placement;

/// It is blended over at least this long, and longer if it would otherwise jerk or reverse.
const HANDOVER_S: [f32; 2] = [0.15, 0.7];

#[derive(Debug, Default)]
pub(super) struct Handover {
    /// What is left of it, in position and in rotation.
    fades: [Fade; 2],
    /// Where this frame would be drawn without it.
    target: Placement,
}

impl Handover {
    pub fn none(target: Placement) -> Self {
        Self { target, ..Self::default() }
    }

    /// Starts from `from`, and returns what to draw in this frame.
    pub fn begin(&mut self, from: &Placement) -> Placement {
        let jump = from.offset_from(&self.target);
        let mut position = Fade { offset: jump.position, rate: Vec3::ZERO, remaining: 0.0 };
        let gentle = position.shortest(Smooth::DEFAULT_FIRMNESS);
        position.remaining =
            position.without_reversing(self.target.velocity).max(gentle).clamp(HANDOVER_S[0], HANDOVER_S[1]);
        self.fades = [position, Fade { offset: jump.rotation, rate: Vec3::ZERO, remaining: HANDOVER_S[0] }];
        self.shown()
    }

    /// Returns what to draw in a frame in which the blender has `travelled`, along a path of this `velocity`.
    pub fn advance(
        &mut self,
        target: Placement,
        elapsed: f32,
        travelled: Option<Vec3>,
        velocity: impl FnOnce() -> Vec3,
    ) -> Placement {
        self.target = target;
        if self.fades[0].remaining <= 0.0 {
            return target;
        }
        let progress = travelled.map_or(elapsed, |travelled| self.progress(travelled, velocity(), elapsed));
        self.fades.iter_mut().for_each(|fade| fade.advance(progress));
        self.shown()
    }

    /// How many seconds of its path the entity covered in this frame. While a correction slows it, the handover must
    /// slow too, or the two together would move it backwards.
    fn progress(&self, travelled: Vec3, velocity: Vec3, elapsed: f32) -> f32 {
        if self.fades[0].offset.dot(velocity) <= 1e-6 {
            return elapsed;
        }
        (travelled.dot(velocity) / velocity.length_squared()).max(0.15 * elapsed).min(elapsed)
    }

    fn shown(&self) -> Placement {
        self.target.plus(&Fade::offset(&self.fades[0], &self.fades[1]))
    }
}
