//! Hides the corrections to an entity that the game predicts itself.

use glam::{DVec3, Quat, Vec3};

use crate::seams::blend::fade::Fade;
use crate::values::{Freedom, MAX_EXTRAS, Placement, Pose, State, StateError, Time};

/// A correction fades over at least this many seconds, and over longer if it would otherwise jerk.
const FADE_S: [f32; 2] = [0.1, 0.3];
/// In m/s². It is gentler than for other entities, since the camera moves too.
const FIRMNESS: f32 = 50.0;
/// Past this many metres it is shown at once, since a glide would pass through walls.
const LARGEST: f32 = 3.0;

/// Eases a [controlled](crate::Sender::set_controller) entity from where the game had predicted it to where the
/// sender's word puts it. It changes only what is drawn, so the game's inputs act at once.
///
/// A correction fades in 0.1 to 0.3 s, and one of over 3 m is not hidden. After a teleport, make a new one.
///
/// ```
/// use forerun::{Smoother, State, Time};
///
/// let mut smoother = Smoother::new();
/// let (before, after) = (State::at([1.0, 0.0, 0.0]), State::at([1.25, 0.0, 0.0]));
/// smoother.correct(&before, &after)?;
/// assert_eq!(smoother.pose(Time::ZERO, &after)?.position, before.position);
/// assert_eq!(smoother.pose(Time::from_millis(300), &after)?.position, after.position);
/// # Ok::<(), forerun::StateError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Smoother {
    /// What is left to hide, of the position and of the rotation.
    fades: [Fade; 2],
    last_frame: Option<Time>,
}

impl Smoother {
    /// One with nothing to hide.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the game's prediction of one moment, `before` and `after` it applied its inputs again.
    pub fn correct(&mut self, before: &State, after: &State) -> Result<(), StateError> {
        let (before, after) = (placement(before)?, placement(after)?);
        if (before.position, before.orientation) == (after.position, after.orientation) {
            return Ok(());
        }
        let jump = before.plus(&Fade::offset(&self.fades[0], &self.fades[1])).offset_from(&after);
        let mut position = Fade { offset: jump.position, ..self.fades[0] };
        position.remaining = position.shortest(FIRMNESS).clamp(FADE_S[0], FADE_S[1]);
        let rotation = Fade { offset: jump.rotation, remaining: FADE_S[0], ..self.fades[1] };
        self.fades = if jump.position.length() <= LARGEST { [position, rotation] } else { Default::default() };
        Ok(())
    }

    /// Where to draw the game's `predicted` state in the frame at `now`.
    pub fn pose(&mut self, now: Time, predicted: &State) -> Result<Pose, StateError> {
        let placement = placement(predicted)?;
        let elapsed = self.last_frame.replace(now).map_or(0.0, |last| now.secs_since(last).max(0.0));
        self.fades.iter_mut().for_each(|fade| fade.advance(elapsed as f32));
        let shown = placement.plus(&Fade::offset(&self.fades[0], &self.fades[1]));
        let freedom = if predicted.orientation.is_some() { Freedom::Full } else { Freedom::None };
        let extras: [f32; MAX_EXTRAS] =
            std::array::from_fn(|index| predicted.extras().get(index).copied().unwrap_or(0.0));
        Ok(Pose::new(&shown, DVec3::ZERO, freedom, extras))
    }
}

fn placement(state: &State) -> Result<Placement, StateError> {
    state.validate()?;
    Ok(Placement {
        position: state.position.into(),
        orientation: state.orientation.map_or(Quat::IDENTITY, |orientation| Quat::from_array(orientation).normalize()),
        velocity: state.velocity.map_or(Vec3::ZERO, Vec3::from),
        angular_velocity: state.angular_velocity.map_or(Vec3::ZERO, Vec3::from),
    })
}
