//! The default blender: draws the path itself, plus a fading offset that hides each correction.

use std::time::Duration;

use glam::Vec3;

use super::fade::Fade;
use super::{Blender, Frame, Memory};
use crate::values::Placement;

/// Three frames at 60 Hz: any quicker is a jump.
const SHORTEST_S: f32 = 0.05;
/// Even a large correction is gone in this time, however sharp that makes it.
const LONGEST_S: f32 = 0.12;
/// About a frame.
const IMPACT_S: f32 = 0.02;
/// Of a smaller change of velocity, as much is eased into as the firmness gives in this long.
const EASED_S: f32 = 0.009;
/// An entity that is drawn ahead of its path slows down rather than reverses, unless that would take longer than this.
const LONGEST_WAIT_S: f32 = 0.6;
/// A dip or a swerve shows more in smooth motion. So the softer a blender is than this, the smaller a share of the
/// entity's own speed a correction gets.
const ABRUPT: f32 = 1400.0;
const TURN_S: f32 = 0.04;
/// A correction of at most this many tolerances, to motion of fewer than this many a second, is mostly rounding. It
/// would be a pop, so it is made no faster than that motion, and in at most this long. Pairs are for position and
/// rotation.
const SMALL: f32 = 1.2;
const SLOW: [f32; 2] = [5.0, 1.0];
const GENTLEST_S: [f32; 2] = [0.6, 0.25];
/// So many tolerances a second are no pop, even from rest.
const UNSEEN: f32 = 2.0;

/// Has no lag and no jump: the position stays continuous, as does the velocity except at an impact, and the offset is
/// gone within a few frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Smooth {
    firmness: f32,
}

impl Smooth {
    /// A change of 5 m/s in a frame at 60 Hz, which is what a running player's stop looks like.
    pub(crate) const DEFAULT_FIRMNESS: f32 = 300.0;

    /// A blender whose corrections accelerate by about `firmness` m/s² at most. Lower is softer and less accurate.
    pub fn new(firmness: f32) -> Self {
        Self { firmness: if firmness >= 1.0 { firmness.min(1e6) } else { 1.0 } }
    }
}

impl Default for Smooth {
    fn default() -> Self {
        Self::new(Self::DEFAULT_FIRMNESS)
    }
}

impl Blender for Smooth {
    fn blend(&self, frame: &Frame<'_>, memory: &mut Memory) -> Placement {
        let target = frame.target(frame.time);
        let (mut position, mut turn) = (Fade::load(memory), Fade::load(&memory[Fade::WIDTH..]));
        if let Some(jump) = &frame.jump {
            position.offset += jump.position;
            // A larger change of velocity is an impact. Easing into that would carry the entity further off, so it is
            // applied at once. So is a start from rest, which would begin as a crawl.
            let is_start = (target.velocity + jump.velocity).length() < 0.02 * target.velocity.length();
            if jump.velocity.length() <= self.firmness * IMPACT_S && !is_start {
                position.rate += jump.velocity.clamp_length_max(self.firmness * EASED_S);
            }
            position.remaining = position.shortest(self.firmness).clamp(SHORTEST_S, LONGEST_S);
            let wait = position.without_reversing(target.velocity);
            if wait < LONGEST_WAIT_S {
                position.remaining = position.remaining.max(wait);
            }
            let travel_s = position.offset.length() / target.velocity.length().max(1e-3);
            position.remaining = position.remaining.max((travel_s * (ABRUPT / self.firmness - 1.0)).min(LONGEST_S));
            turn.offset += jump.rotation;
            let gently = gentle_s(0, position.offset, [jump.velocity, target.velocity], frame);
            if gently > position.remaining {
                // A rate that is kept for so long would carry it further off than it is.
                (position.remaining, position.rate) = (gently, position.rate * (position.remaining / gently));
            }
            turn.remaining =
                gentle_s(1, turn.offset, [jump.angular_velocity, target.angular_velocity], frame).max(TURN_S);
        } else if position.remaining == 0.0 && turn.remaining == 0.0 {
            return target;
        }
        position.advance(frame.elapsed);
        turn.advance(frame.elapsed);
        position.store(memory);
        turn.store(&mut memory[Fade::WIDTH..]);
        target.plus(&Fade::offset(&position, &turn))
    }

    fn lag(&self) -> Duration {
        Duration::ZERO
    }
}

/// The seconds over which to fade an `offset`, if it is small and the `rate` is slow, before and after its `change`.
fn gentle_s(channel: usize, offset: Vec3, [change, rate]: [Vec3; 2], frame: &Frame<'_>) -> f32 {
    let (distance, speed) = (offset.length(), rate.length().max((rate + change).length()));
    let tolerance = frame.tolerances[channel];
    let is_rounding = distance < SMALL * tolerance && speed <= SLOW[channel] * tolerance;
    if is_rounding { (1.5 * distance / speed.max(UNSEEN * tolerance)).min(GENTLEST_S[channel]) } else { 0.0 }
}
